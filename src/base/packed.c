/* Arithmetic is unsigned, so that the distance between any two values wraps and unwraps. Each
 * column has a header, which ends with how many bits its values take. */
#include "base/packed.h"

enum { NUMBER_LENGTH_BITS = 7, LENGTH_LENGTH_BITS = 3 };

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t zigzag_of(int64_t value)
{
    return (uint64_t)value << 1 ^ -((uint64_t)value >> 63);
}

/* ---- Choosing a column's code ---- */

typedef struct {
    const int64_t *first;
    size_t count, step;
} column;

static uint64_t value_at(column values, size_t row)
{
    return (uint64_t)values.first[row * values.step];
}

static int64_t distance_at(column values, const ssc_column_reader *code, size_t row)
{
    uint64_t expected =
        code->is_relative && row ? value_at(values, row - 1) + code->stride : code->expected;
    return (int64_t)(value_at(values, row) - expected);
}

/* The median of a few, which is the commonest value if there is one. */
static uint64_t usual_distance(column values, const ssc_column_reader *code)
{
    enum { SAMPLES = 7 };
    int64_t sorted[SAMPLES];
    for (size_t i = 0, place; i < SAMPLES; i++) {
        int64_t each = distance_at(values, code, values.count - 1 - i * i * i % values.count);
        for (place = i; place && sorted[place - 1] > each; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = each;
    }
    return (uint64_t)sorted[SAMPLES / 2];
}

static uint64_t sum_lengths(column values, const ssc_column_reader *code)
{
    uint64_t bits = 0;
    for (size_t row = 0; row < values.count; row++)
        bits += bit_length(zigzag_of(distance_at(values, code, row)));
    return bits;
}

static uint64_t greatest_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_divisor(b, a % b) : a;
}

/* Many clocks count microseconds, and sizes come in elements. */
static uint32_t common_unit(column values, const ssc_column_reader *code)
{
    uint64_t unit = 0;
    for (size_t row = 0; row < values.count && unit != 1; row++) {
        int64_t distance = distance_at(values, code, row);
        unit = greatest_divisor(distance < 0 ? -(uint64_t)distance : (uint64_t)distance, unit);
    }
    return unit <= INT32_MAX ? (uint32_t)unit : 1;
}

static ssc_column_reader choose_code(column values)
{
    ssc_column_reader level = {0}, rising = {.expected = value_at(values, 0), .is_relative = true};
    level.expected = usual_distance(values, &level);
    uint64_t level_bits = sum_lengths(values, &level);
    if (level_bits == 0)
        return level;
    rising.stride = usual_distance(values, &rising);
    ssc_column_reader code = sum_lengths(values, &rising) < level_bits ? rising : level;
    code.unit = common_unit(values, &code);
    return code;
}

/* Also completes the code. Returns the bits that they will take. */
static uint64_t list_zigzags(column values, ssc_column_reader *code, uint64_t *zigzags)
{
    uint64_t least = UINT64_MAX, most = 0, bits = 0, nonzero_count = 0;
    for (size_t row = 0; row < values.count; row++) {
        int64_t distance = distance_at(values, code, row);
        uint64_t each = zigzags[row] = zigzag_of(code->unit > 1 ? distance / code->unit : distance);
        least = each && each < least ? each : least;
        most |= each;
        bits += bit_length(each);
        nonzero_count += each != 0;
    }
    code->has_zeros = nonzero_count < values.count;
    code->least_bits = (uint8_t)bit_length(least);
    code->length_bits = (uint8_t)bit_length(bit_length(most) - bit_length(least));
    return bits + nonzero_count * code->length_bits - nonzero_count +
           code->has_zeros * values.count;
}

/* ---- Writing ---- */

typedef struct {
    ssc_arena *scratch;
    SSC_VEC(uint64_t) words; /* those that are full */
    uint64_t pending;
    unsigned pending_bits;
} writer;

/* Up to 63. */
static void put_bits(writer *out, uint64_t value, unsigned count)
{
    value = ssc_low_bits(value, count);
    out->pending |= value << out->pending_bits;
    out->pending_bits += count;
    if (out->pending_bits < 64)
        return;
    *SSC_PUSH(out->scratch, out->words) = out->pending;
    out->pending_bits -= 64;
    out->pending = value >> (count - out->pending_bits);
}

static void put_number(writer *out, uint64_t value)
{
    put_bits(out, bit_length(value), NUMBER_LENGTH_BITS);
    put_bits(out, value, bit_length(value >> 1));
}

static void put_column(writer *out, column values, uint64_t *zigzags)
{
    ssc_column_reader code = choose_code(values);
    put_number(out, zigzag_of((int64_t)code.expected));
    put_bits(out, code.is_relative, 1);
    if (code.is_relative)
        put_number(out, zigzag_of((int64_t)code.stride));
    put_bits(out, code.unit != 0, 1);
    if (!code.unit)
        return;
    uint64_t size_bits = list_zigzags(values, &code, zigzags);
    put_number(out, code.unit);
    put_bits(out, code.has_zeros, 1);
    put_bits(out, code.least_bits, NUMBER_LENGTH_BITS);
    put_bits(out, code.length_bits, LENGTH_LENGTH_BITS);
    put_number(out, size_bits);
    for (size_t row = 0; row < values.count; row++) {
        unsigned bits = bit_length(zigzags[row]);
        put_bits(out, bits != 0, code.has_zeros);
        if (bits) {
            put_bits(out, bits - code.least_bits, code.length_bits);
            put_bits(out, zigzags[row], bits - 1);
        }
    }
}

ssc_packed ssc_pack(ssc_arena *arena, const int64_t *rows, size_t count, size_t column_count)
{
    if (count >= SSC_NONE)
        ssc_out_of_memory(arena);
    if (count == 0)
        return (ssc_packed){0};
    writer out = {.scratch = ssc_arena_child(arena)};
    uint64_t *zigzags = SSC_NEW(out.scratch, uint64_t, count);
    SSC_RESERVE(out.scratch, out.words, (count / 4 + 2) * column_count);
    for (size_t i = 0; i < column_count; i++)
        put_column(&out, (column){rows + i, count, column_count}, zigzags);
    size_t size_bytes = out.words.count * sizeof(uint64_t) + (out.pending_bits + 7) / 8;
    *SSC_PUSH(out.scratch, out.words) = out.pending;
    uint8_t *bytes =
        memcpy(SSC_NEW(arena, uint8_t, size_bytes + sizeof(uint64_t)), out.words.at, size_bytes);
    ssc_arena_free(out.scratch);
    return (ssc_packed){bytes, (uint32_t)count, (uint32_t)column_count};
}

/* ---- Reading ---- */

static uint64_t take_number(ssc_column_reader *in)
{
    unsigned bits = (unsigned)ssc_take_bits(in, NUMBER_LENGTH_BITS);
    return bits ? UINT64_C(1) << (bits - 1) | ssc_take_bits(in, bits - 1) : 0;
}

static uint64_t take_signed(ssc_column_reader *in)
{
    uint64_t zigzag = take_number(in);
    return zigzag >> 1 ^ -(zigzag & 1);
}

/* Of the column at `*at_bits`, which is moved on to the next. */
static ssc_column_reader take_header(ssc_packed packed, uint64_t *at_bits)
{
    ssc_column_reader in = {packed.bytes, .at_bits = *at_bits};
    if (packed.count == 0)
        return in;
    in.expected = take_signed(&in);
    in.is_relative = ssc_take_bits(&in, 1);
    in.stride = in.is_relative ? take_signed(&in) : 0;
    uint64_t size_bits = 0;
    if (ssc_take_bits(&in, 1)) {
        in.unit = (uint32_t)take_number(&in);
        in.has_zeros = ssc_take_bits(&in, 1);
        in.least_bits = (uint8_t)ssc_take_bits(&in, NUMBER_LENGTH_BITS);
        in.length_bits = (uint8_t)ssc_take_bits(&in, LENGTH_LENGTH_BITS);
        size_bits = take_number(&in);
    }
    *at_bits = in.at_bits + size_bits;
    return in;
}

void ssc_open_columns(ssc_packed packed, ssc_column_reader *readers, size_t count)
{
    uint64_t at_bits = 0;
    for (size_t i = 0; i < count; i++)
        readers[i] = take_header(packed, &at_bits);
}

ssc_column_reader ssc_open_column(ssc_packed packed, size_t index)
{
    uint64_t at_bits = 0;
    while (index--)
        take_header(packed, &at_bits);
    return take_header(packed, &at_bits);
}

/* ---- Indices ---- */

ssc_packed ssc_pack_indices(ssc_arena *arena, const uint32_t *indices, size_t count)
{
    SSC_VEC(int64_t) values = {0};
    SSC_RESERVE(arena, values, count);
    for (size_t i = 0; i < count; i++)
        values.at[i] = (int32_t)indices[i];
    ssc_packed packed = ssc_pack(arena, values.at, count, 1);
    SSC_RELEASE(arena, values);
    return packed;
}

uint32_t *ssc_unpack_indices(ssc_arena *arena, ssc_packed packed)
{
    uint32_t *indices = SSC_NEW(arena, uint32_t, packed.count);
    ssc_column_reader in = ssc_open_column(packed, 0);
    for (size_t i = 0; i < packed.count; i++)
        indices[i] = (uint32_t)ssc_next_value(&in);
    return indices;
}
