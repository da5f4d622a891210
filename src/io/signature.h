/* How the files that we write for other tools begin. They often land among the profiles that they
 * were made from, and must not be taken for one. */
#ifndef SSC_IO_SIGNATURE_H
#define SSC_IO_SIGNATURE_H

#include "io/sink.h"

#define SSC_TRACE_SIGNATURE "{\"otherData\":{\"generator\":\"stepscope\"},"

/* SQLite's application_id. */
#define SSC_DATABASE_ID "0x53534350"

extern const ssc_file_kind ssc_timeline_file, ssc_database_file;

#endif
