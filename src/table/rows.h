/* Rows of any declared table, reached through its schema. */
#ifndef SSC_TABLE_ROWS_H
#define SSC_TABLE_ROWS_H

#include "base/schema.h"
#include "base/text.h"

/* How every list begins. */
typedef struct {
    char *at;
    size_t count;
} ssc_row_span;

/* These take the address of a column's value. Null is SSC_UNKNOWN or NAN, whatever the width. */
static inline int64_t ssc_get_integer(const ssc_column *column, const void *cell)
{
    if (column->size_bytes == 8)
        return *(const int64_t *)cell;
    if (column->size_bytes == 1)
        return *(const uint8_t *)cell;
    return *(const uint32_t *)cell != SSC_NONE ? *(const uint32_t *)cell : SSC_UNKNOWN;
}

/* Returns whether the value fits. */
static inline bool ssc_set_integer(const ssc_column *column, void *cell, int64_t value)
{
    if (column->size_bytes == 8)
        *(int64_t *)cell = value;
    else if (column->size_bytes == 1)
        *(uint8_t *)cell = (uint8_t)value;
    else
        *(uint32_t *)cell = value != SSC_UNKNOWN ? (uint32_t)value : SSC_NONE;
    return ssc_get_integer(column, cell) == value;
}

static inline double ssc_get_real(const ssc_column *column, const void *cell)
{
    return column->size_bytes == 8 ? *(const double *)cell : *(const float *)cell;
}

/* What is not finite becomes null. */
static inline void ssc_set_real(const ssc_column *column, void *cell, double value)
{
    if (column->size_bytes == 8)
        *(double *)cell = isfinite(value) ? value : NAN;
    else
        *(float *)cell = fabs(value) < 1e38 ? (float)value : NAN;
}

static inline const char *ssc_get_text(const void *cell)
{
    return *(const char *const *)cell;
}

/* Of a list, or of an optional row. */
ssc_row_span ssc_get_rows(const ssc_column *column, const void *cell);
void ssc_set_rows(const ssc_column *column, void *cell, ssc_row_span rows);

/* Makes every column null, and any further field zero. Returns `row`. */
void *ssc_blank_row(const ssc_schema *schema, void *row);
#define SSC_BLANK(table) (*(ssc_##table *)ssc_blank_row(ssc_##table##_schema(), &(ssc_##table){0}))
/* Fills a column of lists, or of an optional row, with blank rows. */
void ssc_new_rows(ssc_arena *arena, const ssc_column *column, void *cell, size_t count);

/* Whether each value of the row, and of all rows within it, is as its column declares. Returns the
 * fault as a clause, or NULL. */
const char *ssc_check_row(ssc_arena *arena, const ssc_schema *schema, const void *row);

#endif
