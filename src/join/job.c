#include "base/stats.h"
#include "join/stages.h"

uint32_t ssc_job_find_rank(const ssc_job *job, int64_t rank)
{
    uint32_t low = 0, high = (uint32_t)job->ranks.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (job->ranks.at[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < job->ranks.count && job->ranks.at[low].rank == rank ? low : SSC_NONE;
}

ssc_numbers ssc_group_ranks(const ssc_job *job, ssc_arena *arena, const ssc_group *group)
{
    ssc_numbers ranks = {0};
    const ssc_members *members = &group->info.members;
    for (uint32_t i = 0; members->known && i < members->size; i++)
        *SSC_PUSH(arena, ranks) = ssc_member_at(members, i);
    for (size_t i = 0; !members->known && i < group->present.count; i++)
        *SSC_PUSH(arena, ranks) = job->ranks.at[group->present.at[i]].rank;
    return ranks;
}

int64_t ssc_usual_step_ns(ssc_arena *arena, const ssc_rank *rank)
{
    ssc_sample durations = {0};
    SSC_EACH(step, rank->steps)
        ssc_sample_add(arena, &durations, (double)ssc_step_duration_ns(step));
    return (int64_t)ssc_median(&durations);
}

/* Digests key their waits by communicator; only now is it known which column each belongs in. */
static void give_waits_their_axes(ssc_job *job)
{
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(time, rank->digest->endpoint_times) {
            ssc_axis axis = ssc_axis_of_endpoint(job, rank, time->endpoint);
            rank->steps.at[time->step].wait_ns[axis] += time->exposed_ns;
        }
    }
}

/* Steps that show no training are evaluation, if another recording of the rank does show some. */
static void begin_rank(ssc_arena *arena, ssc_rank *rank)
{
    const ssc_digest *digest = rank->digest;
    bool trains = ssc_shows_training(digest);
    SSC_RESERVE(arena, rank->steps, digest->steps.count);
    SSC_EACH(recorded, digest->steps) {
        ssc_step *step = SSC_PUSH(arena, rank->steps);
        *step = *recorded;
        step->aligned = SSC_UNKNOWN;
        if (step->phase == SSC_PHASE_UNSTATED)
            step->phase = trains && step->status == SSC_STEP_OK ? SSC_PHASE_EVAL : SSC_PHASE_TRAIN;
        rank->real_step_count += step->status != SSC_STEP_STUB;
    }
    SSC_EACH(comm, rank->comms) {
        comm->meeting = SSC_NONE;
        comm->transfer_ns = SSC_UNKNOWN;
    }
}

static void describe_job(ssc_job *job)
{
    SSC_EACH(rank, job->ranks) {
        job->has_steps |= rank->digest->has_steps;
        job->has_timeline |= rank->digest->has_timeline;
        job->has_device_work |= rank->digest->has_device_work;
        job->waits_are_gaps |= rank->digest->waits_are_gaps;
        job->names_host |= rank->digest->who.host != NULL;
    }
    job->step_ns = ssc_usual_step_ns(job->arena, job->ranks.at);
}

ssc_status ssc_join_ranks(ssc_job *job, ssc_error *error)
{
    SSC_EACH(rank, job->ranks)
        begin_rank(job->arena, rank);
    describe_job(job);
    ssc_join_groups(job);
    ssc_build_channels(job);
    job->pairings = ssc_arena_child(job->arena);
    ssc_estimate_clocks(job);
    ssc_match_channels(job);
    ssc_arena_free(job->pairings);
    ssc_align_job(job);
    ssc_report_unmatched(job);
    SSC_TRY(ssc_find_axes(job, error));
    give_waits_their_axes(job);
    ssc_find_usual_steps(job);
    ssc_sum_waits(job);
    return SSC_OK;
}
