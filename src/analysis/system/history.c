/* Mean load over time, in few enough rows to draw. */
#include "analysis/system/system.h"

enum { MOST_STRETCHES = 100, MOST_NODES = 16, MOST_SUBJECTS_OF_A_RULE = 4 };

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

static bool is_of_a_gpu(const ssc_load_series *series)
{
    return series->gauge->measure == SSC_MEASURE_GPU ||
           series->gauge->measure == SSC_MEASURE_GPU_MEMORY;
}

/* With `gpu`, that one alone stands for the GPUs. Both tables of history have rows of one shape. */
static void list_history(ssc_system *system, ssc_table *table, const char *name,
                         const ssc_series_range *range, const char *gpu)
{
    int64_t length_ns = stretch_length_ns(system->facts);
    int64_t end_ns = ssc_length_ns(system->facts->sampled);
    stretch *stretches = SSC_NEW(system->scratch, stretch, MOST_STRETCHES);
    SSC_EACH(series, *range)
        if ((int)series->gauge->measure < SSC_PERCENT_MEASURES &&
            (!gpu || !is_of_a_gpu(series) || ssc_same_text(gpu, ssc_say_device(system, series))))
            add_series(system, series, length_ns, stretches);
    for (int64_t i = 0; i <= end_ns / length_ns; i++)
        ssc_table_add(table,
                      &SSC_ROW(utilization_history, .node = name, .start_ns = i * length_ns,
                               .end_ns = ssc_min((i + 1) * length_ns, end_ns),
                               .cpu = mean_share(&stretches[i], SSC_MEASURE_CPU),
                               .io_wait = mean_share(&stretches[i], SSC_MEASURE_IO_WAIT),
                               .gpu = mean_share(&stretches[i], SSC_MEASURE_GPU),
                               .gpu_memory = mean_share(&stretches[i], SSC_MEASURE_GPU_MEMORY),
                               .memory = mean_share(&stretches[i], SSC_MEASURE_MEMORY)));
}

void ssc_list_load_history(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    ssc_table *table = &system->analysis->tables->utilization_history.any;
    ssc_series_range all = {facts->series.at, facts->series.count};
    if (all.count)
        list_history(system, table, NULL, &all, NULL);
    if (facts->nodes.count > 1 && facts->nodes.count <= MOST_NODES)
        SSC_EACH(node, facts->nodes)
            list_history(system, table, node->at->gauge->node, node, NULL);
}

/* A subject that is neither a node nor one of its GPUs has no history. */
static void list_subject(ssc_system *system, ssc_table *table, const char *subject)
{
    SSC_EACH(node, system->facts->nodes) {
        const char *name = node->at->gauge->node;
        bool is_node = ssc_same_text(subject, name), is_gpu = false;
        if (name && ssc_str_starts(ssc_str_of(subject), name))
            SSC_EACH(series, *node)
                is_gpu |=
                    is_of_a_gpu(series) && ssc_same_text(subject, ssc_say_device(system, series));
        if (is_node || is_gpu)
            list_history(system, table, subject, node, is_gpu ? subject : NULL);
    }
}

void ssc_list_subject_history(ssc_system *system)
{
    ssc_tables *tables = system->analysis->tables;
    ssc_table *table = &tables->subject_history.any;
    const char *rule = NULL;
    size_t count = 0;
    SSC_EACH(row, tables->system_rules) {
        count = ssc_same_text(row->rule, rule) ? count : 0;
        rule = row->rule;
        if (ssc_same_text(row->verdict, "fires") && count++ < MOST_SUBJECTS_OF_A_RULE &&
            ssc_table_find(table, 0, SSC_COLUMN(subject_history, subject), row->subject) ==
                table->count)
            list_subject(system, table, row->subject);
    }
}
