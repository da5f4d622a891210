/* Finds each operation on all its members, and splits it. The member that comes last waits for no
 * one, so its time is the transfer and the others' excess is waiting. That needs no clocks. */
#include "run/stages.h"
#include "run/waits.h"

/* Ends of one operation may differ by this much whatever the clocks. */
#define LEAST_TOLERANCE_NS (20 * SSC_US)

typedef struct {
    const ssc_party *party;
    const uint32_t *partners; /* for each operation of the first party */
    int64_t offset_ns, tolerance_ns;
} side;

typedef struct {
    ssc_job *job;
    ssc_wait_log *waits;
    bool knows_transfers; /* of the lane at hand */
} matcher;

/* A pair's own fit is more exact than the chain of offsets, but may be off by whole steps. */
static side side_of(const ssc_job *job, ssc_arena *arena, const ssc_party *first,
                    const ssc_party *party)
{
    const ssc_rank *a = &job->ranks.at[first->rank], *b = &job->ranks.at[party->rank];
    side found = {party, ssc_pair_by_sequence(arena, first, party),
                  ssc_add_capped(b->clock_offset_ns, -a->clock_offset_ns),
                  a->clock_error_ns + b->clock_error_ns};
    const ssc_fit *own = &party->fit;
    if (own->is_found && ssc_abs(ssc_add_capped(own->offset_ns, -found.offset_ns)) <=
                             found.tolerance_ns + own->error_ns) {
        found.offset_ns = own->offset_ns;
        found.tolerance_ns = 2 * own->error_ns;
    }
    found.tolerance_ns += LEAST_TOLERANCE_NS;
    if (!found.partners)
        found.partners = ssc_pair_comms(arena, first, party, found.offset_ns, found.tolerance_ns);
    return found;
}

static ssc_comm *comm_of(const side *member, size_t operation)
{
    uint32_t index = member->partners ? member->partners[operation] : (uint32_t)operation;
    return index != SSC_NONE ? member->party->comms.at[index] : NULL;
}

/* A send or receive may stay open long after the message has passed; the clocks show that. */
static const side *split_message(const side *sides, size_t operation, int64_t *transfer_ns)
{
    ssc_interval sent = comm_of(&sides[0], operation)->time;
    ssc_interval received = ssc_shift(comm_of(&sides[1], operation)->time, -sides[1].offset_ns);
    int64_t in_flight_ns = received.end_ns - ssc_max(sent.start_ns, received.start_ns);
    if (in_flight_ns + sides[1].tolerance_ns < *transfer_ns)
        *transfer_ns = ssc_max(0, in_flight_ns);
    return &sides[received.start_ns > sent.start_ns];
}

/* A batch that a stage shares with both its neighbours is in two links, and makes one meeting. */
static uint32_t meeting_of(ssc_job *job, const ssc_lane *lane, const ssc_comm *first,
                           int64_t transfer_ns)
{
    if (first->meeting != SSC_NONE)
        return first->meeting;
    *SSC_PUSH(job->arena, job->meetings) =
        (ssc_meeting){(uint32_t)(lane - job->lanes.at), transfer_ns};
    return (uint32_t)job->meetings.count - 1;
}

static void split(matcher *match, const ssc_lane *lane, const side *sides, size_t operation)
{
    const side *late = sides, *end = sides + lane->parties.count;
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
    if (lane->is_one_way)
        late = split_message(sides, operation, &transfer_ns);
    uint32_t meeting = meeting_of(match->job, lane, comm_of(sides, operation), transfer_ns);
    for (const side *member = sides; member < end; member++) {
        ssc_comm *comm = comm_of(member, operation);
        comm->meeting = meeting;
        if (!match->knows_transfers)
            continue;
        comm->transfer_ns = transfer_ns;
        if (member != late && comm->step != SSC_NONE && comm->exposed_ns > transfer_ns)
            ssc_log_wait(match->waits, (ssc_wait){member->party->rank, late->party->rank,
                                                  lane->group, comm->exposed_ns - transfer_ns});
    }
}

/* The member that came last may be among the missing, whose lateness would pass for transfer. */
static bool has_enough_members(ssc_job *job, const ssc_lane *lane)
{
    const ssc_group *group = &job->groups.at[lane->group];
    int64_t size =
        group->info.members.size ? group->info.members.size : ssc_known_or(job->world_size, 0);
    int64_t count = (int64_t)lane->parties.count;
    if (ssc_is_between_two(lane) || 2 * count < size)
        return ssc_is_between_two(lane);
    ssc_note(&job->notes, "group_incomplete",
             size == 0 || (count < size && group->info.members.size),
             "some groups %s members; waiting for those counts as transfer",
             size ? "lack" : "are of unknown size and may lack");
    return true;
}

static void match_lane(matcher *match, const ssc_lane *lane)
{
    match->knows_transfers = has_enough_members(match->job, lane);
    ssc_arena *scratch = ssc_arena_child(match->job->arena);
    side *sides = SSC_NEW(scratch, side, lane->parties.count);
    const ssc_party *first = sides[0].party = lane->parties.at;
    for (size_t i = 1; i < lane->parties.count; i++)
        sides[i] = side_of(match->job, scratch, first, &lane->parties.at[i]);
    for (size_t operation = 0; operation < first->comms.count; operation++)
        split(match, lane, sides, operation);
    ssc_arena_free(scratch);
}

/* ---- Chains ---- */

/* Those of one kind that may lack a partner. Only a batch can be with both neighbours. */
static ssc_party open_messages(ssc_arena *arena, const ssc_party *party, ssc_op op)
{
    ssc_party open = {.rank = party->rank, .fit = party->fit};
    SSC_EACH(comm, party->comms)
        if ((*comm)->info.op == op && (op == SSC_OP_SEND_RECV || (*comm)->meeting == SSC_NONE))
            *SSC_PUSH(arena, open.comms) = *comm;
    return open;
}

/* The messages that two neighbours end together. */
static ssc_lane link_of(ssc_job *job, ssc_arena *scratch, uint32_t group, ssc_party a, ssc_party b)
{
    ssc_party shared[2] = {{.rank = a.rank}, {.rank = b.rank}};
    side other = side_of(job, scratch, &a, &b);
    for (size_t i = 0; i < a.comms.count; i++) {
        ssc_comm *ours = a.comms.at[i], *theirs = comm_of(&other, i);
        if (theirs && ssc_abs(ssc_add_capped(theirs->time.end_ns - ours->time.end_ns,
                                             -other.offset_ns)) <= other.tolerance_ns) {
            *SSC_PUSH(job->arena, shared[0].comms) = ours;
            *SSC_PUSH(job->arena, shared[1].comms) = theirs;
        }
    }
    ssc_lane link = {.group = group, .is_link = true, .reverse = SSC_NONE};
    *SSC_PUSH(job->arena, link.parties) = shared[0];
    *SSC_PUSH(job->arena, link.parties) = shared[1];
    return link;
}

static void match_neighbours(matcher *match, uint32_t group, const ssc_party *a, const ssc_party *b)
{
    static const ssc_op counterparts[][2] = {{SSC_OP_SEND_RECV, SSC_OP_SEND_RECV},
                                             {SSC_OP_SEND, SSC_OP_RECV},
                                             {SSC_OP_RECV, SSC_OP_SEND}};
    ssc_job *job = match->job;
    ssc_arena *scratch = ssc_arena_child(job->arena);
    for (size_t i = 0; i < SSC_COUNT(counterparts); i++) {
        ssc_party ours = open_messages(scratch, a, counterparts[i][0]);
        if (ours.comms.count == 0)
            continue;
        ssc_lane link =
            link_of(job, scratch, group, ours, open_messages(scratch, b, counterparts[i][1]));
        *SSC_PUSH(job->arena, job->lanes) = link;
        match_lane(match, &SSC_LAST(job->lanes));
    }
    ssc_arena_free(scratch);
}

/* A copy, since its links make the list of lanes grow. */
static void match_chain(matcher *match, ssc_lane chain)
{
    for (size_t i = chain.chain_stride; i < chain.parties.count; i++)
        match_neighbours(match, chain.group, &chain.parties.at[i - chain.chain_stride],
                         &chain.parties.at[i]);
}

void ssc_match_lanes(ssc_job *job)
{
    matcher match = {.job = job, .waits = ssc_wait_log_new(job)};
    for (size_t i = 0, count = job->lanes.count; i < count; i++) {
        const ssc_lane *lane = &job->lanes.at[i];
        if (lane->chain_stride)
            match_chain(&match, *lane);
        else if (lane->parties.count > 1)
            match_lane(&match, lane);
    }
    ssc_sum_waits(job, match.waits);
}
