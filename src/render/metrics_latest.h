/* The rows of each worker's latest report, for the renderers that show only those. */
#ifndef SSC_RENDER_METRICS_LATEST_H
#define SSC_RENDER_METRICS_LATEST_H

#include "render/output.h"

/* Rows from `first` up to `end`. */
typedef struct {
    size_t first, end;
} ssc_row_range;

typedef struct {
    const char *worker;    /* or NULL */
    ssc_row_range reports; /* all of the worker's, in metric_reports */
    size_t report_row;     /* the latest of them */
    ssc_row_range metrics, percentiles, counters;
} ssc_latest;
typedef SSC_VEC(ssc_latest) ssc_latest_list;

ssc_latest_list ssc_find_latest(ssc_arena *arena, const ssc_tables *tables);

/* The rows of metric_percentiles that belong to a row of metrics. `rest` starts as the worker's
 * percentiles, and is advanced; so ask for its metrics in order. */
ssc_row_range ssc_take_percentiles(const ssc_tables *tables, size_t metric_row,
                                   ssc_row_range *rest);

#endif
