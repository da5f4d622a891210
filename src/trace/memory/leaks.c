/* An origin leaks if it leaves blocks behind in step after step. Surviving is not enough: an
 * optimizer's state is all from one step, a cache stops growing, and a queue frees its oldest. */
#include "base/stats.h"
#include "trace/memory/history.h"

enum { FEWEST_STEPS = 3, STEPS_OF_A_HABIT = 8 };

typedef struct {
    ssc_sample bytes, steps; /* for each step that left blocks behind */
    double freed_late_bytes, held_bytes;
} record;

/* The bytes in each step, or 0. */
static double judge(ssc_arena *scratch, record *seen, size_t step_count)
{
    size_t count = seen->steps.count;
    if (count < FEWEST_STEPS || seen->freed_late_bytes > seen->held_bytes / 10)
        return 0;
    ssc_sample gaps = {0};
    for (size_t i = 1; i < count; i++)
        ssc_sample_add(scratch, &gaps, seen->steps.at[i] - seen->steps.at[i - 1]);
    double widest = ssc_quantile(&gaps, 1), usual = ssc_low_median(&gaps);
    bool is_regular = widest <= 2 * usual || count >= STEPS_OF_A_HABIT;
    bool goes_on = (double)step_count - SSC_LAST(seen->steps) <= fmin(widest, 4 * usual) + 1;
    /* What the first step makes to last, and what the last has not freed yet, are no leak. */
    double bytes =
        count > FEWEST_STEPS ? ssc_low_median(&seen->bytes) : ssc_quantile(&seen->bytes, 0);
    return is_regular && goes_on ? bytes / (count < STEPS_OF_A_HABIT ? usual : ssc_mean(&gaps)) : 0;
}

static int compare_leaks(const void *a, const void *b)
{
    const ssc_leak *x = a, *y = b;
    int order = SSC_COMPARE(y->step_bytes, x->step_bytes);
    return order ? order : strcmp(x->origin.site, y->origin.site);
}

ssc_leak_list ssc_find_leaks(ssc_arena *arena, const ssc_memory_history *history,
                             const ssc_blocks *blocks, size_t end)
{
    ssc_arena *scratch = history->scratch;
    size_t step_count = ssc_steps_begun(&history->steps, end);
    ssc_leak_list leaks = {0};
    if (step_count < FEWEST_STEPS)
        return leaks;
    /* A script that ends well frees all, so lasting until its last step is enough. */
    size_t last_start =
        end < history->events.count ? end : history->steps.at[step_count - 1].first_event;
    record *records = SSC_NEW(scratch, record, history->origins.count);
    for (const ssc_block *block = blocks->at;
         block < blocks->at + blocks->count && block->born < end; block++) {
        record *own = &records[block->origin];
        size_t step = ssc_steps_begun(&history->steps, block->born);
        size_t steps_lived = ssc_steps_begun(&history->steps, block->died) - step;
        if (block->died < end && (block->died < last_start || steps_lived < 2)) {
            own->freed_late_bytes += steps_lived >= 2 ? (double)block->bytes : 0;
            continue;
        }
        own->held_bytes += (double)block->bytes;
        if (history->events.at[block->born].action == SSC_MEMORY_HELD)
            continue;
        if (own->steps.count == 0 || SSC_LAST(own->steps) != (double)step) {
            ssc_sample_add(scratch, &own->steps, (double)step);
            ssc_sample_add(scratch, &own->bytes, 0);
        }
        SSC_LAST(own->bytes) += (double)block->bytes;
    }
    for (size_t i = 0; i < history->origins.count; i++) {
        double bytes = fmin(judge(scratch, &records[i], step_count), (double)SSC_MOST_BYTES);
        if (bytes >= 1)
            *SSC_PUSH(arena, leaks) =
                (ssc_leak){ssc_keep_origin(arena, history->origins.at[i]), (int64_t)bytes,
                           (int64_t)fmin(records[i].held_bytes, (double)SSC_MOST_BYTES),
                           (int64_t)records[i].steps.count};
    }
    SSC_SORT(leaks, compare_leaks);
    return leaks;
}
