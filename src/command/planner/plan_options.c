#include "base/number.h"
#include "command/planner/plan.h"

enum { USUAL_TOP = 10000, MOST_TOP = 10000000 };

#define SETTING_OPTION(name, option, kind, meaning, ...) {option, "VALUE", meaning, SSC_OPTIONAL},

const ssc_option ssc_plan_options[] = {
    {"model", "CONFIG", "a Hugging Face config.json, or its folder", SSC_REQUIRED},
    {"gpus", "N", "total number of devices", SSC_REQUIRED},
    {"device", "NAME", "a built-in device such as H100, or a FILE.json", SSC_REQUIRED},
    {"global-batch", "N", "sequences in a step", SSC_REQUIRED},
    {"seq-len", "N", "tokens in a sequence", SSC_REQUIRED},
    {"gpus-per-node", "N", "devices that share fast links, if not the device's default",
     SSC_OPTIONAL},
    {"precision", "NAME", "bf16 (default), fp16, fp8 or fp4", SSC_OPTIONAL},
    {"flash", "0|1", "0 if attention materialises its scores (no flash attention)", SSC_OPTIONAL},
    SSC_CALIBRATION_OPTION,
    {"variant", "NAME", "the calibration's constants for these kernels", SSC_OPTIONAL},
    {"dp", "VALUES", "allow only these data-parallel degrees: 8, or 1,2,4, or 1-8", SSC_OPTIONAL},
    {"tp", "VALUES", "allowed tensor-parallel degrees, in the same form", SSC_OPTIONAL},
    {"pp", "VALUES", "pipeline stages", SSC_OPTIONAL},
    {"vpp", "VALUES", "chunks of layers in a stage", SSC_OPTIONAL},
    {"cp", "VALUES", "context-parallel degrees", SSC_OPTIONAL},
    {"ep", "VALUES", "expert-parallel degrees", SSC_OPTIONAL},
    {"etp", "VALUES", "ranks that split each routed expert", SSC_OPTIONAL},
    {"mbs", "VALUES", "sequences in a micro-batch", SSC_OPTIONAL},
    {"mbn", "VALUES", "micro-batches in a step", SSC_OPTIONAL},
    {"zero", "VALUES", "ZeRO stages, from 0 to 3", SSC_OPTIONAL},
    {"op", "VALUES", "ranks that ZeRO shards over", SSC_OPTIONAL},
    {"sp", "VALUES", "sequence parallelism, 0 or 1", SSC_OPTIONAL},
    {"recompute", "VALUES", "none, selective or full", SSC_OPTIONAL},
    {"top", "N", "keep this many layouts; 10000 by default", SSC_OPTIONAL},
    {"row", "N", "show the breakdown and flags of this row instead of the first", SSC_OPTIONAL},
    {"framework", "NAME", "megatron (default) or torchtitan: the framework to plan for",
     SSC_OPTIONAL},
    {"recipe", "NAME", "current (default), or plain to assume none of the settings below",
     SSC_OPTIONAL},
    SSC_SETTINGS(SETTING_OPTION) SSC_DEBUG_CSV_OPTION,
    SSC_PAGE_OPTION,
    {0},
};

typedef struct {
    const char *name;
    ssc_allowed *allowed;
    int64_t least, most;
    const char *const *words; /* for each value, if they have names */
} dimension;

/* SSC_UNKNOWN if it is none of the dimension's. */
static int64_t value_of(const dimension *of, ssc_str text)
{
    text = ssc_str_trim(text);
    for (int64_t value = of->least; of->words && value <= of->most; value++)
        if (ssc_str_is(text, of->words[value]))
            return value;
    for (size_t i = 0; i < text.size; i++)
        if (!ssc_is_digit(text.at[i]))
            return SSC_UNKNOWN;
    int64_t value = of->words ? SSC_UNKNOWN : ssc_parse_integer(text);
    return value >= of->least && value <= of->most ? value : SSC_UNKNOWN;
}

static bool read_values(ssc_arena *arena, const dimension *of, const char *text)
{
    do {
        size_t size = strcspn(text, ","), dash = strcspn(text, ",-");
        ssc_range range = {.least = value_of(of, (ssc_str){text, dash})};
        range.most =
            dash < size ? value_of(of, (ssc_str){text + dash + 1, size - dash - 1}) : range.least;
        if (range.least == SSC_UNKNOWN || range.most < range.least)
            return false;
        *SSC_PUSH(arena, *of->allowed) = range;
        text += size;
    } while (*text++);
    return true;
}

static ssc_status read_dimension(ssc_task *task, const dimension *of, ssc_error *error)
{
    const char *expected =
        of->words ? "none, selective or full, or several with commas between"
                  : ssc_format(task->arena,
                               "a number from %d to %d, a list with commas, or a range with a dash",
                               (int)of->least, (int)of->most);
    ssc_setting asked = ssc_asked(task, of->name);
    if (asked.value && !read_values(task->arena, of, asked.value))
        return ssc_reject(asked, expected, error);
    return SSC_OK;
}

static ssc_status read_limits(ssc_task *task, ssc_limits *limits, ssc_error *error)
{
    const dimension dimensions[] = {
        {"dp", &limits->dp, 1, SSC_MOST_DEGREE, NULL},
        {"tp", &limits->tp, 1, SSC_MOST_DEGREE, NULL},
        {"pp", &limits->pp, 1, SSC_MOST_DEGREE, NULL},
        {"vpp", &limits->vpp, 1, SSC_MOST_DEGREE, NULL},
        {"cp", &limits->cp, 1, SSC_MOST_DEGREE, NULL},
        {"ep", &limits->ep, 1, SSC_MOST_DEGREE, NULL},
        {"etp", &limits->etp, 1, SSC_MOST_DEGREE, NULL},
        {"mbs", &limits->mbs, 1, SSC_MOST_TOKENS, NULL},
        {"mbn", &limits->mbn, 1, SSC_MOST_TOKENS, NULL},
        {"zero", &limits->zero, 0, 3, NULL},
        {"op", &limits->op, 1, SSC_MOST_DEGREE, NULL},
        {"sp", &limits->sp, 0, 1, NULL},
        {"recompute", &limits->recompute, 0, SSC_RECOMPUTE_COUNT - 1, ssc_recompute_names},
    };
    for (size_t i = 0; i < SSC_COUNT(dimensions); i++)
        SSC_TRY(read_dimension(task, &dimensions[i], error));
    return SSC_OK;
}

static ssc_status read_workload(ssc_task *task, ssc_workload *work, ssc_error *error)
{
    *work = ssc_unknown_workload();
    work->flash = 1;
    work->variant = ssc_given(task, "variant");
    SSC_TRY(ssc_read_whole(ssc_asked(task, "gpus"), 1, SSC_MOST_DEGREE, &work->gpus, error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "gpus-per-node"), 1, SSC_MOST_DEGREE,
                           &work->gpus_per_node, error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "global-batch"), 1, SSC_MOST_TOKENS, &work->global_batch,
                           error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "seq-len"), 1, SSC_MOST_TOKENS, &work->seq_len, error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "flash"), 0, 1, &work->flash, error));
    ssc_setting precision = ssc_asked(task, "precision");
    work->precision = precision.value ? ssc_precision_named(precision.value) : SSC_BF16;
    return work->precision == SSC_UNKNOWN ? ssc_reject(precision, "bf16, fp16, fp8 or fp4", error)
                                          : SSC_OK;
}

static ssc_status read_tuning(ssc_task *task, ssc_tuning *tuning, ssc_error *error)
{
    *tuning = ssc_unknown_tuning();
    for (ssc_tuning_setting each = 0; each < SSC_SETTING_COUNT; each++) {
        ssc_setting asked = ssc_asked(task, ssc_setting_entries[each].option);
        if (asked.value &&
            (tuning->all[each] = ssc_parse_setting(each, asked.value)) == SSC_UNKNOWN)
            return ssc_reject(asked, ssc_say_setting_values(task->arena, each), error);
    }
    return SSC_OK;
}

ssc_status ssc_read_plan_options(ssc_task *task, ssc_plan_request *request, ssc_error *error)
{
    if (task->operand_count)
        return ssc_fail(error, SSC_EUSAGE, "plan takes only options, and not '%s'",
                        task->operands[0]);
    *request = (ssc_plan_request){.top = USUAL_TOP, .chosen_row = 1};
    SSC_TRY(read_tuning(task, &request->job.tuning, error));
    SSC_TRY(read_workload(task, &request->job.workload, error));
    SSC_TRY(read_limits(task, &request->limits, error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "top"), 1, MOST_TOP, &request->top, error));
    SSC_TRY(ssc_read_whole(ssc_asked(task, "row"), 1, request->top, &request->chosen_row, error));
    if (request->job.tuning.recompute_modules > 0 &&
        ssc_same_text(ssc_given(task, "recompute"), "none"))
        return ssc_fail(error, SSC_EUSAGE,
                        "--recompute none and --recompute-modules contradict each other");
    static const char *const recipes[] = {"current", "plain"};
    int framework = SSC_MEGATRON;
    SSC_TRY(ssc_read_choice(ssc_asked(task, "framework"), ssc_framework_names, SSC_FRAMEWORK_COUNT,
                            &framework, error));
    request->limits.framework = (ssc_framework)framework;
    return ssc_read_choice(ssc_asked(task, "recipe"), recipes, SSC_COUNT(recipes), &request->recipe,
                           error);
}
