/* Opening, closing and rendering a run. */
#include "api/run.h"

#include "analysis/chart/chart.h"
#include "command/command.h"
#include "load/workers.h"

typedef struct {
    ssc_task task;
    bool is_empty;
    const ssc_run *queried;        /* or NULL */
    const ssc_run *before, *after; /* likewise */
    ssc_run *run;
} opening;

static void let_go(void *run)
{
    ssc_run_close(run);
}

/* The run stays in memory as long as the arena does. */
static const ssc_task *hold(ssc_arena *arena, const ssc_run *run)
{
    ssc_run *held = (ssc_run *)run;
    held->holder_count++;
    ssc_arena_defer(arena, let_go, held);
    return &run->task;
}

static ssc_status open_guarded(void *context, ssc_error *error)
{
    opening *open = context;
    ssc_run *run = SSC_NEW(open->task.arena, ssc_run, 1);
    run->task = open->task;
    run->holder_count = 1;
    ssc_task_begin(&run->task);
    if (open->before) {
        run->task.compared[0] = hold(run->task.arena, open->before);
        run->task.compared[1] = hold(run->task.arena, open->after);
    }
    if (open->queried)
        SSC_TRY(ssc_query_task(&run->task, &open->queried->task, error));
    else if (!open->is_empty)
        SSC_TRY(ssc_task_run(&run->task, error));
    ssc_task_conclude(&run->task);
    open->run = run;
    return SSC_OK;
}

static ssc_status open_run(opening open, ssc_run **run, ssc_error *error)
{
    const ssc_options defaults = SSC_DEFAULT_OPTIONS;
    if (!open.task.options)
        open.task.options = &defaults;
    open.task.arena = ssc_arena_new();
    ssc_status status = ssc_guard(open.task.arena, open_guarded, &open, error);
    if (status == SSC_ENOMEM && open.task.arena)
        ssc_explain_refusal(open.task.arena, error);
    if (status != SSC_OK)
        ssc_arena_free(open.task.arena);
    *run = open.run;
    return status;
}

ssc_status ssc_run_command(const char *command, const char *const *operands, size_t operand_count,
                           const ssc_options *options, ssc_run **run, ssc_error *error)
{
    *run = NULL;
    opening open = {
        .task = {.operands = operands, .operand_count = operand_count, .options = options}};
    SSC_TRY(ssc_find_command(command, &open.task.command, error));
    return open_run(open, run, error);
}

ssc_status ssc_run_open(const char *const *paths, size_t path_count, const ssc_options *options,
                        ssc_run **run, ssc_error *error)
{
    return ssc_run_command("summary", paths, path_count, options, run, error);
}

ssc_status ssc_run_open_empty(ssc_run **run, ssc_error *error)
{
    return open_run((opening){.task.command = ssc_commands[0], .is_empty = true}, run, error);
}

ssc_status ssc_run_query(const ssc_run *run, const char *query, const ssc_options *options,
                         ssc_run **answer, ssc_error *error)
{
    *answer = NULL;
    if (!run || !query)
        return ssc_fail(error, SSC_EUSAGE, "a query needs a run and its text");
    ssc_task task = {
        .operands = &query, .operand_count = 1, .options = options, .command = &ssc_sql_command};
    return open_run((opening){.task = task, .queried = run}, answer, error);
}

ssc_status ssc_run_diff(const ssc_run *before, const ssc_run *after, const ssc_options *options,
                        ssc_run **change, ssc_error *error)
{
    *change = NULL;
    if (!before || !after || !before->task.input || !after->task.input)
        return ssc_fail(error, SSC_EUSAGE, "diff needs two runs that each read one job's profiles");
    const char *inputs[] = {before->task.input, after->task.input};
    ssc_task task = {inputs, SSC_COUNT(inputs), options, .command = &ssc_diff_command};
    return open_run((opening){task, .before = before, .after = after}, change, error);
}

void ssc_run_close(ssc_run *run)
{
    if (run && --run->holder_count == 0)
        ssc_arena_free(run->task.arena);
}

bool ssc_run_tripped_gate(const ssc_run *run)
{
    return run->task.gate.is_tripped || ssc_run_check_gate(run, NULL) != SSC_OK;
}

ssc_status ssc_run_check_gate(const ssc_run *run, ssc_error *error)
{
    return ssc_gate_check(&run->task.gate, error);
}

const ssc_table *ssc_run_table(const ssc_run *run, const char *name)
{
    return ssc_tables_find(run->task.result->tables, name);
}

typedef struct {
    ssc_arena *arena;
    const ssc_run *run;
    const ssc_view *view;
    ssc_write_fn *write;
    void *context;
} rendering;

static ssc_status render_guarded(void *context, ssc_error *error)
{
    const rendering *job = context;
    const ssc_command *command = job->run->task.command;
    if (job->view->command)
        SSC_TRY(ssc_find_command(job->view->command, &command, error));
    const ssc_analysis *result = job->run->task.result;
    bool is_html = ssc_same_text(job->view->format, "html");
    ssc_page page = {.all = is_html ? ssc_tables_for_page(job->arena, result) : result->tables,
                     .command = command->name,
                     .contents = &command->contents};
    return ssc_render_view(job->arena, page, job->view, job->write, job->context, error);
}

ssc_status ssc_render(const ssc_run *run, const ssc_view *view, ssc_write_fn *write, void *context,
                      ssc_error *error)
{
    if (view->struct_size != sizeof *view)
        return ssc_fail(error, SSC_EUSAGE, "ssc_view.struct_size is not that of any known version");
    rendering job = {ssc_arena_new(), run, view, write, context};
    ssc_status status = ssc_guard(job.arena, render_guarded, &job, error);
    ssc_arena_free(job.arena);
    return status;
}

const char *ssc_version(void)
{
#ifdef SSC_HAVE_ISAL
    return SSC_VERSION " (gzip: ISA-L)";
#else
    return SSC_VERSION " (gzip: zlib)";
#endif
}
