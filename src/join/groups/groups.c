/* Merges the groups that ranks declare into one list, and finds a group for every endpoint. */
#include "base/stats.h"
#include "join/stages.h"

#include <xxhash.h>

uint32_t ssc_merge_group(ssc_arena *arena, ssc_groups *groups, ssc_names *keys,
                         const ssc_group_info *info)
{
    /* One name may serve all groups of an axis, which their members then tell apart. */
    const ssc_members *members = &info->members;
    uint32_t index =
        SSC_INTERN_TUPLE(keys, (int64_t)XXH3_64bits(info->name, strlen(info->name)), members->known,
                         members->first, members->stride, members->size);
    if (index == groups->count)
        *SSC_PUSH(arena, *groups) = (ssc_group){.info = *info};
    if (!groups->at[index].info.description)
        groups->at[index].info.description = info->description;
    return index;
}

static void merge_declared(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    ssc_names keys = {.arena = scratch};
    SSC_EACH(rank, job->ranks) {
        rank->group_of_declared = SSC_NEW(job->arena, uint32_t, rank->digest->groups.count);
        for (size_t i = 0; i < rank->digest->groups.count; i++) {
            const ssc_group_info *info = &rank->digest->groups.at[i];
            uint32_t index = rank->group_of_declared[i] =
                ssc_merge_group(job->arena, &job->groups, &keys, info);
            if (!info->members.known || info->own_position != SSC_UNKNOWN)
                *SSC_PUSH(job->arena, job->groups.at[index].present) = ssc_rank_index(job, rank);
        }
    }
    ssc_arena_free(scratch);
}

static int compare_indices(const void *a, const void *b)
{
    return SSC_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A rank may list groups that it is not in, and omit those that it did not use. */
void ssc_find_present(ssc_job *job, ssc_group *group)
{
    if (!group->info.members.known || group->info.own_position != SSC_UNKNOWN)
        return;
    for (uint32_t i = 0; i < group->info.members.size; i++) {
        uint32_t rank = ssc_job_find_rank(job, ssc_member_at(&group->info.members, i));
        if (rank != SSC_NONE)
            *SSC_PUSH(job->arena, group->present) = rank;
    }
    SSC_SORT(group->present, compare_indices);
}

double ssc_misfit_of(ssc_arena *arena, const ssc_job *job, const ssc_participant *a,
                     const ssc_participant *b, int64_t step_ns, bool is_quick)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_party ours = ssc_party_of(scratch, job, a), theirs = ssc_party_of(scratch, job, b);
    double misfit =
        ssc_misfit(scratch, &(ssc_party_pair){&ours, &theirs, .step_ns = step_ns}, is_quick);
    ssc_arena_free(scratch);
    return misfit;
}

/* The rank's one group that the profile declares for the axis; or SSC_NONE. */
static uint32_t declared_group(const ssc_job *job, const ssc_rank *rank, ssc_axis axis)
{
    uint32_t found = SSC_NONE;
    for (size_t i = 0; i < rank->digest->groups.count; i++) {
        const ssc_group *group = &job->groups.at[rank->group_of_declared[i]];
        const ssc_rule *rule = ssc_rule_of_group(job, group);
        if (!rule || rule->axis != axis || rule->is_auxiliary || group->info.members.size < 2 ||
            ssc_member_position(&group->info.members, rank->rank) == SSC_UNKNOWN)
            continue;
        if (found != SSC_NONE)
            return SSC_NONE;
        found = rank->group_of_declared[i];
    }
    return found;
}

/* Megatron sends one direction of a two-stage pipeline on the default group. */
static bool sends_within(const ssc_job *job, const ssc_rank *rank, uint32_t endpoint,
                         uint32_t group)
{
    SSC_EACH(lane, rank->lanes)
        if (lane->endpoint == endpoint &&
            ssc_member_position(&job->groups.at[group].info.members, lane->peer) == SSC_UNKNOWN)
            return false;
    return true;
}

static void take_named_groups(ssc_job *job, ssc_rank *rank)
{
    const ssc_digest *digest = rank->digest;
    bool has_only_default = digest->groups.count == 1 && digest->groups.at[0].is_default;
    rank->group_of_endpoint = SSC_NEW(job->arena, uint32_t, digest->endpoints.count);
    for (size_t i = 0; i < digest->endpoints.count; i++) {
        const ssc_endpoint *endpoint = &digest->endpoints.at[i];
        uint32_t own = endpoint->group == SSC_NONE && has_only_default && !endpoint->axis
                           ? 0
                           : endpoint->group;
        rank->group_of_endpoint[i] = own != SSC_NONE  ? rank->group_of_declared[own]
                                     : endpoint->axis ? declared_group(job, rank, endpoint->axis)
                                                      : SSC_NONE;
    }
}

/* A message whose two ends share a declared pipeline is the pipeline's, whichever group carries it.
 */
static void take_pipeline_messages(ssc_job *job, ssc_rank *rank)
{
    for (uint32_t i = 0; i < rank->digest->endpoints.count; i++) {
        if (!rank->digest->endpoints.at[i].is_one_way ||
            ssc_rule_of_group(job, &job->groups.at[rank->group_of_endpoint[i]]))
            continue;
        uint32_t pipeline = declared_group(job, rank, SSC_AXIS_PP);
        if (pipeline != SSC_NONE && sends_within(job, rank, i, pipeline))
            rank->group_of_endpoint[i] = pipeline;
    }
}

/* What is left goes to one nameless group for each axis that a rule gave, and one for the rest. */
static void take_nameless_groups(ssc_job *job, ssc_rank *rank, uint32_t *nameless)
{
    for (size_t i = 0; i < rank->digest->endpoints.count; i++) {
        ssc_axis axis = rank->digest->endpoints.at[i].axis;
        if (rank->group_of_endpoint[i] != SSC_NONE)
            continue;
        if (nameless[axis] == SSC_NONE) {
            nameless[axis] = (uint32_t)job->groups.count;
            *SSC_PUSH(job->arena, job->groups) =
                (ssc_group){.info.own_position = SSC_UNKNOWN,
                            .axis = axis,
                            .basis = axis ? SSC_BASIS_INFERRED : SSC_BASIS_UNKNOWN,
                            .is_auxiliary = true};
        }
        ssc_indices *present = &job->groups.at[nameless[axis]].present;
        if (present->count == 0 || SSC_LAST(*present) != ssc_rank_index(job, rank))
            *SSC_PUSH(job->arena, *present) = ssc_rank_index(job, rank);
        rank->group_of_endpoint[i] = nameless[axis];
    }
}

/* Sizes and peers that were stated relative to the group. */
static void resolve_comms(ssc_job *job, const ssc_rank *rank)
{
    int64_t unknown = 0, assumed = 0;
    SSC_EACH(lane, rank->lanes) {
        const ssc_group *group = ssc_group_of_endpoint(job, rank, lane->endpoint);
        const ssc_members *members = &group->info.members;
        if (lane->size_is_shard)
            lane->shard_count = members->size;
        if (lane->peer_in_group)
            lane->peer = ssc_member_at(members, lane->peer);
        if (lane->peer == rank->rank && lane->peer_in_group)
            lane->peer = SSC_UNKNOWN;
        if (lane->peer == SSC_UNKNOWN && members->known && members->size == 2)
            lane->peer = ssc_member_at(members, members->first == rank->rank);
        lane->size_is_shard = lane->peer_in_group = false;

        bool is_unlabelled = rank->digest->endpoints.at[lane->endpoint].group == SSC_NONE;
        if (!group->info.name && !group->axis)
            unknown += lane->rows.count;
        if (is_unlabelled && rank->digest->groups.count == 1 && group->info.is_default &&
            rank->digest->has_device_work && lane->is_in_steps)
            assumed += lane->rows.count;
    }
    ssc_warn(&job->notes, "comm_group_unknown", unknown,
             "communication that names no process group has no known axis; it is other_comm_ns");
    ssc_warn(&job->notes, "comm_group_assumed", assumed,
             "communication that names no process group was put in the only one that fits");
}

void ssc_join_groups(ssc_job *job)
{
    merge_declared(job);
    SSC_EACH(group, job->groups)
        ssc_find_present(job, group);
    SSC_EACH(rank, job->ranks)
        take_named_groups(job, rank);
    ssc_recover_host_groups(job);
    ssc_recover_device_groups(job);
    uint32_t nameless[SSC_AXIS_COUNT];
    memset(nameless, 0xFF, sizeof nameless);
    SSC_EACH(rank, job->ranks) {
        take_nameless_groups(job, rank, nameless);
        resolve_comms(job, rank);
        take_pipeline_messages(job, rank);
    }
}
