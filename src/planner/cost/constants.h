/* The cost model's constants: what depends on the software and the cluster, and can be fitted. */
#ifndef SSC_PLANNER_COST_CONSTANTS_H
#define SSC_PLANNER_COST_CONSTANTS_H

#include "base/notes.h"
#include "io/sink.h"
#include "planner/cost/tuning.h"

typedef enum {
    SSC_MATMUL_EFFICIENCY,
    SSC_MATMUL_TRAFFIC,
    SSC_LOW_PRECISION_GAIN,
    SSC_CAST_TRAFFIC,
    SSC_ATTENTION_EFFICIENCY,
    SSC_SCORE_TRAFFIC,
    SSC_NORM_TRAFFIC,
    SSC_ELEMENTWISE_TRAFFIC,
    SSC_LOSS_TRAFFIC,
    SSC_OPTIMIZER_TRAFFIC,
    SSC_RECOMPUTE_COST,
    SSC_EXPERT_IMBALANCE,
    SSC_LAUNCH_US,
    SSC_EXPERT_LAUNCHES,
    SSC_MICRO_BATCH_US,
    SSC_STEP_US,
    SSC_LINK_EFFICIENCY,
    SSC_LINK_SHARING,
    SSC_LINK_LATENCY_US,
    SSC_NETWORK_EFFICIENCY,
    SSC_NETWORK_LATENCY_US,
    SSC_CONGESTION,
    SSC_SHARD_STREAMING,
    SSC_SP_TRAFFIC,
    SSC_EP_TRAFFIC,
    SSC_DP_TRAFFIC,
    SSC_DP_OVERLAP,
    SSC_SHARD_OVERLAP,
    SSC_TP_OVERLAP,
    SSC_EP_OVERLAP,
    SSC_CP_OVERLAP,
    SSC_SEND_EFFICIENCY,
    SSC_SEND_LATENCY_US,
    SSC_SEND_OVERLAP,
    SSC_PIPELINE_JITTER,
    SSC_STAGE_BALANCE,
    SSC_TIME_SCALE,
    SSC_FIRST_MEMORY_CONSTANT,
    SSC_GRADIENT_MEMORY = SSC_FIRST_MEMORY_CONSTANT,
    SSC_OPTIMIZER_MEMORY,
    SSC_ACTIVATION_MEMORY,
    SSC_RESIDUAL_MEMORY,
    SSC_SCORE_MEMORY,
    SSC_EXPERT_MEMORY,
    SSC_EXPERT_OUTPUT_MEMORY,
    SSC_LOGIT_MEMORY,
    SSC_WORKING_MEMORY,
    SSC_FIXED_MEMORY_GIB,
    SSC_USABLE_MEMORY,
    SSC_CONSTANT_COUNT
} ssc_constant;

typedef struct {
    double of[SSC_CONSTANT_COUNT];
} ssc_constants;

typedef struct {
    const char *name; /* in files, and so for ever */
    double usual;
    double spread; /* how far from usual it may well be, as the log of a ratio */
    double least, most;
    double variant_spread; /* the same between kernels or releases; 0 if they share it */
    const char *meaning;
} ssc_constant_entry;

extern const ssc_constant_entry ssc_constant_entries[SSC_CONSTANT_COUNT];

/* ---- Calibrations ---- */

typedef struct {
    const char *name;
    ssc_constants constants;
} ssc_variant;

typedef struct {
    ssc_constants constants;
    SSC_VEC(ssc_variant) variants;
    SSC_VEC(const char *) devices;   /* that the runs used */
    double time_error, memory_error; /* mean and relative, on rows held out; or NAN */
    double order_error;              /* the same of a time over its job's mean */
    uint32_t stated_settings;        /* a bit for each that the runs stated */
} ssc_calibration;

ssc_calibration ssc_no_calibration(void);

/* The variant's if it has its own, or else the common ones. `variant` may be NULL. */
const ssc_constants *ssc_constants_for(const ssc_calibration *calibration, const char *variant);

SSC_CHECKED ssc_status ssc_read_calibration(ssc_arena *arena, const char *path, ssc_notes *notes,
                                            ssc_calibration *calibration, ssc_error *error);
/* The file's text. */
ssc_str ssc_calibration_json(ssc_arena *arena, const ssc_calibration *calibration);
extern const ssc_file_kind ssc_calibration_file;

#endif
