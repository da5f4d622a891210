/* Shares a page's room between its tables. One that exceeds its share is rounded, and then cut. */
#include "base/stats.h"
#include "render/html/html.h"

/* A browser unpacks this many without a pause, however well they pack. */
enum { MOST_ROWS = 250000 };

static bool count_bytes(void *total_bytes, const char *bytes, size_t size_bytes)
{
    (void)bytes;
    *(size_t *)total_bytes += size_bytes;
    return true;
}

static void measure(ssc_arena *arena, ssc_table_excerpt *excerpt)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    size_t size_bytes = 0;
    ssc_output out = ssc_output_to(scratch, count_bytes, &size_bytes);
    ssc_put_excerpt(&out, excerpt);
    ssc_flush(&out);
    excerpt->size_bytes = size_bytes;
    ssc_arena_free(scratch);
}

static int64_t rank_at(const ssc_table_excerpt *excerpt, size_t row)
{
    return ssc_table_value(excerpt->table, row, 0).integer;
}

/* A table with several rows for each rank loses the last of each, so that every rank stays. */
static void cut_each_rank(ssc_table_excerpt *excerpt, size_t most_rows)
{
    size_t column = ssc_table_find_column(excerpt->table, "rank"), rank_count = 0;
    if (column != 0 || ssc_table_column_type(excerpt->table, column) != SSC_INTEGER)
        return;
    size_t *rows = excerpt->rows.at, kept = 0, position = 0;
    for (size_t i = 0; i < excerpt->rows.count; i++)
        rank_count += i == 0 || rank_at(excerpt, rows[i]) != rank_at(excerpt, rows[i - 1]);
    if (rank_count == 0 || rank_count > most_rows)
        return;
    for (size_t i = 0; i < excerpt->rows.count; i++) {
        position = kept && rank_at(excerpt, rows[i]) == rank_at(excerpt, rows[kept - 1])
                       ? position + 1
                       : 0;
        if (position < most_rows / rank_count)
            rows[kept++] = rows[i];
    }
    excerpt->rows.count = kept;
}

static void cut(ssc_table_excerpt *excerpt, size_t most_rows)
{
    if (excerpt->rows.count > most_rows)
        cut_each_rank(excerpt, most_rows);
    if (excerpt->rows.count > most_rows)
        excerpt->rows.count = most_rows;
}

static void shrink(ssc_arena *arena, ssc_table_excerpt *excerpt, size_t room_bytes)
{
    if (excerpt->size_bytes > room_bytes) {
        excerpt->is_rounded = true;
        measure(arena, excerpt);
    }
    while (excerpt->size_bytes > room_bytes && excerpt->rows.count > 0) {
        double share = 0.97 * (double)room_bytes / (double)excerpt->size_bytes;
        cut(excerpt, (size_t)(share * (double)excerpt->rows.count));
        measure(arena, excerpt);
    }
}

static int compare_sizes(const void *a, const void *b)
{
    const ssc_table_excerpt *x = *(ssc_table_excerpt *const *)a,
                            *y = *(ssc_table_excerpt *const *)b;
    int order = SSC_COMPARE(x->size_bytes, y->size_bytes);
    return order ? order : SSC_COMPARE(x, y);
}

ssc_table_excerpt *ssc_fit_tables(ssc_arena *arena, const ssc_table *const *tables, size_t count,
                                  size_t room_bytes)
{
    ssc_table_excerpt *excerpts = SSC_NEW(arena, ssc_table_excerpt, count);
    SSC_VEC(ssc_table_excerpt *) by_size = {0};
    for (size_t i = 0; i < count; i++) {
        excerpts[i].table = tables[i];
        for (size_t row = 0; row < tables[i]->count; row++)
            *SSC_PUSH(arena, excerpts[i].rows) = row;
        cut(&excerpts[i], MOST_ROWS);
        measure(arena, &excerpts[i]);
        *SSC_PUSH(arena, by_size) = &excerpts[i];
    }
    /* Smallest first: what each leaves of its share goes to the larger ones. */
    SSC_SORT(by_size, compare_sizes);
    for (size_t i = 0; i < count; i++) {
        ssc_table_excerpt *excerpt = by_size.at[i];
        shrink(arena, excerpt, room_bytes / (count - i));
        room_bytes -= excerpt->size_bytes < room_bytes ? excerpt->size_bytes : room_bytes;
    }
    return excerpts;
}
