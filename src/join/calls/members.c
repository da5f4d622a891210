/* Logs and the dumps of older gloo do not state who is in a group, and the member that matters is
 * the one that is not heard. Groups with one purpose tile the world regularly, which gives them
 * away. */
#include "base/stats.h"
#include "join/calls/calls.h"

/* Past the highest rank that was heard, a host's worth may be silent. */
enum { MOST_SILENT_AT_END = 8, MOST_MEMBERS_FOR_ONE_HEARD = 1024 };

typedef struct {
    int64_t rank;
    ssc_group_info *info;
} sighting;

typedef struct {
    SSC_VEC(sighting) seen; /* by rank */
    bool has_local_name;
    bool is_irregular; /* as the two ends of a pipeline are */
} heard_group;

typedef SSC_VEC(heard_group *) family;
typedef SSC_VEC(family) families;

/* A member that has a dump would have shown its calls. */
static bool adds_only_silent(const ssc_calls *calls, const heard_group *group,
                             const ssc_members *members)
{
    size_t next = 0;
    for (uint32_t i = 0; i < members->size; i++) {
        int64_t rank = ssc_member_at(members, i);
        bool is_seen = next < group->seen.count && group->seen.at[next].rank == rank;
        while (next < group->seen.count && group->seen.at[next].rank == rank)
            next++;
        const ssc_caller *caller = is_seen ? NULL : ssc_find_caller(calls, rank);
        if (caller && caller->record->calls.count && !ssc_is_log(caller->record))
            return false;
    }
    return true;
}

static bool fits(ssc_arena *arena, const ssc_calls *calls, const family *like, ssc_shape shape)
{
    ssc_map firsts = {.arena = arena};
    SSC_EACH(each, *like) {
        const heard_group *group = *each;
        ssc_members members = ssc_members_around(shape, group->seen.at->rank);
        SSC_EACH(one, group->seen) {
            members = group->has_local_name ? ssc_members_around(shape, one->rank) : members;
            int64_t position = ssc_member_position(&members, one->rank);
            if (position == SSC_UNKNOWN ||
                position != ssc_known_or(one->info->own_position, position))
                return false;
        }
        if (ssc_map_find(&firsts, members.first) ||
            (!group->has_local_name && !adds_only_silent(calls, group, &members)))
            return false;
        ssc_map_at(&firsts, members.first);
    }
    return true;
}

/* The smallest groups that fit, and of those the closest; of size 0 if none does. */
static ssc_shape find_shape(ssc_arena *arena, const ssc_calls *calls, const family *like,
                            const ssc_numbers *divisors)
{
    if (like->at[0]->is_irregular)
        return (ssc_shape){0};
    ssc_arena *scratch = ssc_arena_child(arena);
    int64_t heard = 0;
    SSC_EACH(group, *like)
        heard += (int64_t)(*group)->seen.count;
    ssc_shape found = {0};
    SSC_EACH(size, *divisors)
        SSC_EACH(stride, *divisors)
            if (!found.size && *size > 1 &&
                *size * (int64_t)like->count <= MOST_MEMBERS_FOR_ONE_HEARD * heard &&
                SSC_LAST(*divisors) % (*size * *stride) == 0 &&
                fits(scratch, calls, like, (ssc_shape){*stride, *size}))
                found = (ssc_shape){*stride, *size};
    ssc_arena_free(scratch);
    return found;
}

static ssc_numbers divisors_of(ssc_arena *arena, int64_t number)
{
    ssc_numbers all = {0};
    for (int64_t i = 1; i <= number; i++)
        if (number % i == 0)
            *SSC_PUSH(arena, all) = i;
    return all;
}

/* The smallest in which most families fit. A lone pair, such as the two ends of a pipeline, has no
 * say. */
static int64_t find_world_size(ssc_arena *arena, const ssc_calls *calls, const families *all)
{
    int64_t best = calls->world_size, fewest_misfits = INT64_MAX;
    for (int64_t size = best; size <= calls->world_size + MOST_SILENT_AT_END && fewest_misfits;
         size++) {
        ssc_numbers divisors = divisors_of(arena, size);
        int64_t misfits = 0;
        SSC_EACH(like, *all)
            misfits += !like->at[0]->is_irregular &&
                       (like->count > 1 || like->at[0]->seen.count != 2) &&
                       !find_shape(arena, calls, like, &divisors).size;
        best = misfits < fewest_misfits ? size : best;
        fewest_misfits = ssc_min(misfits, fewest_misfits);
    }
    return best;
}

static void give_members(ssc_arena *arena, const heard_group *group, ssc_shape shape)
{
    ssc_numbers ranks = {0};
    SSC_EACH(one, group->seen)
        if (ranks.count == 0 || SSC_LAST(ranks) != one->rank)
            *SSC_PUSH(arena, ranks) = one->rank;
    ssc_members heard = ssc_members_of(arena, ranks.at, ranks.count);
    SSC_EACH(one, group->seen)
        one->info->members = shape.size ? ssc_members_around(shape, one->rank) : heard;
}

/* What any rank states of a group holds for all its members. */
static ssc_group_info **copy_stated(ssc_arena *arena, ssc_calls *calls)
{
    ssc_group_info **infos = SSC_NEW(arena, ssc_group_info *, calls->callers.count);
    ssc_names names = {.arena = arena};
    SSC_VEC(const ssc_members *) stated = {0};
    calls->world_size = calls->callers.count
                            ? ssc_max(SSC_LAST(calls->callers).rank, calls->highest_logged_rank) + 1
                            : 0;
    calls->is_world_stated = false;
    SSC_EACH(caller, calls->callers) {
        SSC_EACH(group, caller->record->groups) {
            const ssc_members *members = &group->info.members;
            if (!members->known)
                continue;
            if (ssc_intern(&names, ssc_str_of(group->info.name)) == stated.count)
                *SSC_PUSH(arena, stated) = members;
            calls->world_size =
                ssc_max(calls->world_size, ssc_member_at(members, members->size - 1) + 1);
            calls->is_world_stated |= group->info.is_default;
        }
    }
    for (size_t i = 0; i < calls->callers.count; i++) {
        const ssc_caller *caller = &calls->callers.at[i];
        ssc_group_info *info = infos[i] =
            SSC_NEW(arena, ssc_group_info, caller->record->groups.count);
        SSC_EACH(group, caller->record->groups) {
            *info = group->info;
            ssc_name name = ssc_intern(&names, ssc_str_of(info->name));
            if (!info->members.known && name < stated.count &&
                ssc_member_position(stated.at[name], caller->rank) != SSC_UNKNOWN)
                info->members = *stated.at[name];
            info++;
        }
    }
    return infos;
}

static families gather_unstated(const ssc_job *job, ssc_arena *arena, const ssc_calls *calls,
                                ssc_group_info **infos)
{
    ssc_names names = {.arena = arena}, purposes = {.arena = arena};
    SSC_VEC(heard_group *) groups = {0};
    families all = {0};
    for (size_t i = 0; i < calls->callers.count; i++) {
        const ssc_caller *caller = &calls->callers.at[i];
        for (size_t j = 0; j < caller->record->groups.count; j++) {
            ssc_group_info *info = &infos[i][j];
            if (info->members.known || info->is_default)
                continue;
            ssc_name index = ssc_intern(&names, ssc_str_of(info->name));
            if (index == groups.count) {
                *SSC_PUSH(arena, groups) = SSC_NEW(arena, heard_group, 1);
                groups.at[index]->has_local_name = caller->record->groups.at[j].has_local_name;
                const ssc_rule *rule = ssc_rule_of_group(job, &(ssc_group){.info = *info});
                groups.at[index]->is_irregular =
                    rule ? rule->is_auxiliary && rule->axis == SSC_AXIS_PP
                         : info->description && ssc_glob("*embed*", info->description);
                ssc_name like = ssc_intern(
                    &purposes, ssc_str_of(info->description ? info->description : info->name));
                if (like == all.count)
                    *SSC_PUSH(arena, all) = (family){0};
                *SSC_PUSH(arena, all.at[like]) = groups.at[index];
            }
            *SSC_PUSH(arena, groups.at[index]->seen) = (sighting){caller->rank, info};
        }
    }
    return all;
}

ssc_group_info **ssc_find_members_of_calls(ssc_job *job, ssc_arena *arena, ssc_calls *calls)
{
    ssc_group_info **infos = copy_stated(arena, calls);
    families all = gather_unstated(job, arena, calls, infos);
    if (!calls->is_world_stated && all.count)
        calls->world_size = find_world_size(arena, calls, &all);
    ssc_note(&job->notes, "members_inferred", all.count > 0,
             "the records do not state the members of groups; they were inferred from the ranks "
             "that have records in each");
    ssc_numbers divisors = divisors_of(arena, calls->world_size);
    SSC_EACH(like, all) {
        ssc_shape shape = find_shape(arena, calls, like, &divisors);
        SSC_EACH(group, *like)
            give_members(arena, *group, shape);
    }
    for (size_t i = 0; i < calls->callers.count; i++)
        for (size_t j = 0; j < calls->callers.at[i].record->groups.count; j++)
            if (!infos[i][j].members.known)
                infos[i][j].members = ssc_members_regular(0, 1, calls->world_size);
    return infos;
}
