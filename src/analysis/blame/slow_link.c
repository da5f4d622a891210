/* Finds groups whose transfers, once every member has arrived, take longer than the same transfers
 * in like groups. With no like group there is nothing to compare, and nothing is claimed.
 *
 * Transfers are sorted into kinds that should take equally long. Each channel's are compared with
 * the usual time of their kind, and the excesses add up to its verdict. A channel is slow if that
 * passes the threshold and the noise, and is a noticeable share of the step. */
#include "analysis/replay/scenario.h"

#include <inttypes.h>

/* The excess must be this share of the step. On a host, transfers vie with compute for cores. */
#define LEAST_STEP_SHARE 0.01
#define LEAST_STEP_SHARE_ON_HOST 0.06
/* Among devices on named hosts, a link that takes this many times as long is broken at less cost.
 */
#define BROKEN_FACTOR 1.75
#define LEAST_STEP_SHARE_IF_BROKEN 0.002
/* Taken to be so where the profile names no hosts. */
#define USUAL_RANKS_PER_HOST 8
/* From this size on time grows with size, so that nearby sizes can be compared. */
#define LARGE_BYTES (1 << 20)

/* One channel's transfers of one kind. */
typedef struct {
    uint32_t kind, channel;
    ssc_sample times_ns; /* scaled to the kind's size */
    double median_ns, error_ns;
} series;
typedef SSC_VEC(series) series_list;

/* A channel against its likes, for one step. */
typedef struct {
    double excess_ns, usual_ns, variance;
} verdict;

static int64_t count_hosts(const ssc_job *job, ssc_arena *scratch, const ssc_channel *channel)
{
    ssc_names hosts = {.arena = scratch};
    SSC_EACH(participant, channel->participants) {
        const ssc_rank *rank = &job->ranks.at[participant->rank];
        const char *host = rank->digest->who.host;
        ssc_intern(&hosts, ssc_str_of(host ? host
                                           : ssc_format(scratch, "%" PRId64,
                                                        rank->rank / USUAL_RANKS_PER_HOST)));
    }
    return (int64_t)hosts.entries.count;
}

static int64_t nominal_bytes(int64_t size_bytes)
{
    return size_bytes < LARGE_BYTES ? size_bytes
                                    : (int64_t)exp2(floor(2 * log2((double)size_bytes)) / 2 - 0.01);
}

/* Links within a host and between hosts differ by design, so only groups that span alike compare.
 */
static void add_channel(const ssc_job *job, ssc_arena *scratch, uint32_t index, ssc_names *kinds,
                        series_list *all)
{
    const ssc_channel *channel = &job->channels.at[index];
    const ssc_group *group = &job->groups.at[channel->group];
    if (!group->info.name || channel->chain_stride ||
        (!ssc_is_between_two(channel) && channel->participants.count != group->info.members.size))
        return;
    ssc_map places = {.arena = ssc_arena_child(scratch)};
    int64_t hosts = count_hosts(job, places.arena, channel);
    ssc_party first = ssc_party_of(places.arena, job, channel->participants.at);
    SSC_EACH(comm, first.comms) {
        int64_t size_bytes = comm->info.size_bytes, nominal = nominal_bytes(size_bytes);
        if (comm->transfer_ns == SSC_UNKNOWN ||
            !ssc_is_in_usual_step(&job->ranks.at[channel->participants.at[0].rank], comm))
            continue;
        int64_t stage = size_bytes == SSC_UNKNOWN
                            ? ssc_stage_of(&job->ranks.at[channel->participants.at[0].rank])
                            : 0;
        uint32_t kind = SSC_INTERN_TUPLE(kinds, group->axis, (int64_t)channel->participants.count,
                                         hosts, comm->info.op, nominal, stage);
        uint32_t *place = ssc_map_at(&places, kind);
        if (*place == SSC_NONE) {
            *place = (uint32_t)all->count;
            *SSC_PUSH(scratch, *all) = (series){.kind = kind, .channel = index};
        }
        double scale = size_bytes >= LARGE_BYTES ? (double)nominal / (double)size_bytes : 1;
        ssc_sample_add(scratch, &all->at[*place].times_ns, (double)comm->transfer_ns * scale);
    }
    ssc_arena_free(places.arena);
}

static int compare_series(const void *a, const void *b)
{
    const series *x = a, *y = b;
    int order = SSC_COMPARE(x->kind, y->kind);
    order = order ? order : SSC_COMPARE(x->median_ns, y->median_ns);
    return order ? order : SSC_COMPARE(x->channel, y->channel);
}

static verdict *judge_channels(const ssc_analysis *analysis, ssc_arena *scratch)
{
    const ssc_job *job = analysis->job;
    ssc_names kinds = {.arena = scratch};
    series_list all = {0};
    for (uint32_t i = 0; i < job->channels.count; i++)
        add_channel(job, scratch, i, &kinds, &all);
    SSC_EACH(each, all) {
        each->median_ns = ssc_median(&each->times_ns);
        each->error_ns =
            1.25 * ssc_robust_deviation(&each->times_ns) / sqrt((double)each->times_ns.count);
    }
    SSC_SORT(all, compare_series);

    verdict *verdicts = SSC_NEW(scratch, verdict, job->channels.count);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.at[end].kind == all.at[first].kind)
            end++;
        const series *usual = &all.at[first + (end - first - 1) / 2];
        for (const series *each = all.at + first; each < all.at + end && end - first > 1; each++) {
            uint32_t rank = job->channels.at[each->channel].participants.at[0].rank;
            double calls =
                (double)each->times_ns.count / (double)job->ranks.at[rank].usual_step_count;
            verdict *channel = &verdicts[each->channel];
            /* Transfers that take no time were not timed, and are no yardstick. */
            if (each->times_ns.count < 3 || usual->median_ns <= 0)
                continue;
            channel->excess_ns += calls * (each->median_ns - usual->median_ns);
            channel->usual_ns += calls * usual->median_ns;
            channel->variance += calls * calls * (pow(each->error_ns, 2) + pow(usual->error_ns, 2));
        }
    }
    return verdicts;
}

/* A slow transfer under compute costs nothing. */
static double exposed_ns(const ssc_job *job, const ssc_channel *channel)
{
    double most_ns = 0;
    SSC_EACH(participant, channel->participants) {
        const ssc_rank *rank = &job->ranks.at[participant->rank];
        double sum_ns = 0;
        ssc_arena *scratch = ssc_arena_child(job->arena);
        ssc_party party = ssc_party_of(scratch, job, participant);
        SSC_EACH(comm, party.comms)
            if (ssc_is_in_usual_step(rank, comm))
                sum_ns += (double)ssc_min(comm->exposed_ns, ssc_known_or(comm->transfer_ns, 0));
        ssc_arena_free(scratch);
        most_ns = fmax(most_ns, sum_ns / (double)rank->usual_step_count);
    }
    return most_ns;
}

static bool stands_out(const ssc_analysis *analysis, const verdict *channel)
{
    return channel->excess_ns > analysis->thresholds->slow_link * channel->usual_ns &&
           channel->excess_ns > analysis->thresholds->noise * sqrt(channel->variance);
}

static bool is_slow(const ssc_analysis *analysis, const verdict *channel)
{
    bool is_broken =
        analysis->job->names_host && channel->excess_ns > (BROKEN_FACTOR - 1) * channel->usual_ns;
    double step_share = !analysis->job->has_device_work ? LEAST_STEP_SHARE_ON_HOST
                        : is_broken                     ? LEAST_STEP_SHARE_IF_BROKEN
                                                        : LEAST_STEP_SHARE;
    return stands_out(analysis, channel) &&
           channel->excess_ns > step_share * analysis->mean.duration_ns;
}

static const char *say_channel(const ssc_analysis *analysis, const ssc_channel *channel)
{
    const ssc_group *group = &analysis->job->groups.at[channel->group];
    ssc_numbers ranks = {0};
    SSC_EACH(participant, channel->participants)
        *SSC_PUSH(analysis->arena, ranks) = analysis->job->ranks.at[participant->rank].rank;
    return ssc_format(analysis->arena, "%s%sgroup %s (%s)",
                      group->axis ? ssc_axis_titles[group->axis] : "", group->axis ? " " : "",
                      group->info.name, ssc_say_list(analysis->arena, "rank", &ranks));
}

/* The one rank that is in all the slow channels, if there is just one: then its own link is at
 * fault.
 */
static int64_t common_rank(const ssc_job *job, ssc_arena *scratch, const ssc_indices *slow)
{
    size_t *channels_of = SSC_NEW(scratch, size_t, job->ranks.count), found = 0;
    int64_t rank = SSC_UNKNOWN;
    SSC_EACH(channel, *slow) {
        SSC_EACH(participant, job->channels.at[*channel].participants) {
            if (++channels_of[participant->rank] == slow->count) {
                rank = job->ranks.at[participant->rank].rank;
                found++;
            }
        }
    }
    return found == 1 ? rank : SSC_UNKNOWN;
}

/* Mending a link also helps the channels that cost too little to be told of. */
static const double *find_channel_factors(const ssc_analysis *analysis, const verdict *verdicts)
{
    double *factors = SSC_NEW(analysis->arena, double, analysis->job->channels.count);
    for (size_t i = 0; i < analysis->job->channels.count; i++) {
        const verdict *channel = &verdicts[i];
        factors[i] = stands_out(analysis, channel)
                         ? channel->usual_ns / (channel->usual_ns + channel->excess_ns)
                         : 1;
    }
    return factors;
}

typedef struct {
    const char *where; /* the worst is */
    double factor;     /* by which it takes longer */
    size_t count;
    const double *mended_factors; /* for each channel's transfers */
} slow_links;

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    scenario->channel_factors = ((const slow_links *)finding->figures)->mended_factors;
    return "the slow transfers as fast as in comparable groups";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const slow_links *seen = finding->figures;
    finding->message = ssc_format(arena, "Transfers %s %s are slow, which costs %s.",
                                  finding->rank != SSC_UNKNOWN ? "over" : "in", finding->subject,
                                  ssc_say_cost(analysis, finding->cost_ns));
    finding->evidence = ssc_format(
        arena,
        "Once every member has arrived, the transfers of %s take %.1f times as long as the same "
        "ones in comparable groups.%s",
        seen->where, seen->factor,
        seen->count > 1
            ? ssc_format(arena, " In all, %zu groups or directions are slow.", seen->count)
            : "");
    finding->advice =
        "Run nccl-tests on those ranks. Check their NICs, cables and switch ports, and that "
        "they use the same transport as the others (NCCL_DEBUG=INFO).";
}

static void report(ssc_analysis *analysis, ssc_arena *scratch, const verdict *verdicts,
                   const ssc_indices *slow)
{
    const ssc_job *job = analysis->job;
    double by_axis_ns[SSC_AXIS_COUNT] = {0}, cost_ns = 0;
    uint32_t worst = slow->at[0];
    SSC_EACH(channel, *slow) {
        double *axis_ns = &by_axis_ns[job->groups.at[job->channels.at[*channel].group].axis];
        *axis_ns = fmax(*axis_ns, fmin(verdicts[*channel].excess_ns,
                                       exposed_ns(job, &job->channels.at[*channel])));
        worst = verdicts[*channel].excess_ns > verdicts[worst].excess_ns ? *channel : worst;
    }
    for (int axis = 0; axis < SSC_AXIS_COUNT; axis++)
        cost_ns += by_axis_ns[axis];

    ssc_arena *arena = analysis->arena;
    const verdict *its = &verdicts[worst];
    slow_links seen = {say_channel(analysis, &job->channels.at[worst]),
                       1 + its->excess_ns / its->usual_ns, slow->count,
                       find_channel_factors(analysis, verdicts)};
    int64_t rank = common_rank(job, scratch, slow);
    SSC_ADD_FINDING(analysis, SSC_SLOW_LINK, cost_ns, .rank = rank,
                    .subject = rank != SSC_UNKNOWN
                                   ? ssc_format(arena, "the link of rank %" PRId64, rank)
                                   : seen.where,
                    .cause = "link", .figures = SSC_KEEP(arena, seen), .may_be_masked = true,
                    .undo = undo, .word = word);
}

void ssc_find_slow_links(ssc_analysis *analysis)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    const verdict *verdicts = judge_channels(analysis, scratch);
    ssc_indices slow = {0};
    for (uint32_t i = 0; i < analysis->job->channels.count; i++)
        if (is_slow(analysis, &verdicts[i]))
            *SSC_PUSH(scratch, slow) = i;
    if (slow.count)
        report(analysis, scratch, verdicts, &slow);
    ssc_arena_free(scratch);
}
