/* A training job as the cost model sees it: what is asked for, and how it is split. */
#ifndef SSC_PLANNER_COST_LAYOUT_H
#define SSC_PLANNER_COST_LAYOUT_H

#include "base/text.h"

/* No count may pass this, so products of two or three are safe. */
enum { SSC_MOST_DEGREE = 1 << 20, SSC_MOST_TOKENS = 1 << 26 };

/* Of the matrix multiplications. */
typedef enum { SSC_BF16, SSC_FP16, SSC_FP8, SSC_FP4, SSC_PRECISION_COUNT } ssc_precision;
typedef enum {
    SSC_RECOMPUTE_NONE,
    SSC_RECOMPUTE_SELECTIVE, /* the attention core */
    SSC_RECOMPUTE_FULL,
    SSC_RECOMPUTE_COUNT
} ssc_recompute;

extern const char *const ssc_precision_names[SSC_PRECISION_COUNT];
extern const char *const ssc_recompute_names[SSC_RECOMPUTE_COUNT];

/* Takes the usual spellings in any case: "bfloat16", "mxfp8", "fp8-cs", "nvfp4". Else unknown. */
int64_t ssc_precision_named(const char *text);

/* In both structs, a number that was not given is SSC_UNKNOWN until ssc_complete_layout(). */
typedef struct {
    int64_t gpus, gpus_per_node; /* the second is the size of the fast-link domain */
    int64_t global_batch;        /* sequences in a step */
    int64_t seq_len;
    int64_t precision;   /* an ssc_precision */
    int64_t flash;       /* 0 if attention stores its scores, else 1 */
    const char *variant; /* the kernels or release that ran; or NULL */
} ssc_workload;

typedef struct {
    int64_t dp, tp, pp, vpp, cp, ep;
    int64_t etp;       /* the ranks that split each routed expert; it may stay unknown */
    int64_t mbs, mbn;  /* a micro-batch's sequences, and the micro-batches of a step */
    int64_t zero;      /* 0 to 3 */
    int64_t op;        /* the ranks that ZeRO shards over */
    int64_t sp;        /* 0 or 1 */
    int64_t recompute; /* an ssc_recompute */
} ssc_layout;

/* Unless it is stated, TP splits the experts only where EP does not. */
static inline int64_t ssc_etp(const ssc_layout *layout)
{
    return ssc_known_or(layout->etp, layout->ep > 1 ? 1 : layout->tp);
}

/* And by nothing else, as it does a dense MLP. */
static inline bool ssc_splits_experts_by_tp(const ssc_layout *layout)
{
    return layout->ep == 1 && ssc_etp(layout) == layout->tp;
}

ssc_workload ssc_unknown_workload(void);
ssc_layout ssc_unknown_layout(void);

/* Derives what follows from the rest, and gives the usual value to what does not. Only
 * `gpus_per_node`, which the device decides, stays unknown. Returns NULL, or else the constraint
 * that is broken, as a clause: "DP x TP x PP x CP is 16, but there are 8 devices". */
const char *ssc_complete_layout(ssc_arena *arena, ssc_workload *workload, ssc_layout *layout);

/* "DP 4, TP 2, MBS 1, ZeRO-1": what differs from a plain run. The layout must be complete. */
const char *ssc_say_layout(ssc_arena *arena, const ssc_layout *layout);

#endif
