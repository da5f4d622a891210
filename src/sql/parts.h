/* What the files behind sql.h share.
 *
 * Running out of memory must not unwind through SQLite's frames, so whatever SQLite calls allocates
 * only inside ssc_sql_guard(). */
#ifndef SSC_SQL_PARTS_H
#define SSC_SQL_PARTS_H

#include "events/events.h"
#include "sql/sql.h"

#include <sqlite3.h>

struct ssc_sql {
    ssc_arena *root, *arena;
    ssc_sql_subject subject;
    sqlite3 *handle;
    ssc_schema events;
    ssc_event_cache *cache; /* NULL until events are read */

    /* Why a callback failed. */
    ssc_status status;
    ssc_error fault;
};

/* Runs `work` for a callback, and gives SQLite's code for the outcome. */
int ssc_sql_guard(ssc_sql *sql, ssc_work_fn *work, void *context);
/* Ours for SQLite's `code`. Where SQLite blames the statement it is a usage error. */
SSC_CHECKED ssc_status ssc_sql_check(ssc_sql *sql, int code, ssc_error *error);
SSC_CHECKED ssc_status ssc_sql_execute(ssc_sql *sql, const char *statements, ssc_error *error);
/* A name in double quotes, so that it may be a keyword. */
const char *ssc_sql_quoted(ssc_arena *arena, const char *name);

/* A value with its type, as SQLite has them. */
typedef struct {
    ssc_type type;
    ssc_value value;
} ssc_cell;

static inline ssc_cell ssc_int(int64_t value)
{
    return (ssc_cell){SSC_INTEGER, {.integer = value}};
}

static inline ssc_cell ssc_real(double value)
{
    return (ssc_cell){SSC_REAL, {.real = isfinite(value) ? value : NAN}};
}

static inline ssc_cell ssc_string(const char *text)
{
    return (ssc_cell){SSC_TEXT, {.text = text}};
}

/* A virtual table. Those that need more begin with this. */
typedef struct {
    sqlite3_vtab base;
    ssc_sql *sql;
    const ssc_schema *schema;
    const char *declaration;
} ssc_vtab;

/* `module` takes its first methods from SSC_VTAB_METHODS. `vtab` must outlive the connection. */
SSC_CHECKED ssc_status ssc_sql_add_vtab(ssc_vtab *vtab, const sqlite3_module *module,
                                        ssc_error *error);
int ssc_vtab_connect(sqlite3 *handle, void *vtab, int argc, const char *const *argv,
                     sqlite3_vtab **connected, char **message);
int ssc_vtab_disconnect(sqlite3_vtab *vtab);
#define SSC_VTAB_METHODS                                                                           \
    .xCreate = ssc_vtab_connect, .xConnect = ssc_vtab_connect, .xDisconnect = ssc_vtab_disconnect, \
    .xDestroy = ssc_vtab_disconnect
/* A zeroed cursor, for sqlite3_free(). */
int ssc_vtab_new_cursor(sqlite3_vtab_cursor **cursor, size_t size_bytes);
/* Text must live as long as the statement if `is_lasting`, and is copied otherwise. */
void ssc_vtab_give(sqlite3_context *context, ssc_cell cell, bool is_lasting);

SSC_CHECKED ssc_status ssc_sql_add_table(ssc_sql *sql, const ssc_table *table, ssc_error *error);
SSC_CHECKED ssc_status ssc_sql_add_events(ssc_sql *sql, ssc_error *error);
SSC_CHECKED ssc_status ssc_sql_add_quantiles(ssc_sql *sql, ssc_error *error);

/* Empties `result`, and gives it the columns of that schema. */
void ssc_sql_begin_result(ssc_table *result, const ssc_schema *like);
/* Answers `.tables` and `.schema`. */
SSC_CHECKED ssc_status ssc_sql_discover(const ssc_sql *sql, const char *query, ssc_table *result,
                                        ssc_error *error);
/* Steps through the statement, and makes `result` a table of its rows. */
SSC_CHECKED ssc_status ssc_sql_collect(ssc_sql *sql, sqlite3_stmt *statement, ssc_table *result,
                                       ssc_error *error);

#endif
