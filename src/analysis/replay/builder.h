/* What build.c and transfers.c share while the graph is built. */
#ifndef SSC_ANALYSIS_REPLAY_BUILDER_H
#define SSC_ANALYSIS_REPLAY_BUILDER_H

#include "analysis/replay/replay.h"

typedef struct {
    ssc_replay *replay;
    const ssc_job *job;
    ssc_arena *scratch;
    ssc_edges edges;
    uint32_t *series_of_step;            /* for each of the replay's steps */
    const ssc_rank_step ***rank_step_of; /* for each rank, for each step of its digest; or NULL */

    struct ssc_meeting_state *meetings;
    bool buffers_sends;
} ssc_graph_builder;

static inline void ssc_add_edge(ssc_graph_builder *self, uint32_t earlier, uint32_t later)
{
    *SSC_PUSH(self->scratch, self->edges) = (ssc_edge){earlier, later};
}

static inline uint32_t ssc_series_of(const ssc_graph_builder *self, const ssc_rank_step *rank_step)
{
    const ssc_replay *replay = self->replay;
    return self->series_of_step[(size_t)(rank_step - replay->rank_steps.at) % replay->steps.count];
}

/* Where a segment of a digest is in the replay. No rank step means that it is not. */
typedef struct {
    const ssc_rank_step *rank_step;
    uint32_t task;
} ssc_segment_place;

static inline ssc_segment_place ssc_place_of(const ssc_graph_builder *self, uint32_t rank,
                                             uint32_t index)
{
    if (index == SSC_NONE)
        return (ssc_segment_place){0};
    const ssc_segment *segment = &self->job->ranks.at[rank].digest->segments.at[index];
    const ssc_rank_step *rank_step = self->rank_step_of[rank][segment->step];
    return rank_step ? (ssc_segment_place){rank_step, rank_step->first_task +
                                                          (uint32_t)(segment - rank_step->segments)}
                     : (ssc_segment_place){0};
}

/* Needs the segments and their slots, and finds the teams. */
void ssc_add_transfers(ssc_graph_builder *self);

#endif
