/* Between the files that analyse memory. */
#ifndef SSC_ANALYSIS_MEMORY_H
#define SSC_ANALYSIS_MEMORY_H

#include "analysis/analysis.h"

typedef struct {
    int64_t rank;
    const ssc_allocator *allocator;
    int64_t capacity_bytes; /* or SSC_UNKNOWN */
    int64_t leak_bytes;     /* in each step; 0 if it is under the threshold */
} ssc_device_memory;
/* The fullest first, and the hosts last. */
typedef SSC_VEC(ssc_device_memory) ssc_device_memories;

/* What holders with one name have together. */
typedef struct {
    const char *name;
    double bytes, blocks;
    const ssc_holder *largest, *second; /* the latter has another detail; or NULL */
} ssc_holding;
typedef SSC_VEC(ssc_holding) ssc_holdings;

typedef enum { SSC_BY_SITE, SSC_BY_ROLE, SSC_BY_MODULE } ssc_holder_key;
/* The largest first. */
ssc_holdings ssc_sum_holders(ssc_arena *arena, const ssc_holder_list *holders, ssc_holder_key key);

/* "rank 3", "device 1 of rank 0", "the host of rank 2"; as short as tells it from the others. */
const char *ssc_say_whose(ssc_arena *arena, const ssc_device_memories *all,
                          const ssc_device_memory *own);

void ssc_find_memory_faults(ssc_analysis *analysis, const ssc_device_memories *all);
void ssc_chart_memory(const ssc_analysis *analysis, const ssc_device_memories *all,
                      const ssc_device_memory *own);

#endif
