/* From report to report: what was added, and when compiling began again. */
#include "analysis/metrics/metrics.h"

#include <inttypes.h>

/* By the runtime's count, or else by the report's heading. */
static double progress_of(const ssc_metric_report *report)
{
    return isnan(report->steps) && report->step != SSC_UNKNOWN ? (double)report->step
                                                               : report->steps;
}

/* Counts never fall, and the runtime's steps keep up with the headings', unless it was cleared. */
bool ssc_report_continues(const ssc_metric_report *before, const ssc_metric_report *report)
{
    if (!before || before->is_cut || report->is_cut)
        return false;
    bool steps_stand = before->step != SSC_UNKNOWN && report->step > before->step &&
                       report->steps == before->steps;
    return !steps_stand && !(progress_of(report) < progress_of(before)) &&
           report->vitals.compiles >= before->vitals.compiles &&
           report->vitals.executions >= before->vitals.executions;
}

/* What happened between two reports. All NAN if the second does not continue the first. */
typedef struct {
    double steps, compiles, compile_ns, execute_ns, fetches, fallbacks;
} growth;

static growth growth_between(const ssc_metric_report *before, const ssc_metric_report *report)
{
    if (!ssc_report_continues(before, report))
        return (growth){NAN, NAN, NAN, NAN, NAN, NAN};
    const ssc_vitals *then = &before->vitals, *now = &report->vitals;
    return (growth){.steps = progress_of(report) - progress_of(before),
                    .compiles = now->compiles - then->compiles,
                    .compile_ns = now->compile_ns - then->compile_ns,
                    .execute_ns = now->execute_ns - then->execute_ns,
                    .fetches = now->fetches - then->fetches,
                    .fallbacks = now->fallbacks - then->fallbacks};
}

/* ---- The table ---- */

typedef struct {
    ssc_analysis *analysis;
    ssc_metric_limits limits;
    const char *rule_names[1 << SSC_METRIC_RULE_COUNT];
} report_list;

static const char *broken_rules(report_list *list, const ssc_metric_report *report, double steps)
{
    unsigned rules = ssc_broken_rules(&list->limits, report, steps);
    if (!list->rule_names[rules])
        list->rule_names[rules] = ssc_name_rules(list->analysis->arena, rules);
    return list->rule_names[rules];
}

static void add_row(report_list *list, const ssc_worker *worker, const ssc_metric_series *series,
                    int64_t number, const ssc_metric_report *before,
                    const ssc_metric_report *report)
{
    bool is_latest = report == worker->latest, is_judged = is_latest || !report->is_cut;
    growth added = growth_between(worker->is_server ? NULL : before, report);
    ssc_vitals so_far = report->vitals;
    if (worker->is_server || !is_judged)
        so_far.compiles = so_far.compile_ns = so_far.execute_ns = NAN;
    SSC_ADD(list->analysis->tables, metric_reports, .worker = worker->name, .report = number,
            .status = is_latest   ? "latest"
                      : is_judged ? "earlier"
                                  : "cut",
            .step = report->step, .steps = ssc_rounded(report->steps),
            .compiles = ssc_rounded(so_far.compiles), .compile_ns = ssc_rounded(so_far.compile_ns),
            .execute_ns = ssc_rounded(so_far.execute_ns), .new_steps = ssc_rounded(added.steps),
            .new_compiles = ssc_rounded(added.compiles),
            .new_compile_ns = ssc_rounded(added.compile_ns),
            .new_execute_ns = ssc_rounded(added.execute_ns),
            .new_transfers = ssc_rounded(added.fetches),
            .new_fallbacks = ssc_rounded(added.fallbacks),
            .findings = is_judged
                            ? broken_rules(list, report, is_latest ? worker->steps : report->steps)
                            : NULL,
            .source = series->path);
}

static void list_worker(report_list *list, const ssc_worker *worker)
{
    int64_t number = 0;
    const ssc_metric_report *before = NULL;
    SSC_EACH(series, worker->series) {
        SSC_EACH(report, (*series)->reports) {
            add_row(list, worker, *series, number, before, report);
            if (before && !before->is_cut && !report->is_cut &&
                !ssc_report_continues(before, report))
                ssc_note(&list->analysis->job->notes, "metrics_restart", 1,
                         "%s resets its counts at report %" PRId64
                         ": it was restarted or cleared its "
                         "metrics, or several workers print without labels. Findings about totals "
                         "cover only the time since the last such point",
                         ssc_say_worker(worker), number);
            number++;
            before = report;
        }
    }
}

void ssc_list_reports(ssc_analysis *analysis, const ssc_workers *workers)
{
    report_list list = {.analysis = analysis, .limits = ssc_metric_limits_of(analysis)};
    SSC_EACH(worker, *workers)
        list_worker(&list, worker);
}

/* ---- Recompiling ---- */

typedef struct {
    const ssc_metric_report *before;       /* the last report without it */
    const ssc_metric_report *first, *last; /* those with it */
    double steps, compiles, compile_ns;
    double excess; /* compiles over the threshold's share of the steps */
} stretch;

typedef struct {
    double most_a_step, warm_up_steps;
    bool is_warm;
    stretch current, worst;
} search;

/* Keeps the stretch with the greatest excess, as one finds a maximum subarray. Warming up ends
 * after the first steps, or sooner if one of them compiles nothing. */
static void extend(search *found, const ssc_metric_report *before, const ssc_metric_report *report)
{
    growth added = growth_between(before, report);
    stretch *current = &found->current;
    if (isnan(added.steps)) {
        found->is_warm = false;
        *current = (stretch){0};
        return;
    }
    found->is_warm |=
        progress_of(before) >= found->warm_up_steps || (added.steps > 0 && added.compiles == 0);
    if (!found->is_warm)
        return;
    if (current->excess <= 0)
        *current = (stretch){.before = before, .first = report};
    current->last = report;
    current->steps += added.steps;
    current->compiles += added.compiles;
    current->compile_ns += added.compile_ns;
    current->excess += added.compiles - found->most_a_step * added.steps;
    if (current->excess > found->worst.excess && current->steps > 0)
        found->worst = *current;
}

static stretch worst_stretch(const ssc_analysis *analysis, const ssc_worker *worker)
{
    search found = {.most_a_step = analysis->thresholds->recompiling,
                    .warm_up_steps = analysis->thresholds->compile_warm_up_steps};
    const ssc_metric_report *before = NULL;
    SSC_EACH(series, worker->series) {
        SSC_EACH(report, (*series)->reports) {
            extend(&found, before, report);
            before = report;
        }
    }
    return found.worst;
}

/* As the user knows it: by the heading, if there is one. */
static double step_of(const ssc_metric_report *report)
{
    return report->step != SSC_UNKNOWN ? (double)report->step : report->steps;
}

static const char *say_start(ssc_arena *arena, const stretch *worst)
{
    double before = step_of(worst->before), first = step_of(worst->first);
    bool never_settled = worst->before->vitals.compiles >= progress_of(worst->before);
    if (never_settled)
        return ssc_format(arena, "still compiles after the warm-up, from step %.0f on", before + 1);
    return first - before > 1
               ? ssc_format(arena, "began to recompile between steps %.0f and %.0f", before, first)
               : ssc_format(arena, "began to recompile at step %.0f", first);
}

static void report_stretch(ssc_analysis *analysis, const ssc_worker *worker, size_t count,
                           const stretch *worst)
{
    ssc_arena *arena = analysis->arena;
    double cost_ns = worst->compile_ns / worst->steps;
    ssc_finding *finding =
        ssc_add_worker_finding(analysis, SSC_RECOMPILING, cost_ns, worker, count);
    finding->cause = "compile";
    finding->message =
        ssc_format(arena, "%s %s.", ssc_say_worst(arena, worker, count), say_start(arena, worst));
    finding->evidence = ssc_format(
        arena, "%.0f compiles in the %s up to step %.0f, %s%s.", worst->compiles,
        ssc_say_count(arena, (int64_t)fmin(worst->steps, 1e18), "step"), step_of(worst->last),
        worst->last == worker->latest ? "the latest" : "after which it slowed down",
        isnan(cost_ns) ? "" : ssc_format(arena, "; %s a step", ssc_say_time(arena, cost_ns)));
    finding->advice = "Look at what changed at that step: the shapes of batches, a Python number "
                      "that became part of the graph, or a new branch. PT_XLA_DEBUG_LEVEL=2 prints "
                      "the cause of each compile.";
}

void ssc_find_recompiling(ssc_analysis *analysis, const ssc_workers *workers)
{
    const ssc_worker *culprit = NULL;
    stretch worst = {0};
    size_t count = 0;
    SSC_EACH(worker, *workers) {
        stretch own = worst_stretch(analysis, worker);
        if (own.compiles <= analysis->thresholds->recompiling_compiles)
            continue;
        count++;
        if (own.excess > worst.excess) {
            worst = own;
            culprit = worker;
        }
    }
    if (culprit)
        report_stretch(analysis, culprit, count, &worst);
}
