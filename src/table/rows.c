#include "table/rows.h"

/* A little beyond what a capture allows: any two can still be subtracted. */
#define EARLIEST_NS (-INT64_C(200000000000000000))
#define LATEST_NS INT64_C(4200000000000000000)

enum { LONGEST_PATH_BYTES = 8192 };

ssc_row_span ssc_get_rows(const ssc_column *column, const void *cell)
{
    ssc_row_span rows = {0};
    memcpy(&rows, cell, column->form == SSC_FORM_LIST ? sizeof rows : sizeof rows.at);
    return column->form == SSC_FORM_LIST ? rows : (ssc_row_span){rows.at, rows.at != NULL};
}

void ssc_set_rows(const ssc_column *column, void *cell, ssc_row_span rows)
{
    const struct {
        ssc_row_span rows;
        size_t capacity;
    } list = {rows, rows.count};
    memcpy(cell, &list, column->size_bytes);
}

/* ---- Blanks ---- */

/* A word that cannot be null gets a value that is no word, for the check to find. */
static void blank_cell(const ssc_column *column, void *cell)
{
    if (column->form == SSC_FORM_PART)
        ssc_blank_row(column->rows(), cell);
    else if (column->form == SSC_FORM_INTERVAL)
        *(ssc_interval *)cell = SSC_NO_TIME;
    else if (column->form == SSC_FORM_WORD)
        ssc_set_integer(column, cell, column->words[0] ? (int64_t)column->word_count : 0);
    else if (column->type == SSC_REAL)
        ssc_set_real(column, cell, NAN);
    else if (column->type == SSC_INTEGER && !column->rows && !column->words)
        ssc_set_integer(column, cell, SSC_UNKNOWN);
}

void *ssc_blank_row(const ssc_schema *schema, void *row)
{
    memset(row, 0, schema->row_bytes);
    SSC_EACH_COLUMN(column, schema)
        blank_cell(column, (char *)row + column->offset);
    return row;
}

void ssc_new_rows(ssc_arena *arena, const ssc_column *column, void *cell, size_t count)
{
    size_t row_bytes = column->rows()->row_bytes;
    bool may_grow = column->size_bytes > sizeof(ssc_row_span);
    char *at = !count     ? NULL
               : may_grow ? ssc_grow(arena, NULL, &(size_t){0}, count, row_bytes)
                          : ssc_alloc(arena, count, row_bytes);
    if (at)
        ssc_blank_row(column->rows(), at);
    for (size_t i = 1; i < count; i++)
        memcpy(at + i * row_bytes, at, row_bytes);
    ssc_set_rows(column, cell, (ssc_row_span){at, count});
}

/* ---- Checks. They go a column at a time, so that its limits are looked up once ---- */

/* The rows that enclose those at hand, innermost first. */
typedef struct enclosure {
    const ssc_schema *schema;
    const char *row;
    const struct enclosure *outer;
} enclosure;

static size_t length_of(const char *list, const enclosure *around)
{
    for (; around; around = around->outer)
        SSC_EACH_COLUMN(column, around->schema)
            if (strcmp(column->name, list) == 0)
                return ssc_get_rows(column, around->row + column->offset).count;
    return 0;
}

static bool is_instant(int64_t time_ns)
{
    return time_ns >= EARLIEST_NS && time_ns <= LATEST_NS;
}

static bool is_within(const ssc_column *column, double value)
{
    return isnan(value)
               ? !column->is_never_null
               : column->least == column->most || (value >= column->least && value <= column->most);
}

static bool is_sound(const ssc_column *column, const void *cell, size_t target_count)
{
    const ssc_interval *time = cell;
    if (column->form == SSC_FORM_INTERVAL)
        return ssc_has_time(*time) ? is_instant(time->start_ns) && is_instant(time->end_ns)
                                   : !column->is_never_null && time->start_ns == INT64_MAX &&
                                         time->end_ns == INT64_MIN;
    if (column->form == SSC_FORM_BY_WORD) {
        int64_t least_ns = 0;
        for (size_t i = 0; i < column->word_count; i++)
            least_ns = ssc_min(least_ns, ((const int64_t *)cell)[i]);
        return least_ns == 0;
    }
    if (column->type == SSC_REAL)
        return is_within(column, ssc_get_real(column, cell));
    if (column->type == SSC_TEXT) {
        const char *text = ssc_get_text(cell);
        return text ? column->form != SSC_FORM_PATH || (*text && strlen(text) <= LONGEST_PATH_BYTES)
                    : !column->is_never_null;
    }
    int64_t value = ssc_get_integer(column, cell);
    if (column->form == SSC_FORM_INSTANT)
        return is_instant(value);
    if (column->form == SSC_FORM_WORD)
        return (uint64_t)value < column->word_count;
    if (value == SSC_UNKNOWN)
        return !column->is_never_null;
    return column->target ? (uint64_t)value < target_count : is_within(column, (double)value);
}

/* Returns a column that has an unsound value, or NULL. */
static const ssc_column *find_unsound(const ssc_schema *schema, ssc_row_span rows,
                                      size_t stride_bytes, const enclosure *around)
{
    const ssc_column *found = NULL;
    for (size_t c = 0; c < schema->column_count && !found; c++) {
        const ssc_column *column = &schema->columns[c];
        if (column->form == SSC_FORM_PART && rows.count) {
            found =
                find_unsound(column->rows(), (ssc_row_span){rows.at + column->offset, rows.count},
                             stride_bytes, around);
            continue;
        }
        size_t target_count = column->target ? length_of(column->target, around) : 0;
        for (size_t i = 0; i < rows.count && !found; i++) {
            const char *row = rows.at + i * stride_bytes, *cell = row + column->offset;
            if (column->form != SSC_FORM_LIST && column->form != SSC_FORM_OPTIONAL) {
                found = is_sound(column, cell, target_count) ? NULL : column;
                continue;
            }
            ssc_row_span inner = ssc_get_rows(column, cell);
            found = inner.count ? find_unsound(column->rows(), inner, column->rows()->row_bytes,
                                               &(enclosure){schema, row, around})
                    : column->is_never_null ? column
                                            : NULL;
        }
    }
    return found;
}

const char *ssc_check_row(ssc_arena *arena, const ssc_schema *schema, const void *row)
{
    const ssc_column *column = find_unsound(schema, (ssc_row_span){(char *)row, 1}, 0, NULL);
    return column ? ssc_format(arena, "a value of %s is missing or out of range", column->name)
                  : NULL;
}
