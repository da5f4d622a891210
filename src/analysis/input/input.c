/* Input pipelines: their findings, and the tables `input_pipelines` and `input_stages`. */
#include "analysis/input/input.h"

const ssc_threshold_entry ssc_input_thresholds[] = {
    {"cpu_high", 75, "percent of a core above which each worker of a MindData op is busy"},
    {"cpu_low", 20, "percent of a core below which it is idle"},
    {"device_starved", 60, "percent of the time that the queue before the device is empty"},
    {"leaf_queue_low", 50, "percent full below which a reader's queue is low"},
    {"slow_consumer", 50, "percentage points by which an op's queue is emptier than its input's"},
    {"input_queue_low", 10, "percent full below which an idle op's input starves it"},
    {"input_queue_gap", 50, "percentage points by which that input is emptier than its own queue"},
    {"host_queue_empty", 30, "percent of batches that find the host queue empty"},
    {0},
};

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
