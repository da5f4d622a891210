/* Profiles of the XLA family: JAX, TensorFlow and PyTorch/XLA. One file is one host's threads and
 * all its devices. The two containers, XPlane and JAX's JSON, turn their records into the events
 * below; what the events mean is decided here.
 *
 * A container gives the host's events first, thread by thread. Then it gives each device in turn,
 * which becomes a capture with a copy of what matters of the host. */
#ifndef SSC_READ_XLA_H
#define SSC_READ_XLA_H

#include "read/reader.h"
#include "read/xla/hlo.h"

typedef enum { SSC_XLA_OTHER, SSC_XLA_CPU, SSC_XLA_GPU, SSC_XLA_TPU } ssc_xla_hardware;

/* A device's lines, in the order in which they must be given. */
typedef enum {
    SSC_XLA_STEPS,
    SSC_XLA_MODULES,
    SSC_XLA_OPS,
    SSC_XLA_ASYNC_OPS,
    SSC_XLA_STREAM,
    SSC_XLA_DERIVED, /* repeats the time of other lines */
} ssc_xla_line;

/* The stats that matter. Numbers come first. */
typedef enum {
    SSC_XLA_CORRELATION,
    SSC_XLA_PROGRAM,
    SSC_XLA_RUN,
    SSC_XLA_ORDINAL,
    SSC_XLA_STEP_NUMBER,
    SSC_XLA_IS_ROOT,
    SSC_XLA_ID,
    SSC_XLA_PARENT_ID,
    SSC_XLA_PARALLELISM,
    SSC_XLA_BUFFER_LIMIT,
    SSC_XLA_PRODUCER_TYPE,
    SSC_XLA_PRODUCER,
    SSC_XLA_CONSUMER_TYPE,
    SSC_XLA_CONSUMER,
    SSC_XLA_FLOPS,
    SSC_XLA_BYTES,
    SSC_XLA_ADDRESS,
    SSC_XLA_BLOCK_BYTES,
    SSC_XLA_ALLOCATED,
    SSC_XLA_RESERVED,
    SSC_XLA_AVAILABLE,
    SSC_XLA_ALLOCATOR_INDEX,
    SSC_XLA_COPY_DETAILS, /* of these two, only whether they are there */
    SSC_XLA_STEP_NAME,
    SSC_XLA_FIRST_TEXT,
    SSC_XLA_HLO_OP = SSC_XLA_FIRST_TEXT,
    SSC_XLA_HLO_MODULE,
    SSC_XLA_CATEGORY,
    SSC_XLA_JAX_OP,
    SSC_XLA_TF_OP,
    SSC_XLA_SOURCE,
    SSC_XLA_GRAPH_TYPE,
    SSC_XLA_FUNCTION_CALL,
    SSC_XLA_AUTOTUNE,
    SSC_XLA_ALLOCATOR,
    SSC_XLA_SHAPE,
    SSC_XLA_STAT_COUNT,
} ssc_xla_stat;

/* Names and texts are numbers in ssc_xla.names, where 0 is the empty text. */
typedef struct {
    ssc_interval time;
    ssc_name name, short_name;
    uint64_t present; /* a bit for each stat */
    int64_t stats[SSC_XLA_STAT_COUNT];
} ssc_xla_event;

static inline bool ssc_xla_has(const ssc_xla_event *event, ssc_xla_stat stat)
{
    return event->present >> stat & 1;
}

static inline void ssc_xla_set(ssc_xla_event *event, ssc_xla_stat stat, int64_t value)
{
    event->present |= UINT64_C(1) << stat;
    event->stats[stat] = value;
}

static inline int64_t ssc_xla_number(const ssc_xla_event *event, ssc_xla_stat stat)
{
    return ssc_xla_has(event, stat) ? event->stats[stat] : SSC_UNKNOWN;
}

static inline ssc_name ssc_xla_text(const ssc_xla_event *event, ssc_xla_stat stat)
{
    return ssc_xla_has(event, stat) ? (ssc_name)event->stats[stat] : 0;
}

typedef struct ssc_xla_host ssc_xla_host;
typedef struct ssc_xla_device ssc_xla_device;

/* An instruction of one program, described once. */
typedef struct {
    ssc_hlo_op hlo;
    int64_t program_id;
    ssc_name name;
} ssc_xla_op;

typedef struct {
    ssc_reading *reading;
    ssc_arena *arena;
    ssc_names names;
    ssc_hlo_programs programs;

    /* Set by the container before it gives events. */
    ssc_identity who;
    int64_t base_ns;
    ssc_xla_hardware hardware; /* of the devices that have work */
    int64_t device_count;      /* with or without work */
    int64_t busy_device_count;
    bool may_lack_devices; /* part of the file is lost */
    /* And as it goes. */
    int64_t unusable_times;
    bool is_cut;

    ssc_xla_host *host;
    int64_t finished_count;
    SSC_VEC(ssc_xla_device *) copiers; /* only copy, so they wait for another device's steps */
    ssc_markers lent_steps;
    const char *lent_origin;
    ssc_names op_keys;
    SSC_VEC(ssc_xla_op) ops;
    ssc_traced_stages tf_data_roots;
    SSC_VEC(struct ssc_xla_allocation) allocations; /* that no rank has taken yet */
} ssc_xla;

/* ---- For containers ---- */

/* `suffix` is where the container's part of a file name begins. */
ssc_xla *ssc_xla_new(ssc_reading *reading, const char *format, const char *suffix);

/* SSC_XLA_STAT_COUNT for one that does not matter. */
ssc_xla_stat ssc_xla_stat_named(ssc_str name);
/* From "/host:CPU" or "/device:TPU:3". */
ssc_xla_hardware ssc_xla_plane_named(ssc_str name, int64_t *ordinal);
ssc_xla_line ssc_xla_line_named(ssc_xla_hardware hardware, ssc_str name);

static inline ssc_str ssc_xla_str(const ssc_xla *xla, ssc_name name)
{
    return xla->names.entries.at[name].key;
}

void ssc_xla_begin_thread(ssc_xla *xla, int64_t id, ssc_str name);
void ssc_xla_add_host_event(ssc_xla *xla, const ssc_xla_event *event);
/* If no device has work, this also digests the host as the rank or ranks. */
SSC_CHECKED ssc_status ssc_xla_finish_host(ssc_xla *xla, ssc_error *error);

/* `global_id` is the device's number in the whole job, or SSC_UNKNOWN. */
ssc_xla_device *ssc_xla_begin_device(ssc_xla *xla, int64_t ordinal, int64_t global_id,
                                     const char *model);
/* `event_count` says roughly how many events to expect, on this line or on the whole device. */
void ssc_xla_begin_line(ssc_xla_device *device, ssc_xla_line line, int64_t id, size_t event_count);
void ssc_xla_add_device_event(ssc_xla_device *device, const ssc_xla_event *event);
void ssc_xla_finish_device(ssc_xla_device *device);
/* After the last device. */
void ssc_xla_finish_devices(ssc_xla *xla);

#endif
