/* What the files that read PyTorch's traces share. */
#ifndef SSC_READ_KINETO_KINETO_H
#define SSC_READ_KINETO_KINETO_H

#include "io/json/json.h"
#include "read/reader.h"
#include "trace/capture.h"

/* What PyTorch records of process groups and collectives. */

/* Reads the top-level `distributedInfo`. */
void ssc_kineto_distributed_info(ssc_capture *capture, ssc_json *json, const ssc_json_node *info);

/* Reads the args of record_param_comms, or of the kernel that they were copied to. Returns a value
 * for ssc_span.comm. */
uint32_t ssc_kineto_collective(ssc_capture *capture, ssc_json *json, const ssc_json_node *args);

/* The same from the recorded inputs of a gloo:*, nccl:* or c10d::* event, which has no such args.
 */
uint32_t ssc_kineto_host_collective(ssc_capture *capture, ssc_str name, const ssc_json_node *args);

/* Traces that a tool has merged from those of several ranks. */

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
