/* SageMaker Debugger's framework events: the timelines in framework/pevents/, and TensorFlow's
 * traces in framework/tensorflow/detailed_profiling/. Both are Chrome traces, in which a "process"
 * is a category of events. */
#include "io/folder.h"
#include "read/chrome/chrome.h"
#include "read/sagemaker/sagemaker.h"

#define BASE_KEY "start_time_since_epoch_in_micros"

extern const ssc_reader ssc_jax_trace_reader;

typedef struct {
    ssc_reading *reading;
    ssc_event_log log;
    int64_t base_ns;
    size_t early_count; /* of events that came before the base */
    ssc_map categories; /* by pid */
    ssc_names names;
} timeline;

/* ---- Events ---- */

static ssc_name name_of(timeline *reader, ssc_chrome *chrome, const ssc_json_node *node)
{
    return ssc_intern(&reader->names, ssc_json_text(chrome->json, node));
}

static void take_metadata(timeline *reader, ssc_chrome *chrome, const ssc_chrome_event *event)
{
    const ssc_json_node *base = ssc_json_get(event->args, BASE_KEY);
    const ssc_json_node *name = ssc_json_get(event->args, "name");
    if (base)
        reader->base_ns = ssc_parse_us_as_ns(ssc_json_raw(base));
    if (name && ssc_str_is(ssc_json_raw(event->name), "process_name")) {
        ssc_name category = name_of(reader, chrome, name);
        *ssc_map_at(&reader->categories, ssc_chrome_id(event->pid)) = category;
    }
}

static ssc_phase phase_in(const char *step_name)
{
    return strstr(step_name, ".TRAIN")     ? SSC_PHASE_TRAIN
           : strstr(step_name, ".EVAL")    ? SSC_PHASE_EVAL
           : strstr(step_name, ".PREDICT") ? SSC_PHASE_PREDICT
                                           : SSC_PHASE_GLOBAL;
}

static void classify(const ssc_names *names, ssc_framework_event *event)
{
    const char *name = event->name != SSC_NONE ? ssc_name_text(names, event->name) : "";
    const char *category = ssc_name_text(names, event->category);
    const char *step_name = strstr(name, "Step:ModeKeys");
    event->phase = step_name ? phase_in(step_name) : SSC_PHASE_UNSTATED;
    event->role = step_name                                           ? SSC_EVENT_STEP
                  : strcmp(category, "DataLoaderIterInitialize") == 0 ? SSC_EVENT_LOADER_START
                  : strcmp(category, "DataLoaderWorker") == 0         ? SSC_EVENT_LOADER_WORKER
                  : strstr(name, "DataLoaderIter::GetNext")           ? SSC_EVENT_LOADER_NEXT
                                                                      : SSC_EVENT_OTHER;
}

/* The hooks write -1 for what they do not know. */
static int64_t count_in(const ssc_json_node *args, const char *key)
{
    int64_t count = ssc_json_integer(ssc_json_get(args, key));
    return count >= 0 ? count : SSC_UNKNOWN;
}

static int64_t flag_in(const ssc_json_node *args, const char *key)
{
    ssc_str text = ssc_json_raw(ssc_json_get(args, key));
    int initial = text.size ? ssc_lower(text.at[0]) : 0;
    return initial == 't' ? 1 : initial == 'f' ? 0 : count_in(args, key);
}

static ssc_loader_details *loader_details(ssc_arena *arena, const ssc_json_node *args)
{
    ssc_loader_details *details = SSC_NEW(arena, ssc_loader_details, 1);
    *details = (ssc_loader_details){.process_id = count_in(args, "pid"),
                                    .worker_id = count_in(args, "worker_id"),
                                    .worker_count = count_in(args, "num_workers"),
                                    .pins_memory = flag_in(args, "pin_memory")};
    return details;
}

/* Of a pair, the B gives the name and the E the arguments. */
static ssc_name metric_of(timeline *reader, ssc_chrome *chrome, const ssc_chrome_event *event)
{
    const ssc_json_node *args = event->phase == 'B' ? NULL : event->args;
    const ssc_json_node *name = ssc_json_get(args, "layer_name");
    name = name ? name : ssc_json_get(args, "name");
    if (!name && event->phase == 'E')
        return SSC_NONE;
    return name_of(reader, chrome, name ? name : event->name);
}

static ssc_interval time_of(timeline *reader, const ssc_chrome_event *event)
{
    int64_t start_ns = ssc_parse_us_as_ns(ssc_json_raw(event->ts));
    if (start_ns == SSC_UNKNOWN)
        return SSC_NO_TIME;
    return ssc_checked_interval(ssc_add_capped(start_ns, ssc_known_or(reader->base_ns, 0)),
                                event->phase == 'X' ? event->duration_ns : 0);
}

static void take_event(timeline *reader, ssc_chrome *chrome, const ssc_chrome_event *source)
{
    ssc_event_log *log = &reader->log;
    ssc_framework_event event = {.time = time_of(reader, source),
                                 .number = count_in(source->args, "step_num"),
                                 .track = ssc_chrome_id(source->pid),
                                 .name = metric_of(reader, chrome, source),
                                 .edge = source->phase == 'B'   ? SSC_EVENT_BEGINS
                                         : source->phase == 'E' ? SSC_EVENT_ENDS
                                                                : SSC_WHOLE_EVENT};
    if (!ssc_has_time(event.time)) {
        ssc_warn(reader->reading->notes, "time_unusable", 1,
                 "events without a time, or of negative duration, were left out");
        return;
    }
    event.category = ssc_map_get(&reader->categories, event.track);
    if (event.category != SSC_NONE)
        classify(&reader->names, &event);
    if (event.category == SSC_NONE || event.role >= SSC_EVENT_LOADER_START ||
        event.edge == SSC_EVENT_ENDS)
        event.loader = loader_details(reader->reading->arena, source->args);
    reader->early_count += reader->base_ns == SSC_UNKNOWN;
    *SSC_PUSH(log->arena, log->events) = event;
}

/* In a file that was sorted or filtered, events may come before the records that describe them. */
static void complete_early_events(timeline *reader)
{
    ssc_event_log *log = &reader->log;
    for (size_t i = 0; i < reader->early_count; i++) {
        ssc_interval *time = &log->events.at[i].time;
        ssc_interval moved = ssc_checked_interval(
            ssc_add_capped(time->start_ns, ssc_known_or(reader->base_ns, 0)), ssc_length_ns(*time));
        *time = ssc_has_time(moved) ? moved : *time;
    }
    ssc_warn(reader->reading->notes, "base_time_missing",
             reader->early_count && reader->base_ns == SSC_UNKNOWN,
             "the time at which this file starts is not recorded, so its events cannot be placed "
             "among the others");
    SSC_EACH(event, log->events) {
        if (event->category != SSC_NONE)
            continue;
        event->category = ssc_map_get(&reader->categories, event->track);
        if (event->category == SSC_NONE)
            event->category = ssc_intern(&reader->names, ssc_str_of("Unknown"));
        classify(&reader->names, event);
    }
}

static void on_event(ssc_chrome *chrome, const ssc_chrome_event *event)
{
    if (event->phase == 'M')
        take_metadata(chrome->context, chrome, event);
    else if (event->phase == 'X' || event->phase == 'B' || event->phase == 'E')
        take_event(chrome->context, chrome, event);
}

/* ---- What the files' names say ---- */

/* From "27-algo-1" or "905-hostname". The first is called algo-1-27, as SageMaker's reports do. */
static ssc_framework_worker worker_called(ssc_arena *arena, ssc_str id)
{
    const char *text = ssc_copy_text(arena, id);
    ssc_str digits = {text, strspn(text, "0123456789")};
    ssc_framework_worker worker = {.name = text, .number = SSC_UNKNOWN};
    if (digits.size && text[digits.size] == '-') {
        worker.number = ssc_parse_integer(digits);
        worker.host = text + digits.size + 1;
    }
    if (worker.host && ssc_str_starts(ssc_str_of(worker.host), "algo"))
        worker.name = ssc_format(arena, "%s-%.*s", worker.host, (int)digits.size, text);
    return worker;
}

static bool is_named_as_timeline(const char *name)
{
    enum { FEWEST_TIME_DIGITS = 10 };
    size_t digits = strspn(name, "0123456789");
    return digits >= FEWEST_TIME_DIGITS && ssc_glob("_?*_*timeline*.json*", name + digits);
}

/* TIME_WORKER_KIND.json, or a copy such as "KIND (1).json". A file under any other name is a worker
 * of its own. */
static void identify_timeline(timeline *reader)
{
    const char *name = ssc_base_name(reader->reading->notes->source);
    ssc_str id = ssc_str_of(name);
    reader->log.writer = "";
    if (is_named_as_timeline(name)) {
        id.at = strchr(name, '_') + 1;
        id.size = strcspn(id.at, "_");
        const char *kind = id.at + id.size;
        reader->log.writer =
            ssc_copy_text(reader->reading->arena, (ssc_str){kind, strcspn(kind, ". (")});
    }
    reader->log.worker = worker_called(reader->reading->arena, id);
}

/* STEP/WORKER_START_END.metadata describes STEP/plugins/profile/DATE/HOST.trace.json.gz. */
static void identify_detail(timeline *reader)
{
    ssc_reading *reading = reader->reading;
    const char *folder = ssc_folder_holding(reading->scratch, reading->path);
    ssc_path_list found = ssc_files_beside(
        reading->scratch, ssc_format(reading->scratch, "%s/../../../.", folder), "?*_*.metadata");
    const char *name = ssc_base_name(found.count ? found.at[0] : reading->path);
    ssc_str id = {name, strcspn(name, "_")};
    reader->log.worker = worker_called(reading->arena, id);
    reader->log.writer = "TensorFlow";
    if (found.count) {
        const char *start = name + id.size + 1;
        reader->base_ns = ssc_parse_us_as_ns((ssc_str){start, strcspn(start, "_.")});
    }
}

/* ---- The reader ---- */

static bool is_tensorflow_detail(const char *path)
{
    return ssc_glob("*detailed_profiling/*.trace.json*", path);
}

static ssc_status read_timeline(ssc_reading *reading, ssc_error *error)
{
    bool is_detail = is_tensorflow_detail(reading->path);
    /* On its own, that says more as the export of an XPlane profile that it is. */
    if (is_detail && reading->is_named)
        return ssc_jax_trace_reader.read(reading, error);
    /* smdebug merges timelines for viewing, and the result would count every event twice. */
    reading->passed_over = !reading->is_named && ssc_glob("*_merged_timeline.json*", reading->path);
    if (reading->passed_over)
        return SSC_OK;

    ssc_arena *arena = ssc_arena_child(reading->arena);
    timeline reader = {.reading = reading,
                       .log.arena = arena,
                       .names.arena = arena,
                       .base_ns = SSC_UNKNOWN,
                       .categories.arena = reading->scratch};
    if (is_detail)
        identify_detail(&reader);
    else
        identify_timeline(&reader);
    reader.log.worker.source = reading->notes->source;
    ssc_chrome chrome = {.on_event = on_event, .context = &reader, .is_one_of_a_series = true};
    SSC_TRY(ssc_chrome_read(&chrome, reading, error));
    if (reading->passed_over && is_named_as_timeline(ssc_base_name(reading->path)))
        return ssc_fail(error, SSC_EINPUT, "%s: line 1: expected an array of trace events",
                        reading->path);
    complete_early_events(&reader);
    SSC_EACH(entry, reader.names.entries)
        *SSC_PUSH(arena, reader.log.names) = entry->text;
    reading->facts.system.format = SSC_SAGEMAKER_FORMAT;
    *SSC_PUSH(reading->arena, reading->facts.system.logs) = reader.log;
    return SSC_OK;
}

/* The name alone claims a file whose start is ruined, which must not pass for a stranger. */
static int sniff_timeline(const char *path, ssc_str head)
{
    char opener = ssc_json_opener(head);
    if ((opener == '[' || opener == '{') &&
        (is_tensorflow_detail(path) || ssc_str_find(head, "\"" BASE_KEY "\"")))
        return 90;
    return head.size && is_named_as_timeline(ssc_base_name(path)) ? 15 : 0;
}

const ssc_reader ssc_sagemaker_timeline_reader = {sniff_timeline, read_timeline};
