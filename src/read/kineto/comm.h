/* What PyTorch records of process groups and collectives. */
#ifndef SSC_READ_KINETO_COMM_H
#define SSC_READ_KINETO_COMM_H

#include "io/json/json.h"
#include "trace/capture.h"

/* Reads the top-level `distributedInfo`. */
void ssc_kineto_distributed_info(ssc_capture *capture, ssc_json *json, const ssc_json_node *info);

/* Reads the args of record_param_comms, or of the kernel that they were copied to. Returns a value
 * for ssc_span.comm. */
uint32_t ssc_kineto_collective(ssc_capture *capture, ssc_json *json, const ssc_json_node *args);

/* The same from the recorded inputs of a gloo:*, nccl:* or c10d::* event, which has no such args.
 */
uint32_t ssc_kineto_host_collective(ssc_capture *capture, ssc_str name, const ssc_json_node *args);

#endif
