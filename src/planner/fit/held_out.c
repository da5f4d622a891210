/* How far estimates are from measurements, with and without having seen them. */
#include "base/names.h"
#include "base/stats.h"
#include "planner/fit/fit.h"
#include "planner/fit/score.h"

enum { MOST_FOLDS = 5, FEWEST_RANKED = 3 };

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

/* Returns its estimated time. */
static double judge(ssc_errors *errors, const ssc_observation *observation,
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
    return estimate.time_ns;
}

/* Each job counts once, since users choose within one. */
static void judge_order(ssc_arena *arena, ssc_errors *errors, const ssc_observations *observations,
                        const double *times_ns)
{
    typedef SSC_VEC(ssc_point) points;
    ssc_map index_of = {.arena = arena};
    SSC_VEC(points) jobs = {0};
    for (size_t row = 0; row < observations->count; row++) {
        const ssc_observation *each = &observations->at[row];
        if (!ssc_is_measured(each->run, each->run->time_ns) || !(times_ns[row] > 0))
            continue;
        uint32_t *index = ssc_map_at(&index_of, each->job);
        if (*index == SSC_NONE) {
            *index = (uint32_t)jobs.count;
            *SSC_PUSH(arena, jobs) = (points){0};
        }
        *SSC_PUSH(arena, jobs.at[*index]) = (ssc_point){each->run->time_ns, times_ns[row], row};
    }
    ssc_sample deviations = {0};
    SSC_EACH(job, jobs) {
        ssc_ranking ranking = ssc_score_ranking(arena, job->at, job->count);
        if (job->count < FEWEST_RANKED || isnan(ranking.kendall))
            continue;
        count_error(errors, SSC_ERROR_OF_ORDER, (1 - ranking.kendall) / 2);
        errors->regret +=
            (ranking.regret - errors->regret) / (double)errors->count[SSC_ERROR_OF_ORDER];
        double mean = 0;
        SSC_EACH(point, *job)
            mean += log(point->estimated / point->measured) / (double)job->count;
        SSC_EACH(point, *job)
            ssc_sample_add(arena, &deviations,
                           fabs(log(point->estimated / point->measured) - mean));
    }
    errors->within_jobs = ssc_mean(&deviations);
}

double ssc_mean_error(const ssc_errors *errors, ssc_error_kind kind)
{
    return errors->count[kind] ? errors->sum[kind] / (double)errors->count[kind] : NAN;
}

ssc_errors ssc_errors_of(ssc_arena *arena, const ssc_observations *observations,
                         const ssc_calibration *calibration)
{
    ssc_errors errors = {0};
    double *times_ns = SSC_NEW(arena, double, observations->count);
    for (size_t row = 0; row < observations->count; row++)
        times_ns[row] = judge(&errors, &observations->at[row], calibration);
    judge_order(arena, &errors, observations, times_ns);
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

static bool keeps_order(const ssc_errors *errors, const ssc_errors *usual)
{
    const double chance = 0.005; /* so little more regret is */
    return !(ssc_mean_error(errors, SSC_ERROR_OF_ORDER) >
             ssc_mean_error(usual, SSC_ERROR_OF_ORDER)) &&
           errors->regret <= usual->regret + chance;
}

ssc_trial ssc_hold_out(ssc_arena *arena, const ssc_observations *observations)
{
    static const double trusts[] = {1, 0.5, 0};
    enum { TRIES = SSC_COUNT(trusts) };
    ssc_name *numbers = SSC_NEW(arena, ssc_name, observations->count);
    size_t count = number_rows(arena, observations, true, numbers);
    bool is_by_model = count > 1;
    if (!is_by_model)
        count = number_rows(arena, observations, false, numbers);

    ssc_errors errors[TRIES] = {0};
    double *times_ns = SSC_NEW(arena, double, TRIES * observations->count);
    for (size_t fold = 0; count > 1 && fold < count && fold < MOST_FOLDS; fold++) {
        ssc_arena *scratch = ssc_arena_child(arena);
        ssc_observations seen = {0};
        for (size_t row = 0; row < observations->count; row++)
            if (numbers[row] % MOST_FOLDS != fold)
                *SSC_PUSH(scratch, seen) = observations->at[row];
        ssc_fitted fitted = ssc_fit_constants(scratch, &seen);
        for (size_t i = 0; i < TRIES; i++) {
            ssc_calibration tempered = ssc_temper(scratch, &seen, &fitted.calibration, trusts[i]);
            for (size_t row = 0; row < observations->count; row++)
                if (numbers[row] % MOST_FOLDS == fold)
                    times_ns[i * observations->count + row] =
                        judge(&errors[i], &observations->at[row], &tempered);
        }
        ssc_arena_free(scratch);
    }
    for (size_t i = 0; i < TRIES; i++)
        judge_order(arena, &errors[i], observations, times_ns + i * observations->count);
    size_t chosen = 0;
    while (chosen + 1 < TRIES && !keeps_order(&errors[chosen], &errors[TRIES - 1]))
        chosen++;
    return (ssc_trial){errors[chosen], is_by_model, trusts[chosen]};
}
