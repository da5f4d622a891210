/* What one call of an operator costs, by its arguments or by its compiler's word. */
#ifndef SSC_DIGEST_OPERATION_H
#define SSC_DIGEST_OPERATION_H

#include "base/schema.h"

// clang-format off
typedef enum {
    SSC_DTYPE_UNKNOWN, SSC_DTYPE_FP64, SSC_DTYPE_FP32, SSC_DTYPE_TF32, SSC_DTYPE_FP16,
    SSC_DTYPE_BF16, SSC_DTYPE_FP8, SSC_DTYPE_FP4, SSC_DTYPE_INT8, SSC_DTYPE_COUNT
} ssc_dtype;
static const char *const ssc_dtype_names[SSC_DTYPE_COUNT] = {
    NULL, "fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "fp4", "int8"};

#define SSC_MOST_COST 1e30

#define ssc_operation_columns(X) \
    X(NAME, name, "", SSC_NEVER_NULL, SSC_KEY) \
    X(NAME, shapes, "of its tensors", SSC_KEY) \
    X(WORD(ssc_dtype, ssc_dtype_names), dtype, "in which it computes", SSC_KEY) \
    X(REAL, flops, "", SSC_RANGE(0, SSC_MOST_COST), SSC_KEY) \
    X(REAL, bytes, "each input and output once", SSC_RANGE(0, SSC_MOST_COST), SSC_KEY) \
    X(FLAG, is_matrix, "a matrix product, a convolution or attention", SSC_KEY) \
    X(FLAG, is_misaligned, "a product whose rows do not start at multiples of 16 bytes", SSC_KEY) \
    X(FLAG, is_transfer, "to or from the host, or in the background: memory sets no limit", SSC_KEY)
SSC_TABLE(operation);
// clang-format on

#endif
