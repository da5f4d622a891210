/* The layout that the user states. Ranks count through TP first, then CP, DP and PP, as in
 * Megatron-LM and torchtitan; EP is the inner part of DP. */
#include "join/stages.h"

#include <inttypes.h>

static const ssc_axis innermost_first[] = {SSC_AXIS_TP, SSC_AXIS_CP, SSC_AXIS_DP, SSC_AXIS_PP};

static void locate(const ssc_job *job, int64_t rank, int64_t *coordinate)
{
    for (size_t i = 0; i < SSC_COUNT(innermost_first); i++) {
        coordinate[innermost_first[i]] = rank % job->axis_size[innermost_first[i]];
        rank /= job->axis_size[innermost_first[i]];
    }
    coordinate[SSC_AXIS_EP] = coordinate[SSC_AXIS_DP] % job->axis_size[SSC_AXIS_EP];
}

static ssc_status complete_sizes(ssc_job *job, ssc_error *error)
{
    const int64_t *stated = job->settings->layout;
    int64_t *size = job->axis_size, others = 1;
    for (ssc_axis axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++) {
        size[axis] = ssc_max(1, stated[axis]);
        others = ssc_multiply_capped(others,
                                     axis == SSC_AXIS_DP || axis == SSC_AXIS_EP ? 1 : size[axis]);
    }
    int64_t seen = SSC_LAST(job->ranks).rank + 1, world = ssc_known_or(job->world_size, seen);
    int64_t replicas = world / others + (world % others != 0);
    /* Some count DP without the EP that it contains. */
    if (stated[SSC_AXIS_DP] == 0 || stated[SSC_AXIS_DP] * size[SSC_AXIS_EP] == replicas)
        size[SSC_AXIS_DP] = replicas;
    int64_t product = ssc_multiply_capped(others, size[SSC_AXIS_DP]);
    bool fits = job->world_size == SSC_UNKNOWN ? product >= seen : product == world;
    if (!fits || size[SSC_AXIS_DP] % size[SSC_AXIS_EP])
        return ssc_fail(error, SSC_EUSAGE,
                        "--layout does not fit the job's %" PRId64
                        " ranks: tp x cp x dp x pp must give that, and ep must divide dp",
                        world);
    return SSC_OK;
}

static bool is_exchange(ssc_op op)
{
    return op == SSC_OP_ALL_TO_ALL;
}

static bool carries_mostly(const ssc_job *job, const ssc_group *group, bool (*is_of_kind)(ssc_op))
{
    int64_t balance = 0;
    SSC_EACH(index, group->present) {
        const ssc_rank *rank = &job->ranks.at[*index];
        SSC_EACH(lane, rank->lanes)
            if (ssc_group_of_endpoint(job, rank, lane->endpoint) == group)
                balance += (is_of_kind(lane->op) ? 1 : -1) * (int64_t)lane->rows.count;
    }
    return balance > 0;
}

/* The axis along which the members differ, if there is just one. */
static ssc_axis axis_of(const ssc_job *job, const ssc_group *group, const ssc_numbers *ranks)
{
    int64_t first[SSC_AXIS_COUNT], each[SSC_AXIS_COUNT];
    unsigned differing = 0;
    bool is_one_expert_group = true;
    int64_t ep_size = job->axis_size[SSC_AXIS_EP];
    locate(job, ranks->at[0], first);
    SSC_EACH(rank, *ranks) {
        locate(job, *rank, each);
        for (size_t i = 0; i < SSC_COUNT(innermost_first); i++)
            differing |= (unsigned)(each[innermost_first[i]] != first[innermost_first[i]])
                         << innermost_first[i];
        is_one_expert_group &= each[SSC_AXIS_DP] / ep_size == first[SSC_AXIS_DP] / ep_size;
    }
    /* Where EP is all of DP, only the traffic tells their groups apart. */
    if (differing == 1U << SSC_AXIS_DP && is_one_expert_group &&
        (ep_size < job->axis_size[SSC_AXIS_DP] || group->axis == SSC_AXIS_EP ||
         carries_mostly(job, group, is_exchange)))
        return SSC_AXIS_EP;
    if (differing == (1U << SSC_AXIS_DP | 1U << SSC_AXIS_CP) ||
        (differing == 1U << SSC_AXIS_CP && group->axis == SSC_AXIS_DP && group->is_auxiliary))
        return SSC_AXIS_DP;
    /* A pipeline may send on a group that is wider than itself. */
    if (differing & 1U << SSC_AXIS_PP && carries_mostly(job, group, ssc_op_is_point_to_point))
        return SSC_AXIS_PP;
    return __builtin_popcount(differing) == 1 ? (ssc_axis)__builtin_ctz(differing)
                                              : SSC_AXIS_UNKNOWN;
}

static void place_group(ssc_job *job, ssc_group *group)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    ssc_numbers ranks = ssc_group_ranks(job, scratch, group);
    if (ranks.count > 1 && !(group->axis && !group->info.name)) {
        ssc_axis axis = axis_of(job, group, &ranks);
        ssc_warn(&job->notes, "layout_overrides", group->axis && group->axis != axis,
                 "--layout contradicts what the profile says of some groups (first: %s)",
                 group->info.description);
        group->axis = axis;
        group->basis = axis ? SSC_BASIS_DECLARED : SSC_BASIS_UNKNOWN;
    }
    ssc_arena_free(scratch);
}

ssc_status ssc_apply_layout(ssc_job *job, ssc_error *error)
{
    SSC_TRY(complete_sizes(job, error));
    SSC_EACH(group, job->groups)
        place_group(job, group);
    SSC_EACH(rank, job->ranks) {
        locate(job, rank->rank, rank->coordinate);
        for (ssc_axis axis = SSC_AXIS_TP; axis < SSC_AXIS_COUNT; axis++)
            if (job->settings->layout[axis] == 0)
                rank->coordinate[axis] = SSC_UNKNOWN;
    }
    return SSC_OK;
}
