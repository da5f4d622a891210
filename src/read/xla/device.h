/* Between xla_device.c and xla_tpu.c. */
#ifndef SSC_READ_XLA_DEVICE_H
#define SSC_READ_XLA_DEVICE_H

#include "read/xla/parts.h"
#include "trace/fold.h"

struct ssc_xla_device {
    ssc_xla_rank rank;
    ssc_xla_repeats repeats;
    ssc_xla_line line;
    uint32_t track;
    bool folds;
    ssc_folding folding;
    ssc_map launches; /* the host's correlation ids, while kernels are folded */
    int64_t first_launch;

    /* The rest is a TPU's. */
    ssc_spans modules; /* a module's link is its index */
    size_t module;     /* the latest to hold an op */
    int64_t first_op_ns;
    ssc_span container; /* held back until the next op shows whether it has any inside */
    bool holds_container;
    ssc_interval previous_op;
    ssc_spans paired;      /* asynchronous collectives, as the core starts and finishes them */
    ssc_map start_of_name; /* in `paired` */
    ssc_spans in_flight;   /* the same, as their own line has them */
};

/* On the current line, with no link or launcher. `name` is one of the file's. */
ssc_span ssc_xla_span_of(ssc_xla_device *device, const ssc_xla_event *event, ssc_name name,
                         ssc_role role);
ssc_name ssc_xla_launcher_of(ssc_xla_device *device, const ssc_xla_event *event);
void ssc_xla_add_work(ssc_xla_device *device, ssc_span work);

void ssc_tpu_add_module(ssc_xla_device *device, const ssc_xla_event *event);
void ssc_tpu_add_op(ssc_xla_device *device, const ssc_xla_event *event);
void ssc_tpu_add_async_op(ssc_xla_device *device, const ssc_xla_event *event);
/* These two do nothing on a GPU. */
void ssc_tpu_end_line(ssc_xla_device *device);
void ssc_tpu_finish(ssc_xla_device *device);

#endif
