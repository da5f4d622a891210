/* A file's bytes in order, inflated if its first bytes say gzip or zstd. */
#ifndef SSC_IO_SOURCE_H
#define SSC_IO_SOURCE_H

#include "base/text.h"

typedef struct ssc_source ssc_source;

/* Text is UTF-8. A file that starts with another byte-order mark is empty, and this is its damage.
 */
extern const char ssc_other_encoding[];
#define SSC_CONVERT_TO_UTF8 \
    "save it as UTF-8, or convert it as in `iconv -f WINDOWS-1252 -t UTF-8` or -f UTF-16LE"

/* What a name may have after it for being compressed. */
#define SSC_COMPRESSED_ENDINGS ".gz", ".zst", ".xz", ".bz2"

/* Told how many more bytes of the file itself have been read. Returning false ends the source. */
typedef struct {
    bool (*advance)(void *context, size_t size_bytes);
    void *context;
} ssc_meter;

/* The source is closed when `arena` is freed. `meter` may be NULL. */
SSC_CHECKED ssc_status ssc_source_open(ssc_arena *arena, const char *path, const ssc_meter *meter,
                                       ssc_source **source, ssc_error *error);

ssc_source *ssc_source_of_standard_input(ssc_arena *arena, const ssc_meter *meter);

/* Says that a processor is spare, on which a large file may be inflated ahead of its reader. The
 * bytes are the same, and the meter is still called by the reader's thread. Call it before reading.
 */
void ssc_source_allow_thread(ssc_source *source);

/* The first 64 KiB, or all if there is less, without consuming them. Call it before reading. */
ssc_str ssc_source_head(ssc_source *source);

/* Fills `target`. Returns less than `size_bytes` only at the end, which may be an early one. */
size_t ssc_source_read(ssc_source *source, void *target, size_t size_bytes);

/* Text in the source's own memory, until it is next read. SSC_LOAN_SPARE_BYTES after it may be
 * written. */
typedef struct {
    char *at;
    size_t count;
} ssc_loan;
enum { SSC_LOAN_SPARE_BYTES = 128 };

/* Reads on without copying: lends `kept`, which may be part of the previous loan, followed by
 * whatever bytes are at hand. If that is not possible now, it does nothing and returns false. */
bool ssc_source_lend(ssc_source *source, ssc_str kept, ssc_loan *loan);

/* Why the bytes ended early or cannot be trusted, as a clause; NULL if all is well so far. */
const char *ssc_source_damage(const ssc_source *source);

bool ssc_source_is_compressed(const ssc_source *source);

/* A file that is read into memory at once, and so must have a limit. */

/* Reads the rest of `source`. False, without reading on, if that is more than `most_bytes`. */
SSC_CHECKED bool ssc_read_whole_file(ssc_arena *arena, ssc_source *source, size_t most_bytes,
                                     ssc_str *bytes);

/* The error for that. The limit is a number of whole MiB. */
ssc_status ssc_fail_too_large(ssc_error *error, const char *path, size_t most_bytes);

#endif
