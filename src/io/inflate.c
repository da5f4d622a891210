#include "io/inflate.h"

#include <pthread.h>
#include <zstd.h>
#include <zstd_errors.h>

static void advance(ssc_flow *flow, size_t input_left, size_t output_left)
{
    flow->input += flow->input_bytes - input_left;
    flow->output += flow->output_bytes - output_left;
    flow->input_bytes = input_left;
    flow->output_bytes = output_left;
}

#ifdef SSC_HAVE_ISAL
#include <isa-l/igzip_lib.h>

static ssc_inflate_result gzip_step(void *state, ssc_flow *flow)
{
    struct inflate_state *stream = state;
    stream->next_in = flow->input;
    stream->avail_in = (uint32_t)flow->input_bytes;
    stream->next_out = flow->output;
    stream->avail_out = (uint32_t)flow->output_bytes;
    int result = isal_inflate(stream);
    /* On damaged data, ISA-L 2.30 may count the input that is left down past zero. */
    bool is_sound = result == ISAL_DECOMP_OK && stream->avail_in <= flow->input_bytes;
    advance(flow, is_sound ? stream->avail_in : 0,
            (size_t)ssc_min(stream->avail_out, (int64_t)flow->output_bytes));
    if (!is_sound)
        return SSC_INFLATE_DAMAGED;
    if (stream->block_state != ISAL_BLOCK_FINISH)
        return SSC_INFLATE_MORE;
    isal_inflate_reset(stream);
    stream->crc_flag = ISAL_GZIP;
    return SSC_INFLATE_FRAME_END;
}

ssc_inflater ssc_gzip_inflater(ssc_arena *arena)
{
    struct inflate_state *stream = SSC_NEW(arena, struct inflate_state, 1);
    isal_inflate_init(stream);
    stream->crc_flag = ISAL_GZIP;
    return (ssc_inflater){gzip_step, stream};
}

#else
#include <zlib.h>

static ssc_inflate_result gzip_step(void *state, ssc_flow *flow)
{
    z_stream *stream = state;
    stream->next_in = flow->input;
    stream->avail_in = (uInt)flow->input_bytes;
    stream->next_out = flow->output;
    stream->avail_out = (uInt)flow->output_bytes;
    int result = inflate(stream, Z_NO_FLUSH);
    advance(flow, stream->avail_in, stream->avail_out);
    if (result == Z_STREAM_END && inflateReset(stream) == Z_OK)
        return SSC_INFLATE_FRAME_END;
    return result == Z_OK || result == Z_BUF_ERROR ? SSC_INFLATE_MORE : SSC_INFLATE_DAMAGED;
}

static void gzip_release(void *stream)
{
    inflateEnd(stream);
}

ssc_inflater ssc_gzip_inflater(ssc_arena *arena)
{
    enum { EXPECT_GZIP_HEADER = 16 };
    z_stream *stream = SSC_NEW(arena, z_stream, 1);
    if (inflateInit2(stream, MAX_WBITS + EXPECT_GZIP_HEADER) != Z_OK)
        ssc_out_of_memory(arena);
    ssc_arena_defer(arena, gzip_release, stream);
    return (ssc_inflater){gzip_step, stream};
}
#endif

typedef struct {
    ZSTD_DCtx *context;
    ssc_arena *arena;
    pthread_t owner; /* of the arena; only it can unwind */
} zstd_stream;

static ssc_inflate_result zstd_step(void *state, ssc_flow *flow)
{
    const zstd_stream *stream = state;
    ZSTD_inBuffer input = {flow->input, flow->input_bytes, 0};
    ZSTD_outBuffer output = {flow->output, flow->output_bytes, 0};
    size_t result = ZSTD_decompressStream(stream->context, &output, &input);
    advance(flow, input.size - input.pos, output.size - output.pos);
    /* A frame's header asks for a window of up to 2 GiB. */
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation &&
        pthread_equal(stream->owner, pthread_self()))
        ssc_out_of_memory(stream->arena);
    if (ZSTD_isError(result))
        return SSC_INFLATE_DAMAGED;
    return result == 0 ? SSC_INFLATE_FRAME_END : SSC_INFLATE_MORE;
}

static void zstd_release(void *context)
{
    ZSTD_freeDCtx(context);
}

ssc_inflater ssc_zstd_inflater(ssc_arena *arena)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        ssc_out_of_memory(arena);
    ssc_arena_defer(arena, zstd_release, context);
    /* `zstd --long=31` suits traces, and writes more than the default limit admits. */
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    zstd_stream *stream = SSC_NEW(arena, zstd_stream, 1);
    *stream = (zstd_stream){context, arena, pthread_self()};
    return (ssc_inflater){zstd_step, stream};
}
