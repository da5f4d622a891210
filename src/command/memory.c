#include "command/command.h"
#include "render/screens/screens.h"

static ssc_status run(ssc_task *task, ssc_error *error)
{
    double gib = NAN;
    ssc_setting asked = ssc_asked(task, "capacity");
    if (ssc_read_real(asked, &gib, NULL) != SSC_OK || gib < 0.001 || gib > 1 << 19)
        return ssc_reject(asked, "a number of GiB, such as 80", error);
    task->result->stated.capacity_bytes = isnan(gib) ? 0 : (int64_t)(gib * (1 << 30));
    return ssc_analyse_operands(task, error);
}

static const ssc_option options[] = {
    {"capacity", "GIB", "the size of a device's memory, which a snapshot does not state",
     SSC_OPTIONAL},
    {0},
};

const ssc_command ssc_memory_command = {
    .name = "memory",
    .operands = "PATH...",
    .purpose = "peak memory, what holds it, leaks, and the cause of an OOM",
    .examples = "stepscope memory traces/\n"
                "stepscope memory traces/ --capacity 80 --fail-on memory_leak\n"
                "stepscope memory traces/ --table memory_holders --format csv\n",
    .options = options,
    .reads_profiles = true,
    .contents = {.shown = {"memory", "memory_holders", "memory_roles", "memory_modules"},
                 .put_text = ssc_put_memory,
                 .say_no_findings = ssc_say_nothing_found},
    .run = run,
};
