/* Between the files that read MindData's profile of one device. */
#ifndef SSC_READ_MINDDATA_H
#define SSC_READ_MINDDATA_H

#include "digest/input.h"
#include "io/text/lines.h"

/* One file. Warnings about it go to the pipeline's notes. */
typedef struct {
    const char *path;
    ssc_lines *lines;
    ssc_arena *scratch;
    ssc_arena *arena; /* holds the pipeline */
    ssc_input_pipeline *pipeline;
} ssc_minddata_file;

/* Each adds to the pipeline, and the ops must come first. */
SSC_CHECKED ssc_status ssc_minddata_ops(const ssc_minddata_file *file, ssc_error *error);
SSC_CHECKED ssc_status ssc_minddata_cpu(const ssc_minddata_file *file, ssc_error *error);
SSC_CHECKED ssc_status ssc_minddata_device_trace(const ssc_minddata_file *file, ssc_error *error);
SSC_CHECKED ssc_status ssc_minddata_iterator_trace(const ssc_minddata_file *file, ssc_error *error);

#endif
