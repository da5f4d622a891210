/* Changes that give a rank the work of others. Ranks of one stage issue the same operations, so the
 * work between two of them, a slot, is the same piece of the program on each. Levelling slot by
 * slot takes a pause or a long microbatch away from where it was, and not evenly from the whole
 * step. */
#include "analysis/replay/scenario.h"

/* The work of some stints with equally many slots. A pool of one slot takes any stint whole. */
typedef struct {
    double *sums_ns;
    uint32_t slot_count;
    double stint_count;
} pool;

typedef struct {
    ssc_scenario *scenario;
    double *work_ns; /* of one kind, for each leg */
    ssc_names keys;
    SSC_VEC(pool *) pools;
} leveller;

/* In a key: of any cohort, step or replica. */
#define ANY SSC_UNKNOWN

static leveller leveller_of(ssc_scenario *scenario, ssc_work_kind work)
{
    return (leveller){.scenario = scenario,
                      .work_ns = ssc_work_to_change(scenario, work),
                      .keys = {.arena = ssc_arena_child(scenario->arena)}};
}

static pool *pool_of(leveller *self, int64_t cohort, int64_t step, int64_t replica,
                     uint32_t slot_count)
{
    ssc_arena *arena = self->keys.arena;
    uint32_t index = SSC_INTERN_TUPLE(&self->keys, cohort, step, replica, slot_count);
    if (index == self->pools.count) {
        pool *fresh = SSC_NEW(arena, pool, 1);
        *fresh = (pool){SSC_NEW(arena, double, slot_count), slot_count, 0};
        *SSC_PUSH(arena, self->pools) = fresh;
    }
    return self->pools.at[index];
}

static pool *peers_in_step(leveller *self, const ssc_stint *stint)
{
    return pool_of(self, stint->cohort, stint->step, ANY, stint->slot_count);
}

static pool *all_in_step(leveller *self, const ssc_stint *stint)
{
    return pool_of(self, ANY, stint->step, ANY, 1);
}

static uint32_t slot_in(const leveller *self, const pool *pooled, uint32_t task)
{
    return pooled->slot_count > 1 ? self->scenario->replay->slot_of_leg[task] : 0;
}

static void add_stint(leveller *self, pool *pooled, const ssc_stint *stint)
{
    for (uint32_t task = stint->first_task; task < stint->first_task + stint->leg_count; task++)
        pooled->sums_ns[slot_in(self, pooled, task)] += self->work_ns[task];
    pooled->stint_count++;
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
    return sum_ns(pooled->sums_ns, first_slot, end_slot) / pooled->stint_count;
}

/* Scales each slot of the stint by the ratio of two pools' means; without `from`, to the mean of
 * `to`. A slot in which the stint has no leg goes with the next one in which it has. */
static void reshape(leveller *self, const ssc_stint *stint, const pool *from, const pool *to)
{
    double *work_ns = self->work_ns;
    uint32_t last = stint->first_task + stint->leg_count, slot = 0;
    for (uint32_t first = stint->first_task, end = first; first < last; first = end) {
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

static bool is_culprit(const ssc_replay *replay, const ssc_stint *stint)
{
    return replay->analysis->peers && replay->analysis->peers->is_culprit[stint->rank];
}

/* ---- Slow ranks ---- */

static bool has_lapse(const ssc_map *lapses, const ssc_stint *stint)
{
    int64_t rank = (int64_t)stint->rank << 32;
    return ssc_map_find(lapses, rank | stint->step) || ssc_map_find(lapses, rank | SSC_NONE);
}

void ssc_match_peers(ssc_scenario *scenario, const ssc_lapses *lapses, ssc_work_kind work)
{
    const ssc_replay *replay = scenario->replay;
    if (!replay->has_work[work])
        return;
    leveller self = leveller_of(scenario, work);
    ssc_map slow = {.arena = self.keys.arena};
    SSC_EACH(lapse, *lapses)
        ssc_map_at(&slow, (int64_t)lapse->rank << 32 | lapse->step);
    SSC_EACH(stint, replay->stints) {
        const ssc_rank *rank = &replay->analysis->job->ranks.at[stint->rank];
        if (has_lapse(&slow, stint) || is_culprit(replay, stint) ||
            (work == SSC_WORK_INPUT && !ssc_may_load(rank)))
            continue;
        add_stint(&self, peers_in_step(&self, stint), stint);
        add_stint(&self, all_in_step(&self, stint), stint);
    }
    SSC_EACH(stint, replay->stints) {
        if (!has_lapse(&slow, stint))
            continue;
        const pool *usual = peers_in_step(&self, stint);
        usual = usual->stint_count > 0 ? usual : all_in_step(&self, stint);
        if (ssc_stint_work_ns(scenario, stint, work) > mean_ns(usual, 0, usual->slot_count))
            reshape(&self, stint, NULL, usual);
    }
    ssc_arena_free(self.keys.arena);
}

/* ---- Uneven data ---- */

static pool *replica_in_step(leveller *self, const ssc_stint *stint)
{
    const ssc_rank *rank = &self->scenario->replay->analysis->job->ranks.at[stint->rank];
    return pool_of(self, stint->cohort, stint->step, ssc_replica_of(rank), stint->slot_count);
}

/* What the ranks of one replica differ by is not the data's doing, and stays. */
void ssc_level_data(ssc_scenario *scenario, bool by_replica)
{
    const ssc_replay *replay = scenario->replay;
    leveller self = leveller_of(scenario, SSC_WORK_COMPUTE);
    SSC_EACH(stint, replay->stints) {
        if (is_culprit(replay, stint))
            continue;
        add_stint(&self, peers_in_step(&self, stint), stint);
        if (by_replica)
            add_stint(&self, replica_in_step(&self, stint), stint);
    }
    SSC_EACH(stint, replay->stints)
        if (!is_culprit(replay, stint))
            reshape(&self, stint, by_replica ? replica_in_step(&self, stint) : NULL,
                    peers_in_step(&self, stint));
    ssc_arena_free(self.keys.arena);
}

/* ---- Balance ---- */

static void balance_steps(ssc_scenario *scenario, ssc_work_kind work)
{
    const ssc_replay *replay = scenario->replay;
    leveller self = leveller_of(scenario, work);
    pool *all = pool_of(&self, ANY, ANY, ANY, 1);
    SSC_EACH(stint, replay->stints) {
        add_stint(&self, pool_of(&self, stint->cohort, ANY, ANY, stint->slot_count), stint);
        add_stint(&self, all, stint);
    }
    SSC_EACH(stint, replay->stints) {
        reshape(&self, stint, NULL, pool_of(&self, stint->cohort, ANY, ANY, stint->slot_count));
        /* Layers can move to another stage, but loading cannot. */
        double own_ns = ssc_stint_work_ns(scenario, stint, work);
        if (work == SSC_WORK_COMPUTE && own_ns > 0)
            ssc_scale_stint(scenario, stint, work, mean_ns(all, 0, 1) / own_ns);
    }
    ssc_arena_free(self.keys.arena);
}

/* Where sizes are not recorded, transfers are alike if they have the same place in the step. */
static uint32_t kind_of(const ssc_job *job, ssc_names *kinds, const ssc_transfer *transfer)
{
    const ssc_comm *comm = transfer->comm;
    const ssc_group *group = ssc_group_of_comm(job, &job->ranks.at[transfer->stint->rank], comm);
    bool has_size = comm->info.size_bytes != SSC_UNKNOWN;
    return SSC_INTERN_TUPLE(kinds, transfer->is_tail, transfer->axis, group->info.members.size,
                            comm->info.op, comm->info.size_bytes,
                            has_size ? ANY : (int64_t)transfer->stint->cohort,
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
