/* Whole numbers as users choose them: 0,4-7. */
#ifndef SSC_BASE_RANGES_H
#define SSC_BASE_RANGES_H

#include "base/arena.h"

/* Includes both. */
typedef struct {
    int64_t least, most;
} ssc_range;
typedef SSC_VEC(ssc_range) ssc_ranges;

static inline bool ssc_ranges_hold(const ssc_ranges *ranges, int64_t number)
{
    SSC_EACH(range, *ranges)
        if (range->least <= number && number <= range->most)
            return true;
    return false;
}

#endif
