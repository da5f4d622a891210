#include "base/number.h"

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && ssc_is_digit(*at))
        at++;
    return at;
}

static bool take_sign(const char **at, const char *end)
{
    bool negative = *at < end && **at == '-';
    if (negative || (*at < end && **at == '+'))
        ++*at;
    return negative;
}

static bool parse_exponent(const char *at, const char *end, int64_t *exponent)
{
    if (ssc_lower(*at++) != 'e')
        return false;
    bool negative = take_sign(&at, end);
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = ssc_min(*exponent * 10 + (*at - '0'), 9999);
    if (negative)
        *exponent = -*exponent;
    return true;
}

static bool append_digit(int64_t *value, int digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

/* The first `whole` digits of a mantissa, which may hold a point, rounded by the rest. */
static int64_t round_digits(const char *at, const char *end, int64_t whole)
{
    int64_t value = 0;
    int next_digit = 0;
    bool more = false;
    for (; at < end; at++) {
        if (*at == '.')
            continue;
        if (whole > 0 && !append_digit(&value, *at - '0'))
            return SSC_UNKNOWN;
        if (whole == 0)
            next_digit = *at - '0';
        more |= whole < 0 && *at != '0';
        whole--;
    }
    for (; whole > 0; whole--)
        if (!append_digit(&value, 0))
            return SSC_UNKNOWN;
    bool up = next_digit > 5 || (next_digit == 5 && (more || value % 2));
    return ssc_add_capped(value, up);
}

/* Kept out of line, so that the usual case saves no registers for it. */
__attribute__((noinline)) static int64_t parse_any(ssc_str text, int shift)
{
    text = ssc_str_trim(text);
    if (text.size == 0)
        return SSC_UNKNOWN;
    const char *at = text.at, *end = at + text.size;
    bool negative = take_sign(&at, end);
    const char *point = skip_digits(at, end);
    bool has_point = point < end && *point == '.';
    const char *mantissa_end = has_point ? skip_digits(point + 1, end) : point;
    int64_t exponent = 0;
    if (mantissa_end - at == has_point ||
        (mantissa_end < end && !parse_exponent(mantissa_end, end, &exponent)))
        return SSC_UNKNOWN;
    int64_t value = round_digits(at, mantissa_end, point - at + exponent + shift);
    return negative && value != SSC_UNKNOWN ? -value : value;
}

static bool take_eight_digits(const char *at, uint64_t *value)
{
    uint64_t digits = ssc_digit_values(at);
    if (ssc_non_digits(digits))
        return false;
    *value = *value * 100000000 + ssc_join_digits(digits);
    return true;
}

int64_t ssc_parse_scaled(ssc_str text, int shift)
{
    /* Nearly every number is digits with at most `shift` decimals. Nineteen digits fit. */
    uint64_t value = 0;
    size_t i = 0;
    while (i + 8 <= text.size && take_eight_digits(text.at + i, &value))
        i += 8;
    for (; i < text.size && ssc_is_digit(text.at[i]); i++)
        value = value * 10 + (uint64_t)(text.at[i] - '0');
    if (i == 0 || shift < 0 || i + (size_t)shift > 19)
        return parse_any(text, shift);
    if (i < text.size && text.at[i] == '.')
        i++;
    for (int place = 0; place < shift; place++) {
        bool has_digit = i < text.size && ssc_is_digit(text.at[i]);
        value = value * 10 + (has_digit ? (uint64_t)(text.at[i++] - '0') : 0);
    }
    return i == text.size && value <= INT64_MAX ? (int64_t)value : parse_any(text, shift);
}

int64_t ssc_parse_padded_us_as_ns(ssc_str text)
{
    /* Profilers write whole microseconds, or three decimals. */
    ssc_str whole = text;
    int64_t fraction_ns = 0;
    if (text.size > 4 && text.at[text.size - 4] == '.') {
        whole.size -= 4;
        fraction_ns = ssc_padded_digits((ssc_str){whole.at + whole.size + 1, 3});
    }
    int64_t whole_us = ssc_padded_digits(whole);
    return whole_us >= 0 && whole_us < INT64_MAX / SSC_US && fraction_ns >= 0
               ? whole_us * SSC_US + fraction_ns
               : ssc_parse_us_as_ns(text);
}

int64_t ssc_take_digits(ssc_str *text)
{
    size_t first = 0;
    while (first < text->size && !ssc_is_digit(text->at[first]))
        first++;
    if (first == text->size)
        return SSC_UNKNOWN;
    const char *end = text->at + text->size, *after = skip_digits(text->at + first, end);
    ssc_str digits = {text->at + first, (size_t)(after - text->at) - first};
    *text = (ssc_str){after, (size_t)(end - after)};
    return ssc_parse_integer(digits);
}

int64_t ssc_rank_in_name(const char *name)
{
    static const char *const words[] = {"rank", "worker"};
    for (size_t w = 0; w < SSC_COUNT(words); w++) {
        int64_t rank = SSC_UNKNOWN;
        for (const char *at = name; (at = strstr(at, words[w]));) {
            at += strlen(words[w]);
            at += *at == '-' || *at == '_' || *at == ' ';
            ssc_str digits = {at, strspn(at, "0123456789")};
            rank = digits.size && digits.size < 8 ? ssc_parse_integer(digits) : rank;
        }
        if (rank != SSC_UNKNOWN)
            return rank;
    }
    return SSC_UNKNOWN;
}
