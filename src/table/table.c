#include "table/table.h"

#include "base/stats.h"

const char *const ssc_type_names[] = {"integer", "real", "text"};

ssc_table ssc_table_of(ssc_arena *arena, ssc_schema schema)
{
    static const ssc_value nulls[] = {{.integer = SSC_UNKNOWN}, {.real = NAN}, {.text = NULL}};
    ssc_value *blank = SSC_NEW(arena, ssc_value, schema.column_count);
    for (size_t i = 0; i < schema.column_count; i++)
        blank[i] = nulls[schema.columns[i].type];
    schema.row_bytes = schema.column_count * sizeof(ssc_value);
    ssc_schema *kept = SSC_NEW(arena, ssc_schema, 1);
    *kept = schema;
    return (ssc_table){.blank = blank, .schema = kept, .arena = arena};
}

static char *cell_at(const ssc_table *table, size_t row, size_t column)
{
    return (char *)table->at + row * table->schema->row_bytes + column * sizeof(ssc_value);
}

ssc_value ssc_table_value(const ssc_table *table, size_t row, size_t column)
{
    ssc_value value;
    memcpy(&value, cell_at(table, row, column), sizeof value);
    return value;
}

void ssc_table_set(ssc_table *table, size_t row, size_t column, ssc_value value)
{
    memcpy(cell_at(table, row, column), &value, sizeof value);
}

void ssc_table_add(ssc_table *table, const void *row)
{
    const ssc_schema *schema = table->schema;
    if (table->count == table->capacity)
        table->at = ssc_grow(table->arena, table->at, &table->capacity, table->count + 1,
                             schema->row_bytes);
    size_t added = table->count++;
    memcpy(cell_at(table, added, 0), row, schema->row_bytes);
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].type == SSC_REAL && isinf(ssc_table_value(table, added, i).real))
            ssc_table_set(table, added, i, (ssc_value){.real = NAN});
}

void ssc_table_add_copy(ssc_table *table, const ssc_table *from, size_t row)
{
    ssc_table_add(table, ssc_row_or_blank(from, row));
    for (size_t i = 0; i < from->schema->column_count; i++) {
        const char *text = ssc_table_text(from, row, i);
        if (text)
            ssc_table_set(table, table->count - 1, i,
                          (ssc_value){.text = ssc_keep(table->arena, text)});
    }
}

typedef struct {
    int64_t value;
    const char *name;
    size_t row;
} sort_key;

static int compare_keys(const void *a, const void *b)
{
    const sort_key *x = a, *y = b;
    int order = x->value != y->value ? SSC_COMPARE(y->value, x->value)
                                     : ssc_natural_compare(x->name, y->name);
    return order ? order : SSC_COMPARE(x->row, y->row);
}

void ssc_table_sort_down(ssc_table *table, size_t column)
{
    ssc_arena *scratch = ssc_arena_child(table->arena);
    size_t row_bytes = table->schema->row_bytes;
    sort_key *keys = SSC_NEW(scratch, sort_key, table->count);
    char *rows = ssc_alloc(scratch, table->count, row_bytes);
    for (size_t row = 0; row < table->count; row++) {
        keys[row] = (sort_key){ssc_table_value(table, row, column).integer,
                               ssc_table_text(table, row, 0), row};
        memcpy(rows + row * row_bytes, cell_at(table, row, 0), row_bytes);
    }
    ssc_sort(keys, table->count, sizeof *keys, compare_keys);
    for (size_t row = 0; row < table->count; row++)
        memcpy(cell_at(table, row, 0), rows + keys[row].row * row_bytes, row_bytes);
    ssc_arena_free(scratch);
}

/* ---- The public header's view ---- */

size_t ssc_table_row_count(const ssc_table *table)
{
    return table->count;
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

static bool has_cell(const ssc_table *table, size_t row, size_t column, ssc_type type)
{
    return row < table->count && column < table->schema->column_count &&
           table->schema->columns[column].type == type;
}

bool ssc_table_integer(const ssc_table *table, size_t row, size_t column, int64_t *value)
{
    if (!has_cell(table, row, column, SSC_INTEGER) || ssc_table_is_null(table, row, column))
        return false;
    *value = ssc_table_value(table, row, column).integer;
    return true;
}

bool ssc_table_real(const ssc_table *table, size_t row, size_t column, double *value)
{
    double number = ssc_table_number(table, row, column);
    if (!isnan(number))
        *value = number;
    return !isnan(number);
}

const char *ssc_table_text(const ssc_table *table, size_t row, size_t column)
{
    return has_cell(table, row, column, SSC_TEXT) ? ssc_table_value(table, row, column).text : NULL;
}

/* ---- For code that works on any table ---- */

double ssc_table_number(const ssc_table *table, size_t row, size_t column)
{
    if (has_cell(table, row, column, SSC_INTEGER))
        return ssc_number(ssc_table_value(table, row, column).integer);
    return has_cell(table, row, column, SSC_REAL) ? ssc_table_value(table, row, column).real : NAN;
}

bool ssc_table_is_null(const ssc_table *table, size_t row, size_t column)
{
    return !ssc_table_text(table, row, column) && isnan(ssc_table_number(table, row, column));
}

size_t ssc_table_find(const ssc_table *table, size_t row, size_t column, const char *text)
{
    while (row < table->count && !ssc_same_text(ssc_table_text(table, row, column), text))
        row++;
    return row;
}

int64_t ssc_table_count(const ssc_table *table, size_t column, const char *text)
{
    int64_t count = 0;
    for (size_t row = 0; row < table->count; row++)
        count += ssc_same_text(ssc_table_text(table, row, column), text);
    return count;
}
