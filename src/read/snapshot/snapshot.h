/* Snapshots of PyTorch's caching allocator, as the files of this folder share them. */
#ifndef SSC_READ_SNAPSHOT_H
#define SSC_READ_SNAPSHOT_H

#include "read/frames.h"
#include "read/reader.h"

typedef SSC_VEC(const ssc_code_line *) ssc_snapshot_stack; /* the innermost first */

/* The origins that are there from the start. */
enum { SSC_ORIGIN_OLDER, SSC_ORIGIN_WITHOUT_STACK };

typedef enum {
    SSC_ACTION_ALLOC,
    SSC_ACTION_FREE,
    SSC_ACTION_SEGMENT_ALLOC,
    SSC_ACTION_SEGMENT_FREE,
    SSC_ACTION_SEGMENT_MAP,
    SSC_ACTION_SEGMENT_UNMAP,
    SSC_ACTION_OOM,
    SSC_ACTION_COUNT
} ssc_snapshot_action;

typedef struct {
    int64_t address; /* of an oom: the bytes that the device had free */
    int64_t bytes, time_us;
    uint32_t stack;
    uint8_t action;
} ssc_snapshot_event;

typedef struct {
    int64_t address, bytes, requested_bytes;
    uint32_t stack;
    bool is_live, is_taken; /* by a segment: a pickle can list one record many times */
} ssc_snapshot_block;

typedef struct {
    int64_t device, address, bytes;
    size_t first_block, block_count;
    bool is_expandable;
} ssc_segment_record;

/* What matters of a stack. */
typedef struct {
    uint32_t origin;
    uint32_t place; /* the line that the outermost module is at; SSC_NONE outside modules */
} ssc_stack_meaning;

typedef struct {
    ssc_reading *reading;
    ssc_memory_origin_list origins;
    SSC_VEC(ssc_stack_meaning) stacks; /* the first is the empty one */
    ssc_names origin_keys, places;
    SSC_VEC(ssc_snapshot_block) blocks;
    SSC_VEC(ssc_segment_record) segments;
} ssc_snapshot;

/* One device's part. */
typedef struct {
    const ssc_snapshot *snapshot;
    int64_t number;
    SSC_VEC(const ssc_segment_record *) segments;
    SSC_VEC(const ssc_snapshot_event *) events;
    SSC_VEC(int64_t) step_starts_us;
} ssc_snapshot_device;

/* ---- stacks.c ---- */

void ssc_begin_stacks(ssc_snapshot *snapshot);
/* Returns its number among the snapshot's stacks. */
uint32_t ssc_add_stack(ssc_snapshot *snapshot, const ssc_snapshot_stack *frames);
/* Where no annotation marks them. `stacks` has the stack of each of the history's events. */
void ssc_guess_memory_steps(const ssc_snapshot *snapshot, const uint32_t *stacks,
                            ssc_memory_history *history);

/* ---- replay.c ---- */

ssc_allocator ssc_replay_snapshot(const ssc_snapshot_device *device);

/* ---- rounding.c ---- */

/* The most that the blocks took, which are larger than the requests. SSC_UNKNOWN unless the default
 * rules give the sizes that the dump has. */
int64_t ssc_model_peak_bytes(ssc_arena *scratch, const ssc_snapshot_device *device,
                             const ssc_memory_events *events);

#endif
