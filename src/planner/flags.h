/* A layout in the words of the frameworks that run it. */
#ifndef SSC_PLANNER_FLAGS_H
#define SSC_PLANNER_FLAGS_H

#include "planner/cost/cost.h"

typedef struct {
    const char *flags;
    const char *caveat; /* where the framework cannot do just what was estimated; or NULL */
} ssc_flags;

ssc_flags ssc_megatron_flags(ssc_arena *arena, const ssc_setup *setup);
ssc_flags ssc_torchtitan_flags(ssc_arena *arena, const ssc_setup *setup);

#endif
