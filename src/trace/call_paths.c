/* Adds work up by the call path from which it came.
 *
 * The path of device work is the host spans that were open around its launch, outermost first; that
 * of a host operator is those around it, and itself. One sweep in order of time keeps each thread's
 * open spans. A span gets its frame only when work is first found under it, so code that launches
 * nothing costs no room. Step markers are left out, or each step would have a tree of its own. */
#include "trace/timeline.h"

/* Spans that each overlap the next would otherwise make a path as long as the capture. */
enum { DEEPEST_PATH = 256 };

typedef struct {
    const ssc_span *span;
    uint32_t frame; /* SSC_NONE until it is needed */
} open_span;
typedef SSC_VEC(open_span) call_stack;

typedef struct {
    ssc_timeline *timeline;
    ssc_arena *scratch;
    ssc_code *code;
    ssc_map frame_of_key;
    SSC_VEC(ssc_name) names;     /* of each frame, in the capture */
    SSC_VEC(ssc_path_work) work; /* that of no path, and then each frame's */
    call_stack *stacks;          /* for each track */
    bool *is_marker;             /* for each name */
    size_t next_span, next_marker;
} sweep;

static uint32_t frame_of(sweep *self, uint32_t parent, ssc_frame_kind kind, ssc_name name)
{
    uint32_t *frame =
        ssc_map_at(&self->frame_of_key, (int64_t)((uint64_t)parent << 32 | name << 1 | kind));
    if (*frame == SSC_NONE) {
        *frame = (uint32_t)self->code->frames.count;
        *SSC_PUSH(self->timeline->arena, self->code->frames) =
            (ssc_frame){parent, kind, ssc_shared_name(self->timeline, name)};
        *SSC_PUSH(self->scratch, self->names) = name;
        *SSC_PUSH(self->scratch, self->work) = (ssc_path_work){.path = *frame};
    }
    return *frame;
}

static ssc_frame_kind kind_of(ssc_role role)
{
    return role == SSC_ROLE_LABEL || role == SSC_ROLE_OPTIMIZER || role == SSC_ROLE_INPUT ||
                   role == SSC_ROLE_COMPILE
               ? SSC_FRAME_ANNOTATION
               : SSC_FRAME_OPERATOR;
}

static void close_ended(call_stack *stack, int64_t now_ns)
{
    while (stack->count && SSC_LAST(*stack).span->time.end_ns <= now_ns)
        stack->count--;
}

/* Spans must be asked about in order. */
static bool marks_step(sweep *self, const ssc_span *span)
{
    const ssc_markers *markers = &self->timeline->markers;
    while (self->next_marker < markers->count &&
           markers->at[self->next_marker].time.start_ns < span->time.start_ns)
        self->next_marker++;
    return span->role == SSC_ROLE_STEP ||
           (span->role == SSC_ROLE_LABEL && self->next_marker < markers->count &&
            memcmp(&markers->at[self->next_marker].time, &span->time, sizeof span->time) == 0);
}

/* Instants must be asked for in order. SSC_NONE if nothing is open. */
static uint32_t path_at(sweep *self, uint32_t track, int64_t time_ns)
{
    const ssc_spans *host = &self->timeline->capture->host;
    for (; self->next_span < host->count && host->at[self->next_span].time.start_ns <= time_ns;
         self->next_span++) {
        const ssc_span *span = &host->at[self->next_span];
        call_stack *stack = &self->stacks[span->track];
        close_ended(stack, span->time.start_ns);
        bool is_marker = marks_step(self, span);
        self->is_marker[span->name] |= is_marker;
        if (!is_marker && stack->count < DEEPEST_PATH)
            *SSC_PUSH(self->scratch, *stack) = (open_span){span, SSC_NONE};
    }
    call_stack *stack = &self->stacks[track];
    close_ended(stack, time_ns);
    size_t known = stack->count;
    while (known && stack->at[known - 1].frame == SSC_NONE)
        known--;
    uint32_t frame = known ? stack->at[known - 1].frame : SSC_NONE;
    for (open_span *open = stack->at + known; known++ < stack->count; open++)
        frame = open->frame = frame_of(self, frame, kind_of(open->span->role), open->span->name);
    return frame;
}

/* Some formats name the operator of device work, though the host has no span for it. */
static uint32_t with_launcher(sweep *self, uint32_t path, ssc_name launcher)
{
    for (uint32_t frame = path; frame != SSC_NONE; frame = self->code->frames.at[frame].parent)
        if (self->names.at[frame] == launcher)
            return path;
    return launcher != SSC_NONE && !self->is_marker[launcher]
               ? frame_of(self, path, SSC_FRAME_OPERATOR, launcher)
               : path;
}

static void add_work(sweep *self, uint32_t path, int64_t calls, int64_t time_ns)
{
    ssc_path_work *work = &self->work.at[(uint32_t)(path + 1)];
    work->calls += calls;
    work->total_ns = ssc_add_capped(work->total_ns, time_ns);
}

static void add_device_work(sweep *self)
{
    const ssc_timeline *timeline = self->timeline;
    const ssc_capture *capture = timeline->capture;
    uint32_t *paths = SSC_NEW(self->scratch, uint32_t, capture->calls.count);
    for (size_t i = 0; i < capture->calls.count; i++)
        if (timeline->call_facts[i].has_work)
            paths[i] =
                path_at(self, capture->calls.at[i].track, capture->calls.at[i].time.start_ns);
    SSC_EACH(work, capture->work) {
        uint32_t call = timeline->call_of_work[work - capture->work.at];
        if (!work->is_fold)
            add_work(self,
                     with_launcher(self, call != SSC_NONE ? paths[call] : SSC_NONE, work->launcher),
                     1, ssc_length_ns(work->time));
    }
    SSC_EACH(folded, capture->folded)
        add_work(self, with_launcher(self, SSC_NONE, folded->launcher), folded->calls,
                 folded->total_ns);
}

static void add_host_work(sweep *self)
{
    SSC_EACH(part, self->timeline->host_work) {
        uint32_t path = path_at(self, part->track, part->time.start_ns);
        const call_stack *stack = &self->stacks[part->track];
        bool is_first = stack->count && SSC_LAST(*stack).span->time.start_ns == part->time.start_ns;
        add_work(self, path, is_first, ssc_length_ns(part->time));
    }
}

void ssc_add_up_paths(ssc_timeline *timeline)
{
    ssc_arena *scratch = ssc_arena_child(timeline->scratch);
    sweep self = {timeline,
                  scratch,
                  &timeline->digest->code,
                  .frame_of_key.arena = scratch,
                  .is_marker = SSC_NEW(scratch, bool, timeline->capture->names.entries.count),
                  .stacks = SSC_NEW(scratch, call_stack, timeline->capture->tracks.count)};
    *SSC_PUSH(scratch, self.work) = (ssc_path_work){.path = SSC_NONE};
    if (timeline->runs_on_host)
        add_host_work(&self);
    else
        add_device_work(&self);
    /* The first row always stays, which shows that the paths are known. */
    SSC_EACH(work, self.work)
        if (work->path == SSC_NONE || work->calls || work->total_ns)
            *SSC_PUSH(timeline->arena, self.code->work) = *work;
    ssc_arena_free(scratch);
}
