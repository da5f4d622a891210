/* Slices, patterns, UTF-8 and text building. */
#ifndef SSC_BASE_TEXT_H
#define SSC_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>
#include <string.h>

/* Borrowed bytes; not terminated, and not necessarily UTF-8. */
typedef struct {
    const char *at;
    size_t size;
} ssc_str;

static inline ssc_str ssc_str_of(const char *text)
{
    return (ssc_str){text, strlen(text)};
}

static inline bool ssc_str_starts(ssc_str text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline bool ssc_str_equal(ssc_str a, ssc_str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.at, b.at, a.size) == 0);
}

static inline bool ssc_str_is(ssc_str text, const char *literal)
{
    return text.size == strlen(literal) && memcmp(text.at, literal, strlen(literal)) == 0;
}

/* Where `needle` first occurs, or NULL. */
const char *ssc_str_find(ssc_str text, const char *needle);

static inline bool ssc_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ssc_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static inline bool ssc_is_letter(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26;
}

static inline bool ssc_is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool ssc_is_alphanumeric(char c)
{
    return ssc_is_letter(c) || ssc_is_digit(c);
}

static inline char ssc_lower(char c)
{
    return (char)(ssc_is_upper(c) ? c - 'A' + 'a' : c);
}

/* The start of `text`: all of it, if it is no longer than `most_bytes`. */
static inline ssc_str ssc_str_first(ssc_str text, size_t most_bytes)
{
    return (ssc_str){text.at, text.size < most_bytes ? text.size : most_bytes};
}

/* Without its first bytes, which it must have. */
static inline ssc_str ssc_str_skip(ssc_str text, size_t size_bytes)
{
    return (ssc_str){text.at + size_bytes, text.size - size_bytes};
}

/* These two divide `text` at a place inside it. */
static inline ssc_str ssc_str_before(ssc_str text, const char *at)
{
    return (ssc_str){text.at, (size_t)(at - text.at)};
}

static inline ssc_str ssc_str_from(ssc_str text, const char *at)
{
    return (ssc_str){at, text.size - (size_t)(at - text.at)};
}

static inline bool ssc_str_ends(ssc_str text, const char *end)
{
    return text.size >= strlen(end) &&
           memcmp(text.at + text.size - strlen(end), end, strlen(end)) == 0;
}

/* Returns whether it was there. */
static inline bool ssc_str_drop_end(ssc_str *text, const char *end)
{
    bool has_it = ssc_str_ends(*text, end);
    text->size -= has_it ? strlen(end) : 0;
    return has_it;
}

static inline ssc_str ssc_str_trim(ssc_str text)
{
    while (text.size && ssc_is_space(text.at[text.size - 1]))
        text.size--;
    while (text.size && ssc_is_space(text.at[0]))
        text = ssc_str_skip(text, 1);
    return text;
}

/* Without the byte-order mark that some editors put first. */
static inline ssc_str ssc_str_without_bom(ssc_str text)
{
    return ssc_str_starts(text, "\xEF\xBB\xBF") ? ssc_str_skip(text, 3) : text;
}

/* Equality where either may be NULL. */
bool ssc_same_text(const char *a, const char *b);
/* The position of `word` in `words`, or -1. Entries may be NULL. */
int ssc_word_index(const char *word, const char *const *words, size_t count);
/* Whether all of `text` matches: `*` is any run of bytes, `?` one byte; ASCII case is ignored. */
bool ssc_glob(const char *pattern, const char *text);
/* Orders "rank2" before "rank10", and NULL first. */
int ssc_natural_compare(const char *a, const char *b);
/* The part of a path after its last slash. */
const char *ssc_base_name(const char *path);

/* The length of the character at `at`, or 0 if those bytes are not UTF-8. */
size_t ssc_utf8_decode(const char *at, const char *end, uint32_t *code_point);
/* How many bytes at the start are UTF-8 without a NUL. */
size_t ssc_text_bytes(ssc_str bytes);
/* Control characters, and those that reorder what a terminal shows. */
bool ssc_is_control(uint32_t code_point);

/* A terminated copy in which NUL and bytes that are not UTF-8 have become U+FFFD. */
const char *ssc_copy_text(ssc_arena *arena, ssc_str text);
/* The same for a C string. NULL stays NULL. */
const char *ssc_keep(ssc_arena *arena, const char *text);
/* A copy without ASCII capitals. */
char *ssc_lower_case(ssc_arena *arena, const char *text);

SSC_PRINTF(2) char *ssc_format(ssc_arena *arena, const char *format, ...);
char *ssc_vformat(ssc_arena *arena, const char *format, va_list arguments);

/* Growing text. Start it as {.arena = arena}. */
typedef struct {
    ssc_arena *arena;
    char *at;
    size_t count, capacity;
} ssc_text;

void ssc_text_add(ssc_text *text, ssc_str bytes);
void ssc_text_add_code_point(ssc_text *text, uint32_t code_point);
SSC_PRINTF(2) void ssc_text_printf(ssc_text *text, const char *format, ...);
void ssc_text_vprintf(ssc_text *text, const char *format, va_list arguments);
/* Adds an item of a list, after `separator` unless the text is still empty. */
SSC_PRINTF(3)
void ssc_text_add_item(ssc_text *list, const char *separator, const char *format, ...);
/* The text so far, terminated. */
const char *ssc_text_string(ssc_text *text);

#endif
