/* Sets each rank's clock against the lowest rank's. Every pair of ranks in a lane gives an offset
 * with an error; the most exact of those that span the ranks are chained, and their errors add. */
#include "base/sets.h"
#include "base/stats.h"
#include "run/stages.h"

#include <inttypes.h>

/* Offsets up to this are ordinary between hosts. */
#define USUAL_OFFSET_NS SSC_MS
/* Members' ends can differ steadily by about this much, which looks like an offset. */
#define STEADY_SKEW_NS (100 * SSC_US)

typedef struct {
    uint32_t from, to;
    ssc_fit fit;
    bool is_from_messages;
} edge;
typedef SSC_VEC(edge) edges;

/* A message cannot arrive before it is sent, so the receiver's clock is ahead by at most this. */
static int64_t causal_limit_ns(ssc_arena *arena, const ssc_lane *lane)
{
    const ssc_party *sender = &lane->parties.at[0], *receiver = &lane->parties.at[1];
    ssc_arena *scratch = ssc_arena_child(arena);
    const uint32_t *partners = ssc_pair_comms(scratch, sender, receiver, receiver->fit.offset_ns,
                                              4 * receiver->fit.error_ns);
    int64_t limit_ns = INT64_MAX;
    for (size_t i = 0; i < sender->comms.count; i++)
        if (partners[i] != SSC_NONE)
            limit_ns = ssc_min(limit_ns, receiver->comms.at[partners[i]]->time.end_ns -
                                             sender->comms.at[i]->time.start_ns);
    ssc_arena_free(scratch);
    return limit_ns;
}

/* A steady lag between the ends cancels in the mean of both directions. But where one side's
 * receives come late, their ends scatter, and the other direction alone is the better guide. */
static int64_t likeliest_offset_ns(const ssc_fit *out, const ssc_fit *back)
{
    enum { FAR_TIGHTER = 8 };
    return back->error_ns > FAR_TIGHTER * out->error_ns ? out->offset_ns
           : out->error_ns > FAR_TIGHTER * back->error_ns
               ? -back->offset_ns
               : out->offset_ns - ssc_add_capped(out->offset_ns, back->offset_ns) / 2;
}

/* A send and its receive need not end together, so causality gives the error. With traffic both
 * ways it bounds the offset from both sides. */
static ssc_fit fit_messages(const ssc_job *job, const ssc_lane *lane)
{
    const ssc_lane *reverse = &job->lanes.at[lane->reverse];
    ssc_fit fit = lane->parties.at[1].fit, back = reverse->parties.at[1].fit;
    int64_t highest_ns = causal_limit_ns(job->arena, lane);
    int64_t lowest_ns = back.is_found ? -causal_limit_ns(job->arena, reverse) : -INT64_MAX;
    fit.is_found = highest_ns != INT64_MAX;
    if (!fit.is_found)
        return fit;
    if (lowest_ns == -INT64_MAX ||
        lowest_ns > ssc_add_capped(highest_ns, fit.error_ns + back.error_ns)) {
        fit.error_ns += ssc_abs(highest_ns - fit.offset_ns);
        fit.is_ambiguous |= lowest_ns != -INT64_MAX;
        return fit;
    }
    fit.offset_ns = ssc_max(lowest_ns, ssc_min(likeliest_offset_ns(&fit, &back), highest_ns));
    fit.error_ns = SSC_US + ssc_max(ssc_abs(highest_ns - fit.offset_ns), fit.offset_ns - lowest_ns);
    return fit;
}

/* Two parties of a mixed lane may share nothing, and then the best offset is a wrong one. */
static ssc_fit fit_parties(ssc_arena *scratch, const ssc_lane *lane, size_t a, size_t b,
                           int64_t step_ns)
{
    ssc_fit fit = ssc_fit_clocks(scratch, &lane->parties.at[a], &lane->parties.at[b], step_ns);
    fit.is_found &= fit.is_clear || !lane->is_mixed;
    return fit;
}

static void add_edge(ssc_arena *scratch, edges *found, const ssc_lane *lane, size_t a, size_t b,
                     ssc_fit fit)
{
    if (fit.is_found)
        *SSC_PUSH(scratch, *found) =
            (edge){lane->parties.at[a].rank, lane->parties.at[b].rank, fit, lane->is_one_way};
}

/* One file is written on one clock. */
static void tie_ranks_of_one_file(const ssc_job *job, ssc_arena *scratch, edges *found)
{
    ssc_map first_of_file = {.arena = scratch};
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        const ssc_digest *digest = job->ranks.at[i].digest;
        uint32_t *first = ssc_map_at(&first_of_file, (int64_t)(intptr_t)digest->source);
        if (*first == SSC_NONE)
            *first = i;
        else if (digest->has_timeline)
            *SSC_PUSH(scratch, *found) = (edge){*first, i, {.is_found = true}, false};
    }
}

/* The party that party `i` has its fit against; itself if there is none. */
static size_t reference_of(const ssc_lane *lane, size_t i)
{
    return !lane->chain_stride ? 0 : i < lane->chain_stride ? i : i - lane->chain_stride;
}

static edges find_edges(ssc_job *job, ssc_arena *scratch)
{
    int64_t step_ns = ssc_usual_step_ns(scratch, job->ranks.at);
    SSC_EACH(lane, job->lanes)
        for (size_t i = 1; i < lane->parties.count; i++)
            if (reference_of(lane, i) != i)
                lane->parties.at[i].fit =
                    fit_parties(scratch, lane, reference_of(lane, i), i, step_ns);
    edges found = {0};
    tie_ranks_of_one_file(job, scratch, &found);
    SSC_EACH(lane, job->lanes) {
        for (size_t i = 1; i < lane->parties.count; i++) {
            ssc_fit fit = lane->parties.at[i].fit;
            add_edge(scratch, &found, lane, reference_of(lane, i), i,
                     fit.is_found && lane->is_one_way ? fit_messages(job, lane) : fit);
            /* Neighbours are the likeliest to share something, and may bridge ragged recordings. */
            if (i > 1 && !lane->chain_stride && (lane->is_mixed || !fit.is_found))
                add_edge(scratch, &found, lane, i - 1, i,
                         fit_parties(scratch, lane, i - 1, i, step_ns));
        }
    }
    return found;
}

/* Ranks of one host should share its clock, so it takes more than noise to say otherwise. */
static void trust_shared_hosts(const ssc_job *job, const edges *all)
{
    SSC_EACH(each, *all) {
        const char *host = job->ranks.at[each->from].digest->who.host;
        int64_t size_ns = ssc_abs(each->fit.offset_ns);
        if (host && ssc_same_text(host, job->ranks.at[each->to].digest->who.host) &&
            !each->is_from_messages && size_ns < each->fit.error_ns / 2) {
            each->fit.offset_ns = 0;
            each->fit.error_ns += size_ns;
        }
    }
}

static int compare_edges(const void *a, const void *b)
{
    const edge *x = a, *y = b;
    int order = SSC_COMPARE(x->fit.is_ambiguous, y->fit.is_ambiguous);
    order = order ? order : SSC_COMPARE(x->fit.error_ns, y->fit.error_ns);
    order = order ? order : SSC_COMPARE(x->is_from_messages, y->is_from_messages);
    order = order ? order : SSC_COMPARE(x->from, y->from);
    return order ? order : SSC_COMPARE(x->to, y->to);
}

/* Kruskal's spanning forest, as each rank's edges outwards. */
static edges *span_ranks(ssc_job *job, ssc_arena *scratch, edges *all)
{
    uint32_t *sets = ssc_sets_new(scratch, job->ranks.count);
    edges *outwards = SSC_NEW(scratch, edges, job->ranks.count);
    SSC_SORT(*all, compare_edges);
    SSC_EACH(each, *all) {
        if (!ssc_sets_unite(sets, each->from, each->to))
            continue;
        edge back = {each->to, each->from, each->fit, each->is_from_messages};
        back.fit.offset_ns = -back.fit.offset_ns;
        *SSC_PUSH(scratch, outwards[each->from]) = *each;
        *SSC_PUSH(scratch, outwards[each->to]) = back;
        ssc_warn(
            &job->notes, "clock_ambiguous", each->fit.is_ambiguous,
            "steps are so alike that a clock offset could be wrong by whole steps; the one that "
            "pairs the most operations was taken");
    }
    return outwards;
}

static void spread_offsets(ssc_job *job, ssc_arena *scratch, const edges *outwards)
{
    bool *is_set = SSC_NEW(scratch, bool, job->ranks.count);
    ssc_indices pending = {0};
    for (uint32_t reference = 0; reference < job->ranks.count; reference++) {
        if (!is_set[reference])
            *SSC_PUSH(scratch, pending) = reference;
        is_set[reference] = true;
        while (pending.count) {
            uint32_t at = pending.at[--pending.count];
            const ssc_rank *from = &job->ranks.at[at];
            SSC_EACH(each, outwards[at]) {
                if (is_set[each->to])
                    continue;
                is_set[each->to] = true;
                ssc_rank *to = &job->ranks.at[each->to];
                to->clock_reference = reference;
                to->clock_offset_ns = ssc_add_capped(from->clock_offset_ns, each->fit.offset_ns);
                to->clock_error_ns =
                    ssc_min(from->clock_error_ns + each->fit.error_ns, 3600 * SSC_SECOND);
                *SSC_PUSH(scratch, pending) = each->to;
            }
        }
    }
}

static void correct_and_report(ssc_job *job, ssc_arena *scratch)
{
    int64_t matters_ns = ssc_min(USUAL_OFFSET_NS, ssc_usual_step_ns(scratch, job->ranks.at) / 20);
    ssc_numbers off = {0}, unknown = {0};
    const ssc_rank *worst = NULL;
    SSC_EACH(rank, job->ranks) {
        int64_t size_ns = ssc_abs(rank->clock_offset_ns);
        if (size_ns > ssc_max(rank->clock_error_ns, matters_ns))
            rank->correction_ns = -rank->clock_offset_ns;
        if (rank->clock_reference != 0 && rank->digest->has_timeline)
            *SSC_PUSH(scratch, unknown) = rank->rank;
        if (size_ns > ssc_max(rank->clock_error_ns + STEADY_SKEW_NS, matters_ns)) {
            *SSC_PUSH(scratch, off) = rank->rank;
            worst = !worst || size_ns > ssc_abs(worst->clock_offset_ns) ? rank : worst;
        }
    }
    if (worst)
        ssc_warn(&job->notes, "clock_offset", (int64_t)off.count,
                 "the clock of rank %" PRId64 " reads %s (± %s) %s rank %" PRId64
                 "'s; %s corrected",
                 worst->rank, ssc_say_time(scratch, (double)ssc_abs(worst->clock_offset_ns)),
                 ssc_say_time(scratch, (double)worst->clock_error_ns),
                 worst->clock_offset_ns > 0 ? "ahead of" : "behind",
                 job->ranks.at[worst->clock_reference].rank,
                 off.count > 1
                     ? ssc_format(scratch, "those of %s were", ssc_say_list(scratch, "rank", &off))
                     : "it was");
    ssc_note(&job->notes, "clock_unknown", (int64_t)unknown.count,
             "no communication ties the clock of %s to rank %" PRId64
             "'s; it was taken as recorded",
             ssc_say_list(scratch, "rank", &unknown), job->ranks.at[0].rank);
}

void ssc_estimate_clocks(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    edges all = find_edges(job, scratch);
    trust_shared_hosts(job, &all);
    spread_offsets(job, scratch, span_ranks(job, scratch, &all));
    correct_and_report(job, scratch);
    ssc_arena_free(scratch);
}
