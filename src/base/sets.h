/* Disjoint sets of the numbers below a count. A set goes by its lowest member. */
#ifndef SSC_BASE_SETS_H
#define SSC_BASE_SETS_H

#include "base/arena.h"

static inline uint32_t *ssc_sets_new(ssc_arena *arena, size_t count)
{
    uint32_t *parents = SSC_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parents[i] = i;
    return parents;
}

static inline uint32_t ssc_set_of(uint32_t *parents, uint32_t member)
{
    for (; parents[member] != member; member = parents[member])
        parents[member] = parents[parents[member]];
    return member;
}

/* False if they were in one set already. */
static inline bool ssc_sets_unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = ssc_set_of(parents, a);
    b = ssc_set_of(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
    return a != b;
}

#endif
