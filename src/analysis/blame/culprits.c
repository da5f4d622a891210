/* Finds ranks that are slow again and again.
 *
 * Each cause (compute, input, host) is searched by itself, in each rank's excess over the median of
 * its peers in each step. The steps in which the excess is large are the affected ones. A rank is
 * guilty if its excess there is large enough to matter, is more than noise explains, shows in its
 * total time or in the others' waiting, and does not move on to other ranks in the other steps.
 * Noise is taken from all other ranks, so that a culprit does not raise its own bar.
 *
 * The guilty are then sorted out. Those whose whole replica is slow with them have more data, and
 * those that stand idle as long as a slow partner computes are its victims.
 *
 * The numbers below were set on the generated jobs of docs/accuracy.md. */
#include "analysis/blame/peers.h"

/* A rank that is often the median shows too little variation, by this much over its peers' count.
 */
#define HIDDEN_DEVIATION 0.7
/* Another rank is slow in its place from this share of its excess on, or where noise is large from
 * so many deviations, but at most the second share. */
#define MOVED_SHARE 0.6
#define MOVED_DEVIATIONS 3
#define MOVED_SHARE_IN_NOISE 0.9
/* One step cannot tell a habit from an accident, so it must pass the threshold this many times. */
#define ONE_STEP_FACTOR 1.5
/* Slowness may move in one step for every so many affected ones. So many that stand out are a
 * habit. */
enum { STEPS_FOR_A_MOVE = 8, HABIT_STEPS = 3 };

/* One cause across the job. Shares are of the peer group's time outside communication. */
typedef struct {
    ssc_analysis *analysis;
    ssc_own cause;
    ssc_sample sample;
    double *worst_share;             /* for each step */
    double variance_sum, rank_count; /* of each rank's share over the steps */

    const ssc_peer_group *peer_group; /* under review */
    double baseline_ns; /* noise alone lifts every rank above the median of each step */
    double scatter_ns;  /* of the ranks' means */
} survey;

static ssc_sample *excesses(survey *view, ssc_own own, uint32_t rank)
{
    const ssc_peers *peers = view->analysis->peers;
    return ssc_known_values(view->analysis->arena, &view->sample, ssc_excess_of(peers, own, rank),
                            peers->steps.count);
}

/* In a small peer group a rank is often the median itself, which hides part of its variation. */
static double share_variance(survey *view, uint32_t rank)
{
    const ssc_peer_group *peer_group = ssc_peer_group_of(view->analysis->peers, rank);
    double hidden = peer_group->ranks.count > 1
                        ? 1 + HIDDEN_DEVIATION / (double)(peer_group->ranks.count - 1)
                        : 1;
    return ssc_variance(excesses(view, view->cause, rank)) * pow(hidden / peer_group->own_ns, 2);
}

static void survey_job(survey *view)
{
    const ssc_peers *peers = view->analysis->peers;
    view->worst_share = SSC_NEW(view->analysis->arena, double, peers->steps.count);
    for (uint32_t rank = 0; rank < view->analysis->job->ranks.count; rank++) {
        double variance = share_variance(view, rank),
               own_ns = ssc_peer_group_of(peers, rank)->own_ns;
        if (!isfinite(variance))
            continue;
        view->variance_sum += variance;
        view->rank_count++;
        for (size_t i = 0; i < peers->steps.count; i++)
            view->worst_share[i] =
                fmax(view->worst_share[i], ssc_excess_of(peers, view->cause, rank)[i] / own_ns);
    }
}

static void survey_peer_group(survey *view, const ssc_peer_group *peer_group)
{
    ssc_sample means = {0};
    SSC_EACH(rank, peer_group->ranks)
        if (excesses(view, view->cause, *rank)->count)
            ssc_sample_add(view->analysis->arena, &means, ssc_mean(&view->sample));
    view->peer_group = peer_group;
    view->baseline_ns = means.count > 1 ? ssc_low_median(&means) : 0;
    view->scatter_ns = means.count > 2 ? ssc_robust_deviation(&means) : 0;
}

static bool is_felt(survey *view, const ssc_culprit *suspect)
{
    double least_ns = SSC_FELT_SHARE * suspect->excess_ns;
    return (view->peer_group->ranks.count == 1 ||
            ssc_mean(excesses(view, SSC_OWN_TOTAL, suspect->rank)) > least_ns) &&
           (view->cause != SSC_OWN_HOST ||
            ssc_mean(excesses(view, SSC_OWN_HASTE, suspect->rank)) > least_ns);
}

/* Lists the affected steps, and returns how much the excess varies among them. */
static double find_affected(survey *view, ssc_culprit *suspect, double least_ns)
{
    const ssc_peers *peers = view->analysis->peers;
    const double *excess_ns = ssc_excess_of(peers, view->cause, suspect->rank);
    view->sample.count = 0;
    for (size_t i = 0; i < peers->steps.count; i++) {
        if (excess_ns[i] - view->baseline_ns > fmax(suspect->excess_ns, least_ns) / 2) {
            *SSC_PUSH(view->analysis->arena, suspect->steps) = peers->steps.at[i];
            ssc_sample_add(view->analysis->arena, &view->sample, excess_ns[i] - view->baseline_ns);
        }
    }
    suspect->affected_excess_ns = ssc_mean(&view->sample);
    suspect->least_excess_ns = ssc_quantile(&view->sample, 0);
    return ssc_robust_deviation(&view->sample);
}

/* Steps in which another rank is slow instead. Then the data or a collector is at fault, and this
 * rank was merely hit more often. */
static size_t count_moves(const survey *view, const ssc_culprit *suspect, double noise_ns)
{
    const ssc_peers *peers = view->analysis->peers;
    const double *excess_ns = ssc_excess_of(peers, view->cause, suspect->rank);
    double like_ns =
        fmax(MOVED_SHARE * suspect->affected_excess_ns,
             fmin(MOVED_DEVIATIONS * noise_ns, MOVED_SHARE_IN_NOISE * suspect->affected_excess_ns));
    size_t moves = 0;
    for (size_t i = 0; i < peers->steps.count; i++)
        moves += view->worst_share[i] * view->peer_group->own_ns > like_ns &&
                 excess_ns[i] < suspect->affected_excess_ns / 3;
    return moves;
}

/* How much one step of one rank varies, going by all the others. One step has no variation in
 * time, so that between the ranks stands in. */
static double noise_of_others_ns(survey *view, uint32_t rank)
{
    if (view->analysis->peers->steps.count == 1)
        return view->scatter_ns;
    double variance =
        (view->variance_sum - share_variance(view, rank)) / fmax(1, view->rank_count - 1);
    return sqrt(fmax(0, variance)) * view->peer_group->own_ns;
}

static bool is_guilty(survey *view, ssc_culprit *suspect)
{
    bool is_one_step = view->analysis->peers->steps.count == 1;
    double least_ns = view->analysis->thresholds->slow_rank * view->peer_group->own_ns *
                      (is_one_step ? ONE_STEP_FACTOR : 1);
    suspect->excess_ns = ssc_mean(excesses(view, view->cause, suspect->rank)) - view->baseline_ns;
    /* Where every loader is too slow, one of them is always the slowest. */
    double shared_ns =
        view->cause == SSC_OWN_INPUT ? ssc_finding_cost_ns(view->analysis, SSC_INPUT_BOUND) : 0;
    if (!(suspect->excess_ns > fmax(least_ns, shared_ns) / 2) || !is_felt(view, suspect))
        return false;

    double deviation_ns = find_affected(view, suspect, least_ns);
    double noise_ns = noise_of_others_ns(view, suspect->rank);
    bool is_habit = suspect->steps.count >= HABIT_STEPS &&
                    suspect->least_excess_ns > view->analysis->thresholds->noise * noise_ns;
    double error_ns =
        fmax(is_habit ? 0 : deviation_ns, noise_ns) / sqrt((double)suspect->steps.count);
    /* Picking out the affected steps flatters their mean. */
    double picking = 1 - (double)suspect->steps.count / (double)view->analysis->peers->steps.count;
    return suspect->affected_excess_ns > least_ns &&
           suspect->steps.count >= (is_one_step ? 1U : 2U) &&
           suspect->affected_excess_ns >
               (view->analysis->thresholds->noise + 2 * picking) * error_ns &&
           STEPS_FOR_A_MOVE * count_moves(view, suspect, noise_ns) <= suspect->steps.count;
}

/* A rank is blamed once, for its largest cause. `places` has each rank's among those found. */
static void accuse(ssc_analysis *analysis, ssc_culprits *found, size_t *places, ssc_culprit suspect)
{
    if (!analysis->peers->is_culprit[suspect.rank]) {
        analysis->peers->is_culprit[suspect.rank] = true;
        places[suspect.rank] = found->count;
        *SSC_PUSH(analysis->arena, *found) = suspect;
    } else if (found->at[places[suspect.rank]].excess_ns < suspect.excess_ns) {
        found->at[places[suspect.rank]] = suspect;
    }
}

static ssc_culprits find_suspects(ssc_analysis *analysis)
{
    ssc_culprits found = {0};
    size_t *places = SSC_NEW(analysis->arena, size_t, analysis->job->ranks.count);
    for (ssc_own cause = 0; cause < SSC_OWN_CAUSE_COUNT; cause++) {
        survey view = {.analysis = analysis, .cause = cause};
        survey_job(&view);
        SSC_EACH(peer_group, analysis->peers->peer_groups) {
            survey_peer_group(&view, peer_group);
            SSC_EACH(rank, peer_group->ranks) {
                ssc_culprit suspect = {.rank = *rank, .cause = cause};
                if (is_guilty(&view, &suspect))
                    accuse(analysis, &found, places, suspect);
            }
        }
    }
    return found;
}

/* The ranks that get the same data. */
typedef struct {
    ssc_sample shares; /* ascending: each rank's excess compute, of its peer group's own time */
    double worst_ns;   /* the largest excess of a suspect that is not held up by its host */
} replica;

/* NAN if unknown. */
static double compute_share(const ssc_analysis *analysis, ssc_sample *steps, uint32_t rank)
{
    const ssc_peers *peers = analysis->peers;
    ssc_known_values(analysis->arena, steps, ssc_excess_of(peers, SSC_OWN_COMPUTE, rank),
                     peers->steps.count);
    return ssc_mean(steps) / ssc_peer_group_of(peers, rank)->own_ns;
}

/* A rank among those of its replica. */
typedef struct {
    replica *mates;
    double share;
} member;

static const member *gather_replicas(const ssc_analysis *analysis, ssc_arena *scratch,
                                     const ssc_culprits *suspects)
{
    const ssc_job *job = analysis->job;
    replica *replicas = SSC_NEW(scratch, replica, job->ranks.count);
    member *members = SSC_NEW(scratch, member, job->ranks.count);
    ssc_names keys = {.arena = scratch};
    ssc_sample steps = {0};
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        members[i].mates = &replicas[SSC_INTERN_TUPLE(&keys, ssc_replica_of(&job->ranks.at[i]))];
        members[i].share = compute_share(analysis, &steps, i);
        if (!isnan(members[i].share))
            ssc_sample_add(scratch, &members[i].mates->shares, members[i].share);
    }
    for (size_t i = 0; i < keys.entries.count; i++)
        SSC_SORT(replicas[i].shares, ssc_compare_double);
    SSC_EACH(suspect, *suspects) {
        replica *mates = members[suspect->rank].mates;
        if (suspect->cause != SSC_OWN_HOST)
            mates->worst_ns = fmax(mates->worst_ns, suspect->excess_ns);
    }
    return members;
}

/* A rank can also wait without a trace, and then it stands idle for as long as its partner is slow.
 */
static bool is_victim(const member *own, const ssc_culprit *idler)
{
    return idler->cause == SSC_OWN_HOST && own->mates->worst_ns > SSC_FELT_SHARE * idler->excess_ns;
}

/* If the ranks that get the same data are slow with it, the data is the likelier cause. */
static bool is_shared_by_replica(const ssc_peers *peers, const member *own,
                                 const ssc_culprit *suspect)
{
    const ssc_sample *shares = &own->mates->shares;
    if (suspect->cause != SSC_OWN_COMPUTE || shares->count < 2)
        return false;
    /* The low median of all but its own. */
    const double *middle = &shares->at[(shares->count - 2) / 2];
    return middle[own->share <= *middle] >
           0.5 * suspect->excess_ns / ssc_peer_group_of(peers, suspect->rank)->own_ns;
}

static int compare_culprits(const void *a, const void *b)
{
    const ssc_culprit *x = a, *y = b;
    int order = SSC_COMPARE(x->cause, y->cause);
    order = order ? order : SSC_COMPARE(y->excess_ns, x->excess_ns);
    return order ? order : SSC_COMPARE(x->rank, y->rank);
}

void ssc_find_culprits(ssc_analysis *analysis)
{
    ssc_peers *peers = analysis->peers;
    ssc_culprits found = find_suspects(analysis);
    SSC_SORT(found, compare_culprits);
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    const member *members = gather_replicas(analysis, scratch, &found);
    SSC_EACH(each, found) {
        if (is_shared_by_replica(peers, &members[each->rank], each)) {
            peers->is_culprit[each->rank] = false;
            *SSC_PUSH(analysis->arena, peers->laden) = *each;
        } else if (is_victim(&members[each->rank], each)) {
            peers->has_idle_victim = true;
        } else {
            *SSC_PUSH(analysis->arena, peers->culprits) = *each;
        }
    }
    ssc_arena_free(scratch);
}
