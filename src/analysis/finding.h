/* A finding comes about in three stages. An analysis detects it, and keeps its subject and numbers.
 * Replay then undoes it, and the gain becomes its cost. Last it is put into words, once. Findings
 * that replay cannot undo are worded as they are detected. */
#ifndef SSC_ANALYSIS_FINDING_H
#define SSC_ANALYSIS_FINDING_H

#include "base/words.h"

typedef enum {
    SSC_STRAGGLES = 1,      /* found by comparing ranks; the others wait for it */
    SSC_IS_ACCIDENT = 2,    /* no property of the layout, so no cost model predicts it */
    SSC_OF_INPUT_STAGE = 4, /* these are listed stage by stage, whatever their kind */
    SSC_ENDS_JOB = 8,       /* these have no cost, and come before all others */
} ssc_finding_trait;

/* Each kind, its public name, and its traits. Of findings that cost the same, the earlier is first.
 */
// clang-format off
#define SSC_FINDING_KINDS(X) \
    X(SLOW_RANK, slow_rank, SSC_STRAGGLES | SSC_IS_ACCIDENT) \
    X(SLOW_LINK, slow_link, SSC_STRAGGLES | SSC_IS_ACCIDENT) \
    X(STAGE_IMBALANCE, stage_imbalance, SSC_STRAGGLES) \
    X(UNEVEN_DATA, uneven_data, SSC_STRAGGLES | SSC_IS_ACCIDENT) \
    X(RANDOM_PAUSES, random_pauses, SSC_STRAGGLES | SSC_IS_ACCIDENT) \
    X(LATE_MEMBER, late_member, SSC_STRAGGLES | SSC_IS_ACCIDENT) \
    X(STALL, stall, 0) \
    X(INPUT_BOUND, input_bound, SSC_IS_ACCIDENT) \
    X(EXPOSED_COMM, exposed_comm, 0) \
    X(PIPELINE_BUBBLE, pipeline_bubble, 0) \
    X(LAUNCH_BOUND, launch_bound, 0) \
    X(HOST_BOUND, host_bound, SSC_IS_ACCIDENT) \
    X(COPY_BOUND, copy_bound, 0) \
    X(UNFUSED_KERNELS, unfused_kernels, 0) \
    X(UNFUSED_OPTIMIZER, unfused_optimizer, 0) \
    X(UNFUSED_ATTENTION, unfused_attention, 0) \
    X(COPIES_AND_CASTS, copies_and_casts, 0) \
    X(FP32_MATMUL, fp32_matmul, 0) \
    X(MISALIGNED_MATMUL, misaligned_matmul, 0) \
    X(SMALL_MATMUL, small_matmul, 0) \
    X(INPUT_BOTTLENECK, input_bottleneck, 0) \
    X(CPU_HIGH, cpu_high, SSC_OF_INPUT_STAGE) \
    X(CPU_LOW, cpu_low, SSC_OF_INPUT_STAGE) \
    X(DEVICE_STARVED, device_starved, SSC_OF_INPUT_STAGE) \
    X(LEAF_QUEUE_LOW, leaf_queue_low, SSC_OF_INPUT_STAGE) \
    X(SLOW_CONSUMER, slow_consumer, SSC_OF_INPUT_STAGE) \
    X(HOST_QUEUE_EMPTY, host_queue_empty, 0) \
    X(LOW_GPU_UTILIZATION, low_gpu_utilization, 0) \
    X(BATCH_SIZE, batch_size, 0) \
    X(CPU_BOTTLENECK, cpu_bottleneck, 0) \
    X(IO_BOTTLENECK, io_bottleneck, 0) \
    X(GPU_MEMORY_INCREASE, gpu_memory_increase, 0) \
    X(LOAD_BALANCING, load_balancing, 0) \
    X(STEP_OUTLIER, step_outlier, 0) \
    X(MAX_INITIALIZATION_TIME, max_initialization_time, 0) \
    X(DATALOADER, dataloader, 0) \
    X(COMPILE_TOO_FREQUENT, compile_too_frequent, 0) \
    X(TRANSFER_TOO_FREQUENT, transfer_too_frequent, 0) \
    X(COMPILE_TOO_SLOW, compile_too_slow, 0) \
    X(EXECUTE_TOO_SLOW, execute_too_slow, 0) \
    X(OP_NOT_LOWERED, op_not_lowered, 0) \
    X(DEVICE_MEMORY_PRESSURE, device_memory_pressure, 0) \
    X(RECOMPILING, recompiling, 0) \
    X(WORKER_DIFFERS, worker_differs, 0) \
    X(METRIC_REGRESSION, metric_regression, 0) \
    X(STEP_REGRESSION, step_regression, 0) \
    X(OUT_OF_MEMORY, out_of_memory, SSC_ENDS_JOB) \
    X(MEMORY_LEAK, memory_leak, 0) \
    X(MEMORY_FRAGMENTED, memory_fragmented, 0) \
    X(MEMORY_REGRESSION, memory_regression, 0) \
    X(HANG, hang, SSC_ENDS_JOB) \
    X(NOTHING_FITS, nothing_fits, 0)

#define SSC_FINDING_ID(id, name, traits) SSC_##id,
typedef enum { SSC_FINDING_KINDS(SSC_FINDING_ID) SSC_FINDING_COUNT } ssc_finding_id;
// clang-format on

extern const char *const ssc_finding_names[SSC_FINDING_COUNT];
extern const unsigned ssc_finding_traits[SSC_FINDING_COUNT];

typedef struct ssc_analysis ssc_analysis;
typedef struct ssc_finding ssc_finding;
typedef struct ssc_scenario ssc_scenario;

struct ssc_finding {
    ssc_finding_id id;
    const char *subject, *cause;
    const char *where;         /* in the user's code; or NULL */
    const char *details;       /* the name of the finding that has its cost; or NULL */
    int64_t rank, stage;       /* or SSC_UNKNOWN */
    ssc_numbers steps;         /* aligned; empty if not told apart */
    double measured_ns;        /* for one step, as the analysis saw it; NAN if unknown */
    const void *figures;       /* whatever else `undo` and `word` need */
    size_t sequence;           /* orders findings of one cost and id, before their subjects do */
    ssc_finding *next_in_line; /* one that is worth a look only when this is mended; or NULL */

    /* Changes the scenario, and says how. NULL if replay cannot undo it. */
    const char *(*undo)(ssc_scenario *scenario, const ssc_finding *finding);
    bool may_be_masked;        /* by other delays, so it stands even if it gains next to nothing */
    double cost_ns;            /* the gain; until then, or without replay, what was measured */
    const char *replayed_with; /* what `undo` said, if there is a gain */

    void (*word)(const ssc_analysis *analysis, ssc_finding *finding);
    const char *message, *evidence, *advice;
};

/* Fields that are not named are unknown. The result is good until another is added. */
ssc_finding *ssc_add_finding(ssc_analysis *analysis, ssc_finding finding);
#define SSC_ADD_FINDING(analysis, kind, ns, ...)                                             \
    ssc_add_finding(analysis, (ssc_finding){kind, .rank = SSC_UNKNOWN, .stage = SSC_UNKNOWN, \
                                            .measured_ns = ns, __VA_ARGS__})

/* The sum of the costs of the findings so far that have this id, or any of these traits. */
double ssc_finding_cost_ns(const ssc_analysis *analysis, ssc_finding_id id);
double ssc_trait_cost_ns(const ssc_analysis *analysis, unsigned traits);

/* "4.20 ms a step (26%)", of the mean step or, where none are marked, of the capture. */
const char *ssc_say_cost(const ssc_analysis *analysis, double cost_ns);

#endif
