#include "io/database.h"

#include "base/number.h"
#include "io/folder.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <strings.h>
#include <sys/stat.h>

enum { HEADER_BYTES = 100 };

struct ssc_database {
    ssc_arena *arena;
    const char *path;
    sqlite3 *handle;
    SSC_VEC(const char *) tables;
    const char *damage;
};

struct ssc_rows {
    ssc_database *database;
    const char *table;
    sqlite3_stmt *statement; /* NULL if there are no rows */
};

bool ssc_is_database(ssc_str head)
{
    return ssc_str_starts(head, "SQLite format 3");
}

/* ---- Statements ---- */

static void note_failure(ssc_database *database, const char *table, int code)
{
    if (code == SQLITE_NOMEM)
        ssc_out_of_memory(database->arena);
    if (!database->damage)
        database->damage = ssc_format(database->arena, "cannot read the table %s: %s", table,
                                      sqlite3_errstr(code));
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static ssc_rows *prepare(ssc_database *database, const char *table, const char *sql)
{
    ssc_rows *rows = SSC_NEW(database->arena, ssc_rows, 1);
    *rows = (ssc_rows){database, table, NULL};
    int code = sql ? sqlite3_prepare_v2(database->handle, sql, -1, &rows->statement, NULL) : 0;
    if (code != SQLITE_OK)
        note_failure(database, table, code);
    else if (rows->statement)
        ssc_arena_defer(database->arena, finalize, rows->statement);
    return rows;
}

bool ssc_rows_next(ssc_rows *rows)
{
    int code = rows->statement ? sqlite3_step(rows->statement) : SQLITE_DONE;
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        note_failure(rows->database, rows->table, code);
    return code == SQLITE_ROW;
}

ssc_str ssc_rows_text(ssc_rows *rows, int column)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? (ssc_str){text, (size_t)sqlite3_column_bytes(rows->statement, column)}
                : ssc_str_of("");
}

const char *ssc_rows_next_text(ssc_arena *arena, ssc_rows *rows)
{
    return ssc_rows_next(rows) ? ssc_copy_text(arena, ssc_rows_text(rows, 0)) : NULL;
}

int64_t ssc_rows_integer(ssc_rows *rows, int column)
{
    if (sqlite3_column_type(rows->statement, column) == SQLITE_INTEGER)
        return sqlite3_column_int64(rows->statement, column);
    return ssc_parse_integer(ssc_rows_text(rows, column));
}

int64_t ssc_rows_distance(ssc_rows *rows, int column)
{
    int64_t from = ssc_rows_integer(rows, column), to = ssc_rows_integer(rows, column + 1);
    return from != SSC_UNKNOWN && to != SSC_UNKNOWN ? ssc_add_capped(to, -from) : SSC_UNKNOWN;
}

/* ---- Tables and columns ---- */

bool ssc_database_has(const ssc_database *database, const char *table)
{
    SSC_EACH(name, database->tables)
        if (strcasecmp(*name, table) == 0)
            return true;
    return false;
}

const char *ssc_database_table_at(const ssc_database *database, size_t index)
{
    return index < database->tables.count ? database->tables.at[index] : NULL;
}

/* A table's name may come from the file. */
static const char *quoted(ssc_arena *arena, const char *table)
{
    ssc_text name = {.arena = arena};
    for (const char *at = table; *at; at++)
        ssc_text_add(&name, *at == '"' ? ssc_str_of("\"\"") : (ssc_str){at, 1});
    return ssc_format(arena, "\"%s\"", ssc_text_string(&name));
}

typedef enum { ABSENT, PLAIN, KEY } column_kind;

/* table_info leaves out generated columns, so no expression of the file's is ever run. */
static column_kind kind_of(ssc_rows *table_info, ssc_str column)
{
    enum { NAME = 1, KEY_POSITION = 5 };
    column_kind kind = ABSENT;
    while (ssc_rows_next(table_info)) {
        ssc_str name = ssc_rows_text(table_info, NAME);
        if (name.size == column.size && strncasecmp(name.at, column.at, name.size) == 0)
            kind = ssc_rows_integer(table_info, KEY_POSITION) == 1 ? KEY : PLAIN;
    }
    sqlite3_reset(table_info->statement);
    return kind;
}

static ssc_rows *describe(ssc_database *database, const char *table)
{
    ssc_arena *arena = database->arena;
    return prepare(database, table,
                   ssc_format(arena, "PRAGMA table_info(%s)", quoted(arena, table)));
}

ssc_rows *ssc_database_select(ssc_database *database, const char *table, const char *columns,
                              const char *clauses, ...)
{
    if (!ssc_database_has(database, table))
        return prepare(database, table, NULL);
    ssc_rows *table_info = describe(database, table);
    ssc_text sql = {.arena = database->arena};
    for (const char *at = columns; *at; at += strspn(at, " ")) {
        ssc_str column = {at, strcspn(at, " ")};
        ssc_text_printf(&sql, "%s %s[%.*s]", at == columns ? "SELECT * FROM (SELECT" : ",",
                        kind_of(table_info, column) == ABSENT ? "NULL AS " : "", (int)column.size,
                        column.at);
        at += column.size;
    }
    ssc_text_printf(&sql, " FROM %s) ", quoted(database->arena, table));
    va_list arguments;
    va_start(arguments, clauses);
    ssc_text_vprintf(&sql, clauses, arguments);
    va_end(arguments);
    return prepare(database, table, ssc_text_string(&sql));
}

/* ---- Strings ---- */

struct ssc_string_table {
    ssc_rows *look_up;
    ssc_map places;
    SSC_VEC(ssc_str) texts;
};

static void keep_string(ssc_string_table *strings, int64_t id, ssc_str text)
{
    ssc_arena *arena = strings->places.arena;
    *ssc_map_at(&strings->places, id) = (uint32_t)strings->texts.count;
    *SSC_PUSH(arena, strings->texts) = ssc_str_of(ssc_copy_text(arena, text));
}

ssc_string_table *ssc_database_strings(ssc_database *database, const char *table,
                                       const char *column)
{
    const char *columns = ssc_format(database->arena, "id %s", column);
    ssc_string_table *strings = SSC_NEW(database->arena, ssc_string_table, 1);
    strings->places.arena = database->arena;
    if (ssc_database_has(database, table) &&
        kind_of(describe(database, table), ssc_str_of("id")) == KEY) {
        strings->look_up = ssc_database_select(database, table, columns, "WHERE id = ?");
        return strings;
    }
    /* A copy made with CREATE TABLE AS has no key, and every look-up would be a scan. */
    ssc_rows *rows = ssc_database_select(database, table, columns, SSC_ALL_ROWS);
    while (ssc_rows_next(rows))
        keep_string(strings, ssc_rows_integer(rows, 0), ssc_rows_text(rows, 1));
    return strings;
}

ssc_str ssc_string_at(ssc_string_table *strings, int64_t id)
{
    ssc_rows *rows = strings->look_up;
    if (rows && rows->statement && !ssc_map_find(&strings->places, id)) {
        sqlite3_bind_int64(rows->statement, 1, id);
        keep_string(strings, id, ssc_rows_next(rows) ? ssc_rows_text(rows, 1) : ssc_str_of(""));
        sqlite3_reset(rows->statement);
    }
    uint32_t place = ssc_map_get(&strings->places, id);
    return place != SSC_NONE ? strings->texts.at[place] : ssc_str_of("");
}

/* ---- The file ---- */

static uint64_t big_endian(ssc_str head, size_t offset, size_t size_bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size_bytes; i++)
        value = value << 8 | (uint8_t)head.at[offset + i];
    return value;
}

/* The length that the header promises. */
static uint64_t stated_bytes(ssc_str head)
{
    enum { PAGE_SIZE = 16, CHANGES = 24, PAGE_COUNT = 28, COUNTED_AT = 92 };
    if (head.size < HEADER_BYTES || big_endian(head, CHANGES, 4) != big_endian(head, COUNTED_AT, 4))
        return HEADER_BYTES;
    uint64_t page_bytes = big_endian(head, PAGE_SIZE, 2);
    return (page_bytes == 1 ? 65536 : page_bytes) * big_endian(head, PAGE_COUNT, 4);
}

/* SQLite needs to seek, so what is compressed or held is read into memory. Returns
 * the size. */
static uint64_t take_in(ssc_arena *arena, const char *path, ssc_source *source, ssc_str *image)
{
    struct stat facts;
    if (!ssc_source_is_compressed(source) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode))
        return (uint64_t)facts.st_size;
    (void)!ssc_read_whole_file(arena, source, SIZE_MAX, image);
    return image->size;
}

static int open_image(ssc_str image, sqlite3 **handle)
{
    /* These say that there is a write-ahead log, which memory cannot have. */
    enum { WRITE_VERSION_AT = 18, READ_VERSION_AT };
    uint8_t *bytes = (uint8_t *)image.at;
    bytes[WRITE_VERSION_AT] = bytes[READ_VERSION_AT] = 1;
    int code =
        sqlite3_open_v2(":memory:", handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    return code != SQLITE_OK
               ? code
               : sqlite3_deserialize(*handle, "main", bytes, (int64_t)image.size,
                                     (int64_t)image.size, SQLITE_DESERIALIZE_READONLY);
}

/* Read-only mode alone still makes -wal and -shm files; an immutable database does not. */
static const char *immutable_uri(ssc_arena *arena, const char *path)
{
    ssc_text uri = {.arena = arena};
    ssc_text_printf(&uri, "file:%s", *path == '/' ? "//" : "./");
    for (const char *at = path; *at; at++)
        ssc_text_printf(&uri, strchr("%?#", *at) ? "%%%02X" : "%c", *at);
    ssc_text_printf(&uri, "?immutable=1");
    return ssc_text_string(&uri);
}

static void close_database(void *database)
{
    sqlite3_close_v2(((ssc_database *)database)->handle);
}

static void distrust(sqlite3 *handle)
{
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_exec(handle, "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY", NULL, NULL,
                 NULL);
}

ssc_status ssc_database_open(ssc_arena *arena, const char *path, ssc_database **database,
                             ssc_error *error)
{
    ssc_database *opened = *database = SSC_NEW(arena, ssc_database, 1);
    *opened = (ssc_database){.arena = arena, .path = path};
    if (!ssc_is_file(arena, path))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: a SQLite database cannot be read from a named pipe; give the "
                        "file, or - for standard input",
                        path);
    ssc_source *source;
    SSC_TRY(ssc_source_open(arena, path, NULL, &source, error));
    uint64_t whole_bytes = stated_bytes(ssc_source_head(source));
    ssc_str image = {0};
    uint64_t size_bytes = take_in(arena, path, source, &image);
    if (size_bytes < whole_bytes || size_bytes < HEADER_BYTES)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte %" PRIu64 ": the database is truncated; it should have %" PRIu64
                        " bytes",
                        path, size_bytes, whole_bytes);
    if (ssc_source_damage(source))
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s", path, size_bytes,
                        ssc_source_damage(source));
    ssc_arena_defer(arena, close_database, opened);
    int code =
        image.at
            ? open_image(image, &opened->handle)
            : sqlite3_open_v2(immutable_uri(arena, path), &opened->handle,
                              SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK) {
        ssc_check_descriptors(arena, sqlite3_system_errno(opened->handle));
        note_failure(opened, "of contents", code);
        return ssc_database_check(opened, error);
    }
    distrust(opened->handle);
    ssc_rows *rows =
        prepare(opened, "of contents",
                "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    while (ssc_rows_next(rows))
        *SSC_PUSH(arena, opened->tables) = ssc_copy_text(arena, ssc_rows_text(rows, 0));
    return ssc_database_check(opened, error);
}

ssc_status ssc_database_check(const ssc_database *database, ssc_error *error)
{
    return database->damage
               ? ssc_fail(error, SSC_EINPUT, "%s: byte 0: %s", database->path, database->damage)
               : SSC_OK;
}

bool ssc_database_has_journal(const ssc_database *database)
{
    static const char *const suffixes[] = {"-wal", "-journal"};
    for (size_t i = 0; i < SSC_COUNT(suffixes); i++) {
        ssc_source *journal;
        const char *path = ssc_format(database->arena, "%s%s", database->path, suffixes[i]);
        if (ssc_is_file(database->arena, path) &&
            (ssc_source_open(database->arena, path, NULL, &journal, NULL) != SSC_OK ||
             ssc_source_head(journal).size))
            return true;
    }
    return false;
}
