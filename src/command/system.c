#include "command/command.h"
#include "render/screens/screens.h"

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
