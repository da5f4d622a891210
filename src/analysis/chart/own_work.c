/* A digest keeps how long each segment of a rank's own work is, and not when it ran. The operations
 * around it tell: it begins after those that held it up, and ends before those that it issued. */
#include "analysis/chart/chart.h"
#include "digest/packing.h"

/* Short segments are joined, so that a step has about this many at most. */
enum { MOST_STRETCHES = 150 };

static int64_t length_ns(const ssc_own_stretch *stretch)
{
    int64_t total_ns = 0;
    for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
        total_ns = ssc_add_capped(total_ns, stretch->work_ns[work]);
    return total_ns;
}

/* Each has the whole step as the time in which it may lie. */
static ssc_own_stretches read_segments(ssc_arena *arena, ssc_packed packed, ssc_interval window)
{
    ssc_own_stretches all = {0};
    ssc_column_reader columns[SSC_SEGMENT_COLUMN_COUNT];
    ssc_open_columns(packed, columns, packed.column_count);
    while (all.count < packed.count) {
        ssc_own_stretch segment = {.time = window};
        for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
            segment.work_ns[work] = ssc_next_value(&columns[work]);
        *SSC_PUSH(arena, all) = segment;
    }
    return all;
}

/* `first` is the number of the first segment among all of the rank's. */
static void narrow_by_operations(ssc_own_stretches *all, size_t first, const ssc_comm_list *comms)
{
    SSC_EACH(comm, *comms) {
        size_t held = comm->holds - first, issuer = comm->follows - first;
        if (held < all->count)
            all->at[held].time.start_ns = ssc_max(all->at[held].time.start_ns, comm->time.end_ns);
        if (issuer < all->count)
            all->at[issuer].time.end_ns = ssc_min(all->at[issuer].time.end_ns, comm->time.start_ns);
    }
}

/* As early as they may be, but with room for those that follow. */
static void place(ssc_own_stretches *all, ssc_interval window)
{
    int64_t latest_ns = window.end_ns, earliest_ns = window.start_ns;
    for (size_t i = all->count; i-- > 0;) {
        ssc_interval *time = &all->at[i].time;
        latest_ns = ssc_add_capped(ssc_min(latest_ns, time->end_ns), -length_ns(&all->at[i]));
        time->start_ns = ssc_min(time->start_ns, latest_ns);
    }
    SSC_EACH(each, *all) {
        each->time.start_ns = ssc_max(each->time.start_ns, earliest_ns);
        each->time.end_ns = earliest_ns =
            ssc_min(window.end_ns, ssc_add_capped(each->time.start_ns, length_ns(each)));
    }
}

static void join_short(ssc_own_stretches *all, int64_t least_ns)
{
    size_t kept = 0;
    SSC_EACH(each, *all) {
        if (ssc_length_ns(each->time) == 0)
            continue;
        if (kept == 0 || each->time.end_ns - all->at[kept - 1].time.start_ns > 2 * least_ns) {
            all->at[kept++] = *each;
            continue;
        }
        ssc_own_stretch *last = &all->at[kept - 1];
        last->time.end_ns = each->time.end_ns;
        for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
            last->work_ns[work] = ssc_add_capped(last->work_ns[work], each->work_ns[work]);
    }
    all->count = kept;
}

ssc_own_stretches ssc_find_own_work(ssc_arena *arena, const ssc_rank *rank, uint32_t aligned,
                                    const ssc_comm_list *comms)
{
    const ssc_packed *segments = rank->digest->segments_of_step;
    if (!segments)
        return (ssc_own_stretches){0};
    size_t first = 0;
    for (uint32_t step = 0; step < rank->aligned_steps[aligned]; step++)
        first += segments[step].count;
    ssc_interval window = ssc_aligned_step(rank, aligned)->window;
    ssc_own_stretches all = read_segments(arena, segments[rank->aligned_steps[aligned]], window);
    narrow_by_operations(&all, first, comms);
    place(&all, window);
    join_short(&all, ssc_length_ns(window) / MOST_STRETCHES);
    return all;
}
