/* Pairs allocations with frees, and finds the peak. */
#include "trace/memory/history.h"

#include "table/rows.h"

/* A spike's blocks live for at most this share of a step's events, or for this few. */
#define SPIKE_SHARE 0.02
enum { SPIKE_EVENTS = 4 };

ssc_allocator ssc_unknown_allocator(const char *source, int64_t device)
{
    ssc_allocator allocator;
    ssc_blank_row(ssc_allocator_schema(), &allocator);
    allocator.source = source;
    allocator.device = device;
    allocator.basis = SSC_FROM_HISTORY;
    return allocator;
}

ssc_memory_origin ssc_keep_origin(ssc_arena *arena, ssc_memory_origin origin)
{
    return (ssc_memory_origin){ssc_keep(arena, origin.site), ssc_keep(arena, origin.detail),
                               ssc_keep(arena, origin.module), .pass = origin.pass};
}

size_t ssc_steps_begun(const ssc_memory_steps *steps, size_t event)
{
    size_t low = 0, high = steps->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (steps->at[middle].first_event <= event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ssc_blocks pair_events(const ssc_memory_history *history)
{
    ssc_arena *scratch = history->scratch;
    ssc_names sites = {.arena = scratch};
    uint32_t *site_of = SSC_NEW(scratch, uint32_t, history->origins.count);
    for (size_t i = 0; i < history->origins.count; i++)
        site_of[i] = ssc_intern(&sites, ssc_str_of(history->origins.at[i].site));
    ssc_map block_at = {.arena = scratch};
    ssc_blocks blocks = {0};
    int64_t live_bytes = 0;
    for (uint32_t i = 0; i < history->events.count; i++) {
        ssc_memory_event *event = &history->events.at[i];
        int64_t change_bytes = event->action == SSC_MEMORY_FREE ? -event->bytes : event->bytes;
        if (event->action != SSC_MEMORY_FAIL && event->address != SSC_UNKNOWN) {
            uint32_t *block = ssc_map_at(&block_at, event->address);
            if (*block != SSC_NONE)
                blocks.at[*block].died = i;
            if (event->action == SSC_MEMORY_FREE)
                change_bytes = *block != SSC_NONE ? -blocks.at[*block].bytes : 0;
            *block = event->action == SSC_MEMORY_FREE ? SSC_NONE : (uint32_t)blocks.count;
            if (*block != SSC_NONE)
                *SSC_PUSH(scratch, blocks) =
                    (ssc_block){event->bytes, i, SSC_NONE, event->origin, site_of[event->origin]};
        }
        live_bytes += event->action != SSC_MEMORY_FAIL ? change_bytes : 0;
        live_bytes = ssc_max(-SSC_MOST_BYTES,
                             ssc_min(SSC_MOST_BYTES, ssc_known_or(event->live_bytes, live_bytes)));
        event->live_bytes = live_bytes;
    }
    return blocks;
}

/* The first maximum, though not before all older blocks are there. */
static size_t find_peak(const ssc_memory_events *events)
{
    size_t peak = 0;
    for (size_t i = 0; i < events->count; i++)
        if (events->at[i].live_bytes > events->at[peak].live_bytes ||
            events->at[i].action == SSC_MEMORY_HELD)
            peak = i;
    return peak;
}

static void find_spike(ssc_arena *arena, const ssc_memory_history *history,
                       const ssc_blocks *blocks, size_t peak, ssc_allocator *allocator)
{
    const ssc_memory_events *events = &history->events;
    double longest = fmax(SPIKE_EVENTS, SPIKE_SHARE * (double)events->count /
                                            fmax(1, (double)history->steps.count));
    double *bytes = SSC_NEW(history->scratch, double, history->origins.count);
    const ssc_block *main = NULL;
    SSC_EACH(block, *blocks) {
        if (ssc_is_live_after(block, peak) && block->died != SSC_NONE &&
            block->died - block->born <= longest) {
            bytes[block->site] += (double)block->bytes;
            main = !main || bytes[block->site] > bytes[main->site] ? block : main;
        }
    }
    if (!main)
        return;
    double *changes = SSC_NEW(history->scratch, double, events->count), gone = 0, highest = 0;
    SSC_EACH(block, *blocks) {
        if (block->site == main->site && block->died != SSC_NONE &&
            block->died - block->born <= longest) {
            changes[block->born] += (double)block->bytes;
            changes[block->died] -= (double)block->bytes;
        }
    }
    for (size_t i = 0; i < events->count; i++)
        highest = fmax(highest, (double)events->at[i].live_bytes - (gone += changes[i]));
    allocator->spike_site = ssc_keep(arena, history->origins.at[main->origin].site);
    allocator->spike_bytes = ssc_max(0, allocator->peak_bytes - (int64_t)highest);
}

/* Earlier ones were caught, as when cuDNN tries a workspace. Returns its event, or their count. */
static size_t find_failure(ssc_arena *arena, const ssc_memory_history *history,
                           const ssc_blocks *blocks, ssc_allocator *allocator)
{
    size_t last = history->events.count;
    int64_t count = 0;
    for (size_t i = 0; i < history->events.count; i++) {
        count += history->events.at[i].action == SSC_MEMORY_FAIL;
        last = history->events.at[i].action == SSC_MEMORY_FAIL ? i : last;
    }
    if (count == 0)
        return last;
    const ssc_memory_event *event = &history->events.at[last];
    ssc_memory_failure failure = {
        ssc_keep_origin(arena, history->origins.at[event->origin]),
        event->bytes,
        event->address,
        ssc_max(0, event->live_bytes),
        event->reserved_bytes,
        ssc_find_holders(arena, history, blocks, last),
        count - 1,
        (int64_t)(ssc_steps_begun(&history->steps, history->events.count - 1) -
                  ssc_steps_begun(&history->steps, last))};
    allocator->failure = SSC_KEEP(arena, failure);
    if (failure.free_bytes != SSC_UNKNOWN && failure.reserved_bytes != SSC_UNKNOWN)
        allocator->capacity_bytes = failure.reserved_bytes + failure.free_bytes;
    return last;
}

/* In nearly every real step, something is allocated and freed again. */
static bool are_steps_steady(const ssc_memory_history *history, const ssc_blocks *blocks)
{
    size_t count = 0, latest = 0;
    SSC_EACH(block, *blocks) {
        size_t step = ssc_steps_begun(&history->steps, block->born);
        bool is_news = step > latest && block->died != SSC_NONE &&
                       ssc_steps_begun(&history->steps, block->died) <= step + 1 &&
                       step < history->steps.count;
        count += is_news;
        latest = is_news ? step : latest;
    }
    return 2 * count >= history->steps.count;
}

void ssc_digest_history(ssc_arena *arena, ssc_memory_history *history, ssc_allocator *allocator)
{
    const ssc_memory_events *events = &history->events;
    allocator->peak_bytes = allocator->end_bytes = 0;
    if (events->count == 0)
        return;
    ssc_blocks blocks = pair_events(history);
    if (history->are_steps_guessed && !are_steps_steady(history, &blocks))
        history->steps.count = 0;
    size_t peak = find_peak(events), step = ssc_steps_begun(&history->steps, peak);
    const ssc_memory_event *at_peak = &events->at[peak];
    allocator->peak_bytes = ssc_max(0, at_peak->live_bytes);
    allocator->end_bytes = ssc_max(0, SSC_LAST(*events).live_bytes);
    allocator->reserved_at_peak_bytes = at_peak->reserved_bytes;
    allocator->peak_step = step ? history->steps.at[step - 1].number : SSC_UNKNOWN;
    allocator->peak_pass = at_peak->action == SSC_MEMORY_ALLOCATE
                               ? history->origins.at[at_peak->origin].pass
                               : SSC_PASS_UNKNOWN;
    size_t step_count =
        ssc_steps_begun(&history->steps, blocks.count ? SSC_LAST(blocks).born : events->count - 1);
    allocator->steps = step_count ? (int64_t)step_count : SSC_UNKNOWN;
    SSC_EACH(event, *events)
        allocator->peak_reserved_bytes =
            ssc_max(allocator->peak_reserved_bytes, event->reserved_bytes);
    if (blocks.count)
        allocator->holders = ssc_find_holders(arena, history, &blocks, peak);
    allocator->leaks =
        ssc_find_leaks(arena, history, &blocks, find_failure(arena, history, &blocks, allocator));
    if (allocator->basis == SSC_FROM_DUMP)
        return;
    find_spike(arena, history, &blocks, peak, allocator);
    ssc_sample_history(arena, history, &blocks, allocator);
}
