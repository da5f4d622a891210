/* How far each member of each group has come. */
#include "base/sets.h"
#include "join/calls/calls.h"

uint32_t ssc_find_collective(const ssc_seat *seat, int64_t sequence)
{
    size_t low = 0, high = seat->collectives.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int64_t own = ssc_call_of(seat->caller, seat->collectives.at[middle])->sequence;
        if (own == sequence)
            return seat->collectives.at[middle];
        low = own < sequence ? middle + 1 : low;
        high = own < sequence ? high : middle;
    }
    return SSC_NONE;
}

static void make_seats(ssc_arena *arena, ssc_calls *calls, uint32_t group)
{
    const ssc_members *members = &calls->groups.at[group].info.members;
    for (uint32_t i = (uint32_t)calls->seats[group].count; i < members->size; i++) {
        int64_t rank = ssc_member_at(members, i);
        *SSC_PUSH(arena, calls->seats[group]) = (ssc_seat){
            rank,       ssc_find_caller(calls, rank), group, .first_pending = SSC_NONE, SSC_UNKNOWN,
            SSC_UNKNOWN};
    }
}

static void make_groups(ssc_job *job, ssc_arena *arena, ssc_calls *calls)
{
    ssc_group_info **infos = ssc_find_members_of_calls(job, arena, calls);
    uint32_t **groups = SSC_NEW(arena, uint32_t *, calls->callers.count);
    ssc_names keys = {.arena = arena};
    calls->groups = (ssc_groups){0};
    for (size_t i = 0; i < calls->callers.count; i++) {
        const ssc_called_group_list *own = &calls->callers.at[i].record->groups;
        groups[i] = SSC_NEW(arena, uint32_t, own->count);
        for (size_t j = 0; j < own->count; j++)
            groups[i][j] = ssc_merge_group(arena, &calls->groups, &keys, &infos[i][j]);
    }
    SSC_EACH(group, calls->groups) {
        const ssc_rule *rule = ssc_rule_of_group(job, group);
        group->axis = rule ? rule->axis : SSC_AXIS_UNKNOWN;
        group->is_auxiliary = rule && rule->is_auxiliary;
        group->basis = group->axis ? SSC_BASIS_DECLARED : SSC_BASIS_UNKNOWN;
    }
    calls->seats = SSC_NEW(arena, ssc_seats, calls->groups.count);
    for (size_t i = 0; i < calls->callers.count; i++)
        SSC_EACH(kind, calls->callers.at[i].record->kinds)
            make_seats(arena, calls, groups[i][kind->group]);
    for (size_t i = 0; i < calls->callers.count; i++) {
        ssc_caller *caller = &calls->callers.at[i];
        caller->seats = SSC_NEW(arena, ssc_seat *, caller->record->groups.count);
        for (size_t j = 0; j < caller->record->groups.count; j++) {
            uint32_t group = groups[i][j];
            int64_t position =
                ssc_member_position(&calls->groups.at[group].info.members, caller->rank);
            if (calls->seats[group].count == 0)
                continue;
            /* A rank that its own group does not list sits apart. */
            ssc_seat apart = {caller->rank, caller,     group, .first_pending = SSC_NONE,
                              SSC_UNKNOWN,  SSC_UNKNOWN};
            caller->seats[j] = position != SSC_UNKNOWN ? &calls->seats[group].at[position]
                                                       : SSC_KEEP(arena, apart);
        }
    }
}

/* The parts of a batch share a number, and a group that was made anew counts from the start. */
static void deal_collectives(ssc_arena *arena, const ssc_caller *caller)
{
    for (uint32_t i = 0; i < caller->record->calls.count; i++) {
        ssc_seat *seat = ssc_seat_of(caller, i);
        int64_t sequence = ssc_call_of(caller, i)->sequence;
        if (ssc_op_is_point_to_point(ssc_kind_of(caller, i)->op) || sequence == seat->issued ||
            sequence < 0)
            continue;
        if (sequence < seat->issued && ssc_is_log(caller->record))
            continue;
        seat->collectives.count = sequence < seat->issued ? 0 : seat->collectives.count;
        *SSC_PUSH(arena, seat->collectives) = i;
        seat->issued = sequence;
    }
}

/* ---- Members without a call on record ---- */

static const ssc_call_counter *counter_of(const ssc_seat *seat)
{
    const ssc_recorder *record = seat->caller->record;
    int64_t local_id =
        record->groups.at[ssc_kind_of(seat->caller, seat->collectives.at[0])->group].local_id;
    SSC_EACH(counter, record->counters)
        if (counter->local_id == local_id)
            return counter;
    return NULL;
}

/* Only a group's entries say which counter is its, but ranks that have the same counters mostly
 * number them alike. That is not trusted to show a call finished where another counter fits one
 * that was never made. */
static int64_t count_by_peer(const ssc_recorder *record, const ssc_seat *peer,
                             const ssc_call_counter *peers)
{
    const ssc_call_counter_list *all = &peer->caller->record->counters;
    int64_t offset = peer->issued - peers->enqueued, found = SSC_UNKNOWN, finished = peer->issued;
    for (size_t i = peer->collectives.count;
         i-- > 0 && ssc_is_unfinished(ssc_call_of(peer->caller, peer->collectives.at[i])->state);)
        finished = ssc_call_of(peer->caller, peer->collectives.at[i])->sequence - 1;
    for (size_t i = 0; i < record->counters.count; i++) {
        const ssc_call_counter *own = &record->counters.at[i];
        if (record->counters.count != all->count || own->local_id != all->at[i].local_id)
            return SSC_UNKNOWN;
        if (own->enqueued + offset == finished)
            return finished;
        found = own->local_id == peers->local_id ? own->enqueued + offset : found;
    }
    return found;
}

static void count_the_silent(const ssc_seats *seats)
{
    const ssc_seat *peer = NULL;
    SSC_EACH(seat, *seats)
        peer = seat->collectives.count && (!peer || seat->issued > peer->issued) ? seat : peer;
    /* Counters include messages, so they are asked only where somebody waits. */
    bool waits =
        peer && ssc_is_unfinished(ssc_call_of(peer->caller, SSC_LAST(peer->collectives))->state);
    const ssc_call_counter *peers = waits ? counter_of(peer) : NULL;
    SSC_EACH(seat, *seats) {
        if (!seat->caller || seat->collectives.count)
            continue;
        if (seat->caller->record->is_whole)
            seat->issued = 0;
        else if (peers && seat->caller->record->counters.count)
            seat->issued = count_by_peer(seat->caller->record, peer, peers);
    }
}

/* ---- Calls that are over, but may have failed ---- */

typedef struct {
    int64_t least_issued, most_issued;
    bool lacks_member;
} spread;

static bool lags_anywhere(const ssc_caller *caller, const spread *of_group)
{
    for (size_t i = 0; i < caller->record->groups.count; i++)
        if (caller->seats[i] &&
            caller->seats[i]->issued < of_group[caller->seats[i]->group].most_issued)
            return true;
    return false;
}

/* A rank's last calls failed if a member never made them, or is gone while others wait for this
 * rank. */
static uint32_t find_first_failed(const ssc_caller *caller, const spread *of_group)
{
    uint32_t count = (uint32_t)caller->record->calls.count, first = count;
    if (count == 0)
        return 0;
    const ssc_call_kind *last = ssc_kind_of(caller, count - 1);
    const spread *group = &of_group[ssc_seat_of(caller, count - 1)->group];
    while (first && ssc_kind_of(caller, first - 1)->group == last->group &&
           ssc_kind_of(caller, first - 1)->stack == last->stack &&
           ssc_call_of(caller, first - 1)->sequence > group->least_issued)
        first--;
    bool has_failed =
        caller->has_failed || (group->lacks_member && lags_anywhere(caller, of_group));
    return first == count && has_failed ? count - 1 : first;
}

static void find_pending(ssc_arena *arena, ssc_calls *calls)
{
    spread *of_group = SSC_NEW(arena, spread, calls->groups.count);
    for (size_t i = 0; i < calls->groups.count; i++) {
        spread *own = &of_group[i];
        own->least_issued = INT64_MAX;
        SSC_EACH(seat, calls->seats[i])
            *own = (spread){ssc_min(own->least_issued, ssc_known_or(seat->issued, INT64_MAX)),
                            ssc_max(own->most_issued, seat->issued),
                            own->lacks_member || !seat->caller};
    }
    SSC_EACH(caller, calls->callers) {
        caller->failed_from = find_first_failed(caller, of_group);
        caller->first_pending = SSC_NONE;
        for (uint32_t i = (uint32_t)caller->record->calls.count; i-- > 0;)
            caller->first_pending = ssc_is_pending(caller, i) ? i : caller->first_pending;
    }
    for (size_t i = 0; i < calls->groups.count; i++) {
        SSC_EACH(seat, calls->seats[i]) {
            seat->completed = seat->issued;
            for (size_t j = seat->collectives.count;
                 j-- > 0 && seat->collectives.at[j] >= seat->caller->first_pending;) {
                if (ssc_is_pending(seat->caller, seat->collectives.at[j])) {
                    seat->first_pending = seat->collectives.at[j];
                    seat->completed = ssc_call_of(seat->caller, seat->first_pending)->sequence - 1;
                }
            }
        }
    }
}

/* ---- Stages ---- */

/* The group that a rank calls most lies within its stage, as do those of any axis but the
 * pipeline's. */
static void find_stages(ssc_arena *arena, ssc_calls *calls)
{
    uint32_t *stages = ssc_sets_new(arena, calls->callers.count + calls->groups.count);
    for (uint32_t i = 0; i < calls->callers.count; i++) {
        const ssc_caller *caller = &calls->callers.at[i];
        calls->callers.at[i].stage_size = 0;
        size_t most = 1;
        for (size_t j = 0; j < caller->record->groups.count; j++)
            most = caller->seats[j] && caller->seats[j]->collectives.count > most
                       ? caller->seats[j]->collectives.count
                       : most;
        for (size_t j = 0; j < caller->record->groups.count; j++) {
            const ssc_seat *seat = caller->seats[j];
            const ssc_group *group = seat ? &calls->groups.at[seat->group] : NULL;
            if (seat && group->axis != SSC_AXIS_PP &&
                (seat->collectives.count == most || (group->axis && !group->is_auxiliary)))
                ssc_sets_unite(stages, i, (uint32_t)calls->callers.count + seat->group);
        }
    }
    for (uint32_t i = 0; i < calls->callers.count; i++)
        calls->callers.at[calls->callers.at[i].stage = ssc_set_of(stages, i)].stage_size++;
}

void ssc_seat_callers(ssc_job *job, ssc_arena *arena, ssc_calls *calls)
{
    make_groups(job, arena, calls);
    SSC_EACH(caller, calls->callers)
        deal_collectives(arena, caller);
    for (size_t i = 0; i < calls->groups.count; i++)
        count_the_silent(&calls->seats[i]);
    find_pending(arena, calls);
    find_stages(arena, calls);
}
