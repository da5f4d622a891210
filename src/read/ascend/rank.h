/* One rank, as any of the profiler's forms tells it. The forms state facts in any order; what joins
 * them, tasks to launches and collectives to groups, is done here once for all. */
#ifndef SSC_READ_ASCEND_RANK_H
#define SSC_READ_ASCEND_RANK_H

#include "io/text/csv.h"
#include "read/ascend/ascend.h"

typedef struct {
    size_t work;          /* its place in capture->work */
    const char *group_id; /* the communicator's id or its whole hash; or NULL */
    int64_t size_bytes;   /* count x size of an element */
    int64_t group_size, own_position, peer_position;
} ssc_ascend_collective;

/* Each collective is sought among them. */
enum { SSC_ASCEND_MOST_GROUPS = 1024 };

/* A group that the framework declared. */
typedef struct {
    uint64_t hash;
    uint32_t group;
} ssc_ascend_declared;

/* The two ends of a launch: an operator queues it, and another thread hands it to the runtime. */
typedef struct {
    int64_t queued_ns;   /* or SSC_UNKNOWN */
    ssc_interval handed; /* or SSC_NO_TIME */
    uint32_t operator_thread, runtime_thread;
} ssc_ascend_launch;

typedef struct {
    ssc_reading *reading;
    const ssc_ascend_folder *folder;
    ssc_capture *capture;
    int64_t first_step; /* or SSC_UNKNOWN */

    ssc_map launch_of_connection;
    SSC_VEC(ssc_ascend_launch) launches;
    SSC_VEC(ssc_ascend_collective) collectives;
    SSC_VEC(ssc_ascend_declared) declared;
} ssc_ascend_rank;

/* Begins a capture with what the folder's small files say. */
ssc_ascend_rank ssc_ascend_begin(ssc_reading *reading, const ssc_ascend_folder *folder);
void ssc_ascend_finish(ssc_ascend_rank *rank);
/* Whether a group may join `count` others. Warns if not. */
bool ssc_ascend_admits_group(const ssc_ascend_rank *rank, size_t count);

/* A connection is the profiler's id for a call into the runtime and the tasks that it gave. */
typedef struct {
    ssc_str name;
    int64_t start_ns, duration_ns;
    int64_t track; /* the id of its thread or stream */
    int64_t connection;
} ssc_ascend_event;

/* An operator or an annotation, which the profiler does not tell apart. */
void ssc_ascend_add_operator(ssc_ascend_rank *rank, ssc_ascend_event event);
void ssc_ascend_add_call(ssc_ascend_rank *rank, ssc_ascend_event event);
/* Says that an operator, which started at `start_ns` on `thread`, asked for the connection. */
void ssc_ascend_add_launcher(ssc_ascend_rank *rank, int64_t connection, int64_t thread,
                             int64_t start_ns);
/* NULL if its time is unusable. */
ssc_span *ssc_ascend_add_task(ssc_ascend_rank *rank, ssc_ascend_event event, ssc_role role);
/* The same; the caller adds what else it knows. Valid until the next is added. */
ssc_ascend_collective *ssc_ascend_add_collective(ssc_ascend_rank *rank, ssc_ascend_event event);

/* Compute, copy, or SSC_ROLE_LABEL for waits, markers and the parts of collectives.
 * SSC_ROLE_COUNT if the type is unknown. */
ssc_role ssc_ascend_task_role(const char *name, const char *type);

/* ---- ascend_metadata.c ---- */

/* Reads profiler_info and profiler_metadata. */
void ssc_ascend_read_companions(ssc_ascend_rank *rank);
/* Takes one entry of the metadata, as JSON text. */
void ssc_ascend_add_metadata(ssc_ascend_rank *rank, const char *key, ssc_str json);
/* HCCL's hash of a communicator's id. Digits alone are a hash already. */
uint64_t ssc_ascend_hash(const char *id);

/* ---- ascend_comm.c ---- */

/* SSC_UNKNOWN if either is. */
int64_t ssc_ascend_size_bytes(int64_t count, ssc_str data_type);
/* Takes the two ends, as positions in the group, of one of a collective's tasks. */
void ssc_ascend_add_route(ssc_ascend_collective *collective, int64_t source, int64_t target);
/* Gives each collective its operation, group and number. */
void ssc_ascend_describe_collectives(ssc_ascend_rank *rank);

/* ---- The forms ---- */

typedef ssc_status ssc_ascend_form_fn(ssc_ascend_rank *rank, ssc_error *error);
ssc_ascend_form_fn ssc_ascend_read_database, ssc_ascend_read_timeline, ssc_ascend_read_kernel_table,
    ssc_ascend_read_step_table, ssc_ascend_read_step_database;

/* The profiler's CSV tables, row by row. A row that cannot be read is dropped with a warning. */

/* The headers by which the tables are known. */
#define SSC_ASCEND_KERNEL_HEADER "Accelerator Core"
#define SSC_ASCEND_STEP_HEADER "Communication(Not Overlapped)"

typedef struct {
    /* Set by the caller. */
    const char *path;
    const char *const *headers; /* ends with NULL; the first is the one that it is known by */
    size_t required_count;      /* of the first headers */

    ssc_csv *csv;
    int *columns;
    int64_t row_count, dropped_count;
    bool is_dropped; /* the current row */
    ssc_error first_fault;
} ssc_ascend_table;

SSC_CHECKED ssc_status ssc_ascend_table_open(ssc_ascend_table *table, ssc_arena *arena,
                                             ssc_source *source, ssc_error *error);
bool ssc_ascend_table_next(ssc_ascend_table *table);

/* `header` is a position in table->headers. */
ssc_str ssc_ascend_table_text(const ssc_ascend_table *table, int header);
/* From microseconds. Drops the row if the field is no time. */
int64_t ssc_ascend_table_ns(ssc_ascend_table *table, int header);
/* `fault` completes "the field is ...". */
void ssc_ascend_table_drop(ssc_ascend_table *table, int header, const char *fault);

/* Reports the dropped rows, and fails if no other was left. */
SSC_CHECKED ssc_status ssc_ascend_table_close(const ssc_ascend_table *table, ssc_notes *notes,
                                              ssc_error *error);

/* The compute time of all steps in a step table; 0 if it is absent or unreadable. */
int64_t ssc_ascend_reported_compute_ns(ssc_arena *arena, const char *path);

/* Reads cluster_step_trace_time.csv, which has the step table of every rank. */
SSC_CHECKED ssc_status ssc_ascend_read_cluster_table(ssc_reading *reading, ssc_error *error);

#endif
