#include "planner/cost/transformer.h"

#include <inttypes.h>
#include <math.h>

/* The embedding, the last norm, the head and the loss can each fill a stage. */
enum { STAGES_WITHOUT_LAYERS = 4 };

static double query_width(const ssc_transformer *model, int64_t tp)
{
    return (double)(model->heads * model->key_size) / (double)tp;
}

static double output_width(const ssc_transformer *model, int64_t tp)
{
    return (double)(model->heads * model->value_size) / (double)tp;
}

double ssc_kv_width(const ssc_transformer *model, int64_t tp)
{
    /* With more ranks than KV heads, each holds a copy of one. */
    return fmax(1, (double)model->kv_heads / (double)tp) *
           (double)(model->key_size + model->value_size);
}

double ssc_attention_width(const ssc_transformer *model, int64_t tp)
{
    return query_width(model, tp) + ssc_kv_width(model, tp) + output_width(model, tp);
}

static ssc_matrices latent_matrices(const ssc_transformer *model, int64_t tp)
{
    double hidden = (double)model->hidden, query_rank = (double)model->query_rank;
    double shared_rope = (double)(model->heads * model->rope_size) / (double)tp;
    return (ssc_matrices){{{hidden, (double)(model->kv_rank + model->rope_size) / (double)tp},
                           {(double)model->kv_rank, ssc_kv_width(model, tp) - shared_rope},
                           {output_width(model, tp), hidden},
                           {model->query_rank ? query_rank : hidden, query_width(model, tp)},
                           {hidden, query_rank / (double)tp}},
                          model->query_rank ? 5 : 4};
}

ssc_matrices ssc_attention_matrices(const ssc_transformer *model, int64_t tp)
{
    if (model->kv_rank)
        return latent_matrices(model, tp);
    double hidden = (double)model->hidden;
    return (ssc_matrices){{{hidden, query_width(model, tp) + ssc_kv_width(model, tp)},
                           {output_width(model, tp), hidden}},
                          2};
}

ssc_matrices ssc_mlp_matrices(const ssc_transformer *model, double width)
{
    double hidden = (double)model->hidden;
    return (ssc_matrices){{{hidden, model->is_gated ? 2 * width : width}, {width, hidden}},
                          width > 0 ? 2 : 0};
}

double ssc_weight_count(const ssc_matrices *matrices)
{
    double count = 0;
    for (size_t i = 0; i < matrices->count; i++)
        count += matrices->at[i].inputs * matrices->at[i].outputs;
    return count;
}

static double sparse_layers(const ssc_transformer *model)
{
    return (double)(model->layers - model->leading_dense_layers) * model->sparse_share;
}

/* Of all layers' matrices, if each sparse layer has this many routed experts. */
static double layer_weights(const ssc_transformer *model, int64_t experts)
{
    double layers = (double)model->layers, sparse = sparse_layers(model);
    ssc_matrices attention = ssc_attention_matrices(model, 1);
    ssc_matrices mlps = ssc_mlp_matrices(
        model, (layers - sparse) * (double)model->mlp_width +
                   sparse * (double)(experts * model->expert_width + model->shared_width));
    double routers = sparse * (double)(model->hidden * model->experts);
    return layers * ssc_weight_count(&attention) + ssc_weight_count(&mlps) + routers;
}

static double other_weights(const ssc_transformer *model)
{
    int64_t norms = 2 * model->layers + 1, tables = model->is_tied ? 1 : 2;
    return (double)(model->hidden * (norms + tables * model->vocabulary)) + model->extra_embeddings;
}

double ssc_parameter_count(const ssc_transformer *model)
{
    return layer_weights(model, model->experts) + other_weights(model);
}

double ssc_active_parameter_count(const ssc_transformer *model)
{
    return layer_weights(model, model->chosen_experts) + other_weights(model);
}

double ssc_attention_flops(const ssc_transformer *model, int64_t seq_len)
{
    double length = (double)seq_len, window = fmin((double)model->window, length);
    double keys = model->windowed_share * window * (1 - window / length / 2) +
                  (1 - model->windowed_share) * length / 2;
    return 2 * keys * (query_width(model, 1) + output_width(model, 1));
}

double ssc_training_flops(const ssc_transformer *model, int64_t seq_len)
{
    double weights =
        layer_weights(model, model->chosen_experts) + (double)(model->hidden * model->vocabulary);
    return 3 * (2 * weights + (double)model->layers * ssc_attention_flops(model, seq_len));
}

/* That a degree must divide a whole. */
typedef struct {
    const char *name;
    int64_t degree;
    const char *whole_name;
    int64_t whole;
    bool applies;
} split;

/* All zeros if there is none. */
static split uneven_split(const ssc_transformer *model, const ssc_workload *workload,
                          const ssc_layout *layout)
{
    const split splits[] = {
        {"TP", layout->tp, "the number of attention heads", model->heads, true},
        {"TP", layout->tp, "the number of KV heads", model->kv_heads,
         layout->tp % model->kv_heads != 0},
        {"TP", layout->tp, "the MLP's width", model->mlp_width,
         sparse_layers(model) < (double)model->layers},
        {layout->etp > 0 ? "ETP" : "TP", ssc_etp(layout), "an expert's width", model->expert_width,
         true},
        {"CP", layout->cp, "seq_len", workload->seq_len, true},
        {"with SP, TP", layout->tp, "seq_len / CP", workload->seq_len / layout->cp, layout->sp},
        {"EP", layout->ep, "the number of experts", model->experts, true},
        {"with VPP, PP", layout->pp, "MBN", layout->mbn, layout->vpp > 1},
    };
    for (size_t i = 0; i < SSC_COUNT(splits); i++)
        if (splits[i].applies && splits[i].whole % splits[i].degree)
            return splits[i];
    return (split){0};
}

bool ssc_splits_evenly(const ssc_transformer *model, const ssc_workload *workload,
                       const ssc_layout *layout)
{
    return !uneven_split(model, workload, layout).applies;
}

const char *ssc_check_split(ssc_arena *arena, const ssc_transformer *model,
                            const ssc_workload *workload, const ssc_layout *layout)
{
    split uneven = uneven_split(model, workload, layout);
    if (uneven.applies)
        return ssc_format(arena, "%s %" PRId64 " does not divide %s, which is %" PRId64,
                          uneven.name, uneven.degree, uneven.whole_name, uneven.whole);
    if (layout->ep > 1 && model->experts == 0)
        return ssc_format(arena, "EP is %" PRId64 ", but the model has no experts", layout->ep);
    if (layout->pp * layout->vpp > model->layers + STAGES_WITHOUT_LAYERS)
        return ssc_format(arena, "PP x VPP is %" PRId64 ", but the model has %" PRId64 " layers",
                          layout->pp * layout->vpp, model->layers);
    return NULL;
}
