#include "command/command.h"

#include "read/reader.h"

/* Single events that were repaired or dropped are not among these: most real traces have some. */
static const char *const signs_of_unread_input[] = {
    "file_unusable",       "unfinished_file", "file_truncated",      "file_damaged",
    "compression_damaged", "archive_damaged", "text_after_document", "database_unfinished",
    "lesser_file_read",    "table_partial",   "row_dropped",         "cut_step_dropped",
    "companion_unusable",  "report_cut",      "log_damaged",         "parts_missing",
    "digest_missing",      "digest_stale",
};

/* A file in no known format may be what is left of a rank's, unless all ranks are there. Then it is
 * something like a README that a wildcard named. */
static bool is_stray_file(const ssc_job *job, const ssc_diagnostic *entry)
{
    return (int64_t)job->ranks.count == job->world_size &&
           strstr(entry->message, SSC_NO_KNOWN_FORMAT);
}

void ssc_gate_review(ssc_gate *gate, const ssc_job *job)
{
    SSC_EACH(entry, job->notes.entries)
        if (!gate->unread.id && !is_stray_file(job, entry) &&
            ssc_word_index(entry->id, signs_of_unread_input, SSC_COUNT(signs_of_unread_input)) >= 0)
            gate->unread = *entry;
}

void ssc_gate_judge(ssc_gate *gate, const ssc_options *options, const ssc_analysis *analysis)
{
    bool compares_ranks = false;
    for (size_t id = 0; id < SSC_FINDING_COUNT; id++) {
        gate->is_set |= options->fails_on[id];
        compares_ranks |= options->fails_on[id] && ssc_finding_traits[id] & SSC_STRAGGLES;
    }
    SSC_EACH(entry, analysis->job->notes.entries)
        if (compares_ranks && !gate->unread.id && strcmp(entry->id, "alignment_failed") == 0)
            gate->unread = *entry;
    SSC_EACH(finding, analysis->findings)
        gate->is_tripped |= options->fails_on[finding->id];
}

ssc_status ssc_gate_check(const ssc_gate *gate, ssc_error *error)
{
    const ssc_diagnostic *unread = &gate->unread;
    if (!gate->is_set || gate->is_tripped || !unread->id)
        return SSC_OK;
    bool needs_source = unread->source && !strstr(unread->message, unread->source);
    return ssc_fail(
        error, SSC_EINPUT,
        "the gate cannot pass, since not all of the run was read or compared: %s%s%s [%s]",
        needs_source ? unread->source : "", needs_source ? ": " : "", unread->message, unread->id);
}
