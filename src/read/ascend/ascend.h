/* Ascend PyTorch Profiler. It writes a folder for each rank, in which several files tell the same
 * story in more or less detail. The best of them is read, and the others are passed over. */
#ifndef SSC_READ_ASCEND_H
#define SSC_READ_ASCEND_H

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

#endif
