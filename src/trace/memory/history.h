/* An allocator's events, from whichever format, and what is made of them. */
#ifndef SSC_TRACE_MEMORY_HISTORY_H
#define SSC_TRACE_MEMORY_HISTORY_H

#include "base/names.h"
#include "digest/memory.h"

typedef enum {
    SSC_MEMORY_HELD, /* a block from before the history; these come first */
    SSC_MEMORY_ALLOCATE,
    SSC_MEMORY_FREE,
    SSC_MEMORY_FAIL,
} ssc_memory_action;

typedef struct {
    int64_t time_ns;
    int64_t address; /* or SSC_UNKNOWN; of a failure, the bytes that the device had free */
    int64_t bytes;   /* from 0 to SSC_MOST_BYTES */
    int64_t live_bytes, reserved_bytes; /* after it; SSC_UNKNOWN if the file does not say */
    uint32_t origin;
    uint32_t action : 2;
    uint32_t track : 30; /* in a trace */
} ssc_memory_event;
typedef SSC_VEC(ssc_memory_event) ssc_memory_events;

typedef struct {
    uint32_t first_event;
    int64_t number; /* or SSC_UNKNOWN */
} ssc_memory_step;
typedef SSC_VEC(ssc_memory_step) ssc_memory_steps;

/* The first origin is that of blocks which are older than the history, and have none on record. */
typedef struct {
    ssc_arena *scratch;
    ssc_memory_events events;
    ssc_memory_origin_list origins;
    ssc_memory_steps steps;       /* rising; the last may be cut short, or empty */
    ssc_memory_steps later_steps; /* of a loop within the last step, such as an evaluation */
    bool are_steps_guessed;
} ssc_memory_history;

/* All null. */
ssc_allocator ssc_unknown_allocator(const char *source, int64_t device);
/* Fills in what the events tell. They get their `live_bytes`. */
void ssc_digest_history(ssc_arena *arena, ssc_memory_history *history, ssc_allocator *allocator);

/* ---- Between the files of this folder ---- */

/* It is live after the events from `born` to before `died`. */
typedef struct {
    int64_t bytes;
    uint32_t born, died; /* the latter is SSC_NONE if it never does */
    uint32_t origin;
    uint32_t site; /* origins of one site have one number, below the count of origins */
} ssc_block;
typedef SSC_VEC(ssc_block) ssc_blocks;

static inline bool ssc_is_live_after(const ssc_block *block, size_t event)
{
    return block->born <= event && event < block->died;
}

/* How many steps have begun by then. */
size_t ssc_steps_begun(const ssc_memory_steps *steps, size_t event);
ssc_memory_origin ssc_keep_origin(ssc_arena *arena, ssc_memory_origin origin);

/* Who holds what is live after the event. */
ssc_holder_list ssc_find_holders(ssc_arena *arena, const ssc_memory_history *history,
                                 const ssc_blocks *blocks, size_t event);
/* In the events before `end`. */
ssc_leak_list ssc_find_leaks(ssc_arena *arena, const ssc_memory_history *history,
                             const ssc_blocks *blocks, size_t end);
/* The allocator must have its holders and leaks. */
void ssc_sample_history(ssc_arena *arena, const ssc_memory_history *history,
                        const ssc_blocks *blocks, ssc_allocator *allocator);

#endif
