/* Pairs two ranks' operations: by their numbers, in order, or where some are missing the way diff
 * pairs lines. Then those that end together are anchors, and the rest are paired in order between
 * them, so one that is missing shifts nothing. */
#include "join/match/channel.h"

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

uint32_t *ssc_no_partners(ssc_arena *arena, size_t count)
{
    return memset(SSC_NEW(arena, uint32_t, count), 0xFF, count * sizeof(uint32_t));
}

static uint32_t *look_up_sequences(ssc_arena *arena, ssc_arena *scratch, const ssc_party *a,
                                   const ssc_party *b)
{
    ssc_map places = {.arena = scratch};
    for (uint32_t j = 0; j < b->comms.count; j++) {
        if (b->comms.at[j].info.sequence == SSC_UNKNOWN)
            continue;
        ssc_map_reserve(&places, b->comms.count);
        *ssc_map_at(&places, b->comms.at[j].info.sequence) = j;
    }
    /* Fewer keys mean that the numbers are mostly absent, or repeat. */
    if (2 * places.count <= b->comms.count)
        return NULL;
    uint32_t *partners = ssc_no_partners(arena, a->comms.count);
    size_t shared = 0;
    for (size_t i = a->comms.count; i-- > 0;) {
        uint32_t *place = ssc_map_find(&places, a->comms.at[i].info.sequence);
        if (place && *place != SSC_NONE && ssc_comms_agree(&a->comms.at[i], &b->comms.at[*place])) {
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

/* ---- By time ---- */

static const ssc_comm *first_at(const ssc_pairing *pairs, size_t i)
{
    return &pairs->pair.a->comms.at[i];
}

static const ssc_comm *second_at(const ssc_pairing *pairs, size_t j)
{
    return &pairs->pair.b->comms.at[j];
}

/* How much later j of the second participant ends than i of the first. */
static int64_t lag_ns(const ssc_pairing *pairs, size_t i, size_t j)
{
    return ssc_add_capped(ssc_other_time_ns(&pairs->clock, second_at(pairs, j)->time.end_ns),
                          -first_at(pairs, i)->time.end_ns);
}

static int64_t tolerance_ns(const ssc_pairing *pairs, size_t j)
{
    return ssc_error_at_ns(&pairs->clock, second_at(pairs, j)->time.end_ns);
}

/* INT64_MAX unless both exist and could be one operation. */
static int64_t distance_ns(const ssc_pairing *pairs, size_t i, size_t j)
{
    return i < pairs->pair.a->comms.count && j < pairs->end &&
                   ssc_comms_agree(first_at(pairs, i), second_at(pairs, j))
               ? ssc_abs(lag_ns(pairs, i, j))
               : INT64_MAX;
}

/* Nothing can end on one rank before it starts on the rank that it depends on. A sender or a root
 * depends on nobody, but is not a whole step ahead. */
static bool is_possible(const ssc_pairing *pairs, size_t i, size_t j)
{
    const ssc_comm *a = first_at(pairs, i), *b = second_at(pairs, j);
    bool has_root = ssc_op_has_root(a->info.op) || ssc_op_has_root(b->info.op);
    int64_t a_lead_ns = has_root || a->info.op == SSC_OP_SEND ? pairs->pair.step_ns : 0;
    int64_t b_lead_ns = has_root || b->info.op == SSC_OP_SEND ? pairs->pair.step_ns : 0;
    int64_t lag = lag_ns(pairs, i, j), slack_ns = tolerance_ns(pairs, j);
    return ssc_comms_agree(a, b) && lag >= -ssc_length_ns(a->time) - b_lead_ns - slack_ns &&
           lag <= ssc_length_ns(b->time) + a_lead_ns + slack_ns;
}

static void pair_run(const ssc_pairing *pairs, size_t i, size_t j, size_t count)
{
    for (; count--; i++, j++)
        if (is_possible(pairs, i, j))
            pairs->partners[i] = (uint32_t)j;
}

static size_t fewer(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Beyond the first participant's recording, which may be followed by another, there is no partner.
 */
static bool lies_outside(const ssc_pairing *pairs, size_t i, size_t j)
{
    return pairs->pair.a->digest->recordings.count &&
           ssc_abs(lag_ns(pairs, i, j)) > ssc_multiply_capped(pairs->pair.step_ns, 2);
}

bool ssc_pair_in_order(const ssc_pairing *pairs, ptrdiff_t shift)
{
    size_t j = (size_t)ssc_max((int64_t)pairs->first, -shift), i = j + (size_t)shift;
    size_t a_count = pairs->pair.a->comms.count;
    size_t count = j < pairs->end && i < a_count ? fewer(pairs->end - j, a_count - i) : 0;
    for (size_t k = 0; k < count; k++)
        if (!is_possible(pairs, i + k, j + k) && !lies_outside(pairs, i + k, j + k))
            return false;
    pair_run(pairs, i, j, count);
    return true;
}

/* In a burst, neighbours also end within the tolerance. One is taken for the better match only if
 * it fits far better than going on in step would. */
static bool neighbour_fits_better(const ssc_pairing *pairs, size_t i, size_t j, int64_t rival_ns)
{
    return rival_ns < distance_ns(pairs, i, j) / 4 &&
           rival_ns < distance_ns(pairs, i + 1, j + 1) / 4;
}

void ssc_pair_by_ends(const ssc_pairing *pairs)
{
    size_t a_count = pairs->pair.a->comms.count;
    size_t a_done = 0, b_done = pairs->first; /* just after the latest anchor */
    for (size_t i = 0, j = pairs->first; i < a_count && j < pairs->end;) {
        /* A root that runs ahead may end together with another operation by chance. */
        bool is_near = distance_ns(pairs, i, j) <= tolerance_ns(pairs, j) &&
                       !ssc_op_has_root(first_at(pairs, i)->info.op);
        if (is_near ? neighbour_fits_better(pairs, i, j, distance_ns(pairs, i + 1, j))
                    : lag_ns(pairs, i, j) > 0) {
            i++;
        } else if (!is_near || neighbour_fits_better(pairs, i, j, distance_ns(pairs, i, j + 1))) {
            j++;
        } else {
            size_t between = fewer(i - a_done, j - b_done);
            if (a_done == 0 || i - a_done == j - b_done)
                pair_run(pairs, i - between, j - between, between);
            pairs->partners[i] = (uint32_t)j;
            a_done = ++i;
            b_done = ++j;
        }
    }
    if (a_done || a_count == pairs->end - pairs->first)
        pair_run(pairs, a_done, b_done, fewer(a_count - a_done, pairs->end - b_done));
}
