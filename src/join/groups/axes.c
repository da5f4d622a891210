/* Gives groups their axes, from what the user or the framework says or else by inference, and
 * ranks their coordinates. */
#include "base/sets.h"
#include "join/stages.h"

const ssc_rule *ssc_rule_of_group(const ssc_job *job, const ssc_group *group)
{
    const char *description = group->info.description;
    return description ? ssc_find_rule(&job->settings->rules, SSC_ON_GROUP, description) : NULL;
}

static bool lists_ranks(const ssc_group *group)
{
    const ssc_members *members = &group->info.members;
    return group->info.own_position == SSC_UNKNOWN &&
           (members->known || (members->size && group->present.count == members->size));
}

static bool gives_coordinates(const ssc_group *group, ssc_axis axis, bool with_auxiliary)
{
    return group->axis == axis && group->info.name && (with_auxiliary || !group->is_auxiliary);
}

/* Where a group's members are not ranks, as in XLA, each rank says where it stands. */
static void take_stated_positions(ssc_job *job, ssc_axis axis)
{
    SSC_EACH(rank, job->ranks) {
        for (size_t i = 0; i < rank->digest->groups.count; i++) {
            const ssc_group_info *own = &rank->digest->groups.at[i];
            if (own->own_position >= 0 && own->own_position < own->members.size &&
                own->members.size >= job->axis_size[axis] &&
                gives_coordinates(&job->groups.at[rank->group_of_declared[i]], axis, false)) {
                rank->coordinate[axis] = own->own_position;
                job->axis_size[axis] = own->members.size;
            }
        }
    }
}

/* Groups of one axis that share a rank lie on one line along it: the two levels of hybrid sharding,
 * or a pipeline made of pairs. A rank's coordinate is its place on that line. */
static void take_places_on_lines(ssc_job *job, ssc_axis axis, bool with_auxiliary)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    SSC_VEC(ssc_numbers) lists = {0};
    int64_t limit = 0;
    SSC_EACH(group, job->groups) {
        if (!gives_coordinates(group, axis, with_auxiliary) || !lists_ranks(group))
            continue;
        ssc_numbers ranks = ssc_group_ranks(job, scratch, group);
        SSC_EACH(rank, ranks)
            limit = ssc_max(limit, *rank + 1);
        *SSC_PUSH(scratch, lists) = ranks;
    }
    uint32_t *lines = ssc_sets_new(scratch, (size_t)limit);
    uint32_t *lengths = SSC_NEW(scratch, uint32_t, (size_t)limit);
    bool *is_on_line = SSC_NEW(scratch, bool, (size_t)limit);
    SSC_EACH(ranks, lists) {
        SSC_EACH(rank, *ranks) {
            ssc_sets_unite(lines, (uint32_t)ranks->at[0], (uint32_t)*rank);
            is_on_line[*rank] = true;
        }
    }
    for (uint32_t rank = 0; rank < limit; rank++) {
        if (!is_on_line[rank])
            continue;
        int64_t place = lengths[ssc_set_of(lines, rank)]++;
        job->axis_size[axis] = ssc_max(job->axis_size[axis], place + 1);
        if (ssc_job_find_rank(job, rank) != SSC_NONE)
            job->ranks.at[ssc_job_find_rank(job, rank)].coordinate[axis] = place;
    }
    ssc_arena_free(scratch);
}

/* How many ranks lie between a rank and its like in the next stage: the distance to the nearest
 * peer, or where no peer is recorded the reach of the widest smaller group. */
static int64_t stage_width(const ssc_job *job, const ssc_group *carrier)
{
    int64_t size = carrier->info.members.size, nearest = size, widest = 1;
    SSC_EACH(rank, job->ranks)
        SSC_EACH(lane, rank->lanes)
            if (lane->peer >= 0 && lane->peer != rank->rank &&
                ssc_group_of_endpoint(job, rank, lane->endpoint) == carrier)
                nearest = ssc_min(nearest, ssc_abs(lane->peer - rank->rank));
    SSC_EACH(group, job->groups) {
        int64_t reach = (int64_t)group->info.members.stride * group->info.members.size;
        widest = reach < size ? ssc_max(widest, reach) : widest;
    }
    return nearest < size ? nearest : widest;
}

/* A pipeline that sends on the default group has no groups of its own to show its stages. They are
 * taken to be blocks of consecutive ranks, as frameworks lay them out. */
static void take_stages_from_default(ssc_job *job)
{
    SSC_EACH(group, job->groups) {
        int64_t size = group->info.members.size;
        if (!group->info.is_default || !gives_coordinates(group, SSC_AXIS_PP, false) ||
            !lists_ranks(group) || SSC_LAST(job->ranks).rank >= size)
            continue;
        int64_t width = stage_width(job, group);
        job->axis_size[SSC_AXIS_PP] = (size + width - 1) / width;
        SSC_EACH(rank, job->ranks)
            rank->coordinate[SSC_AXIS_PP] = rank->rank / width;
        return;
    }
}

void ssc_find_coordinates(ssc_job *job, ssc_axis axis)
{
    job->axis_size[axis] = 0;
    if (axis == SSC_AXIS_PP)
        take_stages_from_default(job);
    if (job->axis_size[axis] == 0)
        take_places_on_lines(job, axis, false);
    if (job->axis_size[axis] == 0)
        take_stated_positions(job, axis);
    /* Often the only DP group on record is one that takes in the CP ranks too. */
    if (job->axis_size[axis] == 0 && axis == SSC_AXIS_DP)
        take_places_on_lines(job, axis, true);
}

/* Gradients are reduced over CP ranks as well, but those hold the same data. */
static void take_cp_out_of_dp(ssc_job *job)
{
    int64_t cp_size = job->axis_size[SSC_AXIS_CP];
    bool is_folded = false;
    SSC_EACH(group, job->groups) {
        if (group->axis == SSC_AXIS_CP && group->present.count > 1) {
            const ssc_rank *a = &job->ranks.at[group->present.at[0]],
                           *b = &job->ranks.at[group->present.at[1]];
            is_folded |= a->coordinate[SSC_AXIS_DP] != b->coordinate[SSC_AXIS_DP];
        }
    }
    if (!is_folded || cp_size < 2 || job->axis_size[SSC_AXIS_DP] % cp_size)
        return;
    job->axis_size[SSC_AXIS_DP] /= cp_size;
    SSC_EACH(rank, job->ranks)
        if (rank->coordinate[SSC_AXIS_DP] != SSC_UNKNOWN)
            rank->coordinate[SSC_AXIS_DP] /= cp_size;
}

static void place_ranks(ssc_job *job)
{
    for (ssc_axis axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++) {
        SSC_EACH(rank, job->ranks)
            rank->coordinate[axis] = SSC_UNKNOWN;
        ssc_find_coordinates(job, axis);
    }
    take_cp_out_of_dp(job);
}

/* Axes that need more ranks than the job has were inferred wrongly. EP takes none of its own. */
static void withdraw_if_impossible(ssc_job *job, ssc_axis doubted)
{
    int64_t needed = 1;
    for (ssc_axis axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++)
        needed =
            ssc_multiply_capped(needed, axis == SSC_AXIS_EP ? 1 : ssc_max(1, job->axis_size[axis]));
    if (needed <= ssc_known_or(job->world_size, INT64_MAX))
        return;
    SSC_EACH(group, job->groups) {
        if (group->axis == doubted && group->basis == SSC_BASIS_INFERRED) {
            group->axis = SSC_AXIS_UNKNOWN;
            group->basis = SSC_BASIS_UNKNOWN;
        }
    }
    place_ranks(job);
}

static void take_declared_axes(ssc_job *job)
{
    SSC_EACH(group, job->groups) {
        const ssc_rule *rule = ssc_rule_of_group(job, group);
        if (rule) {
            group->axis = rule->axis;
            group->basis = rule->axis ? SSC_BASIS_DECLARED : SSC_BASIS_UNKNOWN;
            group->is_auxiliary = rule->is_auxiliary;
        }
    }
}

ssc_status ssc_find_axes(ssc_job *job, ssc_error *error)
{
    take_declared_axes(job);
    for (ssc_axis axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++)
        if (job->settings->layout[axis])
            return ssc_apply_layout(job, error);
    ssc_infer_axes(job);
    place_ranks(job);
    /* The least sure first. */
    withdraw_if_impossible(job, SSC_AXIS_CP);
    withdraw_if_impossible(job, SSC_AXIS_DP);
    return SSC_OK;
}
