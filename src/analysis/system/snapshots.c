/* Sets one node's gauges side by side. Its monitor reads them one after another, so the samples of
 * one round have slightly different times. */
#include "analysis/system/system.h"

#define SNAPSHOT_NS (20 * SSC_MS)

/* Sorted. Cores and GPUs are read together, so most series repeat the times of the one before. */
static ssc_numbers sample_times(ssc_system *system, ssc_arena *arena, const ssc_series_range *node)
{
    ssc_numbers times = {0};
    SSC_EACH(series, *node) {
        const ssc_load_sample_list *samples = ssc_samples_of(system, series);
        size_t earlier_count = times.count;
        SSC_EACH(sample, *samples)
            *SSC_PUSH(arena, times) = sample->time_ns;
        const int64_t *added = times.at + earlier_count;
        if (earlier_count >= samples->count &&
            memcmp(added - samples->count, added, samples->count * sizeof *added) == 0)
            times.count = earlier_count;
    }
    SSC_SORT(times, ssc_compare_int64);
    return times;
}

static void add_series(ssc_system *system, const ssc_load_series *series, ssc_snapshots *snapshots)
{
    double idle_gpu = system->analysis->thresholds->idle_gpu;
    double busy_core = system->analysis->thresholds->busy_core;
    double waiting_core = system->analysis->thresholds->waiting_core;
    ssc_load_measure measure = series->gauge->measure;
    const ssc_load_sample_list *samples = ssc_samples_of(system, series);
    ssc_snapshot *snapshot = snapshots->at;
    SSC_EACH(sample, *samples) {
        while (sample->time_ns > snapshot->start_ns + SNAPSHOT_NS)
            snapshot++;
        snapshot->has_idle_gpu |= measure == SSC_MEASURE_GPU && sample->value < idle_gpu;
        snapshot->has_waiting_core |=
            measure == SSC_MEASURE_IO_WAIT && sample->value > waiting_core;
        if (measure == SSC_MEASURE_CPU) {
            snapshot->has_busy_core |= sample->value > busy_core;
            snapshot->cpu_sum += sample->value;
            snapshot->core_count++;
        }
    }
}

ssc_snapshots ssc_take_snapshots(ssc_system *system, ssc_arena *arena, const ssc_series_range *node)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_numbers times = sample_times(system, scratch, node);
    ssc_snapshots snapshots = {0};
    SSC_EACH(time_ns, times)
        if (snapshots.count == 0 || *time_ns > SSC_LAST(snapshots).start_ns + SNAPSHOT_NS)
            *SSC_PUSH(arena, snapshots) = (ssc_snapshot){.start_ns = *time_ns};
    ssc_arena_free(scratch);
    SSC_EACH(series, *node)
        add_series(system, series, &snapshots);
    return snapshots;
}
