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

static double link_rate(const ssc_setup *setup)
{
    return setup->device->link_gb_per_s * setup->constants->of[SSC_LINK_EFFICIENCY];
}

/* Of one rank's adapter. */
static double network_rate(const ssc_setup *setup, spread group)
{
    const double *k = setup->constants->of;
    return setup->device->network_gb_per_s * k[SSC_NETWORK_EFFICIENCY] *
           pow(group.nodes / 2, -k[SSC_CONGESTION]);
}

static double latency_ns(const ssc_setup *setup, spread group)
{
    const double *k = setup->constants->of;
    /* Switches reach any number of ranks in about the time that a ring reaches eight. */
    return SSC_US * (k[SSC_LINK_LATENCY_US] * fmin(group.ranks_in_node, 8) / 2 +
                     k[SSC_NETWORK_LATENCY_US] * log2(group.nodes));
}

ssc_route ssc_gather_route(const ssc_setup *setup, int64_t size, int64_t stride)
{
    if (size < 2)
        return (ssc_route){0};
    spread group = spread_of(setup, size, stride);
    double rate = link_rate(setup);
    /* Rings leave a node by the adapters of all their ranks in it. */
    if (group.nodes > 1)
        rate = fmin(rate, group.ranks_in_node * network_rate(setup, group));
    return (ssc_route){latency_ns(setup, group), (1 - 1 / group.ranks) / rate};
}

ssc_route ssc_dispatch_route(const ssc_setup *setup)
{
    if (setup->layout.ep < 2)
        return (ssc_route){0};
    spread group = spread_of(setup, setup->layout.ep, 1);
    double copies = (double)setup->model->chosen_experts;
    double ns_per_byte = copies * (1 - 1 / group.ranks_in_node) / link_rate(setup);
    if (group.nodes > 1) {
        /* A token goes once to each other node that has any of its experts. */
        double reached = (group.nodes - 1) * (1 - pow(1 - 1 / group.nodes, copies));
        ns_per_byte = fmax(ns_per_byte, reached / network_rate(setup, group));
    }
    return (ssc_route){latency_ns(setup, group), ns_per_byte};
}

ssc_route ssc_send_route(const ssc_setup *setup)
{
    const double *k = setup->constants->of;
    /* The slowest boundary between stages sets the pace. */
    bool leaves_node = setup->workload.gpus > setup->workload.gpus_per_node;
    double rate = leaves_node ? setup->device->network_gb_per_s : setup->device->link_gb_per_s;
    return (ssc_route){SSC_US * k[SSC_SEND_LATENCY_US], 1 / (rate * k[SSC_SEND_EFFICIENCY])};
}
