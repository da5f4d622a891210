/* Sets aside events whose times cannot be true. One of them would stretch the capture by hours, so
 * no limit here comes from a plain minimum or maximum. */
#include "base/words.h"
#include "trace/timeline.h"

#define HOUR_NS (3600 * SSC_SECOND)

static ssc_interval widen(ssc_interval interval, int64_t lengths, int64_t at_least_ns)
{
    int64_t margin_ns = ssc_max(ssc_multiply_capped(ssc_length_ns(interval), lengths), at_least_ns);
    return (ssc_interval){ssc_add_capped(interval.start_ns, -margin_ns),
                          ssc_add_capped(interval.end_ns, margin_ns)};
}

static bool holds(ssc_interval outer, ssc_interval inner)
{
    return inner.start_ns >= outer.start_ns && inner.end_ns <= outer.end_ns;
}

/* Where the middle half of the spans start. Those at zero get no say. */
static ssc_interval core_of(const ssc_spans *spans)
{
    size_t first = 0;
    while (first + 1 < spans->count && spans->at[first].time.start_ns == 0)
        first++;
    size_t quarter = (spans->count - first) / 4;
    return (ssc_interval){spans->at[first + quarter].time.start_ns,
                          spans->at[spans->count - 1 - quarter].time.start_ns};
}

/* CUPTI writes 0 for what it could not time, but a trace may also count from its own start. */
typedef struct {
    ssc_interval range;
    bool zero_is_a_time;
} plausible_times;

static bool is_plausible(plausible_times plausible, ssc_interval time)
{
    return holds(plausible.range, time) && (time.start_ns != 0 || plausible.zero_is_a_time);
}

static plausible_times plausible_near(const ssc_capture *capture, const ssc_spans *spans)
{
    ssc_interval core = core_of(spans);
    plausible_times plausible = {widen(core, 100, HOUR_NS),
                                 widen(core, 100, 60 * SSC_SECOND).start_ns <= 0};
    if (capture->recording.start_ns != 0 && holds(capture->recording, core))
        plausible.range = ssc_hull(plausible.range, capture->recording);
    return plausible;
}

static void lose(ssc_timeline *timeline, const ssc_span *work)
{
    *SSC_PUSH(timeline->scratch, timeline->lost_links) = work->link;
}

/* Returns the hull of those that are kept. */
static ssc_interval keep_plausible(ssc_timeline *timeline, ssc_spans *spans,
                                   plausible_times plausible)
{
    bool is_work = spans == &timeline->capture->work;
    size_t kept = 0;
    ssc_interval hull = SSC_NO_TIME;
    SSC_EACH(span, *spans) {
        bool is_untimed = span->time.start_ns == 0 && span->time.end_ns == 0 && is_work;
        if (is_plausible(plausible, span->time) && !is_untimed) {
            hull = ssc_hull(hull, span->time);
            if (span != &spans->at[kept])
                spans->at[kept] = *span;
            kept++;
            continue;
        }
        if (is_work)
            lose(timeline, span);
        if (span->time.start_ns == 0)
            ssc_warn(timeline->notes, "time_zero", 1,
                     "events stamped 0 could not be timed and were discarded (first: %s)",
                     ssc_span_name(timeline, span));
        else
            ssc_warn(timeline->notes, "time_far_away", 1,
                     "events stamped far from all others were discarded (first: %s)",
                     ssc_span_name(timeline, span));
    }
    spans->count = kept;
    return hull;
}

static ssc_interval hull_of(const ssc_spans *spans, ssc_interval hull)
{
    SSC_EACH(span, *spans)
        hull = ssc_hull(hull, span->time);
    return hull;
}

static size_t count_markers(const ssc_capture *capture)
{
    size_t count = 0;
    SSC_EACH(span, capture->host)
        count += span->role == SSC_ROLE_STEP;
    return count ? count : capture->markers.count;
}

/* A late completion stamp makes a kernel cover later ones of its stream. Sound kernels do that too,
 * so it must also outlast the capture or several steps. */
static void drop_overruns(ssc_timeline *timeline, ssc_interval host)
{
    ssc_spans *work = &timeline->capture->work;
    if (work->count == 0)
        return;
    ssc_interval starts = {work->at[0].time.start_ns, SSC_LAST(*work).time.start_ns};
    int64_t capture_ns = ssc_length_ns(ssc_hull(host, starts));
    int64_t step_count = ssc_max(3, (int64_t)count_markers(timeline->capture));
    int64_t longest_ns = capture_ns / step_count * 3;

    int64_t *later_end_ns = SSC_NEW(timeline->scratch, int64_t, timeline->capture->tracks.count);
    for (size_t i = 0; i < timeline->capture->tracks.count; i++)
        later_end_ns[i] = INT64_MAX;
    size_t first_kept = work->count;
    for (size_t i = work->count; i-- > 0;) {
        const ssc_span *span = &work->at[i];
        if (ssc_length_ns(span->time) > longest_ns &&
            later_end_ns[span->track] < span->time.end_ns) {
            lose(timeline, span);
            ssc_warn(timeline->notes, "kernel_overrun", 1,
                     "kernels that outlast several steps and cover later work on their stream were "
                     "discarded (%s claims %s)",
                     ssc_span_name(timeline, span),
                     ssc_say_time(timeline->scratch, (double)ssc_length_ns(span->time)));
            continue;
        }
        later_end_ns[span->track] = ssc_min(later_end_ns[span->track], span->time.end_ns);
        work->at[--first_kept] = *span;
    }
    work->count -= first_kept;
    memmove(work->at, work->at + first_kept, work->count * sizeof *work->at);
}

/* Cleans the host's side and returns its extent. */
static ssc_interval clean_host(ssc_timeline *timeline)
{
    ssc_capture *capture = timeline->capture;
    ssc_interval host = SSC_NO_TIME;
    const ssc_spans *larger =
        capture->host.count > capture->calls.count ? &capture->host : &capture->calls;
    if (larger->count) {
        plausible_times plausible = plausible_near(capture, larger);
        host = keep_plausible(timeline, &capture->host, plausible);
        host = ssc_hull(host, keep_plausible(timeline, &capture->calls, plausible));
        if (ssc_has_time(capture->recording) && is_plausible(plausible, capture->recording))
            host = ssc_hull(host, capture->recording);
    }
    SSC_EACH(marker, capture->markers)
        host = ssc_hull(host, marker->time);
    return host;
}

void ssc_set_bad_times_aside(ssc_timeline *timeline)
{
    ssc_capture *capture = timeline->capture;
    ssc_warn(timeline->notes, "time_unusable", capture->unusable_times,
             "events whose time is missing or out of range, or whose duration is negative "
             "(unfinished), were left out");
    ssc_interval host = clean_host(timeline);
    if (capture->work.count) {
        plausible_times plausible = plausible_near(capture, &capture->work);
        if (ssc_has_time(host))
            plausible = (plausible_times){widen(host, 10, 600 * SSC_SECOND),
                                          widen(host, 1, 0).start_ns <= 0};
        keep_plausible(timeline, &capture->work, plausible);
    }
    drop_overruns(timeline, host);
    timeline->extent = hull_of(&capture->work, host);
}
