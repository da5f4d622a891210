#include "io/text/sheet.h"

#include "io/source.h"
#include "io/text/csv.h"
#include "io/text/lines.h"

#include <inttypes.h>

enum { LARGEST_BYTES = 256 << 20, MOST_COLUMNS = 1024, MOST_ROWS = 500000, MOST_CELLS = 1 << 25 };

/* Sets the separator and the header's line, which stays 0 if no row has a known header. */
static void find_header(ssc_arena *arena, ssc_str head, ssc_sheet_headers headers, ssc_sheet *sheet)
{
    size_t most_known = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        for (ssc_csv *csv = ssc_csv_of_text(arena, head, *separator); ssc_csv_next(csv);) {
            size_t known = 0;
            for (size_t i = 0; i < csv->field_count; i++)
                known += headers.knows(ssc_csv_field(csv, (int)i));
            if (known > most_known) {
                most_known = known;
                sheet->separator = *separator;
                sheet->header.line = (int64_t)csv->line;
            }
        }
    }
}

/* Without the empty cells at its end. */
static size_t used_width(const ssc_csv *csv)
{
    return csv->ends.count;
}

static ssc_sheet_row keep_row(const ssc_csv *csv, size_t column_count)
{
    ssc_sheet_row row = {(int64_t)csv->line, SSC_NEW(csv->arena, const char *, column_count)};
    for (size_t i = 0; i < column_count; i++) {
        ssc_str cell = ssc_csv_field(csv, (int)i);
        row.cells[i] = cell.size ? ssc_copy_text(csv->arena, cell) : "";
    }
    return row;
}

/* Files that were joined end to end have it more than once. */
static bool repeats_header(const ssc_sheet *sheet, const ssc_csv *csv)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        if (!ssc_str_is(ssc_str_without_bom(ssc_csv_field(csv, (int)i)), sheet->header.cells[i]))
            return false;
    return true;
}

static bool is_comment_or_sum(const char *first_cell)
{
    static const char *const openings[] = {"#*",  "total", "totals", "total:",  "grand total",
                                           "sum", "mean",  "avg",    "average", "*---*"};
    /* #REF! and #NAME? are what a broken formula leaves of a value. */
    if (first_cell[0] == '#' && !strchr(first_cell, ' ') && strpbrk(first_cell, "!?"))
        return false;
    for (size_t i = 0; i < SSC_COUNT(openings); i++)
        if (ssc_glob(openings[i], first_cell))
            return true;
    return false;
}

/* A comment, a row of sums, a rule, a lone remark, or a row of dashes. */
static bool is_aside(const ssc_sheet *sheet, const ssc_sheet_row *row, size_t width)
{
    size_t first = 0;
    while (first < sheet->column_count && ssc_sheet_is_blank(row->cells[first]))
        first++;
    return first == sheet->column_count || is_comment_or_sum(row->cells[first]) ||
           (sheet->column_count > 1 && width == 1 && !ssc_sheet_is_number(row->cells[0]));
}

static ssc_status add_row(ssc_sheet *sheet, const ssc_csv *csv, ssc_notes *notes, ssc_error *error)
{
    if (csv->has_open_quote)
        return ssc_fail(error, SSC_EINPUT,
                        "%s, line %" PRIu64 ", column %zu: a quote is not closed", sheet->path,
                        csv->line, csv->field_count);
    ssc_sheet_row row = keep_row(csv, sheet->column_count);
    if (repeats_header(sheet, csv) || is_aside(sheet, &row, used_width(csv))) {
        ssc_note(notes, "skipped_rows", 1,
                 "Rows of remarks, sums or headers were skipped, first on line %" PRIu64 ".",
                 csv->line);
        return SSC_OK;
    }
    if (used_width(csv) > sheet->column_count)
        return ssc_fail(error, SSC_EINPUT,
                        "%s, line %" PRIu64 ", column %zu: the row has %zu cells, but the header "
                        "has %zu; a number or name with '%c' in it needs quotes",
                        sheet->path, csv->line, sheet->column_count + 1, used_width(csv),
                        sheet->column_count, sheet->separator);
    size_t missing = csv->field_count;
    if (missing < sheet->column_count && *sheet->header.cells[missing])
        ssc_warn(notes, "short_rows", 1,
                 "Rows end early, first on line %" PRIu64
                 " before column %zu (%s). The missing cells count as blank.",
                 csv->line, missing + 1, sheet->header.cells[missing]);
    *SSC_PUSH(csv->arena, sheet->rows) = row;
    return SSC_OK;
}

static ssc_status read_rows(ssc_sheet *sheet, ssc_csv *csv, ssc_notes *notes, ssc_error *error)
{
    while (ssc_csv_next(csv) && (int64_t)csv->line < sheet->header.line)
        continue;
    sheet->column_count = csv->field_count < MOST_COLUMNS ? csv->field_count : used_width(csv);
    if (sheet->column_count > MOST_COLUMNS)
        return ssc_fail(error, SSC_EINPUT,
                        "%s, line %" PRId64 ": there are more columns than the limit of %d",
                        sheet->path, sheet->header.line, MOST_COLUMNS);
    sheet->header = keep_row(csv, sheet->column_count);
    for (size_t count = 1; ssc_csv_next(csv) && !csv->is_overlong; count++) {
        if (count > MOST_ROWS || count * sheet->column_count > MOST_CELLS)
            return ssc_fail(error, SSC_EINPUT,
                            "%s, line %" PRIu64
                            ": the table passes the limits of %d rows and %d cells",
                            sheet->path, csv->line, MOST_ROWS, MOST_CELLS);
        SSC_TRY(add_row(sheet, csv, notes, error));
    }
    if (csv->is_overlong)
        return ssc_fail(error, SSC_EINPUT, "%s: %s", sheet->path, ssc_csv_damage(csv));
    if (sheet->rows.count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: no row follows the header on line %" PRId64,
                        sheet->path, sheet->header.line);
    return SSC_OK;
}

ssc_status ssc_sheet_read(ssc_arena *arena, const char *path, ssc_sheet_headers headers,
                          ssc_notes *notes, ssc_sheet *sheet, ssc_error *error)
{
    *sheet = (ssc_sheet){.path = path};
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_source *source;
    SSC_TRY(ssc_source_open(scratch, path, NULL, &source, error));
    ssc_str head = ssc_source_head(source);
    if (ssc_str_starts(head, "PK\x03\x04") || ssc_str_starts(head, "\xD0\xCF\x11\xE0"))
        return ssc_fail(error, SSC_EINPUT, "%s: this is a workbook or an archive; save it as CSV",
                        path);
    find_header(scratch, ssc_str_without_bom(head), headers, sheet);
    ssc_str bytes = head;
    if (sheet->header.line && !ssc_read_whole_file(scratch, source, LARGEST_BYTES, &bytes))
        return ssc_fail_too_large(error, path, LARGEST_BYTES);
    if (ssc_source_damage(source))
        return ssc_fail(error, SSC_EINPUT, "%s: %s", path, ssc_source_damage(source));
    if (head.size == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: the file is empty", path);
    ssc_str text = ssc_str_first(bytes, ssc_text_bytes(bytes));
    /* Where only the head was read, its last character may be cut. */
    if (text.size + (sheet->header.line ? 0 : 3) < bytes.size)
        return ssc_fail(error, SSC_EINPUT,
                        "%s, line %zu: the text is not UTF-8; " SSC_CONVERT_TO_UTF8, path,
                        (size_t)ssc_count_line_ends(text) + 1);
    if (!sheet->header.line)
        return ssc_fail(
            error, SSC_EINPUT,
            "%s: no line near the top is a header: expected CSV with columns such as %s", path,
            headers.examples);
    SSC_TRY(read_rows(sheet, ssc_csv_of_text(arena, ssc_str_without_bom(bytes), sheet->separator),
                      notes, error));
    ssc_arena_free(scratch);
    return SSC_OK;
}

ssc_status ssc_sheet_reject(const ssc_sheet *sheet, const ssc_sheet_row *row, size_t column,
                            const char *fault, ssc_error *error)
{
    return ssc_fail(error, SSC_EINPUT, "%s, line %" PRId64 ", column %zu (%.40s): '%.60s' %s",
                    sheet->path, row->line, column + 1, sheet->header.cells[column],
                    row->cells[column], fault);
}
