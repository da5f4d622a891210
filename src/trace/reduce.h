/* From a capture to its digest. */
#ifndef SSC_TRACE_REDUCE_H
#define SSC_TRACE_REDUCE_H

#include "rules/rules.h"
#include "table/stored.h"
#include "trace/capture.h"

typedef enum { SSC_EXTENTS_NONE, SSC_EXTENTS_BY_NAME, SSC_EXTENTS_BY_KIND } ssc_extent_key;

/* A question for replay: what if the kernels that match a pattern took less time? */
typedef struct {
    const char *pattern;
    double saved_share;
} ssc_speedup;
typedef SSC_VEC(ssc_speedup) ssc_speedups;

typedef struct ssc_timeline ssc_timeline;

typedef struct {
    const ssc_rule_list *rules;
    const char *step_marker; /* or NULL */
    ssc_extent_key extents;
    ssc_speedups speedups;
    ssc_name_sharer names;
    /* Sees each finished timeline before its events are freed; they are then not folded. Or NULL.
     */
    void (*on_timeline)(void *context, const ssc_timeline *timeline);
    void *context; /* for that */
} ssc_digest_options;

/* Reduces a capture, which is good only for freeing afterwards. NULL if it has no usable event. */
ssc_digest *ssc_digest_capture(ssc_arena *arena, ssc_capture *capture,
                               const ssc_digest_options *options);

#endif
