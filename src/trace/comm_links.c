/* Ties communication to the host's records of it.
 *
 * Usually a record encloses the launch. Coalesced collectives and batched messages are recorded one
 * by one, and launched afterwards as one kernel without labels. And some collectives launch nothing
 * that we know by name: copies on the copy engines, or the kernels of another library. */
#include "trace/comm_links.h"

/* A coalesced launch comes this soon after the last of its records. */
#define COALESCING_NS SSC_MS
/* Records nest three deep, and no schedule batches many messages. */
enum { MOST_OPEN = 16, MOST_POSTED = 64 };

static void fill_blanks(ssc_comm_info *info, const ssc_comm_info *from)
{
    if (info->op == SSC_OP_UNKNOWN)
        info->op = from->op;
    if (info->group == SSC_NONE)
        info->group = from->group;
    if (info->sequence == SSC_UNKNOWN)
        info->sequence = from->sequence;
    if (info->size_bytes == SSC_UNKNOWN) {
        info->size_bytes = from->size_bytes;
        info->size_is_shard = from->size_is_shard;
    }
    if (info->peer == SSC_UNKNOWN) {
        info->peer = from->peer;
        info->peer_in_group = from->peer_in_group;
    }
}

static ssc_op op_of(const ssc_timeline *timeline, const ssc_span *span)
{
    ssc_op stated = timeline->capture->comms.at[span->comm].op;
    return stated ? stated : ssc_op_in_name(ssc_str_of(ssc_span_name(timeline, span)));
}

/* ---- On the device ---- */

/* One message has several records, each inside the last; the inner ones know more. */
static void post(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *span)
{
    ssc_comm_info info = timeline->capture->comms.at[span->comm];
    if (thread->posted.count && span->time.start_ns < SSC_LAST(thread->posted).time.end_ns) {
        fill_blanks(&info, &SSC_LAST(thread->posted).info);
        SSC_LAST(thread->posted).info = info;
    } else if (thread->posted.count < MOST_POSTED) {
        *SSC_PUSH(timeline->scratch, thread->posted) = (ssc_posted_message){span->time, info};
    }
}

void ssc_see_comm_record(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *span)
{
    const ssc_comm_info *info = &timeline->capture->comms.at[span->comm];
    while (thread->open.count && (SSC_LAST(thread->open)->time.end_ns <= span->time.start_ns ||
                                  thread->open.count == MOST_OPEN))
        thread->open.count--;
    *SSC_PUSH(timeline->scratch, thread->open) = span;
    if (info->group != SSC_NONE) {
        thread->record = span;
        thread->is_record_served = false;
    }
    if (ssc_op_is_one_way(info->op))
        post(timeline, thread, span);
}

static ssc_comm_info read_open_records(const ssc_timeline *timeline, const ssc_comm_thread *thread,
                                       const ssc_span *call)
{
    const ssc_span *record = thread->record;
    ssc_comm_info info = record && record->time.end_ns >= call->time.start_ns
                             ? timeline->capture->comms.at[record->comm]
                             : SSC_BLANK_COMM;
    for (size_t i = thread->open.count; i-- > 0;) {
        const ssc_span *span = thread->open.at[i];
        if (span->time.end_ns < call->time.start_ns)
            continue;
        fill_blanks(&info, &timeline->capture->comms.at[span->comm]);
        if (info.op == SSC_OP_UNKNOWN)
            info.op = op_of(timeline, span);
    }
    return info;
}

static uint32_t describe_batch(ssc_capture *capture, const ssc_comm_thread *thread, uint32_t group)
{
    uint32_t next = 0;
    for (size_t i = thread->posted.count; i-- > 0;) {
        ssc_comm_info info = thread->posted.at[i].info;
        info.group = info.group != SSC_NONE ? info.group : group;
        info.next_in_batch = next;
        next = ssc_capture_comm(capture, info);
    }
    return next;
}

/* What its records launched besides was their preparation. */
static void serve_records(ssc_comm_thread *thread, int64_t ended_since_ns)
{
    while (thread->bare_calls.count &&
           SSC_LAST(thread->bare_calls).record->time.end_ns >= ended_since_ns)
        thread->bare_calls.count--;
    thread->is_record_served = true;
}

uint32_t ssc_see_comm_call(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *call)
{
    ssc_capture *capture = timeline->capture;
    ssc_comm_info info = read_open_records(timeline, thread, call);
    int64_t since_ns = call->time.start_ns - (info.group == SSC_NONE ? COALESCING_NS : 0);
    if (info.group == SSC_NONE && thread->record && !thread->is_record_served &&
        thread->record->time.end_ns > since_ns)
        info.group = capture->comms.at[thread->record->comm].group;
    serve_records(thread, since_ns);
    bool is_batch =
        thread->posted.count && (info.op == SSC_OP_UNKNOWN || info.op == SSC_OP_SEND_RECV);
    uint32_t comm =
        is_batch ? describe_batch(capture, thread, info.group) : ssc_capture_comm(capture, info);
    thread->posted.count = 0;
    return comm;
}

void ssc_see_other_call(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *call)
{
    const ssc_capture *capture = timeline->capture;
    uint32_t index = (uint32_t)(call - capture->calls.at);
    const ssc_span *record = thread->record;
    if (!record || record->time.end_ns < call->time.start_ns) {
        thread->posted.count = 0;
    } else if (!timeline->call_facts[index].has_work) {
        serve_records(thread, call->time.start_ns); /* by a kernel whose record is lost */
    } else if (!thread->is_record_served) {
        const ssc_comm_info *info = &capture->comms.at[record->comm];
        if (info->op != SSC_OP_UNKNOWN && capture->groups.at[info->group].members.size > 1)
            *SSC_PUSH(timeline->scratch, thread->bare_calls) = (ssc_bare_call){index, record};
    }
}

void ssc_adopt_bare_calls(ssc_timeline *timeline, const ssc_comm_thread *thread,
                          uint32_t *comm_of_call)
{
    uint32_t comm = 0;
    SSC_EACH(bare, thread->bare_calls) {
        if (bare == thread->bare_calls.at || bare->record != bare[-1].record) {
            ssc_comm_info info = timeline->capture->comms.at[bare->record->comm];
            info.is_in_pieces = true;
            comm = ssc_capture_comm(timeline->capture, info);
            ssc_note(timeline->notes, "comm_without_kernel", 1,
                     "collectives launched no kernel known to communicate; the copies or kernels "
                     "that they did launch were counted as them");
        }
        comm_of_call[bare->call] = comm;
    }
}

void ssc_inherit_comm(ssc_capture *capture, ssc_span *work, uint32_t comm)
{
    ssc_comm_info *from = &capture->comms.at[comm], info = capture->comms.at[work->comm];
    if (from->is_in_pieces) {
        from->waits_before_start |= work->role == SSC_ROLE_COPY;
        work->role = SSC_ROLE_COMM;
    }
    if (work->role != SSC_ROLE_COMM)
        return;
    /* A batch's kernel may have the labels of one of its messages. */
    if (work->comm == 0 || from->is_in_pieces || from->next_in_batch) {
        work->comm = comm;
        return;
    }
    fill_blanks(&info, from);
    work->comm = ssc_capture_comm(capture, info);
}

/* ---- On the host ---- */

typedef struct {
    const ssc_span *span;
    ssc_op op;
} pending_launch;

static bool could_have_started(const pending_launch *launch, const ssc_span *comm, ssc_op op)
{
    if (ssc_op_is_one_way(op))
        return launch->op == op && launch->span->track == comm->track &&
               launch->span->time.end_ns >= comm->time.start_ns;
    /* Gloo does a reduce-scatter as an all-reduce. */
    return launch->op == op || (launch->op == SSC_OP_REDUCE_SCATTER && op == SSC_OP_ALL_REDUCE);
}

static void adopt_launch(ssc_timeline *timeline, ssc_span *comm, const pending_launch *launch)
{
    ssc_capture *capture = timeline->capture;
    ssc_comm_info info = capture->comms.at[comm->comm];
    fill_blanks(&info, &capture->comms.at[launch->span->comm]);
    info.op = launch->op;
    comm->comm = ssc_capture_comm(capture, info);
    *ssc_map_at(&timeline->launch_of_host_comm, comm - capture->host.at) =
        (uint32_t)(launch->span - capture->host.at);

    /* An operator that is still open around the launch when the result comes has waited for it. */
    ssc_span blocked = *launch->span;
    blocked.time = (ssc_interval){launch->span->time.end_ns, comm->time.end_ns};
    blocked.role = SSC_ROLE_WAIT;
    if (ssc_length_ns(blocked.time) > 0)
        *SSC_PUSH(timeline->scratch, timeline->blocked) = blocked;
}

/* No id joins the two, but worker threads take operations in the order of their launches. */
void ssc_link_host_comms(ssc_timeline *timeline)
{
    enum { DEEPEST_QUEUE = 256 };
    SSC_VEC(pending_launch) pending = {0};
    size_t oldest = 0;
    timeline->launch_of_host_comm.arena = timeline->scratch;
    SSC_EACH(span, timeline->capture->host) {
        if (span->role == SSC_ROLE_COMM_LAUNCH && timeline->runs_on_host)
            *SSC_PUSH(timeline->scratch, pending) = (pending_launch){span, op_of(timeline, span)};
        if (span->role != SSC_ROLE_COMM)
            continue;
        ssc_op op = op_of(timeline, span);
        while (oldest < pending.count &&
               (!pending.at[oldest].span || pending.count - oldest > DEEPEST_QUEUE))
            oldest++;
        for (size_t i = oldest; i < pending.count; i++) {
            if (pending.at[i].span && could_have_started(&pending.at[i], span, op)) {
                adopt_launch(timeline, span, &pending.at[i]);
                pending.at[i].span = NULL;
                break;
            }
        }
    }
    SSC_SORT_BY_TIME(timeline->scratch, timeline->blocked);
}
