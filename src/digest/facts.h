/* What files tell that is not a rank's timeline, in terms that no format owns. */
#ifndef SSC_DIGEST_FACTS_H
#define SSC_DIGEST_FACTS_H

#include "digest/input.h"
#include "digest/metrics.h"
#include "digest/system.h"

/* All zeros is none. */
typedef struct {
    ssc_input_facts input;
    ssc_system_facts system;
    ssc_metrics_facts metrics;
} ssc_facts;

/* What wrote them; NULL if there are none. */
static inline const char *ssc_facts_format(const ssc_facts *facts)
{
    return facts->system.format  ? facts->system.format
           : facts->input.format ? facts->input.format
                                 : facts->metrics.format;
}

static inline void ssc_facts_merge(ssc_arena *arena, ssc_facts *whole, const ssc_facts *part)
{
    ssc_input_merge(arena, &whole->input, &part->input);
    ssc_system_merge(arena, &whole->system, &part->system);
    ssc_metrics_merge(arena, &whole->metrics, &part->metrics);
}

#endif
