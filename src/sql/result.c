/* A statement's rows as a table. SQLite types each value and we type each column, so a column
 * widens as values come: from integer to real, and from either to text. */
#include "sql/parts.h"

typedef struct {
    ssc_sql *sql;
    ssc_table *table;
    ssc_column *columns;
    ssc_value *row;
    ssc_names texts; /* a query of events repeats a few long names very often */
} collector;

/* ---- Columns ---- */

/* Only a plain name says what it holds: `a_ns / b_ns` is no time. */
static ssc_unit unit_of(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at != '_' && !ssc_is_alphanumeric(*at))
            return SSC_UNIT_NONE;
    if (ssc_glob("?*_ns", name))
        return SSC_UNIT_NS;
    if (ssc_glob("?*_bytes_per_s", name))
        return SSC_UNIT_BYTES_PER_SECOND;
    return ssc_glob("*_bytes", name) || ssc_glob("bytes", name) ? SSC_UNIT_BYTES : SSC_UNIT_NONE;
}

/* Names are keys in JSON, so the second `rank` of a join becomes `rank:1`, as in SQLite's views. */
static const char *unique_name(ssc_arena *arena, ssc_names *taken, const char *name)
{
    const char *candidate = name;
    for (size_t repeats = 1;; repeats++) {
        const char *key = ssc_lower_case(taken->arena, candidate);
        size_t taken_count = taken->entries.count;
        if (ssc_intern(taken, ssc_str_of(key)) == taken_count)
            return ssc_keep(arena, candidate);
        candidate = ssc_format(taken->arena, "%s:%zu", name, repeats);
    }
}

/* It is the column's type if all its values are null. */
static ssc_type declared_type(sqlite3_stmt *statement, int index)
{
    const char *declared = sqlite3_column_decltype(statement, index);
    for (ssc_type type = SSC_INTEGER; declared && type <= SSC_TEXT; type++)
        if (ssc_glob(ssc_type_names[type], declared))
            return type;
    return SSC_INTEGER;
}

static void name_columns(collector *rows, sqlite3_stmt *statement, int count)
{
    ssc_arena *arena = rows->table->arena;
    ssc_names taken = {.arena = rows->sql->arena};
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        if (!name)
            ssc_out_of_memory(arena);
        name = unique_name(arena, &taken, ssc_keep(taken.arena, name));
        rows->columns[i] =
            (ssc_column){name, SSC_INTEGER, unit_of(name), .meaning = "from the query"};
    }
}

/* ---- Values ---- */

static const char *keep_text(collector *rows, ssc_str text)
{
    return ssc_name_text(&rows->texts, ssc_intern(&rows->texts, text));
}

static ssc_cell cell_at(collector *rows, sqlite3_stmt *statement, int index)
{
    switch (sqlite3_column_type(statement, index)) {
    case SQLITE_NULL:
        return ssc_int(SSC_UNKNOWN);
    case SQLITE_INTEGER: {
        int64_t value = sqlite3_column_int64(statement, index);
        return value != SSC_UNKNOWN ? ssc_int(value) : ssc_real((double)value);
    }
    case SQLITE_FLOAT:
        return ssc_real(sqlite3_column_double(statement, index));
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, index);
        if (!text && sqlite3_errcode(rows->sql->handle) == SQLITE_NOMEM)
            ssc_out_of_memory(rows->table->arena);
        size_t size_bytes = (size_t)sqlite3_column_bytes(statement, index);
        return ssc_string(keep_text(rows, (ssc_str){text ? text : "", size_bytes}));
    }
    }
}

static ssc_value widened(collector *rows, ssc_cell cell, ssc_type type)
{
    if (cell.type == type)
        return cell.value;
    double real = cell.type == SSC_REAL               ? cell.value.real
                  : cell.value.integer != SSC_UNKNOWN ? (double)cell.value.integer
                                                      : NAN;
    if (type == SSC_REAL)
        return ssc_real(real).value;
    if (isnan(real))
        return ssc_string(NULL).value;
    char digits[32];
    if (cell.type == SSC_REAL)
        sqlite3_snprintf(sizeof digits, digits, "%.15g", real);
    else
        sqlite3_snprintf(sizeof digits, digits, "%lld", (sqlite3_int64)cell.value.integer);
    return ssc_string(keep_text(rows, ssc_str_of(digits))).value;
}

static void widen_column(collector *rows, int index, ssc_type type)
{
    ssc_column *column = &rows->columns[index];
    if (type <= column->type)
        return;
    for (size_t row = 0; row < rows->table->count; row++) {
        ssc_cell cell = {column->type, ssc_table_value(rows->table, row, (size_t)index)};
        ssc_table_set(rows->table, row, (size_t)index, widened(rows, cell, type));
    }
    column->type = type;
}

static void add_row(collector *rows, sqlite3_stmt *statement, int count)
{
    for (int i = 0; i < count; i++) {
        ssc_cell cell = cell_at(rows, statement, i);
        widen_column(rows, i, cell.type);
        rows->row[i] = widened(rows, cell, rows->columns[i].type);
    }
    ssc_table_add(rows->table, rows->row);
}

static bool is_all_null(const ssc_table *table, int index)
{
    for (size_t row = 0; row < table->count; row++)
        if (!ssc_table_is_null(table, row, (size_t)index))
            return false;
    return true;
}

ssc_status ssc_sql_collect(ssc_sql *sql, sqlite3_stmt *statement, ssc_table *result,
                           ssc_error *error)
{
    ssc_arena *arena = result->arena;
    int count = sqlite3_column_count(statement), code;
    collector rows = {sql,
                      result,
                      SSC_NEW(arena, ssc_column, (size_t)count),
                      SSC_NEW(arena, ssc_value, (size_t)count),
                      {.arena = arena}};
    name_columns(&rows, statement, count);
    ssc_sql_begin_result(result,
                         &(ssc_schema){.columns = rows.columns, .column_count = (size_t)count});
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        add_row(&rows, statement, count);
    for (int i = 0; i < count; i++)
        if (is_all_null(result, i))
            widen_column(&rows, i, declared_type(statement, i));
    return ssc_sql_check(sql, code, error);
}

void ssc_sql_begin_result(ssc_table *result, const ssc_schema *like)
{
    *result = ssc_table_of(result->arena, (ssc_schema){"result", "Result", like->columns,
                                                       like->column_count, .is_from_query = true});
}
