/* What one rank holds of the tokens, the layers and the weights. */
#include "planner/cost/cost.h"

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
    return copies / (double)(setup->layout.ep > 1 ? setup->layout.tp : 1);
}

double ssc_expert_width(const ssc_setup *setup)
{
    return (double)setup->model->expert_width /
           (double)(setup->layout.ep > 1 ? 1 : setup->layout.tp);
}

int64_t ssc_expert_split(const ssc_setup *setup)
{
    return setup->layout.ep > 1 ? setup->layout.ep : setup->layout.tp;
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

int64_t ssc_layers_before(int64_t layers, int64_t chunk_count, int64_t chunk)
{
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
        int64_t first = ssc_layers_before(model->layers, chunk_count, chunk),
                end = ssc_layers_before(model->layers, chunk_count, chunk + 1);
        layers += end - first;
        later_layers += ssc_max(0, end - ssc_max(first, model->leading_dense_layers));
    }
    double sparse = (double)later_layers * model->sparse_share;
    return (ssc_stage){(double)layers - sparse, sparse, index == 0, index == stage_count - 1};
}

ssc_weights ssc_stage_weights(const ssc_setup *setup, const ssc_holdings *holdings,
                              const ssc_stage *stage)
{
    bool shares_table = stage->is_first && stage->is_last && setup->model->is_tied;
    return (ssc_weights){stage->dense_layers * holdings->dense_layer.common +
                             stage->sparse_layers * holdings->sparse_layer.common +
                             (stage->is_first + stage->is_last - shares_table) * holdings->table,
                         stage->sparse_layers * holdings->sparse_layer.routed};
}
