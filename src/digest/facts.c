#include "digest/facts.h"
#include "base/stats.h"
#include "base/words.h"

#include <math.h>

ssc_metric_unit ssc_metric_unit_named(const char *name)
{
    int unit = name ? ssc_word_index(name, ssc_metric_units, SSC_COUNT(ssc_metric_units)) : -1;
    return unit < 0 ? SSC_METRIC_UNIT_UNKNOWN : (ssc_metric_unit)unit;
}

const char *ssc_say_measure(ssc_arena *arena, double value, ssc_metric_unit unit)
{
    if (!isfinite(value))
        return "-";
    if (unit == SSC_METRIC_TIME)
        return ssc_say_time(arena, value);
    if (unit == SSC_METRIC_BYTES)
        return ssc_say_bytes(arena, value);
    return ssc_format(arena, fabs(value) >= 100 && fabs(value) < 1e15 ? "%.0f" : "%.3g", value);
}

const char *ssc_spell_measure(ssc_arena *arena, double value)
{
    return ssc_format(arena, "%.15g", value);
}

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
