/* The connection, and what a query may do with it. */
#include "io/sink.h"
#include "sql/parts.h"

#include <strings.h>

/* ---- Failures ---- */

int ssc_sql_guard(ssc_sql *sql, ssc_work_fn *work, void *context)
{
    sql->status = ssc_guard(sql->root, work, context, &sql->fault);
    return sql->status == SSC_OK ? SQLITE_OK : SQLITE_ERROR;
}

ssc_status ssc_sql_check(ssc_sql *sql, int code, ssc_error *error)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return SSC_OK;
    if (sql->status != SSC_OK)
        return ssc_fail(error, sql->status, "%s", sql->fault.message);
    switch (code) {
    case SQLITE_NOMEM:
        ssc_out_of_memory(sql->arena);
    case SQLITE_INTERRUPT:
        return ssc_fail(error, SSC_EINTERRUPTED, "interrupted");
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return ssc_fail(error, SSC_EOUTPUT, "%s", sqlite3_errstr(code));
    default:
        return ssc_fail(error, SSC_EUSAGE, "SQL: %s", sqlite3_errmsg(sql->handle));
    }
}

ssc_status ssc_sql_execute(ssc_sql *sql, const char *statements, ssc_error *error)
{
    return ssc_sql_check(sql, sqlite3_exec(sql->handle, statements, NULL, NULL, NULL), error);
}

/* ---- Opening ---- */

static void close_connection(void *context)
{
    sqlite3_close(((ssc_sql *)context)->handle);
}

static int must_stop(void *context)
{
    return *((const ssc_sql *)context)->subject.is_interrupted;
}

ssc_status ssc_sql_open(ssc_arena *root, ssc_sql_subject subject, ssc_sql **opened,
                        ssc_error *error)
{
    enum { STEPS_BETWEEN_CHECKS = 10000 };
    ssc_arena *arena = ssc_arena_child(root);
    ssc_sql *sql = *opened = SSC_NEW(arena, ssc_sql, 1);
    *sql = (ssc_sql){.root = root, .arena = arena, .subject = subject};
    ssc_arena_defer(arena, close_connection, sql);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    SSC_TRY(ssc_sql_check(sql, sqlite3_open_v2(":memory:", &sql->handle, flags, NULL), error));
    /* Debian's build lets a query hand this a pointer. */
    sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    if (subject.is_interrupted)
        sqlite3_progress_handler(sql->handle, STEPS_BETWEEN_CHECKS, must_stop, sql);
    SSC_EACH_TABLE(table, subject.tables)
        if (!table->schema->is_from_query)
            SSC_TRY(ssc_sql_add_table(sql, table, error));
    SSC_TRY(ssc_sql_add_events(sql, error));
    return ssc_sql_add_quantiles(sql, error);
}

void ssc_sql_close(ssc_sql *sql)
{
    ssc_arena_free(sql->arena);
}

/* ---- Queries ---- */

/* A pragma acts as it is compiled, some on the whole process, and ATTACH counts as reading. */
static int authorize(void *context, int action, const char *name, const char *argument,
                     const char *database, const char *view)
{
    (void)context, (void)argument, (void)database, (void)view;
    static const char *const harmless[] = {"table_info", "table_xinfo", "table_list",
                                           "function_list"};
    for (size_t i = 0; action == SQLITE_PRAGMA && i < SSC_COUNT(harmless); i++)
        if (strcasecmp(name, harmless[i]) == 0)
            return SQLITE_OK;
    return action == SQLITE_PRAGMA || action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static ssc_status refuse(ssc_error *error)
{
    return ssc_fail(error, SSC_EUSAGE,
                    "SQL: a query can only read, as SELECT does; -o FILE.db exports the tables");
}

/* Takes the first statement off `*text`. It is NULL if only space and comments are left. */
static ssc_status prepare(ssc_sql *sql, const char **text, sqlite3_stmt **statement,
                          ssc_error *error)
{
    int code = sqlite3_prepare_v2(sql->handle, *text, -1, statement, text);
    ssc_arena_defer(sql->arena, finalize, *statement);
    if (code == SQLITE_AUTH)
        return refuse(error);
    const char *message = sqlite3_errmsg(sql->handle);
    if (code == SQLITE_ERROR && ssc_glob("no such *", message) && !strstr(message, "function"))
        return ssc_fail(error, SSC_EUSAGE,
                        "SQL: %s; the queries .tables and '.schema TABLE' say what there is",
                        message);
    return ssc_sql_check(sql, code, error);
}

static ssc_status answer(ssc_sql *sql, const char *query, ssc_table *result, ssc_error *error)
{
    sqlite3_stmt *statement, *second;
    SSC_TRY(prepare(sql, &query, &statement, error));
    SSC_TRY(prepare(sql, &query, &second, error));
    if (!statement || second)
        return ssc_fail(error, SSC_EUSAGE, "SQL: expected one statement, and found %s",
                        second ? "several" : "none");
    if (!sqlite3_stmt_readonly(statement) || sqlite3_column_count(statement) == 0)
        return refuse(error);
    return result ? ssc_sql_collect(sql, statement, result, error) : SSC_OK;
}

ssc_status ssc_sql_query(ssc_sql *sql, const char *query, ssc_table *result, ssc_error *error)
{
    if (ssc_sql_is_discovery(query))
        return ssc_sql_discover(sql, query, result ? result : &(ssc_table){.arena = sql->arena},
                                error);
    sqlite3_set_authorizer(sql->handle, authorize, NULL);
    ssc_status status = answer(sql, query, result, error);
    sqlite3_set_authorizer(sql->handle, NULL, NULL);
    return status;
}

/* ---- Export ---- */

static ssc_status copy_table(ssc_sql *sql, const char *name, ssc_error *error)
{
    const char *quoted = ssc_sql_quoted(sql->arena, name);
    return ssc_sql_execute(
        sql,
        ssc_format(sql->arena, "CREATE TABLE file.%s AS SELECT * FROM main.%s", quoted, quoted),
        error);
}

static ssc_status attach(ssc_sql *sql, const char *path, ssc_error *error)
{
    /* A path that starts with "file:" would be taken for a URI. */
    char *statement = sqlite3_mprintf("ATTACH '%s%q' AS file", *path == '/' ? "" : "./", path);
    if (!statement)
        ssc_out_of_memory(sql->arena);
    ssc_arena_defer(sql->arena, sqlite3_free, statement);
    SSC_TRY(ssc_sql_execute(sql, statement, error));
    /* The sink makes the file whole or absent, and flushes it. */
    return ssc_sql_execute(sql,
                           "PRAGMA file.journal_mode = OFF; PRAGMA file.synchronous = OFF;"
                           "PRAGMA file.application_id = " SSC_DATABASE_ID,
                           error);
}

static ssc_status copy_tables(ssc_sql *sql, const char *path, bool with_events, ssc_error *error)
{
    SSC_TRY(attach(sql, path, error));
    SSC_EACH_TABLE(table, sql->subject.tables)
        SSC_TRY(copy_table(sql, table->schema->name, error));
    if (with_events)
        SSC_TRY(copy_table(sql, sql->events.name, error));
    return ssc_sql_execute(sql, "DETACH file", error);
}

ssc_status ssc_sql_export(ssc_sql *sql, const ssc_table *result, bool with_events, ssc_sink *sink,
                          ssc_error *error)
{
    const char *path = ssc_sink_draft_path(sink);
    if (!ssc_sink_has_draft(sink))
        return ssc_fail(error, SSC_EUSAGE, "%s: a database must be an ordinary file",
                        ssc_sink_name(sink));
    SSC_TRY(ssc_sql_add_table(sql, result, error));
    ssc_error fault;
    ssc_status status = copy_tables(sql, path, with_events, &fault);
    if (status == SSC_EOUTPUT)
        return ssc_fail(error, status, "%s: cannot be written: %s", ssc_sink_name(sink),
                        fault.message);
    return status == SSC_OK ? ssc_sink_close(sink, error)
                            : ssc_fail(error, status, "%s", fault.message);
}
