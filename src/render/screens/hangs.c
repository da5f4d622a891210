/* The verdict on a job's recorded calls, and the chain of waits. */
#include "base/words.h"
#include "render/screens/screens.h"

#include <inttypes.h>

enum { MOST_LINKS = 12 };

static void put_chain(ssc_output *out, const ssc_hang_chain_rows *chain)
{
    if (chain->count)
        ssc_put_section(out, "%s", chain->any.schema->title);
    for (size_t i = 0; i < chain->count && i < MOST_LINKS; i++) {
        const ssc_hang_chain_row *row = &chain->at[i];
        ssc_text text = {.arena = out->arena};
        ssc_text_printf(&text, row->count == 1 ? "Rank %s waits" : "Ranks %s wait", row->ranks);
        if (row->waits_for)
            ssc_text_printf(&text, " for %s", row->waits_for);
        ssc_text_printf(&text, ": %s", row->call);
        if (row->where && (i == 0 || !ssc_same_text(row->where, row[-1].where)))
            ssc_text_printf(&text, ", at %s", row->where);
        ssc_put_repeated(out, " ", SSC_INDENT);
        ssc_put_fitted(
            out,
            row->depth != SSC_UNKNOWN ? ssc_format(out->arena, "%" PRId64 ".", row->depth) : "-", 4,
            false);
        ssc_put_wrapped(out, SSC_PLAIN, SSC_INDENT + 4, ssc_text_string(&text));
    }
    if (chain->count > MOST_LINKS)
        ssc_put_paragraph(out, SSC_DIM, "%zu more in --table hang_chain",
                          chain->count - MOST_LINKS);
}

static const char *say_timing(const ssc_flight_records_row *row)
{
    if (ssc_same_text(row->state, "hung") || ssc_same_text(row->timed, "ranks") ||
        ssc_same_text(row->timed, "devices"))
        return "";
    return row->timed ? " Only hosts were searched for stragglers; devices need "
                        "TORCH_NCCL_ENABLE_TIMING=1."
                      : " Their times do not allow a search for stragglers.";
}

void ssc_put_hangs(ssc_output *out, const ssc_tables *tables)
{
    if (tables->flight_records.count == 0) {
        ssc_put_heading(out, "Hangs");
        ssc_put_paragraph(out, SSC_PLAIN,
                          "Not in this profile. Give the dumps of PyTorch's Flight Recorder, or "
                          "the log of a job that timed out.");
        return;
    }
    const ssc_flight_records_row *row = tables->flight_records.at;
    const ssc_findings_row *hang = SSC_FIND(tables->findings, id, "hang"),
                           *slow = SSC_FIND(tables->findings, id, "slow_rank");
    if (hang->message)
        ssc_put_heading(out, "%s", hang->message);
    else if (slow->message && tables->ranks.count == 0)
        ssc_put_heading(out, "The job did not hang, but %s is slow.", slow->subject);
    else if (ssc_same_text(row->state, "different_moments"))
        ssc_put_heading(
            out, "No sign of a hang: the dumps were taken at different moments of a running job.");
    else if (row->calls)
        ssc_put_heading(out, "No sign of a hang: every call on record finished.");
    else
        ssc_put_heading(out, "Cannot tell whether the job hung: no usable record has any calls.");
    ssc_text heard = {.arena = out->arena};
    if (row->dumps || !row->logged)
        ssc_text_printf(&heard, "the dumps of %s, with %s",
                        ssc_say_count(out->arena, row->dumps, "rank"),
                        ssc_say_count(out->arena, row->calls, "call"));
    if (row->logged)
        ssc_text_add_item(&heard, ", and ", "the messages of %s",
                          ssc_say_count(out->arena, row->logged, "rank"));
    ssc_put_paragraph(
        out, SSC_PLAIN, "From %s.%s%s", ssc_text_string(&heard),
        row->absent ? ssc_format(out->arena, " Ranks without a record: %s.", row->absent) : "",
        say_timing(row));
    put_chain(out, &tables->hang_chain);
}
