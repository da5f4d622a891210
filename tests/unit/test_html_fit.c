/* How a page's room is shared between its tables. */
#include "render/html/html.h"
#include "support.h"

enum { RANKS = 50, STEPS = 200 };

#define ssc_sample_steps_columns(X) X(INTEGER, rank, "") X(TIME, duration_ns, "")
SSC_RESULT(sample_steps);

static const ssc_table *noisy_steps(ssc_arena *arena, int64_t step_count)
{
    uint64_t seed = 1;
    ssc_table *table = SSC_NEW(arena, ssc_table, 1);
    *table = ssc_table_of(arena, (ssc_schema){"steps", "Steps", ssc_sample_steps_schema()->columns,
                                              .column_count = 2});
    for (int64_t row = 0; row < RANKS * step_count; row++)
        ssc_table_add(table, &SSC_ROW(sample_steps, .rank = row / step_count,
                                      .duration_ns = random_below(&seed, 1000000000)));
    return table;
}

static void a_table_is_rounded_before_it_is_cut(void **state)
{
    const ssc_table *table = noisy_steps(*state, STEPS);
    const ssc_table_excerpt *whole = ssc_fit_tables(*state, &table, 1, SIZE_MAX);
    assert_false(whole->is_rounded);
    const ssc_table_excerpt *rounded = ssc_fit_tables(*state, &table, 1, whole->size_bytes - 1);
    assert_true(rounded->is_rounded);
    assert_int_equal(rounded->rows.count, RANKS * STEPS);
}

static void a_cut_keeps_the_first_steps_of_every_rank_and_spares_small_tables(void **state)
{
    enum { ROOM_BYTES = 10000 };
    const ssc_table *tables[] = {noisy_steps(*state, STEPS), noisy_steps(*state, 2)};
    const ssc_table_excerpt *fitted = ssc_fit_tables(*state, tables, 2, ROOM_BYTES);
    assert_in_range(fitted[0].size_bytes + fitted[1].size_bytes, ROOM_BYTES * 9 / 10, ROOM_BYTES);
    assert_false(fitted[1].is_rounded);
    assert_int_equal(fitted[1].rows.count, RANKS * 2);

    size_t kept = fitted[0].rows.count / RANKS;
    assert_int_equal(fitted[0].rows.count, RANKS * kept);
    for (size_t i = 0; i < fitted[0].rows.count; i++)
        assert_int_equal(fitted[0].rows.at[i], i / kept * STEPS + i % kept);
}

static void no_room_leaves_no_rows(void **state)
{
    const ssc_table *table = noisy_steps(*state, STEPS);
    assert_int_equal(ssc_fit_tables(*state, &table, 1, 0)->rows.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_table_is_rounded_before_it_is_cut),
        TEST(a_cut_keeps_the_first_steps_of_every_rank_and_spares_small_tables),
        TEST(no_room_leaves_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
