#include "io/inflate.h"

enum { BUFFER_BYTES = 64 << 10 };

#ifdef SSC_HAVE_ISAL
#include <isa-l/igzip_lib.h>

typedef struct isal_zstream gzip_stream;

static void begin(ssc_arena *arena, gzip_stream *stream)
{
    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 1;
    stream->level_buf = SSC_NEW(arena, uint8_t, ISAL_DEF_LVL1_DEFAULT);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
}

/* Returns whether the stream has ended. */
static bool step(gzip_stream *stream, bool is_last)
{
    stream->end_of_stream = is_last;
    isal_deflate(stream);
    return stream->internal_state.state == ZSTATE_END;
}

#else
#include <zlib.h>

typedef z_stream gzip_stream;

static void release(void *stream)
{
    deflateEnd(stream);
}

static void begin(ssc_arena *arena, gzip_stream *stream)
{
    enum { WITH_GZIP_HEADER = 16, USUAL_MEMORY_LEVEL = 8 };
    if (deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
                     USUAL_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        ssc_out_of_memory(arena);
    ssc_arena_defer(arena, release, stream);
}

static bool step(gzip_stream *stream, bool is_last)
{
    return deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
}
#endif

/* The two libraries give the same names to the fields that the rest uses. */
struct ssc_deflater {
    gzip_stream stream;
    ssc_sink *sink;
    uint8_t buffer[BUFFER_BYTES];
};

ssc_deflater *ssc_deflater_new(ssc_arena *arena, ssc_sink *sink)
{
    ssc_deflater *deflater = SSC_NEW(arena, ssc_deflater, 1);
    deflater->sink = sink;
    begin(arena, &deflater->stream);
    return deflater;
}

static bool drain(ssc_deflater *deflater, bool is_last)
{
    gzip_stream *stream = &deflater->stream;
    for (bool has_ended = false; is_last ? !has_ended : stream->avail_in > 0;) {
        stream->next_out = deflater->buffer;
        stream->avail_out = BUFFER_BYTES;
        has_ended = step(stream, is_last);
        if (!ssc_sink_write(deflater->sink, (const char *)deflater->buffer,
                            BUFFER_BYTES - stream->avail_out))
            return false;
    }
    return true;
}

bool ssc_deflater_write(void *deflater, const char *bytes, size_t size_bytes)
{
    gzip_stream *stream = &((ssc_deflater *)deflater)->stream;
    for (size_t done = 0; done < size_bytes; done += BUFFER_BYTES) {
        stream->next_in = (uint8_t *)bytes + done;
        stream->avail_in = (uint32_t)ssc_min((int64_t)(size_bytes - done), BUFFER_BYTES);
        if (!drain(deflater, false))
            return false;
    }
    return true;
}

void ssc_deflater_finish(ssc_deflater *deflater)
{
    drain(deflater, true);
}
