/* The peak memory of the fullest device. */
#include "planner/cost/cost.h"

static const double TIGHT_FROM = 0.9; /* of the limit */

/* Of one layer and one micro-batch. */
typedef struct {
    double kept_bytes;    /* from the forward pass until the backward */
    double working_bytes; /* besides, while its backward pass runs */
} activations;

/* A multiplication keeps its input in its own format. */
static double operand_bytes(const ssc_setup *setup)
{
    return ssc_is_low_precision(setup) ? 1 : 2;
}

/* What each module of a layer keeps. */
typedef struct {
    double input, norms, residuals; /* the layer's; the norms' outputs; and all around the norms */
    double attention, attention_output, scores;
    double mlp;                         /* in a sparse layer, the shared experts' */
    double experts, expert_activations; /* the latter are among the former */
} modules;

static double score_bytes(const ssc_setup *setup)
{
    if (setup->workload.flash)
        return 0;
    return setup->constants->of[SSC_SCORE_MEMORY] * 5 * ssc_tokens(setup) *
           (double)(setup->model->heads * setup->workload.seq_len) / (double)setup->layout.tp;
}

static modules modules_of(const ssc_setup *setup, bool is_sparse)
{
    const ssc_transformer *model = setup->model;
    const double *k = setup->constants->of;
    double tp = (double)setup->layout.tp, hidden = (double)model->hidden,
           operand = operand_bytes(setup);
    double residual = ssc_residual_tokens(setup),
           inner = k[SSC_ACTIVATION_MEMORY] * ssc_tokens(setup);
    double routed = is_sparse * k[SSC_EXPERT_MEMORY] * ssc_routed_tokens(setup),
           each_bytes = (model->is_gated ? 4 : 2) + operand;
    return (modules){2 * residual * hidden,
                     k[SSC_RESIDUAL_MEMORY] * residual * operand * 2 * hidden,
                     k[SSC_RESIDUAL_MEMORY] * residual * (2 + operand) *
                         (double)(2 * model->hidden + model->query_rank + model->kv_rank),
                     2 * inner * ssc_attention_width(model, setup->layout.tp),
                     2 * inner * (double)(model->heads * model->value_size) / tp,
                     score_bytes(setup),
                     inner * each_bytes *
                         (double)(is_sparse ? model->shared_width : model->mlp_width) / tp,
                     routed * (each_bytes * ssc_expert_width(setup) +
                               (operand + 2 * k[SSC_EXPERT_OUTPUT_MEMORY]) * hidden),
                     routed * operand * ssc_expert_width(setup)};
}

static double freed_bytes(const ssc_setup *setup, const modules *kept, bool is_sparse)
{
    int64_t redone = ssc_redone_modules(setup);
    double sum_bytes = redone & SSC_REDO_CORE ? kept->scores : 0;
    sum_bytes += redone & SSC_REDO_NORMS ? kept->norms : 0;
    sum_bytes += redone & SSC_REDO_LATENT_UP && setup->model->kv_rank
                     ? kept->attention - kept->attention_output
                     : 0;
    sum_bytes +=
        redone & (is_sparse ? SSC_REDO_SHARED | SSC_REDO_EXPERTS : SSC_REDO_MLP) ? kept->mlp : 0;
    return sum_bytes + (redone & SSC_REDO_EXPERTS             ? kept->experts
                        : redone & SSC_REDO_EXPERT_ACTIVATION ? kept->expert_activations
                                                              : 0);
}

/* The input, attention's output, and the outputs of every other multiplication: of queries, values,
 * the gate and the MLP. */
static double alternate_bytes(const ssc_setup *setup, const modules *kept)
{
    double keys_bytes = ssc_tokens(setup) * ssc_kv_width(setup->model, setup->layout.tp);
    double gate_share = 2 / ((setup->model->is_gated ? 4 : 2) + operand_bytes(setup));
    return 2 * kept->input + fmax(0, kept->attention - keys_bytes) +
           gate_share * (kept->mlp + kept->experts);
}

static activations activations_of(const ssc_setup *setup, bool is_sparse)
{
    modules kept = modules_of(setup, is_sparse);
    double all = kept.residuals + kept.attention + kept.scores + kept.mlp + kept.experts;
    double kept_bytes = setup->layout.recompute == SSC_RECOMPUTE_FULL ? kept.input
                        : ssc_redone_modules(setup) & SSC_REDO_ALTERNATE
                            ? fmin(all, alternate_bytes(setup, &kept))
                            : all - freed_bytes(setup, &kept, is_sparse);
    /* Keys and values of the whole sequence, and their gradients. */
    double gathered_bytes = setup->tuning.cp_method == SSC_CP_GATHERS
                                ? 4 * ssc_tokens(setup) * (double)(setup->layout.cp - 1) *
                                      ssc_kv_width(setup->model, setup->layout.tp)
                                : 0;
    double offloaded =
        fmin(1, (double)ssc_max(0, setup->tuning.offload_layers) / (double)setup->model->layers);
    return (activations){(1 - offloaded) * kept_bytes,
                         all - (offloaded > 0 ? 0 : kept_bytes) +
                             setup->constants->of[SSC_WORKING_MEMORY] * all + gathered_bytes};
}

/* How many micro-batches a stage has begun before it ends one. Interleaving counts in chunks. */
static double micro_batches_held(const ssc_setup *setup, int64_t stage)
{
    const ssc_layout *layout = &setup->layout;
    int64_t later = layout->pp - 1 - stage;
    int64_t chunks = layout->vpp > 1 ? 2 * later + (layout->vpp - 1) * layout->pp + 1 : later + 1;
    chunks += setup->tuning.ep_overlap == 1 && layout->vpp > 1;
    if (setup->tuning.schedule > SSC_1F1B && layout->pp > 1)
        chunks =
            ssc_max(chunks, (layout->pp + (setup->tuning.schedule == SSC_DUAL_PIPE)) * layout->vpp);
    return fmin((double)chunks / (double)layout->vpp, (double)layout->mbn);
}

static double state_bytes(const ssc_setup *setup, const ssc_holdings *holdings,
                          const ssc_stage *stage)
{
    const double *k = setup->constants->of;
    int64_t zero = ssc_zero_stage(setup);
    ssc_weights weights = ssc_stage_weights(setup, holdings, stage);
    double all = weights.common + weights.routed;
    double shard =
        weights.common / holdings->shards.common + weights.routed / holdings->shards.routed;
    double gradient = k[SSC_GRADIENT_MEMORY] * ssc_gradient_bytes(setup);
    /* Weights in fp32 and two moments; and in fp16 training, which does not keep them so, fp32
     * gradients. */
    bool widens = setup->workload.precision == SSC_FP16 && ssc_gradient_bytes(setup) < 4;
    double optimizer =
        k[SSC_OPTIMIZER_MEMORY] *
        (double)(4 + 2 * ssc_known_or(setup->tuning.moment_bytes, 4) + (widens ? 4 : 0));
    double copies = setup->tuning.schedule == SSC_DUAL_PIPE && setup->layout.pp > 1 ? 2 : 1;

    ssc_weights layer = stage->sparse_layers > 0 ? holdings->sparse_layer : holdings->dense_layer;
    double in_use = fmin(all - shard, 2 * (layer.common + layer.routed));
    return copies * (2 * (zero > 2 ? shard + in_use : all) +
                     gradient * (zero > 1 ? shard + in_use / 2 : all)) +
           optimizer * shard;
}

/* A weight's gradient exists whole before it is added to the sum. */
static double fresh_gradient_bytes(const ssc_holdings *holdings, const ssc_stage *stage)
{
    return 2 * fmax(holdings->dense_layer.common,
                    stage->is_first || stage->is_last ? holdings->table : 0);
}

void ssc_estimate_memory(const ssc_setup *setup, ssc_estimate *estimate)
{
    const double *k = setup->constants->of;
    ssc_holdings holdings = ssc_holdings_of(setup);
    activations dense = activations_of(setup, false), sparse = activations_of(setup, true);
    double logit_bytes = (2 * k[SSC_LOGIT_MEMORY] + (setup->tuning.fp32_logits == 1 ? 6 : 0)) *
                         ssc_tokens(setup) * (double)setup->model->vocabulary /
                         (double)setup->layout.tp;
    estimate->memory_bytes = 0;
    for (int64_t i = 0; i < setup->layout.pp; i++) {
        ssc_stage stage = ssc_stage_at(setup, i);
        double state = state_bytes(setup, &holdings, &stage);
        double active = micro_batches_held(setup, i) * (stage.dense_layers * dense.kept_bytes +
                                                        stage.sparse_layers * sparse.kept_bytes) +
                        fmax(stage.dense_layers > 0 ? dense.working_bytes : 0,
                             stage.sparse_layers > 0 ? sparse.working_bytes : 0) +
                        stage.heads * logit_bytes;
        double peak = state + active + k[SSC_FIXED_MEMORY_GIB] * SSC_GIB +
                      k[SSC_WORKING_MEMORY] * fresh_gradient_bytes(&holdings, &stage);
        if (peak > estimate->memory_bytes) {
            estimate->memory_bytes = peak;
            estimate->state_bytes = state;
            estimate->activation_bytes = active;
        }
    }
    estimate->limit_bytes = k[SSC_USABLE_MEMORY] * setup->device->memory_gib * SSC_GIB;
    double fullness = estimate->memory_bytes / estimate->limit_bytes;
    estimate->fit = fullness > 1 ? SSC_DOES_NOT_FIT : fullness > TIGHT_FROM ? SSC_TIGHT : SSC_FITS;
}
