#include "trace/capture.h"

/* Limits that leave room to add a base and an offset, and to subtract any two times. */
#define EARLIEST_NS (-INT64_C(100000000000000000))
#define LATEST_NS INT64_C(4000000000000000000)
#define LONGEST_NS (SSC_SECOND * 86400 * 30)

ssc_capture *ssc_capture_new(ssc_arena *parent, ssc_notes *notes, const char *format)
{
    ssc_arena *arena = ssc_arena_child(parent);
    ssc_capture *capture = SSC_NEW(arena, ssc_capture, 1);
    *capture = (ssc_capture){
        .arena = arena,
        .notes = notes,
        .who = {.format = format,
                .rank = SSC_UNKNOWN,
                .world_size = SSC_UNKNOWN,
                .process_id = SSC_UNKNOWN,
                .device_index = SSC_UNKNOWN},
        .recording = SSC_NO_TIME,
        .names = {.arena = arena},
        .track_keys = {.arena = arena},
        .group_names = {.arena = arena},
        .instruction_of_work = {.arena = arena},
    };
    *SSC_PUSH(arena, capture->comms) = SSC_BLANK_COMM;
    return capture;
}

uint32_t ssc_capture_track(ssc_capture *capture, int64_t owner, int64_t id)
{
    uint32_t track = SSC_INTERN_TUPLE(&capture->track_keys, owner, id);
    if (track == capture->tracks.count)
        *SSC_PUSH(capture->arena, capture->tracks) = (ssc_track){.id = id};
    return track;
}

ssc_interval ssc_checked_interval(int64_t start_ns, int64_t duration_ns)
{
    bool usable = start_ns >= EARLIEST_NS && start_ns <= LATEST_NS && duration_ns >= 0 &&
                  duration_ns <= LONGEST_NS;
    return usable ? (ssc_interval){start_ns, start_ns + duration_ns} : SSC_NO_TIME;
}

ssc_span *ssc_capture_span(ssc_capture *capture, ssc_spans *spans, ssc_name name, uint32_t track,
                           ssc_role role, int64_t start_ns, int64_t duration_ns)
{
    ssc_interval time = ssc_checked_interval(start_ns, duration_ns);
    if (!ssc_has_time(time)) {
        capture->unusable_times++;
        return NULL;
    }
    ssc_span *span = SSC_PUSH(capture->arena, *spans);
    *span = (ssc_span){time, SSC_UNKNOWN, name, track, .launcher = SSC_NONE, .role = role};
    return span;
}

void ssc_capture_marker(ssc_capture *capture, int64_t number, ssc_phase phase, int64_t start_ns,
                        int64_t duration_ns)
{
    ssc_interval time = ssc_checked_interval(start_ns, duration_ns);
    if (ssc_has_time(time))
        *SSC_PUSH(capture->arena, capture->markers) = (ssc_marker){time, number, phase};
    else
        capture->unusable_times++;
}

uint32_t ssc_capture_comm(ssc_capture *capture, ssc_comm_info info)
{
    if (capture->comms.count >> 26)
        ssc_out_of_memory(capture->arena);
    if (info.size_bytes < 0)
        info.size_bytes = SSC_UNKNOWN;
    if (info.peer < 0)
        info.peer = SSC_UNKNOWN;
    *SSC_PUSH(capture->arena, capture->comms) = info;
    return (uint32_t)capture->comms.count - 1;
}

uint32_t ssc_capture_group(ssc_capture *capture, ssc_str name)
{
    ssc_name group = ssc_intern(&capture->group_names, name);
    if (group == capture->groups.count)
        *SSC_PUSH(capture->arena, capture->groups) = (ssc_group_info){
            .name = ssc_name_text(&capture->group_names, group), .own_position = SSC_UNKNOWN};
    return group;
}

static int64_t if_sane(int64_t bytes)
{
    return bytes >= 0 && bytes <= SSC_MOST_BYTES ? bytes : SSC_UNKNOWN;
}

ssc_traced_allocator *ssc_capture_allocation(ssc_capture *capture, int64_t device,
                                             ssc_allocation allocation)
{
    enum { MOST_DEVICES = 64 };
    const ssc_memory_event *event = &allocation.event;
    size_t index = 0;
    while (index < capture->allocators.count && capture->allocators.at[index].device != device)
        index++;
    bool is_timed = ssc_has_time(ssc_checked_interval(event->time_ns, 0));
    bool is_usable =
        index < MOST_DEVICES && device != SSC_UNKNOWN && if_sane(event->bytes) != SSC_UNKNOWN;
    capture->unusable_times += !is_timed;
    if (!is_usable)
        ssc_warn(
            capture->notes, "allocation_dropped", 1,
            "memory events without a usable size or device, or past the limit of %d devices, were "
            "left out",
            MOST_DEVICES);
    if (!is_timed || !is_usable)
        return NULL;
    if (index == capture->allocators.count)
        *SSC_PUSH(capture->arena, capture->allocators) =
            (ssc_traced_allocator){device, .capacity_bytes = SSC_UNKNOWN};
    *SSC_PUSH(capture->arena, capture->allocators.at[index].events) =
        (ssc_memory_event){event->time_ns,
                           event->address,
                           event->bytes,
                           if_sane(event->live_bytes),
                           event->reserved_bytes ? if_sane(event->reserved_bytes) : SSC_UNKNOWN,
                           allocation.site,
                           event->action,
                           allocation.track};
    return &capture->allocators.at[index];
}
