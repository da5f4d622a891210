#include "digest/comm.h"

#include "base/number.h"
#include "base/words.h"

ssc_members ssc_members_regular(int64_t first, int64_t stride, int64_t size)
{
    if (size < 1 || size > SSC_MOST_RANKS)
        return (ssc_members){.passes_limit = size > 0};
    if (size == 1)
        stride = 1;
    if (!ssc_is_rank(first) || !ssc_is_rank(stride) || stride == 0 ||
        !ssc_is_rank(first + (size - 1) * stride))
        return (ssc_members){.size = (uint32_t)size, .passes_limit = first >= 0 && stride > 0};
    return (ssc_members){(uint32_t)size, (int32_t)first, (int32_t)stride, .known = true};
}

ssc_members ssc_members_of(ssc_arena *arena, const int64_t *ranks, size_t count)
{
    if (count == 0 || count > SSC_MOST_RANKS)
        return (ssc_members){.passes_limit = count > 0};
    for (size_t i = 0; i < count; i++)
        if (!ssc_is_rank(ranks[i]))
            return (ssc_members){.size = (uint32_t)count, .passes_limit = ranks[i] > 0};
    int64_t stride = count > 1 ? ranks[1] - ranks[0] : 1;
    bool regular = stride > 0;
    for (size_t i = 1; i < count; i++)
        regular &= ranks[i] - ranks[i - 1] == stride;
    if (regular)
        return ssc_members_regular(ranks[0], stride, (int64_t)count);
    int32_t *listed = SSC_NEW(arena, int32_t, count);
    for (size_t i = 0; i < count; i++)
        listed[i] = (int32_t)ranks[i];
    return (ssc_members){(uint32_t)count, listed[0], 0, {listed, count}, .known = true};
}

int64_t ssc_member_at(const ssc_members *members, int64_t position)
{
    if (!members->known || position < 0 || position >= members->size)
        return SSC_UNKNOWN;
    return members->listed.count ? members->listed.at[position]
                                 : members->first + position * members->stride;
}

int64_t ssc_member_position(const ssc_members *members, int64_t rank)
{
    if (!members->known || !ssc_is_rank(rank))
        return SSC_UNKNOWN;
    int64_t position = members->listed.count ? 0 : (rank - members->first) / members->stride;
    while (members->listed.count && position < members->size &&
           members->listed.at[position] != rank)
        position++;
    return ssc_member_at(members, position) == rank ? position : SSC_UNKNOWN;
}

ssc_members ssc_parse_members(ssc_arena *arena, ssc_str text, int64_t stated_size)
{
    bool is_shortened = ssc_str_find(text, "...") != NULL;
    ssc_numbers ranks = {0};
    for (int64_t rank; (rank = ssc_take_digits(&text)) != SSC_UNKNOWN;)
        *SSC_PUSH(arena, ranks) = rank;
    if (!is_shortened && ranks.count)
        return ssc_members_of(arena, ranks.at, ranks.count);

    ssc_members start = ssc_members_of(arena, ranks.at, ranks.count ? ranks.count - 1 : 0);
    if (start.known && !start.listed.count && start.size > 1) {
        int64_t reach = SSC_LAST(ranks) - start.first, size = reach / start.stride + 1;
        if (reach % start.stride == 0 && size == ssc_known_or(stated_size, size))
            return ssc_members_regular(start.first, start.stride, size);
    }
    return ssc_members_regular(SSC_UNKNOWN, SSC_UNKNOWN, stated_size);
}
