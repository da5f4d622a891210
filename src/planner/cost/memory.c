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
    return ssc_precision_ratio(setup->device, setup->workload.precision) > 1 ? 1 : 2;
}

static double mlp_bytes(const ssc_setup *setup, bool is_sparse)
{
    const ssc_transformer *model = setup->model;
    const double *k = setup->constants->of;
    double bytes_each = (model->is_gated ? 4 : 2) + operand_bytes(setup);
    double width =
        (double)(is_sparse ? model->shared_width : model->mlp_width) / (double)setup->layout.tp;
    double size_bytes = k[SSC_ACTIVATION_MEMORY] * ssc_tokens(setup) * bytes_each * width;
    if (is_sparse)
        size_bytes += k[SSC_EXPERT_MEMORY] * ssc_routed_tokens(setup) *
                      (bytes_each * ssc_expert_width(setup) +
                       (2 + operand_bytes(setup)) * (double)model->hidden);
    return size_bytes;
}

static double score_bytes(const ssc_setup *setup)
{
    if (setup->workload.flash)
        return 0;
    return setup->constants->of[SSC_SCORE_MEMORY] * 5 * ssc_tokens(setup) *
           (double)(setup->model->heads * setup->workload.seq_len) / (double)setup->layout.tp;
}

static activations activations_of(const ssc_setup *setup, bool is_sparse)
{
    const ssc_transformer *model = setup->model;
    const double *k = setup->constants->of;
    double residual_tokens = ssc_residual_tokens(setup), scores = score_bytes(setup);
    double all = k[SSC_RESIDUAL_MEMORY] * residual_tokens * (2 + operand_bytes(setup)) *
                     (double)(2 * model->hidden + model->query_rank + model->kv_rank) +
                 k[SSC_ACTIVATION_MEMORY] * 2 * ssc_tokens(setup) *
                     ssc_attention_width(model, setup->layout.tp) +
                 mlp_bytes(setup, is_sparse) + scores;
    const double kept[SSC_RECOMPUTE_COUNT] = {[SSC_RECOMPUTE_NONE] = all,
                                              [SSC_RECOMPUTE_SELECTIVE] = all - scores,
                                              [SSC_RECOMPUTE_FULL] =
                                                  2 * residual_tokens * (double)model->hidden};
    double kept_bytes = kept[setup->layout.recompute];
    return (activations){kept_bytes, all - kept_bytes + k[SSC_WORKING_MEMORY] * all};
}

/* How many micro-batches a stage has begun before it ends one. Interleaving counts in chunks. */
static double micro_batches_held(const ssc_layout *layout, int64_t stage)
{
    int64_t later = layout->pp - 1 - stage;
    int64_t chunks = layout->vpp > 1 ? 2 * later + (layout->vpp - 1) * layout->pp + 1 : later + 1;
    return fmin((double)chunks / (double)layout->vpp, (double)layout->mbn);
}

static double state_bytes(const ssc_setup *setup, const ssc_holdings *holdings,
                          const ssc_stage *stage)
{
    const double *k = setup->constants->of;
    int64_t zero = setup->layout.zero;
    ssc_weights weights = ssc_stage_weights(setup, holdings, stage);
    double all = weights.common + weights.routed;
    double shard =
        weights.common / holdings->shards.common + weights.routed / holdings->shards.routed;
    double gradient = k[SSC_GRADIENT_MEMORY] * ssc_gradient_bytes(setup);
    /* Weights in fp32 and two moments; and fp32 gradients, unless they are that already. */
    double optimizer = k[SSC_OPTIMIZER_MEMORY] * (ssc_gradient_bytes(setup) < 4 ? 16 : 12);

    ssc_weights layer = stage->sparse_layers > 0 ? holdings->sparse_layer : holdings->dense_layer;
    double in_use = fmin(all - shard, 2 * (layer.common + layer.routed));
    return 2 * (zero > 2 ? shard + in_use : all) +
           gradient * (zero > 1 ? shard + in_use / 2 : all) + optimizer * shard;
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
    double logit_bytes = k[SSC_LOGIT_MEMORY] * 2 * ssc_tokens(setup) *
                         (double)setup->model->vocabulary / (double)setup->layout.tp;
    estimate->memory_bytes = 0;
    for (int64_t i = 0; i < setup->layout.pp; i++) {
        ssc_stage stage = ssc_stage_at(setup, i);
        double state = state_bytes(setup, &holdings, &stage);
        double active =
            micro_batches_held(&setup->layout, i) *
                (stage.dense_layers * dense.kept_bytes + stage.sparse_layers * sparse.kept_bytes) +
            fmax(stage.dense_layers > 0 ? dense.working_bytes : 0,
                 stage.sparse_layers > 0 ? sparse.working_bytes : 0) +
            (stage.is_last ? logit_bytes : 0);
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
