/* Traces that a tool has merged from those of several ranks. */
#ifndef SSC_READ_KINETO_MERGED_H
#define SSC_READ_KINETO_MERGED_H

#include "read/reader.h"

/* What a trace calls a process: one of the host, or a device. */
typedef struct {
    const char *pid;
    int64_t id;            /* the pid as a number; of a device, its index */
    bool is_device, works; /* the second: it launches work, or marks steps */
    const char *device;    /* of a device: its name, or NULL */
} ssc_trace_process;

typedef struct {
    SSC_VEC(ssc_trace_process) all;
    SSC_VEC(uint32_t) of_track;
} ssc_trace_processes;

/* Finishes the capture: as it is, or as one for each process that works, if there are several. */
SSC_CHECKED ssc_status ssc_finish_kineto(ssc_reading *reading, ssc_capture *capture,
                                         const ssc_trace_processes *processes, ssc_error *error);

#endif
