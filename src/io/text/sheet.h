/* A small table that a person typed, or saved from a spreadsheet, held whole.
 *
 * It is UTF-8, and may have commas, semicolons, tabs or bars between
 * its cells; and have titles, blank rows, remarks and sums around its data. */
#ifndef SSC_IO_TEXT_SHEET_H
#define SSC_IO_TEXT_SHEET_H

#include "base/notes.h"

typedef struct {
    int64_t line;       /* from 1 */
    const char **cells; /* one for each column, trimmed; "" if blank */
} ssc_sheet_row;

typedef struct {
    const char *path;
    char separator;
    size_t column_count;
    ssc_sheet_row header;
    SSC_VEC(ssc_sheet_row) rows;
    bool shows_decimal_point, shows_decimal_comma;
} ssc_sheet;

typedef struct {
    bool (*knows)(ssc_str header);
    const char *examples; /* for the message if there is none: "DP, TP and time" */
} ssc_sheet_headers;

/* The header is the row near the top with the most cells that `headers` knows. */
SSC_CHECKED ssc_status ssc_sheet_read(ssc_arena *arena, const char *path, ssc_sheet_headers headers,
                                      ssc_notes *notes, ssc_sheet *sheet, ssc_error *error);

/* Fails with "PATH, line 3, column 2 (DP): 'x' FAULT". */
ssc_status ssc_sheet_reject(const ssc_sheet *sheet, const ssc_sheet_row *row, size_t column,
                            const char *fault, ssc_error *error);

/* ---- Numbers: 1234.5, 1,234.5, 1.234,5, 1 234,5, 1.2345E+03 ---- */

/* Blank, or a word for it: "-", "n/a", "NaN". */
bool ssc_sheet_is_blank(const char *cell);
/* With either decimal mark. */
bool ssc_sheet_is_number(const char *cell);

/* Learns from a column of numbers which decimal mark the sheet uses. Call it for all of them before
 * reading any: alone, "1,234" could be either of two numbers. */
void ssc_sheet_study(ssc_sheet *sheet, size_t column, bool is_whole);

/* NAN if the cell is blank. */
SSC_CHECKED ssc_status ssc_sheet_number(const ssc_sheet *sheet, const ssc_sheet_row *row,
                                        size_t column, double *value, ssc_error *error);

#endif
