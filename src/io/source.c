#include "io/source.h"

#include "io/inflate.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { INPUT_BYTES = 64 << 10, HEAD_BYTES = 64 << 10, MOST_AT_ONCE_BYTES = 1 << 30 };

struct ssc_source {
    ssc_arena *arena;
    int descriptor;
    ssc_meter meter;
    ssc_inflater inflater; /* all zeros for a plain file */
    ssc_flow flow;
    bool between_frames, ended;
    const char *damage;
    enum { AS_IT_IS, UTF16_LE, UTF16_BE } encoding;
    uint32_t previous_unit; /* of UTF-16 */
    ssc_text text;          /* the first two bytes or, of UTF-16, the latest piece as UTF-8 */
    ssc_str unread_text, unread_head;
    uint8_t input[INPUT_BYTES];
};

static size_t read_file(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    size_t done = 0;
    while (done < size_bytes) {
        ssize_t got = read(source->descriptor, target + done, size_bytes - done);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            source->damage = "the system could not read the rest";
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    bool goes_on = !source->meter.advance || source->meter.advance(source->meter.context, done);
    return goes_on ? done : 0;
}

static void refill(ssc_source *source)
{
    source->flow.input = source->input;
    source->flow.input_bytes = read_file(source, source->input, INPUT_BYTES);
}

static void close_source(void *source)
{
    close(((ssc_source *)source)->descriptor);
}

static bool starts_zstd(ssc_str start)
{
    /* pzstd and others open with a skippable frame, which has any of sixteen numbers. */
    return ssc_str_starts(start, "\x28\xB5\x2F\xFD") ||
           (start.size >= 4 && (start.at[0] & 0xF0) == 0x50 &&
            memcmp(start.at + 1, "\x2A\x4D\x18", 3) == 0);
}

/* Of text in UTF-16 without its mark, as iconv writes it: ASCII in every other byte, and zeros. */
static bool alternates(ssc_str start, size_t low)
{
    enum { TELLING_BYTES = 32 };
    if (start.size < TELLING_BYTES)
        return false;
    for (size_t i = 0; i < TELLING_BYTES; i += 2) {
        char c = start.at[i + low];
        if (start.at[i + 1 - low] || !(ssc_is_space(c) || (c > ' ' && c <= '~')))
            return false;
    }
    return true;
}

ssc_status ssc_source_open(ssc_arena *arena, const char *path, const ssc_meter *meter,
                           ssc_source **source, ssc_error *error)
{
    ssc_source *opened = *source = SSC_NEW(arena, ssc_source, 1);
    opened->arena = arena;
    opened->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (opened->descriptor < 0)
        return ssc_fail_errno(error, path);
    ssc_arena_defer(arena, close_source, opened);
    if (meter)
        opened->meter = *meter;
    refill(opened);
    ssc_str start = {(const char *)opened->input, opened->flow.input_bytes};
    if (ssc_str_starts(start, "\x1F\x8B"))
        opened->inflater = ssc_gzip_inflater(arena);
    else if (starts_zstd(start))
        opened->inflater = ssc_zstd_inflater(arena);
    else if (alternates(start, 0) || alternates(start, 1))
        opened->encoding = start.at[0] ? UTF16_LE : UTF16_BE;
    else if (start.size >= 4 && memcmp(start.at, "\xFF\xFE\0\0", 4) == 0)
        opened->damage = "the text is UTF-32, and needs saving as UTF-8";
    return SSC_OK;
}

static size_t read_plain(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    ssc_flow *flow = &source->flow;
    size_t buffered = size_bytes < flow->input_bytes ? size_bytes : flow->input_bytes;
    memcpy(target, flow->input, buffered);
    flow->input += buffered;
    flow->input_bytes -= buffered;
    return buffered + read_file(source, target + buffered, size_bytes - buffered);
}

static void end_early(ssc_source *source, const char *damage)
{
    source->ended = true;
    if (!source->damage)
        source->damage = damage;
}

/* Tape archivers and some file systems pad with zeros. */
static void skip_padding(ssc_flow *flow)
{
    for (; flow->input_bytes && *flow->input == 0; flow->input_bytes--)
        flow->input++;
}

static void inflate_some(ssc_source *source)
{
    ssc_flow *flow = &source->flow;
    if (flow->input_bytes == 0)
        refill(source);
    bool file_ended = flow->input_bytes == 0, was_between = source->between_frames;
    if (was_between && (file_ended || *flow->input == 0)) {
        skip_padding(flow);
        source->ended = file_ended;
        return;
    }
    size_t room_bytes = flow->output_bytes;
    ssc_inflate_result result = source->inflater.step(source->inflater.state, flow);
    source->between_frames = result == SSC_INFLATE_FRAME_END;
    if (result == SSC_INFLATE_DAMAGED)
        end_early(source, was_between ? "other bytes follow the compressed data"
                                      : "the compressed data is damaged");
    else if (result == SSC_INFLATE_MORE && file_ended && flow->output_bytes == room_bytes)
        end_early(source, "the compressed data stops early");
}

static size_t read_inflated(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    ssc_flow *flow = &source->flow;
    flow->output = target;
    for (size_t left = size_bytes; left && !source->ended;
         left = size_bytes - (size_t)(flow->output - target)) {
        flow->output_bytes = left < MOST_AT_ONCE_BYTES ? left : MOST_AT_ONCE_BYTES;
        inflate_some(source);
    }
    return (size_t)(flow->output - target);
}

static size_t read_bytes(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    return ssc_source_is_compressed(source) ? read_inflated(source, target, size_bytes)
                                            : read_plain(source, target, size_bytes);
}

static void find_encoding(ssc_source *source)
{
    source->text.arena = source->arena;
    if (source->encoding != AS_IT_IS)
        return;
    char bytes[2];
    ssc_str start = {bytes, read_bytes(source, (uint8_t *)bytes, sizeof bytes)};
    source->encoding = ssc_str_is(start, "\xFF\xFE")   ? UTF16_LE
                       : ssc_str_is(start, "\xFE\xFF") ? UTF16_BE
                                                       : AS_IT_IS;
    if (source->encoding == AS_IT_IS)
        ssc_text_add(&source->text, start);
    source->unread_text = (ssc_str){source->text.at, source->text.count};
}

/* False at the end. */
static bool decode_utf16(ssc_source *source)
{
    uint8_t bytes[4096];
    size_t size_bytes = read_bytes(source, bytes, sizeof bytes);
    size_t high = source->encoding == UTF16_LE;
    source->text.count = 0;
    for (size_t i = 0; i + 1 < size_bytes; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + 1 - high];
        if (unit < 0xD800 || unit > 0xDFFF)
            ssc_text_add_code_point(&source->text, unit);
        else if (unit >= 0xDC00 && (source->previous_unit & 0xFC00) == 0xD800)
            ssc_text_add_code_point(
                &source->text, 0x10000 + ((source->previous_unit & 0x3FF) << 10 | (unit & 0x3FF)));
        source->previous_unit = unit;
    }
    source->unread_text = (ssc_str){source->text.at, source->text.count};
    return size_bytes > 0;
}

static size_t take(ssc_str *unread, uint8_t *target, size_t size_bytes)
{
    size_t done = size_bytes < unread->size ? size_bytes : unread->size;
    if (done) {
        memcpy(target, unread->at, done);
        *unread = (ssc_str){unread->at + done, unread->size - done};
    }
    return done;
}

size_t ssc_source_read(ssc_source *source, void *target, size_t size_bytes)
{
    uint8_t *bytes = target;
    if (!source->text.arena)
        find_encoding(source);
    size_t done = take(&source->unread_head, bytes, size_bytes);
    do
        done += take(&source->unread_text, bytes + done, size_bytes - done);
    while (done < size_bytes && source->encoding != AS_IT_IS && decode_utf16(source));
    return source->encoding == AS_IT_IS ? done + read_bytes(source, bytes + done, size_bytes - done)
                                        : done;
}

ssc_str ssc_source_head(ssc_source *source)
{
    if (!source->unread_head.at) {
        char *head = SSC_NEW(source->arena, char, HEAD_BYTES);
        source->unread_head = (ssc_str){head, ssc_source_read(source, head, HEAD_BYTES)};
    }
    return source->unread_head;
}

const char *ssc_source_damage(const ssc_source *source)
{
    return source->damage;
}

bool ssc_source_is_compressed(const ssc_source *source)
{
    return source->inflater.step != NULL;
}
