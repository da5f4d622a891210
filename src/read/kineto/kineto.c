/* PyTorch profiler (Kineto) traces, 2020 to 2026: CUDA, ROCm, MTIA, XPU and the CPU. */
#include "read/kineto/kineto.h"
#include "read/chrome/chrome.h"
#include "read/kineto/operators.h"

/* A category is work only if it is listed as such: records of waits also lie on device rows. */
typedef enum {
    OPERATOR,
    ANNOTATION,
    PYTHON_FRAME,
    CALL,
    KERNEL,
    COPY,
    COLLECTIVE,
    MTIA_RECORD,
    RECORDING,
    OVERHEAD,
    NOT_WORK,
    UNKNOWN_CATEGORY,
} category;

static category look_up_category(const char *name)
{
    static const struct {
        const char *pattern;
        category meaning;
    } categories[] = {
        {"cpu_op", OPERATOR},
        {"Operator", OPERATOR},
        {"user_annotation", ANNOTATION},
        {"", ANNOTATION},
        {"python_function", PYTHON_FRAME},
        {"Runtime", CALL},
        {"*_runtime", CALL},
        {"*_driver", CALL},
        {"kernel", KERNEL},
        {"hpu_op", KERNEL},
        {"gpu_memcpy", COPY},
        {"gpu_memset", COPY},
        {"Memcpy", COPY},
        {"Memset", COPY},
        {"collective_comm", COLLECTIVE},
        {"mtia_ccp_events", MTIA_RECORD},
        {"Trace", RECORDING},
        {"gpu_user_annotation", NOT_WORK},
        {"cuda_sync", NOT_WORK},
        {"cuda_event", NOT_WORK},
        {"cuda_profiler_range", NOT_WORK},
        {"graph_*_node", NOT_WORK},
        {"overhead", OVERHEAD},
    };
    for (size_t i = 0; i < SSC_COUNT(categories); i++)
        if (ssc_glob(categories[i].pattern, name))
            return categories[i].meaning;
    return UNKNOWN_CATEGORY;
}

/* Places in ssc_chrome_event.arg. */
enum {
    CORRELATION,
    DEVICE,
    STREAM,
    COLLECTIVE_NAME,
    GROUP_NAME,
    SEQUENCE,
    FORWARD_THREAD,
    INPUT_DIMS,
    BYTES,
    ADDRESS,
    TOTAL_ALLOCATED,
    TOTAL_RESERVED,
    DEVICE_TYPE,
    DEVICE_ID,
};

typedef struct {
    int64_t index, memory_bytes;
    const char *name;
} device_listing;

/* Events come in long runs from one thread or stream. */
typedef struct {
    int64_t owner, id;
    uint32_t track;
} recent_track;

typedef struct {
    ssc_capture *capture;
    ssc_json *json;
    ssc_names category_names;
    ssc_name_cache name_cache;
    SSC_VEC(category) categories;
    SSC_VEC(device_listing) devices;
    recent_track thread, stream;
    ssc_map formula_of_name;
    ssc_text key;
    ssc_names signature_keys, process_keys;
    ssc_trace_processes processes;
    bool is_past_work; /* the recording's own span has come, and Kineto writes that last */
} kineto;

static uint32_t number_category(ssc_chrome *chrome, ssc_str text)
{
    kineto *reader = chrome->context;
    ssc_name name = ssc_intern(&reader->category_names, text);
    if (name == reader->categories.count)
        *SSC_PUSH(reader->capture->arena, reader->categories) =
            look_up_category(ssc_name_text(&reader->category_names, name));
    return name;
}

static uint32_t track_of(ssc_capture *capture, recent_track *recent, int64_t owner, int64_t id)
{
    if (recent->track == SSC_NONE || recent->owner != owner || recent->id != id)
        *recent = (recent_track){owner, id, ssc_capture_track(capture, owner, id)};
    return recent->track;
}

static void see_process(kineto *reader, const ssc_chrome_event *event, uint32_t track, int64_t id,
                        bool is_device)
{
    ssc_trace_processes *processes = &reader->processes;
    ssc_arena *arena = reader->capture->arena;
    if (SSC_LIKELY(track < processes->of_track.count))
        return;
    uint32_t index =
        SSC_INTERN_TUPLE(&reader->process_keys, ssc_chrome_id(event->pid), id, is_device);
    *SSC_PUSH(arena, processes->of_track) = index;
    if (index == processes->all.count)
        *SSC_PUSH(arena, processes->all) = (ssc_trace_process){
            ssc_copy_text(arena, ssc_json_raw(event->pid)), id, .is_device = is_device};
}

static ssc_trace_process *process_of(const kineto *reader, const ssc_span *span)
{
    return &reader->processes.all.at[reader->processes.of_track.at[span->track]];
}

static ssc_span *add_span(kineto *reader, ssc_spans *spans, const ssc_chrome_event *event,
                          uint32_t track, ssc_role role)
{
    ssc_name name =
        ssc_intern_cached(&reader->name_cache, ssc_json_text(reader->json, event->name));
    return ssc_capture_span(reader->capture, spans, name, track, role, event->start_ns,
                            event->duration_ns);
}

static uint32_t thread_of(kineto *reader, const ssc_chrome_event *event)
{
    ssc_capture *capture = reader->capture;
    int64_t pid = ssc_chrome_id(event->pid);
    if (capture->who.process_id == SSC_UNKNOWN)
        capture->who.process_id = pid;
    uint32_t track = track_of(capture, &reader->thread, pid, ssc_chrome_id(event->tid));
    see_process(reader, event, track, pid, false);
    return track;
}

static uint32_t formula_of(kineto *reader, ssc_name name)
{
    size_t known_count = reader->formula_of_name.count;
    uint32_t *formula = ssc_map_at(&reader->formula_of_name, name);
    if (reader->formula_of_name.count > known_count)
        *formula = ssc_find_formula(reader->capture->names.entries.at[name].key);
    return *formula;
}

/* A step repeats few sets of arguments, so each is parsed once. */
static void add_shaped_call(kineto *reader, const ssc_chrome_event *event, const ssc_span *span)
{
    ssc_capture *capture = reader->capture;
    uint32_t formula = formula_of(reader, span->name);
    if (formula == SSC_NONE)
        return;
    ssc_recorded_arguments recorded = {ssc_json_raw(event->arg[INPUT_DIMS]),
                                       ssc_json_raw(ssc_json_get(event->args, "Input type")),
                                       ssc_json_raw(ssc_json_get(event->args, "Concrete Inputs")),
                                       ssc_json_raw(ssc_json_get(event->args, "Input Strides"))};
    const ssc_str parts[] = {{(const char *)&span->name, sizeof span->name},
                             recorded.dims,
                             recorded.types,
                             recorded.values,
                             recorded.strides};
    reader->key.count = 0;
    for (size_t i = 0; i < SSC_COUNT(parts); i++)
        ssc_text_add(&reader->key, parts[i]);
    uint32_t signature =
        ssc_intern(&reader->signature_keys, (ssc_str){reader->key.at, reader->key.count});
    if (signature == capture->signatures.count) {
        ssc_arguments arguments;
        ssc_parse_arguments(recorded, &arguments);
        ssc_signature cost = ssc_apply_formula(formula, &arguments);
        cost.operation.name = ssc_name_text(&capture->names, span->name);
        cost.operation.shapes = ssc_say_shapes(capture->arena, &arguments);
        *SSC_PUSH(capture->arena, capture->signatures) = cost;
    }
    *SSC_PUSH(capture->arena, capture->shaped_calls) =
        (ssc_shaped_call){span->time, span->track, signature};
}

static void describe_operator(kineto *reader, const ssc_chrome_event *event, ssc_span *span)
{
    int64_t sequence = ssc_json_integer(event->arg[SEQUENCE]);
    if (sequence >= 0)
        span->sequence = (uint32_t)(sequence & INT32_MAX);
    if (sequence >= 0 && ssc_json_integer(event->arg[FORWARD_THREAD]) > 0)
        span->role = SSC_ROLE_BACKWARD;
    if (event->arg[INPUT_DIMS])
        add_shaped_call(reader, event, span);
}

static void add_host_span(kineto *reader, const ssc_chrome_event *event, ssc_role role)
{
    ssc_capture *capture = reader->capture;
    ssc_span *span = add_span(reader, &capture->host, event, thread_of(reader, event), role);
    if (!span)
        return;
    if (role == SSC_ROLE_COMPUTE)
        describe_operator(reader, event, span);
    ssc_str name = ssc_json_raw(event->name);
    if (ssc_str_starts(name, "ProfilerStep#") || ssc_str_starts(name, "Optimizer.step#"))
        process_of(reader, span)->works = true;
    bool is_nccl = ssc_str_starts(name, "nccl:");
    capture->expects_device |= is_nccl;
    if (is_nccl || ssc_str_is(name, "record_param_comms"))
        span->comm = ssc_kineto_collective(capture, reader->json, event->args);
    if (!span->comm && (is_nccl || ssc_str_starts(name, "gloo:") || ssc_str_starts(name, "c10d::")))
        span->comm = ssc_kineto_host_collective(capture, name, event->args);
}

static void add_stack_span(kineto *reader, const ssc_chrome_event *event, ssc_frame_kind kind,
                           size_t prefix_bytes)
{
    ssc_interval time = ssc_checked_interval(event->start_ns, event->duration_ns);
    ssc_str text = ssc_json_text(reader->json, event->name);
    if (!ssc_has_time(time) || text.size <= prefix_bytes)
        return;
    ssc_name name = ssc_intern_cached(&reader->name_cache, ssc_str_skip(text, prefix_bytes));
    /* The runtime's records of its own overhead name no thread. */
    uint32_t track = kind == SSC_FRAME_OPERATOR ? 0 : thread_of(reader, event);
    *SSC_PUSH(reader->capture->arena, reader->capture->stack_spans) =
        (ssc_stack_span){time, name, track, kind};
}

/* Most frames are PyTorch's own, or built in, and name nothing that a user wrote. */
static void add_python_frame(kineto *reader, const ssc_chrome_event *event)
{
    static const char module[] = "nn.Module: ";
    ssc_str name = ssc_json_raw(event->name);
    bool is_internal = ssc_str_starts(name, "<built-in ") || ssc_str_starts(name, "torch/") ||
                       ssc_str_find(name, "-packages/torch/");
    if (ssc_str_starts(name, "enumerate(DataLoader)"))
        add_host_span(reader, event, SSC_ROLE_LABEL);
    else if (ssc_str_starts(name, module))
        add_stack_span(reader, event, SSC_FRAME_MODULE, strlen(module));
    else if (!is_internal || ssc_str_ends(name, "): save") || ssc_str_ends(name, " sleep>") ||
             ssc_str_ends(name, " collect>"))
        add_stack_span(reader, event, SSC_FRAME_FUNCTION, 0);
}

static int64_t link_of(const ssc_chrome_event *event)
{
    return ssc_json_integer(event->arg[CORRELATION]);
}

static void add_call(kineto *reader, const ssc_chrome_event *event)
{
    ssc_span *span =
        add_span(reader, &reader->capture->calls, event, thread_of(reader, event), SSC_ROLE_LABEL);
    if (!span)
        return;
    span->link = link_of(event);
    process_of(reader, span)->works = true;
}

static int64_t arg_or(const ssc_json_node *arg, const ssc_json_node *fallback)
{
    int64_t value = ssc_json_integer(arg);
    return value != SSC_UNKNOWN ? value : ssc_chrome_id(fallback);
}

static void add_work(kineto *reader, const ssc_chrome_event *event, ssc_role role)
{
    ssc_capture *capture = reader->capture;
    int64_t device = arg_or(event->arg[DEVICE], event->pid);
    if (capture->who.device_index == SSC_UNKNOWN)
        capture->who.device_index = device;
    reader->is_past_work = false;
    /* Flipping the bits keeps device 1 apart from process 1. Merged traces repeat devices. */
    uint64_t owner = (uint64_t)ssc_chrome_id(event->pid) * SSC_MOST_RANKS + (uint64_t)device;
    uint32_t track =
        track_of(capture, &reader->stream, (int64_t)~owner, arg_or(event->arg[STREAM], event->tid));
    see_process(reader, event, track, device, true);
    ssc_span *span = add_span(reader, &capture->work, event, track, role);
    if (!span)
        return;
    span->link = link_of(event);
    if (event->arg[COLLECTIVE_NAME] || event->arg[GROUP_NAME])
        span->comm = ssc_kineto_collective(capture, reader->json, event->args);
}

/* MTIA files all device records under one category. event_wait and event_record are no work. */
static void add_mtia_record(kineto *reader, const ssc_chrome_event *event)
{
    ssc_str name = ssc_json_raw(event->name);
    if (ssc_str_starts(name, "dma_"))
        add_work(reader, event, SSC_ROLE_COPY);
    else if (ssc_str_starts(name, "hccl") || ssc_str_starts(name, "collective_subgraph"))
        add_work(reader, event, SSC_ROLE_COMM);
    else if (!ssc_str_starts(name, "event_"))
        add_work(reader, event, SSC_ROLE_COMPUTE);
}

static void add_instant(kineto *reader, const ssc_chrome_event *event)
{
    ssc_str name = ssc_json_raw(event->name);
    bool has_failed = ssc_str_is(name, "[OutOfMemory]");
    if (!has_failed && !ssc_str_is(name, "[memory]"))
        return;
    int64_t bytes = ssc_json_integer(event->arg[BYTES]);
    bool is_on_host = ssc_json_integer(event->arg[DEVICE_TYPE]) == 0;
    ssc_capture_allocation(
        reader->capture, is_on_host ? SSC_HOST_MEMORY : ssc_json_integer(event->arg[DEVICE_ID]),
        (ssc_allocation){{ssc_json_us_as_ns(event->ts),
                          has_failed ? SSC_UNKNOWN : ssc_json_integer(event->arg[ADDRESS]),
                          bytes != SSC_UNKNOWN ? ssc_abs(bytes) : bytes,
                          ssc_json_integer(event->arg[TOTAL_ALLOCATED]),
                          ssc_json_integer(event->arg[TOTAL_RESERVED]),
                          .action = has_failed  ? SSC_MEMORY_FAIL
                                    : bytes > 0 ? SSC_MEMORY_ALLOCATE
                                                : SSC_MEMORY_FREE},
                         thread_of(reader, event),
                         SSC_NONE});
}

static void report_unknown(kineto *reader, const ssc_chrome_event *event)
{
    const char *name = ssc_name_text(&reader->category_names, event->kind);
    if (event->arg[STREAM])
        ssc_warn(reader->capture->notes, "device_category_unknown", 1,
                 "device records of an unknown category were not counted as work (first: %s)",
                 name);
    else
        ssc_note(reader->capture->notes, "category_unknown", 1,
                 "events of an unknown category were left out (first: %s)", name);
}

static void on_event(ssc_chrome *chrome, const ssc_chrome_event *event)
{
    kineto *reader = chrome->context;
    reader->json = chrome->json;
    if (event->phase != 'X') {
        add_instant(reader, event);
        return;
    }
    switch (reader->categories.at[event->kind]) {
    case OPERATOR:
        add_host_span(reader, event, SSC_ROLE_COMPUTE);
        break;
    case PYTHON_FRAME:
        add_python_frame(reader, event);
        break;
    case OVERHEAD:
        if (ssc_str_ends(ssc_json_raw(event->name), " Loading"))
            add_stack_span(reader, event, SSC_FRAME_OPERATOR, 0);
        break;
    case ANNOTATION:
        add_host_span(reader, event, SSC_ROLE_LABEL);
        break;
    case CALL:
        add_call(reader, event);
        break;
    case KERNEL:
        add_work(reader, event, SSC_ROLE_COMPUTE);
        break;
    case COPY:
        add_work(reader, event, SSC_ROLE_COPY);
        break;
    case COLLECTIVE:
        add_work(reader, event, SSC_ROLE_COMM);
        break;
    case MTIA_RECORD:
        add_mtia_record(reader, event);
        break;
    case RECORDING:
        reader->capture->recording = ssc_checked_interval(event->start_ns, event->duration_ns);
        reader->is_past_work = reader->capture->work.count > 0;
        break;
    case UNKNOWN_CATEGORY:
        report_unknown(reader, event);
        break;
    case NOT_WORK:
        break;
    }
}

static void on_value(ssc_chrome *chrome, const char *key, const ssc_json_node *value)
{
    kineto *reader = chrome->context;
    ssc_capture *capture = reader->capture;
    if (strcmp(key, "distributedInfo") == 0) {
        ssc_kineto_distributed_info(capture, chrome->json, value);
    } else if (strcmp(key, "baseTimeNanoseconds") == 0) {
        capture->base_ns = ssc_json_integer(value);
    } else if (strcmp(key, "host_name") == 0) {
        capture->who.host = ssc_copy_text(capture->arena, ssc_json_text(chrome->json, value));
    } else {
        SSC_JSON_EACH(device, value) {
            ssc_str name = ssc_json_text(chrome->json, ssc_json_get(device, "name"));
            *SSC_PUSH(capture->arena, reader->devices) =
                (device_listing){ssc_json_integer(ssc_json_get(device, "id")),
                                 ssc_json_integer(ssc_json_get(device, "totalGlobalMem")),
                                 ssc_copy_text(capture->arena, name)};
        }
    }
}

/* Other tools write Chrome traces too, with no categories or their own. */
static bool has_own_categories(const kineto *reader)
{
    for (ssc_name name = 0; name < reader->categories.count; name++)
        if (reader->categories.at[name] != UNKNOWN_CATEGORY &&
            *ssc_name_text(&reader->category_names, name))
            return true;
    return false;
}

/* ROCm may number a kernel's device among the host's processors too, and list it by another. */
static const char *name_of_device(const kineto *reader, int64_t index)
{
    enum { FURTHEST_LOOK = 1024 };
    const char *common = reader->devices.count ? reader->devices.at->name : NULL;
    for (size_t i = 0; i < reader->devices.count && i < FURTHEST_LOOK; i++) {
        if (reader->devices.at[i].index == index)
            return reader->devices.at[i].name;
        common = ssc_same_text(common, reader->devices.at[i].name) ? common : NULL;
    }
    return common;
}

static ssc_status read_kineto(ssc_reading *reading, ssc_error *error)
{
    static const char *const keys[] = {"distributedInfo", "baseTimeNanoseconds", "host_name",
                                       "deviceProperties", NULL};
    ssc_capture *capture = ssc_reading_begin(reading, "PyTorch");
    kineto reader = {.capture = capture,
                     .category_names = {.arena = capture->arena},
                     .process_keys = {.arena = capture->arena},
                     .formula_of_name.arena = capture->arena,
                     .key.arena = capture->arena,
                     .signature_keys.arena = capture->arena,
                     .name_cache.names = &capture->names,
                     .thread.track = SSC_NONE,
                     .stream.track = SSC_NONE};
    ssc_chrome chrome = {.on_event = on_event,
                         .on_value = on_value,
                         .keys = keys,
                         .kind_of = number_category,
                         .arg_keys = {[CORRELATION] = "correlation",
                                      [DEVICE] = "device",
                                      [STREAM] = "stream",
                                      [COLLECTIVE_NAME] = "Collective name",
                                      [GROUP_NAME] = "Process Group Name",
                                      [SEQUENCE] = "Sequence number",
                                      [FORWARD_THREAD] = "Fwd thread id",
                                      [INPUT_DIMS] = "Input Dims",
                                      [BYTES] = "Bytes",
                                      [ADDRESS] = "Addr",
                                      [TOTAL_ALLOCATED] = "Total Allocated",
                                      [TOTAL_RESERVED] = "Total Reserved",
                                      [DEVICE_TYPE] = "Device Type",
                                      [DEVICE_ID] = "Device Id"},
                         .wants_spans_only = true,
                         .context = &reader};
    SSC_TRY(ssc_chrome_read(&chrome, reading, error));
    if (reading->passed_over)
        return SSC_OK;

    if (!has_own_categories(&reader))
        capture->who.format = "Chrome trace";
    capture->is_cut = chrome.is_cut && !reader.is_past_work;
    if (capture->work.count)
        capture->who.device = name_of_device(&reader, capture->who.device_index);
    SSC_EACH(allocator, capture->allocators)
        SSC_EACH(device, reader.devices)
            if (device->index == allocator->device && device->memory_bytes > 0 &&
                device->memory_bytes <= SSC_MOST_BYTES)
                allocator->capacity_bytes = device->memory_bytes;
    SSC_EACH(process, reader.processes.all)
        process->device = process->is_device ? name_of_device(&reader, process->id) : NULL;
    return ssc_finish_kineto(reading, capture, &reader.processes, error);
}

/* Kineto's is the plainest dialect, so it takes any JSON that no other reader wants. A header can
 * be longer than the head, which is why an object needs no sign at all. */
static int sniff_kineto(const char *path, ssc_str head)
{
    (void)path;
    char opener = ssc_json_opener(head);
    return opener == '{' || (opener == '[' && ssc_str_find(head, "\"ph\"")) ? 10 : 0;
}

const ssc_reader ssc_kineto_reader = {sniff_kineto, read_kineto};
