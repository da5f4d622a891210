/* Nsight Systems, as `nsys export --type sqlite` writes it. */
#ifndef SSC_READ_NSIGHT_H
#define SSC_READ_NSIGHT_H

#include "io/database.h"
#include "read/reader.h"

bool ssc_is_nsight_export(const ssc_database *database);

/* Gives a digest for each process and device that ran kernels. */
SSC_CHECKED ssc_status ssc_read_nsight_export(ssc_reading *reading, ssc_database *database,
                                              ssc_error *error);

#endif
