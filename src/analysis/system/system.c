/* System load and framework events: what there is of them, and the order of their analyses. */
#include "analysis/system/system.h"

const ssc_threshold_entry ssc_system_thresholds[] = {
    {"patience", 1000, "samples of a GPU, or snapshots of a node, that a rule on load must exceed"},
    {"window", 500, "the latest samples, by which low_gpu_utilization and batch_size judge"},
    {"low_gpu_utilization", 70, "a GPU's 95th percentile of use, in percent"},
    {"gpu_dips", 10, "the 5th percentile of use of a GPU that is otherwise busy, in percent"},
    {"small_batch_cpu", 70, "for batch_size, the 95th percentile of the cores' use, in percent"},
    {"small_batch_gpu", 70, "the same for the GPU"},
    {"small_batch_gpu_memory", 70, "the same for its memory"},
    {"cpu_bottleneck", 0.5, "share of a node's snapshots with an idle GPU and a busy core"},
    {"io_bottleneck", 0.5, "share of them with an idle GPU and a core that waits for I/O"},
    {"idle_gpu", 10, "use under which a GPU is idle, in percent"},
    {"busy_core", 90, "use over which a core is busy, in percent"},
    {"waiting_core", 50, "I/O wait over which a core waits, in percent"},
    {"gpu_memory_increase", 5, "points by which the moving mean of GPU memory rises in one sample"},
    {"gpu_memory_window", 10, "samples in that mean"},
    {"load_balancing", 0.2, "distance between two GPUs' histograms of use"},
    {"step_outlier", 3, "standard deviations over the mean that make a step an outlier"},
    {"step_outlier_count", 10, "outliers that one worker may have in one phase"},
    {"step_outlier_steps", 100, "steps that a phase must exceed to be judged"},
    {"max_initialization_time", 20, "minutes from the first sample to the first step"},
    {"dataloader_min", 0.7, "fewest data-loader processes for each core of a node"},
    {"dataloader_max", 2, "the most"},
    {0},
};

ssc_series_range ssc_series_measuring(const ssc_series_range *node, ssc_load_measure measure)
{
    ssc_series_range range = {node->at, 0};
    const ssc_load_series *end = node->at + node->count;
    while (range.at < end && range.at->gauge->measure != measure)
        range.at++;
    while (range.at + range.count < end && range.at[range.count].gauge->measure == measure)
        range.count++;
    return range;
}

int64_t ssc_count_devices(const ssc_series_range *node, ssc_load_measure measure)
{
    ssc_series_range devices = ssc_series_measuring(node, measure);
    return devices.count && !devices.at->gauge->name ? SSC_UNKNOWN : (int64_t)devices.count;
}

const char *ssc_say_device(const ssc_system *system, const ssc_load_series *series)
{
    const ssc_gauge *gauge = series->gauge;
    return ssc_format(system->analysis->arena, "%s/%s", gauge->node,
                      gauge->name ? gauge->name : gauge->type);
}

static int64_t count_on_all_nodes(const ssc_system_facts *facts, ssc_load_measure measure)
{
    int64_t sum = 0;
    SSC_EACH(node, facts->nodes) {
        int64_t count = ssc_count_devices(node, measure);
        if (count == SSC_UNKNOWN)
            return SSC_UNKNOWN;
        sum += count;
    }
    return sum ? sum : SSC_UNKNOWN;
}

static void describe_records(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    int64_t sample_count = 0, outside_count = 0;
    SSC_EACH(series, facts->series)
        sample_count += (int64_t)series->sample_count;
    SSC_EACH(event, facts->events)
        outside_count += event->step == SSC_NONE;
    SSC_ADD(system->analysis->tables, system_run, .nodes = (int64_t)facts->nodes.count,
            .cores = count_on_all_nodes(facts, SSC_MEASURE_CPU),
            .gpus = count_on_all_nodes(facts, SSC_MEASURE_GPU), .samples = sample_count,
            .workers = (int64_t)facts->workers.count, .events = (int64_t)facts->events.count,
            .events_outside_steps = outside_count, .origin_unix_ns = system->origin_ns);
}

void ssc_analyse_system(ssc_analysis *analysis)
{
    static void (*const analyses[])(ssc_system *) = {
        describe_records,         ssc_find_job_phases,         ssc_summarise_load,
        ssc_list_load_history,    ssc_add_up_framework_events, ssc_summarise_loader_events,
        ssc_judge_load,           ssc_judge_load_balance,      ssc_judge_step_outliers,
        ssc_judge_initialization, ssc_judge_loader_processes,
    };
    const ssc_system_facts *facts = &analysis->job->facts.system;
    if (!facts->format)
        return;
    ssc_system system = {.analysis = analysis,
                         .facts = facts,
                         .scratch = ssc_arena_child(analysis->arena),
                         .origin_ns = facts->series.count ? facts->sampled.start_ns
                                                          : facts->events.at[0].time.start_ns};
    for (size_t i = 0; i < SSC_COUNT(analyses); i++)
        analyses[i](&system);
    ssc_arena_free(system.scratch);
    /* Events that state their step have statistics even where no step was recorded. */
    if (analysis->job->ranks.count == 0)
        ssc_summarise_steps(analysis);
}
