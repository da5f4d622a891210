/* Follows the waits to the ranks that wait for nobody. */
#include "analysis/hangs/hangs.h"

static bool is_at_front(const ssc_waiter *waiter)
{
    return waiter->call == waiter->caller->first_pending;
}

static size_t count_at_front(const ssc_hold *hold)
{
    size_t count = 0;
    SSC_EACH(waiter, hold->waiters)
        count += is_at_front(waiter);
    return count;
}

/* ---- At which call ---- */

/* Whether a rank that waits in `later` got past a call like the one that `hold` is. */
static bool comes_before(const ssc_calls *calls, const ssc_hold *hold, const ssc_hold *later)
{
    const ssc_caller *caller = later->waiters.at->caller;
    for (size_t i = 0; i < caller->record->groups.count; i++)
        if (caller->seats[i] && !ssc_op_is_point_to_point(hold->place.kind->op) &&
            ssc_are_like_groups(calls, caller->seats[i]->group, hold->place.group) &&
            caller->seats[i]->completed >= hold->place.sequence)
            return true;
    return false;
}

static int64_t began_ns(const ssc_hold *hold)
{
    return ssc_call_of(hold->waiters.at->caller, hold->waiters.at->call)->issued_ns;
}

/* A device's messages are posted long before they are due. */
static bool may_be_early(const ssc_hold *hold)
{
    return hold->waiters.at->caller->record->runs_ahead &&
           ssc_op_is_point_to_point(hold->place.kind->op);
}

/* Of two holds that wait for one rank, whether `a` is the one that it failed first. */
static bool is_nearer(const ssc_calls *calls, const ssc_hold *a, const ssc_hold *b,
                      uint32_t due_group)
{
    int order = SSC_COMPARE(a->place.group == due_group, b->place.group == due_group);
    order = order ? order : SSC_COMPARE(count_at_front(a) > 0, count_at_front(b) > 0);
    order = order ? order : SSC_COMPARE(comes_before(calls, a, b), comes_before(calls, b, a));
    order = order ? order : SSC_COMPARE(may_be_early(b), may_be_early(a));
    order = order ? order : SSC_COMPARE(began_ns(b), began_ns(a));
    /* Inner axes are called more often. */
    const ssc_members *x = &calls->groups.at[a->place.group].info.members,
                      *y = &calls->groups.at[b->place.group].info.members;
    return order ? order > 0 : (int64_t)x->stride * x->size < (int64_t)y->stride * y->size;
}

static int64_t next_message(const ssc_caller *caller, uint32_t group)
{
    for (size_t i = caller ? caller->record->calls.count : 0; i-- > 0;)
        if (ssc_seat_of(caller, i)->group == group &&
            ssc_op_is_point_to_point(ssc_kind_of(caller, i)->op))
            return ssc_add_capped(ssc_max(0, ssc_call_of(caller, i)->sequence), 1);
    return SSC_UNKNOWN;
}

/* Gives each culprit the call in which the others first waited for it. */
static void place_culprits(ssc_hang *hang)
{
    struct choice {
        const ssc_hold *hold;
        const ssc_call_kind *due;
        uint32_t due_group;
    } *all = SSC_NEW(hang->arena, struct choice, hang->culprits.count);
    for (size_t i = 0; i < hang->culprits.count; i++) {
        const ssc_caller *caller = ssc_find_caller(hang->calls, hang->culprits.at[i].rank);
        all[i].due = caller && caller->first_pending == SSC_NONE
                         ? ssc_foretell_call(hang->arena, caller)
                         : NULL;
        all[i].due_group = all[i].due ? caller->seats[all[i].due->group]->group : SSC_NONE;
    }
    SSC_EACH(hold, hang->holds) {
        const ssc_numbers *lists[] = {&hold->lacking, &hold->absent, &hold->behind};
        bool has_victim = false;
        SSC_EACH(waiter, hold->waiters)
            has_victim |= !ssc_is_blamed(hang, waiter->caller->rank);
        for (size_t list = 0; list < SSC_COUNT(lists) && has_victim; list++) {
            SSC_EACH(rank, *lists[list]) {
                uint32_t index = ssc_map_get(&hang->culprit_of_rank, *rank);
                if (index != SSC_NONE &&
                    (!all[index].hold ||
                     is_nearer(hang->calls, hold, all[index].hold, all[index].due_group)))
                    all[index].hold = hold;
            }
        }
    }
    for (size_t i = 0; i < hang->culprits.count; i++) {
        ssc_hang_culprit *culprit = &hang->culprits.at[i];
        const ssc_caller *caller = ssc_find_caller(hang->calls, culprit->rank);
        if (!all[i].hold || culprit->failing == SSC_LEFT_PATTERN)
            continue;
        culprit->place = all[i].hold->place;
        if (ssc_op_is_point_to_point(culprit->place.kind->op)) {
            culprit->place.sequence = next_message(caller, culprit->place.group);
            culprit->place.kind =
                all[i].due_group == culprit->place.group ? all[i].due : culprit->place.kind;
        }
        if (!culprit->own.kind && caller && caller->record->calls.count)
            culprit->own = ssc_place_of(caller, culprit->failing == SSC_IS_OUTVOTED
                                                    ? caller->first_pending
                                                    : caller->record->calls.count - 1);
    }
}

/* ---- Who ---- */

static void blame_rank(ssc_hang *hang, int64_t rank, ssc_failing failing, const ssc_hold *hold)
{
    ssc_blame(hang, (ssc_hang_culprit){rank, failing, .place = hold->place});
}

static void blame_idle(ssc_hang *hang)
{
    SSC_EACH(hold, hang->holds)
        SSC_EACH(rank, hold->lacking)
            if (ssc_find_caller(hang->calls, *rank)->first_pending == SSC_NONE &&
                !ssc_find_caller(hang->calls, *rank)->has_failed)
                blame_rank(hang, *rank, SSC_NEVER_JOINED, hold);
}

static int compare_absences(const void *a, const void *b)
{
    const ssc_hold *x = *(const ssc_hold *const *)a, *y = *(const ssc_hold *const *)b;
    int order = SSC_COMPARE(x->absent.count, y->absent.count);
    return order ? order : SSC_COMPARE(x, y);
}

/* A dump may only be uncollected, so as few are blamed as explain the calls that nobody else holds
 * up. */
static void blame_absent(ssc_hang *hang, bool needs_sole_cause)
{
    SSC_VEC(const ssc_hold *) all = {0};
    SSC_EACH(hold, hang->holds)
        if (hold->absent.count && !(needs_sole_cause && hold->lacking.count + hold->behind.count))
            *SSC_PUSH(hang->arena, all) = hold;
    SSC_SORT(all, compare_absences);
    SSC_EACH(each, all) {
        bool is_explained = false;
        SSC_EACH(rank, (*each)->absent)
            is_explained |= ssc_is_blamed(hang, *rank);
        for (size_t i = 0; i < (*each)->absent.count && !is_explained; i++)
            blame_rank(hang, (*each)->absent.at[i], SSC_LEFT_NO_RECORD, *each);
    }
}

static bool is_joined_by_several(const ssc_hang *hang, const ssc_hold *hold)
{
    if (ssc_op_is_point_to_point(hold->place.kind->op))
        return hold->place.kind->peer >= 0 || hang->calls->seats[hold->place.group].count == 2;
    return hold->waiters.count > 1 || hang->calls->callers.count == 1;
}

/* Where all hosts made a call and some devices began it, the others never got there. */
static void blame_unstarted(ssc_hang *hang)
{
    SSC_EACH(hold, hang->holds) {
        size_t started_count = 0;
        SSC_EACH(waiter, hold->waiters)
            started_count += ssc_call_of(waiter->caller, waiter->call)->state == SSC_CALL_STARTED;
        SSC_EACH(waiter, hold->waiters)
            if (started_count && is_at_front(waiter) &&
                ssc_call_of(waiter->caller, waiter->call)->state == SSC_CALL_PENDING)
                ssc_blame(hang, (ssc_hang_culprit){waiter->caller->rank, SSC_DEVICE_STOPPED,
                                                   hold->place, .own = hold->place});
    }
}

static const ssc_hold *find_stuck(const ssc_hang *hang)
{
    const ssc_hold *first = NULL;
    SSC_EACH(hold, hang->holds)
        if (hold->lacking.count + hold->behind.count + hold->absent.count == 0 &&
            is_joined_by_several(hang, hold) && count_at_front(hold) == hold->waiters.count &&
            (!first || is_nearer(hang->calls, hold, first, SSC_NONE)))
            first = hold;
    return first;
}

/* In a cycle, a rank may have only posted a call in advance: all that it waits for has been issued,
 * or its host has finished a later call. */
static void blame_unblocked(ssc_hang *hang)
{
    ssc_map is_blocked = {.arena = hang->arena};
    SSC_EACH(hold, hang->holds) {
        SSC_EACH(waiter, hold->waiters) {
            const ssc_recorder *record = waiter->caller->record;
            if (ssc_is_log(record) ||
                (hold->lacking.count &&
                 (record->runs_ahead || ssc_is_pending(waiter->caller, record->calls.count - 1))))
                ssc_map_at(&is_blocked, waiter->caller->rank);
        }
    }
    SSC_EACH(hold, hang->holds)
        SSC_EACH(rank, hold->lacking)
            if (!ssc_map_find(&is_blocked, *rank) &&
                ssc_find_caller(hang->calls, *rank)->first_pending != SSC_NONE)
                blame_rank(hang, *rank, SSC_NEVER_JOINED, hold);
}

/* The last resort: a rank that is alone in its call, while several wait for it in another. */
static void blame_loner(ssc_hang *hang)
{
    ssc_map is_alone = {.arena = hang->arena};
    SSC_EACH(hold, hang->holds) {
        bool has_one = count_at_front(hold) == 1;
        SSC_EACH(waiter, hold->waiters)
            if (has_one && is_at_front(waiter))
                ssc_map_at(&is_alone, waiter->caller->rank);
    }
    SSC_EACH(hold, hang->holds) {
        const ssc_numbers *late = hold->lacking.count ? &hold->lacking : &hold->behind;
        /* Of other groups, a log only lets the members be guessed. */
        bool has_members = hang->calls->groups.at[hold->place.group].info.is_default ||
                           !ssc_is_log(hold->waiters.at->caller->record);
        if (has_members && late->count == 1 && count_at_front(hold) > 1 &&
            ssc_map_find(&is_alone, late->at[0]))
            blame_rank(hang, late->at[0], SSC_IS_OUTVOTED, hold);
    }
}

/* Older gloo records no messages, so stages that seem idle may be waiting for each other. */
static bool may_wait_unseen(const ssc_hang *hang)
{
    const ssc_caller *first = ssc_find_caller(hang->calls, hang->culprits.at->rank);
    SSC_EACH(each, hang->culprits) {
        const ssc_caller *caller = ssc_find_caller(hang->calls, each->rank);
        if (first && caller && caller->stage != first->stage && caller->record->calls.count &&
            SSC_LAST(caller->record->calls).state == SSC_CALL_RETIRED)
            return true;
    }
    return false;
}

static void acquit(ssc_hang *hang)
{
    SSC_EACH(each, hang->culprits)
        *SSC_PUSH(hang->arena, hang->suspects) = each->rank;
    hang->culprits.count = 0;
    hang->culprit_of_rank = (ssc_map){.arena = hang->arena};
}

/* Whether the records are too few, or too many ranks are blamed, for that to be believed. */
static bool is_doubtful(const ssc_hang *hang, bool are_all_logs)
{
    const ssc_calls *calls = hang->calls;
    int64_t absent_count = calls->world_size - (int64_t)calls->callers.count;
    if (hang->culprits.at->failing == SSC_LEFT_NO_RECORD)
        return calls->may_hide_ranks || (absent_count > 1 && 2 * absent_count >= calls->world_size);
    return may_wait_unseen(hang) || (are_all_logs && hang->culprits.count > 1 &&
                                     2 * (int64_t)hang->culprits.count > calls->world_size);
}

/* It is likelier that one rank made a call of its own than that most stopped, or that it waits for
 * one without a record by right. */
static void prefer_departures(ssc_hang *hang)
{
    ssc_hang other = {hang->analysis, hang->arena, hang->calls, hang->holds,
                      .culprit_of_rank.arena = hang->arena};
    if (hang->culprits.at->failing == SSC_LEFT_NO_RECORD ||
        2 * (int64_t)hang->culprits.count > hang->calls->world_size)
        ssc_find_departures(&other);
    if (other.culprits.count != 1)
        return;
    const ssc_caller *caller = ssc_find_caller(hang->calls, other.culprits.at->rank);
    ssc_call_place held = ssc_place_of(caller, caller->first_pending),
                   made = other.culprits.at->own;
    if (held.kind == made.kind && held.sequence == made.sequence &&
        !ssc_op_is_point_to_point(made.kind->op))
        *hang = other;
}

void ssc_follow_holds(ssc_hang *hang)
{
    bool are_all_logs = true;
    SSC_EACH(caller, hang->calls->callers)
        are_all_logs &= ssc_is_log(caller->record);
    /* A rank that answers the watchdog may be waiting, and only not have timed out yet. */
    if (are_all_logs && hang->culprits.count == 0)
        blame_absent(hang, false);
    if (!are_all_logs || hang->culprits.count == 0)
        blame_idle(hang);
    if (hang->culprits.count == 0)
        blame_unstarted(hang);
    if (hang->culprits.count == 0)
        blame_absent(hang, true);
    if (hang->culprits.count)
        prefer_departures(hang);
    if (hang->culprits.count && is_doubtful(hang, are_all_logs)) {
        acquit(hang);
        return;
    }
    hang->stuck = hang->culprits.count ? NULL : find_stuck(hang);
    bool has_cycle = hang->holds.count && !hang->stuck && hang->culprits.count == 0;
    void (*const for_cycles[])(ssc_hang *) = {ssc_find_departures, blame_unblocked, blame_loner};
    for (size_t i = 0; i < SSC_COUNT(for_cycles); i++)
        if (has_cycle && hang->culprits.count == 0)
            for_cycles[i](hang);
    /* Several faults at once are less likely than a pattern that was misread. */
    if (has_cycle && hang->culprits.count > 1)
        acquit(hang);
    place_culprits(hang);
}
