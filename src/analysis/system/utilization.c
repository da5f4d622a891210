/* Summaries of the samples: by node, by phase, and by how busy the devices were. */
#include "analysis/system/system.h"

/* The series from `first` on that are summarised together. */
static ssc_series_range pool_from(const ssc_load_series *first, const ssc_series_range *node)
{
    const ssc_load_series *end = first + 1;
    while (first->gauge->is_pooled && end < node->at + node->count &&
           ssc_same_text(end->gauge->type, first->gauge->type) &&
           ssc_same_text(end->gauge->dimension, first->gauge->dimension))
        end++;
    return (ssc_series_range){first, (size_t)(end - first)};
}

static bool is_within(const ssc_timeset *time, int64_t time_ns)
{
    size_t piece = ssc_timeset_seek(time, time_ns);
    return piece < time->count && time->at[piece].time.start_ns <= time_ns;
}

/* All of them if there is no phase. Few pieces cross the edge of one. */
static void gather_piece(ssc_arena *arena, const ssc_load_piece *piece, const ssc_job_phase *phase,
                         ssc_sample *values)
{
    ssc_interval time = {piece->time.start_ns, piece->time.end_ns + 1};
    int64_t inside_ns = phase ? ssc_timeset_within_ns(&phase->time, time) : ssc_length_ns(time);
    if (inside_ns == 0)
        return;
    SSC_EACH(sample, piece->samples)
        if (inside_ns == ssc_length_ns(time) || is_within(&phase->time, sample->time_ns))
            ssc_sample_add(arena, values, sample->value);
}

static void gather_values(ssc_arena *arena, const ssc_series_range *pool,
                          const ssc_job_phase *phase, ssc_sample *values)
{
    values->count = 0;
    SSC_EACH(series, *pool)
        SSC_EACH(piece, *series)
            gather_piece(arena, piece, phase, values);
}

static void add_summary(ssc_system *system, const ssc_gauge *gauge, const ssc_job_phase *phase,
                        ssc_sample *values)
{
    double mean = ssc_mean(values), least = INFINITY, most = -INFINITY;
    SSC_EACH(value, *values) {
        least = *value < least ? *value : least;
        most = *value > most ? *value : most;
    }
    ssc_tables *tables = system->analysis->tables;
#define SUMMARY                                                                                \
    .node = gauge->node,                                                                       \
    .measure = gauge->measure != SSC_MEASURE_OTHER ? ssc_load_measures[gauge->measure] : NULL, \
    .count = (int64_t)values->count, .mean = mean, .min = least, .max = most,                  \
    .p50 = ssc_quantile(values, 0.5), .p95 = ssc_quantile(values, 0.95),                       \
    .p99 = ssc_quantile(values, 0.99), .type = gauge->type, .dimension = gauge->dimension,     \
    .name = gauge->is_pooled ? NULL : gauge->name
    if (phase)
        SSC_ADD(tables, utilization_by_phase, .phase = phase->name, SUMMARY);
    else
        SSC_ADD(tables, utilization, SUMMARY);
}

static void add_device_usage(ssc_system *system, const ssc_gauge *gauge, const ssc_sample *values)
{
    int64_t busy = 0, partial = 0, idle = 0;
    SSC_EACH(value, *values) {
        busy += *value >= 90 && *value <= 100;
        partial += *value >= 10 && *value < 90;
        idle += *value >= 0 && *value < 10;
    }
    SSC_ADD(system->analysis->tables, device_usage, .node = gauge->node,
            .type = ssc_load_measures[gauge->measure], .busy = busy, .partial = partial,
            .idle = idle);
}

static void summarise_phase(ssc_system *system, ssc_arena *arena, const ssc_job_phase *phase,
                            ssc_sample *values)
{
    SSC_EACH(node, system->facts->nodes) {
        for (const ssc_load_series *next = node->at; next < node->at + node->count;) {
            const ssc_gauge *gauge = next->gauge;
            ssc_series_range pool = pool_from(next, node);
            next += pool.count;
            gather_values(arena, &pool, phase, values);
            if (values->count)
                add_summary(system, gauge, phase, values);
            if (!phase && (gauge->measure == SSC_MEASURE_CPU || gauge->measure == SSC_MEASURE_GPU))
                add_device_usage(system, gauge, values);
        }
    }
}

void ssc_summarise_load(ssc_system *system)
{
    ssc_arena *arena = ssc_arena_child(system->scratch);
    ssc_sample values = {0};
    summarise_phase(system, arena, NULL, &values);
    SSC_EACH(phase, system->phases)
        summarise_phase(system, arena, phase, &values);
    ssc_arena_free(arena);
}
