/* Reads a Hugging Face config.json. Names and defaults are those of transformers 5. */
#include "io/json/document.h"
#include "planner/cost/transformer.h"

#include <math.h>

enum { MOST_LAYERS = 4096, MOST_SIZE = 1 << 24 };

/* What a model_type implies and its files need not say. The first match holds. */
typedef struct {
    const char *pattern;
    bool is_gated, is_tied;
    bool counts_gate; /* in the MLP's width, which is thus stated twice as large */
    int64_t heads, kv_heads, head_size, vocabulary;
    int64_t global_head_size; /* in the layers without a window, if that differs */
    int64_t window_period;    /* every layer but one in so many has the window */
} family;

static const family families[] = {
    {"gpt2", .is_tied = true},
    {"gpt_bigcode", .is_tied = true, .kv_heads = 1},
    {"gpt_neo", .is_tied = true},
    {"gpt_neox", .is_tied = false},
    {"gptj", .is_tied = false},
    {"opt", .is_tied = true},
    {"bloom", .is_tied = true},
    {"falcon", .is_tied = true, .kv_heads = 1},
    {"mpt", .is_tied = true},
    {"phi", .is_tied = false},
    {"starcoder2", .is_tied = true},
    {"nemotron", .is_tied = false},
    {"apertus", .is_tied = false},
    {"qwen", .is_gated = true, .counts_gate = true},
    {"gemma2", .is_gated = true, .is_tied = true, .head_size = 256, .window_period = 2},
    {"gemma3*", .is_gated = true, .is_tied = true, .heads = 8, .kv_heads = 4, .head_size = 256,
     .vocabulary = 262208, .window_period = 6},
    {"gemma4*", .is_gated = true, .is_tied = true, .head_size = 256, .global_head_size = 512},
    {"gemma*", .is_gated = true, .is_tied = true, .head_size = 256},
    {"cohere*", .is_gated = true, .is_tied = true},
    {"ernie4_5*", .is_gated = true, .is_tied = true},
};

/* Their counts agree with what transformers builds, or with their makers' figures. */
static const char checked_types[] =
    " afmoe apertus arcee bloom codegen cohere cohere2 cohere2_moe dbrx deepseek_v2 "
    "deepseek_v3 deepseek_v32 ernie4_5 ernie4_5_moe exaone exaone4 exaone_moe falcon gemma "
    "gemma2 gemma3_text gemma3n_text gemma4_text glm glm4 glm4_moe gpt2 gpt_bigcode gpt_neo "
    "gpt_neox gpt_oss gptj granite granitemoe granitemoeshared helium internlm3 llama "
    "llama4_text longcat_flash minicpm3 minimax_m2 ministral3 mistral mixtral mpt nanochat "
    "olmo olmo2 olmo3 olmoe opt persimmon phi phi3 phimoe qwen qwen2 qwen2_moe qwen3 "
    "qwen3_moe seed_oss smollm3 stablelm starcoder2 ";

typedef struct {
    const char *path;
    const json_t *top, *fields; /* the second is the language model's */
    family family;
    ssc_status status; /* the first failure stands */
    ssc_error *error;
} config;

/* Names for one thing, the usual one first. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* MPT and DBRX keep some fields in objects of their own. */
static const json_t *find(const config *file, const char *const *names, const char **found)
{
    const json_t *places[] = {file->fields, json_object_get(file->fields, "attn_config"),
                              json_object_get(file->fields, "ffn_config")};
    for (; *names; names++)
        for (size_t i = 0; i < SSC_COUNT(places); i++) {
            const json_t *value = json_object_get(places[i], *names);
            if (!value || json_is_null(value))
                continue;
            if (found)
                *found = *names;
            return value;
        }
    return NULL;
}

static void refuse(config *file, const char *name, const char *why)
{
    if (file->status == SSC_OK)
        file->status = ssc_fail(file->error, SSC_EINPUT, "%s: \"%s\" %s", file->path, name, why);
}

/* Hunyuan lists a size for each layer, all the same. */
static const json_t *common_value(const json_t *value)
{
    const json_t *first = json_array_get(value, 0);
    for (size_t i = 1; i < json_array_size(value); i++)
        if (!json_equal(json_array_get(value, i), first))
            return value;
    return first ? first : value;
}

/* A field that is absent, null or 0 gives `usual`. */
static int64_t count_or(config *file, const char *const *names, int64_t usual)
{
    const char *name = names[0];
    const json_t *value = common_value(find(file, names, &name));
    double number = json_number_value(value);
    if (value &&
        (!json_is_number(value) || number < 0 || number > MOST_SIZE || number != floor(number))) {
        refuse(file, name, "must be a whole number from 0 to 16777216, without quotes");
        return usual;
    }
    return number > 0 ? (int64_t)number : usual;
}

/* The same, but 0 is refused. */
static int64_t needed_or(config *file, const char *const *names, int64_t usual)
{
    int64_t number = count_or(file, names, usual);
    if (number == 0)
        refuse(file, names[0], "is missing or 0; expected a language model's config.json");
    return ssc_max(number, 1);
}

static int64_t count(config *file, const char *const *names)
{
    return needed_or(file, names, 0);
}

static bool flag_or(config *file, const char *name, bool usual)
{
    const json_t *value = find(file, NAMES(name), NULL);
    value = value ? value : json_object_get(file->top, name);
    if (json_is_string(value))
        refuse(file, name, "must be true or false, without quotes");
    return json_is_number(value)    ? json_number_value(value) != 0
           : json_is_boolean(value) ? json_is_true(value)
                                    : usual;
}

static const char *text_or(const config *file, const char *const *names, const char *usual)
{
    const char *text = json_string_value(find(file, names, NULL));
    return text ? text : usual;
}

static bool is_type(const config *file, const char *pattern)
{
    return ssc_glob(pattern, text_or(file, NAMES("model_type"), ""));
}

static family family_of(const config *file)
{
    for (size_t i = 0; i < SSC_COUNT(families); i++)
        if (is_type(file, families[i].pattern))
            return families[i];
    const char *activation =
        text_or(file, NAMES("hidden_act", "hidden_activation", "activation_function", "activation"),
                "silu");
    return (family){.is_gated = !ssc_glob("gelu*", activation) && !ssc_glob("relu*", activation)};
}

static int64_t read_kv_heads(config *file, int64_t heads)
{
    /* The first Falcons state as many KV heads as heads, and use one. */
    if (!flag_or(file, "new_decoder_architecture", false) &&
        flag_or(file, "multi_query", file->family.kv_heads == 1))
        return 1;
    return count_or(file,
                    NAMES("num_key_value_heads", "num_kv_heads", "kv_n_heads", "n_head_kv",
                          "multi_query_group_num"),
                    file->family.kv_heads > 1 ? file->family.kv_heads : heads);
}

static void read_attention(config *file, ssc_transformer *model)
{
    model->heads = needed_or(file, NAMES("num_attention_heads", "n_head", "n_heads", "num_heads"),
                             file->family.heads);
    model->kv_rank = count_or(file, NAMES("kv_lora_rank"), 0);
    if (model->kv_rank) {
        model->kv_heads = model->heads;
        model->query_rank = count_or(file, NAMES("q_lora_rank"), 0);
        model->rope_size = count_or(file, NAMES("qk_rope_head_dim"), 0);
        model->key_size = count(file, NAMES("qk_nope_head_dim")) + model->rope_size;
        model->value_size = count(file, NAMES("v_head_dim"));
        return;
    }
    model->kv_heads = read_kv_heads(file, model->heads);
    int64_t usual_size =
        file->family.head_size ? file->family.head_size : ssc_max(1, model->hidden / model->heads);
    model->key_size = count_or(file, NAMES("head_dim", "kv_channels"), usual_size);
    model->value_size = count_or(file, NAMES("v_head_dim"), model->key_size);
    if (model->heads % model->kv_heads)
        refuse(file, "num_key_value_heads", "must divide the number of attention heads");
}

/* NAN if the file does not list its layers' types. */
static double share_of_layers(const config *file, const char *pattern)
{
    const json_t *types = find(file, NAMES("layer_types"), NULL);
    double matches = 0;
    for (size_t i = 0; i < json_array_size(types); i++) {
        const char *type = json_string_value(json_array_get(types, i));
        matches += type && ssc_glob(pattern, type);
    }
    return json_array_size(types) ? matches / (double)json_array_size(types) : NAN;
}

static void read_window(config *file, ssc_transformer *model)
{
    const json_t *window = find(file, NAMES("sliding_window"), NULL);
    bool is_limited = json_is_string(window) ? strcmp(json_string_value(window), "Infinity") != 0
                                             : json_number_value(window) > 0;
    if (!flag_or(file, "use_sliding_window", true) || !is_limited)
        return;
    model->window = count(file, NAMES("sliding_window"));
    model->windowed_share = share_of_layers(file, "sliding*");
    if (isnan(model->windowed_share)) {
        int64_t period = file->family.window_period;
        model->windowed_share = period ? 1 - 1 / (double)period : 1;
    }
}

static void read_mlp(config *file, ssc_transformer *model)
{
    double ratio = json_number_value(find(file, NAMES("expansion_ratio"), NULL));
    int64_t usual = llround((ratio >= 1 && ratio <= 64 ? ratio : 4) * (double)model->hidden);
    model->is_gated = file->family.is_gated;
    model->mlp_width = count_or(file,
                                NAMES("intermediate_size_mlp", "intermediate_size", "n_inner",
                                      "ffn_dim", "ffn_hidden_size"),
                                usual);
    if (file->family.counts_gate)
        model->mlp_width = (model->mlp_width + 1) / 2;
}

static void place_sparse_layers(config *file, ssc_transformer *model)
{
    model->leading_dense_layers = ssc_min(
        model->layers,
        count_or(file, NAMES("first_k_dense_replace", "moe_layer_start_index", "num_dense_layers"),
                 0));
    const json_t *listed = find(file, NAMES("moe_layer_freq"), NULL);
    double sparse = 0;
    for (size_t i = 0; i < json_array_size(listed); i++)
        sparse += json_number_value(json_array_get(listed, i)) > 0;
    double later = (double)ssc_max(1, model->layers - model->leading_dense_layers);
    if (!json_is_array(listed))
        sparse = later / (double)count_or(file,
                                          NAMES("decoder_sparse_step", "interleave_moe_layer_step",
                                                "moe_layer_freq", "moe_layer_interval",
                                                "expert_layer_period"),
                                          1);
    sparse -= (double)json_array_size(find(file, NAMES("mlp_only_layers"), NULL));
    model->sparse_share = fmin(1, fmax(0, sparse / later));
}

static void read_experts(config *file, ssc_transformer *model)
{
    int64_t experts = count_or(
        file, NAMES("n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts"), 0);
    if (experts < 2)
        return;
    model->experts = experts;
    model->chosen_experts =
        count(file, NAMES("num_experts_per_tok", "num_experts_per_token", "experts_per_token",
                          "moe_top_k", "moe_topk", "moe_k", "top_k_experts"));
    if (model->chosen_experts > experts)
        refuse(file, "num_experts_per_tok", "is more than the number of experts");
    model->expert_width = count_or(
        file, NAMES("moe_intermediate_size", "expert_ffn_hidden_size", "intermediate_size"),
        model->mlp_width);
    int64_t shared = count_or(file,
                              NAMES("n_shared_experts", "num_shared_experts", "num_shared_expert",
                                    "moe_num_shared_experts"),
                              is_type(file, "llama4*"));
    model->shared_width =
        count_or(file, NAMES("shared_expert_intermediate_size", "shared_intermediate_size"),
                 shared * model->expert_width);
    place_sparse_layers(file, model);
    if (flag_or(file, "enable_moe_block", false))
        model->shared_width = model->mlp_width;
}

/* A layer of LongCat has two attentions and two MLPs, and experts beside the first. Some of its
 * experts pass a token on unchanged. */
static void read_longcat(config *file, ssc_transformer *model)
{
    int64_t choices = model->experts + count_or(file, NAMES("zero_expert_num"), 0);
    model->layers = 2 * count_or(file, NAMES("num_layers"), (model->layers + 1) / 2);
    model->sparse_share /= 2;
    model->shared_width = model->mlp_width;
    if (model->experts)
        model->chosen_experts =
            ssc_max(1, llround((double)(model->chosen_experts * model->experts) / (double)choices));
}

/* Gemma's later models give each layer an embedding of its own, and wider heads where there is no
 * window. */
static void read_gemma(config *file, ssc_transformer *model)
{
    double width =
        (double)(model->layers * count_or(file, NAMES("hidden_size_per_layer_input"), 0));
    model->extra_embeddings =
        width * (double)(count_or(file, NAMES("vocab_size_per_layer_input"), model->vocabulary) +
                         3 * model->hidden);
    int64_t global_size = count_or(file, NAMES("global_head_dim"), file->family.global_head_size);
    if (global_size && model->window && !model->kv_rank)
        model->key_size = model->value_size =
            llround(model->windowed_share * (double)model->key_size +
                    (1 - model->windowed_share) * (double)global_size);
}

static void note_what_is_left_out(config *file, ssc_notes *notes)
{
    const char *source = notes->source;
    notes->source = file->path;
    ssc_note(notes, "model_part_left_out", file->fields != file->top,
             "only the language model is counted, and no encoder of images or sound");
    ssc_note(notes, "model_part_left_out", count_or(file, NAMES("num_nextn_predict_layers"), 0) > 0,
             "the layers for multi-token prediction are not among the parameters, and cost only as "
             "mtp_layers");
    bool is_other = share_of_layers(file, "linear*") > 0 || share_of_layers(file, "mamba*") > 0 ||
                    flag_or(file, "is_encoder_decoder", false) ||
                    find(file,
                         NAMES("linear_conv_kernel_dim", "linear_attn_config", "mamba_d_state",
                               "ssm_state_size", "layers_block_type"),
                         NULL);
    ssc_warn(notes, "model_approximated", is_other,
             "the model has non-decoder layers, which are estimated as decoder layers");
    const char *type = text_or(file, NAMES("model_type"), "");
    ssc_warn(
        notes, "model_unchecked",
        !is_other && !strstr(checked_types, ssc_format(notes->arena, " %s ", type)),
        "the model_type \"%s\" was never checked; compare the count of parameters with your own",
        type);
    notes->source = source;
}

static const json_t *language_model_in(const json_t *top)
{
    static const char *const names[] = {"text_config", "llm_config", "language_config"};
    for (size_t i = 0; i < SSC_COUNT(names); i++)
        if (json_is_object(json_object_get(top, names[i])))
            return json_object_get(top, names[i]);
    return top;
}

ssc_status ssc_read_config(ssc_arena *arena, const char *path, ssc_notes *notes,
                           ssc_transformer *model, ssc_error *error)
{
    json_t *top;
    SSC_TRY(ssc_read_document(arena, path, JSON_DECODE_INT_AS_REAL, &top, error));
    config file = {.path = path, .top = top, .fields = language_model_in(top), .error = error};
    file.family = family_of(&file);

    *model = (ssc_transformer){0};
    model->hidden = count(&file, NAMES("hidden_size", "n_embd", "d_model", "n_embed"));
    model->layers =
        needed_or(&file, NAMES("num_hidden_layers", "n_layer", "n_layers", "num_layers"),
                  (int64_t)json_array_size(find(&file, NAMES("layers_block_type"), NULL)));
    if (model->layers > MOST_LAYERS)
        refuse(&file, "num_hidden_layers", "must be at most 4096");
    model->vocabulary =
        needed_or(&file, NAMES("vocab_size", "padded_vocab_size"), file.family.vocabulary);
    model->is_tied = flag_or(&file, "tie_word_embeddings", file.family.is_tied);
    read_attention(&file, model);
    read_window(&file, model);
    read_mlp(&file, model);
    read_experts(&file, model);
    read_gemma(&file, model);
    if (is_type(&file, "longcat*"))
        read_longcat(&file, model);
    model->mtp_layers = count_or(&file, NAMES("num_nextn_predict_layers"), 0);
    note_what_is_left_out(&file, notes);
    return file.status;
}
