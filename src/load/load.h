/* From paths to a joined job: discover the files, read them, and tell which rank each one is. */
#ifndef SSC_LOAD_H
#define SSC_LOAD_H

#include "join/job.h"

/* `job` needs its arena, settings and notes.arena. */
SSC_CHECKED ssc_status ssc_load_job(ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_error *error);

/* ---- Its stages ---- */

/* Each file once, in an order that does not depend on the file system. */
SSC_CHECKED ssc_status ssc_discover(ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_files *files, ssc_error *error);
/* The errors for input that gave nothing. */
ssc_status ssc_fail_unusable(ssc_arena *arena, const char *first_failure, int64_t failure_count,
                             ssc_error *error);
ssc_status ssc_fail_without_profile(const ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_error *error);
/* Numbers the ranks, joins the recordings of each, and refuses two runs mixed. */
SSC_CHECKED ssc_status ssc_identify_ranks(ssc_job *job, ssc_digests *digests, ssc_error *error);

/* A file that was read and not passed over. */
typedef struct {
    ssc_file *file;
    ssc_stored contents; /* a profile gives a record too; `file->stored` tells them apart */
    bool has_changed;    /* of a digest: its source has */
} ssc_loaded;
typedef SSC_VEC(ssc_loaded *) ssc_loaded_files;

/* Leaves one record for each profile, in the order that the profiles themselves would have. Reports
 * what is missing or out of date, and takes over the options that the digests were made with. */
void ssc_review_digests(ssc_job *job, ssc_loaded_files *loaded);

#endif
