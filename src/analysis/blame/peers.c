#include "analysis/blame/peers.h"

#include <inttypes.h>

const char *const ssc_own_names[SSC_OWN_CAUSE_COUNT] = {"compute", "input", "host"};

ssc_sample *ssc_known_values(ssc_arena *arena, ssc_sample *sample, const double *values,
                             size_t count)
{
    sample->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            ssc_sample_add(arena, sample, values[i]);
    return sample;
}

const char *ssc_say_caveats(const ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    bool is_glimpse = 4 * (int64_t)job->ranks.count < ssc_known_or(job->world_size, 0);
    return ssc_format(analysis->arena, "%s%s",
                      analysis->peers->steps.count == 1 ? " This is based on one step only." : "",
                      is_glimpse ? " Most ranks were not read, and any of them may be slower still."
                                 : "");
}

static ssc_numbers choose_steps(const ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    ssc_numbers steps = {0};
    for (uint32_t i = 0; i < job->alignment.step_count; i++) {
        bool is_usual = false;
        SSC_EACH(rank, job->ranks)
            is_usual |= ssc_aligned_step(rank, i)->is_usual;
        if (is_usual)
            *SSC_PUSH(analysis->arena, steps) = i;
    }
    return steps;
}

/* Sends between ranks of unknown coordinates suggest a pipeline whose stages are not known. */
static bool hides_stages(const ssc_job *job)
{
    SSC_EACH(rank, job->ranks)
        SSC_EACH(lane, rank->lanes)
            if (ssc_op_is_one_way(lane->op) && ssc_stage_of(rank) == SSC_UNKNOWN &&
                !ssc_group_of_endpoint(job, rank, lane->endpoint)->axis)
                return true;
    return false;
}

static void form_peer_groups(const ssc_analysis *analysis, ssc_peers *peers)
{
    const ssc_job *job = analysis->job;
    bool by_work = hides_stages(job);
    ssc_names keys = {.arena = analysis->arena};
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        const ssc_rank *rank = &job->ranks.at[i];
        int64_t stage = job->axis_size[SSC_AXIS_PP] > 1 ? ssc_stage_of(rank) : SSC_UNKNOWN;
        int64_t work =
            by_work ? ssc_aligned_step(rank, (size_t)SSC_LAST(peers->steps))->work_count : 0;
        uint32_t peer_group = peers->peer_group_of[i] = SSC_INTERN_TUPLE(&keys, stage, work);
        if (peer_group == peers->peer_groups.count)
            *SSC_PUSH(analysis->arena, peers->peer_groups) = (ssc_peer_group){.stage = stage};
        *SSC_PUSH(analysis->arena, peers->peer_groups.at[peer_group].ranks) = i;
    }
    ssc_note(
        &analysis->job->notes, "stages_unknown", by_work,
        "ranks send to each other but their stages are unknown, so only those that run equally "
        "many kernels were compared; give --layout");
}

/* For each aligned step, when the last of the ranks was done with its work, on corrected clocks. */
static int64_t *find_work_ends(const ssc_analysis *analysis, const ssc_indices *ranks)
{
    const ssc_job *job = analysis->job;
    int64_t *ends_ns = SSC_NEW(analysis->arena, int64_t, job->alignment.step_count);
    for (size_t i = 0; i < job->alignment.step_count; i++) {
        ends_ns[i] = -INT64_MAX;
        SSC_EACH(index, *ranks) {
            const ssc_rank *rank = &job->ranks.at[*index];
            const ssc_step *step = ssc_aligned_step(rank, i);
            if (rank->clock_reference == 0)
                ends_ns[i] =
                    ssc_max(ends_ns[i], ssc_job_time_ns(rank, step->window.end_ns - step->tail_ns));
        }
    }
    return ends_ns;
}

/* How much of a rank's rest, which lasts until `until_ns`, is over by the corrected `end_ns`. */
static int64_t rest_before_ns(const ssc_rank *rank, int64_t until_ns, int64_t length_ns,
                              int64_t end_ns)
{
    int64_t beyond_ns = ssc_add_capped(ssc_job_time_ns(rank, until_ns), -end_ns);
    return length_ns - ssc_max(0, ssc_min(beyond_ns, length_ns));
}

/* A rank that is done with a step, and rests while others are still at it, is waiting for them: as
 * a later stage does while the pipeline drains, or any rank at a barrier that left no trace. */
static int64_t rest_for_others_ns(const ssc_rank *rank, size_t aligned, const int64_t *work_ends_ns)
{
    const ssc_step *step = ssc_aligned_step(rank, aligned);
    if (rank->clock_reference != 0 || !rank->digest->has_device_work)
        return 0;
    int64_t rest_ns =
        rest_before_ns(rank, step->window.end_ns, step->tail_ns, work_ends_ns[aligned]);
    int64_t lead_ns = ssc_step_lead_ns(step);
    if (aligned > 0)
        rest_ns += rest_before_ns(rank, step->window.start_ns + lead_ns, lead_ns,
                                  work_ends_ns[aligned - 1]);
    return ssc_min(rest_ns, step->idle_ns);
}

static double own_time_ns(const ssc_analysis *analysis, uint32_t index, size_t aligned, ssc_own own)
{
    const ssc_rank *rank = &analysis->job->ranks.at[index];
    const ssc_step *step = ssc_aligned_step(rank, aligned);
    /* A device that only copies is nobody's peer. */
    bool is_bystander = analysis->means[index].compute_ns == 0 && analysis->mean.compute_ns > 0;
    if (!step->is_usual || is_bystander || (own == SSC_OWN_INPUT && !ssc_may_load(rank)))
        return NAN;
    int64_t wait_ns =
        ssc_step_wait_ns(step) +
        (rank->digest->waits_are_gaps
             ? step->idle_ns
             : rest_for_others_ns(rank, aligned,
                                  ssc_peer_group_of(analysis->peers, index)->work_ends_ns));
    int64_t total_ns = ssc_step_duration_ns(step) - wait_ns;
    int64_t compute_ns = step->compute_ns + step->copy_ns;
    const int64_t times_ns[SSC_OWN_COUNT] = {
        compute_ns, step->input_ns, total_ns - compute_ns - step->input_ns, total_ns, -wait_ns};
    return (double)times_ns[own];
}

/* For each step, the median rank's. */
static double *find_usual_ns(const ssc_analysis *analysis, ssc_sample *sample,
                             const ssc_indices *ranks, ssc_own own)
{
    const ssc_numbers *steps = &analysis->peers->steps;
    double *usual_ns = SSC_NEW(analysis->arena, double, steps->count);
    for (size_t i = 0; i < steps->count; i++) {
        sample->count = 0;
        SSC_EACH(rank, *ranks) {
            double time_ns = own_time_ns(analysis, *rank, (size_t)steps->at[i], own);
            if (!isnan(time_ns))
                ssc_sample_add(analysis->arena, sample, time_ns);
        }
        usual_ns[i] = ssc_low_median(sample);
    }
    return usual_ns;
}

/* `everyone` has its usual times worked out when they are first needed. */
static void compare_peer_group(const ssc_analysis *analysis, ssc_peers *peers,
                               ssc_peer_group *peer_group, ssc_peer_group *everyone,
                               ssc_sample *sample)
{
    size_t step_count = peers->steps.count;
    for (ssc_own own = 0; own < SSC_OWN_COUNT; own++) {
        /* Stages differ in compute and input by design, but none has reason to stand idle. */
        bool borrows =
            peer_group->ranks.count == 1 && (own == SSC_OWN_HOST || own == SSC_OWN_HASTE);
        ssc_peer_group *model = borrows ? everyone : peer_group;
        if (!model->usual_ns[own])
            model->usual_ns[own] = find_usual_ns(analysis, sample, &model->ranks, own);
        peer_group->usual_ns[own] = model->usual_ns[own];
        SSC_EACH(rank, peer_group->ranks)
            for (size_t i = 0; i < step_count; i++)
                ssc_excess_of(peers, own, *rank)[i] =
                    own_time_ns(analysis, *rank, (size_t)peers->steps.at[i], own) -
                    peer_group->usual_ns[own][i];
    }
    ssc_arena *arena = analysis->arena;
    peer_group->compute_ns = ssc_mean(
        ssc_known_values(arena, sample, peer_group->usual_ns[SSC_OWN_COMPUTE], step_count));
    peer_group->own_ns =
        ssc_mean(ssc_known_values(arena, sample, peer_group->usual_ns[SSC_OWN_TOTAL], step_count));
    for (size_t i = 0; i < peer_group->ranks.count && peer_group->ranks.count > 1; i++)
        analysis->means[peer_group->ranks.at[i]].excess_ns = ssc_mean(ssc_known_values(
            arena, sample, ssc_excess_of(peers, SSC_OWN_TOTAL, peer_group->ranks.at[i]),
            step_count));
}

static int64_t entry_ns(const ssc_rank *rank, const ssc_step *step)
{
    return ssc_job_time_ns(rank,
                           (ssc_has_time(step->marker) ? step->marker : step->window).start_ns);
}

/* What made a rank late for the first step happened before the profile, so it is not blamed, and
 * the others' wait for it is not the job's. Returns a sentence on it, or nothing. */
static const char *weigh_late_entry(const ssc_analysis *analysis, ssc_peers *peers)
{
    const ssc_job *job = analysis->job;
    size_t aligned = (size_t)peers->steps.at[0];
    const ssc_rank *latest = NULL;
    ssc_interval starts = SSC_NO_TIME;
    SSC_EACH(rank, job->ranks) {
        const ssc_step *step = ssc_aligned_step(rank, aligned);
        int64_t start_ns = entry_ns(rank, step);
        if (rank->clock_reference != 0 || !ssc_opens_recording(&rank->steps, step))
            return "";
        latest = start_ns > starts.end_ns ? rank : latest;
        starts = ssc_hull(starts, (ssc_interval){start_ns, start_ns});
    }
    double late_ns = (double)ssc_length_ns(starts);
    if (!latest || late_ns < 0.1 * analysis->mean.duration_ns || peers->peer_groups.count > 1)
        return "";
    SSC_EACH(rank, job->ranks) {
        const ssc_step *step = ssc_aligned_step(rank, aligned);
        int64_t start_ns =
            ssc_max(entry_ns(rank, step), ssc_job_time_ns(rank, step->window.start_ns));
        int64_t early_ns = ssc_max(0, ssc_min(starts.end_ns - start_ns, ssc_step_wait_ns(step)));
        peers->entry_wait_ns += (double)early_ns / (double)analysis->mean.step_count;
    }
    return ssc_format(analysis->arena,
                      ". Rank %" PRId64 " entered it last, %s after the first, for a reason from "
                      "before the profile began",
                      latest->rank, ssc_say_time(analysis->arena, late_ns));
}

void ssc_compare_peers(ssc_analysis *analysis)
{
    ssc_job *job = analysis->job;
    ssc_arena *arena = analysis->arena;
    ssc_numbers steps = choose_steps(analysis);
    if (job->ranks.count < 2 || steps.count == 0)
        return;
    if (!job->has_steps) {
        ssc_note(&job->notes, "ranks_not_compared", 1, "without steps, ranks were not compared");
        return;
    }
    ssc_peers *peers = analysis->peers = SSC_NEW(arena, ssc_peers, 1);
    peers->peer_group_of = SSC_NEW(arena, uint32_t, job->ranks.count);
    peers->is_culprit = SSC_NEW(arena, bool, job->ranks.count);
    peers->steps = steps;
    form_peer_groups(analysis, peers);
    for (ssc_own own = 0; own < SSC_OWN_COUNT; own++)
        peers->excess_ns[own] = SSC_NEW(arena, double, job->ranks.count * peers->steps.count);
    ssc_peer_group everyone = {.stage = SSC_UNKNOWN};
    for (uint32_t i = 0; i < job->ranks.count; i++)
        *SSC_PUSH(arena, everyone.ranks) = i;
    ssc_sample sample = {0};
    const int64_t *job_ends_ns = find_work_ends(analysis, &everyone.ranks);
    SSC_EACH(peer_group, peers->peer_groups)
        peer_group->work_ends_ns = peer_group->ranks.count > 1
                                       ? find_work_ends(analysis, &peer_group->ranks)
                                       : job_ends_ns;
    SSC_EACH(peer_group, peers->peer_groups)
        compare_peer_group(analysis, peers, peer_group, &everyone, &sample);
    const char *late_entry = weigh_late_entry(analysis, peers);
    ssc_note(&job->notes, "single_step", peers->steps.count == 1,
             "ranks are compared on one step only, which cannot distinguish a persistent straggler "
             "from a one-off delay%s",
             late_entry);
}
