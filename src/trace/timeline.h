/* A capture on its way to a digest, and the stages that take it there, in order. */
#ifndef SSC_TRACE_TIMELINE_H
#define SSC_TRACE_TIMELINE_H

#include "trace/reduce.h"

/* Work that is ready starts within microseconds. If it waits this long, something is running. */
#define SSC_LEAST_BLIND_NS SSC_MS

typedef struct {
    bool has_work : 1, has_compute : 1, has_lost_work : 1;
} ssc_call_facts;

/* Where an entry of the digest's comms came from. */
typedef struct {
    uint32_t call;     /* that launched it on the device; or SSC_NONE */
    int64_t handed_ns; /* when a host thread handed it to a worker; or SSC_UNKNOWN */
} ssc_comm_origin;

/* A stretch in which an operator on the host computes. */
typedef struct {
    ssc_interval time;
    ssc_name name;
    uint32_t track;
} ssc_host_part;

struct ssc_timeline {
    ssc_arena *scratch; /* freed with the capture */
    ssc_arena *arena;   /* the digest's */
    ssc_capture *capture;
    ssc_notes *notes;
    const ssc_digest_options *options;
    ssc_digest *digest;

    const ssc_rule **host_rule, **device_rule; /* for each name; NULL where none matches */
    ssc_interval extent;                       /* of all that is usable */
    SSC_VEC(int64_t) lost_links;               /* of device work that was set aside */

    ssc_call_facts *call_facts; /* for each call */
    int64_t *ready_ns;          /* likewise, if any link comes again: see ssc_ready_ns() */
    uint32_t *call_of_work;     /* for each piece of work; SSC_NONE if not recorded */
    uint32_t *step_of_work;
    ssc_spans blocked;           /* where a host thread is taken to wait for communication */
    ssc_map launch_of_host_comm; /* both by their places among the host's spans */
    ssc_comm_origin *comm_origins;

    ssc_markers markers;
    enum { SSC_MARKED_BY_PROGRAM, SSC_MARKED_BY_USER, SSC_MARKED_BY_OPTIMIZER } marked_by;
    bool markers_are_windows;
    SSC_VEC(ssc_interval) periods; /* for each step, on the host */
    uint32_t *lost_launches;       /* likewise: how many have no work on record */
    bool runs_on_host;             /* there is no device, so host operators are the compute */

    ssc_timeset compute, comm, copy, input, compile;
    ssc_timeset other_parts;          /* the union of those but compute */
    ssc_total *host_totals;           /* for each name, if it runs on the host */
    bool *is_host_operator;           /* likewise for each host span: whether it computes */
    SSC_VEC(ssc_host_part) host_work; /* likewise; in order */

    SSC_VEC(ssc_interval) segment_times;
};

/* Sorts one of the capture's three lists by time, and ties whatever their order in the file. */
void ssc_sort_spans(ssc_timeline *timeline, ssc_spans *spans);
void ssc_set_bad_times_aside(ssc_timeline *timeline);
void ssc_link_work_to_calls(ssc_timeline *timeline);
void ssc_link_host_comms(ssc_timeline *timeline);
void ssc_find_markers(ssc_timeline *timeline);
void ssc_find_periods(ssc_timeline *timeline);
void ssc_draw_windows(ssc_timeline *timeline);
void ssc_read_batches(ssc_timeline *timeline);
void ssc_judge_steps(ssc_timeline *timeline);
void ssc_find_host_compute(ssc_timeline *timeline);
void ssc_list_comms(ssc_timeline *timeline);
void ssc_sweep(ssc_timeline *timeline);
void ssc_explain_idle(ssc_timeline *timeline);
void ssc_warn_of_lone_kernels(ssc_timeline *timeline);
void ssc_add_up_names(ssc_timeline *timeline);
void ssc_digest_code(ssc_timeline *timeline);
void ssc_find_segments(ssc_timeline *timeline);
void ssc_weigh_kernels(ssc_timeline *timeline);
void ssc_digest_input(ssc_timeline *timeline);

/* The same as ssc_step_running_at(), but SSC_NONE unless the step is usual. */
uint32_t ssc_usual_step_at(const ssc_timeline *timeline, int64_t time_ns);
/* The step whose period, or window, holds the instant; or SSC_NONE. */
uint32_t ssc_step_marked_at(const ssc_timeline *timeline, int64_t time_ns);
uint32_t ssc_step_running_at(const ssc_timeline *timeline, int64_t time_ns);
/* The first step whose window ends after the instant; the count of steps if none does. */
uint32_t ssc_first_step_after(const ssc_timeline *timeline, int64_t time_ns);

/* For each call, the end of the last compute launched up to it, for which its work waits; or
 * SSC_UNKNOWN. */
const int64_t *ssc_find_compute_ahead(const ssc_timeline *timeline, ssc_arena *arena);

/* The run's one copy of a name of the capture. */
const char *ssc_shared_name(const ssc_timeline *timeline, ssc_name name);

/* How much of `window` is compute or in `others`. */
int64_t ssc_computing_or_ns(const ssc_timeline *timeline, const ssc_timeset *others,
                            ssc_interval window);

static inline const char *ssc_span_name(const ssc_timeline *timeline, const ssc_span *span)
{
    return ssc_name_text(&timeline->capture->names, span->name);
}

/* No copy if one of the sets is empty. So they must last as long as the result, and not grow. */
static inline ssc_timeset ssc_shared_union(ssc_arena *arena, const ssc_timeset *a,
                                           const ssc_timeset *b)
{
    return !a->count ? *b : !b->count ? *a : ssc_timeset_union(arena, a, b);
}

/* The step whose period holds the call's start; or SSC_NONE. */
static inline uint32_t ssc_step_of_call(const ssc_timeline *timeline, size_t call)
{
    return ssc_step_marked_at(timeline, timeline->capture->calls.at[call].time.start_ns);
}

/* When the last call with its link ended, and the work could start. */
static inline int64_t ssc_ready_ns(const ssc_timeline *timeline, size_t call)
{
    return timeline->ready_ns ? timeline->ready_ns[call]
                              : timeline->capture->calls.at[call].time.end_ns;
}

/* The device's work or, without a device, the host's. */
static inline size_t ssc_work_count(const ssc_timeline *timeline)
{
    return timeline->runs_on_host ? timeline->host_work.count : timeline->capture->work.count;
}

static inline ssc_span ssc_work_at(const ssc_timeline *timeline, size_t index)
{
    if (!timeline->runs_on_host)
        return timeline->capture->work.at[index];
    const ssc_host_part *part = &timeline->host_work.at[index];
    return (ssc_span){part->time,  SSC_UNKNOWN,          part->name,
                      part->track, .launcher = SSC_NONE, .role = SSC_ROLE_COMPUTE};
}

static inline bool ssc_role_computes(unsigned role)
{
    return role == SSC_ROLE_COMPUTE || role == SSC_ROLE_BACKWARD;
}

/* Whether it is a step of vLLM or SGLang, which name them after their batch. */
static inline bool ssc_serves(const ssc_timeline *timeline, const ssc_span *span)
{
    const ssc_rule *rule = timeline->host_rule[span->name];
    return rule && rule->role == SSC_ROLE_STEP && rule->phase == SSC_PHASE_PREDICT;
}

static inline bool ssc_feeds_input(const ssc_timeline *timeline, const ssc_span *span)
{
    return timeline->capture->tracks.at[span->track].feeds_input;
}

#endif
