/* Changes that give a rank the work of others. Ranks of one stage issue the same operations, so the
 * work between two of them, a slot, is the same piece of the program on each. Levelling slot by
 * slot takes a pause or a long microbatch away from where it was, and not evenly from the whole
 * step. */
#include "analysis/replay/scenario.h"

#include <assert.h>

typedef ssc_work_pool pool;

typedef struct {
    ssc_scenario *scenario;
    ssc_work_kind work;
    ssc_names keys;
    SSC_VEC(pool *) pools;
} leveller;

/* In a key: of any peer group, step or replica. */
#define ANY SSC_UNKNOWN

static leveller leveller_of(ssc_scenario *scenario, ssc_work_kind work)
{
    return (leveller){
        .scenario = scenario, .work = work, .keys = {.arena = ssc_arena_child(scenario->arena)}};
}

static pool *pool_of(leveller *self, int64_t peer_group, int64_t step, int64_t replica,
                     uint32_t slot_count)
{
    ssc_arena *arena = self->scenario->arena;
    uint32_t index = SSC_INTERN_TUPLE(&self->keys, peer_group, step, replica, slot_count);
    if (index == self->pools.count) {
        pool *fresh = SSC_NEW(arena, pool, 1);
        *fresh = (pool){SSC_NEW(arena, double, slot_count), slot_count, 0};
        *SSC_PUSH(self->keys.arena, self->pools) = fresh;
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

/* Adds it to one pool, or to two. */
static void add_rank_step(const leveller *self, const ssc_rank_step *rank_step, pool *first,
                          pool *second)
{
    pool *const pools[] = {first, second, NULL};
    ssc_work_reader reader = ssc_read_work(self->scenario, rank_step, self->work);
    ssc_column_reader issued = ssc_open_column(rank_step->issued, 0);
    for (uint32_t i = 0, slot = 0; i < rank_step->segments.count; i++) {
        double work_ns = ssc_next_work_ns(&reader);
        for (pool *const *each = pools; *each; each++)
            (*each)->sums_ns[(*each)->slot_count > 1 ? slot : 0] += work_ns;
        slot += (uint32_t)ssc_next_value(&issued);
    }
    for (pool *const *each = pools; *each; each++)
        (*each)->rank_step_count++;
}

static void reshape(const leveller *self, const ssc_rank_step *rank_step, const pool *from,
                    const pool *to)
{
    ssc_work_change *change = ssc_change_of(self->scenario, rank_step, self->work);
    assert(!change->to && change->factor == 1);
    *change = (ssc_work_change){from, to, 1};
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
        pool *peers = peers_in_step(&self, rank_step);
        add_rank_step(&self, rank_step, peers, all_in_step(&self, rank_step));
    }
    SSC_EACH(rank_step, replay->rank_steps) {
        if (!has_slowdown(&slow, rank_step))
            continue;
        const pool *usual = peers_in_step(&self, rank_step);
        usual = usual->rank_step_count > 0 ? usual : all_in_step(&self, rank_step);
        if (ssc_rank_step_work_ns(scenario, rank_step, work) >
            ssc_pool_mean_ns(usual, 0, usual->slot_count))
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
        pool *peers = peers_in_step(&self, rank_step);
        add_rank_step(&self, rank_step, peers,
                      by_replica ? replica_in_step(&self, rank_step) : NULL);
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
    SSC_EACH(rank_step, replay->rank_steps)
        add_rank_step(&self, rank_step,
                      pool_of(&self, rank_step->peer_group, ANY, ANY, rank_step->slot_count), all);
    SSC_EACH(rank_step, replay->rank_steps) {
        reshape(&self, rank_step, NULL,
                pool_of(&self, rank_step->peer_group, ANY, ANY, rank_step->slot_count));
        /* Layers can move to another stage, but loading cannot. */
        double own_ns =
            work == SSC_WORK_COMPUTE ? ssc_rank_step_work_ns(scenario, rank_step, work) : 0;
        if (own_ns > 0)
            ssc_scale_rank_step(scenario, rank_step, work, ssc_pool_mean_ns(all, 0, 1) / own_ns);
    }
    ssc_arena_free(self.keys.arena);
}

static void balance_transfers(ssc_scenario *scenario)
{
    const ssc_replay *replay = scenario->replay;
    ssc_arena *scratch = ssc_arena_child(scenario->arena);
    ssc_sample *samples = SSC_NEW(scratch, ssc_sample, replay->kinds.count);
    SSC_EACH(transfer, replay->transfers)
        ssc_sample_add(scratch, &samples[transfer->kind], transfer->time_ns);
    double *medians_ns = SSC_NEW(scenario->arena, double, replay->kinds.count);
    for (size_t i = 0; i < replay->kinds.count; i++)
        medians_ns[i] = ssc_median(&samples[i]);
    scenario->kinds_ns = medians_ns;
    ssc_arena_free(scratch);
}

void ssc_balance(ssc_scenario *scenario)
{
    for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
        if (scenario->replay->has_work[work])
            balance_steps(scenario, work);
    balance_transfers(scenario);
}
