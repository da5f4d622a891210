#include "io/source.h"

#include "io/held/held.h"
#include "io/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 64 << 10,
    /* A shorter file is done before a thread would have paid for itself. */
    CHUNKS_BEFORE_THREAD = 8,
};

const char ssc_other_encoding[] = "the text is UTF-16 or UTF-32, not UTF-8; convert it with `iconv "
                                  "-f UTF-16 -t UTF-8` or -f UTF-32";

struct ssc_source {
    ssc_arena *arena;
    ssc_meter meter;
    bool is_compressed, ended;
    const char *damage;

    ssc_chunk chunk; /* the latest */
    ssc_str unread_chunk;
    uint64_t chunk_count;
    bool may_start_thread;
    ssc_unpacker *unpacker; /* has `input` to itself; or NULL */

    bool has_begun;
    ssc_str unread_head;
    ssc_input input;
};

static void close_source(void *source)
{
    close(((ssc_source *)source)->input.descriptor);
}

static ssc_source *new_source(ssc_arena *arena, const ssc_meter *meter)
{
    ssc_source *source = SSC_NEW(arena, ssc_source, 1);
    source->arena = arena;
    source->meter = meter ? *meter : (ssc_meter){0};
    source->input.descriptor = -1;
    return source;
}

static void start(ssc_source *opened)
{
    ssc_input_start(opened->arena, &opened->input);
    opened->is_compressed = opened->input.inflater.step != NULL;
    if (opened->is_compressed)
        opened->chunk = ssc_chunk_new(opened->arena);
    else
        opened->damage = opened->input.damage;
}

ssc_status ssc_source_open(ssc_arena *arena, const char *path, const ssc_meter *meter,
                           ssc_source **source, ssc_error *error)
{
    ssc_source *opened = *source = new_source(arena, meter);
    const ssc_held_file *held = ssc_find_held(arena, path);
    if (held) {
        opened->input.held = (ssc_str){held->is_folder ? "" : held->bytes.at, held->bytes.count};
    } else if ((opened->input.descriptor = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
        ssc_arena_defer(arena, close_source, opened);
    } else {
        ssc_check_descriptors(arena, errno);
        return ssc_fail_errno(error, path);
    }
    start(opened);
    return SSC_OK;
}

ssc_source *ssc_source_of_standard_input(ssc_arena *arena, const ssc_meter *meter)
{
    ssc_source *source = new_source(arena, meter);
    source->input.descriptor = STDIN_FILENO;
    start(source);
    return source;
}

void ssc_source_allow_thread(ssc_source *source)
{
    struct stat file;
    source->may_start_thread =
        source->input.descriptor < 0 ||
        (fstat(source->input.descriptor, &file) == 0 && S_ISREG(file.st_mode));
}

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

size_t ssc_source_read(ssc_source *source, void *target, size_t size_bytes)
{
    uint8_t *bytes = target;
    size_t done = take(&source->unread_head, bytes, size_bytes);
    done += (source->is_compressed ? read_inflated : read_plain)(source, bytes + done,
                                                                 size_bytes - done);
    ssc_str first = {target, source->has_begun ? 0 : done};
    source->has_begun = true;
    if (!ssc_str_starts(first, "\xFF\xFE") && !ssc_str_starts(first, "\xFE\xFF"))
        return done;
    source->damage = ssc_other_encoding;
    source->ended = true;
    return source->unread_chunk.size = 0;
}

bool ssc_source_lend(ssc_source *source, ssc_str kept, ssc_loan *loan)
{
    if (!source->is_compressed || !source->has_begun || source->unread_head.size)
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

enum { CHUNK_BYTES = 64 << 10 };

bool ssc_read_whole_file(ssc_arena *arena, ssc_source *source, size_t most_bytes, ssc_str *bytes)
{
    ssc_text text = {.arena = arena};
    for (size_t got = CHUNK_BYTES; got == CHUNK_BYTES && text.count <= most_bytes;
         text.count += got) {
        SSC_RESERVE(arena, text, text.count + CHUNK_BYTES);
        got = ssc_source_read(source, text.at + text.count, CHUNK_BYTES);
    }
    *bytes = (ssc_str){text.at, text.count};
    return text.count <= most_bytes;
}

ssc_status ssc_fail_too_large(ssc_error *error, const char *path, size_t most_bytes)
{
    return ssc_fail(error, SSC_EINPUT, "%s: byte %zu: the file is larger than the limit of %zu MiB",
                    path, most_bytes, most_bytes >> 20);
}
