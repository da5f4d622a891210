#include "read/rocprof/rocprof.h"

#include <inttypes.h>

/* Each GPU's capture costs a pass over the records, and no host has nearly this many. */
enum { MOST_DEVICES = 256 };

typedef struct {
    ssc_reading *reading;
    ssc_rocprof_process *process;
    ssc_map agent_of_handle;
    bool kernels_name_agents; /* if none does, all ran on one GPU */
    SSC_VEC(int64_t) devices; /* the handles of those with work */
    ssc_map device_of_handle, device_of_correlation;
} joiner;

ssc_rocprof_process *ssc_rocprof_new_process(ssc_arena *parent)
{
    ssc_arena *arena = ssc_arena_child(parent);
    ssc_rocprof_process *process = SSC_NEW(arena, ssc_rocprof_process, 1);
    *process = (ssc_rocprof_process){.arena = arena,
                                     .id = SSC_UNKNOWN,
                                     .end_ns = SSC_UNKNOWN,
                                     .kernel_names = {.arena = arena},
                                     .operation_names = {.arena = arena},
                                     .messages = {.arena = arena},
                                     .names = {.arena = arena}};
    return process;
}

/* ---- Which device ---- */

static const ssc_rocprof_agent *agent_of(const joiner *join, int64_t handle)
{
    uint32_t index = ssc_map_get(&join->agent_of_handle, handle);
    return index != SSC_NONE ? &join->process->agents.at[index] : NULL;
}

static void claim(joiner *join, const ssc_rocprof_record *work)
{
    if (!ssc_map_find(&join->device_of_handle, work->agent)) {
        if (join->devices.count == MOST_DEVICES) {
            ssc_warn(join->reading->notes, "limit_passed", 1,
                     "work on GPUs past the limit of %d in a process was left out", MOST_DEVICES);
            return;
        }
        if (work->agent == SSC_UNKNOWN && join->kernels_name_agents) {
            ssc_warn(join->reading->notes, "agent_unknown", 1,
                     "kernels or copies that name no usable GPU were left out");
            return;
        }
        *ssc_map_at(&join->device_of_handle, work->agent) = (uint32_t)join->devices.count;
        *SSC_PUSH(join->process->arena, join->devices) = work->agent;
    }
    if (work->correlation != SSC_UNKNOWN)
        *ssc_map_at(&join->device_of_correlation, work->correlation) =
            ssc_map_get(&join->device_of_handle, work->agent);
}

/* A copy belongs to the end that does other work: writing to a peer must not make that a rank. */
static int claim_on_copy(const joiner *join, int64_t handle)
{
    const ssc_rocprof_agent *agent = agent_of(join, handle);
    return ssc_map_find(&join->device_of_handle, handle) ? 2 : agent && agent->is_gpu;
}

static void find_devices(joiner *join)
{
    ssc_rocprof_process *process = join->process;
    for (uint32_t i = 0; i < process->agents.count; i++)
        *ssc_map_at(&join->agent_of_handle, process->agents.at[i].handle) = i;
    SSC_EACH(kernel, process->records[SSC_ROCPROF_KERNEL])
        join->kernels_name_agents |= kernel->agent != SSC_UNKNOWN;
    SSC_EACH(kernel, process->records[SSC_ROCPROF_KERNEL])
        claim(join, kernel);
    SSC_EACH(copy, process->records[SSC_ROCPROF_COPY]) {
        if (claim_on_copy(join, copy->source_agent) > claim_on_copy(join, copy->agent))
            copy->agent = copy->source_agent;
        if (claim_on_copy(join, copy->agent))
            claim(join, copy);
        else
            ssc_note(join->reading->notes, "host_copy", 1,
                     "copies that touch no GPU were left out");
    }
}

/* The host's records go to every device, but for the calls that gave work to one. */
static bool concerns(const joiner *join, uint32_t device, ssc_rocprof_kind kind,
                     const ssc_rocprof_record *record)
{
    if (kind == SSC_ROCPROF_KERNEL || kind == SSC_ROCPROF_COPY)
        return record->agent == join->devices.at[device];
    uint32_t target = ssc_map_get(&join->device_of_correlation, record->correlation);
    return kind != SSC_ROCPROF_HIP_CALL || target == SSC_NONE || target == device;
}

/* ---- Spans ---- */

static ssc_name name_of(const ssc_rocprof_process *process, ssc_capture *capture,
                        ssc_rocprof_kind kind, const ssc_rocprof_record *record)
{
    static const char *const nouns[SSC_ROCPROF_KIND_COUNT] = {"kernel", "copy", "HIP call",
                                                              "RCCL call", "marker"};
    const ssc_map *table =
        kind == SSC_ROCPROF_KERNEL ? &process->kernel_names : &process->operation_names;
    ssc_name name = kind == SSC_ROCPROF_MARKER
                        ? ssc_map_get(&process->messages, record->correlation)
                        : SSC_NONE;
    name = name != SSC_NONE ? name : ssc_map_get(table, record->name_key);
    if (name != SSC_NONE)
        return ssc_capture_name(capture, process->names.entries.at[name].key);
    ssc_warn(
        capture->notes, "name_missing", 1,
        "records whose name the file lacks are called 'unnamed'; such kernels count as compute");
    return ssc_capture_name(capture,
                            ssc_str_of(ssc_format(capture->arena, "unnamed %s", nouns[kind])));
}

static void add_span(const ssc_rocprof_process *process, ssc_capture *capture,
                     ssc_rocprof_kind kind, const ssc_rocprof_record *record)
{
    /* An RCCL call tells the operation of the generic kernel that is launched inside it. */
    static const ssc_role roles[SSC_ROCPROF_KIND_COUNT] = {
        SSC_ROLE_COMPUTE, SSC_ROLE_COPY, SSC_ROLE_LABEL, SSC_ROLE_COMM_LAUNCH, SSC_ROLE_LABEL};
    bool is_work = kind == SSC_ROCPROF_KERNEL || kind == SSC_ROCPROF_COPY;
    ssc_spans *spans = is_work                        ? &capture->work
                       : kind == SSC_ROCPROF_HIP_CALL ? &capture->calls
                                                      : &capture->host;
    int64_t duration_ns = record->start_ns >= 0 && record->end_ns >= 0
                              ? record->end_ns - record->start_ns
                              : SSC_UNKNOWN;
    ssc_span *span = ssc_capture_span(capture, spans, name_of(process, capture, kind, record),
                                      ssc_capture_track(capture, is_work, record->track),
                                      roles[kind], record->start_ns, duration_ns);
    if (span && spans != &capture->host)
        span->link = record->correlation;
}

/* The database gives way to the JSON: it is written later, so a killed job may leave it partial. */
static void name_recording(const ssc_rocprof_process *process, ssc_capture *capture)
{
    if (process->end_ns <= 0)
        return;
    capture->who.is_export = process->is_from_database;
    capture->who.recording =
        ssc_format(capture->arena, "rocprofv3 %s %" PRId64 " %" PRId64,
                   process->host ? process->host : "", process->id, process->end_ns);
}

static void add_device(const joiner *join, uint32_t device)
{
    const ssc_rocprof_process *process = join->process;
    const ssc_rocprof_agent *agent = agent_of(join, join->devices.at[device]);
    ssc_capture *capture = ssc_reading_begin(join->reading, "rocprofv3");
    capture->who.host = process->host;
    capture->who.process_id = process->id;
    capture->who.device = agent ? agent->name : NULL;
    capture->who.device_index =
        ssc_known_or(agent ? agent->gpu_index : SSC_UNKNOWN, join->devices.at[device]);
    name_recording(process, capture);
    capture->expects_device = true;
    capture->is_cut = !process->has_all_kernels;
    for (ssc_rocprof_kind kind = 0; kind < SSC_ROCPROF_KIND_COUNT; kind++)
        SSC_EACH(record, process->records[kind])
            if (concerns(join, device, kind, record))
                add_span(process, capture, kind, record);
    ssc_reading_finish(join->reading, capture);
}

void ssc_rocprof_add_process(ssc_reading *reading, ssc_rocprof_process *process)
{
    joiner join = {.reading = reading,
                   .process = process,
                   .agent_of_handle = {.arena = process->arena},
                   .device_of_handle = {.arena = process->arena},
                   .device_of_correlation = {.arena = process->arena}};
    find_devices(&join);
    ssc_note(reading->notes, "process_without_work", join.devices.count == 0,
             "processes that ran nothing on a GPU were left out");
    ssc_note(reading->notes, "launches_not_traced",
             join.devices.count && process->records[SSC_ROCPROF_HIP_CALL].count == 0,
             "no HIP calls were recorded, so idle time has no cause; record with --runtime-trace, "
             "which also keeps the roctx ranges that can mark steps");
    for (uint32_t device = 0; device < join.devices.count; device++)
        add_device(&join, device);
}
