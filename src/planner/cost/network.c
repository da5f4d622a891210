/* What it costs to move bytes between ranks. */
#include "planner/cost/cost.h"

typedef struct {
    double ranks, ranks_in_node, nodes;
} spread;

static spread spread_of(const ssc_setup *setup, int64_t size, int64_t stride)
{
    int64_t in_node = ssc_min(size, ssc_max(1, setup->workload.gpus_per_node / stride));
    int64_t nodes = (size + in_node - 1) / in_node;
    return (spread){(double)size, (double)in_node, (double)nodes};
}

/* A steady stream of large transfers reaches this much more of an adapter's rate than collectives
 * do. */
static const double STREAMING_GAIN = 1.5;

/* Of a device's rate, for a group with so many ranks in the node. */
static double links_used(const ssc_setup *setup, double ranks)
{
    const ssc_device *device = setup->device;
    if (device->mesh_ranks > 1 && ranks > 1)
        return fmin(1, (ranks - 1) / (device->mesh_ranks - 1));
    if (device->torus_axes == 0)
        return 1;
    double slice = (double)ssc_min(setup->workload.gpus, setup->workload.gpus_per_node);
    double side = fmax(2, round(pow(slice, 1 / device->torus_axes)));
    double axes = fmax(1, fmin(device->torus_axes, round(log(ranks) / log(side))));
    return side >= device->torus_side && ranks >= side ? axes : axes / 2;
}

static double share_of_links(const ssc_setup *setup, double ranks)
{
    double share = links_used(setup, ranks);
    return share == 1 ? 1 : pow(share, setup->constants->of[SSC_LINK_SHARING]);
}

static double link_rate(const ssc_setup *setup, spread group)
{
    return setup->device->link_gb_per_s * share_of_links(setup, group.ranks_in_node) *
           setup->constants->of[SSC_LINK_EFFICIENCY];
}

/* Of one rank's adapter. `streaming` is from 0 to 1. */
static double network_rate(const ssc_setup *setup, spread group, double streaming)
{
    const double *k = setup->constants->of;
    return setup->device->network_gb_per_s * k[SSC_NETWORK_EFFICIENCY] *
           (1 + streaming * (STREAMING_GAIN - 1)) *
           pow(group.nodes / 2, (streaming - 1) * k[SSC_CONGESTION]);
}

static double latency_ns(const ssc_setup *setup, spread group)
{
    const double *k = setup->constants->of;
    /* Switches reach any number of ranks in about the time that a ring reaches eight. */
    return SSC_US * (k[SSC_LINK_LATENCY_US] * fmin(group.ranks_in_node, 8) / 2 +
                     k[SSC_NETWORK_LATENCY_US] * log2(group.nodes));
}

static ssc_route ring_route(const ssc_setup *setup, int64_t size, int64_t stride, double streaming)
{
    if (size < 2)
        return (ssc_route){0};
    spread group = spread_of(setup, size, stride);
    double rate = link_rate(setup, group);
    /* Rings leave a node by the adapters of all their ranks in it. */
    if (group.nodes > 1)
        rate = fmin(rate, group.ranks_in_node * network_rate(setup, group, streaming));
    return (ssc_route){latency_ns(setup, group), (1 - 1 / group.ranks) / rate};
}

ssc_route ssc_gather_route(const ssc_setup *setup, int64_t size, int64_t stride)
{
    return ring_route(setup, size, stride, 0);
}

ssc_route ssc_shard_route(const ssc_setup *setup, int64_t size, int64_t stride)
{
    return ring_route(setup, size, stride,
                      ssc_zero_stage(setup) == 3 ? setup->constants->of[SSC_SHARD_STREAMING] : 0);
}

ssc_route ssc_dispatch_route(const ssc_setup *setup)
{
    if (setup->layout.ep < 2)
        return (ssc_route){0};
    spread group = spread_of(setup, setup->layout.ep, ssc_etp(&setup->layout));
    double copies = (double)setup->model->chosen_experts;
    double ns_per_byte = copies * (1 - 1 / group.ranks_in_node) / link_rate(setup, group);
    if (group.nodes > 1) {
        /* Plain all-to-all sends each copy. Otherwise a token goes once to each node with any of
         * its experts. */
        int64_t dispatcher = setup->tuning.dispatcher;
        double sent = dispatcher == SSC_ALL_TO_ALL
                          ? copies * (1 - 1 / group.nodes)
                          : (group.nodes - 1) * (1 - pow(1 - 1 / group.nodes, copies));
        ns_per_byte =
            fmax(ns_per_byte, sent / network_rate(setup, group, dispatcher != SSC_UNKNOWN));
    }
    return (ssc_route){latency_ns(setup, group), ns_per_byte};
}

ssc_route ssc_send_route(const ssc_setup *setup)
{
    const double *k = setup->constants->of;
    /* The slowest boundary between stages sets the pace. */
    bool leaves_node = setup->workload.gpus > setup->workload.gpus_per_node;
    double rate = leaves_node ? setup->device->network_gb_per_s
                              : setup->device->link_gb_per_s * share_of_links(setup, 2);
    return (ssc_route){SSC_US * k[SSC_SEND_LATENCY_US], 1 / (rate * k[SSC_SEND_EFFICIENCY])};
}
