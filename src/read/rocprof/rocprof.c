/* Walks the document, parsing one record at a time. Whatever is not listed here is skipped unread,
 * the command line and the environment among it. */
#include "read/rocprof/rocprof.h"

#include "io/folder.h"
#include "io/text/csv.h"
#include "read/chrome/chrome.h"
#include "read/chrome/repair.h"

#include <inttypes.h>

#define DOCUMENT_KEY "rocprofiler-sdk-tool"
enum { RECORD_DEPTH = 3, AGENT_TYPE_GPU = 2 };

typedef struct {
    ssc_reading *reading;
    ssc_json *json;
    ssc_rocprof_process *process;
    ssc_rocprof_kind kind; /* of the list of records being read */
    int64_t index;         /* of the item within its list */
} walker;

/* Takes one item of a list. */
typedef void record_fn(walker *walk, const ssc_json_node *record);
/* Consumes the value under `key`. These, and all that walk, return false at damage. */
typedef bool member_fn(walker *walk, ssc_str key);

/* ---- Records ---- */

static int64_t number(const ssc_json_node *object, const char *key)
{
    return ssc_json_integer(ssc_json_get(object, key));
}

static int64_t handle(const ssc_json_node *object, const char *key)
{
    return number(ssc_json_get(object, key), "handle");
}

static const ssc_json_node *first_filled(const ssc_json_node *object, const char *key,
                                         const char *other_key)
{
    const ssc_json_node *value = ssc_json_get(object, key);
    return ssc_json_raw(value).size ? value : ssc_json_get(object, other_key);
}

static const char *keep_text(walker *walk, const ssc_json_node *text)
{
    return ssc_copy_text(walk->process->arena, ssc_json_text(walk->json, text));
}

static void keep_name(walker *walk, ssc_map *map, int64_t key, const ssc_json_node *name)
{
    if (key != SSC_UNKNOWN && ssc_json_raw(name).size)
        *ssc_map_at(map, key) = ssc_intern(&walk->process->names, ssc_json_text(walk->json, name));
}

static void take_agent(walker *walk, const ssc_json_node *record)
{
    ssc_rocprof_agent agent = {
        .handle = handle(record, "id"),
        .gpu_index = ssc_known_or(number(record, "gpu_index"), number(record, "node_id")),
        .name = keep_text(walk, first_filled(record, "product_name", "name")),
        .is_gpu = number(record, "type") == AGENT_TYPE_GPU};
    *SSC_PUSH(walk->process->arena, walk->process->agents) = agent;
}

static void take_symbol(walker *walk, const ssc_json_node *symbol)
{
    keep_name(walk, &walk->process->kernel_names, number(symbol, "kernel_id"),
              first_filled(symbol, "formatted_kernel_name", "kernel_name"));
}

/* The numbers of kinds and operations change between releases, so only this table can name them. */
static void take_operations(walker *walk, const ssc_json_node *kind)
{
    const ssc_json_node *names = ssc_json_get(kind, "operations");
    int64_t operation = 0;
    SSC_JSON_EACH(name, names)
        keep_name(walk, &walk->process->operation_names,
                  ssc_rocprof_operation(walk->index, operation++), name);
}

static void take_message(walker *walk, const ssc_json_node *message)
{
    keep_name(walk, &walk->process->messages, number(message, "key"),
              ssc_json_get(message, "value"));
}

static void take_record(walker *walk, const ssc_json_node *fields)
{
    ssc_rocprof_kind kind = walk->kind;
    int64_t correlation = number(ssc_json_get(fields, "correlation_id"), "internal");
    ssc_rocprof_record record = {
        .start_ns = number(fields, "start_timestamp"),
        .end_ns = number(fields, "end_timestamp"),
        .correlation = correlation > 0 ? correlation : SSC_UNKNOWN,
        .name_key = ssc_rocprof_operation(number(fields, "kind"), number(fields, "operation")),
        .track =
            kind == SSC_ROCPROF_COPY ? handle(fields, "stream_id") : number(fields, "thread_id"),
        .agent = handle(fields, "dst_agent_id"),
        .source_agent = handle(fields, "src_agent_id")};
    if (kind == SSC_ROCPROF_KERNEL) {
        const ssc_json_node *dispatch = ssc_json_get(fields, "dispatch_info");
        record.name_key = number(dispatch, "kernel_id");
        record.agent = handle(dispatch, "agent_id");
        record.track = ssc_known_or(handle(fields, "stream_id"), handle(dispatch, "queue_id"));
    }
    *SSC_PUSH(walk->process->arena, walk->process->records[kind]) = record;
}

/* ---- Containers ---- */

static const ssc_json_node *parse(walker *walk)
{
    uint64_t offset = ssc_json_offset(walk->json);
    const ssc_json_node *value = ssc_json_parse(walk->json, RECORD_DEPTH, NULL);
    if (value && walk->json->repairs)
        ssc_chrome_report_repairs(walk->reading->notes, walk->json->repairs, offset);
    return value;
}

static bool passes_separator(ssc_json *json, char closer)
{
    return ssc_json_accept(json, ',') || ssc_json_peek(json) == closer;
}

static bool walk_object(walker *walk, member_fn *visit)
{
    if (!ssc_json_accept(walk->json, '{'))
        return false;
    for (ssc_str key; !ssc_json_accept(walk->json, '}');)
        if (!ssc_json_key(walk->json, &key) || !visit(walk, key) ||
            !passes_separator(walk->json, '}'))
            return false;
    return true;
}

static bool walk_list(walker *walk, record_fn *take)
{
    if (!ssc_json_accept(walk->json, '['))
        return false;
    for (walk->index = 0; !ssc_json_accept(walk->json, ']'); walk->index++) {
        const ssc_json_node *record = parse(walk);
        if (!record)
            return false;
        take(walk, record);
        if (!passes_separator(walk->json, ']'))
            return false;
    }
    return true;
}

/* ---- The document ---- */

static bool visit_metadata(walker *walk, ssc_str key)
{
    int64_t *integer = ssc_str_is(key, "pid")         ? &walk->process->id
                       : ssc_str_is(key, "fini_time") ? &walk->process->end_ns
                                                      : NULL;
    if (!integer && !ssc_str_is(key, "node"))
        return ssc_json_skip(walk->json);
    const ssc_json_node *value = parse(walk);
    if (integer)
        *integer = ssc_json_integer(value);
    else
        walk->process->host = keep_text(walk, ssc_json_get(value, "hostname"));
    return value != NULL;
}

static bool visit_strings(walker *walk, ssc_str key)
{
    return ssc_str_is(key, "buffer_records") ? walk_list(walk, take_operations)
           : ssc_str_is(key, "marker_api")   ? walk_list(walk, take_message)
                                             : ssc_json_skip(walk->json);
}

static bool visit_records(walker *walk, ssc_str key)
{
    static const char *const lists[SSC_ROCPROF_KIND_COUNT] = {"kernel_dispatch", "memory_copy",
                                                              "hip_api", "rccl_api", "marker_api"};
    for (walk->kind = 0; walk->kind < SSC_ROCPROF_KIND_COUNT; walk->kind++) {
        if (!ssc_str_is(key, lists[walk->kind]))
            continue;
        bool is_whole = walk_list(walk, take_record);
        walk->process->has_all_kernels |= is_whole && walk->kind == SSC_ROCPROF_KERNEL;
        return is_whole;
    }
    return ssc_json_skip(walk->json);
}

static bool visit_process(walker *walk, ssc_str key)
{
    return ssc_str_is(key, "metadata")         ? walk_object(walk, visit_metadata)
           : ssc_str_is(key, "agents")         ? walk_list(walk, take_agent)
           : ssc_str_is(key, "strings")        ? walk_object(walk, visit_strings)
           : ssc_str_is(key, "kernel_symbols") ? walk_list(walk, take_symbol)
           : ssc_str_is(key, "buffer_records") ? walk_object(walk, visit_records)
                                               : ssc_json_skip(walk->json);
}

static bool read_process(walker *walk)
{
    walk->process = ssc_rocprof_new_process(walk->reading->scratch);
    bool is_whole = walk_object(walk, visit_process);
    walk->process->has_all_kernels |= is_whole;
    ssc_rocprof_add_process(walk->reading, walk->process);
    ssc_arena_free(walk->process->arena);
    return is_whole;
}

static bool visit_document(walker *walk, ssc_str key)
{
    if (!ssc_str_is(key, DOCUMENT_KEY))
        return ssc_json_skip(walk->json);
    if (!ssc_json_accept(walk->json, '['))
        return read_process(walk);
    while (!ssc_json_accept(walk->json, ']'))
        if (!read_process(walk) || !passes_separator(walk->json, ']'))
            return false;
    return true;
}

static bool is_kernel_table(ssc_str head)
{
    return ssc_csv_has_header(head, "Dispatch_Id") && ssc_csv_has_header(head, "Kernel_Name");
}

static bool has_beside(const ssc_reading *reading, const char *pattern)
{
    return ssc_files_beside(reading->scratch, reading->path, pattern).count > 0;
}

/* `--output-format` takes several formats, and writes them all. */
static ssc_status refuse_table(ssc_reading *reading, ssc_error *error)
{
    reading->passed_over = !reading->is_named && (has_beside(reading, "*results.json*") ||
                                                  has_beside(reading, "*results.db"));
    if (reading->passed_over)
        return SSC_OK;
    return ssc_fail(
        error, SSC_EINPUT,
        "%s: byte 0: rocprofv3's CSV is not read; record with --output-format json or rocpd",
        reading->path);
}

static ssc_status read_rocprof(ssc_reading *reading, ssc_error *error)
{
    if (is_kernel_table(ssc_source_head(reading->source)))
        return refuse_table(reading, error);
    ssc_json *json = ssc_json_open(reading->scratch, reading->source);
    walker walk = {.reading = reading, .json = json};
    bool is_whole = walk_object(&walk, visit_document);
    bool is_at_end = ssc_json_peek(json) == SSC_JSON_END;
    bool is_cut = !is_whole && (is_at_end || ssc_json_hit_end(json));
    uint64_t offset = ssc_json_offset(json);
    const char *damage = ssc_source_damage(reading->source);
    const char *fault = json->excess ? ssc_json_say_excess(json)
                        : is_cut     ? "the file is truncated"
                                     : "the text is damaged";
    if (reading->digests.count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s", reading->path, offset,
                        damage     ? damage
                        : is_whole ? "nothing to analyse: the process ran nothing on a GPU, or "
                                     "rocprofv3 was not given --kernel-trace"
                                   : ssc_format(reading->scratch, "%s before any kernel", fault));
    ssc_warn(reading->notes, is_cut ? "file_truncated" : "file_damaged", !is_whole,
             "%s at byte %" PRIu64 "; everything complete before that was used", fault, offset);
    ssc_warn(reading->notes, "text_after_document", is_whole && !is_at_end,
             "text after the end of the profile, from byte %" PRIu64
             ", was ignored; did several processes write to one file?",
             offset);
    if (damage)
        ssc_warn(reading->notes, "compression_damaged", 1,
                 "%s; the %" PRIu64 " bytes that it gave were used", damage, offset);
    return SSC_OK;
}

static int sniff_rocprof(const char *path, ssc_str head)
{
    (void)path;
    const char *key = ssc_str_find(head, "\"" DOCUMENT_KEY "\"");
    bool is_first = key && key == memchr(head.at, '"', head.size);
    return is_first && ssc_json_opener(head) == '{' ? 100 : is_kernel_table(head) ? 40 : 0;
}

const ssc_reader ssc_rocprof_reader = {sniff_rocprof, read_rocprof};
