/* A file may hold several devices, and each of them costs a pass over the host's events. */
#ifndef SSC_READ_DEVICE_COUNT_H
#define SSC_READ_DEVICE_COUNT_H

#include "read/reader.h"

enum { SSC_MOST_DEVICES_IN_FILE = 1024 };

SSC_CHECKED static inline ssc_status ssc_check_device_count(const ssc_reading *reading,
                                                            size_t count, ssc_error *error)
{
    if (count <= SSC_MOST_DEVICES_IN_FILE)
        return SSC_OK;
    return ssc_fail(error, SSC_EINPUT, "%s: byte 0: it has %zu devices; the limit is %d in a file",
                    reading->path, count, SSC_MOST_DEVICES_IN_FILE);
}

#endif
