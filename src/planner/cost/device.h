/* Accelerators and the links between them. */
#ifndef SSC_PLANNER_COST_DEVICE_H
#define SSC_PLANNER_COST_DEVICE_H

#include "base/text.h"

typedef struct {
    const char *name;
    /* Dense peaks; 0 where the device lacks the format, or its rate is unknown. */
    double peak_tflops, fp8_tflops, fp4_tflops, tf32_tflops, fp32_tflops;
    double matmul_tflops; /* what 16-bit multiplications sustain at best; 0 if unknown */
    double memory_gib, memory_gb_per_s;
    /* One way and for each device: inside a node, and between nodes. */
    double link_gb_per_s, network_gb_per_s;
    double gpus_per_node;
    /* Without either, a node has a switch. In a mesh each pair has its share of the links; in a
     * torus the rate is that of one axis, which wraps round if it is `torus_side` long. */
    double mesh_ranks, torus_axes, torus_side;
} ssc_device;

/* `name` is a built-in device, spelled as people or drivers do, or a file that ends in .json. */
SSC_CHECKED ssc_status ssc_find_device(ssc_arena *arena, const char *name, ssc_device *device,
                                       ssc_error *error);

/* By the name that a driver gives it; NULL if it is not built in. */
const ssc_device *ssc_recognise_device(ssc_arena *arena, const char *name);

static inline bool ssc_names_a_device_file(const char *name)
{
    return ssc_glob("*.json", name);
}

#endif
