/* Least squares over unknowns that are each believed, beforehand, to be 0 give or take 1. */
#ifndef SSC_PLANNER_FIT_LEAST_SQUARES_H
#define SSC_PLANNER_FIT_LEAST_SQUARES_H

#include "base/arena.h"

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
