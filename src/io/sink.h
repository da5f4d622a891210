/* A file that appears whole or not at all: it is written under a hidden name beside its place, and
 * renamed when it is finished. A device, a pipe or a descriptor is written directly. */
#ifndef SSC_IO_SINK_H
#define SSC_IO_SINK_H

#include "base/text.h"

typedef struct ssc_sink ssc_sink;

/* The hidden names, which only a killed process leaves behind. Each ends in the file's own. */
#define SSC_DRAFT_PATTERN ".stepscope-*"

/* What a writer writes. It replaces an earlier file of this kind, or an empty one, and no other. */
typedef struct {
    const char *name;                      /* completes "this is not ..." */
    bool (*is_start_of_one)(ssc_str head); /* as ssc_source_head() gives it */
} ssc_file_kind;

/* Fails if what lies at `path` must not or cannot be replaced. With a NULL `kind` any file may. */
SSC_CHECKED ssc_status ssc_sink_check(ssc_arena *arena, const char *path, const ssc_file_kind *kind,
                                      ssc_error *error);
/* Makes that check too. Freeing `arena` removes the file unless it was finished. */
SSC_CHECKED ssc_status ssc_sink_open(ssc_arena *arena, const char *path, const ssc_file_kind *kind,
                                     ssc_sink **sink, ssc_error *error);

/* For a writer that copies the earlier file: waits for others that do so, and holds them off until
 * the sink is finished. A file system without locks leaves them to chance. */
void ssc_sink_take_turn(ssc_arena *arena, ssc_sink *sink);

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

/* How the files that we write for other tools begin. They often land among the profiles that they
 * were made from, and must not be taken for one. */
#define SSC_TRACE_SIGNATURE "{\"otherData\":{\"generator\":\"stepscope\"},"

/* SQLite's application_id. */
#define SSC_DATABASE_ID "0x53534350"

extern const ssc_file_kind ssc_timeline_file, ssc_database_file;

#endif
