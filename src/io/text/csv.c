#include "io/text/csv.h"

#include <inttypes.h>
#include <strings.h>

enum { BUFFER_BYTES = 64 << 10, HEADER_WITHIN_BYTES = 8 << 10, END = -1 };

static bool is_separator(char c)
{
    return c == ',' || c == ';' || c == '\t';
}

static bool is_line_end(int c)
{
    return c == '\n' || c == '\r';
}

static bool is_header(ssc_str field, const char *header)
{
    return field.size == strlen(header) && strncasecmp(field.at, header, field.size) == 0;
}

/* The separator next to the field `header`, or 0 if there is no such field. */
static char separator_beside(ssc_str head, const char *header)
{
    head = ssc_str_without_bom(head);
    size_t size = head.size < HEADER_WITHIN_BYTES ? head.size : HEADER_WITHIN_BYTES, start = 0;
    for (size_t end = 0; end <= size; end++) {
        if (end < size && !is_separator(head.at[end]) && !is_line_end(head.at[end]))
            continue;
        ssc_str field = ssc_str_trim((ssc_str){head.at + start, end - start});
        if (field.size >= 2 && field.at[0] == '"' && field.at[field.size - 1] == '"')
            field = ssc_str_trim((ssc_str){field.at + 1, field.size - 2});
        if (is_header(field, header)) {
            if (end < size && is_separator(head.at[end]))
                return head.at[end];
            if (start && is_separator(head.at[start - 1]))
                return head.at[start - 1];
        }
        start = end + 1;
    }
    return 0;
}

bool ssc_csv_has_header(ssc_str head, const char *header)
{
    return separator_beside(head, header) != 0;
}

static int peek(ssc_csv *csv)
{
    if (SSC_UNLIKELY(csv->is_overlong))
        return END;
    if (SSC_UNLIKELY(csv->unread.size == 0) && csv->source)
        csv->unread =
            (ssc_str){csv->buffer, ssc_source_read(csv->source, csv->buffer, BUFFER_BYTES)};
    return csv->unread.size ? (unsigned char)csv->unread.at[0] : END;
}

static int take(ssc_csv *csv)
{
    int c = peek(csv);
    if (c != END) {
        csv->unread = (ssc_str){csv->unread.at + 1, csv->unread.size - 1};
        csv->is_overlong = ++csv->next_offset - csv->offset > SSC_CSV_LONGEST_ROW_BYTES;
        csv->next_line += c == '\n' || (c == '\r' && peek(csv) != '\n');
    }
    return c;
}

/* Follows the opening quote. */
static void read_quoted(ssc_csv *csv)
{
    for (int c; (c = take(csv)) != END;) {
        if (c == '"' && peek(csv) != '"')
            return;
        *SSC_PUSH(csv->arena, csv->text) = (char)(c == '"' ? take(csv) : c);
    }
    csv->has_open_quote = true;
}

/* Returns what ended the field. */
static int read_field(ssc_csv *csv)
{
    while (peek(csv) == ' ')
        take(csv);
    int c = take(csv);
    if (c == '"') {
        read_quoted(csv);
        c = take(csv);
    }
    for (; c != END && c != csv->separator && !is_line_end(c); c = take(csv))
        *SSC_PUSH(csv->arena, csv->text) = (char)c;
    *SSC_PUSH(csv->arena, csv->ends) = csv->text.count;
    return c;
}

static ssc_str field_at(const ssc_csv *csv, size_t column)
{
    size_t start = column ? csv->ends.at[column - 1] : 0;
    return ssc_str_trim((ssc_str){csv->text.at + start, csv->ends.at[column] - start});
}

static void read_row(ssc_csv *csv)
{
    csv->line = csv->next_line;
    csv->offset = csv->next_offset;
    csv->has_open_quote = false;
    csv->text.count = csv->ends.count = 0;
    while (read_field(csv) == csv->separator)
        continue;
    csv->field_count = csv->ends.count;
    /* Spreadsheets pad rows with empty fields. */
    while (csv->ends.count > csv->headers.count && field_at(csv, csv->ends.count - 1).size == 0)
        csv->ends.count--;
    csv->is_ragged =
        csv->has_open_quote || csv->is_overlong || csv->ends.count != csv->headers.count;
}

bool ssc_csv_next(ssc_csv *csv)
{
    while (peek(csv) != END) {
        read_row(csv);
        if (ssc_str_trim((ssc_str){csv->text.at, csv->text.count}).size)
            return true;
    }
    return false;
}

static bool adopt_as_headers(ssc_csv *csv, const char *header)
{
    bool found = false;
    for (size_t i = 0; i < csv->ends.count; i++)
        found |= is_header(field_at(csv, i), header);
    for (size_t i = 0; found && i < csv->ends.count; i++)
        *SSC_PUSH(csv->arena, csv->headers) =
            ssc_str_of(ssc_copy_text(csv->arena, field_at(csv, i)));
    return found;
}

ssc_csv *ssc_csv_of_text(ssc_arena *arena, ssc_str text, char separator)
{
    ssc_csv *csv = SSC_NEW(arena, ssc_csv, 1);
    *csv = (ssc_csv){.arena = arena,
                     .unread = text,
                     .next_line = 1,
                     .separator = separator,
                     .text = {.arena = arena}};
    SSC_RESERVE(arena, csv->text, 1);
    return csv;
}

ssc_csv *ssc_csv_open(ssc_arena *arena, ssc_source *source, const char *header)
{
    ssc_str head = ssc_source_head(source);
    ssc_csv *csv = ssc_csv_of_text(arena, ssc_str_of(""), separator_beside(head, header));
    csv->source = source;
    csv->buffer = SSC_NEW(arena, char, BUFFER_BYTES);
    for (size_t mark_bytes = head.size - ssc_str_without_bom(head).size; mark_bytes; mark_bytes--)
        take(csv);
    while (csv->separator && ssc_csv_next(csv))
        if (adopt_as_headers(csv, header))
            return csv;
    return NULL;
}

int ssc_csv_column(const ssc_csv *csv, const char *header)
{
    for (size_t i = 0; i < csv->headers.count; i++)
        if (is_header(csv->headers.at[i], header))
            return (int)i;
    return SSC_CSV_ABSENT;
}

const char *ssc_csv_damage(const ssc_csv *csv)
{
    if (csv->is_overlong)
        return ssc_format(csv->arena, "line %" PRIu64 " is longer than the limit of %d MiB",
                          csv->line, SSC_CSV_LONGEST_ROW_BYTES >> 20);
    return csv->source ? ssc_source_damage(csv->source) : NULL;
}

ssc_str ssc_csv_field(const ssc_csv *csv, int column)
{
    if (column < 0 || (size_t)column >= csv->ends.count)
        return ssc_str_of("");
    ssc_str field = field_at(csv, (size_t)column);
    return ssc_str_is(field, "N/A") ? ssc_str_of("") : field;
}
