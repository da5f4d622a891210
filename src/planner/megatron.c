/* A layout as the flags of Megatron Core 0.21. */
#include "planner/recipe.h"

#include <inttypes.h>

static void add(ssc_text *text, const char *words)
{
    ssc_text_add_item(text, " ", "%s", words);
}

static void add_number(ssc_text *text, const char *flag, int64_t value)
{
    ssc_text_add_item(text, " ", "%s %" PRId64, flag, value);
}

static void add_degree(ssc_text *text, const char *flag, int64_t degree)
{
    if (degree > 1)
        add_number(text, flag, degree);
}

static int64_t copies_of_state(const ssc_layout *layout)
{
    return layout->dp * layout->cp / layout->op;
}

static int64_t layers_in(const ssc_setup *setup, int64_t chunk)
{
    return ssc_layers_before(setup, chunk + 1) - ssc_layers_before(setup, chunk);
}

/* As in "Et*3|(t*4|)*14t*2L": the embedding, each chunk's layers, any for multi-token prediction,
 * and the loss. */
static void add_uneven_chunks(ssc_text *text, const ssc_setup *setup)
{
    int64_t last = setup->layout.pp * setup->layout.vpp - 1;
    add(text, "--pipeline-model-parallel-layout 'E");
    for (int64_t chunk = 0, end; chunk < last; chunk = end) {
        int64_t layers = layers_in(setup, chunk);
        for (end = chunk + 1; end < last && layers_in(setup, end) == layers;)
            end++;
        if (end - chunk > 1)
            ssc_text_printf(text, "(t*%" PRId64 "|)*%" PRId64, layers, end - chunk);
        else
            ssc_text_printf(text, "t*%" PRId64 "|", layers);
    }
    ssc_text_printf(text, "t*%" PRId64, layers_in(setup, last));
    for (int64_t i = 0; i < setup->tuning.mtp_layers; i++)
        ssc_text_printf(text, "m");
    ssc_text_printf(text, "L'");
}

static bool is_even(const ssc_setup *setup)
{
    for (int64_t chunk = 1; chunk < setup->layout.pp * setup->layout.vpp; chunk++)
        if (layers_in(setup, chunk) != layers_in(setup, 0))
            return false;
    return true;
}

static void add_words(ssc_text *text, const char *flag, ssc_tuning_setting setting, int64_t value)
{
    char *words = ssc_format(text->arena, "%s", ssc_say_setting(text->arena, setting, value));
    for (char *at = words; (at = strchr(at, '+'));)
        *at = ' ';
    ssc_text_add_item(text, " ", "%s %s", flag, words);
}

static void add_experts(ssc_text *text, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    const ssc_tuning *tuning = &setup->tuning;
    add_degree(text, "--expert-model-parallel-size", layout->ep);
    add_number(text, "--expert-tensor-parallel-size", ssc_etp(layout));
    bool is_flex = tuning->dispatcher != SSC_UNKNOWN
                       ? tuning->dispatcher != SSC_ALL_TO_ALL
                       : layout->ep > 1 && ssc_expert_split(setup) > setup->workload.gpus_per_node;
    if (!ssc_splits_experts_by_tp(layout))
        add(text, is_flex ? "--moe-token-dispatcher-type flex --moe-router-dtype fp32"
                          : "--moe-token-dispatcher-type alltoall");
    if (tuning->dispatcher > SSC_ALL_TO_ALL)
        add_words(text, "--moe-flex-dispatcher-backend", SSC_SETTING_dispatcher,
                  tuning->dispatcher);
    add(text, "--moe-grouped-gemm");
    if (tuning->ep_overlap == 1)
        add(text, "--overlap-moe-expert-parallel-comm");
    if (tuning->routing == SSC_ROUTING_BALANCED)
        add(text, "--moe-router-force-load-balancing");
    if (tuning->routing == SSC_ROUTING_DROPS)
        add(text, "--moe-expert-capacity-factor 1.0");
    if (tuning->fused_experts == 1)
        add(text, "--use-transformer-engine-op-fuser");
}

static void add_degrees(ssc_text *text, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    add_number(text, "--tensor-model-parallel-size", layout->tp);
    add_number(text, "--pipeline-model-parallel-size", layout->pp);
    if (!is_even(setup))
        add_uneven_chunks(text, setup);
    else
        add_degree(text, "--num-virtual-stages-per-pipeline-rank", layout->vpp);
    add_degree(text, "--context-parallel-size", layout->cp);
    if (layout->cp > 1 && setup->tuning.cp_method == SSC_CP_GATHERS)
        add(text, "--cp-comm-type all_gather");
    if (setup->model->experts)
        add_experts(text, setup);
    if (setup->tuning.mtp_layers > 0)
        add_number(text, "--mtp-num-layers", setup->tuning.mtp_layers);
    if (layout->sp)
        add(text, "--sequence-parallel");
    if (setup->tuning.tp_overlap == 1)
        add(text, "--tp-comm-overlap");
}

static void add_sharding(ssc_text *text, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    if (layout->zero > 1) {
        add(text, "--use-megatron-fsdp --ckpt-format fsdp_dtensor");
        add(text, "--data-parallel-sharding-strategy");
        add(text, ssc_zero_stage(setup) == 3 ? "optim_grads_params" : "optim_grads");
    }
    if (layout->zero) {
        add(text, "--use-distributed-optimizer --overlap-param-gather");
        add_degree(text, "--num-distributed-optimizer-instances", copies_of_state(layout));
    }
    if (layout->zero || layout->dp * layout->cp > 1)
        add(text, "--overlap-grad-reduce");
}

static void add_number_formats(ssc_text *text, const ssc_setup *setup)
{
    static const char *const precisions[SSC_PRECISION_COUNT] = {
        "--bf16", "--fp16", "--bf16 --fp8-format hybrid", "--bf16 --fp4-format e2m1"};
    const ssc_tuning *tuning = &setup->tuning;
    int64_t precision = setup->workload.precision;
    add(text, precisions[precision]);
    if (tuning->grad_bytes == 2 && precision != SSC_FP16)
        add(text, setup->layout.zero > 1
                      ? "--megatron-fsdp-main-grads-dtype bf16 --grad-reduce-in-bf16"
                      : "--grad-reduce-in-bf16");
    if (tuning->grad_bytes == 4 && precision == SSC_FP16)
        add(text, "--accumulate-allreduce-grads-in-fp32");
    if (ssc_known_or(tuning->moment_bytes, 4) < 4 && setup->layout.zero) {
        const char *type = tuning->moment_bytes == 1 ? "fp8" : "bf16";
        ssc_text_add_item(
            text, " ", "--use-precision-aware-optimizer --exp-avg-dtype %s --exp-avg-sq-dtype %s",
            type, type);
    }
    if (tuning->fp8_params == 1 && precision >= SSC_FP8)
        add(text, precision == SSC_FP8 ? "--fp8-param-gather" : "--fp4-param-gather");
    if (tuning->fp8_attention == 1)
        add(text, "--fp8-dot-product-attention");
}

static void add_savings(ssc_text *text, const ssc_setup *setup)
{
    int64_t modules = ssc_redone_modules(setup) & ~SSC_REDO_ALTERNATE,
            graphs = setup->tuning.cuda_graph;
    if (modules)
        add(text, "--recompute-granularity selective");
    if (modules && modules != SSC_REDO_CORE)
        add_words(text, "--recompute-modules", SSC_SETTING_recompute_modules, modules);
    if (setup->layout.recompute == SSC_RECOMPUTE_FULL)
        add(text,
            "--recompute-granularity full --recompute-method uniform --recompute-num-layers 1");
    if (setup->tuning.offload_layers > 0)
        add_number(text, "--cpu-offloading-num-layers", setup->tuning.offload_layers);
    if (ssc_has_any(graphs, SSC_GRAPH_STEP))
        add(text, "--cuda-graph-impl full_iteration --no-check-for-nan-in-loss-and-grad");
    else if (graphs > 0)
        add(text, "--cuda-graph-impl transformer_engine");
    if (graphs > 0 && !ssc_has_any(graphs, SSC_GRAPH_STEP | SSC_GRAPH_LAYER))
        add_words(text, "--cuda-graph-modules", SSC_SETTING_cuda_graph, graphs);
}

/* Before Blackwell, TP and CP need one queue of kernels, and FSDP and the overlap of EP several. */
static const char *environment_of(const ssc_setup *setup)
{
    if (setup->layout.zero > 1 || setup->tuning.ep_overlap == 1)
        return "export CUDA_DEVICE_MAX_CONNECTIONS=32";
    return setup->layout.tp * setup->layout.cp > 1 ? "export CUDA_DEVICE_MAX_CONNECTIONS=1" : NULL;
}

static const char *caveat_of(const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    const ssc_tuning *tuning = &setup->tuning;
    if (layout->zero > 1 && layout->pp > 1)
        return "Megatron's FSDP is not meant for pipelines; plan with --zero 0,1.";
    if (tuning->schedule > SSC_1F1B && layout->pp > 1)
        return "Megatron has only 1F1B, so these flags leave the schedule at that.";
    if (tuning->offload_layers > 0 && (layout->pp > 1 || layout->recompute))
        return "Megatron offloads layers only without a pipeline and without recomputation; plan "
               "with --pp 1 --recompute none.";
    if (ssc_known_or(tuning->moment_bytes, 4) < 4 && layout->zero == 0)
        return "Megatron supports low-precision moments only in its distributed optimizer; plan "
               "with --zero 1.";
    return ssc_redone_modules(setup) & SSC_REDO_ALTERNATE
               ? "Megatron cannot recompute every other matmul."
               : NULL;
}

ssc_flags ssc_megatron_flags(ssc_arena *arena, const ssc_setup *setup)
{
    ssc_text text = {.arena = arena};
    add_degrees(&text, setup);
    add_number(&text, "--micro-batch-size", setup->layout.mbs);
    add_number(&text, "--global-batch-size", setup->workload.global_batch);
    add_number(&text, "--seq-length", setup->workload.seq_len);
    add_sharding(&text, setup);
    add_savings(&text, setup);
    if (!setup->workload.flash)
        add(&text, "--attention-backend unfused");
    add_number_formats(&text, setup);
    return (ssc_flags){ssc_text_string(&text), environment_of(setup), caveat_of(setup)};
}
