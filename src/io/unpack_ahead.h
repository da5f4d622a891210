/* A thread that inflates a few chunks ahead of their reader. */
#ifndef SSC_IO_UNPACK_AHEAD_H
#define SSC_IO_UNPACK_AHEAD_H

#include "io/unpack.h"

typedef struct ssc_unpacker ssc_unpacker;

/* `input` is the thread's until `arena` is freed, which stops it; so it must not be a pipe, where a
 * read can block for ever. NULL if no thread can be had. */
ssc_unpacker *ssc_unpacker_start(ssc_arena *arena, ssc_input *input);

/* Waits for the next chunk; there must be one. It stays valid during the next call, and until the
 * one after that. */
ssc_chunk ssc_unpacker_next(ssc_unpacker *unpacker);

#endif
