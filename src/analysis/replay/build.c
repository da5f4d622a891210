/* Builds the graph, and lays out its segments. A segment waits for the segment before it and for
 * the transfers that hold it up. */
#include "analysis/blame/peers.h"
#include "analysis/replay/builder.h"
#include "base/sets.h"

static void add_rank_steps(ssc_graph_builder *self, uint32_t index)
{
    ssc_replay *replay = self->replay;
    const ssc_rank *rank = &self->job->ranks.at[index];
    const ssc_peers *peers = replay->analysis->peers;
    const ssc_segment *segment = rank->digest->segments.at,
                      *end = segment + rank->digest->segments.count;
    self->rank_step_of[index] = SSC_NEW(self->scratch, const ssc_rank_step *, rank->steps.count);
    for (size_t i = 0; i < replay->steps.count; i++) {
        uint32_t step = rank->aligned_steps[replay->steps.at[i]];
        while (segment < end && segment->step < step)
            segment++;
        ssc_rank_step *rank_step = SSC_PUSH(replay->analysis->arena, replay->rank_steps);
        *rank_step = (ssc_rank_step){.rank = index,
                                     .peer_group = peers ? peers->peer_group_of[index] : 0,
                                     .step = replay->steps.at[i],
                                     .first_task = replay->segment_count,
                                     .segments = segment};
        for (; segment < end && segment->step == step; segment++) {
            rank_step->segment_count++;
            for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
                replay->has_work[work] |= segment->work_ns[work] != 0;
        }
        replay->segment_count += rank_step->segment_count;
        self->rank_step_of[index][step] = rank_step;
    }
}

static void time_series(const ssc_replay *replay, size_t index)
{
    const ssc_job *job = replay->analysis->job;
    const ssc_step_series *series = &replay->series.at[index];
    uint32_t first = replay->steps.at[series->first_step];
    uint32_t last = replay->steps.at[series->first_step + series->step_count - 1];
    int64_t origin_ns = INT64_MAX;
    SSC_EACH(rank, job->ranks)
        origin_ns = ssc_min(origin_ns,
                            ssc_job_time_ns(rank, ssc_aligned_step(rank, first)->window.start_ns));
    for (size_t i = 0; i < job->ranks.count; i++) {
        const ssc_rank *rank = &job->ranks.at[i];
        ssc_interval own =
            ssc_hull(ssc_aligned_step(rank, first)->window, ssc_aligned_step(rank, last)->window);
        double start_ns = (double)ssc_add_capped(ssc_job_time_ns(rank, own.start_ns), -origin_ns);
        double *end_ns = ssc_recorded_ns(replay, ssc_end_task(replay, index, i));
        *ssc_recorded_ns(replay, ssc_start_task(replay, index, i)) = start_ns;
        *end_ns = fmax(*end_ns, start_ns + (double)ssc_length_ns(own));
    }
}

static void chain_segments(ssc_graph_builder *self, size_t index, size_t rank)
{
    const ssc_replay *replay = self->replay;
    const ssc_step_series *series = &replay->series.at[index];
    const ssc_rank_step *first =
        &replay->rank_steps.at[rank * replay->steps.count + series->first_step];
    const ssc_rank_step *last = first + series->step_count - 1;
    uint32_t earlier = ssc_start_task(replay, index, rank);
    for (uint32_t task = first->first_task; task < last->first_task + last->segment_count; task++) {
        ssc_add_edge(self, earlier, task);
        earlier = task;
    }
    ssc_add_edge(self, earlier, ssc_end_task(replay, index, rank));
}

static void number_slots(ssc_graph_builder *self, uint32_t rank)
{
    ssc_replay *replay = self->replay;
    SSC_EACH(comm, self->job->ranks.at[rank].comms) {
        ssc_segment_place issuer = ssc_place_of(self, rank, comm->follows);
        if (issuer.rank_step)
            replay->slot_of_segment[issuer.task]++;
    }
    for (size_t i = 0; i < replay->steps.count; i++) {
        ssc_rank_step *rank_step = &replay->rank_steps.at[rank * replay->steps.count + i];
        uint32_t *slots = &replay->slot_of_segment[rank_step->first_task];
        for (uint32_t segment = 0; segment < rank_step->segment_count; segment++) {
            uint32_t issued = slots[segment];
            slots[segment] = rank_step->slot_count;
            rank_step->slot_count += issued;
        }
        rank_step->slot_count++;
    }
}

static void lay_out_segments(ssc_graph_builder *self)
{
    ssc_replay *replay = self->replay;
    ssc_arena *arena = replay->analysis->arena;
    size_t rank_count = self->job->ranks.count;
    for (uint32_t i = 0; i < replay->series.count; i++)
        for (size_t step = 0; step < replay->series.at[i].step_count; step++)
            self->series_of_step[replay->series.at[i].first_step + step] = i;
    SSC_RESERVE(arena, replay->rank_steps, rank_count * replay->steps.count);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        add_rank_steps(self, rank);

    replay->first_transfer = ssc_start_task(replay, replay->series.count, 0);
    replay->slot_of_segment = SSC_NEW(arena, uint32_t, replay->segment_count);
}

static void frame_series(ssc_graph_builder *self)
{
    ssc_replay *replay = self->replay;
    size_t rank_count = self->job->ranks.count;
    replay->is_one_team = true;
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        replay->team_of_rank[rank] = ssc_set_of(replay->team_of_rank, rank);
        replay->is_one_team &= replay->team_of_rank[rank] == 0;
    }
    replay->recorded_ns =
        SSC_NEW(replay->analysis->arena, double, replay->first_transfer - replay->segment_count);
    for (size_t series = 0; series < replay->series.count; series++) {
        time_series(replay, series);
        for (size_t rank = 0; rank < rank_count; rank++)
            chain_segments(self, series, rank);
    }
}

void ssc_build_graph(ssc_replay *replay)
{
    const ssc_job *job = replay->analysis->job;
    ssc_arena *scratch = ssc_arena_child(replay->analysis->arena);
    ssc_graph_builder self = {.replay = replay,
                              .job = job,
                              .scratch = scratch,
                              .series_of_step = SSC_NEW(scratch, uint32_t, replay->steps.count),
                              .rank_step_of =
                                  SSC_NEW(scratch, const ssc_rank_step **, job->ranks.count)};
    replay->team_of_rank = ssc_sets_new(replay->analysis->arena, job->ranks.count);
    lay_out_segments(&self);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        number_slots(&self, rank);
    ssc_add_transfers(&self);
    frame_series(&self);
    replay->graph = ssc_graph_of(replay->analysis->arena,
                                 replay->first_transfer + replay->transfers.count, &self.edges);
    ssc_arena_free(scratch);
}
