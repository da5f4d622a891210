/* A layout as the lines of a recipe for torchtitan 0.4, which has no flags for it. */
#include "planner/recipe.h"

#include <inttypes.h>

static void set(ssc_text *text, const char *field, const char *value)
{
    ssc_text_add_item(text, "\n", "config.%s = %s", field, value);
}

static void set_number(ssc_text *text, const char *field, int64_t value)
{
    set(text, field, ssc_format(text->arena, "%" PRId64, value));
}

static void set_pipeline(ssc_text *text, const ssc_setup *setup)
{
    static const char *const schedules[] = {"\"Interleaved1F1B\"", "\"InterleavedZeroBubble\"",
                                            "\"DualPipeV\""};
    const ssc_layout *layout = &setup->layout;
    set_number(text, "parallelism.num_pp_microbatches", layout->mbn);
    set(text, "parallelism.pipeline_parallel_schedule",
        layout->vpp > 1 ? schedules[ssc_max(0, setup->tuning.schedule)] : "\"1F1B\"");
    ssc_text_printf(text, "\nends = [0");
    for (int64_t chunk = 1; chunk <= layout->pp * layout->vpp; chunk++)
        ssc_text_printf(text, ", %" PRId64, ssc_layers_before(setup, chunk));
    ssc_text_printf(
        text,
        "]\nparts = [[f\"layers.{i}\" for i in range(*pair)] for pair in zip(ends, ends[1:])]\n"
        "parts[0].insert(0, \"tok_embeddings\")\nparts[-1] += [\"norm\", \"lm_head\"]");
    set(text, "parallelism.pipeline_parallel_module_fqns_per_model_part", "parts");
}

static const char *caveat_of(const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    const ssc_tuning *tuning = &setup->tuning;
    if (layout->dp * layout->cp > 1 && layout->pp > 1 && ssc_zero_stage(setup) != 1)
        return "In a pipeline, torchtitan shards as ZeRO 1 does; plan with --zero 1.";
    if (layout->dp * layout->cp > 1 && layout->pp == 1 && layout->zero < 2)
        return "This recipe shards as ZeRO 2 does, which is torchtitan's minimum; plan with --zero "
               "2,3.";
    if (layout->zero && layout->op % layout->cp)
        return "torchtitan always shards over CP; plan without --op.";
    if (layout->ep > 1 && ssc_etp(layout) > 1)
        return "torchtitan does not split experts both ways; plan with --etp 1.";
    if (ssc_redone_modules(setup) & ~SSC_REDO_ALTERNATE)
        return "torchtitan's default policy recomputes other modules than were estimated.";
    if (tuning->schedule > SSC_1F1B && layout->pp > 1 && layout->vpp == 1)
        return "torchtitan's schedules with a smaller bubble need chunks; plan with --vpp 2.";
    if (ssc_known_or(tuning->moment_bytes, 4) < 4 || tuning->offload_layers > 0 ||
        tuning->mtp_layers > 0)
        return "These lines do not use low-precision moments, offload layers or predict several "
               "tokens; the estimate does.";
    if (setup->workload.precision != SSC_BF16 || tuning->tp_overlap == 1 ||
        tuning->dispatcher > SSC_ALL_TO_ALL)
        return "These lines leave the precision at bf16, and kernels and dispatcher as the recipe "
               "has them.";
    return NULL;
}

ssc_flags ssc_torchtitan_flags(ssc_arena *arena, const ssc_setup *setup)
{
    const ssc_layout *layout = &setup->layout;
    const ssc_workload *work = &setup->workload;
    int64_t shards =
        layout->zero && layout->op % layout->cp == 0 ? layout->op / layout->cp : layout->dp;
    const char *remat = layout->recompute == SSC_RECOMPUTE_FULL ? "FullActivationRematConfig"
                        : ssc_redone_modules(setup)             ? "DefaultActivationRematConfig"
                                                                : NULL;
    ssc_text text = {.arena = arena};
    if (remat)
        ssc_text_printf(&text, "from torchtitan.distributed.activation_remat import %s", remat);
    set(&text, "activation_remat", remat ? ssc_format(arena, "%s()", remat) : "None");
    set_number(&text, "parallelism.data_parallel_replicate_degree", layout->dp / shards);
    set_number(&text, "parallelism.data_parallel_shard_degree", shards);
    set(&text, "parallelism.fsdp_reshard_after_forward",
        ssc_zero_stage(setup) == 3 && layout->pp == 1 ? "\"always\"" : "\"never\"");
    set_number(&text, "parallelism.tensor_parallel_degree", layout->tp);
    if (layout->tp > 1)
        set(&text, "parallelism.enable_sequence_parallel", layout->sp ? "True" : "False");
    set_number(&text, "parallelism.context_parallel_degree", layout->cp);
    set_number(&text, "parallelism.expert_parallel_degree", layout->ep);
    set_number(&text, "parallelism.pipeline_parallel_degree", layout->pp);
    if (layout->pp > 1)
        set_pipeline(&text, setup);
    set_number(&text, "training.max_context_length", work->seq_len);
    set_number(&text, "training.num_tokens_per_microbatch_per_dp_rank",
               layout->mbs * work->seq_len);
    set_number(&text, "training.num_tokens_per_train_step", work->global_batch * work->seq_len);
    if (setup->tuning.grad_bytes == 2)
        set(&text, "training.mixed_precision_reduce", "\"bfloat16\"");
    return (ssc_flags){ssc_text_string(&text), .caveat = caveat_of(setup)};
}
