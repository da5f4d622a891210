/* System load, and the framework events recorded with it. Times are Unix times. */
#ifndef SSC_DIGEST_SYSTEM_H
#define SSC_DIGEST_SYSTEM_H

#include "base/names.h"
#include "base/schema.h"
#include "rules/vocabulary.h"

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
static const char *const ssc_load_measures[SSC_MEASURE_COUNT] = {
    "cpu",       "io_wait",    "gpu",        "gpu_memory",  "memory",
    "disk_read", "disk_write", "network_in", "network_out", "other"};

enum { SSC_PERCENT_MEASURES = SSC_MEASURE_DISK_READ };

// clang-format off
/* What is sampled, in the file's words. */
#define ssc_gauge_columns(X) \
    X(TEXT, node, "", SSC_NEVER_NULL) \
    X(TEXT, type, "") \
    X(TEXT, dimension, "") \
    X(TEXT, name, "") \
    X(WORD(ssc_load_measure, ssc_load_measures), measure, "") \
    X(FLAG, is_pooled, "the name is that of one core or device among several alike")
SSC_TABLE(gauge);

#define ssc_load_sample_columns(X) \
    X(INSTANT, time_ns, "") \
    X(REAL, value, "", SSC_NEVER_NULL)
SSC_TABLE(load_sample);

/* One file's samples of one gauge. They stay where they were read, since a copy of all samples
 * would double the memory needed. */
#define ssc_load_piece_columns(X) \
    X(PART(gauge), gauge, "") \
    X(TEXT, source, "", SSC_NEVER_NULL) \
    X(VIEW(load_sample), samples, "", SSC_NEVER_NULL)
SSC_TABLE_WITH(load_piece,
    ssc_interval time; /* from the earliest to the latest; set by the join */
);
// clang-format on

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
                         ssc_load_sample_list *samples);

/* ---- Framework events ---- */

typedef enum {
    SSC_EVENT_OTHER,
    SSC_EVENT_STEP,
    SSC_EVENT_LOADER_START,  /* a data loader's iterator is made */
    SSC_EVENT_LOADER_WORKER, /* the life of one of its processes */
    SSC_EVENT_LOADER_NEXT,   /* it is asked for a batch */
} ssc_event_role;
static const char *const ssc_event_roles[] = {NULL, "step", "loader_start", "loader_worker",
                                              "loader_next"};

typedef enum { SSC_WHOLE_EVENT, SSC_EVENT_BEGINS, SSC_EVENT_ENDS } ssc_event_edge;
static const char *const ssc_event_edges[] = {"whole", "begins", "ends"};

// clang-format off
#define ssc_loader_details_columns(X) \
    X(INTEGER, process_id, "") \
    X(INTEGER, worker_id, "") \
    X(INTEGER, worker_count, "") \
    X(INTEGER, pins_memory, "")
SSC_TABLE(loader_details);

#define ssc_framework_event_columns(X) \
    X(INTERVAL, time, "of an edge, an instant", SSC_NEVER_NULL) \
    X(INTEGER, number, "of its step") \
    X(INTEGER, track, "edges pair within one") \
    X(OPTIONAL(loader_details), loader, "of a loader's event, and of any end, which may close one") \
    X(REF(names), name, "an end's, unless it is null, replaces its beginning's") \
    X(REF(names), category, "", SSC_NEVER_NULL) \
    X(WORD(uint8_t, ssc_event_edges), edge, "") \
    X(WORD(uint8_t, ssc_event_roles), role, "") \
    X(WORD(uint8_t, ssc_phase_names), phase, "of a step")
SSC_TABLE_WITH(framework_event,
    /* The join sets these in its own copy. */
    uint32_t worker;
    uint32_t step; /* or SSC_NONE */
);

/* A process that records events. */
#define ssc_framework_worker_columns(X) \
    X(TEXT, name, "", SSC_NEVER_NULL) \
    X(TEXT, host, "") \
    X(INTEGER, number, "its rank or its process id, the files do not say which") \
    X(TEXT, source, "", SSC_NEVER_NULL)
SSC_TABLE_WITH(framework_worker,
    int64_t rank; /* likewise; SSC_UNKNOWN unless it is one of the job's */
);

SSC_VALUES(event_name, TEXT, "", SSC_NEVER_NULL);

/* One file's events. */
#define ssc_event_log_columns(X) \
    X(PART(framework_worker), worker, "") \
    X(TEXT, writer, "tells apart the worker's sequences of files", SSC_NEVER_NULL) \
    X(LIST(event_name), names, "") \
    X(LIST(framework_event), events, "in the order of the file")
SSC_TABLE_WITH(event_log,
    ssc_arena *arena; /* of those two lists alone, for the join to free; or NULL */
);
// clang-format on

/* A step over all workers. */
typedef struct {
    ssc_interval time;
    int64_t number; /* or SSC_UNKNOWN */
    uint8_t phase;  /* ssc_phase */
} ssc_framework_step;
typedef SSC_VEC(ssc_framework_step) ssc_framework_steps;

/* ---- Both ---- */

// clang-format off
#define ssc_system_facts_columns(X) \
    X(TEXT, format, "as users know it; null if there are no facts") \
    X(LIST(load_piece), pieces, "") \
    X(LIST(event_log), logs, "emptied by the join")
SSC_TABLE_WITH(system_facts,
    /* Made by the join. */
    SSC_VEC(ssc_load_series) series; /* by node, type, dimension and name */
    SSC_VEC(ssc_series_range) nodes;
    ssc_interval sampled; /* from the first sample to the last; or SSC_NO_TIME */

    ssc_names names;
    SSC_VEC(ssc_framework_worker) workers; /* by name */
    ssc_framework_event_list events;           /* whole and distinct, in order of time */
    ssc_framework_steps steps;             /* in order of time */
    /* An event's `step` counts `steps`, and then the numbers that no step event has. */
    uint32_t step_key_count;
    bool gives_ranks; /* the job's ranks are these workers */
);
// clang-format on

#endif
