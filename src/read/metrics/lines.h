/* The parts of one line of a log: its prefix, its names and its values. */
#ifndef SSC_READ_METRICS_LINES_H
#define SSC_READ_METRICS_LINES_H

#include "base/text.h"
#include "digest/metrics.h"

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

#endif
