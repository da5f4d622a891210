/* Two runs of a server seldom get the same requests, so only steps with like batches are compared.
 */
#include "analysis/diff/diff.h"

#include <inttypes.h>

/* Batches are alike if their sizes round up to the same power of two. */
enum { SIZE_COUNT = 33 };

static size_t size_class_of(const ssc_step *step)
{
    uint32_t size = step->tokens != SSC_NONE ? step->tokens : step->requests;
    return size > 1 ? 32 - (size_t)__builtin_clz(size - 1) : 0;
}

typedef struct {
    double count, sum_ns, squares_ns2;
} sums;

void ssc_compare_batches(const ssc_diff *diff)
{
    ssc_arena *arena = diff->runs[SSC_AFTER]->arena;
    sums all[SSC_BATCH_KIND_COUNT][SIZE_COUNT][SSC_SIDE_COUNT] = {0};
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        const ssc_job *job = diff->runs[side]->job;
        for (size_t i = 0; job->ranks.count && i < job->ranks.at->steps.count; i++) {
            const ssc_step *step = &job->ranks.at->steps.at[i];
            sums *own = &all[step->batch][size_class_of(step)][side];
            double ns = (double)ssc_step_duration_ns(step);
            if (step->status == SSC_STEP_OK)
                *own = (sums){own->count + 1, own->sum_ns + ns, own->squares_ns2 + ns * ns};
        }
    }
    for (ssc_batch_kind kind = SSC_PREFILL; kind < SSC_BATCH_KIND_COUNT; kind++) {
        for (size_t size = 0; size < SIZE_COUNT; size++) {
            const sums *sides = all[kind][size];
            if (sides[SSC_BEFORE].count == 0 || sides[SSC_AFTER].count == 0)
                continue;
            ssc_series series[SSC_SIDE_COUNT] = {0};
            for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
                ssc_series_add(&series[side], sides[side].count, sides[side].sum_ns,
                               sides[side].squares_ns2);
            double before_ns = round(sides[SSC_BEFORE].sum_ns / sides[SSC_BEFORE].count),
                   after_ns = round(sides[SSC_AFTER].sum_ns / sides[SSC_AFTER].count);
            double noise_ns = ssc_noise_ns(
                diff, series,
                (ssc_census[]){{sides[SSC_BEFORE].count, 1}, {sides[SSC_AFTER].count, 1}});
            if (after_ns != before_ns)
                SSC_ADD(diff->tables, diff_items, .kind = "batch",
                        .name = ssc_format(arena, "%s, up to %" PRId64 " tokens",
                                           ssc_batch_kinds[kind], INT64_C(1) << size),
                        .before_ns = ssc_rounded(before_ns), .after_ns = ssc_rounded(after_ns),
                        .change_ns = ssc_rounded(after_ns - before_ns),
                        .noise_ns = ssc_rounded(noise_ns),
                        .verdict = ssc_verdict(after_ns - before_ns, noise_ns));
        }
    }
}

const char *ssc_say_unlike_batches(const ssc_diff *diff)
{
    const ssc_serving_row *usual[SSC_SIDE_COUNT];
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        const ssc_analysis *run = diff->runs[side];
        ssc_batch_kind kind =
            run->job->ranks.count ? ssc_usual_batch(&run->job->ranks.at->steps) : SSC_NO_BATCH;
        if (!kind)
            return NULL;
        usual[side] = SSC_FIND(run->tables->serving, kind, ssc_batch_kinds[kind]);
    }
    double ratio = usual[SSC_AFTER]->tokens / usual[SSC_BEFORE]->tokens;
    if (ssc_same_text(usual[SSC_BEFORE]->kind, usual[SSC_AFTER]->kind) &&
        !(ratio >= 2 || ratio <= 0.5))
        return NULL;
    return ssc_format(diff->runs[SSC_AFTER]->arena,
                      "the usual step is %s with %.0f tokens before, and %s with %.0f after",
                      usual[SSC_BEFORE]->kind, usual[SSC_BEFORE]->tokens, usual[SSC_AFTER]->kind,
                      usual[SSC_AFTER]->tokens);
}
