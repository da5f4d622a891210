/* The places in the user's program from which work came, and in which time was lost. They form a
 * tree, in which each path is stored once and is known by the number of its innermost frame. */
#ifndef SSC_DIGEST_CODE_H
#define SSC_DIGEST_CODE_H

#include "digest/operation.h"
#include "rules/classes.h"

typedef enum {
    SSC_FRAME_ANNOTATION,
    SSC_FRAME_OPERATOR,
    SSC_FRAME_MODULE,
    SSC_FRAME_FUNCTION,
    SSC_FRAME_STEP,       /* a step's marker, without its number */
    SSC_FRAME_UNRECORDED, /* a stretch with no event in it, named after those on either side */
} ssc_frame_kind;
static const char *const ssc_frame_kinds[] = {"annotation", "operator", "module",
                                              "function",   "step",     "unrecorded"};

typedef enum {
    SSC_PASS_UNKNOWN,
    SSC_PASS_FORWARD,
    SSC_PASS_BACKWARD,
    SSC_PASS_RECOMPUTE,
    SSC_PASS_OPTIMIZER,
    SSC_PASS_COUNT
} ssc_pass;
static const char *const ssc_pass_names[SSC_PASS_COUNT] = {NULL, "forward", "backward", "recompute",
                                                           "optimizer"};

/* A launch takes some microseconds, and Python adds some tens. A gap this long is other code. */
#define SSC_LONG_GAP_NS (250 * SSC_US)

typedef enum {
    SSC_GAP_SHORT,
    SSC_GAP_SYNC,
    SSC_GAP_LONG,
    SSC_GAP_INPUT,
    SSC_GAP_DEVICE
} ssc_gap_kind;
static const char *const ssc_gap_kinds[] = {"launch", "sync", "host", "input", "device"};

typedef enum {
    SSC_WASTE_CHAIN,     /* memory-bound kernels in a row, in one module */
    SSC_WASTE_OPTIMIZER, /* the same in the optimizer */
    SSC_WASTE_SCORES,    /* the kernels between attention's two products */
    SSC_WASTE_COPY,      /* copies and casts outside those */
} ssc_waste_kind;
static const char *const ssc_waste_kinds[] = {"chain", "optimizer", "scores", "copy"};

// clang-format off
#define ssc_frame_columns(X) \
    X(REF(frames), parent, "an earlier row; null for an outermost frame", SSC_KEY) \
    X(WORD(ssc_frame_kind, ssc_frame_kinds), kind, "", SSC_KEY) \
    X(NAME, name, "", SSC_NEVER_NULL, SSC_KEY) \
    X(NAME, file, "of a function", SSC_KEY) \
    X(INTEGER, line, "on which it begins", SSC_KEY)
SSC_TABLE(frame);

/* What a path did itself, over the whole capture. */
#define ssc_path_work_columns(X) \
    X(REF(frames), path, "null for work from no known place", SSC_KEY) \
    X(REF(frames), module, "a path of modules alone; backward work has its forward's", SSC_KEY) \
    X(WORD(ssc_pass, ssc_pass_names), pass, "null if its launch was not recorded", SSC_KEY) \
    X(WORD(ssc_kernel_class, ssc_class_names), class, "", SSC_KEY) \
    X(REF(operations), operation, "that it is part of; null without shapes or a formula", SSC_KEY) \
    X(INTEGER, operation_calls, "those whose first piece is here", SSC_RANGE(0, 0x1p48), SSC_SUM) \
    X(INTEGER, usual_operation_calls, "", SSC_RANGE(0, 0x1p48), SSC_SUM) \
    X(COUNT, calls, "pieces of device work, or else host operators", SSC_SUM) \
    X(DURATION, total_ns, "", SSC_SUM) \
    X(COUNT, usual_calls, "those in the summed steps", SSC_SUM) \
    X(DURATION, usual_ns, "", SSC_SUM)
SSC_TABLE(path_work);

/* Kernels in the summed steps that other code would not need. */
#define ssc_path_waste_columns(X) \
    X(REF(frames), path, "", SSC_KEY) \
    X(REF(frames), module, "", SSC_KEY) \
    X(WORD(ssc_waste_kind, ssc_waste_kinds), kind, "", SSC_KEY) \
    X(COUNT, kernels, "", SSC_SUM) \
    X(DURATION, usual_ns, "", SSC_SUM) \
    X(DURATION, needless_ns, "of that", SSC_SUM)
SSC_TABLE(path_waste);

/* Time in the summed steps in which nothing ran. */
#define ssc_path_idle_columns(X) \
    X(REF(frames), path, "that the host was in", SSC_KEY) \
    X(WORD(ssc_gap_kind, ssc_gap_kinds), kind, "as in the table idle_places", SSC_KEY) \
    X(COUNT, gaps, "that have a part here", SSC_SUM) \
    X(DURATION, usual_ns, "", SSC_SUM)
SSC_TABLE(path_idle);

/* A step that took far longer than the others of its recording. */
#define ssc_odd_step_columns(X) \
    X(INSTANT, end_ns, "of its window, which tells the step") \
    X(REF(frames), place, "where most of its excess was spent") \
    X(REF(frames), detail, "the innermost frame there that has most of it") \
    X(DURATION, excess_ns, "of that place over the same in a usual step") \
    X(DURATION, usual_ns, "the latter")
SSC_TABLE(odd_step);

#define ssc_code_columns(X) \
    X(LIST(frame), frames, "") \
    X(LIST(operation), operations, "") \
    X(LIST(path_work), work, "empty if unknown") \
    X(LIST(path_waste), waste, "") \
    X(LIST(path_idle), idle, "") \
    X(LIST(odd_step), odd_steps, "")
SSC_TABLE(code);
// clang-format on

/* Arrays over a tree have a slot for no path, and then one for each frame. */
static inline size_t ssc_slot_of(uint32_t frame)
{
    return (uint32_t)(frame + 1);
}

static inline double *ssc_new_slots(ssc_arena *arena, const ssc_frame_list *frames)
{
    return SSC_NEW(arena, double, frames->count + 1);
}

/* From each frame's own values, the same with all that is under it. */
double *ssc_sum_upwards(ssc_arena *arena, const ssc_frame_list *frames, const double *own);

/* Whether Python itself or a well-known library made it. */
bool ssc_is_library(const ssc_frame *frame);

static inline bool ssc_is_users_function(const ssc_frame *frame)
{
    return frame->kind == SSC_FRAME_FUNCTION && !ssc_is_library(frame);
}

/* A piece of code to which some time is put down. */
typedef struct {
    uint32_t frame, detail; /* as in ssc_odd_step */
    double ns;
} ssc_place_cost;
#define SSC_NO_PLACE ((ssc_place_cost){SSC_NONE, SSC_NONE, 0})
typedef SSC_VEC(ssc_place_cost) ssc_place_costs;

/* The costliest first. It also sorts rows that begin with one. */
int ssc_compare_place_costs(const void *a, const void *b);

/* Divides `own_ns` among places, the costliest first. `base_ns` is what each frame is there for:
 * its work, or its time in a usual step or on a usual rank. */
ssc_place_costs ssc_find_places(ssc_arena *arena, const ssc_frame_list *frames,
                                const double *own_ns, const double *base_ns);
/* The one place that has most of `own_ns`; its frame is SSC_NONE if the time is spread. */
ssc_place_cost ssc_main_place(ssc_arena *arena, const ssc_frame_list *frames, const double *own_ns,
                              const double *base_ns);

#endif
