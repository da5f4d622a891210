#include "analysis/input/input.h"
#include "command/command.h"
#include "io/folder.h"
#include "render/screens/screens.h"

#include <inttypes.h>

/* --minddata-summary. The keys, their order and -1 for unknown are MindSpore's, and numbers are
 * spelled as Python spells them. A summary is a list of values for each key, in either format. */

typedef struct {
    const char *key;
    bool is_text;
    SSC_VEC(const char *) values;
} row;

typedef struct {
    ssc_arena *arena;
    SSC_VEC(row) rows;
} summary;

/* ---- Values ---- */

static const char *integer(ssc_arena *arena, int64_t value)
{
    return ssc_format(arena, "%" PRId64, ssc_known_or(value, -1));
}

/* To three decimals, of which at least one is shown. */
static const char *real(ssc_arena *arena, double value)
{
    if (isnan(value))
        return "-1";
    double rounded = ssc_round_exactly(value, 1000), whole = floor(rounded);
    char *text = ssc_format(arena, "%.0f.%03.0f", whole, (rounded - whole) * 1000);
    for (char *last = text + strlen(text) - 1; last[0] == '0' && last[-1] != '.'; last--)
        *last = '\0';
    return text;
}

static const char *children_ids(ssc_arena *arena, const ssc_input_pipeline *pipeline,
                                const ssc_input_stage *stage)
{
    ssc_text ids = {.arena = arena};
    SSC_EACH(child, stage->children)
        ssc_text_printf(&ids, "%s%" PRId64, ids.count ? ", " : "", pipeline->stages.at[*child].id);
    return ssc_format(arena, "[%s]", ssc_text_string(&ids));
}

/* ---- Rows ---- */

static row *row_of(summary *all, const char *key, bool is_text)
{
    SSC_EACH(known, all->rows)
        if (strcmp(known->key, key) == 0)
            return known;
    *SSC_PUSH(all->arena, all->rows) = (row){.key = key, .is_text = is_text};
    return &SSC_LAST(all->rows);
}

static void add(summary *all, const char *key, const char *value)
{
    row *target = row_of(all, key, true);
    *SSC_PUSH(all->arena, target->values) = value;
}

static void add_stage(summary *all, const ssc_input_verdict *verdict, const ssc_input_stage *stage)
{
    ssc_arena *arena = all->arena;
    const ssc_input_stage *parent = ssc_parent_of(verdict->pipeline, stage);
    ssc_stage_figures its = ssc_figures_of(stage);
    add(all, "pipeline_ops", ssc_label_of(verdict, stage));
    add(all, "op_names", stage->name);
    add(all, "op_ids", integer(arena, stage->id));
    add(all, "num_workers", integer(arena, stage->workers));
    add(all, "queue_average_size", real(arena, its.queue_mean));
    add(all, "queue_utilization_pct", real(arena, its.full_pct));
    add(all, "queue_empty_freq_pct", real(arena, its.empty_pct));
    add(all, "children_ids", children_ids(arena, verdict->pipeline, stage));
    add(all, "parent_id", integer(arena, parent ? parent->id : SSC_UNKNOWN));
    add(all, "avg_cpu_pct", real(arena, its.cpu_pct));
    add(all, "avg_cpu_pct_per_worker", real(arena, its.worker_cpu_pct));
}

static void add_finding(summary *all, const ssc_finding *finding)
{
    const char *sentences = ssc_format(all->arena, "%s %s", finding->message, finding->advice);
    if (finding->id == SSC_CPU_HIGH || finding->id == SSC_CPU_LOW) {
        add(all, "cpu_analysis_details", sentences);
    } else if (finding->id == SSC_INPUT_BOTTLENECK) {
        add(all, "bottleneck_warning", finding->subject);
        add(all, "bottleneck_suggestion", sentences);
    } else if (finding->id != SSC_HOST_QUEUE_EMPTY) {
        add(all, "queue_analysis_details", sentences);
    }
}

/* The findings come in the order of their keys, which appear only if they have a value. */
static summary summarise(ssc_arena *arena, const ssc_input_verdict *verdict)
{
    static const char *const text_keys[] = {"pipeline_ops", "op_names"};
    static const char *const number_keys[] = {"op_ids",
                                              "num_workers",
                                              "queue_average_size",
                                              "queue_utilization_pct",
                                              "queue_empty_freq_pct",
                                              "children_ids",
                                              "parent_id",
                                              "avg_cpu_pct",
                                              "per_batch_time",
                                              "per_pipeline_time",
                                              "per_push_queue_time",
                                              "avg_cpu_pct_per_worker"};
    summary all = {.arena = arena};
    for (size_t i = 0; i < SSC_COUNT(text_keys); i++)
        row_of(&all, text_keys[i], true);
    for (size_t i = 0; i < SSC_COUNT(number_keys); i++)
        row_of(&all, number_keys[i], false);

    const ssc_input_pipeline *pipeline = verdict->pipeline;
    SSC_EACH(stage, pipeline->stages)
        add_stage(&all, verdict, stage);
    add(&all, "per_batch_time", real(arena, pipeline->batch_ms));
    add(&all, "per_pipeline_time", real(arena, pipeline->fetch_ms));
    add(&all, "per_push_queue_time", real(arena, pipeline->push_ms));
    SSC_EACH(finding, verdict->findings)
        add_finding(&all, finding);
    return all;
}

/* ---- Files ---- */

static void put_json(ssc_output *out, const summary *all)
{
    SSC_EACH(each, all->rows) {
        ssc_putf(out, "%s\"%s\": [", each == all->rows.at ? "{" : ", ", each->key);
        SSC_EACH(value, each->values) {
            ssc_put(out, value == each->values.at ? "" : ", ");
            if (each->is_text)
                ssc_text_add_json(&out->buffer, *value);
            else
                ssc_put(out, *value);
        }
        ssc_put(out, "]");
    }
    ssc_put(out, "}");
}

static void put_csv(ssc_output *out, const summary *all)
{
    SSC_EACH(each, all->rows) {
        ssc_put(out, each->key);
        SSC_EACH(value, each->values) {
            ssc_put(out, ",");
            if (each->is_text || **value == '[')
                ssc_put_csv_text(out, *value);
            else
                ssc_put(out, *value);
        }
        ssc_put(out, "\r\n");
    }
}

/* MindSpore's own summary is of the same kind, and cannot be told from ours. */
static bool starts_a_summary(ssc_str head)
{
    return ssc_str_starts(head, "{\"pipeline_ops\"") || ssc_str_starts(head, "pipeline_ops,");
}

static const ssc_file_kind summary_file = {"a summary of a MindData pipeline", starts_a_summary};

static ssc_status write_file(ssc_task *task, const char *path, const summary *all,
                             void (*put)(ssc_output *, const summary *), ssc_error *error)
{
    ssc_sink *sink;
    SSC_TRY(ssc_task_create(task, path, &summary_file, &sink, error));
    ssc_output out = {
        task->arena, {.arena = task->arena}, .write = ssc_sink_write, .context = sink};
    put(&out, all);
    ssc_flush(&out);
    return ssc_sink_close(sink, error);
}

static ssc_status check_devices(const ssc_input_verdicts *verdicts, ssc_error *error)
{
    if (verdicts->count == 0)
        return ssc_fail(error, SSC_EINPUT, "--minddata-summary: the profile has no MindData files");
    for (const ssc_input_verdict *each = verdicts->at; each < &SSC_LAST(*verdicts); each++)
        if (each[0].rank == each[1].rank)
            return ssc_fail(error, SSC_EUSAGE,
                            "--minddata-summary: %s and %s are both of device %" PRId64
                            "; summarise one folder at a time",
                            each[0].source, each[1].source, each->rank);
    return SSC_OK;
}

static ssc_status write_summaries(ssc_task *task, const char *folder, ssc_error *error)
{
    ssc_arena *arena = task->arena;
    ssc_input_verdicts verdicts = ssc_judge_sampled(task->result);
    SSC_TRY(check_devices(&verdicts, error));
    SSC_TRY(ssc_make_folders(arena, folder, error));
    SSC_EACH(verdict, verdicts) {
        summary all = summarise(arena, verdict);
        const char *stem =
            ssc_format(arena, "%s/minddata_pipeline_summary_%" PRId64, folder, verdict->rank);
        SSC_TRY(write_file(task, ssc_format(arena, "%s.json", stem), &all, put_json, error));
        SSC_TRY(write_file(task, ssc_format(arena, "%s.csv", stem), &all, put_csv, error));
    }
    return SSC_OK;
}

static ssc_status run_input(ssc_task *task, ssc_error *error)
{
    ssc_setting folder = ssc_asked(task, "minddata-summary");
    if (folder.value && !*folder.value)
        return ssc_reject(folder, "a folder", error);
    SSC_TRY(ssc_analyse_operands(task, error));
    return folder.value ? write_summaries(task, folder.value, error) : SSC_OK;
}

static const ssc_option options[] = {
    {"minddata-summary", "DIR", "write MindSpore's summary of each device there, as JSON and CSV",
     SSC_OPTIONAL},
    {0},
};

const ssc_command ssc_input_command = {
    .name = "input",
    .operands = "PATH...",
    .purpose = "the stages of the input pipeline, its bottleneck, and what to change",
    .examples = "stepscope input traces/\n"
                "stepscope input profiler/ --minddata-summary summaries/\n"
                "stepscope input traces/ --fail-on input_bottleneck\n",
    .options = options,
    .reads_profiles = true,
    .contents = {.shown = {"input_stages", "input_pipelines"},
                 .put_text = ssc_put_input,
                 .say_no_findings = ssc_say_nothing_found},
    .run = run_input,
};
