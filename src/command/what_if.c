/* what-if: the step time if something were fixed. The options make one more scenario, together. */
#include "analysis/replay/scenario.h"
#include "command/command.h"
#include "render/screens/screens.h"

#include <inttypes.h>

/* A slower network would take the replay past what its times can hold. */
static const double LEAST_FACTOR = 1e-6;

typedef struct {
    ssc_task *task;
    ssc_numbers ranks;
    bool lacks_input_wait;
    double network_speeds[SSC_AXIS_COUNT]; /* 0 where unchanged */
    ssc_text change;                       /* in words; empty if nothing is asked */
} request;

/* NAME=NUMBER. The name may hold an equals sign too, and the number may end in its unit. */
typedef struct {
    const char *name, *digits;
    double number; /* NAN unless the value has that form, with a number above 0 */
} assignment;

static assignment assignment_of(ssc_arena *arena, const char *value, const char *unit)
{
    const char *sign = strrchr(value, '=');
    if (!sign || sign == value)
        return (assignment){.number = NAN};
    ssc_str digits = ssc_str_of(sign + 1);
    ssc_str_drop_end(&digits, unit);
    assignment read = {.name = ssc_copy_text(arena, (ssc_str){value, (size_t)(sign - value)}),
                       .digits = ssc_copy_text(arena, ssc_str_trim(digits))};
    if (ssc_read_real((ssc_setting){"", read.digits}, &read.number, NULL) != SSC_OK ||
        read.number == 0)
        read.number = NAN;
    return read;
}

static ssc_status read_rank(request *asked, ssc_setting given, ssc_error *error)
{
    int64_t rank = 0;
    SSC_TRY(ssc_read_whole(given, 0, SSC_MOST_RANKS - 1, &rank, error));
    *SSC_PUSH(asked->task->arena, asked->ranks) = rank;
    ssc_text_add_item(&asked->change, "; ", "rank %" PRId64 " as fast as its peers", rank);
    return SSC_OK;
}

static ssc_status read_input(request *asked, ssc_setting given, ssc_error *error)
{
    (void)given;
    (void)error;
    asked->lacks_input_wait = true;
    ssc_text_add_item(&asked->change, "; ", "no wait for input");
    return SSC_OK;
}

static ssc_status read_network(request *asked, ssc_setting given, ssc_error *error)
{
    assignment speed = assignment_of(asked->task->arena, given.value, "x");
    const char *title = NULL;
    for (ssc_axis axis = 0; axis < SSC_AXIS_COUNT && speed.number >= LEAST_FACTOR; axis++) {
        bool is_named = axis && ssc_glob(ssc_axis_names[axis], speed.name);
        if (is_named || ssc_glob("all", speed.name)) {
            asked->network_speeds[axis] = speed.number;
            title = is_named ? ssc_axis_titles[axis] : "all";
        }
    }
    if (!title)
        return ssc_reject(given, "dp, tp, pp, cp, ep or all, and a factor from 1e-6, such as dp=2",
                          error);
    ssc_text_add_item(&asked->change, "; ", "%s transfers %s times as fast", title, speed.digits);
    return SSC_OK;
}

/* Only a worker sees single kernels, so the question goes with it to the files. */
static ssc_status read_kernels(request *asked, ssc_setting given, ssc_error *error)
{
    ssc_task *task = asked->task;
    assignment saving = assignment_of(task->arena, given.value, "%");
    if (!(saving.number <= 100))
        return ssc_reject(
            given, "a pattern, and a percentage above 0 and up to 100, such as '*gemm*=30'", error);
    *SSC_PUSH(task->arena, task->settings.speedups) =
        (ssc_speedup){saving.name, saving.number / 100};
    ssc_text_add_item(&asked->change, "; ", "%s%% less time in %s", saving.digits, saving.name);
    return SSC_OK;
}

static const ssc_option options[] = {
    {"fix-rank", "RANK", "what if this rank were as fast as its peers; repeatable", SSC_REPEATABLE},
    {"no-input-wait", NULL, "what if nothing waited for input", SSC_OPTIONAL},
    {"faster-network", "AXIS=FACTOR",
     "what if an axis's transfers, or all, were FACTOR times as fast; repeatable", SSC_PER_NAME},
    {"faster-kernels", "PATTERN=PCT",
     "what if the compute kernels that match took PCT% less time; repeatable", SSC_PER_NAME},
    {0},
};

static ssc_status read_request(request *asked, ssc_error *error)
{
    /* One for each of the options. */
    static ssc_status (*const readers[])(request *, ssc_setting, ssc_error *) = {
        read_rank, read_input, read_network, read_kernels};
    for (size_t i = 0; i < SSC_COUNT(readers); i++) {
        ssc_option_values values = ssc_all_given(asked->task, options[i].name);
        SSC_EACH(value, values)
            SSC_TRY(readers[i](asked, (ssc_setting){options[i].name, *value}, error));
    }
    return SSC_OK;
}

/* ---- Questions that the run cannot answer must not pass for changes that gain nothing ---- */

static bool has_match(const ssc_job *job, const char *pattern)
{
    SSC_EACH(rank, job->ranks) {
        const ssc_digest *digest = rank->digest;
        SSC_EACH(total, *(digest->has_device_work ? &digest->kernels : &digest->operators))
            if ((total->role == SSC_ROLE_COMPUTE || total->role == SSC_ROLE_BACKWARD) &&
                total->name && ssc_glob(pattern, total->name))
                return true;
    }
    return false;
}

static bool has_transfers(const ssc_replay *replay, const double *speeds)
{
    SSC_EACH(kind, replay->kinds)
        if (speeds[kind->axis] > 0)
            return true;
    return false;
}

static void warn_of_idle_changes(const request *asked)
{
    const ssc_analysis *analysis = asked->task->result;
    ssc_job *job = analysis->job;
    SSC_EACH(speedup, job->settings->speedups)
        ssc_warn(&job->notes, "no_kernel_matches", !has_match(job, speedup->pattern),
                 "no compute kernel has a whole name that matches '%s'; * stands for any text, and "
                 "`stepscope kernels` lists the names",
                 speedup->pattern);
    ssc_warn(
        &job->notes, "no_transfer_matches",
        ssc_given(asked->task, "faster-network") && analysis->replay->steps.count &&
            !has_transfers(analysis->replay, asked->network_speeds),
        "the run has no transfers of that axis; `stepscope comm` lists the groups, and --layout "
        "names their axes");
}

static ssc_status find_ranks(const request *asked, ssc_slowdowns *slowdowns, ssc_error *error)
{
    SSC_EACH(number, asked->ranks) {
        uint32_t rank = ssc_job_find_rank(asked->task->result->job, *number);
        if (rank == SSC_NONE)
            return ssc_fail(error, SSC_EUSAGE,
                            "--fix-rank %" PRId64 ": the profile has no such rank", *number);
        *SSC_PUSH(asked->task->arena, *slowdowns) = (ssc_slowdown){rank, SSC_NONE};
    }
    return SSC_OK;
}

static ssc_status answer(request *asked, ssc_error *error)
{
    ssc_slowdowns slowdowns = {0};
    SSC_TRY(find_ranks(asked, &slowdowns, error));
    warn_of_idle_changes(asked);
    ssc_scenario scenario = ssc_scenario_new(asked->task->result->replay);
    scenario.has_speedups = true;
    for (ssc_own own = 0; own < SSC_OWN_CAUSE_COUNT && slowdowns.count; own++)
        ssc_match_peers(&scenario, &slowdowns, own);
    if (asked->lacks_input_wait)
        ssc_remove_work(&scenario, SSC_WORK_INPUT);
    for (ssc_axis axis = 0; axis < SSC_AXIS_COUNT; axis++)
        if (asked->network_speeds[axis] > 0)
            ssc_scale_axis(&scenario, axis, 1 / asked->network_speeds[axis]);
    ssc_add_scenario(&scenario, "requested", ssc_text_string(&asked->change));
    return SSC_OK;
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    request asked = {.task = task, .change = {.arena = task->arena}};
    SSC_TRY(read_request(&asked, error));
    SSC_TRY(ssc_analyse_operands(task, error));
    const ssc_replay *replay = task->result->replay;
    const char *withheld = replay ? replay->withheld : "the profile has no steps";
    if (withheld)
        ssc_warn(&task->result->job->notes, "predictions_withheld", 1, "nothing is predicted: %s",
                 withheld);
    return replay && asked.change.count ? answer(&asked, error) : SSC_OK;
}

const ssc_command ssc_what_if_command = {
    .name = "what-if",
    .operands = "PATH...",
    .purpose = "the step time if something were fixed; the critical path",
    .examples = "stepscope what-if traces/\n"
                "stepscope what-if traces/ --fix-rank 3 --no-input-wait\n"
                "stepscope what-if traces/ --faster-network dp=2 --faster-kernels '*gemm*=30'\n",
    .options = options,
    .reads_profiles = true,
    .contents = {.shown = {"what_if", "critical_path", "critical_kernels"},
                 .put_text = ssc_put_what_if},
    .run = run,
};
