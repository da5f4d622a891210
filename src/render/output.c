#include "render/output.h"

#include "base/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FLUSH_BYTES = 64 << 10 };

void ssc_flush(ssc_output *out)
{
    if (out->buffer.count && !out->failed)
        out->failed = !out->write(out->context, out->buffer.at, out->buffer.count);
    out->buffer.count = 0;
}

void ssc_put_bytes(ssc_output *out, const char *bytes, size_t size_bytes)
{
    ssc_text_add(&out->buffer, (ssc_str){bytes, size_bytes});
    if (out->buffer.count >= FLUSH_BYTES)
        ssc_flush(out);
}

void ssc_put(ssc_output *out, const char *text)
{
    ssc_put_bytes(out, text, strlen(text));
}

void ssc_putf(ssc_output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ssc_text_vprintf(&out->buffer, format, arguments);
    va_end(arguments);
}

void ssc_put_repeated(ssc_output *out, const char *text, size_t count)
{
    while (count--)
        ssc_put(out, text);
}

/* In the fewest digits that give it back. */
static void put_real(ssc_output *out, double real)
{
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtod(digits, NULL) == real)
            break;
    }
    ssc_put(out, digits);
}

void ssc_put_number(ssc_output *out, const ssc_table *table, size_t row, size_t column)
{
    int64_t integer;
    double real = 0;
    if (ssc_table_integer(table, row, column, &integer)) {
        ssc_putf(out, "%" PRId64, integer);
        return;
    }
    ssc_table_real(table, row, column, &real);
    put_real(out, real);
}

size_t ssc_character_start(const char *text, size_t at)
{
    while (at && (text[at] & 0xC0) == 0x80)
        at--;
    return at;
}

void ssc_text_add_printable(ssc_text *text, uint32_t code_point)
{
    if (ssc_is_control(code_point))
        ssc_text_printf(text, code_point < 0x80 ? "\\x%02x" : "\\u%04x", code_point);
    else
        ssc_text_add_code_point(text, code_point);
}

const char *ssc_printable(ssc_arena *arena, const char *text)
{
    ssc_text safe = {.arena = arena};
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code_point = 0xFFFD;
        size_t length = ssc_utf8_decode(text, end, &code_point);
        ssc_text_add_printable(&safe, code_point);
        text += length ? length : 1;
    }
    return ssc_text_string(&safe);
}

const char *ssc_readable_cell(ssc_arena *arena, const ssc_table *table, size_t row, size_t column)
{
    const char *text = ssc_table_text(table, row, column);
    double value;
    int64_t integer;
    if (text || !ssc_table_real(table, row, column, &value))
        return text ? ssc_printable(arena, text) : "-";
    switch (table->schema->columns[column].unit) {
    case SSC_UNIT_NS:
        return ssc_say_time(arena, value);
    case SSC_UNIT_BYTES:
        return table->schema->columns[column].is_said_in_gib
                   ? ssc_format(arena, "%.1f GiB", value / (1 << 30))
                   : ssc_say_bytes(arena, value);
    case SSC_UNIT_BYTES_PER_SECOND:
        return ssc_format(arena, "%s/s", ssc_say_bytes(arena, value));
    case SSC_UNIT_FLOPS:
        return ssc_say_flops(arena, value);
    case SSC_UNIT_FLOPS_PER_SECOND:
        return ssc_format(arena, "%s/s", ssc_say_flops(arena, value));
    case SSC_UNIT_SHARE:
        return ssc_say_share(arena, value);
    default:
        if (ssc_table_integer(table, row, column, &integer))
            return ssc_format(arena, "%" PRId64, integer);
        /* 12345678 is easier to read than 1.23457e+07. */
        return ssc_format(arena, fabs(value) >= 1e5 && fabs(value) < 1e15 ? "%.0f" : "%g", value);
    }
}

const char *ssc_readable_heading(ssc_arena *arena, const ssc_column *column)
{
    const char *suffix = column->unit == SSC_UNIT_NS                 ? "_ns"
                         : column->unit == SSC_UNIT_BYTES_PER_SECOND ? "_bytes_per_s"
                                                                     : "";
    ssc_str heading = {column->name, strlen(column->name) - strlen(suffix)};
    return ssc_printable(arena, ssc_copy_text(arena, heading));
}
