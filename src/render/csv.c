#include "render/output.h"

void ssc_put_csv_text(ssc_output *out, const char *text)
{
    /* A spreadsheet would run such a cell as a formula. */
    const char *guard = *text && strchr("=+-@\t\r", *text) ? "'" : "";
    /* Quotes also tell empty text from null. */
    const char *quote = !*text || strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    ssc_putf(out, "%s%s", quote, guard);
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code_point = 0xFFFD;
        size_t length = ssc_utf8_decode(text, end, &code_point);
        if (code_point == '"')
            ssc_put(out, "\"\"");
        else if (ssc_is_space(*text))
            ssc_put_bytes(out, text, 1);
        else
            ssc_text_add_printable(&out->buffer, code_point);
        text += length ? length : 1;
    }
    ssc_put(out, quote);
}

void ssc_put_csv_cell(ssc_output *out, const ssc_table *table, size_t row, size_t column)
{
    if (ssc_table_text(table, row, column))
        ssc_put_csv_text(out, ssc_table_text(table, row, column));
    else if (!ssc_table_is_null(table, row, column))
        ssc_put_number(out, table, row, column);
}

void ssc_put_csv_table(ssc_output *out, const ssc_table *table)
{
    size_t column_count = ssc_table_column_count(table);
    for (size_t column = 0; column < column_count; column++) {
        ssc_put_csv_text(out, ssc_table_column_name(table, column));
        ssc_put(out, column + 1 < column_count ? "," : "\n");
    }
    for (size_t row = 0; row < table->count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            ssc_put_csv_cell(out, table, row, column);
            ssc_put(out, column + 1 < column_count ? "," : "\n");
        }
    }
}

void ssc_render_csv(ssc_output *out, const ssc_page *page)
{
    for (size_t i = 0; i < page->tables.count; i++) {
        if (page->tables.count > 1)
            ssc_putf(out, "%s# %s\n", i ? "\n" : "", page->tables.at[i]->schema->name);
        ssc_put_csv_table(out, page->tables.at[i]);
    }
}
