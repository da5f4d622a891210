/* Changes that give a rank the work of others. Ranks of one stage issue the same operations, so the
 * work between two of them, a slot, is the same piece of the program on each. Levelling slot by
 * slot takes a pause or a long microbatch away from where it was, and not evenly from the whole
 * step. */
#include "analysis/replay/scenario.h"

/* The work of some rank steps with equally many slots. A pool of one slot takes any rank step
 * whole. */
typedef struct {
    double *sums_ns;
    uint32_t slot_count;
    double rank_step_count;
} pool;

typedef struct {
    ssc_scenario *scenario;
    double *work_ns; /* of one kind, for each segment */
    ssc_names keys;
    SSC_VEC(pool *) pools;
} leveller;

/* In a key: of any peer group, step or replica. */
#define ANY SSC_UNKNOWN

static leveller leveller_of(ssc_scenario *scenario, ssc_work_kind work)
{
    return (leveller){.scenario = scenario,
                      .work_ns = ssc_work_to_change(scenario, work),
                      .keys = {.arena = ssc_arena_child(scenario->arena)}};
}

static pool *pool_of(leveller *self, int64_t peer_group, int64_t step, int64_t replica,
                     uint32_t slot_count)
{
    ssc_arena *arena = self->keys.arena;
    uint32_t index = SSC_INTERN_TUPLE(&self->keys, peer_group, step, replica, slot_count);
    if (index == self->pools.count) {
        pool *fresh = SSC_NEW(arena, pool, 1);
        *fresh = (pool){SSC_NEW(arena, double, slot_count), slot_count, 0};
        *SSC_PUSH(arena, self->pools) = fresh;
    }
    return self->pools.at[index];
}

static pool *peers_in_step(leveller *self, const ssc_rank_step *rank_step)
{
    return pool_of(self, rank_step->peer_group, rank_step->step, ANY, rank_step->slot_count);
}

static pool *all_in_step(leveller *self, const ssc_rank_step *rank_step)
{
    return pool_of(self, ANY, rank_step->step, ANY, 1);
}

static uint32_t slot_in(const leveller *self, const pool *pooled, uint32_t task)
{
    return pooled->slot_count > 1 ? self->scenario->replay->slot_of_segment[task] : 0;
}

static void add_rank_step(leveller *self, pool *pooled, const ssc_rank_step *rank_step)
{
    for (uint32_t task = rank_step->first_task;
         task < rank_step->first_task + rank_step->segment_count; task++)
        pooled->sums_ns[slot_in(self, pooled, task)] += self->work_ns[task];
    pooled->rank_step_count++;
}

static double sum_ns(const double *values_ns, uint32_t first, uint32_t end)
{
    double total_ns = 0;
    for (uint32_t i = first; i < end; i++)
        total_ns += values_ns[i];
    return total_ns;
}

static double mean_ns(const pool *pooled, uint32_t first_slot, uint32_t end_slot)
{
    return sum_ns(pooled->sums_ns, first_slot, end_slot) / pooled->rank_step_count;
}

/* Scales each slot of the rank step by the ratio of two pools' means; without `from`, to the mean
 * of `to`. A slot in which the rank step has no segment goes with the next one in which it has. */
static void reshape(leveller *self, const ssc_rank_step *rank_step, const pool *from,
                    const pool *to)
{
    double *work_ns = self->work_ns;
    uint32_t last = rank_step->first_task + rank_step->segment_count, slot = 0;
    for (uint32_t first = rank_step->first_task, end = first; first < last; first = end) {
        while (end < last && slot_in(self, to, end) == slot_in(self, to, first))
            end++;
        uint32_t end_slot = end < last ? slot_in(self, to, first) + 1 : to->slot_count;
        double wanted_ns = mean_ns(to, slot, end_slot);
        double present_ns = from ? mean_ns(from, slot, end_slot) : sum_ns(work_ns, first, end);
        for (uint32_t task = first; task < end && present_ns > 0; task++)
            work_ns[task] *= wanted_ns / present_ns;
        if (present_ns <= 0)
            work_ns[end - 1] += wanted_ns;
        slot = end_slot;
    }
}

static bool is_culprit(const ssc_replay *replay, const ssc_rank_step *rank_step)
{
    return replay->analysis->peers && replay->analysis->peers->is_culprit[rank_step->rank];
}

/* ---- Slow ranks ---- */

static bool has_slowdown(const ssc_map *slowdowns, const ssc_rank_step *rank_step)
{
    int64_t rank = (int64_t)rank_step->rank << 32;
    return ssc_map_find(slowdowns, rank | rank_step->step) ||
           ssc_map_find(slowdowns, rank | SSC_NONE);
}

static void match_peers(ssc_scenario *scenario, const ssc_slowdowns *slowdowns, ssc_work_kind work)
{
    const ssc_replay *replay = scenario->replay;
    if (!replay->has_work[work])
        return;
    leveller self = leveller_of(scenario, work);
    ssc_map slow = {.arena = self.keys.arena};
    SSC_EACH(slowdown, *slowdowns)
        ssc_map_at(&slow, (int64_t)slowdown->rank << 32 | slowdown->step);
    SSC_EACH(rank_step, replay->rank_steps) {
        const ssc_rank *rank = &replay->analysis->job->ranks.at[rank_step->rank];
        if (has_slowdown(&slow, rank_step) || is_culprit(replay, rank_step) ||
            (work == SSC_WORK_INPUT && !ssc_may_load(rank)))
            continue;
        add_rank_step(&self, peers_in_step(&self, rank_step), rank_step);
        add_rank_step(&self, all_in_step(&self, rank_step), rank_step);
    }
    SSC_EACH(rank_step, replay->rank_steps) {
        if (!has_slowdown(&slow, rank_step))
            continue;
        const pool *usual = peers_in_step(&self, rank_step);
        usual = usual->rank_step_count > 0 ? usual : all_in_step(&self, rank_step);
        if (ssc_rank_step_work_ns(scenario, rank_step, work) > mean_ns(usual, 0, usual->slot_count))
            reshape(&self, rank_step, NULL, usual);
    }
    ssc_arena_free(self.keys.arena);
}

void ssc_match_peers(ssc_scenario *scenario, const ssc_slowdowns *slowdowns, ssc_own cause)
{
    static const ssc_work_kind work_of[SSC_OWN_CAUSE_COUNT] = {SSC_WORK_COMPUTE, SSC_WORK_INPUT,
                                                               SSC_WORK_HOST};
    match_peers(scenario, slowdowns, work_of[cause]);
    if (cause == SSC_OWN_COMPUTE)
        match_peers(scenario, slowdowns, SSC_WORK_COPY);
}

/* ---- Uneven data ---- */

static pool *replica_in_step(leveller *self, const ssc_rank_step *rank_step)
{
    const ssc_rank *rank = &self->scenario->replay->analysis->job->ranks.at[rank_step->rank];
    return pool_of(self, rank_step->peer_group, rank_step->step, ssc_replica_of(rank),
                   rank_step->slot_count);
}

/* What the ranks of one replica differ by is not the data's doing, and stays. */
void ssc_level_data(ssc_scenario *scenario, bool by_replica)
{
    const ssc_replay *replay = scenario->replay;
    leveller self = leveller_of(scenario, SSC_WORK_COMPUTE);
    SSC_EACH(rank_step, replay->rank_steps) {
        if (is_culprit(replay, rank_step))
            continue;
        add_rank_step(&self, peers_in_step(&self, rank_step), rank_step);
        if (by_replica)
            add_rank_step(&self, replica_in_step(&self, rank_step), rank_step);
    }
    SSC_EACH(rank_step, replay->rank_steps)
        if (!is_culprit(replay, rank_step))
            reshape(&self, rank_step, by_replica ? replica_in_step(&self, rank_step) : NULL,
                    peers_in_step(&self, rank_step));
    ssc_arena_free(self.keys.arena);
}

/* ---- Balance ---- */

static void balance_steps(ssc_scenario *scenario, ssc_work_kind work)
{
    const ssc_replay *replay = scenario->replay;
    leveller self = leveller_of(scenario, work);
    pool *all = pool_of(&self, ANY, ANY, ANY, 1);
    SSC_EACH(rank_step, replay->rank_steps) {
        add_rank_step(&self, pool_of(&self, rank_step->peer_group, ANY, ANY, rank_step->slot_count),
                      rank_step);
        add_rank_step(&self, all, rank_step);
    }
    SSC_EACH(rank_step, replay->rank_steps) {
        reshape(&self, rank_step, NULL,
                pool_of(&self, rank_step->peer_group, ANY, ANY, rank_step->slot_count));
        /* Layers can move to another stage, but loading cannot. */
        double own_ns = ssc_rank_step_work_ns(scenario, rank_step, work);
        if (work == SSC_WORK_COMPUTE && own_ns > 0)
            ssc_scale_rank_step(scenario, rank_step, work, mean_ns(all, 0, 1) / own_ns);
    }
    ssc_arena_free(self.keys.arena);
}

/* Where sizes are not recorded, transfers are alike if they have the same place in the step. */
static uint32_t kind_of(const ssc_job *job, ssc_names *kinds, const ssc_transfer *transfer)
{
    const ssc_comm *comm = transfer->comm;
    const ssc_group *group =
        ssc_group_of_comm(job, &job->ranks.at[transfer->rank_step->rank], comm);
    bool has_size = comm->info.size_bytes != SSC_UNKNOWN;
    return SSC_INTERN_TUPLE(kinds, transfer->is_tail, transfer->axis, group->info.members.size,
                            comm->info.op, comm->info.size_bytes,
                            has_size ? ANY : (int64_t)transfer->rank_step->peer_group,
                            has_size ? ANY : (int64_t)transfer->slot);
}

static void balance_transfers(ssc_scenario *scenario)
{
    const ssc_replay *replay = scenario->replay;
    ssc_arena *scratch = ssc_arena_child(scenario->arena);
    ssc_names kinds = {.arena = scratch};
    SSC_VEC(ssc_sample) samples = {0};
    uint32_t *kind = SSC_NEW(scratch, uint32_t, replay->transfers.count);
    for (size_t i = 0; i < replay->transfers.count; i++) {
        kind[i] = kind_of(replay->analysis->job, &kinds, &replay->transfers.at[i]);
        if (kind[i] == samples.count)
            *SSC_PUSH(scratch, samples) = (ssc_sample){0};
        ssc_sample_add(scratch, &samples.at[kind[i]], scenario->transfers_ns[i]);
    }
    double *medians_ns = SSC_NEW(scratch, double, samples.count);
    for (size_t i = 0; i < samples.count; i++)
        medians_ns[i] = ssc_median(&samples.at[i]);
    for (size_t i = 0; i < replay->transfers.count; i++)
        scenario->transfers_ns[i] = medians_ns[kind[i]];
    ssc_arena_free(scratch);
}

void ssc_balance(ssc_scenario *scenario)
{
    for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++) {
        if (!scenario->replay->has_work[work])
            continue;
        balance_steps(scenario, work);
        ssc_merge_work(scenario, work);
    }
    balance_transfers(scenario);
}
