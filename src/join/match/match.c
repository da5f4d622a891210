/* Finds each operation on all its members, and splits it. The member that comes last waits for no
 * one, so its time is the transfer and the others' excess is waiting. That needs no clocks.
 *
 * A channel's first participant is the reference. Each other one is paired with it by the fit that
 * set its clock, or by sequence numbers, or in order if the counts agree, or else by ends that
 * coincide. An operation that every participant has becomes a meeting. Batches of a pipeline are
 * paired neighbour by neighbour. Last, each rank's exposed waits are summed by who came last. */
#include "join/stages.h"

#include <inttypes.h>

/* A group warns if less than this share of its calls is matched. */
#define MATCHED_SHARE 0.5

typedef struct {
    const ssc_participant *participant;
    const uint32_t *partners; /* for each operation of the first participant */
    ssc_clock clock;          /* against the first participant's; its error is the tolerance */
} side;

typedef struct {
    ssc_job *job;
    bool knows_transfers; /* of the channel at hand */
} matcher;

/* A pair's own fit is more exact than the chain of offsets, but may be off by whole steps. */
static bool is_confirmed(const ssc_job *job, const ssc_participant *first,
                         const ssc_participant *participant, const ssc_clock *chained)
{
    const ssc_fit *own = &participant->fit;
    ssc_clock expected = ssc_clock_at(*chained, own->clock.at_ns);
    int64_t room_ns = expected.error_ns + own->clock.error_ns + SSC_LEAST_TOLERANCE_NS +
                      (own->ends_coincide ? 0 : own->longest_ns);
    return own->partners &&
           job->ranks.at[first->rank].clock_reference ==
               job->ranks.at[participant->rank].clock_reference &&
           ssc_abs(ssc_add_capped(own->clock.offset_ns, -expected.offset_ns)) <= room_ns;
}

/* `is_whole` says that the two have all the operations that the second's fit was made with. */
static side side_of(const matcher *match, ssc_arena *arena, const ssc_participant *first,
                    const ssc_participant *participant, bool is_whole)
{
    const ssc_job *job = match->job;
    side found = {participant,
                  .clock = ssc_clock_chained(ssc_clock_reversed(job->ranks.at[first->rank].clock),
                                             job->ranks.at[participant->rank].clock)};
    if (is_confirmed(job, first, participant, &found.clock)) {
        found.partners = is_whole ? participant->fit.partners : NULL;
        found.clock = participant->fit.clock;
        found.clock.error_ns *= 2;
    }
    found.clock.error_ns += SSC_LEAST_TOLERANCE_NS;
    if (!found.partners)
        found.partners = ssc_pair_by_sequence(arena, first, participant);
    if (found.partners)
        return found;
    ssc_pairing pairing = {{first, participant, .step_ns = job->step_ns},
                           found.clock,
                           0,
                           participant->comms.count,
                           ssc_no_partners(arena, first->comms.count)};
    if (!is_whole || first->comms.count != participant->comms.count ||
        !ssc_pair_in_order(&pairing, 0))
        ssc_pair_by_ends(&pairing);
    found.partners = pairing.partners;
    return found;
}

static ssc_comm *comm_of(const side *member, size_t operation)
{
    uint32_t index = member->partners ? member->partners[operation] : (uint32_t)operation;
    return index != SSC_NONE ? member->participant->comms.at[index] : NULL;
}

/* A send or receive may stay open long after the message has passed; the clocks show that. */
static const side *split_message(const side *sides, size_t operation, int64_t *transfer_ns)
{
    ssc_interval sent = comm_of(&sides[0], operation)->time;
    ssc_interval received = comm_of(&sides[1], operation)->time;
    int64_t tolerance_ns = ssc_error_at_ns(&sides[1].clock, received.end_ns);
    received = ssc_shift(received, -ssc_offset_at_ns(&sides[1].clock, received.end_ns));
    int64_t in_flight_ns = received.end_ns - ssc_max(sent.start_ns, received.start_ns);
    if (in_flight_ns + tolerance_ns < *transfer_ns)
        *transfer_ns = ssc_max(0, in_flight_ns);
    return &sides[received.start_ns > sent.start_ns];
}

/* A batch that a stage shares with both its neighbours is in two links, and makes one meeting. */
static uint32_t meeting_of(ssc_job *job, const ssc_comm *first, ssc_meeting fresh)
{
    if (first->meeting != SSC_NONE)
        return first->meeting;
    *SSC_PUSH(job->arena, job->meetings) = fresh;
    return (uint32_t)job->meetings.count - 1;
}

static void split(matcher *match, const ssc_channel *channel, const side *sides, size_t operation)
{
    const side *late = sides, *end = sides + channel->participants.count;
    int64_t transfer_ns = INT64_MAX;
    for (const side *member = sides; member < end; member++) {
        const ssc_comm *comm = comm_of(member, operation);
        if (!comm)
            return;
        if (ssc_length_ns(comm->time) < transfer_ns) {
            transfer_ns = ssc_length_ns(comm->time);
            late = member;
        }
    }
    if (channel->is_one_way)
        late = split_message(sides, operation, &transfer_ns);
    uint32_t meeting = meeting_of(match->job, comm_of(sides, operation),
                                  (ssc_meeting){(uint32_t)(channel - match->job->channels.at),
                                                late->participant->rank, transfer_ns});
    for (const side *member = sides; member < end; member++) {
        ssc_comm *comm = comm_of(member, operation);
        comm->meeting = meeting;
        if (match->knows_transfers)
            comm->transfer_ns = transfer_ns;
    }
}

/* The member that came last may be among the missing, whose lateness would pass for transfer. */
static bool has_enough_members(ssc_job *job, const ssc_channel *channel)
{
    const ssc_group *group = &job->groups.at[channel->group];
    int64_t size =
        group->info.members.size ? group->info.members.size : ssc_known_or(job->world_size, 0);
    int64_t count = (int64_t)channel->participants.count;
    if (ssc_is_between_two(channel) || 2 * count < size)
        return ssc_is_between_two(channel);
    ssc_note(&job->notes, "group_incomplete",
             size == 0 || (count < size && group->info.members.size),
             "some groups %s members; waiting for those counts as transfer",
             size ? "lack" : "are of unknown size and may lack");
    return true;
}

static void match_channel(matcher *match, const ssc_channel *channel)
{
    match->knows_transfers = has_enough_members(match->job, channel);
    ssc_arena *scratch = ssc_arena_child(match->job->arena);
    side *sides = SSC_NEW(scratch, side, channel->participants.count);
    const ssc_participant *first = sides[0].participant = channel->participants.at;
    for (size_t i = 1; i < channel->participants.count; i++)
        sides[i] = channel->is_link
                       ? (side){.participant = &channel->participants.at[i]}
                       : side_of(match, scratch, first, &channel->participants.at[i], true);
    for (size_t operation = 0; operation < first->comms.count; operation++)
        split(match, channel, sides, operation);
    ssc_arena_free(scratch);
}

/* ---- Chains ---- */

/* Those of one kind that may lack a partner. Only a batch can be with both neighbours. */
static ssc_participant open_messages(ssc_arena *arena, const ssc_participant *participant,
                                     ssc_op op)
{
    ssc_participant open = {participant->rank, participant->digest, .fit = participant->fit};
    SSC_EACH(comm, participant->comms)
        if ((*comm)->info.op == op && (op == SSC_OP_SEND_RECV || (*comm)->meeting == SSC_NONE))
            *SSC_PUSH(arena, open.comms) = *comm;
    return open;
}

/* The messages that two neighbours end together. */
static ssc_channel link_of(const matcher *match, ssc_arena *scratch, uint32_t group,
                           ssc_participant a, ssc_participant b)
{
    ssc_job *job = match->job;
    ssc_participant shared[2] = {{a.rank, .digest = a.digest}, {b.rank, .digest = b.digest}};
    side other = side_of(match, scratch, &a, &b, false);
    for (size_t i = 0; i < a.comms.count; i++) {
        ssc_comm *ours = a.comms.at[i], *theirs = comm_of(&other, i);
        int64_t end_ns = theirs ? theirs->time.end_ns : 0;
        if (theirs &&
            ssc_abs(ssc_add_capped(ssc_other_time_ns(&other.clock, end_ns), -ours->time.end_ns)) <=
                ssc_error_at_ns(&other.clock, end_ns)) {
            *SSC_PUSH(job->arena, shared[0].comms) = ours;
            *SSC_PUSH(job->arena, shared[1].comms) = theirs;
        }
    }
    ssc_channel link = {.group = group, .is_link = true, .reverse = SSC_NONE};
    *SSC_PUSH(job->arena, link.participants) = shared[0];
    *SSC_PUSH(job->arena, link.participants) = shared[1];
    return link;
}

static void match_neighbours(matcher *match, uint32_t group, const ssc_participant *a,
                             const ssc_participant *b)
{
    static const ssc_op counterparts[][2] = {{SSC_OP_SEND_RECV, SSC_OP_SEND_RECV},
                                             {SSC_OP_SEND, SSC_OP_RECV},
                                             {SSC_OP_RECV, SSC_OP_SEND}};
    ssc_job *job = match->job;
    ssc_arena *scratch = ssc_arena_child(job->arena);
    for (size_t i = 0; i < SSC_COUNT(counterparts); i++) {
        ssc_participant ours = open_messages(scratch, a, counterparts[i][0]);
        if (ours.comms.count == 0)
            continue;
        ssc_channel link =
            link_of(match, scratch, group, ours, open_messages(scratch, b, counterparts[i][1]));
        *SSC_PUSH(job->arena, job->channels) = link;
        match_channel(match, &SSC_LAST(job->channels));
    }
    ssc_arena_free(scratch);
}

/* A copy, since its links make the list of channels grow. */
static void match_chain(matcher *match, ssc_channel chain)
{
    for (size_t i = chain.chain_stride; i < chain.participants.count; i++)
        match_neighbours(match, chain.group, &chain.participants.at[i - chain.chain_stride],
                         &chain.participants.at[i]);
}

/* ---- The whole job ---- */

/* Of the operations in steps that all ranks have, and whose partners were read. */
void ssc_report_unmatched(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    struct {
        int64_t calls, matched;
    } *counts = ssc_alloc(scratch, job->groups.count, sizeof *counts);
    SSC_EACH(rank, job->ranks) {
        SSC_EACH(comm, rank->comms) {
            if (comm->step == SSC_NONE || rank->steps.at[comm->step].aligned == SSC_UNKNOWN)
                continue;
            counts[rank->group_of_endpoint[comm->endpoint]].calls++;
            counts[rank->group_of_endpoint[comm->endpoint]].matched += comm->meeting != SSC_NONE;
        }
    }
    const char *example = NULL;
    int64_t group_count = 0;
    for (size_t i = 0; i < job->groups.count; i++) {
        const ssc_group *group = &job->groups.at[i];
        bool is_read = group->present.count > 1 && group->present.count >= group->info.members.size;
        if (!is_read || (double)counts[i].matched >= MATCHED_SHARE * (double)counts[i].calls)
            continue;
        const char *words =
            ssc_format(scratch, "%" PRId64 " of the %" PRId64 " calls of %s", counts[i].matched,
                       counts[i].calls,
                       group->info.name ? ssc_format(scratch, "group %s", group->info.name)
                                        : "an unknown group");
        /* The order of the groups depends on that of the events. */
        example = !example || strcmp(words, example) < 0 ? words : example;
        group_count++;
    }
    if (example)
        ssc_warn(&job->notes, "comm_unmatched", group_count,
                 "only %s were found on the other members; who waits for whom there is unknown",
                 example);
    ssc_arena_free(scratch);
}

void ssc_match_channels(ssc_job *job)
{
    matcher match = {.job = job};
    for (size_t i = 0, count = job->channels.count; i < count; i++) {
        const ssc_channel *channel = &job->channels.at[i];
        if (channel->chain_stride)
            match_chain(&match, *channel);
        else if (channel->participants.count > 1)
            match_channel(&match, channel);
    }
}

/* ---- Who waited for whom ---- */

/* In a large healthy group nearly every operation has another rank that comes last, so there are as
 * many sums as waits, and they are formed one rank at a time. */
static void sum_rank(ssc_job *job, uint32_t index)
{
    const ssc_rank *rank = &job->ranks.at[index];
    ssc_map places = {.arena = ssc_arena_child(job->arena)};
    size_t first = job->waits.count;
    SSC_EACH(comm, rank->comms) {
        if (comm->transfer_ns == SSC_UNKNOWN || comm->exposed_ns <= comm->transfer_ns ||
            !ssc_is_in_usual_step(rank, comm))
            continue;
        const ssc_meeting *meeting = &job->meetings.at[comm->meeting];
        ssc_wait wait = {index, meeting->late_rank,
                         .group = job->channels.at[meeting->channel].group};
        if (wait.late_rank == index)
            continue;
        uint32_t *place = ssc_map_at(&places, (int64_t)wait.late_rank << 32 | wait.group);
        if (*place == SSC_NONE) {
            *place = (uint32_t)(job->waits.count - first);
            *SSC_PUSH(job->arena, job->waits) = wait;
        }
        job->waits.at[first + *place].wait_ns += comm->exposed_ns - comm->transfer_ns;
    }
    ssc_arena_free(places.arena);
}

void ssc_sum_waits(ssc_job *job)
{
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        sum_rank(job, rank);
}
