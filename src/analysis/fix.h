/* What an analysis tells replay about its finding, so that replay can undo it and price it. */
#ifndef SSC_ANALYSIS_FIX_H
#define SSC_ANALYSIS_FIX_H

#include "analysis/blame/peers.h"

/* A rank that is slower than its peers. */
typedef struct {
    uint32_t rank; /* in the job's */
    uint32_t step; /* aligned; SSC_NONE for all */
} ssc_slowdown;
typedef SSC_VEC(ssc_slowdown) ssc_slowdowns;

typedef struct ssc_fix {
    ssc_slowdowns slowdowns;
    ssc_own cause;                 /* of those */
    bool by_replica;               /* of uneven data: a replica's ranks are slow together */
    double stage_factor;           /* by which a stage's compute is to be multiplied */
    const double *channel_factors; /* likewise for each channel's transfers */
    const char *claim;             /* if the message ends in the cost: the words before it */
} ssc_fix;

/* Gives the finding an empty one, for the caller to fill. */
ssc_fix *ssc_add_fix(const ssc_analysis *analysis, ssc_finding *finding);
/* Sets the message to the claim of the finding's fix, and then its cost. */
void ssc_state_cost(const ssc_analysis *analysis, ssc_finding *finding);

#endif
