/* The few things that an event can be, whatever wrote it. */
#ifndef SSC_RULES_VOCABULARY_H
#define SSC_RULES_VOCABULARY_H

#include "base/text.h"

typedef enum {
    SSC_ROLE_COMPUTE, /* a kernel or a host operator */
    SSC_ROLE_COMM,    /* communication itself, waiting for peers included */
    SSC_ROLE_COPY,    /* a copy or fill on the device */
    SSC_ROLE_LABEL,   /* no work: an annotation, or a call or device record that does nothing */
    /* The rest are on the host. */
    SSC_ROLE_BACKWARD,    /* compute, and a sign of training */
    SSC_ROLE_INPUT,       /* the step waits for a batch */
    SSC_ROLE_COMPILE,     /* compiling or tracing a program */
    SSC_ROLE_WAIT,        /* waits for communication, but for the operators inside it */
    SSC_ROLE_SYNC,        /* waits for the device */
    SSC_ROLE_LAUNCH,      /* a call that must give device work */
    SSC_ROLE_COMM_LAUNCH, /* starts communication, and may describe it */
    SSC_ROLE_STEP,        /* marks a step */
    SSC_ROLE_OPTIMIZER,   /* ends a step where none is marked */
    SSC_ROLE_COUNT,
} ssc_role;

typedef enum {
    SSC_AXIS_UNKNOWN,
    SSC_AXIS_DP,
    SSC_AXIS_TP,
    SSC_AXIS_PP,
    SSC_AXIS_CP,
    SSC_AXIS_EP,
    SSC_AXIS_COUNT,
} ssc_axis;

typedef enum {
    SSC_OP_UNKNOWN,
    SSC_OP_ALL_REDUCE,
    SSC_OP_ALL_GATHER,
    SSC_OP_REDUCE_SCATTER,
    SSC_OP_ALL_TO_ALL,
    SSC_OP_BARRIER,
    SSC_OP_BROADCAST,
    SSC_OP_REDUCE,
    SSC_OP_GATHER,
    SSC_OP_SCATTER,
    SSC_OP_SEND_RECV, /* both at once, or a kernel that does not say which */
    SSC_OP_SEND,
    SSC_OP_RECV,
    SSC_OP_COUNT,
} ssc_op;

typedef enum {
    SSC_PHASE_UNSTATED,
    SSC_PHASE_TRAIN,
    SSC_PHASE_EVAL,
    SSC_PHASE_PREDICT,
    SSC_PHASE_GLOBAL,
    SSC_PHASE_COUNT,
} ssc_phase;

/* As tables and rule files spell them; NULL for the unknown one. */
extern const char *const ssc_role_names[SSC_ROLE_COUNT];
extern const char *const ssc_axis_names[SSC_AXIS_COUNT];
extern const char *const ssc_op_names[SSC_OP_COUNT];
extern const char *const ssc_phase_names[SSC_PHASE_COUNT];
/* "DP", as sentences spell it. */
extern const char *const ssc_axis_titles[SSC_AXIS_COUNT];

/* The operation that a name mentions, in any spelling: "_allgather_base", "hcom_allReduce__1". */
ssc_op ssc_op_in_name(ssc_str name);

/* Takes the next word off a name: "train" and then "Step" off "trainStep_7". Empty at the end. */
ssc_str ssc_take_name_part(ssc_str *name);
/* Whatever its case. */
bool ssc_is_word(ssc_str word, const char *lower_case);
/* SSC_PHASE_UNSTATED for most. */
ssc_phase ssc_phase_of_word(ssc_str word);
ssc_phase ssc_phase_in_name(const char *name);

static inline bool ssc_only_infers(ssc_phase phase)
{
    return phase == SSC_PHASE_EVAL || phase == SSC_PHASE_PREDICT;
}

static inline bool ssc_op_is_one_way(ssc_op op)
{
    return op == SSC_OP_SEND || op == SSC_OP_RECV;
}

static inline bool ssc_op_is_point_to_point(ssc_op op)
{
    return ssc_op_is_one_way(op) || op == SSC_OP_SEND_RECV;
}

#endif
