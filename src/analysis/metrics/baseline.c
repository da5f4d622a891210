/* Each worker's latest report against an earlier one, or against a history of them. */
#include "analysis/metrics/metrics.h"
#include "base/names.h"

enum { MOST_NAMED = 5 };
#define ROUNDING 1e-12 /* so that a mean of equal values is not below them */

typedef struct {
    ssc_figure figure;
    ssc_sample values;
    double mean, deviation;
    bool is_of_history;        /* of several reports, even if only one has it */
    const ssc_worker *seen_in; /* the latest that was compared and has it */
} past_figure;

typedef struct {
    ssc_names keys;
    SSC_VEC(past_figure) figures; /* for each key */
    size_t report_count;
    ssc_sample steps;
} history;

typedef struct {
    const ssc_worker *worker;
    ssc_figure figure;
    double baseline;
    size_t sequence;
} regression;

typedef struct {
    ssc_analysis *analysis;
    const ssc_baseline *baseline;
    SSC_VEC(regression) regressions;
    size_t worker_count; /* of those with any */
} comparison;

/* ---- Histories ---- */

static void add_report(ssc_arena *arena, history *past, const ssc_metric_report *report)
{
    past->report_count++;
    if (!isnan(report->steps))
        ssc_sample_add(arena, &past->steps, report->steps);
    ssc_figures figures = ssc_flatten_report(arena, report);
    SSC_EACH(figure, figures) {
        ssc_name key = ssc_intern(&past->keys, ssc_str_of(ssc_figure_key(arena, figure)));
        if (key == past->figures.count)
            *SSC_PUSH(arena, past->figures) = (past_figure){.figure = *figure};
        ssc_sample_add(arena, &past->figures.at[key].values, figure->value);
    }
}

/* A file's reports are cumulative, so each file gives one report of a worker. */
static void add_worker(ssc_arena *arena, history *past, const ssc_worker *worker)
{
    SSC_EACH(series, worker->series)
        add_report(arena, past, ssc_latest_report(*series));
}

typedef struct {
    ssc_names names;
    SSC_VEC(history) of_name;
    history of_kind[2]; /* clients, servers */
} histories;

static void sum_up(history *past)
{
    SSC_EACH(each, past->figures) {
        each->is_of_history = past->report_count > 1;
        each->mean = ssc_mean(&each->values);
        each->deviation = sqrt(ssc_variance(&each->values));
    }
}

static histories gather_histories(ssc_arena *arena, const ssc_workers *workers)
{
    const history empty = {.keys = {.arena = arena}};
    histories all = {.names = {.arena = arena}, .of_kind = {empty, empty}};
    SSC_EACH(worker, *workers) {
        add_worker(arena, &all.of_kind[worker->is_server], worker);
        if (!worker->name)
            continue;
        ssc_name name = ssc_intern(&all.names, ssc_str_of(worker->name));
        if (name == all.of_name.count)
            *SSC_PUSH(arena, all.of_name) = empty;
        add_worker(arena, &all.of_name.at[name], worker);
    }
    sum_up(&all.of_kind[0]);
    sum_up(&all.of_kind[1]);
    SSC_EACH(past, all.of_name)
        sum_up(past);
    return all;
}

/* Its own, if the baseline knows its name; otherwise that of all workers of its kind. */
static history *history_of(histories *all, const ssc_worker *worker)
{
    ssc_name name = worker->name ? ssc_intern(&all->names, ssc_str_of(worker->name)) : SSC_NONE;
    return name < all->of_name.count ? &all->of_name.at[name] : &all->of_kind[worker->is_server];
}

/* ---- Comparing ---- */

/* NAN if the user gave none. */
static double tolerance_of(const comparison *compared, const ssc_figure *figure, const char *key)
{
    double share = NAN;
    SSC_EACH(tolerance, compared->baseline->tolerances)
        if (ssc_glob(tolerance->pattern, figure->name) || ssc_glob(tolerance->pattern, key))
            share = tolerance->share;
    return share;
}

/* One report says nothing of how much runs vary. */
static double limit_of(const comparison *compared, const past_figure *past, double tolerance)
{
    const ssc_analysis *analysis = compared->analysis;
    if (isnan(tolerance) && past->is_of_history)
        return past->mean + analysis->thresholds->metric_regression_deviations * past->deviation;
    double share = isnan(tolerance) ? analysis->thresholds->metric_regression : tolerance;
    return isinf(share) ? share : past->mean + share * fabs(past->mean);
}

static void add_row(comparison *compared, const ssc_worker *worker, const ssc_figure *figure,
                    double baseline, double limit, const char *verdict)
{
    SSC_ADD(compared->analysis->tables, metric_changes, .worker = worker->name,
            .name = figure->name, .statistic = figure->statistic_name,
            .unit = ssc_metric_units[figure->unit], .value = figure->value, .baseline = baseline,
            .change = (figure->value - baseline) / fabs(baseline), .limit = limit,
            .verdict = verdict);
}

static void judge(comparison *compared, const ssc_worker *worker, const ssc_figure *figure,
                  const past_figure *past, double tolerance)
{
    double baseline = past ? past->mean : NAN,
           limit = past ? limit_of(compared, past, tolerance) : NAN;
    bool is_fallback = figure->role == SSC_TELLS_FALLBACK || figure->role == SSC_TELLS_SCALAR_READ;
    bool regressed = past ? figure->value > limit + ROUNDING * fabs(limit)
                          : is_fallback && figure->value > 0 && !isinf(tolerance);
    add_row(compared, worker, figure, baseline, limit,
            regressed ? "regressed"
            : past    ? "passed"
                      : "new");
    if (!regressed)
        return;
    size_t count = compared->regressions.count;
    compared->worker_count += count == 0 || SSC_LAST(compared->regressions).worker != worker;
    *SSC_PUSH(compared->analysis->arena, compared->regressions) =
        (regression){worker, *figure, baseline, count};
}

static void compare_worker(comparison *compared, const ssc_worker *worker, history *past)
{
    ssc_arena *arena = compared->analysis->arena;
    ssc_figures figures = ssc_flatten_report(arena, worker->latest);
    SSC_EACH(figure, figures) {
        const char *key = ssc_figure_key(arena, figure);
        ssc_name index = ssc_intern(&past->keys, ssc_str_of(key));
        past_figure *known = index < past->figures.count ? &past->figures.at[index] : NULL;
        if (known)
            known->seen_in = worker;
        judge(compared, worker, figure, known, tolerance_of(compared, figure, key));
    }
    SSC_EACH(each, past->figures) {
        ssc_figure gone = each->figure;
        gone.value = NAN;
        if (each->seen_in != worker)
            add_row(compared, worker, &gone, each->mean, NAN, "gone");
    }
}

static void check_likeness(ssc_analysis *analysis, const ssc_worker *worker, const history *past)
{
    double steps = worker->latest->steps, past_steps = ssc_mean(&past->steps);
    if (past->report_count == 0)
        ssc_warn(&analysis->job->notes, "baseline_lacks_worker", 1,
                 "%s has nothing of its kind in the baseline to be compared with",
                 ssc_say_worker(worker));
    if (fabs(steps - past_steps) > 0.01 * past_steps)
        ssc_warn(&analysis->job->notes, "baseline_steps_differ", 1,
                 "%s has run %.0f steps, and the baseline %.0f; counts and totals grow with the "
                 "steps, so only the percentiles compare well",
                 ssc_say_worker(worker), steps, past_steps);
}

/* ---- Telling ---- */

static double rise_of(const regression *each)
{
    double rise = (each->figure.value - each->baseline) / fabs(each->baseline);
    return isnan(rise) ? INFINITY : rise;
}

static int compare_rises(const void *a, const void *b)
{
    const regression *x = a, *y = b;
    int order = SSC_COMPARE(rise_of(y), rise_of(x));
    return order ? order : SSC_COMPARE(x->sequence, y->sequence);
}

static const char *say_regression(ssc_arena *arena, const regression *each)
{
    const ssc_figure *figure = &each->figure;
    const char *name = figure->metric ? ssc_figure_key(arena, figure) : figure->name;
    const char *value = ssc_say_measure(arena, figure->value, figure->unit);
    if (isnan(each->baseline))
        return ssc_format(arena, "%s is new, at %s", name, value);
    return ssc_format(arena, "%s rose from %s to %s", name,
                      ssc_say_measure(arena, each->baseline, figure->unit), value);
}

static void report_regressions(comparison *compared)
{
    ssc_arena *arena = compared->analysis->arena;
    SSC_SORT(compared->regressions, compare_rises);
    const ssc_worker *worst = compared->regressions.at[0].worker;
    ssc_text list = {.arena = arena};
    size_t count = 0;
    SSC_EACH(each, compared->regressions)
        if (each->worker == worst && count++ < MOST_NAMED)
            ssc_text_printf(&list, "%s%s", list.count ? "; " : "", say_regression(arena, each));
    ssc_finding *finding = ssc_add_worker_finding(compared->analysis, SSC_METRIC_REGRESSION, NAN,
                                                  worst, compared->worker_count);
    finding->message = ssc_format(arena, "%s is over the baseline's limit in %s.",
                                  ssc_say_worst(arena, worst, compared->worker_count),
                                  ssc_say_count(arena, (int64_t)count, "figure"));
    finding->evidence =
        ssc_format(arena, "%s%s.", ssc_text_string(&list),
                   count > MOST_NAMED ? "; and more in the table metric_changes" : "");
    finding->advice = "Look at what changed since the baseline. --tolerance NAME=PCT allows a "
                      "noisy metric to rise.";
}

void ssc_compare_with_baseline(ssc_analysis *analysis, const ssc_baseline *baseline)
{
    comparison compared = {.analysis = analysis, .baseline = baseline};
    histories all = gather_histories(analysis->arena, &baseline->workers);
    ssc_workers workers = ssc_gather_workers(analysis);
    SSC_EACH(worker, workers) {
        history *past = history_of(&all, worker);
        check_likeness(analysis, worker, past);
        if (past->report_count)
            compare_worker(&compared, worker, past);
    }
    if (compared.regressions.count)
        report_regressions(&compared);
}
