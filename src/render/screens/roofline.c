/* How well the device is used: the screen of `stepscope roofline`, and a few lines of the summary.
 */
#include "base/stats.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum { MOST_OPERATORS = 12, MOST_UNKNOWN = 3, TIME_WIDTH = 9, SHARE_WIDTH = 7 };

static const char *say_mfu(ssc_arena *arena, const ssc_mfu_row *row)
{
    return ssc_format(
        arena, "%s%s%s: %s/s of %s/s, in %s on %s", isnan(row->mfu) ? "at least " : "",
        ssc_say_share(arena, row->least_mfu),
        row->hfu > row->mfu ? ssc_format(arena, " (HFU %s)", ssc_say_share(arena, row->hfu)) : "",
        ssc_say_flops(arena, row->flops_per_s), ssc_say_flops(arena, row->peak_flops_per_s),
        row->dtype, row->device);
}

void ssc_put_mfu_brief(ssc_output *out, const ssc_tables *tables)
{
    const ssc_mfu_row *row = SSC_AT(tables->mfu, 0);
    if (!isnan(row->mfu))
        ssc_put_paragraph(out, SSC_PLAIN, "MFU      %s", say_mfu(out->arena, row));
}

const char *ssc_main_batch(const ssc_tables *tables)
{
    const ssc_serving_row *most = SSC_AT(tables->serving, 0);
    SSC_EACH(row, tables->serving)
        most = row->share > most->share ? row : most;
    return most->kind;
}

void ssc_put_serving_brief(ssc_output *out, const ssc_tables *tables)
{
    if (tables->serving.count == 0)
        return;
    ssc_put_section(out, "%s", tables->serving.any.schema->title);
    ssc_put_grid(out, &tables->serving.any, SIZE_MAX);
}

static void put_account(ssc_output *out, const ssc_peak_account_rows *parts)
{
    SSC_EACH(part, *parts) {
        if (part->step_ns == 0)
            continue;
        ssc_put_fitted(out, ssc_say_time(out->arena, (double)part->step_ns),
                       SSC_INDENT + TIME_WIDTH, true);
        ssc_put_fitted(out, ssc_say_share(out->arena, part->share), SHARE_WIDTH, true);
        ssc_put(out, "  ");
        ssc_put_wrapped(out, part == parts->at ? SSC_BOLD : SSC_PLAIN,
                        SSC_INDENT + TIME_WIDTH + SHARE_WIDTH + 2, part->meaning);
    }
}

static const char *say_rate(ssc_arena *arena, const ssc_roofline_row *row)
{
    double seconds = (double)row->total_ns / SSC_SECOND;
    return row->flops > 0 && !ssc_same_text(row->bound, "memory")
               ? ssc_format(arena, "%s/s", ssc_say_flops(arena, row->flops / seconds))
           : row->bytes != SSC_UNKNOWN
               ? ssc_format(arena, "%s/s", ssc_say_bytes(arena, (double)row->bytes / seconds))
               : NULL;
}

/* The headings, if `row` is NULL. */
static void put_operator(ssc_output *out, const ssc_roofline_row *row)
{
    enum {
        RATE_WIDTH = 14,
        NAME_COLUMN = SSC_INDENT + 2 * TIME_WIDTH + SHARE_WIDTH + 2 + RATE_WIDTH + 2
    };
    ssc_arena *arena = out->arena;
    const char *rate = row ? say_rate(arena, row) : "rate";
    const char *cells[] = {!row ? "time" : ssc_say_time(arena, ssc_number(row->step_ns)),
                           !row ? "excess"
                           : row->excess_ns != SSC_UNKNOWN
                               ? ssc_say_time(arena, (double)row->excess_ns)
                               : "-",
                           !row                     ? "of limit"
                           : isnan(row->efficiency) ? "-"
                                                    : ssc_say_share(arena, row->efficiency),
                           rate ? rate : "-"};
    const size_t widths[] = {SSC_INDENT + TIME_WIDTH, TIME_WIDTH, SHARE_WIDTH + 2, RATE_WIDTH};
    ssc_style_on(out, row ? SSC_PLAIN : SSC_DIM);
    for (size_t i = 0; i < SSC_COUNT(cells); i++)
        ssc_put_fitted(out, cells[i], widths[i], true);
    ssc_style_off(out, row ? SSC_PLAIN : SSC_DIM);
    ssc_put(out, out->width < NAME_COLUMN + 20 ? "\n    " : "  ");
    size_t indent = out->width < NAME_COLUMN + 20 ? 4 : NAME_COLUMN;
    if (!row) {
        ssc_put_wrapped(out, SSC_DIM, indent, "operator");
        return;
    }
    ssc_text name = {.arena = arena};
    ssc_text_printf(&name, "%.*s", row->operator ? (int)ssc_character_start(row->operator, strnlen(row->operator, 60)) : 20,
                    row->operator ? row->operator : "(no operator)");
    if (row->dtype && !(row->shapes && ssc_is_letter(*row->shapes)))
        ssc_text_printf(&name, " %s", row->dtype);
    if (row->shapes)
        ssc_text_printf(&name, " %.100s%s", row->shapes, strlen(row->shapes) > 100 ? "…" : "");
    if (row->where)
        ssc_text_printf(&name, " in %s", row->where);
    ssc_put_wrapped(out, SSC_PLAIN, indent, ssc_text_string(&name));
}

/* The table goes by the whole capture. */
static int compare_excess(const void *a, const void *b)
{
    const ssc_roofline_row *x = *(const ssc_roofline_row *const *)a,
                           *y = *(const ssc_roofline_row *const *)b;
    int order = SSC_COMPARE(y->excess_ns, x->excess_ns);
    return order ? order : SSC_COMPARE(x, y);
}

static void put_operators(ssc_output *out, const ssc_tables *tables)
{
    bool has_limits = tables->roofline.at->least_ns != SSC_UNKNOWN;
    ssc_put_section(out, "Operators in %s, by %s",
                    SSC_AT(tables->run, 0)->steps != SSC_UNKNOWN ? "a step" : "the capture",
                    has_limits ? "their time above the roofline" : "their time");
    put_operator(out, NULL);
    size_t counts[2] = {0}, shown = 0;
    SSC_VEC(const ssc_roofline_row *) rows = {0};
    SSC_EACH(row, tables->roofline)
        if (row->step_ns != 0)
            *SSC_PUSH(out->arena, rows) = row;
    SSC_SORT(rows, compare_excess);
    SSC_EACH(each, rows) {
        const ssc_roofline_row *row = *each;
        bool is_unknown = has_limits && row->least_ns == SSC_UNKNOWN;
        bool is_slight = is_unknown && row->step_ns < SSC_AT(tables->mfu, 0)->step_ns / 100;
        if (!is_slight && counts[is_unknown]++ < (is_unknown ? MOST_UNKNOWN : MOST_OPERATORS)) {
            put_operator(out, row);
            shown++;
        }
    }
    if (shown < tables->roofline.count)
        ssc_put_paragraph(out, SSC_DIM, "%zu more are in --table roofline.",
                          tables->roofline.count - shown);
}

void ssc_put_roofline(ssc_output *out, const ssc_tables *tables)
{
    ssc_arena *arena = out->arena;
    const ssc_mfu_row *row = SSC_AT(tables->mfu, 0);
    if (!isnan(row->least_mfu))
        ssc_put_heading(
            out, "MFU %sis %s",
            tables->serving.count ? ssc_format(arena, "of a %s step ", ssc_main_batch(tables)) : "",
            say_mfu(arena, row));
    else if (!isnan(row->flops_per_s))
        ssc_put_heading(out, "MFU is unknown. The known matmuls come to %s/s",
                        ssc_say_flops(arena, row->flops_per_s));
    else
        ssc_put_heading(out, "%s",
                        row->basis && !row->hint ? "No matmul ran, so there is no MFU"
                                                 : "MFU is unknown: the profile gives no FLOPs");
    put_account(out, &tables->peak_account);
    if (!isnan(row->costed_share))
        ssc_put_paragraph(
            out, SSC_DIM, "%s of the launched compute time has known FLOPs or bytes.%s",
            ssc_say_share(arena, row->costed_share),
            ssc_same_text(row->basis, "model")
                ? " FLOPs are counted from the model, with causal attention halved."
            : ssc_same_text(row->basis, "shapes")
                ? " Peaks are dense, and causal attention counts half."
            : ssc_same_text(row->basis, "compiler") ? " FLOPs and bytes are XLA's own."
                                                    : "");
    if (row->hint)
        ssc_put_paragraph(out, SSC_DIM, "For more detail: %s.", row->hint);
    ssc_put_serving_brief(out, tables);
    if (tables->roofline.count)
        put_operators(out, tables);
}
