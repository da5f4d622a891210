/* Whether the GPUs are loaded alike, going by their histograms of use. */
#include "analysis/system/system.h"

enum { BIN_COUNT = 50, BIN_PERCENT = 2, MOST_FULLY_LISTED = 64, MOST_PEERS = 512 };

static const ssc_system_rule rule = {
    SSC_LOAD_BALANCING, "has a different load from other GPUs",
    "GPUs have a different load from the others",
    "Check that each GPU gets the same share of the work. In a pipeline they differ by design."};

typedef struct gpu gpu;
struct gpu {
    const char *name;
    size_t sample_count;
    bool is_judged;
    double mean, shares[BIN_COUNT];

    size_t unlike_count;
    const gpu *farthest; /* or NULL */
    double distance;     /* to that one */
};
typedef SSC_VEC(gpu) gpus;
typedef SSC_VEC(const gpu *) peer_list;

static gpu describe_gpu(ssc_system *system, const ssc_load_series *use)
{
    gpu described = {.name = ssc_say_device(system, use),
                     .sample_count = use->sample_count,
                     .is_judged = ssc_outlasts_patience(system, use->sample_count)};
    SSC_EACH(piece, *use) {
        SSC_EACH(sample, piece->samples) {
            described.shares[(int)fmax(0, fmin(sample->value / BIN_PERCENT, BIN_COUNT - 1))]++;
            described.mean += sample->value;
        }
    }
    described.mean /= (double)use->sample_count;
    for (int bin = 0; bin < BIN_COUNT; bin++)
        described.shares[bin] /= (double)use->sample_count;
    return described;
}

/* One bin's term of the Kullback-Leibler divergence from the mean of both. */
static double divergence(double own, double other)
{
    return own > 0 ? own * log(2 * own / (own + other)) : 0;
}

static double jensen_shannon_distance(const gpu *a, const gpu *b)
{
    double sum = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++)
        sum +=
            divergence(a->shares[bin], b->shares[bin]) + divergence(b->shares[bin], a->shares[bin]);
    return sqrt(fmax(0, sum / 2));
}

/* Those that each GPU is compared with: all that are judged, or an even sample of very many. */
static peer_list choose_peers(ssc_system *system, const gpus *all)
{
    peer_list peers = {0};
    SSC_EACH(each, *all)
        if (each->is_judged)
            *SSC_PUSH(system->scratch, peers) = each;
    size_t count = peers.count;
    if (count <= MOST_PEERS)
        return peers;
    /* One from each stretch, at a place that moves on, so that no index within a node is favoured.
     */
    size_t stretch = count / MOST_PEERS;
    for (size_t i = 0; i < MOST_PEERS; i++)
        peers.at[i] = peers.at[i * count / MOST_PEERS + i % stretch];
    peers.count = MOST_PEERS;
    ssc_note(&system->analysis->job->notes, "load_peers_sampled", 1,
             "the load of each of %zu GPUs was compared with that of %d, which is the limit", count,
             MOST_PEERS);
    return peers;
}

static void note_distance(gpu *own, const gpu *other, double distance, double threshold)
{
    own->unlike_count += distance > threshold;
    if (!own->farthest || distance > own->distance) {
        own->farthest = other;
        own->distance = distance;
    }
}

static void compare_pairs(ssc_system *system, gpus *all, const peer_list *peers, double threshold)
{
    bool lists_all = all->count <= MOST_FULLY_LISTED;
    SSC_EACH(a, *all) {
        for (size_t i = 0; a->is_judged && i < peers->count; i++) {
            const gpu *b = peers->at[i];
            if (b == a)
                continue;
            double distance = jensen_shannon_distance(a, b);
            note_distance(a, b, distance, threshold);
            if (lists_all && b > a)
                SSC_ADD(system->analysis->tables, load_distances, .gpu = a->name, .other = b->name,
                        .distance = distance);
        }
        if (!lists_all && a->farthest)
            SSC_ADD(system->analysis->tables, load_distances, .gpu = a->name,
                    .other = a->farthest->name, .distance = a->distance);
    }
}

/* Of two that differ, the odd one differs from more others, or else is the less busy. */
static bool is_odder(const gpu *own, const gpu *other)
{
    int order = SSC_COMPARE(own->unlike_count, other->unlike_count);
    return order ? order > 0 : own->mean <= other->mean;
}

/* The distances are computed again, since keeping them would take memory for every pair. */
static bool is_odd(const gpu *own, const peer_list *peers, double threshold)
{
    if (own->unlike_count == 0)
        return false;
    SSC_EACH(other, *peers)
        if (is_odder(own, *other) && jensen_shannon_distance(own, *other) > threshold)
            return true;
    return false;
}

static const char *describe_difference(ssc_arena *arena, const gpu *own)
{
    return ssc_format(arena,
                      "It differs from %s. It is %s busy on average and %s is %s, at a distance of "
                      "%.2f.",
                      ssc_say_count(arena, (int64_t)own->unlike_count, "GPU"),
                      ssc_say_share(arena, own->mean / 100), own->farthest->name,
                      ssc_say_share(arena, own->farthest->mean / 100), own->distance);
}

void ssc_judge_load_balance(ssc_system *system)
{
    gpus all = {0};
    SSC_EACH(series, system->facts->series)
        if (series->gauge->measure == SSC_MEASURE_GPU)
            *SSC_PUSH(system->scratch, all) = describe_gpu(system, series);
    if (all.count < 2)
        return;
    double threshold = system->analysis->thresholds->load_balancing;
    peer_list peers = choose_peers(system, &all);
    compare_pairs(system, &all, &peers, threshold);
    ssc_rule_verdicts verdicts = {0};
    SSC_EACH(each, all) {
        ssc_rule_verdict *verdict =
            ssc_add_verdict(system, &verdicts, each->name, each->sample_count, threshold);
        verdict->value = each->farthest ? each->distance : NAN;
        if (is_odd(each, &peers, threshold))
            verdict->evidence = describe_difference(system->analysis->arena, each);
    }
    ssc_report_verdicts(system, &rule, &verdicts);
}
