#ifndef SSC_API_RUN_H
#define SSC_API_RUN_H

#include "command/command.h"

/* A finished task, in the task's own arena. */
struct ssc_run {
    ssc_task task;
    atomic_size_t holder_count; /* the caller, and each diff that was made of it */
};

#endif
