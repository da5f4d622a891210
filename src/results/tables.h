/* The results of a run: one of each table. Output, help and the manual all come from these. */
#ifndef SSC_RESULTS_TABLES_H
#define SSC_RESULTS_TABLES_H

#include "results/chart.h"
#include "results/code.h"
#include "results/common.h"
#include "results/diff.h"
#include "results/hangs.h"
#include "results/input.h"
#include "results/memory.h"
#include "results/metrics.h"
#include "results/plan.h"
#include "results/roofline.h"
#include "results/steps.h"
#include "results/system.h"
#include "results/validation.h"

/* Each table's name, the columns that it has, and its title. */
// clang-format off
#define SSC_TABLES(X) \
    X(run, run, "The run") \
    X(ranks, ranks, "Ranks") \
    X(steps, steps, "Step breakdown") \
    X(alignment, alignment, "Step alignment") \
    X(step_stats, step_stats, "Step statistics, with warm-up and unusual steps") \
    X(usual_step, step_stats, "The typical step") \
    X(rank_time, rank_time, "Mean step of each rank") \
    X(device_time, device_time, "Device time over the whole capture") \
    X(kernels, kernels, "Device time by kernel") \
    X(operators, operators, "Time by operator") \
    X(attribution, attribution, "How much of the work is attributed to code") \
    X(passes, passes, "Time by pass") \
    X(modules, modules, "Time by module") \
    X(annotations, annotations, "Time by annotation") \
    X(functions, functions, "Time by Python function") \
    X(kernel_classes, kernel_classes, "Time by class of kernel") \
    X(code_tree, code_tree, "The model, with repeated layers merged") \
    X(call_paths, call_paths, "Time by call path") \
    X(idle_places, idle_places, "What the host did during idle time") \
    X(mfu, mfu, "Model FLOPs utilization (MFU)") \
    X(peak_account, peak_account, "Where the device's peak throughput is lost") \
    X(roofline, roofline, "Operators against the device's limits") \
    X(serving, serving, "Serving, by kind of step") \
    X(serving_steps, serving_steps, "Serving steps") \
    X(idle, idle, "Why the device was idle") \
    X(launches, launches, "Launches") \
    X(groups, groups, "Process groups") \
    X(collectives, collectives, "Communication by group and operation") \
    X(waits, waits, "Who waits for whom") \
    X(pipeline, pipeline, "Pipeline stages") \
    X(hangs, hangs, "Culprits and victims of the hang") \
    X(hang_chain, hang_chain, "The chain of waits") \
    X(flight_records, flight_records, "Dumps and watchdog messages") \
    X(memory, memory, "Memory of each device") \
    X(memory_holders, memory_holders, "What holds the peak memory") \
    X(memory_roles, memory_groups, "The peak by estimated role") \
    X(memory_modules, memory_groups, "The peak by module") \
    X(input_pipelines, input_pipelines, "Input pipelines") \
    X(input_stages, input_stages, "Stages of the input pipelines") \
    X(system_run, system_run, "System records") \
    X(job_phases, job_phases, "Job phases") \
    X(phase_intervals, phase_intervals, "Phases in order") \
    X(utilization, utilization, "Utilization by node") \
    X(utilization_by_phase, utilization_by_phase, "Utilization by phase") \
    X(utilization_history, utilization_history, "Utilization over time") \
    X(subject_history, subject_history, "Utilization of the GPUs and nodes that findings name") \
    X(device_usage, device_usage, "How often cores and GPUs were busy") \
    X(load_distances, load_distances, "How much the GPUs' loads differ") \
    X(system_rules, system_rules, "What each system rule measured") \
    X(framework_time, framework_time, "Time by framework event") \
    X(dataloader, dataloader, "Data loader") \
    X(dataloader_outliers, dataloader_outliers, "The data loader's outliers") \
    X(metrics, metrics, "Runtime metrics") \
    X(metric_percentiles, metric_percentiles, "Percentiles of runtime metrics") \
    X(counters, counters, "Runtime counters") \
    X(metric_reports, metric_reports, "Changes between reports") \
    X(metric_differences, metric_differences, "Where a worker differs from the others") \
    X(metric_changes, metric_changes, "Against the baseline") \
    X(what_if, what_if, "What if") \
    X(critical_path, critical_path, "Critical path") \
    X(critical_kernels, critical_kernels, "Kernels on the critical path") \
    X(diff, diff, "The change in step time") \
    X(diff_items, diff_items, "What caused the change") \
    X(diff_metrics, diff_metrics, "Runtime metrics that changed") \
    X(diff_memory, diff_memory, "The change in peak memory") \
    X(diff_runs, diff_runs, "The two runs") \
    X(predictions, predictions, "Predictions") \
    X(search, search, "Search") \
    X(launch_flags, launch_flags, "Flags") \
    X(layout_flags, launch_flags, "Flags of the best layouts") \
    X(constants, constants, "Constants") \
    X(calibration, calibration, "Error of the cost model") \
    X(validation, validation, "Estimates against measurements") \
    X(validation_groups, validation_groups, "Estimates against measurements, by group") \
    X(validation_rows, validation_rows, "Estimates against measurements, by run") \
    X(validation_memory, validation_memory, "Estimates of memory") \
    X(validation_changes, validation_changes, "Against the earlier result") \
    X(measured, measured, "Measured runs") \
    X(charts, charts, "Charts") \
    X(chart_slots, chart_slots, "Slots of the charts") \
    X(chart_bars, chart_bars, "Bars of the charts") \
    X(chart_cells, chart_cells, "Tables under the charts") \
    X(chart_points, chart_points, "Points of the charts") \
    X(colors, colors, "The colour of each part") \
    X(report, report, "The HTML report") \
    X(step_overview, step_overview, "One step across ranks") \
    X(step_work, step_work, "The ranks' own work in that step") \
    X(timeline, timeline, "The exported timeline") \
    X(digests, digests, "Digests") \
    X(findings, findings, "Findings") \
    X(diagnostics, diagnostics, "Diagnostics") \
    X(thresholds, thresholds, "Thresholds") \
    X(columns, columns, "Tables and columns") \
    X(commands, commands, "Commands") \
    X(options, options, "Options")
// clang-format on

#define SSC_TABLE_MEMBER(name, columns, title) ssc_##columns##_rows name;
#define SSC_TABLE_NUMBER(name, columns, title) SSC_TABLE_##name,
enum { SSC_TABLES(SSC_TABLE_NUMBER) SSC_TABLE_result, SSC_TABLE_COUNT };

typedef union ssc_tables {
    struct {
        SSC_TABLES(SSC_TABLE_MEMBER)
        ssc_table result; /* of a query */
    };
    ssc_table all[SSC_TABLE_COUNT];
} ssc_tables;

/* All empty. */
ssc_tables *ssc_tables_new(ssc_arena *arena);
/* NULL if there is none of that name. */
const ssc_table *ssc_tables_find(const ssc_tables *tables, const char *name);

/* Describes the schema in rows of the table `columns`. */
void ssc_list_columns(ssc_table *columns, const ssc_schema *schema);

/* Appends a row, in which the columns that are not named are null:
 * SSC_ADD(tables, ranks, .rank = 3, .host = "node7"). */
#define SSC_ADD(tables, name, ...) ssc_table_add(&(tables)->name.any, &SSC_ROW(name, __VA_ARGS__))

// NOLINTBEGIN(bugprone-macro-parentheses): `table` is a declarator
#define SSC_EACH_TABLE(table, tables) \
    for (const ssc_table *table = (tables)->all; table < (tables)->all + SSC_TABLE_COUNT; table++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
