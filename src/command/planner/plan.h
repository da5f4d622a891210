/* The parts of the command plan. */
#ifndef SSC_COMMAND_PLANNER_PLAN_H
#define SSC_COMMAND_PLANNER_PLAN_H

#include "command/planner/predictions.h"
#include "planner/search.h"

typedef struct {
    ssc_setup job; /* without a layout */
    ssc_limits limits;
    int64_t top, chosen_row;
    int framework; /* an ssc_framework */
} ssc_plan_request;

typedef enum { SSC_MEGATRON, SSC_TORCHTITAN, SSC_FRAMEWORK_COUNT } ssc_framework;
extern const char *const ssc_framework_names[SSC_FRAMEWORK_COUNT];

extern const ssc_option ssc_plan_options[];
/* Fills all but the job's model, device and constants. */
SSC_CHECKED ssc_status ssc_read_plan_options(ssc_task *task, ssc_plan_request *request,
                                             ssc_error *error);

static inline ssc_search_budget ssc_whole_budget(const ssc_task *task)
{
    return (ssc_search_budget){SSC_MOST_SEARCH_STEPS, &task->options->is_interrupted};
}

/* Why the search found no valid layout, as a clause. */
const char *ssc_say_why_none_is_valid(ssc_arena *arena, const ssc_plan_request *request);
/* Makes the finding: what comes closest, and what would help. */
void ssc_find_nothing_fits(ssc_task *task, const ssc_plan_request *request,
                           const ssc_shortlist *found);

#endif
