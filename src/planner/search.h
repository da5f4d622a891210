/* Searches all the valid layouts of a job. */
#ifndef SSC_PLANNER_SEARCH_H
#define SSC_PLANNER_SEARCH_H

#include "base/words.h"
#include "planner/recipe.h"

#include <stdatomic.h>

/* The values that the user allows of one dimension. All zeros allows any. */
typedef struct {
    int64_t least, most;
} ssc_range;
typedef SSC_VEC(ssc_range) ssc_allowed;

typedef struct {
    ssc_allowed dp, tp, pp, vpp, cp, ep, etp, mbs, mbn, zero, op, sp, recompute;
    ssc_framework framework; /* what it cannot run is tried only if it is asked for */
    bool cuts_by_cost;
} ssc_limits;

typedef struct {
    ssc_layout layout;
    ssc_tuning tuning;
    double time_ns, memory_bytes;
    int64_t sequence; /* simpler layouts come sooner, and win ties */
} ssc_candidate;

typedef struct {
    int64_t valid_count, fitting_count;
    SSC_VEC(ssc_candidate) best; /* of those that fit, the fastest first */
    ssc_candidate smallest;      /* of all valid ones, by memory */
} ssc_shortlist;

/* A step is one value of a dimension that is tried, or one chunk of layers that is costed. */
enum { SSC_MOST_SEARCH_STEPS = 2000000000 };

typedef struct {
    int64_t steps_left;
    const atomic_bool *is_interrupted;
} ssc_search_budget;

/* `job` needs a complete workload and no layout. Keeps at most `most`, which is 1 or more. If it
 * leaves the budget below 0, it was too large or was interrupted, and its result is void. */
ssc_shortlist ssc_search(ssc_arena *arena, const ssc_setup *job, const ssc_limits *limits,
                         size_t most, ssc_search_budget *budget);

#endif
