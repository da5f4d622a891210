/* Finds whose each record is, and keeps one for each rank: the latest job's. */
#include "base/number.h"
#include "base/stats.h"
#include "join/calls/calls.h"

#include <stdlib.h>

ssc_caller *ssc_find_caller(const ssc_calls *calls, int64_t rank)
{
    /* A caller begins with its rank. */
    return calls->callers.count ? bsearch(&rank, calls->callers.at, calls->callers.count,
                                          sizeof(ssc_caller), ssc_compare_int64)
                                : NULL;
}

/* ---- Ranks ---- */

enum { MOST_NUMBERS = 6 };

/* Counting from the end of the path, without endings such as .json.gz or .pt2. */
static int64_t number_in_path(const char *path, int place)
{
    const char *end = path + strlen(path);
    for (const char *at = end;
         at > ssc_base_name(path) && (ssc_is_alphanumeric(at[-1]) || at[-1] == '.'); at--)
        end = at[-1] == '.' && ssc_is_letter(*at) && end - at <= (ptrdiff_t)strlen("pickle")
                  ? at - 1
                  : end;
    for (;; place--) {
        while (end > path && !ssc_is_digit(end[-1]))
            end--;
        const char *start = end;
        while (start > path && ssc_is_digit(start[-1]))
            start--;
        if (start == end || place == 0)
            return start == end ? SSC_UNKNOWN
                                : ssc_parse_integer((ssc_str){start, (size_t)(end - start)});
        end = start;
    }
}

static bool may_be_of(const ssc_recorder *record, int64_t rank)
{
    SSC_EACH(group, record->groups) {
        int64_t position = ssc_member_position(&group->info.members, rank);
        if (group->info.members.known && group->local_id != SSC_UNKNOWN &&
            (position == SSC_UNKNOWN ||
             position != ssc_known_or(group->info.own_position, position)))
            return false;
    }
    return rank >= 0 && rank < SSC_MOST_CALLERS;
}

/* PyTorch puts the rank last, but a date or an attempt may have been put after it. */
static int find_place_of_rank(ssc_arena *scratch, const ssc_recorder_list *records)
{
    size_t most = 0;
    int best = 0;
    for (int place = 0; place < MOST_NUMBERS && most < records->count; place++) {
        ssc_map ranks = {.arena = scratch};
        SSC_EACH(record, *records) {
            int64_t rank = number_in_path(record->source, place);
            if (!ssc_is_log(record) && may_be_of(record, rank))
                ssc_map_at(&ranks, rank);
        }
        best = ranks.count > most ? place : best;
        most = ranks.count > most ? ranks.count : most;
    }
    return best;
}

/* ---- One for each ---- */

static int64_t last_ns(const ssc_recorder *record)
{
    return record->calls.count ? SSC_LAST(record->calls).issued_ns : SSC_UNKNOWN;
}

/* Of one rank's records the best comes first: a dump, the latest, and one with stacks. */
static int compare_callers(const void *a, const void *b)
{
    const ssc_caller *x = a, *y = b;
    int order = SSC_COMPARE(x->rank, y->rank);
    order = order ? order : SSC_COMPARE(ssc_is_log(x->record), ssc_is_log(y->record));
    order = order ? order : SSC_COMPARE(last_ns(y->record), last_ns(x->record));
    order = order ? order : SSC_COMPARE(y->record->kinds.count, x->record->kinds.count);
    return order ? order : ssc_natural_compare(x->record->source, y->record->source);
}

static void choose_callers(ssc_job *job, ssc_arena *scratch, ssc_calls *calls)
{
    int place = find_place_of_rank(scratch, &job->facts.recorders);
    SSC_EACH(record, job->facts.recorders) {
        int64_t rank = ssc_known_or(record->logged_rank, number_in_path(record->source, place));
        calls->highest_logged_rank = ssc_max(calls->highest_logged_rank, record->highest_rank);
        calls->may_hide_ranks |= record->may_hide_ranks;
        calls->has_timeout |= ssc_is_log(record) && record->calls.count;
        if (ssc_is_log(record) || may_be_of(record, rank))
            *SSC_PUSH(job->arena, calls->callers) =
                (ssc_caller){rank, record, .has_failed = record->has_failed};
        else
            ssc_warn_about(&job->notes, record->source, "dump_without_rank",
                           "left out: a dump does not state its rank, and its path has no rank "
                           "number that fits its groups");
    }
    SSC_SORT(calls->callers, compare_callers);
    size_t count = 0;
    SSC_EACH(each, calls->callers) {
        ssc_caller *kept = count ? &calls->callers.at[count - 1] : NULL;
        if (!kept || kept->rank != each->rank)
            calls->callers.at[count++] = *each;
        else if (ssc_is_log(each->record))
            kept->has_failed |= each->has_failed;
        else
            ssc_note_about(&job->notes, each->record->source, "dump_repeated",
                           "left out: its rank has a later or more complete dump");
    }
    calls->callers.count = count;
}

/* ---- Dumps of an earlier job ---- */

typedef struct {
    int64_t least_completed, most_issued;
} reach;

/* A clock may be wrong, so a dump that is old must also be out of step with the others. */
static bool is_in_step(const ssc_caller *old, const reach *of_group)
{
    bool meets = false;
    for (size_t i = 0; i < old->record->groups.count; i++) {
        const ssc_seat *seat = old->seats[i];
        if (!seat || !seat->collectives.count || of_group[seat->group].most_issued == 0)
            continue;
        if (seat->issued < of_group[seat->group].least_completed ||
            seat->completed > of_group[seat->group].most_issued)
            return false;
        meets = true;
    }
    return meets;
}

/* Returns whether there were any. */
static bool drop_left_overs(ssc_job *job, ssc_arena *scratch, ssc_calls *calls)
{
    const ssc_recorder *newest = NULL;
    SSC_EACH(caller, calls->callers)
        newest = last_ns(caller->record) > (newest ? last_ns(newest) : 0) ? caller->record : newest;
    if (!newest)
        return false;
    int64_t start_ns =
        ssc_known_or(newest->calls.at->issued_ns, 0) - (newest->is_whole ? 1 : 60) * SSC_SECOND;
    reach *of_group = SSC_NEW(scratch, reach, calls->groups.count);
    for (size_t i = 0; i < calls->groups.count; i++) {
        of_group[i].least_completed = INT64_MAX;
        SSC_EACH(seat, calls->seats[i])
            if (seat->collectives.count && last_ns(seat->caller->record) >= start_ns)
                of_group[i] = (reach){ssc_min(of_group[i].least_completed, seat->completed),
                                      ssc_max(of_group[i].most_issued, seat->issued)};
    }
    size_t count = 0, all_count = calls->callers.count;
    SSC_EACH(caller, calls->callers) {
        if (ssc_known_or(last_ns(caller->record), start_ns) >= start_ns ||
            is_in_step(caller, of_group))
            calls->callers.at[count++] = *caller;
        else
            ssc_warn_about(
                &job->notes, caller->record->source, "dump_left_over",
                "left out: it ends before the newest dump begins, so it is from an earlier job");
    }
    calls->callers.count = count;
    return count < all_count;
}

void ssc_join_calls(ssc_job *job)
{
    if (job->facts.recorders.count == 0)
        return;
    ssc_calls *calls = job->calls = SSC_NEW(job->arena, ssc_calls, 1);
    ssc_arena *first_try = ssc_arena_child(job->arena);
    choose_callers(job, first_try, calls);
    ssc_seat_callers(job, first_try, calls);
    if (drop_left_overs(job, first_try, calls)) {
        ssc_arena_free(first_try);
        ssc_seat_callers(job, job->arena, calls);
    }
}
