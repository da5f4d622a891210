/* Sorts all ranks' communication into lanes. */
#include "run/stages.h"

typedef struct {
    ssc_job *job;
    ssc_names keys;
} lane_builder;

/* Without a sender, `receiver` only tells the lanes of a group apart. */
static uint32_t lane_index(lane_builder *builder, uint32_t group, uint32_t sender,
                           uint32_t receiver)
{
    ssc_job *job = builder->job;
    uint32_t index = SSC_INTERN_TUPLE(&builder->keys, group, sender, receiver);
    if (index < job->lanes.count)
        return index;
    ssc_lane lane = {.group = group, .is_one_way = sender != SSC_NONE, .reverse = SSC_NONE};
    if (lane.is_one_way) {
        *SSC_PUSH(job->arena, lane.parties) =
            (ssc_party){sender, .digest = job->ranks.at[sender].digest};
        *SSC_PUSH(job->arena, lane.parties) =
            (ssc_party){receiver, .digest = job->ranks.at[receiver].digest};
    }
    *SSC_PUSH(job->arena, job->lanes) = lane;
    return index;
}

static ssc_party *message_party(lane_builder *builder, uint32_t group, uint32_t rank,
                                const ssc_comm *comm)
{
    uint32_t peer = ssc_job_find_rank(builder->job, comm->info.peer);
    if (peer == SSC_NONE || peer == rank)
        return NULL;
    uint32_t out = lane_index(builder, group, rank, peer),
             back = lane_index(builder, group, peer, rank);
    ssc_lane *lanes = builder->job->lanes.at;
    lanes[out].reverse = back;
    lanes[back].reverse = out;
    return comm->info.op == SSC_OP_SEND ? &lanes[out].parties.at[0] : &lanes[back].parties.at[1];
}

static ssc_party *shared_party(lane_builder *builder, uint32_t group, uint32_t rank,
                               const ssc_comm *comm)
{
    const ssc_digest *digest = builder->job->ranks.at[rank].digest;
    const ssc_channel *channel = &digest->channels.at[comm->channel];
    /* Without labels, several communicators may pass for one group, and keep no common order. */
    bool is_unlabelled =
        ssc_is_unlabelled_stream(channel) && builder->job->groups.at[group].info.name;
    ssc_op op = comm->info.op;
    ssc_op kind = ssc_op_is_one_way(op) ? SSC_OP_SEND : is_unlabelled ? op : SSC_OP_COUNT;
    uint32_t index = lane_index(builder, group, SSC_NONE, kind);
    ssc_lane *lane = &builder->job->lanes.at[index];
    if (lane->parties.count == 0 || SSC_LAST(lane->parties).rank != rank)
        *SSC_PUSH(builder->job->arena, lane->parties) = (ssc_party){rank, .digest = digest};
    return &SSC_LAST(lane->parties);
}

/* The others are compared with the first party, so let that be one that missed little. */
static void put_fullest_first(ssc_lane *lane)
{
    ssc_party *fullest = lane->parties.at;
    SSC_EACH(party, lane->parties)
        fullest = 4 * party->comms.count > 5 * fullest->comms.count ? party : fullest;
    ssc_party first = lane->parties.at[0];
    lane->parties.at[0] = *fullest;
    *fullest = first;
}

static bool is_mostly_messages(const ssc_lane *lane)
{
    size_t messages = 0;
    SSC_EACH(comm, lane->parties.at[0].comms)
        messages += ssc_op_is_point_to_point((*comm)->info.op);
    return 2 * messages > lane->parties.at[0].comms.count;
}

static bool is_mixed(const ssc_job *job, const ssc_lane *lane)
{
    const ssc_group_info *group = &job->groups.at[lane->group].info;
    const ssc_party *first = lane->parties.at;
    /* A rule that names the axis knows the kernel for a ring's, which all members run in turn. */
    bool is_ring = first->digest->channels.at[first->comms.at[0]->channel].axis == SSC_AXIS_TP;
    bool is_ordered =
        is_ring || (group->members.size == 2 && !ssc_op_is_one_way(first->comms.at[0]->info.op));
    return !group->name || (!is_ordered && is_mostly_messages(lane));
}

static double calls_each_step(const ssc_job *job, const ssc_party *party)
{
    return (double)party->comms.count / (double)job->ranks.at[party->rank].digest->steps.count;
}

/* Unlike a ring, a pipeline has ends, which have one neighbour and so about half as much to do. */
static void recognise_chain(const ssc_job *job, ssc_lane *lane)
{
    const ssc_group_info *group = &job->groups.at[lane->group].info;
    ssc_party *parties = lane->parties.at;
    size_t count = lane->parties.count, stride = 1;
    int64_t size = group->name ? group->members.size : job->world_size;
    if (!lane->is_mixed || !is_mostly_messages(lane) || (int64_t)count != size)
        return;
    while (stride < count &&
           calls_each_step(job, parties) >= 0.75 * calls_each_step(job, &parties[stride]))
        stride++;
    if (count % stride || count / stride < 3)
        return;
    lane->chain_stride = stride;
    for (size_t i = stride; i < count - stride; i++)
        parties[i].is_between = true;
}

void ssc_build_lanes(ssc_job *job)
{
    lane_builder builder = {job, {.arena = ssc_arena_child(job->arena)}};
    for (uint32_t index = 0; index < job->ranks.count; index++) {
        const ssc_rank *rank = &job->ranks.at[index];
        SSC_EACH(comm, rank->digest->comms) {
            /* Launched before recording began, it lost the label that says which way it went. */
            if (comm->info.op == SSC_OP_SEND_RECV && comm->step == SSC_NONE)
                continue;
            uint32_t group = rank->group_of_channel[comm->channel];
            ssc_party *party = ssc_op_is_one_way(comm->info.op) && comm->info.peer != SSC_UNKNOWN
                                   ? message_party(&builder, group, index, comm)
                                   : shared_party(&builder, group, index, comm);
            if (party)
                *SSC_PUSH(job->arena, party->comms) = comm;
        }
    }
    SSC_EACH(lane, job->lanes) {
        lane->is_mixed = !lane->is_one_way && is_mixed(job, lane);
        recognise_chain(job, lane);
        if (!lane->is_one_way && !lane->is_mixed)
            put_fullest_first(lane);
    }
    ssc_arena_free(builder.keys.arena);
}
