/* What remains of a rank when its events are gone. Code that looks across ranks sees only this.
 * Times are on the rank's own clock, with the capture's base added. */
#ifndef SSC_DIGEST_H
#define SSC_DIGEST_H

#include "rules/rules.h"
#include "trace/capture.h"

typedef enum { SSC_STEP_OK, SSC_STEP_INCOMPLETE, SSC_STEP_STUB } ssc_step_status;
typedef enum { SSC_UNREMARKABLE, SSC_WARM_UP, SSC_OUTLIER } ssc_step_remark;

/* A step that takes this many times the median is no noise. */
enum { SSC_STALL_FACTOR = 2 };

/* Why the device was idle when the host was neither waiting for input nor compiling. */
typedef enum {
    SSC_IDLE_LAUNCH,  /* the next work had not been launched yet */
    SSC_IDLE_SYNC,    /* likewise, after the host had waited for the device to drain */
    SSC_IDLE_GAP,     /* it had been launched and had not started */
    SSC_IDLE_UNKNOWN, /* its launch was not recorded */
    SSC_IDLE_CAUSE_COUNT,
} ssc_idle_cause;

/* A row of the ledger. Within a recording each window begins where the last one ended. The parts
 * mean nothing if the status is incomplete. */
typedef struct {
    ssc_interval window;
    ssc_interval marker; /* SSC_NO_TIME where the host marked none */
    int64_t local_step;
    ssc_phase phase; /* unstated until the join, if its recording shows no training */
    ssc_step_status status;
    int64_t compute_ns, copy_ns, input_ns, compile_ns, idle_ns, hidden_comm_ns;
    int64_t idle_by_cause_ns[SSC_IDLE_CAUSE_COUNT];
    int64_t tail_ns;            /* from the end of its device work to the window's; 0 without any */
    int64_t longest_compute_ns; /* of one piece of device work; likewise */
    uint32_t work_count;        /* pieces of device work, or else host operators */

    /* Finished when the ranks are joined. */
    int64_t wait_ns[SSC_AXIS_COUNT];
    int64_t aligned; /* or SSC_UNKNOWN */
    ssc_step_remark remark;
    bool is_usual; /* findings, gains and comparisons rest on these steps */
} ssc_step;

/* A communicator as one rank sees it: a named group, or else the streams or threads that carry
 * its operations. */
typedef struct {
    uint32_t group; /* in the digest's groups; or SSC_NONE */
    ssc_axis axis;  /* from a rule on the operation's name */
    /* Tells apart those without a group. On the host it is the id of the first of their worker
     * threads, on a device a negative hash of stream, kernel and operation; or SSC_UNKNOWN. */
    int64_t carrier;
    bool is_one_way; /* carries sends and receives */
} ssc_endpoint;

static inline bool ssc_is_unlabelled_stream(const ssc_endpoint *endpoint)
{
    return endpoint->carrier < 0 && endpoint->carrier != SSC_UNKNOWN;
}

/* Exposed communication of one step on one endpoint. */
typedef struct {
    uint32_t step, endpoint;
    int64_t exposed_ns;
} ssc_endpoint_time;

typedef struct {
    ssc_interval time;
    ssc_comm_info info; /* its group is superseded by the endpoint's */
    int64_t hidden_ns;  /* under compute */
    int64_t exposed_ns; /* under neither compute nor an operation that started earlier */
    uint32_t endpoint;
    uint32_t step;  /* or SSC_NONE */
    float progress; /* the share of the step's compute that was done when it started */

    uint32_t queue;   /* those of one number run in turn, as on a stream; or SSC_NONE */
    uint32_t follows; /* the segment at whose end it is issued; SSC_NONE outside the steps */
    uint32_t holds;   /* the segment that cannot begin before it ends; likewise */

    /* Finished when the ranks are joined. */
    uint32_t meeting;    /* in the job's; SSC_NONE unless it was found on all members read */
    int64_t transfer_ns; /* the part of it that was not waiting; or SSC_UNKNOWN */
} ssc_comm;

typedef enum {
    SSC_WORK_COMPUTE,
    SSC_WORK_COPY,
    SSC_WORK_INPUT,
    SSC_WORK_HOST, /* nothing runs, and no communication is waited for */
    SSC_WORK_COUNT,
} ssc_work_kind;

/* A stretch of a rank's own work, in which it neither issues communication nor waits for any. */
typedef struct {
    int64_t work_ns[SSC_WORK_COUNT];
    int64_t saved_ns; /* of its compute, by the speedups that were asked for */
    uint32_t step;
    uint32_t mix; /* in the digest's mixes */
} ssc_segment;

/* Which kernels make up the compute of segments that are alike. */
typedef struct {
    const char *name;
    double share;
} ssc_ingredient;
typedef SSC_VEC(ssc_ingredient) ssc_mix;

/* What starts in the summed steps. Unknown, with NAN for its squares, if some was folded. */
typedef struct {
    double calls, sum_ns;
    double squares_ns2; /* of each step's sum */
} ssc_step_sums;

/* Sums over the whole capture. Names are shared between ranks: equal text, equal pointer. */
typedef struct {
    const char *name;
    ssc_role role;
    int64_t calls, total_ns;
    int64_t hidden_ns; /* of communication: under compute */
    ssc_step_sums in_steps;
} ssc_total;
typedef SSC_VEC(ssc_total) ssc_totals;

/* From the first to the last event of one name, or kind, in one step. */
typedef struct {
    ssc_interval time;
    const char *name;
    uint32_t step;
} ssc_extent;

typedef struct {
    int64_t span_ns, compute_ns, exposed_comm_ns, exposed_copy_ns, idle_ns, comm_ns;
} ssc_device_time;

typedef struct {
    int64_t count;
    int64_t call_ns, delay_ns, longest_delay_ns;
    int64_t shorter_than_call;
} ssc_launch_totals;

typedef struct ssc_digest {
    ssc_identity who;
    const char *source;
    /* For reading its events again: either the recordings that it was joined from, or these. */
    SSC_VEC(const struct ssc_digest *) recordings;
    uint32_t file;       /* in the job's files; SSC_NONE if no one file gave it */
    uint32_t position;   /* among the digests of that file */
    ssc_interval extent; /* of its events, if it has a timeline */

    const char *step_origin; /* completes "steps come from ..." */
    bool has_steps;          /* false if the one step is the whole capture */
    bool has_timeline;       /* false if the steps were reported as totals */
    bool has_device_work, has_launches;
    bool records_input;
    bool waits_are_gaps; /* communication holds only the transfer; waiting for peers is idle */
    size_t event_count;

    SSC_VEC(ssc_step) steps; /* in order of time */
    SSC_VEC(ssc_group_info) groups;
    SSC_VEC(ssc_endpoint) endpoints;
    SSC_VEC(ssc_endpoint_time) endpoint_times;
    SSC_VEC(ssc_comm) comms;       /* in order of start */
    SSC_VEC(ssc_segment) segments; /* in order; each step has at least one */
    SSC_VEC(ssc_mix) mixes;

    ssc_device_time device_time;
    ssc_launch_totals launches;
    int64_t summed_step_count; /* those that were usual as far as their recording could tell */
    ssc_totals kernels;
    ssc_totals operators; /* device time that each launched; without a device, its own time */
    SSC_VEC(ssc_extent) extents;
    ssc_input_facts input;
} ssc_digest;
typedef SSC_VEC(ssc_digest *) ssc_digests;

typedef enum { SSC_EXTENTS_NONE, SSC_EXTENTS_BY_NAME, SSC_EXTENTS_BY_KIND } ssc_extent_key;

/* A question for replay: what if the kernels that match a pattern took less time? */
typedef struct {
    const char *pattern;
    double saved_share;
} ssc_speedup;
typedef SSC_VEC(ssc_speedup) ssc_speedups;

typedef struct ssc_timeline ssc_timeline;

typedef struct {
    const ssc_rules *rules;
    const char *step_marker; /* or NULL */
    ssc_extent_key extents;
    ssc_speedups speedups;
    /* Returns the run's one copy of a name, or NULL when out of memory. */
    const char *(*share_name)(void *context, const char *name);
    /* Sees each finished timeline before its events are freed; they are then not folded. Or NULL.
     */
    void (*on_timeline)(void *context, const ssc_timeline *timeline);
    void *context;
} ssc_digest_options;

/* Reduces a capture, which is good only for freeing afterwards. NULL if it has no usable event. */
ssc_digest *ssc_digest_capture(ssc_arena *arena, ssc_capture *capture,
                               const ssc_digest_options *options);

/* The digest of a rank that recorded `windows`, given in order of time. */
ssc_digest *ssc_digest_concatenate(ssc_arena *arena, ssc_digest *const *windows, size_t count);

/* Sets each step's remark, and whether it is usual. `are_all_exact` says that the lengths of
 * incomplete steps are known. */
void ssc_remark_on_steps(ssc_arena *arena, ssc_digest *digest, bool are_all_exact);

/* The numbers skip, and the gap has room for a step: the profiler was off, or samples the steps. */
static inline bool ssc_skips_steps(int64_t jump, int64_t stride, ssc_interval step,
                                   ssc_interval gap)
{
    return jump > stride && ssc_length_ns(gap) > ssc_length_ns(step) / 2;
}

static inline bool ssc_opens_recording(const ssc_digest *digest, const ssc_step *step)
{
    return step == digest->steps.at || step[-1].window.end_ns != step->window.start_ns;
}

/* The start of its window in which the host had not come to its marker yet. */
static inline int64_t ssc_step_lead_ns(const ssc_step *step)
{
    ssc_interval lead = {step->window.start_ns, step->marker.start_ns};
    return ssc_has_time(step->marker) ? ssc_length_ns(ssc_clip(lead, step->window)) : 0;
}

static inline int64_t ssc_step_duration_ns(const ssc_step *step)
{
    return ssc_length_ns(step->window);
}

static inline int64_t ssc_step_wait_ns(const ssc_step *step)
{
    int64_t sum_ns = 0;
    for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
        sum_ns += step->wait_ns[axis];
    return sum_ns;
}

#endif
