#include "analysis/metrics/metrics.h"
#include "command/command.h"
#include "render/screens/screens.h"

static ssc_status read_tolerance(ssc_arena *arena, const char *given, ssc_tolerance *tolerance,
                                 ssc_error *error)
{
    const char *equals = strrchr(given, '=');
    double percent = INFINITY;
    if (!equals || equals == given ||
        (strcmp(equals + 1, "any") != 0 &&
         ssc_read_real((ssc_setting){"tolerance", equals + 1}, &percent, NULL) != SSC_OK))
        return ssc_reject((ssc_setting){"tolerance", given},
                          "NAME=PCT or NAME=any, as in 'ExecuteTime.p*=10'", error);
    *tolerance = (ssc_tolerance){ssc_copy_text(arena, (ssc_str){given, (size_t)(equals - given)}),
                                 percent / 100};
    return SSC_OK;
}

static ssc_status read_tolerances(ssc_task *task, ssc_baseline *baseline, ssc_error *error)
{
    ssc_option_values values = ssc_all_given(task, "tolerance");
    if (!ssc_given(task, "baseline") &&
        (values.count || task->options->fails_on[SSC_METRIC_REGRESSION]))
        return ssc_fail(error, SSC_EUSAGE, "%s needs --baseline PATH",
                        values.count ? "--tolerance" : "--fail-on metric_regression");
    SSC_EACH(given, values)
        SSC_TRY(read_tolerance(task->arena, *given, SSC_PUSH(task->arena, baseline->tolerances),
                               error));
    return SSC_OK;
}

static ssc_status need_reports(const ssc_analysis *analysis, const char *path, ssc_error *error)
{
    if (analysis->job->facts.metrics.series.count)
        return SSC_OK;
    return ssc_fail(error, SSC_EINPUT, "%s: no metrics report to compare", path);
}

static ssc_status load_baseline(ssc_task *task, const char *path, ssc_baseline *baseline,
                                ssc_error *error)
{
    ssc_analysis *earlier = ssc_task_new_analysis(task);
    SSC_TRY(ssc_task_analyse(task, earlier, &path, 1, error));
    SSC_TRY(need_reports(earlier, path, error));
    ssc_workers workers = ssc_gather_workers(earlier);
    SSC_EACH(worker, workers)
        *SSC_PUSH(task->arena, baseline->workers) = *worker;
    SSC_EACH(entry, earlier->job->notes.entries)
        if (entry->level == SSC_WARNING)
            *SSC_PUSH(task->arena, task->result->job->notes.entries) = *entry;
    return SSC_OK;
}

static ssc_status run_metrics(ssc_task *task, ssc_error *error)
{
    ssc_baseline baseline = {0};
    SSC_TRY(read_tolerances(task, &baseline, error));
    SSC_TRY(ssc_analyse_operands(task, error));
    ssc_option_values paths = ssc_all_given(task, "baseline");
    if (paths.count == 0)
        return SSC_OK;
    SSC_TRY(need_reports(task->result, task->operands[0], error));
    SSC_EACH(path, paths)
        SSC_TRY(load_baseline(task, *path, &baseline, error));
    ssc_compare_with_baseline(task->result, &baseline);
    return SSC_OK;
}

static const ssc_option options[] = {
    {"baseline", "PATH", "an earlier report, or a folder of them, to compare with; repeatable",
     SSC_REPEATABLE},
    {"tolerance", "NAME=PCT",
     "allow matching metrics to rise by PCT percent, or by any amount; repeatable", SSC_PER_NAME},
    {0},
};

const ssc_command ssc_metrics_command = {
    .name = "metrics",
    .operands = "PATH...",
    .purpose = "runtime metrics and counters of every worker, and how they grew",
    .examples = "stepscope metrics train.log\n"
                "stepscope metrics train.log --baseline history/ --fail-on metric_regression\n"
                "stepscope metrics metrics/ --format openmetrics\n",
    .options = options,
    .reads_profiles = true,
    .contents = {.shown = {"metrics", "counters", "metric_reports", "metric_differences",
                           "metric_changes"},
                 .also_in_json = {"metric_percentiles"},
                 .put_text = ssc_put_metrics,
                 .say_no_findings = ssc_say_nothing_found},
    .run = run_metrics,
};
