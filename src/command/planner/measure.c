#include "analysis/validation/validation.h"
#include "command/planner/plan.h"

static const ssc_option options[] = {
    {"output", "FILE", "also add the rows to this CSV", SSC_OPTIONAL},
    {"model", "NAME", "the model's name; give each option once, or once per PATH", SSC_PER_OPERAND},
    {"device", "NAME", "the device's name, overriding the profile", SSC_PER_OPERAND},
    {"gpus-per-node", "N", "devices that share fast links", SSC_PER_OPERAND},
    {"global-batch", "N", "sequences in a step", SSC_PER_OPERAND},
    {"seq-len", "N", "tokens in a sequence", SSC_PER_OPERAND},
    {"mbs", "N", "sequences in a micro-batch", SSC_PER_OPERAND},
    {"mbn", "N", "micro-batches in a step", SSC_PER_OPERAND},
    {"vpp", "N", "chunks in a pipeline stage", SSC_PER_OPERAND},
    {"zero", "STAGE", "0 to 3; FSDP is 3", SSC_PER_OPERAND},
    {"sp", "0|1", "sequence parallelism", SSC_PER_OPERAND},
    {"flash", "0|1", "flash attention", SSC_PER_OPERAND},
    {"recompute", "MODE", "none, selective or full", SSC_PER_OPERAND},
    {"precision", "TYPE", "bf16, fp16, fp8 or fp4", SSC_PER_OPERAND},
    {"variant", "NAME", "a label for the kernels or software release", SSC_PER_OPERAND},
    {"group", "NAME", "a label shared by alternative layouts of one job", SSC_PER_OPERAND},
    {0},
};

static const char *name_of(const ssc_task *task, const char *option, size_t operand)
{
    return ssc_keep(task->arena, ssc_asked_of(task, option, operand).value);
}

static ssc_status read_word(ssc_setting asked, const char *const *words, size_t count,
                            int64_t *value, ssc_error *error)
{
    int choice = -1;
    SSC_TRY(ssc_read_choice(asked, words, count, &choice, error));
    *value = choice < 0 ? SSC_UNKNOWN : choice;
    return SSC_OK;
}

static ssc_status read_stated(const ssc_task *task, size_t operand, ssc_measured_run *run,
                              ssc_error *error)
{
    *run = ssc_unknown_run();
    run->model = name_of(task, "model", operand);
    run->device = name_of(task, "device", operand);
    run->group = name_of(task, "group", operand);
    run->workload.variant = name_of(task, "variant", operand);
    const struct {
        const char *name;
        int64_t least, most, *value;
    } numbers[] = {
        {"gpus-per-node", 1, SSC_MOST_DEGREE, &run->workload.gpus_per_node},
        {"global-batch", 1, SSC_MOST_TOKENS, &run->workload.global_batch},
        {"seq-len", 1, SSC_MOST_TOKENS, &run->workload.seq_len},
        {"flash", 0, 1, &run->workload.flash},
        {"mbs", 1, SSC_MOST_TOKENS, &run->layout.mbs},
        {"mbn", 1, SSC_MOST_TOKENS, &run->layout.mbn},
        {"vpp", 1, SSC_MOST_DEGREE, &run->layout.vpp},
        {"zero", 0, 3, &run->layout.zero},
        {"sp", 0, 1, &run->layout.sp},
    };
    for (size_t i = 0; i < SSC_COUNT(numbers); i++)
        SSC_TRY(ssc_read_whole(ssc_asked_of(task, numbers[i].name, operand), numbers[i].least,
                               numbers[i].most, numbers[i].value, error));
    SSC_TRY(read_word(ssc_asked_of(task, "recompute", operand), ssc_recompute_names,
                      SSC_RECOMPUTE_COUNT, &run->layout.recompute, error));
    return read_word(ssc_asked_of(task, "precision", operand), ssc_precision_names,
                     SSC_PRECISION_COUNT, &run->workload.precision, error);
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    if (task->operand_count == 0)
        return ssc_fail(error, SSC_EUSAGE, "no file or folder was given");
    /* A mistyped option is found now, not after minutes of reading. */
    ssc_measured_run *stated = SSC_NEW(task->arena, ssc_measured_run, task->operand_count);
    for (size_t i = 0; i < task->operand_count; i++)
        SSC_TRY(read_stated(task, i, &stated[i], error));
    for (size_t i = 0; i < task->operand_count; i++) {
        ssc_analysis *profiled = ssc_task_new_analysis(task);
        SSC_TRY(ssc_task_analyse(task, profiled, &task->operands[i], 1, error));
        SSC_TRY(ssc_measure_run(task->result, profiled, task->operands[i], stated[i], error));
        ssc_gate_judge(&task->gate, task->options, profiled);
    }
    const char *path = ssc_given(task, "output");
    return path ? ssc_add_measured_rows(task, path, error) : SSC_OK;
}

const ssc_command ssc_measure_command = {
    .name = "measure",
    .operands = "PATH...",
    .purpose = "a row of measurements for each profiled run, to calibrate or validate with",
    .examples = "stepscope measure traces/\n"
                "stepscope measure tp2/ tp4/ --model llama3-8b --global-batch 64 --seq-len 8192 "
                "-o measured.csv\n"
                "stepscope measure tp2/ tp4/ --mbs 1 --mbs 2 -o measured.csv\n",
    .options = options,
    .reads_profiles = true,
    .writes = {{"output", &ssc_measured_file}},
    .contents = {.shown = {"measured"}},
    .run = run,
};
