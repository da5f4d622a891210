#include "base/stats.h"

#include <stdlib.h>

void ssc_sort(void *items, size_t count, size_t size_bytes,
              int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size_bytes, compare);
}

int ssc_compare_int64(const void *a, const void *b)
{
    return SSC_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

int ssc_compare_double(const void *a, const void *b)
{
    return SSC_COMPARE(*(const double *)a, *(const double *)b);
}

double ssc_mean(const ssc_sample *sample)
{
    double sum = 0;
    SSC_EACH(value, *sample)
        sum += *value;
    return sample->count ? sum / (double)sample->count : NAN;
}

double ssc_variance(const ssc_sample *sample)
{
    double mean = ssc_mean(sample), sum = 0;
    SSC_EACH(value, *sample)
        sum += (*value - mean) * (*value - mean);
    return sample->count ? sum / (double)sample->count : NAN;
}

/* The value that sorting would put at `place`, by Hoare's selection. */
static double select_at(ssc_sample *sample, size_t place)
{
    double *values = sample->at;
    ptrdiff_t low = 0, high = (ptrdiff_t)sample->count - 1, wanted = (ptrdiff_t)place;
    while (low < high) {
        double pivot = values[wanted];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return values[place];
}

double ssc_quantile(ssc_sample *sample, double q)
{
    if (sample->count == 0)
        return NAN;
    double position = q * (double)(sample->count - 1);
    size_t below = (size_t)position;
    double value = select_at(sample, below), fraction = position - (double)below;
    return fraction > 0 ? value + fraction * (select_at(sample, below + 1) - value) : value;
}

double ssc_median(ssc_sample *sample)
{
    return ssc_quantile(sample, 0.5);
}

double ssc_low_median(ssc_sample *sample)
{
    return sample->count ? select_at(sample, (sample->count - 1) / 2) : NAN;
}

double ssc_robust_deviation(ssc_sample *sample)
{
    double median = ssc_median(sample);
    SSC_EACH(value, *sample)
        *value = fabs(*value - median);
    return 1.4826 * ssc_median(sample);
}

size_t ssc_first_at_least(const int64_t *values, size_t count, int64_t least)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += values[low + count / 2 - 1] < least ? count / 2 : 0;
    return low + (count && values[low] < least);
}
