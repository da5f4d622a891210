/* Tables that need no run. */
#include "table/table.h"

typedef struct {
    ssc_arena *arena;
    const ssc_table *table;
    const size_t *rows;
    size_t row_count;
    ssc_table *copy;
} copying;

/* The names of a query's columns lie in its run. */
static ssc_schema copy_schema(ssc_arena *arena, const ssc_schema *schema)
{
    ssc_column *columns = SSC_NEW(arena, ssc_column, schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++)
        columns[i] = (ssc_column){.name = ssc_keep(arena, schema->columns[i].name),
                                  .type = schema->columns[i].type};
    return (ssc_schema){.columns = columns, .column_count = schema->column_count};
}

static ssc_status copy_guarded(void *context, ssc_error *error)
{
    copying *job = context;
    ssc_table copy = ssc_table_of(job->arena, copy_schema(job->arena, job->table->schema));
    for (size_t i = 0; i < job->row_count; i++) {
        size_t row = job->rows ? job->rows[i] : i;
        if (row >= job->table->count)
            return ssc_fail(error, SSC_EUSAGE, "the table has no row %zu", row);
        ssc_table_add_copy(&copy, job->table, row);
    }
    job->copy = SSC_KEEP(job->arena, copy);
    return SSC_OK;
}

ssc_status ssc_table_copy(const ssc_table *table, const size_t *rows, size_t row_count,
                          ssc_table **copy, ssc_error *error)
{
    *copy = NULL;
    if (!table)
        return ssc_fail(error, SSC_EUSAGE, "no table was given");
    copying job = {ssc_arena_new(), table, rows, row_count, NULL};
    ssc_status status = ssc_guard(job.arena, copy_guarded, &job, error);
    if (status != SSC_OK)
        ssc_arena_free(job.arena);
    *copy = job.copy;
    return status;
}

void ssc_table_free(ssc_table *copy)
{
    if (copy)
        ssc_arena_free(copy->arena);
}
