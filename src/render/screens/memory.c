/* The fullest device: the screen of `stepscope memory`, and a few lines of the summary. */
#include "base/words.h"
#include "render/screens/screens.h"

#include <inttypes.h>

enum { MOST_SITES = 10, MOST_DEVICES = 8, MOST_IN_A_LINE = 6, BYTES_WIDTH = 9, SHARE_WIDTH = 7 };
/* A spike, or a difference between devices, is told from this share of the peak on. */
#define NOTABLE_SHARE 0.1

static const char *say(ssc_output *out, int64_t bytes)
{
    return ssc_say_bytes(out->arena, ssc_number(bytes));
}

static size_t count_devices(const ssc_memory_rows *rows)
{
    size_t count = 0;
    SSC_EACH(row, *rows)
        count += (row->device < 0) == (rows->at->device < 0);
    return count;
}

static void put_headline(ssc_output *out, const ssc_memory_rows *rows)
{
    const ssc_memory_row *row = rows->at;
    ssc_text text = {.arena = out->arena};
    ssc_text_printf(&text, "%s %s %s", row->device < 0 ? "Host memory" : "Memory",
                    ssc_same_text(row->basis, "dump") ? "at the dump is" : "peaks at",
                    say(out, row->peak_bytes));
    if (ssc_same_text(row->basis, "changes"))
        ssc_text_printf(&text, " over its unknown start");
    else if (row->capacity_bytes != SSC_UNKNOWN)
        ssc_text_printf(&text, " of %s", say(out, row->capacity_bytes));
    if (count_devices(rows) > 1)
        ssc_text_printf(&text,
                        row->device < 0 ? " on rank %" PRId64
                                        : " on rank %" PRId64 " (device %" PRId64 ")",
                        row->rank, row->device);
    if (row->peak_pass)
        ssc_text_printf(&text, ", in the %s pass", row->peak_pass);
    if (row->peak_step != SSC_UNKNOWN)
        ssc_text_printf(&text, "%s step %" PRId64, row->peak_pass ? " of" : ", in", row->peak_step);
    ssc_put_heading(out, "%s", ssc_text_string(&text));
}

static void put_groups(ssc_output *out, const char *label, const ssc_memory_groups_rows *groups,
                       const ssc_memory_row *of)
{
    ssc_portions all = {0};
    SSC_EACH(row, *groups) {
        const char *name = strcmp(row->name, "older") == 0             ? "older than the history"
                           : strcmp(row->name, "optimizer_state") == 0 ? "optimizer state"
                                                                       : row->name;
        if (row->rank == of->rank && row->device == of->device)
            *SSC_PUSH(out->arena, all) = (ssc_portion){row->share, name};
    }
    ssc_put_portions(out, label, all, MOST_IN_A_LINE);
}

static void put_sites(ssc_output *out, const ssc_tables *tables, size_t most)
{
    const ssc_memory_row *of = tables->memory.at;
    for (size_t i = 0; i < most; i++) {
        const ssc_memory_holders_row *row = SSC_AT(tables->memory_holders, i);
        if (row->rank != of->rank || row->device != of->device || row->share < 0.002)
            break;
        ssc_put_fitted(out, say(out, row->bytes), SSC_INDENT + BYTES_WIDTH, true);
        ssc_put_fitted(out, ssc_say_share(out->arena, row->share), SHARE_WIDTH, true);
        ssc_put(out, "  ");
        ssc_put_wrapped(out, SSC_PLAIN, SSC_INDENT + BYTES_WIDTH + SHARE_WIDTH + 2,
                        ssc_format(out->arena, "%s%s%s  [%s]", row->site, row->detail ? ": " : "",
                                   row->detail ? row->detail : "", row->role));
    }
}

static void put_spike(ssc_output *out, const ssc_memory_row *row)
{
    if (ssc_number(row->spike_bytes) >= NOTABLE_SHARE * (double)row->peak_bytes &&
        row->peak_bytes > 0)
        ssc_put_paragraph(
            out, SSC_PLAIN,
            "The peak is a short spike: without the short-lived blocks of %s it would be %s lower.",
            row->spike_site, say(out, row->spike_bytes));
}

static void put_reserved(ssc_output *out, const ssc_memory_row *row)
{
    ssc_text text = {.arena = out->arena};
    if (row->reserved_at_peak_bytes >= row->peak_bytes && !ssc_same_text(row->basis, "dump"))
        ssc_text_printf(&text, "At the peak %s were reserved, %s more than was live.",
                        say(out, row->reserved_at_peak_bytes),
                        say(out, row->reserved_at_peak_bytes - row->peak_bytes));
    if (row->stuck_bytes != SSC_UNKNOWN)
        ssc_text_add_item(
            &text, " ", "At the dump %s of %s reserved were live, and %s were free but fragmented.",
            say(out, row->end_bytes), say(out, row->end_reserved_bytes),
            say(out, row->stuck_bytes));
    if (text.count)
        ssc_put_paragraph(out, SSC_PLAIN, "%s", ssc_text_string(&text));
}

static void put_health(ssc_output *out, const ssc_tables *tables)
{
    bool has_fault = false;
    SSC_EACH(row, tables->findings) {
        bool is_of_memory =
            ssc_glob("memory_*", row->id) || ssc_same_text(row->id, "out_of_memory");
        has_fault |= is_of_memory;
        if (is_of_memory && row > tables->findings.at && row[-1].cost_ns != SSC_UNKNOWN)
            ssc_put_paragraph(out, SSC_BOLD, "%s", row->message);
    }
    if (!has_fault)
        ssc_put_paragraph(out, SSC_PLAIN, "No request failed, and %s.",
                          tables->memory.at->leak_bytes == SSC_UNKNOWN
                              ? "the record is too short to show a leak"
                              : "nothing leaks");
}

/* Names the site whose excess over the median device is most like the whole excess. */
static void put_contrast(ssc_output *out, const ssc_tables *tables)
{
    const ssc_memory_row *fullest = tables->memory.at,
                         *median = &tables->memory.at[count_devices(&tables->memory) / 2];
    int64_t excess_bytes = fullest->peak_bytes - median->peak_bytes, most_bytes = 0;
    if ((double)excess_bytes <= NOTABLE_SHARE / 2 * (double)fullest->peak_bytes)
        return;
    const ssc_memory_holders_rows *holders = &tables->memory_holders;
    const char *site = NULL;
    for (size_t i = 0;
         i < holders->count && i < 4 * (size_t)MOST_SITES && holders->at[i].rank == fullest->rank &&
         holders->at[i].device == fullest->device;
         i++) {
        int64_t more_bytes = holders->at[i].bytes;
        SSC_EACH(row, *holders)
            if (row->rank == median->rank && row->device == median->device &&
                strcmp(row->site, holders->at[i].site) == 0)
                more_bytes -= row->bytes;
        if (ssc_abs(more_bytes - excess_bytes) < ssc_abs(most_bytes - excess_bytes)) {
            site = holders->at[i].site;
            most_bytes = more_bytes;
        }
    }
    ssc_put_paragraph(
        out, SSC_PLAIN,
        "That is %s more than on rank %" PRId64 " (device %" PRId64 "), the median%s.",
        say(out, excess_bytes), median->rank, median->device,
        site ? ssc_format(out->arena, "; %s has %s more", site, say(out, most_bytes)) : "");
}

static void put_devices(ssc_output *out, const ssc_memory_rows *rows)
{
    const ssc_column columns[] = {{"rank", .type = SSC_INTEGER},
                                  {"device", .type = SSC_INTEGER},
                                  {"peak", SSC_INTEGER, .unit = SSC_UNIT_BYTES},
                                  {"reserved", SSC_INTEGER, .unit = SSC_UNIT_BYTES}};
    ssc_table grid =
        ssc_table_of(out->arena, (ssc_schema){"memory", .columns = columns, SSC_COUNT(columns)});
    for (const ssc_memory_row *row = rows->at; row < rows->at + count_devices(rows); row++)
        ssc_table_add(
            &grid, (ssc_value[]){
                       {row->rank}, {row->device}, {row->peak_bytes}, {row->peak_reserved_bytes}});
    ssc_put_section(out, "Devices with the highest peaks");
    ssc_put_grid(out, &grid, MOST_DEVICES);
}

void ssc_put_memory(ssc_output *out, const ssc_tables *tables)
{
    if (tables->memory.count == 0) {
        ssc_put_heading(out, "Memory");
        ssc_put_paragraph(out, SSC_PLAIN,
                          "Not in this profile. Record with profile_memory=True, or give a "
                          "snapshot from torch.cuda.memory._dump_snapshot().");
        return;
    }
    const ssc_memory_row *fullest = tables->memory.at;
    put_headline(out, &tables->memory);
    put_contrast(out, tables);
    put_sites(out, tables, MOST_SITES);
    if (tables->memory_holders.count)
        ssc_put(out, "\n");
    put_groups(out, "roles", &tables->memory_roles, fullest);
    put_groups(out, "modules", &tables->memory_modules, fullest);
    put_reserved(out, fullest);
    put_spike(out, fullest);
    put_health(out, tables);
    if (tables->memory_holders.count)
        ssc_put_paragraph(
            out, SSC_DIM,
            "Roles are estimated from when blocks are allocated and freed. Sizes are %s bytes.",
            fullest->peak_requested_bytes != SSC_UNKNOWN ? "requested" : "allocated");
    if (count_devices(&tables->memory) > 1)
        put_devices(out, &tables->memory);
}

void ssc_put_memory_brief(ssc_output *out, const ssc_tables *tables)
{
    enum { BRIEF_SITES = 3 };
    if (tables->memory.count == 0)
        return;
    ssc_put(out, "\n");
    put_headline(out, &tables->memory);
    put_sites(out, tables, BRIEF_SITES);
    put_spike(out, tables->memory.at);
}
