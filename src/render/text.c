/* A page for the terminal. Findings and diagnostics are prose; every other table is a grid. */
#include "base/names.h"
#include "render/terminal.h"

enum { MOST_ROWS = 16 };

static void put_item(ssc_output *out, const char *bullet, const char *style, const char *text)
{
    ssc_put(out, bullet);
    ssc_put_wrapped(out, style, ssc_text_width(bullet), text);
}

static void put_findings(ssc_output *out, const ssc_page *page)
{
    ssc_arena *arena = out->arena;
    ssc_told_findings told = ssc_fold_details(arena, &page->all->findings);
    if (told.count == 0)
        ssc_put_paragraph(out, SSC_PLAIN, "%s",
                          page->contents->say_no_findings
                              ? page->contents->say_no_findings(arena, page->all)
                              : "None.");
    for (size_t row = 0; row < told.count; row++) {
        const char *number = ssc_format(arena, "%3zu. ", row + 1);
        put_item(out, number, SSC_BOLD,
                 ssc_format(arena, "%s [%s]", told.at[row].message, told.at[row].id));
        if (told.at[row].evidence)
            put_item(out, "     ", SSC_PLAIN, told.at[row].evidence);
        put_item(out, "     Try: ", SSC_PLAIN, told.at[row].advice);
    }
}

typedef struct {
    size_t first_row, entry_count;
    double case_count;
} diagnostic_kind;

static void put_diagnostic(ssc_output *out, const ssc_diagnostics_rows *table,
                           const diagnostic_kind *kind)
{
    size_t row = kind->first_row;
    const char *source = table->at[row].source, *message = table->at[row].message;
    bool is_warning = ssc_same_text(table->at[row].level, "warning");
    ssc_text text = {.arena = out->arena};
    if (source && !strstr(message, source) && (is_warning || kind->entry_count > 1))
        ssc_text_printf(&text, "%s%s: ", *ssc_base_name(source) ? ssc_base_name(source) : source,
                        kind->entry_count > 1
                            ? ssc_format(out->arena, " and %zu more", kind->entry_count - 1)
                            : "");
    ssc_text_printf(&text, "%s", message);
    if (source && kind->case_count > (double)kind->entry_count)
        ssc_text_printf(&text, " (%.0f cases)", kind->case_count);
    else if (source && strstr(message, source) && kind->entry_count > 1)
        ssc_text_printf(&text, " (and %zu more files)", kind->entry_count - 1);
    put_item(out, is_warning ? "  warning: " : "  note: ", is_warning ? SSC_YELLOW : SSC_DIM,
             ssc_text_string(&text));
}

/* A thousand ranks have the same faults, so each kind gets one line unless all were asked for. */
static void put_diagnostics(ssc_output *out, const ssc_diagnostics_rows *table,
                            bool each_on_its_own)
{
    ssc_names ids = {.arena = out->arena};
    SSC_VEC(diagnostic_kind) kinds = {0};
    for (size_t row = 0; row < table->count; row++) {
        size_t kind = each_on_its_own ? row : ssc_intern(&ids, ssc_str_of(table->at[row].id));
        if (kind == kinds.count)
            *SSC_PUSH(out->arena, kinds) = (diagnostic_kind){.first_row = row};
        kinds.at[kind].entry_count++;
        kinds.at[kind].case_count += ssc_number(table->at[row].count);
    }
    SSC_EACH(kind, kinds)
        put_diagnostic(out, table, kind);
    if (kinds.count == 0)
        ssc_put_paragraph(out, SSC_PLAIN, "Nothing was repaired, dropped or assumed.");
}

static bool is_left_out(const ssc_page *page, const ssc_table *table, bool has_own_text)
{
    if (page->is_chosen)
        return false;
    if (page->contents->is_receipt)
        return true;
    if (table == &page->all->findings.any)
        return table->count == 0 && !page->contents->say_no_findings;
    /* A command's first table is its answer, even when that is "none". */
    return !ssc_is_prose(table) &&
           (has_own_text || (table != page->tables.at[0] && ssc_has_only_keys(table)));
}

void ssc_render_text(ssc_output *out, const ssc_page *page)
{
    bool has_own_text = !page->is_chosen && page->contents->put_text, is_first = !has_own_text;
    if (has_own_text)
        page->contents->put_text(out, page->all);
    SSC_EACH(each, page->tables) {
        const ssc_table *table = *each;
        if (is_left_out(page, table, has_own_text))
            continue;
        ssc_put(out, is_first ? "" : "\n");
        is_first = false;
        ssc_put_heading(out, "%s", table->schema->title);
        if (table == &page->all->findings.any)
            put_findings(out, page);
        else if (table == &page->all->diagnostics.any)
            put_diagnostics(out, &page->all->diagnostics, page->is_chosen);
        else if (table->count == 0 && !table->schema->is_from_query)
            ssc_put_paragraph(out, SSC_PLAIN, "Not in this profile.");
        else
            ssc_put_grid(out, table, page->is_chosen ? SIZE_MAX : MOST_ROWS);
    }
}
