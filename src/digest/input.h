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
static const char *const ssc_input_frameworks[] = {"MindData", "tf.data", "DataLoader"};

typedef enum {
    SSC_STAGE_OTHER,
    SSC_STAGE_MAP,
    SSC_STAGE_BATCH,
    SSC_STAGE_INTERLEAVE, /* opens datasets and reads from them */
    SSC_STAGE_RELAY,      /* only passes items on, and is never to blame */
    SSC_STAGE_SINK,       /* sends batches to the device */
} ssc_stage_kind;
static const char *const ssc_stage_kinds[] = {NULL, "map", "batch", "interleave", "relay", "sink"};

// clang-format off
SSC_VALUES(stage_link, REF(stages), "", SSC_NEVER_NULL);

#define ssc_input_stage_columns(X) \
    X(TEXT, name, "", SSC_NEVER_NULL) \
    X(INTEGER, id, "") \
    X(WORD(ssc_stage_kind, ssc_stage_kinds), kind, "") \
    X(REF(stages), parent, "the stage that it feeds") \
    X(LIST(stage_link), children, "in the pipeline's own order") \
    X(INTEGER, workers, "", SSC_NOT_NEGATIVE) \
    X(INTEGER, queue_capacity, "", SSC_NOT_NEGATIVE) \
    X(REAL, queue_mean, "sampled") \
    X(REAL, queue_empty_pct, "sampled") \
    X(REAL, cpu_pct, "sampled: of one core, over all its workers") \
    X(FLAG, works_ahead, "traced: on threads of its own, while nobody is asking") \
    X(FLAG, is_autotuned, "traced") \
    X(INTEGER, calls, "traced", SSC_RANGE(0, 0x1p48)) \
    X(TIME, busy_ns, "traced: with a call open", SSC_NOT_NEGATIVE) \
    X(TIME, wait_ns, "traced: its part of the pipeline's", SSC_NOT_NEGATIVE)
SSC_TABLE(input_stage);

/* A sampled pipeline belongs to no rank, and each of its files may lead to it. */
#define ssc_input_pipeline_columns(X) \
    X(WORD(ssc_input_framework, ssc_input_frameworks), framework, "") \
    X(LIST(input_stage), stages, "by ascending id; there may be none, or several roots") \
    X(INTEGER, batch_count, "", SSC_RANGE(0, 0x1p48)) \
    X(INTEGER, device, "sampled", SSC_RANGE(0, 0x1p24)) \
    X(TEXT, source, "sampled") \
    X(PATH, real_path, "sampled") \
    X(PART(notes), notes, "sampled") \
    X(REAL, batch_ms, "sampled: the mean for one batch") \
    X(REAL, fetch_ms, "likewise") \
    X(REAL, push_ms, "likewise") \
    X(REAL, host_queue_empty_pct, "sampled") \
    X(TIME, wait_ns, "traced: of the training loop, in all", SSC_NOT_NEGATIVE)
SSC_TABLE(input_pipeline);

#define ssc_input_facts_columns(X) \
    X(TEXT, format, "as users know it; null if there are no facts") \
    X(LIST(input_pipeline), pipelines, "")
SSC_TABLE(input_facts);
// clang-format on

static inline bool ssc_input_is_sampled(const ssc_input_pipeline *pipeline)
{
    return pipeline->framework == SSC_MINDDATA;
}

/* These two know nothing else yet. */
ssc_input_pipeline ssc_blank_pipeline(ssc_input_framework framework);
ssc_input_stage ssc_blank_stage(const char *name, int64_t id, ssc_stage_kind kind);

void ssc_link_stages(ssc_arena *arena, ssc_input_pipeline *pipeline, uint32_t parent,
                     uint32_t child);

/* Traced pipelines of one shape become one. */
void ssc_add_up_pipelines(ssc_arena *arena, ssc_input_facts *facts);

#endif
