#include "io/json/scan.h"

#include "base/text.h"

static void scan_plain(const char *text, size_t block_count, uint64_t *stops, uint64_t *ink)
{
    for (size_t block = 0; block < block_count; block++) {
        stops[block] = ink[block] = 0;
        for (int bit = 0; bit < SSC_SCAN_BLOCK_BYTES; bit++, text++) {
            unsigned char c = (unsigned char)*text;
            stops[block] |= (uint64_t)(c == '"' || c == '\\' || c < ' ' || c >= 0x80) << bit;
            ink[block] |= (uint64_t)!ssc_is_space(*text) << bit;
        }
    }
}

/* Below, one signed comparison finds both control and non-ASCII bytes. */

#if defined(__x86_64__)
#include <immintrin.h>

static __m128i sse2_either(__m128i bytes, char a, char b)
{
    return _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)),
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
}

static void scan_sse2(const char *text, size_t block_count, uint64_t *stops, uint64_t *ink)
{
    for (size_t block = 0; block < block_count; block++) {
        uint64_t stop_bits = 0, space_bits = 0;
        for (int bit = 0; bit < SSC_SCAN_BLOCK_BYTES; bit += 16, text += 16) {
            __m128i bytes = _mm_loadu_si128((const void *)text);
            __m128i stop = _mm_or_si128(sse2_either(bytes, '"', '\\'),
                                        _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')));
            __m128i space =
                _mm_or_si128(sse2_either(bytes, ' ', '\n'), sse2_either(bytes, '\t', '\r'));
            stop_bits |= (uint64_t)_mm_movemask_epi8(stop) << bit;
            space_bits |= (uint64_t)_mm_movemask_epi8(space) << bit;
        }
        stops[block] = stop_bits;
        ink[block] = ~space_bits;
    }
}

/* The four spaces differ in their low four bits, so a shuffle looks them up. */
static __m128i spaces_by_low_bits(void)
{
    return _mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', 0, 0, '\r', 0, 0);
}

__attribute__((target("avx2"))) static void scan_avx2(const char *text, size_t block_count,
                                                      uint64_t *stops, uint64_t *ink)
{
    const __m256i spaces = _mm256_broadcastsi128_si256(spaces_by_low_bits());
    for (size_t block = 0; block < block_count; block++) {
        uint64_t stop_bits = 0, space_bits = 0;
        for (int bit = 0; bit < SSC_SCAN_BLOCK_BYTES; bit += 32, text += 32) {
            __m256i bytes = _mm256_loadu_si256((const void *)text);
            __m256i stop = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
                                           _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
            stop = _mm256_or_si256(stop, _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes));
            __m256i space = _mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(spaces, bytes));
            stop_bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(stop) << bit;
            space_bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(space) << bit;
        }
        stops[block] = stop_bits;
        ink[block] = ~space_bits;
    }
}

__attribute__((target("avx512bw"))) static void scan_avx512(const char *text, size_t block_count,
                                                            uint64_t *stops, uint64_t *ink)
{
    const __m512i spaces = _mm512_broadcast_i32x4(spaces_by_low_bits());
    for (size_t block = 0; block < block_count; block++, text += SSC_SCAN_BLOCK_BYTES) {
        __m512i bytes = _mm512_loadu_si512(text);
        stops[block] = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')) |
                       _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\\')) |
                       _mm512_cmplt_epi8_mask(bytes, _mm512_set1_epi8(' '));
        ink[block] = _mm512_cmpneq_epi8_mask(bytes, _mm512_shuffle_epi8(spaces, bytes));
    }
}

#elif defined(__aarch64__)
#include <arm_neon.h>

static uint8x16_t neon_either(uint8x16_t bytes, uint8_t a, uint8_t b)
{
    return vorrq_u8(vceqq_u8(bytes, vdupq_n_u8(a)), vceqq_u8(bytes, vdupq_n_u8(b)));
}

/* NEON has no movemask: give each lane its bit, then add neighbours three times. */
static uint64_t neon_bits(const uint8x16_t masks[4])
{
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t low = vpaddq_u8(vandq_u8(masks[0], weights), vandq_u8(masks[1], weights));
    uint8x16_t high = vpaddq_u8(vandq_u8(masks[2], weights), vandq_u8(masks[3], weights));
    uint8x16_t all = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(all, all)), 0);
}

static void scan_neon(const char *text, size_t block_count, uint64_t *stops, uint64_t *ink)
{
    for (size_t block = 0; block < block_count; block++) {
        uint8x16_t stop[4], space[4];
        for (int i = 0; i < 4; i++, text += 16) {
            uint8x16_t bytes = vld1q_u8((const uint8_t *)text);
            stop[i] = vorrq_u8(neon_either(bytes, '"', '\\'),
                               vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(' ')));
            space[i] = vorrq_u8(neon_either(bytes, ' ', '\n'), neon_either(bytes, '\t', '\r'));
        }
        stops[block] = neon_bits(stop);
        ink[block] = ~neon_bits(space);
    }
}
#endif

const ssc_scanner *ssc_scanners(size_t *count)
{
    static const ssc_scanner scanners[] = {
#if defined(__x86_64__)
        {"AVX-512", scan_avx512},
        {"AVX2", scan_avx2},
        {"SSE2", scan_sse2},
#elif defined(__aarch64__)
        {"NEON", scan_neon},
#endif
        {"plain", scan_plain},
    };
    size_t unusable = 0;
#if defined(__x86_64__)
    /* Processors from before VBMI2 slow their clock for wide vectors. */
    bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2");
    unusable = has_avx512 ? 0 : __builtin_cpu_supports("avx2") ? 1 : 2;
#endif
    *count = SSC_COUNT(scanners) - unusable;
    return scanners + unusable;
}
