/* The decompressors behind a source. */
#ifndef SSC_IO_INFLATE_H
#define SSC_IO_INFLATE_H

#include "base/arena.h"
#include "io/sink.h"

typedef struct {
    uint8_t *input, *output;
    size_t input_bytes, output_bytes; /* what is left of each */
} ssc_flow;

typedef enum { SSC_INFLATE_MORE, SSC_INFLATE_FRAME_END, SSC_INFLATE_DAMAGED } ssc_inflate_result;

/* Advances the flow until either side runs out or a frame ends. Another frame may follow. */
typedef struct {
    ssc_inflate_result (*step)(void *state, ssc_flow *flow);
    void *state;
} ssc_inflater;

ssc_inflater ssc_gzip_inflater(ssc_arena *arena);
ssc_inflater ssc_zstd_inflater(ssc_arena *arena);

/* Gzip on the way to a sink, by ISA-L or zlib. */
typedef struct ssc_deflater ssc_deflater;

ssc_deflater *ssc_deflater_new(ssc_arena *arena, ssc_sink *sink);
/* An ssc_write_fn. */
bool ssc_deflater_write(void *deflater, const char *bytes, size_t size_bytes);
/* Ends the stream. The sink is then still to be finished, and reports any failure. */
void ssc_deflater_finish(ssc_deflater *deflater);

#endif
