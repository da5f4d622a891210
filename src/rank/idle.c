/* Says why the device was idle, gap by gap, from the launch of the work that ended the gap. */
#include "rank/timeline.h"

/* Gaps come in order of time. */
typedef struct {
    const ssc_timeline *timeline;
    ssc_timeset_cursor syncing, other_parts;
} gap_walk;

/* Gives the idle time within `time` to a cause, in every step that it touches. */
static void blame(gap_walk *walk, ssc_interval time, ssc_idle_cause cause)
{
    const ssc_timeline *timeline = walk->timeline;
    ssc_step *steps = timeline->digest->steps.at;
    if (ssc_length_ns(time) <= 0)
        return;
    for (uint32_t i = ssc_first_step_after(timeline, time.start_ns);
         i < timeline->digest->steps.count && steps[i].window.start_ns < time.end_ns; i++) {
        ssc_interval part = ssc_clip(time, steps[i].window);
        /* A device computes nothing between its work, which saves searching the largest set. */
        int64_t explained_ns = timeline->runs_on_host
                                   ? ssc_computing_or_ns(timeline, &timeline->other_parts, part)
                                   : ssc_cursor_within_ns(&walk->other_parts, part);
        steps[i].idle_by_cause_ns[cause] += ssc_length_ns(part) - explained_ns;
    }
}

/* A host that waits for the device lets the queue run dry; the gap that follows is the price. */
static ssc_idle_cause why_late(gap_walk *walk, ssc_interval late)
{
    ssc_interval from_drain = {late.start_ns - 1, late.end_ns};
    return ssc_cursor_within_ns(&walk->syncing, from_drain) ? SSC_IDLE_SYNC : SSC_IDLE_LAUNCH;
}

static void explain_gap(gap_walk *walk, ssc_interval gap, uint32_t call)
{
    if (call == SSC_NONE) {
        blame(walk, gap, SSC_IDLE_UNKNOWN);
        return;
    }
    int64_t launched_ns = walk->timeline->call_facts[call].ready_ns;
    ssc_interval late = ssc_clip(gap, (ssc_interval){INT64_MIN, launched_ns});
    blame(walk, late, why_late(walk, late));
    blame(walk, (ssc_interval){late.end_ns, gap.end_ns}, SSC_IDLE_GAP);
}

static void count_launch(ssc_launch_totals *totals, const ssc_span *call, const ssc_span *work)
{
    int64_t delay_ns = ssc_max(0, work->time.start_ns - call->time.end_ns);
    totals->count++;
    totals->call_ns = ssc_add_capped(totals->call_ns, ssc_length_ns(call->time));
    totals->delay_ns = ssc_add_capped(totals->delay_ns, delay_ns);
    totals->longest_delay_ns = ssc_max(totals->longest_delay_ns, delay_ns);
    totals->shorter_than_call += ssc_length_ns(work->time) < ssc_length_ns(call->time);
}

void ssc_explain_idle(ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    ssc_timeset syncing = {0};
    SSC_EACH(call, capture->calls)
        if (call->role == SSC_ROLE_SYNC)
            ssc_timeset_add(timeline->scratch, &syncing, call->time);
    gap_walk walk = {timeline, {.set = &syncing}, {.set = &timeline->other_parts}};

    /* A graph's launch counts once, by its first kernel. */
    bool *counted = SSC_NEW(timeline->scratch, bool, capture->calls.count);
    int64_t reached_ns = timeline->extent.start_ns;
    for (size_t i = 0; i < capture->work.count; i++) {
        const ssc_span *work = &capture->work.at[i];
        uint32_t call = timeline->call_of_work[i];
        if (work->time.start_ns > reached_ns)
            explain_gap(&walk, (ssc_interval){reached_ns, work->time.start_ns}, call);
        reached_ns = ssc_max(reached_ns, work->time.end_ns);
        if (call != SSC_NONE && !counted[call]) {
            counted[call] = true;
            count_launch(&timeline->digest->launches, &capture->calls.at[call], work);
        }
    }
    ssc_interval rest = {reached_ns, timeline->extent.end_ns};
    blame(&walk, rest, timeline->digest->has_launches ? why_late(&walk, rest) : SSC_IDLE_UNKNOWN);
}
