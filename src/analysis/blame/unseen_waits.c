/* Warns of a kernel that counts as compute but behaves like communication: it takes up whatever
 * time the rest of its rank's step leaves over. */
#include "analysis/blame/peers.h"

/* Of a step: less than this cannot hide a fault worth a finding. */
#define LEAST_SHARE 0.04
enum { FEWEST_STEPS = 4 };

/* One kernel in one peer group. */
typedef struct {
    const char *name;
    double calls;
    bool has_equal_calls;
    ssc_sample lengths_ns; /* in a step, for each rank that runs it */
    uint32_t briefest;     /* the rank on which it is shortest */
    double briefest_ns;
    size_t swaying_ranks; /* on which it varies more than all compute does */
    double variance_ns2;  /* from step to step, summed over the ranks */
} kernel;
typedef SSC_VEC(kernel) kernels;

static double compute_variance_ns2(const ssc_analysis *analysis, const ssc_rank *rank)
{
    ssc_sample times = {0};
    SSC_EACH(step, rank->steps)
        if (step->is_usual)
            ssc_sample_add(analysis->arena, &times, (double)step->compute_ns);
    bool is_comparable =
        times.count >= FEWEST_STEPS && (int64_t)times.count == rank->digest->summed_step_count;
    return is_comparable ? ssc_variance(&times) : NAN;
}

static void add_rank(const ssc_analysis *analysis, ssc_arena *scratch, uint32_t index,
                     ssc_map *places, kernels *found)
{
    const ssc_rank *rank = &analysis->job->ranks.at[index];
    double step_count = (double)rank->digest->summed_step_count;
    double least_ns = LEAST_SHARE * analysis->mean.duration_ns;
    double sway_ns2 = 2 * compute_variance_ns2(analysis, rank) + least_ns * least_ns;
    SSC_EACH(total, rank->digest->kernels) {
        if (total->role != SSC_ROLE_COMPUTE || total->in_steps.calls == 0)
            continue;
        double calls = total->in_steps.calls / step_count;
        double length_ns = total->in_steps.sum_ns / step_count;
        uint32_t *place = ssc_map_at(places, (int64_t)(intptr_t)total->name);
        if (*place == SSC_NONE) {
            *place = (uint32_t)found->count;
            *SSC_PUSH(scratch, *found) =
                (kernel){total->name, calls, true, .briefest_ns = INFINITY};
        }
        kernel *each = &found->at[*place];
        each->has_equal_calls &= fabs(calls - each->calls) <= calls / 4;
        each->briefest = length_ns < each->briefest_ns ? index : each->briefest;
        each->briefest_ns = fmin(each->briefest_ns, length_ns);
        double variance_ns2 = total->in_steps.squares_ns2 / step_count - length_ns * length_ns;
        each->swaying_ranks += variance_ns2 > sway_ns2;
        each->variance_ns2 += fmax(0, variance_ns2);
        ssc_sample_add(scratch, &each->lengths_ns, length_ns);
    }
}

/* Of two ranks, the one that idles may just as well be waiting for the other's slow kernel. */
static double busy_ns(const ssc_mean_step *mean, const ssc_peer_group *peer_group)
{
    return mean->duration_ns - mean->wait_ns - (peer_group->ranks.count == 2 ? mean->idle_ns : 0);
}

/* It is long on most ranks, and the one on which it is short is as busy as they are nonetheless. */
static bool spares_a_late_rank(const ssc_analysis *analysis, const ssc_peer_group *peer_group,
                               kernel *each, double usual_busy_ns)
{
    double spared_ns = ssc_quantile(&each->lengths_ns, 0.6) - each->briefest_ns;
    return each->lengths_ns.count == peer_group->ranks.count && each->has_equal_calls &&
           spared_ns > fmax(LEAST_SHARE * analysis->mean.duration_ns, each->briefest_ns / 4) &&
           busy_ns(&analysis->means[each->briefest], peer_group) > usual_busy_ns - spared_ns / 4;
}

/* Work and the wait for it vary by the same time, of which the wait has less. */
static double unsteadiness(const kernel *each)
{
    const ssc_sample *lengths = &each->lengths_ns;
    return sqrt(each->variance_ns2 / (double)lengths->count + fmax(0, ssc_variance(lengths))) /
           ssc_mean(lengths);
}

static void review(const ssc_analysis *analysis, ssc_arena *scratch,
                   const ssc_peer_group *peer_group)
{
    ssc_map places = {.arena = scratch};
    kernels found = {0};
    ssc_sample busy = {0};
    SSC_EACH(index, peer_group->ranks) {
        add_rank(analysis, scratch, *index, &places, &found);
        ssc_sample_add(scratch, &busy, busy_ns(&analysis->means[*index], peer_group));
    }
    double usual_busy_ns = ssc_median(&busy);
    const kernel *suspect = NULL;
    SSC_EACH(each, found) {
        bool is_odd = 2 * each->swaying_ranks > peer_group->ranks.count ||
                      spares_a_late_rank(analysis, peer_group, each, usual_busy_ns);
        suspect =
            is_odd && (!suspect || unsteadiness(each) > unsteadiness(suspect)) ? each : suspect;
    }
    if (suspect)
        ssc_warn(&analysis->job->notes, "kernel_waits", 1,
                 "the kernel %s counts as compute, but runs longer when the rest of the step is "
                 "shorter, as if it waited for other ranks. If it communicates, give it the role "
                 "comm with --rules",
                 suspect->name);
}

void ssc_warn_of_unseen_waits(ssc_analysis *analysis)
{
    if (!analysis->peers)
        return;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    SSC_EACH(peer_group, analysis->peers->peer_groups)
        review(analysis, scratch, peer_group);
    ssc_arena_free(scratch);
}
