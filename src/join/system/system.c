/* Joins the system facts. Unless there are traces, which say more about the same processes, the
 * workers that recorded steps become the job's ranks. */
#include "join/stages.h"

static ssc_digest *new_digest(ssc_job *job, const ssc_framework_worker *worker)
{
    const char *marker = job->settings->step_marker;
    ssc_digest *digest = SSC_NEW(job->arena, ssc_digest, 1);
    *digest = (ssc_digest){.who = {.format = job->facts.system.format,
                                   .host = worker->host,
                                   .world_size = SSC_UNKNOWN,
                                   .process_id = worker->number,
                                   .device_index = SSC_UNKNOWN},
                           .source = worker->source,
                           .file = SSC_NONE,
                           .extent = SSC_NO_TIME,
                           .step_origin = marker ? "the selected events" : "its step events",
                           .has_steps = true,
                           .has_timeline = true};
    return digest;
}

/* Nothing says what the device did, so the parts are unknown. */
static void add_step(ssc_arena *arena, ssc_digest *digest, const ssc_framework_event *event)
{
    int64_t earliest_ns = digest->steps.count ? SSC_LAST(digest->steps).window.end_ns : INT64_MIN;
    *SSC_PUSH(arena, digest->steps) =
        (ssc_step){.window = ssc_clip(event->time, (ssc_interval){earliest_ns, INT64_MAX}),
                   .marker = event->time,
                   .local_step = event->number,
                   .phase = event->phase,
                   .matrix_elements = NAN,
                   .status = SSC_STEP_INCOMPLETE};
    digest->extent = ssc_hull(digest->extent, event->time);
    digest->event_count++;
}

/* For each worker; NULL for one without steps. */
static ssc_digest **digest_workers(ssc_job *job)
{
    const ssc_system_facts *facts = &job->facts.system;
    ssc_digest **of_worker = SSC_NEW(job->arena, ssc_digest *, facts->workers.count);
    SSC_EACH(event, facts->events) {
        if (event->role != SSC_EVENT_STEP)
            continue;
        if (!of_worker[event->worker])
            of_worker[event->worker] = new_digest(job, &facts->workers.at[event->worker]);
        add_step(job->arena, of_worker[event->worker], event);
    }
    return of_worker;
}

/* No process has the id 0, so distinct numbers among which there is a 0 are ranks. */
static bool numbers_are_ranks(ssc_job *job, ssc_digest *const *of_worker)
{
    ssc_map seen = {.arena = job->arena};
    for (size_t i = 0; i < job->facts.system.workers.count; i++) {
        int64_t number = job->facts.system.workers.at[i].number;
        if (!of_worker[i])
            continue;
        if (!ssc_is_rank(number) || ssc_map_find(&seen, number))
            return false;
        ssc_map_at(&seen, number);
    }
    return ssc_map_find(&seen, 0) != NULL;
}

static void add_ranks(ssc_job *job, ssc_digests *digests)
{
    ssc_system_facts *facts = &job->facts.system;
    ssc_digest **of_worker = digest_workers(job);
    bool are_stated = numbers_are_ranks(job, of_worker);
    for (size_t i = 0; i < facts->workers.count; i++) {
        ssc_framework_worker *worker = &facts->workers.at[i];
        if (!of_worker[i])
            continue;
        worker->rank = of_worker[i]->who.rank =
            are_stated ? worker->number : (int64_t)digests->count;
        *SSC_PUSH(job->arena, *digests) = of_worker[i];
    }
    facts->gives_ranks = true;
    ssc_note(&job->notes, "rank_assumed",
             are_stated || digests->count == 1 ? 0 : (int64_t)digests->count,
             "the workers state no ranks, and were numbered in order of name");
    ssc_note(&job->notes, "parts_not_recorded", 1,
             "these timelines give the length of each step but not its parts; see `stepscope "
             "steps` with --by phase, op or process");
}

ssc_status ssc_join_system(ssc_job *job, ssc_digests *digests, ssc_error *error)
{
    ssc_system_facts *facts = &job->facts.system;
    ssc_join_load(job);
    ssc_join_event_logs(job);
    ssc_find_framework_steps(job);
    if (facts->steps.count && digests->count == 0)
        add_ranks(job, digests);
    else if (facts->steps.count)
        ssc_note(&job->notes, "two_kinds_of_steps", 1,
                 "ranks and their steps come from the traces; job phases and --by phase, op and "
                 "process come from the framework timelines");
    if (facts->events.count || facts->series.count || facts->workers.count == 0)
        return SSC_OK;

    /* One file of a series may hold no event, but here all do. */
    facts->format = NULL;
    if (digests->count || ssc_facts_format(&job->facts))
        return SSC_OK;
    return ssc_fail(error, SSC_EINPUT, "%s: byte 0: nothing to analyse: no event has a usable time",
                    facts->workers.at[0].source);
}
