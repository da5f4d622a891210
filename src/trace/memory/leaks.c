/* An origin leaks if it holds more after step after step. Surviving is not enough: an optimizer's
 * state is all from one step, and a cache or a queue stops growing. */
#include "base/stats.h"
#include "trace/memory/history.h"

enum { FEWEST_REPLACEMENTS = 5, STEPS_OF_A_HABIT = 8 };

typedef struct {
    size_t step; /* 0 before the history, and 1 before its first step */
    double bytes;
    int64_t blocks;
} change;
typedef SSC_VEC(change) changes;

typedef struct {
    changes rises; /* that no later fall took back; the last is still being summed */
    bool has_fallen, frees_old_blocks;
} record;

/* A fall takes back the latest rises. */
static void settle(record *own)
{
    changes *rises = &own->rises;
    while (rises->count && SSC_LAST(*rises).bytes <= 0) {
        change fall = rises->at[--rises->count];
        own->has_fallen |= fall.bytes < 0;
        if (rises->count)
            SSC_LAST(*rises).bytes += fall.bytes;
    }
}

static void add_change(ssc_arena *scratch, record *own, change next)
{
    if (own->rises.count == 0 || SSC_LAST(own->rises).step != next.step) {
        settle(own);
        *SSC_PUSH(scratch, own->rises) = (change){.step = next.step};
    }
    SSC_LAST(own->rises).bytes += next.bytes;
    SSC_LAST(own->rises).blocks += next.blocks;
}

/* The bytes in each step, or 0. */
static double judge(ssc_arena *scratch, const record *seen, size_t last_step, ssc_leak *leak)
{
    /* A tensor that is replaced by a larger one, as by torch.cat, may be chance for a while. */
    bool may_be_replaced = !seen->has_fallen && seen->rises.count >= FEWEST_REPLACEMENTS;
    ssc_sample sizes = {0}, gaps = {0};
    size_t latest = 0;
    SSC_EACH(rise, seen->rises) {
        if (rise->step == 0 || (rise->blocks <= 0 && !may_be_replaced))
            continue;
        if (latest)
            ssc_sample_add(scratch, &gaps, (double)(rise->step - latest));
        ssc_sample_add(scratch, &sizes, rise->bytes);
        latest = rise->step;
    }
    if (sizes.count < SSC_STEPS_OF_A_LEAK)
        return 0;
    double widest = ssc_quantile(&gaps, 1), usual = ssc_low_median(&gaps);
    bool is_regular = widest <= 2 * usual || sizes.count >= STEPS_OF_A_HABIT;
    bool goes_on =
        (double)(last_step - latest) <= fmin(widest, 4 * usual) + !seen->frees_old_blocks;
    /* What the first step makes to last, and what the last two have not freed yet, are no leak. */
    double bytes =
               sizes.count > SSC_STEPS_OF_A_LEAK ? ssc_low_median(&sizes) : ssc_quantile(&sizes, 0),
           held_bytes = 0;
    SSC_EACH(rise, seen->rises)
        held_bytes += rise->step && (rise == seen->rises.at || rise->step + 1 >= last_step)
                          ? fmin(rise->bytes, bytes)
                          : rise->bytes;
    leak->held_bytes = (int64_t)fmin(held_bytes, (double)SSC_MOST_BYTES);
    leak->steps = (int64_t)sizes.count;
    return is_regular && goes_on
               ? bytes / (sizes.count < STEPS_OF_A_HABIT ? usual : ssc_mean(&gaps))
               : 0;
}

static record *follow_origins(const ssc_memory_history *history, const ssc_memory_steps *steps,
                              const ssc_blocks *blocks, size_t end)
{
    ssc_arena *scratch = history->scratch;
    record *records = SSC_NEW(scratch, record, history->origins.count);
    const ssc_block **changed_by = SSC_NEW(scratch, const ssc_block *, end);
    size_t step_count = ssc_steps_begun(steps, end);
    SSC_EACH(block, *blocks) {
        size_t born = ssc_steps_begun(steps, block->born),
               died = ssc_steps_begun(steps, block->died);
        bool is_freed = block->died < end, is_old = died - born >= 2;
        /* A pass's own tensors follow the size of its input, as a cache of keys does. */
        bool is_passing = history->origins.at[block->origin].pass ? !is_old : died == born;
        if (block->born >= end || (is_freed && is_passing))
            continue;
        changed_by[block->born] = block;
        /* A script that ends well frees all, so lasting until its last step is enough. */
        if (is_freed && (died < step_count || !is_old || end < history->events.count)) {
            changed_by[block->died] = block;
            records[block->origin].frees_old_blocks |= is_old;
        }
    }
    for (size_t i = 0; i < end; i++) {
        const ssc_block *block = changed_by[i];
        int sign = block && block->born == i ? 1 : -1;
        if (block)
            add_change(scratch, &records[block->origin],
                       (change){history->events.at[i].action == SSC_MEMORY_HELD
                                    ? 0
                                    : 1 + ssc_steps_begun(steps, i),
                                sign * (double)block->bytes, sign});
    }
    return records;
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
    ssc_leak_list leaks = {0};
    bool *is_found = SSC_NEW(history->scratch, bool, history->origins.count);
    const ssc_memory_steps *loops[] = {&history->steps, &history->later_steps};
    for (size_t loop = 0; loop < SSC_COUNT(loops); loop++) {
        size_t step_count = ssc_steps_begun(loops[loop], end);
        if (step_count < SSC_STEPS_OF_A_LEAK)
            continue;
        record *records = follow_origins(history, loops[loop], blocks, end);
        for (size_t i = 0; i < history->origins.count; i++) {
            ssc_leak leak;
            settle(&records[i]);
            double bytes = judge(history->scratch, &records[i], 1 + step_count, &leak);
            if (bytes < 1 || is_found[i])
                continue;
            is_found[i] = true;
            leak.origin = ssc_keep_origin(arena, history->origins.at[i]);
            leak.step_bytes = (int64_t)fmin(bytes, (double)SSC_MOST_BYTES);
            *SSC_PUSH(arena, leaks) = leak;
        }
    }
    SSC_SORT(leaks, compare_leaks);
    return leaks;
}
