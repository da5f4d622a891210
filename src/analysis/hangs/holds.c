/* The calls that are pending, and whom each waits for. */
#include "analysis/hangs/hangs.h"

/* Whether it has seen one of those from `least` on finish, which takes all members. */
static bool has_finished_any(const ssc_seat *seat, int64_t least)
{
    for (size_t i = seat->collectives.count; i-- > 0;) {
        uint32_t call = seat->collectives.at[i];
        if (ssc_call_of(seat->caller, call)->sequence < least)
            return false;
        if (!ssc_is_pending(seat->caller, call) &&
            ssc_op_synchronises(ssc_kind_of(seat->caller, call)->op))
            return true;
    }
    return false;
}

static bool is_dumped(const ssc_seat *seat)
{
    return seat->issued != SSC_UNKNOWN && !ssc_is_log(seat->caller->record);
}

/* Nobody finishes a collective before all have called it. And a device that stops leaves its group
 * at two places at most: its own, and where the others wait for it. */
bool ssc_are_of_different_moments(const ssc_calls *calls)
{
    for (size_t group = 0; group < calls->groups.count; group++) {
        int64_t least_issued = INT64_MAX, least_completed = INT64_MAX, most_completed = 0;
        SSC_EACH(seat, calls->seats[group]) {
            if (!is_dumped(seat))
                continue;
            least_issued = ssc_min(least_issued, seat->issued);
            least_completed = ssc_min(least_completed, seat->completed);
            most_completed = ssc_max(most_completed, seat->completed);
        }
        SSC_EACH(seat, calls->seats[group]) {
            if (!is_dumped(seat))
                continue;
            bool lies_between =
                seat->completed > least_completed && seat->completed < most_completed;
            if (has_finished_any(seat, least_issued + 1) ||
                (seat->first_pending != SSC_NONE &&
                 ssc_op_synchronises(ssc_kind_of(seat->caller, seat->first_pending)->op) &&
                 (lies_between ||
                  (seat->completed > least_issued && !seat->caller->record->is_whole &&
                   seat->collectives.at[0] == seat->first_pending))))
                return true;
        }
    }
    return false;
}

/* ---- Collectives ---- */

static void add_member(ssc_arena *arena, ssc_hold *hold, const ssc_seat *seat, int64_t sequence)
{
    if (!seat->caller)
        *SSC_PUSH(arena, hold->absent) = seat->rank;
    else if (seat->issued < sequence)
        *SSC_PUSH(arena, hold->lacking) = seat->rank;
    else if (seat->completed < sequence &&
             seat->caller->first_pending != ssc_find_collective(seat, sequence))
        *SSC_PUSH(arena, hold->behind) = seat->rank;
}

/* Its peers finished a call that its own device has not, although its host made it. */
static void blame_stopped_device(ssc_hang *hang, const ssc_seat *seat, const ssc_seat *foremost)
{
    ssc_call_place own = ssc_place_of(seat->caller, seat->first_pending);
    if (seat->caller->record->runs_ahead && ssc_op_synchronises(own.kind->op) &&
        foremost->completed >= own.sequence)
        ssc_blame(hang, (ssc_hang_culprit){seat->rank, SSC_DEVICE_STOPPED, own, .own = own});
}

/* The members that have come furthest hold the group, and those that have come least far. */
static void hold_collectives(ssc_hang *hang, const ssc_seats *seats, bool blames)
{
    const ssc_seat *ends[2] = {0}, *foremost = NULL;
    SSC_EACH(seat, *seats) {
        foremost = !foremost || seat->completed > foremost->completed ? seat : foremost;
        if (seat->first_pending == SSC_NONE)
            continue;
        ends[0] = !ends[0] || seat->completed > ends[0]->completed ? seat : ends[0];
        ends[1] = !ends[1] || seat->completed < ends[1]->completed ? seat : ends[1];
    }
    SSC_EACH(seat, *seats)
        if (blames && seat->first_pending != SSC_NONE)
            blame_stopped_device(hang, seat, foremost);
    for (size_t i = 0;
         i < SSC_COUNT(ends) && ends[i] && (i == 0 || ends[0]->completed != ends[1]->completed);
         i++) {
        ssc_hold hold = {.place = ssc_place_of(ends[i]->caller, ends[i]->first_pending)};
        int64_t sequence = hold.place.sequence;
        SSC_EACH(seat, *seats) {
            add_member(hang->arena, &hold, seat, sequence);
            if (seat->first_pending == SSC_NONE || seat->completed + 1 != sequence)
                continue;
            *SSC_PUSH(hang->arena, hold.waiters) = (ssc_waiter){seat->caller, seat->first_pending};
            hold.place.kind = hold.place.kind->op ? hold.place.kind
                                                  : ssc_kind_of(seat->caller, seat->first_pending);
        }
        /* One that is over elsewhere only has not been noticed yet. */
        if (foremost->completed < sequence || hold.lacking.count || hang->culprits.count)
            *SSC_PUSH(hang->arena, hang->holds) = hold;
    }
}

/* ---- Messages. Their numbers differ between the ends, so they pair by direction and order ---- */

typedef struct {
    int64_t count, pending_count;
    ssc_waiter first;
} channel_end;

typedef struct {
    channel_end ends[2]; /* the sender's and the receiver's */
    const ssc_seat *seats[2];
} channel;
typedef SSC_VEC(channel) channels;

/* In a group of two it needs no saying. */
static const ssc_seat *peer_of(const ssc_calls *calls, const ssc_seat *own,
                               const ssc_call_kind *kind)
{
    const ssc_seats *seats = &calls->seats[own->group];
    if (seats->count == 2)
        return &seats->at[own == seats->at];
    return kind->peer >= 0 && (size_t)kind->peer < seats->count ? &seats->at[kind->peer] : NULL;
}

static channels gather_channels(const ssc_hang *hang)
{
    ssc_names keys = {.arena = hang->arena};
    channels all = {0};
    SSC_EACH(caller, hang->calls->callers) {
        for (uint32_t i = 0; i < caller->record->calls.count; i++) {
            const ssc_call_kind *kind = ssc_kind_of(caller, i);
            if (!ssc_op_is_point_to_point(kind->op))
                continue;
            const ssc_seat *own = ssc_seat_of(caller, i), *peer = peer_of(hang->calls, own, kind);
            bool receives =
                kind->op == SSC_OP_RECV || (kind->op == SSC_OP_SEND_RECV && peer && peer < own);
            channel fresh = {.seats = {receives ? peer : own, receives ? own : peer}};
            ssc_name index =
                SSC_INTERN_TUPLE(&keys, (intptr_t)fresh.seats[0], (intptr_t)fresh.seats[1]);
            if (index == all.count)
                *SSC_PUSH(hang->arena, all) = fresh;
            channel_end *end = &all.at[index].ends[receives];
            end->count++;
            if (ssc_is_pending(caller, i) && end->pending_count++ == 0)
                end->first = (ssc_waiter){caller, i};
        }
    }
    return all;
}

static void hold_message(ssc_hang *hang, const channel *between, int side)
{
    const channel_end *own = &between->ends[side], *other = &between->ends[!side];
    const ssc_seat *peer = between->seats[!side];
    ssc_hold hold = {.place = ssc_place_of(own->first.caller, own->first.call)};
    *SSC_PUSH(hang->arena, hold.waiters) = own->first;
    if (!peer) {
        SSC_EACH(seat, hang->calls->seats[hold.place.group])
            if (!seat->caller || seat->caller->first_pending == SSC_NONE)
                *SSC_PUSH(hang->arena, *(seat->caller ? &hold.lacking : &hold.absent)) = seat->rank;
    } else if (!peer->caller) {
        *SSC_PUSH(hang->arena, hold.absent) = peer->rank;
    } else if (other->pending_count) {
        if (other->first.call != peer->caller->first_pending)
            *SSC_PUSH(hang->arena, hold.behind) = peer->rank;
    } else if (own->first.caller->record->is_whole && peer->caller->record->is_whole &&
               other->count >= own->count) {
        return;
    } else {
        *SSC_PUSH(hang->arena, hold.lacking) = peer->rank;
    }
    *SSC_PUSH(hang->arena, hang->holds) = hold;
}

void ssc_find_holds(ssc_hang *hang)
{
    bool blames = hang->culprits.count == 0;
    for (size_t group = 0; group < hang->calls->groups.count; group++)
        hold_collectives(hang, &hang->calls->seats[group], blames);
    channels all = gather_channels(hang);
    SSC_EACH(each, all)
        for (int side = 0; side < 2; side++)
            if (each->ends[side].pending_count)
                hold_message(hang, each, side);
}
