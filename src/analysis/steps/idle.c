/* Why the device was idle, and whether the host is what holds it back. */
#include "analysis/replay/scenario.h"

static void add_cause(ssc_analysis *analysis, const char *cause, double mean_ns,
                      const char *meaning)
{
    SSC_ADD(analysis->tables, idle, .cause = cause, .mean_ns = ssc_rounded(mean_ns),
            .share = mean_ns / analysis->mean.duration_ns, .meaning = meaning);
}

void ssc_list_idle_causes(ssc_analysis *analysis)
{
    bool has_work = false, has_launches = false, records_input = false;
    SSC_EACH(rank, analysis->job->ranks) {
        has_work |= rank->digest->has_device_work;
        has_launches |= rank->digest->has_launches;
        records_input |= rank->digest->records_input;
    }
    const ssc_mean_step *mean = &analysis->mean;
    ssc_note(&analysis->job->notes, "input_not_recorded", !records_input && mean->step_count,
             "no data loader was recorded, so any wait for input counts as idle");
    if (!has_work)
        return;
    const double *idle_ns = mean->idle_by_cause_ns;
    add_cause(analysis, "input", records_input ? mean->input_ns : NAN, "waiting for input");
    add_cause(analysis, "compile", mean->compile_ns, "compiling");
    add_cause(analysis, "launch", has_launches ? idle_ns[SSC_IDLE_LAUNCH] : NAN,
              "host too slow to launch");
    add_cause(analysis, "sync", has_launches ? idle_ns[SSC_IDLE_SYNC] : NAN,
              "after a host synchronisation");
    add_cause(analysis, "gap", has_launches ? idle_ns[SSC_IDLE_GAP] : NAN, "gaps between kernels");
    if (analysis->job->waits_are_gaps)
        add_cause(analysis, "peers", idle_ns[SSC_IDLE_UNKNOWN], "mostly waiting for other ranks");
    else
        add_cause(analysis, "unknown", idle_ns[SSC_IDLE_UNKNOWN], "no launch recorded");
}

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

/* The mean time from a step's start to its marker's, as far as the device waited for the host. */
static double late_before_marker_ns(const ssc_analysis *analysis)
{
    double sum_ns = 0;
    SSC_EACH(rank, analysis->job->ranks)
        SSC_EACH(step, rank->steps)
            if (step->is_usual)
                sum_ns += (double)ssc_min(ssc_step_lead_ns(step), late_ns(step));
    return sum_ns / (double)analysis->mean.step_count;
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    SSC_EACH(rank_step, scenario->replay->rank_steps) {
        const ssc_rank *rank = &scenario->replay->analysis->job->ranks.at[rank_step->rank];
        double saved_ns = (double)late_ns(ssc_aligned_step(rank, rank_step->step));
        double host_ns = ssc_rank_step_work_ns(scenario, rank_step, SSC_WORK_HOST);
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_HOST,
                            saved_ns < host_ns ? 1 - saved_ns / host_ns : 0);
    }
    return "no late launches";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    double launch_ns = analysis->mean.idle_by_cause_ns[SSC_IDLE_LAUNCH];
    double sync_ns = analysis->mean.idle_by_cause_ns[SSC_IDLE_SYNC];
    finding->message =
        ssc_format(arena, "The device waits %s for the host to launch its next work.",
                   ssc_say_cost(analysis, finding->measured_ns));
    double between_ns = late_before_marker_ns(analysis);
    if (between_ns > finding->measured_ns / 2) {
        finding->evidence =
            ssc_format(arena, "For %s of it the host is between two steps' markers.",
                       ssc_say_time(arena, between_ns));
        finding->advice = "Look at what the loop does outside the marker. That is often loading "
                          "the next batch: then prefetch it, with more loader workers.";
        return;
    }
    finding->evidence = describe_launches(analysis);
    if (sync_ns > 0)
        finding->evidence = ssc_format(arena, "%s %s of the wait follows a synchronisation.",
                                       finding->evidence, ssc_say_time(arena, sync_ns));
    finding->advice = sync_ns > launch_ns
                          ? "Remove synchronisations from the step (.item(), .cpu(), printing a "
                            "tensor, blocking copies), so that the host can run ahead."
                          : "Launch less and sooner: CUDA graphs, torch.compile, fused optimizers "
                            "or a larger batch. Recording shapes and stacks also slows the host.";
}

/* Judged on the median step of the median rank: a pause, or one slow host, is another finding. */
void ssc_find_launch_bound(ssc_analysis *analysis)
{
    ssc_arena *arena = analysis->arena;
    ssc_sample shares = {0};
    SSC_EACH(rank, analysis->job->ranks) {
        SSC_EACH(step, rank->steps) {
            if (step->is_usual && rank->digest->has_launches && ssc_step_duration_ns(step))
                ssc_sample_add(arena, &shares,
                               (double)late_ns(step) / (double)ssc_step_duration_ns(step));
        }
    }
    if (!(ssc_low_median(&shares) > analysis->thresholds->launch_bound))
        return;

    double launch_ns = analysis->mean.idle_by_cause_ns[SSC_IDLE_LAUNCH];
    double sync_ns = analysis->mean.idle_by_cause_ns[SSC_IDLE_SYNC];
    SSC_ADD_FINDING(analysis, SSC_LAUNCH_BOUND, launch_ns + sync_ns, .subject = "the host",
                    .cause = sync_ns > launch_ns ? "sync" : "launch", .undo = undo, .word = word);
}
