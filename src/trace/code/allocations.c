/* Gives a trace's allocations their operator, function, module, pass and step. */
#include "trace/code/stacks.h"

#include <inttypes.h>

typedef struct {
    ssc_frame_tree *tree;
    ssc_memory_history history;
    ssc_stacks *stacks;
    const ssc_span **operator_on; /* each track's latest outermost one */
    size_t next_span;
    ssc_names positions, origins;
    SSC_VEC(uint32_t) origin_of_position;
} sweep;

/* An allocation may have the very time at which its operator ends. */
static ssc_name operator_at(sweep *self, uint32_t track, int64_t time_ns)
{
    const ssc_capture *capture = self->tree->timeline->capture;
    const ssc_spans *host = &capture->host;
    for (; self->next_span < host->count && host->at[self->next_span].time.start_ns <= time_ns;
         self->next_span++) {
        const ssc_span *span = &host->at[self->next_span], **last = &self->operator_on[span->track];
        if ((!*last || span->time.end_ns > (*last)->time.end_ns) &&
            ssc_str_starts(capture->names.entries.at[span->name].key, "aten::"))
            *last = span;
    }
    const ssc_span *around = self->operator_on[track];
    return around && around->time.end_ns >= time_ns ? around->name : SSC_NONE;
}

static ssc_memory_origin describe(const sweep *self, ssc_name site, ssc_code_position at)
{
    ssc_arena *scratch = self->history.scratch;
    const ssc_frame *frames = self->tree->frames.at;
    ssc_memory_origin origin = {site != SSC_NONE
                                    ? ssc_name_text(&self->tree->timeline->capture->names, site)
                                    : "(no operator)",
                                .pass = at.pass};
    uint32_t caller = at.path;
    while (caller != SSC_NONE && !frames[caller].file &&
           frames[caller].kind != SSC_FRAME_ANNOTATION &&
           !ssc_glob("autograd::*", frames[caller].name))
        caller = frames[caller].parent;
    if (caller != SSC_NONE && frames[caller].file)
        origin.detail = ssc_format(scratch, "%s:%" PRId64 " %s", ssc_base_name(frames[caller].file),
                                   frames[caller].line, frames[caller].name);
    else if (caller != SSC_NONE)
        origin.detail =
            frames[caller].kind == SSC_FRAME_OPERATOR && strrchr(frames[caller].name, ' ')
                ? strrchr(frames[caller].name, ' ') + 1
                : frames[caller].name;
    if (at.module != SSC_NONE) {
        const char *name = frames[at.module].name, *counter = strrchr(name, '_');
        origin.module = ssc_copy_text(
            scratch, ssc_str_first(ssc_str_of(name), counter && ssc_is_digit(counter[1])
                                                         ? (size_t)(counter - name)
                                                         : SIZE_MAX));
    }
    return origin;
}

static uint32_t origin_of(sweep *self, const ssc_memory_event *event)
{
    ssc_arena *scratch = self->history.scratch;
    ssc_code_position at = {SSC_NONE, SSC_NONE, .pass = SSC_PASS_UNKNOWN};
    ssc_name site = event->origin;
    if (site == SSC_NONE) {
        at = ssc_position_at(self->stacks, event->track, event->time_ns);
        site = operator_at(self, event->track, event->time_ns);
    }
    ssc_name position = SSC_INTERN_TUPLE(&self->positions, site, at.path, at.module, at.pass);
    if (position == self->origin_of_position.count) {
        if (event->origin != SSC_NONE &&
            strchr(ssc_name_text(&self->tree->timeline->capture->names, site), '/'))
            at = ssc_parse_launcher(self->tree, site, SSC_NONE);
        ssc_memory_origin origin = describe(self, site, at);
        const char *key =
            ssc_format(scratch, "%" PRIu32 " %d %s\n%s", site, (int)at.pass,
                       origin.detail ? origin.detail : "", origin.module ? origin.module : "");
        uint32_t index = 1 + ssc_intern(&self->origins, ssc_str_of(key));
        if (index == self->history.origins.count)
            *SSC_PUSH(scratch, self->history.origins) = origin;
        *SSC_PUSH(scratch, self->origin_of_position) = index;
    }
    return self->origin_of_position.at[position];
}

static void add_steps(const ssc_timeline *timeline, ssc_memory_history *history)
{
    uint32_t event = 0;
    for (size_t i = 0; timeline->digest->has_steps && i <= timeline->periods.count; i++) {
        bool is_last = i == timeline->periods.count;
        int64_t start_ns =
            is_last ? SSC_LAST(timeline->periods).end_ns + 1 : timeline->periods.at[i].start_ns;
        while (event < history->events.count && history->events.at[event].time_ns < start_ns)
            event++;
        if (is_last || timeline->digest->steps.at[i].status != SSC_STEP_STUB)
            *SSC_PUSH(history->scratch, history->steps) = (ssc_memory_step){
                event, is_last ? SSC_UNKNOWN : timeline->digest->steps.at[i].local_step};
    }
}

static void digest_allocator(ssc_frame_tree *tree, ssc_traced_allocator *traced)
{
    ssc_timeline *timeline = tree->timeline;
    ssc_arena *scratch = ssc_arena_child(tree->arena);
    SSC_SORT_BY_INSTANT(scratch, traced->events);
    sweep self = {tree,
                  {scratch, .events = traced->events},
                  ssc_stacks_new(tree, scratch, false),
                  SSC_NEW(scratch, const ssc_span *, timeline->capture->tracks.count),
                  .positions.arena = scratch,
                  .origins.arena = scratch};
    *SSC_PUSH(scratch, self.history.origins) = (ssc_memory_origin){.site = "(before the capture)"};
    SSC_EACH(event, self.history.events)
        event->origin = event->action == SSC_MEMORY_FREE ? 0 : origin_of(&self, event);
    add_steps(timeline, &self.history);

    ssc_allocator kept = ssc_unknown_allocator(timeline->digest->source, traced->device);
    kept.capacity_bytes = traced->capacity_bytes;
    kept.basis = traced->events.at->live_bytes != SSC_UNKNOWN ? SSC_FROM_HISTORY : SSC_FROM_CHANGES;
    ssc_digest_history(timeline->arena, &self.history, &kept);
    kept.peak_allocated_bytes = kept.basis == SSC_FROM_HISTORY ? kept.peak_bytes : SSC_UNKNOWN;
    kept.end_reserved_bytes = SSC_LAST(self.history.events).reserved_bytes;
    *SSC_PUSH(timeline->arena, timeline->digest->allocators) = kept;
    ssc_arena_free(scratch);
}

void ssc_attribute_allocations(ssc_frame_tree *tree)
{
    SSC_EACH(traced, tree->timeline->capture->allocators)
        digest_allocator(tree, traced);
}
