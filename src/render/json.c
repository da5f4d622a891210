#include "render/output.h"

void ssc_text_add_json(ssc_text *json, const char *text)
{
    ssc_text_add(json, ssc_str_of("\""));
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code_point = 0;
        size_t length = ssc_utf8_decode(text, end, &code_point);
        if (length == 0 || ssc_is_control(code_point))
            ssc_text_printf(json, "\\u%04x", length ? code_point : 0xFFFD);
        else if (code_point == '"' || code_point == '\\')
            ssc_text_printf(json, "\\%c", *text);
        else
            ssc_text_add(json, (ssc_str){text, length});
        text += length ? length : 1;
    }
    ssc_text_add(json, ssc_str_of("\""));
}

static void put_row(ssc_output *out, const ssc_table *table, size_t row)
{
    for (size_t column = 0; column < ssc_table_column_count(table); column++) {
        ssc_put(out, column ? ", " : "{");
        ssc_text_add_json(&out->buffer, ssc_table_column_name(table, column));
        ssc_put(out, ": ");
        if (ssc_table_is_null(table, row, column))
            ssc_put(out, "null");
        else if (ssc_table_column_type(table, column) == SSC_TEXT)
            ssc_text_add_json(&out->buffer, ssc_table_text(table, row, column));
        else
            ssc_put_number(out, table, row, column);
    }
    ssc_put(out, "}");
}

void ssc_render_json(ssc_output *out, const ssc_page *page)
{
    ssc_put(out, "{\"schema\": 1, \"tables\": {");
    for (size_t i = 0; i < page->tables.count; i++) {
        const ssc_table *table = page->tables.at[i];
        ssc_putf(out, "%s\n \"%s\": [", i ? "," : "", table->schema->name);
        for (size_t row = 0; row < table->count; row++) {
            ssc_put(out, row ? ",\n  " : "\n  ");
            put_row(out, table, row);
        }
        ssc_put(out, table->count ? "\n ]" : "]");
    }
    ssc_put(out, "\n}}\n");
}
