/* Puts one speaker's lines together into blocks and reports.
 *
 * Any program may print "Metric: accuracy", so a header counts only once a field follows it. A
 * report ends at a step's heading, or where a name comes again. */
#ifndef SSC_READ_METRICS_STREAM_H
#define SSC_READ_METRICS_STREAM_H

#include "base/names.h"
#include "read/reader.h"

/* Builds the series of reports in one file.
 *
 * A report for each step of a long job makes gigabytes. So once a file has given a few million
 * values, only every second report keeps its lists, then every fourth, and so on. Every report
 * keeps its vitals, and the last two keep everything. */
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
void ssc_draft_percentiles(ssc_drafts *drafts, ssc_draft *draft, const ssc_metric_point *points,
                           size_t count);

/* Whether a count in the latest report is lower than in the same place of the one before. */
bool ssc_draft_was_cleared(const ssc_draft *draft);

/* Gives the reading its facts, if there is any report. */
void ssc_drafts_finish(ssc_drafts *drafts);

/* A name as it is printed, and what follows from it. */
typedef struct {
    const char *name;
    const char *server; /* the worker that was part of it, or NULL */
    ssc_name server_number;
    ssc_metric_role as_metric, as_counter;
    ssc_name next; /* that followed it the last time */
} ssc_printed_name;

/* What the streams of a file share. Start it with ssc_streams_of(). */
typedef struct {
    ssc_drafts drafts;
    ssc_names printed, servers;
    SSC_VEC(ssc_printed_name) names; /* for each of `printed` */
} ssc_streams;

typedef struct {
    enum { SSC_NO_HEADER, SSC_METRIC_HEADER, SSC_COUNTER_HEADER } kind;
    ssc_name name;
    bool is_inside_report; /* and so counts even if no field follows */
    bool follows_word;     /* as in "INFO Counter:" or "Retry Counter:" */
} ssc_header;

typedef struct {
    ssc_streams *all;
    ssc_header header; /* that waits for its first field */
    ssc_draft *block;  /* whose latest metric is open, or NULL */
    unsigned fields;   /* of that metric: a bit for each that has come */

    SSC_VEC(ssc_draft *) drafts; /* its own, then the servers' */
    ssc_map draft_of_server;
    SSC_VEC(ssc_draft *) open; /* those that the current report has reached */
    int64_t step;
    double steps;

    /* Entries are numbered through all reports. */
    ssc_map latest_entry; /* by name */
    uint32_t entry_count, first_entry, first_of_previous;
    bool expects_more; /* the previous report went on after the latest name */
} ssc_stream;

ssc_streams ssc_streams_of(ssc_reading *reading);
ssc_stream *ssc_stream_new(ssc_streams *all, ssc_metric_series who);

void ssc_stream_heading(ssc_stream *stream, int64_t step);
/* Takes the header's name off `text`. */
void ssc_stream_header(ssc_stream *stream, const ssc_header *header, ssc_str *text);
/* Turn the waiting header into an open metric, or into a counter. */
void ssc_stream_open_metric(ssc_stream *stream);
void ssc_stream_counter(ssc_stream *stream, int64_t value);

/* The waiting counter and the open metric as they were the last time, or NULL. These search, so ask
 * once. */
const ssc_counter *ssc_stream_counter_before(const ssc_stream *stream);
const ssc_metric *ssc_stream_metric_before(const ssc_stream *stream);

/* Returns whether the last report is cut short, which the caller may know already. */
bool ssc_stream_finish(ssc_stream *stream, bool is_cut);

#endif
