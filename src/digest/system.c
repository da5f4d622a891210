#include "digest/system.h"

#include "base/stats.h"

static int compare_samples(const void *a, const void *b)
{
    const ssc_load_sample *x = a, *y = b;
    int order = SSC_COMPARE(x->time_ns, y->time_ns);
    return order ? order : SSC_COMPARE(x->value, y->value);
}

void ssc_series_in_order(ssc_arena *arena, const ssc_load_series *series,
                         ssc_load_sample_list *samples)
{
    bool is_in_order = true;
    samples->count = 0;
    SSC_RESERVE(arena, *samples, series->sample_count);
    SSC_EACH(piece, *series) {
        SSC_EACH(sample, piece->samples) {
            is_in_order &= samples->count == 0 || SSC_LAST(*samples).time_ns <= sample->time_ns;
            samples->at[samples->count++] = *sample;
        }
    }
    if (!is_in_order)
        SSC_SORT(*samples, compare_samples);
}
