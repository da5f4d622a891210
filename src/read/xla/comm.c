/* Gives a device's collectives their groups. Replica groups number the devices of one program; its
 * assignment turns those numbers into ids that the whole job shares, and the ids name the group. */
#include "base/stats.h"
#include "base/words.h"
#include "read/xla/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

static ssc_numbers copy_of(ssc_arena *arena, ssc_numbers ids)
{
    ssc_numbers copy = {0};
    SSC_EACH(id, ids)
        *SSC_PUSH(arena, copy) = *id;
    return copy;
}

static int64_t position_of(ssc_numbers ids, int64_t id)
{
    SSC_EACH(each, ids)
        if (*each == id)
            return each - ids.at;
    return SSC_UNKNOWN;
}

void ssc_xla_find_rank(ssc_xla_rank *rank)
{
    ssc_numbers widest = {0};
    SSC_EACH(assignment, rank->xla->programs.assignments)
        widest = assignment->count > widest.count ? *assignment : widest;
    ssc_numbers ids = copy_of(rank->capture->arena, widest);
    SSC_SORT(ids, ssc_compare_int64);
    /* A list without device 0 is only a part of the job. */
    if (ids.count < 2 || ids.at[0] != 0 || position_of(ids, rank->global_id) == SSC_UNKNOWN)
        return;
    rank->ranked_ids = ids;
    rank->capture->who.rank = position_of(ids, rank->global_id);
    rank->capture->who.world_size = (int64_t)ids.count;
}

static ssc_members members_of(const ssc_xla_rank *rank, ssc_arena *scratch, ssc_numbers ids)
{
    const ssc_numbers *ranked = &rank->ranked_ids;
    int64_t *ranks = SSC_NEW(scratch, int64_t, ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        const int64_t *found = ranked->count ? bsearch(&ids.at[i], ranked->at, ranked->count,
                                                       sizeof *ranked->at, ssc_compare_int64)
                                             : NULL;
        ranks[i] = found ? found - ranked->at : SSC_UNKNOWN;
    }
    return ssc_members_of(rank->capture->arena, ranks, ids.count);
}

/* Long lists are cut short, so a hash keeps their names apart. */
static const char *name_of(ssc_arena *scratch, ssc_numbers ids)
{
    ssc_numbers sorted = copy_of(scratch, ids);
    const char *name = ssc_say_list(scratch, "device", &sorted);
    if (!strstr(name, " more"))
        return name;
    return ssc_format(scratch, "%s (%08" PRIx32 ")", name,
                      (uint32_t)XXH3_64bits(sorted.at, sorted.count * sizeof *sorted.at));
}

static ssc_hlo_group all_of(ssc_arena *arena, ssc_numbers ids)
{
    return (ssc_hlo_group){copy_of(arena, ids), .size = (int64_t)ids.count,
                           .device_count = (int64_t)ids.count};
}

/* The group in job-wide ids, and the device's own id in the same terms. */
static ssc_hlo_group find_group(const ssc_xla_rank *rank, ssc_arena *scratch, const ssc_xla_op *op,
                                int64_t *own_id)
{
    ssc_numbers assignment = ssc_hlo_assignment(&rank->xla->programs, op->program_id);
    ssc_hlo_tally *tally = &rank->xla->programs.tally;
    ssc_hlo_group group = ssc_hlo_group_of(scratch, tally, &op->hlo, SSC_UNKNOWN);
    if (ssc_str_is(op->hlo.groups, "{}"))
        group = all_of(scratch, assignment);
    /* Ordinals are job-wide if the job is this one host. */
    bool is_local =
        ssc_max(group.device_count, (int64_t)assignment.count) <= rank->xla->device_count;
    *own_id =
        ssc_known_or(rank->global_id, is_local ? rank->capture->who.device_index : SSC_UNKNOWN);
    if (ssc_str_is(op->hlo.groups, "{}"))
        return group;
    group = ssc_hlo_group_of(scratch, tally, &op->hlo,
                             assignment.count ? position_of(assignment, *own_id) : *own_id);
    SSC_EACH(member, group.members)
        if ((uint64_t)*member < assignment.count)
            *member = assignment.at[*member];
    return group;
}

static uint32_t add_group(ssc_xla_rank *rank, ssc_arena *scratch, const ssc_xla_op *op)
{
    ssc_capture *capture = rank->capture;
    int64_t own_id;
    ssc_hlo_group found = find_group(rank, scratch, op, &own_id);
    if (found.device_count > 1)
        capture->who.world_size = ssc_max(capture->who.world_size, found.device_count);
    if (found.members.count == 0) {
        ssc_note(
            capture->notes, "replica_group_unknown", found.size > 0,
            "the profile does not say which of a collective's replica groups holds the device");
        return SSC_NONE;
    }
    uint32_t group = ssc_capture_group(capture, ssc_str_of(name_of(scratch, found.members)));
    ssc_group_info *info = &capture->groups.at[group];
    if (info->members.size == 0) {
        SSC_SORT(found.members, ssc_compare_int64);
        info->members = members_of(rank, scratch, found.members);
        info->own_position = position_of(found.members, own_id);
    }
    if (op->hlo.axis)
        info->description = op->hlo.axis;
    return group;
}

/* Many instructions of a program share their groups, and finding one can be long work. */
static uint32_t group_of(ssc_xla_rank *rank, const ssc_xla_op *op)
{
    ssc_arena *arena = rank->capture->arena;
    ssc_name groups = ssc_intern(&rank->xla->names, op->hlo.groups);
    size_t known_count = rank->group_keys.entries.count;
    uint32_t key = SSC_INTERN_TUPLE(&rank->group_keys, op->program_id, groups, op->hlo.are_pairs);
    if (key == known_count) {
        ssc_arena *scratch = ssc_arena_child(arena);
        *ssc_xla_cached(arena, &rank->group_of_key, key) = add_group(rank, scratch, op);
        ssc_arena_free(scratch);
    }
    return rank->group_of_key.at[key];
}

uint32_t ssc_xla_comm(ssc_xla_rank *rank, uint32_t op)
{
    uint32_t *comm = ssc_xla_cached(rank->capture->arena, &rank->comm_of_op, op);
    if (*comm != SSC_NONE)
        return *comm;
    const ssc_xla_op *described = &rank->xla->ops.at[op];
    ssc_comm_info info = SSC_BLANK_COMM;
    info.op = described->hlo.op;
    info.group = group_of(rank, described);
    info.size_bytes = described->hlo.size_bytes;
    info.size_is_shard = described->hlo.size_is_shard;
    return *comm = ssc_capture_comm(rank->capture, info);
}

void ssc_xla_find_default_group(ssc_xla_rank *rank)
{
    ssc_capture *capture = rank->capture;
    int64_t device_count = ssc_max(capture->who.world_size, rank->xla->busy_device_count);
    SSC_EACH(group, capture->groups)
        group->is_default = group->members.size == device_count;
}
