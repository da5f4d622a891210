/* The rules that torch_xla applies to a report under PT_XLA_DEBUG. Each measures one thing, and is
 * broken where that exceeds the threshold of the rule's own name. */
#include "analysis/metrics/metrics.h"

enum { MOST_NAMED = 6 };

typedef struct {
    ssc_arena *arena;
    const ssc_metric_report *report;
    double steps;
    const char *who;
} offender;

typedef struct {
    ssc_finding_id id;
    size_t threshold;
    double (*measure)(const ssc_vitals *vitals, double steps);
    void (*describe)(ssc_finding *finding, const offender *worst);
} rule;

static double compiles_a_step(const ssc_vitals *vitals, double steps)
{
    return vitals->compiles / steps;
}

static double fetches_a_step(const ssc_vitals *vitals, double steps)
{
    return vitals->fetches / steps;
}

static double reclaims_a_step(const ssc_vitals *vitals, double steps)
{
    return vitals->reclaims / steps;
}

static double longest_compile_s(const ssc_vitals *vitals, double steps)
{
    (void)steps;
    return vitals->longest_compile_ns / SSC_SECOND;
}

static double longest_execution_s(const ssc_vitals *vitals, double steps)
{
    (void)steps;
    return vitals->longest_execute_ns / SSC_SECOND;
}

static double fallbacks(const ssc_vitals *vitals, double steps)
{
    (void)steps;
    return vitals->fallbacks;
}

/* ---- Words ---- */

static const char *say_how_often(const offender *worst, const char *deed, double count)
{
    return ssc_format(worst->arena, "%s %s %.0f time%s in %.0f step%s.", worst->who, deed, count,
                      count == 1 ? "" : "s", worst->steps, worst->steps == 1 ? "" : "s");
}

static void set_cost(ssc_finding *finding, const offender *worst, double total_ns)
{
    finding->cost_ns = total_ns / worst->steps;
    if (!isnan(total_ns))
        finding->evidence = ssc_format(worst->arena, "That took %s in all, or %s a step.",
                                       ssc_say_time(worst->arena, total_ns),
                                       ssc_say_time(worst->arena, finding->cost_ns));
}

static void describe_compiles(ssc_finding *finding, const offender *worst)
{
    finding->cause = "compile";
    finding->message = say_how_often(worst, "compiled", worst->report->vitals.compiles);
    set_cost(finding, worst, worst->report->vitals.compile_ns);
    finding->advice = "Make every step the same graph: pad batches to a few fixed shapes, and pass "
                      "changing numbers as tensors.";
}

static void describe_fetches(ssc_finding *finding, const offender *worst)
{
    finding->cause = "copy";
    finding->message =
        say_how_often(worst, "copied from the device to the host", worst->report->vitals.fetches);
    set_cost(finding, worst, worst->report->vitals.fetch_ns);
    finding->advice = "Each copy makes the host wait. Call .item(), .cpu() or print a tensor less "
                      "often, or inside add_step_closure.";
}

static void describe_slow_compile(ssc_finding *finding, const offender *worst)
{
    finding->cause = "compile";
    finding->message =
        ssc_format(worst->arena, "%s took %s for one compile.", worst->who,
                   ssc_say_time(worst->arena, worst->report->vitals.longest_compile_ns));
    finding->advice = "Split the graph with torch_xla.sync(), scan over repeated layers, or keep "
                      "compiled graphs with the persistent cache.";
}

static void describe_slow_execution(ssc_finding *finding, const offender *worst)
{
    finding->cause = "compute";
    finding->message =
        ssc_format(worst->arena, "%s took %s for one execution.", worst->who,
                   ssc_say_time(worst->arena, worst->report->vitals.longest_execute_ns));
    finding->advice = "Check that every step ends with torch_xla.sync(), and record a trace to see "
                      "what the graph spends its time on.";
}

static int compare_most_called(const void *a, const void *b)
{
    const ssc_counter *x = a, *y = b;
    int order = SSC_COMPARE(y->value, x->value);
    return order ? order : strcmp(x->name, y->name);
}

static void describe_fallbacks(ssc_finding *finding, const offender *worst)
{
    ssc_arena *arena = worst->arena;
    SSC_VEC(ssc_counter) operators = {0};
    SSC_EACH(counter, worst->report->counters)
        if (counter->role == SSC_TELLS_FALLBACK && counter->value > 0)
            *SSC_PUSH(arena, operators) = *counter;
    SSC_SORT(operators, compare_most_called);
    ssc_text list = {.arena = arena};
    for (size_t i = 0; i < operators.count && i < MOST_NAMED; i++)
        ssc_text_printf(&list, "%s%s (%s)", i ? ", " : "", operators.at[i].name,
                        ssc_say_count(arena, operators.at[i].value, "call"));
    if (operators.count > MOST_NAMED)
        ssc_text_printf(&list, " and %zu more", operators.count - MOST_NAMED);
    finding->cause = "host";
    finding->message = ssc_format(arena, "%s ran %s on the CPU: %s.", worst->who,
                                  ssc_say_count(arena, (int64_t)operators.count, "operator"),
                                  ssc_text_string(&list));
    finding->evidence = "XLA has no lowering for them, so each call splits the graph and copies "
                        "its tensors to the host and back.";
    finding->advice = "Replace them with operators whose result has a fixed shape, such as "
                      "torch.where, or move them out of the step.";
}

static void describe_reclaims(ssc_finding *finding, const offender *worst)
{
    ssc_text list = {.arena = worst->arena};
    SSC_EACH(metric, worst->report->metrics)
        if (metric->role == SSC_TELLS_RECLAIM && metric->samples > 0)
            ssc_text_printf(&list, "%s%s: %.0f", list.count ? "; " : "", metric->name,
                            metric->samples);
    finding->cause = "memory";
    finding->message =
        say_how_often(worst, "had to free device memory", worst->report->vitals.reclaims);
    finding->evidence = ssc_format(worst->arena, "%s. A server's counts include earlier jobs.",
                                   ssc_text_string(&list));
    finding->advice = "Use less device memory: smaller batches, or fewer distinct graphs.";
}

static const rule rules[SSC_METRIC_RULE_COUNT] = {
    {SSC_COMPILE_TOO_FREQUENT, SSC_THRESHOLD_compile_too_frequent, compiles_a_step,
     describe_compiles},
    {SSC_TRANSFER_TOO_FREQUENT, SSC_THRESHOLD_transfer_too_frequent, fetches_a_step,
     describe_fetches},
    {SSC_COMPILE_TOO_SLOW, SSC_THRESHOLD_compile_too_slow, longest_compile_s,
     describe_slow_compile},
    {SSC_EXECUTE_TOO_SLOW, SSC_THRESHOLD_execute_too_slow, longest_execution_s,
     describe_slow_execution},
    {SSC_OP_NOT_LOWERED, SSC_THRESHOLD_op_not_lowered, fallbacks, describe_fallbacks},
    {SSC_DEVICE_MEMORY_PRESSURE, SSC_THRESHOLD_device_memory_pressure, reclaims_a_step,
     describe_reclaims},
};

/* ---- Applying them ---- */

ssc_metric_limits ssc_metric_limits_of(const ssc_analysis *analysis)
{
    ssc_metric_limits limits = {.warm_up_steps = analysis->thresholds->compile_warm_up_steps};
    for (size_t i = 0; i < SSC_METRIC_RULE_COUNT; i++)
        limits.most[i] = analysis->thresholds->all[rules[i].threshold];
    return limits;
}

unsigned ssc_broken_rules(const ssc_metric_limits *limits, const ssc_metric_report *report,
                          double steps)
{
    unsigned broken = 0;
    for (size_t i = 0; i < SSC_METRIC_RULE_COUNT; i++) {
        bool is_warming = rules[i].id == SSC_COMPILE_TOO_FREQUENT && steps <= limits->warm_up_steps;
        if (!is_warming &&
            rules[i].measure(&report->vitals, steps > 0 ? steps : NAN) > limits->most[i])
            broken |= 1U << i;
    }
    return broken;
}

const char *ssc_name_rules(ssc_arena *arena, unsigned broken)
{
    ssc_text names = {.arena = arena};
    for (size_t i = 0; i < SSC_METRIC_RULE_COUNT; i++)
        if (broken & 1U << i)
            ssc_text_printf(&names, "%s%s", names.count ? "," : "", ssc_finding_names[rules[i].id]);
    return names.count ? ssc_text_string(&names) : NULL;
}

static void apply_rule(ssc_analysis *analysis, const ssc_workers *workers,
                       const ssc_metric_limits *limits, size_t index)
{
    const ssc_worker *worst = NULL;
    double most = 0;
    size_t count = 0;
    SSC_EACH(worker, *workers) {
        if (!(ssc_broken_rules(limits, worker->latest, worker->steps) & 1U << index))
            continue;
        double measure = rules[index].measure(&worker->latest->vitals, worker->steps);
        worst = count++ == 0 || measure > most ? worker : worst;
        most = fmax(most, measure);
    }
    if (!worst)
        return;
    offender found = {analysis->arena, worst->latest, worst->steps,
                      ssc_say_worst(analysis->arena, worst, count)};
    rules[index].describe(ssc_add_worker_finding(analysis, rules[index].id, NAN, worst, count),
                          &found);
}

void ssc_apply_metric_rules(ssc_analysis *analysis, const ssc_workers *workers)
{
    ssc_metric_limits limits = ssc_metric_limits_of(analysis);
    for (size_t i = 0; i < SSC_METRIC_RULE_COUNT; i++)
        apply_rule(analysis, workers, &limits, i);
    SSC_EACH(worker, *workers)
        if (!worker->is_server && isnan(worker->steps))
            ssc_note(&analysis->job->notes, "metrics_without_steps", 1,
                     "%s does not count its steps (MarkStep), so the rules about how often things "
                     "happen were not applied",
                     ssc_say_worker(worker));
}
