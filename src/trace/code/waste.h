/* Finds the kernels that other code would not need, from the order in which they run. */
#ifndef SSC_TRACE_CODE_WASTE_H
#define SSC_TRACE_CODE_WASTE_H

#include "trace/code/stacks.h"

typedef struct ssc_waste_sweep ssc_waste_sweep;
ssc_waste_sweep *ssc_waste_sweep_new(const ssc_frame_tree *tree, ssc_arena *arena);

/* Takes the device's work in order of time. */
void ssc_sweep_waste(ssc_waste_sweep *self, const ssc_span *work, ssc_code_position at,
                     ssc_kernel_class class);
void ssc_finish_waste(ssc_waste_sweep *self);

#endif
