/* The pickle machine of protocols 2 to 5, with only the opcodes that build plain data. */
#include "io/data/data.h"

#include <inttypes.h>

enum { WINDOW_BYTES = 128 << 10, LONGEST_HEAD_BYTES = 9 };

// clang-format off
enum {
    MARK = '(', STOP = '.', BINFLOAT = 'G', BININT = 'J', BININT1 = 'K', BININT2 = 'M', NONE = 'N',
    BINUNICODE = 'X', BINSTRING = 'T', SHORT_BINSTRING = 'U', BINBYTES = 'B', SHORT_BINBYTES = 'C',
    APPEND = 'a', APPENDS = 'e', BINGET = 'h', LONG_BINGET = 'j', BINPUT = 'q', LONG_BINPUT = 'r',
    SETITEM = 's', SETITEMS = 'u', TUPLE = 't', EMPTY_TUPLE = ')', EMPTY_LIST = ']', EMPTY_DICT = '}',
    PROTO = 0x80, TUPLE1 = 0x85, TUPLE2, TUPLE3, NEWTRUE, NEWFALSE, LONG1, SHORT_BINUNICODE = 0x8C,
    EMPTY_SET = 0x8F, ADDITEMS, FROZENSET, MEMOIZE = 0x94, FRAME,
};
/* GLOBAL, INST, OBJ, REDUCE, BUILD, PERSID, BINPERSID, NEWOBJ, EXT1, EXT2, EXT4, NEWOBJ_EX, STACK_GLOBAL */
static const char opcodes_of_code[] = "cioRbPQ\x81\x82\x83\x84\x92\x93";
// clang-format on

typedef struct {
    ssc_data *data;
    ssc_source *source;
    SSC_VEC(uint8_t) window;
    size_t at;
    uint64_t passed_bytes; /* before the window */
    ssc_datum_list stack, memo;
    size_t marks[SSC_PICKLE_DEEPEST], mark_count;
    const char *fault;
} machine;

static const char cut_short[] = "the pickle is truncated", malformed[] = "the pickle is damaged";

/* ---- Bytes ---- */

/* Returns whether that many are there. */
static bool have(machine *self, size_t size_bytes)
{
    size_t left_bytes = self->window.count - self->at;
    if (SSC_LIKELY(left_bytes >= size_bytes))
        return true;
    SSC_RESERVE(self->data->arena, self->window, size_bytes + WINDOW_BYTES);
    memmove(self->window.at, self->window.at + self->at, left_bytes);
    self->passed_bytes += self->at;
    self->at = 0;
    self->window.count = left_bytes + ssc_source_read(self->source, self->window.at + left_bytes,
                                                      size_bytes + WINDOW_BYTES - left_bytes);
    return self->window.count >= size_bytes;
}

static ssc_str take(machine *self, size_t size_bytes)
{
    if (size_bytes > SSC_PICKLE_LONGEST_TEXT_BYTES)
        self->fault = "a text is longer than the limit of 64 MiB";
    else if (!have(self, size_bytes))
        self->fault = cut_short;
    if (self->fault)
        return ssc_str_of("");
    self->at += size_bytes;
    return (ssc_str){(const char *)self->window.at + self->at - size_bytes, size_bytes};
}

/* Of up to 8 bytes, the lowest first. */
static inline uint64_t take_number(machine *self, size_t size_bytes)
{
    ssc_str bytes = take(self, size_bytes);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number |= (uint64_t)(uint8_t)bytes.at[i] << 8 * i;
    return number;
}

static ssc_datum take_long(machine *self)
{
    size_t size_bytes = take_number(self, 1);
    if (size_bytes == 0 || size_bytes > 8)
        return take(self, size_bytes).size ? 0 : ssc_integer_datum(0);
    size_t spare_bits = 64 - 8 * size_bytes;
    return ssc_integer_datum((int64_t)(take_number(self, size_bytes) << spare_bits) >> spare_bits);
}

static ssc_datum take_float(machine *self)
{
    uint64_t bits = __builtin_bswap64(take_number(self, 8));
    ssc_data_object object = {.type = SSC_DATA_REAL};
    memcpy(&object.real, &bits, sizeof bits);
    return ssc_add_object(self->data, object);
}

/* ---- The stack ---- */

static inline void push(machine *self, ssc_datum datum)
{
    *SSC_PUSH(self->data->arena, self->stack) = datum;
}

static size_t count_since_mark(machine *self)
{
    size_t mark = self->mark_count ? self->marks[--self->mark_count] : SIZE_MAX;
    return mark <= self->stack.count ? self->stack.count - mark : SIZE_MAX;
}

static ssc_datum new_container(machine *self, ssc_data_type type)
{
    return ssc_add_object(self->data, (ssc_data_object){.type = (uint8_t)type});
}

static void make_tuple(machine *self, size_t count)
{
    if (count > self->stack.count) {
        self->fault = malformed;
        return;
    }
    self->stack.count -= count;
    push(self, ssc_fill_container(self->data, new_container(self, SSC_DATA_LIST),
                                  (ssc_datums){self->stack.at + self->stack.count, count}));
}

/* Moves the items on top into the container below them. */
static void fill(machine *self, ssc_data_type type, size_t count)
{
    ssc_datum *container = count < self->stack.count ? &SSC_LAST(self->stack) - count : NULL;
    if (!container || ssc_object_of(self->data, *container)->type != type ||
        (type == SSC_DATA_DICTIONARY && count % 2)) {
        self->fault = malformed;
        return;
    }
    ssc_data_object before = *ssc_object_of(self->data, *container);
    self->stack.count -= count;
    *container = ssc_fill_container(self->data, *container, (ssc_datums){container + 1, count});
    if (before.count == 0 && before.memo)
        self->memo.at[before.memo - 1] = *container;
}

/* Picklers count upwards from 0 or 1. */
static void remember(machine *self, uint64_t index)
{
    if (self->stack.count == 0 || index > self->memo.count + 1 || index >= SSC_NONE) {
        self->fault = malformed;
        return;
    }
    while (self->memo.count <= index)
        *SSC_PUSH(self->data->arena, self->memo) = 0;
    ssc_data_object *object =
        ssc_object_of(self->data, self->memo.at[index] = SSC_LAST(self->stack));
    if (object->type >= SSC_DATA_LIST && object->count == 0)
        object->memo = (uint32_t)index + 1;
}

static void recall(machine *self, uint64_t index)
{
    if (index < self->memo.count)
        push(self, self->memo.at[index]);
    else if (!self->fault)
        self->fault = malformed;
}

/* References are most opcodes, and come in runs. This takes those that the window has whole. */
static void recall_run(machine *self)
{
    const uint8_t *at = self->window.at + self->at, *end = self->window.at + self->window.count;
    const ssc_datum *memo = self->memo.at;
    ssc_datum *top = self->stack.at + self->stack.count,
              *full = self->stack.at + self->stack.capacity;
    for (size_t memo_count = self->memo.count; end - at >= LONGEST_HEAD_BYTES && top < full;) {
        uint32_t index = at[1];
        if (*at == LONG_BINGET)
            memcpy(&index, at + 1, sizeof index);
        if ((*at != LONG_BINGET && *at != BINGET) || index >= memo_count)
            break;
        *top++ = memo[index];
        at += *at == LONG_BINGET ? 5 : 2;
    }
    self->at = (size_t)(at - self->window.at);
    self->stack.count = (size_t)(top - self->stack.at);
}

static void execute(machine *self, uint8_t opcode)
{
    switch (opcode) {
    case BINGET:
    case LONG_BINGET:
        recall(self, opcode == BINGET ? take_number(self, 1) : take_number(self, 4));
        if (!self->fault)
            recall_run(self);
        break;
    case MEMOIZE:
        remember(self, self->memo.count);
        break;
    case BINPUT:
    case LONG_BINPUT:
        remember(self, take_number(self, opcode == BINPUT ? 1 : 4));
        break;
    case MARK:
        if (self->mark_count == SSC_PICKLE_DEEPEST)
            self->fault = "containers nest deeper than the limit of 200";
        else
            self->marks[self->mark_count++] = self->stack.count;
        break;
    case NONE:
    case NEWFALSE:
    case NEWTRUE:
        push(self, opcode == NONE ? 0 : opcode == NEWTRUE ? SSC_DATUM_TRUE : SSC_DATUM_FALSE);
        break;
    case BININT1:
        push(self, ssc_integer_datum((int64_t)take_number(self, 1)));
        break;
    case BININT2:
        push(self, ssc_integer_datum((int64_t)take_number(self, 2)));
        break;
    case BININT:
        push(self, ssc_integer_datum((int32_t)take_number(self, 4)));
        break;
    case LONG1:
        push(self, take_long(self));
        break;
    case BINFLOAT:
        push(self, take_float(self));
        break;
    case SHORT_BINUNICODE:
    case SHORT_BINSTRING:
    case SHORT_BINBYTES:
        push(self, ssc_text_datum(self->data, take(self, take_number(self, 1))));
        break;
    case BINUNICODE:
    case BINSTRING:
    case BINBYTES:
        push(self, ssc_text_datum(self->data, take(self, take_number(self, 4))));
        break;
    case EMPTY_DICT:
        push(self, new_container(self, SSC_DATA_DICTIONARY));
        break;
    case EMPTY_LIST:
    case EMPTY_TUPLE:
    case EMPTY_SET:
        push(self, new_container(self, SSC_DATA_LIST));
        break;
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        make_tuple(self, opcode - TUPLE1 + 1U);
        break;
    case TUPLE:
    case FROZENSET:
        make_tuple(self, count_since_mark(self));
        break;
    case APPEND:
    case APPENDS:
    case ADDITEMS:
        fill(self, SSC_DATA_LIST, opcode == APPEND ? 1 : count_since_mark(self));
        break;
    case SETITEM:
    case SETITEMS:
        fill(self, SSC_DATA_DICTIONARY, opcode == SETITEM ? 2 : count_since_mark(self));
        break;
    case PROTO:
    case FRAME:
        take(self, opcode == PROTO ? 1 : 8);
        break;
    default:
        self->fault =
            opcode && strchr(opcodes_of_code, opcode)
                ? "the pickle names or calls code, which is never run; only plain data is read"
                : malformed;
    }
}

ssc_status ssc_read_pickle(ssc_data *data, const char *path, ssc_source *source, ssc_datum *root,
                           ssc_error *error)
{
    machine self = {data, .source = source};
    SSC_RESERVE(data->arena, self.stack, 1);
    uint64_t offset = 0;
    while (!self.fault) {
        offset = self.passed_bytes + self.at;
        if (!have(&self, 1))
            self.fault = cut_short;
        else if (self.stack.count > SSC_PICKLE_MOST_PENDING)
            self.fault = "more values wait for their container than the limit of 16777216";
        else if (self.window.at[self.at] == STOP)
            break;
        else
            execute(&self, self.window.at[self.at++]);
    }
    /* A compressed file's checksum comes after its text. */
    if (!self.fault && have(&self, 2))
        self.fault = self.window.at[self.at + 1] == PROTO
                         ? "another pickle follows; give each a file of its own"
                         : NULL;
    const char *fault = ssc_source_damage(source) ? ssc_source_damage(source)
                        : self.fault              ? self.fault
                        : self.stack.count != 1   ? malformed
                                                  : NULL;
    if (fault)
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s", path, offset, fault);
    *root = self.stack.at[0];
    return SSC_OK;
}
