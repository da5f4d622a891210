#include "base/number.h"
#include "support.h"

#include <inttypes.h>

/* The copy has no terminator, so that the sanitizer sees a read past its end. */
static void expect(ssc_arena *arena, const char *text, int shift, int64_t expected)
{
    size_t size = strlen(text);
    ssc_str copy = {memcpy(SSC_NEW(arena, char, size), text, size), size};
    int64_t value = ssc_parse_scaled(copy, shift);
    if (value != expected)
        fail_msg("'%s' x 10^%d gave %" PRId64, text, shift, value);

    /* Digits are the padding that would do the most harm. */
    char *padded =
        memset(SSC_NEW(arena, char, size + SSC_PADDING_BYTES), '7', size + SSC_PADDING_BYTES);
    copy.at = memcpy(padded, copy.at, size);
    assert_int_equal(shift ? ssc_parse_padded_us_as_ns(copy) : ssc_parse_padded_integer(copy),
                     expected);
}

static void microseconds_become_exact_nanoseconds(void **state)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"0", 0},
        {"1694128201435418", 1694128201435418000},
        {"1712195495519689.047", 1712195495519689047},
        {"4458676522690.65", 4458676522690650},
        {"-1.5", -1500},
        {" +2\t", 2000},
        {".5", 500},
        {"5.", 5000},
        {"1.7e15", 1700000000000000000},
        {"1234E-2", 12340},
        {"0e99999999999999999999", 0},
        {"1e-99999999999999999999", 0},
        {"0000000000000000000000001.0000000000000000000000", 1000},
        {"9223372036854775.807", INT64_MAX},
        {"-9223372036854775.807", -INT64_MAX},
        /* Halves go to the even neighbour. */
        {"0.0005", 0},
        {"0.0015", 2},
        {"0.0025", 2},
        {"-0.0035", -4},
        {"0.00250000000000000000001", 3},
        {"0.9999", 1000},
    };
    for (size_t i = 0; i < SSC_COUNT(cases); i++)
        expect(*state, cases[i].text, 3, cases[i].ns);
}

static void what_is_no_number_or_too_large_is_unknown(void **state)
{
    static const char *const wrong[] = {"",    " ",   "-",     ".",        "e5",       "1e",
                                        "1e+", "1 2", "1.2.3", "0x10",     "inf",      "1,5",
                                        "--1", "1us", "1e1.5", "1234567:", "/2345678", "1234\xB5"};
    static const char *const large[] = {"9223372036854775.808", "-9223372036854775.808",
                                        "18446744073709551.617", "99999999999999999999", "1e16"};
    for (size_t i = 0; i < SSC_COUNT(wrong); i++)
        expect(*state, wrong[i], 3, SSC_UNKNOWN);
    for (size_t i = 0; i < SSC_COUNT(large); i++)
        expect(*state, large[i], 3, SSC_UNKNOWN);
}

static void printed_values_of_every_length_come_back(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        uint64_t bits = (uint64_t)random_below(&seed, INT32_MAX) << 32;
        int64_t value = (int64_t)((bits | random_below(&seed, UINT32_MAX)) >> round % 63);
        expect(*state, ssc_format(*state, "%" PRId64, value), 0, value);
        expect(*state, ssc_format(*state, "%" PRId64, value / 1000), 3, value / 1000 * 1000);
        expect(*state, ssc_format(*state, "-%" PRId64 "e-3", value), 3, -value);
        expect(*state, ssc_format(*state, "%" PRId64 ".%03" PRId64, value / 1000, value % 1000), 3,
               value);
    }
}

static void digits_are_taken_run_by_run(void **state)
{
    (void)state;
    ssc_str text = ssc_str_of("[0, 48, ..., 512]");
    assert_int_equal(ssc_take_digits(&text), 0);
    assert_int_equal(ssc_take_digits(&text), 48);
    assert_int_equal(ssc_take_digits(&text), 512);
    assert_int_equal(ssc_take_digits(&text), SSC_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(microseconds_become_exact_nanoseconds),
        TEST(what_is_no_number_or_too_large_is_unknown),
        TEST(printed_values_of_every_length_come_back),
        TEST(digits_are_taken_run_by_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
