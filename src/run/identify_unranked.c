/* Numbers the recordings that state no rank: by their paths if those will do, or else in order. */
#include "base/number.h"
#include "base/stats.h"
#include "run/identify.h"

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

bool ssc_number_unranked(ssc_job *job, const ssc_digests *by_start)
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
