#include "run/waits.h"

typedef struct {
    uint32_t late_rank, group;
    int64_t wait_ns;
    size_t earlier; /* the same rank's entry before this one, counted from 1; or 0 */
} entry;

struct ssc_wait_log {
    ssc_arena *arena;
    SSC_VEC(entry) entries;
    size_t *latest; /* for each rank; as `earlier` */
};

ssc_wait_log *ssc_wait_log_new(const ssc_job *job)
{
    ssc_arena *arena = ssc_arena_child(job->arena);
    ssc_wait_log *log = SSC_NEW(arena, ssc_wait_log, 1);
    *log = (ssc_wait_log){.arena = arena, .latest = SSC_NEW(arena, size_t, job->ranks.count)};
    return log;
}

void ssc_log_wait(ssc_wait_log *log, ssc_wait wait)
{
    *SSC_PUSH(log->arena, log->entries) =
        (entry){wait.late_rank, wait.group, wait.wait_ns, log->latest[wait.rank]};
    log->latest[wait.rank] = log->entries.count;
}

static void sum_rank(ssc_job *job, const ssc_wait_log *log, uint32_t rank)
{
    ssc_map places = {.arena = ssc_arena_child(log->arena)};
    size_t first = job->waits.count;
    for (size_t at = log->latest[rank]; at; at = log->entries.at[at - 1].earlier) {
        const entry *each = &log->entries.at[at - 1];
        uint32_t *place = ssc_map_at(&places, (int64_t)each->late_rank << 32 | each->group);
        if (*place == SSC_NONE) {
            *place = (uint32_t)(job->waits.count - first);
            *SSC_PUSH(job->arena, job->waits) = (ssc_wait){rank, each->late_rank, each->group, 0};
        }
        job->waits.at[first + *place].wait_ns += each->wait_ns;
    }
    ssc_arena_free(places.arena);
}

void ssc_sum_waits(ssc_job *job, ssc_wait_log *log)
{
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        sum_rank(job, log, rank);
    ssc_arena_free(log->arena);
}
