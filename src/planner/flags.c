/* Spelled as Megatron-LM of August 2026 and torchtitan 0.2.2 spell them. */
#include "planner/search.h"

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

/* ---- Megatron-LM ---- */

static int64_t layers_in(const ssc_setup *setup, int64_t chunk)
{
    return ssc_layers_before(setup, chunk + 1) - ssc_layers_before(setup, chunk);
}

/* As in "Et*3|(t*4|)*14t*2L": the embedding, each chunk's layers, and the loss. */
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
    ssc_text_printf(text, "t*%" PRId64 "L'", layers_in(setup, last));
}

static void add_megatron_degrees(ssc_text *text, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    add_number(text, "--tensor-model-parallel-size", layout->tp);
    add_number(text, "--pipeline-model-parallel-size", layout->pp);
    if (setup->model->layers % (layout->pp * layout->vpp))
        add_uneven_chunks(text, setup);
    else
        add_degree(text, "--num-virtual-stages-per-pipeline-rank", layout->vpp);
    add_degree(text, "--context-parallel-size", layout->cp);
    if (layout->ep > 1) {
        add_number(text, "--expert-model-parallel-size", layout->ep);
        add(text, "--expert-tensor-parallel-size 1 --moe-token-dispatcher-type");
        add(text, layout->ep > setup->workload.gpus_per_node ? "flex" : "alltoall");
    }
    if (setup->model->experts)
        add(text, "--moe-grouped-gemm");
    if (layout->sp)
        add(text, "--sequence-parallel");
}

static void add_megatron_sharding(ssc_text *text, const ssc_layout *layout)
{
    if (layout->zero > 1) {
        add(text, "--use-megatron-fsdp --ckpt-format fsdp_dtensor");
        add(text, "--data-parallel-sharding-strategy");
        add(text, layout->zero == 3 ? "optim_grads_params" : "optim_grads");
    }
    if (layout->zero) {
        add(text, "--use-distributed-optimizer --overlap-param-gather");
        add_degree(text, "--num-distributed-optimizer-instances", copies_of_state(layout));
    }
    if (layout->zero || layout->dp * layout->cp > 1)
        add(text, "--overlap-grad-reduce");
}

ssc_flags ssc_megatron_flags(ssc_arena *arena, const ssc_setup *setup)
{
    static const char *const precisions[SSC_PRECISION_COUNT] = {
        "--bf16", "--fp16", "--bf16 --fp8-format hybrid", "--bf16 --fp4-format e2m1"};
    const ssc_layout *layout = &setup->layout;
    ssc_text text = {.arena = arena};
    add_megatron_degrees(&text, setup);
    add_number(&text, "--micro-batch-size", layout->mbs);
    add_number(&text, "--global-batch-size", setup->workload.global_batch);
    add_number(&text, "--seq-length", setup->workload.seq_len);
    add_megatron_sharding(&text, layout);
    if (layout->recompute == SSC_RECOMPUTE_SELECTIVE)
        add(&text, "--recompute-granularity selective");
    if (layout->recompute == SSC_RECOMPUTE_FULL)
        add(&text, "--recompute-granularity full --recompute-method uniform "
                   "--recompute-num-layers 1");
    if (!setup->workload.flash)
        add(&text, "--attention-backend unfused");
    add(&text, precisions[setup->workload.precision]);
    return (ssc_flags){ssc_text_string(&text),
                       layout->zero > 1 && layout->pp > 1
                           ? "Megatron's FSDP is not meant for pipelines; plan with --zero 0,1."
                           : NULL};
}

/* ---- torchtitan ---- */

/* It counts the embedding and the head as a layer each, and rounds the number of chunks up. */
static int64_t titan_chunks_for(const ssc_setup *setup, int64_t layers_each)
{
    return (setup->model->layers + 2 + layers_each - 1) / layers_each;
}

static int64_t titan_layers_each(const ssc_setup *setup)
{
    return titan_chunks_for(setup, setup->layout.pp * setup->layout.vpp);
}

static void add_titan_pipeline(ssc_text *text, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    add_number(text, "--parallelism.pipeline_parallel_degree", layout->pp);
    add_number(text, "--parallelism.pipeline_parallel_microbatch_size", layout->mbs);
    add(text, "--parallelism.pipeline_parallel_schedule");
    add(text, layout->vpp > 1 ? "Interleaved1F1B" : "1F1B");
    if (layout->vpp > 2)
        add_number(text, "--parallelism.pipeline_parallel_layers_per_stage",
                   titan_layers_each(setup));
}

static const char *titan_caveat(const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    if (layout->vpp > 2 &&
        titan_chunks_for(setup, titan_layers_each(setup)) != layout->pp * layout->vpp)
        return "torchtitan cannot cut the layers into this many chunks; plan with --vpp 1,2.";
    if (layout->dp * layout->cp > 1 && layout->pp > 1 && layout->zero != 1)
        return "In a pipeline, torchtitan shards as ZeRO 1 does; plan with --zero 1.";
    if (layout->dp * layout->cp > 1 && layout->pp == 1 && layout->zero < 2)
        return "These flags shard as ZeRO 2 does, which is torchtitan's least; plan with --zero "
               "2,3.";
    if (layout->zero && layout->op % layout->cp)
        return "torchtitan always shards over CP; plan without --op.";
    if (layout->tp > 1 && !layout->sp)
        return "torchtitan's TP always has sequence parallelism; plan with --sp 1.";
    if (layout->recompute == SSC_RECOMPUTE_SELECTIVE)
        return "torchtitan's selective mode recomputes more than attention.";
    if (setup->workload.precision == SSC_FP16 || setup->workload.precision == SSC_FP4)
        return "These flags leave the precision at bf16.";
    return NULL;
}

ssc_flags ssc_torchtitan_flags(ssc_arena *arena, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    int64_t shards =
        layout->zero && layout->op % layout->cp == 0 ? layout->op / layout->cp : layout->dp;
    ssc_text text = {.arena = arena};
    add_degree(&text, "--parallelism.data_parallel_replicate_degree", layout->dp / shards);
    add_number(&text, "--parallelism.data_parallel_shard_degree", shards);
    add(&text, "--parallelism.fsdp_reshard_after_forward");
    add(&text, layout->zero == 3 && layout->pp == 1 ? "always" : "never");
    add_degree(&text, "--parallelism.tensor_parallel_degree", layout->tp);
    add_degree(&text, "--parallelism.context_parallel_degree", layout->cp);
    add_degree(&text, "--parallelism.expert_parallel_degree", layout->ep);
    if (layout->pp > 1)
        add_titan_pipeline(&text, setup);
    add_number(&text, "--training.local_batch_size",
               layout->mbs * (layout->pp > 1 ? layout->mbn : 1));
    add_number(&text, "--training.global_batch_size", setup->workload.global_batch);
    add_number(&text, "--training.seq_len", setup->workload.seq_len);
    add(&text, "--activation_checkpoint.mode");
    add(&text, ssc_recompute_names[layout->recompute]);
    if (setup->workload.precision == SSC_FP8)
        add(&text, "--model.converters quantize.linear.float8");
    return (ssc_flags){ssc_text_string(&text), titan_caveat(setup)};
}
