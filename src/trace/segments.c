/* Cuts a rank's steps into segments of its own work, and ties each communication to the segment
 * that issues it and the segment that it holds up. What is left between segments is waiting, which
 * replay works out anew.
 *
 * Few profiles record who waits for what, but the timeline shows it: the rank stops computing, an
 * operation ends, and the rank goes on. An operation that ends under compute holds up nothing but
 * the end of its step. */
#include "digest/comm.h"
#include "trace/timeline.h"

/* An operation that starts this soon after the one before it in its queue was waiting its turn, and
 * two that end this close together were waited for together. */
#define CLOSE_NS (50 * SSC_US)
/* An operation that ran under compute, and ends in a shorter gap, does so by chance. */
#define LEAST_WAIT_NS (10 * SSC_US)
/* Stamps may put compute this much before the end of what it waited for. A worker thread can lose
 * its core between waking the rank and closing its span. */
#define MOST_OVERSHOOT_NS (100 * SSC_US)
#define MOST_OVERSHOOT_ON_HOST_NS (20 * SSC_MS)
/* A host that launches this close to the end of a long operation has waited for it, by an unknown
 * call. The launch may seem to come first, since the host and the device have different clocks. */
#define PROMPT_NS (500 * SSC_US)

/* At one instant they are taken in this order. */
typedef enum { COMM_ENDS, SYNC_ENDS, STEP_STARTS, STEP_ENDS, COMM_STARTS, COMM_QUEUED } mark_kind;

typedef struct {
    int64_t time_ns;
    mark_kind kind;
    uint32_t index; /* of the operation or step */
} mark;

/* The rank does something, which the host asked for at `launch_ns`. */
typedef struct {
    int64_t time_ns, launch_ns; /* the second may be SSC_UNKNOWN */
} sign_of_life;

typedef SSC_VEC(ssc_comm *) comm_list;

typedef struct {
    ssc_timeline *timeline;
    ssc_digest *digest;
    ssc_arena *scratch;
    ssc_timeset to_input; /* copies and input */
    SSC_VEC(mark) marks;

    uint32_t step; /* SSC_NONE outside the steps */
    int64_t segment_start_ns;
    bool needs_segment; /* even an empty one */

    /* Operations that have ended in the current gap since the last sign of life. */
    comm_list ended;
    ssc_interval gap;
    int64_t alive_ns;
    sign_of_life next_work;
    size_t next_work_index;

    comm_list unawaited; /* in this step */
} cutter;

static ssc_interval gap_before(const ssc_timeset *compute, size_t piece)
{
    return (ssc_interval){piece > 0 ? compute->at[piece - 1].time.end_ns : -INT64_MAX,
                          piece < compute->count ? compute->at[piece].time.start_ns : INT64_MAX};
}

/* The stretch without compute that holds the instant, or else the last before it. */
static ssc_interval gap_at(const cutter *self, int64_t time_ns)
{
    const ssc_timeset *compute = &self->timeline->compute;
    return gap_before(compute, ssc_timeset_seek(compute, time_ns));
}

static int64_t launch_ns(const cutter *self, uint32_t call)
{
    return call != SSC_NONE ? self->timeline->capture->calls.at[call].time.start_ns : SSC_UNKNOWN;
}

/* ---- Marks ---- */

static void add_mark(cutter *self, int64_t time_ns, mark_kind kind, size_t index)
{
    *SSC_PUSH(self->scratch, self->marks) = (mark){time_ns, kind, (uint32_t)index};
}

/* The end as the rank felt it: that of a long gap just before the recorded end, if there is one. */
static int64_t felt_end_ns(const cutter *self, const ssc_comm *comm)
{
    enum { FURTHEST_LOOK = 512 };
    const ssc_timeset *compute = &self->timeline->compute;
    int64_t most_ns = self->timeline->runs_on_host ? MOST_OVERSHOOT_ON_HOST_NS : MOST_OVERSHOOT_NS;
    ssc_interval longest = {comm->time.end_ns, comm->time.end_ns};
    size_t next = ssc_timeset_seek(compute, comm->time.end_ns);
    for (size_t back = 0; back <= next && back < FURTHEST_LOOK; back++) {
        ssc_interval gap = gap_before(compute, next - back), exposed = ssc_clip(comm->time, gap);
        int64_t overshoot_ns = comm->time.end_ns - exposed.end_ns;
        if (overshoot_ns > most_ns || gap.end_ns <= comm->time.start_ns)
            break;
        if (ssc_length_ns(exposed) > ssc_max(ssc_length_ns(longest), 8 * overshoot_ns))
            longest = exposed;
    }
    return longest.end_ns;
}

/* When an operation could have started, had its queue been free; SSC_UNKNOWN if it was. */
static int64_t queued_since_ns(const cutter *self, size_t index, int64_t free_ns,
                               const int64_t *compute_ahead_ns)
{
    const ssc_comm_origin *origin = &self->timeline->comm_origins[index];
    int64_t start_ns = self->digest->comms.at[index].time.start_ns;
    if (origin->handed_ns != SSC_UNKNOWN)
        return origin->handed_ns < free_ns ? origin->handed_ns : SSC_UNKNOWN;
    if (free_ns < start_ns - CLOSE_NS)
        return SSC_UNKNOWN;
    if (origin->call == SSC_NONE)
        return start_ns;
    int64_t ready_ns = ssc_max(compute_ahead_ns[origin->call], launch_ns(self, origin->call));
    return ready_ns < free_ns ? ready_ns : SSC_UNKNOWN;
}

static void mark_issues(cutter *self)
{
    const ssc_timeline *timeline = self->timeline;
    ssc_arena *arena = ssc_arena_child(self->scratch);
    const int64_t *compute_ahead_ns = ssc_find_compute_ahead(timeline, arena);
    const ssc_comm **latest = SSC_NEW(arena, const ssc_comm *, timeline->capture->tracks.count);
    int64_t since_ns = SSC_UNKNOWN;
    for (size_t i = 0; i < self->digest->comms.count; i++) {
        const ssc_comm *comm = &self->digest->comms.at[i];
        if (i == 0 || !ssc_are_one_batch(comm - 1, comm))
            since_ns = SSC_UNKNOWN;
        if (comm->queue != SSC_NONE) {
            if (latest[comm->queue] && ssc_ran_after(latest[comm->queue], comm))
                since_ns =
                    queued_since_ns(self, i, latest[comm->queue]->time.end_ns, compute_ahead_ns);
            latest[comm->queue] = comm;
        }
        uint32_t step = ssc_step_running_at(timeline, comm->time.start_ns);
        if (since_ns == SSC_UNKNOWN || step == SSC_NONE)
            add_mark(self, comm->time.start_ns, COMM_STARTS, i);
        else
            add_mark(self, ssc_max(since_ns, self->digest->steps.at[step].window.start_ns),
                     COMM_QUEUED, i);
    }
    ssc_arena_free(arena);
}

static void find_marks(cutter *self)
{
    const ssc_digest *digest = self->digest;
    for (size_t i = 0; i < digest->comms.count; i++)
        add_mark(self, felt_end_ns(self, &digest->comms.at[i]), COMM_ENDS, i);
    SSC_EACH(call, self->timeline->capture->calls)
        if (call->role == SSC_ROLE_SYNC)
            add_mark(self, call->time.end_ns, SYNC_ENDS, 0);
    for (size_t i = 0; i < digest->steps.count; i++) {
        add_mark(self, digest->steps.at[i].window.start_ns, STEP_STARTS, i);
        add_mark(self, digest->steps.at[i].window.end_ns, STEP_ENDS, i);
    }
    if (digest->comms.count)
        mark_issues(self);
    SSC_SORT_BY_INSTANT(self->scratch, self->marks);
}

/* ---- Segments ---- */

/* Ends the current segment, unless there is no need for it. */
static void cut(cutter *self, int64_t time_ns)
{
    ssc_timeline *timeline = self->timeline;
    ssc_interval time = {self->segment_start_ns, ssc_max(self->segment_start_ns, time_ns)};
    if (ssc_length_ns(time) == 0 && !self->needs_segment)
        return;
    int64_t compute_ns = ssc_timeset_within_ns(&timeline->compute, time);
    bool is_plain = ssc_timeset_within_ns(&self->to_input, time) == 0;
    int64_t to_copy_ns =
        is_plain ? compute_ns : ssc_computing_or_ns(timeline, &timeline->copy, time);
    int64_t to_input_ns =
        is_plain ? compute_ns : ssc_computing_or_ns(timeline, &self->to_input, time);
    *SSC_PUSH(timeline->arena, self->digest->segments) =
        (ssc_segment){.work_ns = {compute_ns, to_copy_ns - compute_ns, to_input_ns - to_copy_ns,
                                  ssc_length_ns(time) - to_input_ns},
                      .step = self->step};
    *SSC_PUSH(timeline->scratch, timeline->segment_times) = time;
    self->segment_start_ns = time.end_ns;
    self->needs_segment = false;
}

/* Leaves a time out of the segments. */
static void skip(cutter *self, ssc_interval waiting)
{
    cut(self, waiting.start_ns);
    self->segment_start_ns = ssc_max(self->segment_start_ns, waiting.end_ns);
}

static void hold_next_segment(cutter *self, ssc_comm *comm)
{
    comm->holds = (uint32_t)self->digest->segments.count;
    self->needs_segment = true;
}

/* ---- Waits ---- */

/* Since when the rank has done nothing, if it does nothing at the instant. */
static int64_t quiet_since_ns(const cutter *self, int64_t time_ns)
{
    ssc_interval gap = gap_at(self, time_ns);
    return time_ns <= gap.end_ns ? ssc_max(gap.start_ns, self->alive_ns) : time_ns;
}

static bool brings_data(const ssc_comm *comm)
{
    return comm->info.op == SSC_OP_RECV || comm->info.op == SSC_OP_SEND_RECV;
}

/* Until when the rank could not have gone on in any case, because its host was not ready. */
static int64_t host_busy_until_ns(const cutter *self, ssc_interval waiting, sign_of_life next)
{
    if (self->timeline->runs_on_host)
        return ssc_timeset_within_ns(&self->timeline->input, waiting) ? next.time_ns
                                                                      : waiting.start_ns;
    int64_t reach_ns = ssc_min(PROMPT_NS, ssc_length_ns(waiting) / 10);
    bool is_prompt =
        next.launch_ns != SSC_UNKNOWN && ssc_abs(next.launch_ns - waiting.end_ns) < reach_ns;
    return is_prompt ? waiting.start_ns
                     : ssc_min(ssc_max(waiting.start_ns, next.launch_ns), next.time_ns);
}

/* The rank goes on. Of the operations that ended while it was quiet, the last has let it; others
 * may have been running in the background. */
static void settle(cutter *self, sign_of_life next)
{
    if (self->ended.count == 0)
        return;
    ssc_interval waiting = {ssc_max(self->gap.start_ns, self->alive_ns),
                            ssc_min(SSC_LAST(self->ended)->time.end_ns, next.time_ns)};
    waiting.start_ns = host_busy_until_ns(self, waiting, next);
    bool has_cut = false;
    SSC_EACH(each, self->ended) {
        ssc_comm *comm = *each;
        bool is_last = waiting.end_ns - comm->time.end_ns <= CLOSE_NS;
        bool blocks = comm->time.start_ns >= self->gap.start_ns &&
                      (comm->info.op != SSC_OP_SEND || ssc_length_ns(waiting) > 0);
        if (!brings_data(comm) && !(is_last && (blocks || ssc_length_ns(waiting) >= LEAST_WAIT_NS)))
            continue;
        if (!has_cut)
            skip(self, waiting);
        has_cut = true;
        hold_next_segment(self, comm);
    }
    self->ended.count = 0;
    self->alive_ns = next.time_ns;
}

/* The first work on the device from the instant on, or else the end of the gap. */
static sign_of_life find_next_work(cutter *self, int64_t time_ns)
{
    const ssc_spans *work = &self->timeline->capture->work;
    for (; self->next_work_index < work->count; self->next_work_index++) {
        const ssc_span *span = &work->at[self->next_work_index];
        if (span->role != SSC_ROLE_COMM && span->time.start_ns >= time_ns)
            return (sign_of_life){
                span->time.start_ns,
                launch_ns(self, self->timeline->call_of_work[self->next_work_index])};
    }
    return (sign_of_life){self->gap.end_ns, SSC_UNKNOWN};
}

/* Where a format leaves waiting out, it is the quiet before a transfer or the end of a step. */
static void cut_at_sign(cutter *self, sign_of_life sign)
{
    ssc_interval quiet = {quiet_since_ns(self, sign.time_ns), sign.time_ns};
    settle(self, sign);
    if (self->digest->waits_are_gaps)
        skip(self, quiet);
    else
        cut(self, sign.time_ns);
    self->alive_ns = sign.time_ns;
}

/* ---- The sweep ---- */

static void issue(cutter *self, const mark *at)
{
    ssc_comm *comm = &self->digest->comms.at[at->index];
    int64_t time_ns = at->time_ns;
    if (comm->follows != SSC_NONE)
        return;
    if (at->kind == COMM_QUEUED)
        cut(self, quiet_since_ns(self, time_ns));
    else
        cut_at_sign(
            self,
            (sign_of_life){time_ns, launch_ns(self, self->timeline->comm_origins[at->index].call)});
    comm->follows = (uint32_t)self->digest->segments.count - 1;
}

static void end_comm(cutter *self, const mark *at)
{
    ssc_comm *comm = &self->digest->comms.at[at->index];
    int64_t time_ns = at->time_ns;
    if (ssc_length_ns(comm->time) == 0)
        issue(self, at);
    *SSC_PUSH(self->scratch, self->unawaited) = comm;
    ssc_interval gap = gap_at(self, time_ns);
    if (time_ns > gap.end_ns)
        return;
    self->gap = gap;
    self->next_work = find_next_work(self, time_ns);
    *SSC_PUSH(self->scratch, self->ended) = comm;
}

static void start_step(cutter *self, const mark *at)
{
    self->ended.count = 0;
    self->step = at->index;
    self->segment_start_ns = self->alive_ns = at->time_ns;
    self->needs_segment = true;
}

static void end_step(cutter *self, int64_t time_ns)
{
    cut_at_sign(self, (sign_of_life){time_ns, SSC_UNKNOWN});
    SSC_EACH(comm, self->unawaited)
        if ((*comm)->holds == SSC_NONE)
            hold_next_segment(self, *comm);
    self->unawaited.count = 0;
    cut(self, time_ns);
    self->step = SSC_NONE;
}

static void take(cutter *self, const mark *at)
{
    int64_t time_ns = at->time_ns;
    if (self->next_work.time_ns < time_ns)
        settle(self, self->next_work);
    if (at->kind == COMM_ENDS)
        end_comm(self, at);
    else if (at->kind == SYNC_ENDS)
        settle(self, (sign_of_life){time_ns, SSC_UNKNOWN});
    else if (at->kind == STEP_STARTS)
        start_step(self, at);
    else if (at->kind == STEP_ENDS)
        end_step(self, time_ns);
    else
        issue(self, at);
}

void ssc_find_segments(ssc_timeline *timeline)
{
    cutter self = {.timeline = timeline,
                   .digest = timeline->digest,
                   .scratch = ssc_arena_child(timeline->scratch),
                   .step = SSC_NONE};
    self.to_input = ssc_shared_union(self.scratch, &timeline->copy, &timeline->input);
    find_marks(&self);
    SSC_EACH(each, self.marks)
        if (each->kind == STEP_STARTS || self.step != SSC_NONE)
            take(&self, each);
    ssc_arena_free(self.scratch);
}
