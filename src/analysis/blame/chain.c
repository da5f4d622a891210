/* Follows waits outwards from a culprit: who waits for it, and who waits for those.
 *
 * A search outwards through the table of waits gives each rank its distance from the culprit. A
 * rank that it reaches is a victim in the axis where it waits most beyond the least of its peers.
 */
#include "analysis/blame/peers.h"

/* Waits below this share of the culprit's cost are not its doing. */
#define LEAST_SHARE 0.25

typedef struct {
    ssc_numbers ranks;
    double sum_ns;
} victims;

typedef enum { DIRECT, FURTHER, DISTANCE_COUNT } distance;

/* For each rank, those that wait for it. */
static const ssc_indices *find_waiters(const ssc_analysis *analysis, ssc_arena *scratch,
                                       double cost_ns)
{
    /* When a culprit's whole TP group comes late, its members take turns at being last. */
    ssc_waits waits = ssc_waits_over(analysis, scratch, LEAST_SHARE * cost_ns / 4, NULL);
    ssc_indices *waiters = SSC_NEW(scratch, ssc_indices, analysis->job->ranks.count);
    SSC_EACH(wait, waits)
        *SSC_PUSH(scratch, waiters[wait->late_rank]) = wait->rank;
    return waiters;
}

/* How many waits lie between each rank and a culprit; SSC_NONE if none leads there. */
static uint32_t *count_hops(const ssc_analysis *analysis, const ssc_indices *culprits,
                            double cost_ns)
{
    size_t rank_count = analysis->job->ranks.count;
    uint32_t *hops = SSC_NEW(analysis->arena, uint32_t, rank_count);
    memset(hops, 0xFF, rank_count * sizeof *hops);
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    const ssc_indices *waiters = find_waiters(analysis, scratch, cost_ns);
    ssc_indices reached = {0};
    SSC_EACH(culprit, *culprits) {
        hops[*culprit] = 0;
        *SSC_PUSH(scratch, reached) = *culprit;
    }
    for (size_t i = 0; i < reached.count; i++) {
        uint32_t late = reached.at[i];
        SSC_EACH(waiter, waiters[late]) {
            if (hops[*waiter] == SSC_NONE) {
                hops[*waiter] = hops[late] + 1;
                *SSC_PUSH(scratch, reached) = *waiter;
            }
        }
    }
    ssc_arena_free(scratch);
    return hops;
}

/* For each peer group and axis, the least that a rank waits: the part that is nobody's fault. */
static double *least_waits_ns(const ssc_analysis *analysis)
{
    const ssc_peers *peers = analysis->peers;
    double *least_ns = SSC_NEW(analysis->arena, double, peers->peer_groups.count *SSC_AXIS_COUNT);
    for (size_t cell = 0; cell < peers->peer_groups.count * SSC_AXIS_COUNT; cell++) {
        least_ns[cell] = INFINITY;
        SSC_EACH(rank, peers->peer_groups.at[cell / SSC_AXIS_COUNT].ranks)
            least_ns[cell] =
                fmin(least_ns[cell], analysis->means[*rank].wait_by_axis_ns[cell % SSC_AXIS_COUNT]);
    }
    return least_ns;
}

static void find_victims(const ssc_analysis *analysis, const ssc_indices *culprits, double cost_ns,
                         victims found[DISTANCE_COUNT][SSC_AXIS_COUNT])
{
    const uint32_t *hops = count_hops(analysis, culprits, cost_ns);
    const double *least_ns = least_waits_ns(analysis);
    for (uint32_t rank = 0; rank < analysis->job->ranks.count; rank++) {
        const double *waits_ns = analysis->means[rank].wait_by_axis_ns;
        const double *floor_ns = &least_ns[analysis->peers->peer_group_of[rank] * SSC_AXIS_COUNT];
        int worst = 0;
        for (int axis = 1; axis < SSC_AXIS_COUNT; axis++)
            worst =
                waits_ns[axis] - floor_ns[axis] > waits_ns[worst] - floor_ns[worst] ? axis : worst;
        double extra_ns = waits_ns[worst] - floor_ns[worst];
        if (hops[rank] == 0 || hops[rank] == SSC_NONE || !(extra_ns > LEAST_SHARE * cost_ns))
            continue;
        victims *kind = &found[hops[rank] > 1 ? FURTHER : DIRECT][worst];
        *SSC_PUSH(analysis->arena, kind->ranks) = analysis->job->ranks.at[rank].rank;
        kind->sum_ns += extra_ns;
    }
}

/* The order in which a delay travels. */
static const ssc_axis outwards[] = {SSC_AXIS_TP, SSC_AXIS_CP, SSC_AXIS_EP,
                                    SSC_AXIS_PP, SSC_AXIS_DP, SSC_AXIS_UNKNOWN};

static const char *say_who_waits(ssc_arena *arena, victims *kind)
{
    return ssc_format(arena, "%s wait%s", ssc_say_list(arena, "rank", &kind->ranks),
                      kind->ranks.count > 1 ? "" : "s");
}

static const char *say_briefly(ssc_arena *arena, victims found[DISTANCE_COUNT][SSC_AXIS_COUNT],
                               const char *culprit)
{
    ssc_text text = {.arena = arena};
    const victims *first = NULL;
    for (size_t i = 0; i < SSC_COUNT(outwards) && !first; i++) {
        if (found[DIRECT][outwards[i]].ranks.count) {
            first = &found[DIRECT][outwards[i]];
            ssc_text_printf(&text, "; %s for %s in %s",
                            say_who_waits(arena, &found[DIRECT][outwards[i]]), culprit,
                            ssc_axis_titles[outwards[i]]);
        }
    }
    const char *joint = ", and the rest in ";
    for (size_t i = 0; i < SSC_COUNT(outwards) && first; i++) {
        const victims *direct = &found[DIRECT][outwards[i]];
        if ((direct != first && direct->ranks.count) || found[FURTHER][outwards[i]].ranks.count) {
            ssc_text_printf(&text, "%s%s", joint, ssc_axis_titles[outwards[i]]);
            joint = " and ";
        }
    }
    return ssc_text_string(&text);
}

static const char *say_in_full(ssc_arena *arena, victims found[DISTANCE_COUNT][SSC_AXIS_COUNT])
{
    static const char *const openings[DISTANCE_COUNT] = {" Delayed directly: ",
                                                         " Delayed in turn: "};
    ssc_text text = {.arena = arena};
    for (distance far = DIRECT; far < DISTANCE_COUNT; far++) {
        size_t start = text.count;
        for (size_t i = 0; i < SSC_COUNT(outwards); i++) {
            victims *kind = &found[far][outwards[i]];
            if (kind->ranks.count)
                ssc_text_printf(&text, "%s%s %s more in %s",
                                text.count > start ? "; " : openings[far],
                                say_who_waits(arena, kind),
                                ssc_say_time(arena, kind->sum_ns / (double)kind->ranks.count),
                                ssc_axis_titles[outwards[i]]);
        }
        ssc_text_printf(&text, "%s", text.count > start ? "." : "");
    }
    return ssc_text_string(&text);
}

ssc_chain ssc_trace_waits(const ssc_analysis *analysis, const ssc_indices *culprits, double cost_ns)
{
    victims found[DISTANCE_COUNT][SSC_AXIS_COUNT] = {0};
    find_victims(analysis, culprits, cost_ns, found);
    return (ssc_chain){say_briefly(analysis->arena, found, culprits->count > 1 ? "them" : "it"),
                       say_in_full(analysis->arena, found)};
}
