/* Ascend PyTorch Profiler. It writes a folder for each rank, in which several files tell the same
 * story in more or less detail. The best of them is read, and the others are passed over. */
#ifndef SSC_READ_ASCEND_ASCEND_H
#define SSC_READ_ASCEND_ASCEND_H

#include "base/words.h"
#include "io/database.h"
#include "read/reader.h"

#define SSC_ASCEND_FORMAT "Ascend"

/* The files of a rank, best first. */
typedef enum {
    SSC_ASCEND_DATABASE,
    SSC_ASCEND_TIMELINE,
    SSC_ASCEND_KERNEL_TABLE,
    SSC_ASCEND_STEP_TABLE,
    SSC_ASCEND_STEP_DATABASE,
    SSC_ASCEND_METADATA, /* from here on they hold no times */
    SSC_ASCEND_INFO,
    SSC_ASCEND_NO_FORM,
} ssc_ascend_form;

/* By its tables; by its name if `database` is NULL because it could not be opened. */
ssc_ascend_form ssc_ascend_database_form(const char *path, const ssc_database *database);

SSC_CHECKED ssc_status ssc_read_ascend(ssc_reading *reading, ssc_ascend_form form,
                                       ssc_error *error);

/* Finds the files around one of a rank's. */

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
