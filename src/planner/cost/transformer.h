/* The shape of a decoder-only transformer, and what follows from the shape alone. */
#ifndef SSC_PLANNER_COST_TRANSFORMER_H
#define SSC_PLANNER_COST_TRANSFORMER_H

#include "base/notes.h"
#include "planner/cost/layout.h"

typedef struct {
    int64_t layers, hidden, vocabulary;
    bool is_tied;            /* the head is the embedding */
    double extra_embeddings; /* weights that only give each layer an input of its own */
    int64_t mtp_layers;      /* for multi-token prediction; they are not among `layers` */

    int64_t heads, kv_heads;
    int64_t key_size, value_size; /* of one head */
    /* Latent attention (MLA): 0 without. Queries have no rank if they are not compressed. */
    int64_t query_rank, kv_rank, rope_size;
    int64_t window;        /* how far back a windowed layer attends */
    double windowed_share; /* of the layers */

    int64_t mlp_width;
    bool is_gated;
    int64_t experts, chosen_experts, expert_width; /* 0 in a dense model */
    int64_t shared_width;                          /* of all shared experts together */
    int64_t leading_dense_layers;
    double sparse_share; /* of the layers after those, the share that has experts */
} ssc_transformer;

/* Reads a Hugging Face config.json. */
SSC_CHECKED ssc_status ssc_read_config(ssc_arena *arena, const char *path, ssc_notes *notes,
                                       ssc_transformer *model, ssc_error *error);

/* ---- One layer, as one of `tp` ranks holds it ---- */

typedef struct {
    double inputs, outputs;
} ssc_matrix;

typedef struct {
    ssc_matrix at[5];
    size_t count;
} ssc_matrices;

ssc_matrices ssc_attention_matrices(const ssc_transformer *model, int64_t tp);
ssc_matrices ssc_mlp_matrices(const ssc_transformer *model, double width);
double ssc_weight_count(const ssc_matrices *matrices);

/* A token's keys and values; and those with its queries and attention's output. */
double ssc_kv_width(const ssc_transformer *model, int64_t tp);
double ssc_attention_width(const ssc_transformer *model, int64_t tp);

/* ---- The whole model. Biases are left out ---- */

double ssc_parameter_count(const ssc_transformer *model);
/* Those that one token passes through. */
double ssc_active_parameter_count(const ssc_transformer *model);

/* Forward, for one token and layer, without what the causal mask and the window hide. */
double ssc_attention_flops(const ssc_transformer *model, int64_t seq_len);
/* Forward and backward, for one token: what MFU counts. */
double ssc_training_flops(const ssc_transformer *model, int64_t seq_len);

bool ssc_splits_evenly(const ssc_transformer *model, const ssc_workload *workload,
                       const ssc_layout *layout);
/* NULL if it can, or else the constraint that is broken, as a clause. */
const char *ssc_check_split(ssc_arena *arena, const ssc_transformer *model,
                            const ssc_workload *workload, const ssc_layout *layout);

#endif
