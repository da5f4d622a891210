/* A run takes milliseconds, which is too long to wait for random bytes to spell 2^63 or to keep a
 * message's lengths right. So most mutations work on numbers, words, lines and protobuf fields. */
#include "mutate.h"

#include "base/number.h"
#include "io/protobuf.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_size);

enum { MOST_GROWTH_BYTES = 256, LONGEST_KEY_BYTES = 8 };

typedef struct {
    ssc_arena *arena;
    ssc_str words;
    unsigned seed;
} mutator;

static size_t below(mutator *state, size_t count)
{
    return count ? (size_t)rand_r(&state->seed) % count : 0;
}

static bool one_in(mutator *state, size_t count)
{
    return below(state, count) == 0;
}

/* `part` lies in `whole`. */
static ssc_str replace(mutator *state, ssc_str whole, ssc_str part, ssc_str other)
{
    ssc_text text = {.arena = state->arena};
    ssc_text_add(&text, (ssc_str){whole.at, (size_t)(part.at - whole.at)});
    ssc_text_add(&text, other);
    ssc_text_add(&text, ssc_str_from(whole, part.at + part.size));
    return (ssc_str){ssc_text_string(&text), text.count};
}

static ssc_str mutate_bytes(mutator *state, ssc_str bytes)
{
    size_t most_size = bytes.size + MOST_GROWTH_BYTES;
    char *copy = memcpy(SSC_NEW(state->arena, char, most_size), bytes.at, bytes.size);
    return (ssc_str){copy, LLVMFuzzerMutate((uint8_t *)copy, bytes.size, most_size)};
}

/* Near the old value, or at a limit of some type, in nanoseconds or a larger unit. */
static uint64_t mutate_integer(mutator *state, uint64_t value)
{
    static const uint64_t units[] = {1, 1, 1, 1000, 1000, 1000000, 1000000000};
    static const unsigned limits[] = {8, 16, 24, 31, 32, 53, 60, 61, 62, 62, 63, 63, 63};
    uint64_t power = UINT64_C(1) << limits[below(state, SSC_COUNT(limits))];
    uint64_t limit = power / units[below(state, SSC_COUNT(units))] - below(state, 2);
    uint64_t step = below(state, (size_t)1 << below(state, 20)) + 1;
    const uint64_t choices[] = {0,         below(state, 9), value + 1,    value - 1, value + step,
                                value * 2, value / 2,       value - step, -value,    value * step,
                                limit,     limit,           limit - step, -limit,    UINT64_MAX};
    return choices[below(state, SSC_COUNT(choices))];
}

/* ---- Text ---- */

typedef bool byte_test(char c);

static bool is_of_number(char c)
{
    return ssc_is_digit(c) || c == '.';
}

static bool is_of_word(char c)
{
    return ssc_is_letter(c) || c == '_';
}

static bool is_of_value(char c)
{
    return c != '"' && c != ',' && c != '\n' && c != '\'';
}

static bool is_of_line(char c)
{
    return c != '\n';
}

/* The bytes that pass the test, around `start` or else after it. Empty if there are none. */
static ssc_str run_at(ssc_str text, size_t start, byte_test *belongs)
{
    while (start < text.size && !belongs(text.at[start]))
        start++;
    size_t end = start;
    while (start > 0 && belongs(text.at[start - 1]))
        start--;
    while (end < text.size && belongs(text.at[end]))
        end++;
    return (ssc_str){text.at + start, end - start};
}

static ssc_str pick(mutator *state, ssc_str text, byte_test *belongs)
{
    return run_at(text, below(state, text.size), belongs);
}

static ssc_str other_number(mutator *state, ssc_str number)
{
    static const char *const odd[] = {"1e308", "-1e308", "1e-308", "1e999", "1e-9", "0.5",  "1e30",
                                      "NaN",   "inf",    "null",   "[]",    "{}",   "\"\"", ""};
    if (one_in(state, 5))
        return ssc_str_of(odd[below(state, SSC_COUNT(odd))]);
    uint64_t value = mutate_integer(state, (uint64_t)ssc_parse_integer(number));
    return ssc_str_of(ssc_format(state->arena, "%" PRId64, (int64_t)value));
}

/* What precedes a number in its line, up to the previous number: in most formats, its key. */
static ssc_str key_of(ssc_str text, ssc_str number)
{
    const char *start = number.at;
    while (start > text.at && !is_of_number(start[-1]) && start[-1] != '\n' &&
           number.at - start < LONGEST_KEY_BYTES)
        start--;
    return (ssc_str){start, (size_t)(number.at - start)};
}

/* Sums overflow, and most rules fire, only when many records agree. So this changes all numbers
 * that have the value of `model`, or all that have its key. */
static ssc_str mutate_alike(mutator *state, ssc_str text, ssc_str model)
{
    bool is_by_key = one_in(state, 2);
    ssc_text result = {.arena = state->arena};
    for (ssc_str rest = text; rest.size;) {
        ssc_str number = run_at(rest, 0, is_of_number);
        bool is_alike = is_by_key ? ssc_str_equal(key_of(text, number), key_of(text, model))
                                  : ssc_str_equal(number, model);
        mutator same_choices = *state;
        ssc_text_add(&result, (ssc_str){rest.at, (size_t)(number.at - rest.at)});
        ssc_text_add(&result,
                     is_alike && number.size ? other_number(&same_choices, number) : number);
        rest = ssc_str_from(rest, number.at + number.size);
    }
    return (ssc_str){ssc_text_string(&result), result.count};
}

static ssc_str mutate_number(mutator *state, ssc_str text)
{
    ssc_str number = pick(state, text, is_of_number);
    return one_in(state, 3) ? mutate_alike(state, text, number)
                            : replace(state, text, number, other_number(state, number));
}

/* Drops a line, or puts a few copies of another before it. */
static ssc_str mutate_lines(mutator *state, ssc_str text)
{
    ssc_str line = pick(state, text, is_of_line), other = pick(state, text, is_of_line);
    if (one_in(state, 2)) {
        line.size += line.at + line.size < text.at + text.size;
        return replace(state, text, line, ssc_str_of(""));
    }
    ssc_text copies = {.arena = state->arena};
    for (size_t left = one_in(state, 8) ? below(state, 20) + 1 : 1; left; left--) {
        ssc_text_add(&copies, one_in(state, 2) ? other : mutate_number(state, other));
        ssc_text_add(&copies, ssc_str_of("\n"));
    }
    return replace(state, text, (ssc_str){line.at, 0}, (ssc_str){copies.at, copies.count});
}

static ssc_str mutate_text(mutator *state, ssc_str text)
{
    static byte_test *const kinds[] = {is_of_number, is_of_word, is_of_value};
    byte_test *kind = kinds[below(state, SSC_COUNT(kinds))];
    ssc_str part = pick(state, text, kind);
    switch (below(state, 10)) {
    case 0:
    case 1:
        return mutate_bytes(state, text);
    case 2:
        return replace(state, text, part, mutate_bytes(state, part));
    case 3:
        return replace(state, text, part, pick(state, text, kind));
    case 4:
        return replace(state, text, part, pick(state, state->words, is_of_line));
    case 5:
    case 6:
        return mutate_lines(state, text);
    default:
        return mutate_number(state, text);
    }
}

/* ---- Protobuf ---- */

static void add_varint(ssc_text *bytes, uint64_t value)
{
    do {
        char byte = (char)(value > 0x7F ? (value & 0x7F) | 0x80 : value);
        ssc_text_add(bytes, (ssc_str){&byte, 1});
    } while (value >>= 7);
}

static size_t count_fields(ssc_str message)
{
    size_t count = 0;
    for (ssc_pb_field field; ssc_pb_next(&message, &field);)
        count++;
    return message.size ? 0 : count;
}

/* The bytes of one of the `count` fields, with its tag. Large fields are likelier. */
static ssc_str pick_field(mutator *state, ssc_str message, size_t count, ssc_pb_field *field)
{
    bool is_by_size = one_in(state, 2);
    const char *place = message.at + below(state, message.size), *start;
    size_t left = below(state, count);
    do {
        start = message.at;
        ssc_pb_next(&message, field);
    } while (is_by_size ? message.at <= place : left-- > 0);
    return (ssc_str){start, (size_t)(message.at - start)};
}

static ssc_str mutate_message(mutator *state, ssc_str message);

static void add_mutated_field(mutator *state, ssc_text *bytes, ssc_pb_field field, char tag)
{
    enum { VARINT = 0, SIZED = 2 };
    unsigned type = one_in(state, 50) ? (field.has_payload ? VARINT : SIZED) : tag & 7;
    add_varint(bytes, (one_in(state, 30) ? below(state, 16) + 1 : field.number) << 3 | type);
    if (type == VARINT) {
        add_varint(bytes, mutate_integer(state, field.value));
    } else if (type == SIZED) {
        ssc_str payload = mutate_message(state, field.bytes);
        add_varint(bytes, payload.size);
        ssc_text_add(bytes, payload);
    } else {
        static const double reals[] = {0, -1, 0.5, 1e-308, 1e19, 1e308, -1e308, INFINITY, NAN};
        const double *real = &reals[below(state, SSC_COUNT(reals))];
        ssc_text_add(bytes, (ssc_str){(const char *)real, field.bytes.size});
    }
}

/* Makes the same choices for all the fields that have this number. */
static ssc_str mutate_repeated(mutator *state, ssc_str message, uint64_t number)
{
    ssc_text bytes = {.arena = state->arena};
    ssc_pb_field field;
    for (const char *start = message.at; ssc_pb_next(&message, &field); start = message.at) {
        mutator same_choices = *state;
        if (field.number == number)
            add_mutated_field(&same_choices, &bytes, field, *start);
        else
            ssc_text_add(&bytes, (ssc_str){start, (size_t)(message.at - start)});
    }
    return (ssc_str){bytes.at, bytes.count};
}

static ssc_str mutate_message(mutator *state, ssc_str message)
{
    size_t count = count_fields(message);
    ssc_text bytes = {.arena = state->arena};
    if (count == 0 && one_in(state, 5)) { /* it may be packed integers */
        add_varint(&bytes, mutate_integer(state, 1));
        ssc_str place = {message.at + below(state, message.size), message.size > 0};
        return replace(state, message, place, (ssc_str){bytes.at, bytes.count});
    }
    if (count == 0 || one_in(state, 40))
        return mutate_text(state, message);
    ssc_pb_field field;
    ssc_str old = pick_field(state, message, count, &field);
    if (one_in(state, 6))
        return mutate_repeated(state, message, field.number);
    if (one_in(state, 10))
        ssc_text_add(&bytes, old);
    if (!one_in(state, 15))
        add_mutated_field(state, &bytes, field, old.at[0]);
    return replace(state, message, old, (ssc_str){bytes.at, bytes.count});
}

/* ---- The contents of digests: varints, of which the signed are zigzag plus one ---- */

typedef SSC_VEC(uint64_t) varints;

static uint64_t signed_of(uint64_t varint)
{
    return (varint - 1) >> 1 ^ -((varint - 1) & 1);
}

static uint64_t varint_of(uint64_t value)
{
    return (value << 1 ^ -(value >> 63)) + 1;
}

static uint64_t other_varint(mutator *state, uint64_t varint)
{
    static const double reals[] = {-1, 1e-308, 1e15, 1e19, 1e30, 1e308, -1e308, INFINITY, NAN};
    if (one_in(state, 4))
        return below(state, 8);
    if (!one_in(state, varint >> 56 ? 2 : 10))
        return varint_of(mutate_integer(state, signed_of(varint)));
    memcpy(&varint, &reals[below(state, SSC_COUNT(reals))], sizeof varint);
    return __builtin_bswap64(varint);
}

/* Parts must add up, so a length gets past the checks only if its neighbours change with it. */
static void shift_together(mutator *state, varints *all, size_t first)
{
    uint64_t value = signed_of(all->at[first]), change = mutate_integer(state, value) - value;
    size_t at = first;
    for (size_t left = below(state, 3) + 2; left && at < all->count; left--) {
        all->at[at] = varint_of(signed_of(all->at[at]) + change);
        change = one_in(state, 4) ? -change : change;
        at += below(state, 14) + 1;
    }
}

/* Multiplies all that are large enough to be times. */
static void scale_together(mutator *state, varints *all)
{
    uint64_t factor = UINT64_C(1) << below(state, 48);
    SSC_EACH(each, *all)
        if (*each > 1000 && signed_of(*each) % 1000 == 0)
            *each = varint_of(signed_of(*each) * factor);
}

static ssc_str mutate_varints(mutator *state, ssc_str contents)
{
    varints all = {0};
    ssc_str rest = contents;
    for (uint64_t value; ssc_pb_varint(&rest, &value);)
        *SSC_PUSH(state->arena, all) = value;
    if (all.count == 0 || one_in(state, 10))
        return mutate_bytes(state, contents);
    size_t chosen = below(state, all.count), way = below(state, 20);
    uint64_t old = all.at[chosen], other = other_varint(state, old);
    if (way == 0) {
        scale_together(state, &all);
    } else if (way < 5) {
        shift_together(state, &all, chosen);
    } else if (way < 12 && old > 0x7F) {
        SSC_EACH(each, all)
            *each = *each == old ? other : *each;
    } else {
        all.at[chosen] = other;
    }
    ssc_text bytes = {.arena = state->arena};
    SSC_EACH(each, all)
        add_varint(&bytes, *each);
    return (ssc_str){bytes.at, bytes.count};
}

/* ---- Files ---- */

static void mutate_once(mutator *state, bundle *files)
{
    member *file = &files->members.at[one_in(state, 4) ? 0 : below(state, files->members.count)];
    size_t choice = below(state, 100);
    if (choice == 0 && files->members.count > 1) {
        *file = files->members.at[--files->members.count];
    } else if (choice == 1) {
        file->name = mutate_text(state, file->name);
    } else if (choice == 2) {
        member twin = {mutate_number(state, file->name), file->content};
        *SSC_PUSH(state->arena, files->members) = twin;
    } else if (choice == 3) {
        file->content.size = below(state, file->content.size);
    } else if (ssc_str_find(file->name, ".contents")) {
        file->content = mutate_varints(state, file->content);
    } else {
        bool is_protobuf = ssc_str_ends(file->name, ".pb");
        file->content = (is_protobuf ? mutate_message : mutate_text)(state, file->content);
    }
}

void mutate(ssc_arena *arena, bundle *files, ssc_str words, unsigned seed)
{
    mutator state = {arena, words, seed};
    if (files->members.count == 0)
        *SSC_PUSH(arena, files->members) = (member){ssc_str_of("file"), files->preamble};
    do
        mutate_once(&state, files);
    while (one_in(&state, 2));
}
