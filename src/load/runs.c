/* Tells the runs in a folder apart, and keeps the one that was asked for.
 *
 * Two recordings are of different runs if they cannot both be in one: two processes with one rank,
 * or on one device; or two sessions of one host. Runs follow one another, so each such conflict
 * puts a cut at the longest silence between the two. A long silence is a cut too, unless it may be
 * a clock's error: between ranks of one job size on different hosts. */
#include "base/number.h"
#include "base/stats.h"
#include "join/match/channel.h"
#include "load/load.h"

#include <inttypes.h>
#include <time.h>

/* Longer than this, and neither a clock's usual error nor a pause between windows explains it. */
#define LONG_SILENCE_NS (1800 * SSC_SECOND)
enum { MOST_LISTED = 6 };

typedef struct {
    const ssc_digests *by_start;
    int64_t *silence_ns; /* for each: since all before it had ended */
    bool *opens_run;
} history;

/* Profiles that count from their own start, or from the host's, have none. */
static bool has_date(int64_t time_ns)
{
    const int64_t year_2001_s = 978307200;
    return time_ns / SSC_SECOND > year_2001_s;
}

/* The folder of TensorBoard's plugins/profile/ that holds it; empty if none does. */
static ssc_str session_of(const ssc_digest *digest)
{
    const char *folder = strstr(digest->source, "plugins/profile/");
    const char *name = folder ? folder + strlen("plugins/profile/") : "";
    return (ssc_str){name, strcspn(name, "/")};
}

/* The highest number that its collectives had; 0 if those do not count up, as in a CUDA graph. */
static int64_t last_sequence(ssc_arena *arena, const ssc_digest *digest)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_comm_list comms = ssc_unpack_comms(scratch, digest);
    int64_t first = 0, last = 0;
    SSC_EACH(comm, comms) {
        last = ssc_max(last, comm->info.sequence);
        first = comm->step == 0 ? last : first;
    }
    ssc_arena_free(scratch);
    return last > first ? last : 0;
}

/* The two have one rank, or one place on one host. */
static bool conflict(ssc_arena *scratch, const ssc_digest *earlier, const ssc_digest *later)
{
    int64_t silence_ns = ssc_recorded_time(later).start_ns - ssc_recorded_time(earlier).end_ns;
    if (silence_ns < -SSC_US || earlier->source == later->source || !later->has_timeline)
        return false;
    bool counts_on =
        later->has_steps && SSC_LAST(earlier->steps).local_step < later->steps.at[0].local_step;
    /* A container gives each restart the same host name and process id. */
    int64_t sequence = counts_on ? 0 : last_sequence(scratch, later);
    bool repeats_collectives = sequence && sequence <= last_sequence(scratch, earlier);
    return !ssc_is_same_process(earlier, later) || repeats_collectives ||
           (silence_ns > LONG_SILENCE_NS && !counts_on) ||
           !ssc_str_equal(session_of(earlier), session_of(later));
}

/* Returns the place of the cut. */
static size_t cut_between(const history *all, size_t earlier, size_t later)
{
    size_t cut = later;
    for (size_t i = later; i > earlier; i--)
        cut = all->silence_ns[i] > all->silence_ns[cut] ? i : cut;
    all->opens_run[cut] = true;
    return cut;
}

/* Each has one group, which is so the job's, and yet their devices never end together in it. */
static bool never_meet(ssc_arena *arena, const ssc_digest *a, const ssc_digest *b)
{
    enum { FEWEST_CALLS = 3 };
    if (!a->has_device_work || a->endpoints.count != 1 || b->endpoints.count != 1)
        return false;
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_party ours = {a, .comms = ssc_unpack_comms(scratch, a)};
    ssc_party theirs = {b, .comms = ssc_unpack_comms(scratch, b)};
    ssc_party_pair pair = {&ours, &theirs, .step_ns = ssc_step_duration_ns(a->steps.at)};
    bool are_apart =
        ours.comms.count >= FEWEST_CALLS && ssc_op_synchronises(ours.comms.at[0].info.op) &&
        ssc_misfit(scratch, &pair, false) > log(SSC_LEAST_TOLERANCE_NS) + SSC_FEW_PAIRS_MISFIT / 2;
    ssc_arena_free(scratch);
    return are_apart;
}

/* Of a long silence between two different ranks. */
static bool is_no_clocks_error(ssc_arena *scratch, const ssc_digest *earlier,
                               const ssc_digest *later, bool is_known_host)
{
    int64_t size = earlier->who.world_size, later_size = later->who.world_size;
    bool sizes_differ = size != later_size && ssc_min(size, later_size) > 0;
    return has_date(ssc_first_mark_ns(earlier)) == has_date(ssc_first_mark_ns(later)) &&
           (is_known_host || sizes_differ || never_meet(scratch, earlier, later));
}

static void find_cuts(ssc_arena *scratch, const history *all)
{
    ssc_names hosts = {.arena = scratch}, places = {.arena = scratch};
    size_t *latest = SSC_NEW(scratch, size_t, all->by_start->count), run_start = 0;
    int64_t reached_ns = INT64_MIN;
    for (size_t i = 0; i < all->by_start->count; i++) {
        const ssc_digest *digest = all->by_start->at[i];
        const ssc_identity *who = &digest->who;
        ssc_interval time = ssc_recorded_time(digest);
        all->silence_ns[i] = i ? time.start_ns - reached_ns : 0;
        reached_ns = ssc_max(reached_ns, time.end_ns);
        int64_t rank = ssc_known_or(who->rank, ssc_rank_in_name(digest->source));
        size_t host_count = hosts.entries.count;
        ssc_name host = ssc_intern(&hosts, ssc_str_of(who->host ? who->host : ""));
        bool is_known_host = who->host && host < host_count;
        size_t known_count = places.entries.count;
        uint32_t place = rank != SSC_UNKNOWN ? SSC_INTERN_TUPLE(&places, rank)
                                             : SSC_INTERN_TUPLE(&places, host, who->device_index);
        bool is_resumed = place < known_count && latest[place] >= run_start;
        if (is_resumed && conflict(scratch, all->by_start->at[latest[place]], digest))
            run_start = cut_between(all, latest[place], i);
        else if (all->silence_ns[i] > LONG_SILENCE_NS && !is_resumed &&
                 (rank == SSC_UNKNOWN ||
                  is_no_clocks_error(scratch, all->by_start->at[i - 1], digest, is_known_host)))
            run_start = cut_between(all, i - 1, i);
        latest[place] = i;
    }
}

/* ---- Saying which there are ---- */

static const char *say_date(ssc_arena *arena, int64_t time_ns)
{
    time_t seconds = time_ns / SSC_SECOND;
    struct tm parts;
    char text[40] = "";
    if (has_date(time_ns) && gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC, ", &parts);
    return ssc_keep(arena, text);
}

static const char *say_run(const ssc_job *job, const ssc_digests *run)
{
    ssc_arena *arena = job->arena;
    const ssc_digest *first = run->at[0];
    return ssc_format(arena, "%s%s%s%s%s", say_date(arena, ssc_first_mark_ns(first)),
                      first->who.host ? first->who.host : "", first->who.host ? ", " : "",
                      ssc_say_source(job, first),
                      run->count > 1 ? ssc_format(arena, " and %zu more", run->count - 1) : "");
}

static ssc_status refuse(ssc_job *job, const ssc_digests *runs, size_t count, ssc_error *error)
{
    ssc_text list = {.arena = job->arena};
    for (size_t i = count > MOST_LISTED ? count - MOST_LISTED : 0; i < count; i++)
        ssc_text_add_item(&list, "; ", "run %zu (%s)", i + 1, say_run(job, &runs[i]));
    const char *held =
        ssc_say_count(job->arena, (int64_t)count, count > 1 ? "different run" : "run");
    if (job->settings->run)
        return ssc_fail(error, SSC_EUSAGE, "--run %" PRId64 ": the profiles are of %s: %s",
                        job->settings->run, held, ssc_text_string(&list));
    return ssc_fail(error, SSC_EINPUT,
                    "the profiles are of %s. Choose one with --run latest or --run N: %s", held,
                    ssc_text_string(&list));
}

ssc_status ssc_choose_run(ssc_job *job, ssc_digests *by_start, ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    size_t digest_count = by_start->count, count = 0;
    history all = {by_start, SSC_NEW(scratch, int64_t, digest_count),
                   SSC_NEW(scratch, bool, digest_count)};
    find_cuts(scratch, &all);
    ssc_digests *runs = SSC_NEW(scratch, ssc_digests, digest_count);
    for (size_t i = 0; i < digest_count; i++) {
        count += i == 0 || all.opens_run[i];
        *SSC_PUSH(job->arena, runs[count - 1]) = by_start->at[i];
    }
    int64_t wanted = job->settings->run == SSC_LATEST_RUN ? (int64_t)count : job->settings->run;
    if (wanted > (int64_t)count || (wanted == 0 && count > 1))
        return refuse(job, runs, count, error);
    if (count > 1) {
        ssc_forget_others(job, by_start, &runs[wanted - 1]);
        ssc_note(&job->notes, "run_chosen", 1, "this is run %" PRId64 " of %zu: %s", wanted, count,
                 say_run(job, &runs[wanted - 1]));
        *by_start = runs[wanted - 1];
    }
    ssc_arena_free(scratch);
    return SSC_OK;
}
