/* rocpd, the database that rocprofv3 writes by default since ROCm 7.0.
 *
 * Each recording has a set of tables whose names end in its GUID, and ids mean something only
 * within a set. `rocpd merge` puts several sets in one file. The views over them are not used.
 *
 * The columns with the command line and the environment are never queried. */
#include "read/rocprof/rocprof.h"

#include "base/number.h"
#include "io/json/document.h"
#include "read/reader.h"

#include <inttypes.h>

#define KERNELS "rocpd_kernel_dispatch"

/* Its minor versions only add tables and columns. */
enum { SCHEMA_VERSION = 3 };

/* What a kernel, a copy or a region says through its event_id. */
typedef struct {
    int64_t correlation;
    const char *category; /* empty if unknown */
    ssc_name message;     /* of a marker; or SSC_NONE */
} event;

typedef struct {
    ssc_reading *reading;
    ssc_database *database;
    const char *suffix;
    ssc_arena *arena; /* freed before its processes are joined, which takes as much again */

    ssc_string_table *strings, *display_names, *symbol_names, *thread_ids;
    SSC_VEC(event) events;
    ssc_map event_of_id;
    ssc_names messages;

    SSC_VEC(ssc_rocprof_process *) processes;
    ssc_rocprof_process *process; /* the one being read */
    int64_t process_key;          /* its row, to which the columns named pid refer */
} table_set;

/* ---- Tables ---- */

static const char *table_name(const table_set *set, const char *stem)
{
    return ssc_format(set->reading->scratch, "%s%s", stem, set->suffix);
}

static ssc_rows *select_all(const table_set *set, const char *stem, const char *columns)
{
    return ssc_database_select(set->database, table_name(set, stem), columns, SSC_ALL_ROWS);
}

static ssc_rows *select_where(const table_set *set, const char *stem, const char *columns,
                              const char *column, int64_t value)
{
    const char *literal = value == SSC_UNKNOWN ? "NULL" : ssc_format(set->arena, "%" PRId64, value);
    return ssc_database_select(set->database, table_name(set, stem),
                               ssc_format(set->arena, "%s %s", columns, column), "WHERE %s IS %s",
                               column, literal);
}

static ssc_rows *select_own(const table_set *set, const char *stem, const char *columns)
{
    return select_where(set, stem, columns, "pid", set->process_key);
}

static ssc_string_table *index_column(const table_set *set, const char *stem, const char *column)
{
    return ssc_database_strings(set->database, table_name(set, stem), column);
}

static ssc_str first_filled(ssc_str text, ssc_str other)
{
    return text.size ? text : other;
}

/* ---- Events ---- */

/* SSC_ROCPROF_KIND_COUNT for what is not read. Names with rocm_ are those of rocprof-sys. */
static ssc_rocprof_kind kind_of(const char *category)
{
    static const struct {
        const char *start;
        ssc_rocprof_kind kind;
    } kinds[] = {
        {"HIP_RUNTIME_API", SSC_ROCPROF_HIP_CALL}, {"HIP_COMPILER_API", SSC_ROCPROF_HIP_CALL},
        {"rocm_hip_api", SSC_ROCPROF_HIP_CALL},    {"RCCL_API", SSC_ROCPROF_RCCL_CALL},
        {"rocm_rccl_api", SSC_ROCPROF_RCCL_CALL},  {"MARKER_", SSC_ROCPROF_MARKER},
        {"rocm_marker_api", SSC_ROCPROF_MARKER},
    };
    for (size_t i = 0; i < SSC_COUNT(kinds); i++)
        if (ssc_str_starts(ssc_str_of(category), kinds[i].start))
            return kinds[i].kind;
    return SSC_ROCPROF_KIND_COUNT;
}

/* ROCm 7.0 names a range after its call, as roctxThreadRangeA. Only this JSON has its text. */
static ssc_name keep_message(table_set *set, ssc_str extdata)
{
    if (!ssc_str_find(extdata, "\"message\""))
        return SSC_NONE;
    ssc_arena *arena = ssc_arena_child(set->arena);
    json_error_t fault;
    const json_t *data =
        ssc_try_json(arena, ssc_str_of(ssc_copy_text(arena, extdata)), JSON_ALLOW_NUL, &fault);
    ssc_warn(set->reading->notes, "value_dropped", !data,
             "the messages of roctx ranges are not valid JSON; those ranges may mark no steps");
    const json_t *value = json_object_get(data, "message");
    ssc_str text = {json_string_value(value), json_string_length(value)};
    ssc_name message = text.size ? ssc_intern(&set->messages, text) : SSC_NONE;
    ssc_arena_free(arena);
    return message;
}

/* stack_id ties a call to its work. correlation_id is the external id, which is mostly 0. */
static void read_events(table_set *set)
{
    enum { ID, STACK, CATEGORY, EXTDATA };
    ssc_rows *rows = select_all(set, "rocpd_event", "id stack_id category_id extdata");
    while (ssc_rows_next(rows)) {
        int64_t stack = ssc_rows_integer(rows, STACK);
        event found = {stack > 0 ? stack : SSC_UNKNOWN,
                       ssc_string_at(set->strings, ssc_rows_integer(rows, CATEGORY)).at, SSC_NONE};
        if (kind_of(found.category) == SSC_ROCPROF_MARKER)
            found.message = keep_message(set, ssc_rows_text(rows, EXTDATA));
        *ssc_map_at(&set->event_of_id, ssc_rows_integer(rows, ID)) = (uint32_t)set->events.count;
        *SSC_PUSH(set->arena, set->events) = found;
    }
}

static event event_at(const table_set *set, int64_t id)
{
    uint32_t index = ssc_map_get(&set->event_of_id, id);
    return index != SSC_NONE ? set->events.at[index] : (event){SSC_UNKNOWN, "", SSC_NONE};
}

static ssc_str message_of(const table_set *set, event marker)
{
    return marker.message != SSC_NONE ? set->messages.entries.at[marker.message].key
                                      : ssc_str_of("");
}

/* ---- Records ---- */

#define RECORD_COLUMNS "start end event_id "
enum { START, END, EVENT, NAME, TRACK_ID, DETAIL };

static ssc_rocprof_record record_of(const table_set *set, ssc_rows *rows)
{
    return (ssc_rocprof_record){.start_ns = ssc_rows_integer(rows, START),
                                .end_ns = ssc_rows_integer(rows, END),
                                .correlation =
                                    event_at(set, ssc_rows_integer(rows, EVENT)).correlation,
                                .track = ssc_rows_integer(rows, TRACK_ID),
                                .agent = SSC_UNKNOWN,
                                .source_agent = SSC_UNKNOWN};
}

/* Names are looked up at once here, so a name's own number serves as its key. */
static void add_record(ssc_rocprof_process *process, ssc_rocprof_kind kind,
                       ssc_rocprof_record record, ssc_str name)
{
    ssc_map *keys = kind == SSC_ROCPROF_KERNEL ? &process->kernel_names : &process->operation_names;
    record.name_key = SSC_UNKNOWN;
    if (name.size) {
        record.name_key = ssc_intern(&process->names, name);
        *ssc_map_at(keys, record.name_key) = (ssc_name)record.name_key;
    }
    *SSC_PUSH(process->arena, process->records[kind]) = record;
}

static void read_kernels(const table_set *set)
{
    enum { AGENT = DETAIL, QUEUE };
    ssc_rows *rows =
        select_own(set, KERNELS, RECORD_COLUMNS "kernel_id stream_id agent_id queue_id");
    while (ssc_rows_next(rows)) {
        ssc_rocprof_record kernel = record_of(set, rows);
        kernel.agent = ssc_rows_integer(rows, AGENT);
        kernel.track = ssc_known_or(kernel.track, ssc_rows_integer(rows, QUEUE));
        int64_t symbol = ssc_rows_integer(rows, NAME);
        add_record(set->process, SSC_ROCPROF_KERNEL, kernel,
                   first_filled(ssc_string_at(set->display_names, symbol),
                                ssc_string_at(set->symbol_names, symbol)));
    }
}

static void read_copies(const table_set *set)
{
    enum { TARGET = DETAIL, SOURCE };
    ssc_rows *rows = select_own(set, "rocpd_memory_copy",
                                RECORD_COLUMNS "name_id stream_id dst_agent_id src_agent_id");
    while (ssc_rows_next(rows)) {
        ssc_rocprof_record copy = record_of(set, rows);
        copy.agent = ssc_rows_integer(rows, TARGET);
        copy.source_agent = ssc_rows_integer(rows, SOURCE);
        add_record(set->process, SSC_ROCPROF_COPY, copy,
                   ssc_string_at(set->strings, ssc_rows_integer(rows, NAME)));
    }
}

static int64_t thread_id(const table_set *set, int64_t key)
{
    return ssc_known_or(ssc_parse_integer(ssc_string_at(set->thread_ids, key)), key);
}

static void report_unread(ssc_notes *notes, const char *category)
{
    if (*category)
        ssc_note(notes, "category_unknown", 1,
                 "regions that are not of HIP, RCCL or roctx were left out, such as those of %s",
                 category);
    else
        ssc_warn(notes, "event_dropped", 1,
                 "regions whose event or category the database lacks were left out");
}

static void read_regions(const table_set *set)
{
    ssc_rows *rows = select_own(set, "rocpd_region", RECORD_COLUMNS "name_id tid");
    while (ssc_rows_next(rows)) {
        event its = event_at(set, ssc_rows_integer(rows, EVENT));
        ssc_rocprof_kind kind = kind_of(its.category);
        if (kind == SSC_ROCPROF_KIND_COUNT) {
            report_unread(set->reading->notes, its.category);
            continue;
        }
        ssc_rocprof_record region = record_of(set, rows);
        region.track = thread_id(set, region.track);
        add_record(set->process, kind, region,
                   first_filled(message_of(set, its),
                                ssc_string_at(set->strings, ssc_rows_integer(rows, NAME))));
    }
}

/* A marker without length is a sample, as are counters. Its track gives its thread. */
static void read_marks(const table_set *set)
{
    ssc_map own_tracks = {.arena = set->process->arena};
    for (ssc_rows *rows = select_own(set, "rocpd_track", "id"); ssc_rows_next(rows);)
        ssc_map_at(&own_tracks, ssc_rows_integer(rows, 0));
    ssc_string_table *threads = index_column(set, "rocpd_track", "tid");

    enum { MARK_EVENT, TRACK, TIME };
    ssc_rows *rows = select_all(set, "rocpd_sample", "event_id track_id timestamp");
    while (ssc_rows_next(rows)) {
        ssc_str message = message_of(set, event_at(set, ssc_rows_integer(rows, MARK_EVENT)));
        int64_t track = ssc_rows_integer(rows, TRACK), time_ns = ssc_rows_integer(rows, TIME);
        if (message.size == 0 || !ssc_map_find(&own_tracks, track))
            continue;
        ssc_rocprof_record mark = {
            .start_ns = time_ns,
            .end_ns = time_ns,
            .correlation = SSC_UNKNOWN,
            .track = thread_id(set, ssc_parse_integer(ssc_string_at(threads, track)))};
        add_record(set->process, SSC_ROCPROF_MARKER, mark, message);
    }
}

/* ---- Processes ---- */

static const char *keep_filled(ssc_arena *arena, ssc_str text)
{
    return text.size ? ssc_copy_text(arena, text) : NULL;
}

static void read_agents(const table_set *set)
{
    enum { ID, TYPE, INDEX, PRODUCT, ARCHITECTURE };
    ssc_rocprof_process *process = set->process;
    ssc_rows *rows = select_all(set, "rocpd_info_agent", "id type type_index product_name name");
    while (ssc_rows_next(rows)) {
        ssc_str name =
            first_filled(ssc_rows_text(rows, PRODUCT), ssc_rows_text(rows, ARCHITECTURE));
        ssc_rocprof_agent agent = {.handle = ssc_rows_integer(rows, ID),
                                   .gpu_index = ssc_rows_integer(rows, INDEX),
                                   .name = keep_filled(process->arena, name),
                                   .is_gpu = ssc_str_is(ssc_rows_text(rows, TYPE), "GPU")};
        *SSC_PUSH(process->arena, process->agents) = agent;
    }
}

static void identify(const table_set *set)
{
    enum { PID, FINISHED, NODE };
    ssc_rocprof_process *process = set->process;
    ssc_rows *own = select_where(set, "rocpd_info_process", "pid fini nid", "id", set->process_key);
    if (!ssc_rows_next(own)) {
        ssc_warn(set->reading->notes, "name_missing", 1,
                 "records name a process that the database lacks, so its host is unknown");
        return;
    }
    process->id = ssc_rows_integer(own, PID);
    process->end_ns = ssc_rows_integer(own, FINISHED);
    ssc_rows *node =
        select_where(set, "rocpd_info_node", "hostname", "id", ssc_rows_integer(own, NODE));
    if (ssc_rows_next(node))
        process->host = keep_filled(process->arena, ssc_rows_text(node, 0));
}

static ssc_rocprof_process *read_process(table_set *set, int64_t key)
{
    set->process_key = key;
    set->process = ssc_rocprof_new_process(set->reading->scratch);
    set->process->is_from_database = true;
    set->process->has_all_kernels = !ssc_database_has_journal(set->database);
    identify(set);
    read_agents(set);
    read_kernels(set);
    read_copies(set);
    read_regions(set);
    read_marks(set);
    return set->process;
}

typedef SSC_VEC(int64_t) key_list;

/* Work counts too, so that none is lost with the row of its process. */
static key_list list_processes(const table_set *set)
{
    static const struct {
        const char *stem, *column;
    } places[] = {{"rocpd_info_process", "id"}, {KERNELS, "pid"}, {"rocpd_memory_copy", "pid"}};
    key_list keys = {0};
    ssc_names seen = {.arena = set->arena};
    for (size_t i = 0; i < SSC_COUNT(places); i++) {
        ssc_rows *rows = select_all(set, places[i].stem, places[i].column);
        while (ssc_rows_next(rows))
            if (SSC_INTERN_TUPLE(&seen, ssc_rows_integer(rows, 0)) == keys.count)
                *SSC_PUSH(set->arena, keys) = ssc_rows_integer(rows, 0);
    }
    return keys;
}

/* ---- The file ---- */

static ssc_status check_schema(const table_set *set, ssc_error *error)
{
    const char *version = ssc_rows_next_text(
        set->arena, ssc_database_select(set->database, table_name(set, "rocpd_metadata"),
                                        "value tag", "WHERE tag = 'schema_version'"));
    if (version && ssc_parse_integer((ssc_str){version, strcspn(version, ".")}) != SCHEMA_VERSION)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: version %.20s of rocpd's schema is not read, only %d; record "
                        "with --output-format json",
                        set->reading->path, version, SCHEMA_VERSION);
    /* Tables that were copied from the views of a merged file repeat their ids. */
    if (ssc_rows_next(ssc_database_select(set->database, table_name(set, "rocpd_info_process"),
                                          "guid", "GROUP BY guid LIMIT 1 OFFSET 1")))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: several recordings share one set of rocpd tables; give the "
                        "files that rocprofv3 or rocpd merge wrote",
                        set->reading->path);
    return SSC_OK;
}

/* Each process costs a pass over the set, so they count against the file's limit on devices. */
static ssc_status read_set(table_set *set, size_t *process_count, ssc_error *error)
{
    SSC_TRY(check_schema(set, error));
    key_list keys = list_processes(set);
    *process_count += keys.count ? keys.count : 1;
    SSC_TRY(ssc_check_device_count(set->reading, *process_count, error));
    set->event_of_id.arena = set->messages.arena = set->arena;
    set->strings = index_column(set, "rocpd_string", "string");
    set->display_names = index_column(set, "rocpd_info_kernel_symbol", "display_name");
    set->symbol_names = index_column(set, "rocpd_info_kernel_symbol", "kernel_name");
    set->thread_ids = index_column(set, "rocpd_info_thread", "tid");
    read_events(set);
    SSC_EACH(key, keys)
        *SSC_PUSH(set->reading->scratch, set->processes) = read_process(set, *key);
    return ssc_database_check(set->database, error);
}

bool ssc_is_rocpd(const ssc_database *database)
{
    const char *table;
    for (size_t i = 0; (table = ssc_database_table_at(database, i)); i++)
        if (ssc_str_starts(ssc_str_of(table), "rocpd_"))
            return true;
    return false;
}

ssc_status ssc_read_rocpd(ssc_reading *reading, ssc_database *database, ssc_error *error)
{
    if (ssc_database_has(database, "rocpd_op"))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: this is a trace of rocmProfileData (.rpd), which is not read; "
                        "record with rocprofv3 --runtime-trace",
                        reading->path);
    size_t process_count = 0;
    const char *table;
    for (size_t i = 0; (table = ssc_database_table_at(database, i)); i++) {
        if (!ssc_str_starts(ssc_str_of(table), KERNELS))
            continue;
        table_set set = {.reading = reading,
                         .database = database,
                         .suffix = table + strlen(KERNELS),
                         .arena = ssc_arena_child(reading->scratch)};
        SSC_TRY(read_set(&set, &process_count, error));
        ssc_arena_free(set.arena);
        SSC_EACH(process, set.processes) {
            ssc_rocprof_add_process(reading, *process);
            ssc_arena_free((*process)->arena);
        }
    }
    if (reading->digests.count == 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: nothing to analyse: the process ran nothing on a GPU, or "
                        "rocprofv3 was not given --kernel-trace, or was killed while writing",
                        reading->path);
    return SSC_OK;
}
