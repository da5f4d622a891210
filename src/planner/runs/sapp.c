#include "planner/runs/runs.h"

#include <inttypes.h>
#include <math.h>

/* SAPP-ND has no `zero`, and only its later versions know the mode of recomputation. But without
 * them, rows that differ would look alike. */
static const char dimension_headers[] = "DP,MP,PP,VPP,EP,CP,OP,SP,MB,MBS,zero,recompute";
#define LAST_HEADERS ",TOTAL,MEMORY"

static void add_layout(ssc_text *text, const ssc_layout *layout)
{
    const int64_t degrees[] = {layout->dp, layout->tp, layout->pp, layout->vpp,
                               layout->ep, layout->cp, layout->op};
    for (size_t i = 0; i < SSC_COUNT(degrees); i++)
        ssc_text_printf(text, "%" PRId64 ",", degrees[i]);
    ssc_text_printf(text, "%s,%" PRId64 ",%" PRId64 ",%" PRId64 ",%s",
                    layout->sp ? "True" : "False", layout->mbn, layout->mbs, layout->zero,
                    ssc_recompute_names[layout->recompute]);
}

/* With six decimals, and a point in any locale. */
static void add_millionths(ssc_text *text, double millionths)
{
    double whole = round(fmax(millionths, 0)), fraction = fmod(whole, 1e6);
    ssc_text_printf(text, ",%.0f.%06.0f", (whole - fraction) / 1e6, fraction);
}

ssc_str ssc_debug_csv(ssc_arena *arena, const ssc_measured_run *rows, size_t count)
{
    ssc_text text = {.arena = arena};
    ssc_text_printf(&text, "%s", dimension_headers);
    for (size_t part = 0; part < SSC_COST_COUNT; part++)
        ssc_text_printf(&text, ",%s", ssc_estimated_headers[part]);
    ssc_text_printf(&text, LAST_HEADERS "\n");
    for (size_t i = 0; i < count; i++) {
        const ssc_measured_run *row = &rows[i];
        add_layout(&text, &row->layout);
        for (size_t part = 0; part < SSC_COST_COUNT; part++)
            add_millionths(&text, row->estimated_ns[part]);
        add_millionths(&text, row->total_ns);
        add_millionths(&text, row->memory_bytes / (1 << 20) * 1e6);
        ssc_text_printf(&text, "\n");
    }
    return (ssc_str){text.at, text.count};
}

/* SAPP-ND's own file has other dimensions, and one that somebody added a column to ends otherwise.
 */
static bool starts_a_debug_csv(ssc_str head)
{
    const char *end = memchr(head.at, '\n', head.size);
    return end && ssc_str_starts(head, dimension_headers) &&
           ssc_str_ends(ssc_str_before(head, end), LAST_HEADERS);
}

const ssc_file_kind ssc_debug_csv_file = {"a debug.csv that Stepscope wrote", starts_a_debug_csv};
