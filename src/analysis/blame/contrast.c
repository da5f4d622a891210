/* Why a rank is slower than its peers: it has more work, it runs code that they do not, or the same
 * work takes it longer. Shapes, counts of operations and the sizes of all-to-alls show the first.
 * Call paths, set against those of the median peer, show where the extra time is spent. */
#include "analysis/blame/peers.h"
#include "analysis/code/code.h"

/* Sizes that differ by less are equal, for the purpose. */
#define LEAST_SIZE_SHARE 0.03
/* Sizes explain times that follow them this closely. */
#define LEAST_CORRELATION 0.5

/* ---- One rank ---- */

typedef struct {
    double excess_ns;
    uint32_t rank;
} candidate;

/* NULL if there is none. */
static const ssc_rank *median_peer(const ssc_analysis *analysis, ssc_arena *scratch,
                                   const ssc_culprit *culprit)
{
    const ssc_peers *peers = analysis->peers;
    SSC_VEC(candidate) all = {0};
    ssc_sample sample = {0};
    SSC_EACH(rank, ssc_peer_group_of(peers, culprit->rank)->ranks) {
        double excess_ns = ssc_mean(ssc_known_values(
            scratch, &sample, ssc_excess_of(peers, culprit->cause, *rank), peers->steps.count));
        if (*rank != culprit->rank && !isnan(excess_ns))
            *SSC_PUSH(scratch, all) = (candidate){excess_ns, *rank};
    }
    SSC_SORT(all, ssc_compare_double);
    return all.count ? &analysis->job->ranks.at[all.at[(all.count - 1) / 2].rank] : NULL;
}

typedef struct {
    double compute_ns, matrix_elements, operations, token_bytes;
} workload;

static workload weigh(const ssc_job *job, const ssc_rank *rank, const ssc_rank *other,
                      const ssc_numbers *steps)
{
    workload sum = {0};
    SSC_EACH(aligned, *steps) {
        const ssc_step *step = ssc_aligned_step(rank, (size_t)*aligned);
        if (!step->is_usual || !ssc_aligned_step(other, (size_t)*aligned)->is_usual)
            continue;
        sum.compute_ns += (double)step->compute_ns;
        sum.matrix_elements += step->matrix_elements;
        sum.operations += step->work_count;
    }
    SSC_EACH_COMM(comm, job->arena, job, rank)
        if (comm->info.op == SSC_OP_ALL_TO_ALL && ssc_is_in_usual_step(rank, comm))
            sum.token_bytes += ssc_number(comm->info.size_bytes) / (double)rank->usual_step_count;
    return sum;
}

static void compare_work(ssc_contrast *contrast, workload own, workload peer)
{
    double least = 1 + fmax(LEAST_SIZE_SHARE, (own.compute_ns / peer.compute_ns - 1) / 2);
    const struct {
        double ratio;
        const char *what;
    } measures[] = {{own.token_bytes / peer.token_bytes, "the data in its all-to-alls"},
                    {own.matrix_elements / peer.matrix_elements, "the elements in its matmuls"},
                    {own.operations / peer.operations, "the operations"}};
    contrast->has_same_shapes = fabs(measures[1].ratio - 1) < LEAST_SIZE_SHARE;
    for (size_t i = SSC_COUNT(measures); i-- > 0;) {
        if (isfinite(measures[i].ratio) && measures[i].ratio > least) {
            contrast->work_ratio = measures[i].ratio;
            contrast->more_of = measures[i].what;
        }
    }
}

/* For each slot of `from`, that of the same frame in `to`, or else of the nearest one around it. */
static const size_t *match_frames(ssc_arena *scratch, const ssc_frame_list *from,
                                  const ssc_frame_list *to)
{
    ssc_names names = {.arena = scratch};
    ssc_map slot_of_key = {.arena = scratch};
    for (size_t i = 0; i < to->count; i++)
        *ssc_map_at(&slot_of_key, (int64_t)(ssc_slot_of(to->at[i].parent) << 32 |
                                            ssc_intern(&names, ssc_str_of(to->at[i].name)))) =
            (uint32_t)i + 1;
    size_t *slots = SSC_NEW(scratch, size_t, from->count + 1);
    for (size_t i = 0; i < from->count; i++) {
        size_t parent = slots[ssc_slot_of(from->at[i].parent)];
        uint32_t same =
            ssc_map_get(&slot_of_key,
                        (int64_t)(parent << 32 | ssc_intern(&names, ssc_str_of(from->at[i].name))));
        slots[i + 1] = same != SSC_NONE ? same : parent;
    }
    return slots;
}

typedef struct {
    ssc_code code;
    int64_t step_count;
} summed_code;

static summed_code summed_code_of(ssc_arena *scratch, const ssc_rank *rank)
{
    return (summed_code){ssc_unpack_code(scratch, rank->digest), rank->digest->summed_step_count};
}

/* Adds the time of a usual step, times `sign`. */
static void add_times(double *times_ns, const summed_code *sums, const size_t *slots, ssc_own own,
                      double sign)
{
    double share = sign / (double)sums->step_count;
    SSC_EACH(work, sums->code.work)
        if (own == SSC_OWN_COMPUTE && work->class != SSC_CLASS_COMMUNICATION)
            times_ns[slots[ssc_slot_of(work->path)]] += share * (double)work->usual_ns;
    SSC_EACH(idle, sums->code.idle)
        if (own == SSC_OWN_HOST && idle->kind != SSC_GAP_INPUT)
            times_ns[slots[ssc_slot_of(idle->path)]] += share * (double)idle->usual_ns;
}

static void compare_paths(ssc_contrast *contrast, ssc_arena *scratch, const summed_code *own,
                          const summed_code *peer, const ssc_culprit *culprit)
{
    const ssc_frame_list *frames = &own->code.frames;
    const size_t *peers_slots = match_frames(scratch, &peer->code.frames, frames);
    double *excess_ns = ssc_new_slots(scratch, frames), *base_ns = ssc_new_slots(scratch, frames);
    add_times(excess_ns, own, match_frames(scratch, frames, frames), culprit->cause, 1);
    add_times(excess_ns, peer, peers_slots, culprit->cause, -1);
    add_times(base_ns, peer, peers_slots, SSC_OWN_COMPUTE, 1);
    ssc_place_cost place = ssc_main_place(scratch, frames, excess_ns, base_ns);
    if (place.frame == SSC_NONE || place.ns < culprit->excess_ns / 2)
        return;
    contrast->place = place;
    contrast->is_own_code =
        ssc_sum_upwards(scratch, frames, base_ns)[ssc_slot_of(place.frame)] == 0 &&
        frames->at[place.frame].kind != SSC_FRAME_OPERATOR;
}

ssc_contrast ssc_contrast_with_peers(const ssc_analysis *analysis, const ssc_culprit *culprit)
{
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    const ssc_rank *own = &analysis->job->ranks.at[culprit->rank],
                   *peer = median_peer(analysis, scratch, culprit);
    ssc_contrast contrast = {.place = SSC_NO_PLACE};
    summed_code ours = summed_code_of(scratch, own);
    summed_code theirs = peer ? summed_code_of(scratch, peer) : (summed_code){0};
    if (culprit->cause == SSC_OWN_INPUT)
        contrast.place = ssc_find_loading_code(scratch, &ours.code);
    else if (ours.step_count && theirs.step_count && theirs.code.frames.count)
        compare_paths(&contrast, scratch, &ours, &theirs, culprit);
    if (peer && culprit->cause == SSC_OWN_COMPUTE)
        compare_work(&contrast, weigh(analysis->job, own, peer, &culprit->steps),
                     weigh(analysis->job, peer, own, &culprit->steps));
    ssc_arena_free(scratch);
    return contrast;
}

/* ---- All ranks, step by step ---- */

static double size_of(const ssc_step *step)
{
    return !step->is_usual             ? NAN
           : step->matrix_elements > 0 ? step->matrix_elements
                                       : step->work_count;
}

static bool is_measured(const ssc_step *step)
{
    return size_of(step) > 0 && step->compute_ns > 0;
}

/* Sums of squares and products of how far ranks lie from their peers' mean, as shares of it. */
typedef struct {
    double count, sizes, times, products;
    bool lacks_shapes;
} deviations;

static void add_step(deviations *all, const ssc_job *job, const ssc_peer_group *group,
                     size_t aligned)
{
    double count = 0, size_sum = 0, time_sum_ns = 0;
    SSC_EACH(rank, group->ranks) {
        const ssc_step *step = ssc_aligned_step(&job->ranks.at[*rank], aligned);
        if (!is_measured(step))
            continue;
        all->lacks_shapes |= !(step->matrix_elements > 0);
        count++;
        size_sum += size_of(step);
        time_sum_ns += (double)step->compute_ns;
    }
    all->count += count;
    SSC_EACH(rank, group->ranks) {
        const ssc_step *step = ssc_aligned_step(&job->ranks.at[*rank], aligned);
        if (!is_measured(step))
            continue;
        double size = size_of(step) * count / size_sum - 1;
        double time = (double)step->compute_ns * count / time_sum_ns - 1;
        all->sizes += size * size;
        all->times += time * time;
        all->products += size * time;
    }
}

ssc_work_spread ssc_measure_work_spread(const ssc_analysis *analysis)
{
    deviations all = {0};
    SSC_EACH(group, analysis->peers->peer_groups)
        SSC_EACH(aligned, analysis->peers->steps)
            add_step(&all, analysis->job, group, (size_t)*aligned);
    double deviation = sqrt(all.sizes / all.count);
    return (ssc_work_spread){deviation, !all.lacks_shapes && all.count > 0,
                             deviation > LEAST_SIZE_SHARE / 2 &&
                                 all.products > LEAST_CORRELATION * sqrt(all.sizes * all.times)};
}

bool ssc_may_hide_work(const ssc_analysis *analysis, double excess_ns)
{
    return analysis->job->has_device_work &&
           ssc_class_ns(analysis, SSC_CLASS_ATTENTION) > excess_ns;
}
