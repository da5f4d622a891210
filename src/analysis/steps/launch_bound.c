/* A host that cannot keep ahead of the work: many short gaps. */
#include "analysis/code/code.h"
#include "analysis/replay/scenario.h"

/* More gaps in one function and step than any model has layers and parameters. */
enum { LOOP_GAPS = 2000 };
#define SYNC_LOOP_SHARE 0.4

static const char *describe_launches(const ssc_analysis *analysis)
{
    double count = 0, shorter = 0, call_ns = 0, step_count = 0;
    SSC_EACH(rank, analysis->job->ranks) {
        count += (double)rank->digest->launches.count;
        shorter += (double)rank->digest->launches.shorter_than_call;
        call_ns += (double)rank->digest->launches.call_ns;
        step_count += ssc_recorded_steps(rank);
    }
    ssc_arena *arena = analysis->arena;
    return ssc_format(
        arena, "There are %.0f launches %s; a call takes %s, and %s take longer than their kernel.",
        count / step_count, analysis->job->has_steps ? "a step" : "a rank",
        ssc_say_time(arena, call_ns / count), ssc_say_share(arena, shorter / count));
}

static int64_t late_ns(const ssc_step *step)
{
    return step->idle_by_cause_ns[SSC_IDLE_LAUNCH] + step->idle_by_cause_ns[SSC_IDLE_SYNC];
}

/* The call paths also count what the host does soon after a short synchronisation. */
static double after_syncs_ns(const ssc_analysis *analysis)
{
    return fmax(analysis->mean.idle_by_cause_ns[SSC_IDLE_SYNC],
                ssc_gaps_ns(&analysis->code, SSC_GAP_SYNC) / analysis->code_step_count);
}

typedef struct {
    ssc_idle_place loop;
    double kept_share; /* of the late launches: host code's */
} short_gaps;

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    const ssc_job *job = scenario->replay->analysis->job;
    const short_gaps *seen = finding->figures;
    SSC_EACH(rank_step, scenario->replay->rank_steps) {
        const ssc_step *step = ssc_aligned_step(&job->ranks.at[rank_step->rank], rank_step->step);
        double saved_ns = job->has_device_work ? (1 - seen->kept_share) * (double)late_ns(step)
                                               : finding->measured_ns;
        double host_ns = ssc_rank_step_work_ns(scenario, rank_step, SSC_WORK_HOST);
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_HOST,
                            saved_ns < host_ns ? 1 - saved_ns / host_ns : 0);
    }
    return "no late launches";
}

static const char *advise(const ssc_analysis *analysis)
{
    if (analysis->job->ranks.at[0].digest->launches_graphs)
        return "Graphs are replayed already, so bring the rest of the step into them, or use a "
               "larger batch. Recording shapes and stacks also slows the host.";
    if (ssc_class_ns(analysis, SSC_CLASS_COMPILED) > analysis->mean.compute_ns / 20)
        return "The model is compiled already, so remove its graph breaks, capture it in graphs "
               "(mode=\"reduce-overhead\"), or use a larger batch. Recording shapes and stacks "
               "also slows the host.";
    return "Reduce launch overhead with CUDA graphs, torch.compile, fused optimizers or a larger "
           "batch. Recording shapes and stacks also slows the host.";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const short_gaps *seen = finding->figures;
    const char *cost = ssc_say_cost(analysis, finding->measured_ns),
               *place = ssc_say_in(arena, &analysis->code.frames, seen->loop.place.frame);
    if (!analysis->job->has_device_work) {
        finding->message =
            ssc_format(arena, "Python takes %s between tiny operators %s.", cost, place);
        finding->evidence = ssc_format(arena, "There are %.0f such gaps a step.",
                                       seen->loop.gaps / analysis->code_step_count);
        finding->advice =
            "Vectorise that code: operate on whole tensors instead of looping over their elements.";
        return;
    }
    double sync_ns = fmin(finding->measured_ns, after_syncs_ns(analysis));
    finding->message =
        ssc_format(arena, "The device waits %s for the host to launch its next work%s%s.", cost,
                   finding->where ? ", mostly " : "", finding->where ? place : "");
    finding->evidence = describe_launches(analysis);
    if (sync_ns > 0)
        finding->evidence = ssc_format(arena, "%s %s of the wait follows a synchronisation.",
                                       finding->evidence, ssc_say_time(arena, sync_ns));
    finding->advice = strcmp(finding->cause, "sync") == 0
                          ? "Remove synchronisations from the step (.item(), .cpu(), printing a "
                            "tensor, blocking copies), so that the host can run ahead."
                          : advise(analysis);
}

/* On the median step of the median rank: a pause, or one slow host, is another finding. */
static double late_share(const ssc_analysis *analysis)
{
    ssc_sample shares = {0};
    SSC_EACH(rank, analysis->job->ranks)
        SSC_EACH(step, rank->steps)
            if (step->is_usual && rank->digest->has_launches && ssc_step_duration_ns(step))
                ssc_sample_add(analysis->arena, &shares,
                               (double)late_ns(step) / (double)ssc_step_duration_ns(step));
    return ssc_low_median(&shares);
}

/* Without a device there are no launches, and only a loop over very many operators counts. */
void ssc_find_launch_bound(ssc_analysis *analysis)
{
    const ssc_mean_step *mean = &analysis->mean;
    double waits_ns =
        mean->idle_by_cause_ns[SSC_IDLE_LAUNCH] + mean->idle_by_cause_ns[SSC_IDLE_SYNC];
    bool syncs = after_syncs_ns(analysis) > waits_ns / 2;
    short_gaps seen = {ssc_find_busy_loop(analysis->arena, &analysis->code),
                       fmin(1, analysis->host_code_ns / waits_ns)};
    double cost_ns = (1 - seen.kept_share) * waits_ns;
    double share = late_share(analysis);
    bool is_bound = (1 - seen.kept_share) * share > analysis->thresholds->launch_bound;
    /* Synchronising in one place is easily mended, so less of it counts. */
    is_bound |= syncs &&
                seen.loop.place.ns / analysis->code_step_count >
                    SYNC_LOOP_SHARE * analysis->thresholds->launch_bound * mean->duration_ns &&
                share > SYNC_LOOP_SHARE * analysis->thresholds->launch_bound;
    if (!analysis->job->has_device_work) {
        cost_ns = seen.loop.place.ns / analysis->code_step_count;
        is_bound = seen.loop.gaps > LOOP_GAPS * analysis->code_step_count &&
                   cost_ns > analysis->thresholds->host_bound * mean->duration_ns;
    }
    if (is_bound)
        SSC_ADD_FINDING(analysis, SSC_LAUNCH_BOUND, cost_ns, .subject = "the host",
                        .cause = syncs ? "sync" : "launch",
                        .where =
                            ssc_say_where(analysis->arena, &analysis->code.frames, seen.loop.place),
                        .figures = SSC_KEEP(analysis->arena, seen), .undo = undo, .word = word);
}
