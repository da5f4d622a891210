/* What all commands do before and after their own work, and the services that they share. */
#include "command/command.h"
#include "load/load.h"
#include "load/workers.h"

/* A run outlives its options, and may read its files again. */
static ssc_settings keep_settings(ssc_arena *arena, const ssc_settings *given)
{
    ssc_settings kept = *given;
    kept.step_marker = ssc_keep(arena, given->step_marker);
    kept.rules = (ssc_rule_list){0};
    SSC_EACH(rule, given->rules) {
        *SSC_PUSH(arena, kept.rules) = *rule;
        SSC_LAST(kept.rules).pattern = ssc_keep(arena, rule->pattern);
    }
    return kept;
}

void ssc_task_begin(ssc_task *task)
{
    const ssc_options *options = task->options;
    task->settings = keep_settings(task->arena, &options->settings);
    task->thresholds = options->thresholds;
    task->result = ssc_task_new_analysis(task);
}

static ssc_status check_outputs(const ssc_task *task, ssc_error *error)
{
    const ssc_written_file *files = task->command->writes;
    for (size_t i = 0; i < SSC_COUNT(task->command->writes) && files[i].option; i++) {
        const char *path = ssc_given(task, files[i].option);
        if (path)
            SSC_TRY(ssc_sink_check(task->arena, path, files[i].kind, error));
    }
    return SSC_OK;
}

static ssc_status check_interrupt(const ssc_task *task, ssc_error *error)
{
    return task->options->is_interrupted ? ssc_fail(error, SSC_EINTERRUPTED, "interrupted")
                                         : SSC_OK;
}

ssc_status ssc_task_run(ssc_task *task, ssc_error *error)
{
    SSC_TRY(ssc_check_options(task, error));
    SSC_TRY(check_outputs(task, error));
    if (task->command->reads_profiles)
        ssc_set_budget(task->arena, &task->settings);
    task->settings.is_interrupted = &task->options->is_interrupted;
    SSC_TRY(task->command->run(task, error));
    ssc_task_conclude(task); /* it may run out of memory, and then no file must appear */
    SSC_TRY(check_interrupt(task, error));
    ssc_gate_judge(&task->gate, task->options, task->result);
    SSC_EACH(sink, task->outputs)
        SSC_TRY(ssc_sink_finish(*sink, error));
    task->settings.is_interrupted = NULL;
    task->settings.on_progress = NULL;
    return SSC_OK;
}

void ssc_task_conclude(ssc_task *task)
{
    if (task->result->tables->commands.count)
        return;
    ssc_conclude(task->result);
    ssc_describe_commands(task->result->tables);
}

ssc_analysis *ssc_task_new_analysis(ssc_task *task)
{
    return ssc_analysis_new(task->arena, &task->settings, &task->thresholds, task->options->by);
}

ssc_status ssc_task_analyse(ssc_task *task, ssc_analysis *analysis, const char *const *paths,
                            size_t path_count, ssc_error *error)
{
    if (path_count == 0)
        return ssc_fail(error, SSC_EUSAGE, "no file or folder was given");
    SSC_TRY(ssc_load_job(analysis->job, paths, path_count, error));
    ssc_analyse(analysis);
    ssc_gate_review(&task->gate, analysis->job);
    task->input = path_count == 1
                      ? ssc_keep(task->arena, paths[0])
                      : ssc_format(task->arena, "%s and %zu more", paths[0], path_count - 1);
    return check_interrupt(task, error);
}

/* Without the rows that a task adds as it ends, since the borrower will add its own. */
static void borrow_tables(ssc_tables *tables, const ssc_tables *lent)
{
    const bool is_added_last[SSC_TABLE_COUNT] = {
        [SSC_TABLE_findings] = true,   [SSC_TABLE_diagnostics] = true,
        [SSC_TABLE_thresholds] = true, [SSC_TABLE_columns] = true,
        [SSC_TABLE_colors] = true,     [SSC_TABLE_commands] = true,
        [SSC_TABLE_options] = true,    [SSC_TABLE_report] = true,
        [SSC_TABLE_result] = true,     [SSC_TABLE_step_overview] = true};
    for (size_t i = 0; i < SSC_TABLE_COUNT; i++)
        for (size_t row = 0; !is_added_last[i] && row < lent->all[i].count; row++)
            ssc_table_add(&tables->all[i], ssc_row_or_blank(&lent->all[i], row));
}

void ssc_task_borrow(ssc_task *task, ssc_analysis *analysis, const ssc_task *finished)
{
    const ssc_analysis *lent = finished->result, empty = *analysis;
    *analysis = *lent;
    analysis->arena = task->arena;
    analysis->thresholds = empty.thresholds;

    analysis->tables = empty.tables;
    borrow_tables(analysis->tables, lent->tables);
    analysis->findings = empty.findings;
    SSC_EACH(finding, lent->findings)
        *SSC_PUSH(task->arena, analysis->findings) = *finding;

    ssc_job *job = analysis->job = empty.job;
    *job = *lent->job;
    job->arena = task->arena;
    job->notes = (ssc_notes){.arena = task->arena};
    SSC_EACH(entry, lent->job->notes.entries)
        *SSC_PUSH(task->arena, job->notes.entries) = *entry;
    ssc_gate_review(&task->gate, job);
}

ssc_status ssc_analyse_operands(ssc_task *task, ssc_error *error)
{
    return ssc_task_analyse(task, task->result, task->operands, task->operand_count, error);
}

ssc_status ssc_task_create(ssc_task *task, const char *path, const ssc_file_kind *kind,
                           ssc_sink **sink, ssc_error *error)
{
    SSC_EACH(other, task->outputs)
        if (ssc_sink_has_draft(*other) && strcmp(ssc_sink_name(*other), path) == 0)
            return ssc_fail(error, SSC_EUSAGE, "%s: two outputs cannot share one file", path);
    SSC_TRY(ssc_sink_open(task->arena, path, kind, sink, error));
    *SSC_PUSH(task->arena, task->outputs) = *sink;
    return SSC_OK;
}
