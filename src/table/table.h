/* Tables: typed columns under a schema. Every result is one, and every renderer reads them. */
#ifndef SSC_TABLE_H
#define SSC_TABLE_H

#include "base/text.h"
#include "table/schema.h"

#include <math.h>

/* Unknown is SSC_UNKNOWN, NAN or NULL. */
typedef union {
    int64_t integer;
    double real;
    const char *text;
} ssc_value;

typedef SSC_VEC(ssc_value) ssc_values;

struct ssc_table {
    const ssc_schema *schema;
    ssc_arena *arena;
    ssc_values *columns;
    size_t row_count;
};

typedef SSC_VEC(ssc_table) ssc_tables;

/* An empty table. */
ssc_table ssc_table_of(ssc_arena *arena, const ssc_schema *schema);
/* One of each declared table, all empty. */
ssc_tables *ssc_tables_new(ssc_arena *arena);
/* NULL if there is none of that name. */
ssc_table *ssc_tables_find(const ssc_tables *tables, const char *name);
/* For a name that is known to be there. It searches, so keep it out of long loops. */
__attribute__((returns_nonnull)) ssc_table *ssc_table_in(const ssc_tables *tables,
                                                         const char *name);

typedef struct {
    ssc_type type;
    ssc_value value;
} ssc_cell;

static inline ssc_cell ssc_int(int64_t value)
{
    return (ssc_cell){SSC_INTEGER, {.integer = value}};
}

static inline ssc_cell ssc_real(double value)
{
    return (ssc_cell){SSC_REAL, {.real = isfinite(value) ? value : NAN}};
}

/* To the nearest integer; NAN is unknown. */
static inline ssc_cell ssc_rounded(double value)
{
    return ssc_int(fabs(value) < 9e18 ? llround(value) : SSC_UNKNOWN);
}

/* The text must live as long as the table. */
static inline ssc_cell ssc_string(const char *text)
{
    return (ssc_cell){SSC_TEXT, {.text = text}};
}

void ssc_table_add(ssc_table *table, const ssc_cell *cells, size_t count);
/* Appends a row: one cell for each column, in the schema's order. */
#define SSC_ROW(table, ...) \
    ssc_table_add(table, (ssc_cell[]){__VA_ARGS__}, SSC_COUNT(((ssc_cell[]){__VA_ARGS__})))

bool ssc_table_is_null(const ssc_table *table, size_t row, size_t column);

/* By column name, for code that knows the schema. NAN or NULL if unknown or past the last row. */
double ssc_number_at(const ssc_table *table, size_t row, const char *column);
const char *ssc_text_at(const ssc_table *table, size_t row, const char *column);
/* Of a column of integers; else SSC_UNKNOWN. */
int64_t ssc_integer_at(const ssc_table *table, size_t row, const char *column);
bool ssc_text_is(const ssc_table *table, size_t row, const char *column, const char *text);

/* The first row with that text, or else the count of rows, where every cell reads as unknown. */
size_t ssc_find_row(const ssc_table *table, const char *column, const char *text);
int64_t ssc_count_rows(const ssc_table *table, const char *column, const char *text);

#endif
