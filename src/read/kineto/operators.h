/* The arguments that PyTorch records for an operator, and the costs that follow from them. */
#ifndef SSC_READ_KINETO_OPERATORS_H
#define SSC_READ_KINETO_OPERATORS_H

#include "trace/capture.h"

enum { SSC_MOST_DIMS = 8, SSC_MOST_ARGUMENTS = 32 };

/* Four JSON arrays that follow the operator's schema, as written. Old files lack the last two. */
typedef struct {
    ssc_str dims, types, values, strides;
} ssc_recorded_arguments;

typedef struct {
    size_t rank;
    double dims[SSC_MOST_DIMS], strides[SSC_MOST_DIMS]; /* the latter NAN if not recorded */
    double elements;                                    /* 0 unless it is a tensor, or a list */
    double width_bytes; /* of an element; 0 in a list, and NAN if the type is unknown */
    bool is_list;
    ssc_dtype dtype;
    ssc_str value; /* "True", "[2, 2]"; empty if not recorded */
} ssc_argument;

/* Those past the count are all zeros. */
typedef struct {
    ssc_argument at[SSC_MOST_ARGUMENTS];
    size_t count;
} ssc_arguments;

void ssc_parse_arguments(ssc_recorded_arguments recorded, ssc_arguments *arguments);
/* Of the tensors: "[8944,1024] [1024,2816]". NULL if there are none. */
const char *ssc_say_shapes(ssc_arena *arena, const ssc_arguments *arguments);

/* SSC_NONE if the operator has none. */
uint32_t ssc_find_formula(ssc_str name);
/* Leaves the operation's name to the caller. */
ssc_signature ssc_apply_formula(uint32_t number, const ssc_arguments *arguments);

#endif
