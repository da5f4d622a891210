/* Finds the files around one of a rank's. */
#ifndef SSC_READ_ASCEND_FOLDER_H
#define SSC_READ_ASCEND_FOLDER_H

#include "base/words.h"
#include "read/ascend/ascend.h"

/* An absent file is NULL. */
typedef struct {
    const char *files[SSC_ASCEND_NO_FORM];
    const char *communication;
    const char *cluster_table; /* of the whole job */
    int64_t rank;              /* as file names give it; or SSC_UNKNOWN */
} ssc_ascend_folder;

/* The form that the profiler gives a file of this name. */
ssc_ascend_form ssc_ascend_form_named(const char *path);

ssc_ascend_folder ssc_ascend_folder_of(ssc_arena *arena, const char *path);

/* The best form that is there, or SSC_ASCEND_NO_FORM. */
ssc_ascend_form ssc_ascend_best_form(const ssc_ascend_folder *folder);

/* Whether the file is among the raw data from which its rank's output was made. */
bool ssc_ascend_is_raw_data(ssc_arena *arena, const char *path);

/* The ranks that have times in folders of their own, near the cluster table at `path`. */
ssc_numbers ssc_ascend_ranks_near(ssc_arena *arena, const char *path);

/* NULL if `path` is, or if the file cannot be opened. */
ssc_source *ssc_ascend_open(ssc_arena *arena, const char *path);

#endif
