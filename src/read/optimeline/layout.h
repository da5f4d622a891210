/* The sizes of the job behind an operation-level timeline. */
#ifndef SSC_READ_OPTIMELINE_LAYOUT_H
#define SSC_READ_OPTIMELINE_LAYOUT_H

#include "read/reader.h"

typedef struct {
    int64_t dp, pp, tp;
    int64_t dsp; /* sequence-parallel ranks behind each worker; thread names do not show them */
    int64_t vpp; /* model chunks on each stage */
} ssc_op_layout;

static inline int64_t ssc_op_layout_world(const ssc_op_layout *layout)
{
    return ssc_multiply_capped(ssc_multiply_capped(layout->dp, layout->pp),
                               ssc_multiply_capped(layout->tp, layout->dsp));
}

/* `layout` holds the least sizes that the timeline shows. Replaces them with those of the
 * meta-*.yaml that belongs to it, if there is one. A file that cannot be used is a warning. */
bool ssc_op_layout_from_yaml(ssc_reading *reading, ssc_op_layout *layout);

#endif
