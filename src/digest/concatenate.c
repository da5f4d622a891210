/* Joins the digests of several recordings of one rank. */
#include "digest/digest.h"

static uint32_t moved(uint32_t index, size_t by)
{
    return index == SSC_NONE ? SSC_NONE : index + (uint32_t)by;
}

static uint32_t merge_group(ssc_arena *arena, ssc_digest *whole, const ssc_group_info *group)
{
    uint32_t index = 0;
    while (index < whole->groups.count && strcmp(whole->groups.at[index].name, group->name) != 0)
        index++;
    if (index == whole->groups.count)
        *SSC_PUSH(arena, whole->groups) = *group;
    return index;
}

static uint32_t merge_endpoint(ssc_arena *arena, ssc_digest *whole, ssc_endpoint endpoint)
{
    for (uint32_t i = 0; i < whole->endpoints.count; i++) {
        const ssc_endpoint *known = &whole->endpoints.at[i];
        if (known->group == endpoint.group && known->axis == endpoint.axis &&
            known->carrier == endpoint.carrier && known->is_one_way == endpoint.is_one_way)
            return i;
    }
    *SSC_PUSH(arena, whole->endpoints) = endpoint;
    return (uint32_t)whole->endpoints.count - 1;
}

static void append_comms(ssc_arena *arena, ssc_digest *whole, const ssc_digest *part)
{
    SSC_EACH(group, part->groups)
        merge_group(arena, whole, group);
    uint32_t *endpoints = SSC_NEW(arena, uint32_t, part->endpoints.count);
    for (size_t i = 0; i < part->endpoints.count; i++) {
        ssc_endpoint endpoint = part->endpoints.at[i];
        if (endpoint.group != SSC_NONE)
            endpoint.group = merge_group(arena, whole, &part->groups.at[endpoint.group]);
        endpoints[i] = merge_endpoint(arena, whole, endpoint);
    }
    SSC_EACH(time, part->endpoint_times)
        *SSC_PUSH(arena, whole->endpoint_times) = (ssc_endpoint_time){
            moved(time->step, whole->steps.count), endpoints[time->endpoint], time->exposed_ns};
    SSC_EACH(original, part->comms) {
        ssc_comm comm = *original;
        comm.step = moved(comm.step, whole->steps.count);
        comm.follows = moved(comm.follows, whole->segments.count);
        comm.holds = moved(comm.holds, whole->segments.count);
        comm.endpoint = endpoints[comm.endpoint];
        *SSC_PUSH(arena, whole->comms) = comm;
    }
}

static void append_segments(ssc_arena *arena, ssc_digest *whole, const ssc_digest *part)
{
    SSC_EACH(original, part->segments) {
        ssc_segment segment = *original;
        segment.step = moved(segment.step, whole->steps.count);
        segment.mix = moved(segment.mix, whole->mixes.count);
        *SSC_PUSH(arena, whole->segments) = segment;
    }
    SSC_EACH(mix, part->mixes)
        *SSC_PUSH(arena, whole->mixes) = *mix;
}

static void append_totals(ssc_arena *arena, ssc_totals *whole, const ssc_totals *part,
                          bool is_aside)
{
    SSC_EACH(total, *part) {
        *SSC_PUSH(arena, *whole) = *total;
        if (is_aside)
            SSC_LAST(*whole).in_steps = (ssc_step_sums){0};
    }
}

/* A recording that is aside has none of the rank's usual steps. */
static void add_totals(ssc_arena *arena, ssc_digest *whole, const ssc_digest *part, bool is_aside)
{
    ssc_device_time *device = &whole->device_time;
    device->span_ns += part->device_time.span_ns;
    device->compute_ns += part->device_time.compute_ns;
    device->exposed_comm_ns += part->device_time.exposed_comm_ns;
    device->exposed_copy_ns += part->device_time.exposed_copy_ns;
    device->idle_ns += part->device_time.idle_ns;
    device->comm_ns += part->device_time.comm_ns;

    ssc_launch_totals *launches = &whole->launches;
    launches->count += part->launches.count;
    launches->call_ns = ssc_add_capped(launches->call_ns, part->launches.call_ns);
    launches->delay_ns = ssc_add_capped(launches->delay_ns, part->launches.delay_ns);
    launches->shorter_than_call += part->launches.shorter_than_call;
    launches->longest_delay_ns =
        ssc_max(launches->longest_delay_ns, part->launches.longest_delay_ns);

    whole->summed_step_count += is_aside ? 0 : part->summed_step_count;
    append_totals(arena, &whole->kernels, &part->kernels, is_aside);
    append_totals(arena, &whole->operators, &part->operators, is_aside);
}

static bool shows_training(const ssc_digest *digest)
{
    SSC_EACH(step, digest->steps)
        if (step->phase == SSC_PHASE_TRAIN)
            return true;
    return false;
}

/* Steps that show no training are evaluation, if another recording does show some. */
static void settle_phases(ssc_digest *digest)
{
    bool trains = shows_training(digest);
    SSC_EACH(step, digest->steps)
        if (step->phase == SSC_PHASE_UNSTATED)
            step->phase = trains && step->status == SSC_STEP_OK ? SSC_PHASE_EVAL : SSC_PHASE_TRAIN;
}

ssc_digest *ssc_digest_concatenate(ssc_arena *arena, ssc_digest *const *windows, size_t count)
{
    if (count == 1) {
        settle_phases(windows[0]);
        return windows[0];
    }
    bool trains = false;
    for (size_t i = 0; i < count; i++)
        trains |= shows_training(windows[i]);
    ssc_digest *whole = SSC_NEW(arena, ssc_digest, 1);
    *whole = (ssc_digest){.who = windows[0]->who, .step_origin = windows[0]->step_origin};
    ssc_text sources = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        const ssc_digest *part = windows[i];
        ssc_text_printf(&sources, "%s%s", i ? ", " : "", part->source);
        *SSC_PUSH(arena, whole->recordings) = part;
        whole->has_steps |= part->has_steps;
        whole->has_timeline |= part->has_timeline;
        whole->has_device_work |= part->has_device_work;
        whole->has_launches |= part->has_launches;
        whole->records_input |= part->records_input;
        whole->waits_are_gaps |= part->waits_are_gaps;
        whole->event_count += part->event_count;
        add_totals(arena, whole, part, trains && !shows_training(part));
        ssc_input_merge(arena, &whole->input, &part->input);
        append_comms(arena, whole, part);
        append_segments(arena, whole, part);
        SSC_EACH(extent, part->extents)
            *SSC_PUSH(arena, whole->extents) =
                (ssc_extent){extent->time, extent->name, moved(extent->step, whole->steps.count)};
        SSC_EACH(step, part->steps)
            *SSC_PUSH(arena, whole->steps) = *step;
    }
    SSC_SORT_BY_TIME(arena, whole->comms);
    settle_phases(whole);
    whole->source = ssc_text_string(&sources);
    return whole;
}
