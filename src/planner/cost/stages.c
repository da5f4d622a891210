/* What one rank holds of the tokens, the layers and the weights. */
#include "planner/cost/cost.h"

#include <inttypes.h>

double ssc_tokens(const ssc_setup *setup)
{
    return (double)(setup->layout.mbs * setup->workload.seq_len) / (double)setup->layout.cp;
}

double ssc_residual_tokens(const ssc_setup *setup)
{
    return ssc_tokens(setup) / (double)(setup->layout.sp ? setup->layout.tp : 1);
}

double ssc_routed_tokens(const ssc_setup *setup)
{
    double copies = ssc_tokens(setup) * (double)setup->model->chosen_experts;
    return copies * (double)ssc_etp(&setup->layout) / (double)setup->layout.tp;
}

double ssc_expert_width(const ssc_setup *setup)
{
    return (double)setup->model->expert_width / (double)ssc_etp(&setup->layout);
}

int64_t ssc_expert_split(const ssc_setup *setup)
{
    return setup->layout.ep * ssc_etp(&setup->layout);
}

static double mlp_weights(const ssc_transformer *model, double width)
{
    ssc_matrices matrices = ssc_mlp_matrices(model, width);
    return ssc_weight_count(&matrices);
}

ssc_holdings ssc_holdings_of(const ssc_setup *setup)
{
    const ssc_transformer *model = setup->model;
    const ssc_layout *layout = &setup->layout;
    double tp = (double)layout->tp, hidden = (double)model->hidden, op = (double)layout->op;
    double split = (double)ssc_expert_split(setup), router = hidden * (double)model->experts;
    ssc_matrices matrices = ssc_attention_matrices(model, layout->tp);
    double attention = ssc_weight_count(&matrices) + 2 * hidden;
    return (ssc_holdings){
        .dense_layer = {attention + mlp_weights(model, (double)model->mlp_width / tp), 0},
        .sparse_layer = {attention + router + mlp_weights(model, (double)model->shared_width / tp),
                         mlp_weights(model,
                                     (double)(model->experts * model->expert_width) / split)},
        .table = hidden * (double)model->vocabulary / tp,
        .shards = {op, layout->zero ? fmax(1, op * tp / split) : 1}};
}

int64_t ssc_layers_before(const ssc_setup *setup, int64_t chunk)
{
    if (setup->tuning.cut)
        return chunk ? setup->tuning.cut->ends[chunk - 1] : 0;
    int64_t layers = setup->model->layers, chunk_count = setup->layout.pp * setup->layout.vpp;
    int64_t most = (layers + chunk_count - 1) / chunk_count;
    int64_t short_count = most * chunk_count - layers;
    bool first_is_short = short_count > 1;
    int64_t short_from = chunk_count - short_count + first_is_short;
    return most * chunk - (first_is_short && chunk > 0) - ssc_max(0, chunk - short_from);
}

ssc_stage ssc_stage_at(const ssc_setup *setup, int64_t index)
{
    const ssc_transformer *model = setup->model;
    int64_t stage_count = setup->layout.pp, chunk_count = stage_count * setup->layout.vpp;
    int64_t layers = 0, later_layers = 0;
    for (int64_t chunk = index; chunk < chunk_count; chunk += stage_count) {
        int64_t first = ssc_layers_before(setup, chunk), end = ssc_layers_before(setup, chunk + 1);
        layers += end - first;
        later_layers += ssc_max(0, end - ssc_max(first, model->leading_dense_layers));
    }
    bool is_last = index == stage_count - 1;
    double mtp_layers = is_last ? (double)ssc_max(0, setup->tuning.mtp_layers) : 0;
    double sparse = (double)later_layers * model->sparse_share + (model->experts ? mtp_layers : 0);
    return (ssc_stage){(double)layers + mtp_layers - sparse, sparse, is_last + mtp_layers,
                       index == 0, is_last};
}

ssc_weights ssc_stage_weights(const ssc_setup *setup, const ssc_holdings *holdings,
                              const ssc_stage *stage)
{
    bool shares_table = stage->is_first && stage->is_last && setup->model->is_tied;
    return (ssc_weights){stage->dense_layers * holdings->dense_layer.common +
                             stage->sparse_layers * holdings->sparse_layer.common +
                             (stage->is_first + stage->is_last - shares_table) * holdings->table +
                             stage->is_first * setup->model->extra_embeddings /
                                 (double)setup->layout.tp,
                         stage->sparse_layers * holdings->sparse_layer.routed};
}

/* ---- Cuts ---- */

/* In layers. A head that is hardly more than a whole number of them is not worth another move. */
static int64_t cost_of_heads(const ssc_setup *setup)
{
    const ssc_transformer *model = setup->model;
    double head_flops = 6 * (double)(model->hidden * model->vocabulary),
           mtp_layers = (double)ssc_max(0, setup->tuning.mtp_layers);
    double layer_flops =
        (ssc_training_flops(model, setup->workload.seq_len) - head_flops) / (double)model->layers;
    return (int64_t)fmin(mtp_layers + (1 + mtp_layers) * head_flops / layer_flops + 0.5,
                         (double)model->layers);
}

/* The place of the least of `count` loads, which lie `stride` apart. Of equals, the last: later
 * stages hold fewer micro-batches. */
static int64_t lightest(const int64_t *loads, int64_t count, int64_t stride)
{
    int64_t found = 0;
    for (int64_t i = 1; i < count; i++)
        found = loads[i * stride] <= loads[found * stride] ? i : found;
    return found;
}

const ssc_cut *ssc_cut_by_cost(ssc_arena *arena, const ssc_setup *setup)
{
    int64_t pp = setup->layout.pp, vpp = setup->layout.vpp, last = pp * vpp - 1,
            heads = cost_of_heads(setup);
    ssc_cut *cut = ssc_new_cut(arena, (size_t)last + 1);
    int64_t *of_chunk = cut->ends, *of_stage = SSC_NEW(arena, int64_t, (size_t)pp);
    for (int64_t chunk = 0; chunk <= last; chunk++)
        of_stage[chunk % pp] += of_chunk[chunk] = chunk < last ? 1 : heads;
    for (int64_t left = setup->model->layers - last; left > 0; left--) {
        int64_t stage = lightest(of_stage, pp, 1);
        of_stage[stage]++;
        of_chunk[stage + pp * lightest(of_chunk + stage, vpp, pp)]++;
    }
    of_chunk[last] -= heads;
    for (int64_t chunk = 1; chunk <= last; chunk++)
        cut->ends[chunk] += cut->ends[chunk - 1];
    return cut;
}

const char *ssc_check_tuning(ssc_arena *arena, const ssc_setup *setup)
{
    const ssc_cut *cut = setup->tuning.cut;
    int64_t layers = setup->model->layers, chunk_count = setup->layout.pp * setup->layout.vpp;
    if (cut && ((int64_t)cut->count != chunk_count || cut->ends[cut->count - 1] != layers))
        return ssc_format(arena,
                          "stage_layers has %" PRId64
                          " layers in %zu chunks, but the model has %" PRId64
                          " and PP x VPP is %" PRId64,
                          cut->ends[cut->count - 1], cut->count, layers, chunk_count);
    if (setup->tuning.schedule == SSC_DUAL_PIPE && setup->layout.pp > 1 && setup->layout.pp % 2)
        return "DualPipe needs an even PP";
    return NULL;
}
