/* System load and framework events: what there is of them, and the order of their analyses. */
#include "analysis/system/system.h"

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
        ssc_judge_initialization, ssc_judge_loader_processes,  ssc_list_subject_history,
    };
    const ssc_system_facts *facts = &analysis->job->facts.system;
    if (!facts->format || (facts->series.count == 0 && facts->events.count == 0))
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
