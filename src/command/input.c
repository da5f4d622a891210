#include "command/input_summary.h"
#include "render/screens/screens.h"

static ssc_status run_input(ssc_task *task, ssc_error *error)
{
    ssc_setting folder = ssc_asked(task, "minddata-summary");
    if (folder.value && !*folder.value)
        return ssc_reject(folder, "a folder", error);
    SSC_TRY(ssc_analyse_operands(task, error));
    return folder.value ? ssc_write_minddata_summaries(task, folder.value, error) : SSC_OK;
}

static const ssc_option options[] = {
    {"minddata-summary", "DIR", "write MindSpore's summary of each device there, as JSON and CSV",
     SSC_OPTIONAL},
    {0},
};

const ssc_command ssc_input_command = {
    .name = "input",
    .operands = "PATH...",
    .purpose = "the stages of the input pipeline, its bottleneck, and what to change",
    .examples = "stepscope input traces/\n"
                "stepscope input profiler/ --minddata-summary summaries/\n"
                "stepscope input traces/ --fail-on input_bottleneck\n",
    .options = options,
    .reads_profiles = true,
    .contents = {.shown = {"input_stages", "input_pipelines"},
                 .put_text = ssc_put_input,
                 .say_no_findings = ssc_say_nothing_found},
    .run = run_input,
};
