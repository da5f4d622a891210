/* Finds each operation on all its members, and splits it. The member that comes last waits for no
 * one, so its time is the transfer and the others' excess is waiting. That needs no clocks.
 *
 * A channel's first participant is the reference. Each other one is paired with it by the fit that
 * set its clock, or by sequence numbers, or in order if the counts agree, or else by ends that
 * coincide. An operation that every participant has becomes a meeting. Batches of a pipeline are
 * paired neighbour by neighbour. Only two participants of a channel are unpacked at a time. */
#include "base/os/parallel.h"
#include "join/stages.h"

#include <inttypes.h>

/* A group warns if less than this share of its calls is matched. */
#define MATCHED_SHARE 0.5

typedef struct {
    const ssc_participant *participant;
    ssc_party party;
    const uint32_t *partners; /* for each operation of the first side; NULL if they are in step */
    ssc_clock clock;          /* against the first side's; its error is the tolerance */
} side;

static side side_of(ssc_arena *arena, const ssc_job *job, const ssc_participant *participant)
{
    return (side){participant, .party = ssc_party_of(arena, job, participant)};
}

/* A pair's own fit is more exact than the chain of offsets, but may be off by whole steps. */
static bool is_confirmed(const ssc_job *job, const ssc_participant *first,
                         const ssc_participant *participant, const ssc_clock *chained)
{
    const ssc_fit *own = participant->fit;
    ssc_clock expected = ssc_clock_at(*chained, own->clock.at_ns);
    int64_t room_ns = expected.error_ns + own->clock.error_ns + SSC_LEAST_TOLERANCE_NS +
                      (own->ends_coincide ? 0 : own->longest_ns);
    return own->partners.count &&
           job->ranks.at[first->rank].clock_reference ==
               job->ranks.at[participant->rank].clock_reference &&
           ssc_abs(ssc_add_capped(own->clock.offset_ns, -expected.offset_ns)) <= room_ns;
}

/* `is_whole` says that the two have all the operations that the second's fit was made with. */
static void pair_sides(const ssc_job *job, ssc_arena *arena, const side *first, side *second,
                       bool is_whole)
{
    const ssc_fit *fit = second->participant->fit;
    second->clock =
        ssc_clock_chained(ssc_clock_reversed(job->ranks.at[first->participant->rank].clock),
                          job->ranks.at[second->participant->rank].clock);
    if (is_confirmed(job, first->participant, second->participant, &second->clock)) {
        second->partners = is_whole ? ssc_unpack_indices(arena, fit->partners) : NULL;
        second->clock = fit->clock;
        second->clock.error_ns *= 2;
    }
    second->clock.error_ns += SSC_LEAST_TOLERANCE_NS;
    if (!second->partners)
        second->partners = ssc_pair_by_sequence(arena, &first->party, &second->party);
    if (second->partners)
        return;
    size_t count = first->party.comms.count;
    ssc_pairing pairing = {{&first->party, &second->party, .step_ns = job->step_ns},
                           second->clock,
                           0,
                           second->party.comms.count,
                           ssc_no_partners(arena, count)};
    if (!is_whole || count != second->party.comms.count || !ssc_pair_in_order(&pairing, 0))
        ssc_pair_by_ends(&pairing);
    second->partners = pairing.partners;
}

static const ssc_comm *comm_of(const side *member, size_t operation)
{
    uint32_t index = member->partners ? member->partners[operation] : (uint32_t)operation;
    return index != SSC_NONE ? &member->party.comms.at[index] : NULL;
}

/* A send or receive may stay open long after the message has passed; the clocks show that. */
static void split_message(const side *sender, const side *receiver, size_t operation,
                          ssc_meeting *meeting)
{
    ssc_interval sent = comm_of(sender, operation)->time;
    ssc_interval received = comm_of(receiver, operation)->time;
    int64_t tolerance_ns = ssc_error_at_ns(&receiver->clock, received.end_ns);
    received = ssc_shift(received, -ssc_offset_at_ns(&receiver->clock, received.end_ns));
    int64_t in_flight_ns = received.end_ns - ssc_max(sent.start_ns, received.start_ns);
    if (in_flight_ns + tolerance_ns < meeting->transfer_ns)
        meeting->transfer_ns = ssc_max(0, in_flight_ns);
    meeting->late_rank = (received.start_ns > sent.start_ns ? receiver : sender)->participant->rank;
}

/* Tells the member's lanes which meeting each of their operations is. */
static void mark_lanes(ssc_turn turn, const ssc_channel *channel, const side *member, size_t count)
{
    const ssc_lane_set *lanes = &member->participant->lanes;
    uint32_t **marks = SSC_NEW(turn.scratch, uint32_t *, lanes->count);
    for (size_t i = 0; i < lanes->count; i++)
        marks[i] = lanes->at[i]->meetings.count
                       ? ssc_unpack_indices(turn.scratch, lanes->at[i]->meetings)
                       : ssc_no_partners(turn.scratch, lanes->at[i]->rows.count);
    for (uint32_t operation = 0; operation < count; operation++) {
        const ssc_comm *comm = comm_of(member, operation);
        if (comm)
            marks[comm->lane][comm->row] = channel->first_meeting + operation;
    }
    for (size_t i = 0; i < lanes->count; i++)
        lanes->at[i]->meetings = ssc_pack_indices(turn.kept, marks[i], lanes->at[i]->rows.count);
}

static void add_member(const ssc_job *job, ssc_turn turn, const side *first, const side *member)
{
    const ssc_channel *channel = &job->channels.at[turn.index];
    for (uint32_t operation = 0; operation < first->party.comms.count; operation++) {
        uint32_t index = channel->first_meeting + operation;
        ssc_meeting *meeting = &job->meetings.at[index];
        const ssc_comm *comm = comm_of(member, operation);
        if (member == first)
            *meeting = (ssc_meeting){
                INT64_MAX, .counts_as = comm->meeting != SSC_NONE ? comm->meeting : index};
        if (!comm) {
            meeting->counts_as = SSC_NONE;
            continue;
        }
        if (ssc_length_ns(comm->time) < meeting->transfer_ns) {
            meeting->transfer_ns = ssc_length_ns(comm->time);
            meeting->late_rank = member->participant->rank;
        }
        if (channel->is_one_way && member != first)
            split_message(first, member, operation, meeting);
    }
    mark_lanes(turn, channel, member, first->party.comms.count);
}

static bool has_meetings(const ssc_channel *channel)
{
    return channel->participants.count > 1 && !channel->chain_stride;
}

/* No lane is in two channels but for links, so the others can be matched at the same time. */
static void match_channel(void *context, ssc_turn turn)
{
    const ssc_job *job = context;
    const ssc_channel *channel = &job->channels.at[turn.index];
    if (!has_meetings(channel))
        return;
    side first = side_of(turn.scratch, job, channel->participants.at);
    add_member(job, turn, &first, &first);
    for (size_t i = 1; i < channel->participants.count; i++) {
        ssc_turn own = {turn.index, turn.kept, ssc_arena_child(turn.scratch)};
        side member = side_of(own.scratch, job, &channel->participants.at[i]);
        if (!channel->is_link)
            pair_sides(job, own.scratch, &first, &member, true);
        add_member(job, own, &first, &member);
        ssc_arena_free(own.scratch);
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

/* Returns the number of the meeting after its last. */
static size_t number_meetings(ssc_job *job, ssc_channel *channel, size_t next)
{
    channel->first_meeting = (uint32_t)next;
    if (!has_meetings(channel))
        return next;
    bool knows_transfers = has_enough_members(job, channel);
    SSC_EACH(participant, channel->participants)
        SSC_EACH(lane, participant->lanes)
            (*lane)->knows_transfers = knows_transfers;
    const ssc_participant *first = channel->participants.at;
    next += channel->is_link ? first->picks.count : ssc_count_comms(&first->lanes);
    if (next >= SSC_NONE)
        ssc_out_of_memory(job->arena);
    return next;
}

/* ---- Chains ---- */

/* A neighbour's messages of one kind that may lack a partner. */
typedef struct {
    ssc_participant participant;
    ssc_indices open, shared; /* among its lanes' operations */
} neighbour;

/* Only a batch can be with both neighbours. */
static side open_messages(const ssc_job *job, ssc_arena *scratch, neighbour *own, ssc_op op)
{
    ssc_lane_set all = own->participant.lanes;
    own->participant.lanes = (ssc_lane_set){0};
    own->participant.is_between = false;
    SSC_EACH(lane, all)
        if ((*lane)->op == op)
            *SSC_PUSH(job->arena, own->participant.lanes) = *lane;
    side found = side_of(scratch, job, &own->participant);
    ssc_comm_list *comms = &found.party.comms;
    for (uint32_t i = 0; i < comms->count; i++) {
        if (op == SSC_OP_SEND_RECV || comms->at[i].meeting == SSC_NONE) {
            comms->at[own->open.count] = comms->at[i];
            *SSC_PUSH(scratch, own->open) = i;
        }
    }
    comms->count = own->open.count;
    return found;
}

/* Finds the messages that the two end together. */
static void find_shared(const ssc_job *job, ssc_arena *scratch, neighbour *two, const ssc_op *ops)
{
    side ours = open_messages(job, scratch, &two[0], ops[0]);
    side theirs = open_messages(job, scratch, &two[1], ops[1]);
    pair_sides(job, scratch, &ours, &theirs, false);
    for (size_t i = 0; i < ours.party.comms.count; i++) {
        const ssc_comm *partner = comm_of(&theirs, i);
        int64_t end_ns = partner ? partner->time.end_ns : 0;
        if (partner && ssc_abs(ssc_add_capped(ssc_other_time_ns(&theirs.clock, end_ns),
                                              -comm_of(&ours, i)->time.end_ns)) <=
                           ssc_error_at_ns(&theirs.clock, end_ns)) {
            *SSC_PUSH(scratch, two[0].shared) = two[0].open.at[i];
            *SSC_PUSH(scratch, two[1].shared) = two[1].open.at[theirs.partners[i]];
        }
    }
}

static void add_link(ssc_job *job, ssc_arena *scratch, uint32_t group, neighbour *two)
{
    ssc_channel link = {.group = group, .is_link = true, .reverse = SSC_NONE};
    for (neighbour *each = two; each < two + 2; each++) {
        each->participant.picks = ssc_pack_indices(job->arena, each->shared.at, each->shared.count);
        *SSC_PUSH(job->arena, link.participants) = each->participant;
    }
    job->meetings.count = number_meetings(job, &link, job->meetings.count);
    SSC_RESERVE(job->arena, job->meetings, job->meetings.count);
    *SSC_PUSH(job->arena, job->channels) = link;
    match_channel(job, (ssc_turn){job->channels.count - 1, job->arena, scratch});
}

/* A copy, since its links make the list of channels grow. */
static void match_chain(ssc_job *job, ssc_channel chain)
{
    static const ssc_op counterparts[][2] = {{SSC_OP_SEND_RECV, SSC_OP_SEND_RECV},
                                             {SSC_OP_SEND, SSC_OP_RECV},
                                             {SSC_OP_RECV, SSC_OP_SEND}};
    for (size_t i = chain.chain_stride; i < chain.participants.count; i++) {
        ssc_arena *scratch = ssc_arena_child(job->arena);
        for (size_t kind = 0; kind < SSC_COUNT(counterparts); kind++) {
            neighbour two[] = {{.participant = chain.participants.at[i - chain.chain_stride]},
                               {.participant = chain.participants.at[i]}};
            find_shared(job, scratch, two, counterparts[kind]);
            if (two[0].shared.count)
                add_link(job, scratch, chain.group, two);
        }
        ssc_arena_free(scratch);
    }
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
        SSC_EACH_COMM(comm, scratch, job, rank) {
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
    size_t count = job->channels.count;
    SSC_EACH(channel, job->channels)
        job->meetings.count = number_meetings(job, channel, job->meetings.count);
    SSC_RESERVE(job->arena, job->meetings, job->meetings.count);
    ssc_in_parallel(job->arena, count, job->thread_count, match_channel, job);
    for (size_t i = 0; i < count; i++)
        if (job->channels.at[i].chain_stride)
            match_chain(job, job->channels.at[i]);
}
