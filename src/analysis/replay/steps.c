/* Which steps can be replayed, and whether the profile has all the ranks that they need. */
#include "analysis/blame/peers.h"
#include "analysis/replay/replay.h"

#include <inttypes.h>

static int64_t size_of(const ssc_job *job, const ssc_group *group)
{
    return group->info.members.size ? group->info.members.size : job->world_size;
}

bool ssc_needs_no_partner(const ssc_job *job, const ssc_rank *rank, const ssc_comm *comm)
{
    const ssc_group *group = ssc_group_of_endpoint(job, rank, comm->endpoint);
    return size_of(job, group) == 1 || (group->axis == SSC_AXIS_TP && group->present.count == 1);
}

/* ---- Missing members ---- */

int64_t ssc_ranks_each_stands_for(const ssc_job *job)
{
    int64_t size = 1;
    SSC_EACH(group, job->groups) {
        if (group->axis == SSC_AXIS_TP && group->present.count > 1)
            return 1;
        if (group->axis == SSC_AXIS_TP)
            size = ssc_max(size, group->info.members.size);
    }
    return size;
}

static const char *say_absent(const ssc_analysis *analysis, const ssc_group *group)
{
    const ssc_job *job = analysis->job;
    ssc_arena *arena = analysis->arena;
    ssc_numbers members = ssc_group_ranks(job, arena, group), absent = {0};
    SSC_EACH(member, members)
        if (ssc_job_find_rank(job, *member) == SSC_NONE)
            *SSC_PUSH(arena, absent) = *member;
    return absent.count ? ssc_say_list(arena, "rank", &absent)
                        : ssc_format(arena, "%" PRId64 " of %" PRId64 " ranks",
                                     size_of(job, group) - (int64_t)group->present.count,
                                     size_of(job, group));
}

const char *ssc_say_missing_member(const ssc_analysis *analysis, const ssc_rank *rank,
                                   const ssc_comm *comm, int64_t stands_for)
{
    const ssc_job *job = analysis->job;
    const ssc_group *group = ssc_group_of_endpoint(job, rank, comm->endpoint);
    if (ssc_op_is_one_way(comm->info.op) && comm->info.peer != SSC_UNKNOWN)
        return ssc_job_find_rank(job, comm->info.peer) == SSC_NONE
                   ? ssc_format(analysis->arena, "rank %" PRId64, comm->info.peer)
                   : NULL;
    bool spans_tp = group->axis == SSC_AXIS_TP || group->axis == SSC_AXIS_UNKNOWN;
    return (int64_t)group->present.count * (spans_tp ? stands_for : 1) < size_of(job, group)
               ? say_absent(analysis, group)
               : NULL;
}

/* ---- Steps ---- */

static bool is_complete(const ssc_job *job, size_t aligned)
{
    SSC_EACH(rank, job->ranks)
        if (!ssc_aligned_step(rank, aligned)->is_usual || !rank->digest->has_timeline)
            return false;
    return true;
}

static ssc_indices complete_steps(const ssc_analysis *analysis)
{
    ssc_indices steps = {0};
    for (uint32_t i = 0; i < analysis->job->alignment.step_count; i++)
        if (is_complete(analysis->job, i))
            *SSC_PUSH(analysis->arena, steps) = i;
    return steps;
}

/* For each aligned step, whether some member lacks one of its operations. */
static const bool *find_unmatched(const ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    bool *has_unmatched = SSC_NEW(analysis->arena, bool, (size_t)job->alignment.step_count);
    SSC_EACH(rank, job->ranks) {
        SSC_EACH_COMM(comm, analysis->arena, job, rank) {
            int64_t aligned =
                comm->step != SSC_NONE ? rank->steps.at[comm->step].aligned : SSC_UNKNOWN;
            if (aligned != SSC_UNKNOWN && comm->meeting == SSC_NONE &&
                !ssc_needs_no_partner(job, rank, comm))
                has_unmatched[aligned] = true;
        }
    }
    return has_unmatched;
}

/* Where a rank lost an operation, its wait would pass for work. That is mostly in the first step.
 */
static ssc_indices prefer_matched(const ssc_analysis *analysis, ssc_indices steps)
{
    const bool *has_unmatched = find_unmatched(analysis);
    ssc_indices matched = {0};
    SSC_EACH(step, steps)
        if (!has_unmatched[*step])
            *SSC_PUSH(analysis->arena, matched) = *step;
    return 2 * matched.count >= steps.count ? matched : steps;
}

/* Whether every rank's record runs on unbroken from the one aligned step into the other. */
static bool runs_on(const ssc_job *job, size_t earlier, size_t later)
{
    SSC_EACH(rank, job->ranks) {
        const ssc_step *a = ssc_aligned_step(rank, earlier), *b = ssc_aligned_step(rank, later);
        if (b != a + 1 || ssc_opens_recording(&rank->steps, b) || rank->digest->waits_are_gaps)
            return false;
    }
    return true;
}

static double mean_step_ns(const ssc_job *job, const ssc_indices *steps)
{
    double sum_ns = 0;
    SSC_EACH(rank, job->ranks)
        SSC_EACH(step, *steps)
            sum_ns += (double)ssc_step_duration_ns(ssc_aligned_step(rank, *step));
    return sum_ns / (double)(job->ranks.count * steps->count);
}

const char *ssc_choose_steps(ssc_replay *replay)
{
    const ssc_analysis *analysis = replay->analysis;
    const ssc_job *job = analysis->job;
    replay->measured_ns = analysis->mean.duration_ns;
    replay->steps = prefer_matched(analysis, complete_steps(analysis));
    if (replay->steps.count == 0)
        return job->has_timeline ? "no step is complete on every rank"
                                 : "the profile has totals and no timeline";
    replay->measured_ns = mean_step_ns(job, &replay->steps);
    for (size_t i = 0; i < replay->steps.count; i++) {
        if (i == 0 || !runs_on(job, replay->steps.at[i - 1], replay->steps.at[i]))
            *SSC_PUSH(analysis->arena, replay->series) = (ssc_step_series){.first_step = i};
        SSC_LAST(replay->series).step_count++;
    }
    return NULL;
}
