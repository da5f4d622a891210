/* One export holds every process of a host. They are read one at a time, so memory is one rank's.
 *
 * META_DATA_CAPTURE holds the job's environment and its secrets, and is never queried. */
#include "read/nsight/nsight.h"
#include "base/stats.h"
#include "read/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"
#define GRAPHS "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"

/* A global id is host, process and thread, with this many bits for each of the last two. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

/* What stands for a rank. Either may be SSC_UNKNOWN, in an export that lacks the column. */
typedef struct {
    int64_t device, global_pid;
} worker;
typedef SSC_VEC(worker) worker_list;

typedef struct {
    ssc_reading *reading;
    ssc_database *database;
    ssc_string_table *strings;
    const worker_list *workers;

    worker worker;
    ssc_capture *capture;
    ssc_map kernel_names, call_names; /* by string id */
    ssc_map own_links, other_links;   /* of work on this device and on the process's others */
} nsight;

bool ssc_is_nsight_export(const ssc_database *database)
{
    return ssc_database_has(database, KERNELS) ||
           (ssc_database_has(database, "StringIds") &&
            (ssc_database_has(database, "META_DATA_EXPORT") ||
             ssc_database_has(database, "ANALYSIS_DETAILS") ||
             ssc_database_has(database, "NVTX_EVENTS") || ssc_database_has(database, GRAPHS)));
}

/* ---- Workers ---- */

static int compare_workers(const void *a, const void *b)
{
    const worker *x = a, *y = b;
    int order = SSC_COMPARE(x->device, y->device);
    return order ? order : SSC_COMPARE(x->global_pid, y->global_pid);
}

static worker_list list_workers(ssc_arena *arena, ssc_database *database)
{
    static const char *const tables[] = {KERNELS, GRAPHS};
    worker_list workers = {0};
    ssc_names seen = {.arena = arena};
    for (size_t i = 0; i < SSC_COUNT(tables); i++) {
        ssc_rows *rows =
            ssc_database_select(database, tables[i], "deviceId globalPid", SSC_ALL_ROWS);
        while (ssc_rows_next(rows)) {
            worker found = {ssc_rows_integer(rows, 0), ssc_rows_integer(rows, 1)};
            if (SSC_INTERN_TUPLE(&seen, found.device, found.global_pid) == workers.count)
                *SSC_PUSH(arena, workers) = found;
        }
    }
    SSC_SORT(workers, compare_workers);
    return workers;
}

static bool is_worker(const nsight *reader, worker wanted)
{
    const worker_list *all = reader->workers;
    return bsearch(&wanted, all->at, all->count, sizeof wanted, compare_workers) != NULL;
}

/* The worker's process's rows. `owner` is the column that holds a global id. */
static ssc_rows *select_own(nsight *reader, const char *table, const char *columns,
                            const char *owner)
{
    if (reader->worker.global_pid == SSC_UNKNOWN)
        return ssc_database_select(reader->database, table, columns, SSC_ALL_ROWS);
    return ssc_database_select(reader->database, table, columns,
                               "WHERE %s IS NULL OR %s >> %d = %" PRId64, owner, owner, ID_BITS,
                               reader->worker.global_pid >> ID_BITS);
}

/* ---- The device ---- */

#define WORK_COLUMNS "start end globalPid deviceId streamId correlationId"
enum { START, END, OWNER, DEVICE, STREAM, LINK, DETAIL };

static bool is_on_own_device(nsight *reader, ssc_rows *rows)
{
    worker its = {ssc_rows_integer(rows, DEVICE), reader->worker.global_pid};
    bool is_own = its.device == reader->worker.device;
    ssc_map_at(is_own ? &reader->own_links : &reader->other_links, ssc_rows_integer(rows, LINK));
    if (!is_own && !is_worker(reader, its))
        ssc_note(reader->capture->notes, "copies_without_kernels", 1,
                 "copies and memsets on a device where the process ran no kernel were left out");
    return is_own;
}

static void add_work(nsight *reader, ssc_rows *rows, ssc_name name, ssc_role role)
{
    ssc_capture *capture = reader->capture;
    uint32_t stream = ssc_capture_track(capture, -1, ssc_rows_integer(rows, STREAM));
    ssc_span *span =
        ssc_capture_span(capture, &capture->work, name, stream, role, ssc_rows_integer(rows, START),
                         ssc_rows_distance(rows, START));
    if (span)
        span->link = ssc_rows_integer(rows, LINK);
}

static ssc_name kernel_name(nsight *reader, int64_t short_id, int64_t full_id)
{
    uint32_t *name = ssc_map_at(&reader->kernel_names, ssc_known_or(full_id, short_id));
    if (*name != SSC_NONE)
        return *name;
    ssc_str short_name = ssc_string_at(reader->strings, short_id);
    ssc_str full_name = ssc_string_at(reader->strings, full_id);
    ssc_warn(reader->capture->notes, "name_missing", short_name.size + full_name.size == 0,
             "kernels whose name the export lacks are called 'unnamed' and count as compute");
    *name =
        ssc_capture_name(reader->capture, ssc_nsight_kernel_name(reader->reading->options->rules,
                                                                 short_name, full_name));
    return *name;
}

static void read_kernels(nsight *reader)
{
    ssc_rows *rows =
        select_own(reader, KERNELS, WORK_COLUMNS " shortName demangledName", "globalPid");
    while (ssc_rows_next(rows))
        if (is_on_own_device(reader, rows))
            add_work(reader, rows,
                     kernel_name(reader, ssc_rows_integer(rows, DETAIL),
                                 ssc_rows_integer(rows, DETAIL + 1)),
                     SSC_ROLE_COMPUTE);
}

/* `name` is NULL for copies, which are named by their direction. Returns how many there were. */
static int64_t read_other_work(nsight *reader, const char *table, const char *name, ssc_role role)
{
    size_t count_before = reader->capture->work.count;
    ssc_rows *rows = select_own(reader, table, WORK_COLUMNS " copyKind", "globalPid");
    while (ssc_rows_next(rows)) {
        const char *text = name ? name : ssc_nsight_copy_name(ssc_rows_integer(rows, DETAIL));
        if (is_on_own_device(reader, rows))
            add_work(reader, rows, ssc_capture_name(reader->capture, ssc_str_of(text)), role);
    }
    return (int64_t)(reader->capture->work.count - count_before);
}

static void read_work(nsight *reader)
{
    read_kernels(reader);
    read_other_work(reader, "CUPTI_ACTIVITY_KIND_MEMCPY", NULL, SSC_ROLE_COPY);
    read_other_work(reader, "CUPTI_ACTIVITY_KIND_MEMSET", "Memset", SSC_ROLE_COPY);
    ssc_warn(reader->capture->notes, "graphs_opaque",
             read_other_work(reader, GRAPHS, "CUDA graph", SSC_ROLE_COMPUTE),
             "CUDA graphs were recorded whole, so all inside them counts as compute; record with "
             "--cuda-graph-trace=node");
}

/* ---- The host ---- */

static ssc_span *add_on_thread(nsight *reader, ssc_spans *spans, ssc_rows *rows, ssc_name name,
                               ssc_role role)
{
    uint32_t thread =
        ssc_capture_track(reader->capture, 0, ssc_rows_integer(rows, OWNER) & ID_MASK);
    return ssc_capture_span(reader->capture, spans, name, thread, role,
                            ssc_rows_integer(rows, START), ssc_rows_distance(rows, START));
}

static ssc_name call_name(nsight *reader, int64_t id)
{
    uint32_t *name = ssc_map_at(&reader->call_names, id);
    if (*name == SSC_NONE)
        *name = ssc_capture_name(reader->capture,
                                 ssc_nsight_call_name(ssc_string_at(reader->strings, id)));
    return *name;
}

static void read_calls(nsight *reader)
{
    enum { CALL_LINK = OWNER + 1, NAME };
    ssc_rows *rows = select_own(reader, "CUPTI_ACTIVITY_KIND_RUNTIME",
                                "start end globalTid correlationId nameId", "globalTid");
    while (ssc_rows_next(rows)) {
        /* A launch onto another device would pass for one whose record was lost. */
        int64_t link = ssc_rows_integer(rows, CALL_LINK);
        if (ssc_map_find(&reader->other_links, link) && !ssc_map_find(&reader->own_links, link))
            continue;
        ssc_span *span =
            add_on_thread(reader, &reader->capture->calls, rows,
                          call_name(reader, ssc_rows_integer(rows, NAME)), SSC_ROLE_LABEL);
        if (span)
            span->link = link;
    }
}

static void read_ranges(nsight *reader)
{
    enum { TEXT = OWNER + 1, TEXT_ID, TYPE };
    enum { PUSH_POP = 59, START_END = 60 };
    ssc_capture *capture = reader->capture;
    ssc_rows *rows =
        select_own(reader, "NVTX_EVENTS", "start end globalTid text textId eventType", "globalTid");
    while (ssc_rows_next(rows)) {
        int64_t type = ssc_known_or(ssc_rows_integer(rows, TYPE), PUSH_POP);
        if (type != PUSH_POP && type != START_END)
            continue;
        ssc_str label = ssc_rows_text(rows, TEXT);
        if (label.size == 0)
            label = ssc_string_at(reader->strings, ssc_rows_integer(rows, TEXT_ID));
        ssc_role role;
        if (ssc_rows_integer(rows, END) == SSC_UNKNOWN)
            ssc_note(capture->notes, "range_unfinished", 1,
                     "NVTX ranges that were still open when recording stopped were left out");
        else if (ssc_nsight_range(&label, &role))
            add_on_thread(reader, &capture->host, rows, ssc_capture_name(capture, label), role);
    }
}

/* ---- Identity ---- */

static int64_t first_integer(ssc_rows *rows, int64_t fallback)
{
    return ssc_rows_next(rows) ? ssc_known_or(ssc_rows_integer(rows, 0), fallback) : fallback;
}

static void identify(nsight *reader)
{
    ssc_capture *capture = reader->capture;
    ssc_database *database = reader->database;
    ssc_identity *who = &capture->who;
    if (reader->worker.global_pid != SSC_UNKNOWN)
        who->process_id = reader->worker.global_pid >> ID_BITS & ID_MASK;
    /* Under CUDA_VISIBLE_DEVICES every process may call its device 0. */
    who->device_index =
        first_integer(ssc_database_select(database, "TARGET_INFO_CUDA_DEVICE", "gpuId cudaId pid",
                                          "WHERE cudaId = %" PRId64 " AND pid = %" PRId64,
                                          reader->worker.device, who->process_id),
                      reader->worker.device);
    who->device = ssc_rows_next_text(capture->arena,
                                     ssc_database_select(database, "TARGET_INFO_GPU", "name id",
                                                         "WHERE id = %" PRId64, who->device_index));
    who->host = ssc_rows_next_text(capture->arena,
                                   ssc_database_select(database, "TARGET_INFO_SYSTEM_ENV",
                                                       "value name", "WHERE name = 'Hostname'"));
    capture->base_ns = first_integer(
        ssc_database_select(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", SSC_ALL_ROWS),
        0);
    capture->expects_device = true;
}

static void begin_worker(nsight *reader, worker next)
{
    reader->worker = next;
    reader->capture = ssc_reading_begin(reader->reading, "Nsight Systems");
    reader->kernel_names = reader->call_names = reader->own_links = reader->other_links =
        (ssc_map){.arena = reader->capture->arena};
}

ssc_status ssc_read_nsight_export(ssc_reading *reading, ssc_database *database, ssc_error *error)
{
    worker_list workers = list_workers(reading->scratch, database);
    SSC_TRY(ssc_database_check(database, error));
    SSC_TRY(ssc_check_device_count(reading, workers.count, error));
    if (workers.count == 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: nothing to analyse: the export has no CUDA kernels. Record "
                        "with nsys profile --trace=cuda,nvtx",
                        reading->path);
    nsight reader = {.reading = reading,
                     .database = database,
                     .strings = ssc_database_strings(database, "StringIds", "value"),
                     .workers = &workers};
    SSC_EACH(each, workers) {
        begin_worker(&reader, *each);
        identify(&reader);
        read_work(&reader);
        read_calls(&reader);
        read_ranges(&reader);
        SSC_TRY(ssc_database_check(database, error));
        ssc_reading_finish(reading, reader.capture);
    }
    return SSC_OK;
}
