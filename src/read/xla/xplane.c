/* XPlane files, which JAX, TensorFlow and PyTorch/XLA write. After the index, one pass reads the
 * host's lines and another the devices', so that only one device's events are ever in memory. */
#include "read/xla/xplane.h"

#include "io/folder.h"

#include <inttypes.h>

enum { EVENT_TYPE = 1, EVENT_OFFSET, EVENT_DURATION, EVENT_STAT, EVENT_OCCURRENCES };
enum { PS_PER_NS = 1000 };

typedef struct {
    ssc_xla *xla;
    ssc_pb_stream stream;
    ssc_xplanes planes;
} xplane_reader;

/* ---- Events ---- */

/* Both ends are rounded alike, so that events which touch or nest still do. */
static ssc_interval time_of(int64_t line_ns, int64_t offset_ps, int64_t duration_ps)
{
    if (duration_ps < 0)
        return SSC_NO_TIME;
    int64_t end_ps = ssc_add_capped(offset_ps, duration_ps);
    return ssc_checked_interval(ssc_add_capped(line_ns, offset_ps / PS_PER_NS),
                                end_ps / PS_PER_NS - offset_ps / PS_PER_NS);
}

static bool add_type(const ssc_xplane *plane, uint64_t id, ssc_xla_event *event)
{
    uint32_t index = ssc_map_get(&plane->event_type_of_id, (int64_t)id);
    if (index == SSC_NONE)
        return false;
    const ssc_xevent_type *type = &plane->event_types.at[index];
    event->name = type->name ? type->name : type->short_name;
    event->short_name = type->short_name;
    for (uint32_t i = 0; i < type->stat_count; i++) {
        const ssc_xstat *stat = &plane->shared_stats.at[type->first_stat + i];
        if (!ssc_xla_has(event, stat->stat))
            ssc_xla_set(event, stat->stat, stat->value);
    }
    return true;
}

/* False if the record is damaged. An event that is only a count has no time. */
static bool decode_event(ssc_xla *xla, const ssc_xplane *plane, int64_t line_ns, ssc_str record,
                         ssc_xla_event *event)
{
    uint64_t values[EVENT_OCCURRENCES + 1] = {0};
    event->present = 0;
    for (ssc_pb_field field; ssc_pb_next(&record, &field);) {
        ssc_xstat stat;
        if (field.number == EVENT_STAT && ssc_xplane_stat(xla, plane, field.bytes, &stat))
            ssc_xla_set(event, stat.stat, stat.value);
        else if (field.number < SSC_COUNT(values))
            values[field.number] = field.value;
    }
    event->time = values[EVENT_OCCURRENCES] ? SSC_NO_TIME
                                            : time_of(line_ns, (int64_t)values[EVENT_OFFSET],
                                                      (int64_t)values[EVENT_DURATION]);
    return record.size == 0 && add_type(plane, values[EVENT_TYPE], event);
}

/* Lines count from the profile's start, but older producers give Unix time. */
static int64_t line_start_ns(const ssc_xla *xla, const ssc_xline *line)
{
    bool is_absolute = xla->base_ns > 0 && line->timestamp_ns > xla->base_ns / 2;
    return is_absolute ? line->timestamp_ns - xla->base_ns : line->timestamp_ns;
}

/* Gives the events to the device or, without one, to the host. */
static void read_line(xplane_reader *reader, const ssc_xplane *plane, const ssc_xline *line,
                      ssc_xla_device *device)
{
    ssc_xla *xla = reader->xla;
    ssc_pb_stream *stream = &reader->stream;
    int64_t line_ns = line_start_ns(xla, line);
    ssc_pb_seek(stream, line->start_offset);
    ssc_xla_event event = {0};
    for (ssc_pb_field field;
         ssc_pb_enter(stream, line->end_offset, &field) && ssc_pb_load(stream, &field);) {
        if (field.number != SSC_XLINE_EVENT)
            continue;
        if (!decode_event(xla, plane, line_ns, field.bytes, &event))
            ssc_warn(xla->reading->notes, "event_dropped", 1,
                     "damaged events were dropped (first at byte %" PRIu64 ")",
                     ssc_pb_offset(stream) - field.bytes.size);
        else if (!ssc_has_time(event.time))
            xla->unusable_times++;
        else if (device)
            ssc_xla_add_device_event(device, &event);
        else
            ssc_xla_add_host_event(xla, &event);
    }
}

/* ---- Planes ---- */

static void read_host(xplane_reader *reader, const ssc_xplane *plane)
{
    SSC_EACH(line, plane->lines) {
        ssc_xla_begin_thread(reader->xla, line->id, ssc_xla_str(reader->xla, line->name));
        read_line(reader, plane, line, NULL);
    }
}

static void read_device(xplane_reader *reader, const ssc_xplane *plane)
{
    ssc_xla_device *device =
        ssc_xla_begin_device(reader->xla, plane->ordinal, plane->global_id, plane->model);
    size_t event_count = 0;
    SSC_EACH(line, plane->lines)
        event_count += line->event_count;
    /* Going back is dear in a compressed file, and only steps and modules must come first. */
    for (int pass = 0; pass < 2; pass++) {
        SSC_EACH(line, plane->lines) {
            if (line->kind == SSC_XLA_DERIVED || (line->kind <= SSC_XLA_MODULES) != (pass == 0))
                continue;
            ssc_xla_begin_line(device, line->kind, line->id, event_count);
            read_line(reader, plane, line, device);
        }
    }
    ssc_xla_finish_device(device);
}

/* Returns whether there is anything to read. */
static bool survey_planes(const xplane_reader *reader)
{
    ssc_xla *xla = reader->xla;
    bool has_threads = false;
    SSC_EACH(plane, reader->planes) {
        has_threads |= plane->hardware == SSC_XLA_CPU && plane->lines.count;
        xla->device_count += plane->hardware >= SSC_XLA_GPU;
        xla->busy_device_count += plane->has_work;
        if (plane->has_work)
            xla->hardware = plane->hardware;
        ssc_note(xla->reading->notes, "plane_ignored",
                 plane->hardware == SSC_XLA_OTHER && plane->lines.count,
                 "planes other than the host's, GPUs' and TPU cores' were left out (first: %s)",
                 ssc_name_text(&xla->names, plane->name));
    }
    return has_threads || xla->busy_device_count;
}

static ssc_status read_planes(xplane_reader *reader, ssc_error *error)
{
    SSC_EACH(plane, reader->planes)
        if (plane->hardware == SSC_XLA_CPU)
            read_host(reader, plane);
    SSC_TRY(ssc_xla_finish_host(reader->xla, error));
    SSC_EACH(plane, reader->planes)
        if (plane->has_work)
            read_device(reader, plane);
    ssc_xla_finish_devices(reader->xla);
    return SSC_OK;
}

/* ---- The file ---- */

static ssc_status refuse(const ssc_pb_stream *stream, bool was_decoded_as_text, ssc_error *error)
{
    return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s%s", stream->path,
                    stream->fault_offset, stream->fault,
                    was_decoded_as_text ? "; the file was copied as text, which replaced bytes "
                                          "with U+FFFD. Copy it again as binary"
                                        : "");
}

static void report_lost_planes(xplane_reader *reader)
{
    ssc_pb_stream *stream = &reader->stream;
    ssc_warn(reader->xla->reading->notes, stream->hit_end ? "file_truncated" : "file_damaged", 1,
             "byte %" PRIu64 ": %s; the whole planes before that were used, so devices or the "
             "host's threads may be missing",
             stream->fault_offset, stream->fault);
    stream->fault = NULL;
    reader->xla->may_lack_devices = true;
}

static ssc_status read_xplane(ssc_reading *reading, ssc_error *error)
{
    if (!ssc_is_file(reading->scratch, reading->path))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: an XPlane is read more than once, so it cannot come from a "
                        "named pipe; save it to a file, or give - for standard input",
                        reading->path);
    bool was_decoded_as_text = ssc_str_find(ssc_source_head(reading->source), "\xEF\xBF\xBD");
    ssc_xla *xla = ssc_xla_new(reading, "XPlane", ".xplane.pb");
    xplane_reader reader = {
        xla, .stream = {.arena = xla->arena, .path = reading->path, .source = reading->source}};
    reader.planes = ssc_xplane_index(xla, &reader.stream);
    if (!survey_planes(&reader))
        return reader.stream.fault
                   ? refuse(&reader.stream, was_decoded_as_text, error)
                   : ssc_fail(error, SSC_EINPUT,
                              "%s: byte 0: nothing to analyse: no plane has events", reading->path);
    if (reader.stream.fault)
        report_lost_planes(&reader);
    /* Few files state the process, but its start tells one recording of a host from another's. */
    if (!xla->who.host && xla->who.process_id == SSC_UNKNOWN && xla->base_ns)
        xla->who.process_id = xla->base_ns;
    SSC_TRY(read_planes(&reader, error));
    return reader.stream.fault ? refuse(&reader.stream, false, error) : SSC_OK;
}

/* Skips the errors, warnings and host names, which a writer is free to put first. */
static ssc_str from_first_plane(ssc_str head)
{
    enum { FIRST_TEXT = 2, LAST_TEXT = 4 };
    ssc_str rest = head;
    for (ssc_pb_field field; ssc_pb_next(&rest, &field) && field.has_payload &&
                             field.number >= FIRST_TEXT && field.number <= LAST_TEXT;)
        head = rest;
    return head;
}

/* There is no magic number, but a file opens with a plane, and a plane with its id and name. */
static int sniff_xplane(const char *path, ssc_str head)
{
    static const char *const names[] = {"/host:", "/device:", "Task Environment"};
    head = from_first_plane(head);
    if (!ssc_str_starts(head, "\x0A"))
        return 0;
    ssc_str start = {head.at, head.size < 48 ? head.size : 48};
    for (size_t i = 0; i < SSC_COUNT(names); i++) {
        const char *name = ssc_str_find(start, names[i]);
        if (name && name - head.at >= 4 && name[-2] == 0x12)
            return 100;
    }
    return ssc_glob("*.xplane.pb*", path) ? 5 : 0;
}

const ssc_reader ssc_xplane_reader = {sniff_xplane, read_xplane};
