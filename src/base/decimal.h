/* Decimal digits to a double, without the locale. Each caller has its own marks and units. */
#ifndef SSC_BASE_DECIMAL_H
#define SSC_BASE_DECIMAL_H

#include "base/text.h"

#include <math.h>

/* digits x 10^exponent. Start from all zeros. */
typedef struct {
    uint64_t digits;
    int64_t exponent;
} ssc_decimal;

/* Appends the digits from `at`, and returns where they end. Those that no longer fit would change
 * no double, but still count for their place. */
static inline const char *ssc_decimal_append(ssc_decimal *number, const char *at, const char *end,
                                             bool is_fraction)
{
    for (; at < end && ssc_is_digit(*at); at++) {
        if (SSC_LIKELY(number->digits < UINT64_MAX / 10 - 1))
            number->digits = number->digits * 10 + (uint64_t)(*at - '0');
        else
            number->exponent++;
        number->exponent -= is_fraction;
    }
    return at;
}

/* Both factors of a usual value are exact, so the result is rounded once. */
static inline double ssc_decimal_times(ssc_decimal number, double unit)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    double value = (double)number.digits * unit;
    if (number.exponent == 0)
        return value;
    uint64_t places = number.exponent < 0 ? -(uint64_t)number.exponent : (uint64_t)number.exponent;
    double power = places < SSC_COUNT(powers) ? powers[places] : pow(10, (double)places);
    return number.exponent < 0 ? value / power : value * power;
}

#endif
