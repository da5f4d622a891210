/* Finds pauses that strike one rank after another, as a garbage collector's do. Each stops the
 * whole job, so their cost grows with the number of ranks. */
#include "analysis/replay/scenario.h"

/* A pause stands this many times further out than the threshold on noise asks of a mean. */
#define NOISE_FACTOR 1.5
/* A stalled kernel is this many times the usual longest, and holds this share of the excess. */
#define STALL_FACTOR 1.25
#define STALL_SHARE 0.72
/* Beside a fault that costs far more, a few hiccups are not worth anyone's time. */
#define LEAST_SHARE_OF_OTHER (1.0 / 3)

typedef struct {
    ssc_own cause;
    ssc_numbers ranks, steps;
    ssc_slowdowns slowdowns;
    ssc_sample lengths_ns;
    double cost_ns;
} pauses;

static double least_pause_ns(const ssc_analysis *analysis, const ssc_peer_group *peer_group,
                             ssc_own cause)
{
    const ssc_peers *peers = analysis->peers;
    ssc_sample all = {0};
    SSC_EACH(rank, peer_group->ranks) {
        const double *excess_ns = ssc_excess_of(peers, cause, *rank);
        for (size_t i = 0; i < peers->steps.count; i++)
            if (!isnan(excess_ns[i]))
                ssc_sample_add(analysis->arena, &all, fabs(excess_ns[i]));
    }
    /* With two peers, as many as half the values can be pauses. */
    double noise_ns = 1.4826 * ssc_quantile(&all, 0.45);
    return fmax(analysis->thresholds->random_pauses * peer_group->own_ns,
                NOISE_FACTOR * analysis->thresholds->noise * noise_ns);
}

static pauses find_pauses(const ssc_analysis *analysis, ssc_own cause)
{
    const ssc_peers *peers = analysis->peers;
    ssc_arena *arena = analysis->arena;
    double *least_ns = SSC_NEW(arena, double, peers->peer_groups.count);
    for (size_t i = 0; i < peers->peer_groups.count; i++)
        least_ns[i] = least_pause_ns(analysis, &peers->peer_groups.at[i], cause);
    pauses found = {.cause = cause};
    for (size_t step = 0; step < peers->steps.count; step++) {
        double longest_ns = 0;
        for (uint32_t rank = 0; rank < analysis->job->ranks.count; rank++) {
            double pause_ns = ssc_excess_of(peers, cause, rank)[step];
            if (pause_ns > least_ns[peers->peer_group_of[rank]] && !peers->is_culprit[rank] &&
                ssc_excess_of(peers, SSC_OWN_HASTE, rank)[step] > SSC_FELT_SHARE * pause_ns) {
                *SSC_PUSH(arena, found.ranks) = analysis->job->ranks.at[rank].rank;
                *SSC_PUSH(arena, found.slowdowns) =
                    (ssc_slowdown){rank, (uint32_t)peers->steps.at[step]};
                ssc_sample_add(arena, &found.lengths_ns, pause_ns);
                longest_ns = fmax(longest_ns, pause_ns);
            }
        }
        if (longest_ns > 0)
            *SSC_PUSH(arena, found.steps) = peers->steps.at[step];
        found.cost_ns += longest_ns / (double)peers->steps.count;
    }
    SSC_SORT(found.ranks, ssc_compare_int64);
    bool moves = found.steps.count > 1 && found.ranks.at[0] != SSC_LAST(found.ranks);
    return moves ? found : (pauses){0};
}

static double longest_kernel_ns(const ssc_analysis *analysis, uint32_t rank, int64_t step)
{
    return (double)ssc_aligned_step(&analysis->job->ranks.at[rank], (size_t)step)
        ->longest_compute_ns;
}

/* Longer samples lengthen many kernels, of which a backward one takes at most two thirds. An excess
 * that lies in a single kernel is a stall. Steps that are mostly one kernel cannot show which. */
bool ssc_kernels_stall(const ssc_analysis *analysis)
{
    const ssc_peers *peers = analysis->peers;
    double all_ns = 0, single_ns = 0;
    ssc_sample longest = {0};
    SSC_EACH(peer_group, peers->peer_groups) {
        longest.count = 0;
        SSC_EACH(rank, peer_group->ranks)
            SSC_EACH(step, peers->steps)
                ssc_sample_add(analysis->arena, &longest,
                               longest_kernel_ns(analysis, *rank, *step));
        double usual_ns = ssc_quantile(&longest, 0.25);
        double least_ns = analysis->thresholds->random_pauses * peer_group->compute_ns;
        SSC_EACH(rank, peer_group->ranks) {
            const double *excess_ns = ssc_excess_of(peers, SSC_OWN_COMPUTE, *rank);
            for (size_t i = 0; i < peers->steps.count; i++) {
                if (!(excess_ns[i] > least_ns) || peers->is_culprit[*rank])
                    continue;
                double its_ns = longest_kernel_ns(analysis, *rank, peers->steps.at[i]);
                all_ns += excess_ns[i];
                if (its_ns > STALL_FACTOR * usual_ns && usual_ns < peer_group->compute_ns / 2)
                    single_ns += fmin(its_ns - usual_ns, excess_ns[i]);
            }
        }
    }
    return single_ns > STALL_SHARE * all_ns;
}

/* Pauses inside compute look like uneven data, unless they lie in single kernels or ranks that
 * share data do not share them. Without a device they look like any busy host. */
static bool can_tell(const ssc_analysis *analysis, ssc_own cause, const pauses *found)
{
    if (cause == SSC_OWN_INPUT)
        return ssc_finding_cost_ns(analysis, SSC_INPUT_BOUND) == 0;
    return cause == SSC_OWN_HOST || ssc_kernels_stall(analysis) ||
           (analysis->job->has_device_work && ssc_finding_cost_ns(analysis, SSC_UNEVEN_DATA) == 0 &&
            found->lengths_ns.count <= 2 * found->steps.count &&
            ssc_mean(&found->lengths_ns) >
                2 * analysis->thresholds->random_pauses * analysis->mean.compute_ns);
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    const pauses *found = finding->figures;
    ssc_match_peers(scenario, &found->slowdowns, found->cause);
    return "no pauses";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    static const char *const places[] = {"inside compute", "in the loader", "with nothing running"};
    static const char *const advice[] = {
        "Look for something that interrupts one rank at a time: other jobs on the hosts, "
        "throttling, or allocator retries.",
        "Look for slow samples or storage, and prefetch deeper so that one slow batch is absorbed.",
        "Collect garbage on all ranks at once (gc.disable(), then gc.collect() every N steps), and "
        "move logging and checkpoints off the training thread.",
    };
    ssc_arena *arena = analysis->arena;
    pauses worst = *(const pauses *)finding->figures;
    finding->message = ssc_format(
        arena, "Different ranks pause at different times while the rest wait, which costs %s.",
        ssc_say_cost(analysis, finding->cost_ns));
    finding->evidence = ssc_format(
        arena, "%s of about %s, %s, affected %s in %zu of %zu steps. No single rank is to blame.",
        ssc_say_count(arena, (int64_t)worst.lengths_ns.count, "pause"),
        ssc_say_time(arena, ssc_median(&worst.lengths_ns)), places[worst.cause],
        ssc_say_list(arena, "rank", &worst.ranks), worst.steps.count, analysis->peers->steps.count);
    finding->advice = advice[worst.cause];
}

void ssc_find_random_pauses(ssc_analysis *analysis)
{
    pauses worst = {0};
    for (ssc_own each = 0; each < SSC_OWN_CAUSE_COUNT; each++) {
        pauses found = find_pauses(analysis, each);
        if (found.cost_ns > worst.cost_ns && can_tell(analysis, each, &found))
            worst = found;
    }
    double other_ns = 0;
    SSC_EACH(finding, analysis->findings)
        other_ns = fmax(other_ns, finding->cost_ns);
    if (worst.cost_ns <= other_ns * LEAST_SHARE_OF_OTHER)
        return;

    SSC_ADD_FINDING(analysis, SSC_RANDOM_PAUSES, worst.cost_ns, .subject = "all ranks",
                    .cause = ssc_own_names[worst.cause], .steps = worst.steps,
                    .figures = SSC_KEEP(analysis->arena, worst), .undo = undo, .word = word);
}
