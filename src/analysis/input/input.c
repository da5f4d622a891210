/* Input pipelines: their findings, and the tables `input_pipelines` and `input_stages`. */
#include "analysis/input/input.h"

#include <inttypes.h>

typedef struct {
    ssc_tables *tables;
    const ssc_input_verdict *verdict;
} listing;

static void list_stage(const listing *list, const ssc_input_stage *stage, int64_t depth)
{
    const ssc_input_pipeline *pipeline = list->verdict->pipeline;
    const ssc_input_stage *parent = ssc_parent_of(pipeline, stage);
    ssc_stage_figures its = ssc_figures_of(stage);
    SSC_ADD(list->tables, input_stages, .pipeline = (int64_t)list->tables->input_pipelines.count,
            .rank = list->verdict->rank, .id = stage->id,
            .parent_id = parent ? parent->id : SSC_UNKNOWN, .depth = depth, .name = stage->name,
            .label = ssc_label_of(list->verdict, stage), .num_workers = stage->workers,
            .queue_capacity = stage->queue_capacity, .queue_average_size = its.queue_mean,
            .queue_utilization_pct = its.full_pct, .queue_empty_freq_pct = its.empty_pct,
            .avg_cpu_pct = its.cpu_pct, .avg_cpu_pct_per_worker = its.worker_cpu_pct,
            .calls = stage->calls, .busy_ns = stage->busy_ns, .wait_ns = stage->wait_ns);
    SSC_EACH(child, stage->children)
        list_stage(list, &pipeline->stages.at[*child], depth + 1);
}

static void list_pipeline(const listing *list)
{
    const ssc_input_verdict *verdict = list->verdict;
    const ssc_input_pipeline *pipeline = verdict->pipeline;
    SSC_EACH(stage, pipeline->stages)
        if (stage->parent == SSC_NONE)
            list_stage(list, stage, 0);
    double wait_ns = ssc_input_is_sampled(pipeline) ? pipeline->fetch_ms * SSC_MS
                     : pipeline->batch_count
                         ? (double)pipeline->wait_ns / (double)pipeline->batch_count
                         : NAN;
    SSC_ADD(list->tables, input_pipelines, .pipeline = (int64_t)list->tables->input_pipelines.count,
            .rank = verdict->rank, .framework = ssc_input_frameworks[pipeline->framework],
            .bottleneck = ssc_label_of(verdict, verdict->bottleneck), .cause = verdict->cause,
            .slow_stage = ssc_label_of(verdict, verdict->slow_stage),
            .batches = pipeline->batch_count, .batch_ns = ssc_rounded(pipeline->batch_ms * SSC_MS),
            .wait_ns = ssc_rounded(wait_ns), .push_ns = ssc_rounded(pipeline->push_ms * SSC_MS),
            .host_queue_empty_pct = ssc_round_exactly(pipeline->host_queue_empty_pct, 100),
            .source = verdict->source);
}

static void publish(ssc_analysis *analysis, const ssc_input_verdict *verdict)
{
    SSC_EACH(entry, verdict->pipeline->notes.entries)
        *SSC_PUSH(analysis->arena, analysis->job->notes.entries) = *entry;
    SSC_EACH(finding, verdict->findings) {
        *SSC_PUSH(analysis->arena, analysis->findings) = *finding;
        SSC_LAST(analysis->findings).sequence = analysis->findings.count;
    }
}

void ssc_analyse_input(ssc_analysis *analysis)
{
    ssc_input_verdicts verdicts = ssc_judge_sampled(analysis);
    ssc_judge_traced(analysis, &verdicts);
    SSC_EACH(verdict, verdicts) {
        publish(analysis, verdict);
        list_pipeline(&(listing){analysis->tables, verdict});
    }
}

/* What is said of a stage, whichever rule is speaking. */

double ssc_round_exactly(double value, double scale)
{
    double scaled = value * scale, lost = fma(value, scale, -scaled);
    bool only_looks_a_tie = scaled - floor(scaled) == 0.5 && lost != 0;
    return (only_looks_a_tie ? floor(scaled) + (lost > 0) : nearbyint(scaled)) / scale;
}

/* Each figure comes from rounded ones, as in MindSpore's summary, which people compare with. */
ssc_stage_figures ssc_figures_of(const ssc_input_stage *stage)
{
    double queue_mean = ssc_round_exactly(stage->queue_mean, 100);
    double cpu_pct = ssc_round_exactly(stage->cpu_pct, 100);
    double capacity = stage->queue_capacity > 0 ? (double)stage->queue_capacity : NAN;
    double workers = stage->workers > 0 ? (double)stage->workers : NAN;
    return (ssc_stage_figures){.queue_mean = queue_mean,
                               .full_pct = ssc_round_exactly(100 * queue_mean / capacity, 100),
                               .empty_pct = ssc_round_exactly(stage->queue_empty_pct, 100),
                               .cpu_pct = cpu_pct,
                               .worker_cpu_pct = ssc_round_exactly(cpu_pct / workers, 100)};
}

bool ssc_overlaps_training(const ssc_input_pipeline *pipeline, const ssc_input_stage *stage)
{
    while (stage && !stage->works_ahead)
        stage = ssc_parent_of(pipeline, stage);
    return stage != NULL;
}

const ssc_input_stage *ssc_interleave_around(const ssc_input_pipeline *pipeline,
                                             const ssc_input_stage *stage)
{
    while (stage && stage->kind != SSC_STAGE_INTERLEAVE)
        stage = ssc_parent_of(pipeline, stage);
    return stage;
}

static bool needs_id(const ssc_input_pipeline *pipeline, const ssc_input_stage *stage)
{
    if (stage->id == SSC_UNKNOWN)
        return false;
    if (ssc_input_is_sampled(pipeline))
        return true;
    SSC_EACH(other, pipeline->stages)
        if (other != stage && strcmp(other->name, stage->name) == 0)
            return true;
    return false;
}

ssc_input_verdict ssc_begin_verdict(ssc_arena *arena, const ssc_input_pipeline *pipeline,
                                    int64_t rank, const char *source)
{
    const char **labels = SSC_NEW(arena, const char *, pipeline->stages.count);
    SSC_EACH(stage, pipeline->stages)
        labels[stage - pipeline->stages.at] =
            needs_id(pipeline, stage)
                ? ssc_format(arena, "%s(id=%" PRId64 ")", stage->name, stage->id)
                : stage->name;
    return (ssc_input_verdict){
        .pipeline = pipeline, .rank = rank, .source = source, .labels = labels};
}
