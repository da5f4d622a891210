/* Decides which rank each recording is. Contents beat file names. */
#include "run/identify.h"
#include "base/stats.h"
#include "run/stages.h"
#include "store/record.h"

#include <inttypes.h>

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
    ssc_rank rank = {.rank = recordings[0]->who.rank,
                     .digest = ssc_digest_concatenate(job->arena, recordings, kept),
                     .clock_reference = (uint32_t)job->ranks.count,
                     .first_index = SSC_UNKNOWN};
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
    *digests = ssc_without_bystanders(job, digests);
    SSC_SORT(*digests, ssc_compare_recordings);
    SSC_TRY(ssc_choose_run(job, digests, error));
    bool are_numbers_stated = ssc_number_unranked(job, digests);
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
