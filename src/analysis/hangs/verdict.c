/* A hang in words. */
#include "analysis/hangs/hangs.h"

#include <inttypes.h>

static const struct {
    const char *kind, *advice;
} failings[] = {
    [SSC_NEVER_JOINED] = {"missing",
                          "Find what that process was doing, for example with `py-spy dump` while "
                          "it hangs: its data loader, a checkpoint, a lock, or a branch that only "
                          "it took. If it is always the same host, drain it."},
    [SSC_DEVICE_STOPPED] = {"missing",
                            "Look for Xid errors in that host's kernel log, and drain it if there "
                            "are any. Otherwise suspect a kernel that never ends."},
    [SSC_LEFT_NO_RECORD] =
        {"dead", "Look in that rank's own log and its host's for a crash or a kill, such as by the "
                 "OOM killer. If it has a dump on its node's disk, add that and run this again."},
    [SSC_LEFT_PATTERN] =
        {"order",
         "Look for a branch, an early return or a caught exception before that call which depends "
         "on the rank or its data. All members must make the same calls in the same order."},
    [SSC_IS_OUTVOTED] = {"order", "Compare the code before the two calls. All members must make "
                                  "the same calls in the same order."},
    [SSC_DISAGREES] = {"mismatch",
                       "Make all members give that call the same operation, type and size: pad "
                       "uneven batches, and look for parameters that only some ranks use."},
};

const char *ssc_kind_of_failing(ssc_failing failing)
{
    return failings[failing].kind;
}

const char *ssc_op_of_place(ssc_call_place place)
{
    return place.kind->op && !ssc_glob("*barrier", place.kind->name ? place.kind->name : "")
               ? ssc_op_names[place.kind->op]
           : place.kind->name ? place.kind->name
                              : "call";
}

const char *ssc_say_purpose(const ssc_hang *hang, uint32_t group)
{
    const ssc_group *own = &hang->calls->groups.at[group];
    const char *word = own->axis              ? ssc_axis_titles[own->axis]
                       : own->info.is_default ? "default"
                                              : own->info.description;
    return word ? ssc_format(hang->arena, "%s group", word) : "group";
}

static const char *say_group(const ssc_hang *hang, uint32_t group)
{
    const ssc_group *own = &hang->calls->groups.at[group];
    if (own->info.is_default)
        return "the default group";
    ssc_numbers ranks = ssc_group_ranks(hang->analysis->job, hang->arena, own);
    const ssc_members *members = &own->info.members;
    if (members->stride > 1 && members->size > 4)
        return ssc_format(hang->arena, "the %s of ranks %" PRId64 ", %" PRId64 ", ... %" PRId64,
                          ssc_say_purpose(hang, group), ranks.at[0], ranks.at[1], SSC_LAST(ranks));
    return ssc_format(hang->arena, "the %s of %s", ssc_say_purpose(hang, group),
                      ssc_say_list(hang->arena, "rank", &ranks));
}

const char *ssc_say_call(const ssc_hang *hang, ssc_call_place place)
{
    bool is_message = ssc_op_is_point_to_point(place.kind->op);
    return ssc_format(hang->arena, "%s%s in %s", ssc_op_of_place(place),
                      place.sequence >= 0 && !is_message
                          ? ssc_format(hang->arena, " #%" PRId64, place.sequence)
                          : "",
                      say_group(hang, place.group));
}

static const char *say_line(const ssc_hang *hang, ssc_call_place place)
{
    return place.kind->where ? ssc_format(hang->arena, ", at %s", place.kind->where) : "";
}

static const char *say_whole(const ssc_hang *hang, ssc_call_place place)
{
    return ssc_format(hang->arena, "%s%s", ssc_say_call(hang, place), say_line(hang, place));
}

/* Calls often go through one helper, and then only its caller tells them apart. */
static const char *say_own(const ssc_hang *hang, const ssc_hang_culprit *culprit)
{
    const ssc_call_kind *own = culprit->own.kind, *due = culprit->place.kind;
    if (!own->called_from || !due->called_from || own->where != due->where ||
        own->called_from == due->called_from)
        return say_whole(hang, culprit->own);
    return ssc_format(hang->arena, "%s, from %s (the other comes from %s)",
                      ssc_say_call(hang, culprit->own), own->called_from, due->called_from);
}

static const char *say_arguments(const ssc_hang *hang, ssc_call_place place)
{
    const ssc_call_kind *kind = place.kind;
    if (kind->elements == SSC_UNKNOWN && !kind->dtype)
        return ssc_op_of_place(place);
    return ssc_format(hang->arena, "%s of %s%s", ssc_op_of_place(place),
                      kind->elements != SSC_UNKNOWN
                          ? ssc_format(hang->arena, "%" PRId64 " ", kind->elements)
                          : "",
                      kind->dtype ? kind->dtype : "elements");
}

/* What follows "Rank 5". */
static const char *say_deed(const ssc_hang *hang, const ssc_hang_culprit *culprit)
{
    ssc_arena *arena = hang->arena;
    const char *call = say_whole(hang, culprit->place);
    if (ssc_op_is_point_to_point(culprit->place.kind->op) && culprit->failing <= SSC_LEFT_NO_RECORD)
        call = ssc_format(arena, "a message in %s%s", say_group(hang, culprit->place.group),
                          say_line(hang, culprit->place));
    switch (culprit->failing) {
    case SSC_NEVER_JOINED:
        return ssc_format(arena, "never joined %s", call);
    case SSC_DEVICE_STOPPED:
        return ssc_format(arena, "stopped on the device, and never reached %s", call);
    case SSC_LEFT_NO_RECORD:
        return ssc_format(arena, "left no record, and never joined %s", call);
    case SSC_DISAGREES:
        return ssc_format(arena, "called %s where %s called %s, as call #%" PRId64 " in %s%s",
                          say_arguments(hang, culprit->own),
                          culprit->is_tied ? "another" : "the others",
                          say_arguments(hang, culprit->place), culprit->place.sequence,
                          say_group(hang, culprit->place.group), say_line(hang, culprit->own));
    default:
        return ssc_format(arena, "skipped or postponed %s", call);
    }
}

static const char *say_grounds(const ssc_hang *hang, const ssc_hang_culprit *culprit)
{
    ssc_arena *arena = hang->arena;
    const ssc_caller *caller = ssc_find_caller(hang->calls, culprit->rank);
    const char *own = culprit->own.kind ? say_own(hang, culprit) : NULL;
    int64_t rank = culprit->rank;
    switch (culprit->failing) {
    case SSC_NEVER_JOINED:
        return ssc_format(arena, "Rank %" PRId64 " %s, and waits for nobody.%s", rank,
                          ssc_is_log(caller->record) ? "answered the watchdog, did not time out"
                                                     : "was alive to write its dump",
                          own ? ssc_format(arena, " Its host stopped after %s.", own) : "");
    case SSC_DEVICE_STOPPED:
        return ssc_format(arena,
                          "The host of rank %" PRId64
                          " went on, but its device did not get as far as its peers in %s.",
                          rank, own);
    case SSC_LEFT_NO_RECORD:
        return ssc_format(arena,
                          "No rank with a record explains the wait. So rank %" PRId64
                          " died or is stuck, unless its record was not collected.",
                          rank);
    case SSC_LEFT_PATTERN:
        return ssc_format(arena,
                          "Going by its earlier steps, that call was due on rank %" PRId64
                          ", but it made %s.",
                          rank, own);
    case SSC_IS_OUTVOTED:
        return ssc_format(arena,
                          "The waits form a cycle, and rank %" PRId64
                          " is alone in %s. No earlier steps confirm which call was due.",
                          rank, own);
    default:
        return culprit->is_tied    ? "Neither side has a majority, and comparable groups do not "
                                     "settle it, so both are named."
               : hang->holds.count ? "It is the first call on record at which they differ."
                                   : "No call is pending. If the job ran on, its results after "
                                     "that call cannot be trusted.";
    }
}

static void tell_culprits(const ssc_hang *hang, ssc_finding *finding)
{
    enum { MOST_TOLD = 3 };
    ssc_arena *arena = hang->arena;
    const ssc_hang_culprit *first = hang->culprits.at;
    ssc_names keys = {.arena = arena};
    struct deed {
        const ssc_hang_culprit *first;
        ssc_numbers ranks;
    } deeds[MOST_TOLD] = {0};
    ssc_numbers all = {0};
    SSC_EACH(each, hang->culprits) {
        ssc_name index = SSC_INTERN_TUPLE(
            &keys, each->failing, each->place.group, each->place.sequence,
            each->failing == SSC_DISAGREES
                ? each->own.kind->elements ^ (intptr_t)each->own.kind->dtype ^ each->own.kind->op
                : 0);
        *SSC_PUSH(arena, all) = each->rank;
        if (index >= MOST_TOLD)
            continue;
        deeds[index].first = deeds[index].first ? deeds[index].first : each;
        *SSC_PUSH(arena, deeds[index].ranks) = each->rank;
    }
    finding->subject = ssc_say_list(arena, "rank", &all);
    ssc_text text = {.arena = arena};
    if (keys.entries.count > 1)
        ssc_text_printf(&text, "%s are to blame: ", ssc_say_list(arena, "Rank", &all));
    for (size_t i = 0; i < MOST_TOLD && deeds[i].first; i++)
        ssc_text_printf(&text, "%s%s %s", i ? "; " : "",
                        ssc_say_list(arena, text.count ? "rank" : "Rank", &deeds[i].ranks),
                        say_deed(hang, deeds[i].first));
    finding->cause = failings[first->failing].kind;
    finding->message =
        ssc_format(arena, "%s%s (%s).", ssc_text_string(&text),
                   keys.entries.count > MOST_TOLD ? "; and so on" : "", finding->cause);
    finding->rank = all.count == 1 ? first->rank : SSC_UNKNOWN;
    finding->where = (first->failing == SSC_DISAGREES ? first->own : first->place).kind->where;
    finding->evidence = say_grounds(hang, first);
    finding->advice = failings[first->failing].advice;
}

static void tell_without_culprit(const ssc_hang *hang, ssc_finding *finding)
{
    ssc_arena *arena = hang->arena;
    const ssc_hold *hold = hang->stuck ? hang->stuck : hang->holds.count ? hang->holds.at : NULL;
    finding->subject = hold ? say_group(hang, hold->place.group) : "the job";
    finding->where = hold ? hold->place.kind->where : NULL;
    finding->advice = "Collect the Flight Recorder dumps of all ranks, taken together, and run "
                      "this on their folder.";
    if (hang->stuck) {
        finding->message = ssc_format(
            arena, "No rank is to blame: all %sjoined %s, and none finished.",
            hang->calls->is_world_stated ? "" : "recorded ranks ", say_whole(hang, hold->place));
        finding->evidence = hang->calls->is_world_stated
                                ? "They agree on the operation, and no earlier call blocks them."
                                : ssc_format(arena,
                                             "The records do not state the job's size. If it has "
                                             "more than %s, suspect the rest first.",
                                             ssc_say_count(arena, hang->calls->world_size, "rank"));
        finding->advice = "Suspect the network or the library: test the links between those ranks, "
                          "and run with NCCL_DEBUG=INFO.";
    } else if (hang->suspects.count) {
        ssc_numbers suspects = hang->suspects;
        finding->message = ssc_format(
            arena,
            "The job hung, and the records do not show who is to blame; the waits lead to %s.",
            ssc_say_list(arena, "rank", &suspects));
        const ssc_caller *first = ssc_find_caller(hang->calls, suspects.at[0]);
        bool has_dump = first && !ssc_is_log(first->record);
        finding->evidence =
            has_dump && first->first_pending != SSC_NONE
                ? "They wait for each other, and more than one of them made calls out of the usual "
                  "order."
            : has_dump ? "The others wait for them. They are in different stages of a pipeline, "
                         "and this version of gloo records no sends and receives."
                       : "The others wait for them, but too few ranks are on record to say more. "
                         "If those left no dumps either, their host may have failed.";
        if (has_dump && first->first_pending != SSC_NONE)
            finding->advice = failings[SSC_IS_OUTVOTED].advice;
        else if (has_dump)
            finding->advice = "Get the stack traces of those ranks, for example with `py-spy "
                              "dump`. The one that is not in a send or receive is to blame.";
    } else if (hold) {
        finding->message = ssc_format(
            arena,
            "Ranks wait for each other, as in %s, and the records do not show which is to blame.",
            say_whole(hang, hold->place));
        finding->evidence = "No rank deviated from the pattern of its earlier calls.";
        finding->advice = failings[SSC_IS_OUTVOTED].advice;
    } else {
        ssc_numbers failed = {0};
        SSC_EACH(caller, hang->calls->callers)
            if (caller->has_failed)
                *SSC_PUSH(arena, failed) = caller->rank;
        finding->message =
            ssc_format(arena, "A call failed on %s, but the records do not show who is to blame.",
                       ssc_say_list(arena, "rank", &failed));
        finding->evidence = "Ranks that time out or lose a connection are usually victims.";
    }
}

void ssc_tell_hang(const ssc_hang *hang, const ssc_numbers *absent)
{
    ssc_finding *finding = SSC_ADD_FINDING(hang->analysis, SSC_HANG, NAN, .subject = NULL);
    (hang->culprits.count ? tell_culprits : tell_without_culprit)(hang, finding);
    ssc_numbers unjudged = {0};
    SSC_EACH(rank, *absent)
        if (!ssc_is_blamed(hang, *rank))
            *SSC_PUSH(hang->arena, unjudged) = *rank;
    if (!hang->calls->has_timeout &&
        (hang->stuck || (hang->culprits.count && hang->culprits.at->failing == SSC_DEVICE_STOPPED)))
        finding->evidence = ssc_format(hang->arena, "%s Dumps of a running job can look the same.",
                                       finding->evidence);
    if (unjudged.count && !hang->suspects.count)
        finding->evidence =
            ssc_format(hang->arena, "%s Without a record, %s could not be checked.",
                       finding->evidence, ssc_say_list(hang->arena, "rank", &unjudged));
}
