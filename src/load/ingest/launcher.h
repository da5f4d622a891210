/* Which of several processes this is, as a launcher tells it in the environment. */
#ifndef SSC_LOAD_INGEST_LAUNCHER_H
#define SSC_LOAD_INGEST_LAUNCHER_H

#include "base/text.h"

typedef struct {
    int64_t index, count;
} ssc_place;

bool ssc_is_place(ssc_place place);

typedef struct {
    ssc_place in_job;
    ssc_place on_node; /* its count is 0 if unknown */
} ssc_launch;

/* From mpirun's or srun's variables. A process that neither started is 0 of 1. */
SSC_CHECKED ssc_status ssc_find_launch(ssc_launch *launch, ssc_error *error);

#endif
