/* Checks that span several columns of a stored file. Each value by itself is checked already. */
#include "digest/record.h"

/* ---- Input pipelines ---- */

/* Going down from the roots must reach every stage once, from its own parent. */
static bool is_forest(ssc_arena *scratch, const ssc_input_pipeline *pipeline)
{
    bool *is_reached = SSC_NEW(scratch, bool, pipeline->stages.count);
    SSC_VEC(uint32_t) reached = {0};
    for (uint32_t i = 0; i < pipeline->stages.count; i++)
        if (pipeline->stages.at[i].parent == SSC_NONE)
            *SSC_PUSH(scratch, reached) = i;
    for (size_t next = 0; next < reached.count; next++) {
        SSC_EACH(child, pipeline->stages.at[reached.at[next]].children) {
            if (is_reached[*child] || pipeline->stages.at[*child].parent != reached.at[next])
                return false;
            is_reached[*child] = true;
            *SSC_PUSH(scratch, reached) = *child;
        }
    }
    return reached.count == pipeline->stages.count && reached.count <= SSC_MOST_STAGES;
}

static bool is_fully_traced(const ssc_input_pipeline *pipeline)
{
    SSC_EACH(stage, pipeline->stages)
        if (stage->calls == SSC_UNKNOWN || stage->busy_ns == SSC_UNKNOWN ||
            stage->wait_ns == SSC_UNKNOWN)
            return false;
    return pipeline->stages.count && pipeline->batch_count != SSC_UNKNOWN &&
           pipeline->wait_ns != SSC_UNKNOWN;
}

static bool are_pipelines_sound(ssc_arena *scratch, const ssc_input_facts *input)
{
    SSC_EACH(pipeline, input->pipelines) {
        bool is_whole = ssc_input_is_sampled(pipeline) ? ssc_is_rank(pipeline->device) &&
                                                             pipeline->source && pipeline->real_path
                                                       : is_fully_traced(pipeline);
        if (!is_whole || !input->format || !is_forest(scratch, pipeline))
            return false;
    }
    return true;
}

/* ---- Memory ---- */

static bool are_bands_whole(const ssc_allocator_list *allocators)
{
    SSC_EACH(allocator, *allocators)
        SSC_EACH(band, allocator->bands)
            if (band->live_bytes.count != allocator->samples.count)
                return false;
    return true;
}

/* ---- Ranks ---- */

static bool are_steps_in_order(const ssc_digest *digest)
{
    for (size_t i = 1; i < digest->steps.count; i++)
        if (digest->steps.at[i].window.start_ns < digest->steps.at[i - 1].window.end_ns)
            return false;
    return true;
}

static bool do_parts_add_up(ssc_arena *scratch, const ssc_digest *digest)
{
    int64_t *sums_ns = SSC_NEW(scratch, int64_t, digest->steps.count);
    SSC_EACH(time, digest->endpoint_times)
        sums_ns[time->step] = ssc_add_capped(sums_ns[time->step], time->exposed_ns);
    SSC_EACH(step, digest->steps) {
        const int64_t parts_ns[] = {step->compute_ns, step->copy_ns, step->input_ns,
                                    step->compile_ns, step->idle_ns};
        int64_t sum_ns = sums_ns[step - digest->steps.at];
        for (size_t part = 0; part < SSC_COUNT(parts_ns); part++)
            sum_ns = ssc_add_capped(sum_ns, parts_ns[part]);
        for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
            sum_ns = ssc_add_capped(sum_ns, step->wait_ns[axis]);
        if (sum_ns != ssc_step_duration_ns(step))
            return false;
    }
    return true;
}

/* Each step has its segments, and they fit in its time. */
static bool do_segments_fit(const ssc_digest *digest)
{
    if (!digest->has_timeline)
        return digest->segments.count == 0 && digest->comms.count == 0;
    size_t next = 0;
    for (size_t index = 0; index < digest->steps.count; index++) {
        size_t first = next;
        int64_t sum_ns = 0;
        for (; next < digest->segments.count && digest->segments.at[next].step == index; next++)
            for (int kind = 0; kind < SSC_WORK_COUNT; kind++)
                sum_ns = ssc_add_capped(sum_ns, digest->segments.at[next].work_ns[kind]);
        if (next == first || sum_ns > ssc_step_duration_ns(&digest->steps.at[index]))
            return false;
    }
    return next == digest->segments.count;
}

static bool are_comms_in_order(const ssc_digest *digest)
{
    for (size_t i = 1; i < digest->comms.count; i++)
        if (digest->comms.at[i].time.start_ns < digest->comms.at[i - 1].time.start_ns)
            return false;
    return true;
}

static bool are_ranks(const ssc_members *members)
{
    if (members->listed.count)
        return members->known && members->listed.count == members->size;
    if (!members->known)
        return true;
    return members->size && members->stride &&
           ssc_is_rank(members->first + (int64_t)members->stride * (members->size - 1));
}

static bool are_totals_sound(const ssc_total_list *totals, bool need_names)
{
    SSC_EACH(total, *totals)
        if (total->hidden_ns > total->total_ns || (need_names && !total->name))
            return false;
    return true;
}

static bool do_parts_fit_wholes(const ssc_digest *digest)
{
    bool fit = digest->launches.shorter_than_call <= digest->launches.count;
    SSC_EACH(step, digest->steps)
        for (int cause = 0; cause < SSC_IDLE_CAUSE_COUNT; cause++)
            fit &= step->idle_by_cause_ns[cause] <= step->idle_ns;
    SSC_EACH(comm, digest->comms)
        fit &= ssc_add_capped(comm->hidden_ns, comm->exposed_ns) <= ssc_length_ns(comm->time);
    const ssc_device_totals *device = &digest->device_time;
    const int64_t parts_ns[] = {device->compute_ns, device->exposed_comm_ns,
                                device->exposed_copy_ns, device->idle_ns, device->comm_ns};
    for (size_t i = 0; i < SSC_COUNT(parts_ns); i++)
        fit &= parts_ns[i] <= device->span_ns;
    return fit && device->span_ns <= INT64_MAX / 2 && are_totals_sound(&digest->kernels, true) &&
           are_totals_sound(&digest->operators, false);
}

static bool is_tree(const ssc_frame_list *frames)
{
    for (uint32_t i = 0; i < frames->count; i++)
        if (frames->at[i].parent != SSC_NONE && frames->at[i].parent >= i)
            return false;
    return true;
}

static const char *contradiction_in_rank(ssc_arena *scratch, const ssc_digest *digest)
{
    if (!are_steps_in_order(digest))
        return "its steps are out of order";
    if (!do_parts_add_up(scratch, digest))
        return "the parts of a step do not add up";
    if (!do_segments_fit(digest))
        return "its work does not fit in its steps";
    if (!are_comms_in_order(digest))
        return "its communication is out of order";
    if (digest->has_timeline && !ssc_has_time(digest->extent))
        return "its events have no time";
    SSC_EACH(group, digest->groups)
        if (!are_ranks(&group->members))
            return "the members of a group are not valid ranks";
    if (!do_parts_fit_wholes(digest))
        return "a part is larger than its whole";
    SSC_EACH(work, digest->code.work)
        if (work->usual_ns > work->total_ns)
            return "a part is larger than its whole";
    if (!is_tree(&digest->code.frames))
        return "its call paths do not form a tree";
    return are_pipelines_sound(scratch, &digest->input) ? NULL : "an input pipeline is incomplete";
}

/* ---- The rest ---- */

static bool is_event_whole(const ssc_framework_event *event)
{
    bool ends = event->edge == SSC_EVENT_ENDS;
    return (event->name != SSC_NONE || ends) &&
           (event->role != SSC_EVENT_STEP || event->phase != SSC_PHASE_UNSTATED) &&
           (event->loader || (event->role < SSC_EVENT_LOADER_START && !ends));
}

static bool has_its_percentiles(const ssc_metric_report *report)
{
    size_t count = 0;
    SSC_EACH(metric, report->metrics)
        count += metric->percentile_count;
    return count == report->percentiles.count;
}

static const char *contradiction_in_facts(ssc_arena *scratch, const ssc_facts *facts)
{
    if ((!facts->system.format && (facts->system.logs.count || facts->system.pieces.count)) ||
        (!facts->metrics.format && facts->metrics.series.count))
        return "records have no format";
    SSC_EACH(log, facts->system.logs)
        SSC_EACH(event, log->events)
            if (!is_event_whole(event))
                return "an event is incomplete";
    SSC_EACH(series, facts->metrics.series)
        SSC_EACH(report, series->reports)
            if (!has_its_percentiles(report))
                return "percentiles are missing";
    SSC_EACH(record, facts->recorders)
        SSC_EACH(group, record->groups)
            if (!are_ranks(&group->info.members))
                return "the members of a group are not valid ranks";
    if (!are_bands_whole(&facts->snapshots))
        return "samples of memory are missing";
    return are_pipelines_sound(scratch, &facts->input) ? NULL : "an input pipeline is incomplete";
}

const char *ssc_find_contradiction(ssc_arena *scratch, ssc_stored stored)
{
    if (stored.manifest)
        return stored.manifest->part_index < stored.manifest->part_count &&
                       stored.manifest->series_key >= 0
                   ? NULL
                   : "there is no such part";
    SSC_EACH(rule, stored.record->recipe.rules)
        if (rule->scope != SSC_ON_HOST && rule->role > SSC_ROLE_LABEL)
            return "a rule has a role of the host";
    const char *fault = contradiction_in_facts(scratch, &stored.record->facts);
    SSC_EACH(digest, stored.record->digests)
        fault = fault ? fault
                : !are_bands_whole(&(*digest)->allocators)
                    ? "samples of memory are missing"
                    : contradiction_in_rank(scratch, *digest);
    return fault;
}
