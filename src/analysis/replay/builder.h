/* What build.c and transfers.c share while the graph is built. */
#ifndef SSC_BUILDER_H
#define SSC_BUILDER_H

#include "analysis/replay/replay.h"

typedef struct {
    ssc_replay *replay;
    const ssc_job *job;
    ssc_arena *scratch;
    ssc_edges edges;
    uint32_t *series_of_step;    /* for each of the replay's steps */
    const ssc_stint ***stint_of; /* for each rank, for each step of its digest; or NULL */

    struct ssc_meeting_state *meetings;
    bool buffers_sends;
} ssc_graph_builder;

static inline void ssc_add_edge(ssc_graph_builder *self, uint32_t earlier, uint32_t later)
{
    *SSC_PUSH(self->scratch, self->edges) = (ssc_edge){earlier, later};
}

static inline uint32_t ssc_series_of(const ssc_graph_builder *self, const ssc_stint *stint)
{
    const ssc_replay *replay = self->replay;
    return self->series_of_step[(size_t)(stint - replay->stints.at) % replay->steps.count];
}

/* Where a leg of a digest is in the replay. No stint means that it is not. */
typedef struct {
    const ssc_stint *stint;
    uint32_t task;
} ssc_leg_place;

static inline ssc_leg_place ssc_place_of(const ssc_graph_builder *self, uint32_t rank,
                                         uint32_t index)
{
    if (index == SSC_NONE)
        return (ssc_leg_place){0};
    const ssc_leg *leg = &self->job->ranks.at[rank].digest->legs.at[index];
    const ssc_stint *stint = self->stint_of[rank][leg->step];
    return stint ? (ssc_leg_place){stint, stint->first_task + (uint32_t)(leg - stint->legs)}
                 : (ssc_leg_place){0};
}

/* Needs the legs and their slots, and finds the teams. */
void ssc_add_transfers(ssc_graph_builder *self);

#endif
