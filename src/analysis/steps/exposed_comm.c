/* Communication that compute does not hide, beyond what other findings explain. */
#include "analysis/replay/scenario.h"

#include <inttypes.h>

/* Under a few megabytes an all-reduce is mostly latency; a bucketed model has tens of larger ones.
 */
enum { SMALL_BYTES = 4 << 20, MANY_REDUCTIONS = 100 };

/* In a usual step of one rank. So many of unknown size are taken to be small. */
static double count_small_reductions(const ssc_analysis *analysis)
{
    double count = 0;
    SSC_EACH(rank, analysis->job->ranks)
        SSC_EACH(lane, rank->lanes)
            if (lane->op == SSC_OP_ALL_REDUCE &&
                ssc_axis_of_endpoint(analysis->job, rank, lane->endpoint) != SSC_AXIS_TP)
                SSC_EACH_IN_LANE(comm, analysis->arena, analysis->job, lane)
                    count +=
                        comm->info.size_bytes < SMALL_BYTES && ssc_is_in_usual_step(rank, comm);
    return count / (double)analysis->mean.step_count;
}

static const char *advice_for(ssc_axis axis, bool overlaps)
{
    switch (axis) {
    case SSC_AXIS_DP:
        if (overlaps)
            return "Most of it overlaps with compute already. Make the last bucket smaller, send "
                   "fewer bytes, or accumulate gradients over more batches.";
        return "Overlap gradient reduction with the backward pass (bucket size, FSDP prefetching), "
               "reduce in 16 bits, or accumulate gradients over more batches.";
    case SSC_AXIS_TP:
        return "Keep TP groups within a host, lower the TP degree, or overlap TP communication "
               "with its matrix multiplications.";
    case SSC_AXIS_CP:
        return "Lower the CP degree, or overlap the exchange of keys and values with attention.";
    case SSC_AXIS_EP:
        return "Keep EP groups within a host, balance the experts' load, or overlap the all-to-all "
               "with another microbatch.";
    default:
        return "Start collectives earlier and wait for them later, send less data, or do more "
               "compute per collective. `stepscope comm` shows which ones are exposed.";
    }
}

/* The rank that waits least shows how much is transfer: the rest is waiting for late peers. */
static const char *compare_ranks(const ssc_analysis *analysis)
{
    const ssc_mean_step *least = NULL, *most = NULL;
    for (size_t i = 0; i < analysis->job->ranks.count; i++) {
        const ssc_mean_step *mean = &analysis->means[i];
        least = mean->step_count && (!least || mean->wait_ns < least->wait_ns) ? mean : least;
        most = mean->step_count && (!most || mean->wait_ns > most->wait_ns) ? mean : most;
    }
    /* Stages communicate unequally by design. */
    if (!least || least == most || analysis->job->axis_size[SSC_AXIS_PP] > 1 ||
        most->wait_ns < 1.5 * least->wait_ns)
        return "";
    const ssc_rank *ranks = analysis->job->ranks.at;
    return ssc_format(
        analysis->arena,
        " Much of it is waiting, not transfer: rank %" PRId64 " spends %s there, but "
        "rank %" PRId64 ", which arrives last and so waits least, only %s.",
        ranks[most - analysis->means].rank, ssc_say_time(analysis->arena, most->wait_ns),
        ranks[least - analysis->means].rank, ssc_say_time(analysis->arena, least->wait_ns));
}

typedef struct {
    ssc_axis worst;
    bool has_other_cause, is_all; /* of the exposed time */
} exposure;

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    for (ssc_axis axis = 0; axis < SSC_AXIS_COUNT; axis++)
        if (axis != SSC_AXIS_PP)
            ssc_scale_axis(scenario, axis, 0);
    return "transfers that take no time";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const ssc_mean_step *mean = &analysis->mean;
    const exposure *seen = finding->figures;
    ssc_axis worst = seen->worst;
    finding->message =
        ssc_format(arena, "Communication that does not overlap with compute takes %s%s%s.",
                   ssc_say_cost(analysis, finding->measured_ns),
                   seen->has_other_cause ? " in addition to the other findings"
                   : seen->is_all        ? ""
                                         : " beyond the wait for a rank that started late",
                   worst ? ssc_format(arena, ", most of it in %s", ssc_axis_titles[worst]) : "");
    finding->evidence = ssc_format(
        arena, "Compute hides %s of the %s that communication runs.%s",
        ssc_say_share(arena, mean->hidden_comm_ns / (mean->hidden_comm_ns + mean->wait_ns)),
        ssc_say_time(arena, mean->hidden_comm_ns + mean->wait_ns),
        seen->is_all ? compare_ranks(analysis) : "");
    if (ssc_lacks_ranks(analysis->job))
        finding->evidence =
            ssc_format(arena, "%s It may also be waiting for a late rank that was not recorded.",
                       finding->evidence);
    finding->advice = advice_for(worst, mean->hidden_comm_ns > mean->wait_ns);
    double small_count = count_small_reductions(analysis);
    if (small_count >= MANY_REDUCTIONS && (worst == SSC_AXIS_DP || worst == SSC_AXIS_UNKNOWN)) {
        finding->evidence = ssc_format(
            arena,
            "%s A step has %.0f small all-reduces, each of which pays the network's latency.",
            finding->evidence, small_count);
        finding->advice = "Reduce the gradients in buckets of tens of megabytes, as "
                          "DistributedDataParallel does (bucket_cap_mb).";
    }
}

void ssc_find_exposed_comm(ssc_analysis *analysis)
{
    const ssc_mean_step *mean = &analysis->mean;
    /* Waits between stages are the bubble, and waits for a culprit are that culprit's cost. */
    double exposed_ns = mean->wait_ns - mean->wait_by_axis_ns[SSC_AXIS_PP];
    double cost_ns = exposed_ns - ssc_trait_cost_ns(analysis, SSC_STRAGGLES);
    bool has_other_cause = cost_ns < exposed_ns;
    double entry_wait_ns = analysis->peers ? analysis->peers->entry_wait_ns : 0;
    cost_ns -= entry_wait_ns;
    if (!(round(cost_ns) > round(analysis->thresholds->exposed_comm * mean->duration_ns)))
        return;
    /* What is left beside such a wait may well be more of it. */
    if (ssc_finding_cost_ns(analysis, SSC_LATE_MEMBER) > 0)
        return;

    ssc_axis worst = SSC_AXIS_UNKNOWN;
    for (ssc_axis axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++)
        if (axis != SSC_AXIS_PP && mean->wait_by_axis_ns[axis] > mean->wait_by_axis_ns[worst])
            worst = axis;
    ssc_arena *arena = analysis->arena;
    exposure seen = {worst, has_other_cause, cost_ns == exposed_ns};
    SSC_ADD_FINDING(analysis, SSC_EXPOSED_COMM, cost_ns,
                    .subject = worst ? ssc_format(arena, "%s communication", ssc_axis_titles[worst])
                                     : "communication",
                    .cause = "comm", .figures = SSC_KEEP(arena, seen), .undo = undo, .word = word);
}
