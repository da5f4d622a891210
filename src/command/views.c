/* The commands that only choose among the tables of a run. */
#include "command/command.h"
#include "render/screens/screens.h"

const ssc_command ssc_summary_command = {
    .name = "summary",
    .operands = "PATH...",
    .purpose = "one screen: step time, where it goes, what to fix first",
    .examples = "stepscope traces/\n"
                "stepscope traces/ --step-marker 'train_step*'\n"
                "stepscope traces/ --format json --table steps\n",
    .reads_profiles = true,
    .contents =
        {.shown = {"step_stats", "run", "rank_time"},
         .also_in_json = {"ranks",          "steps",         "alignment",       "device_time",
                          "idle",           "groups",        "input_pipelines", "input_stages",
                          "job_phases",     "utilization",   "metrics",         "counters",
                          "metric_reports", "what_if",       "usual_step",      "mfu",
                          "serving",        "serving_steps", "memory",          "memory_holders",
                          "hangs",          "hang_chain",    "flight_records"},
         .put_text = ssc_put_summary,
         .say_no_findings = ssc_say_where_to_look},
    .run = ssc_analyse_operands,
};

const ssc_command ssc_steps_command = {
    .name = "steps",
    .operands = "PATH...",
    .purpose = "step statistics, and every step of every rank",
    .examples = "stepscope steps traces/\n"
                "stepscope steps traces/ --by rank\n"
                "stepscope steps traces/ --format csv --table steps > steps.csv\n",
    .reads_profiles = true,
    .contents = {.shown = {"step_stats", "steps", "alignment"},
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_operands,
};

const ssc_command ssc_kernels_command = {
    .name = "kernels",
    .operands = "PATH...",
    .purpose = "device time by kernel and operator; why the device was idle",
    .examples = "stepscope kernels traces/\n"
                "stepscope kernels rank0.json.gz --table operators\n"
                "stepscope kernels traces/ --rules my-kernels.json\n",
    .reads_profiles = true,
    .contents = {.shown = {"kernels", "operators", "device_time", "idle", "launches"},
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_operands,
};

const ssc_command ssc_comm_command = {
    .name = "comm",
    .operands = "PATH...",
    .purpose = "process groups, collectives, wait and transfer time, bandwidth",
    .examples = "stepscope comm traces/\n"
                "stepscope comm traces/ --layout tp=4,pp=2\n",
    .reads_profiles = true,
    .contents = {.shown = {"collectives", "groups", "pipeline"},
                 .also_in_json = {"ranks"},
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_operands,
};

const ssc_command ssc_stragglers_command = {
    .name = "stragglers",
    .operands = "PATH...",
    .purpose = "which ranks make the others wait, why, and at what cost",
    .examples = "stepscope stragglers traces/\n"
                "stepscope stragglers traces/ --set slow_rank=0.02\n"
                "stepscope stragglers traces/ --fail-on slow_rank\n",
    .reads_profiles = true,
    .contents = {.shown = {"rank_time", "waits", "ranks"},
                 .also_in_json = {"groups"},
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_operands,
};

const ssc_command ssc_hangs_command = {
    .name = "hangs",
    .operands = "PATH...",
    .purpose = "which rank stopped or diverged, at which call, and who only waited",
    .examples = "stepscope hangs dumps/\n"
                "stepscope hangs dumps/ --fail-on hang\n"
                "stepscope hangs dumps/ --format csv\n",
    .reads_profiles = true,
    .contents = {.shown = {"hangs", "hang_chain", "flight_records"},
                 .also_in_json = {"groups"},
                 .put_text = ssc_put_hangs,
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_operands,
};

const ssc_command ssc_system_command = {
    .name = "system",
    .operands = "PATH...",
    .purpose = "CPU, GPU, memory and I/O use; job phases",
    .examples = "stepscope system profiler-output/\n"
                "stepscope system profiler-output/ --set patience=100 --set window=50\n"
                "stepscope system profiler-output/ --format csv --table utilization_by_phase\n",
    .reads_profiles = true,
    .contents = {.shown = {"utilization", "system_run", "job_phases", "phase_intervals",
                           "utilization_by_phase", "device_usage", "dataloader", "system_rules"},
                 .also_in_json = {"utilization_history", "load_distances", "framework_time",
                                  "dataloader_outliers"},
                 .put_text = ssc_put_system,
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_operands,
};
