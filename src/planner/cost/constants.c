#include "planner/cost/constants.h"

#include <math.h>

// clang-format off
const ssc_constant_entry ssc_constant_entries[] = {
    /*                                                    usual spread least  most variant */
    [SSC_MATMUL_EFFICIENCY]    = {"matmul_efficiency",    0.95, 0.15, 0.05, 1.25, 0.04,
        "a large matmul's throughput, as a share of the device's best"},
    [SSC_MATMUL_TRAFFIC]       = {"matmul_traffic",        0.6,  0.7, 0.01,   10, 0,
        "share of the time to move its operands that a matmul adds"},
    [SSC_LOW_PRECISION_GAIN]   = {"low_precision_gain",    0.9,  0.3,    0,  1.2, 0.1,
        "exponent on the ratio of peak rates that gives the fp8 and fp4 speedup"},
    [SSC_CAST_TRAFFIC]         = {"cast_traffic",            1,  0.7,    0,   20, 0.3,
        "factor on the traffic of casting fp8 and fp4 inputs and upcasting outputs"},
    [SSC_ATTENTION_EFFICIENCY] = {"attention_efficiency", 0.68,  0.4, 0.02,  1.5, 0.4,
        "flash attention's throughput on long sequences, as a share of the device's best"},
    [SSC_SCORE_TRAFFIC]        = {"score_traffic",           1,  0.5,  0.1,   20, 0.5,
        "factor on the memory traffic of stored attention scores"},
    [SSC_NORM_TRAFFIC]         = {"norm_traffic",          1.5,  0.7,  0.1,   40, 0.7,
        "factor on the memory traffic of norms and residuals"},
    [SSC_ELEMENTWISE_TRAFFIC]  = {"elementwise_traffic",   1.5,  0.7,  0.1,   40, 0.3,
        "factor on the memory traffic of activation functions and rotary embeddings"},
    [SSC_LOSS_TRAFFIC]         = {"loss_traffic",            3,  0.7,  0.1,   40, 0,
        "factor on the memory traffic of the loss"},
    [SSC_OPTIMIZER_TRAFFIC]    = {"optimizer_traffic",     1.5,  0.7, 0.05,   40, 0,
        "factor on the memory traffic of the optimizer"},
    [SSC_RECOMPUTE_COST]       = {"recompute_cost",          1, 0.15,  0.2,    4, 0,
        "time of a recomputed forward pass, relative to the first"},
    [SSC_EXPERT_IMBALANCE]     = {"expert_imbalance",      1.2,  0.3,  0.5,    8, 0,
        "the busiest rank's routed tokens, relative to the mean"},
    [SSC_LAUNCH_US]            = {"launch_us",             800,  0.8,    1,  1e5, 0.2,
        "the host's time to launch one layer's forward pass"},
    [SSC_EXPERT_LAUNCHES]      = {"expert_launches",       2.5,  0.5,    0,   40, 0,
        "factor on launch time for dropless experts, which wait for the device"},
    [SSC_MICRO_BATCH_US]       = {"micro_batch_us",        500,    1,    1,  1e6, 0,
        "a stage's fixed time for each micro-batch"},
    [SSC_STEP_US]              = {"step_us",              3000,  1.5,    1,  1e8, 0,
        "the fixed time of a step"},
    [SSC_LINK_EFFICIENCY]      = {"link_efficiency",      0.77,  0.4, 0.01,    2, 0,
        "a collective's share of the bandwidth inside a node"},
    [SSC_LINK_SHARING]         = {"link_sharing",            1,  0.3,    0,    2, 0,
        "exponent on a group's share of a mesh or torus"},
    [SSC_LINK_LATENCY_US]      = {"link_latency_us",        15,    1,  0.1,  1e4, 0,
        "a collective's latency for each rank in a node"},
    [SSC_NETWORK_EFFICIENCY]   = {"network_efficiency",    0.6,  0.8, 0.002,   4, 0,
        "a collective's share of the bandwidth between two nodes"},
    [SSC_NETWORK_LATENCY_US]   = {"network_latency_us",     30,  1.2,  0.1,  1e5, 0,
        "a collective's latency for each doubling of the nodes"},
    [SSC_CONGESTION]           = {"congestion",            0.1,    1,    0,    1, 0,
        "exponent on the number of nodes by which bandwidth falls"},
    [SSC_SHARD_STREAMING]      = {"shard_streaming",       0.9,  0.3,    0,    1, 0,
        "how far ZeRO 3's steady transfers avoid congestion and approach line rate"},
    [SSC_SP_TRAFFIC]           = {"sp_traffic",            1.2,  0.3,  0.1,    8, 0,
        "factor on TP's traffic with sequence parallelism"},
    [SSC_EP_TRAFFIC]           = {"ep_traffic",              1,  0.7, 0.02,   20, 0,
        "factor on the exposed traffic to and from experts"},
    [SSC_DP_TRAFFIC]           = {"dp_traffic",              1,  0.8, 0.05,   50, 0,
        "factor on the traffic of gradients and weights"},
    [SSC_DP_OVERLAP]           = {"dp_overlap",            0.3,    1,    0,    1, 0,
        "the share of DP traffic that compute can hide, with ZeRO 0 and 1"},
    [SSC_SHARD_OVERLAP]        = {"shard_overlap",         0.8,  0.2,    0,    1, 0,
        "the share of DP traffic that compute can hide, with ZeRO 2 and 3"},
    [SSC_TP_OVERLAP]           = {"tp_overlap",            0.6,  0.4,    0,    1, 0,
        "the share of TP's traffic that compute can hide, with tp_overlap"},
    [SSC_EP_OVERLAP]           = {"ep_overlap",           0.65,  0.3,    0,    1, 0,
        "the share of EP's traffic that compute can hide, with ep_overlap"},
    [SSC_CP_OVERLAP]           = {"cp_overlap",            0.7,  0.4,    0,    1, 0,
        "the share of CP's traffic that attention can hide"},
    [SSC_SEND_EFFICIENCY]      = {"send_efficiency",       0.4,    1, 0.002,   4, 0,
        "a send's share of the bandwidth between stages"},
    [SSC_SEND_LATENCY_US]      = {"send_latency_us",       100,  1.5,  0.1,  1e6, 0,
        "latency of a send between stages"},
    [SSC_SEND_OVERLAP]         = {"send_overlap",          0.6,  0.4,    0,    1, 0,
        "the share of pipeline sends that an interleaved schedule hides"},
    [SSC_PIPELINE_JITTER]      = {"pipeline_jitter",      0.01,  1.2,    0,  0.5, 0,
        "the share of time that stages lose to each other, for each doubling of PP"},
    [SSC_STAGE_BALANCE]        = {"stage_balance",        0.03,    2,    0,    1, 0,
        "how far the last stage is spared layers to make up for the head"},
    [SSC_TIME_SCALE]           = {"time_scale",              1,    0, 0.001, 1000, 0,
        "factor on the whole step, used when fitting the others would worsen the ranking"},

    [SSC_GRADIENT_MEMORY]      = {"gradient_memory",         1,  0.4,  0.1,    5, 0,
        "factor on the bytes of gradients"},
    [SSC_OPTIMIZER_MEMORY]     = {"optimizer_memory",        1, 0.25,  0.1,    4, 0,
        "factor on the bytes of the optimizer's state"},
    [SSC_ACTIVATION_MEMORY]    = {"activation_memory",       1,  0.4,  0.1,    8, 0.15,
        "factor on the activation bytes kept inside attention and the MLP"},
    [SSC_RESIDUAL_MEMORY]      = {"residual_memory",         1,  0.5,  0.1,   10, 0.4,
        "factor on the activation bytes kept around the norms"},
    [SSC_SCORE_MEMORY]         = {"score_memory",            1,  0.5,  0.1,    8, 0.4,
        "factor on the bytes of stored attention scores"},
    [SSC_EXPERT_MEMORY]        = {"expert_memory",           1,  0.4,  0.1,    8, 0,
        "factor on the activation bytes kept for routed tokens"},
    [SSC_EXPERT_OUTPUT_MEMORY] = {"expert_output_memory", 0.02,    2,    0,    2, 0,
        "the share of the experts' outputs that is kept for the router's gradient"},
    [SSC_LOGIT_MEMORY]         = {"logit_memory",            2,  0.7,  0.1,   16, 0,
        "the copies of the logits, at 2 bytes each"},
    [SSC_WORKING_MEMORY]       = {"working_memory",        0.5,  0.8, 0.01,   16, 0,
        "temporaries, in layers' worth of activations and gradients"},
    [SSC_FIXED_MEMORY_GIB]     = {"fixed_memory_gib",        1,    1, 0.01,   64, 0,
        "workspaces and buffers"},
    [SSC_USABLE_MEMORY]        = {"usable_memory",        0.92, 0.06,  0.3,    1, 0,
        "the share of the device's memory at which runs fail"},
};
// clang-format on

static ssc_constants usual_constants(void)
{
    ssc_constants constants;
    for (size_t i = 0; i < SSC_CONSTANT_COUNT; i++)
        constants.of[i] = ssc_constant_entries[i].usual;
    return constants;
}

ssc_calibration ssc_no_calibration(void)
{
    return (ssc_calibration){usual_constants(), .time_error = NAN, .order_error = NAN,
                             .memory_error = NAN};
}

const ssc_constants *ssc_constants_for(const ssc_calibration *calibration, const char *variant)
{
    SSC_EACH(each, calibration->variants)
        if (ssc_same_text(each->name, variant))
            return &each->constants;
    return &calibration->constants;
}
