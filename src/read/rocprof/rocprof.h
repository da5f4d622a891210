/* The output of AMD's rocprofv3. Records refer by number to tables that may come before or after
 * them, so rocprof.c gathers a whole process from the JSON, or rocprof_database.c from a rocpd
 * database, and rocprof_process.c then joins it. */
#ifndef SSC_READ_ROCPROF_H
#define SSC_READ_ROCPROF_H

#include "io/database.h"
#include "read/reader.h"

typedef enum {
    SSC_ROCPROF_KERNEL,
    SSC_ROCPROF_COPY,
    SSC_ROCPROF_HIP_CALL,
    SSC_ROCPROF_RCCL_CALL,
    SSC_ROCPROF_MARKER,
    SSC_ROCPROF_KIND_COUNT,
} ssc_rocprof_kind;

/* What a record lacks is SSC_UNKNOWN. */
typedef struct {
    int64_t start_ns, end_ns;
    int64_t correlation;
    int64_t name_key;            /* in kernel_names, or else in operation_names */
    int64_t track;               /* the stream, queue or thread */
    int64_t agent, source_agent; /* handles: of a kernel's device, or of a copy's two ends */
} ssc_rocprof_record;

typedef struct {
    int64_t handle, gpu_index;
    const char *name;
    bool is_gpu;
} ssc_rocprof_agent;

typedef struct {
    ssc_arena *arena;
    const char *host;
    int64_t id;
    int64_t end_ns; /* of the recording: the same in all its outputs, and in no other's */
    bool is_from_database;
    SSC_VEC(ssc_rocprof_agent) agents;
    SSC_VEC(ssc_rocprof_record) records[SSC_ROCPROF_KIND_COUNT];
    bool has_all_kernels; /* their list was read to its end */

    /* Each maps to `names`: by name_key, by name_key, and by a marker's correlation. */
    ssc_map kernel_names, operation_names, messages;
    ssc_names names;
} ssc_rocprof_process;

/* One key for the two positions that name an operation in strings.buffer_records. */
static inline int64_t ssc_rocprof_operation(int64_t kind, int64_t operation)
{
    bool fits = kind >= 0 && kind <= INT32_MAX && operation >= 0 && operation <= INT32_MAX;
    return fits ? kind << 32 | operation : SSC_UNKNOWN;
}

/* An empty process in a child of `parent`; free it by its arena. */
ssc_rocprof_process *ssc_rocprof_new_process(ssc_arena *parent);

/* Makes and finishes one capture for each GPU that the process used. */
void ssc_rocprof_add_process(ssc_reading *reading, ssc_rocprof_process *process);

/* Whether its tables are named rocpd_*, as those of rocmProfileData are too. */
bool ssc_is_rocpd(const ssc_database *database);
SSC_CHECKED ssc_status ssc_read_rocpd(ssc_reading *reading, ssc_database *database,
                                      ssc_error *error);

#endif
