/* Reads a SQLite file that someone else wrote, and never writes to it or beside it.
 *
 * Profilers leave out tables that would be empty and add columns from version to version, so an
 * absent table has no rows here and an absent column is null. Damage ends a query early and is
 * remembered: ask ssc_database_check() before trusting what was read. */
#ifndef SSC_IO_DATABASE_H
#define SSC_IO_DATABASE_H

#include "base/names.h"
#include "io/source.h"

typedef struct ssc_database ssc_database;
typedef struct ssc_rows ssc_rows;

bool ssc_is_database(ssc_str head);

/* The database is closed when `arena` is freed. */
SSC_CHECKED ssc_status ssc_database_open(ssc_arena *arena, const char *path,
                                         ssc_database **database, ssc_error *error);

/* Fails if any query so far met damage. */
SSC_CHECKED ssc_status ssc_database_check(const ssc_database *database, ssc_error *error);

/* Whether a writer has left changes in a journal, which is not read. */
bool ssc_database_has_journal(const ssc_database *database);

/* Only stored tables count: a view is a program. */
bool ssc_database_has(const ssc_database *database, const char *table);
/* Their names, in the order in which they were made; NULL past the last. */
const char *ssc_database_table_at(const ssc_database *database, size_t index);

/* `columns` are names with spaces between. `clauses` is SQL over those names, such as "WHERE a = 1
 * LIMIT 1", as a format for printf. */
SSC_PRINTF(4)
ssc_rows *ssc_database_select(ssc_database *database, const char *table, const char *columns,
                              const char *clauses, ...);
#define SSC_ALL_ROWS " "

bool ssc_rows_next(ssc_rows *rows);
/* A number, or text that holds one; else SSC_UNKNOWN. */
int64_t ssc_rows_integer(ssc_rows *rows, int column);
/* Empty for null. Valid until the next row. */
ssc_str ssc_rows_text(ssc_rows *rows, int column);
/* The first column of the next row, as long-lived as `arena`. NULL if there is no row. */
const char *ssc_rows_next_text(ssc_arena *arena, ssc_rows *rows);
/* From the integer in `column` to that in the next; SSC_UNKNOWN if either is. */
int64_t ssc_rows_distance(ssc_rows *rows, int column);

/* A table's strings by its column `id`. They are fetched as they are needed. */
typedef struct ssc_string_table ssc_string_table;
ssc_string_table *ssc_database_strings(ssc_database *database, const char *table,
                                       const char *column);
/* Terminated, and as long-lived as the database. Empty if there is no such string. */
ssc_str ssc_string_at(ssc_string_table *strings, int64_t id);

#endif
