/* Tables of results. A row is a struct of its own to the code that knows the table, and an array of
 * values to the code that works on any. */
#ifndef SSC_TABLE_H
#define SSC_TABLE_H

#include "base/schema.h"
#include "base/text.h"

/* Unknown is SSC_UNKNOWN, NAN or NULL. A table borrows its text. */
typedef union {
    int64_t integer;
    double real;
    const char *text;
} ssc_value;

struct ssc_table {
    void *at;
    size_t count, capacity;
    const void *blank; /* a row of nulls */
    const ssc_schema *schema;
    ssc_arena *arena;
};

/* As the table `columns` and SQL spell them. */
extern const char *const ssc_type_names[SSC_TEXT + 1];

/* An empty table. Its columns need no offsets: each is one ssc_value. */
ssc_table ssc_table_of(ssc_arena *arena, ssc_schema schema);
/* Appends a copy of the row, in which a real that is not finite is null. */
void ssc_table_add(ssc_table *table, const void *row);
/* Appends a row of a table that has the same columns, with its own copy of the text. */
void ssc_table_add_copy(ssc_table *table, const ssc_table *from, size_t row);

ssc_value ssc_table_value(const ssc_table *table, size_t row, size_t column);
void ssc_table_set(ssc_table *table, size_t row, size_t column, ssc_value value);
/* Of a column of integers or reals; NAN if it is null, or past the last row. */
double ssc_table_number(const ssc_table *table, size_t row, size_t column);
bool ssc_table_is_null(const ssc_table *table, size_t row, size_t column);

/* The first row from `row` on with that text, or else the count of rows. */
size_t ssc_table_find(const ssc_table *table, size_t row, size_t column, const char *text);
int64_t ssc_table_count(const ssc_table *table, size_t column, const char *text);

/* Largest first, by a column of integers, and then by the text in the first column. */
void ssc_table_sort_down(ssc_table *table, size_t column);

static inline double ssc_number(int64_t value)
{
    return value != SSC_UNKNOWN ? (double)value : NAN;
}

/* To the nearest integer; NAN is unknown. */
static inline int64_t ssc_rounded(double value)
{
    return fabs(value) < 9e18 ? llround(value) : SSC_UNKNOWN;
}

static inline const void *ssc_row_or_blank(const ssc_table *table, size_t row)
{
    return row < table->count ? (const ssc_value *)table->at + row * table->schema->column_count
                              : table->blank;
}

// clang-format off

/* Defines ssc_TABLE_row, ssc_TABLE_schema(), and ssc_TABLE_rows, whose `any` is the same table. */
#define SSC_RESULT(table)                                                                   \
    typedef struct { ssc_##table##_columns(SSC_CELL) } ssc_##table##_row;                   \
    SSC_SCHEMA(table, ssc_##table##_row)                                                    \
    typedef union {                                                                         \
        ssc_table any;                                                                      \
        struct { ssc_##table##_row *at; size_t count; };                                    \
    } ssc_##table##_rows
#define SSC_CELL(...) _Alignas(ssc_value) SSC_FIELD(__VA_ARGS__)

/* A row in which the columns that are not named are null. */
#define SSC_ROW(table, ...) ((ssc_##table##_row){ssc_##table##_columns(SSC_NULL) __VA_ARGS__})
#define SSC_COLUMN(table, column) (offsetof(ssc_##table##_row, column) / sizeof(ssc_value))

/* These take a typed table. The first two give a row of nulls where there is no such row. */
#define SSC_AT(table, row) ((const __typeof__(*(table).at) *)ssc_row_or_blank(&(table).any, row))
#define SSC_FIND(table, column, text) SSC_AT(table, ssc_table_find(&(table).any, 0, SSC_COLUMN_IN(table, column), text))
#define SSC_COUNT_ROWS(table, column, text) ssc_table_count(&(table).any, SSC_COLUMN_IN(table, column), text)
#define SSC_SORT_DOWN(table, column) ssc_table_sort_down(&(table).any, SSC_COLUMN_IN(table, column))
#define SSC_COLUMN_IN(table, column) (offsetof(__typeof__(*(table).at), column) / sizeof(ssc_value))

// clang-format on

#endif
