#include "command/planner/plan.h"
#include "planner/fit/fit.h"
#include "render/screens/screens.h"

/* A constant counts as determined if no more than this is left of the doubt about it. */
static const double MOST_DOUBT = 2.0 / 3;
static const double POOR_ERROR = 0.2;
/* No cluster is ten times as fast as its devices allow. */
static const double IMPOSSIBLE_ERROR = 9;

static bool has_measurement(const ssc_measured_run *run)
{
    return ssc_is_measured(run, run->time_ns) || ssc_is_measured(run, run->memory_bytes) ||
           run->outcome == SSC_OUTCOME_OOM;
}

/* That a run worked bounds its memory from above, as running out of it does from below. */
static ssc_observations observations_in(ssc_task *task, const ssc_cases *cases)
{
    ssc_observations observations = {0};
    ssc_names jobs = {.arena = task->arena};
    int64_t unmeasured_count = 0;
    SSC_EACH(each, *cases) {
        const ssc_measured_run *run = &each->run;
        if (!has_measurement(run) && !(run->states_outcome && run->outcome == SSC_OUTCOME_OK))
            unmeasured_count++;
        else if (!each->problem)
            *SSC_PUSH(task->arena, observations) =
                (ssc_observation){run, each->setup, ssc_job_of(&jobs, run, &each->setup)};
    }
    ssc_note(&task->result->job->notes, "row_not_measured", unmeasured_count,
             "%s %s not used: nothing was measured, or the run failed for an unknown cause",
             ssc_say_count(task->arena, unmeasured_count, "row"),
             unmeasured_count == 1 ? "is" : "are");
    return observations;
}

static bool has_any_measurement(const ssc_observations *observations)
{
    SSC_EACH(each, *observations)
        if (has_measurement(each->run))
            return true;
    return false;
}

static void describe_runs(ssc_arena *arena, const ssc_observations *observations,
                          ssc_calibration *calibration)
{
    SSC_EACH(each, *observations) {
        const char *name = each->setup.device->name;
        for (size_t i = 0; i < SSC_SETTING_COUNT; i++)
            calibration->stated_settings |= (uint32_t)(each->setup.tuning.all[i] != SSC_UNKNOWN)
                                            << i;
        if (ssc_word_index(name, calibration->devices.at, calibration->devices.count) < 0)
            *SSC_PUSH(arena, calibration->devices) = name;
    }
}

static void list_constants(ssc_tables *tables, const ssc_fitted *fitted)
{
    for (size_t i = 0; i < SSC_CONSTANT_COUNT; i++) {
        const ssc_constant_entry *entry = &ssc_constant_entries[i];
        double common = fitted->calibration.constants.of[i];
        SSC_ADD(tables, constants, .name = entry->name, .value = common, .usual = entry->usual,
                .low = fitted->low.of[i], .high = fitted->high.of[i],
                .determined = fitted->doubt.of[i] <= MOST_DOUBT, .meaning = entry->meaning);
        SSC_EACH(variant, fitted->calibration.variants)
            if (variant->constants.of[i] != common)
                SSC_ADD(tables, constants, .name = entry->name, .variant = variant->name,
                        .value = variant->constants.of[i], .usual = entry->usual,
                        .meaning = entry->meaning);
    }
}

static void warn_of_errors(ssc_task *task, const ssc_errors *fitted, const ssc_errors *held_out)
{
    ssc_notes *notes = &task->result->job->notes;
    ssc_warn(notes, "nothing_held_out", held_out->count[SSC_ERROR_OF_OUTCOME] == 0,
             "all rows have one model and one layout, so the error on others is not known");
    bool has_held_out = held_out->count[SSC_ERROR_OF_TIME] > 0;
    double time_error = ssc_mean_error(has_held_out ? held_out : fitted, SSC_ERROR_OF_TIME);
    if (time_error > POOR_ERROR)
        ssc_warn(notes, "poor_calibration", 1, "times %s are %s off on average; %s",
                 has_held_out ? "held out" : "fitted", ssc_say_share(task->arena, time_error),
                 time_error > IMPOSSIBLE_ERROR
                     ? "`time` is read as ms, unless its header has a unit, as in `time (s)`"
                     : "`stepscope validate` shows where");
}

static void judge(ssc_task *task, const ssc_observations *observations, const ssc_trial *trial,
                  ssc_calibration *calibration)
{
    static const char *const quantities[SSC_ERROR_COUNT] = {"time", "parts", "memory", "oom",
                                                            "order"};
    ssc_calibration usual = ssc_no_calibration();
    ssc_errors before = ssc_errors_of(task->arena, observations, &usual),
               after = ssc_errors_of(task->arena, observations, calibration),
               held_out = trial->errors;
    bool has_held_out = held_out.count[SSC_ERROR_OF_OUTCOME] > 0;
    for (ssc_error_kind kind = 0; kind < SSC_ERROR_COUNT; kind++)
        if (before.count[kind])
            SSC_ADD(task->result->tables, calibration, .quantity = quantities[kind],
                    .rows = before.count[kind], .before = ssc_mean_error(&before, kind),
                    .fitted = ssc_mean_error(&after, kind),
                    .held_out = ssc_mean_error(&held_out, kind),
                    .held_out_by = !has_held_out        ? NULL
                                   : trial->is_by_model ? "model"
                                                        : "layout");
    calibration->time_error = ssc_mean_error(&held_out, SSC_ERROR_OF_TIME);
    calibration->order_error = held_out.within_jobs;
    calibration->memory_error = ssc_mean_error(&held_out, SSC_ERROR_OF_MEMORY);
    warn_of_errors(task, &after, &held_out);
}

static ssc_status calibrate(ssc_task *task, ssc_error *error)
{
    ssc_cases cases = {0};
    SSC_TRY(ssc_read_cases(task, &cases, error));
    ssc_observations observations = observations_in(task, &cases);
    if (!has_any_measurement(&observations))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: no row has a `time`, a `peak_mem_gib` or the `status` oom to fit to",
                        task->operands[0]);
    ssc_sink *sink;
    SSC_TRY(ssc_task_create(task, ssc_given(task, "output"), &ssc_calibration_file, &sink, error));

    ssc_fitted fitted = ssc_fit_constants(task->arena, &observations);
    ssc_trial trial = ssc_hold_out(task->arena, &observations);
    fitted.calibration = ssc_temper(task->arena, &observations, &fitted.calibration, trial.trust);
    for (size_t i = 0; i < SSC_FIRST_MEMORY_CONSTANT && trial.trust < 1; i++) {
        fitted.low.of[i] = fitted.high.of[i] = NAN;
        fitted.doubt.of[i] = i == SSC_TIME_SCALE ? 0 : trial.trust > 0 ? fitted.doubt.of[i] : 1;
    }
    ssc_note(
        &task->result->job->notes, "fit_tempered",
        trial.trust<1,
                    "the full fit ranks held-out runs worse than the default constants do, so %s",
                    trial.trust> 0
            ? "its time constants were moved halfway back to the defaults"
            : "only an overall time scale was fitted");
    describe_runs(task->arena, &observations, &fitted.calibration);
    list_constants(task->result->tables, &fitted);
    judge(task, &observations, &trial, &fitted.calibration);
    ssc_str text = ssc_calibration_json(task->arena, &fitted.calibration);
    ssc_sink_write(sink, text.at, text.size);
    return ssc_sink_close(sink, error);
}

static const ssc_option options[] = {
    SSC_MODELS_OPTION,
    {"output", "FILE", "where to write the constants, as JSON", SSC_REQUIRED},
    SSC_EVERY_DEVICE_OPTION,
    {0},
};

const ssc_command ssc_calibrate_command = {
    .name = "calibrate",
    .operands = "RUNS.csv...",
    .purpose = "the cost model's constants, fitted to measured runs",
    .examples = "stepscope calibrate runs.csv --models models/ -o cluster.json\n"
                "stepscope calibrate runs.csv --models models/ -o cluster.json --table constants\n"
                "stepscope calibrate runs.csv --models models/ -o cluster.json --device H200\n",
    .options = options,
    .writes = {{"output", &ssc_calibration_file}},
    .contents = {.shown = {"calibration", "constants"}, .put_text = ssc_put_calibration},
    .run = calibrate,
};
