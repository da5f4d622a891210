/* All the tables of metrics are in one order: by worker, then by report. */
#include "render/output.h"

typedef struct {
    const ssc_table *table;
    size_t worker_column, report_column, row;
} cursor;

#define START(tables, name) \
    ((cursor){&(tables)->name.any, SSC_COLUMN(name, worker), SSC_COLUMN(name, report), 0})

/* Passes the worker's rows up to and including those of `report`. */
static size_t pass(cursor *at, const char *worker, int64_t report)
{
    for (int64_t own; ssc_table_integer(at->table, at->row, at->report_column, &own); at->row++)
        if (own > report || ssc_table_text(at->table, at->row, at->worker_column) != worker)
            break;
    return at->row;
}

static ssc_row_range rows_of(cursor *at, const char *worker, int64_t report)
{
    ssc_row_range rows = {.first = pass(at, worker, report - 1)};
    rows.end = pass(at, worker, report);
    pass(at, worker, INT64_MAX);
    return rows;
}

ssc_latest_list ssc_find_latest(ssc_arena *arena, const ssc_tables *tables)
{
    cursor reports = START(tables, metric_reports), metrics = START(tables, metrics);
    cursor percentiles = START(tables, metric_percentiles), counters = START(tables, counters);
    ssc_latest_list list = {0};
    while (reports.row < reports.table->count) {
        ssc_latest latest = {.worker = tables->metric_reports.at[reports.row].worker,
                             .reports.first = reports.row};
        latest.reports.end = pass(&reports, latest.worker, INT64_MAX);
        latest.report_row = latest.reports.end - 1;
        while (!ssc_same_text(tables->metric_reports.at[latest.report_row].status, "latest"))
            latest.report_row--;
        int64_t report = (int64_t)(latest.report_row - latest.reports.first);
        latest.metrics = rows_of(&metrics, latest.worker, report);
        latest.percentiles = rows_of(&percentiles, latest.worker, report);
        latest.counters = rows_of(&counters, latest.worker, report);
        *SSC_PUSH(arena, list) = latest;
    }
    return list;
}

ssc_row_range ssc_take_percentiles(const ssc_tables *tables, size_t metric_row, ssc_row_range *rest)
{
    const char *name = tables->metrics.at[metric_row].name;
    const ssc_metric_percentiles_rows *percentiles = &tables->metric_percentiles;
    size_t first = rest->first;
    while (rest->first < rest->end && ssc_same_text(percentiles->at[rest->first].name, name))
        rest->first++;
    return (ssc_row_range){first, rest->first};
}
