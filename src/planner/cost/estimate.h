/* What the cost model says of one layout. */
#ifndef SSC_PLANNER_COST_ESTIMATE_H
#define SSC_PLANNER_COST_ESTIMATE_H

#include "base/base.h"

#define SSC_GIB 1073741824.0

/* Communication counts only where no compute hides it. */
typedef enum {
    SSC_COST_FORWARD,
    SSC_COST_BACKWARD, /* with the optimizer's update */
    SSC_COST_RECOMPUTE,
    SSC_COST_DP,
    SSC_COST_TP,
    SSC_COST_EP,
    SSC_COST_CP,
    SSC_COST_PP,
    SSC_COST_BUBBLE,
    SSC_COST_COUNT
} ssc_cost;

typedef enum { SSC_FITS, SSC_TIGHT, SSC_DOES_NOT_FIT } ssc_memory_fit;

typedef struct {
    double time_ns;
    /* Each adds up to `time_ns`: as the slowest stage sees the step, and as stage 0 does. */
    double parts_ns[SSC_COST_COUNT], first_stage_parts_ns[SSC_COST_COUNT];
    double first_stage_idle_ns; /* within its compute: the device waits for the host */
    /* The peak of the fullest device, and the two largest things in it. */
    double memory_bytes, state_bytes, activation_bytes;
    double limit_bytes; /* the peak at which a run is expected to fail */
    ssc_memory_fit fit;
    double mfu;
} ssc_estimate;

#endif
