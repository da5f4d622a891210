/* The change in step time, split into parts that add up to it. */
#include "analysis/diff/diff.h"

/* The step's length, and then its parts: a stretch of the ledger's columns. */
enum { LINE_COUNT = 12 };

typedef struct {
    ssc_census census;
    ssc_series series[LINE_COUNT];
    double mean_ns[LINE_COUNT];
} ledger_means;

static void add_rank(ledger_means *means, const ssc_table *steps, size_t first_row,
                     const ssc_digest *digest, bool has_usual)
{
    size_t duration = ssc_table_find_column(steps, "duration_ns");
    double count = 0, sum_ns[LINE_COUNT] = {0}, squares_ns2[LINE_COUNT] = {0};
    SSC_EACH(step, digest->steps) {
        if (has_usual ? !step->is_usual : step->status != SSC_STEP_INCOMPLETE)
            continue;
        size_t row = first_row + (size_t)(step - digest->steps.at);
        count++;
        for (size_t line = 0; line < LINE_COUNT; line++) {
            double value_ns = NAN;
            ssc_table_real(steps, row, duration + line, &value_ns);
            sum_ns[line] += value_ns;
            squares_ns2[line] += value_ns * value_ns;
        }
    }
    means->census.step_count += count;
    means->census.rank_count += count > 0;
    for (size_t line = 0; line < LINE_COUNT; line++)
        ssc_series_add(&means->series[line], count, sum_ns[line], squares_ns2[line]);
}

/* Rounds the running total, so that whole nanoseconds add up too. */
static void round_means(ledger_means *means)
{
    double count = means->census.step_count, reached_ns = 0, rounded_ns = 0;
    for (size_t line = 1; line < LINE_COUNT; line++) {
        reached_ns += means->series[line].sum_ns;
        means->mean_ns[line] = round(reached_ns / count) - rounded_ns;
        rounded_ns += means->mean_ns[line];
    }
    means->mean_ns[0] = isnan(rounded_ns) ? round(means->series[0].sum_ns / count) : rounded_ns;
}

/* Where no step is complete, their lengths are still known. */
static ledger_means average(const ssc_analysis *run)
{
    ledger_means means = {0};
    size_t row = 0;
    SSC_EACH(rank, run->job->ranks) {
        add_rank(&means, ssc_table_in(run->tables, "steps"), row, rank->digest,
                 run->mean.step_count > 0);
        row += rank->digest->steps.count;
    }
    round_means(&means);
    return means;
}

static const char *name_line(const ssc_diff *diff, size_t line)
{
    const ssc_table *steps = ssc_diff_table(diff, "steps");
    const char *column =
        ssc_table_column_name(steps, ssc_table_find_column(steps, "duration_ns") + line);
    ssc_str stem = {column, strlen(column) - strlen("_ns")};
    return line == 0 ? "step" : ssc_copy_text(steps->arena, stem);
}

void ssc_compare_parts(const ssc_diff *diff)
{
    ledger_means before = average(diff->runs[SSC_BEFORE]), after = average(diff->runs[SSC_AFTER]);
    for (size_t line = 0; line < LINE_COUNT; line++) {
        double change_ns = after.mean_ns[line] - before.mean_ns[line];
        double noise_ns =
            ssc_noise_ns(diff, (ssc_series[]){before.series[line], after.series[line]},
                         (ssc_census[]){before.census, after.census});
        SSC_ROW(ssc_diff_table(diff, "diff"), ssc_string(name_line(diff, line)),
                ssc_rounded(before.mean_ns[line]), ssc_rounded(after.mean_ns[line]),
                ssc_rounded(change_ns), ssc_rounded(noise_ns),
                ssc_string(ssc_verdict(change_ns, noise_ns)));
    }
}
