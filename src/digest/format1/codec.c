#include "digest/format1/codec.h"

#include "io/protobuf.h"

#include <math.h>

/* A little beyond what a capture allows: any two can still be subtracted. */
#define EARLIEST_NS (-INT64_C(200000000000000000))
#define LATEST_NS INT64_C(4200000000000000000)

static const char out_of_range[] = "a value is out of range";

bool ssc_code_require(ssc_codec *codec, bool holds, const char *fault)
{
    if (!holds && !codec->fault) {
        codec->fault = fault;
        codec->unread.size = 0;
    }
    return holds;
}

/* ---- Numbers ---- */

static uint64_t code_varint(ssc_codec *codec, uint64_t value)
{
    if (codec->is_reading) {
        bool is_whole = ssc_pb_varint(&codec->unread, &value);
        return ssc_code_require(codec, is_whole, "it stops early") ? value : 0;
    }
    uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7)
        *SSC_PUSH(codec->scratch, codec->written) = (char)(rest | 0x80);
    *SSC_PUSH(codec->scratch, codec->written) = (char)rest;
    return value;
}

/* Zigzag, plus one so that SSC_UNKNOWN, the most common of the large values, becomes 0. */
static int64_t code_signed(ssc_codec *codec, int64_t value)
{
    uint64_t zigzag = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    zigzag = code_varint(codec, zigzag + 1) - 1;
    return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

static int64_t checked(ssc_codec *codec, int64_t value, int64_t least, int64_t most)
{
    bool holds = ssc_code_require(codec, value >= least && value <= most, out_of_range);
    return holds || !codec->is_reading ? value : ssc_max(least, 0);
}

int64_t ssc_code_number(ssc_codec *codec, int64_t value, int64_t least, int64_t most)
{
    return checked(codec, code_signed(codec, value), least, most);
}

int64_t ssc_code_maybe(ssc_codec *codec, int64_t value, int64_t least, int64_t most)
{
    value = code_signed(codec, value);
    return value == SSC_UNKNOWN ? value : checked(codec, value, least, most);
}

uint32_t ssc_code_link(ssc_codec *codec, uint32_t index, size_t count)
{
    int64_t value =
        ssc_code_maybe(codec, index == SSC_NONE ? SSC_UNKNOWN : index, 0, (int64_t)count - 1);
    return value == SSC_UNKNOWN ? SSC_NONE : (uint32_t)value;
}

/* With its bytes reversed, a round number is a short one. */
double ssc_code_maybe_real(ssc_codec *codec, double value, double least, double most)
{
    uint64_t bits;
    memcpy(&bits, isnan(value) ? &(double){NAN} : &value, sizeof bits);
    bits = __builtin_bswap64(code_varint(codec, __builtin_bswap64(bits)));
    memcpy(&value, &bits, sizeof value);
    ssc_code_require(codec, !(value < least || value > most), out_of_range);
    return value;
}

double ssc_code_real(ssc_codec *codec, double value, double least, double most)
{
    value = ssc_code_maybe_real(codec, value, least, most);
    return ssc_code_require(codec, !isnan(value), out_of_range) ? value : least;
}

/* ---- Times ---- */

void ssc_code_instant(ssc_codec *codec, int64_t *time_ns)
{
    uint64_t previous_ns = (uint64_t)codec->previous_ns;
    int64_t change_ns = code_signed(codec, (int64_t)((uint64_t)*time_ns - previous_ns));
    codec->previous_ns = *time_ns =
        checked(codec, (int64_t)(previous_ns + (uint64_t)change_ns), EARLIEST_NS, LATEST_NS);
}

void ssc_code_interval(ssc_codec *codec, ssc_interval *time)
{
    int64_t length_ns = (int64_t)((uint64_t)time->end_ns - (uint64_t)time->start_ns);
    ssc_code_instant(codec, &time->start_ns);
    if (codec->fault)
        return;
    SSC_CODE(codec, length_ns, 0, LATEST_NS - time->start_ns);
    time->end_ns = time->start_ns + length_ns;
}

void ssc_code_maybe_interval(ssc_codec *codec, ssc_interval *time)
{
    if (ssc_code_number(codec, ssc_has_time(*time), 0, 1))
        ssc_code_interval(codec, time);
    else
        *time = SSC_NO_TIME;
}

/* ---- Text. Each is numbered from 1, and spelt out where its number first occurs ---- */

static void write_text(ssc_codec *codec, const char *text)
{
    size_t known_count = codec->texts_written.entries.count;
    codec->texts_written.arena = codec->scratch;
    uint64_t number = text ? ssc_intern(&codec->texts_written, ssc_str_of(text)) + 1 : 0;
    if (code_varint(codec, number) <= known_count || !text)
        return;
    code_varint(codec, strlen(text));
    while (*text)
        *SSC_PUSH(codec->scratch, codec->written) = *text++;
}

/* NULL for none. */
static ssc_stored_text *read_text(ssc_codec *codec)
{
    uint64_t number = code_varint(codec, 0);
    if (number == codec->texts_read.count + 1) {
        size_t size_bytes = ssc_code_length(codec, 0);
        ssc_str bytes = {codec->unread.at, size_bytes};
        *SSC_PUSH(codec->scratch, codec->texts_read) = (ssc_stored_text){.bytes = bytes};
        codec->unread = ssc_str_from(codec->unread, bytes.at + size_bytes);
    }
    bool is_known = ssc_code_require(codec, number <= codec->texts_read.count, out_of_range);
    return is_known && number ? &codec->texts_read.at[number - 1] : NULL;
}

static void require_text(ssc_codec *codec, const char **text)
{
    if (!ssc_code_require(codec, *text != NULL, "a name is missing"))
        *text = "";
}

void ssc_code_maybe_text(ssc_codec *codec, const char **text)
{
    if (!codec->is_reading) {
        write_text(codec, *text);
        return;
    }
    ssc_stored_text *stored = read_text(codec);
    if (stored && !stored->kept)
        stored->kept = ssc_copy_text(codec->arena, stored->bytes);
    *text = stored ? stored->kept : NULL;
}

void ssc_code_text(ssc_codec *codec, const char **text)
{
    ssc_code_maybe_text(codec, text);
    require_text(codec, text);
}

void ssc_code_maybe_name(ssc_codec *codec, const char **name)
{
    if (!codec->is_reading) {
        write_text(codec, *name);
        return;
    }
    ssc_stored_text *stored = read_text(codec);
    if (stored && !stored->shared)
        stored->shared =
            codec->share_name(codec->context, ssc_copy_text(codec->scratch, stored->bytes));
    if (stored && !stored->shared)
        ssc_out_of_memory(codec->arena);
    *name = stored ? stored->shared : NULL;
}

void ssc_code_name(ssc_codec *codec, const char **name)
{
    ssc_code_maybe_name(codec, name);
    require_text(codec, name);
}

void ssc_code_path(ssc_codec *codec, const char **path)
{
    enum { LONGEST_PATH_BYTES = 8192 };
    if (!codec->is_reading) {
        ssc_code_text(codec, path);
        return;
    }
    const ssc_stored_text *stored = read_text(codec);
    bool is_path = stored && stored->bytes.size && stored->bytes.size <= LONGEST_PATH_BYTES;
    *path = is_path ? ssc_format(codec->arena, "%.*s", (int)stored->bytes.size, stored->bytes.at)
                    : NULL;
    require_text(codec, path);
}

/* ---- Lists ---- */

/* An item takes a byte at least, so a short file cannot ask for much memory. */
size_t ssc_code_length(ssc_codec *codec, size_t count)
{
    uint64_t coded = code_varint(codec, count);
    bool fits = !codec->is_reading || (coded <= codec->unread.size && coded < INT32_MAX);
    return ssc_code_require(codec, fits, "it stops early") ? (size_t)coded : 0;
}

void *ssc_code_room(ssc_codec *codec, const void *items, size_t count, size_t size_bytes)
{
    if (!codec->is_reading || count == 0)
        return (void *)items;
    return memset(ssc_grow(codec->arena, NULL, &(size_t){0}, count, size_bytes), 0,
                  count * size_bytes);
}
