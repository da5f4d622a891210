/* Annotations that repeat, as "step 7", "step 8" do, and whether they are the steps. */
#ifndef SSC_TRACE_STEPS_SERIES_H
#define SSC_TRACE_STEPS_SERIES_H

#include "base/stats.h"
#include "trace/timeline.h"

typedef SSC_VEC(ssc_span *) ssc_span_list;
typedef SSC_VEC(int64_t) ssc_instants; /* rising */

size_t ssc_count_within(const ssc_instants *instants, ssc_interval time);

/* When the host gave the device work; without a device, when it began an operator. */
ssc_instants ssc_list_issues(const ssc_timeline *timeline, ssc_arena *arena);

/* Each list may be empty. */
typedef struct {
    ssc_span_list named;   /* called a step, an iteration or a batch */
    ssc_span_list counted; /* of any other name, with a counter */
    const char *hint;      /* a pattern for the series that takes the most time; or NULL */
} ssc_series_choice;

ssc_series_choice ssc_choose_series(const ssc_timeline *timeline, const ssc_instants *issues);

typedef struct {
    ssc_instants ends;
    const ssc_span *optimizer; /* one that ends them; NULL if there is none */
} ssc_iterations;

ssc_iterations ssc_find_iterations(const ssc_timeline *timeline, const ssc_instants *issues);

/* "step *" for "step 7". */
const char *ssc_pattern_of_name(ssc_arena *arena, const char *name);

#endif
