/* Mean load over time, in few enough rows to draw. */
#include "analysis/system/system.h"

enum { MOST_STRETCHES = 100, MOST_NODES = 16 };

typedef struct {
    double sum[SSC_PERCENT_MEASURES], count[SSC_PERCENT_MEASURES];
} stretch;

/* Stretches hold two samples of a gauge or more, so that uneven sampling leaves none empty. */
static int64_t stretch_length_ns(const ssc_system_facts *facts)
{
    int64_t most_samples = 0;
    SSC_EACH(series, facts->series)
        most_samples = ssc_max(most_samples, (int64_t)series->sample_count);
    int64_t count = ssc_max(1, ssc_min(MOST_STRETCHES, most_samples / 2));
    return ssc_length_ns(facts->sampled) / count + 1;
}

static void add_series(const ssc_system *system, const ssc_load_series *series, int64_t length_ns,
                       stretch *stretches)
{
    ssc_load_measure measure = series->gauge->measure;
    SSC_EACH(piece, *series) {
        SSC_EACH(sample, piece->samples) {
            stretch *own = &stretches[(sample->time_ns - system->origin_ns) / length_ns];
            own->sum[measure] += sample->value;
            own->count[measure]++;
        }
    }
}

static double mean_share(const stretch *each, ssc_load_measure measure)
{
    return each->sum[measure] / each->count[measure] / 100;
}

static void list_history(ssc_system *system, const char *node, const ssc_series_range *range)
{
    int64_t length_ns = stretch_length_ns(system->facts);
    int64_t end_ns = ssc_length_ns(system->facts->sampled);
    stretch *stretches = SSC_NEW(system->scratch, stretch, MOST_STRETCHES);
    SSC_EACH(series, *range)
        if ((int)series->gauge->measure < SSC_PERCENT_MEASURES)
            add_series(system, series, length_ns, stretches);
    for (int64_t i = 0; i <= end_ns / length_ns; i++)
        SSC_ADD(system->analysis->tables, utilization_history, .node = node,
                .start_ns = i * length_ns, .end_ns = ssc_min((i + 1) * length_ns, end_ns),
                .cpu = mean_share(&stretches[i], SSC_MEASURE_CPU),
                .io_wait = mean_share(&stretches[i], SSC_MEASURE_IO_WAIT),
                .gpu = mean_share(&stretches[i], SSC_MEASURE_GPU),
                .gpu_memory = mean_share(&stretches[i], SSC_MEASURE_GPU_MEMORY),
                .memory = mean_share(&stretches[i], SSC_MEASURE_MEMORY));
}

void ssc_list_load_history(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    if (facts->series.count)
        list_history(system, NULL, &(ssc_series_range){facts->series.at, facts->series.count});
    if (facts->nodes.count > 1 && facts->nodes.count <= MOST_NODES)
        SSC_EACH(node, facts->nodes)
            list_history(system, node->at->gauge->node, node);
}
