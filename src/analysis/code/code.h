/* Naming the user's code. */
#ifndef SSC_ANALYSIS_CODE_H
#define SSC_ANALYSIS_CODE_H

#include "analysis/analysis.h"

/* "train.py:20 log_metrics", "Block_3". */
const char *ssc_label_of(ssc_arena *arena, const ssc_frame *frame);
/* For the column `where`: "train.py:20 log_metrics", "Block_3 > aten::item"; or NULL. */
const char *ssc_say_where(ssc_arena *arena, const ssc_frame_list *frames, ssc_place_cost place);
/* For a sentence: "in log_metrics (train.py:20)", "under no recorded event, between A and B". */
const char *ssc_say_in(ssc_arena *arena, const ssc_frame_list *frames, uint32_t number);
/* " Most of that is in ...", or nothing if the place says it all. */
const char *ssc_say_detail(ssc_arena *arena, const ssc_frame_list *frames, ssc_place_cost place);

/* Its name without the number of a layer, as in "Block_12" and "layers.3.mlp". */
ssc_str ssc_stem_of(ssc_arena *arena, const ssc_frame *frame);

/* "Decoder_0/Block_0". `parent` may be NULL. */
const char *ssc_join_path(ssc_arena *arena, const char *parent, const char *name);

/* Over `code`'s usual steps. */
double ssc_gaps_ns(const ssc_code *code, ssc_gap_kind kind);

/* Where gaps of one kind lie, the costliest first. Places of one name are one, such as the same
 * line in each layer. Sums are over `code`'s usual steps. */
typedef struct {
    ssc_place_cost place; /* the largest of them, with the time of all */
    double gaps;
} ssc_idle_place;
typedef SSC_VEC(ssc_idle_place) ssc_idle_places;
ssc_idle_places ssc_find_idle_places(ssc_arena *arena, const ssc_code *code, ssc_gap_kind kind);

/* The function, module or annotation that has most of all short gaps; or SSC_NONE. */
ssc_idle_place ssc_find_busy_loop(ssc_arena *arena, const ssc_code *code);
/* Where most of the wait for input is spent: in the user's dataset if that shows, else in the
 * loader. */
ssc_place_cost ssc_find_loading_code(ssc_arena *arena, const ssc_code *code);

/* In a usual step of one rank. */
double ssc_class_ns(const ssc_analysis *analysis, ssc_kernel_class class);

/* Ranks with a device and ranks without one cannot be added up, and the former count. */
static inline bool ssc_counts_for_code(const ssc_job *job, const ssc_digest *digest)
{
    return digest->has_device_work == job->has_device_work && digest->operators.count;
}

/* NULL if it has none. */
static inline const ssc_operation *ssc_operation_of(const ssc_code *code, const ssc_path_work *work)
{
    return work->operation != SSC_NONE ? &code->operations.at[work->operation] : NULL;
}

static inline bool ssc_is_matrix_work(const ssc_code *code, const ssc_path_work *work)
{
    const ssc_operation *operation = ssc_operation_of(code, work);
    return operation ? operation->is_matrix : ssc_is_matrix_class(work->class);
}

/* Of one call: 0 unless it is matrix work, and NAN if its shapes are unknown. */
static inline double ssc_matrix_flops(const ssc_code *code, const ssc_path_work *work)
{
    const ssc_operation *operation = ssc_operation_of(code, work);
    return !ssc_is_matrix_work(code, work) ? 0 : operation ? operation->flops : NAN;
}

/* The kind of module that work is in; outside modules, the user's innermost function or annotation.
 * Works of one owner have one `number`, counting from 0. */
typedef struct {
    ssc_name number;
    const char *name; /* NULL for none */
} ssc_owner;
typedef struct ssc_owners ssc_owners;
ssc_owners *ssc_owners_new(ssc_arena *arena, const ssc_frame_list *frames);
ssc_owner ssc_owner_of(ssc_owners *self, uint32_t path, uint32_t module);
/* The name of the path's innermost frame, if that is an operator; else NULL. */
const char *ssc_operator_at(const ssc_frame_list *frames, uint32_t path);

/* Whether it is in the passes, modules, annotations and functions. */
static inline bool ssc_is_placed(const ssc_path_work *work)
{
    return work->pass != SSC_PASS_UNKNOWN && work->class != SSC_CLASS_COMMUNICATION;
}

#endif
