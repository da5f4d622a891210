/* System load, and the framework events recorded with it. Times are Unix times. */
#ifndef SSC_DIGEST_SYSTEM_H
#define SSC_DIGEST_SYSTEM_H

#include "base/intervals.h"
#include "base/names.h"

/* ---- Load ---- */

typedef enum {
    /* In percent. */
    SSC_MEASURE_CPU,
    SSC_MEASURE_IO_WAIT,
    SSC_MEASURE_GPU,
    SSC_MEASURE_GPU_MEMORY,
    SSC_MEASURE_MEMORY,
    /* In bytes a second. */
    SSC_MEASURE_DISK_READ,
    SSC_MEASURE_DISK_WRITE,
    SSC_MEASURE_NETWORK_IN,
    SSC_MEASURE_NETWORK_OUT,

    SSC_MEASURE_OTHER,
    SSC_MEASURE_COUNT,
} ssc_load_measure;

enum { SSC_PERCENT_MEASURES = SSC_MEASURE_DISK_READ };

/* What is sampled, in the file's words. Only the node is never NULL. */
typedef struct {
    const char *node, *type, *dimension, *name;
    ssc_load_measure measure;
    bool is_pooled; /* the name is that of one core or device among several alike */
} ssc_gauge;

typedef struct {
    int64_t time_ns;
    double value;
} ssc_load_sample;
typedef SSC_VEC(ssc_load_sample) ssc_load_samples;

/* One file's samples of one gauge. They stay where they were read, since a copy of all samples
 * would double the memory needed. */
typedef struct {
    ssc_gauge gauge;
    const char *source;
    const ssc_load_sample *at;
    size_t count;      /* at least 1 */
    ssc_interval time; /* from the earliest to the latest */
} ssc_load_piece;

/* All pieces of one gauge. */
typedef struct {
    const ssc_gauge *gauge;
    const ssc_load_piece *at;
    size_t count, sample_count;
} ssc_load_series;

/* Neighbouring series. */
typedef struct {
    const ssc_load_series *at;
    size_t count;
} ssc_series_range;

/* Replaces the contents of `samples` with the series', in order of time. */
void ssc_series_in_order(ssc_arena *arena, const ssc_load_series *series,
                         ssc_load_samples *samples);

/* ---- Framework events ---- */

typedef enum {
    SSC_EVENT_OTHER,
    SSC_EVENT_STEP,
    SSC_EVENT_LOADER_START,  /* a data loader's iterator is made */
    SSC_EVENT_LOADER_WORKER, /* the life of one of its processes */
    SSC_EVENT_LOADER_NEXT,   /* it is asked for a batch */
} ssc_event_role;

typedef enum { SSC_WHOLE_EVENT, SSC_EVENT_BEGINS, SSC_EVENT_ENDS } ssc_event_edge;

/* Any may be SSC_UNKNOWN. */
typedef struct {
    int64_t process_id, worker_id, worker_count, pins_memory;
} ssc_loader_details;

typedef struct {
    ssc_interval time;                /* of an edge, an instant */
    int64_t number;                   /* of its step; or SSC_UNKNOWN */
    int64_t track;                    /* edges pair within one */
    const ssc_loader_details *loader; /* there if the role is a loader's */
    ssc_name name, category;          /* an end's name, unless SSC_NONE, replaces its beginning's */
    uint8_t edge;                     /* ssc_event_edge */
    uint8_t role;                     /* ssc_event_role */
    uint8_t phase;                    /* of a step: ssc_phase */

    /* Set by the join. */
    uint32_t worker;
    uint32_t step; /* or SSC_NONE */
} ssc_framework_event;
typedef SSC_VEC(ssc_framework_event) ssc_framework_events;

/* A process that records events. */
typedef struct {
    const char *name;
    const char *host; /* or NULL */
    int64_t number;   /* its rank or its process id, the files do not say which; or SSC_UNKNOWN */
    const char *source;
    int64_t rank; /* set by the join; SSC_UNKNOWN unless it is one of the job's */
} ssc_framework_worker;

/* One file's events, in its order. */
typedef struct {
    ssc_framework_worker worker;
    const char *writer; /* tells apart the worker's sequences of files */
    ssc_names names;    /* whose arena also holds the events, and is freed by the join */
    ssc_framework_events events;
} ssc_event_log;

/* A step over all workers. */
typedef struct {
    ssc_interval time;
    int64_t number; /* or SSC_UNKNOWN */
    uint8_t phase;  /* ssc_phase */
} ssc_framework_step;
typedef SSC_VEC(ssc_framework_step) ssc_framework_steps;

/* ---- Both ---- */

/* All zeros is none. */
typedef struct {
    const char *format; /* a literal, as users know it; NULL if there are no facts */
    SSC_VEC(ssc_load_piece) pieces;
    SSC_VEC(ssc_event_log) logs; /* emptied by the join */

    /* Made by the join. */
    SSC_VEC(ssc_load_series) series; /* by node, type, dimension and name */
    SSC_VEC(ssc_series_range) nodes;
    ssc_interval sampled; /* from the first sample to the last; or SSC_NO_TIME */

    ssc_names names;
    SSC_VEC(ssc_framework_worker) workers; /* by name */
    ssc_framework_events events;           /* whole and distinct, in order of time */
    ssc_framework_steps steps;             /* in order of time */
    /* An event's `step` counts `steps`, and then the numbers that no step event has. */
    uint32_t step_key_count;
    bool gives_ranks; /* the job's ranks are these workers */
} ssc_system_facts;

/* Adds `part`, whose memory lives as long as `arena`. */
void ssc_system_merge(ssc_arena *arena, ssc_system_facts *whole, const ssc_system_facts *part);

#endif
