/* A file that appears whole or not at all: it is written under a hidden name beside its place, and
 * renamed when it is finished. A device, a pipe or a descriptor is written directly. */
#ifndef SSC_SINK_H
#define SSC_SINK_H

#include "base/text.h"

typedef struct ssc_sink ssc_sink;

/* The hidden names, which only a killed process leaves behind. Each ends in the file's own. */
#define SSC_DRAFT_PATTERN ".stepscope-*"

/* Freeing `arena` removes the file unless it was finished. */
SSC_CHECKED ssc_status ssc_sink_open(ssc_arena *arena, const char *path, ssc_sink **sink,
                                     ssc_error *error);

/* An ssc_write_fn, without a buffer. ssc_sink_close() reports a failure, so callers need not. */
bool ssc_sink_write(void *sink, const char *bytes, size_t size_bytes);
/* Where the bytes lie meanwhile, for a library that writes a file by its name. */
const char *ssc_sink_draft_path(const ssc_sink *sink);
/* False if it is written directly. */
bool ssc_sink_has_draft(const ssc_sink *sink);
/* The path as the user gave it. */
const char *ssc_sink_name(const ssc_sink *sink);

/* Ends the writing, and reports any failure of it. The file stays hidden. */
SSC_CHECKED ssc_status ssc_sink_close(ssc_sink *sink, ssc_error *error);
/* Closes it if it is open, and puts it in its place. Doing so again does nothing. */
SSC_CHECKED ssc_status ssc_sink_finish(ssc_sink *sink, ssc_error *error);

#endif
