/* A streaming reader of CSV (RFC 4180) whose columns are found by their headers.
 *
 * It takes what spreadsheets make of a table too: a byte-order mark, any line ending, semicolons or
 * tabs between fields, space around them, empty rows, and titles above the header. */
#ifndef SSC_IO_TEXT_CSV_H
#define SSC_IO_TEXT_CSV_H

#include "io/source.h"

enum { SSC_CSV_ABSENT = -1, SSC_CSV_LONGEST_ROW_BYTES = 16 << 20 };

typedef struct {
    /* Of the current row. */
    uint64_t line;   /* from 1 */
    uint64_t offset; /* of its first byte */
    bool is_ragged;  /* it has not the header's number of fields, or a quote is never closed */
    bool has_open_quote;
    bool is_overlong;   /* so it is ragged, and the reading ends with it */
    size_t field_count; /* with any empty ones at its end */

    ssc_arena *arena;
    ssc_source *source; /* or NULL, if `unread` is all there is */
    char *buffer;
    ssc_str unread;
    uint64_t next_line, next_offset;
    char separator;
    ssc_text text;        /* the row's fields, end to end */
    SSC_VEC(size_t) ends; /* of each of them */
    SSC_VEC(ssc_str) headers;
} ssc_csv;

/* Whether a line near the start of `head` has a field `header`. Case is ignored throughout. */
bool ssc_csv_has_header(ssc_str head, const char *header);

/* Reads up to and including the first row that has the field `header`. NULL if there is none. */
ssc_csv *ssc_csv_open(ssc_arena *arena, ssc_source *source, const char *header);

/* A reader of text in memory, for a caller that finds the header itself. */
ssc_csv *ssc_csv_of_text(ssc_arena *arena, ssc_str text, char separator);

/* The first column with that header, or SSC_CSV_ABSENT. */
int ssc_csv_column(const ssc_csv *csv, const char *header);

/* Moves to the next row that is not empty. */
bool ssc_csv_next(ssc_csv *csv);

/* Why the rows ended early, as a clause; or NULL. */
const char *ssc_csv_damage(const ssc_csv *csv);

/* Trimmed, and valid until the next row. Empty if it is "N/A" or if there is no such column. */
ssc_str ssc_csv_field(const ssc_csv *csv, int column);

#endif
