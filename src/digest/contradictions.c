/* Checks that span several fields of a stored rank. Each field's own range is checked already. */
#include "digest/format1/contents.h"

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
    if (!members->known || members->listed)
        return members->known == (members->listed != NULL);
    return members->size && members->stride &&
           ssc_is_rank(members->first + (int64_t)members->stride * (members->size - 1));
}

const char *ssc_find_contradiction(ssc_arena *scratch, const ssc_digest *digest)
{
    if (digest->steps.count == 0 || !are_steps_in_order(digest))
        return "its steps are missing or out of order";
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
            return "the members of a group are no ranks";
    return NULL;
}
