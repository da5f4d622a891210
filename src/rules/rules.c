#include "rules/rules.h"

// clang-format off
#define DEVICE(pattern, its_role) {pattern, SSC_ON_DEVICE, .role = SSC_ROLE_##its_role}
#define COLLECTIVE(pattern, op, its_axis) {pattern, SSC_ON_DEVICE, SSC_ROLE_COMM, SSC_OP_##op, .axis = SSC_AXIS_##its_axis}
#define HOST(pattern, its_role) {pattern, SSC_ON_HOST, .role = SSC_ROLE_##its_role}
#define SERVING_STEP(pattern) {pattern, SSC_ON_HOST, SSC_ROLE_STEP, .phase = SSC_PHASE_PREDICT}
#define GROUP(pattern, its_axis) {pattern, SSC_ON_GROUP, SSC_ROLE_COMM, .axis = SSC_AXIS_##its_axis}
#define AUXILIARY(pattern, its_axis) {pattern, SSC_ON_GROUP, SSC_ROLE_COMM, .axis = SSC_AXIS_##its_axis, .is_auxiliary = true}
// clang-format on

static const ssc_rule built_in[] = {
    /* Inductor names a fused kernel after the operators around it, collectives too. */
    DEVICE("triton_???_fused*", COMPUTE),
    /* DeepEP comes before NCCL, since its kernels' parameters have NCCL's types. Its layout kernel
     * only counts tokens, and its epilogues only move them on the device. */
    DEVICE("*get_dispatch_layout*", COMPUTE),
    DEVICE("*deep_ep::*_epilogue_impl*", COMPUTE),
    COLLECTIVE("*deep_ep::*pp_send_impl*", SEND, PP),
    COLLECTIVE("*deep_ep::*pp_recv_impl*", RECV, PP),
    COLLECTIVE("*deep_ep::*engram_*", UNKNOWN, EP),
    COLLECTIVE("*deep_ep::*", ALL_TO_ALL, EP),
    COLLECTIVE("*dpsk::ep::in*node*", ALL_TO_ALL, EP),
    COLLECTIVE("*hybrid_ep::dispatch_kernel*", ALL_TO_ALL, EP),
    COLLECTIVE("*hybrid_ep::combine_kernel*", ALL_TO_ALL, EP),
    COLLECTIVE("*hybrid_ep::*_sync_kernel*", BARRIER, EP),
    /* NCCL and RCCL have renamed their kernels more than once. */
    DEVICE("*nccl*", COMM),
    DEVICE("*rccl*", COMM),
    DEVICE("*msccl*", COMM),
    /* Transformer Engine. The kuserbuffers are the hops of a ring, and no pipeline's messages. */
    COLLECTIVE("*kuserbuffers_*", SEND_RECV, TP),
    COLLECTIVE("*userbuffers_fp16_sum_inplace_gpu_*_rs*", REDUCE_SCATTER, TP),
    COLLECTIVE("*userbuffers_fp16_sum_inplace_gpu_*_ag*", ALL_GATHER, TP),
    COLLECTIVE("*userbuffers_fp16_sum_inplace_gpu_*", ALL_REDUCE, TP),
    /* NVSHMEM */
    DEVICE("*nvshmem*", COMM),
    DEVICE("*barrier_on_stream_kernel*", COMM),
    /* PyTorch's symmetric memory */
    DEVICE("*multimem_*_kernel*", COMM),
    DEVICE("*_shot_all_reduce*", COMM),
    DEVICE("*symmetric_memory::*", COMM),
    /* The custom all-reduces of vLLM, SGLang, TensorRT-LLM and FlashInfer */
    COLLECTIVE("*cross_device_reduce*", ALL_REDUCE, UNKNOWN),
    COLLECTIVE("*quickreduce::*", ALL_REDUCE, UNKNOWN),
    DEVICE("*allreduce_fusion_kernel*", COMM),
    DEVICE("*ShotAllReduceKernel*", COMM),
    /* Kernels that people write over symmetric memory */
    DEVICE("*all_to_all*", COMM),
    DEVICE("*alltoall*", COMM),
    /* ROCm runs copies and fills as kernels. */
    DEVICE("__amd_rocclr_copy*", COPY),
    DEVICE("__amd_rocclr_fill*", COPY),
    DEVICE("MEMORY_COPY_*", COPY),

    /* PyTorch. Before 2022, and on Ascend, annotations are filed as operators. */
    HOST("ProfilerStep#*", STEP),
    HOST("Optimizer.step#*", OPTIMIZER),
    HOST("Optimizer.*#*", LABEL),
    HOST("aten::_amp_update_scale_", OPTIMIZER), /* also where the scaler skips the update */
    HOST("enumerate(DataLoader)#*", INPUT),
    HOST("autograd::engine::evaluate_function*", BACKWARD),
    HOST("torch::autograd::AccumulateGrad", BACKWARD),
    HOST("*(dynamo_timed)", COMPILE),
    HOST("gloo:*", COMM),
    HOST("mpi:*", COMM),
    HOST("nccl:*", COMM_LAUNCH),
    HOST("c10d::*", COMM_LAUNCH),
    HOST("record_param_comms", COMM_LAUNCH),
    HOST("*c10d_functional::wait_tensor", WAIT),
    HOST("FSDP::all_gather*", WAIT),
    HOST("FSDP::post_backward_reduce*", WAIT),
    HOST("FSDP::root_post_backward_callback*", WAIT),

    /* What people call the optimizer's range */
    HOST("optimizer", OPTIMIZER),
    HOST("optimizer?step", OPTIMIZER),
    HOST("optimizer?step()", OPTIMIZER),

    /* vLLM and SGLang */
    SERVING_STEP("execute_*context_*_generation_*"),
    SERVING_STEP("execute_new_*_cached_*"),
    SERVING_STEP("step[DECODE*"),
    SERVING_STEP("step[EXTEND*"),
    SERVING_STEP("step[* bs=*"),

    /* CUDA and HIP. A copy or fill of no bytes gives no work, so neither is a launch. */
    HOST("cu*Launch*Kernel*", LAUNCH),
    HOST("cu*GraphLaunch*", LAUNCH),
    HOST("hip*Launch*Kernel*", LAUNCH),
    HOST("hipGraphLaunch*", LAUNCH),
    HOST("cu*Synchronize*", SYNC),
    HOST("hip*Synchronize*", SYNC),
    HOST("cudaMemcpy", SYNC),
    HOST("cudaFree", SYNC),
    HOST("hipMemcpy", SYNC),
    HOST("hipMemcpyWithStream", SYNC),
    HOST("hipFree", SYNC),

    /* JAX, TensorFlow and PyTorch/XLA. Names that start with $ are Python frames. */
    HOST("backend_compile*", COMPILE),
    HOST("lower_sharding_computation", COMPILE),
    HOST("$* trace_to_jaxpr*", COMPILE),
    HOST("*Compiler::Compile", COMPILE),
    HOST("*Client::Compile*", COMPILE),
    HOST("*Client_Compile", COMPILE),
    HOST("XlaCompile*", COMPILE),
    HOST("TpuCompile*", COMPILE),
    /* Not "IteratorGetNext*": the nodes that pass a batch on are named after it too. */
    HOST("IteratorGetNext", INPUT),
    HOST("IteratorGetNextSync", INPUT),
    HOST("IteratorGetNextAsOptional", INPUT),
    HOST("IteratorGetNext*Op::DoCompute", INPUT),
    HOST("*:IteratorGetNext", INPUT),
    HOST("*:IteratorGetNextSync", INPUT),
    HOST("*:IteratorGetNextAsOptional", INPUT),
    HOST("$data*loader.py:* __next__", INPUT),
    HOST("*:CollectiveReduce*", COMM),
    HOST("*:CollectiveGather*", COMM),
    HOST("*:CollectiveBcast*", COMM),

    /* Ascend */
    HOST("Hccl*", COMM_LAUNCH),
    HOST("aclrtSynchronize*", SYNC),
    HOST("aclrtMemcpy", SYNC),

    /* Megatron-LM. Several names contain others, so these match whole. */
    GROUP("TENSOR_MODEL_PARALLEL_GROUP", TP),
    GROUP("PIPELINE_MODEL_PARALLEL_GROUP", PP),
    GROUP("DATA_PARALLEL_GROUP", DP),
    GROUP("CONTEXT_PARALLEL_GROUP", CP),
    GROUP("EXPERT_MODEL_PARALLEL_GROUP", EP),
    AUXILIARY("EXPERT_TENSOR_PARALLEL_GROUP", TP),
    AUXILIARY("EMBEDDING_GROUP", PP),
    AUXILIARY("POSITION_EMBEDDING_GROUP", PP),
    AUXILIARY("DATA_PARALLEL_GROUP_*", DP),
    AUXILIARY("INTRA_PARTIAL_DATA_PARALLEL_GROUP*", DP),
    AUXILIARY("INTER_PARTIAL_DATA_PARALLEL_GROUP*", DP),
    AUXILIARY("*EXPERT_DATA_PARALLEL_GROUP*", DP),
    AUXILIARY("HIERARCHICAL_CONTEXT_PARALLEL_GROUP*", CP),
    AUXILIARY("EXPERT_TENSOR_AND_MODEL_PARALLEL_GROUP", EP), /* the all-gather dispatcher's */
    AUXILIARY("*WEIGHT_REMAT_GROUP*", UNKNOWN),
    AUXILIARY("WEIGHT_GRADIENT_COMM_GROUP*", UNKNOWN),
    AUXILIARY("*_DISTRIBUTED_OPTIMIZER_INSTANCE_GROUP*", UNKNOWN),
    AUXILIARY("DYNAMIC_*_GROUP_*", UNKNOWN),
    AUXILIARY("MODEL_PARALLEL_GROUP", UNKNOWN),
    AUXILIARY("*TENSOR_AND_*_GROUP*", UNKNOWN),
    AUXILIARY("EXPERT_TENSOR_MODEL_PIPELINE_PARALLEL_GROUP*", UNKNOWN),
    /* DeviceMesh: "mesh_" and the dimension's name. */
    GROUP("mesh_tp", TP),
    GROUP("mesh_tensor_parallel", TP),
    GROUP("mesh_pp", PP),
    GROUP("mesh_cp", CP),
    GROUP("mesh_ep", EP),
    GROUP("mesh_dp", DP),
    GROUP("mesh_data_parallel", DP),
    GROUP("mesh_dp_shard", DP),
    GROUP("mesh_dp_replicate", DP),
    GROUP("mesh_shard", DP),
    GROUP("mesh_replicate", DP),
    AUXILIARY("mesh_etp", TP),
    AUXILIARY("mesh_*fsdp", DP),
    AUXILIARY("mesh_dp_*", DP),
    AUXILIARY("mesh_edp*", DP),
    AUXILIARY("mesh_loss*", DP),
    AUXILIARY("mesh_batch", DP),
    AUXILIARY("fsdp_reduce_scatter", DP),
    /* MindSpeed on Ascend, and readers whose format names the axis. */
    GROUP("dp", DP),
    GROUP("tp", TP),
    GROUP("pp", PP),
    GROUP("cp", CP),
    GROUP("ep", EP),
    GROUP("exp", EP),
    AUXILIARY("dp_*", DP),
    AUXILIARY("pp_*", PP),
    AUXILIARY("cp_*", CP),
    AUXILIARY("embd", PP),
    AUXILIARY("mp", UNKNOWN),
    AUXILIARY("mp_*", UNKNOWN),
    AUXILIARY("tp_*", UNKNOWN),
};

static const ssc_rule *first_match(const ssc_rule *rules, size_t count, ssc_rule_scope scope,
                                   const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].scope == scope && ssc_glob(rules[i].pattern, name))
            return &rules[i];
    return NULL;
}

const ssc_rule *ssc_find_rule(const ssc_rule_list *user_rules, ssc_rule_scope scope,
                              const char *name)
{
    const ssc_rule *rule = first_match(user_rules->at, user_rules->count, scope, name);
    return rule ? rule : first_match(built_in, SSC_COUNT(built_in), scope, name);
}
