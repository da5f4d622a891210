/* Whose line of a log it is, by what launchers and loggers put before the text. */
#ifndef SSC_READ_METRICS_PREFIX_H
#define SSC_READ_METRICS_PREFIX_H

#include "base/text.h"

typedef struct {
    char name[128]; /* not terminated */
    size_t size;    /* 0 if the prefix names nobody */
    int64_t rank;   /* or SSC_UNKNOWN */
    bool is_local;  /* as in ssc_metric_series */
} ssc_speaker;

void ssc_find_speaker(ssc_str prefix, ssc_speaker *speaker);
/* For a worker that gives its own name. */
void ssc_name_speaker(ssc_str name, ssc_speaker *speaker);

#endif
