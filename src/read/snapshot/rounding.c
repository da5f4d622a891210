/* A history has the sizes that were asked for. The allocator rounds them up to 512 bytes, and gives
 * a request of over 1 MiB the rest of its free block too, unless that is over 1 MiB. The free block
 * ended where the next live one begins, or the segment ends. Such edges are more than 1 MiB apart,
 * so they can be found by their MiB. */
#include "read/snapshot/snapshot.h"

enum { GRAIN_BYTES = 512, MIB_BITS = 20, MIB = 1 << MIB_BITS };

typedef struct {
    ssc_map block_starts, segment_ends; /* from a MiB to the offset in it, or SSC_NONE */
    ssc_map rest_of_block;              /* by address */
    int64_t allocated_bytes;
} model;

static void set_edge(ssc_map *edges, int64_t address, bool is_there)
{
    *ssc_map_at(edges, address >> MIB_BITS) = is_there ? (uint32_t)(address & (MIB - 1)) : SSC_NONE;
}

static int64_t rest_bytes(const model *self, int64_t end)
{
    int64_t nearest = INT64_MAX;
    for (int64_t mib = end >> MIB_BITS; mib <= (end >> MIB_BITS) + 1; mib++) {
        const uint32_t offsets[] = {ssc_map_get(&self->block_starts, mib),
                                    ssc_map_get(&self->segment_ends, mib)};
        for (size_t i = 0; i < SSC_COUNT(offsets); i++)
            if (offsets[i] != SSC_NONE && mib * MIB + offsets[i] >= end)
                nearest = ssc_min(nearest, mib * MIB + offsets[i] - end);
    }
    return nearest <= MIB ? nearest : 0;
}

static void change(model *self, const ssc_memory_event *event, bool may_keep_rest)
{
    int64_t bytes = (event->bytes + GRAIN_BYTES - 1) / GRAIN_BYTES * GRAIN_BYTES;
    bool allocates = event->action != SSC_MEMORY_FREE;
    if (bytes > MIB && may_keep_rest) {
        uint32_t *rest = ssc_map_at(&self->rest_of_block, event->address);
        *rest = allocates ? (uint32_t)rest_bytes(self, event->address + bytes) : *rest;
        bytes += *rest != SSC_NONE ? *rest : 0;
        set_edge(&self->block_starts, event->address, allocates);
    }
    self->allocated_bytes = ssc_add_capped(self->allocated_bytes, allocates ? bytes : -bytes);
}

static void change_segment(model *self, const ssc_snapshot_event *event, bool is_undone)
{
    if (event->action == SSC_ACTION_SEGMENT_ALLOC || event->action == SSC_ACTION_SEGMENT_FREE)
        set_edge(&self->segment_ends, event->address + event->bytes,
                 (event->action == SSC_ACTION_SEGMENT_ALLOC) != is_undone);
}

int64_t ssc_model_peak_bytes(ssc_arena *scratch, const ssc_snapshot_device *device,
                             const ssc_memory_events *events)
{
    model self = {.block_starts.arena = scratch,
                  .segment_ends.arena = scratch,
                  .rest_of_block.arena = scratch};
    bool is_fixed = true;
    int64_t end_bytes = 0;
    SSC_EACH(each, device->segments) {
        const ssc_snapshot_block *blocks = device->snapshot->blocks.at + (*each)->first_block;
        for (size_t i = 0; i < (*each)->block_count; i++)
            end_bytes = ssc_add_capped(end_bytes, blocks[i].is_live ? blocks[i].bytes : 0);
        is_fixed &= !(*each)->is_expandable;
        set_edge(&self.segment_ends, (*each)->address + (*each)->bytes, true);
    }
    for (size_t i = device->events.count; i-- > 0;)
        change_segment(&self, device->events.at[i], true);
    size_t next = 0;
    for (; next < events->count && events->at[next].action == SSC_MEMORY_HELD; next++)
        if (events->at[next].bytes > MIB)
            set_edge(&self.block_starts, events->at[next].address, true);
    for (size_t i = 0; i < next; i++)
        change(&self, &events->at[i], is_fixed);

    int64_t peak_bytes = self.allocated_bytes;
    SSC_EACH(each, device->events) {
        change_segment(&self, *each, false);
        if ((*each)->action == SSC_ACTION_ALLOC || (*each)->action == SSC_ACTION_FREE)
            change(&self, &events->at[next++], is_fixed);
        next += (*each)->action == SSC_ACTION_OOM;
        peak_bytes = ssc_max(peak_bytes, self.allocated_bytes);
    }
    return self.allocated_bytes == end_bytes && peak_bytes <= SSC_MOST_BYTES ? peak_bytes
                                                                             : SSC_UNKNOWN;
}
