/* Turns markers into steps that leave no time between them.
 *
 * A marker often holds only a part of the loop: the loader runs before it, or the sampler after.
 * Between two markers, the earlier step lasts as long as the host goes on launching compute without
 * asking for a batch, and the rest opens the later step. The first and the last step get as much of
 * the capture's edges as the others usually have. Markers that each hold a part of an iteration, as
 * with accumulated gradients, are then joined. */
#include "base/stats.h"
#include "trace/steps/series.h"

/* Less time between markers is the profiler's own, and no reason to reach for the edges. */
#define LEAST_GAP_SHARE 0.01
/* A GAN updates this many models with one batch, at most. */
enum { MOST_UPDATES = 3 };

uint32_t ssc_step_marked_at(const ssc_timeline *timeline, int64_t time_ns)
{
    const ssc_interval *periods = timeline->periods.at;
    uint32_t low = 0, high = (uint32_t)timeline->periods.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (periods[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low && time_ns < periods[low - 1].end_ns ? low - 1 : SSC_NONE;
}

/* ---- Closing the gaps ---- */

/* The first span that starts at the instant or later. */
static size_t first_from(const ssc_spans *spans, int64_t time_ns)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->at[middle].time.start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The end of the compute that the host issues in the gap before it asks for a batch. */
static int64_t end_of_tail_ns(const ssc_timeline *timeline, ssc_interval gap)
{
    const ssc_spans *host = &timeline->capture->host, *calls = &timeline->capture->calls;
    int64_t end_ns = gap.start_ns;
    if (timeline->markers_are_windows)
        return end_ns;
    for (size_t i = first_from(host, gap.start_ns);
         i < host->count && host->at[i].time.start_ns < gap.end_ns; i++) {
        const ssc_span *span = &host->at[i];
        if (ssc_feeds_input(timeline, span))
            continue;
        if (span->role == SSC_ROLE_INPUT)
            gap.end_ns = span->time.start_ns;
        else if (span->role == SSC_ROLE_OPTIMIZER || span->role == SSC_ROLE_BACKWARD)
            end_ns = ssc_max(end_ns, span->time.end_ns);
    }
    for (size_t i = first_from(calls, gap.start_ns);
         i < calls->count && calls->at[i].time.start_ns < gap.end_ns; i++)
        if (timeline->call_facts[i].has_compute)
            end_ns = ssc_max(end_ns, calls->at[i].time.end_ns);
    return ssc_min(end_ns, gap.end_ns);
}

/* A counter may count samples or tokens, and so rise by more than one each step. */
static int64_t least_stride(const ssc_markers *markers)
{
    int64_t least = markers->count > 2 ? INT64_MAX : 1;
    for (size_t i = 1; i < markers->count; i++) {
        int64_t stride = ssc_add_capped(markers->at[i].number, -markers->at[i - 1].number);
        least = stride > 0 ? ssc_min(least, stride) : least;
    }
    return least;
}

/* Steps between the two were not recorded, or not marked. `issues` is filled when it is needed. */
static bool skips_steps(const ssc_timeline *timeline, const ssc_marker *later, int64_t stride,
                        ssc_instants *issues)
{
    const ssc_marker *earlier = later - 1;
    ssc_interval gap = {earlier->time.end_ns, later->time.start_ns};
    int64_t jump = ssc_add_capped(later->number, -earlier->number);
    if (later->phase != earlier->phase || !ssc_skips_steps(jump, 1, earlier->time, gap))
        return false;
    if (!issues->at)
        *issues = ssc_list_issues(timeline, timeline->scratch);
    return jump > stride ||
           ssc_count_within(issues, gap) >= ssc_count_within(issues, earlier->time);
}

static void reach_for_edges(ssc_timeline *timeline, ssc_sample *heads, ssc_sample *tails)
{
    ssc_interval *first = timeline->periods.at, *last = &SSC_LAST(timeline->periods);
    double head_ns = ssc_low_median(heads), tail_ns = ssc_low_median(tails);
    if (head_ns > LEAST_GAP_SHARE * (double)ssc_length_ns(*first))
        first->start_ns = ssc_max(timeline->extent.start_ns, first->start_ns - (int64_t)head_ns);
    int64_t until_ns = ssc_add_capped(last->end_ns, tail_ns > 0 ? (int64_t)(1.5 * tail_ns) : 0);
    /* Of microbatches only the last has a tail: the optimizer. */
    const ssc_spans *host = &timeline->capture->host;
    for (size_t i = first_from(host, last->end_ns); i < host->count; i++) {
        if (host->at[i].role == SSC_ROLE_BACKWARD ||
            host->at[i].time.start_ns - last->end_ns > ssc_length_ns(*last))
            break;
        if (host->at[i].role == SSC_ROLE_OPTIMIZER)
            until_ns = ssc_max(until_ns, host->at[i].time.end_ns);
    }
    last->end_ns = end_of_tail_ns(timeline, (ssc_interval){last->end_ns, until_ns});
}

static void close_gaps(ssc_timeline *timeline)
{
    ssc_sample heads = {0}, tails = {0};
    ssc_instants issues = {0};
    int64_t stride = least_stride(&timeline->markers);
    SSC_EACH(marker, timeline->markers) {
        ssc_interval *period = SSC_PUSH(timeline->scratch, timeline->periods);
        *period = marker->time;
        if (marker == timeline->markers.at || timeline->capture->markers_are_samples ||
            skips_steps(timeline, marker, stride, &issues))
            continue;
        ssc_interval gap = {period[-1].end_ns, ssc_max(period[-1].end_ns, period->start_ns)};
        int64_t boundary_ns = end_of_tail_ns(timeline, gap);
        period[-1].end_ns = boundary_ns;
        period->start_ns = ssc_min(period->start_ns, boundary_ns);
        ssc_sample_add(timeline->scratch, &tails, (double)(boundary_ns - gap.start_ns));
        ssc_sample_add(timeline->scratch, &heads, (double)(gap.end_ns - boundary_ns));
    }
    reach_for_edges(timeline, &heads, &tails);
}

/* ---- Joining the parts of an iteration ---- */

/* For each period, a bit for each role that starts in it. */
static unsigned *find_roles(const ssc_timeline *timeline, unsigned *all_roles)
{
    const unsigned wanted =
        1U << SSC_ROLE_BACKWARD | 1U << SSC_ROLE_OPTIMIZER | 1U << SSC_ROLE_INPUT;
    unsigned *roles = SSC_NEW(timeline->scratch, unsigned, timeline->periods.count + 1);
    SSC_EACH(span, timeline->capture->host) {
        if (!(wanted >> span->role & 1) || ssc_feeds_input(timeline, span))
            continue;
        uint32_t step = ssc_step_marked_at(timeline, span->time.start_ns);
        if (step != SSC_NONE && timeline->markers.at[step].phase != SSC_PHASE_EVAL) {
            roles[step] |= 1U << span->role;
            *all_roles |= 1U << span->role;
        }
    }
    return roles;
}

typedef enum { ENDS_ITERATION, GOES_ON, STANDS_APART } sequel;

/* For each period, what follows it. A microbatch has no optimizer; and of the stretches between a
 * GAN's optimizers, only the first asks for a batch. */
static sequel *find_sequels(const ssc_timeline *timeline, bool *is_certain)
{
    size_t count = timeline->periods.count;
    const ssc_marker *markers = timeline->markers.at;
    unsigned all = 0;
    const unsigned *roles = find_roles(timeline, &all);
    sequel *sequels = SSC_NEW(timeline->scratch, sequel, count);
    unsigned backward = all & 1U << SSC_ROLE_BACKWARD;
    *is_certain = backward && timeline->marked_by != SSC_MARKED_BY_OPTIMIZER;
    for (size_t i = 0; i < count; i++) {
        if (markers[i].phase == SSC_PHASE_EVAL || (roles[i] & backward) != backward)
            sequels[i] = STANDS_APART;
        else if (timeline->marked_by == SSC_MARKED_BY_OPTIMIZER
                     ? i + 1 < count && markers[i + 1].phase != SSC_PHASE_EVAL &&
                           (all & ~roles[i + 1]) >> SSC_ROLE_INPUT & 1
                     : (all & ~roles[i]) >> SSC_ROLE_OPTIMIZER & 1)
            sequels[i] = GOES_ON;
    }
    return sequels;
}

/* How many periods make an iteration: the most that one has, if most finished ones have several. A
 * lone exception, such as an update that a loss scaler skipped, joins nothing. */
static size_t count_parts(const ssc_timeline *timeline, const sequel *sequels, bool is_certain)
{
    size_t most = 1, parts = 0, joined = 0, single = 0;
    for (size_t i = 0; i < timeline->periods.count; i++) {
        parts++;
        if (sequels[i] == GOES_ON)
            continue;
        if (sequels[i] == ENDS_ITERATION) {
            most = parts > most ? parts : most;
            joined += parts > 1;
            single += parts == 1 && i > 0;
        }
        parts = 0;
    }
    bool is_regular = joined >= (is_certain ? 1 : 2) && joined > single && parts < most;
    bool is_plausible = timeline->marked_by != SSC_MARKED_BY_OPTIMIZER || most <= MOST_UPDATES;
    return is_regular && is_plausible ? most : 1;
}

static void add_step(ssc_timeline *timeline, size_t first, size_t last, bool is_partial)
{
    const ssc_marker *markers = timeline->markers.at;
    ssc_interval *periods = timeline->periods.at;
    ssc_digest *digest = timeline->digest;
    bool host_marked = !timeline->markers_are_windows || !digest->has_steps;
    ssc_interval period = periods[digest->steps.count] = ssc_hull(periods[first], periods[last]);
    *SSC_PUSH(timeline->arena, digest->steps) = (ssc_step){
        .window = period,
        .marker = host_marked ? ssc_hull(markers[first].time, markers[last].time) : SSC_NO_TIME,
        .local_step = markers[last].number,
        .phase = markers[last].phase,
        .status = is_partial ? SSC_STEP_STUB : SSC_STEP_OK};
    ssc_note(timeline->notes, "steps_partial", is_partial,
             "the capture holds only some microbatches of an iteration at its edge, which is left "
             "out of the statistics");
}

void ssc_find_periods(ssc_timeline *timeline)
{
    close_gaps(timeline);
    size_t count = timeline->periods.count;
    bool is_certain;
    const sequel *sequels = find_sequels(timeline, &is_certain);
    size_t parts =
        timeline->marked_by == SSC_MARKED_BY_USER ? 1 : count_parts(timeline, sequels, is_certain);
    const ssc_interval *periods = timeline->periods.at;
    bool opens = true;
    for (size_t first = 0, last = 0; last < count; last++) {
        bool closes = last + 1 == count || periods[last + 1].start_ns > periods[last].end_ns;
        bool goes_on = sequels[last] == GOES_ON;
        if (parts > 1 && goes_on && !closes)
            continue;
        bool is_short = opens && last - first + 1 < parts && sequels[last] != STANDS_APART;
        add_step(timeline, first, last, parts > 1 && (goes_on || is_short));
        first = last + 1;
        opens = closes;
    }
    timeline->periods.count = timeline->digest->steps.count;
    if (parts > 1) {
        ssc_digest *digest = timeline->digest;
        digest->step_origin =
            ssc_format(timeline->arena, "%s, %zu at a time", digest->step_origin, parts);
    }
}
