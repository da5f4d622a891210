/* The change in step time, split into parts that add up to it. */
#include "analysis/diff/diff.h"

typedef struct {
    ssc_census census;
    ssc_series series[SSC_STEP_PART_COUNT];
    double mean_ns[SSC_STEP_PART_COUNT];
} step_means;

static void add_rank(step_means *means, const ssc_table *steps, size_t first_row,
                     const ssc_rank *rank, bool has_usual)
{
    double count = 0, sum_ns[SSC_STEP_PART_COUNT] = {0}, squares_ns2[SSC_STEP_PART_COUNT] = {0};
    SSC_EACH(step, rank->steps) {
        if (has_usual ? !step->is_usual : step->status != SSC_STEP_INCOMPLETE)
            continue;
        size_t row = first_row + (size_t)(step - rank->steps.at);
        count++;
        for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++) {
            double value_ns = ssc_table_number(steps, row, ssc_step_parts[part].column);
            sum_ns[part] += value_ns;
            squares_ns2[part] += value_ns * value_ns;
        }
    }
    means->census.step_count += count;
    means->census.rank_count += count > 0;
    for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++)
        ssc_series_add(&means->series[part], count, sum_ns[part], squares_ns2[part]);
}

/* Rounds the running total, so that whole nanoseconds add up too. */
static void round_means(step_means *means)
{
    double count = means->census.step_count, reached_ns = 0, rounded_ns = 0;
    for (size_t part = 1; part < SSC_STEP_PART_COUNT; part++) {
        reached_ns += means->series[part].sum_ns;
        means->mean_ns[part] = round(reached_ns / count) - rounded_ns;
        rounded_ns += means->mean_ns[part];
    }
    means->mean_ns[0] = isnan(rounded_ns) ? round(means->series[0].sum_ns / count) : rounded_ns;
}

/* Where no step is complete, their lengths are still known. */
static step_means average(const ssc_analysis *run)
{
    step_means means = {0};
    size_t row = 0;
    SSC_EACH(rank, run->job->ranks) {
        add_rank(&means, &run->tables->steps.any, row, rank, run->mean.step_count > 0);
        row += rank->steps.count;
    }
    round_means(&means);
    return means;
}

void ssc_compare_parts(const ssc_diff *diff)
{
    step_means before = average(diff->runs[SSC_BEFORE]), after = average(diff->runs[SSC_AFTER]);
    for (size_t part = 0; part < SSC_STEP_PART_COUNT; part++) {
        double change_ns = after.mean_ns[part] - before.mean_ns[part];
        double noise_ns =
            ssc_noise_ns(diff, (ssc_series[]){before.series[part], after.series[part]},
                         (ssc_census[]){before.census, after.census});
        SSC_ADD(diff->tables, diff, .name = ssc_step_parts[part].name,
                .before_ns = ssc_rounded(before.mean_ns[part]),
                .after_ns = ssc_rounded(after.mean_ns[part]), .change_ns = ssc_rounded(change_ns),
                .noise_ns = ssc_rounded(noise_ns), .verdict = ssc_verdict(change_ns, noise_ns));
    }
}
