#include "base/words.h"

#include "base/stats.h"

#include <inttypes.h>

static const char *say_scaled(ssc_arena *arena, double value, const char *const *units,
                              size_t unit_count)
{
    if (!isfinite(value))
        return "?";
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++)
        value /= 1000;
    int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return ssc_format(arena, "%.*f %s", decimals, value, units[unit]);
}

const char *ssc_say_time(ssc_arena *arena, double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return fabs(ns) < 0.5 ? "0" : say_scaled(arena, ns, units, SSC_COUNT(units));
}

const char *ssc_say_bytes(ssc_arena *arena, double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return say_scaled(arena, bytes, units, SSC_COUNT(units));
}

const char *ssc_say_flops(ssc_arena *arena, double flops)
{
    static const char *const units[] = {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"};
    return say_scaled(arena, flops, units, SSC_COUNT(units));
}

const char *ssc_say_share(ssc_arena *arena, double share)
{
    if (!isfinite(100 * share))
        return "?";
    if (share > 0 && share < 0.0005)
        return "<0.1%";
    return ssc_format(arena, "%.*f%%", share != 0 && fabs(share) < 0.0995, 100 * share);
}

const char *ssc_say_count(ssc_arena *arena, int64_t count, const char *noun)
{
    return ssc_format(arena, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *ssc_say_list(ssc_arena *arena, const char *noun, ssc_numbers *numbers)
{
    enum { MOST_RANGES = 8 };
    SSC_SORT(*numbers, ssc_compare_int64);
    const int64_t *at = numbers->at;
    ssc_text text = {.arena = arena};
    ssc_text_printf(&text, "%s%s", noun, numbers->count && at[0] == SSC_LAST(*numbers) ? "" : "s");
    for (size_t first = 0, ranges = 0; first < numbers->count; ranges++) {
        if (ranges == MOST_RANGES) {
            ssc_text_printf(&text, " and %zu more", numbers->count - first);
            break;
        }
        size_t last = first;
        while (last + 1 < numbers->count && at[last + 1] <= ssc_add_capped(at[last], 1))
            last++;
        ssc_text_printf(&text, "%s %" PRId64, ranges ? "," : "", at[first]);
        if (at[last] > at[first])
            ssc_text_printf(&text, "%s%" PRId64, at[last] - 1 == at[first] ? ", " : "-", at[last]);
        first = last + 1;
    }
    return ssc_text_string(&text);
}

const char *ssc_say_ranges(ssc_arena *arena, ssc_numbers *numbers)
{
    return numbers->count ? strchr(ssc_say_list(arena, "", numbers), ' ') + 1 : NULL;
}
