/* Time and memory have constants of their own, and are fitted apart. Each fit is the likeliest
 * point under a belief in the usual values, so what the runs say nothing of stays as it is. A first
 * round follows the bulk of the rows however far off they are; later ones let go of wild rows. */
#include "planner/fit/fit.h"

#include "base/names.h"
#include "base/stats.h"

enum { MOST_VARIANTS = 16, ROUND_COUNT = 3, MOST_RESIDUALS = 1 + SSC_MEASURED_COUNT };

/* Errors are logs of ratios. The model is never better than this, whatever a few rows say. */
static const double LEAST_NOISE = 0.03;
/* Fewer rows than this cannot tell noise, or a wild row, from an unusual cluster. */
enum { FEWEST_ROWS_FOR_NOISE = 12 };
/* The model's errors are alike from row to row, so more rows than this prove no more. */
static const double MOST_EVIDENCE_ROWS = 60;
/* How far from the limit a run's outcome is still in doubt, in each round. */
static const double LIMIT_BLUR[ROUND_COUNT] = {0.2, 0.06, 0.03};
/* The share of outcomes that memory does not explain. */
static const double STRAY_OUTCOMES = 0.02;

typedef struct {
    ssc_constant constant;
    uint32_t variant; /* or SSC_NONE */
} unknown;

typedef struct fitter fitter;

/* Time, or memory. */
typedef struct {
    ssc_constant first, end;
    /* Writes a row's errors and returns their number, which depends on the row alone. */
    size_t (*errors_of)(const ssc_measured_run *run, const ssc_setup *setup, double *errors);
    bool explains_outcomes;
} subject;

struct fitter {
    ssc_arena *arena;
    const ssc_observations *observations;
    ssc_calibration *calibration;
    const ssc_constants **constants_of_row;
    const subject *subject;
    SSC_VEC(unknown) unknowns; /* the common ones first */
    size_t round;
    double noise, weight;
    bool drops_wild_rows;
    /* Runs of one job share much of their error. That share of their mean is left out of each, so
     * that the differences between them count as much as they are known better than their level. */
    struct job {
        double weight, sum, shared;
    } * jobs;
    size_t job_count;
    double *errors; /* room for MOST_RESIDUALS for each row */
    size_t *error_counts;
    double *says; /* each row's in its job's mean; a wild one has none */
};

/* Moves a value along a logistic curve between its bounds; by about the factor e^`by`, if small. */
static double moved(ssc_constant constant, double by)
{
    const ssc_constant_entry *entry = &ssc_constant_entries[constant];
    double below = entry->usual - entry->least, above = entry->most - entry->usual;
    double odds = below / above * exp(fmin(by * entry->usual * (1 / below + 1 / above), 50));
    return by == 0 ? entry->usual : entry->least + (below + above) * odds / (1 + odds);
}

static void apply(fitter *fit, const double *values)
{
    ssc_calibration *calibration = fit->calibration;
    for (size_t i = 0; i < fit->unknowns.count; i++) {
        unknown each = fit->unknowns.at[i];
        const ssc_constant_entry *entry = &ssc_constant_entries[each.constant];
        double by = entry->spread * values[each.constant - fit->subject->first];
        if (each.variant != SSC_NONE) {
            calibration->variants.at[each.variant].constants.of[each.constant] =
                moved(each.constant, by + entry->variant_spread * values[i]);
            continue;
        }
        calibration->constants.of[each.constant] = moved(each.constant, by);
        SSC_EACH(variant, calibration->variants)
            variant->constants.of[each.constant] = calibration->constants.of[each.constant];
    }
}

static double softened(const fitter *fit, double error)
{
    double residual = error / fit->noise;
    return fit->weight * (fit->drops_wild_rows ? ssc_cauchy(residual) : ssc_huber(residual));
}

void ssc_expected_parts(const ssc_estimate *estimate, double parts_ns[SSC_MEASURED_COUNT])
{
    ssc_fold_estimate(estimate->first_stage_parts_ns, parts_ns);
    parts_ns[SSC_MEASURED_COMP] -= estimate->first_stage_idle_ns;
}

static size_t time_errors(const ssc_measured_run *run, const ssc_setup *setup, double *errors)
{
    if (!ssc_is_measured(run, run->time_ns))
        return 0;
    ssc_estimate estimate;
    ssc_estimate_time(setup, &estimate);
    errors[0] = log(estimate.time_ns / run->time_ns);
    if (!ssc_is_classified(run))
        return 1;
    double expected_ns[SSC_MEASURED_COUNT];
    ssc_expected_parts(&estimate, expected_ns);
    for (size_t part = 0; part < SSC_MEASURED_COUNT; part++)
        errors[1 + part] = (expected_ns[part] - run->measured_ns[part]) / run->time_ns;
    return MOST_RESIDUALS;
}

static size_t memory_errors(const ssc_measured_run *run, const ssc_setup *setup, double *errors)
{
    if (!ssc_is_measured(run, run->memory_bytes))
        return 0;
    ssc_estimate estimate;
    ssc_estimate_memory(setup, &estimate);
    errors[0] = log(estimate.memory_bytes / run->memory_bytes);
    return 1;
}

/* Its square is twice the surprise that the run did, or did not, run out of memory. */
static double outcome_residual(const fitter *fit, const ssc_measured_run *run,
                               const ssc_setup *setup)
{
    ssc_estimate estimate;
    ssc_estimate_memory(setup, &estimate);
    double used_bytes =
        ssc_is_measured(run, run->memory_bytes) ? run->memory_bytes : estimate.memory_bytes;
    double excess = log(used_bytes / estimate.limit_bytes) / LIMIT_BLUR[fit->round];
    double logistic = (1 + tanh((run->outcome == SSC_OUTCOME_OOM ? excess : -excess) / 2)) / 2;
    return sqrt(fmax(0, -2 * log(STRAY_OUTCOMES + (1 - STRAY_OUTCOMES) * logistic)));
}

static ssc_setup setup_at(const fitter *fit, size_t row)
{
    ssc_setup setup = fit->observations->at[row].setup;
    setup.constants = fit->constants_of_row[row];
    return setup;
}

static void find_errors(const fitter *fit)
{
    for (size_t job = 0; job < fit->job_count; job++)
        fit->jobs[job].weight = fit->jobs[job].sum = 0;
    for (size_t row = 0; row < fit->observations->count; row++) {
        const ssc_observation *each = &fit->observations->at[row];
        ssc_setup setup = setup_at(fit, row);
        double *errors = fit->errors + row * MOST_RESIDUALS;
        fit->error_counts[row] = fit->subject->errors_of(each->run, &setup, errors);
        fit->jobs[each->job].weight += fit->says[row];
        fit->jobs[each->job].sum += fit->error_counts[row] ? fit->says[row] * errors[0] : 0;
    }
}

static size_t write_residuals(const fitter *fit, double *residuals)
{
    size_t count = 0;
    find_errors(fit);
    for (size_t row = 0; row < fit->observations->count; row++) {
        const ssc_observation *each = &fit->observations->at[row];
        const struct job *job = &fit->jobs[each->job];
        for (size_t i = 0; i < fit->error_counts[row]; i++)
            residuals[count++] = softened(
                fit, fit->errors[row * MOST_RESIDUALS + i] -
                         (i || job->shared == 0 ? 0 : job->shared * job->sum / job->weight));
        ssc_setup setup = setup_at(fit, row);
        if (fit->subject->explains_outcomes)
            residuals[count++] = outcome_residual(fit, each->run, &setup);
    }
    return count;
}

static void evaluate(void *context, const double *values, double *residuals)
{
    apply(context, values);
    write_residuals(context, residuals);
}

/* Sets the noise to what the constants as they stand leave unexplained. */
static void gauge_noise(fitter *fit)
{
    ssc_sample sizes = {0};
    find_errors(fit);
    for (size_t row = 0; row < fit->observations->count; row++) {
        const double *errors = fit->errors + row * MOST_RESIDUALS;
        double squares = 0;
        for (size_t i = 0; i < fit->error_counts[row]; i++)
            squares += errors[i] * errors[i];
        if (fit->error_counts[row])
            ssc_sample_add(fit->arena, &sizes, sqrt(squares / (double)fit->error_counts[row]));
    }
    fit->drops_wild_rows = fit->round > 0 && sizes.count >= FEWEST_ROWS_FOR_NOISE;
    /* Half of a normal error's sizes are below 0.674 standard deviations. */
    fit->noise = fmax(LEAST_NOISE, fit->drops_wild_rows ? ssc_median(&sizes) / 0.674 : 0);
    fit->weight = sqrt(MOST_EVIDENCE_ROWS / fmax(MOST_EVIDENCE_ROWS, (double)sizes.count));
}

/* As if a job's level were as uncertain as one run within it. */
static void gauge_jobs(fitter *fit)
{
    ssc_sample *errors = SSC_NEW(fit->arena, ssc_sample, fit->job_count);
    double *medians = SSC_NEW(fit->arena, double, fit->job_count);
    for (size_t row = 0; row < fit->observations->count; row++)
        if (fit->error_counts[row])
            ssc_sample_add(fit->arena, &errors[fit->observations->at[row].job],
                           fit->errors[row * MOST_RESIDUALS]);
    for (size_t job = 0; job < fit->job_count; job++) {
        medians[job] = ssc_low_median(&errors[job]);
        fit->jobs[job].shared = 1 - sqrt(2 / (1 + fmax(1, (double)errors[job].count)));
    }
    for (size_t row = 0; row < fit->observations->count; row++) {
        double apart =
            (fit->errors[row * MOST_RESIDUALS] - medians[fit->observations->at[row].job]) /
            (3 * fit->noise);
        fit->says[row] = fit->error_counts[row] ? 1 / (1 + pow(apart, 4)) : 0;
    }
}

static void list_unknowns(fitter *fit)
{
    fit->unknowns.count = 0;
    for (ssc_constant constant = fit->subject->first; constant < fit->subject->end; constant++)
        *SSC_PUSH(fit->arena, fit->unknowns) = (unknown){constant, SSC_NONE};
    for (uint32_t variant = 0; variant < fit->calibration->variants.count; variant++)
        for (ssc_constant constant = fit->subject->first; constant < fit->subject->end; constant++)
            if (ssc_constant_entries[constant].variant_spread > 0)
                *SSC_PUSH(fit->arena, fit->unknowns) = (unknown){constant, variant};
}

static void fit_subject(fitter *fit, const subject *what, ssc_fitted *fitted)
{
    fit->subject = what;
    fit->jobs = SSC_NEW(fit->arena, struct job, fit->job_count);
    list_unknowns(fit);
    size_t count = fit->unknowns.count;
    double *values = SSC_NEW(fit->arena, double, count),
           *doubts = SSC_NEW(fit->arena, double, count);
    double *room = SSC_NEW(fit->arena, double, fit->observations->count *MOST_RESIDUALS);
    for (fit->round = 0; fit->round < ROUND_COUNT; fit->round++) {
        gauge_noise(fit);
        if (fit->round > 0 && !what->explains_outcomes)
            gauge_jobs(fit);
        ssc_solve(fit->arena, &(ssc_problem){count, write_residuals(fit, room), evaluate, fit},
                  values, doubts);
        apply(fit, values);
    }
    for (ssc_constant constant = what->first; constant < what->end; constant++) {
        double spread = ssc_constant_entries[constant].spread;
        double value = values[constant - what->first], doubt = doubts[constant - what->first];
        fitted->low.of[constant] = moved(constant, spread * (value - doubt));
        fitted->high.of[constant] = moved(constant, spread * (value + doubt));
        fitted->doubt.of[constant] = doubt;
    }
}

typedef struct {
    const char *name;
    size_t row_count;
} tally;

static int commonest_first(const void *a, const void *b)
{
    const tally *x = a, *y = b;
    return x->row_count != y->row_count ? SSC_COMPARE(y->row_count, x->row_count)
                                        : strcmp(x->name, y->name);
}

/* Only differences between variants are theirs, so a lone one gets no constants. */
static void list_variants(ssc_arena *arena, const ssc_observations *observations,
                          ssc_calibration *calibration)
{
    ssc_names names = {.arena = arena};
    SSC_VEC(tally) tallies = {0};
    SSC_EACH(each, *observations) {
        const char *name = each->setup.workload.variant ? each->setup.workload.variant : "";
        ssc_name index = ssc_intern(&names, ssc_str_of(name));
        if (index == tallies.count)
            *SSC_PUSH(arena, tallies) = (tally){name, 0};
        tallies.at[index].row_count++;
    }
    SSC_SORT(tallies, commonest_first);
    SSC_EACH(each, tallies)
        if (tallies.count > 1 && *each->name && calibration->variants.count < MOST_VARIANTS)
            *SSC_PUSH(arena, calibration->variants) =
                (ssc_variant){each->name, calibration->constants};
}

ssc_fitted ssc_fit_constants(ssc_arena *arena, const ssc_observations *observations)
{
    static const subject subjects[] = {
        {0, SSC_FIRST_MEMORY_CONSTANT, time_errors, false},
        {SSC_FIRST_MEMORY_CONSTANT, SSC_CONSTANT_COUNT, memory_errors, true}};
    ssc_fitted fitted = {.calibration = ssc_no_calibration()};
    list_variants(arena, observations, &fitted.calibration);

    ssc_arena *scratch = ssc_arena_child(arena);
    fitter fit = {.arena = scratch,
                  .observations = observations,
                  .calibration = &fitted.calibration,
                  .constants_of_row = SSC_NEW(scratch, const ssc_constants *, observations->count),
                  .errors = SSC_NEW(scratch, double, MOST_RESIDUALS * observations->count),
                  .says = SSC_NEW(scratch, double, observations->count),
                  .error_counts = SSC_NEW(scratch, size_t, observations->count)};
    SSC_EACH(each, *observations)
        fit.job_count = each->job < fit.job_count ? fit.job_count : each->job + 1U;
    for (size_t row = 0; row < observations->count; row++)
        fit.constants_of_row[row] =
            ssc_constants_for(fit.calibration, observations->at[row].setup.workload.variant);
    for (size_t i = 0; i < SSC_COUNT(subjects); i++)
        fit_subject(&fit, &subjects[i], &fitted);
    ssc_arena_free(scratch);
    return fitted;
}

/* ---- Trusting a fit less ---- */

static void draw_back(ssc_constants *constants, double trust)
{
    for (size_t i = 0; i < SSC_FIRST_MEMORY_CONSTANT; i++) {
        double usual = ssc_constant_entries[i].usual;
        constants->of[i] = trust > 0 ? usual * pow(constants->of[i] / usual, trust) : usual;
    }
}

/* By the runs that use those constants; by all, for the common ones. */
static void make_up_level(ssc_arena *arena, const ssc_observations *observations,
                          const ssc_calibration *calibration, ssc_constants *constants)
{
    ssc_sample ratios = {0};
    SSC_EACH(each, *observations) {
        ssc_setup setup = each->setup;
        setup.constants = constants;
        if ((constants == &calibration->constants ||
             constants == ssc_constants_for(calibration, setup.workload.variant)) &&
            ssc_is_measured(each->run, each->run->time_ns)) {
            ssc_estimate estimate;
            ssc_estimate_time(&setup, &estimate);
            ssc_sample_add(arena, &ratios, each->run->time_ns / estimate.time_ns);
        }
    }
    const ssc_constant_entry *entry = &ssc_constant_entries[SSC_TIME_SCALE];
    constants->of[SSC_TIME_SCALE] = ratios.count
                                        ? fmin(entry->most, fmax(entry->least, ssc_median(&ratios)))
                                        : calibration->constants.of[SSC_TIME_SCALE];
}

ssc_calibration ssc_temper(ssc_arena *arena, const ssc_observations *observations,
                           const ssc_calibration *fitted, double trust)
{
    ssc_calibration tempered = *fitted;
    if (trust == 1)
        return tempered;
    tempered.variants.at = SSC_NEW(arena, ssc_variant, fitted->variants.count);
    tempered.variants.capacity = fitted->variants.count;
    draw_back(&tempered.constants, trust);
    for (size_t i = 0; i < fitted->variants.count; i++) {
        tempered.variants.at[i] = fitted->variants.at[i];
        draw_back(&tempered.variants.at[i].constants, trust);
    }
    make_up_level(arena, observations, &tempered, &tempered.constants);
    SSC_EACH(variant, tempered.variants)
        make_up_level(arena, observations, &tempered, &variant->constants);
    return tempered;
}
