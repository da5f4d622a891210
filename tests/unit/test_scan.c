#include "io/json/scan.h"
#include "support.h"

enum { BLOCKS = 256, TEXT_BYTES = BLOCKS * SSC_SCAN_BLOCK_BYTES };

static void compare_with_plain(const char *text)
{
    size_t count;
    const ssc_scanner *scanners = ssc_scanners(&count);
    uint64_t plain_stops[BLOCKS], plain_ink[BLOCKS];
    scanners[count - 1].scan(text, BLOCKS, plain_stops, plain_ink);
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t stops[BLOCKS], ink[BLOCKS];
        scanners[i].scan(text, BLOCKS, stops, ink);
        assert_memory_equal(stops, plain_stops, sizeof stops);
        assert_memory_equal(ink, plain_ink, sizeof ink);
    }
}

static void plain_scanner_comes_last_and_marks_the_right_bytes(void **state)
{
    (void)state;
    size_t count;
    const ssc_scanner *plain = ssc_scanners(&count);
    plain += count - 1;
    assert_string_equal(plain->name, "plain");
#if defined(__x86_64__) || defined(__aarch64__)
    assert_true(count > 1);
#endif
    char text[SSC_SCAN_BLOCK_BYTES] = "a\" \\\n\x7F\xC3,\t\r\x1F!";
    uint64_t stops, ink;
    plain->scan(text, 1, &stops, &ink);
    assert_int_equal(stops, UINT64_MAX << 12 | 0x75A);
    assert_int_equal(ink, ~UINT64_C(0x314));
}

static void scanners_agree_on_every_byte_in_every_lane(void **state)
{
    char *text = SSC_NEW(*state, char, TEXT_BYTES);
    for (size_t i = 0; i < TEXT_BYTES; i++)
        text[i] = (char)(i / SSC_SCAN_BLOCK_BYTES + i % SSC_SCAN_BLOCK_BYTES);
    compare_with_plain(text);
}

static void scanners_agree_on_random_text_at_any_alignment(void **state)
{
    static const char likely[] = "\"\\ \n\t\r{}:,a0\x80\xFF";
    char *text = SSC_NEW(*state, char, TEXT_BYTES + SSC_SCAN_BLOCK_BYTES);
    uint64_t seed = 1;
    for (size_t i = 0; i < TEXT_BYTES + SSC_SCAN_BLOCK_BYTES; i++)
        text[i] = likely[random_below(&seed, sizeof likely)];
    for (size_t shift = 0; shift <= SSC_SCAN_BLOCK_BYTES; shift++)
        compare_with_plain(text + shift);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(plain_scanner_comes_last_and_marks_the_right_bytes),
        TEST(scanners_agree_on_every_byte_in_every_lane),
        TEST(scanners_agree_on_random_text_at_any_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
