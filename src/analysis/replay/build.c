/* Builds the graph: lays out each rank's steps, and frames the series. */
#include "analysis/blame/peers.h"
#include "analysis/replay/builder.h"
#include "base/sets.h"

static void note_work(ssc_replay *replay, ssc_packed segments)
{
    ssc_column_reader columns[SSC_WORK_COUNT];
    ssc_open_columns(segments, columns, SSC_WORK_COUNT);
    for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
        for (size_t i = 0; i < segments.count && !replay->has_work[work]; i++)
            replay->has_work[work] = ssc_next_value(&columns[work]) != 0;
}

static void add_rank_steps(ssc_replay *replay, uint32_t index)
{
    const ssc_rank *rank = &replay->analysis->job->ranks.at[index];
    const ssc_peers *peers = replay->analysis->peers;
    SSC_EACH(series, replay->series) {
        for (size_t i = series->first_step; i < series->first_step + series->step_count; i++) {
            uint32_t step = replay->steps.at[i];
            ssc_packed segments = rank->digest->segments_of_step[rank->aligned_steps[step]];
            *SSC_PUSH(replay->analysis->arena, replay->rank_steps) =
                (ssc_rank_step){index, peers ? peers->peer_group_of[index] : 0, step,
                                (uint32_t)(series - replay->series.at), .segments = segments};
            note_work(replay, segments);
        }
    }
}

ssc_open_rank ssc_open_in_replay(const ssc_replay *replay, uint32_t index)
{
    const ssc_job *job = replay->analysis->job;
    const ssc_rank *rank = &job->ranks.at[index];
    ssc_arena *scratch = ssc_arena_child(replay->analysis->arena);
    size_t *first_of_step = SSC_NEW(scratch, size_t, rank->steps.count + 1);
    for (size_t step = 0; step < rank->steps.count; step++)
        first_of_step[step + 1] = first_of_step[step] + rank->digest->segments_of_step[step].count;
    ssc_segment_place *places =
        SSC_NEW(scratch, ssc_segment_place, first_of_step[rank->steps.count] + 1);
    ssc_rank_step *own = &replay->rank_steps.at[index * replay->steps.count];
    for (uint32_t i = 0, in_series = 0; i < replay->steps.count; i++) {
        in_series = i && own[i].series == own[i - 1].series ? in_series : 0;
        ssc_segment_place *first = places + 1 + first_of_step[rank->aligned_steps[own[i].step]];
        for (uint32_t segment = 0; segment < own[i].segments.count; segment++)
            first[segment] = (ssc_segment_place){&own[i], .index = in_series++};
    }
    return (ssc_open_rank){scratch, rank, ssc_read_comms(scratch, job, rank), places};
}

void ssc_number_slots(const ssc_replay *replay, const ssc_open_rank *open)
{
    SSC_EACH(comm, open->comms)
        open->places[ssc_slot_of(comm->follows)].slot++;
    ssc_segment_place *place = open->places + 1;
    ssc_rank_step *own =
        &replay->rank_steps
             .at[ssc_rank_index(replay->analysis->job, open->rank) * replay->steps.count];
    for (ssc_rank_step *step = own; step < own + replay->steps.count; step++) {
        uint32_t *issued = SSC_NEW(open->scratch, uint32_t, step->segments.count);
        for (uint32_t i = 0; i < step->segments.count; i++, place++) {
            while (place->rank_step != step)
                place++;
            issued[i] = place->slot;
            place->slot = step->slot_count;
            step->slot_count += issued[i];
        }
        step->slot_count++;
        step->issued = ssc_pack_indices(replay->analysis->arena, issued, step->segments.count);
    }
}

/* On the rank's clock. */
static ssc_interval window_of(const ssc_replay *replay, const ssc_step_series *series,
                              const ssc_rank *rank)
{
    const uint32_t *steps = &replay->steps.at[series->first_step];
    return ssc_hull(ssc_aligned_step(rank, steps[0])->window,
                    ssc_aligned_step(rank, steps[series->step_count - 1])->window);
}

static void start_series(const ssc_replay *replay, size_t index)
{
    const ssc_job *job = replay->analysis->job;
    const ssc_step_series *series = &replay->series.at[index];
    int64_t origin_ns = INT64_MAX;
    SSC_EACH(rank, job->ranks)
        origin_ns =
            ssc_min(origin_ns, ssc_job_time_ns(rank, window_of(replay, series, rank).start_ns));
    SSC_EACH(rank, job->ranks)
        ssc_strand_of(replay, index, ssc_rank_index(job, rank))->start_ns = (double)ssc_add_capped(
            ssc_job_time_ns(rank, window_of(replay, series, rank).start_ns), -origin_ns);
}

static void end_series(const ssc_replay *replay, size_t index)
{
    const ssc_job *job = replay->analysis->job;
    for (size_t rank = 0; rank < job->ranks.count; rank++) {
        ssc_interval own = window_of(replay, &replay->series.at[index], &job->ranks.at[rank]);
        double *end_ns = &ssc_strand_of(replay, index, replay->team_of_rank[rank])->team_end_ns;
        *end_ns = fmax(*end_ns,
                       ssc_strand_of(replay, index, rank)->start_ns + (double)ssc_length_ns(own));
    }
}

void ssc_build_graph(ssc_replay *replay)
{
    ssc_arena *arena = replay->analysis->arena;
    size_t rank_count = replay->analysis->job->ranks.count;
    SSC_RESERVE(arena, replay->rank_steps, rank_count * replay->steps.count);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        add_rank_steps(replay, rank);
    replay->strands = SSC_NEW(arena, ssc_strand, replay->series.count * rank_count);
    for (size_t series = 0; series < replay->series.count; series++)
        start_series(replay, series);

    replay->team_of_rank = ssc_sets_new(arena, rank_count);
    ssc_add_transfers(replay);
    replay->is_one_team = true;
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        replay->team_of_rank[rank] = ssc_set_of(replay->team_of_rank, rank);
        replay->is_one_team &= replay->team_of_rank[rank] == 0;
    }
    for (size_t series = 0; series < replay->series.count; series++)
        end_series(replay, series);
}
