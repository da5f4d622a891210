/* Sorts all ranks' communication into channels. */
#include "join/stages.h"

typedef struct {
    ssc_job *job;
    ssc_names keys;
} channel_builder;

/* Without a sender, `receiver` only tells the channels of a group apart. */
static uint32_t channel_index(channel_builder *builder, uint32_t group, uint32_t sender,
                              uint32_t receiver)
{
    ssc_job *job = builder->job;
    uint32_t index = SSC_INTERN_TUPLE(&builder->keys, group, sender, receiver);
    if (index < job->channels.count)
        return index;
    ssc_channel channel = {.group = group, .is_one_way = sender != SSC_NONE, .reverse = SSC_NONE};
    if (channel.is_one_way) {
        *SSC_PUSH(job->arena, channel.participants) = (ssc_participant){.rank = sender};
        *SSC_PUSH(job->arena, channel.participants) = (ssc_participant){.rank = receiver};
    }
    *SSC_PUSH(job->arena, job->channels) = channel;
    return index;
}

static ssc_participant *message_participant(channel_builder *builder, uint32_t group, uint32_t rank,
                                            const ssc_lane *lane)
{
    uint32_t peer = ssc_job_find_rank(builder->job, lane->peer);
    if (peer == SSC_NONE || peer == rank)
        return NULL;
    uint32_t out = channel_index(builder, group, rank, peer),
             back = channel_index(builder, group, peer, rank);
    ssc_channel *channels = builder->job->channels.at;
    channels[out].reverse = back;
    channels[back].reverse = out;
    return lane->op == SSC_OP_SEND ? &channels[out].participants.at[0]
                                   : &channels[back].participants.at[1];
}

static ssc_participant *shared_participant(channel_builder *builder, uint32_t group, uint32_t rank,
                                           const ssc_lane *lane)
{
    const ssc_digest *digest = builder->job->ranks.at[rank].digest;
    const ssc_endpoint *endpoint = &digest->endpoints.at[lane->endpoint];
    /* Without labels, several communicators may pass for one group, and keep no common order. */
    bool is_unlabelled =
        ssc_is_unlabelled_stream(endpoint) && builder->job->groups.at[group].info.name;
    ssc_op op = lane->op;
    ssc_op kind = ssc_op_is_one_way(op) ? SSC_OP_SEND : is_unlabelled ? op : SSC_OP_COUNT;
    uint32_t index = channel_index(builder, group, SSC_NONE, kind);
    ssc_channel *channel = &builder->job->channels.at[index];
    if (channel->participants.count == 0 || SSC_LAST(channel->participants).rank != rank)
        *SSC_PUSH(builder->job->arena, channel->participants) = (ssc_participant){.rank = rank};
    return &SSC_LAST(channel->participants);
}

/* The others are compared with the first participant, so let that be one that missed little. */
static void put_fullest_first(ssc_channel *channel)
{
    ssc_participant *fullest = channel->participants.at;
    SSC_EACH(participant, channel->participants)
        if (4 * ssc_count_comms(&participant->lanes) > 5 * ssc_count_comms(&fullest->lanes))
            fullest = participant;
    ssc_participant first = channel->participants.at[0];
    channel->participants.at[0] = *fullest;
    *fullest = first;
}

static bool is_mostly_messages(const ssc_channel *channel)
{
    const ssc_lane_set *lanes = &channel->participants.at[0].lanes;
    size_t messages = 0;
    SSC_EACH(lane, *lanes)
        messages += ssc_op_is_point_to_point((*lane)->op) ? (*lane)->rows.count : 0;
    return 2 * messages > ssc_count_comms(lanes);
}

static bool is_mixed(const ssc_job *job, const ssc_channel *channel)
{
    const ssc_group_info *group = &job->groups.at[channel->group].info;
    const ssc_digest *digest = job->ranks.at[channel->participants.at[0].rank].digest;
    const ssc_lane *first = channel->participants.at[0].lanes.at[0];
    /* A rule that names the axis knows the kernel for a ring's, which all members run in turn. */
    bool is_ring = digest->endpoints.at[first->endpoint].axis == SSC_AXIS_TP;
    bool is_ordered = is_ring || (group->members.size == 2 && !ssc_op_is_one_way(first->op));
    return !group->name || (!is_ordered && is_mostly_messages(channel));
}

static double calls_each_step(const ssc_job *job, const ssc_participant *participant)
{
    return (double)ssc_count_comms(&participant->lanes) /
           (double)job->ranks.at[participant->rank].steps.count;
}

/* Unlike a ring, a pipeline has ends, which have one neighbour and so about half as much to do. */
static void recognise_chain(const ssc_job *job, ssc_channel *channel)
{
    const ssc_group_info *group = &job->groups.at[channel->group].info;
    ssc_participant *participants = channel->participants.at;
    size_t count = channel->participants.count, stride = 1;
    int64_t size = group->name ? group->members.size : job->world_size;
    if (!channel->is_mixed || !is_mostly_messages(channel) || (int64_t)count != size)
        return;
    while (stride < count &&
           calls_each_step(job, participants) >= 0.75 * calls_each_step(job, &participants[stride]))
        stride++;
    if (count % stride || count / stride < 3)
        return;
    channel->chain_stride = stride;
    for (size_t i = stride; i < count - stride; i++)
        participants[i].is_between = true;
}

void ssc_build_channels(ssc_job *job)
{
    channel_builder builder = {job, {.arena = ssc_arena_child(job->arena)}};
    for (uint32_t index = 0; index < job->ranks.count; index++) {
        const ssc_rank *rank = &job->ranks.at[index];
        SSC_EACH(lane, rank->lanes) {
            /* Launched before recording began, it lost the label that says which way it went. */
            if (lane->op == SSC_OP_SEND_RECV && !lane->is_in_steps)
                continue;
            uint32_t group = rank->group_of_endpoint[lane->endpoint];
            ssc_participant *participant = ssc_op_is_one_way(lane->op) && lane->peer != SSC_UNKNOWN
                                               ? message_participant(&builder, group, index, lane)
                                               : shared_participant(&builder, group, index, lane);
            if (participant)
                *SSC_PUSH(job->arena, participant->lanes) = lane;
        }
    }
    SSC_EACH(channel, job->channels) {
        channel->is_mixed = !channel->is_one_way && is_mixed(job, channel);
        recognise_chain(job, channel);
        if (!channel->is_one_way && !channel->is_mixed)
            put_fullest_first(channel);
    }
    ssc_arena_free(builder.keys.arena);
}
