#include "planner/fit/fit.h"

#include <cminpack.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 40, UNIT_SCALES = 2, WANTS_JACOBIAN = 2 };
static const double TOLERANCE = 1e-4, NUDGE = 1e-5, FIRST_STEP = 1;

static const double ROBUST_FROM = 2; /* standard deviations */

double ssc_huber(double residual)
{
    return residual * sqrt(2 / (1 + hypot(1, residual / ROBUST_FROM)));
}

double ssc_cauchy(double residual)
{
    double excess = residual / ROBUST_FROM;
    return copysign(ROBUST_FROM * sqrt(log1p(excess * excess)), residual);
}

typedef struct {
    const ssc_problem *problem;
    double *nudged;
} solver;

/* The belief about each unknown is one more residual, and it too may be far wrong. */
static void evaluate(const ssc_problem *problem, const double *unknowns, double *residuals)
{
    problem->evaluate(problem->context, unknowns, residuals);
    for (size_t j = 0; j < problem->unknown_count; j++)
        residuals[problem->residual_count + j] = ssc_huber(unknowns[j]);
}

/* cminpack's own differences scale with the unknowns, and vanish in rounding near 0. */
static int answer(void *context, int rows, int columns, const double *unknowns, double *residuals,
                  double *jacobian, int stride, int request)
{
    const solver *state = context;
    if (request != WANTS_JACOBIAN) {
        evaluate(state->problem, unknowns, residuals);
        return 0;
    }
    for (int j = 0; j < columns; j++) {
        double *column = jacobian + (size_t)j * (size_t)stride;
        memcpy(state->nudged, unknowns, (size_t)columns * sizeof *unknowns);
        state->nudged[j] += NUDGE;
        evaluate(state->problem, state->nudged, column);
        for (int i = 0; i < rows; i++)
            column[i] = (column[i] - residuals[i]) / NUDGE;
    }
    return 0;
}

void ssc_solve(ssc_arena *arena, const ssc_problem *problem, double *unknowns, double *doubts)
{
    size_t n = problem->unknown_count, m = problem->residual_count + n;
    if (m * n > INT32_MAX)
        ssc_out_of_memory(arena);
    ssc_arena *scratch = ssc_arena_child(arena);
    solver state = {problem, SSC_NEW(scratch, double, n)};
    double *residuals = SSC_NEW(scratch, double, m), *jacobian = SSC_NEW(scratch, double, m *n);
    double *scales = SSC_NEW(scratch, double, n), *work = SSC_NEW(scratch, double, 4 * n + m);
    int *pivots = SSC_NEW(scratch, int, n), evaluations, jacobians;
    for (size_t j = 0; j < n; j++)
        scales[j] = 1;

    /* However it ends, `unknowns` holds the best point so far. */
    lmder(answer, &state, (int)m, (int)n, unknowns, residuals, jacobian, (int)m, TOLERANCE,
          TOLERANCE, 0, MOST_STEPS, scales, UNIT_SCALES, FIRST_STEP, 0, &evaluations, &jacobians,
          pivots, work, work + n, work + 2 * n, work + 3 * n, work + 4 * n);
    covar((int)n, jacobian, (int)m, pivots, 0, work);
    for (size_t j = 0; j < n; j++)
        doubts[j] = fmin(1, sqrt(jacobian[j * m + j]));
    ssc_arena_free(scratch);
}
