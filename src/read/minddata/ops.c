/* MindData's two JSON files: the ops with their queues, and the CPU that each op used. */
#include "base/names.h"
#include "base/number.h"
#include "base/stats.h"
#include "io/json/document.h"
#include "io/source.h"
#include "read/minddata/minddata.h"

#include <inttypes.h>

/* ---- JSON ---- */

enum { LARGEST_BYTES = 256 << 20 };

/* Stops once it is past the limit. */
static ssc_str whole_text(const ssc_minddata_file *file)
{
    ssc_text text = {.arena = file->scratch};
    int64_t number = 1;
    for (ssc_str line; text.count <= LARGEST_BYTES && (line = ssc_lines_next(file->lines)).at;
         number = file->lines->number) {
        if (file->lines->number > number)
            ssc_text_add(&text, ssc_str_of("\n"));
        ssc_text_add(&text, line);
    }
    return (ssc_str){ssc_text_string(&text), text.count};
}

/* Both files keep what matters in a list `op_info`. */
static ssc_status parse(const ssc_minddata_file *file, const json_t **ops, ssc_error *error)
{
    ssc_str text = whole_text(file);
    if (text.size > LARGEST_BYTES)
        return ssc_fail_too_large(error, file->path, LARGEST_BYTES);
    json_t *document;
    /* The writer's counters are unsigned, and may not fit an integer. */
    SSC_TRY(ssc_parse_document(file->scratch, file->path, text, JSON_DECODE_INT_AS_REAL, &document,
                               error));
    *ops = json_object_get(document, "op_info");
    if (json_array_size(*ops) == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: line 1: no op is listed under \"op_info\"",
                        file->path);
    if (json_array_size(*ops) > SSC_MOST_STAGES)
        return ssc_fail(error, SSC_EINPUT, "%s: line 1: more ops are listed than the limit of %d",
                        file->path, SSC_MOST_STAGES);
    return SSC_OK;
}

/* All of MindData's figures are counts, which an editor may have quoted. NAN for anything else. */
static double amount(const json_t *value)
{
    double number = json_is_number(value) ? json_number_value(value) : NAN;
    if (json_is_string(value))
        number = (double)ssc_parse_scaled(ssc_str_of(json_string_value(value)), 3) / 1000;
    return number >= 0 && number < 1e15 ? number : NAN;
}

static int64_t whole_amount(const json_t *value)
{
    double number = amount(value);
    return number == floor(number) ? (int64_t)number : SSC_UNKNOWN;
}

static int64_t id_of(const json_t *op)
{
    return whole_amount(json_object_get(op, "op_id"));
}

static bool is_usable(const ssc_minddata_file *file, const ssc_input_stage *stage, double sample)
{
    ssc_warn(&file->pipeline->notes, "value_dropped", isnan(sample) != 0,
             "samples that are not counts were left out (first: of op %" PRId64 ")", stage->id);
    return !isnan(sample);
}

/* ---- Ops ---- */

static int compare_ids(const void *a, const void *b)
{
    return SSC_COMPARE(((const ssc_input_stage *)a)->id, ((const ssc_input_stage *)b)->id);
}

static ssc_map index_by_id(const ssc_minddata_file *file)
{
    ssc_map index_of_id = {.arena = file->scratch};
    for (uint32_t i = 0; i < file->pipeline->stages.count; i++)
        *ssc_map_at(&index_of_id, file->pipeline->stages.at[i].id) = i;
    return index_of_id;
}

static ssc_stage_kind kind_of(const char *name)
{
    static const char *const relays[] = {"Barrier", "Concat", "EpochCtrl", "Rename", "Repeat",
                                         "Shuffle", "Skip",   "Take",      "Zip"};
    static const char *const sinks[] = {"DeviceQueue", "DataQueue"};
    return ssc_word_index(name, relays, SSC_COUNT(relays)) >= 0 ? SSC_STAGE_RELAY
           : ssc_word_index(name, sinks, SSC_COUNT(sinks)) >= 0 ? SSC_STAGE_SINK
           : strcmp(name, "Batch") == 0                         ? SSC_STAGE_BATCH
           : strcmp(name, "Map") == 0                           ? SSC_STAGE_MAP
                                                                : SSC_STAGE_OTHER;
}

/* An op whose type is not given is just "Op". */
static ssc_input_stage begin_stage(const ssc_minddata_file *file, const json_t *op)
{
    const char *type = json_string_value(json_object_get(op, "op_type"));
    ssc_str name = ssc_str_of(type && *type ? type : "Op");
    if (name.size > 2 && strcmp(name.at + name.size - 2, "Op") == 0)
        name.size -= 2;
    const char *kept = ssc_copy_text(file->arena, name);
    return ssc_blank_stage(kept, id_of(op), kind_of(kept));
}

static void read_queue(const ssc_minddata_file *file, const json_t *queue, ssc_input_stage *stage)
{
    const json_t *sizes = json_object_get(queue, "size");
    double count = 0, sum = 0, empty_count = 0;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        double size = amount(json_array_get(sizes, i));
        if (is_usable(file, stage, size)) {
            count++;
            sum += size;
            empty_count += size == 0;
        }
    }
    stage->queue_capacity = whole_amount(json_object_get(queue, "length"));
    stage->queue_mean = count > 0 ? sum / count : NAN;
    stage->queue_empty_pct = count > 0 ? 100 * empty_count / count : NAN;
}

static ssc_status list_stages(const ssc_minddata_file *file, const json_t *ops, ssc_error *error)
{
    ssc_map seen = {.arena = file->scratch};
    for (uint32_t i = 0; i < json_array_size(ops); i++) {
        const json_t *op = json_array_get(ops, i);
        ssc_input_stage stage = begin_stage(file, op);
        if (stage.id == SSC_UNKNOWN || ssc_map_find(&seen, stage.id))
            return ssc_fail(error, SSC_EINPUT, "%s: entry %u of \"op_info\": its op_id is %s",
                            file->path, i + 1,
                            stage.id == SSC_UNKNOWN ? "missing or not a count" : "an earlier op's");
        ssc_map_at(&seen, stage.id);
        stage.workers = whole_amount(json_object_get(op, "num_workers"));
        read_queue(file, json_object_get(json_object_get(op, "metrics"), "output_queue"), &stage);
        *SSC_PUSH(file->arena, file->pipeline->stages) = stage;
    }
    SSC_SORT(file->pipeline->stages, compare_ids);
    return SSC_OK;
}

static uint32_t root_above(const ssc_input_pipeline *pipeline, uint32_t stage)
{
    while (pipeline->stages.at[stage].parent != SSC_NONE)
        stage = pipeline->stages.at[stage].parent;
    return stage;
}

/* Why a link to `child`, from the tree of `root`, would not leave a tree; or NULL. */
static const char *fault_of_link(const ssc_input_pipeline *pipeline, uint32_t root, uint32_t child)
{
    if (child == SSC_NONE)
        return "is not in the file";
    if (pipeline->stages.at[child].parent != SSC_NONE)
        return "already feeds an op";
    return root == child ? "is fed by it, which would make a cycle" : NULL;
}

static void link_children(const ssc_minddata_file *file, const ssc_map *index_of_id,
                          const json_t *op)
{
    const json_t *children = json_object_get(op, "children");
    uint32_t parent = ssc_map_get(index_of_id, id_of(op));
    uint32_t root = root_above(file->pipeline, parent);
    for (size_t i = 0; i < json_array_size(children); i++) {
        uint32_t child = ssc_map_get(index_of_id, whole_amount(json_array_get(children, i)));
        const char *fault = child == parent ? "is that op itself, which would make a cycle"
                                            : fault_of_link(file->pipeline, root, child);
        if (fault)
            ssc_warn(
                &file->pipeline->notes, "input_link_dropped", 1,
                "links between ops were left out (first: entry %zu of the children of op %" PRId64
                " %s)",
                i + 1, id_of(op), fault);
        else
            ssc_link_stages(file->arena, file->pipeline, parent, child);
    }
}

ssc_status ssc_minddata_ops(const ssc_minddata_file *file, ssc_error *error)
{
    const json_t *ops = NULL;
    SSC_TRY(parse(file, &ops, error));
    SSC_TRY(list_stages(file, ops, error));
    ssc_map index_of_id = index_by_id(file);
    for (size_t i = 0; i < json_array_size(ops); i++)
        link_children(file, &index_of_id, json_array_get(ops, i));
    return SSC_OK;
}

/* ---- CPU ---- */

static void read_cpu(const ssc_minddata_file *file, const json_t *metrics, ssc_input_stage *stage)
{
    const json_t *user = json_object_get(metrics, "user_utilization");
    const json_t *system = json_object_get(metrics, "sys_utilization");
    double count = 0, sum_pct = 0;
    for (size_t i = 0; i < json_array_size(user) && i < json_array_size(system); i++) {
        double sample_pct = amount(json_array_get(user, i)) + amount(json_array_get(system, i));
        if (is_usable(file, stage, sample_pct)) {
            count++;
            sum_pct += sample_pct;
        }
    }
    stage->cpu_pct = count > 0 ? sum_pct / count : NAN;
}

/* Without the file of ops, their ids are all that is known of them. */
static void list_bare_stages(const ssc_minddata_file *file, const json_t *ops)
{
    ssc_map seen = {.arena = file->scratch};
    ssc_map_at(&seen, SSC_UNKNOWN);
    for (size_t i = 0; i < json_array_size(ops); i++) {
        ssc_input_stage stage = begin_stage(file, json_array_get(ops, i));
        if (!ssc_map_find(&seen, stage.id))
            *SSC_PUSH(file->arena, file->pipeline->stages) = stage;
        ssc_map_at(&seen, stage.id);
    }
    SSC_SORT(file->pipeline->stages, compare_ids);
}

ssc_status ssc_minddata_cpu(const ssc_minddata_file *file, ssc_error *error)
{
    const json_t *ops = NULL;
    SSC_TRY(parse(file, &ops, error));
    if (file->pipeline->stages.count == 0)
        list_bare_stages(file, ops);
    ssc_map index_of_id = index_by_id(file);
    for (size_t i = 0; i < json_array_size(ops); i++) {
        const json_t *op = json_array_get(ops, i);
        uint32_t index = ssc_map_get(&index_of_id, id_of(op));
        if (index != SSC_NONE)
            read_cpu(file, json_object_get(op, "metrics"), &file->pipeline->stages.at[index]);
    }
    SSC_EACH(stage, file->pipeline->stages)
        ssc_note(&file->pipeline->notes, "input_cpu_missing",
                 isnan(stage->cpu_pct) && stage->kind != SSC_STAGE_RELAY,
                 "ops without CPU samples cannot be the bottleneck (first: op %" PRId64 ")",
                 stage->id);
    return SSC_OK;
}
