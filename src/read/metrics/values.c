#include "read/metrics/values.h"

typedef struct {
    const char *at, *end;
} cursor;

static inline cursor cursor_on(ssc_str text)
{
    return (cursor){text.at, text.at + text.size};
}

static inline char ahead(const cursor *text, size_t offset)
{
    return (char)((size_t)(text->end - text->at) > offset ? text->at[offset] : '\0');
}

static inline bool take_decimal(cursor *text, ssc_decimal *number)
{
    const char *start = text->at;
    *number = (ssc_decimal){0};
    text->at = ssc_decimal_append(number, text->at, text->end, false);
    if (text->at > start && ahead(text, 0) == '.' && ssc_is_digit(ahead(text, 1)))
        text->at = ssc_decimal_append(number, text->at + 1, text->end, true);
    return text->at > start;
}

static inline void take_exponent(cursor *text, ssc_decimal *number)
{
    char sign = ahead(text, 1);
    size_t sign_bytes = sign == '+' || sign == '-';
    if (ssc_lower(ahead(text, 0)) != 'e' || !ssc_is_digit(ahead(text, 1 + sign_bytes)))
        return;
    ssc_decimal power = {0};
    text->at = ssc_decimal_append(&power, text->at + 1 + sign_bytes, text->end, false);
    number->exponent += (sign == '-' ? -1 : 1) * (int64_t)(power.digits < 999 ? power.digits : 999);
}

/* ---- Times ---- */

typedef enum { DAYS, HOURS, MINUTES, SECONDS, MS, US, NS, PART_COUNT } time_part;

static const double part_ns[PART_COUNT] = {864e11, 36e11, 6e10, 1e9, 1e6, 1e3, 1};

/* PART_COUNT if there is none. */
static inline time_part take_part(cursor *text)
{
    char first = ahead(text, 0);
    if (ahead(text, 1) == 's' && (first == 'u' || first == 'm' || first == 'n')) {
        text->at += 2;
        return first == 'u' ? US : first == 'm' ? MS : NS;
    }
    time_part part = first == 's'   ? SECONDS
                     : first == 'm' ? MINUTES
                     : first == 'h' ? HOURS
                     : first == 'd' ? DAYS
                                    : PART_COUNT;
    text->at += part != PART_COUNT;
    return part;
}

/* The writer rounds each part to the nearest, but passes on the remainder as if it had rounded
 * down: 2.687511 ms is printed as 003ms687.511us. So where the parts to the right come to more than
 * half a unit, the part is one too high. Without microseconds, a person wrote it, and meant it. */
static bool take_time(cursor *text, ssc_decimal number, time_part part, double *total_ns)
{
    double printed_ns[PART_COUNT];
    time_part parts[PART_COUNT];
    size_t count = 0;
    do {
        if (part == PART_COUNT || (count && part <= parts[count - 1]))
            return false;
        printed_ns[count] = ssc_decimal_times(number, part_ns[part]);
        parts[count++] = part;
    } while (take_decimal(text, &number) && (part = take_part(text), true));

    bool was_rounded = parts[count - 1] == US;
    double ns = 0;
    while (count--) {
        double unit_ns = part_ns[parts[count]];
        bool is_too_high = was_rounded & (2 * ns > unit_ns) & (printed_ns[count] > 0);
        ns += printed_ns[count] - is_too_high * unit_ns;
    }
    *total_ns = ns;
    return true;
}

/* ---- Any value ---- */

/* 0 if there is no unit. */
static double take_byte_unit(cursor *text)
{
    static const char prefixes[] = {'K', 'M', 'G', 'T', 'P'};
    const char *prefix =
        ahead(text, 1) == 'B' ? memchr(prefixes, *text->at, sizeof prefixes) : NULL;
    if (!prefix && ahead(text, 0) != 'B')
        return 0;
    text->at += prefix ? 2 : 1;
    return prefix ? (double)(INT64_C(1024) << (10 * (prefix - prefixes))) : 1;
}

static bool take_known(cursor *text, ssc_decimal number, ssc_measure *measure)
{
    time_part part = take_part(text);
    if (part != PART_COUNT) {
        measure->unit = SSC_METRIC_TIME;
        return take_time(text, number, part, &measure->value);
    }
    take_exponent(text, &number);
    double unit_bytes = take_byte_unit(text);
    *measure = unit_bytes > 0
                   ? (ssc_measure){ssc_decimal_times(number, unit_bytes), SSC_METRIC_BYTES}
                   : (ssc_measure){ssc_decimal_times(number, 1), SSC_METRIC_NUMBER};
    return true;
}

/* What a metric without samples prints: nanB, nanus, inf. */
static bool take_unknown(cursor *text, ssc_measure *measure)
{
    ssc_str rest = {text->at, (size_t)(text->end - text->at)};
    if (!ssc_str_starts(rest, "nan") && !ssc_str_starts(rest, "inf"))
        return false;
    text->at += 3;
    *measure = (ssc_measure){NAN, take_byte_unit(text) > 0        ? SSC_METRIC_BYTES
                                  : take_part(text) != PART_COUNT ? SSC_METRIC_TIME
                                                                  : SSC_METRIC_NUMBER};
    return true;
}

/* A letter, a label's sign or more digits after a mark would mean that it goes on. */
static inline bool ends_value(const cursor *text)
{
    char next = ahead(text, 0);
    return !ssc_is_letter(next) && next != '%' && next != '=' && next != '.' &&
           !(next == ',' && ssc_is_digit(ahead(text, 1)));
}

bool ssc_take_any_measure(ssc_str *text, ssc_measure *measure)
{
    cursor rest = cursor_on(*text);
    bool is_negative = ahead(&rest, 0) == '-';
    rest.at += is_negative;
    ssc_decimal number;
    bool is_taken = take_decimal(&rest, &number) ? take_known(&rest, number, measure)
                                                 : take_unknown(&rest, measure);
    if (!is_taken || !ends_value(&rest))
        return false;
    measure->value = ssc_plausible_measure(is_negative ? -measure->value : measure->value);
    *text = ssc_str_from(*text, rest.at);
    return true;
}

/* ---- Percentiles ---- */

/* The "50%=" before a value. */
static inline bool take_label(ssc_str *text, double *percentile)
{
    cursor rest = cursor_on(*text);
    ssc_decimal number;
    if (!take_decimal(&rest, &number) || rest.end - rest.at < 2 || memcmp(rest.at, "%=", 2) != 0)
        return false;
    *percentile = ssc_decimal_times(number, 1);
    if (!(*percentile <= 100))
        return false;
    *text = ssc_str_from(*text, rest.at + 2);
    return true;
}

bool ssc_take_percentile(ssc_str *text, double *percentile, ssc_measure *measure)
{
    return take_label(text, percentile) && ssc_take_any_measure(text, measure);
}

bool ssc_is_written_out(ssc_str word)
{
    double percentile;
    ssc_measure measure;
    take_label(&word, &percentile);
    ssc_str rest = word;
    if (!ssc_take_any_measure(&rest, &measure) || rest.size)
        return false;
    return measure.unit != SSC_METRIC_NUMBER || (word.size > 3 && word.at[word.size - 3] == '.');
}

bool ssc_ends_in_unit(ssc_str text, ssc_metric_unit unit)
{
    return ssc_str_ends(text, unit == SSC_METRIC_TIME ? "us" : unit == SSC_METRIC_BYTES ? "B" : "");
}
