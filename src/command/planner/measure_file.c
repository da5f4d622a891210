/* People fill in blanks, add columns such as the peak memory, and save the file from a spreadsheet.
 * So new rows follow the file's own header, separator and line ends. */
#include "command/planner/plan.h"

#include "base/number.h"
#include "io/folder.h"
#include "io/source.h"
#include "io/text/csv.h"

enum { LARGEST_FILE_BYTES = 64 << 20 };

static bool starts_with_our_header(ssc_str head)
{
    return ssc_csv_has_header(head, "source") && ssc_csv_has_header(head, "time_ns") &&
           ssc_csv_has_header(head, "mp_wait_ns");
}

const ssc_file_kind ssc_measured_file = {"a table that `measure` wrote", starts_with_our_header};

typedef struct {
    const ssc_table *table;
    ssc_str text; /* of the file as it is */
    ssc_csv *csv;
    int *places;    /* in the file, for each of the table's columns */
    bool *is_there; /* for each of the table's rows */
} addition;

/* ---- What the file holds ---- */

static ssc_status read_text(ssc_arena *arena, const char *path, ssc_str *text, ssc_error *error)
{
    ssc_source *source;
    SSC_TRY(ssc_source_open(arena, path, NULL, &source, error));
    if (ssc_source_is_compressed(source))
        return ssc_fail(error, SSC_EUSAGE, "%s: rows cannot be added to a compressed file", path);
    if (!ssc_read_whole_file(arena, source, LARGEST_FILE_BYTES, text))
        return ssc_fail_too_large(error, path, LARGEST_FILE_BYTES);
    const char *damage = ssc_source_damage(source);
    return damage ? ssc_fail(error, SSC_EINPUT, "%s: %s", path, damage) : SSC_OK;
}

/* Without one of its values a row would describe another run. */
static ssc_status place_columns(addition *adding, const char *path, ssc_error *error)
{
    const ssc_table *table = adding->table;
    for (size_t column = 0; column < ssc_table_column_count(table); column++) {
        const char *name = ssc_table_column_name(table, column);
        adding->places[column] = adding->csv ? ssc_csv_column(adding->csv, name) : SSC_CSV_ABSENT;
        for (size_t row = 0; adding->places[column] < 0 && row < table->count; row++)
            if (!ssc_table_is_null(table, row, column))
                return ssc_fail(error, SSC_EUSAGE,
                                "%s: the new rows need a column %s; add it, or name another file",
                                path, name);
    }
    return SSC_OK;
}

/* Whether the file's current row says all that `row` does. Its blanks may have been filled in. */
static bool is_current_row(const addition *adding, size_t row)
{
    for (size_t column = 0; column < ssc_table_column_count(adding->table); column++) {
        ssc_str field = ssc_csv_field(adding->csv, adding->places[column]);
        const char *text = ssc_table_text(adding->table, row, column);
        int64_t number;
        if (ssc_table_integer(adding->table, row, column, &number)
                ? ssc_parse_integer(field) != number
                : text && !ssc_str_is(field, text))
            return false;
    }
    return true;
}

static ssc_status read_rows(ssc_arena *arena, const char *path, addition *adding, ssc_error *error)
{
    ssc_source *source;
    SSC_TRY(ssc_source_open(arena, path, NULL, &source, error));
    adding->csv = ssc_csv_open(arena, source, "time_ns");
    SSC_TRY(place_columns(adding, path, error));
    while (ssc_csv_next(adding->csv))
        for (size_t row = 0; row < adding->table->count; row++)
            adding->is_there[row] |= is_current_row(adding, row);
    return SSC_OK;
}

/* ---- Writing ---- */

static void put_row(ssc_output *out, const addition *adding, size_t row)
{
    for (int place = 0; (size_t)place < adding->csv->headers.count; place++) {
        ssc_put_bytes(out, &adding->csv->separator, place > 0);
        for (size_t column = 0; column < ssc_table_column_count(adding->table); column++)
            if (adding->places[column] == place)
                ssc_put_csv_cell(out, adding->table, row, column);
    }
}

static void put_with_new_rows(ssc_output *out, const addition *adding, ssc_notes *notes)
{
    const char *line_end = ssc_str_find(adding->text, "\r\n") ? "\r\n" : "\n";
    ssc_put_bytes(out, adding->text.at, adding->text.size);
    ssc_put(out, ssc_str_ends(adding->text, "\n") ? "" : line_end);
    for (size_t row = 0; row < adding->table->count; row++) {
        if (adding->is_there[row]) {
            ssc_note_about(notes, ssc_table_text(adding->table, row, SSC_COLUMN(measured, source)),
                           "row_already_there",
                           "the file has this run's row, so it was not added again");
        } else {
            put_row(out, adding, row);
            ssc_put(out, line_end);
        }
    }
}

ssc_status ssc_add_measured_rows(ssc_task *task, const char *path, ssc_error *error)
{
    ssc_sink *sink;
    SSC_TRY(ssc_task_create(task, path, &ssc_measured_file, &sink, error));
    ssc_arena *scratch = ssc_arena_child(task->arena);
    const ssc_table *table = &task->result->tables->measured.any;
    addition adding = {.table = table,
                       .places = SSC_NEW(scratch, int, ssc_table_column_count(table)),
                       .is_there = SSC_NEW(scratch, bool, table->count)};
    if (ssc_sink_has_draft(sink)) {
        ssc_sink_take_turn(task->arena, sink);
        if (ssc_is_regular_file(path))
            SSC_TRY(read_text(scratch, path, &adding.text, error));
    }
    ssc_output out = ssc_output_to(scratch, ssc_sink_write, sink);
    if (adding.text.size) {
        SSC_TRY(read_rows(scratch, path, &adding, error));
        put_with_new_rows(&out, &adding, &task->result->job->notes);
    } else {
        ssc_put_csv_table(&out, table);
    }
    ssc_flush(&out);
    ssc_arena_free(scratch);
    return ssc_sink_close(sink, error);
}
