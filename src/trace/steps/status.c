/* Decides which steps can be trusted, and their phase. Missing records must never read as idle.
 *
 * A step is incomplete if launches in it have no work on record, or if the file was cut and it has
 * less work than its like. The last is a stub if the profiler only caught its beginning. */
#include "base/stats.h"
#include "base/words.h"
#include "trace/timeline.h"

/* A step that lost records still counts if it has this share of the usual number. */
#define COMPLETE_SHARE 0.99
/* A last step without work is a stub below this share of the usual length. */
#define STUB_SHARE 0.1
/* First work that stays queued for this share of its step had other work ahead of it. */
#define QUEUED_SHARE 0.125

typedef struct {
    uint32_t operators, lost_launches;
    ssc_phase named_phase; /* by its longest annotation that names one */
    int64_t named_ns;
    int64_t first_queued_ns; /* how long its first work, once launched, waited within the window */
    bool has_backward, has_optimizer, has_input;
} step_facts;

/* Lightning writes "...validation_step" inside a plain ProfilerStep. */
static void read_label(const ssc_timeline *timeline, const ssc_span *label, const ssc_step *step,
                       step_facts *facts)
{
    int64_t length_ns = ssc_length_ns(label->time);
    if (length_ns <= ssc_max(facts->named_ns, ssc_step_duration_ns(step) / 10))
        return;
    ssc_phase phase = ssc_phase_in_name(ssc_span_name(timeline, label));
    if (phase != SSC_PHASE_UNSTATED) {
        facts->named_phase = phase;
        facts->named_ns = length_ns;
    }
}

static void count_host(const ssc_timeline *timeline, step_facts *facts)
{
    SSC_EACH(span, timeline->capture->host) {
        uint32_t step = ssc_step_marked_at(timeline, span->time.start_ns);
        if (step == SSC_NONE || ssc_feeds_input(timeline, span))
            continue;
        facts[step].operators += ssc_role_computes(span->role);
        facts[step].has_backward |= span->role == SSC_ROLE_BACKWARD;
        facts[step].has_optimizer |= span->role == SSC_ROLE_OPTIMIZER;
        facts[step].has_input |= span->role == SSC_ROLE_INPUT;
        if (span->role == SSC_ROLE_LABEL)
            read_label(timeline, span, &timeline->digest->steps.at[step], &facts[step]);
    }
}

/* Launches from this one on were still queued when a capture without steps ended: the device was
 * recorded to the end, so no time is missing. */
static size_t first_still_queued(const ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    size_t first = capture->calls.count;
    if (timeline->digest->has_steps || capture->work.count == 0)
        return first;
    ssc_interval recorded = {timeline->extent.start_ns, SSC_LAST(capture->work).time.end_ns};
    if ((double)ssc_length_ns(recorded) < COMPLETE_SHARE * (double)ssc_length_ns(timeline->extent))
        return first;
    while (first && !timeline->call_facts[first - 1].has_work &&
           !timeline->call_facts[first - 1].has_lost_work)
        first--;
    return first ? first : capture->calls.count;
}

static void count_work(ssc_step *step, const ssc_span *work)
{
    int64_t tail_ns = ssc_max(0, step->window.end_ns - work->time.end_ns);
    step->tail_ns = step->work_count++ ? ssc_min(step->tail_ns, tail_ns) : tail_ns;
    if (ssc_role_computes(work->role) && !work->is_fold)
        step->longest_compute_ns = ssc_max(step->longest_compute_ns, ssc_length_ns(work->time));
}

static void count_device(const ssc_timeline *timeline, step_facts *facts)
{
    const ssc_capture *capture = timeline->capture;
    ssc_step *steps = timeline->digest->steps.at;
    for (size_t i = 0; i < capture->work.count; i++) {
        uint32_t step = timeline->step_of_work[i], call = timeline->call_of_work[i];
        if (step == SSC_NONE)
            continue;
        count_work(&steps[step], &capture->work.at[i]);
        if (steps[step].work_count == 1 && call != SSC_NONE)
            facts[step].first_queued_ns =
                capture->work.at[i].time.start_ns -
                ssc_max(steps[step].window.start_ns, capture->calls.at[call].time.end_ns);
    }
    size_t first_queued = first_still_queued(timeline);
    for (size_t i = 0; i < capture->calls.count; i++) {
        const ssc_call_facts *call = &timeline->call_facts[i];
        bool is_lost = call->has_lost_work ||
                       (capture->calls.at[i].role == SSC_ROLE_LAUNCH && !call->has_work);
        uint32_t step = is_lost ? ssc_step_of_call(timeline, i) : SSC_NONE;
        if (is_lost && i >= first_queued) {
            ssc_note(timeline->notes, "launched_at_end", 1,
                     "the last launches had not run when the capture ended");
        } else if (step != SSC_NONE) {
            timeline->lost_launches[step] = ++facts[step].lost_launches;
            if (capture->work.count)
                ssc_warn(timeline->notes, "launch_without_work", 1,
                         "launches have no usable record on the device");
        }
    }
}

/* Closing the profiler just after a step leaves the beginning of the next. */
static bool ends_in_stub(const ssc_timeline *timeline, const step_facts *facts)
{
    size_t last = timeline->digest->steps.count - 1;
    const step_facts *its = &facts[last];
    if (last == 0 || timeline->digest->steps.at[last].work_count || its->lost_launches)
        return false;
    ssc_sample lengths = {0};
    for (size_t i = 0; i < last; i++)
        ssc_sample_add(timeline->scratch, &lengths,
                       (double)ssc_step_duration_ns(&timeline->digest->steps.at[i]));
    bool found_no_batch = its->has_input && its->operators == 0 && facts[last - 1].operators;
    ssc_interval marker = timeline->digest->steps.at[last].marker;
    return found_no_batch ||
           (double)ssc_length_ns(ssc_has_time(marker) ? marker : timeline->periods.at[last]) <
               STUB_SHARE * ssc_median(&lengths);
}

/* How much work a step should have. */
typedef struct {
    double usual_count; /* among those that lost no launch; NAN if there is none */
    uint32_t largest_count;
    ssc_map steps_by_count; /* how many steps have each count */
} work_norm;

static work_norm find_norm(const ssc_timeline *timeline, const step_facts *facts)
{
    work_norm norm = {.steps_by_count = {.arena = timeline->scratch}};
    ssc_sample counts = {0};
    for (size_t i = 0; i < timeline->digest->steps.count; i++) {
        uint32_t count = timeline->digest->steps.at[i].work_count;
        uint32_t *alike = ssc_map_at(&norm.steps_by_count, count);
        *alike = *alike == SSC_NONE ? 1 : *alike + 1;
        norm.largest_count = count > norm.largest_count ? count : norm.largest_count;
        if (count && !facts[i].lost_launches)
            ssc_sample_add(timeline->scratch, &counts, count);
    }
    norm.usual_count = ssc_median(&counts);
    return norm;
}

/* CUPTI's buffers are filed out of order, so a cut may take work, with its launches, from any step.
 * A step is whole if another has just as much, or if none has more and its neighbours have some. */
static bool survived_cut(const ssc_digest *digest, size_t index, const work_norm *norm)
{
    const ssc_step *step = &digest->steps.at[index];
    if (ssc_map_get(&norm->steps_by_count, step->work_count) > 1)
        return true;
    return step->work_count == norm->largest_count && (index == 0 || step[-1].work_count) &&
           index + 1 < digest->steps.count && step[1].work_count;
}

/* Where the host runs ahead, work that the step before has lost ran in this one's window. */
static bool waited_for_lost_work(const ssc_step *step, const step_facts *facts)
{
    return step[-1].status == SSC_STEP_INCOMPLETE && facts->first_queued_ns > SSC_MS &&
           (double)facts->first_queued_ns > QUEUED_SHARE * (double)ssc_step_duration_ns(step);
}

static bool is_incomplete(const ssc_timeline *timeline, size_t index, const step_facts *facts,
                          const work_norm *norm)
{
    const ssc_step *step = &timeline->digest->steps.at[index];
    bool is_cut = timeline->capture->is_cut;
    /* Host events are filed thread by thread, so a cut among them may touch any step. */
    if (timeline->runs_on_host)
        return is_cut;
    double count = step->work_count;
    if (count == 0 || (is_cut && !survived_cut(timeline->digest, index, norm)) ||
        (index > 0 && waited_for_lost_work(step, facts)))
        return true;
    double expected = isnan(norm->usual_count) ? count + facts->lost_launches : norm->usual_count;
    return facts->lost_launches && count < COMPLETE_SHARE * expected;
}

static void set_statuses(ssc_timeline *timeline, const step_facts *facts)
{
    ssc_digest *digest = timeline->digest;
    if (ends_in_stub(timeline, facts)) {
        SSC_LAST(digest->steps).status = SSC_STEP_STUB;
        ssc_warn(timeline->notes, "stub_step", 1,
                 "the last step did no work: the profiler was closing. It is left out of the "
                 "statistics");
    }
    work_norm norm = find_norm(timeline, facts);
    ssc_numbers incomplete = {0};
    for (size_t i = 0; i < digest->steps.count; i++) {
        ssc_step *step = &digest->steps.at[i];
        if (step->status == SSC_STEP_OK && is_incomplete(timeline, i, &facts[i], &norm)) {
            step->status = SSC_STEP_INCOMPLETE;
            *SSC_PUSH(timeline->scratch, incomplete) = step->local_step;
        }
    }
    if (!timeline->runs_on_host && !digest->has_device_work)
        ssc_warn(timeline->notes, "no_device_work", 1,
                 "no device work was recorded, so only the steps' lengths on the host are known. "
                 "Check that the profiler traces the device");
    else if (incomplete.count)
        ssc_warn(timeline->notes, "steps_incomplete", (int64_t)incomplete.count,
                 "records are missing from %s: where that time went is unknown, not idle",
                 ssc_say_list(timeline->scratch, "step", &incomplete));
}

/* Where the recording shows no training at all, the phase stays unstated: it may be the validation
 * of a job whose training is in another file. */
static void set_phases(ssc_timeline *timeline, const step_facts *facts)
{
    bool any_backward = false, any_optimizer = false;
    for (size_t i = 0; i < timeline->digest->steps.count; i++) {
        any_backward |= facts[i].has_backward;
        any_optimizer |= facts[i].has_optimizer;
    }
    for (size_t i = 0; i < timeline->digest->steps.count; i++) {
        ssc_step *step = &timeline->digest->steps.at[i];
        bool is_forward_only =
            step->status == SSC_STEP_OK && !facts[i].has_backward && !facts[i].has_optimizer;
        if (step->phase != SSC_PHASE_UNSTATED)
            continue;
        if (is_forward_only && (any_backward || facts[i].named_phase == SSC_PHASE_EVAL))
            step->phase = SSC_PHASE_EVAL;
        else if (any_backward || any_optimizer)
            step->phase = SSC_PHASE_TRAIN;
    }
}

void ssc_judge_steps(ssc_timeline *timeline)
{
    step_facts *facts = SSC_NEW(timeline->scratch, step_facts, timeline->digest->steps.count);
    timeline->lost_launches = SSC_NEW(timeline->scratch, uint32_t, timeline->digest->steps.count);
    count_host(timeline, facts);
    count_device(timeline, facts);
    set_statuses(timeline, facts);
    set_phases(timeline, facts);
    for (size_t i = 0; timeline->runs_on_host && i < timeline->digest->steps.count; i++)
        timeline->digest->steps.at[i].work_count = facts[i].operators;
}
