/* Gzip on the way to a sink, by ISA-L or zlib. */
#ifndef SSC_IO_DEFLATE_H
#define SSC_IO_DEFLATE_H

#include "io/sink.h"

typedef struct ssc_deflater ssc_deflater;

ssc_deflater *ssc_deflater_new(ssc_arena *arena, ssc_sink *sink);
/* An ssc_write_fn. */
bool ssc_deflater_write(void *deflater, const char *bytes, size_t size_bytes);
/* Ends the stream. The sink is then still to be finished, and reports any failure. */
void ssc_deflater_finish(ssc_deflater *deflater);

#endif
