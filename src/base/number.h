/* Decimal text to integers, exactly: no value passes through a float. */
#ifndef SSC_BASE_NUMBER_H
#define SSC_BASE_NUMBER_H

#include "base/text.h"

/* text x 10^`shift`, rounded half to even. Takes a sign, a fraction and an exponent, with space
 * around them. SSC_UNKNOWN if it is no number or does not fit. */
int64_t ssc_parse_scaled(ssc_str text, int shift);

static inline int64_t ssc_parse_integer(ssc_str text)
{
    return ssc_parse_scaled(text, 0);
}

static inline int64_t ssc_parse_us_as_ns(ssc_str text)
{
    return ssc_parse_scaled(text, 3);
}

/* Takes the next run of digits off `text`, and all before it. SSC_UNKNOWN if there is none. */
int64_t ssc_take_digits(ssc_str *text);

/* ---- Eight digits at once ----
 * Text is padded if the SSC_PADDING_BYTES after it may be read, whatever they hold. */

enum { SSC_PADDING_BYTES = 8 };

/* Eight bytes, the first lowest, with each digit turned into its value. */
static inline uint64_t ssc_digit_values(const char *at)
{
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes ^ UINT64_C(0x3030303030303030);
}

/* Of those: 0 if all were digits, or else its lowest bit is in the first byte that was not. */
static inline uint64_t ssc_non_digits(uint64_t values)
{
    return (values | (values + UINT64_C(0x0606060606060606))) & UINT64_C(0xF0F0F0F0F0F0F0F0);
}

/* Joins eight digit values pairwise into tens, hundreds and ten thousands. */
static inline uint32_t ssc_join_digits(uint64_t values)
{
    values = (values * (1 + (10 << 8)) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    values = (values * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(values * (1 + (UINT64_C(10000) << 32)) >> 32);
}

/* The value of one to sixteen digits of padded text; -1 if it is anything else. */
static inline int64_t ssc_padded_digits(ssc_str text)
{
    if (text.size - 1 >= 16)
        return -1;
    /* The shift drops what follows the leading digits, and puts zeros before them. */
    uint64_t leading = ssc_digit_values(text.at) << (-text.size % 8 * 8);
    if (text.size <= 8)
        return ssc_non_digits(leading) ? -1 : (int64_t)ssc_join_digits(leading);
    uint64_t last = ssc_digit_values(text.at + text.size - 8);
    return ssc_non_digits(leading) | ssc_non_digits(last)
               ? -1
               : ssc_join_digits(leading) * INT64_C(100000000) + ssc_join_digits(last);
}

/* The same as ssc_parse_integer() and ssc_parse_us_as_ns(), but quicker. */

static inline int64_t ssc_parse_padded_integer(ssc_str text)
{
    int64_t value = ssc_padded_digits(text);
    return SSC_LIKELY(value >= 0) ? value : ssc_parse_integer(text);
}

int64_t ssc_parse_padded_us_as_ns(ssc_str text);

/* Where the digits from `at` on end. Another byte must come before the padding. */
static inline size_t ssc_skip_digits(const char *text, size_t at)
{
    for (;; at += 8) {
        uint64_t others = ssc_non_digits(ssc_digit_values(text + at));
        if (others)
            return at + (unsigned)__builtin_ctzll(others) / 8;
    }
}

/* Likewise for a number such as 7 or -0.25; `at` itself if there is none. */
static inline size_t ssc_skip_decimal(const char *text, size_t at)
{
    size_t end = ssc_skip_digits(text, at);
    if (SSC_UNLIKELY(end == at)) {
        if (text[at] != '-' || !ssc_is_digit(text[at + 1]))
            return at;
        end = ssc_skip_digits(text, at + 1);
    }
    return text[end] == '.' && ssc_is_digit(text[end + 1]) ? ssc_skip_digits(text, end + 1) : end;
}

/* From "rank-3.json", "rank3/trace.json" or "worker3_..."; or SSC_UNKNOWN. */
int64_t ssc_rank_in_name(const char *name);

#endif
