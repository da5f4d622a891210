/* A table as an Arrow stream. The batch and each schema have an arena, which their columns share.
 */
#include "api/arrow.h"

#include "table/table.h"

#include <errno.h>
#include <stdlib.h>

/* ---- Memory that is freed with the last struct that points into it ---- */

typedef struct {
    ssc_arena *arena;
    atomic_size_t holder_count;
} shared;

static shared *share(ssc_arena *arena, size_t holder_count)
{
    shared *memory = SSC_NEW(arena, shared, 1);
    memory->arena = arena;
    memory->holder_count = holder_count;
    return memory;
}

static void let_go(shared *memory)
{
    if (--memory->holder_count == 0)
        ssc_arena_free(memory->arena);
}

typedef struct {
    ssc_arena *arena;
    const ssc_table *table;
    void *out; /* written last, so it is untouched on failure */
} making;

static ssc_status make(ssc_work_fn *work, const ssc_table *table, void *out, ssc_error *error)
{
    making job = {ssc_arena_new(), table, out};
    ssc_status status = ssc_guard(job.arena, work, &job, error);
    if (status != SSC_OK)
        ssc_arena_free(job.arena);
    return status;
}

/* ---- The schema ---- */

static void release_schema(ssc_arrow_schema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    let_go(schema->private_data);
}

static ssc_status make_schema(void *context, ssc_error *error)
{
    (void)error;
    static const char *const formats[] = {[SSC_INTEGER] = "l", [SSC_REAL] = "g", [SSC_TEXT] = "U"};
    const making *job = context;
    size_t count = ssc_table_column_count(job->table);
    shared *memory = share(job->arena, count + 1);
    ssc_arrow_schema **fields = SSC_NEW(job->arena, ssc_arrow_schema *, count);
    for (size_t i = 0; i < count; i++) {
        ssc_arrow_schema field = {.format = formats[ssc_table_column_type(job->table, i)],
                                  .name =
                                      ssc_keep(job->arena, ssc_table_column_name(job->table, i)),
                                  .flags = SSC_ARROW_NULLABLE,
                                  .release = release_schema,
                                  .private_data = memory};
        fields[i] = SSC_KEEP(job->arena, field);
    }
    *(ssc_arrow_schema *)job->out = (ssc_arrow_schema){.format = "+s",
                                                       .name = "",
                                                       .n_children = (int64_t)count,
                                                       .children = fields,
                                                       .release = release_schema,
                                                       .private_data = memory};
    return SSC_OK;
}

/* ---- The batch ---- */

enum { VALIDITY, VALUES, CHARACTERS, MOST_BUFFERS };

static void release_array(ssc_arrow_array *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    let_go(array->private_data);
}

static ssc_arrow_array new_array(shared *memory, size_t length, int64_t buffer_count)
{
    return (ssc_arrow_array){.length = (int64_t)length,
                             .n_buffers = buffer_count,
                             .buffers = SSC_NEW(memory->arena, const void *, MOST_BUFFERS),
                             .release = release_array,
                             .private_data = memory};
}

static void put_numbers(ssc_arena *arena, const ssc_table *table, size_t column,
                        const void **buffers)
{
    ssc_value *values = SSC_NEW(arena, ssc_value, table->count);
    for (size_t row = 0; row < table->count; row++)
        values[row] = ssc_table_value(table, row, column);
    buffers[VALUES] = values;
}

static void put_texts(ssc_arena *arena, const ssc_table *table, size_t column, const void **buffers)
{
    uint64_t *starts = SSC_NEW(arena, uint64_t, table->count + 1);
    for (size_t row = 0; row < table->count; row++) {
        const char *text = ssc_table_text(table, row, column);
        starts[row + 1] = starts[row] + (text ? strlen(text) : 0);
    }
    char *characters = SSC_NEW(arena, char, starts[table->count]);
    for (size_t row = 0; row < table->count; row++)
        if (starts[row + 1] > starts[row])
            memcpy(characters + starts[row], ssc_table_text(table, row, column),
                   starts[row + 1] - starts[row]);
    buffers[VALUES] = starts;
    buffers[CHARACTERS] = characters;
}

static ssc_arrow_array *make_column(shared *memory, const ssc_table *table, size_t column)
{
    bool is_text = ssc_table_column_type(table, column) == SSC_TEXT;
    ssc_arrow_array array = new_array(memory, table->count, is_text ? 3 : 2);
    uint8_t *is_known = SSC_NEW(memory->arena, uint8_t, (table->count + 7) / 8);
    for (size_t row = 0; row < table->count; row++) {
        if (ssc_table_is_null(table, row, column))
            array.null_count++;
        else
            is_known[row / 8] |= (uint8_t)(1U << row % 8);
    }
    array.buffers[VALIDITY] = is_known;
    (is_text ? put_texts : put_numbers)(memory->arena, table, column, array.buffers);
    return SSC_KEEP(memory->arena, array);
}

static ssc_status make_batch(void *context, ssc_error *error)
{
    (void)error;
    const making *job = context;
    size_t count = ssc_table_column_count(job->table);
    shared *memory = share(job->arena, count + 1);
    ssc_arrow_array batch = new_array(memory, job->table->count, 1);
    batch.n_children = (int64_t)count;
    batch.children = SSC_NEW(job->arena, ssc_arrow_array *, count);
    for (size_t i = 0; i < count; i++)
        batch.children[i] = make_column(memory, job->table, i);
    *(ssc_arrow_array *)job->out = batch;
    return SSC_OK;
}

/* ---- The stream ---- */

typedef struct {
    ssc_table *heading;    /* the table without its rows */
    ssc_arrow_array batch; /* until it is taken */
} contents;

static int get_schema(ssc_arrow_stream *stream, ssc_arrow_schema *out)
{
    const contents *held = stream->private_data;
    return make(make_schema, held->heading, out, NULL) == SSC_OK ? 0 : ENOMEM;
}

/* A batch that was moved already marks the end. */
static int get_next(ssc_arrow_stream *stream, ssc_arrow_array *out)
{
    contents *held = stream->private_data;
    *out = held->batch;
    held->batch = (ssc_arrow_array){0};
    return 0;
}

static const char *get_last_error(ssc_arrow_stream *stream)
{
    (void)stream;
    return "out of memory";
}

static void release_stream(ssc_arrow_stream *stream)
{
    contents *held = stream->private_data;
    if (held->batch.release)
        held->batch.release(&held->batch);
    ssc_table_free(held->heading);
    free(held);
    stream->release = NULL;
}

ssc_status ssc_table_to_arrow(const ssc_table *table, ssc_arrow_stream *stream, ssc_error *error)
{
    *stream = (ssc_arrow_stream){0};
    contents *held = calloc(1, sizeof *held);
    if (!held)
        return ssc_fail(error, SSC_ENOMEM, "out of memory");
    *stream = (ssc_arrow_stream){get_schema, get_next, get_last_error, release_stream, held};
    ssc_status status = ssc_table_copy(table, NULL, 0, &held->heading, error);
    if (status == SSC_OK)
        status = make(make_batch, table, &held->batch, error);
    if (status != SSC_OK)
        release_stream(stream);
    return status;
}
