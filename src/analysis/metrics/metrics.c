#include "analysis/metrics/metrics.h"

#include "base/names.h"
#include "base/number.h"

ssc_finding *ssc_add_worker_finding(ssc_analysis *analysis, ssc_finding_id id, double cost_ns,
                                    const ssc_worker *worst, size_t count)
{
    return SSC_ADD_FINDING(analysis, id, cost_ns,
                           .subject = count > 1
                                          ? ssc_say_count(analysis->arena, (int64_t)count, "worker")
                                      : worst->name ? worst->name
                                                    : "the job",
                           .rank = count > 1 ? SSC_UNKNOWN : worst->rank);
}

const char *ssc_say_worst(ssc_arena *arena, const ssc_worker *worst, size_t count)
{
    return count > 1
               ? ssc_format(arena, "%s, the worst of %zu workers,", ssc_say_worker(worst), count)
               : ssc_say_worker(worst);
}

void ssc_analyse_metrics(ssc_analysis *analysis)
{
    ssc_workers workers = ssc_gather_workers(analysis);
    ssc_list_metrics(analysis, &workers);
    ssc_list_reports(analysis, &workers);
    ssc_apply_metric_rules(analysis, &workers);
    ssc_find_recompiling(analysis, &workers);
    ssc_find_differing_workers(analysis, &workers);
}

/* Gives the files' series to workers. Series with one name are one worker's, in the files' order.
 * Where a file's text names nobody, the part of its path that tells it from the others does. */

/* What the paths that must name a worker share, in whole components. */
typedef struct {
    const char *first;
    size_t start_bytes, end_bytes;
    bool are_several;
} shared_parts;

static ssc_str without_extensions(const char *path)
{
    static const char *const extensions[] = {SSC_COMPRESSED_ENDINGS, ".txt", ".log", ".out", ".pb"};
    ssc_str stem = ssc_str_of(path);
    for (size_t i = 0; i < SSC_COUNT(extensions); i++) {
        size_t size = strlen(extensions[i]);
        if (stem.size > size && memcmp(stem.at + stem.size - size, extensions[i], size) == 0)
            stem.size -= size;
    }
    return stem;
}

/* tpu_worker.1, or what XLA_METRICS_FILE becomes with several processes. */
static bool ends_in_ordinal(ssc_str stem)
{
    size_t size = stem.size;
    while (size && ssc_is_digit(stem.at[size - 1]))
        size--;
    return size && size < stem.size && stem.at[size - 1] == '.';
}

static bool is_named_by_path(const ssc_metric_series *series)
{
    if (series->worker)
        return series->is_local;
    return !series->is_server || !ends_in_ordinal(without_extensions(ssc_base_name(series->path)));
}

static size_t shared_start(const char *a, const char *b)
{
    size_t size = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        size = a[i] == '/' ? i + 1 : size;
    return size;
}

static size_t shared_end(ssc_str a, ssc_str b)
{
    size_t size = 0;
    for (size_t i = 1; i < a.size && i < b.size && a.at[a.size - i] == b.at[b.size - i]; i++)
        size = a.at[a.size - i] == '/' ? i : size;
    return size;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static shared_parts find_shared_parts(const ssc_metrics_facts *facts)
{
    shared_parts shared = {.start_bytes = SIZE_MAX, .end_bytes = SIZE_MAX};
    SSC_EACH(series, facts->series) {
        if (!is_named_by_path(series))
            continue;
        shared.first = shared.first ? shared.first : series->path;
        shared.are_several |= series->path != shared.first;
        shared.start_bytes = smaller(shared.start_bytes, shared_start(shared.first, series->path));
        if (series->path != shared.first)
            shared.end_bytes = smaller(
                shared.end_bytes, shared_end(ssc_str_of(shared.first), ssc_str_of(series->path)));
    }
    return shared;
}

/* Of logs/3/stdout.log among its like: "3". */
static const char *own_part(ssc_arena *arena, const shared_parts *shared, const char *path)
{
    ssc_str part = ssc_str_of(path + shared->start_bytes);
    if (shared->end_bytes && shared->end_bytes < part.size)
        part.size -= shared->end_bytes;
    else
        part = without_extensions(part.at);
    return ssc_copy_text(arena, part);
}

static const char *name_of(ssc_arena *arena, const shared_parts *shared,
                           const ssc_metric_series *series)
{
    if (shared->are_several && is_named_by_path(series)) {
        const char *part = own_part(arena, shared, series->path);
        return series->worker ? ssc_format(arena, "%s/%s", part, series->worker) : part;
    }
    if (series->worker)
        return series->worker;
    ssc_str stem = without_extensions(ssc_base_name(series->path));
    const char *name = ssc_copy_text(arena, stem);
    bool is_a_workers = series->is_server || ends_in_ordinal(stem) ||
                        (ssc_is_digit(stem.at[stem.size - 1]) &&
                         (ssc_glob("*rank*", name) || ssc_glob("*worker*", name)));
    return is_a_workers ? name : NULL;
}

static int64_t rank_of(const ssc_metric_series *series, const char *name)
{
    if (series->worker || !name || !ssc_glob("rank*", name))
        return series->rank;
    ssc_str rest = ssc_str_of(name);
    int64_t rank = ssc_take_digits(&rest);
    return rest.size ? SSC_UNKNOWN : rank;
}

const ssc_metric_report *ssc_latest_report(const ssc_metric_series *series)
{
    const ssc_metric_report *last = &SSC_LAST(series->reports);
    return last->is_cut && series->reports.count > 1 ? last - 1 : last;
}

static void add_series(ssc_arena *arena, ssc_worker *worker, const ssc_metric_series *series)
{
    *SSC_PUSH(arena, worker->series) = series;
    const ssc_metric_report *latest = ssc_latest_report(series);
    if (!worker->latest || !latest->is_cut)
        worker->latest = latest;
    worker->steps = worker->latest->steps;
}

static void lend_steps(ssc_workers *workers)
{
    double steps = NAN;
    SSC_EACH(worker, *workers)
        steps = fmax(steps, worker->steps);
    SSC_EACH(worker, *workers)
        if (worker->is_server && isnan(worker->steps))
            worker->steps = steps;
}

static int compare_workers(const void *a, const void *b)
{
    return ssc_natural_compare(((const ssc_worker *)a)->name, ((const ssc_worker *)b)->name);
}

ssc_workers ssc_gather_workers(ssc_analysis *analysis)
{
    ssc_arena *arena = analysis->arena;
    const ssc_metrics_facts *facts = &analysis->job->facts.metrics;
    shared_parts shared = find_shared_parts(facts);
    ssc_names names = {.arena = arena};
    ssc_workers workers = {0};
    SSC_EACH(series, facts->series) {
        const char *name = name_of(arena, &shared, series);
        ssc_name index = ssc_intern(&names, ssc_str_of(name ? name : ""));
        if (index == workers.count)
            *SSC_PUSH(arena, workers) = (ssc_worker){
                .name = name, .rank = rank_of(series, name), .is_server = series->is_server};
        add_series(arena, &workers.at[index], series);
    }
    lend_steps(&workers);
    SSC_SORT(workers, compare_workers);
    return workers;
}

const char *ssc_say_worker(const ssc_worker *worker)
{
    return worker->name ? worker->name : "The job";
}
