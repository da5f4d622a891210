/* Finds compute that differs between DP replicas from step to step, so that each step waits for
 * whichever drew the longest samples. The ranks of a replica get the same data: what they differ by
 * is noise, and the replicas must differ by more. Where shapes are recorded, they decide. */
#include "analysis/code/code.h"
#include "analysis/replay/scenario.h"

enum { FEWEST_STEPS = 3 };

/* Where replicas are single ranks, a lone peak must be this many times the threshold. */
#define PEAK_FACTOR 2.0
/* The slowest replica must lead by this many times what noise alone would give. */
#define OVER_NOISE 2.0
/* Where ranks share data their noise is known, and this share of the threshold is convincing. */
#define KNOWN_NOISE_SHARE 0.65
/* The median step must show this share of the threshold, or a few hiccups made the mean. */
#define MEDIAN_STEP_SHARE 0.7
/* Single ranks scatter more than the means of replicas do. */
#define SINGLE_RANK_FACTOR 1.3
/* Leaving a culprit out unbalances its replica, by less than its excess over this. */
#define CULPRIT_FACTOR 3
/* Processes that share a host's cores scatter this many times more than devices do. */
#define HOST_FACTOR 6

typedef struct {
    double sum, square_sum, count;
} moments;

/* Each sample has one value for each step. Values are shares of the usual compute. */
typedef struct {
    ssc_sample lead;     /* of the slowest replica over the median one */
    ssc_sample cost;     /* its lead over the mean */
    ssc_sample scatter;  /* of the replicas, robustly */
    ssc_sample variance; /* of the replicas */
    ssc_numbers leaders, steps;
    double within_square_sum, within_freedom;
    double replica_count, ranks_each;
    bool by_replica; /* or else each rank counts as one */
    ssc_work_spread work;
} spread;

static void gather_step(const ssc_analysis *analysis, const uint32_t *replica_of, size_t step,
                        moments *sums)
{
    const ssc_peers *peers = analysis->peers;
    for (uint32_t rank = 0; rank < analysis->job->ranks.count; rank++) {
        const ssc_peer_group *peer_group = ssc_peer_group_of(peers, rank);
        double share = ssc_excess_of(peers, SSC_OWN_COMPUTE, rank)[step] / peer_group->compute_ns;
        if (isfinite(share) && !peers->is_culprit[rank] && peer_group->ranks.count > 1) {
            moments *sum = &sums[replica_of[rank]];
            *sum = (moments){sum->sum + share, sum->square_sum + share * share, sum->count + 1};
        }
    }
}

static void add_step(ssc_arena *arena, spread *seen, const moments *sums, size_t count,
                     ssc_sample *means)
{
    size_t leader = 0;
    double most = -INFINITY, ranks = 0;
    means->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (sums[i].count == 0)
            continue;
        double mean = sums[i].sum / sums[i].count;
        ssc_sample_add(arena, means, mean);
        seen->within_square_sum += sums[i].square_sum - mean * sums[i].sum;
        seen->within_freedom += sums[i].count - 1;
        ranks += sums[i].count;
        leader = mean > most ? i : leader;
        most = fmax(most, mean);
    }
    if (means->count < 2)
        return;
    seen->replica_count = (double)means->count;
    seen->ranks_each = ranks / seen->replica_count;
    *SSC_PUSH(arena, seen->leaders) = (int64_t)leader;
    ssc_sample_add(arena, &seen->cost, most - ssc_mean(means));
    ssc_sample_add(arena, &seen->variance,
                   ssc_variance(means) * seen->replica_count / (seen->replica_count - 1));
    ssc_sample_add(arena, &seen->lead, most - ssc_low_median(means));
    ssc_sample_add(arena, &seen->scatter, ssc_robust_deviation(means));
}

static spread measure_spread(const ssc_analysis *analysis, bool by_replica)
{
    const ssc_job *job = analysis->job;
    ssc_arena *arena = analysis->arena;
    ssc_names replicas = {.arena = arena};
    uint32_t *replica_of = SSC_NEW(arena, uint32_t, job->ranks.count);
    for (size_t i = 0; i < job->ranks.count; i++)
        replica_of[i] = SSC_INTERN_TUPLE(&replicas, by_replica ? ssc_replica_of(&job->ranks.at[i])
                                                               : (int64_t)i);
    size_t count = replicas.entries.count;
    moments *sums = SSC_NEW(arena, moments, count);
    spread seen = {.by_replica = by_replica};
    ssc_sample means = {0};
    for (size_t step = 0; step < analysis->peers->steps.count; step++) {
        size_t known = seen.lead.count;
        gather_step(analysis, replica_of, step, memset(sums, 0, count * sizeof *sums));
        add_step(arena, &seen, sums, count, &means);
        if (seen.lead.count > known && SSC_LAST(seen.lead) > analysis->thresholds->uneven_data)
            *SSC_PUSH(arena, seen.steps) = analysis->peers->steps.at[step];
    }
    return seen;
}

static size_t count_leaders(ssc_numbers *leaders)
{
    SSC_SORT(*leaders, ssc_compare_int64);
    size_t count = leaders->count > 0;
    for (size_t i = 1; i < leaders->count; i++)
        count += leaders->at[i] != leaders->at[i - 1];
    return count;
}

static bool moves_about(spread *seen)
{
    return seen->lead.count >= FEWEST_STEPS && count_leaders(&seen->leaders) > 1;
}

/* How many deviations the largest of the replicas lies above their median by chance, roughly. */
static double reach_of(const spread *seen)
{
    return 0.87 * sqrt(2 * log(seen->replica_count));
}

static bool differ_beyond_noise(spread *seen, double threshold)
{
    double noise = sqrt(fmax(0, seen->within_square_sum) / seen->within_freedom / seen->ranks_each);
    double lead = fmin(ssc_mean(&seen->lead), 2 * ssc_median(&seen->lead));
    return lead > reach_of(seen) * fmax(KNOWN_NOISE_SHARE * threshold, OVER_NOISE * noise);
}

static bool scatter_widely(spread *seen, double threshold)
{
    double freedom = (seen->replica_count - 1) * (double)seen->variance.count;
    return sqrt(ssc_mean(&seen->variance)) > threshold * (1 + 1 / sqrt(freedom)) &&
           sqrt(ssc_median(&seen->variance)) > MEDIAN_STEP_SHARE * threshold;
}

static bool have_peaks(spread *seen, double threshold)
{
    double noise_lead = OVER_NOISE * reach_of(seen) * ssc_median(&seen->scatter);
    return seen->replica_count >= 4 &&
           ssc_median(&seen->lead) > fmax(PEAK_FACTOR * threshold, noise_lead);
}

static bool find_spread(const ssc_analysis *analysis, spread *seen, double threshold)
{
    *seen = measure_spread(analysis, true);
    if (moves_about(seen) &&
        (seen->ranks_each >= 1.5 ? differ_beyond_noise(seen, threshold)
                                 : scatter_widely(seen, threshold) || have_peaks(seen, threshold)))
        return true;
    if (seen->replica_count < 2 && analysis->job->axis_size[SSC_AXIS_CP] < 2)
        return false;
    /* Experts and slices of a sequence can load the ranks of one replica unevenly too. */
    *seen = measure_spread(analysis, false);
    return moves_about(seen) && scatter_widely(seen, SINGLE_RANK_FACTOR * threshold) &&
           ssc_median(&seen->scatter) > threshold;
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    ssc_level_data(scenario, ((const spread *)finding->figures)->by_replica);
    return "equal work for all replicas";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    spread seen = *(const spread *)finding->figures;
    finding->message = ssc_format(
        arena, "Replicas compute for unequal times, and waiting for the slowest costs %s.",
        ssc_say_cost(analysis, finding->cost_ns));
    finding->evidence = ssc_format(
        arena,
        "The slowest of %.0f computes %s longer than the median one in a typical step, and %zu "
        "different ones were slowest in %zu steps, so no single device is at fault.%s%s",
        seen.replica_count, ssc_say_share(arena, ssc_median(&seen.lead)),
        count_leaders(&seen.leaders), seen.lead.count,
        seen.ranks_each >= 1.5 ? " Ranks that share data are slow together." : "",
        seen.work.explains_times
            ? ssc_format(arena, " The times correlate with the %s, which differ by %s.",
                         seen.work.has_shapes ? "shapes" : "numbers of operations",
                         ssc_say_share(arena, seen.work.deviation))
        : seen.work.has_shapes
            ? " Shapes are equal, but attention over packed sequences can differ all the same."
            : " Recording shapes would confirm it.");
    finding->advice = ssc_format(
        arena,
        "Give replicas equal work: pack sequences or batch them by length, and balance by "
        "the square of the length where attention dominates.%s",
        seen.work.explains_times
            ? ""
            : " If their work is equal already, look for other load on the hosts.");
}

void ssc_find_uneven_data(ssc_analysis *analysis)
{
    spread seen;
    const ssc_mean_step *mean = &analysis->mean;
    /* Ranks that never communicate do not wait for the slowest, and copies say nothing of data. */
    if (mean->wait_ns == 0 || mean->copy_ns > mean->compute_ns)
        return;
    ssc_work_spread work = ssc_measure_work_spread(analysis);
    double threshold = analysis->thresholds->uneven_data *
                       (work.explains_times || analysis->job->has_device_work ? 1 : HOST_FACTOR);
    if (!find_spread(analysis, &seen, threshold) ||
        (!work.explains_times && ssc_kernels_stall(analysis)))
        return;
    seen.work = work;
    double compute_ns = 0;
    SSC_EACH(peer_group, analysis->peers->peer_groups)
        compute_ns = fmax(compute_ns, peer_group->compute_ns);

    double cost_ns = ssc_mean(&seen.cost) * compute_ns;
    if (work.has_shapes && !work.explains_times && !ssc_may_hide_work(analysis, cost_ns))
        return;
    SSC_EACH(culprit, analysis->peers->culprits)
        if (culprit->excess_ns > CULPRIT_FACTOR * cost_ns)
            return;

    SSC_ADD_FINDING(analysis, SSC_UNEVEN_DATA, cost_ns, .subject = "the data", .cause = "compute",
                    .steps = seen.steps, .figures = SSC_KEEP(analysis->arena, seen), .undo = undo,
                    .word = word);
}
