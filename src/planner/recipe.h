/* What the frameworks' current recipes do, and their words for a layout. */
#ifndef SSC_PLANNER_RECIPE_H
#define SSC_PLANNER_RECIPE_H

#include "planner/cost/cost.h"

typedef enum { SSC_MEGATRON, SSC_TORCHTITAN, SSC_FRAMEWORK_COUNT } ssc_framework;
extern const char *const ssc_framework_names[SSC_FRAMEWORK_COUNT];

/* Fills in those of the job's unknown settings that have a bit in `settings`. */
void ssc_assume_recipe(ssc_setup *job, ssc_framework framework, uint32_t settings);
/* Turns off the settings that its layout does not allow. */
void ssc_suit_tuning(ssc_setup *setup);

/* Recomputes as few modules as make the layout fit, and fills the memory of `estimate`. If none do,
 * it returns false and changes nothing. */
bool ssc_fit_by_modules(ssc_setup *setup, ssc_framework framework, ssc_estimate *estimate);
/* The one change that makes it fit and costs least, as "recompute full". */
const char *ssc_cheapest_remedy(ssc_arena *arena, const ssc_setup *setup);

typedef struct {
    const char *flags;
    const char *environment; /* a line for the shell; or NULL */
    const char *caveat;      /* where the framework cannot do just what was estimated; or NULL */
} ssc_flags;

ssc_flags ssc_megatron_flags(ssc_arena *arena, const ssc_setup *setup);
/* Lines of Python. */
ssc_flags ssc_torchtitan_flags(ssc_arena *arena, const ssc_setup *setup);

static inline ssc_flags ssc_flags_for(ssc_arena *arena, const ssc_setup *setup,
                                      ssc_framework framework)
{
    return (framework == SSC_TORCHTITAN ? ssc_torchtitan_flags : ssc_megatron_flags)(arena, setup);
}

#endif
