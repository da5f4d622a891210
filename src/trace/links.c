/* Ties device work to the call that launched it and to the host spans around that call. A link that
 * fails loses a label, never time.
 *
 * Calls are indexed by the link that they share with their work. One sweep in order of time then
 * keeps each thread's open spans, and gives each call its innermost operator and any record of
 * communication around it. The work inherits both. */
#include "trace/comm_links.h"

typedef struct {
    SSC_VEC(const ssc_span *) open; /* outermost first; ended spans may linger below the top */
    ssc_comm_thread comm;
} thread_state;

/* What the host spans around each call tell the work that it launched. */
typedef struct {
    bool *launches_comm;
    ssc_name *callers; /* the innermost operator; or SSC_NONE */
    uint32_t *comms;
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

static void open_span(ssc_timeline *timeline, thread_state *thread, const ssc_span *span)
{
    close_ended(thread, span->time.start_ns);
    *SSC_PUSH(timeline->scratch, thread->open) = span;
    if (span->role == SSC_ROLE_COMM_LAUNCH)
        ssc_see_comm_record(timeline, &thread->comm, span);
}

/* Only for the calls that have work, or should have. */
static void find_callers(ssc_timeline *timeline, const surroundings *found)
{
    const ssc_capture *capture = timeline->capture;
    thread_state *threads = SSC_NEW(timeline->scratch, thread_state, capture->tracks.count);
    const ssc_span *host = capture->host.at;
    size_t next = 0;
    for (size_t i = 0; i < capture->calls.count; i++) {
        const ssc_span *call = &capture->calls.at[i];
        if (!timeline->call_facts[i].has_work && call->role != SSC_ROLE_LAUNCH)
            continue;
        for (; next < capture->host.count && host[next].time.start_ns <= call->time.start_ns;
             next++)
            open_span(timeline, &threads[host[next].track], &host[next]);
        thread_state *thread = &threads[call->track];
        close_ended(thread, call->time.start_ns - 1);
        found->callers[i] = innermost_caller(thread, call);
        if (found->launches_comm[i])
            found->comms[i] = ssc_see_comm_call(timeline, &thread->comm, call);
        else if (thread->comm.open.count)
            ssc_see_other_call(timeline, &thread->comm, call);
    }
    for (size_t i = 0; i < capture->tracks.count; i++)
        ssc_adopt_bare_calls(timeline, &threads[i].comm, found->comms);
}

/* The first call with each link. An ssc_map would repeat the links, at four times the size. */
typedef struct {
    const ssc_spans *calls;
    /* Open addressing. The bits of `mask` hold a call's index plus one, or 0. The others are of its
     * link's hash, which spares a look at most calls that have another link. */
    uint32_t *slots;
    uint32_t mask;
    bool has_repeats;
} call_index;

static uint32_t hash_of(uint64_t number)
{
    return (uint32_t)(number * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

/* Links are counters, and are looked up nearly in order. So neighbours get neighbouring slots, and
 * take the same leap if theirs are full, which keeps the search in the processor's cache. */
static uint32_t *slot_of(const call_index *index, int64_t link)
{
    uint32_t mask = index->mask, hash = hash_of((uint64_t)link);
    for (uint32_t i = (uint32_t)link;; i += hash_of((uint64_t)link >> 8) | 257) {
        uint32_t *slot = &index->slots[i & mask];
        if (*slot == 0 ||
            ((*slot ^ hash) <= mask && index->calls->at[(*slot & mask) - 1].link == link))
            return slot;
    }
}

/* SSC_NONE if there is none. */
static uint32_t first_call(const call_index *index, int64_t link)
{
    return (*slot_of(index, link) & index->mask) - 1;
}

static call_index index_calls(ssc_timeline *timeline, ssc_arena *arena)
{
    const ssc_spans *calls = &timeline->capture->calls;
    call_index index = {.calls = calls};
    while (index.mask < 2 * calls->count && index.mask < UINT32_MAX)
        index.mask = 2 * index.mask + 1;
    index.slots = SSC_NEW(arena, uint32_t, (size_t)index.mask + 1);
    for (uint32_t i = 0; i < calls->count; i++) {
        int64_t link = calls->at[i].link;
        if (link == SSC_UNKNOWN)
            continue;
        uint32_t *slot = slot_of(&index, link);
        index.has_repeats |= *slot != 0;
        if (*slot == 0)
            *slot = (hash_of((uint64_t)link) & ~index.mask) | (i + 1);
    }
    return index;
}

/* A link comes again in a driver call inside a runtime call, or at the far end of a launch queue.
 */
static void join_later_calls(ssc_timeline *timeline, const call_index *index)
{
    int64_t *ready_ns = timeline->ready_ns =
        SSC_NEW(timeline->scratch, int64_t, index->calls->count);
    for (uint32_t i = 0; i < index->calls->count; i++) {
        const ssc_span *call = &index->calls->at[i];
        ready_ns[i] = call->time.end_ns;
        ssc_call_facts *facts = &timeline->call_facts[i];
        uint32_t earlier = facts->has_work ? i : first_call(index, call->link);
        if (earlier >= i)
            continue;
        ssc_call_facts *first = &timeline->call_facts[earlier];
        ready_ns[earlier] = ssc_max(ready_ns[earlier], call->time.end_ns);
        facts->has_work = first->has_work || first->has_lost_work;
    }
}

static void inherit_from_calls(ssc_timeline *timeline, const surroundings *found)
{
    ssc_capture *capture = timeline->capture;
    SSC_EACH(work, capture->work) {
        uint32_t call = timeline->call_of_work[work - capture->work.at];
        if (call == SSC_NONE)
            continue;
        if (work->launcher == SSC_NONE)
            work->launcher = found->callers[call];
        if (found->comms[call])
            ssc_inherit_comm(capture, work, found->comms[call]);
        timeline->call_facts[call].has_compute |= work->role == SSC_ROLE_COMPUTE;
    }
}

const int64_t *ssc_find_compute_ahead(const ssc_timeline *timeline, ssc_arena *arena)
{
    const ssc_capture *capture = timeline->capture;
    int64_t *ends_ns = SSC_NEW(arena, int64_t, capture->calls.count);
    for (size_t i = 0; i < capture->calls.count; i++)
        ends_ns[i] = SSC_UNKNOWN;
    for (size_t i = 0; i < capture->work.count; i++) {
        uint32_t call = timeline->call_of_work[i];
        if (call != SSC_NONE && ssc_role_computes(capture->work.at[i].role))
            ends_ns[call] = capture->work.at[i].time.end_ns;
    }
    for (size_t i = 1; i < capture->calls.count; i++)
        ends_ns[i] = ssc_known_or(ends_ns[i], ends_ns[i - 1]);
    return ends_ns;
}

void ssc_link_work_to_calls(ssc_timeline *timeline)
{
    ssc_capture *capture = timeline->capture;
    timeline->call_facts = SSC_NEW(timeline->scratch, ssc_call_facts, capture->calls.count);
    timeline->call_of_work = SSC_NEW(timeline->scratch, uint32_t, capture->work.count);
    ssc_arena *arena = ssc_arena_child(timeline->scratch);
    surroundings found = {SSC_NEW(arena, bool, capture->calls.count),
                          SSC_NEW(arena, ssc_name, capture->calls.count),
                          SSC_NEW(arena, uint32_t, capture->calls.count)};
    call_index by_link = index_calls(timeline, arena);

    for (size_t i = 0; i < capture->work.count; i++) {
        uint32_t call = timeline->call_of_work[i] = first_call(&by_link, capture->work.at[i].link);
        if (call == SSC_NONE)
            continue;
        timeline->digest->has_launches = timeline->call_facts[call].has_work = true;
        found.launches_comm[call] |= capture->work.at[i].role == SSC_ROLE_COMM;
    }
    SSC_EACH(link, timeline->lost_links)
        if (first_call(&by_link, *link) != SSC_NONE)
            timeline->call_facts[first_call(&by_link, *link)].has_lost_work = true;
    if (by_link.has_repeats)
        join_later_calls(timeline, &by_link);

    find_callers(timeline, &found);
    inherit_from_calls(timeline, &found);
    ssc_arena_free(arena);
}
