/* Finds a device's group in "{{0,4},{1,5}}", in "[4,2]<=[2,4]T(1,0)", or among the pairs of a
 * permutation. */
#include "base/number.h"
#include "base/stats.h"
#include "read/xla/hlo.h"

enum { MOST_DIMENSIONS = 32 };

static bool may_list(ssc_hlo_tally *tally, int64_t device_count)
{
    bool fits = device_count <= SSC_HLO_MOST_DEVICES && tally->listed_count < SSC_HLO_MOST_LISTED;
    tally->has_refused |= !fits;
    tally->listed_count += fits ? device_count : 0;
    return fits;
}

/* The numbers before `closer`, which is taken too. */
static ssc_numbers take_list(ssc_arena *arena, ssc_str *text, char closer)
{
    const char *end = memchr(text->at, closer, text->size);
    ssc_str list = {text->at, end ? (size_t)(end + 1 - text->at) : text->size};
    *text = (ssc_str){text->at + list.size, text->size - list.size};
    ssc_numbers numbers = {0};
    for (int64_t number; (number = ssc_take_digits(&list)) != SSC_UNKNOWN;)
        *SSC_PUSH(arena, numbers) = number;
    return numbers;
}

static bool is_permutation(ssc_numbers order, size_t count)
{
    uint64_t seen = 0;
    SSC_EACH(axis, order)
        seen |= (uint64_t)*axis < count ? UINT64_C(1) << *axis : 0;
    return order.count == count && seen == (UINT64_C(1) << count) - 1;
}

ssc_numbers ssc_hlo_iota(ssc_arena *arena, ssc_hlo_tally *tally, ssc_numbers sizes,
                         ssc_numbers order)
{
    ssc_numbers ids = {0};
    if (sizes.count > MOST_DIMENSIONS || (order.count && !is_permutation(order, sizes.count)))
        return ids;
    int64_t strides[MOST_DIMENSIONS], count = 1;
    for (size_t i = sizes.count; i-- > 0;) {
        strides[i] = count;
        count = ssc_multiply_capped(count, ssc_max(sizes.at[i], 0));
    }
    if (!may_list(tally, count))
        return ids;
    for (int64_t place = 0; sizes.count && place < count; place++) {
        int64_t id = 0, rest = place;
        for (size_t i = sizes.count; i-- > 0;) {
            size_t axis = order.count ? (size_t)order.at[i] : i;
            id += rest % sizes.at[axis] * strides[axis];
            rest /= sizes.at[axis];
        }
        *SSC_PUSH(arena, ids) = id;
    }
    return ids;
}

static void consider(ssc_hlo_group *group, ssc_numbers members, int64_t device, bool is_only)
{
    bool holds_device = is_only;
    SSC_EACH(member, members)
        holds_device |= *member == device;
    if (holds_device)
        group->members = members;
    if (holds_device || group->size == 0)
        group->size = (int64_t)members.count;
    group->device_count += (int64_t)members.count;
}

static ssc_hlo_group in_iota(ssc_arena *arena, ssc_hlo_tally *tally, ssc_str text, int64_t device)
{
    ssc_numbers shape = take_list(arena, &text, ']'), sizes = take_list(arena, &text, ']');
    ssc_numbers ids = ssc_hlo_iota(arena, tally, sizes, take_list(arena, &text, ')'));
    ssc_hlo_group group = {0};
    if (shape.count != 2 || ssc_multiply_capped(shape.at[0], shape.at[1]) != (int64_t)ids.count)
        return group;
    size_t size = (size_t)shape.at[1];
    for (size_t first = 0; first < ids.count; first += size)
        consider(&group, (ssc_numbers){ids.at + first, size, size}, device, size == ids.count);
    return group;
}

static ssc_hlo_group in_lists(ssc_arena *arena, ssc_str text, int64_t device)
{
    ssc_hlo_group group = {0};
    bool is_only = !ssc_str_find(text, "},");
    while (text.size) {
        ssc_numbers members = take_list(arena, &text, '}');
        if (members.count)
            consider(&group, members, device, is_only);
    }
    return group;
}

/* The ring or chain that the device is on. */
static ssc_hlo_group in_pairs(ssc_arena *arena, ssc_str text, int64_t device)
{
    ssc_numbers ends = take_list(arena, &text, '\0');
    ssc_map other_end[2] = {{.arena = arena}, {.arena = arena}}, seen = {.arena = arena};
    for (uint32_t i = 0; i < ends.count - ends.count % 2; i++)
        *ssc_map_at(&other_end[i % 2], ends.at[i]) = i ^ 1;
    ssc_hlo_group group = {0};
    for (size_t direction = 0; ends.count && direction < 2; direction++) {
        for (uint32_t next = ssc_map_get(&other_end[direction], device);
             next != SSC_NONE && !ssc_map_find(&seen, ends.at[next]);
             next = ssc_map_get(&other_end[direction], ends.at[next])) {
            ssc_map_at(&seen, ends.at[next]);
            *SSC_PUSH(arena, group.members) = ends.at[next];
        }
    }
    if (group.members.count && !ssc_map_find(&seen, device))
        *SSC_PUSH(arena, group.members) = device;
    SSC_SORT(group.members, ssc_compare_int64);
    group.size = (int64_t)group.members.count;
    SSC_EACH(end, ends)
        ssc_map_at(&seen, *end);
    group.device_count = (int64_t)seen.count;
    return group;
}

ssc_hlo_group ssc_hlo_group_of(ssc_arena *arena, ssc_hlo_tally *tally, const ssc_hlo_op *op,
                               int64_t device)
{
    if (op->are_pairs)
        return in_pairs(arena, op->groups, device);
    if (ssc_str_starts(op->groups, "["))
        return in_iota(arena, tally, op->groups, device);
    if (!ssc_str_starts(op->groups, "{") || !may_list(tally, 0))
        return (ssc_hlo_group){0};
    /* The lists may have been made from a mesh, and be far longer than the file. */
    ssc_hlo_group group = in_lists(arena, op->groups, device);
    tally->listed_count += group.device_count;
    return group;
}
