/* What the watchdogs of process groups print when a call times out, wherever it lies in a log. */
#ifndef SSC_READ_FLIGHT_WATCHDOG_H
#define SSC_READ_FLIGHT_WATCHDOG_H

#include "read/reader.h"

/* Start it as {reading}. Each rank that is heard gets a record among the reading's facts. */
typedef struct {
    ssc_reading *reading;
    ssc_map record_of_rank;
    int64_t latest_ns, timeout_ns; /* the former within the year */
    int64_t highest_rank;
    uint32_t tracing; /* the record whose stack is being printed, plus one */
} ssc_watchdog;

/* A preview for ssc_lines, whose context is the ssc_watchdog. */
void ssc_hear_watchdog(void *context, ssc_str lines);

#endif
