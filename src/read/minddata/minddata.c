/* MindSpore's MindData profiler writes up to four files for each device. Whichever is met, all are
 * read, and one that is missing or broken leaves its values unknown. */
#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for realpath
#include "read/minddata/minddata.h"

#include "base/number.h"
#include "io/folder.h"
#include "read/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* In order of precedence. */
typedef enum { OPS, CPU, DEVICE_TRACE, ITERATOR_TRACE, PART_COUNT } part;

static const struct {
    const char *stem, *extensions[2], *contents;
    ssc_status (*read)(const ssc_minddata_file *file, ssc_error *error);
} parts[PART_COUNT] = {
    {"pipeline_profiling_", {".json", ".JSON"}, "the stages and their queues", ssc_minddata_ops},
    {"minddata_cpu_utilization_", {".json", ".JSON"}, "the stages' CPU figures", ssc_minddata_cpu},
    {"device_queue_profiling_", {".txt", ".TXT"}, "the batch times", ssc_minddata_device_trace},
    {"dataset_iterator_profiling_",
     {".txt", ".TXT"},
     "the batch times",
     ssc_minddata_iterator_trace},
};

/* ---- Which files ---- */

/* A trace is only numbers, and any file may be broken from its first byte, so names count too. */
static part part_named(const char *path)
{
    const char *name = ssc_base_name(path);
    for (part each = OPS; each < PART_COUNT; each++)
        if (strstr(name, parts[each].stem) &&
            (strstr(name, parts[each].extensions[0]) || strstr(name, parts[each].extensions[1])))
            return each;
    return PART_COUNT;
}

static part part_of(const char *path, ssc_str head)
{
    if (part_named(path) != PART_COUNT)
        return part_named(path);
    if (!ssc_str_starts(ssc_str_trim(ssc_str_without_bom(head)), "{"))
        return PART_COUNT;
    if (ssc_str_find(head, "\"cpu_processor_num\""))
        return CPU;
    bool lists_ops = ssc_str_find(head, "\"op_info\"") && ssc_str_find(head, "\"num_workers\"");
    return lists_ops ? OPS : PART_COUNT;
}

static int64_t device_of(const char *path, part own)
{
    const char *name = ssc_base_name(path), *stem = strstr(name, parts[own].stem);
    ssc_str rest = ssc_str_of(stem ? stem : name);
    int64_t device = ssc_take_digits(&rest);
    return ssc_is_rank(device) ? device : 0;
}

static const char *usual_stem(ssc_arena *arena, part wanted, int64_t device)
{
    return ssc_format(arena, "%s%" PRId64, parts[wanted].stem, device);
}

static const char *find_beside(ssc_arena *arena, const char *path, part wanted, int64_t device)
{
    static const char *const endings[] = {"", SSC_COMPRESSED_ENDINGS};
    const char *stem = usual_stem(arena, wanted, device);
    for (size_t i = 0; i < SSC_COUNT(parts[wanted].extensions); i++)
        for (size_t j = 0; j < SSC_COUNT(endings); j++) {
            const char *sibling = ssc_format(arena, "%.*s%s%s%s", (int)(ssc_base_name(path) - path),
                                             path, stem, parts[wanted].extensions[i], endings[j]);
            if (ssc_is_file(arena, sibling))
                return sibling;
        }
    return NULL;
}

typedef struct {
    ssc_reading *reading;
    int64_t device;
    const char *paths[PART_COUNT]; /* NULL where there is none */
    const char *original; /* if the file being read has a copy's name, as in "NAME (1).json" */
    part own, first;
} file_set;

static file_set find_files(ssc_reading *reading)
{
    file_set set = {reading, .own = part_of(reading->path, ssc_source_head(reading->source))};
    set.device = device_of(reading->path, set.own);
    for (part each = OPS; each < PART_COUNT; each++)
        set.paths[each] = find_beside(reading->scratch, reading->path, each, set.device);
    if (set.paths[set.own] && strcmp(set.paths[set.own], reading->path) != 0)
        set.original = set.paths[set.own];
    set.paths[set.own] = reading->path;
    while (!set.paths[set.first])
        set.first++;
    return set;
}

/* ---- Reading them ---- */

static ssc_status read_part(const file_set *set, part each, ssc_input_pipeline *pipeline,
                            ssc_error *error)
{
    ssc_reading *reading = set->reading;
    ssc_minddata_file file = {set->paths[each], .scratch = ssc_arena_child(reading->scratch),
                              .arena = reading->arena, .pipeline = pipeline};
    pipeline->notes.source = ssc_keep(reading->arena, file.path);
    ssc_reading_add_companion(reading, file.path);
    ssc_source *source = reading->source;
    if (each != set->own)
        SSC_TRY(ssc_source_open(file.scratch, file.path, NULL, &source, error));
    ssc_lines lines = ssc_lines_of(file.scratch, source);
    file.lines = &lines;
    ssc_status status = parts[each].read(&file, error);
    const char *damage = ssc_source_damage(source);
    if (damage && status == SSC_OK)
        ssc_warn(&pipeline->notes, "compression_damaged", 1,
                 "line %" PRId64 ": %s; what came before was used", lines.number, damage);
    else if (damage)
        ssc_fail(error, status, "%s: line %" PRId64 ": %s", file.path, ssc_max(1, lines.number),
                 damage);
    ssc_arena_free(file.scratch);
    return status;
}

/* Returns whether the file was there and could be used. If it is broken, `fault` says how. */
static bool try_part(const file_set *set, part each, ssc_input_pipeline *pipeline, ssc_error *fault)
{
    if (!set->paths[each])
        return false;
    if (read_part(set, each, pipeline, fault) == SSC_OK)
        return true;
    ssc_warn(&pipeline->notes, "file_unusable", 1, "left out: %s", fault->message);
    return false;
}

/* Broken ops would leave the figures of the other files with nothing to be about. */
static ssc_status read_parts(const file_set *set, ssc_input_pipeline *pipeline, ssc_error *error)
{
    if (set->paths[OPS])
        SSC_TRY(read_part(set, OPS, pipeline, error));
    ssc_error fault;
    bool has_cpu = try_part(set, CPU, pipeline, &fault);
    bool has_trace = try_part(set, DEVICE_TRACE, pipeline, &fault) ||
                     try_part(set, ITERATOR_TRACE, pipeline, &fault);
    return set->paths[OPS] || has_cpu || has_trace
               ? SSC_OK
               : ssc_fail(error, SSC_EINPUT, "%s", fault.message);
}

static void report_missing(const file_set *set, ssc_input_pipeline *pipeline)
{
    ssc_text missing = {.arena = set->reading->scratch};
    for (part each = OPS; each < ITERATOR_TRACE; each++)
        if (!set->paths[each] && !(each == DEVICE_TRACE && set->paths[ITERATOR_TRACE]))
            ssc_text_printf(&missing, "%swithout %s%s, %s are unknown", missing.count ? "; " : "",
                            usual_stem(missing.arena, each, set->device), parts[each].extensions[0],
                            parts[each].contents);
    pipeline->notes.source = pipeline->source;
    ssc_warn(&pipeline->notes, "input_file_missing", missing.count > 0, "%s",
             ssc_text_string(&missing));
}

static const char *real_path(ssc_arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return ssc_format(arena, "%s", realpath(path, resolved) ? resolved : path);
}

/* Ours or MindSpore's. It is no part of the profile. */
static bool is_summary(ssc_str head)
{
    return ssc_str_starts(head, "{\"pipeline_ops\"");
}

static ssc_status read_minddata(ssc_reading *reading, ssc_error *error)
{
    if (is_summary(ssc_source_head(reading->source))) {
        reading->passed_over = true;
        return SSC_OK;
    }
    file_set set = find_files(reading);
    reading->passed_over = !reading->is_named && set.own != set.first;
    if (reading->passed_over)
        return SSC_OK;
    if (set.original && !reading->is_named)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: device %" PRId64 " was read from %s; name this file to read it",
                        reading->path, set.device, ssc_base_name(set.original));

    ssc_input_pipeline pipeline = ssc_blank_pipeline(SSC_MINDDATA);
    pipeline.device = set.device;
    pipeline.source = ssc_keep(reading->arena, set.paths[set.first]);
    pipeline.real_path = real_path(reading->arena, set.paths[set.first]);
    pipeline.notes.arena = reading->arena;
    SSC_TRY(read_parts(&set, &pipeline, error));
    report_missing(&set, &pipeline);

    reading->facts.input.format = ssc_input_frameworks[SSC_MINDDATA];
    *SSC_PUSH(reading->arena, reading->facts.input.pipelines) = pipeline;
    return SSC_OK;
}

static int sniff_minddata(const char *path, ssc_str head)
{
    return part_of(path, head) != PART_COUNT || is_summary(head) ? 70 : 0;
}

const ssc_reader ssc_minddata_reader = {sniff_minddata, read_minddata};
