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

ssc_comm_list ssc_read_lanes(ssc_arena *arena, const ssc_job *job, const ssc_lane_set *lanes)
{
    ssc_comm_list comms = ssc_unpack_lanes(arena, lanes);
    SSC_EACH(comm, comms) {
        if (comm->meeting == SSC_NONE)
            continue;
        const ssc_meeting *meeting = &job->meetings.at[comm->meeting];
        comm->meeting = meeting->counts_as;
        if (comm->meeting != SSC_NONE && lanes->at[comm->lane]->knows_transfers)
            comm->transfer_ns = meeting->transfer_ns;
    }
    return comms;
}

ssc_comm_list ssc_read_comms(ssc_arena *arena, const ssc_job *job, const ssc_rank *rank)
{
    ssc_lane_set all = ssc_all_lanes(arena, rank->lanes);
    return ssc_read_lanes(arena, job, &all);
}

ssc_party ssc_party_of(ssc_arena *arena, const ssc_job *job, const ssc_participant *participant)
{
    ssc_comm_list all = ssc_read_lanes(arena, job, &participant->lanes), picked = {0};
    ssc_column_reader picks = ssc_open_column(participant->picks, 0);
    while (picked.count < participant->picks.count)
        *SSC_PUSH(arena, picked) = all.at[ssc_next_value(&picks)];
    return (ssc_party){job->ranks.at[participant->rank].digest, picked.count ? picked : all,
                       participant->is_between};
}

uint32_t ssc_channel_of_meeting(const ssc_job *job, uint32_t meeting)
{
    size_t low = 0;
    for (size_t count = job->channels.count; count > 1; count -= count / 2)
        low += job->channels.at[low + count / 2].first_meeting <= meeting ? count / 2 : 0;
    return (uint32_t)low;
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
    return SSC_OK;
}
