/* Which operation each piece of work is part of. */
#ifndef SSC_TRACE_CODE_COSTS_H
#define SSC_TRACE_CODE_COSTS_H

#include "trace/timeline.h"

typedef struct ssc_costs ssc_costs;
ssc_costs *ssc_costs_new(ssc_timeline *timeline, ssc_arena *arena);

typedef struct {
    uint32_t operation; /* in the digest's; or SSC_NONE */
    bool is_first;      /* of its call */
} ssc_share;

/* Each is to be asked once, in order of time. `work` is the capture's, and `part` the timeline's.
 */
ssc_share ssc_share_of_work(ssc_costs *self, const ssc_span *work);
ssc_share ssc_share_of_host_work(ssc_costs *self, const ssc_host_part *part, ssc_pass pass);

/* By its compiler's word; or SSC_NONE. */
uint32_t ssc_operation_of_instruction(ssc_costs *self, ssc_name name, ssc_name launcher);

#endif
