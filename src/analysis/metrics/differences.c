/* Which worker is unlike the others: one whose calls take longer, or that makes more of them.
 * Clients are compared with clients, and servers with servers. */
#include "analysis/metrics/metrics.h"
#include "base/names.h"

enum { ENOUGH_SAMPLES = 10, LEAST_EXTRA_CALLS = 5, MOST_FINDINGS = 3, MOST_NAMED = 4 };
#define LEAST_TIME_SHARE 0.05
#define LEAST_EXTRA_A_STEP 0.1

typedef struct {
    const ssc_worker *worker;
    ssc_figure figure; /* of a total, its value is the mean */
    ssc_name key;
    double main_ns; /* the worker's largest total time */
    double usual, excess_ns;
} reading;

typedef SSC_VEC(reading) readings;

typedef struct {
    ssc_arena *arena;
    double margin;
    size_t peer_count;
    readings all, differing;
} comparison;

/* Of what happens again and again, so that one long compile does not dwarf the rest. */
static double main_time_ns(const ssc_metric_report *report)
{
    double most_ns = 0;
    SSC_EACH(metric, report->metrics)
        if (metric->unit == SSC_METRIC_TIME && metric->samples >= ENOUGH_SAMPLES)
            most_ns = fmax(most_ns, metric->total);
    return most_ns;
}

static void add_readings(comparison *peers, ssc_names *keys, const ssc_worker *worker)
{
    double main_ns = main_time_ns(worker->latest);
    ssc_figures figures = ssc_flatten_report(peers->arena, worker->latest);
    SSC_EACH(figure, figures) {
        bool is_time = figure->statistic == SSC_TOTAL && figure->unit == SSC_METRIC_TIME &&
                       figure->metric->samples > 0;
        if (is_time) {
            figure->value /= figure->metric->samples;
            figure->statistic_name = "mean";
        }
        if (is_time || figure->statistic == SSC_SAMPLES || figure->statistic == SSC_COUNTER_VALUE)
            *SSC_PUSH(peers->arena, peers->all) =
                (reading){.worker = worker,
                          .figure = *figure,
                          .key = ssc_intern(keys, ssc_str_of(ssc_figure_key(peers->arena, figure))),
                          .main_ns = main_ns};
    }
    peers->peer_count++;
}

static double value_of(const reading *each, bool each_step)
{
    return each->figure.value / (each_step ? each->worker->steps : 1);
}

/* A worker that lacks a count which a rule watches has none; of other names, nothing is known. */
static double median_of(const comparison *peers, const reading *first, size_t count, bool each_step)
{
    bool absent_is_zero =
        first->figure.role != SSC_TELLS_NOTHING && first->figure.statistic != SSC_TOTAL;
    size_t zero_count = absent_is_zero ? peers->peer_count - count : 0;
    if (zero_count >= count)
        return 0;
    ssc_sample values = {0};
    for (size_t i = 0; i < count + zero_count; i++) {
        double value = i < count ? value_of(&first[i], each_step) : 0;
        if (isfinite(value))
            ssc_sample_add(peers->arena, &values, value);
    }
    return ssc_low_median(&values);
}

/* The mean of a few samples must stand out further, and one stall is no habit. */
static bool takes_longer(const comparison *peers, reading *each)
{
    double samples = each->figure.metric->samples;
    each->excess_ns = (each->figure.value - each->usual) * samples;
    return each->figure.value >
               each->usual * (1 + peers->margin * fmax(1, ENOUGH_SAMPLES / samples)) &&
           each->excess_ns - fmax(0, each->figure.metric->most) > LEAST_TIME_SHARE * each->main_ns;
}

/* Both in all and for each step, or a worker that is merely further on would count. */
static bool happens_more(const comparison *peers, reading *each, double usual_a_step)
{
    const ssc_figure *figure = &each->figure;
    double extra = figure->value - each->usual, steps = each->worker->steps;
    if (figure->metric && figure->metric->unit == SSC_METRIC_TIME)
        each->excess_ns = figure->metric->total * extra / figure->value;
    if (extra < LEAST_EXTRA_CALLS || extra <= peers->margin * each->usual)
        return false;
    if (!(steps > 0))
        return figure->role != SSC_TELLS_NOTHING && figure->role != SSC_TELLS_EXECUTE;
    return figure->value / steps > usual_a_step * (1 + peers->margin) &&
           (figure->role == SSC_TELLS_COMPILE || extra > LEAST_EXTRA_A_STEP * steps);
}

static void compare_one_figure(comparison *peers, reading *first, size_t count)
{
    double usual = median_of(peers, first, count, false);
    double usual_a_step = median_of(peers, first, count, true);
    for (reading *each = first; each < first + count; each++) {
        each->usual = usual;
        if (each->figure.statistic == SSC_TOTAL ? takes_longer(peers, each)
                                                : happens_more(peers, each, usual_a_step))
            *SSC_PUSH(peers->arena, peers->differing) = *each;
    }
}

static int compare_keys(const void *a, const void *b)
{
    const reading *x = a, *y = b;
    int order = SSC_COMPARE(x->key, y->key);
    return order ? order : SSC_COMPARE(x->worker, y->worker);
}

static void compare_peers(comparison *peers, const ssc_workers *workers, bool are_servers)
{
    ssc_names keys = {.arena = peers->arena};
    peers->all.count = peers->peer_count = 0;
    SSC_EACH(worker, *workers)
        if (worker->is_server == are_servers && !worker->latest->is_cut)
            add_readings(peers, &keys, worker);
    SSC_SORT(peers->all, compare_keys);
    for (size_t first = 0, end = 0; first < peers->all.count; first = end) {
        while (end < peers->all.count && peers->all.at[end].key == peers->all.at[first].key)
            end++;
        compare_one_figure(peers, &peers->all.at[first], end - first);
    }
}

/* ---- Telling ---- */

/* What costs the most time comes first. */
static int compare_costs(const void *a, const void *b)
{
    const reading *x = a, *y = b;
    int order = SSC_COMPARE(fmax(0, y->excess_ns), fmax(0, x->excess_ns));
    return order ? order : compare_keys(a, b);
}

static const char *say_difference(ssc_arena *arena, const reading *each)
{
    const ssc_figure *figure = &each->figure;
    const char *value = ssc_say_measure(arena, figure->value, figure->unit);
    const char *usual = ssc_say_measure(arena, each->usual, figure->unit);
    return ssc_format(arena,
                      figure->statistic == SSC_TOTAL     ? "%s averages %s against %s"
                      : figure->statistic == SSC_SAMPLES ? "%s has %s samples against %s"
                                                         : "%s is %s against %s",
                      figure->name, value, usual);
}

/* `first` is the worker's costliest difference. */
static void report_worker(ssc_analysis *analysis, const readings *differing, const reading *first)
{
    ssc_arena *arena = analysis->arena;
    const ssc_worker *worker = first->worker;
    ssc_text others = {.arena = arena};
    size_t count = 0;
    for (const reading *each = first + 1; each < differing->at + differing->count; each++)
        if (each->worker == worker && count++ < MOST_NAMED)
            ssc_text_printf(&others, "%s%s",
                            count > 1 ? "; " : "Also: ", say_difference(arena, each));
    if (count > MOST_NAMED)
        ssc_text_printf(&others, "; and %zu more in the table metric_differences",
                        count - MOST_NAMED);

    double cost_ns = first->excess_ns > 0 ? first->excess_ns / worker->steps : NAN;
    ssc_finding *finding = ssc_add_worker_finding(analysis, SSC_WORKER_DIFFERS,
                                                  isfinite(cost_ns) ? cost_ns : NAN, worker, 1);
    finding->message = ssc_format(arena, "%s differs from the other workers: %s.",
                                  ssc_say_worker(worker), say_difference(arena, first));
    finding->evidence = count ? ssc_format(arena, "%s.", ssc_text_string(&others)) : NULL;
    finding->advice = "Look for what only this worker has: other data, extra code such as logging, "
                      "or a slower host or device.";
}

static void report_workers(ssc_analysis *analysis, const readings *differing)
{
    const ssc_worker *told[MOST_FINDINGS];
    size_t count = 0;
    SSC_EACH(each, *differing) {
        bool is_new = count < MOST_FINDINGS;
        for (size_t i = 0; i < count; i++)
            is_new &= told[i] != each->worker;
        if (is_new) {
            told[count++] = each->worker;
            report_worker(analysis, differing, each);
        }
    }
}

void ssc_find_differing_workers(ssc_analysis *analysis, const ssc_workers *workers)
{
    if (workers->count < 2)
        return;
    comparison peers = {.arena = ssc_arena_child(analysis->arena),
                        .margin = analysis->thresholds->worker_differs};
    compare_peers(&peers, workers, false);
    compare_peers(&peers, workers, true);
    SSC_SORT(peers.differing, compare_costs);
    SSC_EACH(each, peers.differing)
        SSC_ADD(analysis->tables, metric_differences, .worker = each->worker->name,
                .name = each->figure.name, .statistic = each->figure.statistic_name,
                .unit = ssc_metric_units[each->figure.unit], .value = each->figure.value,
                .usual = each->usual);
    report_workers(analysis, &peers.differing);
    ssc_arena_free(peers.arena);
}
