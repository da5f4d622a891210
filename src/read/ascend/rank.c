#include "read/ascend/rank.h"

#include "base/number.h"

enum { THREADS, STREAMS, GROUP_ROWS }; /* owners of tracks */

ssc_ascend_rank ssc_ascend_begin(ssc_reading *reading, const ssc_ascend_folder *folder)
{
    ssc_capture *capture = ssc_reading_begin(reading, SSC_ASCEND_FORMAT);
    capture->expects_device = capture->span_omits_copies = capture->labels_operators = true;
    capture->who.rank = folder->rank;
    ssc_ascend_rank rank = {.reading = reading,
                            .folder = folder,
                            .capture = capture,
                            .first_step = SSC_UNKNOWN,
                            .launch_of_connection = {.arena = capture->arena}};
    ssc_ascend_read_companions(&rank);
    return rank;
}

static ssc_span *add_span(ssc_capture *capture, ssc_spans *spans, ssc_ascend_event event,
                          int64_t owner, ssc_role role)
{
    return ssc_capture_span(capture, spans, ssc_capture_name(capture, event.name),
                            ssc_capture_track(capture, owner, event.track), role, event.start_ns,
                            event.duration_ns);
}

/* ---- The host ---- */

void ssc_ascend_add_operator(ssc_ascend_rank *rank, ssc_ascend_event event)
{
    /* Taking the vendor's inner operators ("aclnnMm") for labels charges a kernel to PyTorch's
     * ("aten::mm"), as on other devices. */
    ssc_role role = ssc_str_find(event.name, "::") ? SSC_ROLE_COMPUTE : SSC_ROLE_LABEL;
    add_span(rank->capture, &rank->capture->host, event, THREADS, role);
    if (ssc_str_starts(event.name, "ProfilerStep#")) {
        int64_t step = ssc_take_digits(&event.name);
        rank->first_step = ssc_min(ssc_known_or(rank->first_step, step), step);
    }
}

/* "None" is -1, in 32 or 64 bits. */
static int64_t link_of(int64_t connection)
{
    return connection >= 0 && connection != UINT32_MAX ? connection : SSC_UNKNOWN;
}

static ssc_ascend_launch *launch_of(ssc_ascend_rank *rank, int64_t connection)
{
    uint32_t *index = ssc_map_at(&rank->launch_of_connection, connection);
    if (*index == SSC_NONE) {
        *index = (uint32_t)rank->launches.count;
        *SSC_PUSH(rank->capture->arena, rank->launches) =
            (ssc_ascend_launch){.queued_ns = SSC_UNKNOWN, .handed = SSC_NO_TIME};
    }
    return &rank->launches.at[*index];
}

void ssc_ascend_add_call(ssc_ascend_rank *rank, ssc_ascend_event event)
{
    /* Of the calls that launch nothing, only the runtime's own can wait for the device. */
    if (ssc_str_starts(event.name, "aclrt"))
        add_span(rank->capture, &rank->capture->calls, event, THREADS, SSC_ROLE_LABEL);
    ssc_interval time = ssc_checked_interval(event.start_ns, event.duration_ns);
    if (link_of(event.connection) == SSC_UNKNOWN || !ssc_has_time(time))
        return;
    ssc_ascend_launch *launch = launch_of(rank, event.connection);
    launch->handed = ssc_hull(launch->handed, time);
    launch->runtime_thread = ssc_capture_track(rank->capture, THREADS, event.track);
}

void ssc_ascend_add_launcher(ssc_ascend_rank *rank, int64_t connection, int64_t thread,
                             int64_t start_ns)
{
    if (link_of(connection) == SSC_UNKNOWN || !ssc_has_time(ssc_checked_interval(start_ns, 0)))
        return;
    ssc_ascend_launch *launch = launch_of(rank, connection);
    launch->queued_ns = start_ns;
    launch->operator_thread = ssc_capture_track(rank->capture, THREADS, thread);
}

static void add_launch(ssc_capture *capture, uint32_t thread, ssc_interval time, int64_t link)
{
    ssc_span *call =
        ssc_capture_span(capture, &capture->calls, ssc_capture_name(capture, ssc_str_of("launch")),
                         thread, SSC_ROLE_LAUNCH, time.start_ns, ssc_length_ns(time));
    if (call)
        call->link = link;
}

/* Both ends become calls. The operator's comes first, and so decides the step even where the
 * runtime gets the work only after the step's marker has closed. */
static void add_launches(ssc_ascend_rank *rank)
{
    ssc_capture *capture = rank->capture;
    ssc_map operator_starting = {.arena = capture->arena};
    for (uint32_t i = 0; i < capture->host.count; i++)
        *ssc_map_at(&operator_starting, capture->host.at[i].time.start_ns) = i;
    SSC_EACH(work, capture->work) {
        uint32_t *index = ssc_map_find(&rank->launch_of_connection, work->link);
        if (!index || *index == SSC_NONE)
            continue;
        const ssc_ascend_launch *launch = &rank->launches.at[*index];
        *index = SSC_NONE;
        uint32_t caller = ssc_map_get(&operator_starting, launch->queued_ns);
        ssc_interval queued = caller != SSC_NONE ? capture->host.at[caller].time
                                                 : ssc_checked_interval(launch->queued_ns, 0);
        if (ssc_has_time(queued))
            add_launch(capture, launch->operator_thread, queued, work->link);
        if (ssc_has_time(launch->handed))
            add_launch(capture, launch->runtime_thread, launch->handed, work->link);
    }
}

/* ---- The device ---- */

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && !ssc_glob(*patterns, text))
        patterns++;
    return *patterns != NULL;
}

ssc_role ssc_ascend_task_role(const char *name, const char *type)
{
    static const char *const copies[] = {"MEMCPY_ASYNC*", "MEMSET_ASYNC*", "*DMA_SQE", NULL};
    static const char *const not_work[] = {
        /* Waits and markers */
        "EVENT_*", "NOTIFY_*", "Notify *", "Write?Value*", "MEM_W*_VALUE", "PLACE_HOLDER*",
        "PROFILING_*", "PROFILER_*", "MODEL_*", "STREAM_*", "LABEL_*", "FFTS_PLUS",
        /* Parts of collectives, some of which run on the cores */
        "hcom_*", "hcomAicpuInit", "*AivKernel", "*AicpuKernel", "SDMA", "RDMA*", "UBDMA",
        "CCU_SQE", "ROCCE_SQE", "HCCL", "HCCL_*", "COMMUNICATION", NULL};
    /* Versions of 2023 call nearly every type "Other". */
    static const char *const compute[] = {"AI_*",   "AIV*",  "AICPU*", "MIX_*", "KERNEL_*", "DSA*",
                                          "FUSION", "Other", "N/A",    "",      NULL};
    if (matches_any(name, not_work) || matches_any(type, not_work))
        return SSC_ROLE_LABEL;
    if (matches_any(name, copies) || matches_any(type, copies))
        return SSC_ROLE_COPY;
    return matches_any(type, compute) ? SSC_ROLE_COMPUTE : SSC_ROLE_COUNT;
}

ssc_span *ssc_ascend_add_task(ssc_ascend_rank *rank, ssc_ascend_event event, ssc_role role)
{
    ssc_span *span = add_span(rank->capture, &rank->capture->work, event,
                              role == SSC_ROLE_COMM ? GROUP_ROWS : STREAMS, role);
    if (span)
        span->link = link_of(event.connection);
    return span;
}

ssc_ascend_collective *ssc_ascend_add_collective(ssc_ascend_rank *rank, ssc_ascend_event event)
{
    if (!ssc_ascend_add_task(rank, event, SSC_ROLE_COMM))
        return NULL;
    ssc_ascend_collective *collective = SSC_PUSH(rank->capture->arena, rank->collectives);
    *collective = (ssc_ascend_collective){.work = rank->capture->work.count - 1,
                                          .size_bytes = SSC_UNKNOWN,
                                          .group_size = SSC_UNKNOWN,
                                          .own_position = SSC_UNKNOWN,
                                          .peer_position = SSC_UNKNOWN};
    return collective;
}

void ssc_ascend_finish(ssc_ascend_rank *rank)
{
    ssc_ascend_describe_collectives(rank);
    add_launches(rank);
    ssc_reading_finish(rank->reading, rank->capture);
}
