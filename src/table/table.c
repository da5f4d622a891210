#include "table/table.h"

#include <assert.h>

ssc_table ssc_table_of(ssc_arena *arena, const ssc_schema *schema)
{
    return (ssc_table){schema, arena, SSC_NEW(arena, ssc_values, schema->column_count), 0};
}

ssc_tables *ssc_tables_new(ssc_arena *arena)
{
    ssc_tables *tables = SSC_NEW(arena, ssc_tables, 1);
    for (const ssc_schema *const *subject = ssc_schemas; *subject; subject++)
        for (const ssc_schema *schema = *subject; schema->name; schema++)
            *SSC_PUSH(arena, *tables) = ssc_table_of(arena, schema);
    return tables;
}

ssc_table *ssc_tables_find(const ssc_tables *tables, const char *name)
{
    SSC_EACH(table, *tables)
        if (ssc_same_text(table->schema->name, name))
            return table;
    return NULL;
}

ssc_table *ssc_table_in(const ssc_tables *tables, const char *name)
{
    ssc_table *table = ssc_tables_find(tables, name);
    assert(table);
    return table;
}

void ssc_table_add(ssc_table *table, const ssc_cell *cells, size_t count)
{
    assert(count == table->schema->column_count);
    for (size_t i = 0; i < count; i++) {
        assert(cells[i].type == table->schema->columns[i].type);
        *SSC_PUSH(table->arena, table->columns[i]) = cells[i].value;
    }
    table->row_count++;
}

size_t ssc_table_row_count(const ssc_table *table)
{
    return table->row_count;
}

size_t ssc_table_column_count(const ssc_table *table)
{
    return table->schema->column_count;
}

size_t ssc_table_find_column(const ssc_table *table, const char *name)
{
    for (size_t i = 0; i < table->schema->column_count; i++)
        if (ssc_same_text(table->schema->columns[i].name, name))
            return i;
    return SIZE_MAX;
}

const char *ssc_table_column_name(const ssc_table *table, size_t column)
{
    return column < table->schema->column_count ? table->schema->columns[column].name : NULL;
}

ssc_type ssc_table_column_type(const ssc_table *table, size_t column)
{
    return column < table->schema->column_count ? table->schema->columns[column].type : SSC_TEXT;
}

static const ssc_value *value_at(const ssc_table *table, size_t row, size_t column, ssc_type type)
{
    bool exists = row < table->row_count && column < table->schema->column_count;
    return exists && table->schema->columns[column].type == type ? &table->columns[column].at[row]
                                                                 : NULL;
}

bool ssc_table_integer(const ssc_table *table, size_t row, size_t column, int64_t *value)
{
    const ssc_value *cell = value_at(table, row, column, SSC_INTEGER);
    if (!cell || cell->integer == SSC_UNKNOWN)
        return false;
    *value = cell->integer;
    return true;
}

bool ssc_table_real(const ssc_table *table, size_t row, size_t column, double *value)
{
    int64_t integer;
    const ssc_value *cell = value_at(table, row, column, SSC_REAL);
    if (cell && !isnan(cell->real))
        *value = cell->real;
    else if (ssc_table_integer(table, row, column, &integer))
        *value = (double)integer;
    else
        return false;
    return true;
}

const char *ssc_table_text(const ssc_table *table, size_t row, size_t column)
{
    const ssc_value *cell = value_at(table, row, column, SSC_TEXT);
    return cell ? cell->text : NULL;
}

bool ssc_table_is_null(const ssc_table *table, size_t row, size_t column)
{
    double number;
    return !ssc_table_text(table, row, column) && !ssc_table_real(table, row, column, &number);
}

static size_t existing_column(const ssc_table *table, const char *name)
{
    size_t column = ssc_table_find_column(table, name);
    assert(column != SIZE_MAX);
    return column;
}

double ssc_number_at(const ssc_table *table, size_t row, const char *column)
{
    double value = NAN;
    ssc_table_real(table, row, existing_column(table, column), &value);
    return value;
}

const char *ssc_text_at(const ssc_table *table, size_t row, const char *column)
{
    return ssc_table_text(table, row, existing_column(table, column));
}

int64_t ssc_integer_at(const ssc_table *table, size_t row, const char *column)
{
    int64_t value = SSC_UNKNOWN;
    ssc_table_integer(table, row, existing_column(table, column), &value);
    return value;
}

bool ssc_text_is(const ssc_table *table, size_t row, const char *column, const char *text)
{
    return ssc_same_text(ssc_text_at(table, row, column), text);
}

size_t ssc_find_row(const ssc_table *table, const char *column, const char *text)
{
    size_t row = 0;
    while (row < table->row_count && !ssc_text_is(table, row, column, text))
        row++;
    return row;
}

int64_t ssc_count_rows(const ssc_table *table, const char *column, const char *text)
{
    int64_t count = 0;
    for (size_t row = 0; row < table->row_count; row++)
        count += ssc_text_is(table, row, column, text);
    return count;
}
