#include "io/unpack.h"

#include <pthread.h>

enum {
    RING_CHUNKS = 8,
    HELD_CHUNKS = 2, /* by the reader */
    /* Waking a thread is dear, so it sleeps until there is this much to do. */
    BATCH_CHUNKS = 4,
};

struct ssc_unpacker {
    ssc_input *input;
    pthread_t thread;
    ssc_chunk ring[RING_CHUNKS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_chunk, has_room;
    uint64_t filled_count, taken_count;
    bool must_stop;
};

static size_t free_chunks(const ssc_unpacker *unpacker)
{
    return RING_CHUNKS - HELD_CHUNKS - (size_t)(unpacker->filled_count - unpacker->taken_count);
}

/* Hands over a filled chunk, and waits for room. False if no more are wanted. */
static bool hand_over(ssc_unpacker *unpacker)
{
    pthread_mutex_lock(&unpacker->lock);
    unpacker->filled_count++;
    pthread_cond_signal(&unpacker->has_chunk);
    while (free_chunks(unpacker) == 0 && !unpacker->must_stop)
        pthread_cond_wait(&unpacker->has_room, &unpacker->lock);
    bool goes_on = !unpacker->must_stop;
    pthread_mutex_unlock(&unpacker->lock);
    return goes_on;
}

static void *unpack_all(void *context)
{
    ssc_unpacker *unpacker = context;
    size_t place = 0;
    do
        ssc_unpack(unpacker->input, &unpacker->ring[place++ % RING_CHUNKS]);
    while (hand_over(unpacker) && !unpacker->input->ended);
    return NULL;
}

static void stop(void *context)
{
    ssc_unpacker *unpacker = context;
    pthread_mutex_lock(&unpacker->lock);
    unpacker->must_stop = true;
    pthread_cond_signal(&unpacker->has_room);
    pthread_mutex_unlock(&unpacker->lock);
    pthread_join(unpacker->thread, NULL);
}

ssc_unpacker *ssc_unpacker_start(ssc_arena *arena, ssc_input *input)
{
    ssc_unpacker *unpacker = SSC_NEW(arena, ssc_unpacker, 1);
    *unpacker = (ssc_unpacker){.input = input,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_chunk = PTHREAD_COND_INITIALIZER,
                               .has_room = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < RING_CHUNKS; i++)
        unpacker->ring[i] = ssc_chunk_new(arena);
    if (pthread_create(&unpacker->thread, NULL, unpack_all, unpacker) != 0)
        return NULL;
    ssc_arena_defer(arena, stop, unpacker);
    return unpacker;
}

ssc_chunk ssc_unpacker_next(ssc_unpacker *unpacker)
{
    pthread_mutex_lock(&unpacker->lock);
    while (unpacker->filled_count == unpacker->taken_count)
        pthread_cond_wait(&unpacker->has_chunk, &unpacker->lock);
    ssc_chunk chunk = unpacker->ring[unpacker->taken_count++ % RING_CHUNKS];
    bool has_batch = free_chunks(unpacker) >= BATCH_CHUNKS;
    pthread_mutex_unlock(&unpacker->lock);
    if (has_batch)
        pthread_cond_signal(&unpacker->has_room);
    return chunk;
}
