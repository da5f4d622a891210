/* Tells of the culprits: one finding for one root cause. */
#include "analysis/code/code.h"
#include "analysis/replay/scenario.h"

#include <inttypes.h>

/* More culprits than this are told of together. */
enum { MOST_FINDINGS = 4 };

static const char *describe_times(const ssc_analysis *analysis, const ssc_culprit *worst)
{
    static const char *const doings[] = {"computes", "waits for input", "is idle"};
    const ssc_peers *peers = analysis->peers;
    const ssc_peer_group *peer_group = ssc_peer_group_of(peers, worst->rank);
    ssc_arena *arena = analysis->arena;
    ssc_sample sample = {0};
    double usual_ns = ssc_mean(
        ssc_known_values(arena, &sample, peer_group->usual_ns[worst->cause], peers->steps.count));
    double own_ns =
        usual_ns +
        ssc_mean(ssc_known_values(arena, &sample, ssc_excess_of(peers, worst->cause, worst->rank),
                                  peers->steps.count));
    return ssc_format(arena, "Rank %" PRId64 " %s for %s a step, its peers%s for %s.",
                      analysis->job->ranks.at[worst->rank].rank, doings[worst->cause],
                      ssc_say_time(arena, own_ns),
                      peer_group->stage == SSC_UNKNOWN || peer_group->ranks.count == 1
                          ? ""
                          : ssc_format(arena, " in stage %" PRId64, peer_group->stage),
                      ssc_say_time(arena, usual_ns));
}

static const char *say_how_often(const ssc_analysis *analysis, const ssc_culprit *worst)
{
    size_t step_count = analysis->peers->steps.count;
    return step_count == 1 ? "in the one step recorded"
           : worst->steps.count == step_count
               ? "each step"
               : ssc_format(analysis->arena, "in %zu of %zu steps", worst->steps.count, step_count);
}

typedef struct {
    const char *cause, *verbs[2], *advice;
} story;

/* The first three are in the order of ssc_own. */
enum {
    QUEUED = SSC_OWN_CAUSE_COUNT,
    SAME_WORK,
    MORE_WORK,
    HOT_EXPERT,
    EXTRA_CODE,
    HOST_CODE,
    SYNCS
};

static const story stories[] = {
    {"compute",
     {"computes", "compute"},
     "Check that device for throttling, errors or another job that shares it, and whether the rank "
     "gets more work than its peers: recording shapes would show that. If the slowdown stays with "
     "that hardware, replace the node."},
    {"input",
     {"waits for input", "wait for input"},
     "Check that rank's shard of the data, its loader workers, and its host's disk and network."},
    {"host",
     {"is delayed by its host", "are delayed by their host"},
     "Check that host for CPU contention and NUMA binding, and the rank for extra duties such "
     "as logging, evaluation or checkpoints."},
    [QUEUED] = {"device",
                {"waits for its device to start launched work",
                 "wait for their devices to start launched work"},
                "Check whether another process uses that device, or whether it ran work that the "
                "profiler did not record."},
    [SAME_WORK] = {"compute",
                   {"computes", "compute"},
                   "Check that device for throttling, errors or another job that shares it. If the "
                   "slowdown stays with that hardware, replace the node."},
    [MORE_WORK] =
        {"work",
         {"has more work and computes", "have more work and compute"},
         "Give all ranks equal work: shuffle before sharding, and batch by the number of tokens."},
    [HOT_EXPERT] = {"work",
                    {"has more work and computes", "have more work and compute"},
                    "Balance the routing, with an auxiliary loss, a bias or a capacity factor, or "
                    "spread the busiest experts over the ranks."},
    [EXTRA_CODE] =
        {"work",
         {"has more work and computes", "have more work and compute"},
         "Its peers do not run that code. Do it less often, or share it among the ranks."},
    [SYNCS] = {"host",
               {"is delayed by its host", "are delayed by their host"},
               "Remove the synchronisations that only that rank makes (.item(), .cpu(), printing a "
               "tensor), or gather the values and fetch them once."},
    [HOST_CODE] = {"host",
                   {"is delayed by its host", "are delayed by their host"},
                   "Do that less often, or on another thread or process, so that the other ranks "
                   "need not wait."},
};

static const story *story_of(const ssc_analysis *analysis, const ssc_culprit *culprit,
                             const ssc_contrast *contrast)
{
    const ssc_mean_step *mean = &analysis->means[culprit->rank];
    if (culprit->cause == SSC_OWN_COMPUTE)
        return &stories[contrast->is_own_code ? EXTRA_CODE
                        : contrast->more_of
                            ? (analysis->job->axis_size[SSC_AXIS_EP] > 1 ? HOT_EXPERT : MORE_WORK)
                        : contrast->has_same_shapes ? SAME_WORK
                                                    : SSC_OWN_COMPUTE];
    if (culprit->cause == SSC_OWN_INPUT)
        return &stories[SSC_OWN_INPUT];
    /* Idle time in which the work had been launched is not the host's doing. */
    double queued_ns = mean->idle_by_cause_ns[SSC_IDLE_GAP];
    if (queued_ns > culprit->excess_ns / 2 &&
        mean->idle_ns + mean->compile_ns - queued_ns < culprit->excess_ns / 2)
        return &stories[QUEUED];
    const ssc_rank *rank = &analysis->job->ranks.at[culprit->rank];
    const ssc_code *code = ssc_code_of(analysis, rank);
    double sync_ns = ssc_gaps_ns(code, SSC_GAP_SYNC) / (double)rank->digest->summed_step_count;
    if (sync_ns > culprit->excess_ns / 2)
        return &stories[SYNCS];
    const ssc_frame_list *frames = &code->frames;
    return &stories[contrast->is_own_code &&
                            frames->at[contrast->place.frame].kind != SSC_FRAME_UNRECORDED
                        ? HOST_CODE
                        : SSC_OWN_HOST];
}

/* Culprits of one cause, the worst first. */
typedef struct {
    const ssc_culprit *at;
    size_t count;
    ssc_contrast contrast; /* of the worst */
} culprit_range;

static const char *say_contrast(ssc_arena *arena, const ssc_frame_list *frames,
                                const ssc_contrast *contrast)
{
    const char *work = contrast->more_of ? ssc_format(arena, " It has %.2f times %s.",
                                                      contrast->work_ratio, contrast->more_of)
                       : contrast->has_same_shapes && !contrast->is_own_code
                           ? " Its tensor shapes are the same as theirs."
                           : "";
    return ssc_format(arena, "%s%s", ssc_say_detail(arena, frames, contrast->place), work);
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    const culprit_range *culprits = finding->figures;
    ssc_slowdowns slowdowns = {0};
    SSC_EACH(culprit, *culprits)
        *SSC_PUSH(scenario->arena, slowdowns) = (ssc_slowdown){culprit->rank, SSC_NONE};
    ssc_match_peers(scenario, &slowdowns, culprits->at->cause);
    return ssc_format(scenario->replay->analysis->arena, "%s as fast as %s peers", finding->subject,
                      culprits->count > 1 ? "their" : "its");
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const culprit_range *culprits = finding->figures;
    const ssc_culprit *worst = culprits->at;
    const story *told = story_of(analysis, worst, &culprits->contrast);
    const ssc_frame_list *frames =
        &ssc_code_of(analysis, &analysis->job->ranks.at[worst->rank])->frames;
    bool is_data = finding->id == SSC_UNEVEN_DATA, are_many = culprits->count > 1;
    ssc_indices indices = {0};
    SSC_EACH(culprit, *culprits)
        *SSC_PUSH(arena, indices) = culprit->rank;
    ssc_chain chain = ssc_trace_waits(analysis, &indices, worst->excess_ns);
    finding->message = ssc_format(
        arena, "R%s %s %s%s longer %s%s%s%s.", finding->subject + 1, told->verbs[are_many],
        are_many ? "up to " : "", ssc_say_time(arena, worst->affected_excess_ns),
        say_how_often(analysis, worst), finding->where ? ", " : "",
        finding->where ? ssc_say_in(arena, frames, culprits->contrast.place.frame) : "",
        chain.brief);
    finding->evidence =
        ssc_format(arena, "%s%s%s%s%s", describe_times(analysis, worst),
                   say_contrast(arena, frames, &culprits->contrast),
                   is_data ? " All ranks that share its data are slow with it." : "", chain.full,
                   ssc_say_caveats(analysis));
    finding->advice =
        is_data && !culprits->contrast.more_of
            ? "Check whether that replica's shard has longer samples, and shuffle or balance "
              "the data across replicas. If not, check what hardware its ranks share."
            : told->advice;
}

static void report(ssc_analysis *analysis, ssc_finding_id id, culprit_range culprits)
{
    const ssc_culprit *worst = culprits.at;
    const ssc_frame_list *frames =
        &ssc_code_of(analysis, &analysis->job->ranks.at[worst->rank])->frames;
    culprits.contrast = ssc_contrast_with_peers(analysis, worst);
    const story *told = story_of(analysis, worst, &culprits.contrast);
    /* A whole replica that is slow at equal work shares its hardware. */
    if (told == &stories[SAME_WORK] && !ssc_may_hide_work(analysis, worst->excess_ns))
        id = SSC_SLOW_RANK;
    ssc_numbers ranks = {0};
    SSC_EACH(culprit, culprits)
        *SSC_PUSH(analysis->arena, ranks) = analysis->job->ranks.at[culprit->rank].rank;
    bool is_quiet_once = worst->cause == SSC_OWN_HOST && analysis->peers->steps.count == 1;
    SSC_ADD_FINDING(
        analysis, id, worst->excess_ns, .rank = id == SSC_SLOW_RANK ? ranks.at[0] : SSC_UNKNOWN,
        .stage = id == SSC_SLOW_RANK ? ssc_peer_group_of(analysis->peers, worst->rank)->stage
                                     : SSC_UNKNOWN,
        .subject = ssc_say_list(analysis->arena, "rank", &ranks), .cause = told->cause,
        .where = ssc_say_where(analysis->arena, frames, culprits.contrast.place),
        .steps = worst->steps, .figures = SSC_KEEP(analysis->arena, culprits),
        .may_be_masked = !is_quiet_once, .undo = undo, .word = word);
}

/* NULL unless its excess lies in code that its peers do not run. */
static const char *own_code_of(const ssc_analysis *analysis, const ssc_culprit *culprit)
{
    ssc_contrast contrast = ssc_contrast_with_peers(analysis, culprit);
    return contrast.is_own_code
               ? ssc_say_where(
                     analysis->arena,
                     &ssc_code_of(analysis, &analysis->job->ranks.at[culprit->rank])->frames,
                     contrast.place)
               : NULL;
}

/* Culprits have one root cause if they wait for the same data, run the same extra code, or are all
 * of one host. */
static bool share_a_root(const ssc_analysis *analysis, const ssc_culprit *first, size_t count)
{
    const ssc_job *job = analysis->job;
    const ssc_rank *worst = &job->ranks.at[first->rank];
    bool same_host = worst->digest->who.host != NULL, same_data = true;
    const char *code = count > 1 ? own_code_of(analysis, first) : NULL;
    bool same_code = code != NULL;
    for (size_t i = 1; i < count; i++) {
        const ssc_rank *rank = &job->ranks.at[first[i].rank];
        same_host &= ssc_same_text(rank->digest->who.host, worst->digest->who.host);
        same_code = same_code && ssc_same_text(code, own_code_of(analysis, &first[i]));
        same_data &= ssc_replica_of(rank) == ssc_replica_of(worst);
    }
    size_t on_host = 0;
    SSC_EACH(rank, job->ranks)
        on_host += ssc_same_text(rank->digest->who.host, worst->digest->who.host);
    return same_code || (same_host && on_host == count) ||
           (same_data && first->cause == SSC_OWN_INPUT);
}

void ssc_report_culprits(ssc_analysis *analysis)
{
    const ssc_culprits *laden = &analysis->peers->laden;
    if (laden->count && ssc_finding_cost_ns(analysis, SSC_UNEVEN_DATA) == 0)
        report(analysis, SSC_UNEVEN_DATA, (culprit_range){laden->at, .count = laden->count});
    ssc_culprits found = analysis->peers->culprits;
    for (size_t first = 0, end = 0; first < found.count; first = end) {
        while (end < found.count && found.at[end].cause == found.at[first].cause)
            end++;
        size_t count = end - first;
        bool is_one = count > MOST_FINDINGS || share_a_root(analysis, &found.at[first], count);
        for (size_t i = first; i < (is_one ? first + 1 : end); i++)
            report(analysis, SSC_SLOW_RANK,
                   (culprit_range){&found.at[i], .count = is_one ? count : 1});
    }
}
