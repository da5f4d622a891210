#include "analysis/validation/validation.h"
#include "command/command.h"
#include "command/planner/plan.h"
#include "render/screens/screens.h"

static ssc_status read_runs(ssc_task *task, const char *path, ssc_runs *runs, ssc_error *error)
{
    return ssc_read_runs(task->arena, path, &task->result->job->notes, runs, error);
}

static ssc_status read_measured(ssc_task *task, size_t operand, ssc_runs *runs, ssc_error *error)
{
    SSC_TRY(read_runs(task, task->operands[operand], runs, error));
    if (!runs->has_time)
        return ssc_fail(error, SSC_EINPUT, "%s: the header has no column time%s", runs->path,
                        runs->has_total ? "; if its TOTAL is an estimate, give it as --estimates"
                                        : ", for the measured step time");
    return SSC_OK;
}

static ssc_status match_file(ssc_task *task, size_t operand, const ssc_runs *measured,
                             ssc_runs *estimated, ssc_trial *trial, ssc_error *error)
{
    /* One file for all is read once, for it may be a pipe. */
    if (operand < ssc_all_given(task, "estimates").count)
        SSC_TRY(read_runs(task, ssc_asked_of(task, "estimates", operand).value, estimated, error));
    return ssc_match_estimates(task->result, measured, estimated, trial, error);
}

static ssc_status use_own_model(ssc_task *task, size_t operand, const ssc_runs *measured,
                                ssc_trial *trial, ssc_error *error)
{
    ssc_predictor *predictor;
    SSC_TRY(ssc_predictor_open(task->arena, ssc_asked_of(task, "models", operand).value,
                               ssc_asked_of(task, "calibration", operand).value,
                               &task->result->job->notes, &predictor, error));
    return ssc_make_estimates(task->result, measured, predictor,
                              ssc_asked_of(task, "device", operand).value, trial, error);
}

static ssc_status check_usage(const ssc_task *task, ssc_error *error)
{
    if (task->operand_count == 0)
        return ssc_fail(error, SSC_EUSAGE, "validate needs a CSV of measured runs");
    if (!ssc_given(task, "models") == !ssc_given(task, "estimates"))
        return ssc_fail(error, SSC_EUSAGE, "validate needs either --estimates CSV or --models DIR");
    if ((ssc_given(task, "calibration") || ssc_given(task, "device")) && !ssc_given(task, "models"))
        return ssc_fail(error, SSC_EUSAGE, "--calibration and --device go with --models");
    return SSC_OK;
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    SSC_TRY(check_usage(task, error));
    ssc_runs estimated = {0};
    for (size_t i = 0; i < task->operand_count; i++) {
        ssc_runs measured;
        ssc_trial trial;
        SSC_TRY(read_measured(task, i, &measured, error));
        SSC_TRY(ssc_given(task, "models")
                    ? use_own_model(task, i, &measured, &trial, error)
                    : match_file(task, i, &measured, &estimated, &trial, error));
        SSC_TRY(ssc_judge(task->result, &trial, error));
    }
    if (task->operand_count > 1)
        ssc_average_validation(task->result);
    const char *earlier = ssc_given(task, "against");
    if (earlier)
        SSC_TRY(ssc_compare_validation(task->result, earlier, error));
    const char *page = ssc_given(task, "output");
    return page ? ssc_write_page(task, page, error) : SSC_OK;
}

static const ssc_option options[] = {
    {"estimates", "CSV", "any model's estimates; once, or once for each measured file",
     SSC_PER_OPERAND},
    {"models", "DIR", "check the built-in model; DIR has each NAME.json; once, or per file",
     SSC_PER_OPERAND},
    {"calibration", "FILE", "constants that calibrate wrote; once, or once per file",
     SSC_PER_OPERAND},
    {"device", "NAME", "a built-in device or a FILE.json, for all rows; once, or once per file",
     SSC_PER_OPERAND},
    {"against", "FILE", "an earlier result, in JSON; shows what changed", SSC_OPTIONAL},
    SSC_PAGE_OPTION,
    {0},
};

const ssc_command ssc_validate_command = {
    .name = "validate",
    .operands = "MEASURED.csv...",
    .purpose = "how well a cost model predicts measured runs",
    .examples = "stepscope validate runs.csv --estimates debug.csv --plot runs.png\n"
                "stepscope validate runs.csv --models models/ --format json > before.json\n"
                "stepscope validate runs.csv --models models/ --calibration fit.json "
                "--against before.json\n",
    .options = options,
    .writes = {{"output", &ssc_page_file}},
    .contents = {.shown = {"validation", "validation_memory", "validation_changes"},
                 .also_in_json = {"validation_groups", "validation_rows"},
                 .put_text = ssc_put_validation},
    .run = run,
};
