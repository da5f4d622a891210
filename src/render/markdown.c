#include "base/names.h"
#include "render/output.h"

/* An underscore inside a word cannot become markup. */
void ssc_put_markdown_text(ssc_output *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool is_inside_word =
            at > text && ssc_is_alphanumeric(at[-1]) && ssc_is_alphanumeric(at[1]);
        if (*at == '<' || *at == '>' || *at == '&') {
            ssc_put(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
            continue;
        }
        if (strchr("\\`*[]|~$", *at) || (*at == '_' && !is_inside_word))
            ssc_put(out, "\\");
        ssc_put_bytes(out, at, 1);
    }
}

static void put_table(ssc_output *out, const ssc_table *table)
{
    const ssc_schema *schema = table->schema;
    for (size_t column = 0; column < schema->column_count; column++) {
        ssc_put(out, "| ");
        ssc_put_markdown_text(out, ssc_readable_heading(out->arena, &schema->columns[column]));
        ssc_put(out, " ");
    }
    ssc_put(out, "|\n");
    for (size_t column = 0; column < schema->column_count; column++)
        ssc_put(out, schema->columns[column].type == SSC_TEXT ? "|---" : "|--:");
    ssc_put(out, "|\n");
    for (size_t row = 0; row < table->count; row++) {
        ssc_arena *scratch = ssc_arena_child(out->arena);
        for (size_t column = 0; column < schema->column_count; column++) {
            ssc_put(out, "| ");
            ssc_put_markdown_text(out, ssc_readable_cell(scratch, table, row, column));
            ssc_put(out, " ");
        }
        ssc_put(out, "|\n");
        ssc_arena_free(scratch);
    }
}

static void put_prose(ssc_output *out, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    ssc_put(out, before);
    ssc_put_markdown_text(out, ssc_printable(out->arena, text));
    ssc_put(out, after);
}

/* Under a command's own words, findings are a list, and only warnings are worth the room. */
static void put_remarks(ssc_output *out, const ssc_tables *tables)
{
    ssc_told_findings findings = ssc_fold_details(out->arena, &tables->findings);
    ssc_put(out, findings.count ? "\n### Findings\n\n" : "");
    SSC_EACH(row, findings) {
        put_prose(out, "- **", row->message, "**");
        put_prose(out, " ", row->evidence, "");
        put_prose(out, " Try: ", row->advice, "\n");
    }
    const ssc_diagnostics_rows *diagnostics = &tables->diagnostics;
    ssc_names said = {.arena = out->arena};
    for (size_t row = 0; ssc_same_text(SSC_AT(*diagnostics, row)->level, "warning"); row++) {
        const char *message = diagnostics->at[row].message;
        size_t said_count = said.entries.count;
        if (ssc_intern(&said, ssc_str_of(message)) == said_count)
            put_prose(out, row ? "- " : "\n### Warnings\n\n- ", message, "\n");
    }
}

void ssc_render_markdown(ssc_output *out, const ssc_page *page)
{
    if (!page->is_chosen && page->contents->put_markdown) {
        page->contents->put_markdown(out, page->all);
        put_remarks(out, page->all);
        return;
    }
    for (size_t i = 0; i < page->tables.count; i++) {
        const ssc_table *table = page->tables.at[i];
        ssc_putf(out, "%s## %s\n\n", i ? "\n" : "", table->schema->title);
        if (table->count)
            put_table(out, table);
        else
            ssc_put(out, "None.\n");
    }
}
