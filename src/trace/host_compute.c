/* Finds the compute of a job that has no device. On each thread, an instant belongs to the span
 * that started last among those open: an operator computes except while something inside it waits,
 * and nothing inside a loader's span or a compilation computes. Spans need not nest. */
#include "trace/timeline.h"

typedef struct {
    SSC_VEC(const ssc_span *) open;
    int64_t reached_ns, aside_until_ns;
} thread_state;

typedef struct {
    ssc_timeline *timeline;
    thread_state *threads;
} host_sweep;

static void credit(host_sweep *sweep, const ssc_span *span, ssc_interval time)
{
    if (!ssc_role_computes(span->role))
        return;
    *SSC_PUSH(sweep->timeline->scratch, sweep->timeline->host_work) =
        (ssc_host_part){time, span->name, span->track};
    ssc_total *total = &sweep->timeline->host_totals[span->name];
    total->total_ns = ssc_add_capped(total->total_ns, ssc_length_ns(time));
}

static void advance(host_sweep *sweep, thread_state *thread, int64_t until_ns)
{
    for (; thread->open.count; thread->open.count--) {
        const ssc_span *top = SSC_LAST(thread->open);
        ssc_interval own = {thread->reached_ns, ssc_min(top->time.end_ns, until_ns)};
        if (ssc_length_ns(own) > 0) {
            credit(sweep, top, own);
            thread->reached_ns = own.end_ns;
        }
        if (top->time.end_ns > until_ns)
            break;
    }
    thread->reached_ns = until_ns;
}

static bool takes_part(const ssc_timeline *timeline, const ssc_span *span)
{
    /* A send or receive may stay open while the thread goes on computing. */
    if (span->role == SSC_ROLE_COMM)
        return !ssc_op_is_one_way(timeline->capture->comms.at[span->comm].op);
    return span->role != SSC_ROLE_LABEL && span->role != SSC_ROLE_STEP &&
           span->role != SSC_ROLE_OPTIMIZER && !ssc_feeds_input(timeline, span);
}

static void open_span(host_sweep *sweep, const ssc_span *span)
{
    thread_state *thread = &sweep->threads[span->track];
    if (span->time.start_ns < thread->aside_until_ns || !takes_part(sweep->timeline, span))
        return;
    advance(sweep, thread, span->time.start_ns);
    if (span->role == SSC_ROLE_INPUT || span->role == SSC_ROLE_COMPILE)
        thread->aside_until_ns = span->time.end_ns;
    if (ssc_role_computes(span->role))
        sweep->timeline->is_host_operator[span - sweep->timeline->capture->host.at] = true;
    *SSC_PUSH(sweep->timeline->scratch, thread->open) = span;
}

/* If the operator around the launch returned before the result came, it did not wait for it. */
static void open_blocked(host_sweep *sweep, const ssc_span *blocked)
{
    thread_state *thread = &sweep->threads[blocked->track];
    advance(sweep, thread, blocked->time.start_ns);
    if (thread->open.count && SSC_LAST(thread->open)->time.end_ns >= blocked->time.end_ns)
        open_span(sweep, blocked);
}

void ssc_find_host_compute(ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    ssc_arena *scratch = timeline->scratch;
    timeline->host_totals = SSC_NEW(scratch, ssc_total, capture->names.entries.count);
    timeline->is_host_operator = SSC_NEW(scratch, bool, capture->host.count);
    host_sweep sweep = {timeline, SSC_NEW(scratch, thread_state, capture->tracks.count)};
    for (size_t i = 0; i < capture->tracks.count; i++)
        sweep.threads[i].aside_until_ns = INT64_MIN;

    const ssc_spans *blocked = &timeline->blocked;
    size_t next = 0;
    SSC_EACH(span, capture->host) {
        while (next < blocked->count && blocked->at[next].time.start_ns <= span->time.start_ns)
            open_blocked(&sweep, &blocked->at[next++]);
        open_span(&sweep, span);
    }
    while (next < blocked->count)
        open_blocked(&sweep, &blocked->at[next++]);
    for (size_t i = 0; i < capture->tracks.count; i++)
        advance(&sweep, &sweep.threads[i], INT64_MAX);

    SSC_SORT_BY_TIME(scratch, timeline->host_work);
    SSC_EACH(part, timeline->host_work)
        ssc_timeset_add(scratch, &timeline->compute, part->time);
}
