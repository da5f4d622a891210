/* Finds the steps among the framework events, and the step that each other event belongs to. Each
 * phase counts its steps separately, so a step is a phase and a number. */
#include "join/stages.h"
#include "rules/rules.h"

#include <inttypes.h>

static void apply_step_marker(ssc_job *job, ssc_arena *scratch)
{
    ssc_system_facts *facts = &job->facts.system;
    const char *pattern = job->settings->step_marker;
    bool *is_in_use = SSC_NEW(scratch, bool, facts->names.entries.count);
    SSC_EACH(event, facts->events)
        is_in_use[event->name] = true;
    const bool *selected = ssc_select_names(scratch, &facts->names, is_in_use, pattern);
    if (!memchr(selected, true, facts->names.entries.count)) {
        ssc_warn(
            &job->notes, "step_marker_not_found", 1,
            "no framework event matches --step-marker '%s'; the default markers were tried instead",
            pattern);
        return;
    }
    SSC_EACH(event, facts->events) {
        if (selected[event->name]) {
            event->role = SSC_EVENT_STEP;
            event->phase = event->phase ? event->phase : SSC_PHASE_TRAIN;
        } else if (event->role == SSC_EVENT_STEP) {
            event->role = SSC_EVENT_OTHER;
        }
    }
}

static void number_by_position(ssc_job *job, ssc_arena *scratch)
{
    ssc_system_facts *facts = &job->facts.system;
    int64_t *next = SSC_NEW(scratch, int64_t, facts->workers.count * SSC_PHASE_COUNT);
    SSC_EACH(event, facts->events) {
        if (event->role != SSC_EVENT_STEP)
            continue;
        int64_t *number = &next[(size_t)event->worker * SSC_PHASE_COUNT + event->phase];
        ssc_note(&job->notes, "step_number_assumed", event->number == SSC_UNKNOWN,
                 "steps without a number were numbered after the previous step");
        event->number = ssc_known_or(event->number, *number);
        *number = ssc_add_capped(event->number, 1);
    }
}

/* For each phase, the steps by number. The unstated phase has the numbers that no step holds. */
typedef struct {
    ssc_map of_phase[SSC_PHASE_COUNT];
} step_index;

/* Events are in order of time, so the steps come out in order too. */
static void span_steps(ssc_arena *arena, ssc_system_facts *facts, step_index *index)
{
    SSC_EACH(event, facts->events) {
        if (event->role != SSC_EVENT_STEP)
            continue;
        uint32_t *step = ssc_map_at(&index->of_phase[event->phase], event->number);
        if (*step == SSC_NONE) {
            *step = facts->step_key_count++;
            *SSC_PUSH(arena, facts->steps) =
                (ssc_framework_step){event->time, event->number, event->phase};
        }
        event->step = *step;
        facts->steps.at[*step].time = ssc_hull(facts->steps.at[*step].time, event->time);
    }
}

static bool holds(const ssc_system_facts *facts, uint32_t step, int64_t time_ns)
{
    return step < facts->steps.count && facts->steps.at[step].time.start_ns <= time_ns &&
           time_ns < facts->steps.at[step].time.end_ns;
}

static uint32_t step_of_numbered(ssc_system_facts *facts, step_index *index,
                                 const ssc_framework_event *event)
{
    uint32_t earliest = SSC_NONE;
    for (int phase = SSC_PHASE_TRAIN; phase < SSC_PHASE_COUNT; phase++) {
        uint32_t step = ssc_map_get(&index->of_phase[phase], event->number);
        if (step < earliest && holds(facts, step, event->time.start_ns))
            earliest = step;
    }
    if (earliest != SSC_NONE)
        return earliest;
    uint32_t *key = ssc_map_at(&index->of_phase[SSC_PHASE_UNSTATED], event->number);
    if (*key == SSC_NONE)
        *key = facts->step_key_count++;
    return *key;
}

/* Returns how many lie outside all steps. */
static int64_t place_events(ssc_system_facts *facts, step_index *index)
{
    int64_t outside_count = 0;
    uint32_t unfinished = 0; /* the earliest step that has not ended */
    SSC_EACH(event, facts->events) {
        int64_t start_ns = event->time.start_ns;
        if (event->role == SSC_EVENT_STEP)
            continue;
        while (unfinished < facts->steps.count &&
               facts->steps.at[unfinished].time.end_ns <= start_ns)
            unfinished++;
        event->step = event->number != SSC_UNKNOWN         ? step_of_numbered(facts, index, event)
                      : holds(facts, unfinished, start_ns) ? unfinished
                                                           : SSC_NONE;
        outside_count += event->step == SSC_NONE;
    }
    return outside_count;
}

void ssc_find_framework_steps(ssc_job *job)
{
    ssc_system_facts *facts = &job->facts.system;
    if (facts->events.count == 0)
        return;
    ssc_arena *scratch = ssc_arena_child(job->arena);
    if (job->settings->step_marker)
        apply_step_marker(job, scratch);
    number_by_position(job, scratch);
    step_index index;
    for (int phase = 0; phase < SSC_PHASE_COUNT; phase++)
        index.of_phase[phase] = (ssc_map){.arena = scratch};
    span_steps(job->arena, facts, &index);
    int64_t outside_count = place_events(facts, &index);
    ssc_note(&job->notes, "events_outside_steps", outside_count,
             "step statistics leave out the framework events that lie in no step: %" PRId64
             " of %zu",
             outside_count, facts->events.count);
    ssc_arena_free(scratch);
}
