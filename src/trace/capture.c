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
    *span = (ssc_span){time, SSC_UNKNOWN, name, track, SSC_NONE, .role = role};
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

ssc_members ssc_members_regular(int64_t first, int64_t stride, int64_t size)
{
    if (size < 1 || size > SSC_MOST_RANKS)
        return (ssc_members){.passes_limit = size > 0};
    if (size == 1)
        stride = 1;
    if (!ssc_is_rank(first) || !ssc_is_rank(stride) || stride == 0 ||
        !ssc_is_rank(first + (size - 1) * stride))
        return (ssc_members){.size = (uint32_t)size, .passes_limit = first >= 0 && stride > 0};
    return (ssc_members){(uint32_t)size, (int32_t)first, (int32_t)stride, NULL, .known = true};
}

ssc_members ssc_members_of(ssc_arena *arena, const int64_t *ranks, size_t count)
{
    if (count == 0 || count > SSC_MOST_RANKS)
        return (ssc_members){.passes_limit = count > 0};
    for (size_t i = 0; i < count; i++)
        if (!ssc_is_rank(ranks[i]))
            return (ssc_members){.size = (uint32_t)count, .passes_limit = ranks[i] > 0};
    int64_t stride = count > 1 ? ranks[1] - ranks[0] : 1;
    bool regular = stride > 0;
    for (size_t i = 1; i < count; i++)
        regular &= ranks[i] - ranks[i - 1] == stride;
    if (regular)
        return ssc_members_regular(ranks[0], stride, (int64_t)count);
    int32_t *listed = SSC_NEW(arena, int32_t, count);
    for (size_t i = 0; i < count; i++)
        listed[i] = (int32_t)ranks[i];
    return (ssc_members){(uint32_t)count, listed[0], 0, listed, .known = true};
}

int64_t ssc_member_at(const ssc_members *members, int64_t position)
{
    if (!members->known || position < 0 || position >= members->size)
        return SSC_UNKNOWN;
    return members->listed ? members->listed[position]
                           : members->first + position * members->stride;
}

int64_t ssc_member_position(const ssc_members *members, int64_t rank)
{
    if (!members->known || !ssc_is_rank(rank))
        return SSC_UNKNOWN;
    int64_t position = members->listed ? 0 : (rank - members->first) / members->stride;
    while (members->listed && position < members->size && members->listed[position] != rank)
        position++;
    return ssc_member_at(members, position) == rank ? position : SSC_UNKNOWN;
}
