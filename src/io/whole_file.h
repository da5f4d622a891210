/* A file that is read into memory at once, and so must have a limit. */
#ifndef SSC_IO_WHOLE_FILE_H
#define SSC_IO_WHOLE_FILE_H

#include "io/source.h"

/* Reads the rest of `source`. False, without reading on, if that is more than `most_bytes`. */
SSC_CHECKED bool ssc_read_whole_file(ssc_arena *arena, ssc_source *source, size_t most_bytes,
                                     ssc_str *bytes);

/* The error for that. The limit is a number of whole MiB. */
ssc_status ssc_fail_too_large(ssc_error *error, const char *path, size_t most_bytes);

#endif
