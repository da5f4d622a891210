/* Finds what marks the steps. The first of these that the capture has decides: the user's pattern,
 * the format's own markers, annotations that a rule knows, a repeated annotation that is called a
 * step, the optimizer, the format's guess, and a counted annotation of any other name. Failing all
 * those, the whole capture is one span. */
#include "base/number.h"
#include "rank/pattern.h"
#include "rank/series.h"

/* Optimizers with less than this share of an iteration's work between them end one iteration. */
#define NEGLIGIBLE_SHARE 0.1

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

/* The steps of vLLM and SGLang are named after their batch, whose numbers count nothing. */
static bool serves(const ssc_timeline *timeline, const ssc_span *span)
{
    const ssc_rule *rule = timeline->host_rule[span->name];
    return rule && rule->role == SSC_ROLE_STEP && rule->phase == SSC_PHASE_PREDICT;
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
        add_marker(timeline, serves(timeline, span)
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
             "no host event matches --step-marker '%s'; the usual markers were tried instead",
             pattern);
    return take_spans(timeline, spans);
}

static bool take_known(ssc_timeline *timeline)
{
    ssc_span_list spans = {0};
    SSC_EACH(span, timeline->capture->host)
        if (span->role == SSC_ROLE_STEP)
            *SSC_PUSH(timeline->scratch, spans) = span;
    /* A server never tells the profiler of its steps, so one ProfilerStep may hold them all. */
    if (spans.count > 2 && spans.at[0]->time.end_ns >= SSC_LAST(spans)->time.end_ns &&
        spans.at[1]->time.end_ns <= SSC_LAST(spans)->time.start_ns &&
        serves(timeline, spans.at[1])) {
        spans.at++;
        spans.count--;
    }
    return take_spans(timeline, spans);
}

/* ---- The optimizer ---- */

/* Optimizers that run one after another, with next to no work between them. */
typedef struct {
    ssc_interval time;
    size_t first, end; /* in the list of optimizers */
} update;
typedef SSC_VEC(update) update_list;

/* Lightning runs both passes inside the optimizer's span, so a backward pass is the surer sign of
 * a new iteration. Where there is none on record, the work between two optimizers must tell. */
static update_list find_updates(const ssc_timeline *timeline, const ssc_instants *issues,
                                const ssc_span_list *optimizers)
{
    ssc_instants backward = {0};
    SSC_EACH(span, timeline->capture->host)
        if (span->role == SSC_ROLE_BACKWARD)
            *SSC_PUSH(timeline->scratch, backward) = span->time.start_ns;
    size_t *work_before = SSC_NEW(timeline->scratch, size_t, optimizers->count);
    ssc_sample counts = {0};
    int64_t reached_ns = timeline->extent.start_ns;
    for (size_t i = 0; i < optimizers->count; i++) {
        ssc_interval time = optimizers->at[i]->time;
        work_before[i] = backward.count
                             ? ssc_count_within(&backward, (ssc_interval){reached_ns, time.end_ns})
                             : ssc_count_within(issues, (ssc_interval){reached_ns, time.start_ns});
        ssc_sample_add(timeline->scratch, &counts, (double)work_before[i]);
        reached_ns = ssc_max(reached_ns, time.end_ns);
    }
    double least = backward.count ? 1 : NEGLIGIBLE_SHARE * ssc_quantile(&counts, 0.85);
    update_list updates = {0};
    for (size_t i = 0; i < optimizers->count; i++) {
        ssc_interval time = optimizers->at[i]->time;
        if (i == 0 ||
            ((double)work_before[i] >= least && time.end_ns > SSC_LAST(updates).time.end_ns))
            *SSC_PUSH(timeline->scratch, updates) = (update){time, i, i};
        SSC_LAST(updates).time = ssc_hull(SSC_LAST(updates).time, time);
        SSC_LAST(updates).end++;
    }
    return updates;
}

static bool runs_in(const update *each, const ssc_span_list *optimizers, ssc_name name)
{
    for (size_t i = each->first; i < each->end; i++)
        if (optimizers->at[i]->name == name)
            return true;
    return false;
}

/* Some optimizers skip iterations, and a GAN's two take turns. The one that is in the most updates
 * sets the pace; of equals, the one that comes later. */
static const ssc_span *find_pacemaker(const ssc_timeline *timeline, const update_list *updates,
                                      const ssc_span_list *optimizers)
{
    size_t name_count = timeline->capture->names.entries.count;
    size_t *counts = SSC_NEW(timeline->scratch, size_t, name_count);
    const update **latest = SSC_NEW(timeline->scratch, const update *, name_count);
    const ssc_span *best = optimizers->at[0];
    SSC_EACH(each, *updates) {
        for (size_t i = each->first; i < each->end; i++) {
            ssc_name name = optimizers->at[i]->name;
            counts[name] += latest[name] != each;
            latest[name] = each;
            if (counts[name] > counts[best->name] ||
                (counts[name] == counts[best->name] && latest[best->name] != each))
                best = optimizers->at[i];
        }
    }
    return best;
}

static bool take_optimizer(ssc_timeline *timeline, const ssc_instants *issues)
{
    ssc_span_list optimizers = {0};
    SSC_EACH(span, timeline->capture->host)
        if (span->role == SSC_ROLE_OPTIMIZER)
            *SSC_PUSH(timeline->scratch, optimizers) = span;
    if (optimizers.count < 2)
        return false;
    update_list updates = find_updates(timeline, issues, &optimizers);
    const ssc_span *pacemaker = find_pacemaker(timeline, &updates, &optimizers);
    int64_t start_ns = timeline->extent.start_ns;
    SSC_EACH(each, updates) {
        if (runs_in(each, &optimizers, pacemaker->name)) {
            add_marker(timeline,
                       (ssc_marker){{start_ns, each->time.end_ns}, SSC_UNKNOWN, SSC_PHASE_TRAIN});
            start_ns = each->time.end_ns;
        }
    }
    if (timeline->markers.count < 2) {
        timeline->markers.count = 0;
        return false;
    }
    timeline->marked_by = SSC_MARKED_BY_OPTIMIZER;
    timeline->digest->step_origin =
        ssc_format(timeline->arena, "the ends of %s", ssc_span_name(timeline, pacemaker));
    report_guess(timeline);
    return true;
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

static bool take_unmarked(ssc_timeline *timeline)
{
    ssc_instants issues = ssc_list_issues(timeline);
    ssc_series_choice series = ssc_choose_series(timeline, &issues);
    if (take_spans(timeline, series.named) || take_optimizer(timeline, &issues) ||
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
    if (take_users(timeline))
        timeline->marked_by = SSC_MARKED_BY_USER;
    timeline->digest->has_steps = timeline->marked_by == SSC_MARKED_BY_USER ||
                                  take_formats(timeline, false) || take_known(timeline) ||
                                  take_unmarked(timeline);
    number_markers(&timeline->markers);
}
