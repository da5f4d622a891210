/* Between the files behind xla.h. */
#ifndef SSC_READ_XLA_PARTS_H
#define SSC_READ_XLA_PARTS_H

#include "read/xla/xla.h"
#include "trace/fold.h"

/* ---- xla.c ---- */

/* The index in xla->ops of the instruction that the event runs. */
uint32_t ssc_xla_op_of(ssc_xla *xla, const ssc_xla_event *event, ssc_name name);

typedef SSC_VEC(uint32_t) ssc_xla_cache;
/* The entry at `index`, for the caller to read or set; SSC_NONE until it is set. */
static inline uint32_t *ssc_xla_cached(ssc_arena *arena, ssc_xla_cache *cache, size_t index)
{
    while (cache->count <= index)
        *SSC_PUSH(arena, *cache) = SSC_NONE;
    return &cache->at[index];
}

/* A capture in the making. */
typedef struct {
    ssc_xla *xla;
    ssc_capture *capture;
    int64_t global_id;
    ssc_xla_cache name_of_name, comm_of_op, group_of_key;
    ssc_names group_keys;
    ssc_numbers ranked_ids; /* where the file proves ranks: the device of each, rising */
} ssc_xla_rank;

/* Whether no other rank is left to finish. */
static inline bool ssc_xla_is_last_rank(const ssc_xla *xla)
{
    return xla->finished_count + 1 >= xla->busy_device_count;
}

ssc_xla_rank ssc_xla_begin_rank(ssc_xla *xla, int64_t ordinal, int64_t global_id);
/* The capture's number for one of the file's names. */
ssc_name ssc_xla_rank_name(ssc_xla_rank *rank, ssc_name name);
void ssc_xla_finish_rank(ssc_xla_rank *rank);

/* ---- xla_comm.c ---- */

/* The value for ssc_span.comm of a collective in xla->ops. */
uint32_t ssc_xla_comm(ssc_xla_rank *rank, uint32_t op);
/* Takes the rank from the device's place among all those of the job, if the programs list them. */
void ssc_xla_find_rank(ssc_xla_rank *rank);
void ssc_xla_find_default_group(ssc_xla_rank *rank);

/* ---- xla_links.c: which host event led to which, across threads ---- */

typedef struct {
    ssc_interval time;
    int64_t key;
    int64_t cause; /* the key of the innermost consumer around it; or SSC_UNKNOWN */
} ssc_xla_link;

typedef struct {
    ssc_arena *arena;
    SSC_VEC(ssc_xla_link) producers;
    SSC_VEC(ssc_xla_link) consumers; /* of the current thread */
    size_t settled_count;            /* producers of earlier threads */
} ssc_xla_links;

/* SSC_UNKNOWN if the event has no such stat. `id` is SSC_XLA_PRODUCER or SSC_XLA_CONSUMER. */
int64_t ssc_xla_link_key(const ssc_xla_event *event, ssc_xla_stat id);
void ssc_xla_links_add(ssc_xla_links *links, const ssc_xla_event *event);
void ssc_xla_links_end_thread(ssc_xla_links *links);
void ssc_xla_links_finish(ssc_xla_links *links);
/* From the start of the first event in the chain to the end of the last; or SSC_NO_TIME. */
ssc_interval ssc_xla_launch_of(const ssc_xla_links *links, const ssc_xla_event *consumer);

/* ---- xla_steps.c ---- */

/* Finds the program that repeats, from the work that it does. Start it with ssc_xla_repeats_new().
 */
typedef struct {
    int64_t calls, total_ns, first_ns;
    uint32_t program;
    bool came_first;
} ssc_xla_piece;

typedef struct {
    ssc_arena *arena;
    ssc_names program_keys, piece_keys;
    SSC_VEC(ssc_name) program_names;
    SSC_VEC(ssc_xla_piece) pieces;
    ssc_numbers starts_ns; /* of each call */
    ssc_xla_cache piece_of_call;
} ssc_xla_repeats;

ssc_xla_repeats ssc_xla_repeats_new(ssc_arena *parent);
/* `event` is a kernel, an op, or a whole run of the program named `program`. Returns whether
 * it is the first that was seen of the program, and so where a run is likely to start. */
bool ssc_xla_repeats_add(ssc_xla_repeats *repeats, const ssc_xla_event *event, ssc_name program);
/* Marks steps from start to start of the program that takes most time, if it repeats. */
void ssc_xla_guess_steps(ssc_xla_rank *rank, const ssc_xla_repeats *repeats);

/* The step annotations of a host. */
typedef struct {
    ssc_markers markers;
    ssc_name first_name;
    bool are_numbered;
} ssc_xla_annotations;

void ssc_xla_annotations_add(ssc_xla *xla, ssc_xla_annotations *annotations,
                             const ssc_xla_event *event);
/* Without a device, older programs mark a step by its name alone. Such events are believed only if
 * they form a series. */
void ssc_xla_named_steps_add(ssc_xla *xla, ssc_xla_annotations *steps, const ssc_xla_event *event);
bool ssc_xla_is_series(ssc_xla *xla, ssc_xla_annotations *steps);
void ssc_xla_use_annotations(ssc_xla_rank *rank, const ssc_xla_annotations *annotations);

/* ---- xla_host.c ---- */

typedef struct ssc_xla_cpu ssc_xla_cpu;
typedef struct ssc_xla_input ssc_xla_input;

struct ssc_xla_host {
    ssc_arena *arena; /* freed before the last rank is digested */
    SSC_VEC(ssc_track) threads;
    ssc_map thread_of_id;
    uint32_t thread; /* the current one */
    ssc_xla_cache meaning_of_name;
    ssc_interval extent; /* of all events, kept or not */
    ssc_spans spans;
    ssc_spans calls; /* in the file's arena, since the last rank keeps them */
    ssc_xla_annotations annotations;
    ssc_xla_links links;
    ssc_xla_cpu *cpu;
    ssc_xla_input *input;
};

ssc_xla_host *ssc_xla_host_new(ssc_arena *parent);
/* Adds the threads to the capture, as its first tracks. */
void ssc_xla_copy_threads(ssc_xla_rank *rank);
/* Adds the host's spans, and its calls but for those that gave work to other devices. */
void ssc_xla_copy_host(ssc_xla_rank *rank);

/* ---- memory.c: the allocators ---- */

/* Returns whether the event is an allocator's. */
bool ssc_xla_add_allocation(ssc_xla *xla, const ssc_xla_event *event);
/* Those of its device. The last rank also takes those of the host, and of devices without work. */
void ssc_xla_take_allocations(ssc_xla_rank *rank);

/* ---- xla_cpu.c: where the host does the work ---- */

ssc_xla_cpu *ssc_xla_cpu_new(ssc_arena *arena);
/* Returns whether the event is an operator, which then needs no other record. */
bool ssc_xla_cpu_add(ssc_xla *xla, const ssc_xla_event *event);
size_t ssc_xla_cpu_device_count(const ssc_xla_cpu *cpu);
void ssc_xla_cpu_finish(ssc_xla *xla);

/* ---- xla_input.c: tf.data ---- */

ssc_xla_input *ssc_xla_input_new(ssc_arena *arena);
void ssc_xla_input_add(ssc_xla *xla, const ssc_xla_event *event);
/* Sets xla->tf_data_roots. */
void ssc_xla_input_finish(ssc_xla *xla);

/* Between xla_device.c and xla_tpu.c. */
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
