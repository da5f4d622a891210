/* Values as XLA's text reports print them: 1871.00, 96.06KB, 02m57s694ms418.595us. */
#ifndef SSC_READ_METRICS_VALUES_H
#define SSC_READ_METRICS_VALUES_H

#include "digest/metrics.h"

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

#endif
