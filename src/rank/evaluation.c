/* Validation has no place in a training step. Where an annotation between two steps says that it is
 * that, it becomes a step of its own. */
#include "rank/series.h"

/* The outermost annotations that are called evaluation, and hold no training. */
static ssc_span_list list_evaluations(const ssc_timeline *timeline, ssc_instants *training)
{
    ssc_map phases = {.arena = timeline->scratch}; /* by name */
    ssc_span_list found = {0};
    SSC_EACH(span, timeline->capture->host) {
        bool is_within = found.count && span->time.start_ns < SSC_LAST(found)->time.end_ns;
        if (span->role == SSC_ROLE_BACKWARD || span->role == SSC_ROLE_OPTIMIZER) {
            *SSC_PUSH(timeline->scratch, *training) = span->time.start_ns;
            found.count -= is_within;
        } else if (span->role == SSC_ROLE_LABEL && !is_within && !ssc_feeds_input(timeline, span)) {
            uint32_t *phase = ssc_map_at(&phases, span->name);
            if (*phase == SSC_NONE)
                *phase = ssc_phase_in_name(ssc_span_name(timeline, span));
            if (*phase == SSC_PHASE_EVAL)
                *SSC_PUSH(timeline->scratch, found) = span;
        }
    }
    return found;
}

/* A step that ends with its optimizer begins wherever the last one ended, so it can give way. */
static bool makes_room(const ssc_timeline *timeline, const ssc_instants *training, ssc_marker *next,
                       ssc_interval time)
{
    if (timeline->marked_by == SSC_MARKED_BY_OPTIMIZER && time.end_ns < next->time.end_ns &&
        !ssc_count_within(training, (ssc_interval){next->time.start_ns, time.start_ns}))
        next->time.start_ns = ssc_max(next->time.start_ns, time.end_ns);
    return time.end_ns <= next->time.start_ns;
}

void ssc_mark_evaluation(ssc_timeline *timeline)
{
    ssc_instants training = {0};
    ssc_span_list spans = list_evaluations(timeline, &training);
    if (spans.count == 0)
        return;
    ssc_instants issues = ssc_list_issues(timeline);
    ssc_markers all = {0};
    ssc_marker *next = timeline->markers.at, *end = next + timeline->markers.count;
    SSC_EACH(span, spans) {
        ssc_interval time = (*span)->time;
        for (; next < end && next->time.end_ns <= time.start_ns; next++)
            *SSC_PUSH(timeline->scratch, all) = *next;
        int64_t number = all.count ? SSC_LAST(all).number : timeline->markers.at[0].number;
        if (ssc_count_within(&issues, time) &&
            (next == end || makes_room(timeline, &training, next, time)))
            *SSC_PUSH(timeline->scratch, all) = (ssc_marker){time, number, SSC_PHASE_EVAL};
    }
    for (; next < end; next++)
        *SSC_PUSH(timeline->scratch, all) = *next;
    timeline->markers = all;
}
