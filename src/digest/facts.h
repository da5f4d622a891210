/* What files tell that is not a rank's timeline, in terms that no format owns. */
#ifndef SSC_DIGEST_FACTS_H
#define SSC_DIGEST_FACTS_H

#include "digest/calls.h"
#include "digest/input.h"
#include "digest/memory.h"
#include "digest/metrics.h"
#include "digest/system.h"

// clang-format off
/* All zeros is none. */
#define ssc_facts_columns(X) \
    X(PART(input_facts), input, "") \
    X(PART(system_facts), system, "") \
    X(PART(metrics_facts), metrics, "") \
    X(LIST(allocator), snapshots, "") \
    X(LIST(recorder), recorders, "")
SSC_TABLE(facts);
// clang-format on

/* What wrote them; NULL if there are none. */
static inline const char *ssc_facts_format(const ssc_facts *facts)
{
    return facts->system.format     ? facts->system.format
           : facts->input.format    ? facts->input.format
           : facts->recorders.count ? "Flight Recorder"
           : facts->snapshots.count ? "PyTorch memory"
                                    : facts->metrics.format;
}

#endif
