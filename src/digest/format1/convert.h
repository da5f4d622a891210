/* Reads format 1, which Stepscope 0.1 wrote. */
#ifndef SSC_DIGEST_FORMAT1_CONVERT_H
#define SSC_DIGEST_FORMAT1_CONVERT_H

#include "digest/record.h"

/* Like ssc_restore_row(). */
const char *ssc_convert_format_1(ssc_arena *arena, ssc_str contents, ssc_name_sharer names,
                                 ssc_stored stored);

#endif
