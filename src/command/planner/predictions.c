#include "analysis/chart/chart.h"
#include "command/planner/plan.h"
#include "render/screens/screens.h"

enum { MOST_BARS = 20 };

static ssc_status write_debug_csv(ssc_task *task, const char *path, ssc_str text, ssc_error *error)
{
    ssc_sink *sink;
    SSC_TRY(ssc_task_create(task, path, &ssc_debug_csv_file, &sink, error));
    ssc_sink_write(sink, text.at, text.size);
    return ssc_sink_close(sink, error);
}

ssc_status ssc_read_cases(ssc_task *task, ssc_cases *cases, ssc_error *error)
{
    if (task->operand_count == 0)
        return ssc_fail(error, SSC_EUSAGE, "%s needs a CSV of runs", task->command->name);
    ssc_notes *notes = &task->result->job->notes;
    ssc_predictor *predictor;
    SSC_TRY(ssc_predictor_open(task->arena, ssc_given(task, "models"),
                               ssc_given(task, "calibration"), notes, &predictor, error));
    for (size_t i = 0; i < task->operand_count; i++) {
        ssc_runs runs;
        SSC_TRY(ssc_read_runs(task->arena, task->operands[i], notes, &runs, error));
        SSC_TRY(ssc_set_up_cases(predictor, &runs, ssc_given(task, "device"), cases, error));
    }
    notes->source = NULL;
    return SSC_OK;
}

static const char *name_among(const char *const *names, int64_t index)
{
    return index == SSC_UNKNOWN ? NULL : names[index];
}

/* Rounds the running sum, so that the parts add up to the time exactly. */
static void round_parts(ssc_estimate *estimate)
{
    double sum_ns = 0;
    for (size_t part = 0; part < SSC_COST_COUNT; part++) {
        double before_ns = round(sum_ns);
        sum_ns += estimate->parts_ns[part];
        estimate->parts_ns[part] = round(sum_ns) - before_ns;
    }
    estimate->time_ns = round(sum_ns);
}

#define CELL(name, option, kind, ...) .name = CELL_OF_##kind(name),
#define CELL_OF_NUMBER(name) run->tuning.name
#define CELL_OF_SWITCH CELL_OF_NUMBER
#define CELL_OF_WORD(name) ssc_say_setting(arena, SSC_SETTING_##name, run->tuning.name)
#define CELL_OF_SET CELL_OF_WORD

static void add_row(ssc_task *task, const ssc_case *each, const ssc_measured_run *run,
                    const ssc_estimate *estimate)
{
    ssc_arena *arena = task->arena;
    const char *problem = each->problem;
    static const char *const fits[] = {"fits", "tight", "no"};
    const ssc_workload *work = &run->workload;
    const ssc_layout *layout = &run->layout;
    const double *parts = estimate->parts_ns;
    double tokens = (double)work->global_batch * (double)work->seq_len;
    SSC_ADD(task->result->tables, predictions, .row = run->number, .model = run->model,
            .device = run->device, .gpus = work->gpus, .gpus_per_node = work->gpus_per_node,
            .global_batch = work->global_batch, .seq_len = work->seq_len,
            .precision = name_among(ssc_precision_names, work->precision), .flash = work->flash,
            .dp = layout->dp, .tp = layout->tp, .pp = layout->pp, .vpp = layout->vpp,
            .cp = layout->cp, .ep = layout->ep, .mbs = layout->mbs, .mbn = layout->mbn,
            .zero = layout->zero, .op = layout->op, .sp = layout->sp,
            .recompute = name_among(ssc_recompute_names, layout->recompute),
            .time_ns = ssc_rounded(estimate->time_ns),
            .forward_ns = ssc_rounded(parts[SSC_COST_FORWARD]),
            .backward_ns = ssc_rounded(parts[SSC_COST_BACKWARD]),
            .recompute_ns = ssc_rounded(parts[SSC_COST_RECOMPUTE]),
            .dp_comm_ns = ssc_rounded(parts[SSC_COST_DP]),
            .tp_comm_ns = ssc_rounded(parts[SSC_COST_TP]),
            .ep_comm_ns = ssc_rounded(parts[SSC_COST_EP]),
            .cp_comm_ns = ssc_rounded(parts[SSC_COST_CP]),
            .pp_comm_ns = ssc_rounded(parts[SSC_COST_PP]),
            .bubble_ns = ssc_rounded(parts[SSC_COST_BUBBLE]),
            .memory_bytes = ssc_rounded(estimate->memory_bytes),
            .state_bytes = ssc_rounded(estimate->state_bytes),
            .activation_bytes = ssc_rounded(estimate->activation_bytes),
            .limit_bytes = ssc_rounded(estimate->limit_bytes),
            .fit = problem ? NULL : fits[estimate->fit], .mfu = estimate->mfu,
            .tokens_per_s = tokens / estimate->time_ns * SSC_SECOND, .problem = problem,
            .etp = layout->etp,
            .remedy = !problem && estimate->fit == SSC_DOES_NOT_FIT
                          ? ssc_cheapest_remedy(arena, &each->setup)
                          : NULL,
            .stage_layers = ssc_say_cut(arena, run->tuning.cut), SSC_SETTINGS(CELL));
}

static ssc_estimate no_estimate(void)
{
    ssc_estimate none = {.time_ns = NAN, .mfu = NAN};
    none.memory_bytes = none.state_bytes = none.activation_bytes = none.limit_bytes = NAN;
    for (size_t part = 0; part < SSC_COST_COUNT; part++)
        none.parts_ns[part] = NAN;
    return none;
}

static ssc_measured_run estimated_run(const ssc_case *each, const ssc_estimate *estimate)
{
    ssc_measured_run run = ssc_unknown_run();
    run.number = each->run.number;
    run.model = each->run.model;
    run.device = each->setup.device->name;
    run.workload = each->setup.workload;
    run.layout = each->setup.layout;
    run.tuning = each->setup.tuning;
    run.total_ns = estimate->time_ns;
    run.memory_bytes = estimate->memory_bytes;
    memcpy(run.estimated_ns, estimate->parts_ns, sizeof run.estimated_ns);
    return run;
}

static int fastest_first(const void *a, const void *b)
{
    const ssc_measured_run *x = a, *y = b;
    return x->total_ns != y->total_ns ? SSC_COMPARE(x->total_ns, y->total_ns)
                                      : SSC_COMPARE(x->number, y->number);
}

ssc_status ssc_list_predictions(ssc_task *task, const ssc_cases *cases, ssc_error *error)
{
    SSC_VEC(ssc_measured_run) runs = {0};
    SSC_EACH(each, *cases) {
        ssc_estimate estimate = each->problem ? no_estimate() : ssc_estimate_of(&each->setup);
        round_parts(&estimate);
        if (!each->problem)
            *SSC_PUSH(task->arena, runs) = estimated_run(each, &estimate);
        add_row(task, each, each->problem ? &each->run : &SSC_LAST(runs), &estimate);
    }
    ssc_list_doubts(task->arena, cases, &task->result->tables->predictions);
    ssc_note(&task->result->job->notes, "not_calibrated", !ssc_given(task, "calibration"),
             "these are the default constants, so times can be off by 25 percent or more; measure "
             "a few layouts and `stepscope calibrate`");
    const char *path = ssc_given(task, "debug-csv");
    if (path)
        SSC_TRY(
            write_debug_csv(task, path, ssc_debug_csv(task->arena, runs.at, runs.count), error));
    SSC_SORT(runs, fastest_first);
    if (runs.count)
        ssc_chart_ranking(task->result->tables, runs.at, runs.count, MOST_BARS);
    return SSC_OK;
}

static ssc_status predict(ssc_task *task, ssc_error *error)
{
    if (task->operand_count > 1)
        return ssc_fail(error, SSC_EUSAGE, "predict takes one CSV of runs");
    ssc_cases cases = {0};
    SSC_TRY(ssc_read_cases(task, &cases, error));
    return ssc_list_predictions(task, &cases, error);
}

static const ssc_option options[] = {
    SSC_MODELS_OPTION, SSC_CALIBRATION_OPTION, SSC_EVERY_DEVICE_OPTION, SSC_DEBUG_CSV_OPTION, {0},
};

const ssc_command ssc_predict_command = {
    .name = "predict",
    .operands = "RUNS.csv",
    .purpose = "step time and peak memory for each row of layouts",
    .examples = "stepscope predict runs.csv --models models/\n"
                "stepscope predict runs.csv --models models/ --calibration cluster.json\n"
                "stepscope predict runs.csv --models models/ --device B200 --format csv\n",
    .options = options,
    .writes = {{"debug-csv", &ssc_debug_csv_file}},
    .contents = {.shown = {"predictions"}, .put_text = ssc_put_predictions},
    .run = predict,
};
