/* Whether the job hung, and if not, whether a rank is slow. */
#include "analysis/hangs/hangs.h"

void ssc_blame(ssc_hang *hang, ssc_hang_culprit culprit)
{
    uint32_t *index = ssc_map_at(&hang->culprit_of_rank, culprit.rank);
    if (*index != SSC_NONE)
        return;
    *index = (uint32_t)hang->culprits.count;
    *SSC_PUSH(hang->arena, hang->culprits) = culprit;
}

static ssc_numbers find_absent(const ssc_hang *hang)
{
    ssc_numbers absent = {0};
    for (int64_t rank = 0; rank < hang->calls->world_size; rank++)
        if (!ssc_find_caller(hang->calls, rank))
            *SSC_PUSH(hang->arena, absent) = rank;
    return absent;
}

static int compare_culprits(const void *a, const void *b)
{
    return SSC_COMPARE(((const ssc_hang_culprit *)a)->rank, ((const ssc_hang_culprit *)b)->rank);
}

/* Returns the state of flight_records. */
static const char *diagnose(ssc_hang *hang)
{
    /* Connections also break as a job ends, so errors count only where there is no dump. */
    bool has_failure = false, has_dump = false;
    SSC_EACH(caller, hang->calls->callers) {
        has_failure |= caller->has_failed;
        has_dump |= !ssc_is_log(caller->record);
    }
    ssc_find_mismatches(hang);
    if (ssc_are_of_different_moments(hang->calls))
        return hang->culprits.count ? "hung" : "different_moments";
    bool has_mismatch = hang->culprits.count > 0;
    ssc_find_holds(hang);
    /* Devices seldom stop together, but those of a running job are all at different places. */
    if (!has_mismatch && hang->culprits.count > 1 &&
        4 * (int64_t)hang->culprits.count > hang->calls->world_size && !hang->calls->has_timeout) {
        hang->culprits.count = 0;
        return "different_moments";
    }
    if (!has_mismatch)
        ssc_follow_holds(hang);
    return hang->culprits.count || hang->holds.count || (has_failure && !has_dump) ? "hung"
                                                                                   : "in_step";
}

void ssc_analyse_calls(ssc_analysis *analysis)
{
    const ssc_calls *calls = analysis->job->calls;
    if (!calls)
        return;
    ssc_hang hang = {analysis, analysis->arena, calls, .culprit_of_rank.arena = analysis->arena};
    ssc_numbers absent = find_absent(&hang);
    ssc_flight_records_row row =
        SSC_ROW(flight_records, .state = diagnose(&hang), .dumps = 0, .logged = 0, .calls = 0,
                .world_size = calls->is_world_stated ? calls->world_size : SSC_UNKNOWN,
                .absent = ssc_say_ranges(hang.arena, &absent));
    SSC_EACH(caller, calls->callers) {
        *(ssc_is_log(caller->record) ? &row.logged : &row.dumps) += 1;
        row.calls += (int64_t)caller->record->calls.count;
    }
    ssc_warn(&analysis->job->notes, "dump_missing", (int64_t)absent.count,
             "there is no record of %s. Dumps are often on each node's own disk, so this alone "
             "does not indicate a failure",
             ssc_say_list(hang.arena, "rank", &absent));
    SSC_SORT(hang.culprits, compare_culprits);
    if (strcmp(row.state, "hung") == 0) {
        ssc_list_hang(&hang);
        ssc_tell_hang(&hang, &absent);
    } else {
        ssc_warn(&analysis->job->notes, "timeout_unexplained", calls->has_timeout,
                 "a log has timeouts that the dumps do not show; give the log alone to analyse it");
        row.timed = ssc_find_slow_callers(analysis, calls);
    }
    ssc_table_add(&analysis->tables->flight_records.any, &row);
    for (size_t i = 0; i < calls->groups.count && analysis->job->ranks.count == 0; i++)
        if (calls->seats[i].count)
            ssc_list_group(analysis, &calls->groups.at[i]);
}
