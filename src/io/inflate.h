/* The decompressors behind a source. */
#ifndef SSC_IO_INFLATE_H
#define SSC_IO_INFLATE_H

#include "base/arena.h"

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

#endif
