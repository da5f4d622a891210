/* What the segments' compute is made of: which kernels, and what faster ones would save. */
#include "trace/timeline.h"

#include <math.h>

/* A call that takes longer is blocked, as a launch is by a full queue. */
#define LONGEST_FREE_CALL_NS (20 * SSC_US)
/* Smaller shares are left out of a mix, which bounds its size. */
#define LEAST_SHARE 0.001

/* The pieces of work, in order of start, that begin in a segment or in the wait before it. */
typedef struct {
    size_t first, end;
} work_range;

/* `range` holds the previous segment's, or zeros for the first. */
static void move_to_segment(const ssc_timeline *timeline, size_t segment, work_range *range)
{
    size_t count = ssc_work_count(timeline);
    ssc_interval time = timeline->segment_times.at[segment];
    range->first = range->end;
    while (range->first < count && ssc_work_at(timeline, range->first).time.end_ns <= time.start_ns)
        range->first++;
    range->end = range->first;
    while (range->end < count && ssc_work_at(timeline, range->end).time.start_ns < time.end_ns)
        range->end++;
}

/* ---- Mixes. Layers repeat, so segments with the same longest kernel are taken to be alike ---- */

typedef struct {
    uint32_t mix;
    ssc_name name;
    double time_ns;
} portion;

typedef struct {
    ssc_timeline *timeline;
    ssc_map mix_of_longest, portion_of_key;
    SSC_VEC(portion) portions;
    /* The compute that ends last so far, which may run on into later segments. */
    ssc_span lasting;
} mixer;

static void add_portion(mixer *self, uint32_t mix, ssc_name name, int64_t time_ns)
{
    uint32_t *place = ssc_map_at(&self->portion_of_key, (int64_t)((uint64_t)mix << 32 | name));
    if (*place == SSC_NONE) {
        *place = (uint32_t)self->portions.count;
        *SSC_PUSH(self->portion_of_key.arena, self->portions) = (portion){mix, name, 0};
    }
    self->portions.at[*place].time_ns += (double)time_ns;
}

static uint32_t mix_named(mixer *self, ssc_name longest)
{
    ssc_digest *digest = self->timeline->digest;
    uint32_t *mix = ssc_map_at(&self->mix_of_longest, longest);
    if (*mix == SSC_NONE) {
        *mix = (uint32_t)digest->mixes.count;
        *SSC_PUSH(self->timeline->arena, digest->mixes) = (ssc_mix){0};
    }
    return *mix;
}

static int64_t compute_within_ns(ssc_span work, ssc_interval time)
{
    return ssc_role_computes(work.role) ? ssc_length_ns(ssc_clip(work.time, time)) : 0;
}

static uint32_t mix_segment(mixer *self, ssc_interval time, work_range range)
{
    ssc_span longest = self->lasting;
    for (size_t i = range.first; i < range.end; i++) {
        ssc_span work = ssc_work_at(self->timeline, i);
        if (compute_within_ns(work, time) > compute_within_ns(longest, time))
            longest = work;
    }
    uint32_t mix = mix_named(self, compute_within_ns(longest, time) ? longest.name : SSC_NONE);
    if (compute_within_ns(self->lasting, time))
        add_portion(self, mix, self->lasting.name, compute_within_ns(self->lasting, time));
    for (size_t i = range.first; i < range.end; i++) {
        ssc_span work = ssc_work_at(self->timeline, i);
        if (!compute_within_ns(work, time))
            continue;
        add_portion(self, mix, work.name, compute_within_ns(work, time));
        if (work.time.end_ns > self->lasting.time.end_ns)
            self->lasting = work;
    }
    return mix;
}

static void keep_mixes(const mixer *self, ssc_arena *scratch)
{
    const ssc_timeline *timeline = self->timeline;
    double *totals_ns = SSC_NEW(scratch, double, timeline->digest->mixes.count);
    SSC_EACH(each, self->portions)
        totals_ns[each->mix] += each->time_ns;
    SSC_EACH(each, self->portions)
        if (each->time_ns > LEAST_SHARE * totals_ns[each->mix])
            *SSC_PUSH(timeline->arena, timeline->digest->mixes.at[each->mix]) = (ssc_ingredient){
                ssc_shared_name(timeline, each->name), each->time_ns / totals_ns[each->mix]};
}

/* Folded work has no names in time, so all segments get the mix of the whole capture. */
static void mix_whole_capture(mixer *self)
{
    const ssc_capture *capture = self->timeline->capture;
    uint32_t mix = mix_named(self, SSC_NONE);
    SSC_EACH(work, capture->work)
        if (ssc_role_computes(work->role) && !work->is_fold)
            add_portion(self, mix, work->name, ssc_length_ns(work->time));
    SSC_EACH(folded, capture->folded)
        if (ssc_role_computes(folded->role))
            add_portion(self, mix, folded->name, folded->total_ns);
}

static void find_mixes(ssc_timeline *timeline, ssc_arena *scratch)
{
    mixer self = {.timeline = timeline,
                  .mix_of_longest = {.arena = scratch},
                  .portion_of_key = {.arena = scratch},
                  .lasting.time = SSC_NO_TIME};
    if (timeline->capture->folded.count || ssc_work_count(timeline) == 0) {
        mix_whole_capture(&self);
    } else {
        work_range range = {0};
        for (size_t segment = 0; segment < timeline->segment_times.count; segment++) {
            move_to_segment(timeline, segment, &range);
            timeline->digest->segments.at[segment].mix =
                mix_segment(&self, timeline->segment_times.at[segment], range);
        }
    }
    keep_mixes(&self, scratch);
}

/* ---- Savings. A faster kernel saves only where nothing else computes, and only until the device
 * catches up with the host ---- */

typedef struct {
    ssc_timeline *timeline;
    double *saved_shares;  /* for each name */
    ssc_timeset unchanged; /* the compute that stays as it is */
    int64_t *blocked_ns;   /* for each call: how long the host had waited for the device by then */

    int64_t reached_ns, blocked_so_far_ns;
    int64_t gained_ns; /* on the host */
} saver;

/* The first that matches decides. */
static double saved_share_of(const ssc_speedups *speedups, const char *name)
{
    SSC_EACH(speedup, *speedups)
        if (ssc_glob(speedup->pattern, name))
            return speedup->saved_share;
    return 0;
}

static void match_names(saver *self, ssc_arena *scratch)
{
    const ssc_names *names = &self->timeline->capture->names;
    self->saved_shares = SSC_NEW(scratch, double, names->entries.count);
    for (ssc_name name = 0; name < names->entries.count; name++)
        self->saved_shares[name] =
            saved_share_of(&self->timeline->options->speedups, ssc_name_text(names, name));
    for (size_t i = 0; i < ssc_work_count(self->timeline); i++) {
        ssc_span work = ssc_work_at(self->timeline, i);
        if (ssc_role_computes(work.role) && self->saved_shares[work.name] == 0)
            ssc_timeset_add(scratch, &self->unchanged, work.time);
    }
}

static void add_up_blocking(saver *self, ssc_arena *scratch)
{
    const ssc_spans *calls = &self->timeline->capture->calls;
    self->blocked_ns = SSC_NEW(scratch, int64_t, calls->count);
    int64_t sum_ns = 0;
    for (size_t i = 0; i < calls->count; i++) {
        int64_t free_ns = calls->at[i].role == SSC_ROLE_SYNC ? 0 : LONGEST_FREE_CALL_NS;
        sum_ns = ssc_add_capped(sum_ns, ssc_max(0, ssc_length_ns(calls->at[i].time) - free_ns));
        self->blocked_ns[i] = sum_ns;
    }
}

/* Work cannot start before its launch. A host that was waiting for the device waits less, and so
 * launches sooner. */
static int64_t lost_to_host_ns(saver *self, size_t index)
{
    const ssc_timeline *timeline = self->timeline;
    uint32_t call = timeline->runs_on_host ? SSC_NONE : timeline->call_of_work[index];
    int64_t start_ns = ssc_work_at(timeline, index).time.start_ns;
    if (call == SSC_NONE || start_ns < self->reached_ns)
        return 0;
    int64_t waited_ns = ssc_max(0, self->blocked_ns[call] - self->blocked_so_far_ns);
    self->blocked_so_far_ns += waited_ns;
    int64_t ahead_ns = ssc_max(0, self->gained_ns - waited_ns);
    int64_t slack_ns = ssc_max(0, start_ns - ssc_ready_ns(timeline, call));
    self->gained_ns = ssc_min(ahead_ns, slack_ns);
    return ahead_ns - self->gained_ns;
}

/* Shares the saving among the segments in which the work runs, from `segment` on. */
static void save(saver *self, const ssc_span *work, size_t segment)
{
    const ssc_timeline *timeline = self->timeline;
    ssc_interval fresh = ssc_clip(work->time, (ssc_interval){self->reached_ns, INT64_MAX});
    self->reached_ns = fresh.end_ns;
    for (; segment < timeline->segment_times.count &&
           timeline->segment_times.at[segment].start_ns < fresh.end_ns;
         segment++) {
        ssc_interval part = ssc_clip(fresh, timeline->segment_times.at[segment]);
        int64_t alone_ns = ssc_length_ns(part) - ssc_timeset_within_ns(&self->unchanged, part);
        int64_t saved_ns = ssc_min(
            alone_ns, llround(self->saved_shares[work->name] * (double)ssc_length_ns(part)));
        timeline->digest->segments.at[segment].saved_ns += saved_ns;
        self->gained_ns += saved_ns;
    }
}

static void find_savings(ssc_timeline *timeline, ssc_arena *scratch)
{
    saver self = {.timeline = timeline, .reached_ns = INT64_MIN};
    match_names(&self, scratch);
    add_up_blocking(&self, scratch);
    work_range range = {0};
    for (size_t segment = 0; segment < timeline->segment_times.count; segment++) {
        move_to_segment(timeline, segment, &range);
        for (size_t i = range.first; i < range.end; i++) {
            ssc_span work = ssc_work_at(timeline, i);
            if (!ssc_role_computes(work.role))
                continue;
            timeline->digest->segments.at[segment].saved_ns -= lost_to_host_ns(&self, i);
            if (self.saved_shares[work.name] > 0 && work.time.end_ns > self.reached_ns)
                save(&self, &work, segment);
        }
    }
}

void ssc_weigh_kernels(ssc_timeline *timeline)
{
    ssc_arena *scratch = ssc_arena_child(timeline->scratch);
    find_mixes(timeline, scratch);
    if (timeline->options->speedups.count && ssc_work_count(timeline))
        find_savings(timeline, scratch);
    ssc_arena_free(scratch);
}
