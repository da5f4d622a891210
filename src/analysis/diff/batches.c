/* Two runs of a server seldom get the same requests. So steps are compared with those of the other
 * run that have a like batch, and both runs are given the mix that they have in common. */
#include "analysis/diff/diff.h"

/* Sizes are alike if they fall into the same sixth of a doubling: 12% apart at most. */
enum { CLASSES_IN_A_DOUBLING = 6, CLASS_COUNT = 33 * CLASSES_IN_A_DOUBLING };

typedef struct {
    double count, size, sums_ns[SSC_STEP_PART_COUNT], squares_ns2[SSC_STEP_PART_COUNT];
} sums;

typedef struct {
    sums of[SSC_SIDE_COUNT];
} like_steps;

static double size_of(const ssc_step *step)
{
    return step->tokens != SSC_NONE ? step->tokens : step->requests;
}

/* The ranks of a server work on one batch, so the first stands for all. */
static void add_run(like_steps *all, const ssc_analysis *run, ssc_side side)
{
    const ssc_step_list *steps = &run->job->ranks.at->steps;
    for (size_t row = 0; row < steps->count; row++) {
        const ssc_step *step = &steps->at[row];
        if (step->status != SSC_STEP_OK || step->remark == SSC_WARM_UP || !step->batch)
            continue;
        size_t class = (size_t)lround(CLASSES_IN_A_DOUBLING * log2(fmax(1, size_of(step))));
        sums *own = &all[(size_t)step->batch * CLASS_COUNT + class].of[side];
        own->count++;
        own->size += size_of(step);
        for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++) {
            double ns = ssc_table_number(&run->tables->steps.any, row, ssc_step_parts[part].column);
            own->sums_ns[part] += ns;
            own->squares_ns2[part] += ns * ns;
        }
    }
}

typedef struct {
    double means_ns[SSC_SIDE_COUNT], noise_ns;
} change;

/* Within a class, the time that tokens take is put right for their number. A step of decoding takes
 * hardly longer for a few more. */
static change compare(const ssc_diff *diff, const like_steps *steps, ssc_batch_kind kind,
                      size_t part)
{
    const sums *of = steps->of;
    ssc_series series[SSC_SIDE_COUNT] = {0};
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
        ssc_series_add(&series[side], of[side].count, of[side].sums_ns[part],
                       of[side].squares_ns2[part]);
    double scale = kind == SSC_PREFILL ? fmax(1, of[SSC_BEFORE].size / of[SSC_BEFORE].count) /
                                             fmax(1, of[SSC_AFTER].size / of[SSC_AFTER].count)
                                       : 1;
    return (change){
        {of[SSC_BEFORE].sums_ns[part] / of[SSC_BEFORE].count,
         scale * of[SSC_AFTER].sums_ns[part] / of[SSC_AFTER].count},
        ssc_noise_ns(diff, series,
                     (ssc_census[]){{of[SSC_BEFORE].count, 1}, {of[SSC_AFTER].count, 1}})};
}

#define CHANGE(of)                                                                                \
    .before_ns = ssc_rounded((of).means_ns[SSC_BEFORE]),                                          \
    .after_ns = ssc_rounded((of).means_ns[SSC_AFTER]),                                            \
    .change_ns = ssc_rounded(round((of).means_ns[SSC_AFTER]) - round((of).means_ns[SSC_BEFORE])), \
    .noise_ns = ssc_rounded((of).noise_ns),                                                       \
    .verdict = ssc_verdict(round((of).means_ns[SSC_AFTER]) - round((of).means_ns[SSC_BEFORE]),    \
                           (of).noise_ns)

static void list_parts(const ssc_diff *diff, change *parts, double count)
{
    change *step = parts;
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        step->means_ns[side] = 0;
        for (size_t part = 1; part < SSC_STEP_PART_COUNT; part++)
            step->means_ns[side] += parts[part].means_ns[side] =
                round(parts[part].means_ns[side] / count);
    }
    for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++) {
        parts[part].noise_ns = sqrt(parts[part].noise_ns) / count;
        SSC_ADD(diff->tables, diff, .name = ssc_step_parts[part].name, CHANGE(parts[part]));
    }
}

void ssc_compare_batches(const ssc_diff *diff)
{
    ssc_analysis *after = diff->runs[SSC_AFTER];
    like_steps *all = SSC_NEW(after->arena, like_steps, (size_t)SSC_BATCH_KIND_COUNT * CLASS_COUNT);
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
        add_run(all, diff->runs[side], side);
    change parts[SSC_STEP_PART_COUNT] = {0}; /* sums by weight, with the noise squared */
    double count = 0, matched_ns = 0, all_ns = 0;
    for (size_t i = 0; i < (size_t)SSC_BATCH_KIND_COUNT * CLASS_COUNT; i++) {
        const sums *of = all[i].of;
        ssc_batch_kind kind = (ssc_batch_kind)(i / CLASS_COUNT);
        double weight = fmin(of[SSC_BEFORE].count, of[SSC_AFTER].count);
        all_ns += of[SSC_AFTER].sums_ns[0];
        if (weight == 0)
            continue;
        matched_ns += of[SSC_AFTER].sums_ns[0];
        count += weight;
        for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++) {
            change own = compare(diff, &all[i], kind, part);
            for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
                parts[part].means_ns[side] += weight * own.means_ns[side];
            parts[part].noise_ns += fmax(0, pow(weight * own.noise_ns, 2));
            if (part == 0 && round(own.means_ns[SSC_BEFORE]) != round(own.means_ns[SSC_AFTER]))
                SSC_ADD(diff->tables, diff_items, .kind = "batch", CHANGE(own),
                        .name = ssc_format(after->arena, "%s of about %.0f", ssc_batch_kinds[kind],
                                           of[SSC_BEFORE].size / of[SSC_BEFORE].count));
        }
    }
    if (count > 0)
        list_parts(diff, parts, count);
    ssc_warn(&after->job->notes, "diff_unlike_batches", matched_ns < all_ns / 2,
             "only %s of the later run's time is in steps whose batch the earlier one has too, and "
             "only those are compared",
             ssc_say_share(after->arena, matched_ns / all_ns));
}

static const ssc_serving_row *usual_of(const ssc_analysis *run)
{
    ssc_batch_kind kind =
        run->job->ranks.count ? ssc_usual_batch(&run->job->ranks.at->steps) : SSC_NO_BATCH;
    return kind ? SSC_FIND(run->tables->serving, kind, ssc_batch_kinds[kind]) : NULL;
}

bool ssc_both_serve(const ssc_diff *diff)
{
    return usual_of(diff->runs[SSC_BEFORE]) && usual_of(diff->runs[SSC_AFTER]);
}

bool ssc_serve_alike(const ssc_diff *diff)
{
    const ssc_serving_row *before = usual_of(diff->runs[SSC_BEFORE]),
                          *after = usual_of(diff->runs[SSC_AFTER]);
    return ssc_same_text(before->kind, after->kind) &&
           !(fabs(after->tokens / before->tokens - 1) > 0.1);
}
