#include "render/html/html.h"

/* With its scripts, a page then stays under 5 MB. */
enum { ROOM_FOR_TABLES_BYTES = 3500000 };

typedef SSC_VEC(const ssc_table *) table_list;

static bool is_about_the_result(const ssc_page *page, const ssc_table *table)
{
    static const char *const about_the_product[] = {"columns", "commands", "options", "colors"};
    const char *name = table->schema->name;
    if (strcmp(name, "thresholds") == 0)
        return page->all->run.count > 0;
    return ssc_word_index(name, about_the_product, SSC_COUNT(about_the_product)) < 0;
}

/* A page has room for more than a screen: all that the command found, unless the user chose. */
static table_list tables_of(ssc_arena *arena, const ssc_page *page)
{
    table_list tables = {0};
    if (page->is_chosen) {
        SSC_EACH(table, page->tables)
            *SSC_PUSH(arena, tables) = *table;
        return tables;
    }
    SSC_EACH_TABLE(table, page->all)
        if (table->count && is_about_the_result(page, table))
            *SSC_PUSH(arena, tables) = table;
    return tables;
}

static void put_field(ssc_output *out, const char *name, const char *text)
{
    ssc_putf(out, "\"%s\":", name);
    ssc_put_html_string(out, text);
    ssc_put(out, ",");
}

static void put_tables(ssc_output *out, table_list tables)
{
    ssc_table_excerpt *excerpts =
        ssc_fit_tables(out->arena, tables.at, tables.count, ROOM_FOR_TABLES_BYTES);
    ssc_put(out, "[");
    for (size_t i = 0; i < tables.count; i++) {
        ssc_put(out, i ? ",\n" : "\n");
        ssc_put_excerpt(out, &excerpts[i]);
    }
    ssc_put(out, "]");
}

static void put_data(ssc_output *out, const ssc_page *page)
{
    const ssc_contents *contents = page->contents;
    bool says_none = contents->say_no_findings && !page->is_chosen;
    ssc_put(out, "{");
    put_field(out, "version", SSC_VERSION);
    put_field(out, "command", page->command);
    put_field(out, "answer", contents->shown[0]);
    put_field(out, "noFindings",
              says_none ? contents->say_no_findings(out->arena, page->all) : NULL);
    ssc_putf(out, "\"isChosen\":%s,\"palette\":", page->is_chosen ? "true" : "false");
    const ssc_table *colors = &page->all->colors.any;
    ssc_put_excerpt(out, ssc_fit_tables(out->arena, &colors, 1, SIZE_MAX));
    ssc_put(out, ",\"tables\":");
    put_tables(out, tables_of(out->arena, page));
    ssc_put(out, "}");
}

void ssc_render_html(ssc_output *out, const ssc_page *page)
{
    ssc_put(out, ssc_html_head);
    put_data(out, page);
    ssc_put(out, ssc_html_tail);
}
