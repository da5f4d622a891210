/* Any ssc_table as a virtual table. SQLite builds no index of its own on these, so a join would be
 * quadratic; a column is therefore hashed when it is first searched for a value. */
#include "sql/parts.h"

#include <strings.h>

typedef struct {
    ssc_names values;
    ssc_indices first_row; /* for each value */
    uint32_t *next_row;    /* with the same value, or SSC_NONE; NULL until the index is built */
} column_index;

typedef struct {
    ssc_vtab vtab;
    const ssc_table *table;
    column_index *indices;
} table_vtab;

typedef struct {
    sqlite3_vtab_cursor base;
    size_t row;
    const uint32_t *next_row; /* NULL in a scan */
} table_cursor;

static table_vtab *vtab_of(const sqlite3_vtab_cursor *cursor)
{
    return (table_vtab *)cursor->pVtab;
}

/* ---- Searching ---- */

enum { SCAN = -1 };

/* SQLite checks each row that it gets, so giving too many is only slow. */
static int plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    const ssc_table *table = ((table_vtab *)vtab)->table;
    int chosen = -1;
    info->idxNum = SCAN;
    for (int i = 0; i < info->nConstraint; i++) {
        int column = info->aConstraint[i].iColumn;
        bool is_hashable = info->aConstraint[i].usable && column >= 0 &&
                           info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
                           table->schema->columns[column].type != SSC_REAL &&
                           strcasecmp(sqlite3_vtab_collation(info, i), "binary") == 0;
        /* Schemas put their keys first. */
        if (is_hashable && (chosen < 0 || column < info->idxNum)) {
            chosen = i;
            info->idxNum = column;
        }
    }
    double row_count = (double)table->count + 1;
    info->estimatedCost = chosen < 0 ? row_count : sqrt(row_count);
    info->estimatedRows = (sqlite3_int64)info->estimatedCost;
    if (chosen >= 0)
        info->aConstraintUsage[chosen].argvIndex = 1;
    return SQLITE_OK;
}

static uint32_t *first_row_with(column_index *index, ssc_type type, ssc_value value)
{
    ssc_name number = type == SSC_INTEGER
                          ? SSC_INTERN_TUPLE(&index->values, value.integer)
                          : ssc_intern(&index->values, ssc_str_of(value.text ? value.text : ""));
    if (number == index->first_row.count)
        *SSC_PUSH(index->values.arena, index->first_row) = SSC_NONE;
    return &index->first_row.at[number];
}

static column_index build_index(ssc_arena *arena, const ssc_table *table, int column)
{
    column_index index = {.values = {.arena = arena},
                          .next_row = SSC_NEW(arena, uint32_t, table->count)};
    for (size_t row = table->count; row-- > 0;) {
        uint32_t *first = first_row_with(&index, table->schema->columns[column].type,
                                         ssc_table_value(table, row, (size_t)column));
        index.next_row[row] = *first;
        *first = (uint32_t)row;
    }
    return index;
}

typedef struct {
    table_cursor *cursor;
    int column;
    ssc_value value;
} search;

static ssc_status seek(void *context, ssc_error *error)
{
    (void)error;
    const search *wanted = context;
    const table_vtab *own = vtab_of(&wanted->cursor->base);
    column_index *index = &own->indices[wanted->column];
    if (!index->next_row)
        *index = build_index(own->vtab.sql->arena, own->table, wanted->column);
    wanted->cursor->next_row = index->next_row;
    wanted->cursor->row =
        *first_row_with(index, own->table->schema->columns[wanted->column].type, wanted->value);
    return SSC_OK;
}

static int start(sqlite3_vtab_cursor *base, int column, const char *unused, int argc,
                 sqlite3_value **argv)
{
    (void)unused, (void)argc;
    const ssc_vtab *vtab = &vtab_of(base)->vtab;
    search wanted = {(table_cursor *)base, column, {0}};
    wanted.cursor->row = 0;
    wanted.cursor->next_row = NULL;
    if (column == SCAN)
        return SQLITE_OK;
    int given = sqlite3_value_type(argv[0]);
    ssc_type type = vtab->schema->columns[column].type;
    if (given == SQLITE_INTEGER && type == SSC_INTEGER) {
        wanted.value.integer = sqlite3_value_int64(argv[0]);
    } else if (given == SQLITE_TEXT && type == SSC_TEXT) {
        wanted.value.text = (const char *)sqlite3_value_text(argv[0]);
    } else {
        /* Null equals nothing. How other types compare is left to SQLite. */
        wanted.cursor->row = given == SQLITE_NULL ? SIZE_MAX : 0;
        return SQLITE_OK;
    }
    return ssc_sql_guard(vtab->sql, seek, &wanted);
}

/* ---- Reading ---- */

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    (void)vtab;
    return ssc_vtab_new_cursor(cursor, sizeof(table_cursor));
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    table_cursor *cursor = (table_cursor *)base;
    cursor->row = cursor->next_row ? cursor->next_row[cursor->row] : cursor->row + 1;
    return SQLITE_OK;
}

static int is_done(sqlite3_vtab_cursor *base)
{
    return ((table_cursor *)base)->row >= vtab_of(base)->table->count;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const ssc_table *table = vtab_of(base)->table;
    ssc_value value = ssc_table_value(table, ((table_cursor *)base)->row, (size_t)column);
    ssc_vtab_give(context, (ssc_cell){table->schema->columns[column].type, value}, true);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)((table_cursor *)base)->row + 1;
    return SQLITE_OK;
}

ssc_status ssc_sql_add_table(ssc_sql *sql, const ssc_table *table, ssc_error *error)
{
    static const sqlite3_module module = {
        SSC_VTAB_METHODS,       .xBestIndex = plan,   .xOpen = open_cursor,
        .xClose = close_cursor, .xFilter = start,     .xNext = advance,
        .xEof = is_done,        .xColumn = give_cell, .xRowid = give_row_id};
    table_vtab *own = SSC_NEW(sql->arena, table_vtab, 1);
    *own = (table_vtab){{.sql = sql, .schema = table->schema},
                        table,
                        SSC_NEW(sql->arena, column_index, table->schema->column_count)};
    return ssc_sql_add_vtab(&own->vtab, &module, error);
}
