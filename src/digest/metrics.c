#include "digest/metrics.h"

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
