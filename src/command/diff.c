#include "analysis/diff/diff.h"
#include "command/command.h"
#include "render/screens/screens.h"

static ssc_status read_limit(const ssc_task *task, const char *option, double *percent,
                             ssc_error *error)
{
    ssc_setting asked = ssc_asked(task, option), number = asked;
    ssc_str digits = ssc_str_of(asked.value ? asked.value : "");
    if (ssc_str_drop_end(&digits, "%"))
        number.value = ssc_copy_text(task->arena, digits);
    if (ssc_read_real(number, percent, NULL) != SSC_OK)
        return ssc_reject(asked, "a percentage such as 5 or 2.5", error);
    return SSC_OK;
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    if (task->operand_count != SSC_SIDE_COUNT)
        return ssc_fail(error, SSC_EUSAGE, "diff needs two files or folders: BEFORE and AFTER");
    double time_percent = NAN, memory_percent = NAN;
    SSC_TRY(read_limit(task, "max-regression", &time_percent, error));
    SSC_TRY(read_limit(task, "max-memory-growth", &memory_percent, error));
    ssc_diff diff = {{ssc_task_new_analysis(task), task->result},
                     {task->operands[SSC_BEFORE], task->operands[SSC_AFTER]},
                     task->result->tables};
    for (ssc_side side = 0; side < SSC_SIDE_COUNT; side++) {
        if (task->compared[side])
            ssc_task_borrow(task, diff.runs[side], task->compared[side]);
        else
            SSC_TRY(ssc_task_analyse(task, diff.runs[side], &diff.paths[side], 1, error));
    }
    task->input = NULL;
    ssc_compare_runs(&diff);
    task->gate.is_set = !isnan(time_percent) || !isnan(memory_percent);
    /* Snapshots have nothing else that could regress. */
    if (diff.tables->diff_memory.count && !diff.runs[SSC_BEFORE]->job->ranks.count &&
        !task->result->job->ranks.count)
        memory_percent = isnan(memory_percent) ? time_percent : memory_percent;
    else if (!isnan(time_percent))
        SSC_TRY(ssc_judge_regression(&diff, time_percent / 100, &task->gate.is_tripped, error));
    if (!isnan(memory_percent))
        SSC_TRY(
            ssc_judge_memory_growth(&diff, memory_percent / 100, &task->gate.is_tripped, error));
    const char *page = ssc_given(task, "output");
    return page ? ssc_write_page(task, page, error) : SSC_OK;
}

static const ssc_option options[] = {
    {"max-regression", "PCT", "exit with 3 if a step got more than PCT % slower", SSC_OPTIONAL},
    {"max-memory-growth", "PCT", "exit with 3 if peak memory grew by more than PCT %",
     SSC_OPTIONAL},
    SSC_PAGE_OPTION,
    {0},
};

const ssc_command ssc_diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .purpose = "what changed between two runs",
    .examples = "stepscope diff before/ after/\n"
                "stepscope diff before/ after/ --max-regression 5 --format markdown\n"
                "stepscope diff before/ after/ --table diff_items\n",
    .options = options,
    .reads_profiles = true,
    .writes = {{"output", &ssc_page_file}},
    .contents = {.shown = {"diff", "diff_items", "diff_memory", "diff_metrics", "diff_runs"},
                 .put_text = ssc_put_diff_text,
                 .put_markdown = ssc_put_diff_markdown},
    .run = run,
};
