/* Finds the steps that every host recorded, from overlap in time alone. The method is in
 * docs/method.md. It is indifferent to the unit of time. */
#ifndef SSC_JOIN_STEPS_ALIGN_H
#define SSC_JOIN_STEPS_ALIGN_H

#include "base/arena.h"

/* A step with end <= begin keeps its index and overlaps nothing. */
typedef struct {
    uint64_t begin, end;
    bool opens_window; /* steps before it may be missing, so it gets a shift of its own */
} ssc_align_span;

typedef struct {
    const ssc_align_span *steps;
    size_t step_count;
    uint64_t extent; /* the host with the least is the chief */

    /* Results. */
    bool overlaps;    /* with the chief, at some offset */
    uint32_t *shared; /* if the status is ok: its index of each step that all have */
} ssc_align_host;

typedef enum {
    SSC_ALIGNED,
    SSC_NO_STEPS,
    SSC_HOST_WITHOUT_STEPS,
    SSC_NO_OVERLAP,
    SSC_EMPTY_INTERSECTION,
} ssc_align_status;

extern const char *const ssc_align_status_names[SSC_EMPTY_INTERSECTION + 1];

typedef struct {
    ssc_align_status status;
    uint32_t chief; /* in the hosts; or SSC_NONE */
    uint32_t step_count, steps_dropped;
} ssc_alignment;

/* From the first begin to the last end. */
uint64_t ssc_align_extent(const ssc_align_host *host);

/* Hosts come in ascending order of id, which breaks ties. */
ssc_alignment ssc_align(ssc_arena *arena, ssc_align_host *hosts, size_t host_count,
                        uint32_t max_steps);

#endif
