/* A few hundred moments of a history, for its picture: the lowest and the highest of each stretch.
 */
#include "base/stats.h"
#include "trace/memory/history.h"

enum { STRETCHES = 200, MOST_BANDS = 7 };

static void add_sample(ssc_arena *arena, ssc_memory_sample_list *samples,
                       const ssc_memory_events *events, size_t i)
{
    const ssc_memory_event *event = &events->at[i];
    if (samples->count == 0 || SSC_LAST(*samples).event != i)
        *SSC_PUSH(arena, *samples) = (ssc_memory_sample){
            (uint32_t)i, (float)ssc_max(0, event->live_bytes),
            event->reserved_bytes != SSC_UNKNOWN ? (float)event->reserved_bytes : NAN};
}

static ssc_memory_sample_list choose_samples(ssc_arena *arena, const ssc_memory_events *events)
{
    ssc_memory_sample_list samples = {0};
    size_t first = 0;
    while (first + 1 < events->count && events->at[first + 1].action == SSC_MEMORY_HELD)
        first++;
    add_sample(arena, &samples, events, first);
    size_t length = (events->count - first + STRETCHES - 1) / STRETCHES;
    for (size_t start = first; start < events->count; start += length) {
        size_t low = start, high = start;
        for (size_t i = start; i < start + length && i < events->count; i++) {
            low = events->at[i].live_bytes < events->at[low].live_bytes ? i : low;
            high = events->at[i].live_bytes > events->at[high].live_bytes ? i : high;
        }
        add_sample(arena, &samples, events, low < high ? low : high);
        add_sample(arena, &samples, events, low < high ? high : low);
    }
    add_sample(arena, &samples, events, events->count - 1);
    return samples;
}

/* For each event, and for one past them: the first sample that is taken at it or later. */
static const uint16_t *index_samples(const ssc_memory_history *history,
                                     const ssc_memory_sample_list *samples)
{
    uint16_t *sample_from = SSC_NEW(history->scratch, uint16_t, history->events.count + 1);
    size_t event = 0;
    for (size_t i = 0; i < samples->count; i++)
        while (event <= samples->at[i].event)
            sample_from[event++] = (uint16_t)i;
    sample_from[event] = (uint16_t)samples->count;
    return sample_from;
}

typedef struct {
    double bytes; /* first, for sorting */
    const char *site;
    double area; /* under its curve, over the curve's height */
    ssc_byte_level_list levels;
} candidate;

/* The steadiest lie lowest, so that the others ride on a flat base. */
static int compare_steadiness(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    int order = SSC_COMPARE(y->area, x->area);
    return order ? order : strcmp(x->site, y->site);
}

static int compare_sizes(const void *a, const void *b)
{
    int order = ssc_compare_double(b, a);
    return order ? order : strcmp(((const candidate *)a)->site, ((const candidate *)b)->site);
}

static ssc_byte_level_list trace_site(ssc_arena *arena, const ssc_memory_history *history,
                                      const ssc_blocks *blocks,
                                      const ssc_memory_sample_list *samples,
                                      const uint16_t *sample_from, const char *site)
{
    bool *is_own = SSC_NEW(history->scratch, bool, history->origins.count);
    for (size_t i = 0; i < history->origins.count; i++)
        is_own[i] = strcmp(history->origins.at[i].site, site) == 0;
    /* The older blocks are whatever no other site has. */
    double *changes = SSC_NEW(history->scratch, double, samples->count + 1), sum = 0;
    SSC_EACH(block, *blocks) {
        if (is_own[block->origin] != is_own[0]) {
            changes[sample_from[block->born]] += (double)block->bytes;
            changes[sample_from[ssc_min(block->died, (int64_t)history->events.count)]] -=
                (double)block->bytes;
        }
    }
    ssc_byte_level_list levels = {0};
    for (size_t i = 0; i < samples->count; i++) {
        sum += changes[i];
        double bytes =
            is_own[0] ? (double)history->events.at[samples->at[i].event].live_bytes - sum : sum;
        *SSC_PUSH(arena, levels) = (float)fmin(fmax(0, bytes), (double)SSC_MOST_BYTES);
    }
    return levels;
}

void ssc_sample_history(ssc_arena *arena, const ssc_memory_history *history,
                        const ssc_blocks *blocks, ssc_allocator *allocator)
{
    allocator->samples = choose_samples(arena, &history->events);
    ssc_names sites = {.arena = history->scratch};
    SSC_VEC(candidate) all = {0};
    SSC_EACH(holder, allocator->holders) {
        ssc_name index = ssc_intern(&sites, ssc_str_of(holder->origin.site));
        if (index == all.count)
            *SSC_PUSH(history->scratch, all) = (candidate){.site = holder->origin.site};
        bool leaks = allocator->leaks.count &&
                     strcmp(allocator->leaks.at->origin.site, holder->origin.site) == 0;
        all.at[index].bytes += leaks ? INFINITY : (double)holder->bytes;
    }
    SSC_SORT(all, compare_sizes);
    while (all.count > MOST_BANDS ||
           (all.count && SSC_LAST(all).bytes < (double)allocator->peak_bytes / 200))
        all.count--;
    const uint16_t *sample_from = index_samples(history, &allocator->samples);
    SSC_EACH(each, all) {
        each->levels =
            trace_site(arena, history, blocks, &allocator->samples, sample_from, each->site);
        double sum = 0, most = 1;
        SSC_EACH(level, each->levels) {
            sum += *level;
            most = fmax(most, *level);
        }
        each->area = sum / most;
    }
    SSC_SORT(all, compare_steadiness);
    SSC_EACH(each, all)
        *SSC_PUSH(arena, allocator->bands) = (ssc_memory_band){each->site, each->levels};
}
