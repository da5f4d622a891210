/* The findings that can be made, and the thresholds that decide them. Their names are public. */
#ifndef SSC_ANALYSIS_CATALOGUE_H
#define SSC_ANALYSIS_CATALOGUE_H

#include "base/arena.h"

typedef enum {
    /* Steps */
    SSC_SLOW_RANK,
    SSC_SLOW_LINK,
    SSC_STAGE_IMBALANCE,
    SSC_UNEVEN_DATA,
    SSC_RANDOM_PAUSES,
    SSC_INPUT_BOUND,
    SSC_EXPOSED_COMM,
    SSC_PIPELINE_BUBBLE,
    SSC_LAUNCH_BOUND,
    SSC_COPY_BOUND,
    /* Input pipelines */
    SSC_INPUT_BOTTLENECK,
    SSC_CPU_HIGH,
    SSC_CPU_LOW,
    SSC_DEVICE_STARVED,
    SSC_LEAF_QUEUE_LOW,
    SSC_SLOW_CONSUMER,
    SSC_HOST_QUEUE_EMPTY,
    /* System load */
    SSC_LOW_GPU_UTILIZATION,
    SSC_BATCH_SIZE,
    SSC_CPU_BOTTLENECK,
    SSC_IO_BOTTLENECK,
    SSC_GPU_MEMORY_INCREASE,
    SSC_LOAD_BALANCING,
    SSC_STEP_OUTLIER,
    SSC_MAX_INITIALIZATION_TIME,
    SSC_DATALOADER,
    /* Runtime metrics */
    SSC_COMPILE_TOO_FREQUENT,
    SSC_TRANSFER_TOO_FREQUENT,
    SSC_COMPILE_TOO_SLOW,
    SSC_EXECUTE_TOO_SLOW,
    SSC_OP_NOT_LOWERED,
    SSC_DEVICE_MEMORY_PRESSURE,
    SSC_RECOMPILING,
    SSC_WORKER_DIFFERS,
    SSC_METRIC_REGRESSION,
    /* Comparing runs, and planning */
    SSC_STEP_REGRESSION,
    SSC_NOTHING_FITS,
    SSC_FINDING_COUNT,
} ssc_finding_id;

extern const char *const ssc_finding_names[SSC_FINDING_COUNT];

typedef struct {
    const char *name;
    double value;
    const char *meaning;
} ssc_threshold_entry;
typedef SSC_VEC(ssc_threshold_entry) ssc_thresholds;

/* Every threshold, at its usual value. */
ssc_thresholds ssc_usual_thresholds(ssc_arena *arena);

/* Each subject's, beside its analyses. An entry without a name ends the list. */
extern const ssc_threshold_entry ssc_input_thresholds[];
extern const ssc_threshold_entry ssc_system_thresholds[];
extern const ssc_threshold_entry ssc_metrics_thresholds[];
extern const ssc_threshold_entry ssc_replay_thresholds[];
extern const ssc_threshold_entry ssc_diff_thresholds[];

#endif
