/* Fits the cost model's constants to measured runs, and judges the result. */
#ifndef SSC_PLANNER_FIT_FIT_H
#define SSC_PLANNER_FIT_FIT_H

#include "base/names.h"
#include "planner/cost/cost.h"
#include "planner/runs/runs.h"

typedef struct {
    const ssc_measured_run *run;
    ssc_setup setup; /* its constants are not used */
    ssc_name job;    /* equal for alternatives; below the count of all runs */
} ssc_observation;

typedef SSC_VEC(ssc_observation) ssc_observations;

typedef struct {
    ssc_calibration calibration;
    /* For each common constant: a standard deviation either way, and how much of the doubt that
     * there was before the fit remains. */
    ssc_constants low, high, doubt;
} ssc_fitted;

ssc_fitted ssc_fit_constants(ssc_arena *arena, const ssc_observations *observations);
/* Keeps only that share of the way from the usual constants of time to the fitted ones, and makes
 * up the level with time_scale. */
ssc_calibration ssc_temper(ssc_arena *arena, const ssc_observations *observations,
                           const ssc_calibration *fitted, double trust);

/* ---- Errors (held_out.c) ---- */

/* The mean of |estimate / measurement - 1| for the first and third; the mean share of the step that
 * is put in a wrong part; and the share of runs whose running out of memory is told wrongly.
 * Of the order: the share of the pairs of a job's runs that are the wrong way round. */
typedef enum {
    SSC_ERROR_OF_TIME,
    SSC_ERROR_OF_PARTS,
    SSC_ERROR_OF_MEMORY,
    SSC_ERROR_OF_OUTCOME,
    SSC_ERROR_OF_ORDER,
    SSC_ERROR_COUNT
} ssc_error_kind;

typedef struct {
    double sum[SSC_ERROR_COUNT];
    int64_t count[SSC_ERROR_COUNT];
    double within_jobs; /* the mean error of a time over its job's mean; or NAN */
    double regret;      /* the mean time lost by a job's first pick */
} ssc_errors;

/* NAN if no row has that measurement. */
double ssc_mean_error(const ssc_errors *errors, ssc_error_kind kind);
ssc_errors ssc_errors_of(ssc_arena *arena, const ssc_observations *observations,
                         const ssc_calibration *calibration);

typedef struct {
    ssc_errors errors;
    bool is_by_model;
    double trust; /* for ssc_temper(): the most at which the order is no worse than with the usual
                     constants */
} ssc_trial;

/* Judges each row by a fit that has not seen its model or, if all have one model, its layout. */
ssc_trial ssc_hold_out(ssc_arena *arena, const ssc_observations *observations);

/* What a profile of stage 0 would show. */
void ssc_expected_parts(const ssc_estimate *estimate, double parts_ns[SSC_MEASURED_COUNT]);

static inline bool ssc_is_measured(const ssc_measured_run *run, double value)
{
    return run->outcome == SSC_OUTCOME_OK && value > 0;
}

/* Least squares over unknowns that are each believed, beforehand, to be 0 give or take 1. */
typedef struct {
    size_t unknown_count, residual_count;
    /* Gives residuals in standard deviations. It must not allocate. */
    void (*evaluate)(void *context, const double *unknowns, double *residuals);
    void *context;
} ssc_problem;

/* Improves `unknowns`, and gives the doubt that remains of each: 1 where nothing was learned. */
void ssc_solve(ssc_arena *arena, const ssc_problem *problem, double *unknowns, double *doubts);

/* Residuals whose squares are robust losses. Far out, the first (pseudo-Huber) pulls with a steady
 * force, and the second lets go. */
double ssc_huber(double residual);
double ssc_cauchy(double residual);

#endif
