/* From a view to the tables that it shows, and to their renderer. */
#include "render/output.h"

enum { USUAL_WIDTH = 100, NARROWEST = 40, WIDEST = 1000 };

typedef enum { TEXT, JSON, CSV, MARKDOWN, HTML, OPENMETRICS } format;
static const char *const format_names[] = {"text",     "json", "csv",
                                           "markdown", "html", "openmetrics"};
static void (*const renderers[])(ssc_output *, const ssc_page *) = {
    ssc_render_text,     ssc_render_json, ssc_render_csv,
    ssc_render_markdown, ssc_render_html, ssc_render_openmetrics};

static const char *const prose[] = {"findings", "diagnostics"};

bool ssc_is_prose(const ssc_table *table)
{
    return ssc_word_index(table->schema->name, prose, SSC_COUNT(prose)) >= 0;
}

static ssc_status add_tables(ssc_arena *arena, ssc_page *page, const char *const *names,
                             size_t count, ssc_error *error)
{
    for (size_t i = 0; i < count && names[i]; i++) {
        const ssc_table *table = ssc_tables_find(page->all, names[i]);
        if (!table) {
            ssc_text known = {.arena = arena};
            SSC_EACH_TABLE(each, page->all)
                ssc_text_add_item(&known, ", ", "%s", each->schema->name);
            return ssc_fail(error, SSC_EUSAGE, "there is no table '%s'; there are: %s", names[i],
                            ssc_text_string(&known));
        }
        bool is_new = true;
        SSC_EACH(shown, page->tables)
            is_new &= *shown != table;
        if (is_new)
            *SSC_PUSH(arena, page->tables) = table;
    }
    return SSC_OK;
}

static ssc_status choose_tables(ssc_arena *arena, ssc_page *page, const ssc_view *view,
                                format style, ssc_error *error)
{
    const ssc_contents *chosen = page->contents;
    page->is_chosen = view->table_count > 0;
    if (page->is_chosen) {
        SSC_TRY(add_tables(arena, page, view->tables, view->table_count, error));
    } else {
        SSC_TRY(add_tables(arena, page, chosen->shown, style == CSV ? 1 : SSC_MOST_SHOWN, error));
        SSC_TRY(add_tables(arena, page, chosen->also_in_json, style == JSON ? SSC_MOST_SHOWN : 0,
                           error));
    }
    bool adds_both = style == JSON || (style != CSV && !page->is_chosen);
    return add_tables(arena, page, prose, adds_both ? SSC_COUNT(prose) : 0, error);
}

ssc_status ssc_render_view(ssc_arena *arena, ssc_page page, const ssc_view *view,
                           ssc_write_fn *write, void *context, ssc_error *error)
{
    int style =
        ssc_word_index(view->format ? view->format : "text", format_names, SSC_COUNT(format_names));
    if (style < 0)
        return ssc_fail(error, SSC_EUSAGE,
                        "format '%s': expected text, json, csv, markdown, html or openmetrics",
                        view->format);
    SSC_TRY(choose_tables(arena, &page, view, (format)style, error));
    if (!write)
        return SSC_OK;

    size_t width = view->width_columns ? view->width_columns : USUAL_WIDTH;
    ssc_output out = ssc_output_to(arena, write, context);
    out.width = width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : width;
    out.color = view->color;
    renderers[style](&out, &page);
    ssc_flush(&out);
    return out.failed ? ssc_fail(error, SSC_EOUTPUT, "the output could not be written") : SSC_OK;
}

ssc_told_findings ssc_fold_details(ssc_arena *arena, const ssc_findings_rows *findings)
{
    ssc_told_findings told = {0};
    SSC_EACH(row, *findings) {
        ssc_findings_row *whole = NULL;
        for (ssc_findings_row *each = told.at;
             row->details && !whole && each && each < told.at + told.count; each++)
            if (ssc_same_text(each->id, row->details) && ssc_same_text(each->cause, "input"))
                whole = each;
        if (!whole) {
            *SSC_PUSH(arena, told) = *row;
            continue;
        }
        whole->evidence = ssc_format(arena, "%s [%s] %s %s", row->message, row->id, row->evidence,
                                     whole->evidence);
        whole->advice = row->advice;
    }
    return told;
}
