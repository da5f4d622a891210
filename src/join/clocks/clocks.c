/* Sets each rank's clock against the lowest rank's. Every pair of ranks in a channel gives an
 * offset with an error. Those that better-founded ones contradict are dropped. Errors add along a
 * chain of the rest, so each rank takes the chain whose sum is least. */
#include "base/os/parallel.h"
#include "base/stats.h"
#include "join/stages.h"

#include <inttypes.h>

/* Offsets up to this are ordinary between hosts. */
#define USUAL_OFFSET_NS SSC_MS
/* Members' ends can differ steadily by about this much, which looks like an offset. */
#define STEADY_SKEW_NS (100 * SSC_US)
/* Of one edge, so that sums cannot overflow. */
#define MOST_ERROR_NS (3600 * SSC_SECOND)

typedef struct {
    uint32_t from, to;
    ssc_clock clock; /* of `to` against `from` */
    bool is_doubtful;
    double
        weakness; /* the fewer pairs it rests on, the likelier they are not the same operations */
} edge;
typedef SSC_VEC(edge) edges;

/* ---- Fitting the channels ---- */

/* The participant that participant `i` has its fit against; itself if there is none. */
static size_t reference_of(const ssc_channel *channel, size_t i)
{
    return !channel->chain_stride ? 0 : i < channel->chain_stride ? i : i - channel->chain_stride;
}

/* A fit between two participants of a channel that the channel itself does not keep. */
typedef struct {
    uint32_t from, to;
    ssc_fit fit;
} bridge;

/* Some participants of one channel, which share the unpacking of their reference. */
typedef struct {
    const ssc_job *job;
    const ssc_channel *channel;
    size_t first, end;
    SSC_VEC(bridge) bridges;
} batch;
typedef SSC_VEC(batch) batches;

static void fit_batch(void *context, ssc_turn turn)
{
    batch *self = (batch *)context + turn.index;
    const ssc_job *job = self->job;
    const ssc_channel *channel = self->channel;
    const ssc_participant *all = channel->participants.at;
    ssc_party reference = {0};
    for (size_t i = self->first; i < self->end; i++) {
        if (i == self->first || channel->chain_stride)
            reference = ssc_party_of(turn.scratch, job, &all[reference_of(channel, i)]);
        ssc_arena *scratch = ssc_arena_child(turn.scratch);
        ssc_party own = ssc_party_of(scratch, job, &all[i]);
        ssc_party_pair pair = {&reference, &own, job->step_ns, channel->is_mixed};
        *all[i].fit = ssc_fit_clocks(turn.kept, &pair);
        /* Neighbours are the likeliest to share something, and may bridge ragged recordings. */
        if (i > 1 && !channel->chain_stride && (!all[i].fit->partners.count || channel->is_mixed)) {
            ssc_party neighbour = ssc_party_of(scratch, job, &all[i - 1]);
            pair.a = &neighbour;
            *SSC_PUSH(turn.kept, self->bridges) =
                (bridge){all[i - 1].rank, all[i].rank, ssc_fit_clocks(turn.kept, &pair)};
        }
        ssc_arena_free(scratch);
    }
}

static batches fit_channels(ssc_job *job, ssc_arena *scratch)
{
    batches all = {0};
    SSC_EACH(channel, job->channels) {
        size_t count = channel->participants.count, size = (size_t)sqrt((double)count) + 1;
        ssc_fit *fits = SSC_NEW(job->pairings, ssc_fit, count);
        SSC_EACH(participant, channel->participants)
            participant->fit = fits++;
        for (size_t i = channel->chain_stride ? channel->chain_stride : 1; i < count; i += size)
            *SSC_PUSH(scratch, all) =
                (batch){job, channel, i, .end = i + size < count ? i + size : count};
    }
    ssc_in_parallel(job->pairings, all.count, job->thread_count, fit_batch, all.at);
    return all;
}

/* How far the ends of this job's collectives usually scatter; NAN if too few pairs show it. Weaker
 * signs are messages that end together, and how far two lone pairs differ, drift included. */
static double usual_scatter_ns(const ssc_job *job, ssc_arena *scratch, bool takes_weaker)
{
    enum { MOST_VOTES = 16 };
    ssc_sample votes = {0};
    double freedom = 0;
    SSC_EACH(channel, job->channels) {
        SSC_EACH(participant, channel->participants) {
            ssc_fit fit = *participant->fit;
            if (takes_weaker && fit.pair_count == 2) {
                fit.scatter_ns = fit.range_ns;
                fit.freedom = 1;
            }
            if (!fit.ends_coincide && !(takes_weaker && fit.scatter_ns < SSC_LEAST_TOLERANCE_NS))
                continue;
            freedom += fit.freedom;
            for (int vote = 0; vote < MOST_VOTES && vote + 0.5 < fit.freedom; vote++)
                ssc_sample_add(scratch, &votes, fit.scatter_ns);
        }
    }
    return freedom < 2 ? NAN : ssc_quantile(&votes, 0.6) * (1 + 2 / sqrt(freedom));
}

/* ---- Messages ---- */

/* How long the quickest messages of a channel took, by a clock. A message cannot arrive before it
 * is sent, so the receiver's clock is further ahead than that says by no more than this. */
typedef struct {
    int64_t seen_ns;
    int64_t most_ns; /* at the clock's instant, whatever its true rate */
} flight;

static flight quickest_flight(const ssc_job *job, ssc_arena *arena, const ssc_channel *channel,
                              ssc_clock clock)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_party sender = ssc_party_of(scratch, job, &channel->participants.at[0]);
    ssc_party receiver = ssc_party_of(scratch, job, &channel->participants.at[1]);
    const uint32_t *partners =
        ssc_unpack_indices(scratch, channel->participants.at[1].fit->partners);
    ssc_sample seen = {0}, most = {0};
    for (size_t i = 0; i < sender.comms.count; i++) {
        if (partners[i] == SSC_NONE)
            continue;
        int64_t end_ns = receiver.comms.at[partners[i]].time.end_ns;
        double flight_ns = (double)ssc_add_capped(ssc_other_time_ns(&clock, end_ns),
                                                  -sender.comms.at[i].time.start_ns);
        ssc_sample_add(scratch, &seen, flight_ns);
        ssc_sample_add(scratch, &most,
                       flight_ns + (double)(ssc_error_at_ns(&clock, end_ns) - clock.error_ns));
    }
    /* A host's thread is now and then stamped late, so its very quickest are not believed. */
    double share = sender.digest->has_device_work ? 0 : 0.125;
    flight quickest = {ssc_round_capped(ssc_quantile(&seen, share)),
                       ssc_round_capped(ssc_quantile(&most, share))};
    ssc_arena_free(scratch);
    return quickest;
}

/* A send and its receive need not end together, so causality gives the error. With traffic both
 * ways it bounds the offset from both sides. Returns false if those bounds contradict each other:
 * then the messages were not the same ones. */
static bool bound_by_messages(const ssc_job *job, ssc_arena *scratch, const ssc_channel *channel,
                              ssc_clock *clock)
{
    enum { FAR_TIGHTER = 8 };
    const ssc_channel *reverse = &job->channels.at[channel->reverse];
    const ssc_fit *back = reverse->participants.at[1].fit;
    *clock = ssc_clock_steady(*clock);
    flight out = quickest_flight(job, scratch, channel, *clock);
    if (!back->partners.count) {
        clock->error_ns = ssc_add_capped(clock->error_ns, ssc_abs(out.most_ns));
        return true;
    }
    flight home = quickest_flight(job, scratch, reverse, ssc_clock_reversed(*clock));
    ssc_clock theirs = ssc_clock_reversed(back->clock);
    int64_t least_error_ns = ssc_min(clock->error_ns, theirs.error_ns);
    if (ssc_add_capped(out.most_ns, home.most_ns) < -SSC_LEAST_TOLERANCE_NS - least_error_ns)
        return false;
    /* A steady lag between the ends cancels in the mean of both directions. But where one side's
     * receives come late, their ends scatter, and the other direction alone is the better guide.
     * Where both scatter, the quickest messages are. */
    int64_t trip_ns = ssc_add_capped(out.seen_ns, home.seen_ns);
    int64_t apart_ns = ssc_add_capped(ssc_offset_at_ns(&theirs, clock->at_ns), -clock->offset_ns);
    int64_t move_ns = trip_ns < 4 * least_error_ns                      ? out.seen_ns - trip_ns / 2
                      : theirs.error_ns > FAR_TIGHTER * clock->error_ns ? 0
                      : clock->error_ns > FAR_TIGHTER * theirs.error_ns ? apart_ns
                                                                        : apart_ns / 2;
    move_ns = trip_ns < 0 ? move_ns : ssc_max(-home.seen_ns, ssc_min(move_ns, out.seen_ns));
    clock->offset_ns = ssc_add_capped(clock->offset_ns, move_ns);
    clock->error_ns =
        SSC_US + ssc_max(ssc_abs(out.most_ns - move_ns), ssc_abs(home.most_ns + move_ns));
    return true;
}

/* ---- Edges ---- */

typedef struct {
    ssc_job *job;
    ssc_arena *scratch;
    edges *outwards; /* for each rank */
} graph;

/* Ranks of one host should share its clock, so it takes more than noise to say otherwise. */
static bool share_a_clock(const ssc_job *job, const edge *each)
{
    const char *host = job->ranks.at[each->from].digest->who.host;
    const ssc_clock *clock = &each->clock;
    return host && ssc_same_text(host, job->ranks.at[each->to].digest->who.host) &&
           ssc_abs(clock->offset_ns) <= clock->error_ns && fabs(clock->rate) <= clock->rate_error;
}

static void add_edge(graph *ranks, edge each)
{
    if (share_a_clock(ranks->job, &each))
        each.clock = (ssc_clock){each.clock.at_ns, .error_ns = SSC_US};
    *SSC_PUSH(ranks->scratch, ranks->outwards[each.from]) = each;
    *SSC_PUSH(ranks->scratch, ranks->outwards[each.to]) =
        (edge){each.to, each.from, ssc_clock_reversed(each.clock), each.is_doubtful, each.weakness};
}

/* `messages` is the channel, if it is one way. */
static void add_fit(graph *ranks, uint32_t from, uint32_t to, const ssc_fit *fit,
                    const ssc_channel *messages)
{
    edge each = {from, to, fit->clock, fit->doubt_ns > 0, 1 / pow((double)fit->pair_count, 2)};
    if (!fit->partners.count ||
        (messages && !bound_by_messages(ranks->job, ranks->scratch, messages, &each.clock)))
        return;
    int64_t loose_ns = fit->ends_coincide || messages ? 0 : fit->longest_ns;
    each.clock.error_ns =
        ssc_min(ssc_add_capped(each.clock.error_ns + loose_ns, fit->doubt_ns), MOST_ERROR_NS);
    add_edge(ranks, each);
}

/* One file is written on one clock, unless it was merged from several. */
static void tie_ranks_of_one_file(graph *ranks)
{
    ssc_map first_of_file = {.arena = ranks->scratch};
    for (uint32_t i = 0; i < ranks->job->ranks.count; i++) {
        const ssc_digest *digest = ranks->job->ranks.at[i].digest;
        uint32_t *first = ssc_map_at(&first_of_file, (int64_t)(intptr_t)digest->source);
        if (*first == SSC_NONE)
            *first = i;
        else if (digest->has_timeline && (digest->who.host || !digest->who.is_export) &&
                 ssc_same_text(digest->who.host, ranks->job->ranks.at[*first].digest->who.host))
            add_edge(ranks, (edge){*first, i, .clock = {.at_ns = digest->extent.start_ns}});
    }
}

static void find_edges(graph *ranks)
{
    ssc_job *job = ranks->job;
    batches fitted = fit_channels(job, ranks->scratch);
    double usual_ns = usual_scatter_ns(job, ranks->scratch, false);
    usual_ns = isnan(usual_ns) ? usual_scatter_ns(job, ranks->scratch, true) : usual_ns;
    SSC_EACH(channel, job->channels)
        SSC_EACH(participant, channel->participants)
            if (participant->fit->partners.count)
                ssc_bound_fit(participant->fit, usual_ns);
    tie_ranks_of_one_file(ranks);
    SSC_EACH(channel, job->channels)
        for (size_t i = 1; i < channel->participants.count; i++)
            add_fit(ranks, channel->participants.at[reference_of(channel, i)].rank,
                    channel->participants.at[i].rank, channel->participants.at[i].fit,
                    channel->is_one_way ? channel : NULL);
    SSC_EACH(some, fitted) {
        SSC_EACH(each, some->bridges) {
            if (each->fit.partners.count)
                ssc_bound_fit(&each->fit, usual_ns);
            add_fit(ranks, each->from, each->to, &each->fit, NULL);
        }
    }
}

/* ---- Chains of edges ---- */

typedef struct {
    bool is_set, is_doubtful;
    uint32_t reference;
    ssc_clock clock;
    double weakness;
} chain;

/* Shortest paths, by relaxing edges from a queue. A rank is put back only for a gain of a tenth, so
 * that few are. */
static void spread_from(const graph *ranks, uint32_t reference, chain *chains, bool by_weakness)
{
    ssc_indices queue = {0};
    *SSC_PUSH(ranks->scratch, queue) = reference;
    chains[reference] = (chain){true, .reference = reference};
    for (size_t next = 0; next < queue.count; next++) {
        const chain *from = &chains[queue.at[next]];
        SSC_EACH(each, ranks->outwards[queue.at[next]]) {
            chain *to = &chains[each->to];
            chain longer = {true, from->is_doubtful || each->is_doubtful, reference,
                            ssc_clock_chained(from->clock, each->clock),
                            from->weakness + each->weakness};
            if (!to->is_set ||
                (by_weakness ? longer.weakness < 0.9 * to->weakness
                             : longer.clock.error_ns < to->clock.error_ns / 10 * 9)) {
                *to = longer;
                *SSC_PUSH(ranks->scratch, queue) = each->to;
            }
        }
    }
}

static chain *find_chains(const graph *ranks, bool by_weakness)
{
    chain *chains = SSC_NEW(ranks->scratch, chain, ranks->job->ranks.count);
    for (uint32_t i = 0; i < ranks->job->ranks.count; i++)
        if (!chains[i].is_set)
            spread_from(ranks, i, chains, by_weakness);
    return chains;
}

/* How far the edge is from what the chains to its two ends say; 0 if their errors explain it. */
static int64_t contradiction_ns(const chain *from, const chain *to, const edge *each)
{
    ssc_clock expected = ssc_clock_at(ssc_clock_chained(ssc_clock_reversed(from->clock), to->clock),
                                      each->clock.at_ns);
    int64_t apart_ns = ssc_abs(ssc_add_capped(each->clock.offset_ns, -expected.offset_ns));
    return apart_ns > expected.error_ns + each->clock.error_ns + STEADY_SKEW_NS ? apart_ns : 0;
}

/* One or two pairs fit any group. If a surer edge contradicts such ones, any of them may pair the
 * wrong operations of a step. */
static void doubt_slight_edges(graph *ranks)
{
    const double slight = 0.25;
    const chain *surest = find_chains(ranks, true);
    size_t count = ranks->job->ranks.count;
    int64_t doubt_ns = 0;
    for (size_t i = 0; i < count; i++)
        SSC_EACH(each, ranks->outwards[i])
            if (each->weakness < slight && surest[each->to].weakness >= slight)
                doubt_ns = ssc_max(doubt_ns, contradiction_ns(&surest[i], &surest[each->to], each));
    if (doubt_ns)
        doubt_ns = ssc_max(doubt_ns, ranks->job->step_ns);
    for (size_t i = 0; i < count; i++)
        SSC_EACH(each, ranks->outwards[i])
            each->clock.error_ns += each->weakness >= slight ? ssc_min(doubt_ns, MOST_ERROR_NS) : 0;
}

static void drop_contradicted(graph *ranks)
{
    const chain *surest = find_chains(ranks, true);
    for (size_t i = 0; i < ranks->job->ranks.count; i++) {
        size_t kept = 0;
        SSC_EACH(each, ranks->outwards[i])
            if (!contradiction_ns(&surest[i], &surest[each->to], each))
                ranks->outwards[i].at[kept++] = *each;
        ranks->outwards[i].count = kept;
    }
}

/* An offset is stated for the middle of the rank's recording, unless it is known much better for
 * the time of its collectives. */
static void settle_clock(ssc_rank *rank)
{
    const ssc_digest *digest = rank->digest;
    ssc_interval time = {digest->steps.at[0].window.start_ns,
                         SSC_LAST(digest->steps).window.end_ns};
    rank->clock = ssc_clock_steady(rank->clock);
    ssc_clock middle = ssc_clock_at(rank->clock, time.start_ns + ssc_length_ns(time) / 2);
    int64_t error_ns = rank->clock.error_ns;
    rank->is_clock_off = ssc_abs(rank->clock.offset_ns) > ssc_min(error_ns, USUAL_OFFSET_NS) ||
                         fabs(middle.rate) * (double)ssc_length_ns(time) > 2 * (double)error_ns;
    if (middle.error_ns <= error_ns + error_ns / 4)
        rank->clock = middle;
}

static void report(ssc_job *job, ssc_arena *scratch)
{
    int64_t matters_ns = ssc_min(USUAL_OFFSET_NS, job->step_ns / 20);
    ssc_numbers off = {0}, unknown = {0};
    const ssc_rank *worst = NULL;
    SSC_EACH(rank, job->ranks) {
        int64_t size_ns = ssc_abs(rank->clock.offset_ns);
        if (rank->clock_reference != 0 && rank->digest->has_timeline)
            *SSC_PUSH(scratch, unknown) = rank->rank;
        if (size_ns > ssc_max(rank->clock.error_ns + STEADY_SKEW_NS, matters_ns)) {
            *SSC_PUSH(scratch, off) = rank->rank;
            worst = !worst || size_ns > ssc_abs(worst->clock.offset_ns) ? rank : worst;
        }
    }
    if (worst)
        ssc_warn(&job->notes, "clock_offset", (int64_t)off.count,
                 "the clock of rank %" PRId64 " reads %s (± %s) %s rank %" PRId64
                 "'s; %s corrected",
                 worst->rank, ssc_say_time(scratch, (double)ssc_abs(worst->clock.offset_ns)),
                 ssc_say_time(scratch, (double)worst->clock.error_ns),
                 worst->clock.offset_ns > 0 ? "ahead of" : "behind",
                 job->ranks.at[worst->clock_reference].rank,
                 off.count > 1
                     ? ssc_format(scratch, "those of %s were", ssc_say_list(scratch, "rank", &off))
                     : "it was");
    ssc_note(&job->notes, "clock_unknown", (int64_t)unknown.count,
             "no communication links the clock of %s to rank %" PRId64
             "'s; it was used as recorded",
             ssc_say_list(scratch, "rank", &unknown), job->ranks.at[0].rank);
}

void ssc_estimate_clocks(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    graph ranks = {job, scratch, SSC_NEW(scratch, edges, job->ranks.count)};
    find_edges(&ranks);
    doubt_slight_edges(&ranks);
    drop_contradicted(&ranks);
    const chain *chains = find_chains(&ranks, false);
    SSC_EACH(rank, job->ranks) {
        const chain *best = &chains[ssc_rank_index(job, rank)];
        rank->clock = best->clock;
        rank->clock_reference = best->reference;
        settle_clock(rank);
        ssc_warn(&job->notes, "clock_ambiguous", best->is_doubtful,
                 "steps are so similar that a clock offset could be wrong by whole steps; the most "
                 "likely offset was used, and clock_error_ns covers the others");
    }
    report(job, scratch);
    ssc_arena_free(scratch);
}
