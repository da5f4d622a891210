/* Lists a rank's communication and sorts it into endpoints, one for each communicator as far as
 * the rank alone can tell. */
#include "base/stats.h"
#include "trace/timeline.h"

#include <xxhash.h>

typedef struct {
    ssc_interval time;
    const ssc_span *span;
    const ssc_rule *rule;
    uint32_t comm; /* in the capture's */
    uint32_t step, endpoint;
    bool on_host;
    ssc_comm_origin origin;
} comm_span;

typedef struct {
    uint32_t group; /* the one group seen on it; SSC_NONE if none or several */
    bool has_group;
    int64_t worker_id;
    uint64_t shapes; /* a hashed set of the operations and sizes seen on it */
} track_facts;

typedef struct {
    ssc_timeline *timeline;
    SSC_VEC(comm_span) spans;
    ssc_map span_of_pieces;          /* by their entry in the capture's comms */
    const int64_t *compute_ahead_ns; /* NULL until it is needed */
    track_facts *tracks;
    ssc_names endpoint_keys;
} endpoint_sorter;

static int64_t handed_ns(const ssc_timeline *timeline, const ssc_span *comm)
{
    const ssc_span *host = timeline->capture->host.at;
    uint32_t launch = ssc_map_get(&timeline->launch_of_host_comm, comm - host);
    return launch != SSC_NONE ? host[launch].time.end_ns : SSC_UNKNOWN;
}

/* Since when the copies could have run, had all peers been there. */
static int64_t waiting_since_ns(endpoint_sorter *sorter, const comm_span *comm, int64_t free_ns)
{
    const ssc_timeline *timeline = sorter->timeline;
    if (!sorter->compute_ahead_ns)
        sorter->compute_ahead_ns = ssc_find_compute_ahead(timeline, timeline->scratch);
    int64_t ready_ns = ssc_max(ssc_ready_ns(timeline, comm->origin.call),
                               sorter->compute_ahead_ns[comm->origin.call]);
    return ssc_min(comm->time.start_ns, ssc_max(ready_ns, free_ns));
}

/* `free_ns` is the end of the work before it on its stream. */
static void add_work(endpoint_sorter *sorter, comm_span comm, int64_t free_ns)
{
    const ssc_comm_info *infos = sorter->timeline->capture->comms.at, *info = &infos[comm.comm];
    if (info->is_in_pieces) {
        uint32_t *earlier = ssc_map_at(&sorter->span_of_pieces, comm.comm);
        if (*earlier != SSC_NONE) {
            sorter->spans.at[*earlier].time = ssc_hull(sorter->spans.at[*earlier].time, comm.time);
            return;
        }
        *earlier = (uint32_t)sorter->spans.count;
    }
    if (info->waits_before_start)
        comm.time.start_ns = waiting_since_ns(sorter, &comm, free_ns);
    do
        *SSC_PUSH(sorter->timeline->scratch, sorter->spans) = comm;
    while ((comm.comm = infos[comm.comm].next_in_batch));
}

static void collect(endpoint_sorter *sorter)
{
    const ssc_timeline *timeline = sorter->timeline;
    const ssc_capture *capture = timeline->capture;
    int64_t *free_ns = SSC_NEW(timeline->scratch, int64_t, capture->tracks.count);
    for (size_t i = 0; i < capture->tracks.count; i++)
        free_ns[i] = INT64_MIN;
    for (size_t i = 0; i < capture->work.count; i++) {
        const ssc_span *span = &capture->work.at[i];
        if (span->role == SSC_ROLE_COMM)
            add_work(sorter,
                     (comm_span){.time = span->time,
                                 .span = span,
                                 .rule = timeline->device_rule[span->name],
                                 .comm = span->comm,
                                 .step = timeline->step_of_work[i],
                                 .origin = {timeline->call_of_work[i], SSC_UNKNOWN}},
                     free_ns[span->track]);
        free_ns[span->track] = span->time.end_ns;
    }
    SSC_EACH(span, capture->host)
        if (span->role == SSC_ROLE_COMM)
            *SSC_PUSH(timeline->scratch, sorter->spans) =
                (comm_span){.time = span->time,
                            .span = span,
                            .rule = timeline->host_rule[span->name],
                            .comm = span->comm,
                            .step = ssc_step_marked_at(timeline, span->time.start_ns),
                            .on_host = true,
                            .origin = {SSC_NONE, handed_ns(timeline, span)}};
}

static ssc_comm_info info_of(const ssc_timeline *timeline, const comm_span *comm)
{
    ssc_comm_info info = timeline->capture->comms.at[comm->comm];
    if (info.op == SSC_OP_UNKNOWN && comm->rule)
        info.op = comm->rule->op;
    /* Last, because NCCL's kernels are dispatchers whose names can mislead. */
    if (info.op == SSC_OP_UNKNOWN)
        info.op = ssc_op_in_name(ssc_str_of(ssc_span_name(timeline, comm->span)));
    return info;
}

static void survey_tracks(endpoint_sorter *sorter)
{
    SSC_EACH(comm, sorter->spans) {
        ssc_comm_info info = info_of(sorter->timeline, comm);
        track_facts *track = &sorter->tracks[comm->span->track];
        if (info.group != SSC_NONE) {
            track->group = !track->has_group || track->group == info.group ? info.group : SSC_NONE;
            track->has_group = true;
        } else if (comm->on_host && !ssc_op_is_one_way(info.op)) {
            uint64_t shape = ((uint64_t)info.size_bytes + info.op) * UINT64_C(0x9E3779B97F4A7C15);
            track->shapes |= UINT64_C(1) << (shape >> 58);
        }
    }
}

/* Gloo gives each group two worker threads, started one after the other. Other processes may take
 * the ids between, so neighbours also pair up if they carry mostly the same shapes. */
static void pair_workers(endpoint_sorter *sorter)
{
    typedef struct {
        int64_t id;
        track_facts *track;
    } worker;
    const ssc_capture *capture = sorter->timeline->capture;
    SSC_VEC(worker) workers = {0};
    for (size_t i = 0; i < capture->tracks.count; i++)
        if (sorter->tracks[i].shapes)
            *SSC_PUSH(sorter->timeline->scratch, workers) =
                (worker){capture->tracks.at[i].id, &sorter->tracks[i]};
    SSC_SORT(workers, ssc_compare_int64);
    for (size_t i = 0; i < workers.count; i++) {
        const worker *first = &workers.at[i], *second = first + 1;
        first->track->worker_id = first->id;
        if (i + 1 < workers.count &&
            (second->id - 1 == first->id || (first->track->shapes & second->track->shapes))) {
            second->track->worker_id = first->id;
            i++;
        }
    }
}

/* NCCL gives each communicator a stream. A CUDA graph mixes them, but their kernels mostly differ.
 */
static int64_t device_carrier(const ssc_timeline *timeline, const comm_span *comm, ssc_op op)
{
    const char *name = ssc_span_name(timeline, comm->span);
    uint64_t stream = (uint64_t)timeline->capture->tracks.at[comm->span->track].id;
    return -1 -
           (int64_t)(XXH3_64bits_withSeed(name, strlen(name), stream * SSC_OP_COUNT + op) >> 2);
}

static uint32_t endpoint_of(endpoint_sorter *sorter, const comm_span *comm,
                            const ssc_comm_info *info)
{
    const track_facts *track = &sorter->tracks[comm->span->track];
    ssc_endpoint endpoint = {info->group, comm->rule ? comm->rule->axis : SSC_AXIS_UNKNOWN,
                             SSC_UNKNOWN, ssc_op_is_one_way(info->op)};
    /* Work launched before recording began has no labels, but NCCL gives each group a stream. */
    if (endpoint.group == SSC_NONE && track->has_group && !endpoint.axis && comm->step == SSC_NONE)
        endpoint.group = track->group;
    if (endpoint.group == SSC_NONE && !comm->on_host)
        endpoint.carrier = device_carrier(sorter->timeline, comm, info->op);
    else if (endpoint.group == SSC_NONE && !endpoint.is_one_way)
        endpoint.carrier = track->worker_id;
    ssc_digest *digest = sorter->timeline->digest;
    uint32_t index = SSC_INTERN_TUPLE(&sorter->endpoint_keys, endpoint.group, endpoint.axis,
                                      endpoint.carrier, endpoint.is_one_way);
    if (index == digest->endpoints.count)
        *SSC_PUSH(sorter->timeline->arena, digest->endpoints) = endpoint;
    return index;
}

static void add_comm(ssc_timeline *timeline, const comm_span *span)
{
    ssc_comm_info info = info_of(timeline, span);
    /* A host thread may have any number of messages open. */
    bool takes_turns = !(span->on_host && ssc_op_is_one_way(info.op));
    timeline->comm_origins[timeline->digest->comms.count] = span->origin;
    *SSC_PUSH(timeline->arena, timeline->digest->comms) =
        (ssc_comm){.time = span->time,
                   .info = info,
                   .endpoint = span->endpoint,
                   .step = span->step,
                   .queue = takes_turns ? span->span->track : SSC_NONE,
                   .follows = SSC_NONE,
                   .holds = SSC_NONE};
}

void ssc_list_comms(ssc_timeline *timeline)
{
    endpoint_sorter sorter = {
        .timeline = timeline,
        .tracks = SSC_NEW(timeline->scratch, track_facts, timeline->capture->tracks.count),
        .span_of_pieces = {.arena = timeline->scratch},
        .endpoint_keys = {.arena = timeline->scratch}};
    collect(&sorter);
    survey_tracks(&sorter);
    pair_workers(&sorter);
    SSC_EACH(span, sorter.spans) {
        ssc_comm_info info = info_of(timeline, span);
        span->endpoint = endpoint_of(&sorter, span, &info);
    }
    SSC_SORT_BY_TIME(timeline->scratch, sorter.spans);
    SSC_RESERVE(timeline->arena, timeline->digest->comms, sorter.spans.count);
    timeline->comm_origins = SSC_NEW(timeline->scratch, ssc_comm_origin, sorter.spans.count);
    SSC_EACH(span, sorter.spans)
        add_comm(timeline, span);
}
