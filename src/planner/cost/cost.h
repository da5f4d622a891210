/* The cost model: step time and peak memory of one layout. It allocates nothing.
 *
 * Ranks are placed with TP innermost, then CP, DP and PP. EP is laid over TP, CP and DP together,
 * and where there is any, TP does not split the routed experts. Gigabytes a second are bytes a
 * nanosecond, so times come out in nanoseconds. */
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
    bool is_first, is_last;
} ssc_stage;

/* Layers are dealt evenly to the PP x VPP chunks. If some must get fewer, those are the last, then
 * the first, then the others from the end. This is how many come before a chunk. */
int64_t ssc_layers_before(int64_t layers, int64_t chunk_count, int64_t chunk);
ssc_stage ssc_stage_at(const ssc_setup *setup, int64_t index);
ssc_weights ssc_stage_weights(const ssc_setup *setup, const ssc_holdings *holdings,
                              const ssc_stage *stage);

/* Gradients are accumulated in fp32, except that fp16 training leaves that to the optimizer. */
static inline double ssc_gradient_bytes(const ssc_setup *setup)
{
    return setup->workload.precision == SSC_FP16 ? 2 : 4;
}

/* ---- Communication (network.c) ---- */

typedef struct {
    double latency_ns, ns_per_byte;
} ssc_route;

static inline double ssc_transfer_ns(ssc_route route, double size_bytes)
{
    return route.latency_ns + route.ns_per_byte * size_bytes;
}

/* For groups of `size` ranks that lie `stride` apart. Bytes are those of the whole tensor. */
ssc_route ssc_gather_route(const ssc_setup *setup, int64_t size, int64_t stride);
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
