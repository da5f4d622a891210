#include "analysis/chart/chart.h"

/* In order: a later analysis may use, and must not repeat, what an earlier one found. */
static void (*const of_ranks[])(ssc_analysis *) = {
    ssc_average_steps,   ssc_list_ranks,         ssc_list_steps,       ssc_summarise_steps,
    ssc_list_kernels,    ssc_list_call_paths,    ssc_list_idle_causes, ssc_list_collectives,
    ssc_list_waits,      ssc_find_input_bound,   ssc_compare_peers,    ssc_warn_of_unseen_waits,
    ssc_find_culprits,   ssc_find_uneven_data,   ssc_report_culprits,  ssc_find_stage_imbalance,
    ssc_find_slow_links, ssc_find_random_pauses, ssc_measure_pipeline, ssc_find_launch_bound,
    ssc_find_copy_bound, ssc_find_exposed_comm,  ssc_list_rank_times,  ssc_replay_steps,
    ssc_chart_ranks,
};

/* These need no ranks. */
static void (*const of_facts[])(ssc_analysis *) = {ssc_describe_run, ssc_analyse_input,
                                                   ssc_analyse_system, ssc_analyse_metrics};

static bool goes_on(const ssc_analysis *analysis)
{
    const atomic_bool *is_interrupted = analysis->job->settings->is_interrupted;
    return !is_interrupted || !*is_interrupted;
}

void ssc_analyse(ssc_analysis *analysis)
{
    for (size_t i = 0; i < SSC_COUNT(of_ranks) && analysis->job->ranks.count && goes_on(analysis);
         i++)
        of_ranks[i](analysis);
    for (size_t i = 0; i < SSC_COUNT(of_facts) && goes_on(analysis); i++)
        of_facts[i](analysis);
}
