/* No file records what a block is for. The pass in which it is born, and whether it outlives that
 * pass, give an estimate. */
#include "trace/memory/history.h"

typedef struct {
    uint32_t pass_end;  /* the last allocation of the run of one pass that the event lies in */
    uint32_t next_pass; /* the first allocation after that run */
    bool is_in_backward;
} context;

static ssc_pass pass_of(const ssc_memory_history *history, const ssc_memory_event *event)
{
    ssc_pass pass = history->origins.at[event->origin].pass;
    return pass == SSC_PASS_RECOMPUTE ? SSC_PASS_BACKWARD : pass;
}

static const context *find_contexts(ssc_arena *arena, const ssc_memory_history *history)
{
    context *all = SSC_NEW(arena, context, history->events.count);
    ssc_pass pass = SSC_PASS_COUNT;
    uint32_t end = 0, next = (uint32_t)history->events.count, latest = next;
    for (uint32_t i = (uint32_t)history->events.count; i-- > 0;) {
        const ssc_memory_event *event = &history->events.at[i];
        if (event->action == SSC_MEMORY_ALLOCATE && pass_of(history, event) != pass) {
            pass = pass_of(history, event);
            end = i;
            next = latest;
        }
        latest = event->action == SSC_MEMORY_ALLOCATE ? i : latest;
        all[i] = (context){end, .next_pass = next};
    }
    pass = SSC_PASS_UNKNOWN;
    SSC_EACH(event, history->events) {
        pass = event->action == SSC_MEMORY_ALLOCATE ? pass_of(history, event) : pass;
        all[event - history->events.at].is_in_backward = pass == SSC_PASS_BACKWARD;
    }
    return all;
}

static ssc_memory_role role_of(const ssc_memory_history *history, const context *contexts,
                               const ssc_block *block)
{
    enum { CLEAN_UP_EVENTS = 2 }; /* a pass frees its last temporaries after its last allocation */
    const ssc_memory_origin *origin = &history->origins.at[block->origin];
    bool lasts = history->events.at[block->born].action == SSC_MEMORY_HELD ||
                 block->died >= (origin->pass == SSC_PASS_OPTIMIZER
                                     ? contexts[block->born].next_pass
                                     : contexts[block->born].pass_end + CLEAN_UP_EVENTS + 1);
    if (block->origin == 0)
        return SSC_HOLDS_OLDER;
    if (origin->pass == SSC_PASS_BACKWARD || origin->pass == SSC_PASS_OPTIMIZER)
        return !lasts                              ? SSC_HOLDS_TEMPORARY
               : origin->pass == SSC_PASS_BACKWARD ? SSC_HOLDS_GRADIENTS
                                                   : SSC_HOLDS_STATE;
    size_t steps_lived = ssc_steps_begun(&history->steps, block->died) -
                         ssc_steps_begun(&history->steps, block->born);
    if (origin->builds_model && (block->died == SSC_NONE || steps_lived > 1))
        return SSC_HOLDS_WEIGHTS;
    if (steps_lived > 1)
        return SSC_HOLDS_OTHER;
    return origin->pass || (block->died != SSC_NONE && contexts[block->died].is_in_backward)
               ? SSC_HOLDS_ACTIVATIONS
               : SSC_HOLDS_OTHER;
}

ssc_holder_list ssc_find_holders(ssc_arena *arena, const ssc_memory_history *history,
                                 const ssc_blocks *blocks, size_t event)
{
    ssc_arena *scratch = ssc_arena_child(history->scratch);
    const context *contexts = find_contexts(scratch, history);
    ssc_names keys = {.arena = scratch};
    ssc_holder_list holders = {0};
    int64_t rest_bytes = history->events.at[event].live_bytes;
    SSC_EACH(block, *blocks) {
        if (!ssc_is_live_after(block, event))
            continue;
        ssc_memory_role role = role_of(history, contexts, block);
        ssc_name index = SSC_INTERN_TUPLE(&keys, block->origin, role);
        if (index == holders.count)
            *SSC_PUSH(arena, holders) = (ssc_holder){
                ssc_keep_origin(arena, history->origins.at[block->origin]), .role = role};
        holders.at[index].bytes = ssc_min(SSC_MOST_BYTES, holders.at[index].bytes + block->bytes);
        holders.at[index].blocks++;
        rest_bytes = ssc_max(0, rest_bytes - block->bytes);
    }
    /* A trace's totals include what was allocated before it. */
    if (rest_bytes > 0)
        *SSC_PUSH(arena, holders) = (ssc_holder){ssc_keep_origin(arena, history->origins.at[0]),
                                                 SSC_HOLDS_OLDER, rest_bytes, SSC_UNKNOWN};
    ssc_arena_free(scratch);
    return holders;
}
