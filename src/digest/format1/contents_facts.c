#include "digest/format1/contents.h"

#include <math.h>

_Static_assert(SSC_MEASURE_COUNT == 10 && SSC_EVENT_LOADER_NEXT == 4 && SSC_STAGE_SINK == 5 &&
                   SSC_TELLS_RECLAIM == 7 && SSC_METRIC_BYTES == 3,
               "stored digests count on these");

#define MOST_COUNTED (INT64_C(1) << 48)

static void code_measure(ssc_codec *codec, double *value)
{
    SSC_CODE_MAYBE_REAL(codec, *value, -INFINITY, INFINITY);
    *value = isfinite(*value) ? *value : NAN;
}

void ssc_code_notes(ssc_codec *codec, ssc_notes *notes)
{
    if (codec->is_reading)
        notes->arena = codec->arena;
    ssc_code_maybe_text(codec, &notes->source);
    SSC_CODE_EACH(codec, ssc_diagnostic, entry, notes->entries) {
        SSC_CODE(codec, entry->level, SSC_NOTE, SSC_WARNING);
        ssc_code_text(codec, &entry->id);
        ssc_code_maybe_text(codec, &entry->source);
        SSC_CODE_COUNT(codec, entry->count);
        ssc_code_text(codec, &entry->message);
    }
}

/* ---- Input pipelines ---- */

static void code_stage(ssc_codec *codec, size_t stage_count, ssc_input_stage *stage)
{
    ssc_code_text(codec, &stage->name);
    SSC_CODE_ANY(codec, stage->id);
    SSC_CODE(codec, stage->kind, SSC_STAGE_OTHER, SSC_STAGE_SINK);
    SSC_CODE_LINK(codec, stage->parent, stage_count);
    SSC_CODE_EACH(codec, uint32_t, child, stage->children)
        SSC_CODE_INDEX(codec, *child, stage_count);
    SSC_CODE_MAYBE(codec, stage->workers, 0, INT64_MAX);
    SSC_CODE_MAYBE(codec, stage->queue_capacity, 0, INT64_MAX);
    code_measure(codec, &stage->queue_mean);
    code_measure(codec, &stage->queue_empty_pct);
    code_measure(codec, &stage->cpu_pct);
    SSC_CODE_FLAG(codec, stage->works_ahead);
    SSC_CODE_FLAG(codec, stage->is_autotuned);
    SSC_CODE_MAYBE(codec, stage->calls, 0, MOST_COUNTED);
    SSC_CODE_MAYBE(codec, stage->busy_ns, 0, INT64_MAX);
    SSC_CODE_MAYBE(codec, stage->wait_ns, 0, INT64_MAX);
}

/* Going down from the roots must reach every stage once, from its own parent. */
static bool is_forest(ssc_arena *scratch, const ssc_input_pipeline *pipeline)
{
    bool *is_reached = SSC_NEW(scratch, bool, pipeline->stages.count);
    SSC_VEC(uint32_t) reached = {0};
    for (uint32_t i = 0; i < pipeline->stages.count; i++)
        if (pipeline->stages.at[i].parent == SSC_NONE)
            *SSC_PUSH(scratch, reached) = i;
    for (size_t next = 0; next < reached.count; next++) {
        SSC_EACH(child, pipeline->stages.at[reached.at[next]].children) {
            if (is_reached[*child] || pipeline->stages.at[*child].parent != reached.at[next])
                return false;
            is_reached[*child] = true;
            *SSC_PUSH(scratch, reached) = *child;
        }
    }
    return reached.count == pipeline->stages.count && reached.count <= SSC_MOST_STAGES;
}

static bool is_fully_traced(const ssc_input_pipeline *pipeline)
{
    SSC_EACH(stage, pipeline->stages)
        if (stage->calls == SSC_UNKNOWN || stage->busy_ns == SSC_UNKNOWN ||
            stage->wait_ns == SSC_UNKNOWN)
            return false;
    return pipeline->stages.count && pipeline->batch_count != SSC_UNKNOWN &&
           pipeline->wait_ns != SSC_UNKNOWN;
}

static void code_pipeline(ssc_codec *codec, ssc_input_pipeline *pipeline)
{
    if (codec->is_reading)
        *pipeline = ssc_blank_pipeline(SSC_MINDDATA);
    SSC_CODE(codec, pipeline->framework, SSC_MINDDATA, SSC_DATA_LOADER);
    SSC_CODE_EACH(codec, ssc_input_stage, stage, pipeline->stages)
        code_stage(codec, pipeline->stages.count, stage);
    if (!codec->fault)
        ssc_code_require(codec, is_forest(codec->scratch, pipeline), "a pipeline is no tree");
    SSC_CODE_MAYBE(codec, pipeline->batch_count, 0, MOST_COUNTED);
    if (!ssc_input_is_sampled(pipeline)) {
        SSC_CODE_COUNT(codec, pipeline->wait_ns);
        ssc_code_require(codec, is_fully_traced(pipeline), "a traced stage has no times");
        return;
    }
    SSC_CODE_INDEX(codec, pipeline->device, SSC_MOST_RANKS);
    ssc_code_text(codec, &pipeline->source);
    ssc_code_path(codec, &pipeline->real_path);
    ssc_code_notes(codec, &pipeline->notes);
    code_measure(codec, &pipeline->batch_ms);
    code_measure(codec, &pipeline->fetch_ms);
    code_measure(codec, &pipeline->push_ms);
    code_measure(codec, &pipeline->host_queue_empty_pct);
}

void ssc_code_input(ssc_codec *codec, ssc_input_facts *input)
{
    ssc_code_maybe_text(codec, &input->format);
    if (!input->format)
        return;
    SSC_CODE_EACH(codec, ssc_input_pipeline, pipeline, input->pipelines)
        code_pipeline(codec, pipeline);
}

/* ---- System load and framework events ---- */

static void code_piece(ssc_codec *codec, ssc_load_piece *piece)
{
    ssc_gauge *gauge = &piece->gauge;
    ssc_code_text(codec, &gauge->node);
    ssc_code_maybe_text(codec, &gauge->type);
    ssc_code_maybe_text(codec, &gauge->dimension);
    ssc_code_maybe_text(codec, &gauge->name);
    SSC_CODE_INDEX(codec, gauge->measure, SSC_MEASURE_COUNT);
    SSC_CODE_FLAG(codec, gauge->is_pooled);
    ssc_code_text(codec, &piece->source);
    piece->time = SSC_NO_TIME;
    SSC_CODE_EACH(codec, ssc_load_sample, sample, *piece) {
        ssc_code_instant(codec, &sample->time_ns);
        code_measure(codec, &sample->value);
        ssc_code_require(codec, isfinite(sample->value), "a sample has no value");
        piece->time = ssc_hull(piece->time, (ssc_interval){sample->time_ns, sample->time_ns});
    }
    ssc_code_require(codec, piece->count > 0, "a gauge has no samples");
}

static void code_event(ssc_codec *codec, size_t name_count, ssc_framework_event *event)
{
    ssc_code_interval(codec, &event->time);
    SSC_CODE_ANY(codec, event->number);
    SSC_CODE_ANY(codec, event->track);
    SSC_CODE(codec, event->edge, SSC_WHOLE_EVENT, SSC_EVENT_ENDS);
    SSC_CODE_LINK(codec, event->name, name_count);
    ssc_code_require(codec, event->name != SSC_NONE || event->edge == SSC_EVENT_ENDS,
                     "a name is missing");
    SSC_CODE_INDEX(codec, event->category, name_count);
    SSC_CODE(codec, event->role, SSC_EVENT_OTHER, SSC_EVENT_LOADER_NEXT);
    SSC_CODE_INDEX(codec, event->phase, SSC_PHASE_COUNT);
    ssc_code_require(codec, event->role != SSC_EVENT_STEP || event->phase != SSC_PHASE_UNSTATED,
                     "a step has no phase");
    event->step = SSC_NONE;
    /* Any end may turn out to close a loader's event. */
    if (event->role < SSC_EVENT_LOADER_START && event->edge != SSC_EVENT_ENDS)
        return;
    ssc_loader_details *loader = SSC_CODE_ONE(codec, ssc_loader_details, event->loader);
    SSC_CODE_ANY(codec, loader->process_id);
    SSC_CODE_ANY(codec, loader->worker_id);
    SSC_CODE_ANY(codec, loader->worker_count);
    SSC_CODE_ANY(codec, loader->pins_memory);
    event->loader = loader;
}

static void code_log(ssc_codec *codec, ssc_event_log *log)
{
    ssc_code_text(codec, &log->worker.name);
    ssc_code_maybe_text(codec, &log->worker.host);
    SSC_CODE_ANY(codec, log->worker.number);
    ssc_code_text(codec, &log->worker.source);
    ssc_code_text(codec, &log->writer);
    if (codec->is_reading)
        log->names.arena = ssc_arena_child(codec->arena);
    size_t name_count = ssc_code_length(codec, log->names.entries.count);
    for (ssc_name name = 0; name < name_count; name++) {
        const char *text = codec->is_reading ? NULL : ssc_name_text(&log->names, name);
        ssc_code_text(codec, &text);
        /* Keys that differ may have one text, so each is added whether or not it is new. */
        if (codec->is_reading)
            *SSC_PUSH(log->names.arena, log->names.entries) = (ssc_name_entry){.text = text};
    }
    SSC_CODE_EACH(codec, ssc_framework_event, event, log->events)
        code_event(codec, name_count, event);
}

static void code_system(ssc_codec *codec, ssc_system_facts *system)
{
    ssc_code_maybe_text(codec, &system->format);
    if (!system->format)
        return;
    SSC_CODE_EACH(codec, ssc_load_piece, piece, system->pieces)
        code_piece(codec, piece);
    SSC_CODE_EACH(codec, ssc_event_log, log, system->logs)
        code_log(codec, log);
}

/* ---- Runtime metrics ---- */

static void code_metric(ssc_codec *codec, ssc_metric *metric)
{
    ssc_code_text(codec, &metric->name);
    SSC_CODE(codec, metric->role, SSC_TELLS_NOTHING, SSC_TELLS_RECLAIM);
    SSC_CODE(codec, metric->unit, SSC_METRIC_UNIT_UNKNOWN, SSC_METRIC_BYTES);
    SSC_CODE(codec, metric->percentile_count, 0, INT32_MAX);
    double *const values[] = {&metric->samples,       &metric->total, &metric->total_per_s,
                              &metric->samples_per_s, &metric->mean,  &metric->deviation,
                              &metric->most};
    for (size_t i = 0; i < SSC_COUNT(values); i++)
        code_measure(codec, values[i]);
}

static void code_vitals(ssc_codec *codec, ssc_vitals *vitals)
{
    double *const values[] = {
        &vitals->compiles,          &vitals->compile_ns, &vitals->executions,
        &vitals->execute_ns,        &vitals->fetches,    &vitals->fetch_ns,
        &vitals->fallbacks,         &vitals->reclaims,   &vitals->longest_compile_ns,
        &vitals->longest_execute_ns};
    for (size_t i = 0; i < SSC_COUNT(values); i++)
        code_measure(codec, values[i]);
}

static void code_report(ssc_codec *codec, ssc_metric_report *report)
{
    SSC_CODE_MAYBE(codec, report->step, 0, INT64_MAX);
    code_measure(codec, &report->steps);
    code_vitals(codec, &report->vitals);
    SSC_CODE_FLAG(codec, report->is_cut);
    SSC_CODE_FLAG(codec, report->is_thinned);
    size_t point_count = 0;
    SSC_CODE_EACH(codec, ssc_metric, metric, report->metrics) {
        code_metric(codec, metric);
        point_count += metric->percentile_count;
    }
    SSC_CODE_EACH(codec, ssc_metric_point, point, report->percentiles) {
        code_measure(codec, &point->percentile);
        ssc_code_require(codec, isfinite(point->percentile), "a percentile has no number");
        code_measure(codec, &point->value);
    }
    ssc_code_require(codec, point_count == report->percentiles.count, "percentiles are missing");
    SSC_CODE_EACH(codec, ssc_counter, counter, report->counters) {
        ssc_code_text(codec, &counter->name);
        SSC_CODE(codec, counter->role, SSC_TELLS_NOTHING, SSC_TELLS_RECLAIM);
        SSC_CODE_ANY(codec, counter->value);
    }
}

static void code_metrics(ssc_codec *codec, ssc_metrics_facts *metrics)
{
    ssc_code_maybe_text(codec, &metrics->format);
    if (!metrics->format)
        return;
    SSC_CODE_EACH(codec, ssc_metric_series, series, metrics->series) {
        ssc_code_text(codec, &series->path);
        ssc_code_maybe_text(codec, &series->worker);
        SSC_CODE_MAYBE(codec, series->rank, 0, INT64_MAX);
        SSC_CODE_FLAG(codec, series->is_local);
        SSC_CODE_FLAG(codec, series->is_server);
        SSC_CODE_EACH(codec, ssc_metric_report, report, series->reports)
            code_report(codec, report);
        ssc_code_require(codec, series->reports.count > 0, "a worker has no reports");
    }
}

void ssc_code_facts(ssc_codec *codec, ssc_facts *facts)
{
    ssc_code_input(codec, &facts->input);
    code_system(codec, &facts->system);
    code_metrics(codec, &facts->metrics);
}
