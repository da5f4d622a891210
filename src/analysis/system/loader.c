/* Statistics of PyTorch's data loader, from the framework events. */
#include "analysis/system/system.h"

#define OUTLIER_FACTOR 2.0

typedef enum { START, WORKER, GET_NEXT, BATCH } series_kind;
static const char *const series_names[] = {"start", "worker", "get_next", "batch"};

typedef struct {
    series_kind series;
    const char *name; /* parts a series; or NULL */
    ssc_interval time;
    const ssc_framework_event *event;
} timing;
typedef SSC_VEC(timing) timings;

static timings gather_timings(ssc_system *system)
{
    ssc_arena *scratch = system->scratch;
    timings all = {0};
    ssc_names processes = {.arena = scratch};
    ssc_numbers latest_ns = {0}; /* each process's latest call for a batch */
    SSC_EACH(event, system->facts->events) {
        const char *name = ssc_name_text(&system->facts->names, event->name);
        if (event->role == SSC_EVENT_LOADER_START)
            *SSC_PUSH(scratch, all) = (timing){START, name, event->time, event};
        if (event->role == SSC_EVENT_LOADER_WORKER)
            *SSC_PUSH(scratch, all) = (timing){WORKER, NULL, event->time, event};
        if (event->role != SSC_EVENT_LOADER_NEXT)
            continue;
        *SSC_PUSH(scratch, all) = (timing){GET_NEXT, NULL, event->time, event};
        ssc_name process = SSC_INTERN_TUPLE(&processes, event->worker, event->loader->process_id);
        if (process == latest_ns.count)
            *SSC_PUSH(scratch, latest_ns) = SSC_UNKNOWN;
        else
            *SSC_PUSH(scratch, all) =
                (timing){BATCH, NULL, {latest_ns.at[process], event->time.start_ns}, event};
        latest_ns.at[process] = event->time.start_ns;
    }
    return all;
}

static int compare_series(const timing *x, const timing *y)
{
    int order = SSC_COMPARE(x->series, y->series);
    return order ? order : ssc_natural_compare(x->name, y->name);
}

/* Within a series, the longest first. */
static int compare_timings(const void *a, const void *b)
{
    const timing *x = a, *y = b;
    int order = compare_series(x, y);
    order = order ? order : SSC_COMPARE(ssc_length_ns(y->time), ssc_length_ns(x->time));
    return order ? order : SSC_COMPARE(x->event, y->event);
}

static int64_t list_outliers(ssc_system *system, const timings *series, double median_ns)
{
    ssc_dataloader_outliers_rows *table = &system->analysis->tables->dataloader_outliers;
    size_t earlier_rows = table->count;
    SSC_EACH(each, *series)
        if ((double)ssc_length_ns(each->time) >= OUTLIER_FACTOR * median_ns)
            SSC_ADD(system->analysis->tables, dataloader_outliers,
                    .series = series_names[each->series], .name = each->name,
                    .worker = system->facts->workers.at[each->event->worker].name,
                    .worker_id = each->event->loader->worker_id,
                    .start_ns = ssc_since_origin(system, each->time.start_ns),
                    .duration_ns = ssc_length_ns(each->time));
    return (int64_t)(table->count - earlier_rows);
}

static void summarise_series(ssc_system *system, const timings *series)
{
    const timing *longest = series->at;
    const ssc_framework_event *first = longest->event;
    ssc_sample durations = {0};
    SSC_EACH(each, *series) {
        ssc_sample_add(system->scratch, &durations, (double)ssc_length_ns(each->time));
        first = each->event < first ? each->event : first;
    }
    double median_ns = ssc_median(&durations);
    bool is_start = longest->series == START;
    SSC_ADD(system->analysis->tables, dataloader, .series = series_names[longest->series],
            .name = longest->name, .count = (int64_t)series->count, .median_ns = median_ns,
            .max_ns = ssc_length_ns(longest->time),
            .outliers = list_outliers(system, series, median_ns),
            .num_workers = is_start ? first->loader->worker_count : SSC_UNKNOWN,
            .pin_memory = is_start ? first->loader->pins_memory : SSC_UNKNOWN);
}

void ssc_summarise_loader_events(ssc_system *system)
{
    timings all = gather_timings(system);
    SSC_SORT(all, compare_timings);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && compare_series(&all.at[first], &all.at[end]) == 0)
            end++;
        summarise_series(system, &(timings){.at = all.at + first, .count = end - first});
    }
}
