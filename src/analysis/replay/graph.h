/* Tasks that wait for each other. A task starts when the last that it depends on has ended, or else
 * at 0. The order is worked out once, so that timing the tasks takes one pass. */
#ifndef SSC_ANALYSIS_REPLAY_GRAPH_H
#define SSC_ANALYSIS_REPLAY_GRAPH_H

#include "base/arena.h"

typedef struct {
    uint32_t earlier, later;
} ssc_edge;
typedef SSC_VEC(ssc_edge) ssc_edges;

typedef struct {
    size_t count;
    uint32_t *first_edge; /* for each task, and one more: where its part of `earlier` begins */
    uint32_t *earlier;    /* SSC_NONE where an edge was dropped because it closed a circle */
    uint32_t *order;
} ssc_graph;

ssc_graph ssc_graph_of(ssc_arena *arena, size_t count, const ssc_edges *edges);
/* Turns each task's duration into its end. */
void ssc_graph_time(const ssc_graph *graph, double *times_ns);
/* The task that this one waited for last; or SSC_NONE. */
uint32_t ssc_graph_last_before(const ssc_graph *graph, const double *ends_ns, uint32_t task);

#endif
