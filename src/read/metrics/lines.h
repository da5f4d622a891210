/* The parts of one line of a log: its prefix, its keys, its names and its values. */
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

/* Values as XLA's text reports print them: 1871.00, 96.06KB, 02m57s694ms418.595us. */
typedef struct {
    double value; /* NAN if the report says so */
    ssc_metric_unit unit;
} ssc_measure;

/* Takes a value off the start of `text`. If that is no whole value, it takes nothing. */
bool ssc_take_measure(ssc_str *text, ssc_measure *measure);
/* The same for "50%=1.00", but it may take the label alone. */
bool ssc_take_percentile(ssc_str *text, double *percentile, ssc_measure *measure);

/* For values that the end of a line may have cut. The first says whether a word is one value,
 * perhaps after a label, with a unit or else the writer's two decimals. The second says whether the
 * text ends as the writer's values in that unit do. */
bool ssc_is_written_out(ssc_str word);
bool ssc_ends_in_unit(ssc_str text, ssc_metric_unit unit);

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
