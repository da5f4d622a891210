#include "base/packed.h"
#include "support.h"

enum { MOST_ROWS = 300, COLUMNS = 3 };

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32 | *state << 32;
}

/* Noise of any width around a line, in any unit, with the extremes now and then. */
static void fill_column(int64_t *cells, size_t count, uint64_t *state)
{
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, 0, -1};
    static const uint64_t units[] = {1, 1, 1000, 1U << 31, UINT64_C(1) << 63};
    uint64_t value = next_random(state) >> next_random(state) % 64;
    uint64_t stride = next_random(state) % 2 ? 0 : next_random(state) >> next_random(state) % 64;
    uint64_t unit = units[next_random(state) % SSC_COUNT(units)];
    uint64_t quiet_bits = next_random(state) % 80, odds = 1 + next_random(state) % 400;
    for (size_t row = 0; row < count; row++, value += stride) {
        uint64_t noise = quiet_bits < 64 ? next_random(state) >> quiet_bits : 0;
        cells[row * COLUMNS] = next_random(state) % odds
                                   ? (int64_t)(value + noise * unit)
                                   : extremes[next_random(state) % SSC_COUNT(extremes)];
    }
}

static void any_values_come_back(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    for (int round = 0; round < 4000; round++) {
        ssc_arena *arena = ssc_arena_new();
        size_t count = next_random(&state) % (round % 2 ? MOST_ROWS : 4);
        int64_t cells[MOST_ROWS * COLUMNS];
        for (size_t column = 0; column < COLUMNS; column++)
            fill_column(cells + column, count, &state);
        ssc_packed packed = ssc_pack(arena, cells, count, COLUMNS);
        assert_int_equal(packed.count, count);
        ssc_column_reader readers[COLUMNS], last = ssc_open_column(packed, COLUMNS - 1);
        ssc_open_columns(packed, readers, COLUMNS);
        for (size_t i = 0; i < count * COLUMNS; i++)
            assert_int_equal(ssc_next_value(&readers[i % COLUMNS]), cells[i]);
        for (size_t row = 0; row < count; row++)
            assert_int_equal(ssc_next_value(&last), cells[row * COLUMNS + COLUMNS - 1]);
        ssc_arena_free(arena);
    }
}

static size_t bytes_for(int64_t start, int64_t stride, int64_t unit, uint64_t spread)
{
    enum { ROWS = 80000 };
    ssc_arena *arena = ssc_arena_new();
    int64_t *values = SSC_NEW(arena, int64_t, ROWS);
    uint64_t state = 1;
    for (int64_t row = 0; row < ROWS; row++)
        values[row] = start + row * stride + unit * (int64_t)(next_random(&state) % spread);
    size_t before_bytes = ssc_arena_account(arena).held_bytes;
    ssc_pack(arena, values, ROWS, 1);
    size_t size_bytes = ssc_arena_account(arena).held_bytes - before_bytes;
    ssc_arena_free(arena);
    return size_bytes;
}

static void only_what_varies_takes_room(void **unused)
{
    (void)unused;
    assert_in_range(bytes_for(INT64_MIN, 0, 1, 1), 1, 1100);
    assert_in_range(bytes_for(1700000000 * SSC_SECOND, 12345, 1, 1), 1, 1100);
    /* Eight bits of noise, and at most half as many to say how long each is. */
    assert_in_range(bytes_for(1700000000 * SSC_SECOND, 0, SSC_US, 256), 80000, 120000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_values_come_back),
                                       cmocka_unit_test(only_what_varies_takes_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
