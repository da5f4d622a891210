/* The rules that look at the framework's steps. */
#include "analysis/system/system.h"

#include <inttypes.h>

static const ssc_system_rule outlier_rule = {
    SSC_STEP_OUTLIER, "has many steps that take far longer than the rest",
    "workers' phases have many steps that take far longer than the rest",
    "Look for what runs only now and then: checkpoints, logging, garbage collection, a slow read."};

static const ssc_system_rule initialization_rule = {
    SSC_MAX_INITIALIZATION_TIME, "takes long to reach its first step", NULL,
    "Stream the data instead of downloading all of it first, and build packages into the image."};

static void judge_durations(ssc_system *system, ssc_rule_verdict *verdict,
                            const ssc_sample *durations)
{
    double deviations = system->analysis->thresholds->step_outlier;
    double limit_ns = ssc_mean(durations) + deviations * sqrt(ssc_variance(durations));
    double count = 0, outliers_ns = 0, others_ns = 0;
    SSC_EACH(duration_ns, *durations) {
        if (*duration_ns > limit_ns) {
            count++;
            outliers_ns += *duration_ns;
        } else {
            others_ns += *duration_ns;
        }
    }
    verdict->value = count;
    if (count <= verdict->threshold)
        return;
    ssc_arena *arena = system->analysis->arena;
    double usual_ns = others_ns / ((double)durations->count - count);
    verdict->cost_ns = ssc_mean(durations) - usual_ns;
    verdict->evidence = ssc_format(
        arena, "%.0f of %zu steps take %s on average, and the others %s.", count, durations->count,
        ssc_say_time(arena, outliers_ns / count), ssc_say_time(arena, usual_ns));
}

void ssc_judge_step_outliers(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    ssc_analysis *analysis = system->analysis;
    size_t group_count = facts->workers.count * SSC_PHASE_COUNT;
    ssc_sample *durations = SSC_NEW(system->scratch, ssc_sample, group_count);
    SSC_EACH(event, facts->events)
        if (event->role == SSC_EVENT_STEP)
            ssc_sample_add(system->scratch,
                           &durations[(size_t)event->worker * SSC_PHASE_COUNT + event->phase],
                           (double)ssc_length_ns(event->time));
    ssc_rule_verdicts verdicts = {0};
    for (size_t i = 0; i < group_count; i++) {
        if (durations[i].count == 0)
            continue;
        const ssc_framework_worker *worker = &facts->workers.at[i / SSC_PHASE_COUNT];
        const char *subject = ssc_format(analysis->arena, "%s/%s", worker->name,
                                         ssc_phase_names[i % SSC_PHASE_COUNT]);
        ssc_rule_verdict *verdict = ssc_add_verdict(system, &verdicts, subject, durations[i].count,
                                                    analysis->thresholds->step_outlier_count);
        verdict->rank = worker->rank;
        if ((double)durations[i].count > analysis->thresholds->step_outlier_steps)
            judge_durations(system, verdict, &durations[i]);
    }
    ssc_report_verdicts(system, &outlier_rule, &verdicts);
}

static const char *describe_start(ssc_arena *arena, const ssc_framework_step *first, double minutes)
{
    const char *doubt =
        ssc_format(arena, " Its number is %" PRId64 ", so earlier steps may have gone unrecorded.",
                   first->number);
    return ssc_format(arena, "The first step starts %.0f minutes after the first sample.%s",
                      minutes, first->number > 1 ? doubt : "");
}

/* Without steps, nothing tells a job that never started from one whose steps were not recorded.
 * Nor do the steps of traces serve, since a profiler may start at any step. */
void ssc_judge_initialization(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    const ssc_framework_step *first = facts->steps.at;
    if (facts->steps.count == 0 || first->time.start_ns < facts->sampled.start_ns ||
        first->time.start_ns > facts->sampled.end_ns)
        return;
    ssc_rule_verdicts verdicts = {0};
    ssc_rule_verdict *verdict =
        ssc_add_verdict(system, &verdicts, "job", facts->steps.count,
                        system->analysis->thresholds->max_initialization_time);
    verdict->value = (double)(first->time.start_ns - facts->sampled.start_ns) / (60.0 * SSC_SECOND);
    if (verdict->value > verdict->threshold)
        verdict->evidence = describe_start(system->analysis->arena, first, verdict->value);
    ssc_report_verdicts(system, &initialization_rule, &verdicts);
}
