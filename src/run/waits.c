/* Adds up who waited for whom. In a large healthy group nearly every operation has another rank
 * that comes last, so there are as many sums as waits, and they are formed one rank at a time. */
#include "run/stages.h"

static void sum_rank(ssc_job *job, uint32_t index)
{
    const ssc_rank *rank = &job->ranks.at[index];
    ssc_map places = {.arena = ssc_arena_child(job->arena)};
    size_t first = job->waits.count;
    SSC_EACH(comm, rank->digest->comms) {
        if (comm->transfer_ns == SSC_UNKNOWN || comm->exposed_ns <= comm->transfer_ns ||
            !ssc_is_in_usual_step(rank, comm))
            continue;
        const ssc_meeting *meeting = &job->meetings.at[comm->meeting];
        ssc_wait wait = {index, meeting->late_rank, .group = job->lanes.at[meeting->lane].group};
        if (wait.late_rank == index)
            continue;
        uint32_t *place = ssc_map_at(&places, (int64_t)wait.late_rank << 32 | wait.group);
        if (*place == SSC_NONE) {
            *place = (uint32_t)(job->waits.count - first);
            *SSC_PUSH(job->arena, job->waits) = wait;
        }
        job->waits.at[first + *place].wait_ns += comm->exposed_ns - comm->transfer_ns;
    }
    ssc_arena_free(places.arena);
}

void ssc_sum_waits(ssc_job *job)
{
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        sum_rank(job, rank);
}
