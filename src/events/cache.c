/* Reads a job's files again for their events. */
#include "events/events.h"
#include "io/held/held.h"
#include "read/reader.h"
#include "trace/timeline.h"

#include <sys/stat.h>

/* Up to here, recordings that nobody uses are kept: a join that goes back and forth between small
 * ranks then reads each once, as does a walk through a small file that holds several. */
enum { MOST_SPARE_EVENTS = 200000 };

typedef struct {
    const ssc_digest *digest; /* as it was read the first time */
    ssc_recording outline, loaded;
    ssc_arena *arena; /* NULL unless it is loaded */
    size_t user_count;
    ssc_map first_linked;
    uint32_t *next_linked; /* NULL until a link is looked up */
} entry;

struct ssc_event_cache {
    ssc_arena *arena;
    const ssc_job *job;
    const atomic_bool *is_interrupted;
    SSC_VEC(entry) entries;
    ssc_map entry_of_place;
    SSC_VEC(entry *) loaded;
    size_t loaded_event_count;
};

static int64_t place_of(uint32_t file, uint32_t position)
{
    return (int64_t)file << 32 | position;
}

/* ---- What there is ---- */

static void list_recordings(ssc_event_cache *cache, const ssc_rank *rank)
{
    const ssc_digest *whole = rank->digest;
    uint32_t first_step = 0;
    for (size_t i = 0; i == 0 || i < whole->recordings.count; i++) {
        const ssc_digest *digest = whole->recordings.count ? whole->recordings.at[i] : whole;
        uint32_t step_count = (uint32_t)digest->steps.count;
        if (ssc_has_events(digest)) {
            *ssc_map_at(&cache->entry_of_place, place_of(digest->file, digest->position)) =
                (uint32_t)cache->entries.count;
            *SSC_PUSH(cache->arena, cache->entries) = (entry){
                digest,
                .outline = {.rank = rank, .first_step = first_step, .step_count = step_count}};
        }
        first_step += step_count;
    }
}

static void set_clock(ssc_event_cache *cache)
{
    int64_t zero_ns = INT64_MAX;
    SSC_EACH(each, cache->entries)
        zero_ns =
            ssc_min(zero_ns, ssc_job_time_ns(each->outline.rank, each->digest->extent.start_ns));
    SSC_EACH(each, cache->entries)
        each->outline.zero_ns = zero_ns;
}

static void report_ranks_without_events(const ssc_event_cache *cache, ssc_notes *notes)
{
    const ssc_job *job = cache->job;
    ssc_numbers ranks = {0};
    SSC_EACH(rank, job->ranks)
        if (ssc_first_recording(cache, rank->rank) == ssc_first_recording(cache, rank->rank + 1))
            *SSC_PUSH(cache->arena, ranks) = rank->rank;
    ssc_warn(notes, "no_events", job->ranks.count ? (int64_t)ranks.count : 1,
             "%s holds totals or samples, and no timeline of individual events",
             ranks.count ? ssc_format(cache->arena, "the profile of %s",
                                      ssc_say_list(cache->arena, "rank", &ranks))
                         : "this profile");
}

ssc_event_cache *ssc_event_cache_new(ssc_arena *arena, const ssc_job *job,
                                     const atomic_bool *is_interrupted, ssc_notes *notes)
{
    ssc_event_cache *cache = SSC_NEW(arena, ssc_event_cache, 1);
    *cache = (ssc_event_cache){.arena = arena,
                               .job = job,
                               .is_interrupted = is_interrupted,
                               .entry_of_place = {.arena = arena}};
    SSC_EACH(rank, job->ranks)
        list_recordings(cache, rank);
    set_clock(cache);
    report_ranks_without_events(cache, notes);
    return cache;
}

size_t ssc_first_recording(const ssc_event_cache *cache, int64_t rank)
{
    size_t low = 0, high = cache->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (cache->entries.at[middle].outline.rank->rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const ssc_recording *ssc_recording_outline(const ssc_event_cache *cache, size_t number)
{
    return &cache->entries.at[number].outline;
}

/* ---- Reading again ---- */

typedef struct {
    ssc_event_cache *cache;
    const entry *wanted;
    uint32_t position; /* of the file's next digest */
} rereading;

static bool is_same_step(const ssc_step *a, const ssc_step *b)
{
    return a->window.start_ns == b->window.start_ns && a->window.end_ns == b->window.end_ns &&
           a->compute_ns == b->compute_ns && a->idle_ns == b->idle_ns;
}

static bool is_unchanged(const ssc_digest *first, const ssc_digest *again)
{
    if (first->steps.count != again->steps.count ||
        first->extent.start_ns != again->extent.start_ns || first->event_count > again->event_count)
        return false;
    /* If work was folded the first time, it may have moved a little. */
    for (size_t i = 0; first->event_count == again->event_count && i < first->steps.count; i++)
        if (!is_same_step(&first->steps.at[i], &again->steps.at[i]))
            return false;
    return true;
}

static void load(ssc_event_cache *cache, entry *found, const ssc_timeline *timeline)
{
    ssc_arena *arena = ssc_arena_child(cache->arena);
    found->loaded = found->outline;
    found->next_linked = NULL;
    ssc_gather_events(arena, cache->job, timeline, &found->loaded);
    *SSC_PUSH(cache->arena, cache->loaded) = found;
    cache->loaded_event_count += found->loaded.events.count;
    found->arena = arena;
}

static void take_timeline(void *context, const ssc_timeline *timeline)
{
    rereading *again = context;
    ssc_event_cache *cache = again->cache;
    uint32_t number = ssc_map_get(&cache->entry_of_place,
                                  place_of(again->wanted->digest->file, again->position++));
    if (number == SSC_NONE)
        return;
    entry *found = &cache->entries.at[number];
    bool is_next = found > again->wanted &&
                   cache->loaded_event_count + timeline->digest->event_count <= MOST_SPARE_EVENTS;
    if ((found == again->wanted || is_next) && !found->arena &&
        is_unchanged(found->digest, timeline->digest))
        load(cache, found, timeline);
}

/* The new digests are thrown away, so their names need not outlive the capture. */
static const char *borrow_name(void *context, const char *name)
{
    (void)context;
    return name;
}

static bool may_go_on(void *context, size_t size_bytes)
{
    (void)size_bytes;
    const ssc_event_cache *cache = context;
    return !cache->is_interrupted || !*cache->is_interrupted;
}

static ssc_status read_again(ssc_event_cache *cache, ssc_arena *arena, const ssc_file *file,
                             const entry *wanted, ssc_error *error)
{
    const ssc_settings *settings = cache->job->settings;
    ssc_recipe recipe =
        file->stored ? file->stored->recipe : (ssc_recipe){settings->rules, settings->step_marker};
    ssc_digest_options options = {.rules = &recipe.rules,
                                  .step_marker = recipe.step_marker,
                                  .names.share = borrow_name,
                                  .on_timeline = take_timeline,
                                  .context = &(rereading){cache, wanted, 0}};
    ssc_notes said_already = {.arena = arena, .source = wanted->digest->source};
    ssc_reading reading = {.path = file->path,
                           .scratch = ssc_arena_child(arena),
                           .notes = &said_already,
                           .is_named = file->is_named,
                           .arena = arena,
                           .options = &options};
    ssc_meter meter = {may_go_on, cache};
    SSC_TRY(ssc_source_open(reading.scratch, file->path, &meter, &reading.source, error));
    return ssc_read_file(&reading, error);
}

/* The profile itself, in place of a digest of it. */
static ssc_status find_profile(ssc_event_cache *cache, ssc_file *file, ssc_error *error)
{
    if (!file->stored)
        return SSC_OK;
    const ssc_origin *origin = &file->stored->origin;
    SSC_TRY(ssc_require_origin(cache->arena, origin, file->path, "this", error));
    file->path = origin->file.path;
    file->size_bytes = (uint64_t)origin->file.size_bytes;
    file->is_named = origin->is_named;
    file->is_pipe = false;
    return SSC_OK;
}

static ssc_status fetch(ssc_event_cache *cache, const entry *wanted, ssc_error *error)
{
    ssc_file profile = cache->job->files.at[wanted->digest->file], *file = &profile;
    SSC_TRY(find_profile(cache, file, error));
    struct stat facts = {.st_size = (off_t)file->size_bytes};
    if (!ssc_find_held(cache->arena, file->path) && stat(file->path, &facts) != 0)
        return ssc_fail_errno(error, file->path);
    if (file->is_pipe)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: individual events need a second read, which a pipe does not allow; "
                        "save it as a file first",
                        file->path);
    ssc_status status = SSC_OK;
    if ((uint64_t)facts.st_size == file->size_bytes) {
        ssc_arena *arena = ssc_arena_child(cache->arena);
        status = read_again(cache, arena, file, wanted, error);
        ssc_arena_free(arena);
    }
    if (!may_go_on(cache, 0))
        return ssc_fail(error, SSC_EINTERRUPTED, "interrupted");
    if (status == SSC_OK && !wanted->arena)
        return ssc_fail(error, SSC_EINPUT, "%s: the file has changed since it was first read",
                        file->path);
    return status;
}

static void drop_unused(ssc_event_cache *cache)
{
    size_t kept = 0;
    SSC_EACH(each, cache->loaded) {
        entry *held = *each;
        if (held->user_count) {
            cache->loaded.at[kept++] = held;
            continue;
        }
        cache->loaded_event_count -= held->loaded.events.count;
        ssc_arena_free(held->arena);
        held->arena = NULL;
    }
    cache->loaded.count = kept;
}

ssc_status ssc_recording_open(ssc_event_cache *cache, size_t number,
                              const ssc_recording **recording, ssc_error *error)
{
    entry *wanted = &cache->entries.at[number];
    if (!wanted->arena) {
        if (cache->loaded_event_count + wanted->digest->event_count > MOST_SPARE_EVENTS)
            drop_unused(cache);
        SSC_TRY(fetch(cache, wanted, error));
    }
    wanted->user_count++;
    *recording = &wanted->loaded;
    return SSC_OK;
}

void ssc_recording_close(ssc_event_cache *cache, size_t number)
{
    cache->entries.at[number].user_count--;
}

static void index_links(entry *held)
{
    const ssc_recording *recording = &held->loaded;
    uint32_t *next = SSC_NEW(held->arena, uint32_t, recording->events.count);
    held->first_linked = (ssc_map){.arena = held->arena};
    for (size_t i = recording->events.count; i-- > 0;) {
        uint32_t *first = ssc_map_at(&held->first_linked, recording->events.at[i].link);
        next[i] = *first;
        *first = (uint32_t)i;
    }
    held->next_linked = next;
}

uint32_t ssc_first_linked(ssc_event_cache *cache, size_t number, int64_t link,
                          const uint32_t **next)
{
    entry *held = &cache->entries.at[number];
    if (!held->next_linked)
        index_links(held);
    *next = held->next_linked;
    return ssc_map_get(&held->first_linked, link);
}
