/* What the names in XLA's metrics reports mean. */
#ifndef SSC_READ_METRICS_NAMES_H
#define SSC_READ_METRICS_NAMES_H

#include "digest/metrics.h"

#define SSC_XRT_PREFIX "/tensorflow/xrt/"

ssc_metric_role ssc_role_of_metric(const char *name);
ssc_metric_role ssc_role_of_counter(const char *name);

/* As the client prints a server's metric: XrtCompile for /tensorflow/xrt/ops/compile. */
const char *ssc_short_metric_name(const char *name);

/* Takes the worker off a name such as XrtCompile.tpu_worker.1. Empty if it has none. */
ssc_str ssc_take_server_name(ssc_str *name);

#endif
