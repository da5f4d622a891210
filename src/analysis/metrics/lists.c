/* The reports, name by name: as tables, and as the flat lists that comparisons use. */
#include "analysis/metrics/metrics.h"
#include "base/names.h"

typedef struct {
    double count, total;
    int64_t report; /* the latest that had it */
} last_seen;

typedef struct {
    ssc_tables *tables;
    ssc_arena *scratch;
    const char *worker;
    int64_t report;
    int64_t previous; /* the listed report that this one continues, or SSC_UNKNOWN */
    struct history {
        ssc_names names;
        SSC_VEC(last_seen) seen;
    } of_metrics, of_counters;
} listing;

/* A name that the previous report left out stood at zero. */
static last_seen grow(listing *list, struct history *history, const char *name, last_seen now)
{
    ssc_name index = ssc_intern(&history->names, ssc_str_of(name));
    if (index == history->seen.count)
        *SSC_PUSH(list->scratch, history->seen) = (last_seen){0, 0, list->previous};
    last_seen before = history->seen.at[index];
    history->seen.at[index] = now;
    if (list->previous == SSC_UNKNOWN || before.report != list->previous)
        return (last_seen){NAN, NAN, 0};
    return (last_seen){now.count - before.count, now.total - before.total, 0};
}

static void list_metrics(listing *list, const ssc_metric_report *report)
{
    size_t point = 0;
    SSC_EACH(metric, report->metrics) {
        const char *unit = ssc_metric_units[metric->unit];
        last_seen added = grow(list, &list->of_metrics, metric->name,
                               (last_seen){metric->samples, metric->total, list->report});
        SSC_ADD(list->tables, metrics, .worker = list->worker, .report = list->report,
                .name = metric->name, .unit = unit, .samples = ssc_rounded(metric->samples),
                .total = metric->total, .new_samples = ssc_rounded(added.count),
                .new_total = added.total, .samples_per_s = metric->samples_per_s,
                .total_per_s = metric->total_per_s, .mean = metric->mean,
                .stddev = metric->deviation);
        for (size_t end = point + metric->percentile_count; point < end; point++)
            SSC_ADD(list->tables, metric_percentiles, .worker = list->worker,
                    .report = list->report, .name = metric->name, .unit = unit,
                    .percentile = report->percentiles.at[point].percentile,
                    .value = report->percentiles.at[point].value);
    }
}

static void list_counters(listing *list, const ssc_metric_report *report)
{
    SSC_EACH(counter, report->counters) {
        last_seen added = grow(list, &list->of_counters, counter->name,
                               (last_seen){ssc_number(counter->value), 0, list->report});
        SSC_ADD(list->tables, counters, .worker = list->worker, .report = list->report,
                .name = counter->name, .value = counter->value,
                .new_value = ssc_rounded(added.count));
    }
}

static void list_worker(ssc_analysis *analysis, const ssc_worker *worker)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    listing list = {.tables = analysis->tables,
                    .scratch = scratch,
                    .worker = worker->name,
                    .of_metrics = {.names = {.arena = scratch}},
                    .of_counters = {.names = {.arena = scratch}}};
    const ssc_metric_report *before = NULL;
    SSC_EACH(series, worker->series) {
        SSC_EACH(report, (*series)->reports) {
            if (!ssc_report_continues(before, report))
                list.previous = SSC_UNKNOWN;
            list_metrics(&list, report);
            list_counters(&list, report);
            list.previous = report->is_thinned ? list.previous : list.report;
            list.report++;
            before = report;
        }
    }
    ssc_arena_free(scratch);
}

void ssc_list_metrics(ssc_analysis *analysis, const ssc_workers *workers)
{
    SSC_EACH(worker, *workers)
        list_worker(analysis, worker);
}

/* ---- Flat ---- */

static void add_figure(ssc_arena *arena, ssc_figures *figures, ssc_figure figure)
{
    if (!isnan(figure.value))
        *SSC_PUSH(arena, *figures) = figure;
}

ssc_figures ssc_flatten_report(ssc_arena *arena, const ssc_metric_report *report)
{
    ssc_figures figures = {0};
    size_t point = 0;
    SSC_EACH(metric, report->metrics) {
        add_figure(arena, &figures,
                   (ssc_figure){metric->name, "samples", SSC_SAMPLES, metric->role,
                                SSC_METRIC_NUMBER, metric->samples, metric});
        add_figure(arena, &figures,
                   (ssc_figure){metric->name, "total", SSC_TOTAL, metric->role, metric->unit,
                                metric->total, metric});
        for (size_t end = point + metric->percentile_count; point < end; point++) {
            ssc_metric_point at = report->percentiles.at[point];
            add_figure(
                arena, &figures,
                (ssc_figure){metric->name,
                             ssc_format(arena, "p%s", ssc_spell_measure(arena, at.percentile)),
                             SSC_PERCENTILE, metric->role, metric->unit, at.value, metric});
        }
    }
    SSC_EACH(counter, report->counters)
        add_figure(arena, &figures,
                   (ssc_figure){counter->name, "value", SSC_COUNTER_VALUE, counter->role,
                                SSC_METRIC_NUMBER, ssc_number(counter->value), NULL});
    return figures;
}

const char *ssc_figure_key(ssc_arena *arena, const ssc_figure *figure)
{
    return ssc_format(arena, "%s.%s", figure->name, figure->statistic_name);
}
