/* A snapshot has the state at its end, and a history that may begin anywhere. Undoing the history
 * gives the state at its start. */
#include "read/snapshot/snapshot.h"

#include <inttypes.h>

typedef struct {
    const ssc_snapshot_device *device;
    ssc_memory_history history;
    SSC_VEC(uint32_t) stacks; /* for each of the history's events */
    ssc_map held_at;          /* by address, in `held` */
    SSC_VEC(ssc_snapshot_block) held;
    int64_t reserved_bytes, odd_count;
} replay;

static int64_t reserving_bytes(const ssc_snapshot_event *event)
{
    static const int signs[SSC_ACTION_COUNT] = {[SSC_ACTION_SEGMENT_ALLOC] = 1,
                                                [SSC_ACTION_SEGMENT_MAP] = 1,
                                                [SSC_ACTION_SEGMENT_FREE] = -1,
                                                [SSC_ACTION_SEGMENT_UNMAP] = -1};
    return signs[event->action] * event->bytes;
}

static void add_reserved(replay *self, int64_t bytes)
{
    self->reserved_bytes =
        ssc_max(-SSC_MOST_BYTES, ssc_min(SSC_MOST_BYTES, self->reserved_bytes + bytes));
}

/* Returns whether there was a block at that address already. */
static bool hold(replay *self, ssc_snapshot_block block)
{
    uint32_t *index = ssc_map_at(&self->held_at, block.address);
    bool was_live = *index != SSC_NONE && self->held.at[*index].is_live;
    if (*index == SSC_NONE) {
        *index = (uint32_t)self->held.count;
        *SSC_PUSH(self->history.scratch, self->held) = block;
    }
    self->held.at[*index] = block;
    return was_live;
}

/* Wholly free segments are only cache, and expandable ones give back single pages. */
static void take_end_state(replay *self, ssc_allocator *result)
{
    const ssc_snapshot *snapshot = self->device->snapshot;
    struct pin {
        double stuck_bytes, own_bytes;
    } *pins = SSC_NEW(self->history.scratch, struct pin, snapshot->origins.count), *worst = pins;
    double stuck_bytes = 0, allocated_bytes = 0;
    result->largest_free_bytes = 0;
    SSC_EACH(each, self->device->segments) {
        const ssc_snapshot_block *first = snapshot->blocks.at + (*each)->first_block,
                                 *end = first + (*each)->block_count;
        double live_bytes = 0, free_bytes = 0;
        add_reserved(self, (*each)->bytes);
        for (const ssc_snapshot_block *block = first; block < end; block++) {
            *(block->is_live ? &live_bytes : &free_bytes) += (double)block->bytes;
            if (block->is_live)
                hold(self, *block);
            else
                result->largest_free_bytes = ssc_max(result->largest_free_bytes, block->bytes);
        }
        allocated_bytes += live_bytes;
        if (live_bytes == 0 || (*each)->is_expandable)
            continue;
        stuck_bytes += free_bytes;
        for (const ssc_snapshot_block *block = first; block < end && free_bytes > live_bytes;
             block++) {
            struct pin *own = &pins[snapshot->stacks.at[block->stack].origin];
            own->stuck_bytes += block->is_live ? free_bytes * (double)block->bytes / live_bytes : 0;
            own->own_bytes += block->is_live ? (double)block->requested_bytes : 0;
            worst = own->stuck_bytes > worst->stuck_bytes ? own : worst;
        }
    }
    result->end_reserved_bytes = self->reserved_bytes;
    result->stuck_bytes = (int64_t)fmin(stuck_bytes, (double)SSC_MOST_BYTES);
    result->peak_allocated_bytes = (int64_t)fmin(allocated_bytes, (double)SSC_MOST_BYTES);
    if (worst->stuck_bytes > 0) {
        result->pinning_site =
            ssc_keep(snapshot->reading->arena, snapshot->origins.at[worst - pins].site);
        result->pinning_bytes = (int64_t)fmin(worst->own_bytes, (double)SSC_MOST_BYTES);
    }
}

static void undo_history(replay *self)
{
    for (size_t i = self->device->events.count; i-- > 0;) {
        const ssc_snapshot_event *event = self->device->events.at[i];
        bool restores = event->action == SSC_ACTION_FREE;
        if (restores || event->action == SSC_ACTION_ALLOC)
            self->odd_count +=
                restores ==
                hold(self, (ssc_snapshot_block){event->address, .requested_bytes = event->bytes,
                                                .is_live = restores});
        add_reserved(self, -reserving_bytes(event));
    }
}

static void add_event(replay *self, ssc_memory_action action, ssc_snapshot_event event)
{
    const ssc_snapshot *snapshot = self->device->snapshot;
    /* If nothing has a stack, the lack of one does not point to the backward pass. */
    bool is_unknown =
        event.stack == 0 && (action == SSC_MEMORY_HELD || snapshot->stacks.count == 1);
    *SSC_PUSH(self->history.scratch, self->history.events) =
        (ssc_memory_event){event.time_us,
                           event.address,
                           event.bytes,
                           SSC_UNKNOWN,
                           ssc_max(0, self->reserved_bytes),
                           is_unknown ? SSC_ORIGIN_OLDER : snapshot->stacks.at[event.stack].origin,
                           .action = action};
    *SSC_PUSH(self->history.scratch, self->stacks) = event.stack;
}

static void redo_history(replay *self, ssc_allocator *result)
{
    SSC_EACH(block, self->held)
        if (block->is_live)
            add_event(self, SSC_MEMORY_HELD,
                      (ssc_snapshot_event){block->address, block->requested_bytes, SSC_UNKNOWN,
                                           .stack = block->stack});
    result->peak_reserved_bytes = ssc_max(0, self->reserved_bytes);
    const int64_t *start_us = self->device->step_starts_us.at,
                  *end_us = start_us ? start_us + self->device->step_starts_us.count : NULL;
    SSC_EACH(each, self->device->events) {
        const ssc_snapshot_event *event = *each;
        /* Annotations outlast a ring of events. */
        bool begins_step = false;
        for (; start_us != end_us && *start_us <= event->time_us; start_us++)
            begins_step = true;
        ssc_memory_step step = {(uint32_t)self->history.events.count,
                                start_us ? start_us - self->device->step_starts_us.at - 1 : 0};
        if (begins_step)
            *SSC_PUSH(self->history.scratch, self->history.steps) = step;
        add_reserved(self, reserving_bytes(event));
        result->peak_reserved_bytes = ssc_max(result->peak_reserved_bytes, self->reserved_bytes);
        if (event->action == SSC_ACTION_ALLOC || event->action == SSC_ACTION_FREE ||
            event->action == SSC_ACTION_OOM)
            add_event(self,
                      event->action == SSC_ACTION_ALLOC  ? SSC_MEMORY_ALLOCATE
                      : event->action == SSC_ACTION_FREE ? SSC_MEMORY_FREE
                                                         : SSC_MEMORY_FAIL,
                      *event);
    }
}

static bool has_history(const ssc_snapshot_device *device)
{
    SSC_EACH(event, device->events)
        if ((*event)->action == SSC_ACTION_ALLOC || (*event)->action == SSC_ACTION_OOM)
            return true;
    return false;
}

static void report_doubts(const replay *self, const ssc_allocator *result)
{
    ssc_notes *notes = self->device->snapshot->reading->notes;
    ssc_note(notes, "memory_without_history", result->basis == SSC_FROM_DUMP,
             "the snapshot has no history, so the state at the dump is used as the peak; call "
             "torch.cuda.memory._record_memory_history() first");
    ssc_warn(notes, "memory_history_inconsistent", self->odd_count,
             "events of device %" PRId64
             " do not fit the state at the dump; recording may have stopped earlier, and "
             "blocks from before the history may be missing",
             self->device->number);
    ssc_warn(notes, "memory_above_reserved", result->peak_bytes > result->peak_reserved_bytes,
             "device %" PRId64
             " has more bytes live than reserved, which no real allocator reports",
             self->device->number);
}

ssc_allocator ssc_replay_snapshot(const ssc_snapshot_device *device)
{
    const ssc_reading *reading = device->snapshot->reading;
    ssc_arena *scratch = ssc_arena_child(reading->scratch);
    ssc_snapshot_device own = *device;
    replay self = {&own, {scratch, .origins = device->snapshot->origins}, .held_at.arena = scratch};
    ssc_allocator result = ssc_unknown_allocator(reading->notes->source, device->number);
    result.counts_requests = true;
    if (!has_history(device)) {
        result.basis = SSC_FROM_DUMP;
        own.events.count = 0;
    }
    take_end_state(&self, &result);
    undo_history(&self);
    redo_history(&self, &result);
    ssc_guess_memory_steps(device->snapshot, self.stacks.at, &self.history);
    if (result.basis == SSC_FROM_HISTORY)
        result.peak_allocated_bytes =
            self.odd_count ? SSC_UNKNOWN
                           : ssc_model_peak_bytes(scratch, device, &self.history.events);
    ssc_digest_history(reading->arena, &self.history, &result);
    if (result.peak_bytes > result.peak_reserved_bytes)
        result.peak_allocated_bytes = SSC_UNKNOWN;
    report_doubts(&self, &result);
    ssc_arena_free(scratch);
    return result;
}
