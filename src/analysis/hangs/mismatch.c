/* Members that made different calls at one number. */
#include "analysis/hangs/hangs.h"

enum { MOST_LIKE_GROUPS = 64, MOST_SIDES = 16 };

/* What either does not record cannot differ. Names are shared, so equal ones have one address. */
static bool agree(const ssc_call_kind *a, const ssc_call_kind *b)
{
    return (a->op == b->op || !a->op || !b->op) &&
           (a->dtype == b->dtype || !a->dtype || !b->dtype) &&
           (a->elements == b->elements || a->elements == SSC_UNKNOWN || b->elements == SSC_UNKNOWN);
}

/* Or INT64_MAX. */
static int64_t first_mismatch(ssc_arena *arena, const ssc_seats *seats)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_map index_of = {.arena = scratch};
    SSC_VEC(const ssc_call_kind *) kinds = {0};
    int64_t first = INT64_MAX;
    SSC_EACH(seat, *seats) {
        SSC_EACH(call, seat->collectives) {
            int64_t sequence = ssc_call_of(seat->caller, *call)->sequence;
            const ssc_call_kind *kind = ssc_kind_of(seat->caller, *call);
            uint32_t *index = ssc_map_at(&index_of, sequence);
            if (*index == SSC_NONE) {
                *index = (uint32_t)kinds.count;
                *SSC_PUSH(scratch, kinds) = kind;
            }
            kinds.at[*index] = kinds.at[*index]->op ? kinds.at[*index] : kind;
            first = agree(kinds.at[*index], kind) ? first : ssc_min(first, sequence);
        }
    }
    ssc_arena_free(scratch);
    return first;
}

typedef struct {
    const ssc_call_kind *kind;
    /* The later ones only break ties. */
    int64_t member_votes, like_group_votes, earlier_votes;
} side;
typedef SSC_VEC(side) sides;

static int compare_sides(const void *a, const void *b)
{
    const side *x = a, *y = b;
    int order = SSC_COMPARE(y->member_votes, x->member_votes);
    order = order ? order : SSC_COMPARE(y->like_group_votes, x->like_group_votes);
    return order ? order : SSC_COMPARE(y->earlier_votes, x->earlier_votes);
}

static const ssc_call_kind *kind_at(const ssc_seat *seat, int64_t sequence)
{
    uint32_t call = ssc_find_collective(seat, sequence);
    return call != SSC_NONE && ssc_kind_of(seat->caller, call)->op ? ssc_kind_of(seat->caller, call)
                                                                   : NULL;
}

static void ask_like_groups(const ssc_calls *calls, uint32_t group, int64_t sequence, side *own)
{
    for (uint32_t i = 0, asked = 0; i < calls->groups.count && asked < MOST_LIKE_GROUPS; i++) {
        if (i == group || !ssc_are_like_groups(calls, i, group))
            continue;
        asked++;
        SSC_EACH(seat, calls->seats[i])
            own->like_group_votes +=
                kind_at(seat, sequence) && agree(kind_at(seat, sequence), own->kind);
    }
}

/* The likeliest to be right comes first. */
static sides take_votes(const ssc_hang *hang, uint32_t group, int64_t sequence)
{
    sides all = {0};
    const ssc_seat *witness = NULL;
    SSC_EACH(seat, hang->calls->seats[group]) {
        const ssc_call_kind *kind = kind_at(seat, sequence);
        size_t i = 0;
        while (kind && i < all.count && !agree(all.at[i].kind, kind))
            i++;
        if (!kind || i == MOST_SIDES)
            continue;
        if (i == all.count)
            *SSC_PUSH(hang->arena, all) = (side){.kind = kind};
        all.at[i].member_votes++;
        witness = seat;
    }
    SSC_EACH(each, all) {
        ask_like_groups(hang->calls, group, sequence, each);
        SSC_EACH(call, witness->collectives)
            each->earlier_votes |= ssc_call_of(witness->caller, *call)->sequence < sequence &&
                                   agree(ssc_kind_of(witness->caller, *call), each->kind);
    }
    SSC_SORT(all, compare_sides);
    return all;
}

typedef struct {
    uint32_t group, call; /* the latter on the first rank that is outvoted */
    int64_t sequence;
    sides votes;
    bool is_tie;
} dispute;

/* One mismatch leads to others, so the earliest counts, and a tie only if nothing explains it. */
static int compare_disputes(const void *a, const void *b)
{
    const dispute *x = a, *y = b;
    int order = SSC_COMPARE(x->is_tie, y->is_tie);
    order = order ? order : SSC_COMPARE(x->call, y->call);
    return order ? order : SSC_COMPARE(x->group, y->group);
}

static void settle(ssc_hang *hang, const dispute *own)
{
    const ssc_seats *seats = &hang->calls->seats[own->group];
    SSC_EACH(seat, *seats)
        if (own->is_tie && ssc_is_blamed(hang, seat->rank))
            return;
    SSC_EACH(seat, *seats) {
        const ssc_call_kind *kind = kind_at(seat, own->sequence);
        bool is_first_side = kind && agree(kind, own->votes.at->kind);
        if (kind && (own->is_tie || !is_first_side))
            ssc_blame(hang, (ssc_hang_culprit){
                                seat->rank,
                                SSC_DISAGREES,
                                {own->group, own->sequence, own->votes.at[is_first_side].kind},
                                {own->group, own->sequence, kind},
                                own->is_tie});
    }
}

void ssc_find_mismatches(ssc_hang *hang)
{
    SSC_VEC(dispute) all = {0};
    for (uint32_t group = 0; group < hang->calls->groups.count; group++) {
        dispute own = {group, SSC_NONE,
                       .sequence = first_mismatch(hang->arena, &hang->calls->seats[group])};
        if (own.sequence == INT64_MAX)
            continue;
        own.votes = take_votes(hang, group, own.sequence);
        if (own.votes.count < 2)
            continue;
        own.is_tie = compare_sides(&own.votes.at[0], &own.votes.at[1]) == 0;
        SSC_EACH(seat, hang->calls->seats[group])
            if (own.call == SSC_NONE && kind_at(seat, own.sequence) &&
                !agree(kind_at(seat, own.sequence), own.votes.at->kind))
                own.call = ssc_find_collective(seat, own.sequence);
        *SSC_PUSH(hang->arena, all) = own;
    }
    SSC_SORT(all, compare_disputes);
    SSC_EACH(each, all)
        settle(hang, each);
}
