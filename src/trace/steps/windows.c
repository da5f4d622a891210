/* Draws each step's window. The host runs ahead of the device, so a window ends when both the
 * step's period and the work launched in it have, and the next one starts there. */
#include "base/words.h"
#include "trace/timeline.h"

/* A wait for the device at the start of a capture shows earlier work if it is this share of the
 * time so far. A shorter one, late in a long start-up, is the device waking. */
#define UNRECORDED_SHARE 0.1

uint32_t ssc_first_step_after(const ssc_timeline *timeline, int64_t time_ns)
{
    uint32_t low = 0, high = (uint32_t)timeline->digest->steps.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (timeline->digest->steps.at[middle].window.end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t ssc_step_running_at(const ssc_timeline *timeline, int64_t time_ns)
{
    uint32_t step = ssc_first_step_after(timeline, time_ns);
    return step < timeline->digest->steps.count &&
                   timeline->digest->steps.at[step].window.start_ns <= time_ns
               ? step
               : SSC_NONE;
}

/* Work whose link is below the result was launched before recording began. That holds only if the
 * first step's own launches were recorded. */
static int64_t first_recorded_link(const ssc_timeline *timeline)
{
    int64_t lowest = INT64_MAX;
    bool first_step_launches = false;
    for (size_t i = 0; i < timeline->capture->calls.count; i++) {
        const ssc_span *call = &timeline->capture->calls.at[i];
        if (call->link == SSC_UNKNOWN ||
            (!timeline->call_facts[i].has_work && call->role != SSC_ROLE_LAUNCH))
            continue;
        lowest = ssc_min(lowest, call->link);
        first_step_launches = first_step_launches || ssc_step_of_call(timeline, i) == 0;
    }
    return first_step_launches ? lowest : SSC_UNKNOWN;
}

/* ---- Work from before the recording ---- */

static void see_wait(const ssc_timeline *timeline, ssc_interval wait, int64_t *until_ns)
{
    double so_far_ns = (double)(wait.end_ns - timeline->extent.start_ns);
    if (wait.end_ns > ssc_add_capped(wait.start_ns, SSC_LEAST_BLIND_NS) &&
        (double)ssc_length_ns(wait) > UNRECORDED_SHARE * so_far_ns)
        *until_ns = ssc_max(*until_ns, wait.end_ns);
}

/* A job's first cudaFree is slow because it sets the device up. */
static bool only_waits(const ssc_timeline *timeline, const ssc_span *call)
{
    return call->role == SSC_ROLE_SYNC && !ssc_glob("*Free", ssc_span_name(timeline, call));
}

/* A profiler may not see work that was launched before it began. That work shows all the same: the
 * first on a stream does not start although it was launched, or the host waits for a device that
 * seems to have nothing to do. Returns when the last such wait before any compute ends. */
static int64_t end_of_unrecorded_ns(const ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    int64_t until_ns = INT64_MIN, reached_ns = timeline->extent.start_ns;
    bool *has_run = SSC_NEW(timeline->scratch, bool, capture->tracks.count);
    const ssc_span *calls = capture->calls.at;
    size_t next = 0;
    SSC_EACH(work, capture->work) {
        for (; next < capture->calls.count && calls[next].time.start_ns < work->time.start_ns;
             next++)
            if (only_waits(timeline, &calls[next]))
                see_wait(
                    timeline,
                    ssc_clip(calls[next].time, (ssc_interval){reached_ns, work->time.start_ns}),
                    &until_ns);
        uint32_t launch = timeline->call_of_work[work - capture->work.at];
        if (launch != SSC_NONE && !has_run[work->track])
            see_wait(timeline,
                     (ssc_interval){ssc_max(reached_ns, ssc_ready_ns(timeline, launch)),
                                    work->time.start_ns},
                     &until_ns);
        if (work->role == SSC_ROLE_COMPUTE)
            break;
        has_run[work->track] = true;
        reached_ns = ssc_max(reached_ns, work->time.end_ns);
    }
    return until_ns;
}

static void leave_out_unrecorded(ssc_timeline *timeline)
{
    ssc_interval *first = &timeline->digest->steps.at[0].window;
    int64_t until_ns = end_of_unrecorded_ns(timeline);
    if (until_ns <= first->start_ns)
        return;
    ssc_note(timeline->notes, "work_before_recording", 1,
             "for the first %s the device was waited for with nothing on record, as if still busy "
             "with earlier work; that time is left out",
             ssc_say_time(timeline->scratch, (double)(until_ns - timeline->extent.start_ns)));
    first->start_ns = ssc_min(until_ns, first->end_ns);
}

/* ---- Windows ---- */

typedef SSC_VEC(uint32_t) work_list;

/* Stretches the steps' ends over the work that they launched, and lists the work that no launch
 * places. Returns the end of the work launched before the first step. */
static int64_t place_by_launch(ssc_timeline *timeline, work_list *unplaced)
{
    const ssc_capture *capture = timeline->capture;
    ssc_step *steps = timeline->digest->steps.at;
    int64_t first_link = first_recorded_link(timeline), earlier_end_ns = INT64_MIN;
    for (uint32_t i = 0; i < capture->work.count; i++) {
        const ssc_span *work = &capture->work.at[i];
        uint32_t call = timeline->call_of_work[i];
        uint32_t step = timeline->step_of_work[i] =
            call != SSC_NONE ? ssc_step_of_call(timeline, call) : SSC_NONE;
        bool is_earlier = call != SSC_NONE
                              ? capture->calls.at[call].time.start_ns < steps[0].window.start_ns
                              : work->link != SSC_UNKNOWN && work->link < first_link;
        if (step != SSC_NONE)
            steps[step].window.end_ns = ssc_max(steps[step].window.end_ns, work->time.end_ns);
        else if (is_earlier)
            earlier_end_ns = ssc_max(earlier_end_ns, work->time.end_ns);
        else if (call == SSC_NONE)
            *SSC_PUSH(timeline->scratch, *unplaced) = i;
        if (is_earlier)
            ssc_note(timeline->notes, "launched_before_steps", 1,
                     "device work launched before the first step belongs to no step; it counts in "
                     "device_time and kernels");
    }
    return earlier_end_ns;
}

static void follow_launches(ssc_timeline *timeline)
{
    const ssc_spans *work = &timeline->capture->work;
    work_list unplaced = {0};
    int64_t previous_end_ns = place_by_launch(timeline, &unplaced), placed_by_time = 0;
    size_t next = 0;
    for (uint32_t i = 0; i < timeline->digest->steps.count; i++) {
        ssc_interval *window = &timeline->digest->steps.at[i].window;
        window->start_ns = ssc_max(window->start_ns, previous_end_ns);
        window->end_ns = ssc_max(window->end_ns, window->start_ns);
        for (int64_t limit_ns = window->end_ns;
             next < unplaced.count && work->at[unplaced.at[next]].time.start_ns < limit_ns;
             next++) {
            ssc_interval time = work->at[unplaced.at[next]].time;
            if (time.start_ns < window->start_ns)
                continue;
            timeline->step_of_work[unplaced.at[next]] = i;
            window->end_ns = ssc_max(window->end_ns, time.end_ns);
            placed_by_time++;
        }
        previous_end_ns = window->end_ns;
    }
    ssc_warn(timeline->notes, "work_without_launch", placed_by_time,
             "device work with no recorded launch was given to the step in which it ran");
}

static void follow_markers(ssc_timeline *timeline)
{
    ssc_step *steps = timeline->digest->steps.at;
    for (size_t i = 1; i < timeline->digest->steps.count; i++)
        steps[i].window.start_ns = ssc_max(steps[i].window.start_ns, steps[i - 1].window.end_ns);
    for (size_t i = 0; i < timeline->capture->work.count; i++)
        timeline->step_of_work[i] =
            ssc_step_running_at(timeline, timeline->capture->work.at[i].time.start_ns);
}

void ssc_draw_windows(ssc_timeline *timeline)
{
    const ssc_capture *capture = timeline->capture;
    timeline->step_of_work = SSC_NEW(timeline->scratch, uint32_t, capture->work.count);
    if (timeline->markers_are_windows)
        follow_markers(timeline);
    else
        follow_launches(timeline);
    leave_out_unrecorded(timeline);
}
