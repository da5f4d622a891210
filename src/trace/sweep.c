/* Splits each step into its parts. An instant goes to the first that holds of compute,
 * communication, copy, input and compilation, or else is idle. So each part is what its set adds to
 * the union of those before it, and the parts add up by construction. */
#include "trace/timeline.h"

static void gather_sets(ssc_timeline *timeline)
{
    ssc_arena *scratch = timeline->scratch;
    SSC_EACH(work, timeline->capture->work)
        if (work->role != SSC_ROLE_COMM)
            ssc_timeset_add(scratch,
                            work->role == SSC_ROLE_COPY ? &timeline->copy : &timeline->compute,
                            work->time);
    SSC_EACH(comm, timeline->digest->comms)
        ssc_timeset_add(scratch, &timeline->comm, comm->time);
    SSC_EACH(span, timeline->capture->host) {
        if (span->role == SSC_ROLE_COMPILE)
            ssc_timeset_add(scratch, &timeline->compile, span->time);
        if (span->role == SSC_ROLE_INPUT && !ssc_feeds_input(timeline, span)) {
            timeline->digest->records_input = true;
            ssc_timeset_add(scratch, &timeline->input, span->time);
        }
    }
}

static int64_t exposed_ns(ssc_timeset_cursor *compute, ssc_interval time)
{
    return ssc_length_ns(time) - ssc_cursor_within_ns(compute, time);
}

/* Compute has a piece for nearly every kernel, so it is never copied into a union. */
int64_t ssc_computing_or_ns(const ssc_timeline *timeline, const ssc_timeset *others,
                            ssc_interval window)
{
    ssc_timeset_cursor compute = {.set = &timeline->compute};
    int64_t total_ns = ssc_cursor_within_ns(&compute, window);
    for (size_t i = ssc_timeset_seek(others, window.start_ns);
         i < others->count && others->at[i].time.start_ns < window.end_ns; i++)
        total_ns += exposed_ns(&compute, ssc_clip(others->at[i].time, window));
    return total_ns;
}

static void split_steps(ssc_timeline *timeline)
{
    ssc_arena *scratch = timeline->scratch;
    ssc_timeset to_copy = ssc_shared_union(scratch, &timeline->comm, &timeline->copy);
    ssc_timeset to_input = ssc_shared_union(scratch, &to_copy, &timeline->input);
    timeline->other_parts = ssc_shared_union(scratch, &to_input, &timeline->compile);
    SSC_EACH(step, timeline->digest->steps) {
        int64_t to_comm_ns = ssc_computing_or_ns(timeline, &timeline->comm, step->window);
        int64_t busy_ns = ssc_computing_or_ns(timeline, &to_copy, step->window);
        int64_t to_input_ns = ssc_computing_or_ns(timeline, &to_input, step->window);
        int64_t explained_ns = ssc_computing_or_ns(timeline, &timeline->other_parts, step->window);
        step->compute_ns = ssc_timeset_within_ns(&timeline->compute, step->window);
        step->hidden_comm_ns =
            ssc_timeset_within_ns(&timeline->comm, step->window) - (to_comm_ns - step->compute_ns);
        step->copy_ns = busy_ns - to_comm_ns;
        step->input_ns = to_input_ns - busy_ns;
        step->compile_ns = explained_ns - to_input_ns;
        step->idle_ns = ssc_step_duration_ns(step) - explained_ns;
    }
}

/* Entries arrive step by step, and a step has few endpoints. */
static void charge(ssc_timeline *timeline, ssc_endpoint_time entry)
{
    ssc_digest *digest = timeline->digest;
    for (size_t i = digest->endpoint_times.count;
         i-- > 0 && digest->endpoint_times.at[i].step == entry.step;) {
        if (digest->endpoint_times.at[i].endpoint == entry.endpoint) {
            digest->endpoint_times.at[i].exposed_ns += entry.exposed_ns;
            return;
        }
    }
    *SSC_PUSH(timeline->arena, digest->endpoint_times) = entry;
}

static float progress_at(const ssc_timeline *timeline, const ssc_comm *comm)
{
    const ssc_step *step = comm->step != SSC_NONE ? &timeline->digest->steps.at[comm->step] : NULL;
    if (!step || step->compute_ns == 0)
        return 0;
    ssc_interval so_far = {step->window.start_ns, comm->time.start_ns};
    return (float)ssc_timeset_within_ns(&timeline->compute, so_far) / (float)step->compute_ns;
}

/* Where operations overlap, the time goes to the one that started first. */
static void split_comm(ssc_timeline *timeline)
{
    const ssc_digest *digest = timeline->digest;
    ssc_timeset_cursor compute = {.set = &timeline->compute};
    int64_t reached_ns = INT64_MIN;
    SSC_EACH(comm, digest->comms) {
        ssc_interval own = ssc_clip(comm->time, (ssc_interval){reached_ns, INT64_MAX});
        reached_ns = own.end_ns;
        comm->hidden_ns = ssc_cursor_within_ns(&compute, comm->time);
        comm->exposed_ns = exposed_ns(&compute, own);
        comm->progress = progress_at(timeline, comm);
        for (uint32_t step = ssc_first_step_after(timeline, own.start_ns);
             step < digest->steps.count && digest->steps.at[step].window.start_ns < own.end_ns;
             step++)
            charge(timeline,
                   (ssc_endpoint_time){
                       step, comm->endpoint,
                       exposed_ns(&compute, ssc_clip(own, digest->steps.at[step].window))});
    }
}

/* From the device's first work to its last, whatever the steps, and without host communication. */
static ssc_device_totals whole_capture(const ssc_timeline *timeline)
{
    ssc_arena *scratch = ssc_arena_child(timeline->scratch);
    ssc_timeset comm = {0}, to_copy = {0};
    ssc_interval span = SSC_NO_TIME, kernels = SSC_NO_TIME;
    SSC_EACH(work, timeline->capture->work) {
        span = ssc_hull(span, work->time);
        if (work->role != SSC_ROLE_COPY)
            kernels = ssc_hull(kernels, work->time);
        if (work->role != SSC_ROLE_COMPUTE)
            ssc_timeset_add(scratch, &to_copy, work->time);
        if (work->role == SSC_ROLE_COMM)
            ssc_timeset_add(scratch, &comm, work->time);
    }
    if (timeline->capture->span_omits_copies && ssc_has_time(kernels))
        span = kernels;
    int64_t compute_ns = ssc_timeset_within_ns(&timeline->compute, span);
    int64_t to_comm_ns = ssc_computing_or_ns(timeline, &comm, span);
    int64_t busy_ns = ssc_computing_or_ns(timeline, &to_copy, span);
    int64_t comm_ns = ssc_timeset_within_ns(&comm, span);
    ssc_arena_free(scratch);
    return (ssc_device_totals){.span_ns = ssc_length_ns(span),
                               .compute_ns = compute_ns,
                               .exposed_comm_ns = to_comm_ns - compute_ns,
                               .exposed_copy_ns = busy_ns - to_comm_ns,
                               .idle_ns = ssc_length_ns(span) - busy_ns,
                               .comm_ns = comm_ns};
}

/* A compiler runs kernels to choose among them. */
static void move_trials_to_compile(ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    ssc_arena *scratch = ssc_arena_child(timeline->scratch);
    ssc_interval *compiling = SSC_NEW(scratch, ssc_interval, capture->tracks.count);
    bool *is_trial = SSC_NEW(scratch, bool, capture->calls.count);
    size_t next = 0;
    SSC_EACH(call, capture->calls) {
        for (; next < capture->host.count &&
               capture->host.at[next].time.start_ns <= call->time.start_ns;
             next++) {
            const ssc_span *span = &capture->host.at[next];
            if (span->role == SSC_ROLE_COMPILE && span->time.end_ns > compiling[span->track].end_ns)
                compiling[span->track] = span->time;
        }
        is_trial[call - capture->calls.at] =
            ssc_length_ns(ssc_clip(call->time, compiling[call->track])) > 0;
    }
    ssc_timeset trials = {0};
    SSC_EACH(work, capture->work) {
        uint32_t call = timeline->call_of_work[work - capture->work.at];
        if (call != SSC_NONE && is_trial[call] && work->role != SSC_ROLE_COMM &&
            work->role != SSC_ROLE_COPY)
            ssc_timeset_add(scratch, &trials, work->time);
    }
    SSC_EACH(step, timeline->digest->steps) {
        int64_t trials_ns = ssc_timeset_within_ns(&trials, step->window);
        step->compute_ns -= trials_ns;
        step->compile_ns += trials_ns;
    }
    ssc_arena_free(scratch);
}

void ssc_sweep(ssc_timeline *timeline)
{
    gather_sets(timeline);
    split_steps(timeline);
    split_comm(timeline);
    if (timeline->compile.count && timeline->digest->has_device_work)
        move_trials_to_compile(timeline);
    if (timeline->digest->has_device_work)
        timeline->digest->device_time = whole_capture(timeline);
}
