/* Stretches of time, and sets of them. */
#ifndef SSC_BASE_INTERVALS_H
#define SSC_BASE_INTERVALS_H

#include "base/arena.h"

/* Includes its start and not its end. */
typedef struct {
    int64_t start_ns, end_ns;
} ssc_interval;

static inline int64_t ssc_length_ns(ssc_interval interval)
{
    return interval.end_ns - interval.start_ns;
}

/* What the two share; of length 0 if nothing. */
static inline ssc_interval ssc_clip(ssc_interval a, ssc_interval b)
{
    int64_t start_ns = ssc_max(a.start_ns, b.start_ns);
    return (ssc_interval){start_ns, ssc_max(start_ns, ssc_min(a.end_ns, b.end_ns))};
}

/* The smallest interval that holds both. Start from SSC_NO_TIME. */
static inline ssc_interval ssc_hull(ssc_interval a, ssc_interval b)
{
    return (ssc_interval){ssc_min(a.start_ns, b.start_ns), ssc_max(a.end_ns, b.end_ns)};
}

#define SSC_NO_TIME ((ssc_interval){INT64_MAX, INT64_MIN})

static inline bool ssc_has_time(ssc_interval interval)
{
    return interval.start_ns <= interval.end_ns;
}

static inline ssc_interval ssc_shift(ssc_interval interval, int64_t by_ns)
{
    return (ssc_interval){interval.start_ns + by_ns, interval.end_ns + by_ns};
}

/* Sorts records that begin with an ssc_interval by start, the longer first, so that a span comes
 * before those inside it. Stable, and linear on input that is a few sorted runs. */
void ssc_sort_by_time(ssc_arena *arena, void *records, size_t count, size_t size_bytes);
#define SSC_SORT_BY_TIME(arena, vec) \
    ssc_sort_by_time(arena, (vec).at, (vec).count, sizeof *(vec).at)

/* The same for records that begin with an instant, an int64_t. */
void ssc_sort_by_instant(ssc_arena *arena, void *records, size_t count, size_t size_bytes);
#define SSC_SORT_BY_INSTANT(arena, vec) \
    ssc_sort_by_instant(arena, (vec).at, (vec).count, sizeof *(vec).at)

/* A set of instants, as sorted intervals that do not touch. All zeros is the empty set. */
typedef struct {
    ssc_interval time;
    int64_t earlier_ns; /* the length of all pieces before this one */
} ssc_piece;
typedef SSC_VEC(ssc_piece) ssc_timeset;

/* Intervals must be added in order of start. */
void ssc_timeset_add(ssc_arena *arena, ssc_timeset *set, ssc_interval interval);
ssc_timeset ssc_timeset_union(ssc_arena *arena, const ssc_timeset *a, const ssc_timeset *b);
/* The index of the first piece that ends after the instant. */
size_t ssc_timeset_seek(const ssc_timeset *set, int64_t time_ns);
/* How much of `window` is in the set. */
int64_t ssc_timeset_within_ns(const ssc_timeset *set, ssc_interval window);

/* For asking about many windows in order of start, each in constant time. Start it as {.set = set}.
 */
typedef struct {
    const ssc_timeset *set;
    size_t piece;
} ssc_timeset_cursor;

/* Like ssc_timeset_within_ns(). A window out of order is only slower. */
int64_t ssc_cursor_within_ns(ssc_timeset_cursor *cursor, ssc_interval window);

#endif
