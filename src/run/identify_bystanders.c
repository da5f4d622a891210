/* Finds the recordings that are no rank. */
#include "run/identify.h"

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
                       "this host has no accelerator while others have; it was taken for a "
                       "coordinator and left out");
}

ssc_digests ssc_without_bystanders(ssc_job *job, const ssc_digests *digests)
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
