/* How a run is set up beyond its layout. Each setting is a column of a table of runs and an option
 * of plan. One that is not stated is SSC_UNKNOWN, and is costed as a plain run has it. */
#ifndef SSC_PLANNER_COST_TUNING_H
#define SSC_PLANNER_COST_TUNING_H

#include "base/text.h"

// clang-format off
enum { SSC_ALL_TO_ALL, SSC_DEEP_EP, SSC_HYBRID_EP };
enum { SSC_ROUTING_REAL, SSC_ROUTING_BALANCED, SSC_ROUTING_DROPS };
enum { SSC_1F1B, SSC_ZB1P, SSC_DUAL_PIPE };
enum { SSC_CP_RING, SSC_CP_GATHERS };
enum { SSC_REDO_NORMS = 1, SSC_REDO_EXPERT_ACTIVATION = 2, SSC_REDO_LATENT_UP = 4, SSC_REDO_MLP = 8,
       SSC_REDO_EXPERTS = 16, SSC_REDO_SHARED = 32, SSC_REDO_CORE = 64, SSC_REDO_ALTERNATE = 128 };
enum { SSC_GRAPH_STEP = 1, SSC_GRAPH_LAYER = 2, SSC_GRAPH_ATTENTION = 4 };

/* A SWITCH is 0 or 1, a WORD the place of one of the words, and a SET has a bit for each. */
#define SSC_SETTINGS(X) \
    X(recompute_modules, "recompute-modules", SET, "the modules to recompute: layernorm, moe_act, mla_up_proj, mlp, ...", \
      .words = "layernorm moe_act mla_up_proj mlp moe shared_experts core_attn alternate_matmuls") \
    X(offload_layers, "offload-layers", NUMBER, "layers whose activations go to the host; no time is charged", .least = 0, .most = 4096) \
    X(grad_bytes, "grad-bytes", NUMBER, "size of a gradient: 2 or 4", .least = 2, .most = 4) \
    X(moment_bytes, "moment-bytes", NUMBER, "size of each of Adam's moments", .least = 1, .most = 4) \
    X(fp8_params, "fp8-params", SWITCH, "1 if weights are gathered in low precision", .most = 1) \
    X(fp8_attention, "fp8-attention", SWITCH, "1 if the attention core is in fp8", .most = 1) \
    X(fp32_logits, "fp32-logits", SWITCH, "1 if the loss copies the logits to fp32", .most = 1) \
    X(reshard, "reshard", SWITCH, "0 if ZeRO 3 keeps its weights gathered", .most = 1) \
    X(tp_overlap, "tp-overlap", SWITCH, "1 if TP communication overlaps with compute", .most = 1) \
    X(ep_overlap, "ep-overlap", SWITCH, "1 if EP communication overlaps with compute", .most = 1) \
    X(dispatcher, "dispatcher", WORD, "alltoall, deepep or hybridep", \
      .words = "alltoall deepep hybridep") \
    X(routing, "routing", WORD, "real, balanced by force, or drop", \
      .words = "real balanced drop") \
    X(fused_experts, "fused-experts", SWITCH, "1 if sorting and activation are fused into the experts", .most = 1) \
    X(cuda_graph, "cuda-graph", SET, "none, step, layer, or modules such as attn+moe_router", \
      .words = "step layer attn mlp moe moe_router moe_preprocess") \
    X(cp_method, "cp-method", WORD, "ring or allgather", \
      .words = "ring allgather") \
    X(schedule, "schedule", WORD, "1f1b, zb1p or dualpipe", \
      .words = "1f1b zb1p dualpipe") \
    X(mtp_layers, "mtp-layers", NUMBER, "layers for multi-token prediction", .least = 0, .most = 16)

#define SSC_SETTING_FIELD(name, ...) int64_t name;
#define SSC_SETTING_NUMBER(name, ...) SSC_SETTING_##name,
typedef enum { SSC_SETTINGS(SSC_SETTING_NUMBER) SSC_SETTING_COUNT } ssc_tuning_setting;
// clang-format on

/* Which layers each chunk of a pipeline has. */
typedef struct {
    size_t count;
    int64_t ends[]; /* how many layers there are up to the end of each */
} ssc_cut;

typedef struct {
    union {
        struct {
            SSC_SETTINGS(SSC_SETTING_FIELD)
        };
        int64_t all[SSC_SETTING_COUNT];
    };
    const ssc_cut *cut; /* or NULL, for even chunks */
} ssc_tuning;

typedef struct {
    const char *name, *option;
    enum { SSC_NUMBER_SETTING, SSC_SWITCH_SETTING, SSC_WORD_SETTING, SSC_SET_SETTING } kind;
    int64_t least, most;
    const char *words; /* with spaces between */
} ssc_setting_entry;
extern const ssc_setting_entry ssc_setting_entries[SSC_SETTING_COUNT];

ssc_tuning ssc_unknown_tuning(void);

static inline bool ssc_has_any(int64_t set, int64_t bits)
{
    return set > 0 && (set & bits) != 0;
}

/* SSC_UNKNOWN if it is none of the setting's values. */
int64_t ssc_parse_setting(ssc_tuning_setting setting, const char *text);
/* As a file spells it; NULL if it is unknown. */
const char *ssc_say_setting(ssc_arena *arena, ssc_tuning_setting setting, int64_t value);
/* "one of ring, allgather". */
const char *ssc_say_setting_values(ssc_arena *arena, ssc_tuning_setting setting);

ssc_cut *ssc_new_cut(ssc_arena *arena, size_t count);
/* From "4+4+1"; NULL if it is anything else. */
const ssc_cut *ssc_parse_cut(ssc_arena *arena, const char *text);
/* NULL for NULL. */
const char *ssc_say_cut(ssc_arena *arena, const ssc_cut *cut);

#endif
