/* Ties device work to the call that launched it and to the host spans around that call, and host
 * communication to the operator that started it. A link that fails loses a label, never time. */
#include "rank/timeline.h"

/* Coalesced collectives are launched just after the spans that describe them have closed. */
#define COALESCING_NS SSC_MS

typedef struct {
    SSC_VEC(const ssc_span *) open; /* outermost first; ended spans may linger below the top */
    const ssc_span *latest_described;
    const ssc_span *latest_comm_call;
} thread_state;

/* What the host spans around a call tell the work that it launched. */
typedef struct {
    ssc_name caller; /* the innermost operator; or SSC_NONE */
    uint32_t comm;
} surroundings;

static void close_ended(thread_state *thread, int64_t now_ns)
{
    while (thread->open.count && SSC_LAST(thread->open)->time.end_ns <= now_ns)
        thread->open.count--;
}

/* The outermost open span that a call still looks at. Without a limit, a chain of spans that each
 * overlap the next would take quadratic time. */
static size_t outermost(const thread_state *thread)
{
    enum { DEEPEST_LOOK = 256 };
    return thread->open.count > DEEPEST_LOOK ? thread->open.count - DEEPEST_LOOK : 0;
}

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

static uint32_t describe_comm(ssc_timeline *timeline, thread_state *thread, const ssc_span *call)
{
    ssc_capture *capture = timeline->capture;
    ssc_comm_info info = SSC_BLANK_COMM;
    for (size_t i = thread->open.count; i-- > outermost(thread);) {
        const ssc_span *span = thread->open.at[i];
        if (span->role != SSC_ROLE_COMM_LAUNCH || span->time.end_ns < call->time.start_ns)
            continue;
        fill_blanks(&info, &capture->comms.at[span->comm]);
        if (info.op == SSC_OP_UNKNOWN)
            info.op = op_of(timeline, span);
    }
    const ssc_span *recent = thread->latest_described, *taker = thread->latest_comm_call;
    if (info.group == SSC_NONE && recent &&
        call->time.start_ns - recent->time.end_ns < COALESCING_NS &&
        (!taker || taker->time.start_ns < recent->time.start_ns))
        info.group = capture->comms.at[recent->comm].group;
    thread->latest_comm_call = call;
    return ssc_capture_comm(capture, info);
}

/* Prefers an operator to an annotation. */
static ssc_name innermost_caller(const thread_state *thread, const ssc_span *call)
{
    ssc_name annotation = SSC_NONE;
    for (size_t i = thread->open.count; i-- > outermost(thread);) {
        const ssc_span *span = thread->open.at[i];
        if (span->time.end_ns < call->time.start_ns || span->role == SSC_ROLE_STEP)
            continue;
        if (ssc_role_computes(span->role))
            return span->name;
        if (span->role == SSC_ROLE_COMM_LAUNCH && annotation == SSC_NONE)
            return span->name;
        if (annotation == SSC_NONE)
            annotation = span->name;
    }
    return annotation;
}

/* Only for the calls that have work. */
static void find_callers(ssc_timeline *timeline, const bool *launches_comm, surroundings *of_call)
{
    const ssc_capture *capture = timeline->capture;
    thread_state *threads = SSC_NEW(timeline->scratch, thread_state, capture->tracks.count);
    size_t next = 0;
    for (size_t i = 0; i < capture->calls.count; i++) {
        const ssc_span *call = &capture->calls.at[i];
        if (!timeline->call_facts[i].has_work)
            continue;
        for (; next < capture->host.count &&
               capture->host.at[next].time.start_ns <= call->time.start_ns;
             next++) {
            const ssc_span *span = &capture->host.at[next];
            thread_state *owner = &threads[span->track];
            close_ended(owner, span->time.start_ns);
            *SSC_PUSH(timeline->scratch, owner->open) = span;
            if (capture->comms.at[span->comm].group != SSC_NONE)
                owner->latest_described = span;
        }
        thread_state *thread = &threads[call->track];
        close_ended(thread, call->time.start_ns - 1);
        of_call[i].caller = innermost_caller(thread, call);
        if (launches_comm[i])
            of_call[i].comm = describe_comm(timeline, thread, call);
    }
}

/* The first call with each link. An ssc_map would repeat the links, at four times the size. */
typedef struct {
    const ssc_spans *calls;
    uint32_t *slots; /* open addressing; a call's index plus one, or 0 */
    size_t slot_count;
    bool has_repeats;
} call_index;

/* Links are counters, and are looked up nearly in order. So neighbours get neighbouring slots, and
 * take the same leap if theirs are full, which keeps the search in the processor's cache. */
static uint32_t *slot_of(const call_index *index, int64_t link)
{
    size_t mask = index->slot_count - 1, i = (size_t)link & mask;
    size_t leap = (size_t)(((uint64_t)link >> 8) * UINT64_C(0x9E3779B97F4A7C15) >> 32) | 257;
    while (index->slots[i] && index->calls->at[index->slots[i] - 1].link != link)
        i = (i + leap) & mask;
    return &index->slots[i];
}

/* SSC_NONE if there is none. */
static uint32_t first_call(const call_index *index, int64_t link)
{
    return *slot_of(index, link) - 1;
}

static call_index index_calls(ssc_timeline *timeline, ssc_arena *arena)
{
    const ssc_spans *calls = &timeline->capture->calls;
    call_index index = {.calls = calls, .slot_count = 1};
    while (index.slot_count <= 2 * calls->count)
        index.slot_count *= 2;
    index.slots = SSC_NEW(arena, uint32_t, index.slot_count);
    for (uint32_t i = 0; i < calls->count; i++) {
        timeline->call_facts[i] =
            (ssc_call_facts){.step = SSC_NONE, .ready_ns = calls->at[i].time.end_ns};
        if (calls->at[i].link == SSC_UNKNOWN)
            continue;
        uint32_t *slot = slot_of(&index, calls->at[i].link);
        index.has_repeats |= *slot != 0;
        if (*slot == 0)
            *slot = i + 1;
    }
    return index;
}

/* A link comes again in a driver call inside a runtime call, or at the far end of a launch queue.
 */
static void join_later_calls(ssc_timeline *timeline, const call_index *index)
{
    for (uint32_t i = 0; i < index->calls->count; i++) {
        const ssc_span *call = &index->calls->at[i];
        ssc_call_facts *facts = &timeline->call_facts[i];
        uint32_t earlier = facts->has_work ? i : first_call(index, call->link);
        if (earlier >= i)
            continue;
        ssc_call_facts *first = &timeline->call_facts[earlier];
        first->ready_ns = ssc_max(first->ready_ns, call->time.end_ns);
        facts->has_work = first->has_work || first->has_lost_work;
    }
}

static void inherit_from_call(ssc_timeline *timeline, ssc_span *work, const surroundings *call)
{
    ssc_capture *capture = timeline->capture;
    if (work->launcher == SSC_NONE)
        work->launcher = call->caller;
    if (work->role != SSC_ROLE_COMM)
        return;
    ssc_comm_info info = capture->comms.at[work->comm];
    fill_blanks(&info, &capture->comms.at[call->comm]);
    work->comm = ssc_capture_comm(capture, info);
}

void ssc_link_work_to_calls(ssc_timeline *timeline)
{
    ssc_capture *capture = timeline->capture;
    timeline->call_facts = SSC_NEW(timeline->scratch, ssc_call_facts, capture->calls.count);
    timeline->call_of_work = SSC_NEW(timeline->scratch, uint32_t, capture->work.count);
    ssc_arena *arena = ssc_arena_child(timeline->scratch);
    bool *launches_comm = SSC_NEW(arena, bool, capture->calls.count);
    call_index by_link = index_calls(timeline, arena);

    for (size_t i = 0; i < capture->work.count; i++) {
        uint32_t call = timeline->call_of_work[i] = first_call(&by_link, capture->work.at[i].link);
        if (call == SSC_NONE)
            continue;
        timeline->digest->has_launches = timeline->call_facts[call].has_work = true;
        launches_comm[call] |= capture->work.at[i].role == SSC_ROLE_COMM;
    }
    SSC_EACH(link, timeline->lost_links)
        if (first_call(&by_link, *link) != SSC_NONE)
            timeline->call_facts[first_call(&by_link, *link)].has_lost_work = true;
    if (by_link.has_repeats)
        join_later_calls(timeline, &by_link);

    surroundings *of_call = SSC_NEW(arena, surroundings, capture->calls.count);
    find_callers(timeline, launches_comm, of_call);
    for (size_t i = 0; i < capture->work.count; i++)
        if (timeline->call_of_work[i] != SSC_NONE)
            inherit_from_call(timeline, &capture->work.at[i], &of_call[timeline->call_of_work[i]]);
    ssc_arena_free(arena);
}

/* ---- Communication on the host ---- */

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
