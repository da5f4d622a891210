/* The parts of one line of a log: its prefix, its keys and its names. */
#ifndef SSC_READ_METRICS_LINES_H
#define SSC_READ_METRICS_LINES_H

#include "base/text.h"
#include "digest/metrics.h"
#include "io/text/lines.h"

/* Whose line of a log it is, by what launchers and loggers put before the text. */
typedef struct {
    char name[128]; /* not terminated */
    size_t size;    /* 0 if the prefix names nobody */
    int64_t rank;   /* or SSC_UNKNOWN */
    bool is_local;  /* as in ssc_metric_series */
} ssc_speaker;

void ssc_find_speaker(ssc_str prefix, ssc_speaker *speaker);
/* For a worker that gives its own name. */
void ssc_name_speaker(ssc_str name, ssc_speaker *speaker);

static inline ssc_str ssc_without_blanks(ssc_str text)
{
    while (text.size && ssc_is_space(text.at[0]))
        text = ssc_str_skip(text, 1);
    return text;
}

/* What the names in XLA's metrics reports mean. */
#define SSC_XRT_PREFIX "/tensorflow/xrt/"

ssc_metric_role ssc_role_of_metric(const char *name);
ssc_metric_role ssc_role_of_counter(const char *name);

/* As the client prints a server's metric: XrtCompile for /tensorflow/xrt/ops/compile. */
const char *ssc_short_metric_name(const char *name);

/* Takes the worker off a name such as XrtCompile.tpu_worker.1. Empty if it has none. */
ssc_str ssc_take_server_name(ssc_str *name);

/* Finds the parts of an XLA metrics report in a line of a log. */
typedef enum {
    SSC_KEY_HEADING, /* [MetricsData; step=3] */
    SSC_KEY_METRIC,
    SSC_KEY_COUNTER,
    SSC_KEY_VALUE,
    /* A metric's fields. */
    SSC_KEY_SAMPLES,
    SSC_KEY_TOTAL,
    SSC_KEY_TOTAL_RATE,
    SSC_KEY_PERCENTILES,
    /* Those that other programs print too. */
    SSC_KEY_TOTAL_OF_2019, /* Counter: 12.00 */
    SSC_KEY_MEAN,
    SSC_KEY_DEVIATION,
    SSC_KEY_RATE,
    SSC_KEY_MORE_PERCENTILES, /* the rest of a wrapped line */
} ssc_key;

typedef struct {
    ssc_key key;
    ssc_str before, after; /* the second starts at the value */
    bool follows_word;     /* after one space, as in "Loss Value:" */
} ssc_keyed;

static inline bool ssc_is_field(ssc_key key)
{
    return key >= SSC_KEY_VALUE;
}

/* `rest` follows the key's colon. */
static inline void ssc_set_after_key(ssc_keyed *found, ssc_str rest)
{
    found->after = ssc_without_blanks(rest);
    /* No name starts with a digit. */
    if (found->key == SSC_KEY_COUNTER && found->after.size && ssc_is_digit(found->after.at[0]))
        found->key = SSC_KEY_TOTAL_OF_2019;
}

/* As reports spell it. */
const char *ssc_key_word(ssc_key key);

/* The first key in `text`, other than SSC_KEY_MORE_PERCENTILES. The text must come from
 * ssc_lines_next() or ssc_unwrap(), as bytes after it are looked at. */
bool ssc_find_key(ssc_str text, ssc_keyed *found);
bool ssc_find_more_percentiles(ssc_str text, ssc_keyed *found);

/* Quotes and backslashes end a word where the report is inside a string. */
static inline bool ssc_ends_word(char c)
{
    return (uint8_t)c <= ' ' || c == ';' || c == '\\' || c == '"' || c == '\'';
}

/* Takes the word that starts `text`. */
static inline ssc_str ssc_take_word(ssc_str *text)
{
    ssc_str word = {text->at, 0};
    while (word.size < text->size && !ssc_ends_word(word.at[word.size]))
        word.size++;
    *text = ssc_str_from(*text, word.at + word.size);
    return word;
}

/* Whether it ends as only a whole value does. */
static inline bool ssc_ends_cleanly(ssc_str text)
{
    return ssc_str_ends(text, "us") || ssc_str_ends(text, "second") || ssc_str_ends(text, "B") ||
           ssc_str_ends(text, ";");
}

/* Where a terminal has broken the current line inside a value, joins the next lines to `rest`,
 * which is the end of that line. The result may lie in `buffer`; the line is no longer valid. */
ssc_str ssc_unwrap(ssc_lines *lines, ssc_str rest, ssc_text *buffer);

#endif
