/* Copies a timeline's spans out as events, and joins them with what the job has learnt since. */
#include "events/events.h"
#include "trace/timeline.h"

#include <inttypes.h>

const char *const ssc_level_names[SSC_LEVEL_COUNT] = {"device", "host", "runtime"};

typedef struct {
    ssc_arena *arena;
    const ssc_timeline *timeline;
    ssc_recording *recording;
    uint32_t *track_of; /* for each of the capture's tracks, on the host and then on the device */
} gathering;

static ssc_interval time_of(const gathering *from, ssc_interval captured)
{
    return ssc_recording_time(from->recording,
                              ssc_shift(captured, from->timeline->capture->base_ns));
}

static const char *say_track(ssc_arena *arena, const ssc_track *track, bool is_on_device)
{
    if (track->name && is_on_device)
        return ssc_keep(arena, track->name);
    const char *noun = is_on_device ? "stream" : track->feeds_input ? "input thread" : "thread";
    if (track->id == SSC_UNKNOWN)
        return noun;
    if (!track->name)
        return ssc_format(arena, "%s %" PRId64, noun, track->id);
    /* Threads may share a name, unless it ends in their id. */
    const char *id = ssc_format(arena, "/%" PRId64, track->id);
    return ssc_format(arena, "%s %s%s", noun, track->name, strchr(track->name, '/') ? "" : id);
}

static uint32_t track_of(gathering *from, uint32_t captured, bool is_on_device)
{
    uint32_t *number = &from->track_of[2 * captured + is_on_device]; /* plus one, or 0 */
    if (*number == 0) {
        const ssc_track *track = &from->timeline->capture->tracks.at[captured];
        *SSC_PUSH(from->arena, from->recording->tracks) =
            (ssc_event_track){say_track(from->arena, track, is_on_device), is_on_device};
        *number = (uint32_t)from->recording->tracks.count;
    }
    return *number - 1;
}

static void add_event(gathering *from, const ssc_span *span, ssc_event_level level, uint32_t step)
{
    ssc_recording *recording = from->recording;
    *SSC_PUSH(from->arena, recording->events) =
        (ssc_event){.time = time_of(from, span->time),
                    .link = span->link,
                    .name = span->name,
                    .launcher = level == SSC_LEVEL_DEVICE ? span->launcher : SSC_NONE,
                    .track = track_of(from, span->track, level == SSC_LEVEL_DEVICE),
                    .step = step == SSC_NONE ? SSC_NONE : recording->first_step + step,
                    .comm = SSC_NONE,
                    .role = span->role,
                    .level = (uint8_t)level};
}

static void add_events(gathering *from)
{
    const ssc_timeline *timeline = from->timeline;
    const ssc_capture *capture = timeline->capture;
    SSC_RESERVE(from->arena, from->recording->events,
                capture->work.count + capture->host.count + capture->calls.count);
    for (size_t i = 0; i < capture->work.count; i++)
        add_event(from, &capture->work.at[i], SSC_LEVEL_DEVICE, timeline->step_of_work[i]);
    SSC_EACH(span, capture->host)
        add_event(from, span, SSC_LEVEL_HOST, ssc_step_marked_at(timeline, span->time.start_ns));
    for (size_t i = 0; i < capture->calls.count; i++)
        add_event(from, &capture->calls.at[i], SSC_LEVEL_RUNTIME, ssc_step_of_call(timeline, i));
    SSC_SORT_BY_TIME(timeline->scratch, from->recording->events);
}

static int64_t start_ns_of(const ssc_recording *recording, const ssc_comm *comm)
{
    return ssc_recording_time(recording, comm->time).start_ns;
}

/* The rank's list was sorted as the events were, but may hold other recordings' operations too. */
static void find_comms(ssc_arena *arena, ssc_recording *recording, const ssc_comm_list *comms)
{
    size_t next = 0;
    SSC_EACH(event, recording->events) {
        if (event->role != SSC_ROLE_COMM || event->level == SSC_LEVEL_RUNTIME)
            continue;
        while (next < comms->count &&
               start_ns_of(recording, &comms->at[next]) < event->time.start_ns)
            next++;
        if (next < comms->count &&
            start_ns_of(recording, &comms->at[next]) == event->time.start_ns) {
            event->comm = (uint32_t)recording->comms.count;
            *SSC_PUSH(arena, recording->comms) = comms->at[next++];
        }
    }
}

/* Where operations overlap, the time goes to the one that started first. */
static void add_waits(gathering *from, const ssc_job *job, const ssc_comm_list *comms)
{
    ssc_recording *recording = from->recording;
    ssc_interval rest = time_of(from, from->timeline->extent);
    SSC_EACH(comm, *comms) {
        ssc_interval own = ssc_clip(ssc_recording_time(recording, comm->time), rest);
        if (ssc_length_ns(own) == 0)
            continue;
        ssc_axis axis = ssc_axis_of_endpoint(job, recording->rank, comm->endpoint);
        rest.start_ns = own.end_ns;
        ssc_timeset_add(from->arena, &recording->parts[SSC_PART_WAIT + axis], own);
    }
}

static void add_part(gathering *from, int part, const ssc_timeset *set)
{
    SSC_EACH(piece, *set)
        ssc_timeset_add(from->arena, &from->recording->parts[part], time_of(from, piece->time));
}

static void add_memory(gathering *from)
{
    SSC_EACH(allocator, from->timeline->capture->allocators) {
        SSC_EACH(each, allocator->events) {
            ssc_interval instant = {each->time_ns, each->time_ns};
            *SSC_PUSH(from->arena, from->recording->memory) =
                (ssc_memory_level){time_of(from, instant).start_ns, allocator->device,
                                   each->live_bytes, each->reserved_bytes};
        }
    }
}

void ssc_gather_events(ssc_arena *arena, const ssc_job *job, const ssc_timeline *timeline,
                       ssc_recording *recording)
{
    const ssc_capture *capture = timeline->capture;
    gathering from = {arena, timeline, recording,
                      SSC_NEW(timeline->scratch, uint32_t, 2 * capture->tracks.count)};
    SSC_EACH(name, capture->names.entries)
        *SSC_PUSH(arena, recording->names) = ssc_keep(arena, name->text);
    add_events(&from);
    ssc_comm_list comms = ssc_read_comms(timeline->scratch, job, recording->rank);
    find_comms(arena, recording, &comms);
    add_waits(&from, job, &comms);
    add_memory(&from);
    add_part(&from, SSC_PART_COMPUTE, &timeline->compute);
    add_part(&from, SSC_PART_COPY, &timeline->copy);
    add_part(&from, SSC_PART_INPUT, &timeline->input);
    add_part(&from, SSC_PART_COMPILE, &timeline->compile);
}

ssc_part ssc_part_from(const ssc_recording *recording, ssc_interval rest)
{
    static const char *const names[SSC_PART_IDLE + 1] = {
        "compute", "other_comm", "dp_wait",    "tp_wait", "pp_wait", "cp_wait",
        "ep_wait", "copy",       "input_wait", "compile", "idle"};
    for (int part = 0; part < SSC_PART_IDLE; part++) {
        const ssc_timeset *set = &recording->parts[part];
        size_t next = ssc_timeset_seek(set, rest.start_ns);
        if (next == set->count)
            continue;
        if (set->at[next].time.start_ns <= rest.start_ns)
            return (ssc_part){ssc_clip(rest, set->at[next].time), names[part]};
        rest.end_ns = ssc_min(rest.end_ns, set->at[next].time.start_ns);
    }
    return (ssc_part){rest, names[SSC_PART_IDLE]};
}
