/* The cost model: step time and peak memory of one layout. It allocates nothing.
 *
 * Ranks are placed with TP innermost, then CP, DP and PP. ETP and then EP are laid over TP, CP and
 * DP together. Gigabytes a second are bytes a nanosecond, so times come out in nanoseconds. */
#ifndef SSC_PLANNER_COST_H
#define SSC_PLANNER_COST_H

#include "planner/cost/constants.h"
#include "planner/cost/device.h"
#include "planner/cost/estimate.h"
#include "planner/cost/transformer.h"

#include <math.h>

/* The layout is complete, and has passed ssc_check_split(). */
typedef struct {
    const ssc_transformer *model;
    const ssc_device *device;
    const ssc_constants *constants;
    ssc_workload workload;
    ssc_layout layout;
    ssc_tuning tuning;
} ssc_setup;

/* These two fill their own fields of `estimate`, and each uses its own constants. */
void ssc_estimate_time(const ssc_setup *setup, ssc_estimate *estimate);
void ssc_estimate_memory(const ssc_setup *setup, ssc_estimate *estimate);
ssc_estimate ssc_estimate_of(const ssc_setup *setup);

/* The peak rate in this precision, over that in 16 bits; 0 if the device lacks the format. */
double ssc_precision_ratio(const ssc_device *device, int64_t precision);

/* ---- What one rank holds (stages.c) ---- */

/* Of one micro-batch: in attention and the MLP; and between them, where SP splits them. */
double ssc_tokens(const ssc_setup *setup);
double ssc_residual_tokens(const ssc_setup *setup);
/* Those that the rank's experts get, and the width of an expert there. */
double ssc_routed_tokens(const ssc_setup *setup);
double ssc_expert_width(const ssc_setup *setup);
/* The ranks that together hold one copy of the routed experts. */
int64_t ssc_expert_split(const ssc_setup *setup);

/* Counts of weights. Routed experts have fewer copies than the rest, and so fewer shards. */
typedef struct {
    double common, routed;
} ssc_weights;

typedef struct {
    ssc_weights dense_layer, sparse_layer;
    double table;       /* the embedding, or the head */
    ssc_weights shards; /* how many ranks ZeRO spreads each over */
} ssc_holdings;

ssc_holdings ssc_holdings_of(const ssc_setup *setup);

typedef struct {
    double dense_layers, sparse_layers;
    double heads; /* the model's own, and those of multi-token prediction */
    bool is_first, is_last;
} ssc_stage;

/* How many layers come before one of the PP x VPP chunks. Without a cut they are dealt evenly; if
 * some must get fewer, those are the last, then the first, then the others from the end. */
int64_t ssc_layers_before(const ssc_setup *setup, int64_t chunk);
/* Evens out the stages' operations, those of the head included. PP x VPP must not exceed the
 * layers. */
const ssc_cut *ssc_cut_by_cost(ssc_arena *arena, const ssc_setup *setup);
/* NULL if the settings suit the model and the layout, or else why not, as a clause. */
const char *ssc_check_tuning(ssc_arena *arena, const ssc_setup *setup);
ssc_stage ssc_stage_at(const ssc_setup *setup, int64_t index);
ssc_weights ssc_stage_weights(const ssc_setup *setup, const ssc_holdings *holdings,
                              const ssc_stage *stage);

/* Gradients are accumulated in fp32, except that fp16 training leaves that to the optimizer. */
static inline double ssc_gradient_bytes(const ssc_setup *setup)
{
    return (double)ssc_known_or(setup->tuning.grad_bytes,
                                setup->workload.precision == SSC_FP16 ? 2 : 4);
}

/* ZeRO 3 that keeps its weights gathered works as a lower stage. */
static inline int64_t ssc_zero_stage(const ssc_setup *setup)
{
    return setup->layout.zero == 3 && setup->tuning.reshard == 0 ? 2 - (setup->layout.pp > 1)
                                                                 : setup->layout.zero;
}

/* The modules that are computed again, short of the whole layer. */
static inline int64_t ssc_redone_modules(const ssc_setup *setup)
{
    if (setup->layout.recompute == SSC_RECOMPUTE_FULL)
        return 0;
    return setup->tuning.recompute_modules > 0                  ? setup->tuning.recompute_modules
           : setup->layout.recompute == SSC_RECOMPUTE_SELECTIVE ? SSC_REDO_CORE
                                                                : 0;
}

static inline bool ssc_is_low_precision(const ssc_setup *setup)
{
    return ssc_precision_ratio(setup->device, setup->workload.precision) > 1;
}

/* ---- Communication (network.c) ---- */

typedef struct {
    double latency_ns, ns_per_byte;
} ssc_route;

static inline double ssc_transfer_ns(ssc_route route, double size_bytes)
{
    return route.latency_ns + route.ns_per_byte * size_bytes;
}

static inline double ssc_exposed_ns(double transfer_ns, double cover_ns, double overlap)
{
    return transfer_ns - overlap * fmin(transfer_ns, cover_ns);
}

/* For groups of `size` ranks that lie `stride` apart. Bytes are those of the whole tensor. */
ssc_route ssc_gather_route(const ssc_setup *setup, int64_t size, int64_t stride);
/* The same for ZeRO's shards. */
ssc_route ssc_shard_route(const ssc_setup *setup, int64_t size, int64_t stride);
/* A token's way to its experts. Bytes are those of a rank's tokens, before they are copied. */
ssc_route ssc_dispatch_route(const ssc_setup *setup);
/* From one stage to the next. */
ssc_route ssc_send_route(const ssc_setup *setup);

/* ---- One micro-batch through one part of the model (layer_time.c) ---- */

typedef struct {
    double parts_ns[SSC_COST_COUNT];
    double idle_ns; /* within the parts of compute */
} ssc_work;

ssc_work ssc_layer_work(const ssc_setup *setup, bool is_sparse);
ssc_work ssc_embedding_work(const ssc_setup *setup);
ssc_work ssc_head_work(const ssc_setup *setup);
/* The time to read or write so much of the device's memory. */
double ssc_traffic_ns(const ssc_setup *setup, double size_bytes);

#endif
