/* Looks at sixteen bytes at once, with the vector types of GCC and Clang. */
#ifndef SSC_IO_BYTE_BLOCK_H
#define SSC_IO_BYTE_BLOCK_H

#include "base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SSC_BLOCK_BYTES = 16 };

/* Bytes from 0x80 up are negative. A comparison gives -1 in each place where it holds. */
typedef int8_t ssc_byte_block __attribute__((vector_size(SSC_BLOCK_BYTES)));

static inline ssc_byte_block ssc_block_at(const char *at)
{
    ssc_byte_block block;
    memcpy(&block, at, sizeof block);
    return block;
}

/* Adds place by place, and wraps around. */
static inline ssc_byte_block ssc_block_add(ssc_byte_block a, ssc_byte_block b)
{
    typedef uint8_t unsigned_block __attribute__((vector_size(SSC_BLOCK_BYTES)));
    return (ssc_byte_block)((unsigned_block)a + (unsigned_block)b);
}

/* The first place where a comparison held, or SSC_BLOCK_BYTES. */
static inline size_t ssc_first_match(ssc_byte_block matches)
{
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    if (!(halves[0] | halves[1]))
        return SSC_BLOCK_BYTES;
    return halves[0] ? (size_t)__builtin_ctzll(halves[0]) / 8
                     : (size_t)__builtin_ctzll(halves[1]) / 8 + 8;
}

static inline bool ssc_any_match(ssc_byte_block matches)
{
#ifdef __SSE2__
    return _mm_movemask_epi8((__m128i)matches) != 0;
#else
    return ssc_first_match(matches) < SSC_BLOCK_BYTES;
#endif
}

#endif
