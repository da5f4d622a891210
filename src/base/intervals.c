#include "base/intervals.h"

#include <string.h>

/* ---- Sorting. Events come as a few long runs, with a little disorder among neighbours ---- */

typedef struct {
    ssc_arena *arena;
    char *records;
    size_t count, size;
    bool has_ends;
    SSC_VEC(char) spare;
} sorter;

static bool comes_before(const sorter *self, const void *a_record, const void *b_record)
{
    const int64_t *a_ns = a_record, *b_ns = b_record;
    return a_ns[0] != b_ns[0] ? a_ns[0] < b_ns[0] : self->has_ends && a_ns[1] > b_ns[1];
}

static char *record_at(const sorter *self, size_t index)
{
    return self->records + index * self->size;
}

/* The first place in [low, high) whose record must come after `record`. */
static size_t place_for(const sorter *self, size_t low, size_t high, const void *record)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (comes_before(self, record, record_at(self, middle)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void set_aside(sorter *self, size_t first, size_t end)
{
    SSC_RESERVE(self->arena, self->spare, (end - first) * self->size);
    memcpy(self->spare.at, record_at(self, first), (end - first) * self->size);
}

/* Where the run that begins at `first` ends. A record that is only a little late is moved back. */
static size_t take_run(sorter *self, size_t first)
{
    enum { FURTHEST_MOVE = 16 };
    size_t end = first + 1;
    for (; end < self->count; end++) {
        const char *record = record_at(self, end);
        size_t place = end;
        for (; place > first && comes_before(self, record, record_at(self, place - 1)); place--)
            if (end - place == FURTHEST_MOVE)
                return end;
        if (place == end)
            continue;
        set_aside(self, end, end + 1);
        memmove(record_at(self, place + 1), record_at(self, place), (end - place) * self->size);
        memcpy(record_at(self, place), self->spare.at, self->size);
    }
    return end;
}

/* Merges the runs [first, middle) and [middle, end), a stretch of either at a time. */
static void merge(sorter *self, size_t first, size_t middle, size_t end)
{
    first = place_for(self, first, middle, record_at(self, middle));
    if (first == middle)
        return;
    set_aside(self, first, middle);
    size_t size = self->size;
    const char *left = self->spare.at, *left_end = left + (middle - first) * size;
    const char *right = record_at(self, middle), *right_end = record_at(self, end);
    for (char *out = record_at(self, first); left < left_end;) {
        const char *from = right;
        while (right < right_end && comes_before(self, right, left))
            right += size;
        out = (char *)memmove(out, from, (size_t)(right - from)) + (right - from);
        for (from = left;
             left < left_end && (right == right_end || !comes_before(self, right, left));)
            left += size;
        out = (char *)memcpy(out, from, (size_t)(left - from)) + (left - from);
    }
}

/* Merges the latest runs while they are of like length. Those left halve, so few ever wait. */
static void merge_runs(sorter *self)
{
    size_t starts[64], depth = 0;
    for (size_t first = 0, end; first < self->count; first = end) {
        end = take_run(self, first);
        while (depth && (end == self->count || first - starts[depth - 1] <= 2 * (end - first))) {
            merge(self, starts[depth - 1], first, end);
            first = starts[--depth];
        }
        starts[depth++] = first;
    }
}

static void sort(ssc_arena *arena, sorter self)
{
    if (self.count < 2)
        return;
    self.arena = ssc_arena_child(arena);
    merge_runs(&self);
    ssc_arena_free(self.arena);
}

void ssc_sort_by_time(ssc_arena *arena, void *records, size_t count, size_t size_bytes)
{
    sort(arena, (sorter){.records = records, count, size_bytes, .has_ends = true});
}

void ssc_sort_by_instant(ssc_arena *arena, void *records, size_t count, size_t size_bytes)
{
    sort(arena, (sorter){.records = records, count, size_bytes, .has_ends = false});
}

/* ---- Sets ---- */

void ssc_timeset_add(ssc_arena *arena, ssc_timeset *set, ssc_interval interval)
{
    if (interval.end_ns <= interval.start_ns)
        return;
    ssc_piece *last = set->count ? &SSC_LAST(*set) : NULL;
    if (last && interval.start_ns <= last->time.end_ns) {
        last->time.end_ns = ssc_max(last->time.end_ns, interval.end_ns);
        return;
    }
    int64_t earlier_ns = last ? last->earlier_ns + ssc_length_ns(last->time) : 0;
    *SSC_PUSH(arena, *set) = (ssc_piece){interval, earlier_ns};
}

ssc_timeset ssc_timeset_union(ssc_arena *arena, const ssc_timeset *a, const ssc_timeset *b)
{
    ssc_timeset both = {0};
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a =
            j == b->count || (i < a->count && a->at[i].time.start_ns < b->at[j].time.start_ns);
        ssc_timeset_add(arena, &both, from_a ? a->at[i++].time : b->at[j++].time);
    }
    return both;
}

static size_t seek_between(const ssc_timeset *set, size_t low, size_t high, int64_t time_ns)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->at[middle].time.end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t ssc_timeset_seek(const ssc_timeset *set, int64_t time_ns)
{
    return seek_between(set, 0, set->count, time_ns);
}

/* Gallops forward, so that a near piece is found in a few steps. */
static size_t seek_from(const ssc_timeset *set, size_t low, int64_t time_ns)
{
    size_t high = low;
    for (size_t stride = 1; high < set->count && set->at[high].time.end_ns <= time_ns;
         stride *= 2) {
        low = high + 1;
        high += stride;
    }
    return seek_between(set, low, high < set->count ? high : set->count, time_ns);
}

/* `index` is what seeking the instant gives. */
static int64_t length_before_ns(const ssc_timeset *set, size_t index, int64_t time_ns)
{
    const ssc_piece *piece = &set->at[index < set->count ? index : index - 1];
    return piece->earlier_ns +
           ssc_length_ns(ssc_clip(piece->time, (ssc_interval){INT64_MIN, time_ns}));
}

/* `first` is what seeking the window's start gives. */
static int64_t within_ns(const ssc_timeset *set, size_t first, ssc_interval window)
{
    if (first == set->count || set->at[first].time.start_ns >= window.end_ns ||
        window.end_ns <= window.start_ns)
        return 0;
    return length_before_ns(set, seek_from(set, first, window.end_ns), window.end_ns) -
           length_before_ns(set, first, window.start_ns);
}

int64_t ssc_timeset_within_ns(const ssc_timeset *set, ssc_interval window)
{
    return within_ns(set, ssc_timeset_seek(set, window.start_ns), window);
}

int64_t ssc_cursor_within_ns(ssc_timeset_cursor *cursor, ssc_interval window)
{
    const ssc_timeset *set = cursor->set;
    bool is_behind = cursor->piece && set->at[cursor->piece - 1].time.end_ns > window.start_ns;
    cursor->piece = is_behind ? seek_between(set, 0, cursor->piece, window.start_ns)
                              : seek_from(set, cursor->piece, window.start_ns);
    return within_ns(set, cursor->piece, window);
}
