/* Rows of integers in a few bits each, for what a large job has millions of. Nothing is lost, and a
 * column is read in order, by a reader that is small enough to keep one for each rank.
 *
 * A value is stored as its distance from what was expected: the column's usual value, or the one
 * before it plus the usual stride. So a column that is constant or counts up takes no room. */
#ifndef SSC_BASE_PACKED_H
#define SSC_BASE_PACKED_H

#include "base/arena.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bits are read at byte offsets");

/* All zeros has no rows. */
typedef struct {
    const uint8_t *bytes;
    uint32_t count, column_count;
} ssc_packed;

/* `rows` has `column_count` values for each. */
ssc_packed ssc_pack(ssc_arena *arena, const int64_t *rows, size_t count, size_t column_count);

/* One column of indices, of which any may be SSC_NONE. */
ssc_packed ssc_pack_indices(ssc_arena *arena, const uint32_t *indices, size_t count);
uint32_t *ssc_unpack_indices(ssc_arena *arena, ssc_packed packed);

/* A distance is a multiple of the unit, zigzag-coded. It is stored as whether it is 0, its length
 * in bits, and those bits but the first; each only as far as the column's distances differ. */
typedef struct {
    const uint8_t *bytes;
    uint64_t at_bits;
    uint64_t expected, stride;
    uint32_t unit; /* 0 if all are as expected */
    bool is_relative, has_zeros;
    uint8_t least_bits, length_bits;
} ssc_column_reader;

/* Fills a reader for each of the first `count` columns. */
void ssc_open_columns(ssc_packed packed, ssc_column_reader *readers, size_t count);
ssc_column_reader ssc_open_column(ssc_packed packed, size_t index);

enum { SSC_PEEK_BITS = 56 };

/* At least SSC_PEEK_BITS of them. The bytes are padded for this. */
static inline uint64_t ssc_peek_bits(const ssc_column_reader *in)
{
    uint64_t word;
    memcpy(&word, in->bytes + in->at_bits / 8, sizeof word);
    return word >> in->at_bits % 8;
}

static inline uint64_t ssc_low_bits(uint64_t word, unsigned count)
{
    return word & ((UINT64_C(1) << count) - 1);
}

/* Up to 63. */
static inline uint64_t ssc_take_bits(ssc_column_reader *in, unsigned count)
{
    uint64_t low = 0;
    unsigned low_count = 0;
    if (SSC_UNLIKELY(count > SSC_PEEK_BITS)) {
        low = ssc_low_bits(ssc_peek_bits(in), low_count = SSC_PEEK_BITS);
        in->at_bits += low_count;
    }
    uint64_t rest = ssc_low_bits(ssc_peek_bits(in), count - low_count);
    in->at_bits += count - low_count;
    return rest << low_count | low;
}

/* No more often than there are rows. */
static inline int64_t ssc_next_value(ssc_column_reader *in)
{
    uint64_t value = in->expected;
    if (in->unit) {
        /* Nearly always, one look has it all. */
        uint64_t word = ssc_peek_bits(in), nonzero = -((word & 1) | !in->has_zeros);
        word >>= in->has_zeros;
        unsigned rest_bits =
            (in->least_bits - 1 + (unsigned)ssc_low_bits(word, in->length_bits)) & nonzero;
        in->at_bits += in->has_zeros + (in->length_bits & nonzero);
        uint64_t rest = ssc_low_bits(word >> in->length_bits, rest_bits);
        if (SSC_UNLIKELY(rest_bits > SSC_PEEK_BITS - 8))
            rest = ssc_take_bits(in, rest_bits);
        else
            in->at_bits += rest_bits;
        uint64_t zigzag = (nonzero & 1) << rest_bits | rest;
        value += (zigzag >> 1 ^ -(zigzag & 1)) * in->unit;
    }
    if (in->is_relative)
        in->expected = value + in->stride;
    return (int64_t)value;
}

#endif
