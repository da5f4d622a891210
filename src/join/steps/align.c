#include "join/steps/align.h"

#include <string.h>

const char *const ssc_align_status_names[SSC_EMPTY_INTERSECTION + 1] = {
    "ok", "no_steps", "host_without_steps", "no_overlap", "empty_intersection"};

static bool is_empty(ssc_align_span step)
{
    return step.end <= step.begin;
}

/* Consecutive steps of one host. */
typedef struct {
    const ssc_align_span *steps;
    size_t step_count;
} stretch;

static ssc_align_span hull_of(stretch some)
{
    ssc_align_span hull = {.begin = UINT64_MAX};
    for (const ssc_align_span *step = some.steps; step < some.steps + some.step_count; step++) {
        if (!is_empty(*step)) {
            hull.begin = step->begin < hull.begin ? step->begin : hull.begin;
            hull.end = step->end > hull.end ? step->end : hull.end;
        }
    }
    return hull;
}

static bool is_in_sequence(const stretch *host)
{
    uint64_t reached = 0;
    for (const ssc_align_span *step = host->steps; step < host->steps + host->step_count; step++) {
        if (!is_empty(*step) && step->begin < reached)
            return false;
        reached = is_empty(*step) ? reached : step->end;
    }
    return true;
}

static void add_overlap(uint64_t *score, ssc_align_span a, ssc_align_span b)
{
    uint64_t begin = a.begin > b.begin ? a.begin : b.begin, end = a.end < b.end ? a.end : b.end;
    if (end > begin && __builtin_add_overflow(*score, end - begin, score))
        *score = UINT64_MAX;
}

/* `scores` is indexed by offset, so from 1 - host->step_count. */
static void score_offsets(const stretch *chief, const stretch *host, uint64_t *scores)
{
    ptrdiff_t m = (ptrdiff_t)chief->step_count, n = (ptrdiff_t)host->step_count;
    if (!is_in_sequence(chief) || !is_in_sequence(host)) {
        for (ptrdiff_t c = 0; c < m; c++)
            for (ptrdiff_t h = 0; h < n; h++)
                add_overlap(&scores[c - h], chief->steps[c], host->steps[h]);
        return;
    }
    for (ptrdiff_t c = 0, h = 0; c < m && h < n;) {
        ssc_align_span ours = chief->steps[c], theirs = host->steps[h];
        add_overlap(&scores[c - h], ours, theirs);
        c += is_empty(ours) || (!is_empty(theirs) && ours.end <= theirs.end);
        h += is_empty(theirs) || (!is_empty(ours) && theirs.end <= ours.end);
    }
}

/* The host's step i is the chief's step i + offset. A tie goes to the offset tried first: 0, 1, 2,
 * ..., then -1, -2, ... SSC_UNKNOWN if none gives any overlap. */
static int64_t choose_offset(ssc_arena *arena, const stretch *chief, const stretch *host)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    int64_t m = (int64_t)chief->step_count, n = (int64_t)host->step_count, best = 0;
    uint64_t *scores = SSC_NEW(scratch, uint64_t, (size_t)(m + n)) + n;
    score_offsets(chief, host, scores);
    for (int64_t tried = 1; tried < m + n - 1; tried++) {
        int64_t offset = tried < m ? tried : m - 1 - tried;
        if (scores[offset] > scores[best])
            best = offset;
    }
    best = scores[best] > 0 ? best : SSC_UNKNOWN;
    ssc_arena_free(scratch);
    return best;
}

typedef struct {
    const ssc_align_host *host;
    stretch window;
    ssc_align_span hull;
} cursor;

/* Returns false past the last window. */
static bool next_window(cursor *at)
{
    const ssc_align_span *first = at->window.steps + at->window.step_count;
    size_t left = (size_t)(at->host->steps + at->host->step_count - first), count = left > 0;
    while (count < left && !first[count].opens_window)
        count++;
    at->window = (stretch){first, count};
    at->hull = hull_of(at->window);
    return count > 0;
}

/* Sets `shared` to the host's index for each of the chief's steps, or SSC_NONE. */
static void pair_windows(ssc_arena *arena, const ssc_align_host *chief, ssc_align_host *host)
{
    host->shared = memset(SSC_NEW(arena, uint32_t, chief->step_count), 0xFF,
                          chief->step_count * sizeof(uint32_t));
    cursor ours = {chief, .window.steps = chief->steps},
           theirs = {host, .window.steps = host->steps};
    int64_t chief_done = 0, host_done = 0;
    for (bool goes_on = next_window(&ours) && next_window(&theirs); goes_on;) {
        bool meet = ours.hull.begin < theirs.hull.end && theirs.hull.begin < ours.hull.end;
        int64_t offset = meet ? choose_offset(arena, &ours.window, &theirs.window) : SSC_UNKNOWN;
        host->overlaps |= offset != SSC_UNKNOWN;
        for (int64_t i = 0; offset != SSC_UNKNOWN && i < (int64_t)theirs.window.step_count; i++) {
            int64_t c = ours.window.steps - chief->steps + i + offset;
            int64_t h = theirs.window.steps - host->steps + i;
            if (i + offset >= 0 && i + offset < (int64_t)ours.window.step_count &&
                c >= chief_done && h >= host_done) {
                host->shared[c] = (uint32_t)h;
                chief_done = c + 1;
                host_done = h + 1;
            }
        }
        uint64_t our_end = ours.hull.end, their_end = theirs.hull.end;
        goes_on = (our_end > their_end || next_window(&ours)) &&
                  (their_end > our_end || next_window(&theirs));
    }
}

uint64_t ssc_align_extent(const ssc_align_host *host)
{
    ssc_align_span hull = hull_of((stretch){host->steps, host->step_count});
    return is_empty(hull) ? 0 : hull.end - hull.begin;
}

static uint32_t choose_chief(const ssc_align_host *hosts, size_t host_count)
{
    uint32_t chief = 0;
    for (uint32_t i = 1; i < host_count; i++)
        chief = hosts[i].extent < hosts[chief].extent ? i : chief;
    return chief;
}

/* Leaves in each host's `shared` only the steps that all have, and returns their count. */
static size_t intersect(ssc_arena *arena, ssc_align_host *hosts, size_t host_count, size_t count)
{
    bool *is_lacked = SSC_NEW(arena, bool, count);
    for (size_t i = 0; i < host_count; i++)
        for (size_t step = 0; step < count; step++)
            is_lacked[step] |= hosts[i].shared[step] == SSC_NONE;
    size_t kept = 0;
    for (size_t i = 0; i < host_count; i++) {
        kept = 0;
        for (size_t step = 0; step < count; step++)
            if (!is_lacked[step])
                hosts[i].shared[kept++] = hosts[i].shared[step];
    }
    return kept;
}

ssc_alignment ssc_align(ssc_arena *arena, ssc_align_host *hosts, size_t host_count,
                        uint32_t max_steps)
{
    size_t with_steps = 0;
    for (size_t i = 0; i < host_count; i++) {
        with_steps += hosts[i].step_count > 0;
        hosts[i].overlaps = true;
    }
    if (with_steps == 0 || with_steps < host_count)
        return (ssc_alignment){with_steps ? SSC_HOST_WITHOUT_STEPS : SSC_NO_STEPS, SSC_NONE, 0, 0};

    uint32_t chief = choose_chief(hosts, host_count);
    size_t count = hosts[chief].step_count;
    hosts[chief].shared = SSC_NEW(arena, uint32_t, count);
    for (uint32_t step = 0; step < count; step++)
        hosts[chief].shared[step] = step;
    bool all_overlap = true;
    for (size_t i = 0; i < host_count; i++) {
        hosts[i].overlaps = i == chief;
        if (i != chief)
            pair_windows(arena, &hosts[chief], &hosts[i]);
        all_overlap &= hosts[i].overlaps;
    }
    count = intersect(arena, hosts, host_count, count);
    if (count == 0)
        return (ssc_alignment){all_overlap ? SSC_EMPTY_INTERSECTION : SSC_NO_OVERLAP, chief, 0, 0};
    uint32_t kept = (uint32_t)ssc_min((int64_t)count, max_steps);
    return (ssc_alignment){SSC_ALIGNED, chief, kept, (uint32_t)count - kept};
}
