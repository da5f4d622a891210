/* Where calls block, nobody makes its next call before all members have made this one. That bounds
 * how far two clocks are apart, and tightly where one call follows another at once. */
#include "base/stats.h"
#include "join/calls/calls.h"

#define WIDEST_BOUNDS_NS (10 * SSC_MS)

typedef struct {
    uint32_t caller, other;
    double least_ns, most_ns; /* that the former's clock is ahead */
} bounds;

static double issued_ns(const ssc_caller *caller, size_t call, const ssc_caller *since)
{
    int64_t ns =
        call < caller->record->calls.count ? ssc_call_of(caller, call)->issued_ns : SSC_UNKNOWN;
    return ns != SSC_UNKNOWN ? (double)(ns - ssc_max(0, ssc_call_of(since, 0)->issued_ns)) : NAN;
}

static bounds bound(const ssc_calls *calls, const ssc_seat *own, const ssc_seat *other)
{
    const ssc_caller *a = own->caller, *b = other->caller;
    bounds found = {(uint32_t)(a - calls->callers.at), (uint32_t)(b - calls->callers.at), -INFINITY,
                    INFINITY};
    SSC_EACH(ours, own->collectives) {
        uint32_t theirs = ssc_find_collective(other, ssc_call_of(a, *ours)->sequence);
        if (theirs == SSC_NONE || !ssc_op_synchronises(ssc_kind_of(a, *ours)->op))
            continue;
        found.least_ns = fmax(found.least_ns, issued_ns(a, *ours, a) - issued_ns(b, theirs + 1, a));
        found.most_ns = fmin(found.most_ns, issued_ns(a, *ours + 1, a) - issued_ns(b, theirs, a));
    }
    return found;
}

static int compare_widths(const void *a, const void *b)
{
    const bounds *x = a, *y = b;
    int order = SSC_COMPARE(x->most_ns - x->least_ns, y->most_ns - y->least_ns);
    order = order ? order : SSC_COMPARE(x->caller, y->caller);
    return order ? order : SSC_COMPARE(x->other, y->other);
}

typedef struct {
    uint32_t parent, size;
    double ahead_ns; /* of the parent */
} clock_node;

static clock_node root_of(const clock_node *all, uint32_t index)
{
    double ahead_ns = 0;
    for (; all[index].parent != index; index = all[index].parent)
        ahead_ns += all[index].ahead_ns;
    return (clock_node){index, all[index].size, ahead_ns};
}

int64_t *ssc_fit_callers_clocks(ssc_arena *arena, const ssc_calls *calls)
{
    SSC_VEC(bounds) all = {0};
    for (size_t group = 0; group < calls->groups.count; group++) {
        const ssc_seat *first = NULL;
        SSC_EACH(seat, calls->seats[group]) {
            if (first && seat->collectives.count)
                *SSC_PUSH(arena, all) = bound(calls, seat, first);
            first = first || !seat->collectives.count ? first : seat;
        }
    }
    SSC_SORT(all, compare_widths);
    clock_node *nodes = SSC_NEW(arena, clock_node, calls->callers.count);
    for (uint32_t i = 0; i < calls->callers.count; i++)
        nodes[i] = (clock_node){i, .size = 1};
    SSC_EACH(each, all) {
        clock_node a = root_of(nodes, each->caller), b = root_of(nodes, each->other);
        double ahead_ns = fmin(fmax(0, each->least_ns), each->most_ns),
               apart_ns = ahead_ns - a.ahead_ns + b.ahead_ns;
        if (each->least_ns > each->most_ns + SSC_MS ||
            (a.parent != b.parent && ahead_ns != 0 &&
             each->most_ns - each->least_ns > WIDEST_BOUNDS_NS))
            return NULL;
        if (a.parent == b.parent)
            continue;
        bool is_smaller = a.size < b.size;
        nodes[is_smaller ? a.parent : b.parent] = (clock_node){
            is_smaller ? b.parent : a.parent, .ahead_ns = is_smaller ? apart_ns : -apart_ns};
        nodes[is_smaller ? b.parent : a.parent].size = a.size + b.size;
    }
    int64_t *ahead_ns = SSC_NEW(arena, int64_t, calls->callers.count);
    for (uint32_t i = 0; i < calls->callers.count; i++)
        ahead_ns[i] = (int64_t)fmin(fmax(root_of(nodes, i).ahead_ns, -0x1p60), 0x1p60);
    return ahead_ns;
}
