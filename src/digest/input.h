/* Input pipelines: trees of stages, in which data flows from the leaves to the root.
 *
 * A profiler either samples a pipeline, and knows its queues and CPU, or traces it, and knows whom
 * the training loop waited for. Unknown is SSC_UNKNOWN or NAN. */
#ifndef SSC_DIGEST_INPUT_H
#define SSC_DIGEST_INPUT_H

#include "base/notes.h"

/* Far beyond a real pipeline, and few enough to recurse over. */
enum { SSC_MOST_STAGES = 4096 };

typedef enum { SSC_MINDDATA, SSC_TF_DATA, SSC_DATA_LOADER } ssc_input_framework;

typedef enum {
    SSC_STAGE_OTHER,
    SSC_STAGE_MAP,
    SSC_STAGE_BATCH,
    SSC_STAGE_INTERLEAVE, /* opens datasets and reads from them */
    SSC_STAGE_RELAY,      /* only passes items on, and is never to blame */
    SSC_STAGE_SINK,       /* sends batches to the device */
} ssc_stage_kind;

typedef struct {
    const char *name;
    int64_t id;
    ssc_stage_kind kind;
    uint32_t parent;            /* the stage that it feeds; or SSC_NONE */
    SSC_VEC(uint32_t) children; /* in the pipeline's own order */
    int64_t workers, queue_capacity;

    /* Sampled. */
    double queue_mean, queue_empty_pct;
    double cpu_pct; /* of one core, over all its workers */

    /* Traced. */
    bool works_ahead; /* on threads of its own, while nobody is asking */
    bool is_autotuned;
    int64_t calls;
    int64_t busy_ns; /* with a call open */
    int64_t wait_ns; /* its part of the pipeline's */
} ssc_input_stage;

typedef struct {
    ssc_input_framework framework;
    SSC_VEC(ssc_input_stage) stages; /* by ascending id; there may be none, or several roots */
    int64_t batch_count;

    /* Sampled. Such a pipeline belongs to no rank, and each of its files may lead to it. */
    int64_t device;
    const char *source, *real_path;
    ssc_notes notes;
    double batch_ms, fetch_ms, push_ms; /* means for one batch */
    double host_queue_empty_pct;

    /* Traced. */
    int64_t wait_ns; /* of the training loop, in all */
} ssc_input_pipeline;

/* All zeros is none. */
typedef struct {
    const char *format; /* a literal, as users know it; NULL if there are no facts */
    SSC_VEC(ssc_input_pipeline) pipelines;
} ssc_input_facts;

const char *ssc_input_framework_name(ssc_input_framework framework);

static inline bool ssc_input_is_sampled(const ssc_input_pipeline *pipeline)
{
    return pipeline->framework == SSC_MINDDATA;
}

/* These two know nothing else yet. */
ssc_input_pipeline ssc_blank_pipeline(ssc_input_framework framework);
ssc_input_stage ssc_blank_stage(const char *name, int64_t id, ssc_stage_kind kind);

void ssc_link_stages(ssc_arena *arena, ssc_input_pipeline *pipeline, uint32_t parent,
                     uint32_t child);

/* Adds `part`, whose memory lives as long as `arena`. Traced pipelines of one shape become one. */
void ssc_input_merge(ssc_arena *arena, ssc_input_facts *whole, const ssc_input_facts *part);

#endif
