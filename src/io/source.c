#include "io/source.h"

#include "io/unpack_ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 64 << 10,
    /* A shorter file is done before a thread would have paid for itself. */
    CHUNKS_BEFORE_THREAD = 8,
};

struct ssc_source {
    ssc_arena *arena;
    int descriptor;
    ssc_meter meter;
    bool is_compressed, ended;
    const char *damage;

    ssc_chunk chunk; /* the latest */
    ssc_str unread_chunk;
    uint64_t chunk_count;
    bool may_start_thread;
    ssc_unpacker *unpacker; /* has `input` to itself; or NULL */

    enum { AS_IT_IS, UTF16_LE, UTF16_BE } encoding;
    uint32_t previous_unit; /* of UTF-16 */
    ssc_text text;          /* the first two bytes or, of UTF-16, the latest piece as UTF-8 */
    ssc_str unread_text, unread_head;
    ssc_input input;
};

static void close_source(void *source)
{
    close(((ssc_source *)source)->descriptor);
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

static void judge_plain_start(ssc_source *source)
{
    ssc_str start = {(const char *)source->input.input, source->input.flow.input_bytes};
    if (alternates(start, 0) || alternates(start, 1))
        source->encoding = start.at[0] ? UTF16_LE : UTF16_BE;
    else if (start.size >= 4 && memcmp(start.at, "\xFF\xFE\0\0", 4) == 0)
        source->input.damage = "the text is UTF-32, and needs saving as UTF-8";
    source->damage = source->input.damage;
}

ssc_status ssc_source_open(ssc_arena *arena, const char *path, const ssc_meter *meter,
                           ssc_source **source, ssc_error *error)
{
    ssc_source *opened = *source = SSC_NEW(arena, ssc_source, 1);
    opened->arena = arena;
    opened->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (opened->descriptor < 0) {
        ssc_check_descriptors(arena, errno);
        return ssc_fail_errno(error, path);
    }
    ssc_arena_defer(arena, close_source, opened);
    if (meter)
        opened->meter = *meter;
    ssc_input_start(arena, &opened->input, opened->descriptor);
    opened->is_compressed = opened->input.inflater.step != NULL;
    if (opened->is_compressed)
        opened->chunk = ssc_chunk_new(arena);
    else
        judge_plain_start(opened);
    return SSC_OK;
}

void ssc_source_allow_thread(ssc_source *source)
{
    struct stat file;
    source->may_start_thread = fstat(source->descriptor, &file) == 0 && S_ISREG(file.st_mode);
}

/* ---- Bytes ---- */

static void tell_meter(ssc_source *source, size_t size_bytes)
{
    if (source->meter.advance && !source->meter.advance(source->meter.context, size_bytes))
        source->ended = true;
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

static size_t read_plain(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    if (source->ended)
        return 0;
    size_t done = ssc_input_read(&source->input, target, size_bytes);
    source->damage = source->input.damage;
    tell_meter(source, source->input.untold_bytes);
    source->input.untold_bytes = 0;
    return done;
}

/* Moves on to the next chunk, and carries `kept` over to just before its text. */
static void next_chunk(ssc_source *source, ssc_str kept)
{
    if (source->chunk_count++ == CHUNKS_BEFORE_THREAD && source->may_start_thread)
        source->unpacker = ssc_unpacker_start(source->arena, &source->input);
    ssc_chunk *chunk = &source->chunk;
    if (source->unpacker)
        *chunk = ssc_unpacker_next(source->unpacker);
    memmove(chunk->text - kept.size, kept.at, kept.size);
    if (!source->unpacker)
        ssc_unpack(&source->input, chunk);
    source->unread_chunk = (ssc_str){chunk->text, chunk->size_bytes};
    source->ended = chunk->is_last;
    source->damage = chunk->damage;
    tell_meter(source, chunk->input_bytes);
}

static size_t read_inflated(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    size_t done = take(&source->unread_chunk, target, size_bytes);
    while (done < size_bytes && !source->ended) {
        next_chunk(source, ssc_str_of(""));
        done += take(&source->unread_chunk, target + done, size_bytes - done);
    }
    return done;
}

static size_t read_bytes(ssc_source *source, uint8_t *target, size_t size_bytes)
{
    return source->is_compressed ? read_inflated(source, target, size_bytes)
                                 : read_plain(source, target, size_bytes);
}

/* ---- Text ---- */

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

bool ssc_source_lend(ssc_source *source, ssc_str kept, ssc_loan *loan)
{
    if (!source->is_compressed || !source->text.arena || source->encoding != AS_IT_IS ||
        source->unread_head.size || source->unread_text.size)
        return false;
    ssc_chunk *chunk = &source->chunk;
    size_t used_bytes = chunk->size_bytes - source->unread_chunk.size;
    if (source->unread_chunk.size == 0 && !source->ended && kept.size <= SSC_HEADROOM_BYTES) {
        next_chunk(source, kept);
        used_bytes = 0;
    } else if (source->unread_chunk.size && kept.size <= SSC_HEADROOM_BYTES + used_bytes) {
        memmove(chunk->text + used_bytes - kept.size, kept.at, kept.size);
    } else {
        return false;
    }
    *loan = (ssc_loan){chunk->text + used_bytes - kept.size, kept.size + source->unread_chunk.size};
    source->unread_chunk.size = 0;
    return true;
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
    return source->unread_chunk.size ? NULL : source->damage;
}

bool ssc_source_is_compressed(const ssc_source *source)
{
    return source->is_compressed;
}
