/* A scenario's durations, and the changes that need no comparison between ranks. */
#include "analysis/replay/scenario.h"

#include "digest/packing.h"

ssc_scenario ssc_scenario_new(const ssc_replay *replay)
{
    ssc_scenario scenario = {ssc_arena_child(replay->analysis->arena), .replay = replay};
    for (ssc_axis axis = 0; axis < SSC_AXIS_COUNT; axis++)
        scenario.axis_factors[axis] = 1;
    return scenario;
}

/* ---- Changes ---- */

ssc_work_change *ssc_change_of(ssc_scenario *scenario, const ssc_rank_step *rank_step,
                               ssc_work_kind work)
{
    size_t count = scenario->replay->rank_steps.count;
    if (!scenario->changes[work]) {
        scenario->changes[work] = SSC_NEW(scenario->arena, ssc_work_change, count);
        for (size_t i = 0; i < count; i++)
            scenario->changes[work][i].factor = 1;
    }
    return &scenario->changes[work][rank_step - scenario->replay->rank_steps.at];
}

void ssc_scale_rank_step(ssc_scenario *scenario, const ssc_rank_step *rank_step, ssc_work_kind work,
                         double factor)
{
    ssc_change_of(scenario, rank_step, work)->factor *= factor;
}

void ssc_remove_work(ssc_scenario *scenario, ssc_work_kind work)
{
    SSC_EACH(rank_step, scenario->replay->rank_steps)
        ssc_scale_rank_step(scenario, rank_step, work, 0);
}

void ssc_scale_axis(ssc_scenario *scenario, ssc_axis axis, double factor)
{
    scenario->axis_factors[axis] *= factor;
}

/* ---- Durations ---- */

/* A transfer of minus infinite time is always over. */
double ssc_transfer_ns(const ssc_scenario *scenario, const ssc_transfer *transfer)
{
    ssc_axis axis = scenario->replay->kinds.at[transfer->kind].axis;
    double time_ns = scenario->kinds_ns ? scenario->kinds_ns[transfer->kind] : transfer->time_ns;
    if (scenario->channel_factors && transfer->channel != SSC_NONE)
        time_ns *= scenario->channel_factors[transfer->channel];
    return scenario->is_unawaited[axis] ? -INFINITY : time_ns * scenario->axis_factors[axis];
}

ssc_work_reader ssc_read_work(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                              ssc_work_kind work)
{
    ssc_packed segments = rank_step->segments;
    bool is_faster = scenario->has_speedups && work == SSC_WORK_COMPUTE &&
                     segments.column_count > SSC_SEGMENT_FASTER_COMPUTE;
    ssc_work_reader reader = {
        ssc_open_column(segments, is_faster ? SSC_SEGMENT_FASTER_COMPUTE : work),
        .change.factor = 1, .left = segments.count};
    if (scenario->changes[work])
        reader.change = scenario->changes[work][rank_step - scenario->replay->rank_steps.at];
    if (reader.change.to)
        reader.issued = ssc_open_column(rank_step->issued, 0);
    return reader;
}

double ssc_pool_mean_ns(const ssc_work_pool *pool, uint32_t first_slot, uint32_t end_slot)
{
    double sum_ns = 0;
    for (uint32_t slot = first_slot; slot < end_slot; slot++)
        sum_ns += pool->sums_ns[slot];
    return sum_ns / pool->rank_step_count;
}

/* Looks ahead to the slot's end. One in which the rank step has no segment goes with the next one
 * in which it has. */
static void begin_slot(ssc_work_reader *self)
{
    const ssc_work_pool *from = self->change.from, *to = self->change.to;
    ssc_column_reader ahead = self->values;
    double own_ns = 0;
    uint32_t issued = 0;
    for (; self->left_in_slot < self->left && (!issued || to->slot_count == 1);
         self->left_in_slot++) {
        own_ns += (double)ssc_next_value(&ahead);
        issued = (uint32_t)ssc_next_value(&self->issued);
    }
    uint32_t end_slot = self->left_in_slot < self->left ? self->slot + 1 : to->slot_count;
    double wanted_ns = ssc_pool_mean_ns(to, self->first_slot, end_slot);
    double present_ns = from ? ssc_pool_mean_ns(from, self->first_slot, end_slot) : own_ns;
    self->ratio = present_ns > 0 ? wanted_ns / present_ns : 1;
    self->extra_ns = present_ns > 0 ? 0 : wanted_ns;
    self->first_slot = end_slot;
    self->slot += issued;
}

double ssc_next_work_ns(ssc_work_reader *self)
{
    if (!self->change.to)
        return (double)ssc_next_value(&self->values) * self->change.factor;
    if (self->left_in_slot == 0)
        begin_slot(self);
    self->left--;
    double work_ns = (double)ssc_next_value(&self->values) * self->ratio;
    return (--self->left_in_slot ? work_ns : work_ns + self->extra_ns) * self->change.factor;
}

double ssc_rank_step_work_ns(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                             ssc_work_kind work)
{
    ssc_work_reader reader = ssc_read_work(scenario, rank_step, work);
    double sum_ns = 0;
    for (uint32_t i = 0; i < rank_step->segments.count; i++)
        sum_ns += ssc_next_work_ns(&reader);
    return sum_ns;
}
