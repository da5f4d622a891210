/* Statistics of samples. Those of an empty sample are NAN. */
#ifndef SSC_BASE_STATS_H
#define SSC_BASE_STATS_H

#include "base/arena.h"

#include <math.h>

/* Doubles hold whole nanoseconds exactly up to 104 days. */
typedef SSC_VEC(double) ssc_sample;

static inline void ssc_sample_add(ssc_arena *arena, ssc_sample *sample, double value)
{
    *SSC_PUSH(arena, *sample) = value;
}

double ssc_mean(const ssc_sample *sample);
/* The population's. */
double ssc_variance(const ssc_sample *sample);

/* The rest reorder the sample. */

/* Interpolates linearly at q x (n - 1). */
double ssc_quantile(ssc_sample *sample, double q);
double ssc_median(ssc_sample *sample);
/* The smaller of the two middle values: of a pair, the one that is not delayed. */
double ssc_low_median(ssc_sample *sample);
/* The standard deviation as the median absolute deviation estimates it. Overwrites the sample. */
double ssc_robust_deviation(ssc_sample *sample);

/* qsort that accepts an empty array. */
void ssc_sort(void *items, size_t count, size_t size_bytes,
              int (*compare)(const void *, const void *));
#define SSC_SORT(vec, compare) ssc_sort((vec).at, (vec).count, sizeof *(vec).at, compare)
int ssc_compare_int64(const void *a, const void *b);
int ssc_compare_double(const void *a, const void *b);
/* The place of the first of the rising values that is no less than `least`; or their count. */
size_t ssc_first_at_least(const int64_t *values, size_t count, int64_t least);

#endif
