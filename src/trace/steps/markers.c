/* Finds what marks the steps. The first of these that the capture has decides: the user's pattern,
 * the format's own markers, annotations that a rule knows, a repeated annotation that is called a
 * step, the optimizer, the format's guess, and a counted annotation of any other name. Failing all
 * those, the whole capture is one span. */
#include "base/number.h"
#include "rules/rules.h"
#include "trace/steps/series.h"

/* ---- Evaluation between two steps becomes a step of its own ---- */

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

static void mark_evaluation(ssc_timeline *timeline, ssc_arena *arena)
{
    ssc_instants training = {0};
    ssc_span_list spans = list_evaluations(timeline, &training);
    if (spans.count == 0)
        return;
    ssc_instants issues = ssc_list_issues(timeline, arena);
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

/* A lone marker that holds this many iterations is that of a profiler that was not told of steps.
 */
enum { FEWEST_ENCLOSED = 4 };

/* Markers arrive in order of start. One inside another is dropped; a small overhang, which
 * rounding to microseconds leaves, is not. */
static void add_marker(ssc_timeline *timeline, ssc_marker marker)
{
    const ssc_marker *last = timeline->markers.count ? &SSC_LAST(timeline->markers) : NULL;
    if (last && marker.time.end_ns <= last->time.end_ns && marker.time.start_ns < last->time.end_ns)
        ssc_note(timeline->notes, "step_marker_nested", 1,
                 "step markers inside other step markers were ignored");
    else
        *SSC_PUSH(timeline->scratch, timeline->markers) = marker;
}

static void report_guess(ssc_timeline *timeline)
{
    ssc_warn(timeline->notes, "steps_inferred", 1, "no step markers: steps were inferred from %s",
             timeline->digest->step_origin);
}

/* ---- Annotations ---- */

/* The last number in which the two names differ, so 12 in "Step 12/100" and "epoch 3 step 12". If
 * none does, the number that ends the name. */
static int64_t counter_in(const char *name, const char *other)
{
    ssc_str ours = ssc_str_of(name), theirs = ssc_str_of(other);
    int64_t counter = SSC_UNKNOWN, last = SSC_UNKNOWN;
    for (int64_t number; (number = ssc_take_digits(&ours)) != SSC_UNKNOWN; last = number)
        counter = number != ssc_take_digits(&theirs) ? number : counter;
    return ssc_known_or(counter, *name && ssc_is_digit(name[strlen(name) - 1]) ? last : counter);
}

static bool take_spans(ssc_timeline *timeline, ssc_span_list spans)
{
    if (spans.count == 0)
        return false;
    const char *first = ssc_span_name(timeline, spans.at[0]);
    bool names_differ = false;
    for (size_t i = 0; i < spans.count; i++) {
        ssc_span *span = spans.at[i];
        const char *name = ssc_span_name(timeline, span);
        const char *neighbour = ssc_span_name(timeline, spans.at[i ? i - 1 : spans.count > 1]);
        names_differ |= name != first;
        add_marker(timeline, ssc_serves(timeline, span)
                                 ? (ssc_marker){span->time, SSC_UNKNOWN, SSC_PHASE_PREDICT}
                                 : (ssc_marker){span->time, counter_in(name, neighbour),
                                                ssc_phase_in_name(name)});
        if (ssc_role_computes(span->role))
            span->role = SSC_ROLE_STEP;
    }
    const char *shown = names_differ ? ssc_pattern_of_name(timeline->scratch, first) : first;
    timeline->digest->step_origin =
        ssc_format(timeline->arena, "the annotation %.*s", (int)strcspn(shown, "#"), shown);
    return true;
}

static bool take_users(ssc_timeline *timeline)
{
    const char *pattern = timeline->options->step_marker;
    if (!pattern)
        return false;
    const ssc_names *names = &timeline->capture->names;
    bool *is_on_host = SSC_NEW(timeline->scratch, bool, names->entries.count);
    SSC_EACH(span, timeline->capture->host)
        is_on_host[span->name] = true;
    const bool *is_selected = ssc_select_names(timeline->scratch, names, is_on_host, pattern);
    ssc_span_list spans = {0};
    SSC_EACH(span, timeline->capture->host)
        if (is_selected[span->name])
            *SSC_PUSH(timeline->scratch, spans) = span;
    ssc_warn(timeline->notes, "step_marker_not_found", spans.count == 0,
             "no host event matches --step-marker '%s'; the default markers were tried instead",
             pattern);
    return take_spans(timeline, spans);
}

static bool take_known(ssc_timeline *timeline, ssc_arena *arena)
{
    ssc_span_list spans = {0};
    SSC_EACH(span, timeline->capture->host)
        if (span->role == SSC_ROLE_STEP)
            *SSC_PUSH(timeline->scratch, spans) = span;
    if (spans.count == 1) {
        ssc_instants issues = ssc_list_issues(timeline, arena);
        ssc_iterations iterations = ssc_find_iterations(timeline, &issues);
        if (ssc_count_within(&iterations.ends, spans.at[0]->time) >= FEWEST_ENCLOSED)
            return false;
    }
    /* A server never tells the profiler of its steps, so one ProfilerStep may hold them all. */
    if (spans.count > 2 && spans.at[0]->time.end_ns >= SSC_LAST(spans)->time.end_ns &&
        spans.at[1]->time.end_ns <= SSC_LAST(spans)->time.start_ns &&
        ssc_serves(timeline, spans.at[1])) {
        spans.at++;
        spans.count--;
    }
    return take_spans(timeline, spans);
}

/* ---- The optimizer ---- */

static bool take_iterations(ssc_timeline *timeline, const ssc_iterations *iterations)
{
    if (iterations->ends.count < 2)
        return false;
    int64_t start_ns = timeline->extent.start_ns;
    SSC_EACH(end_ns, iterations->ends) {
        add_marker(timeline, (ssc_marker){{start_ns, *end_ns}, SSC_UNKNOWN, SSC_PHASE_TRAIN});
        start_ns = *end_ns;
    }
    timeline->marked_by = SSC_MARKED_BY_OPTIMIZER;
    timeline->digest->step_origin = ssc_format(timeline->arena, "the ends of %s",
                                               ssc_span_name(timeline, iterations->optimizer));
    report_guess(timeline);
    return true;
}

/* A counter that starts anew with each iteration counts its parts: microbatches, or tokens. */
static bool counts_parts(const ssc_timeline *timeline, const ssc_span_list *spans,
                         const ssc_iterations *iterations)
{
    size_t restarts = 0, crossings = 0;
    for (size_t i = 1; i < spans->count; i++) {
        const ssc_span *earlier = spans->at[i - 1], *later = spans->at[i];
        const char *before = ssc_span_name(timeline, earlier),
                   *name = ssc_span_name(timeline, later);
        if (!ssc_count_within(&iterations->ends,
                              (ssc_interval){earlier->time.start_ns + 1, later->time.start_ns + 1}))
            continue;
        crossings++;
        restarts += counter_in(name, before) < counter_in(before, name);
    }
    return 2 * restarts > crossings;
}

/* ---- The rest ---- */

static bool take_formats(ssc_timeline *timeline, bool accept_guess)
{
    const ssc_capture *capture = timeline->capture;
    if (capture->markers.count == 0 || (capture->markers_are_guessed && !accept_guess))
        return false;
    SSC_EACH(marker, capture->markers)
        add_marker(timeline, *marker);
    timeline->markers_are_windows = capture->markers_are_windows;
    timeline->digest->step_origin = ssc_keep(timeline->arena, capture->marker_origin);
    if (capture->markers_are_guessed)
        report_guess(timeline);
    return true;
}

static void take_whole_capture(ssc_timeline *timeline, const char *hint)
{
    add_marker(timeline, (ssc_marker){timeline->extent, SSC_UNKNOWN, SSC_PHASE_GLOBAL});
    timeline->markers_are_windows = true;
    timeline->digest->step_origin = "the whole capture";
    ssc_warn(timeline->notes, "steps_not_marked", 1,
             "no step markers: the whole capture is one span. Name an annotation with "
             "--step-marker%s",
             hint ? ssc_format(timeline->scratch, ", such as '%s'", hint) : "");
}

static bool take_unmarked(ssc_timeline *timeline, ssc_arena *arena)
{
    ssc_instants issues = ssc_list_issues(timeline, arena);
    ssc_series_choice series = ssc_choose_series(timeline, &issues);
    ssc_iterations iterations = ssc_find_iterations(timeline, &issues);
    if (counts_parts(timeline, &series.named, &iterations))
        series.named.count = 0;
    if (take_spans(timeline, series.named) || take_iterations(timeline, &iterations) ||
        take_formats(timeline, true))
        return true;
    if (take_spans(timeline, series.counted)) {
        report_guess(timeline);
        return true;
    }
    take_whole_capture(timeline, series.hint);
    return false;
}

/* Numbers that are missing or stand still, as in "step_bs16", say nothing: count instead. */
static void number_markers(ssc_markers *markers)
{
    bool move = true;
    for (size_t i = 0; i < markers->count; i++)
        move &= markers->at[i].number != SSC_UNKNOWN &&
                (i == 0 || markers->at[i].number != markers->at[i - 1].number ||
                 markers->at[i].phase != markers->at[i - 1].phase);
    for (size_t i = 0; !move && i < markers->count; i++)
        markers->at[i].number = (int64_t)i;
}

void ssc_find_markers(ssc_timeline *timeline)
{
    ssc_arena *arena = ssc_arena_child(timeline->scratch);
    if (take_users(timeline))
        timeline->marked_by = SSC_MARKED_BY_USER;
    timeline->digest->has_steps = timeline->marked_by == SSC_MARKED_BY_USER ||
                                  take_formats(timeline, false) || take_known(timeline, arena) ||
                                  take_unmarked(timeline, arena);
    number_markers(&timeline->markers);
    if (timeline->digest->has_steps && !timeline->markers_are_windows)
        mark_evaluation(timeline, arena);
    ssc_arena_free(arena);
}
