/* Each scanner against the plain one. It needs only scan.c and the C library, not even cmocka, so
 * that scripts/test can build it for another processor. */
#include "io/json/scan.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 256, TEXT_BYTES = BLOCKS * SSC_SCAN_BLOCK_BYTES };

static void expect(bool holds, const ssc_scanner *scanner, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "%s: expected that %s\n", scanner->name, claim);
    exit(EXIT_FAILURE);
}

static void check_plain(const ssc_scanner *plain)
{
    expect(strcmp(plain->name, "plain") == 0, plain, "the plain scanner comes last");
    char text[SSC_SCAN_BLOCK_BYTES] = "a\" \\\n\x7F\xC3,\t\r\x1F!";
    uint64_t stops, ink;
    plain->scan(text, 1, &stops, &ink);
    expect(stops == (UINT64_MAX << 12 | 0x75A), plain, "it marks the right stops");
    expect(ink == ~UINT64_C(0x314), plain, "it marks the right ink");
}

static bool agree(const ssc_scanner *a, const ssc_scanner *b, const char *text)
{
    uint64_t a_bitmaps[2][BLOCKS], b_bitmaps[2][BLOCKS];
    a->scan(text, BLOCKS, a_bitmaps[0], a_bitmaps[1]);
    b->scan(text, BLOCKS, b_bitmaps[0], b_bitmaps[1]);
    return memcmp(a_bitmaps, b_bitmaps, sizeof a_bitmaps) == 0;
}

static void compare(const ssc_scanner *scanner, const ssc_scanner *plain)
{
    char text[TEXT_BYTES + SSC_SCAN_BLOCK_BYTES];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(i / SSC_SCAN_BLOCK_BYTES + i % SSC_SCAN_BLOCK_BYTES);
    expect(agree(scanner, plain, text), scanner, "it agrees on every byte in every lane");

    static const char likely[] = "\"\\ \n\t\r{}:,a0\x80\xFF";
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof text; i++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        text[i] = likely[(seed >> 32) % sizeof likely];
    }
    for (size_t shift = 0; shift <= SSC_SCAN_BLOCK_BYTES; shift++)
        expect(agree(scanner, plain, text + shift), scanner,
               "it agrees on random text at any alignment");
    printf("%s agrees with the plain scanner\n", scanner->name);
}

int main(void)
{
    size_t count;
    const ssc_scanner *scanners = ssc_scanners(&count), *plain = &scanners[count - 1];
    check_plain(plain);
#if defined(__x86_64__) || defined(__aarch64__)
    expect(count > 1, plain, "a vectorised scanner comes before it");
#endif
    for (const ssc_scanner *scanner = scanners; scanner < plain; scanner++)
        compare(scanner, plain);
    return EXIT_SUCCESS;
}
