/* SQL over a run: each of its tables, and `events`, as a virtual table of SQLite's. */
#ifndef SSC_SQL_H
#define SSC_SQL_H

#include "io/sink.h"
#include "join/job.h"
#include "results/tables.h"

typedef struct ssc_sql ssc_sql;

/* What is queried. Nothing changes it, but for the notes. */
typedef struct {
    const ssc_tables *tables;
    const ssc_job *job;
    const atomic_bool *is_interrupted; /* or NULL */
    ssc_notes *notes;
} ssc_sql_subject;

/* Closing, or else freeing the arena `root`, releases the connection and any events that it read.
 */
SSC_CHECKED ssc_status ssc_sql_open(ssc_arena *root, ssc_sql_subject subject, ssc_sql **sql,
                                    ssc_error *error);
void ssc_sql_close(ssc_sql *sql);

/* Whether it is `.tables` or `.schema` rather than SQL. */
bool ssc_sql_is_discovery(const char *query);

/* Makes `result` the answer, in its own arena. With NULL, only checks the query. */
SSC_CHECKED ssc_status ssc_sql_query(ssc_sql *sql, const char *query, ssc_table *result,
                                     ssc_error *error);

/* Writes the tables, and `result` in place of theirs, to a database in `sink`, and finishes it. */
SSC_CHECKED ssc_status ssc_sql_export(ssc_sql *sql, const ssc_table *result, bool with_events,
                                      ssc_sink *sink, ssc_error *error);

#endif
