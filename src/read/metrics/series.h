/* Builds the series of reports in one file.
 *
 * A report for each step of a long job makes gigabytes. So once a file has given a few million
 * values, only every second report keeps its lists, then every fourth, and so on. Every report
 * keeps its vitals, and the last two keep everything. */
#ifndef SSC_READ_METRICS_SERIES_H
#define SSC_READ_METRICS_SERIES_H

#include "read/reader.h"

typedef struct {
    ssc_metric_series series;
    SSC_VEC(ssc_metric) metrics; /* the lists of all its reports, end to end */
    SSC_VEC(ssc_metric_point) percentiles;
    SSC_VEC(ssc_counter) counters;
    bool is_open; /* for the reader to tell whether its latest report goes on */
} ssc_draft;

/* Start it as {.reading = reading}. */
typedef struct {
    ssc_reading *reading;
    SSC_VEC(ssc_draft *) drafts;
    size_t value_count, most_values;
    unsigned halvings;
} ssc_drafts;

/* `who` needs all but its path and reports. */
ssc_draft *ssc_draft_new(ssc_drafts *drafts, ssc_metric_series who);
void ssc_draft_begin_report(ssc_drafts *drafts, ssc_draft *draft, int64_t step);

/* These add to the latest report. What they return is valid until the next of its kind is added, or
 * any report begins. */
ssc_metric *ssc_draft_metric(ssc_drafts *drafts, ssc_draft *draft, const char *name,
                             ssc_metric_role role);
void ssc_draft_counter(ssc_drafts *drafts, ssc_draft *draft, ssc_counter counter);
/* To the latest metric. */
void ssc_draft_percentile(ssc_drafts *drafts, ssc_draft *draft, ssc_metric_point point);

/* Whether a count in the latest report is lower than in the same place of the one before. */
bool ssc_draft_was_cleared(const ssc_draft *draft);

/* Gives the reading its facts, if there is any report. */
void ssc_drafts_finish(ssc_drafts *drafts);

#endif
