/* Finds the parts of an XLA metrics report in a line of a log. */
#ifndef SSC_READ_METRICS_KEYS_H
#define SSC_READ_METRICS_KEYS_H

#include "io/text/lines.h"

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

/* Where a terminal has broken the current line inside a value, joins the next lines to `rest`,
 * which is the end of that line. The result may lie in `buffer`; the line is no longer valid. */
ssc_str ssc_unwrap(ssc_lines *lines, ssc_str rest, ssc_text *buffer);

#endif
