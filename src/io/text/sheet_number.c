/* Numbers as spreadsheets show them, whatever the locale of this process. */
#include "io/text/sheet.h"

#include "base/decimal.h"
#include "base/number.h"

typedef struct {
    const char *at, *end;
    ssc_decimal value;
} reading;

static bool take(reading *number, const char *text)
{
    bool is_next = strncmp(number->at, text, strlen(text)) == 0;
    number->at += is_next ? strlen(text) : 0;
    return is_next;
}

/* Returns how many there were. */
static size_t take_digits(reading *number, bool is_fraction)
{
    const char *first = number->at;
    number->at = ssc_decimal_append(&number->value, first, number->end, is_fraction);
    return (size_t)(number->at - first);
}

static bool take_thousands_mark(reading *number, char decimal_mark)
{
    static const char *const marks[] = {" ", "'", "_", "\u00A0", "\u202F", "\u2009", "\u2019"};
    for (size_t i = 0; i < SSC_COUNT(marks); i++)
        if (take(number, marks[i]))
            return true;
    return take(number, decimal_mark == '.' ? "," : ".");
}

static bool take_exponent(reading *number)
{
    if (!take(number, "e") && !take(number, "E"))
        return !*number->at;
    int64_t power = ssc_parse_integer(ssc_str_of(number->at));
    if (number->at[strspn(number->at, "+-0123456789")] || power == SSC_UNKNOWN)
        return false;
    number->value.exponent = ssc_add_capped(number->value.exponent, power);
    return true;
}

/* NAN if it is no number with this mark. */
static double parse(const char *text, char decimal_mark)
{
    reading number = {.at = text, .end = text + strlen(text)};
    take(&number, "'"); /* what Excel puts before a number that it keeps as text */
    bool is_negative = !take(&number, "+") && (take(&number, "-") || take(&number, "\u2212"));
    size_t digits = take_digits(&number, false);
    bool may_be_grouped = digits <= 3 && number.value.digits;
    while (may_be_grouped && take_thousands_mark(&number, decimal_mark))
        if (take_digits(&number, false) != 3)
            return NAN;
    if (take(&number, (char[]){decimal_mark, '\0'}))
        digits += take_digits(&number, true);
    if (digits == 0 || !take_exponent(&number))
        return NAN;
    double value = ssc_decimal_times(number.value, 1);
    return is_negative ? -value : value;
}

bool ssc_sheet_is_blank(const char *cell)
{
    static const char *const words[] = {"",    "-",    "\u2013", "\u2014", "na",
                                        "n/a", "#n/a", "nan",    "null"};
    for (size_t i = 0; i < SSC_COUNT(words); i++)
        if (ssc_glob(words[i], cell))
            return true;
    return false;
}

bool ssc_sheet_is_number(const char *cell)
{
    return !isnan(parse(cell, '.')) || !isnan(parse(cell, ','));
}

static bool can_be(double value, bool is_whole)
{
    return is_whole ? value == floor(value) : !isnan(value);
}

void ssc_sheet_study(ssc_sheet *sheet, size_t column, bool is_whole)
{
    SSC_EACH(row, sheet->rows) {
        bool point_fits = can_be(parse(row->cells[column], '.'), is_whole);
        bool comma_fits = can_be(parse(row->cells[column], ','), is_whole);
        sheet->shows_decimal_point |= point_fits && !comma_fits;
        sheet->shows_decimal_comma |= comma_fits && !point_fits;
    }
}

/* For a cell that is a different number with each mark; 0 if nothing decides. Where no other cell
 * does, the separator's custom may: semicolons go with decimal commas, all else with points. It
 * vouches for a decimal mark, but is too weak to make a mark one of thousands. */
static char decimal_mark_for(const ssc_sheet *sheet, const char *cell)
{
    if (sheet->shows_decimal_point != sheet->shows_decimal_comma)
        return sheet->shows_decimal_point ? '.' : ',';
    char usual = sheet->separator == ';' ? ',' : '.';
    return (char)(!sheet->shows_decimal_point && strchr(cell, usual) ? usual : 0);
}

ssc_status ssc_sheet_number(const ssc_sheet *sheet, const ssc_sheet_row *row, size_t column,
                            double *value, ssc_error *error)
{
    const char *cell = row->cells[column];
    double with_point = parse(cell, '.'), with_comma = parse(cell, ',');
    *value = isnan(with_point) ? with_comma : with_point;
    if (isnan(*value) && !ssc_sheet_is_blank(cell))
        return ssc_sheet_reject(sheet, row, column, "is not a number", error);
    if (fabs(*value) > 1e100 || (*value != 0 && fabs(*value) < 1e-100))
        return ssc_sheet_reject(sheet, row, column, "is out of range", error);
    if (isnan(with_point) || isnan(with_comma) || with_point == with_comma)
        return SSC_OK;
    char mark = decimal_mark_for(sheet, cell);
    if (!mark)
        return ssc_sheet_reject(sheet, row, column,
                                "may have a decimal mark or a thousands separator, and the other "
                                "cells do not tell which; remove the separator, or add a 0 after "
                                "the decimals",
                                error);
    *value = mark == '.' ? with_point : with_comma;
    return SSC_OK;
}
