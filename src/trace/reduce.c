/* Takes a capture through the stages of timeline.h. Spans get their roles from the rules and are
 * sorted; then come links, steps and their parts, and last what the digest keeps of names,
 * communication and segments. */
#include "trace/timeline.h"

/* Gives each span the role of the first rule that matches its name. */
static void classify(ssc_timeline *timeline, ssc_spans *spans, ssc_rule_scope scope,
                     const ssc_rule **rule_of_name)
{
    bool *looked_up = SSC_NEW(timeline->scratch, bool, timeline->capture->names.entries.count);
    SSC_EACH(span, *spans) {
        if (!looked_up[span->name]) {
            looked_up[span->name] = true;
            rule_of_name[span->name] =
                ssc_find_rule(timeline->options->rules, scope, ssc_span_name(timeline, span));
        }
        if (rule_of_name[span->name])
            span->role = rule_of_name[span->name]->role;
    }
}

/* The call that launched a label has not lost its work, so it becomes a label too. */
static void drop_labels(ssc_capture *capture)
{
    ssc_map dropped_links = {.arena = capture->arena};
    size_t kept = 0;
    SSC_EACH(span, capture->work) {
        if (span->role < SSC_ROLE_LABEL)
            capture->work.at[kept++] = *span;
        else if (span->link != SSC_UNKNOWN)
            ssc_map_at(&dropped_links, span->link);
    }
    capture->work.count = kept;
    for (size_t i = 0; dropped_links.count && i < capture->calls.count; i++) {
        ssc_span *call = &capture->calls.at[i];
        if (call->role == SSC_ROLE_LAUNCH && ssc_map_find(&dropped_links, call->link))
            call->role = SSC_ROLE_LABEL;
    }
}

static void normalise(ssc_timeline *timeline)
{
    ssc_capture *capture = timeline->capture;
    size_t name_count = capture->names.entries.count;
    timeline->host_rule = SSC_NEW(timeline->scratch, const ssc_rule *, name_count);
    timeline->device_rule = SSC_NEW(timeline->scratch, const ssc_rule *, name_count);
    classify(timeline, &capture->host, SSC_ON_HOST, timeline->host_rule);
    classify(timeline, &capture->calls, SSC_ON_HOST, timeline->host_rule);
    classify(timeline, &capture->work, SSC_ON_DEVICE, timeline->device_rule);
    drop_labels(capture);
    ssc_sort_spans(timeline, &capture->host);
    ssc_sort_spans(timeline, &capture->calls);
    ssc_sort_spans(timeline, &capture->work);
    SSC_SORT_BY_TIME(timeline->scratch, capture->stack_spans);
    SSC_SORT_BY_TIME(timeline->scratch, capture->shaped_calls);
    SSC_SORT_BY_TIME(timeline->scratch, capture->markers);
    ssc_set_bad_times_aside(timeline);
}

/* A trace that lost its device records must not pass for a job that has no device. */
static bool runs_on_host(const ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    if (capture->work.count || timeline->lost_links.count)
        return false;
    SSC_EACH(call, capture->calls)
        if (call->role == SSC_ROLE_LAUNCH)
            return false;
    if (capture->expects_device)
        return false;
    SSC_EACH(span, capture->host)
        if (ssc_role_computes(span->role) || span->role == SSC_ROLE_COMM)
            return true;
    return false;
}

static void digest_events(ssc_timeline *timeline)
{
    timeline->runs_on_host = runs_on_host(timeline);
    ssc_link_work_to_calls(timeline);
    ssc_link_host_comms(timeline);
    ssc_find_markers(timeline);
    ssc_find_periods(timeline);
    ssc_draw_windows(timeline);
    ssc_read_batches(timeline);
    ssc_judge_steps(timeline);
    if (timeline->runs_on_host)
        ssc_find_host_compute(timeline);
    ssc_list_comms(timeline);
    ssc_sweep(timeline);
    ssc_explain_idle(timeline);
    ssc_warn_of_lone_kernels(timeline);
    ssc_remark_on_steps(timeline->scratch, &timeline->digest->steps, false);
    ssc_add_up_names(timeline);
    ssc_digest_code(timeline);
    ssc_find_segments(timeline);
    ssc_weigh_kernels(timeline);
    ssc_digest_input(timeline);
}

/* Without a timeline the steps are laid end to end, which gives them durations and no more. */
static void digest_reported_steps(ssc_timeline *timeline)
{
    int64_t end_ns = 0;
    SSC_EACH(reported, timeline->capture->reported_steps) {
        ssc_step step = {.marker = SSC_NO_TIME,
                         .local_step = reported->number,
                         .phase = SSC_PHASE_TRAIN,
                         .compute_ns = reported->compute_ns,
                         .copy_ns = reported->copy_ns,
                         .idle_ns = reported->idle_ns,
                         .matrix_elements = NAN,
                         .hidden_comm_ns = reported->hidden_comm_ns};
        memcpy(step.wait_ns, reported->wait_ns, sizeof step.wait_ns);
        step.window.start_ns = end_ns;
        end_ns += step.compute_ns + ssc_step_wait_ns(&step) + step.copy_ns + step.idle_ns;
        step.window.end_ns = end_ns;
        *SSC_PUSH(timeline->arena, timeline->digest->steps) = step;
    }
    timeline->digest->has_steps = true;
    timeline->digest->step_origin = ssc_keep(timeline->arena, timeline->capture->marker_origin);
}

static int64_t checked_base_ns(const ssc_timeline *timeline)
{
    int64_t base_ns = timeline->capture->base_ns;
    if (base_ns >= 0 &&
        ssc_has_time(ssc_checked_interval(ssc_add_capped(base_ns, timeline->extent.end_ns), 0)))
        return base_ns;
    ssc_warn(timeline->notes, "base_time_ignored", 1,
             "the base time would put the events outside the calendar; it was ignored");
    return 0;
}

static void add_base(ssc_digest *digest, int64_t base_ns)
{
    SSC_EACH(step, digest->steps) {
        step->window = ssc_shift(step->window, base_ns);
        if (ssc_has_time(step->marker))
            step->marker = ssc_shift(step->marker, base_ns);
    }
    SSC_EACH(comm, digest->comms)
        comm->time = ssc_shift(comm->time, base_ns);
    SSC_EACH(odd, digest->code.odd_steps)
        odd->end_ns += base_ns;
    SSC_EACH(extent, digest->extents)
        extent->time = ssc_shift(extent->time, base_ns);
}

static void report_absurd_sizes(const ssc_capture *capture)
{
    int64_t count = capture->who.rank >= SSC_MOST_RANKS;
    count += capture->who.world_size > SSC_MOST_RANKS;
    SSC_EACH(group, capture->groups)
        count += group->members.passes_limit;
    ssc_warn(capture->notes, "limit_passed", count,
             "a rank, world size or group is past the limit of %d ranks, and was taken as unknown",
             SSC_MOST_RANKS);
}

static void keep_identity(ssc_arena *arena, const ssc_capture *capture, ssc_digest *digest)
{
    ssc_identity *who = &digest->who;
    *who = capture->who;
    who->host = ssc_keep(arena, who->host && *who->host ? who->host : NULL);
    who->device = ssc_keep(arena, who->device && *who->device ? who->device : NULL);
    who->recording = ssc_keep(arena, who->recording);
    report_absurd_sizes(capture);
    if (!ssc_is_rank(who->rank))
        who->rank = SSC_UNKNOWN;
    if (who->world_size < 1 || who->world_size > SSC_MOST_RANKS)
        who->world_size = SSC_UNKNOWN;
    SSC_EACH(original, capture->groups) {
        ssc_group_info group = *original;
        group.name = ssc_keep(arena, group.name);
        group.description = ssc_keep(arena, group.description);
        if (group.members.listed.count)
            group.members.listed.at =
                memcpy(SSC_NEW(arena, int32_t, group.members.size), group.members.listed.at,
                       group.members.size * sizeof(int32_t));
        *SSC_PUSH(arena, digest->groups) = group;
    }
}

ssc_digest *ssc_digest_capture(ssc_arena *arena, ssc_capture *capture,
                               const ssc_digest_options *options)
{
    ssc_digest *digest = SSC_NEW(arena, ssc_digest, 1);
    ssc_timeline timeline = {.scratch = capture->arena,
                             .arena = arena,
                             .capture = capture,
                             .notes = capture->notes,
                             .options = options,
                             .digest = digest};
    normalise(&timeline);
    digest->source = capture->notes->source;
    digest->file = SSC_NONE;
    digest->extent = SSC_NO_TIME;
    digest->event_count =
        capture->host.count + capture->calls.count + capture->work.count + capture->markers.count;
    digest->has_timeline = digest->event_count > 0;
    digest->has_device_work = capture->work.count > 0;
    digest->waits_are_gaps = capture->waits_are_gaps;
    if (digest->has_timeline) {
        digest_events(&timeline);
        capture->base_ns = checked_base_ns(&timeline);
        add_base(digest, capture->base_ns);
        digest->extent = ssc_shift(timeline.extent, capture->base_ns);
    } else if (capture->reported_steps.count) {
        digest_reported_steps(&timeline);
    } else {
        return NULL;
    }
    keep_identity(arena, capture, digest);
    if (options->on_timeline)
        options->on_timeline(options->context, &timeline);
    return digest;
}
