/* Orders spans that start and end together, so that their order in the file decides nothing.
 *
 * One thing is left to the file. Of host spans with the same times, thread and role, the earlier
 * encloses the later: nothing else tells aten::linear from the aten::addmm inside it. */
#include "base/stats.h"
#include "trace/timeline.h"

typedef struct {
    int64_t link, track_id;
    int depth;
    const char *name;
    size_t position;
    ssc_span span;
} keyed_span;

/* Which role is likelier to enclose which. */
static const int depth_of_role[SSC_ROLE_COUNT] = {
    [SSC_ROLE_STEP] = 0,    [SSC_ROLE_OPTIMIZER] = 1,   [SSC_ROLE_INPUT] = 2,
    [SSC_ROLE_COMPILE] = 3, [SSC_ROLE_LABEL] = 4,       [SSC_ROLE_BACKWARD] = 5,
    [SSC_ROLE_COMPUTE] = 6, [SSC_ROLE_COMM_LAUNCH] = 7, [SSC_ROLE_WAIT] = 8,
    [SSC_ROLE_COMM] = 9,    [SSC_ROLE_COPY] = 10,       [SSC_ROLE_LAUNCH] = 11,
    [SSC_ROLE_SYNC] = 12,
};

static int compare_keyed(const void *a, const void *b)
{
    const keyed_span *x = a, *y = b;
    int order = SSC_COMPARE(x->link, y->link);
    order = order ? order : SSC_COMPARE(x->depth, y->depth);
    order = order ? order : SSC_COMPARE(x->track_id, y->track_id);
    order = order ? order : strcmp(x->name, y->name);
    return order ? order : SSC_COMPARE(x->position, y->position);
}

static keyed_span key_of(const ssc_timeline *timeline, const ssc_spans *spans, size_t position)
{
    const ssc_span *span = &spans->at[position];
    bool may_nest = spans == &timeline->capture->host;
    return (keyed_span){.link = span->link,
                        .track_id = timeline->capture->tracks.at[span->track].id,
                        .depth = depth_of_role[span->role],
                        .name = may_nest ? "" : ssc_span_name(timeline, span),
                        .position = position,
                        .span = *span};
}

static bool coincide(const ssc_span *a, const ssc_span *b)
{
    return a->time.start_ns == b->time.start_ns && a->time.end_ns == b->time.end_ns;
}

void ssc_sort_spans(ssc_timeline *timeline, ssc_spans *spans)
{
    SSC_SORT_BY_TIME(timeline->scratch, *spans);
    ssc_arena *arena = ssc_arena_child(timeline->scratch);
    SSC_VEC(keyed_span) tied = {0};
    for (size_t first = 0; first + 1 < spans->count; first++) {
        if (!coincide(&spans->at[first], &spans->at[first + 1]))
            continue;
        tied.count = 0;
        for (size_t i = first; i < spans->count && coincide(&spans->at[first], &spans->at[i]); i++)
            *SSC_PUSH(arena, tied) = key_of(timeline, spans, i);
        SSC_SORT(tied, compare_keyed);
        for (size_t i = 0; i < tied.count; i++)
            spans->at[first + i] = tied.at[i].span;
        first += tied.count - 1;
    }
    ssc_arena_free(arena);
}
