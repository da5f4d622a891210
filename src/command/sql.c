#include "command/command.h"

#include "io/sink.h"
#include "render/terminal.h"
#include "sql/sql.h"

#include <unistd.h>

static ssc_status open_sql(ssc_task *task, const ssc_analysis *subject, ssc_notes *notes,
                           ssc_sql **sql, ssc_error *error)
{
    return ssc_sql_open(
        task->arena,
        (ssc_sql_subject){subject->tables, subject->job, &task->options->is_interrupted, notes},
        sql, error);
}

/* A mistake shows now, not after minutes of reading. */
static ssc_status check_query(ssc_task *task, ssc_error *error)
{
    ssc_sql *sql;
    SSC_TRY(open_sql(task, task->result, &task->result->job->notes, &sql, error));
    const char *query = task->operands[0];
    ssc_status status = ssc_sql_query(sql, query, NULL, error);
    ssc_sql_close(sql);
    if (status == SSC_EUSAGE && access(query, F_OK) == 0)
        return ssc_fail(error, status, "%s is a path; sql needs a query first, such as .tables",
                        query);
    return status;
}

/* The tables were concluded before the query, which could then read them. */
static void add_diagnostics(ssc_tables *tables, const ssc_notes *notes)
{
    SSC_EACH(entry, notes->entries)
        SSC_ADD(tables, diagnostics, .level = ssc_diagnostic_levels[entry->level], .id = entry->id,
                .source = entry->source, .count = entry->count, .message = entry->message);
}

static ssc_status answer(ssc_task *task, const ssc_analysis *subject, ssc_sink *export,
                         ssc_error *error)
{
    ssc_table *result = &task->result->tables->result;
    ssc_notes notes = {.arena = task->arena};
    ssc_sql *sql;
    SSC_TRY(open_sql(task, subject, &notes, &sql, error));
    SSC_TRY(ssc_sql_query(sql, task->operands[0], result, error));
    if (export)
        SSC_TRY(ssc_sql_export(sql, result, ssc_given(task, "with-events"), export, error));
    ssc_sql_close(sql);
    add_diagnostics(task->result->tables, &notes);
    return SSC_OK;
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    const char *output = ssc_given(task, "output");
    if (task->operand_count == 0)
        return ssc_fail(error, SSC_EUSAGE, "sql needs a query, then the files or folders");
    if (ssc_given(task, "with-events") && !output)
        return ssc_fail(error, SSC_EUSAGE, "--with-events goes with -o FILE.db");
    SSC_TRY(check_query(task, error));
    if (task->operand_count > 1 || output || !ssc_sql_is_discovery(task->operands[0]))
        SSC_TRY(ssc_task_analyse(task, task->result, task->operands + 1, task->operand_count - 1,
                                 error));
    ssc_task_conclude(task);
    ssc_sink *export = NULL;
    if (output)
        SSC_TRY(ssc_task_create(task, output, &ssc_database_file, &export, error));
    return answer(task, task->result, export, error);
}

static void copy_rows(ssc_table *to, const ssc_table *from)
{
    for (size_t row = 0; row < from->count; row++)
        ssc_table_add_copy(to, from, row);
}

ssc_status ssc_query_task(ssc_task *task, const ssc_task *finished, ssc_error *error)
{
    ssc_task_conclude(task);
    copy_rows(&task->result->tables->findings.any, &finished->result->tables->findings.any);
    copy_rows(&task->result->tables->diagnostics.any, &finished->result->tables->diagnostics.any);
    return answer(task, finished->result, NULL, error);
}

static void put_result(ssc_output *out, const ssc_tables *tables)
{
    ssc_put_grid(out, &tables->result, SIZE_MAX);
}

static const ssc_option options[] = {
    {"output", "FILE.db", "also write the result and every table to a SQLite database",
     SSC_OPTIONAL},
    {"with-events", NULL, "put the events of all ranks in that database too", SSC_OPTIONAL},
    {0},
};

const ssc_command ssc_sql_command = {
    .name = "sql",
    .operands = "QUERY PATH...",
    .purpose = "any table, and individual events, through SQL",
    .examples = "stepscope sql .tables traces/\n"
                "stepscope sql 'SELECT rank, median(compute_ns) AS usual_ns FROM steps GROUP BY 1' "
                "traces/\n"
                "stepscope sql 'SELECT * FROM events WHERE rank = 0 LIMIT 9' traces/ -o run.db\n",
    .options = options,
    .reads_profiles = true,
    .writes = {{"output", &ssc_database_file}},
    .contents = {.shown = {"result"}, .put_text = put_result},
    .run = run,
};
