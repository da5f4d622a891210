/* Values as XLA's text reports print them: 1871.00, 96.06KB, 02m57s694ms418.595us.
 *
 * values.c reads all forms. Most bytes of a report are values of a few forms, which are read here
 * without a call. Text must have SSC_LINE_SLACK_BYTES after it. */
#ifndef SSC_READ_METRICS_VALUES_H
#define SSC_READ_METRICS_VALUES_H

#include "base/decimal.h"
#include "base/number.h"
#include "digest/metrics.h"

typedef struct {
    double value; /* NAN if the report says so */
    ssc_metric_unit unit;
} ssc_measure;

/* Takes a value off the start of `text`. If that is no whole value, it takes nothing. */
bool ssc_take_any_measure(ssc_str *text, ssc_measure *measure);
/* The same for "50%=1.00", but it may take the label alone. */
bool ssc_take_percentile(ssc_str *text, double *percentile, ssc_measure *measure);

/* For values that the end of a line may have cut. The first says whether a word is one value,
 * perhaps after a label, with a unit or else the writer's two decimals. The second says whether the
 * text ends as the writer's values in that unit do. */
bool ssc_is_written_out(ssc_str word);
bool ssc_ends_in_unit(ssc_str text, ssc_metric_unit unit);

/* ---- The usual forms. Those named ..._at() return where the value ends, or NULL ---- */

/* Whether the text has the first bytes of `form`, whose zeros stand for any digit. If so, `digits`
 * has their values as ssc_digit_values() gives them, with 0 for the other bytes. */
static inline bool ssc_has_form(const char *at, const char form[static 8], size_t size_bytes,
                                uint64_t *digits)
{
    uint64_t wanted = ssc_digit_values(form), fixed = 0;
    for (size_t i = 0; i < 8; i++)
        fixed |= form[i] == '0' ? 0 : UINT64_C(0xFF) << 8 * i;
    *digits = (ssc_digit_values(at) ^ wanted) & UINT64_MAX >> 8 * (8 - size_bytes);
    return !(ssc_non_digits(*digits) | (*digits & fixed));
}

/* 687.511us or 003ms687.511us. See take_time() for the writer's rounding. */
static inline const char *ssc_short_time_at(const char *at, ssc_measure *measure)
{
    uint64_t digits;
    int64_t ms = 0;
    if (at[3] == 'm') {
        if (!ssc_has_form(at, "000ms000", 5, &digits))
            return NULL;
        ms = ssc_join_digits(digits << 40);
        at += 5;
    }
    if (!ssc_has_form(at, "000.000u", 8, &digits) || at[8] != 's')
        return NULL;
    /* The six digits, closed up and moved to the end. */
    int64_t ns = ssc_join_digits((digits & 0xFFFFFF) << 16 | digits >> 32 << 40);
    ms -= (2 * ns > SSC_MS) & (ms > 0);
    *measure = (ssc_measure){(double)(ms * SSC_MS + ns), SSC_METRIC_TIME};
    return at + 9;
}

/* 1871, 15.4108, 4.00B or 96.06KB. */
static inline const char *ssc_short_number_at(ssc_str text, ssc_measure *measure)
{
    enum { MOST_BYTES = 18 }; /* whose digits always fit */
    const char *at = text.at, *end = at + ssc_str_first(text, MOST_BYTES).size;
    ssc_decimal number = {0};
    for (; at < end && ssc_is_digit(*at); at++)
        number.digits = 10 * number.digits + (uint64_t)(*at - '0');
    if (at == text.at)
        return NULL;
    if (*at == '.') {
        const char *fraction = ++at;
        for (; at < end && ssc_is_digit(*at); at++)
            number.digits = 10 * number.digits + (uint64_t)(*at - '0');
        if (at == fraction)
            return NULL;
        number.exponent = fraction - at;
    }
    double unit = 1;
    if (at[1] == 'B' && (*at == 'K' || *at == 'M' || *at == 'G')) {
        unit = *at == 'K' ? 0x1p10 : *at == 'M' ? 0x1p20 : 0x1p30;
        at++;
    }
    *measure = (ssc_measure){ssc_decimal_times(number, unit),
                             *at == 'B' ? SSC_METRIC_BYTES : SSC_METRIC_NUMBER};
    return at + (*at == 'B');
}

__attribute__((always_inline)) static inline const char *ssc_usual_measure_at(ssc_str text,
                                                                              ssc_measure *measure)
{
    const char *after = ssc_short_time_at(text.at, measure), *end = text.at + text.size;
    after = after ? after : ssc_short_number_at(text, measure);
    return after && (after < end ? *after == ';' || *after == ' ' : after == end) ? after : NULL;
}

/* "5%=" or "50%=", and a value. */
__attribute__((always_inline)) static inline const char *
ssc_usual_percentile_at(ssc_str text, double *percentile, ssc_measure *measure)
{
    const char *at = text.at;
    if (text.size <= strlen("50%=") || !ssc_is_digit(*at))
        return NULL;
    int whole = *at++ - '0';
    if (ssc_is_digit(*at))
        whole = 10 * whole + *at++ - '0';
    *percentile = whole;
    return memcmp(at, "%=", 2) == 0 ? ssc_usual_measure_at(ssc_str_from(text, at + 2), measure)
                                    : NULL;
}

/* The same as ssc_take_any_measure(). */
__attribute__((always_inline)) static inline bool ssc_take_measure(ssc_str *text,
                                                                   ssc_measure *measure)
{
    const char *after = ssc_usual_measure_at(*text, measure);
    if (!after)
        return ssc_take_any_measure(text, measure);
    *text = ssc_str_from(*text, after);
    return true;
}

#endif
