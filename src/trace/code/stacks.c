/* A sweep goes through the host's spans in order of start, and keeps each thread's open ones. They
 * need not nest: an annotation begins inside one Python frame and ends inside another. So a span
 * that has ended is taken out wherever it lies. A span gets its frame only when it is asked for, so
 * code that is never asked about costs no room.
 *
 * A span takes its pass and module from the one below it, unless it says otherwise. A node of the
 * backward graph has the module of the last forward operator with its sequence number. An operator
 * that has a number inside a node is recomputation, since only work with gradients gets one. On a
 * GPU the backward pass has a thread of its own, whose paths continue that of the main thread. */
#include "trace/code/stacks.h"

#include "base/number.h"

/* Spans that each overlap the next would otherwise make a path as long as the capture. */
enum { DEEPEST_PATH = 200 };

/* ---- Frames ---- */

/* "train.py(82): step", as PyTorch writes it, or "$train.py:82 step", as JAX does. */
static void parse_function(ssc_frame_tree *tree, ssc_frame *frame, ssc_str text)
{
    bool is_jax = ssc_str_starts(text, "$");
    const char *end = ssc_str_find(text, is_jax ? " " : "): "), *digits = end;
    while (digits && digits > text.at && ssc_is_digit(digits[-1]))
        digits--;
    if (digits == end || digits < text.at + 1 + is_jax)
        return;
    ssc_capture *capture = tree->timeline->capture;
    ssc_str file = ssc_str_skip(ssc_str_before(text, digits - 1), is_jax);
    frame->line = ssc_parse_integer((ssc_str){digits, (size_t)(end - digits)});
    frame->file = ssc_shared_name(tree->timeline, ssc_capture_name(capture, file));
    frame->name = ssc_shared_name(
        tree->timeline, ssc_capture_name(capture, ssc_str_from(text, end + (is_jax ? 1 : 3))));
}

uint32_t ssc_frame_of(ssc_frame_tree *tree, uint32_t parent, ssc_frame_kind kind, ssc_name name)
{
    uint32_t *number =
        ssc_map_at(&tree->frame_of_key, (int64_t)((uint64_t)parent << 32 | name << 3 | kind));
    if (*number == SSC_NONE) {
        *number = (uint32_t)tree->frames.count;
        ssc_frame frame = {parent, kind, ssc_shared_name(tree->timeline, name), NULL, SSC_UNKNOWN};
        if (kind == SSC_FRAME_FUNCTION)
            parse_function(tree, &frame, ssc_str_of(frame.name));
        *SSC_PUSH(tree->arena, tree->frames) = frame;
    }
    return *number;
}

static bool is_marker(const ssc_timeline *timeline, size_t *next, const ssc_span *span)
{
    const ssc_markers *markers = &timeline->markers;
    while (*next < markers->count && markers->at[*next].time.start_ns < span->time.start_ns)
        ++*next;
    return span->role == SSC_ROLE_STEP ||
           (span->role == SSC_ROLE_LABEL && *next < markers->count &&
            memcmp(&markers->at[*next].time, &span->time, sizeof span->time) == 0);
}

/* Boyer and Moore's vote. */
static uint32_t busiest_track(const ssc_spans *spans)
{
    uint32_t leader = 0;
    size_t lead = 0;
    SSC_EACH(span, *spans) {
        leader = lead ? leader : span->track;
        lead = span->track == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

ssc_frame_tree ssc_frame_tree_of(ssc_timeline *timeline, ssc_arena *arena)
{
    const ssc_capture *capture = timeline->capture;
    ssc_frame_tree tree = {timeline,
                           arena,
                           .frame_of_key.arena = arena,
                           .name_of_stretch.arena = arena,
                           .main_track = SSC_NONE,
                           .uses = SSC_NEW(arena, uint32_t, capture->names.entries.count)};
    size_t next_marker = 0;
    uint32_t forward_track = SSC_NONE;
    SSC_EACH(span, capture->host) {
        tree.has_backward |= span->role == SSC_ROLE_BACKWARD;
        if (ssc_role_computes(span->role)) {
            forward_track =
                !tree.has_backward && span->sequence != SSC_NONE ? span->track : forward_track;
            continue;
        }
        tree.uses[span->name]++;
        if (tree.main_track == SSC_NONE &&
            (span->role == SSC_ROLE_OPTIMIZER || is_marker(timeline, &next_marker, span)))
            tree.main_track = span->track;
    }
    if (tree.main_track == SSC_NONE)
        tree.main_track =
            forward_track != SSC_NONE
                ? forward_track
                : busiest_track(capture->calls.count ? &capture->calls : &capture->host);
    SSC_EACH(span, capture->stack_spans)
        tree.has_modules |= span->kind == SSC_FRAME_MODULE;
    return tree;
}

/* ---- The open spans ---- */

typedef struct {
    ssc_interval time;
    int64_t first_end_ns; /* of it and all below it */
    ssc_name name;
    uint32_t frame; /* SSC_NONE until it is needed */
    uint32_t module;
    uint8_t kind, pass;
} open_span;

typedef struct {
    SSC_VEC(open_span) open;
    ssc_name last_closed; /* the outermost of those that ended last; or SSC_NONE */
} thread;

struct ssc_stacks {
    ssc_frame_tree *tree;
    ssc_arena *arena;
    thread *threads; /* for each track */
    size_t next_span, next_stack_span, next_call, next_marker;
    int64_t next_start_ns;
    uint32_t backward_track;                    /* the latest; or SSC_NONE */
    ssc_map module_of_sequence, module_of_name; /* the second as the forward pass first had it */
    size_t next_in_optimizer;
    int64_t closure_end_ns; /* of the latest optimizer that held a backward pass */
};

ssc_stacks *ssc_stacks_new(ssc_frame_tree *tree, ssc_arena *arena, bool has_calls)
{
    size_t track_count = tree->timeline->capture->tracks.count + 1;
    ssc_stacks stacks = {tree,
                         arena,
                         SSC_NEW(arena, thread, track_count),
                         .next_call = has_calls ? 0 : tree->timeline->capture->calls.count,
                         .next_start_ns = INT64_MIN,
                         .backward_track = SSC_NONE,
                         .module_of_sequence.arena = arena,
                         .module_of_name.arena = arena,
                         .closure_end_ns = INT64_MIN};
    for (size_t i = 0; i < track_count; i++)
        stacks.threads[i].last_closed = SSC_NONE;
    return SSC_KEEP(arena, stacks);
}

static inline void close_ended(thread *own, int64_t now_ns)
{
    size_t kept = own->open.count;
    while (kept && own->open.at[kept - 1].first_end_ns <= now_ns)
        kept--;
    if (kept == own->open.count)
        return;
    if (own->open.at[kept].kind != SSC_FRAME_STEP)
        own->last_closed = own->open.at[kept].name;
    for (const open_span *each = own->open.at + kept + 1; each < own->open.at + own->open.count;
         each++) {
        if (each->time.end_ns <= now_ns)
            continue;
        open_span *moved = &own->open.at[kept];
        *moved = *each;
        moved->first_end_ns =
            kept++ ? ssc_min(moved[-1].first_end_ns, each->time.end_ns) : each->time.end_ns;
        moved->frame = SSC_NONE;
    }
    own->open.count = kept;
}

/* NULL if it would lie too deep. */
static inline open_span *push(ssc_stacks *self, uint32_t track, ssc_interval time,
                              ssc_frame_kind kind, ssc_name name)
{
    thread *own = &self->threads[track];
    close_ended(own, time.start_ns);
    if (own->open.count >= DEEPEST_PATH)
        return NULL;
    open_span opened = {time,          time.end_ns,     name, SSC_NONE, SSC_NONE,
                        (uint8_t)kind, SSC_PASS_FORWARD};
    if (own->open.count) {
        opened.first_end_ns = ssc_min(time.end_ns, SSC_LAST(own->open).first_end_ns);
        opened.module = SSC_LAST(own->open).module;
        opened.pass = SSC_LAST(own->open).pass;
    }
    *SSC_PUSH(self->arena, own->open) = opened;
    return &SSC_LAST(own->open);
}

static bool is_going_back(const open_span *span)
{
    return span->pass == SSC_PASS_BACKWARD || span->pass == SSC_PASS_RECOMPUTE;
}

static bool is_in_a_span(ssc_stacks *self, uint32_t track, int64_t now_ns)
{
    if (track == SSC_NONE)
        return false;
    close_ended(&self->threads[track], now_ns);
    return self->threads[track].open.count;
}

static uint32_t driving_track(ssc_stacks *self, uint32_t track, int64_t now_ns)
{
    uint32_t main = self->tree->main_track;
    return track != main && is_in_a_span(self, track, now_ns) ? track
           : is_in_a_span(self, self->backward_track, now_ns) ? self->backward_track
                                                              : main;
}

/* A recomputed stack starts at the checkpointed module, so the forward pass gives its path. */
static void open_stack_span(ssc_stacks *self, const ssc_stack_span *span)
{
    uint32_t track = span->kind != SSC_FRAME_OPERATOR
                         ? span->track
                         : driving_track(self, SSC_NONE, span->time.start_ns);
    open_span *opened = push(self, track, span->time, span->kind, span->name);
    if (!opened || span->kind != SSC_FRAME_MODULE)
        return;
    uint32_t *known = ssc_map_at(&self->module_of_name, span->name);
    if (*known != SSC_NONE && is_going_back(opened))
        opened->module = *known;
    else
        opened->module = ssc_frame_of(self->tree, opened->module, SSC_FRAME_MODULE, span->name);
    *known = *known != SSC_NONE ? *known : opened->module;
}

/* Without the counter in it, or each step would have a tree of its own. */
static ssc_name lasting_name(const ssc_frame_tree *tree, const ssc_span *span, bool marks_step)
{
    ssc_str name = ssc_str_of(ssc_span_name(tree->timeline, span));
    if (marks_step && !ssc_serves(tree->timeline, span))
        name.size = strcspn(name.at, "0123456789");
    else if (tree->uses[span->name] > 1 || tree->timeline->digest->steps.count < 2 || !name.size ||
             !ssc_is_digit(name.at[name.size - 1]))
        return span->name;
    while (name.size && strchr("0123456789 #_-=:", name.at[name.size - 1]))
        name.size--;
    return name.size ? ssc_capture_name(tree->timeline->capture, name) : span->name;
}

static void open_operator(ssc_stacks *self, const ssc_span *span)
{
    open_span *opened = push(self, span->track, span->time, SSC_FRAME_OPERATOR, span->name);
    bool is_numbered = ssc_role_computes(span->role) && span->sequence != SSC_NONE,
         is_needed = is_numbered && self->tree->has_modules;
    if (opened && span->role == SSC_ROLE_BACKWARD) {
        opened->pass = SSC_PASS_BACKWARD;
        opened->module =
            is_needed ? ssc_map_get(&self->module_of_sequence, span->sequence) : opened->module;
        self->backward_track = span->track;
    } else if (opened) {
        opened->pass = is_numbered && is_going_back(opened) ? SSC_PASS_RECOMPUTE : opened->pass;
        if (is_needed)
            *ssc_map_at(&self->module_of_sequence, span->sequence) = opened->module;
    }
}

/* Where no backward graph is recorded, as in NVTX ranges, people's own words must do. */
static ssc_pass pass_of_annotation(const ssc_frame_tree *tree, const ssc_span *span)
{
    const char *name = ssc_span_name(tree->timeline, span);
    if (span->role == SSC_ROLE_OPTIMIZER || strncmp(name, "Optimizer.", strlen("Optimizer.")) == 0)
        return SSC_PASS_OPTIMIZER;
    bool says_so = !tree->has_backward &&
                   (ssc_glob("*backward*", name) || ssc_glob("*bwd*", name)) &&
                   !ssc_glob("*forward*", name) && !ssc_glob("*fwd*", name);
    return says_so ? SSC_PASS_BACKWARD : SSC_PASS_FORWARD;
}

/* An optimizer that is given a closure, as Lightning's is, runs both passes before its own work. */
static void find_closure(ssc_stacks *self, ssc_interval optimizer)
{
    const ssc_spans *host = &self->tree->timeline->capture->host;
    size_t i =
        self->next_in_optimizer > self->next_span ? self->next_in_optimizer : self->next_span;
    for (; i < host->count && host->at[i].time.start_ns < optimizer.end_ns; i++)
        if (host->at[i].role == SSC_ROLE_BACKWARD && host->at[i].time.end_ns <= optimizer.end_ns)
            self->closure_end_ns = ssc_max(self->closure_end_ns, host->at[i].time.end_ns);
    self->next_in_optimizer = i;
}

static bool is_vendors_operator(ssc_stacks *self, const ssc_span *span)
{
    return self->tree->timeline->capture->labels_operators && span->role == SSC_ROLE_LABEL &&
           (ssc_glob("acl*", ssc_span_name(self->tree->timeline, span)) ||
            (is_in_a_span(self, span->track, span->time.start_ns) &&
             SSC_LAST(self->threads[span->track].open).kind == SSC_FRAME_OPERATOR));
}

static void open_host_span(ssc_stacks *self, const ssc_span *span)
{
    const ssc_frame_tree *tree = self->tree;
    if (ssc_role_computes(span->role)) {
        open_operator(self, span);
        return;
    }
    const char *name = ssc_span_name(tree->timeline, span);
    bool is_label = span->role == SSC_ROLE_LABEL || span->role == SSC_ROLE_STEP ||
                    span->role == SSC_ROLE_INPUT || span->role == SSC_ROLE_COMPILE ||
                    span->role == SSC_ROLE_OPTIMIZER || (!strstr(name, "::") && strchr(name, ':'));
    if (!is_label || is_vendors_operator(self, span)) {
        open_operator(self, span);
        return;
    }
    bool marks_step = is_marker(tree->timeline, &self->next_marker, span);
    ssc_frame_kind kind = marks_step     ? SSC_FRAME_STEP
                          : *name == '$' ? SSC_FRAME_FUNCTION
                                         : SSC_FRAME_ANNOTATION;
    open_span *opened =
        push(self, span->track, span->time, kind, lasting_name(tree, span, marks_step));
    if (opened && opened->pass == SSC_PASS_FORWARD && kind == SSC_FRAME_ANNOTATION)
        opened->pass = (uint8_t)pass_of_annotation(tree, span);
    if (span->role == SSC_ROLE_OPTIMIZER)
        find_closure(self, span->time);
}

static bool comes_first(ssc_interval a, ssc_interval b)
{
    return a.start_ns < b.start_ns || (a.start_ns == b.start_ns && a.end_ns >= b.end_ns);
}

#define TIME_AT(spans, index) ((index) < (spans).count ? (spans).at[index].time : SSC_NO_TIME)

/* Moves on to a long call. */
static ssc_interval coming_call(ssc_stacks *self)
{
    const ssc_spans *calls = &self->tree->timeline->capture->calls;
    while (self->next_call < calls->count &&
           ssc_length_ns(calls->at[self->next_call].time) < SSC_LONG_GAP_NS)
        self->next_call++;
    return TIME_AT(*calls, self->next_call);
}

static void advance(ssc_stacks *self, int64_t now_ns)
{
    if (self->next_start_ns > now_ns)
        return;
    const ssc_capture *capture = self->tree->timeline->capture;
    ssc_interval outer = TIME_AT(capture->stack_spans, self->next_stack_span);
    ssc_interval middle = TIME_AT(capture->host, self->next_span);
    ssc_interval inner = coming_call(self);
    for (;;) {
        self->next_start_ns = ssc_min(outer.start_ns, ssc_min(middle.start_ns, inner.start_ns));
        if (self->next_start_ns > now_ns)
            return;
        if (comes_first(outer, middle) && comes_first(outer, inner)) {
            open_stack_span(self, &capture->stack_spans.at[self->next_stack_span++]);
            outer = TIME_AT(capture->stack_spans, self->next_stack_span);
        } else if (comes_first(middle, inner)) {
            open_host_span(self, &capture->host.at[self->next_span++]);
            middle = TIME_AT(capture->host, self->next_span);
        } else {
            const ssc_span *call = &capture->calls.at[self->next_call++];
            push(self, call->track, inner, SSC_FRAME_OPERATOR, call->name);
            inner = coming_call(self);
        }
    }
}

/* ---- Questions ---- */

static uint32_t path_of(ssc_stacks *self, uint32_t track, int64_t now_ns)
{
    thread *own = &self->threads[track];
    close_ended(own, now_ns);
    size_t known = own->open.count;
    while (known && own->open.at[known - 1].frame == SSC_NONE)
        known--;
    uint32_t main = self->tree->main_track;
    bool continues_main = track != main && own->open.count && is_going_back(&SSC_LAST(own->open));
    uint32_t frame = known            ? own->open.at[known - 1].frame
                     : continues_main ? path_of(self, main, now_ns)
                                      : SSC_NONE;
    for (; known < own->open.count; known++) {
        open_span *open = &own->open.at[known];
        frame = open->frame = ssc_frame_of(self->tree, frame, open->kind, open->name);
    }
    return frame;
}

ssc_code_position ssc_position_at(ssc_stacks *self, uint32_t track, int64_t time_ns)
{
    advance(self, time_ns);
    uint32_t path = path_of(self, track, time_ns);
    const thread *own = &self->threads[track];
    if (own->open.count == 0)
        return (ssc_code_position){path, SSC_NONE, SSC_PASS_FORWARD, SSC_UNKNOWN};
    const open_span *top = &SSC_LAST(own->open);
    bool is_in_closure = top->pass == SSC_PASS_OPTIMIZER && time_ns < self->closure_end_ns;
    return (ssc_code_position){path, top->module, is_in_closure ? SSC_PASS_FORWARD : top->pass,
                               top->time.start_ns};
}

uint32_t ssc_driving_path_at(ssc_stacks *self, uint32_t track, int64_t time_ns)
{
    advance(self, time_ns);
    return path_of(self, driving_track(self, track, time_ns), time_ns);
}

/* The thread's next operator or annotation, if that comes soon among all threads'. */
static const ssc_span *next_on(const ssc_stacks *self, uint32_t track)
{
    enum { FURTHEST_LOOK = 256 };
    const ssc_spans *host = &self->tree->timeline->capture->host;
    for (size_t i = self->next_span; i < host->count && i < self->next_span + FURTHEST_LOOK; i++)
        if (host->at[i].track == track && host->at[i].role != SSC_ROLE_STEP)
            return &host->at[i];
    return NULL;
}

static uint32_t unrecorded_frame(ssc_stacks *self, uint32_t track, uint32_t parent)
{
    ssc_frame_tree *tree = self->tree;
    ssc_capture *capture = tree->timeline->capture;
    const ssc_span *next = next_on(self, track);
    ssc_name last = self->threads[track].last_closed;
    ssc_name coming = !next                           ? SSC_NONE
                      : ssc_role_computes(next->role) ? next->name
                                                      : lasting_name(tree, next, false);
    if (last == SSC_NONE && coming == SSC_NONE)
        return parent;
    uint32_t *name = ssc_map_at(&tree->name_of_stretch, (int64_t)((uint64_t)last << 32 | coming));
    if (*name == SSC_NONE)
        *name = ssc_capture_name(
            capture, ssc_str_of(ssc_format(
                         tree->arena, "between %.200s and %.200s",
                         last != SSC_NONE ? ssc_name_text(&capture->names, last) : "the start",
                         coming != SSC_NONE ? ssc_name_text(&capture->names, coming) : "the end")));
    return ssc_frame_of(tree, parent, SSC_FRAME_UNRECORDED, *name);
}

uint32_t ssc_take_stretch(ssc_stacks *self, uint32_t track, ssc_interval *time)
{
    int64_t start_ns = time->start_ns;
    advance(self, start_ns);
    track = driving_track(self, track, start_ns);
    uint32_t path = path_of(self, track, start_ns);
    const thread *own = &self->threads[track];
    const open_span *top = own->open.count ? &SSC_LAST(own->open) : NULL;
    time->start_ns =
        ssc_min(ssc_min(time->end_ns, self->next_start_ns), top ? top->first_end_ns : INT64_MAX);
    /* A span that is mostly this stretch names it well enough. */
    bool is_whole = top &&
                    (top->kind == SSC_FRAME_OPERATOR ||
                     top->time.end_ns - top->time.start_ns < 2 * (time->start_ns - start_ns)) &&
                    top->kind != SSC_FRAME_STEP;
    return is_whole || time->start_ns - start_ns < SSC_LONG_GAP_NS
               ? path
               : unrecorded_frame(self, track, path);
}
