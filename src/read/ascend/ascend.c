/* Recognises the profiler's files and decides which one speaks for a rank. */
#include "read/ascend/rank.h"
#include "read/chrome/chrome.h"

#include <assert.h>
#include <inttypes.h>

/* ---- Reading ---- */

static ssc_status refuse_metadata(ssc_ascend_rank *rank, ssc_error *error)
{
    ssc_capture *capture = rank->capture;
    const char *path = rank->reading->path;
    if (ssc_ascend_best_form(rank->folder) < SSC_ASCEND_METADATA)
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: this file has no times; give its folder",
                        path);
    ssc_text known = {.arena = capture->arena};
    if (capture->who.rank != SSC_UNKNOWN)
        ssc_text_printf(&known, " for rank %" PRId64, capture->who.rank);
    if (capture->who.rank != SSC_UNKNOWN && capture->who.world_size != SSC_UNKNOWN)
        ssc_text_printf(&known, " of %" PRId64, capture->who.world_size);
    if (rank->declared.count)
        ssc_text_printf(&known, " with %s",
                        ssc_say_count(capture->arena, (int64_t)rank->declared.count, "group"));
    return ssc_fail(
        error, SSC_EINPUT,
        "%s: byte 0: Ascend metadata%s, but no times: ASCEND_PROFILER_OUTPUT with "
        "trace_view.json, a database or the CSV tables is missing. Copy it too, or make "
        "it with torch_npu.profiler.profiler.analyse()",
        path, ssc_text_string(&known));
}

static ssc_status read_form(ssc_reading *reading, const ssc_ascend_folder *folder,
                            ssc_ascend_form form, ssc_error *error)
{
    static ssc_ascend_form_fn *const readers[SSC_ASCEND_METADATA] = {
        [SSC_ASCEND_DATABASE] = ssc_ascend_read_database,
        [SSC_ASCEND_TIMELINE] = ssc_ascend_read_timeline,
        [SSC_ASCEND_KERNEL_TABLE] = ssc_ascend_read_kernel_table,
        [SSC_ASCEND_STEP_TABLE] = ssc_ascend_read_step_table,
        [SSC_ASCEND_STEP_DATABASE] = ssc_ascend_read_step_database,
    };
    ssc_ascend_rank rank = ssc_ascend_begin(reading, folder);
    SSC_TRY(form < SSC_ASCEND_METADATA ? readers[form](&rank, error)
                                       : refuse_metadata(&rank, error));
    ssc_ascend_finish(&rank);
    if (reading->digests.count == 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: nothing to analyse: no event has a usable time",
                        reading->path);
    return SSC_OK;
}

static const char *without_path(const char *message, const char *path)
{
    const char *rest = ssc_str_starts(ssc_str_of(message), path) ? message + strlen(path) : message;
    return rest + strspn(rest, ": ");
}

/* The lesser files have stepped aside for the best one, so when that fails it must turn to them. */
static ssc_status read_best_usable(ssc_reading *reading, const ssc_ascend_folder *folder,
                                   ssc_ascend_form best, ssc_error *error)
{
    ssc_error fault;
    size_t note_count = reading->notes->entries.count;
    ssc_status status = read_form(reading, folder, best, &fault);
    for (ssc_ascend_form form = best + 1; status != SSC_OK && form < SSC_ASCEND_METADATA; form++) {
        const char *path = folder->files[form];
        ssc_source *source = ssc_ascend_open(reading->scratch, path);
        if (!source)
            continue;
        reading->notes->entries.count = note_count; /* those of the failed file are moot */
        ssc_warn(reading->notes, "lesser_file_read", 1, "%s; %s was read instead",
                 without_path(fault.message, reading->path), ssc_base_name(path));
        reading->path = reading->notes->source = ssc_keep(reading->arena, path);
        reading->source = source;
        note_count = reading->notes->entries.count;
        status = read_form(reading, folder, form, &fault);
    }
    return status == SSC_OK ? status : ssc_fail(error, status, "%s", fault.message);
}

static bool is_compressed_twin(const char *path, const char *original)
{
    if (!original)
        return false;
    ssc_str name = ssc_str_of(ssc_base_name(path));
    return ssc_str_starts(name, ssc_base_name(original)) &&
           !ssc_str_is(name, ssc_base_name(original));
}

ssc_status ssc_read_ascend(ssc_reading *reading, ssc_ascend_form form, ssc_error *error)
{
    assert(form != SSC_ASCEND_NO_FORM);
    ssc_ascend_folder folder = ssc_ascend_folder_of(reading->scratch, reading->path);
    for (size_t i = 0; i < SSC_COUNT(folder.files); i++)
        ssc_reading_add_companion(reading, folder.files[i]);
    ssc_reading_add_companion(reading, folder.communication);
    ssc_reading_add_companion(reading, folder.cluster_table);
    if (reading->is_named)
        return read_form(reading, &folder, form, error);
    reading->passed_over = ssc_ascend_best_form(&folder) < form ||
                           is_compressed_twin(reading->path, folder.files[form]) ||
                           ssc_ascend_is_raw_data(reading->scratch, reading->path);
    return reading->passed_over ? SSC_OK : read_best_usable(reading, &folder, form, error);
}

/* ---- Recognising ---- */

ssc_ascend_form ssc_ascend_database_form(const char *path, const ssc_database *database)
{
    if (database && ssc_database_has(database, "STRING_IDS") &&
        (ssc_database_has(database, "TASK") || ssc_database_has(database, "PYTORCH_API")))
        return SSC_ASCEND_DATABASE;
    if (database && ssc_database_has(database, "StepTraceTime"))
        return SSC_ASCEND_STEP_DATABASE;
    return ssc_ascend_form_named(path) == SSC_ASCEND_DATABASE ? SSC_ASCEND_DATABASE
                                                              : SSC_ASCEND_NO_FORM;
}

/* The host's events come first and are much like Kineto's, but their times are strings. */
static bool looks_like_timeline(ssc_str head)
{
    char opener = ssc_json_opener(head);
    if ((opener != '[' && opener != '{') || !ssc_str_find(head, "\"ph\""))
        return false;
    return ssc_str_find(head, "\"Ascend Hardware\"") || ssc_str_find(head, "\"Task Type\"") ||
           ssc_str_find(head, "\"AscendCL@") ||
           (opener == '[' && ssc_str_find(head, "\"cpu_op\"") &&
            (ssc_str_find(head, "\"ts\": \"") || ssc_str_find(head, "\"ts\":\"")));
}

static bool is_cluster_table(ssc_str head)
{
    return ssc_csv_has_header(head, SSC_ASCEND_STEP_HEADER) && ssc_csv_has_header(head, "Index");
}

/* A file that the others step aside for is taken by its name too, however damaged it is. */
static ssc_ascend_form form_of(const char *path, ssc_str head)
{
    if (looks_like_timeline(head))
        return SSC_ASCEND_TIMELINE;
    if (ssc_csv_has_header(head, SSC_ASCEND_KERNEL_HEADER))
        return SSC_ASCEND_KERNEL_TABLE;
    if (ssc_csv_has_header(head, SSC_ASCEND_STEP_HEADER))
        return SSC_ASCEND_STEP_TABLE;
    ssc_ascend_form named = ssc_ascend_form_named(path);
    bool is_another_profile = ssc_is_database(head) || ssc_str_find(head, "\"traceEvents\"") ||
                              ssc_str_find(head, "\"schemaVersion\"");
    bool is_another_description =
        named >= SSC_ASCEND_METADATA && !ssc_str_find(head, "\"common_config\"") &&
        !ssc_str_find(head, "\"ENV_VARIABLES\"") && !ssc_str_find(head, "\"distributed_args\"") &&
        !ssc_str_find(head, "\"parallel_group_info\"");
    return is_another_profile || is_another_description ? SSC_ASCEND_NO_FORM : named;
}

static ssc_status read_text(ssc_reading *reading, ssc_error *error)
{
    ssc_str head = ssc_source_head(reading->source);
    if (is_cluster_table(head))
        return ssc_ascend_read_cluster_table(reading, error);
    return ssc_read_ascend(reading, form_of(reading->path, head), error);
}

static int sniff_text(const char *path, ssc_str head)
{
    return form_of(path, head) != SSC_ASCEND_NO_FORM ? 40 : 0;
}

const ssc_reader ssc_ascend_reader = {sniff_text, read_text};
