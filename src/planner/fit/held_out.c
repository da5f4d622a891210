/* How far estimates are from measurements, with and without having seen them. */
#include "base/names.h"
#include "planner/fit/fit.h"

enum { MOST_FOLDS = 5 };

static void count_error(ssc_errors *errors, ssc_error_kind kind, double error)
{
    errors->sum[kind] += error;
    errors->count[kind]++;
}

static double misplaced_share(const ssc_measured_run *run, const ssc_estimate *estimate)
{
    double expected_ns[SSC_MEASURED_COUNT], apart = 0, idle_apart = 0;
    ssc_expected_parts(estimate, expected_ns);
    for (size_t part = 0; part < SSC_MEASURED_COUNT; part++) {
        double excess =
            expected_ns[part] / estimate->time_ns - run->measured_ns[part] / run->time_ns;
        apart += fabs(excess);
        idle_apart -= excess;
    }
    return (apart + fabs(idle_apart)) / 2;
}

static void judge(ssc_errors *errors, const ssc_observation *observation,
                  const ssc_calibration *calibration)
{
    const ssc_measured_run *run = observation->run;
    ssc_setup setup = observation->setup;
    setup.constants = ssc_constants_for(calibration, setup.workload.variant);
    ssc_estimate estimate = ssc_estimate_of(&setup);
    if (ssc_is_measured(run, run->time_ns))
        count_error(errors, SSC_ERROR_OF_TIME, fabs(estimate.time_ns / run->time_ns - 1));
    if (ssc_is_measured(run, run->time_ns) && ssc_is_classified(run))
        count_error(errors, SSC_ERROR_OF_PARTS, misplaced_share(run, &estimate));
    if (ssc_is_measured(run, run->memory_bytes))
        count_error(errors, SSC_ERROR_OF_MEMORY,
                    fabs(estimate.memory_bytes / run->memory_bytes - 1));
    count_error(errors, SSC_ERROR_OF_OUTCOME,
                (estimate.fit == SSC_DOES_NOT_FIT) != (run->outcome == SSC_OUTCOME_OOM));
}

double ssc_mean_error(const ssc_errors *errors, ssc_error_kind kind)
{
    return errors->count[kind] ? errors->sum[kind] / (double)errors->count[kind] : NAN;
}

ssc_errors ssc_errors_of(const ssc_observations *observations, const ssc_calibration *calibration)
{
    ssc_errors errors = {0};
    SSC_EACH(each, *observations)
        judge(&errors, each, calibration);
    return errors;
}

/* Numbers the models, or the layouts, and returns how many there are. */
static size_t number_rows(ssc_arena *arena, const ssc_observations *observations, bool by_model,
                          ssc_name *numbers)
{
    ssc_names keys = {.arena = arena};
    for (size_t row = 0; row < observations->count; row++) {
        const ssc_setup *setup = &observations->at[row].setup;
        const ssc_transformer *model = setup->model;
        numbers[row] =
            by_model
                ? SSC_INTERN_TUPLE(&keys, model->layers, llround(ssc_parameter_count(model) / 1e3))
                : ssc_intern(&keys, (ssc_str){(const char *)&setup->layout, sizeof setup->layout});
    }
    return keys.entries.count;
}

ssc_errors ssc_held_out_errors(ssc_arena *arena, const ssc_observations *observations,
                               bool *by_model)
{
    ssc_name *numbers = SSC_NEW(arena, ssc_name, observations->count);
    size_t count = number_rows(arena, observations, true, numbers);
    *by_model = count > 1;
    if (!*by_model)
        count = number_rows(arena, observations, false, numbers);

    ssc_errors errors = {0};
    for (size_t fold = 0; count > 1 && fold < count && fold < MOST_FOLDS; fold++) {
        ssc_arena *scratch = ssc_arena_child(arena);
        ssc_observations seen = {0};
        for (size_t row = 0; row < observations->count; row++)
            if (numbers[row] % MOST_FOLDS != fold)
                *SSC_PUSH(scratch, seen) = observations->at[row];
        ssc_fitted fitted = ssc_fit_constants(scratch, &seen);
        for (size_t row = 0; row < observations->count; row++)
            if (numbers[row] % MOST_FOLDS == fold)
                judge(&errors, &observations->at[row], &fitted.calibration);
        ssc_arena_free(scratch);
    }
    return errors;
}
