#include "analysis/diff/diff.h"

static const char *const side_names[SSC_SIDE_COUNT] = {"before", "after"};

static void describe_side(const ssc_diff *diff, ssc_side side)
{
    const ssc_run_row *run = SSC_AT(diff->runs[side]->tables->run, 0);
    SSC_ADD(diff->tables, diff_runs, .side = side_names[side],
            .path = ssc_keep(diff->runs[side]->arena, diff->paths[side]), .format = run->format,
            .ranks = run->ranks, .layout = run->layout, .device = run->device, .steps = run->steps);
}

/* Both runs' diagnostics bear on the comparison, and each says whose it is. */
static void join_notes(const ssc_diff *diff)
{
    ssc_notes *notes = &diff->runs[SSC_AFTER]->job->notes, joined = {.arena = notes->arena};
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        SSC_EACH(entry, diff->runs[side]->job->notes.entries) {
            ssc_diagnostic copy = *entry;
            copy.message = ssc_format(joined.arena, "%s: %s", side_names[side], entry->message);
            *SSC_PUSH(joined.arena, joined.entries) = copy;
        }
    }
    *notes = joined;
}

static bool records_input(const ssc_job *job)
{
    SSC_EACH(rank, job->ranks)
        if (rank->digest->records_input)
            return true;
    return false;
}

static void check_likeness(const ssc_diff *diff)
{
    int unmarked_count = 0, loading_count = 0;
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        const ssc_job *job = diff->runs[side]->job;
        unmarked_count += job->ranks.count && !ssc_marks_steps(diff, side);
        loading_count += records_input(job);
    }
    ssc_notes *notes = &diff->runs[SSC_AFTER]->job->notes;
    ssc_warn(notes, "diff_without_steps", unmarked_count,
             "%s no steps, so its whole capture is treated as one step; see --step-marker",
             unmarked_count == 1 ? "one run marks" : "each run marks");
    ssc_warn(
        notes, "diff_one_loader", loading_count == 1,
        "only one of the runs records its loader; in the other, any wait for input is idle time");
}

void ssc_compare_runs(const ssc_diff *diff)
{
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++)
        describe_side(diff, side);
    join_notes(diff);
    check_likeness(diff);
    bool serve = ssc_both_serve(diff);
    (serve ? ssc_compare_batches : ssc_compare_parts)(diff);
    if (!serve || ssc_serve_alike(diff))
        ssc_compare_items(diff);
    ssc_compare_memory(diff);
    ssc_compare_metrics(diff);
    ssc_compare_findings(diff);
}

/* Whether two means differ by more than their steps do among themselves: Welch's test. */

void ssc_series_add(ssc_series *series, double step_count, double sum_ns, double squares_ns2)
{
    if (step_count == 0)
        return;
    double scatter_ns2 = squares_ns2 - sum_ns * sum_ns / step_count;
    series->sum_ns += sum_ns;
    series->scatter_ns2 += scatter_ns2 < 0 ? 0 : scatter_ns2;
}

/* Student's quantile from the normal one, by the first terms of Fisher's expansion. */
static double widen(double z, double freedom)
{
    double first = (pow(z, 3) + z) / 4;
    double second = (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / 96;
    double third = (3 * pow(z, 7) + 19 * pow(z, 5) + 17 * pow(z, 3) - 15 * z) / 384;
    return z + (first + (second + third / freedom) / freedom) / freedom;
}

double ssc_noise_ns(const ssc_diff *diff, const ssc_series *series, const ssc_census *census)
{
    double variance = 0, weights = 0;
    for (int side = 0; side < SSC_SIDE_COUNT; side++) {
        /* Ranks keep in step with each other, so more of them are no more evidence. */
        double steps = census[side].step_count / census[side].rank_count;
        if (!(steps > 1))
            return NAN;
        double of_mean =
            series[side].scatter_ns2 / (census[side].step_count - census[side].rank_count) / steps;
        variance += of_mean;
        weights += of_mean * of_mean / (steps - 1);
    }
    if (variance == 0)
        return 0;
    double deviations = diff->runs[SSC_AFTER]->thresholds->diff_noise;
    return widen(deviations, variance * variance / weights) * sqrt(variance);
}

const char *ssc_verdict(double change_ns, double noise_ns)
{
    if (isnan(change_ns))
        return NULL;
    if (fabs(change_ns) < 0.5)
        return "same";
    if (fabs(change_ns) <= noise_ns)
        return "noise";
    return change_ns > 0 ? "slower" : "faster";
}
