/* The trace.json.gz that JAX exports beside each XPlane. It has the same planes and lines as
 * processes and threads, but no base time, no compiled programs and no links between threads. */
#include "base/stats.h"
#include "io/folder.h"
#include "read/chrome/chrome.h"
#include "read/xla/xla.h"

#define SUFFIX ".trace.json"

typedef struct {
    int64_t pid, tid;
    ssc_name name;
    ssc_xla_line kind;
    SSC_VEC(ssc_xla_event) events;
} json_line;

typedef struct {
    ssc_xla *xla;
    ssc_names line_keys;
    SSC_VEC(json_line) lines;
    ssc_map name_of_pid;
    int64_t span_count;
} jax_trace;

/* ---- Events, which are kept until all lines have their names ---- */

static json_line *line_of(jax_trace *reader, const ssc_chrome_event *event)
{
    int64_t pid = ssc_chrome_id(event->pid), tid = ssc_chrome_id(event->tid);
    uint32_t line = SSC_INTERN_TUPLE(&reader->line_keys, pid, tid);
    if (line == reader->lines.count)
        *SSC_PUSH(reader->xla->arena, reader->lines) = (json_line){.pid = pid, .tid = tid};
    return &reader->lines.at[line];
}

static ssc_name name_in(const ssc_chrome *chrome, const ssc_json_node *node)
{
    const jax_trace *reader = chrome->context;
    return ssc_intern(&reader->xla->names, ssc_json_text(chrome->json, node));
}

/* Ids use all 64 bits, and are written with or without a sign. */
static int64_t number_in(const ssc_json_node *node)
{
    ssc_str text = ssc_json_raw(node);
    uint64_t number = 0;
    for (size_t i = 0; i < text.size; i++)
        number = ssc_is_digit(text.at[i]) ? number * 10 + (uint64_t)(text.at[i] - '0') : number;
    return (int64_t)(ssc_str_starts(text, "-") ? -number : number);
}

static void add_span(const ssc_chrome *chrome, const ssc_chrome_event *event)
{
    jax_trace *reader = chrome->context;
    ssc_xla_event span = {ssc_checked_interval(event->start_ns, event->duration_ns),
                          .name = name_in(chrome, event->name)};
    SSC_JSON_EACH(arg, event->args) {
        ssc_xla_stat stat = ssc_xla_stat_named(arg->key);
        if (ssc_str_is(arg->key, "long_name") && !span.short_name) {
            span.short_name = span.name;
            span.name = name_in(chrome, arg);
        } else if (stat != SSC_XLA_STAT_COUNT) {
            ssc_xla_set(&span, stat,
                        stat >= SSC_XLA_FIRST_TEXT ? name_in(chrome, arg) : number_in(arg));
        }
    }
    reader->span_count++;
    json_line *line = line_of(reader, event);
    if (ssc_has_time(span.time))
        *SSC_PUSH(reader->xla->arena, line->events) = span;
    else
        reader->xla->unusable_times++;
}

static void on_event(ssc_chrome *chrome, const ssc_chrome_event *event)
{
    jax_trace *reader = chrome->context;
    if (event->phase == 'X') {
        add_span(chrome, event);
    } else if (event->phase == 'M') {
        ssc_name name = name_in(chrome, ssc_json_get(event->args, "name"));
        if (ssc_str_is(ssc_json_raw(event->name), "process_name"))
            *ssc_map_at(&reader->name_of_pid, ssc_chrome_id(event->pid)) = name;
        else if (ssc_str_is(ssc_json_raw(event->name), "thread_name"))
            line_of(reader, event)->name = name;
    }
}

/* ---- Lines ---- */

/* A process may be named "host /device:TPU:0". */
static ssc_xla_hardware hardware_of(const jax_trace *reader, int64_t pid, int64_t *ordinal)
{
    uint32_t known = ssc_map_get(&reader->name_of_pid, pid);
    const char *plane =
        known != SSC_NONE ? strchr(ssc_name_text(&reader->xla->names, known), '/') : NULL;
    return plane ? ssc_xla_plane_named(ssc_str_of(plane), ordinal) : SSC_XLA_OTHER;
}

static int compare_lines(const void *a, const void *b)
{
    const json_line *x = a, *y = b;
    int order = SSC_COMPARE(x->pid, y->pid);
    order = order ? order : SSC_COMPARE(x->kind, y->kind);
    return order ? order : SSC_COMPARE(x->tid, y->tid);
}

/* Sorts the lines so that a device's come together, in the order that it needs. */
static void survey_lines(jax_trace *reader)
{
    ssc_xla *xla = reader->xla;
    ssc_map devices = {.arena = xla->arena}, busy = {.arena = xla->arena};
    SSC_EACH(line, reader->lines) {
        int64_t ordinal;
        ssc_xla_hardware hardware = hardware_of(reader, line->pid, &ordinal);
        SSC_SORT_BY_TIME(xla->arena, line->events);
        line->kind = SSC_XLA_DERIVED;
        if (hardware < SSC_XLA_GPU)
            continue;
        ssc_map_at(&devices, line->pid);
        if (line->events.count)
            line->kind = ssc_xla_line_named(hardware, ssc_xla_str(xla, line->name));
        if (line->kind != SSC_XLA_DERIVED) {
            ssc_map_at(&busy, line->pid);
            xla->hardware = hardware;
        }
    }
    xla->device_count = (int64_t)devices.count;
    xla->busy_device_count = (int64_t)busy.count;
    SSC_SORT(reader->lines, compare_lines);
}

static void give_host(const jax_trace *reader)
{
    ssc_xla *xla = reader->xla;
    SSC_EACH(line, reader->lines) {
        int64_t ordinal;
        if (hardware_of(reader, line->pid, &ordinal) != SSC_XLA_CPU)
            continue;
        ssc_xla_begin_thread(xla, line->tid, ssc_xla_str(xla, line->name));
        SSC_EACH(event, line->events)
            ssc_xla_add_host_event(xla, event);
    }
}

static void give_devices(const jax_trace *reader)
{
    const json_line *lines = reader->lines.at;
    for (size_t i = 0; i < reader->lines.count;) {
        if (lines[i].kind == SSC_XLA_DERIVED) {
            i++;
            continue;
        }
        int64_t pid = lines[i].pid, ordinal = SSC_UNKNOWN;
        const char *model = hardware_of(reader, pid, &ordinal) == SSC_XLA_TPU ? "TPU" : "GPU";
        ssc_xla_device *device = ssc_xla_begin_device(reader->xla, ordinal, SSC_UNKNOWN, model);
        for (; i < reader->lines.count && lines[i].pid == pid; i++) {
            ssc_xla_begin_line(device, lines[i].kind, lines[i].tid, lines[i].events.count);
            SSC_EACH(event, lines[i].events)
                ssc_xla_add_device_event(device, event);
        }
        ssc_xla_finish_device(device);
    }
}

/* ---- The file ---- */

static bool has_xplane_beside(const ssc_reading *reading)
{
    static const char *const endings[] = {"", SSC_COMPRESSED_ENDINGS};
    const char *path = reading->path, *suffix = strstr(ssc_base_name(path), SUFFIX);
    for (size_t i = 0; suffix && i < SSC_COUNT(endings); i++)
        if (ssc_is_file(reading->scratch, ssc_format(reading->scratch, "%.*s.xplane.pb%s",
                                                     (int)(suffix - path), path, endings[i])))
            return true;
    return false;
}

/* On request, JAX copies one host's export under this name. */
static bool is_copy_for_perfetto(const ssc_reading *reading)
{
    return ssc_glob("perfetto_trace.json*", ssc_base_name(reading->path)) &&
           (ssc_files_beside(reading->scratch, reading->path, "*.xplane.pb*").count ||
            ssc_files_beside(reading->scratch, reading->path, "*" SUFFIX "*").count);
}

/* The exporter keeps the earliest million events, or five, and those that tie with the last. */
static bool is_at_cap(int64_t span_count)
{
    enum { SMALL_CAP = 1000000, LARGE_CAP = 5000000, TIES = 100 };
    return ssc_abs(span_count - SMALL_CAP) <= TIES || ssc_abs(span_count - LARGE_CAP) <= TIES;
}

static ssc_status read_jax_trace(ssc_reading *reading, ssc_error *error)
{
    reading->passed_over =
        !reading->is_named && (has_xplane_beside(reading) || is_copy_for_perfetto(reading));
    if (reading->passed_over)
        return SSC_OK;
    ssc_xla *xla = ssc_xla_new(reading, "JAX trace", SUFFIX);
    jax_trace reader = {xla, .line_keys = {.arena = xla->arena},
                        .name_of_pid = {.arena = xla->arena}};
    ssc_chrome chrome = {.on_event = on_event, .context = &reader};
    SSC_TRY(ssc_chrome_read(&chrome, reading, error));
    if (reading->passed_over)
        return SSC_OK;

    ssc_warn(reading->notes, "event_cap_reached", is_at_cap(reader.span_count),
             "the export stopped at its limit of events, so the end of the recording is missing; "
             "the .xplane.pb file has all of it");
    ssc_note(
        reading->notes, "base_time_missing", 1,
        "JAX's JSON has no wall-clock time and no replica groups; the .xplane.pb file has both");
    /* The exporter names the file after the host, and says nothing else of it. */
    xla->who.host = xla->who.recording;
    xla->who.is_export = true;
    xla->is_cut = chrome.is_cut;
    survey_lines(&reader);
    give_host(&reader);
    SSC_TRY(ssc_xla_finish_host(xla, error));
    give_devices(&reader);
    ssc_xla_finish_devices(xla);
    return SSC_OK;
}

static int sniff_jax_trace(const char *path, ssc_str head)
{
    (void)path;
    bool names_a_plane = ssc_str_find(head, "/host:CPU\"") || ssc_str_find(head, "/device:TPU:") ||
                         ssc_str_find(head, "/device:GPU:");
    return ssc_json_opener(head) == '{' && names_a_plane &&
                   ssc_str_find(head, "\"process_name\"") &&
                   !ssc_str_find(head, "\"schemaVersion\"")
               ? 60
               : 0;
}

const ssc_reader ssc_jax_trace_reader = {sniff_jax_trace, read_jax_trace};
