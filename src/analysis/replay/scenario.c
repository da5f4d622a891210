/* Playing a scenario, and the changes that need no comparison between ranks. */
#include "analysis/replay/scenario.h"

ssc_scenario ssc_scenario_new(const ssc_replay *replay)
{
    ssc_scenario scenario = {.arena = ssc_arena_child(replay->analysis->arena), .replay = replay};
    scenario.transfers_ns = SSC_NEW(scenario.arena, double, replay->transfers.count);
    for (size_t i = 0; i < replay->transfers.count; i++)
        scenario.transfers_ns[i] = replay->transfers.at[i].time_ns;
    return scenario;
}

double *ssc_work_to_change(ssc_scenario *scenario, ssc_work_kind work)
{
    if (scenario->work[work].segments_ns)
        return scenario->work[work].segments_ns;
    const ssc_replay *replay = scenario->replay;
    ssc_arena *arena = scenario->work[work].arena = ssc_arena_child(scenario->arena);
    /* The first kind is played in place, so it has room for all tasks. */
    double *segments_ns =
        SSC_NEW(arena, double, work == 0 ? replay->graph.count : replay->segment_count);
    SSC_EACH(rank_step, replay->rank_steps)
        for (uint32_t i = 0; i < rank_step->segment_count; i++)
            segments_ns[rank_step->first_task + i] = (double)rank_step->segments[i].work_ns[work];
    return scenario->work[work].segments_ns = segments_ns;
}

static double segment_work_ns(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                              uint32_t segment, ssc_work_kind work)
{
    const double *segments_ns = scenario->work[work].segments_ns;
    return segments_ns ? segments_ns[rank_step->first_task + segment]
                       : (double)rank_step->segments[segment].work_ns[work];
}

void ssc_merge_work(ssc_scenario *scenario, ssc_work_kind last)
{
    double *sums_ns = ssc_work_to_change(scenario, 0);
    if (last == scenario->last_merged)
        return;
    SSC_EACH(rank_step, scenario->replay->rank_steps)
        for (uint32_t i = 0; i < rank_step->segment_count; i++)
            for (ssc_work_kind work = scenario->last_merged + 1; work <= last; work++)
                sums_ns[rank_step->first_task + i] += segment_work_ns(scenario, rank_step, i, work);
    while (scenario->last_merged < last) {
        ssc_arena_free(scenario->work[++scenario->last_merged].arena);
        scenario->work[scenario->last_merged].segments_ns = NULL;
    }
}

const double *ssc_play(ssc_scenario *scenario)
{
    const ssc_replay *replay = scenario->replay;
    ssc_merge_work(scenario, SSC_WORK_COUNT - 1);
    double *times_ns = ssc_work_to_change(scenario, 0);
    for (size_t series = 0; series < replay->series.count; series++) {
        uint32_t first = ssc_start_task(replay, series, 0);
        memcpy(times_ns + first, ssc_recorded_ns(replay, first),
               replay->analysis->job->ranks.count * sizeof(double));
    }
    memcpy(times_ns + replay->first_transfer, scenario->transfers_ns,
           replay->transfers.count * sizeof(double));
    ssc_graph_time(&replay->graph, times_ns);
    return times_ns;
}

/* The pace of a team is that of its last rank. How long before it the others finish is no gain. */
double ssc_delay_ns(const ssc_replay *replay, const double *ends_ns)
{
    double sum_ns = 0;
    for (size_t series = 0; series < replay->series.count; series++) {
        for (size_t rank = 0; rank < replay->analysis->job->ranks.count; rank++) {
            uint32_t end = ssc_end_task(replay, series, rank);
            sum_ns += ends_ns[end] - *ssc_recorded_ns(replay, end);
        }
    }
    return sum_ns / (double)replay->rank_steps.count;
}

double ssc_rank_step_work_ns(const ssc_scenario *scenario, const ssc_rank_step *rank_step,
                             ssc_work_kind work)
{
    double sum_ns = 0;
    for (uint32_t i = 0; i < rank_step->segment_count; i++)
        sum_ns += segment_work_ns(scenario, rank_step, i, work);
    return sum_ns;
}

void ssc_scale_rank_step(ssc_scenario *scenario, const ssc_rank_step *rank_step, ssc_work_kind work,
                         double factor)
{
    double *segments_ns = ssc_work_to_change(scenario, work);
    for (uint32_t i = 0; i < rank_step->segment_count; i++)
        segments_ns[rank_step->first_task + i] *= factor;
}

void ssc_remove_work(ssc_scenario *scenario, ssc_work_kind work)
{
    SSC_EACH(rank_step, scenario->replay->rank_steps)
        ssc_scale_rank_step(scenario, rank_step, work, 0);
}

void ssc_scale_axis(ssc_scenario *scenario, ssc_axis axis, double factor)
{
    const ssc_replay *replay = scenario->replay;
    for (size_t i = 0; i < replay->transfers.count; i++)
        if (replay->transfers.at[i].axis == axis)
            scenario->transfers_ns[i] *= factor;
}

void ssc_apply_speedups(ssc_scenario *scenario)
{
    double *compute_ns = ssc_work_to_change(scenario, SSC_WORK_COMPUTE);
    SSC_EACH(rank_step, scenario->replay->rank_steps)
        for (uint32_t i = 0; i < rank_step->segment_count; i++)
            compute_ns[rank_step->first_task + i] -= (double)rank_step->segments[i].saved_ns;
}
