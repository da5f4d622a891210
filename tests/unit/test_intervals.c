/* Sets of instants against sets of bits: bit i stands for the instant i - ORIGIN. */
#include "base/intervals.h"
#include "base/stats.h"
#include "support.h"

enum { INSTANTS = 64, ORIGIN = 20 };

static uint64_t bits_of(ssc_interval interval)
{
    uint64_t bits = 0;
    for (int i = 0; i < INSTANTS; i++)
        bits |= (uint64_t)(interval.start_ns <= i - ORIGIN && i - ORIGIN < interval.end_ns) << i;
    return bits;
}

static ssc_timeset random_set(ssc_arena *arena, uint64_t *seed, uint64_t *bits)
{
    ssc_timeset set = {0};
    for (int64_t start = random_below(seed, INSTANTS); start < INSTANTS;
         start += random_below(seed, 9)) {
        int64_t end = ssc_min(start + random_below(seed, 8) - 1, INSTANTS);
        ssc_interval interval = {start - ORIGIN, end - ORIGIN};
        ssc_timeset_add(arena, &set, interval);
        *bits |= bits_of(interval);
    }
    return set;
}

static void check_set(const ssc_timeset *set, uint64_t bits)
{
    assert_int_equal(set->count, __builtin_popcountll(bits & ~(bits << 1)));
    ssc_timeset_cursor cursor = {.set = set};
    for (int64_t start = -ORIGIN - 2; start < INSTANTS - ORIGIN + 2; start++) {
        size_t ended = 0;
        SSC_EACH(piece, *set)
            ended += piece->time.end_ns <= start;
        assert_int_equal(ssc_timeset_seek(set, start), ended);
        for (int64_t end = start - 1; end < INSTANTS - ORIGIN + 2; end++) {
            ssc_interval window = {start, end};
            assert_int_equal(ssc_timeset_within_ns(set, window),
                             __builtin_popcountll(bits & bits_of(window)));
            /* Mostly forward, and now and then far back. */
            window.start_ns -= end % 16 ? 0 : end;
            assert_int_equal(ssc_cursor_within_ns(&cursor, window),
                             __builtin_popcountll(bits & bits_of(window)));
        }
    }
}

static void sets_and_unions_hold_the_right_instants(void **state)
{
    uint64_t seed = 1;
    check_set(&(ssc_timeset){0}, 0);
    for (int round = 0; round < 100; round++) {
        uint64_t a_bits = 0, b_bits = 0;
        ssc_timeset a = random_set(*state, &seed, &a_bits), b = random_set(*state, &seed, &b_bits);
        ssc_timeset both = ssc_timeset_union(*state, &a, &b);
        check_set(&a, a_bits);
        check_set(&both, a_bits | b_bits);
    }
}

static void clipping_keeps_what_both_hold(void **state)
{
    (void)state;
    for (int64_t code = 0; code < 6 * 6 * 6 * 6; code++) {
        ssc_interval a = {code % 6, code / 6 % 6}, b = {code / 36 % 6, code / 216};
        assert_int_equal(bits_of(ssc_clip(a, b)), bits_of(a) & bits_of(b));
        assert_true(ssc_length_ns(ssc_clip(a, b)) >= 0);
    }
}

typedef struct {
    ssc_interval time;
    size_t arrival;
} record;

static int compare_records(const void *a, const void *b)
{
    const record *x = a, *y = b;
    int order = SSC_COMPARE(x->time.start_ns, y->time.start_ns);
    order = order ? order : SSC_COMPARE(y->time.end_ns, x->time.end_ns);
    return order ? order : SSC_COMPARE(x->arrival, y->arrival);
}

static void sorting_is_stable_and_puts_outer_spans_first(void **state)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 300; count++) {
        record *ours = SSC_NEW(*state, record, count), *theirs = SSC_NEW(*state, record, count);
        for (size_t i = 0; i < count; i++) {
            /* Shuffled, in a few sorted runs, reversed, or nearly sorted. */
            size_t starts[] = {random_below(&seed, 20), i % 50, count - i,
                               i + random_below(&seed, 24)};
            int64_t start = (int64_t)starts[count % SSC_COUNT(starts)];
            ours[i] = theirs[i] = (record){{start, start + random_below(&seed, 3)}, i};
        }
        ssc_sort_by_time(*state, ours, count, sizeof *ours);
        qsort(theirs, count, sizeof *theirs, compare_records);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

static void sorting_instants_looks_at_nothing_else(void **state)
{
    enum { COUNT = 300 };
    struct {
        int64_t time_ns, arrival;
    } events[COUNT];
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        events[i].time_ns = random_below(&seed, 20);
        events[i].arrival = i;
    }
    ssc_sort_by_instant(*state, events, COUNT, sizeof *events);
    for (int i = 1; i < COUNT; i++)
        assert_true(events[i - 1].time_ns * COUNT + events[i - 1].arrival <
                    events[i].time_ns * COUNT + events[i].arrival);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sets_and_unions_hold_the_right_instants),
        TEST(clipping_keeps_what_both_hold),
        TEST(sorting_is_stable_and_puts_outer_spans_first),
        TEST(sorting_instants_looks_at_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
