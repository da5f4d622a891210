/* Decides which rank each recording is. Contents beat file names. */
#include "base/number.h"
#include "base/stats.h"
#include "digest/record.h"
#include "load/load.h"

#include <inttypes.h>

/* ---- Recordings that are no rank ---- */

/* What the recordings are judged against. */
typedef struct {
    ssc_names originals; /* the recordings that were read from their own files come first */
    size_t original_count;
    bool any_device;
} company;

static company survey_company(ssc_arena *scratch, const ssc_digests *digests)
{
    company all = {.originals = {.arena = scratch}};
    SSC_EACH(digest, *digests) {
        all.any_device |= (*digest)->has_device_work;
        if (!(*digest)->who.is_export && (*digest)->who.recording)
            ssc_intern(&all.originals, ssc_str_of((*digest)->who.recording));
    }
    all.original_count = all.originals.entries.count;
    return all;
}

static bool has_original(company *all, const ssc_digest *digest)
{
    return digest->who.is_export && digest->who.recording &&
           ssc_intern(&all->originals, ssc_str_of(digest->who.recording)) < all->original_count;
}

void ssc_forget_others(ssc_job *job, const ssc_digests *all, const ssc_digests *kept)
{
    ssc_map is_used = {.arena = ssc_arena_child(job->arena)}; /* by source */
    SSC_EACH(digest, *all)
        *ssc_map_at(&is_used, (intptr_t)(*digest)->source) = false;
    SSC_EACH(digest, *kept)
        *ssc_map_at(&is_used, (intptr_t)(*digest)->source) = true;
    size_t count = 0;
    SSC_EACH(entry, job->notes.entries)
        if (ssc_map_get(&is_used, (intptr_t)entry->source))
            job->notes.entries.at[count++] = *entry;
    job->notes.entries.count = count;
    ssc_arena_free(is_used.arena);
}

static void report_bystander(ssc_job *job, company *all, const ssc_digest *digest)
{
    if (has_original(all, digest))
        ssc_note_about(&job->notes, digest->source, "export_ignored",
                       "%s repeats what other files hold, and those were read instead",
                       digest->source);
    else
        ssc_note_about(&job->notes, digest->source, "coordinator_ignored",
                       "this host has no accelerator while others have; it was treated as a "
                       "coordinator and left out");
}

/* Leaves out, with a note, exports of files that were read, and coordinators. */
static ssc_digests without_bystanders(ssc_job *job, const ssc_digests *digests)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    company all = survey_company(scratch, digests);
    ssc_map left_out = {.arena = scratch}; /* by source: one of its digests */
    ssc_digests kept = {0};
    for (uint32_t i = 0; i < digests->count; i++) {
        ssc_digest *digest = digests->at[i];
        if (has_original(&all, digest) || (digest->who.lacks_accelerator && all.any_device))
            *ssc_map_at(&left_out, (intptr_t)digest->source) = i;
        else
            *SSC_PUSH(job->arena, kept) = digest;
    }
    if (kept.count == 0) { /* each gave way to another */
        ssc_arena_free(scratch);
        return *digests;
    }
    ssc_forget_others(job, digests, &kept);
    for (uint32_t i = 0; i < digests->count; i++)
        if (ssc_map_get(&left_out, (intptr_t)digests->at[i]->source) == i)
            report_bystander(job, &all, digests->at[i]);
    ssc_arena_free(scratch);
    return kept;
}

/* ---- Recordings that state no rank: by their paths if those will do, or else in order ---- */

typedef struct {
    const ssc_digest *first, *latest;
    int64_t named_rank;
    ssc_digests recordings;
} process;
typedef SSC_VEC(process) process_list;

static bool belongs_to(const process *known, const ssc_digest *digest)
{
    const ssc_digest *latest = known->latest;
    bool on_other_device = latest->who.device_index != digest->who.device_index &&
                           latest->who.device_index != SSC_UNKNOWN &&
                           digest->who.device_index != SSC_UNKNOWN;
    if (on_other_device || latest->source == digest->source)
        return false;
    return ssc_is_same_recording(latest, digest) || ssc_can_follow(latest, digest);
}

/* Processes of one host, process id and rank in the file's name. Where containers hide the first
 * two, that can be all of them. */
typedef struct {
    ssc_indices processes;
    const ssc_digest *last_begun, *first_ended; /* of all their recordings so far */
} namesakes;

static process *find_process(const process_list *processes, const namesakes *alike,
                             const ssc_digest *digest)
{
    bool runs_beside_all = alike->processes.count &&
                           ssc_first_mark_ns(alike->last_begun) != ssc_first_mark_ns(digest) &&
                           !ssc_can_follow(alike->first_ended, digest);
    for (size_t i = 0; i < alike->processes.count && !runs_beside_all; i++)
        if (belongs_to(&processes->at[alike->processes.at[i]], digest))
            return &processes->at[alike->processes.at[i]];
    return NULL;
}

static void add_recording(ssc_arena *arena, process_list *processes, namesakes *alike,
                          ssc_digest *digest)
{
    process *owner = find_process(processes, alike, digest);
    if (!owner) {
        *SSC_PUSH(arena, alike->processes) = (uint32_t)processes->count;
        owner = SSC_PUSH(arena, *processes);
        *owner = (process){.first = digest, .named_rank = ssc_rank_in_name(digest->source)};
    }
    owner->latest = alike->last_begun = digest;
    *SSC_PUSH(arena, owner->recordings) = digest;
    if (!alike->first_ended ||
        ssc_recorded_time(digest).end_ns < ssc_recorded_time(alike->first_ended).end_ns)
        alike->first_ended = digest;
}

static process_list gather_processes(ssc_arena *arena, const ssc_digests *by_start)
{
    process_list processes = {0};
    ssc_names hosts = {.arena = arena}, keys = {.arena = arena};
    namesakes *by_key = SSC_NEW(arena, namesakes, by_start->count);
    SSC_EACH(digest, *by_start) {
        const ssc_identity *who = &(*digest)->who;
        if (who->rank != SSC_UNKNOWN)
            continue;
        ssc_name host = who->host ? ssc_intern(&hosts, ssc_str_of(who->host)) : SSC_NONE;
        ssc_name key =
            SSC_INTERN_TUPLE(&keys, host, who->process_id, ssc_rank_in_name((*digest)->source));
        add_recording(arena, &processes, &by_key[key], *digest);
    }
    return processes;
}

static int compare_processes(const void *a, const void *b)
{
    const ssc_digest *x = ((const process *)a)->first, *y = ((const process *)b)->first;
    int order = ssc_natural_compare(x->who.host, y->who.host);
    /* Devices of one host come in their own order, whatever their files are called. */
    if (order == 0 && x->who.host)
        order = SSC_COMPARE(x->who.device_index, y->who.device_index);
    order = order ? order : ssc_natural_compare(x->source, y->source);
    return order ? order : SSC_COMPARE(x->who.device_index, y->who.device_index);
}

static bool names_give_ranks(ssc_arena *arena, const process_list *processes, const ssc_map *taken)
{
    ssc_map named = {.arena = arena};
    SSC_EACH(each, *processes) {
        if (each->named_rank == SSC_UNKNOWN || ssc_map_find(taken, each->named_rank) ||
            ssc_map_find(&named, each->named_rank))
            return false;
        ssc_map_at(&named, each->named_rank);
    }
    return true;
}

static void report_numbering(ssc_job *job, const process_list *processes, bool by_name,
                             bool is_alone)
{
    bool is_one_file = true;
    SSC_EACH(each, *processes)
        is_one_file &= each->first->source == processes->at[0].first->source;
    if (is_alone && is_one_file)
        ssc_note(&job->notes, "rank_assumed", processes->count > 1 ? (int64_t)processes->count : 0,
                 "the profile states no ranks: its devices were numbered in order");
    else
        ssc_warn(&job->notes, "rank_assumed", (int64_t)processes->count,
                 "profiles that state no rank were numbered %s; the table ranks shows how",
                 by_name ? "from their file names" : "in order of host and file name");
}

/* Gives a rank to each that states none. Returns whether all numbers come from the files or their
 * names, not from counting. */
static bool number_unranked(ssc_job *job, const ssc_digests *by_start)
{
    process_list processes = gather_processes(job->arena, by_start);
    ssc_map taken = {.arena = job->arena};
    SSC_EACH(digest, *by_start)
        if ((*digest)->who.rank != SSC_UNKNOWN)
            ssc_map_at(&taken, (*digest)->who.rank);
    if (processes.count == 0)
        return true;
    SSC_SORT(processes, compare_processes);
    bool by_name =
        (processes.count > 1 || taken.count) && names_give_ranks(job->arena, &processes, &taken);
    int64_t next = 0;
    SSC_EACH(each, processes) {
        while (ssc_map_find(&taken, next))
            next++;
        int64_t rank = by_name ? each->named_rank : next++;
        SSC_EACH(digest, each->recordings)
            (*digest)->who.rank = rank;
    }
    report_numbering(job, &processes, by_name, taken.count == 0);
    return by_name;
}

/* ---- Several recordings of one rank ---- */

static int compare_ranks(const void *a, const void *b)
{
    int order = SSC_COMPARE((*(const ssc_digest *const *)a)->who.rank,
                            (*(const ssc_digest *const *)b)->who.rank);
    return order ? order : ssc_compare_recordings(a, b);
}

/* Two digests may come from one path, on two hosts or in two containers. */
const char *ssc_say_source(const ssc_job *job, const ssc_digest *digest)
{
    const ssc_file *file = digest->file < job->files.count ? &job->files.at[digest->file] : NULL;
    if (!file || !file->stored)
        return digest->source;
    const char *host = file->stored->origin.host;
    return ssc_format(job->arena, "%s (a digest of %s%s%s)", file->path, digest->source,
                      host ? " on " : "", host ? host : "");
}

static ssc_status add_rank(ssc_job *job, ssc_digest **recordings, size_t count, ssc_error *error)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        const ssc_digest *previous = recordings[kept - 1];
        if (ssc_is_same_recording(previous, recordings[i])) {
            ssc_warn_about(&job->notes, recordings[i]->source, "duplicate_file",
                           "the same recording as %s; counted once", previous->source);
        } else if (ssc_can_follow(previous, recordings[i])) {
            recordings[kept++] = recordings[i];
        } else {
            return ssc_fail(error, SSC_EINPUT,
                            "%s and %s both claim rank %" PRId64
                            " at the same time: they are from different runs. Give one "
                            "run at a time",
                            ssc_say_source(job, previous), ssc_say_source(job, recordings[i]),
                            previous->who.rank);
        }
    }
    ssc_note(&job->notes, "windows_joined", kept > 1,
             "ranks that wrote several files were joined into one series of steps each");
    ssc_digest *digest = ssc_digest_concatenate(job->arena, recordings, kept);
    ssc_rank rank = {.rank = recordings[0]->who.rank,
                     .digest = digest,
                     .lanes = digest->lanes,
                     .clock_reference = (uint32_t)job->ranks.count,
                     .first_index = SSC_UNKNOWN};
    digest->lanes = (ssc_lanes){0};
    for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
        rank.coordinate[axis] = SSC_UNKNOWN;
    *SSC_PUSH(job->arena, job->ranks) = rank;
    return SSC_OK;
}

/* ---- The world ---- */

/* The stated size has been seen to disagree with the default group's, so take the largest claim. */
static void find_world_size(ssc_job *job)
{
    int64_t least = INT64_MAX, most = SSC_UNKNOWN;
    SSC_EACH(rank, job->ranks) {
        int64_t stated = rank->digest->who.world_size;
        least = ssc_min(least, ssc_known_or(stated, INT64_MAX));
        most = ssc_max(most, stated);
        SSC_EACH(group, rank->digest->groups) {
            if (group->is_default && group->members.size) {
                least = ssc_min(least, group->members.size);
                most = ssc_max(most, group->members.size);
            }
        }
    }
    if (most != SSC_UNKNOWN)
        most = ssc_max(most, SSC_LAST(job->ranks).rank + 1);
    job->world_size = most;
    ssc_warn(&job->notes, "world_size_conflict", least < most,
             "the profiles disagree on the number of ranks (%" PRId64 " to %" PRId64
             "); the largest was taken",
             least, most);
}

static void report_missing_ranks(ssc_job *job, bool are_numbers_stated)
{
    if (job->ranks.count == 1) {
        ssc_note(&job->notes, "ranks_missing", ssc_known_or(job->world_size, 1) - 1,
                 "this is rank %" PRId64 " of %" PRId64
                 "; telling waiting from transfer, or who is "
                 "slow, takes the other ranks' profiles",
                 job->ranks.at[0].rank, job->world_size);
        return;
    }
    ssc_arena *scratch = ssc_arena_child(job->arena);
    int64_t world_size = ssc_known_or(job->world_size, SSC_LAST(job->ranks).rank + 1);
    int64_t count = world_size - (int64_t)job->ranks.count;
    /* One number in a file can claim millions. */
    enum { MOST_LISTED = 1 << 18 };
    ssc_numbers missing = {0};
    for (int64_t rank = 0; are_numbers_stated && count <= MOST_LISTED && rank < world_size; rank++)
        if (ssc_job_find_rank(job, rank) == SSC_NONE)
            *SSC_PUSH(scratch, missing) = rank;
    ssc_warn(&job->notes, "ranks_missing", count,
             "no profile for %s; a culprit there cannot be seen",
             missing.count ? ssc_say_list(scratch, "rank", &missing)
                           : ssc_say_count(scratch, count, "more rank"));
    ssc_arena_free(scratch);
}

ssc_status ssc_identify_ranks(ssc_job *job, ssc_digests *digests, ssc_error *error)
{
    *digests = without_bystanders(job, digests);
    SSC_SORT(*digests, ssc_compare_recordings);
    SSC_TRY(ssc_choose_run(job, digests, error));
    bool are_numbers_stated = number_unranked(job, digests);
    SSC_SORT(*digests, compare_ranks);
    for (size_t first = 0, end = 0; first < digests->count; first = end) {
        while (end < digests->count && digests->at[end]->who.rank == digests->at[first]->who.rank)
            end++;
        SSC_TRY(add_rank(job, digests->at + first, end - first, error));
    }
    find_world_size(job);
    report_missing_ranks(job, are_numbers_stated);
    return SSC_OK;
}
