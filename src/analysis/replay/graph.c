#include "analysis/replay/replay.h"

static void file_edges(ssc_graph *graph, const ssc_edges *edges)
{
    SSC_EACH(edge, *edges)
        graph->first_edge[edge->later]++;
    for (size_t task = 1; task <= graph->count; task++)
        graph->first_edge[task] += graph->first_edge[task - 1];
    SSC_EACH(edge, *edges)
        graph->earlier[--graph->first_edge[edge->later]] = edge->earlier;
}

enum { UNSEEN, OPEN, PLACED };

typedef struct {
    uint32_t task, next_edge;
} visit;

typedef struct {
    ssc_graph *graph;
    ssc_arena *scratch;
    uint8_t *states;
    SSC_VEC(visit) stack;
    size_t placed;
} sorter;

static void open_task(sorter *self, uint32_t task)
{
    self->states[task] = OPEN;
    *SSC_PUSH(self->scratch, self->stack) = (visit){task, self->graph->first_edge[task]};
}

/* Depth first: a task is placed after all that it depends on. */
static void place(sorter *self, uint32_t task)
{
    ssc_graph *graph = self->graph;
    open_task(self, task);
    while (self->stack.count) {
        visit *top = &SSC_LAST(self->stack);
        if (top->next_edge == graph->first_edge[top->task + 1]) {
            self->states[top->task] = PLACED;
            graph->order[self->placed++] = top->task;
            self->stack.count--;
            continue;
        }
        uint32_t *earlier = &graph->earlier[top->next_edge++];
        if (self->states[*earlier] == OPEN)
            *earlier = SSC_NONE;
        else if (self->states[*earlier] == UNSEEN)
            open_task(self, *earlier);
    }
}

ssc_graph ssc_graph_of(ssc_arena *arena, size_t count, const ssc_edges *edges)
{
    if (edges->count >= SSC_NONE)
        ssc_out_of_memory(arena);
    ssc_graph graph = {count, SSC_NEW(arena, uint32_t, count + 1),
                       SSC_NEW(arena, uint32_t, edges->count), SSC_NEW(arena, uint32_t, count)};
    file_edges(&graph, edges);
    sorter self = {.graph = &graph, .scratch = ssc_arena_child(arena)};
    self.states = SSC_NEW(self.scratch, uint8_t, count);
    for (uint32_t task = 0; task < count; task++)
        if (self.states[task] == UNSEEN)
            place(&self, task);
    ssc_arena_free(self.scratch);
    return graph;
}

uint32_t ssc_graph_last_before(const ssc_graph *graph, const double *ends_ns, uint32_t task)
{
    uint32_t last = SSC_NONE;
    for (size_t i = graph->first_edge[task]; i < graph->first_edge[task + 1]; i++) {
        uint32_t earlier = graph->earlier[i];
        if (earlier != SSC_NONE && (last == SSC_NONE || ends_ns[earlier] > ends_ns[last]))
            last = earlier;
    }
    return last;
}

void ssc_graph_time(const ssc_graph *graph, double *times_ns)
{
    for (size_t i = 0; i < graph->count; i++) {
        uint32_t task = graph->order[i], last = ssc_graph_last_before(graph, times_ns, task);
        times_ns[task] += last != SSC_NONE ? times_ns[last] : 0;
    }
}
