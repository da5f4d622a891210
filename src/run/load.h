/* What the reading of files shares with the checks on those that were digests. */
#ifndef SSC_LOAD_H
#define SSC_LOAD_H

#include "run/stages.h"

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
