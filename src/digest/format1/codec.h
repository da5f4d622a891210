/* Turns records into bytes and back. Each record is described once, by a function that visits its
 * fields in order; whether that writes or reads them is the codec's business. So the two directions
 * cannot drift apart, and what would be refused when read is refused when written.
 *
 * A visit never fails. The first fault is kept, and reading then gives harmless values and empty
 * lists. docs/digests.md describes the bytes. */
#ifndef SSC_DIGEST_FORMAT1_CODEC_H
#define SSC_DIGEST_FORMAT1_CODEC_H

#include "base/intervals.h"
#include "base/names.h"

typedef struct {
    ssc_str bytes;
    const char *kept, *shared; /* each NULL until it is asked for */
} ssc_stored_text;

/* To write, start it as {.scratch}. To read, give the first six. */
typedef struct {
    ssc_arena *scratch;
    ssc_arena *arena; /* holds what is read */
    bool is_reading;
    ssc_str unread;
    const char *(*share_name)(void *context, const char *name); /* as in ssc_digest_options */
    void *context;

    SSC_VEC(char) written;
    ssc_names texts_written;
    SSC_VEC(ssc_stored_text) texts_read;
    int64_t previous_ns;
    const char *fault; /* a clause; or NULL */
} ssc_codec;

/* Returns `holds`, and keeps the fault if it does not. */
bool ssc_code_require(ssc_codec *codec, bool holds, const char *fault);

/* ---- Numbers. These return the value, so that a field may have any type ---- */

int64_t ssc_code_number(ssc_codec *codec, int64_t value, int64_t least, int64_t most);
/* The same, but it may be SSC_UNKNOWN. */
int64_t ssc_code_maybe(ssc_codec *codec, int64_t value, int64_t least, int64_t most);
/* Below `count`, or SSC_NONE. */
uint32_t ssc_code_link(ssc_codec *codec, uint32_t index, size_t count);
double ssc_code_real(ssc_codec *codec, double value, double least, double most);
/* The same, but it may be NAN. */
double ssc_code_maybe_real(ssc_codec *codec, double value, double least, double most);

// clang-format off
#define SSC_CODE(codec, field, least, most) ((field) = ssc_code_number(codec, (int64_t)(field), least, most))
#define SSC_CODE_MAYBE(codec, field, least, most) ((field) = ssc_code_maybe(codec, field, least, most))
#define SSC_CODE_LINK(codec, field, count) ((field) = ssc_code_link(codec, field, count))
#define SSC_CODE_REAL(codec, field, least, most) ((field) = ssc_code_real(codec, field, least, most))
#define SSC_CODE_MAYBE_REAL(codec, field, least, most) ((field) = ssc_code_maybe_real(codec, field, least, most))
// clang-format on
#define SSC_CODE_FLAG(codec, field) SSC_CODE(codec, field, 0, 1)
#define SSC_CODE_INDEX(codec, field, count) SSC_CODE(codec, field, 0, (int64_t)(count)-1)
#define SSC_CODE_COUNT(codec, field) SSC_CODE(codec, field, 0, INT64_MAX)
#define SSC_CODE_ANY(codec, field) SSC_CODE(codec, field, INT64_MIN, INT64_MAX)

/* ---- Times ---- */

void ssc_code_instant(ssc_codec *codec, int64_t *time_ns);
void ssc_code_interval(ssc_codec *codec, ssc_interval *time);
/* The same, but it may be SSC_NO_TIME. */
void ssc_code_maybe_interval(ssc_codec *codec, ssc_interval *time);

/* ---- Text. What is equal within a file is read as one pointer ---- */

void ssc_code_text(ssc_codec *codec, const char **text);
void ssc_code_maybe_text(ssc_codec *codec, const char **text);
/* Read as the run's one copy. */
void ssc_code_name(ssc_codec *codec, const char **name);
void ssc_code_maybe_name(ssc_codec *codec, const char **name);
/* Need not be UTF-8. */
void ssc_code_path(ssc_codec *codec, const char **path);

/* ---- Lists ---- */

size_t ssc_code_length(ssc_codec *codec, size_t count);
/* When reading, zeroed room for `count` items that may be grown; when writing, `items`. */
void *ssc_code_room(ssc_codec *codec, const void *items, size_t count, size_t size_bytes);

/* Likewise for the one item that a pointer leads to. */
#define SSC_CODE_ONE(codec, type, pointer) \
    ((codec)->is_reading ? SSC_NEW((codec)->arena, type, 1) : (type *)(pointer))

/* Codes the length of a list with `at` and `count`, and visits each item by pointer. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define SSC_CODE_EACH(codec, type, item, list)                                                   \
    for (type *item =                                                                            \
             ((list).count = ssc_code_length(codec, (list).count),                               \
             (type *)((list).at = ssc_code_room(codec, (list).at, (list).count, sizeof(type)))); \
         item && item < (list).at + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
