/* Communication by group and operation, and who waits for whom. */
#include "analysis/analysis.h"

/* Waits below this share of the step are left out of the table. */
#define LEAST_WAIT_SHARE 0.005

typedef struct {
    uint32_t group;
    ssc_op op;
    int64_t calls, matched, sized, total_ns, exposed_ns, wait_ns, transfer_ns;
    double size_bytes;
    double moved_bytes, moving_ns; /* of calls whose size and transfer are both known */
} tally;

static void count_call(tally *sum, const ssc_comm *comm)
{
    bool has_size = comm->info.size_bytes != SSC_UNKNOWN;
    sum->calls++;
    sum->sized += has_size;
    sum->size_bytes += has_size ? (double)comm->info.size_bytes : 0;
    sum->total_ns = ssc_add_capped(sum->total_ns, ssc_length_ns(comm->time));
    sum->exposed_ns = ssc_add_capped(sum->exposed_ns, comm->exposed_ns);
    if (comm->transfer_ns == SSC_UNKNOWN)
        return;
    sum->matched++;
    sum->transfer_ns = ssc_add_capped(sum->transfer_ns, comm->transfer_ns);
    sum->wait_ns = ssc_add_capped(sum->wait_ns, ssc_length_ns(comm->time) - comm->transfer_ns);
    sum->moved_bytes += has_size ? (double)comm->info.size_bytes : 0;
    sum->moving_ns += has_size ? (double)comm->transfer_ns : 0;
}

/* What each link must carry for a byte of the operation, so that sizes of group can be compared. */
static double bus_factor(ssc_op op, double size)
{
    switch (op) {
    case SSC_OP_ALL_REDUCE:
        return 2 * (size - 1) / size;
    case SSC_OP_ALL_GATHER:
    case SSC_OP_REDUCE_SCATTER:
    case SSC_OP_ALL_TO_ALL:
    case SSC_OP_GATHER:
    case SSC_OP_SCATTER:
        return (size - 1) / size;
    case SSC_OP_UNKNOWN:
    case SSC_OP_BARRIER:
        return NAN;
    default:
        return 1;
    }
}

static int compare_tallies(const void *a, const void *b)
{
    const tally *x = a, *y = b;
    int order = SSC_COMPARE(y->exposed_ns, x->exposed_ns);
    order = order ? order : SSC_COMPARE(x->group, y->group);
    return order ? order : SSC_COMPARE(x->op, y->op);
}

static void add_row(ssc_analysis *analysis, const tally *sum)
{
    const ssc_group *group = &analysis->job->groups.at[sum->group];
    double bytes_per_s = sum->moved_bytes / sum->moving_ns * 1e9;
    SSC_ADD(analysis->tables, collectives, .group = group->info.name,
            .axis = ssc_axis_names[group->axis], .op = ssc_op_names[sum->op], .calls = sum->calls,
            .bytes = ssc_rounded(sum->size_bytes / (double)sum->sized),
            .exposed_ns = sum->exposed_ns, .wait_ns = sum->matched ? sum->wait_ns : SSC_UNKNOWN,
            .transfer_ns = sum->matched ? sum->transfer_ns : SSC_UNKNOWN,
            .algbw_bytes_per_s = bytes_per_s,
            .busbw_bytes_per_s = bytes_per_s * bus_factor(sum->op, group->info.members.size),
            .total_ns = sum->total_ns, .matched = sum->matched);
}

void ssc_list_collectives(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    ssc_map places = {.arena = scratch};
    SSC_VEC(tally) sums = {0};
    SSC_EACH(rank, analysis->job->ranks) {
        SSC_EACH(lane, rank->lanes) {
            uint32_t group = rank->group_of_endpoint[lane->endpoint];
            uint32_t *place = ssc_map_at(&places, (int64_t)group * SSC_OP_COUNT + lane->op);
            if (*place == SSC_NONE) {
                *place = (uint32_t)sums.count;
                *SSC_PUSH(scratch, sums) = (tally){.group = group, .op = lane->op};
            }
            SSC_EACH_IN_LANE(comm, scratch, analysis->job, lane)
                count_call(&sums.at[*place], comm);
        }
    }
    SSC_SORT(sums, compare_tallies);
    SSC_EACH(sum, sums)
        add_row(analysis, sum);
    ssc_arena_free(scratch);
}

static double wait_each_step_ns(const ssc_analysis *analysis, const ssc_wait *wait)
{
    return (double)wait->wait_ns / (double)analysis->job->ranks.at[wait->rank].usual_step_count;
}

static int compare_waits(const void *a, const void *b)
{
    const ssc_wait *x = a, *y = b;
    int order = SSC_COMPARE(y->wait_ns, x->wait_ns);
    order = order ? order : SSC_COMPARE(x->rank, y->rank);
    order = order ? order : SSC_COMPARE(x->late_rank, y->late_rank);
    return order ? order : SSC_COMPARE(x->group, y->group);
}

/* In a large healthy group nearly every operation has another rank that comes last, so there are as
 * many sums as waits. They are formed for one rank at a time, and not kept. */
static ssc_waits waits_of(ssc_arena *arena, const ssc_job *job, const ssc_rank *rank)
{
    ssc_map places = {.arena = arena};
    ssc_waits waits = {0};
    SSC_EACH_COMM(comm, arena, job, rank) {
        if (comm->transfer_ns == SSC_UNKNOWN || comm->exposed_ns <= comm->transfer_ns ||
            !ssc_is_in_usual_step(rank, comm))
            continue;
        ssc_wait wait = {ssc_rank_index(job, rank), job->meetings.at[comm->meeting].late_rank,
                         .group = rank->group_of_endpoint[comm->endpoint]};
        if (wait.late_rank == wait.rank)
            continue;
        uint32_t *place = ssc_map_at(&places, (int64_t)wait.late_rank << 32 | wait.group);
        if (*place == SSC_NONE) {
            *place = (uint32_t)waits.count;
            *SSC_PUSH(arena, waits) = wait;
        }
        waits.at[*place].wait_ns += comm->exposed_ns - comm->transfer_ns;
    }
    return waits;
}

ssc_waits ssc_waits_over(const ssc_analysis *analysis, ssc_arena *arena, double least_ns,
                         const bool *is_late)
{
    ssc_waits found = {0};
    SSC_EACH(rank, analysis->job->ranks) {
        ssc_arena *scratch = ssc_arena_child(arena);
        ssc_waits own = waits_of(scratch, analysis->job, rank);
        SSC_EACH(wait, own)
            if (wait_each_step_ns(analysis, wait) > least_ns &&
                (!is_late || is_late[wait->late_rank]))
                *SSC_PUSH(arena, found) = *wait;
        ssc_arena_free(scratch);
    }
    return found;
}

void ssc_list_waits(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    ssc_waits waits =
        ssc_waits_over(analysis, scratch, LEAST_WAIT_SHARE * analysis->mean.duration_ns, NULL);
    SSC_SORT(waits, compare_waits);
    SSC_EACH(wait, waits) {
        const ssc_group *group = &job->groups.at[wait->group];
        SSC_ADD(analysis->tables, waits, .rank = job->ranks.at[wait->rank].rank,
                .waits_for = job->ranks.at[wait->late_rank].rank, .group = group->info.name,
                .axis = ssc_axis_names[group->axis],
                .wait_ns = ssc_rounded(wait_each_step_ns(analysis, wait)));
    }
    ssc_arena_free(scratch);
}
