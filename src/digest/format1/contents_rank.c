#include "digest/format1/contents.h"

_Static_assert(SSC_ROLE_COUNT == 13 && SSC_AXIS_COUNT == 6 && SSC_OP_COUNT == 13 &&
                   SSC_PHASE_COUNT == 5 && SSC_IDLE_CAUSE_COUNT == 4 && SSC_WORK_COUNT == 4,
               "stored digests count on these");

#define MOST_COUNTED (INT64_C(1) << 48)

static void code_identity(ssc_codec *codec, ssc_identity *who)
{
    ssc_code_text(codec, &who->format);
    ssc_code_maybe_text(codec, &who->host);
    ssc_code_maybe_text(codec, &who->device);
    SSC_CODE_MAYBE(codec, who->rank, 0, SSC_MOST_RANKS - 1);
    SSC_CODE_MAYBE(codec, who->world_size, 1, SSC_MOST_RANKS);
    SSC_CODE_ANY(codec, who->process_id);
    SSC_CODE_ANY(codec, who->device_index);
    SSC_CODE_FLAG(codec, who->lacks_accelerator);
    SSC_CODE_FLAG(codec, who->is_export);
    ssc_code_maybe_text(codec, &who->recording);
}

/* Only the whole capture is global, so in a step that value is free to stand for unstated. */
static void code_phase(ssc_codec *codec, const ssc_digest *digest, ssc_phase *phase)
{
    ssc_phase stored = *phase != SSC_PHASE_UNSTATED ? *phase : SSC_PHASE_GLOBAL;
    SSC_CODE(codec, stored, SSC_PHASE_TRAIN, SSC_PHASE_COUNT - 1);
    *phase = stored == SSC_PHASE_GLOBAL && digest->has_steps ? SSC_PHASE_UNSTATED : stored;
}

static void code_step(ssc_codec *codec, const ssc_digest *digest, ssc_step *step,
                      ssc_stored_gaps *gaps)
{
    ssc_code_interval(codec, &step->window);
    ssc_code_maybe_interval(codec, &step->marker);
    SSC_CODE_ANY(codec, step->local_step);
    code_phase(codec, digest, &step->phase);
    SSC_CODE(codec, step->status, SSC_STEP_OK, SSC_STEP_STUB);
    int64_t length_ns = codec->fault ? 0 : ssc_step_duration_ns(step);
    SSC_CODE(codec, step->compute_ns, 0, length_ns);
    SSC_CODE(codec, step->copy_ns, 0, length_ns);
    SSC_CODE(codec, step->input_ns, 0, length_ns);
    SSC_CODE(codec, step->compile_ns, 0, length_ns);
    SSC_CODE(codec, step->idle_ns, 0, length_ns);
    for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
        SSC_CODE(codec, step->wait_ns[axis], 0, length_ns);
    for (int cause = 0; cause < SSC_IDLE_CAUSE_COUNT; cause++)
        SSC_CODE(codec, step->idle_by_cause_ns[cause], 0, step->idle_ns);
    SSC_CODE_COUNT(codec, step->hidden_comm_ns);
    *SSC_PUSH(codec->scratch, gaps->before_ns) = ssc_code_number(codec, 0, 0, INT64_MAX);
    SSC_CODE_COUNT(codec, step->tail_ns);
    SSC_CODE_COUNT(codec, step->longest_compute_ns);
    SSC_CODE(codec, step->work_count, 0, UINT32_MAX);
    step->aligned = SSC_UNKNOWN;
}

static void code_members(ssc_codec *codec, ssc_members *members)
{
    SSC_CODE_FLAG(codec, members->known);
    if (ssc_code_number(codec, members->listed != NULL, 0, 1)) {
        struct {
            const int32_t *at;
            size_t count;
        } list = {members->listed, members->size};
        SSC_CODE_EACH(codec, int32_t, rank, list)
            SSC_CODE_INDEX(codec, *rank, SSC_MOST_RANKS);
        members->listed = list.at;
        members->size = (uint32_t)list.count;
        members->first = list.count ? list.at[0] : 0;
        return;
    }
    SSC_CODE(codec, members->size, 0, SSC_MOST_RANKS);
    SSC_CODE_INDEX(codec, members->first, SSC_MOST_RANKS);
    SSC_CODE_INDEX(codec, members->stride, SSC_MOST_RANKS);
}

static void code_groups(ssc_codec *codec, ssc_digest *digest)
{
    SSC_CODE_EACH(codec, ssc_group_info, group, digest->groups) {
        ssc_code_text(codec, &group->name);
        ssc_code_maybe_text(codec, &group->description);
        code_members(codec, &group->members);
        SSC_CODE_ANY(codec, group->own_position);
        SSC_CODE_FLAG(codec, group->is_default);
    }
    SSC_CODE_EACH(codec, ssc_endpoint, endpoint, digest->endpoints) {
        SSC_CODE_LINK(codec, endpoint->group, digest->groups.count);
        SSC_CODE_INDEX(codec, endpoint->axis, SSC_AXIS_COUNT);
        SSC_CODE_ANY(codec, endpoint->carrier);
        SSC_CODE_FLAG(codec, endpoint->is_one_way);
    }
    SSC_CODE_EACH(codec, ssc_endpoint_time, time, digest->endpoint_times) {
        SSC_CODE_INDEX(codec, time->step, digest->steps.count);
        SSC_CODE_INDEX(codec, time->endpoint, digest->endpoints.count);
        SSC_CODE_COUNT(codec, time->exposed_ns);
    }
}

static void code_segments(ssc_codec *codec, ssc_digest *digest, ssc_stored_gaps *gaps)
{
    SSC_CODE_EACH(codec, ssc_mix, mix, digest->mixes) {
        SSC_CODE_EACH(codec, ssc_ingredient, ingredient, *mix) {
            ssc_code_name(codec, &ingredient->name);
            SSC_CODE_REAL(codec, ingredient->share, 0, 2);
        }
    }
    SSC_CODE_EACH(codec, ssc_segment, segment, digest->segments) {
        for (int kind = 0; kind < SSC_WORK_COUNT; kind++)
            SSC_CODE_COUNT(codec, segment->work_ns[kind]);
        SSC_CODE_INDEX(codec, segment->step, digest->steps.count);
        SSC_CODE_INDEX(codec, segment->mix, digest->mixes.count);
        *SSC_PUSH(codec->scratch, gaps->holds_segment) = ssc_code_number(codec, false, 0, 1);
    }
}

static void code_comm(ssc_codec *codec, const ssc_digest *digest, ssc_comm *comm)
{
    ssc_code_interval(codec, &comm->time);
    SSC_CODE_INDEX(codec, comm->info.op, SSC_OP_COUNT);
    SSC_CODE_LINK(codec, comm->info.group, digest->groups.count);
    SSC_CODE_MAYBE(codec, comm->info.size_bytes, 0, INT64_MAX);
    SSC_CODE_FLAG(codec, comm->info.size_is_shard);
    SSC_CODE_FLAG(codec, comm->info.peer_in_group);
    SSC_CODE_ANY(codec, comm->info.peer);
    SSC_CODE_ANY(codec, comm->info.sequence);
    int64_t length_ns = codec->fault ? 0 : ssc_length_ns(comm->time);
    SSC_CODE(codec, comm->hidden_ns, 0, length_ns);
    SSC_CODE(codec, comm->exposed_ns, 0, length_ns - comm->hidden_ns);
    SSC_CODE_INDEX(codec, comm->endpoint, digest->endpoints.count);
    SSC_CODE_LINK(codec, comm->step, digest->steps.count);
    comm->progress = (float)ssc_code_real(codec, comm->progress, 0, 1);
    SSC_CODE_LINK(codec, comm->queue, SSC_NONE);
    SSC_CODE_LINK(codec, comm->follows, digest->segments.count);
    SSC_CODE_LINK(codec, comm->holds, digest->segments.count);
    comm->meeting = SSC_NONE;
    comm->transfer_ns = SSC_UNKNOWN;
}

static void code_totals(ssc_codec *codec, ssc_totals *totals,
                        void (*code_name)(ssc_codec *, const char **))
{
    SSC_CODE_EACH(codec, ssc_total, total, *totals) {
        code_name(codec, &total->name);
        SSC_CODE_INDEX(codec, total->role, SSC_ROLE_COUNT);
        SSC_CODE(codec, total->calls, 0, MOST_COUNTED);
        SSC_CODE_COUNT(codec, total->total_ns);
        SSC_CODE(codec, total->hidden_ns, 0, total->total_ns);
        SSC_CODE_REAL(codec, total->in_steps.calls, 0, 1e15);
        SSC_CODE_REAL(codec, total->in_steps.sum_ns, 0, 1e30);
        SSC_CODE_MAYBE_REAL(codec, total->in_steps.squares_ns2, 0, 1e60);
    }
}

static void code_device(ssc_codec *codec, ssc_device_time *time, ssc_launch_totals *launches)
{
    SSC_CODE(codec, time->span_ns, 0, INT64_MAX / 2);
    SSC_CODE(codec, time->compute_ns, 0, time->span_ns);
    SSC_CODE(codec, time->exposed_comm_ns, 0, time->span_ns);
    SSC_CODE(codec, time->exposed_copy_ns, 0, time->span_ns);
    SSC_CODE(codec, time->idle_ns, 0, time->span_ns);
    SSC_CODE(codec, time->comm_ns, 0, time->span_ns);

    SSC_CODE(codec, launches->count, 0, MOST_COUNTED);
    SSC_CODE_COUNT(codec, launches->call_ns);
    SSC_CODE_COUNT(codec, launches->delay_ns);
    SSC_CODE_COUNT(codec, launches->longest_delay_ns);
    SSC_CODE(codec, launches->shorter_than_call, 0, launches->count);
}

void ssc_code_digest(ssc_codec *codec, ssc_digest *digest)
{
    code_identity(codec, &digest->who);
    ssc_code_text(codec, &digest->source);
    ssc_code_maybe_interval(codec, &digest->extent);
    ssc_code_text(codec, &digest->step_origin);
    SSC_CODE_FLAG(codec, digest->has_steps);
    SSC_CODE_FLAG(codec, digest->has_timeline);
    SSC_CODE_FLAG(codec, digest->has_device_work);
    SSC_CODE_FLAG(codec, digest->has_launches);
    SSC_CODE_FLAG(codec, digest->records_input);
    SSC_CODE_FLAG(codec, digest->waits_are_gaps);
    SSC_CODE(codec, digest->event_count, 0, MOST_COUNTED);

    ssc_stored_gaps gaps = {0};
    SSC_CODE_EACH(codec, ssc_step, step, digest->steps)
        code_step(codec, digest, step, &gaps);
    code_groups(codec, digest);
    code_segments(codec, digest, &gaps);
    SSC_CODE_EACH(codec, ssc_comm, comm, digest->comms)
        code_comm(codec, digest, comm);
    code_totals(codec, &digest->kernels, ssc_code_name);
    code_totals(codec, &digest->operators, ssc_code_maybe_name); /* work may have no launcher */
    code_device(codec, &digest->device_time, &digest->launches);
    ssc_code_input(codec, &digest->input);

    if (!codec->fault && codec->is_reading)
        ssc_close_stored_gaps(digest, &gaps);
    const char *fault = codec->fault ? NULL : ssc_find_contradiction(codec->scratch, digest);
    ssc_code_require(codec, !fault, fault);
}
