/* Pairs two ranks' operations the way diff pairs lines: those that end together are anchors, and
 * the rest are paired in order between them. So one that is missing shifts nothing. */
#include "run/lane.h"

bool ssc_comms_agree(const ssc_comm *a, const ssc_comm *b)
{
    ssc_op op = a->info.op;
    bool are_messages = ssc_op_is_one_way(op) && ssc_op_is_one_way(b->info.op);
    if (are_messages ? op == b->info.op : op != b->info.op && op && b->info.op)
        return false;
    bool sizes_may_differ = op == SSC_OP_ALL_TO_ALL || op == SSC_OP_SEND_RECV ||
                            op == SSC_OP_GATHER || op == SSC_OP_SCATTER || op == SSC_OP_UNKNOWN;
    return sizes_may_differ || a->info.size_bytes == b->info.size_bytes ||
           a->info.size_bytes == SSC_UNKNOWN || b->info.size_bytes == SSC_UNKNOWN;
}

static uint32_t *no_partners(ssc_arena *arena, size_t count)
{
    return memset(SSC_NEW(arena, uint32_t, count), 0xFF, count * sizeof(uint32_t));
}

static uint32_t *look_up_sequences(ssc_arena *arena, ssc_arena *scratch, const ssc_party *a,
                                   const ssc_party *b)
{
    ssc_map places = {.arena = scratch};
    for (uint32_t j = 0; j < b->comms.count; j++) {
        if (b->comms.at[j]->info.sequence == SSC_UNKNOWN)
            continue;
        ssc_map_reserve(&places, b->comms.count);
        *ssc_map_at(&places, b->comms.at[j]->info.sequence) = j;
    }
    /* Fewer keys mean that the numbers are mostly absent, or repeat. */
    if (2 * places.count <= b->comms.count)
        return NULL;
    uint32_t *partners = no_partners(arena, a->comms.count);
    size_t shared = 0;
    for (size_t i = a->comms.count; i-- > 0;) {
        uint32_t *place = ssc_map_find(&places, a->comms.at[i]->info.sequence);
        if (place && *place != SSC_NONE && ssc_comms_agree(a->comms.at[i], b->comms.at[*place])) {
            partners[i] = *place;
            *place = SSC_NONE;
            shared++;
        }
    }
    return shared ? partners : NULL;
}

uint32_t *ssc_pair_by_sequence(ssc_arena *arena, const ssc_party *a, const ssc_party *b)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    uint32_t *partners = look_up_sequences(arena, scratch, a, b);
    ssc_arena_free(scratch);
    return partners;
}

typedef struct {
    const ssc_party *a, *b;
    int64_t offset_ns, tolerance_ns;
    uint32_t *partners;
} pairing;

/* How much later j of the second party ends than i of the first. */
static int64_t lag_ns(const pairing *pairs, size_t i, size_t j)
{
    return ssc_add_capped(pairs->b->comms.at[j]->time.end_ns - pairs->a->comms.at[i]->time.end_ns,
                          -pairs->offset_ns);
}

/* INT64_MAX unless both exist and could be one operation. */
static int64_t distance_ns(const pairing *pairs, size_t i, size_t j)
{
    return i < pairs->a->comms.count && j < pairs->b->comms.count &&
                   ssc_comms_agree(pairs->a->comms.at[i], pairs->b->comms.at[j])
               ? ssc_abs(lag_ns(pairs, i, j))
               : INT64_MAX;
}

/* Nothing can end on one rank before it starts on the rank that it depends on. */
static bool is_possible(const pairing *pairs, size_t i, size_t j)
{
    const ssc_comm *a = pairs->a->comms.at[i], *b = pairs->b->comms.at[j];
    int64_t lag = lag_ns(pairs, i, j);
    bool b_ends_too_soon = lag < -ssc_length_ns(a->time) - pairs->tolerance_ns;
    bool a_ends_too_soon = lag > ssc_length_ns(b->time) + pairs->tolerance_ns;
    if (!ssc_comms_agree(a, b))
        return false;
    if (ssc_op_is_one_way(a->info.op))
        return !b_ends_too_soon;
    return !(b_ends_too_soon || a_ends_too_soon) ||
           (a->info.op >= SSC_OP_BROADCAST && a->info.op <= SSC_OP_SCATTER);
}

static void pair_in_order(const pairing *pairs, size_t i, size_t j, size_t count)
{
    for (; count--; i++, j++)
        if (is_possible(pairs, i, j))
            pairs->partners[i] = (uint32_t)j;
}

/* In a burst, neighbours also end within the tolerance. One is taken for the better match only if
 * it fits far better than going on in step would. */
static bool neighbour_fits_better(const pairing *pairs, size_t i, size_t j, int64_t rival_ns)
{
    return rival_ns < distance_ns(pairs, i, j) / 4 &&
           rival_ns < distance_ns(pairs, i + 1, j + 1) / 4;
}

static size_t fewer(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A receive that comes late may end together with a later send, which makes a false anchor. So
 * messages that begin together, and of which none is missing, need no others. */
static bool are_whole_messages(const pairing *pairs)
{
    size_t count = pairs->a->comms.count;
    if (count != pairs->b->comms.count || distance_ns(pairs, 0, 0) > pairs->tolerance_ns)
        return false;
    for (size_t i = 0; i < count; i++)
        if (pairs->a->comms.at[i]->info.op != SSC_OP_SEND || !is_possible(pairs, i, i))
            return false;
    return true;
}

uint32_t *ssc_pair_comms(ssc_arena *arena, const ssc_party *a, const ssc_party *b,
                         int64_t offset_ns, int64_t tolerance_ns)
{
    pairing pairs = {a, b, offset_ns, tolerance_ns, no_partners(arena, a->comms.count)};
    if (are_whole_messages(&pairs)) {
        pair_in_order(&pairs, 0, 0, a->comms.count);
        return pairs.partners;
    }
    size_t a_done = 0, b_done = 0; /* just after the latest anchor */
    for (size_t i = 0, j = 0; i < a->comms.count && j < b->comms.count;) {
        bool is_near = distance_ns(&pairs, i, j) <= tolerance_ns;
        if (is_near ? neighbour_fits_better(&pairs, i, j, distance_ns(&pairs, i + 1, j))
                    : lag_ns(&pairs, i, j) > 0) {
            i++;
        } else if (!is_near || neighbour_fits_better(&pairs, i, j, distance_ns(&pairs, i, j + 1))) {
            j++;
        } else {
            size_t between = fewer(i - a_done, j - b_done);
            if (a_done == 0 || i - a_done == j - b_done)
                pair_in_order(&pairs, i - between, j - between, between);
            pairs.partners[i] = (uint32_t)j;
            a_done = ++i;
            b_done = ++j;
        }
    }
    if (a_done || a->comms.count == b->comms.count)
        pair_in_order(&pairs, a_done, b_done,
                      fewer(a->comms.count - a_done, b->comms.count - b_done));
    return pairs.partners;
}
