/* A streaming reader of JSON, and of what profilers write in its place.
 *
 * The text passes through a small window. The caller walks the outer containers token by token and
 * has each record inside them parsed whole, into nodes that point into the window. A failed parse
 * consumes nothing, so the caller can try again more loosely or search for a place to resume. */
#ifndef SSC_IO_JSON_H
#define SSC_IO_JSON_H

#include "base/number.h"
#include "io/json/scan.h"
#include "io/source.h"

typedef enum {
    SSC_JSON_NULL,
    SSC_JSON_BOOLEAN,
    SSC_JSON_NUMBER,
    SSC_JSON_STRING,
    SSC_JSON_ARRAY,
    SSC_JSON_OBJECT,
} ssc_json_type;

/* Faults that parsing tolerates, as bit numbers of ssc_json.repairs. */
typedef enum {
    SSC_JSON_CONTROL_BYTE,   /* raw in a string: kept */
    SSC_JSON_BAD_ESCAPE,     /* kept as it stands */
    SSC_JSON_BAD_UTF8,       /* kept; becomes U+FFFD when the text is copied */
    SSC_JSON_MISSING_VALUE,  /* null */
    SSC_JSON_BARE_WORD,      /* inf, N/A, 0x7f: null */
    SSC_JSON_TRAILING_COMMA, /* ignored */
    SSC_JSON_STRAY_QUOTE,    /* part of the string, if an ssc_json_closer says so */
    SSC_JSON_REPAIR_COUNT,
} ssc_json_repair;

enum {
    SSC_JSON_DEEPEST = 200,
    SSC_JSON_MOST_NODES = 1 << 24,
    SSC_JSON_LARGEST_RECORD_BYTES = 256 << 20,
};

/* Which of those made a parse or a skip fail. */
typedef enum {
    SSC_JSON_WITHIN_LIMITS,
    SSC_JSON_TOO_DEEP,
    SSC_JSON_TOO_MANY_NODES,
    SSC_JSON_TOO_LARGE,
} ssc_json_excess;

/* A value. A container's members follow it in memory. Valid until the reader next moves.
 * Its text is padded, in the sense of number.h. */
typedef struct {
    ssc_str key;
    ssc_str text;        /* as written; a string's without its quotes, and still escaped */
    uint32_t node_count; /* this one and all inside it */
    uint8_t type;        /* ssc_json_type */
    bool escaped;
} ssc_json_node;

/* For a second try at a record with unescaped quotes. `rest` starts inside the string value of
 * `key` (empty in an array); returns the quote that closes it, or NULL to take the first. */
typedef const char *ssc_json_closer(ssc_str key, ssc_str rest);

typedef struct {
    ssc_arena *arena;
    ssc_source *source;
    ssc_scan_fn *scan;
    ssc_loan window; /* in `buffer`, unless the source lent it; zeros follow the text */
    SSC_VEC(char) buffer;
    SSC_VEC(uint64_t) stops, ink;
    size_t scanned_bytes;  /* how far those go. The next word of `stops` is all ones */
    size_t at;             /* the next byte of the window */
    size_t window_bytes;   /* what `buffer` holds; grows for a larger record */
    uint64_t passed_bytes; /* before the window */
    bool source_ended;
    /* How records begin after their brace, or NULL. One that turns up deep inside another shows a
     * bracket left open, which would otherwise swallow the rest of the text. */
    const char *record_start;
    /* A key of the outermost object: met deeper, it shows that a bracket was left open. Or NULL. */
    const char *outer_key;

    /* Of the latest parse. */
    SSC_VEC(ssc_json_node) nodes;
    ssc_json_closer *closer;
    int kept_depth;
    unsigned repairs;
    size_t failed_at;
    ssc_json_excess excess;

    ssc_text unescaped;
} ssc_json;

/* Skips a byte-order mark. */
ssc_json *ssc_json_open(ssc_arena *arena, ssc_source *source);
/* The same with a chosen scanner and window, so that tests can split input at every byte. */
ssc_json *ssc_json_open_with(ssc_arena *arena, ssc_source *source, ssc_scan_fn *scan,
                             size_t window_bytes);

/* Of the next byte, in the inflated text. */
uint64_t ssc_json_offset(const ssc_json *json);

/* ---- Walking ---- */

enum { SSC_JSON_END = -1 };
/* Skips white space and returns the next byte, or SSC_JSON_END. */
int ssc_json_peek(ssc_json *json);
/* Consumes the next token if it is the punctuation `c`. */
bool ssc_json_accept(ssc_json *json, char c);
/* Consumes `"key":`. The key is valid until the reader next moves. */
bool ssc_json_key(ssc_json *json, ssc_str *key);
/* Passes over one value of any size. False if it is damaged. */
bool ssc_json_skip(ssc_json *json);

/* The text from here on: at least `size_bytes` of it, unless it ends sooner. */
ssc_str ssc_json_ahead(ssc_json *json, size_t size_bytes);
/* Consumes bytes that ssc_json_ahead() has shown. */
void ssc_json_advance(ssc_json *json, size_t size_bytes);

/* ---- Records ---- */

/* Parses and consumes the next value; NULL if it is damaged or past a limit. Containers more
 * than `kept_depth` levels down are checked but have only their text. `closer` may be NULL. */
const ssc_json_node *ssc_json_parse(ssc_json *json, int kept_depth, ssc_json_closer *closer);
/* After a failed parse: whether that was because the text ended. */
bool ssc_json_hit_end(const ssc_json *json);
/* After a failed parse or skip: a clause that names the limit which was passed, or else NULL. */
const char *ssc_json_say_excess(const ssc_json *json);

/* Visits the members of a container, which may be NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator
#define SSC_JSON_EACH(member, container)                                     \
    for (const ssc_json_node *member = (container) ? (container) + 1 : NULL; \
         member && member < (container) + (container)->node_count; member += member->node_count)
// NOLINTEND(bugprone-macro-parentheses)

/* The accessors take NULL for an absent value, so they can be chained. */

static inline const ssc_json_node *ssc_json_get(const ssc_json_node *object, const char *key)
{
    SSC_JSON_EACH(member, object)
        if (ssc_str_is(member->key, key))
            return member;
    return NULL;
}

/* The value as written, or nothing. */
static inline ssc_str ssc_json_raw(const ssc_json_node *node)
{
    return node && node->type != SSC_JSON_NULL ? node->text : ssc_str_of("");
}

/* A number, or a string that holds one; else SSC_UNKNOWN. */
static inline int64_t ssc_json_integer(const ssc_json_node *node)
{
    return node ? ssc_parse_padded_integer(node->text) : SSC_UNKNOWN;
}

/* Likewise, from microseconds. */
static inline int64_t ssc_json_us_as_ns(const ssc_json_node *node)
{
    return node && node->type != SSC_JSON_NULL ? ssc_parse_padded_us_as_ns(node->text)
                                               : SSC_UNKNOWN;
}

/* The rare half of ssc_json_text(). */
ssc_str ssc_json_unescape(ssc_json *json, const ssc_json_node *node);

/* Like ssc_json_raw(), with a string's escapes resolved. Valid until the next call. */
static inline ssc_str ssc_json_text(ssc_json *json, const ssc_json_node *node)
{
    return SSC_UNLIKELY(node && node->escaped) ? ssc_json_unescape(json, node) : ssc_json_raw(node);
}

/* Appends `text` to `copy` so that nodes may point into it, and returns where it starts. */
const char *ssc_json_copy_padded(ssc_text *copy, ssc_str text);

/* ---- Within the reader ---- */

/* Extends the bitmaps over the window's first `size_bytes`, or all of it and its padding. */
void ssc_json_scan(ssc_json *json, size_t size_bytes);

static inline void ssc_json_scan_all(ssc_json *json)
{
    if (SSC_UNLIKELY(json->scanned_bytes <= json->window.count))
        ssc_json_scan(json, SIZE_MAX);
}

/* Parses the value at a place in the window, `depth` levels down in a record. Returns where it
 * ends, or 0 with json->failed_at set. */
size_t ssc_json_parse_at(ssc_json *json, size_t at, int depth);

#endif
