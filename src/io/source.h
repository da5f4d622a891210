/* A file's bytes in order, inflated if its first bytes say gzip or zstd. Text in
 * UTF-16, as PowerShell saves it, arrives as UTF-8 without a byte-order mark. */
#ifndef SSC_SOURCE_H
#define SSC_SOURCE_H

#include "base/text.h"

typedef struct ssc_source ssc_source;

/* Told how many more bytes of the file itself have been read. Returning false ends the source. */
typedef struct {
    bool (*advance)(void *context, size_t size_bytes);
    void *context;
} ssc_meter;

/* The source is closed when `arena` is freed. `meter` may be NULL. */
SSC_CHECKED ssc_status ssc_source_open(ssc_arena *arena, const char *path, const ssc_meter *meter,
                                       ssc_source **source, ssc_error *error);

/* The first 64 KiB, or all if there is less, without consuming them. Call it before reading. */
ssc_str ssc_source_head(ssc_source *source);

/* Fills `target`. Returns less than `size_bytes` only at the end, which may be an early one. */
size_t ssc_source_read(ssc_source *source, void *target, size_t size_bytes);

/* Why the bytes ended early or cannot be trusted, as a clause; NULL if all is well so far. */
const char *ssc_source_damage(const ssc_source *source);

bool ssc_source_is_compressed(const ssc_source *source);

#endif
