/* Says why the device was idle, gap by gap, from the launch of the work that ended the gap. */
#include "trace/timeline.h"

#include <inttypes.h>

/* A step whose lost launches may have run for this share of it is incomplete. */
#define BLIND_SHARE 0.1

/* Gaps come in order of time. */
typedef struct {
    ssc_timeline *timeline;
    const ssc_timeset *syncing;
    size_t next_sync;
    ssc_timeset_cursor other_parts;
    int64_t *blind_ns; /* for each step: the device was waited for, with nothing on record */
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

static void see_blind(gap_walk *walk, ssc_interval time)
{
    if (ssc_length_ns(time) < SSC_LEAST_BLIND_NS)
        return;
    uint32_t step = ssc_step_running_at(walk->timeline, time.start_ns);
    if (step != SSC_NONE)
        walk->blind_ns[step] += ssc_length_ns(time);
}

/* A host that waits for the device lets the queue run dry. Had it not waited, it would be ahead by
 * that long, so no more of the gap that follows is the price of it. */
static void blame_host(gap_walk *walk, ssc_interval late)
{
    const ssc_timeset *syncing = walk->syncing;
    while (walk->next_sync < syncing->count &&
           syncing->at[walk->next_sync].time.end_ns < late.start_ns)
        walk->next_sync++;
    int64_t waited_ns = 0;
    for (size_t i = walk->next_sync;
         i < syncing->count && syncing->at[i].time.start_ns < late.end_ns; i++) {
        waited_ns += ssc_length_ns(syncing->at[i].time);
        see_blind(walk, ssc_clip(syncing->at[i].time, late));
    }
    int64_t caught_up_ns = late.start_ns + ssc_min(waited_ns, ssc_length_ns(late));
    blame(walk, (ssc_interval){late.start_ns, caught_up_ns}, SSC_IDLE_SYNC);
    blame(walk, (ssc_interval){caught_up_ns, late.end_ns}, SSC_IDLE_LAUNCH);
}

static void explain_gap(gap_walk *walk, ssc_interval gap, uint32_t call)
{
    if (call == SSC_NONE) {
        blame(walk, gap, SSC_IDLE_UNKNOWN);
        return;
    }
    int64_t launched_ns = ssc_ready_ns(walk->timeline, call);
    ssc_interval late = ssc_clip(gap, (ssc_interval){INT64_MIN, launched_ns});
    ssc_interval queued = {late.end_ns, gap.end_ns};
    blame_host(walk, late);
    blame(walk, queued, SSC_IDLE_GAP);
    see_blind(walk, queued);
}

/* One lost launch may be a whole CUDA graph, so their count does not tell how much is missing. */
static void doubt_blind_steps(const gap_walk *walk)
{
    ssc_timeline *timeline = walk->timeline;
    for (size_t i = 0; i < timeline->digest->steps.count; i++) {
        ssc_step *step = &timeline->digest->steps.at[i];
        if (step->status != SSC_STEP_OK || timeline->lost_launches[i] == 0 ||
            (double)walk->blind_ns[i] <= BLIND_SHARE * (double)ssc_step_duration_ns(step))
            continue;
        step->status = SSC_STEP_INCOMPLETE;
        ssc_warn(timeline->notes, "steps_incomplete", 1,
                 "the device was busy with launches that have no record (first: step %" PRId64
                 "): where that time went is unknown, not idle",
                 step->local_step);
    }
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
    gap_walk walk = {timeline, &syncing, .other_parts = {.set = &timeline->other_parts},
                     .blind_ns =
                         SSC_NEW(timeline->scratch, int64_t, timeline->digest->steps.count)};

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
    if (timeline->digest->has_launches)
        blame_host(&walk, rest);
    else
        blame(&walk, rest, SSC_IDLE_UNKNOWN);
    doubt_blind_steps(&walk);
}
