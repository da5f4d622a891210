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
             "%s no steps, and its whole capture stands for one; see --step-marker",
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
    ssc_compare_parts(diff);
    ssc_compare_items(diff);
    ssc_compare_metrics(diff);
    ssc_compare_findings(diff);
}
