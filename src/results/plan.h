/* The tables of plan, predict and calibrate. */
#ifndef SSC_RESULTS_PLAN_H
#define SSC_RESULTS_PLAN_H

#include "table/table.h"

// clang-format off
#define ssc_predictions_columns(X) \
    X(INTEGER, row, "from 1: the row of the file, or the place in the ranking") \
    X(TEXT, model, "the model's name, as given") \
    X(TEXT, device, "the device that the name was resolved to") \
    X(INTEGER, gpus, "total number of devices") \
    X(INTEGER, gpus_per_node, "devices that share fast links") \
    X(INTEGER, global_batch, "sequences in a step") \
    X(INTEGER, seq_len, "tokens in a sequence") \
    X(TEXT, precision, "matmul precision: bf16, fp16, fp8 or fp4") \
    X(INTEGER, flash, "0 if attention stores its scores, else 1") \
    X(INTEGER, dp, "data-parallel degree") \
    X(INTEGER, tp, "tensor-parallel degree") \
    X(INTEGER, pp, "pipeline stages") \
    X(INTEGER, vpp, "chunks of layers in a stage") \
    X(INTEGER, cp, "context-parallel degree") \
    X(INTEGER, ep, "expert-parallel degree") \
    X(INTEGER, mbs, "sequences in a micro-batch") \
    X(INTEGER, mbn, "micro-batches in a step") \
    X(INTEGER, zero, "what is sharded: 0 nothing, 1 optimizer state, 2 gradients too, 3 all") \
    X(INTEGER, op, "the ranks that it is sharded over") \
    X(INTEGER, sp, "1 with sequence parallelism") \
    X(TEXT, recompute, "none, selective or full") \
    X(TIME, time_ns, "step time; the sum of the nine parts, which are the slowest stage's") \
    X(TIME, forward_ns, "forward passes") \
    X(TIME, backward_ns, "backward passes, and the optimizer") \
    X(TIME, recompute_ns, "recomputed forward passes") \
    X(TIME, dp_comm_ns, "exposed traffic of gradients and sharded weights") \
    X(TIME, tp_comm_ns, "exposed tensor-parallel traffic") \
    X(TIME, ep_comm_ns, "exposed traffic to and from experts") \
    X(TIME, cp_comm_ns, "exposed context-parallel traffic") \
    X(TIME, pp_comm_ns, "sends between stages") \
    X(TIME, bubble_ns, "waiting for other stages") \
    X(BYTES, memory_bytes, "the peak of the fullest device", SSC_IN_GIB) \
    X(BYTES, state_bytes, "the part of the peak in weights, gradients and optimizer state", SSC_IN_GIB) \
    X(BYTES, activation_bytes, "the part of the peak in activations and logits", SSC_IN_GIB) \
    X(BYTES, limit_bytes, "the peak at which a run is expected to fail", SSC_IN_GIB) \
    X(TEXT, fit, "fits; tight, within a tenth of the limit; or no") \
    X(SHARE, mfu, "the model's operations, over the devices' 16-bit peak") \
    X(REAL, tokens_per_s, "throughput of all devices together") \
    X(TEXT, problem, "why the row has no estimate") \
    X(INTEGER, etp, "the ranks that split each routed expert") \
    X(TEXT, recompute_modules, "the modules to recompute: layernorm, moe_act, mla_up_proj, mlp, ...") \
    X(INTEGER, offload_layers, "layers whose activations go to the host; no time is charged") \
    X(INTEGER, grad_bytes, "size of a gradient: 2 or 4") \
    X(INTEGER, moment_bytes, "size of each of Adam's moments") \
    X(INTEGER, fp8_params, "1 if weights are gathered in low precision") \
    X(INTEGER, fp8_attention, "1 if the attention core is in fp8") \
    X(INTEGER, fp32_logits, "1 if the loss copies the logits to fp32") \
    X(INTEGER, reshard, "0 if ZeRO 3 keeps its weights gathered") \
    X(INTEGER, tp_overlap, "1 if TP communication overlaps with compute") \
    X(INTEGER, ep_overlap, "1 if EP communication overlaps with compute") \
    X(TEXT, dispatcher, "alltoall, deepep or hybridep") \
    X(TEXT, routing, "real, balanced by force, or drop") \
    X(INTEGER, fused_experts, "1 if sorting and activation are fused into the experts") \
    X(TEXT, cuda_graph, "none, step, layer, or modules such as attn+moe_router") \
    X(TEXT, cp_method, "ring or allgather") \
    X(TEXT, schedule, "1f1b, zb1p or dualpipe") \
    X(INTEGER, mtp_layers, "layers for multi-token prediction") \
    X(TEXT, stage_layers, "the layers of each chunk, joined by +; null if they are split evenly") \
    X(TIME, time_low_ns, "lower end of the range that should hold the step time 9 times in 10") \
    X(TIME, time_high_ns, "upper end of that range") \
    X(INTEGER, tier, "from 1; of one job's layouts that fit, those in one tier are within the error") \
    X(INTEGER, measure_next, "from 1: the few rows of a job that are most worth measuring") \
    X(TEXT, remedy, "where it does not fit: the cheapest change that would make it")
SSC_RESULT(predictions);

#define ssc_search_columns(X) \
    X(TEXT, model, "the config") \
    X(INTEGER, parameters, "parameter count, without biases") \
    X(INTEGER, active_parameters, "parameters that a token passes through") \
    X(REAL, flops_per_token, "forward and backward, as MFU counts them") \
    X(TEXT, device, "the device that the name was resolved to") \
    X(INTEGER, gpus, "total number of devices") \
    X(INTEGER, layouts, "how many valid ones were evaluated") \
    X(INTEGER, fitting, "how many of them fit") \
    X(SHARE, time_error, "the calibration's mean error on runs held out; null without one")
SSC_RESULT(search);

#define ssc_launch_flags_columns(X) \
    X(INTEGER, row, "the row of the table predictions") \
    X(TEXT, framework, "megatron or torchtitan") \
    X(TEXT, flags, "for Megatron's command line, or lines for torchtitan's recipe; beside those of the model and the data") \
    X(TEXT, caveat, "where the framework cannot do just what was estimated") \
    X(TEXT, environment, "a line for the shell, without which the framework refuses the flags")
SSC_RESULT(launch_flags);

#define ssc_constants_columns(X) \
    X(TEXT, name, "the name in the calibration file") \
    X(TEXT, variant, "the kernels or release that it is for; null if common to all") \
    X(REAL, value, "the fitted value") \
    X(REAL, usual, "the default value, used without a calibration") \
    X(REAL, low, "one standard deviation below the value") \
    X(REAL, high, "one standard deviation above the value") \
    X(INTEGER, determined, "1 if the runs reduced its uncertainty by a third, else 0") \
    X(TEXT, meaning, "what it stands for")
SSC_RESULT(constants);

#define ssc_calibration_columns(X) \
    X(TEXT, quantity, "time or memory: mean relative error; parts: share of the step misplaced; oom: share of outcomes predicted wrongly; order: share of pairs of one job's layouts in the wrong order") \
    X(INTEGER, rows, "rows that have this measurement") \
    X(SHARE, before, "the error with the default constants") \
    X(SHARE, fitted, "the error with the fitted constants") \
    X(SHARE, held_out, "the error with constants fitted without the row's model or layout") \
    X(TEXT, held_out_by, "model; or layout, if all rows have one model")
SSC_RESULT(calibration);
// clang-format on

#endif
