/* What remains of a rank when its events are gone. Code that looks across ranks sees only this, and
 * does not change it. Times are on the rank's own clock, with the capture's base added. */
#ifndef SSC_DIGEST_H
#define SSC_DIGEST_H

#include "digest/code.h"
#include "digest/comm.h"
#include "digest/input.h"
#include "digest/memory.h"

typedef enum { SSC_STEP_OK, SSC_STEP_INCOMPLETE, SSC_STEP_STUB } ssc_step_status;
static const char *const ssc_step_statuses[] = {"ok", "incomplete", "stub"};

typedef enum { SSC_UNREMARKABLE, SSC_WARM_UP, SSC_OUTLIER } ssc_step_remark;

typedef enum {
    SSC_NO_BATCH,
    SSC_PREFILL = 1,
    SSC_DECODE = 2,
    SSC_MIXED = SSC_PREFILL | SSC_DECODE,
    SSC_BATCH_KIND_COUNT
} ssc_batch_kind;
static const char *const ssc_batch_kinds[SSC_BATCH_KIND_COUNT] = {NULL, "prefill", "decode",
                                                                  "mixed"};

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
static const char *const ssc_idle_causes[SSC_IDLE_CAUSE_COUNT] = {"launch", "sync", "gap",
                                                                  "unknown"};

typedef enum {
    SSC_WORK_COMPUTE,
    SSC_WORK_COPY,
    SSC_WORK_INPUT,
    SSC_WORK_HOST, /* nothing runs, and no communication is waited for */
    SSC_WORK_COUNT,
} ssc_work_kind;
static const char *const ssc_work_names[SSC_WORK_COUNT] = {"compute", "copy", "input", "host"};

// clang-format off
/* Whose events these are. */
#define ssc_identity_columns(X) \
    X(TEXT, format, "as users know it: PyTorch", SSC_NEVER_NULL) \
    X(TEXT, host, "") \
    X(TEXT, device, "") \
    X(RANK, rank, "") \
    X(INTEGER, world_size, "", SSC_RANGE(1, SSC_MOST_RANKS)) \
    X(INTEGER, process_id, "tells another window of one process from another run") \
    X(INTEGER, device_index, "orders the ranks of one host where they have no number") \
    X(FLAG, lacks_accelerator, "in a job that has them, such a host only coordinates") \
    X(FLAG, is_export, "it is left out if the file that it was made from is read") \
    X(TEXT, recording, "the same for an export and that file")
SSC_TABLE(identity);

/* A step and its parts, which mean nothing if it is incomplete. Within a recording each window
 * begins where the last one ended. */
#define ssc_step_columns(X) \
    X(INTERVAL, window, "", SSC_NEVER_NULL) \
    X(INTERVAL, marker, "as the host marked it") \
    X(INTEGER, local_step, "its number in the profile") \
    X(WORD(ssc_phase, ssc_phase_names), phase, "null if its recording shows no training") \
    X(WORD(ssc_step_status, ssc_step_statuses), status, "") \
    X(DURATION, compute_ns, "") \
    X(BY_WORD(ssc_axis_names), wait_ns, "in a digest, only what endpoint_times does not have") \
    X(DURATION, copy_ns, "") \
    X(DURATION, input_ns, "") \
    X(DURATION, compile_ns, "") \
    X(DURATION, idle_ns, "") \
    X(BY_WORD(ssc_idle_causes), idle_by_cause_ns, "") \
    X(DURATION, hidden_comm_ns, "under compute") \
    X(DURATION, tail_ns, "from the end of its device work to the window's; 0 without any") \
    X(DURATION, longest_compute_ns, "of one piece of device work; likewise") \
    X(REAL, matrix_elements, "in the first inputs of its matrix operators; null without shapes", SSC_NOT_NEGATIVE) \
    X(WORD(ssc_batch_kind, ssc_batch_kinds), batch, "of a server's step") \
    X(INDEX, requests, "in that batch") \
    X(INDEX, tokens, "likewise") \
    X(UP_TO(uint32_t, INFINITY), work_count, "pieces of device work, or else host operators")
SSC_TABLE_WITH(step,
    /* The join sets these in its own copy of the steps, and completes the phase and the waits. */
    int64_t aligned; /* or SSC_UNKNOWN */
    ssc_step_remark remark;
    bool is_usual; /* findings, gains and comparisons rest on these steps */
);

#define ssc_ingredient_columns(X) \
    X(NAME, name, "of a kernel", SSC_NEVER_NULL) \
    X(SHARE, share, "", SSC_NEVER_NULL, SSC_RANGE(0, 2))
SSC_TABLE(ingredient);
SSC_VALUES(mix, LIST(ingredient), "what makes up the compute of segments that are alike");

/* A stretch of a rank's own work, in which it neither issues communication nor waits for any. */
#define ssc_segment_columns(X) \
    X(BY_WORD(ssc_work_names), work_ns, "") \
    X(REF(steps), step, "", SSC_NEVER_NULL) \
    X(REF(mixes), mix, "", SSC_NEVER_NULL)
SSC_TABLE_WITH(segment,
    int64_t saved_ns; /* of its compute, by the speedups that were asked for */
);

/* What starts in the summed steps. */
#define ssc_step_sums_columns(X) \
    X(REAL, calls, "", SSC_NEVER_NULL, SSC_RANGE(0, 1e15), SSC_SUM) \
    X(REAL_TIME, sum_ns, "", SSC_NEVER_NULL, SSC_RANGE(0, 1e30), SSC_SUM) \
    X(REAL, squares_ns2, "of each step's sum; null if some work was folded", SSC_RANGE(0, 1e60), SSC_SUM)
SSC_TABLE(step_sums);

/* Sums over the whole capture. */
#define ssc_total_columns(X) \
    X(NAME, name, "null for the work that no operator launched", SSC_KEY) \
    X(WORD(ssc_role, ssc_role_names), role, "") \
    X(COUNT, calls, "", SSC_SUM) \
    X(DURATION, total_ns, "", SSC_SUM) \
    X(DURATION, hidden_ns, "of communication: under compute", SSC_SUM) \
    X(PART(step_sums), in_steps, "")
SSC_TABLE(total);

#define ssc_extent_columns(X) \
    X(INTERVAL, time, "from its first event in the step to its last", SSC_NEVER_NULL) \
    X(NAME, name, "of events, or of their kind", SSC_NEVER_NULL) \
    X(REF(steps), step, "", SSC_NEVER_NULL)
SSC_TABLE(extent);

#define ssc_device_totals_columns(X) \
    X(DURATION, span_ns, "from the first work to the last", SSC_SUM) \
    X(DURATION, compute_ns, "", SSC_SUM) \
    X(DURATION, exposed_comm_ns, "", SSC_SUM) \
    X(DURATION, exposed_copy_ns, "", SSC_SUM) \
    X(DURATION, idle_ns, "", SSC_SUM) \
    X(DURATION, comm_ns, "hidden or not", SSC_SUM)
SSC_TABLE(device_totals);

#define ssc_launch_totals_columns(X) \
    X(COUNT, count, "", SSC_SUM) \
    X(DURATION, call_ns, "in the calls", SSC_SUM) \
    X(DURATION, delay_ns, "from each call's end to its work's start", SSC_SUM) \
    X(DURATION, longest_delay_ns, "", SSC_MAX) \
    X(COUNT, shorter_than_call, "launches whose work took less time than their call", SSC_SUM)
SSC_TABLE(launch_totals);

#define ssc_digest_columns(X) \
    X(PART(identity), who, "") \
    X(TEXT, source, "", SSC_NEVER_NULL) \
    X(INTERVAL, extent, "of its events") \
    X(TEXT, step_origin, "completes 'steps come from ...'", SSC_NEVER_NULL) \
    X(FLAG, has_steps, "false if the one step is the whole capture", SSC_MAX) \
    X(FLAG, has_timeline, "false if the steps were reported as totals", SSC_MAX) \
    X(FLAG, has_device_work, "", SSC_MAX) \
    X(FLAG, has_launches, "", SSC_MAX) \
    X(FLAG, launches_graphs, "", SSC_MAX) \
    X(FLAG, records_input, "", SSC_MAX) \
    X(FLAG, waits_are_gaps, "communication is only the transfer; waiting for peers is idle", SSC_MAX) \
    X(UP_TO(size_t, 0x1p48), event_count, "", SSC_SUM) \
    X(LIST(step), steps, "in order of time", SSC_NEVER_NULL) \
    X(LIST(group_info), groups, "") \
    X(LIST(endpoint), endpoints, "") \
    X(LIST(endpoint_time), endpoint_times, "") \
    X(LIST(mix), mixes, "") \
    X(LIST(segment), segments, "in order; with a timeline, each step has at least one") \
    X(LIST(comm), comms, "in order of start") \
    X(PART(device_totals), device_time, "") \
    X(PART(launch_totals), launches, "") \
    X(COUNT, summed_step_count, "those that were usual as far as their recording could tell", SSC_SUM) \
    X(LIST(total), kernels, "") \
    X(LIST(total), operators, "device time that each launched; without a device, its own time") \
    X(PART(code), code, "what ran under which call path") \
    X(LIST(allocator), allocators, "") \
    X(LIST(extent), extents, "only if they were asked for") \
    X(PART(input_facts), input, "")
SSC_TABLE_WITH(digest,
    /* Once it is loaded, these hold the operations, the segments and the code: see packing.h. */
    ssc_lanes lanes;
    const ssc_packed *segments_of_step; /* NULL without a timeline */
    const ssc_packed *packed_code;      /* or NULL */
    /* For reading its events again: either the recordings that it was joined from, or these. */
    SSC_VEC(const struct ssc_digest *) recordings;
    uint32_t file;     /* in the job's files; SSC_NONE if no one file gave it */
    uint32_t position; /* among the digests of that file */
);
SSC_VALUES(digest_pointer, OPTIONAL(digest), "", SSC_NEVER_NULL);
// clang-format on
typedef ssc_digest_pointer_list ssc_digests;

/* The digest of a rank that recorded `windows`, given in order of time. */
ssc_digest *ssc_digest_concatenate(ssc_arena *arena, ssc_digest *const *windows, size_t count);

bool ssc_shows_training(const ssc_digest *digest);

/* The kind of a server's steps that takes most of its time. The others are too unlike to share a
 * mean. */
ssc_batch_kind ssc_usual_batch(const ssc_step_list *steps);

/* Sets each step's remark, and whether it is usual. `are_all_exact` says that the lengths of
 * incomplete steps are known. */
void ssc_remark_on_steps(ssc_arena *arena, ssc_step_list *steps, bool are_all_exact);

/* The numbers skip, and the gap has room for a step: the profiler was off, or samples the steps. */
static inline bool ssc_skips_steps(int64_t jump, int64_t stride, ssc_interval step,
                                   ssc_interval gap)
{
    return jump > stride && ssc_length_ns(gap) > ssc_length_ns(step) / 2;
}

static inline bool ssc_opens_recording(const ssc_step_list *steps, const ssc_step *step)
{
    return step == steps->at || step[-1].window.end_ns != step->window.start_ns;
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
