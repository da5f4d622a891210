/* Inflates a file chunk by chunk. The chunks depend on the file alone, so a damaged one gives the
 * same bytes however it is read, and on whichever thread. */
#ifndef SSC_IO_UNPACK_H
#define SSC_IO_UNPACK_H

#include "io/inflate.h"

enum {
    SSC_INPUT_BYTES = 64 << 10,
    /* Inflating pays for each call, and parsing for text that has left the processor's cache. */
    SSC_CHUNK_BYTES = 256 << 10,
    /* Free room before a chunk's text. There is room after it too, so that it can be lent. */
    SSC_HEADROOM_BYTES = 64 << 10,
};

/* A file, and what has been read of it but not yet used. */
typedef struct {
    int descriptor; /* negative if it is held in memory */
    ssc_str held;   /* what is left of that */
    ssc_flow flow;
    size_t untold_bytes; /* read since the last were told to a meter */
    const char *damage;
    ssc_inflater inflater; /* all zeros for a plain file */
    bool between_frames, ended;
    uint8_t input[SSC_INPUT_BYTES];
} ssc_input;

typedef struct {
    char *text;
    size_t size_bytes;  /* may be 0 */
    size_t input_bytes; /* how much more of the file was read for it */
    bool is_last;
    const char *damage; /* of the last: why the text ends here, or cannot be trusted; or NULL */
} ssc_chunk;

/* Whether a file that starts so is in gzip or zstd. */
bool ssc_is_compressed(ssc_str start);

/* Reads the first bytes of the descriptor or of what is held, and chooses the inflater by them. */
void ssc_input_start(ssc_arena *arena, ssc_input *input);

/* For a plain file. Returns less than `size_bytes` only at the end. */
size_t ssc_input_read(ssc_input *input, void *target, size_t size_bytes);

ssc_chunk ssc_chunk_new(ssc_arena *arena);

/* For a compressed file. Allocates from no arena, so any thread may call it. */
void ssc_unpack(ssc_input *input, ssc_chunk *chunk);

/* A thread that inflates a few chunks ahead of their reader. */
typedef struct ssc_unpacker ssc_unpacker;

/* `input` is the thread's until `arena` is freed, which stops it; so it must not be a pipe, where a
 * read can block for ever. NULL if no thread can be had. */
ssc_unpacker *ssc_unpacker_start(ssc_arena *arena, ssc_input *input);

/* Waits for the next chunk; there must be one. It stays valid during the next call, and until the
 * one after that. */
ssc_chunk ssc_unpacker_next(ssc_unpacker *unpacker);

#endif
