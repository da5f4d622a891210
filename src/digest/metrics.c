#include "digest/metrics.h"

#include "base/words.h"

#include <math.h>

static const char *const unit_names[] = {NULL, "number", "time", "bytes"};

const char *ssc_metric_unit_name(ssc_metric_unit unit)
{
    return unit_names[unit];
}

ssc_metric_unit ssc_metric_unit_named(const char *name)
{
    int unit = name ? ssc_word_index(name, unit_names, SSC_COUNT(unit_names)) : -1;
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

void ssc_metrics_merge(ssc_arena *arena, ssc_metrics_facts *whole, const ssc_metrics_facts *part)
{
    if (!whole->format)
        whole->format = part->format;
    SSC_EACH(series, part->series)
        *SSC_PUSH(arena, whole->series) = *series;
}
