/* What every virtual table has in common. They live in the arena, so SQLite only borrows them. */
#include "sql/parts.h"

const char *ssc_sql_quoted(ssc_arena *arena, const char *name)
{
    ssc_text quoted = {.arena = arena};
    for (const char *at = name; *at; at++)
        ssc_text_add(&quoted, *at == '"' ? ssc_str_of("\"\"") : (ssc_str){at, 1});
    return ssc_format(arena, "\"%s\"", ssc_text_string(&quoted));
}

static const char *declaration_of(ssc_arena *arena, const ssc_schema *schema)
{
    ssc_text columns = {.arena = arena};
    for (size_t i = 0; i < schema->column_count; i++)
        ssc_text_add_item(&columns, ", ", "%s %s", ssc_sql_quoted(arena, schema->columns[i].name),
                          ssc_type_names[schema->columns[i].type]);
    return ssc_format(arena, "CREATE TABLE x(%s)", ssc_text_string(&columns));
}

/* Each table is a module of its own name, which is how a connection finds its ssc_vtab. */
ssc_status ssc_sql_add_vtab(ssc_vtab *vtab, const sqlite3_module *module, ssc_error *error)
{
    ssc_sql *sql = vtab->sql;
    const char *name = ssc_sql_quoted(sql->arena, vtab->schema->name);
    vtab->declaration = declaration_of(sql->arena, vtab->schema);
    SSC_TRY(ssc_sql_check(sql, sqlite3_create_module(sql->handle, vtab->schema->name, module, vtab),
                          error));
    return ssc_sql_execute(
        sql, ssc_format(sql->arena, "CREATE VIRTUAL TABLE %s USING %s", name, name), error);
}

int ssc_vtab_connect(sqlite3 *handle, void *vtab, int argc, const char *const *argv,
                     sqlite3_vtab **connected, char **message)
{
    (void)argc, (void)argv, (void)message;
    *connected = &((ssc_vtab *)vtab)->base;
    return sqlite3_declare_vtab(handle, ((ssc_vtab *)vtab)->declaration);
}

int ssc_vtab_disconnect(sqlite3_vtab *vtab)
{
    (void)vtab;
    return SQLITE_OK;
}

int ssc_vtab_new_cursor(sqlite3_vtab_cursor **cursor, size_t size_bytes)
{
    *cursor = sqlite3_malloc64(size_bytes);
    if (!*cursor)
        return SQLITE_NOMEM;
    memset(*cursor, 0, size_bytes);
    return SQLITE_OK;
}

void ssc_vtab_give(sqlite3_context *context, ssc_cell cell, bool is_lasting)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's way to ask for a copy
    sqlite3_destructor_type lifetime = is_lasting ? SQLITE_STATIC : SQLITE_TRANSIENT;
    if (cell.type == SSC_INTEGER && cell.value.integer != SSC_UNKNOWN)
        sqlite3_result_int64(context, cell.value.integer);
    else if (cell.type == SSC_REAL && !isnan(cell.value.real))
        sqlite3_result_double(context, cell.value.real);
    else if (cell.type == SSC_TEXT && cell.value.text)
        sqlite3_result_text(context, cell.value.text, -1, lifetime);
    else
        sqlite3_result_null(context);
}
