/* The vectorised half of the JSON reader: two bitmaps over the text, one bit a byte.
 *
 * A bit depends on its own byte alone. Nothing here tracks whether a byte is inside a string, so
 * one stray quote cannot spoil the rest of a file, and parsing may resume anywhere. */
#ifndef SSC_IO_JSON_SCAN_H
#define SSC_IO_JSON_SCAN_H

#include "base/base.h"

#include <string.h>

enum { SSC_SCAN_BLOCK_BYTES = 64 };

/* For each block of text, writes a word of
 *   stops: bytes that need a look inside a string: quote, backslash, control and non-ASCII;
 *   ink:   bytes other than JSON's white space. */
typedef void ssc_scan_fn(const char *text, size_t block_count, uint64_t *stops, uint64_t *ink);

typedef struct {
    const char *name;
    ssc_scan_fn *scan;
} ssc_scanner;

/* The scanners that this processor can run: the fastest first, the plain one last. */
const ssc_scanner *ssc_scanners(size_t *count);

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bitmaps are read at byte offsets");

/* The first position from `at` on whose bit is set. There must be one. */
static inline size_t ssc_next_bit(const uint64_t *bitmap, size_t at)
{
    for (;; at += 56) {
        uint64_t bits;
        memcpy(&bits, (const char *)bitmap + at / 8, sizeof bits);
        bits >>= at % 8;
        if (SSC_LIKELY(bits))
            return at + (unsigned)__builtin_ctzll(bits);
    }
}

#endif
