/* Runtime metrics and counters of two runs. They are cumulative, so each worker's last whole report
 * counts, and for one step where both runs count their steps. */
#include "analysis/diff/diff.h"

typedef struct {
    const char *name, *unit;
    double sum[SSC_SIDE_COUNT], worker_count[SSC_SIDE_COUNT];
    double mean[SSC_SIDE_COUNT], change_share;
} quantity;

typedef struct {
    ssc_arena *arena;
    ssc_names keys;
    SSC_VEC(quantity) all;
} quantities;

typedef struct {
    ssc_names workers;
    ssc_sample last_report; /* for each of them */
} report_index;

static double *last_report(report_index *index, const char *worker)
{
    ssc_name place = ssc_intern(&index->workers, ssc_str_of(worker ? worker : ""));
    if (place == index->last_report.count)
        ssc_sample_add(index->workers.arena, &index->last_report, 0);
    return &index->last_report.at[place];
}

static void add_value(quantities *known, ssc_side side, const char *name, const char *unit,
                      double value)
{
    ssc_name place = ssc_intern(&known->keys, ssc_str_of(name));
    if (place == known->all.count)
        *SSC_PUSH(known->arena, known->all) = (quantity){.name = name, .unit = unit};
    known->all.at[place].sum[side] += value;
    known->all.at[place].worker_count[side]++;
}

static void add_run(quantities *known, ssc_side side, const ssc_tables *tables)
{
    report_index index = {.workers = {.arena = known->arena}};
    SSC_EACH(row, tables->metric_reports)
        if (ssc_same_text(row->status, "latest"))
            *last_report(&index, row->worker) = (double)row->report;
    SSC_EACH(row, tables->metrics)
        if (!isnan(row->total) && (double)row->report == *last_report(&index, row->worker))
            add_value(known, side, row->name, row->unit, row->total);
    SSC_EACH(row, tables->counters)
        if (row->value != SSC_UNKNOWN && (double)row->report == *last_report(&index, row->worker))
            add_value(known, side, row->name, "count", (double)row->value);
}

/* NULL if no report has one. */
static const char *step_counter_name(const ssc_metrics_facts *facts)
{
    SSC_EACH(series, facts->series)
        SSC_EACH(report, series->reports)
            SSC_EACH(counter, report->counters)
                if (counter->role == SSC_TELLS_STEPS)
                    return counter->name;
    return NULL;
}

static double step_count(const ssc_diff *diff, const quantities *known, ssc_side side)
{
    const char *name = step_counter_name(&diff->runs[side]->job->facts.metrics);
    SSC_EACH(each, known->all)
        if (ssc_same_text(each->name, name))
            return each->sum[side] / each->worker_count[side];
    return NAN;
}

/* New and vanished ones first, then by how many times larger or smaller. */
static int compare_quantities(const void *a, const void *b)
{
    const quantity *x = a, *y = b;
    double of_x = isfinite(x->change_share) ? fabs(log1p(fmax(-1, x->change_share))) : INFINITY;
    double of_y = isfinite(y->change_share) ? fabs(log1p(fmax(-1, y->change_share))) : INFINITY;
    return of_x != of_y ? SSC_COMPARE(of_y, of_x) : strcmp(x->name, y->name);
}

static void list_quantity(ssc_tables *tables, const quantity *each, bool is_per_step)
{
    double before = each->mean[SSC_BEFORE], after = each->mean[SSC_AFTER];
    const char *verdict = isnan(before)    ? "new"
                          : isnan(after)   ? "vanished"
                          : after > before ? "more"
                                           : "less";
    if (before != after)
        SSC_ADD(tables, diff_metrics, .name = each->name, .unit = each->unit,
                .per = is_per_step ? "step" : "run", .before = before, .after = after,
                .change = each->change_share, .verdict = verdict);
}

void ssc_compare_metrics(const ssc_diff *diff)
{
    ssc_analysis *after = diff->runs[SSC_AFTER];
    int run_count = 0;
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
        run_count += diff->runs[side]->job->facts.metrics.format != NULL;
    ssc_note(&after->job->notes, "diff_one_sided", run_count == 1,
             "only one of the runs records runtime metrics, so they are not compared");
    if (run_count < SSC_SIDE_COUNT)
        return;

    quantities known = {.arena = after->arena, .keys = {.arena = after->arena}};
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
        add_run(&known, side, diff->runs[side]->tables);
    double steps[] = {step_count(diff, &known, SSC_BEFORE), step_count(diff, &known, SSC_AFTER)};
    bool is_per_step = steps[SSC_BEFORE] > 0 && steps[SSC_AFTER] > 0;
    SSC_EACH(each, known.all) {
        for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
            each->mean[side] =
                each->sum[side] / each->worker_count[side] / (is_per_step ? steps[side] : 1);
        each->change_share = each->mean[SSC_AFTER] / each->mean[SSC_BEFORE] - 1;
    }
    SSC_SORT(known.all, compare_quantities);
    SSC_EACH(each, known.all)
        list_quantity(diff->tables, each, is_per_step);
}
