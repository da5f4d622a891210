#include "command/command.h"
#include "io/folder.h"
#include "planner/cost/transformer.h"
#include "render/screens/screens.h"

static ssc_status read_model(ssc_task *task, ssc_error *error)
{
    static const char *const dtypes[SSC_DTYPE_COUNT] = {
        [SSC_DTYPE_FP32] = "fp32", [SSC_DTYPE_TF32] = "tf32", [SSC_DTYPE_FP16] = "fp16",
        [SSC_DTYPE_BF16] = "bf16", [SSC_DTYPE_FP8] = "fp8",   [SSC_DTYPE_FP4] = "fp4"};
    const char *path = ssc_given(task, "model");
    int64_t batch = 0, length = 0;
    int dtype = SSC_DTYPE_BF16;
    SSC_TRY(ssc_read_whole(ssc_asked(task, "global-batch"), 1, SSC_MOST_TOKENS, &batch, error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "seq-len"), 1, SSC_MOST_TOKENS, &length, error));
    SSC_TRY(ssc_read_choice(ssc_asked(task, "precision"), dtypes, SSC_DTYPE_COUNT, &dtype, error));
    if (!path && !batch && !length && !ssc_given(task, "precision"))
        return SSC_OK;
    if (!path || !batch || !length)
        return ssc_fail(
            error, SSC_EUSAGE,
            "--model, --global-batch and --seq-len need each other, and --precision needs them");
    const char *inside = ssc_format(task->arena, "%s/config.json", path);
    ssc_transformer model;
    SSC_TRY(ssc_read_config(task->arena, ssc_is_regular_file(inside) ? inside : path,
                            &task->result->job->notes, &model, error));
    task->result->stated.training_flops =
        ssc_training_flops(&model, length) * (double)(batch * length);
    task->result->stated.dtype = (ssc_dtype)dtype;
    return SSC_OK;
}

ssc_status ssc_analyse_stated_job(ssc_task *task, ssc_error *error)
{
    const char *name = ssc_given(task, "device");
    if (name) {
        ssc_device *device = SSC_NEW(task->arena, ssc_device, 1);
        SSC_TRY(ssc_find_device(task->arena, name, device, error));
        task->result->stated.device = device;
    }
    SSC_TRY(read_model(task, error));
    task->result->stated.shows_operators = true;
    return ssc_analyse_operands(task, error);
}

static const ssc_option options[] = {SSC_STATED_JOB_OPTIONS, {0}};

const ssc_command ssc_roofline_command = {
    .name = "roofline",
    .operands = "PATH...",
    .purpose = "MFU, and each operator and shape against the device's limits",
    .examples = "stepscope roofline traces/\n"
                "stepscope roofline traces/ --device H100 --table roofline --format csv\n"
                "stepscope roofline traces/ --device H100 --model config.json --global-batch 64 "
                "--seq-len 4096\n",
    .options = options,
    .reads_profiles = true,
    .contents = {.shown = {"roofline", "mfu", "peak_account", "serving"},
                 .also_in_json = {"passes", "serving_steps"},
                 .put_text = ssc_put_roofline,
                 .say_no_findings = ssc_say_nothing_found},
    .run = ssc_analyse_stated_job,
};
