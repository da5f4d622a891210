/* Any table as aligned columns that fit the terminal: long text is cut first, then columns are
 * left out from the right, and the last line says so. */
#include "render/short_names.h"
#include "render/terminal.h"

enum { GAP = 2, NARROWEST_TEXT = 16 };

typedef struct {
    size_t width;
    const char *heading;
    const char **cells;
    bool is_text;
} grid_column;

typedef SSC_VEC(grid_column) grid;

static bool says_nothing(const ssc_table *table, size_t column)
{
    bool is_time = table->schema->columns[column].unit == SSC_UNIT_NS;
    for (size_t row = 0; row < table->count; row++) {
        double value = 1;
        ssc_table_real(table, row, column, &value);
        if (!ssc_table_is_null(table, row, column) && !(is_time && value == 0))
            return false;
    }
    return true;
}

bool ssc_has_only_keys(const ssc_table *table)
{
    for (size_t i = 1; i < ssc_table_column_count(table); i++)
        if (!says_nothing(table, i))
            return false;
    return true;
}

static grid_column measure(ssc_arena *arena, const ssc_table *table, size_t index, size_t row_count)
{
    grid_column column = {.heading = ssc_readable_heading(arena, &table->schema->columns[index]),
                          .cells = SSC_NEW(arena, const char *, row_count),
                          .is_text = ssc_table_column_type(table, index) == SSC_TEXT};
    column.width = ssc_text_width(column.heading);
    for (size_t row = 0; row < row_count; row++) {
        column.cells[row] = ssc_readable_cell(arena, table, row, index);
        size_t width = ssc_text_width(column.cells[row]);
        column.width = width > column.width ? width : column.width;
    }
    return column;
}

static size_t width_of(const grid *columns, size_t widest_text)
{
    size_t total = 0;
    SSC_EACH(column, *columns)
        total +=
            GAP + (column->is_text && column->width > widest_text ? widest_text : column->width);
    return total;
}

/* Returns the names of the columns that had to go. */
static const char *fit(ssc_arena *arena, grid *columns, size_t width)
{
    const char *left_out = NULL;
    while (columns->count > 1 && width_of(columns, NARROWEST_TEXT) > width) {
        const char *heading = columns->at[--columns->count].heading;
        left_out = left_out ? ssc_format(arena, "%s, %s", heading, left_out) : heading;
    }
    size_t widest_text = width;
    while (widest_text > 1 && width_of(columns, widest_text) > width)
        widest_text--;
    SSC_EACH(column, *columns)
        if (column->is_text && column->width > widest_text)
            column->width = widest_text;
    return left_out;
}

/* The headings, if `row` is SIZE_MAX. */
static void put_line(ssc_output *out, const grid *columns, size_t row)
{
    const char *style = row == SIZE_MAX ? SSC_DIM : SSC_PLAIN;
    ssc_style_on(out, style);
    SSC_EACH(column, *columns) {
        const char *text = row == SIZE_MAX ? column->heading : column->cells[row];
        ssc_put_repeated(out, " ", GAP);
        if (column->is_text && column == &SSC_LAST(*columns))
            ssc_put_cut(out, text, column->width);
        else
            ssc_put_fitted(out, text, column->width, !column->is_text);
    }
    ssc_style_off(out, style);
    ssc_put(out, "\n");
}

void ssc_put_grid(ssc_output *out, const ssc_table *table, size_t most_rows)
{
    ssc_arena *scratch = ssc_arena_child(out->arena);
    size_t row_count = table->count < most_rows ? table->count : most_rows;
    grid columns = {0};
    for (size_t i = 0; i < ssc_table_column_count(table); i++)
        if (i == 0 || table->schema->is_from_query || !says_nothing(table, i))
            *SSC_PUSH(scratch, columns) = measure(scratch, table, i, row_count);
    const char *left_out = fit(scratch, &columns, out->width);
    SSC_EACH(column, columns)
        if (column->is_text && strcmp(column->heading, "name") == 0)
            ssc_shorten_names(scratch, column->cells, row_count, column->width);

    put_line(out, &columns, SIZE_MAX);
    for (size_t row = 0; row < row_count; row++)
        put_line(out, &columns, row);
    if (row_count < table->count)
        ssc_put_paragraph(out, SSC_DIM, "… %zu more rows; --table %s shows all",
                          table->count - row_count, table->schema->name);
    if (left_out)
        ssc_put_paragraph(out, SSC_DIM, "No room for %s; --format csv has every column", left_out);
    ssc_arena_free(scratch);
}
