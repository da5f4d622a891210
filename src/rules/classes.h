/* What kind of arithmetic a kernel does. */
#ifndef SSC_RULES_CLASSES_H
#define SSC_RULES_CLASSES_H

#include "rules/vocabulary.h"

// clang-format off
typedef enum {
    SSC_CLASS_OTHER, SSC_CLASS_GEMM, SSC_CLASS_CONVOLUTION, SSC_CLASS_ATTENTION, SSC_CLASS_NORM,
    SSC_CLASS_SOFTMAX, SSC_CLASS_ELEMENTWISE, SSC_CLASS_REDUCTION, SSC_CLASS_EMBEDDING,
    SSC_CLASS_MOVEMENT, SSC_CLASS_COMPILED, SSC_CLASS_COMMUNICATION, SSC_CLASS_COUNT,
} ssc_kernel_class;
static const char *const ssc_class_names[SSC_CLASS_COUNT] = {
    "other", "gemm", "convolution", "attention", "norm", "softmax", "elementwise", "reduction",
    "embedding", "movement", "compiled", "communication"};
// clang-format on

static inline bool ssc_is_matrix_class(ssc_kernel_class class)
{
    return class == SSC_CLASS_GEMM || class == SSC_CLASS_CONVOLUTION ||
           class == SSC_CLASS_ATTENTION;
}

/* Either name, of the operator or of the kernel, may be NULL. */
ssc_kernel_class ssc_class_of(ssc_arena *scratch, ssc_role role, const char *op,
                              const char *kernel);

#endif
