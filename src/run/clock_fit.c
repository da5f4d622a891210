/* Estimates the offset between two clocks from operations that both ranks took part in.
 *
 * Members enter a collective at different times but leave it together, so two ranks' ends form the
 * same uneven beat. Pairing a few of one rank's ends with each of the other's gives the candidate
 * offsets. The right one lines the whole beat up to microseconds, while one that is off by whole
 * steps misses by as much as steps differ. */
#include "base/stats.h"
#include "run/lane.h"

enum {
    PROBES = 7,
    PROBES_IF_HALF_SHARED = 17,
    SAMPLES = 24,
    FEWEST_PAIRS = 3,
    MOST_PARTNERS_EACH_WAY = 2048
};

/* Ends are not stamped more finely than this. */
#define RESOLUTION_NS 1000.0
/* Misfits are logarithms: closer than this is a tie, and beyond that a clear win. */
#define TIE 0.7
#define CLEAR_WIN 1.0
/* The ends of a collective on a few GPUs agree to this; on anything, to this share of a step. */
#define TIGHT_NS 30000.0
#define LOOSE_SHARE 0.005

typedef struct {
    int64_t end_ns;
    const ssc_comm *comm;
} beat;
typedef SSC_VEC(beat) beats;

typedef struct {
    int64_t offset_ns;
    double misfit, typical_ns;
    size_t overlap;
} candidate;

typedef struct {
    ssc_arena *arena;
    beats a, b;
    bool is_half_shared; /* the other half of the first rank's beats have no partner */
    int64_t slack_ns;    /* how far outside the other's recording an end may lie and still count */
    size_t least_overlap;
    double best_misfit;
    SSC_VEC(candidate) candidates;
} search;

/* Members of a broadcast need not leave together, and those of an all-to-all less so than others.
 */
static beats beats_of(ssc_arena *arena, const ssc_party *party, bool only_synchronising)
{
    beats list = {0};
    bool is_in_order = true;
    SSC_RESERVE(arena, list, party->comms.count);
    SSC_EACH(comm, party->comms) {
        if (only_synchronising && !ssc_op_synchronises((*comm)->info.op))
            continue;
        is_in_order &= list.count == 0 || SSC_LAST(list).end_ns <= (*comm)->time.end_ns;
        *SSC_PUSH(arena, list) = (beat){(*comm)->time.end_ns, *comm};
    }
    if (!is_in_order)
        SSC_SORT(list, ssc_compare_int64);
    return list;
}

/* Without branches, since the search for offsets spends most of its time here. */
static size_t first_from(const beats *list, int64_t time_ns)
{
    size_t low = 0, count = list->count;
    for (; count > 1; count -= count / 2)
        low += list->at[low + count / 2 - 1].end_ns < time_ns ? count / 2 : 0;
    return low + (count && list->at[low].end_ns < time_ns);
}

/* The nearest end of an operation that could be `comm`, or NULL if none is close by. */
static const beat *nearest(const beats *list, int64_t time_ns, const ssc_comm *comm)
{
    enum { REACH = 2 };
    size_t at = first_from(list, time_ns);
    const beat *best = NULL;
    for (size_t i = at > REACH ? at - REACH : 0; i < at + REACH && i < list->count; i++) {
        const beat *each = &list->at[i];
        if ((!best || ssc_abs(each->end_ns - time_ns) < ssc_abs(best->end_ns - time_ns)) &&
            ssc_comms_agree(each->comm, comm))
            best = each;
    }
    return best;
}

/* The first rank's beats that fall within the second's recording. Returns how many. */
static size_t overlap_at(const search *hunt, int64_t offset_ns, size_t *first)
{
    *first = first_from(&hunt->a, hunt->b.at[0].end_ns - offset_ns - hunt->slack_ns);
    return first_from(&hunt->a, SSC_LAST(hunt->b).end_ns - offset_ns + hunt->slack_ns + 1) - *first;
}

/* Keeps the values that are surely of the shared half, and returns their sum. */
static double keep_closest(double *misses, size_t *count)
{
    ssc_sort(misses, *count, sizeof *misses, ssc_compare_double);
    *count = (2 * *count + 4) / 5;
    double sum = 0;
    for (size_t i = 0; i < *count; i++)
        sum += misses[i];
    return sum;
}

/* The mean of logarithms, which a minority of wild ends cannot spoil. */
static void consider(search *hunt, size_t probe, int64_t offset_ns)
{
    size_t first, overlap = overlap_at(hunt, offset_ns, &first), count = 0;
    if (overlap < hunt->least_overlap)
        return;
    double sum = 0, misses[SAMPLES];
    for (size_t k = 0; k < overlap && k < SAMPLES; k++) {
        /* Golden-ratio strides do not fall into step with the job's own period. */
        size_t i = first + (overlap <= SAMPLES
                                ? k
                                : (size_t)(fmod(0.3 + 0.618034 * (double)k, 1) * (double)overlap));
        if (i == probe)
            continue;
        int64_t due_ns = hunt->a.at[i].end_ns + offset_ns;
        const beat *other = nearest(&hunt->b, due_ns, hunt->a.at[i].comm);
        sum += misses[count] =
            log(RESOLUTION_NS + (double)(other ? ssc_abs(other->end_ns - due_ns) : SSC_SECOND));
        if (++count == 6 && sum / 6 > hunt->best_misfit + 4 && !hunt->is_half_shared)
            return;
    }
    if (hunt->is_half_shared)
        sum = keep_closest(misses, &count);
    /* A few ends may agree by luck. */
    double mean = sum / (double)count, misfit = mean + 3 / sqrt((double)count);
    if (misfit > hunt->best_misfit + CLEAR_WIN && ssc_abs(offset_ns) > SSC_SECOND)
        return;
    hunt->best_misfit = fmin(hunt->best_misfit, misfit);
    *SSC_PUSH(hunt->arena, hunt->candidates) = (candidate){offset_ns, misfit, exp(mean), overlap};
}

/* Pairs each probe with the beats around the one at the same time, or else the same place. */
static void try_partners(search *hunt, bool by_time, size_t reach)
{
    size_t wanted = hunt->is_half_shared ? PROBES_IF_HALF_SHARED : PROBES;
    size_t probes = hunt->a.count < wanted ? hunt->a.count : wanted;
    for (size_t p = 0; p < probes; p++) {
        size_t probe = (2 * p + 1) * hunt->a.count / (2 * probes);
        const beat *ours = &hunt->a.at[probe];
        size_t at = by_time ? first_from(&hunt->b, ours->end_ns) : probe;
        for (size_t j = at > reach ? at - reach : 0; j < at + reach && j < hunt->b.count; j++)
            if (ssc_comms_agree(ours->comm, hunt->b.at[j].comm))
                consider(hunt, probe, hunt->b.at[j].end_ns - ours->end_ns);
    }
}

/* The best candidate whose offset is within `reach_ns` of `center_ns`, or if !`inside` is not. */
static const candidate *best_of(const search *hunt, int64_t center_ns, int64_t reach_ns,
                                bool inside)
{
    const candidate *best = NULL;
    SSC_EACH(each, hunt->candidates)
        if ((ssc_abs(ssc_add_capped(each->offset_ns, -center_ns)) <= reach_ns) == inside &&
            (!best || each->misfit < best->misfit))
            best = each;
    return best;
}

/* Where the pattern repeats exactly, the recordings most likely cover the same operations. */
static const candidate *longest_of_tied(const search *hunt, const candidate *best)
{
    const candidate *longest = best;
    SSC_EACH(each, hunt->candidates)
        if (each->misfit <= best->misfit + TIE && each->overlap > longest->overlap)
            longest = each;
    return longest;
}

/* Ends that agree this well need no rival to be believed. */
static double tight_ns(const candidate *fit, int64_t step_ns)
{
    double limit_ns = fmin(TIGHT_NS, LOOSE_SHARE * (double)step_ns);
    return RESOLUTION_NS + (fit->overlap > FEWEST_PAIRS ? limit_ns : limit_ns / 4);
}

/* Clocks are usually about right, so it takes good evidence to say that one is off by steps. */
static const candidate *choose(const search *hunt, int64_t step_ns, double *margin)
{
    const candidate *best = best_of(hunt, 0, INT64_MAX, true);
    if (!best)
        return NULL;
    const candidate *rival = best_of(hunt, best->offset_ns, 8 * (int64_t)best->typical_ns, false);
    const candidate *as_recorded = best_of(hunt, 0, step_ns / 20, true);
    *margin = rival ? rival->misfit - best->misfit : INFINITY;
    bool is_convincing = best->typical_ns <= tight_ns(best, step_ns) ||
                         (best->overlap > FEWEST_PAIRS && rival && *margin >= CLEAR_WIN &&
                          best->typical_ns <= LOOSE_SHARE * (double)step_ns);
    if (as_recorded && (!is_convincing || as_recorded->misfit <= best->misfit + TIE))
        return as_recorded;
    if (!is_convincing)
        return ssc_abs(best->offset_ns) < step_ns / 2 ? best : NULL;
    return *margin <= TIE ? longest_of_tied(hunt, best) : best;
}

/* ---- From pairs to an offset and its error ---- */

typedef struct {
    int64_t transfer_ns, difference_ns;
} anchor;
typedef SSC_VEC(anchor) anchors;

static void add_anchor(ssc_arena *arena, anchors *list, const ssc_comm *a, const ssc_comm *b)
{
    *SSC_PUSH(arena, *list) = (anchor){ssc_min(ssc_length_ns(a->time), ssc_length_ns(b->time)),
                                       b->time.end_ns - a->time.end_ns};
}

/* How far each anchor within `reach_ns` of `center_ns` lies above it. */
static ssc_sample misses_ns(ssc_arena *arena, const anchors *list, int64_t center_ns,
                            double reach_ns)
{
    ssc_sample misses = {0};
    SSC_RESERVE(arena, misses, list->count);
    SSC_EACH(each, *list) {
        double miss_ns = (double)ssc_add_capped(each->difference_ns, -center_ns);
        if (fabs(miss_ns) <= reach_ns)
            ssc_sample_add(arena, &misses, miss_ns);
    }
    return misses;
}

/* A quantile of their sizes, but no finer than ends are stamped. Overwrites the sample. */
static double spread_ns(ssc_sample misses, double q)
{
    SSC_EACH(miss_ns, misses)
        *miss_ns = fabs(*miss_ns);
    return RESOLUTION_NS + ssc_quantile(&misses, q);
}

/* The median of the differences that cluster around a first guess. */
static ssc_fit refine(ssc_arena *arena, anchors *list, int64_t guess_ns)
{
    enum { PLENTY = 32 };
    /* The shorter a transfer, the closer its ends. */
    SSC_SORT(*list, ssc_compare_int64);
    if (list->count >= PLENTY)
        list->count /= 2;
    double reach_ns = 0;
    for (int round = 0; round < 3; round++) {
        reach_ns = 8 * spread_ns(misses_ns(arena, list, guess_ns, INFINITY), 0.4);
        ssc_sample near = misses_ns(arena, list, guess_ns, reach_ns);
        double shift_ns = near.count ? ssc_median(&near) : 0;
        guess_ns = ssc_add_capped(guess_ns, (int64_t)fmax(-1e18, fmin(shift_ns, 1e18)));
    }
    double error_ns = spread_ns(misses_ns(arena, list, guess_ns, reach_ns), 0.9);
    /* A few values understate their spread, and one or two show none. */
    error_ns *= 1 + 4.0 / (double)list->count;
    if (list->count < FEWEST_PAIRS)
        error_ns += (double)list->at[0].transfer_ns;
    return (ssc_fit){.is_found = true,
                     .is_clear = true,
                     .offset_ns = guess_ns,
                     .error_ns = (int64_t)fmin(error_ns, 1e15),
                     .misfit = log(error_ns)};
}

static ssc_fit fit_by_sequence(ssc_arena *arena, const ssc_party *a, const ssc_party *b)
{
    const uint32_t *partners = ssc_pair_by_sequence(arena, a, b);
    anchors list = {0};
    SSC_VEC(int64_t) differences = {0};
    for (size_t i = 0; partners && i < a->comms.count; i++) {
        if (partners[i] != SSC_NONE && ssc_op_synchronises(a->comms.at[i]->info.op)) {
            add_anchor(arena, &list, a->comms.at[i], b->comms.at[partners[i]]);
            *SSC_PUSH(arena, differences) = SSC_LAST(list).difference_ns;
        }
    }
    if (list.count == 0)
        return (ssc_fit){0};
    SSC_SORT(differences, ssc_compare_int64);
    return refine(arena, &list, differences.at[differences.count / 2]);
}

static void look_for_candidates(search *hunt, int64_t step_ns)
{
    size_t shorter = hunt->a.count < hunt->b.count ? hunt->a.count : hunt->b.count;
    hunt->least_overlap = shorter / 8 > FEWEST_PAIRS ? shorter / 8 : FEWEST_PAIRS;
    hunt->slack_ns = (SSC_LAST(hunt->b).end_ns - hunt->b.at[0].end_ns) / (int64_t)hunt->b.count / 4;
    try_partners(hunt, true, 2);
    const candidate *as_recorded = best_of(hunt, 0, step_ns / 20, true);
    if (as_recorded && as_recorded->typical_ns <= 10 * RESOLUTION_NS &&
        2 * as_recorded->overlap > shorter)
        return;
    /* The likeliest first, so that the many others can be dismissed early. */
    try_partners(hunt, false, 1);
    try_partners(hunt, false, MOST_PARTNERS_EACH_WAY);
}

static ssc_fit fit_by_pattern(ssc_arena *arena, const ssc_party *a, const ssc_party *b,
                              int64_t step_ns)
{
    search hunt = {.arena = arena, .is_half_shared = a->is_between, .best_misfit = INFINITY};
    for (int strict = 1;
         strict >= 0 && (hunt.a.count < FEWEST_PAIRS || hunt.b.count < FEWEST_PAIRS); strict--) {
        hunt.a = beats_of(arena, a, strict);
        hunt.b = beats_of(arena, b, strict);
    }
    if (hunt.a.count >= FEWEST_PAIRS && hunt.b.count >= FEWEST_PAIRS)
        look_for_candidates(&hunt, step_ns);
    double margin = 0;
    const candidate *chosen = choose(&hunt, step_ns, &margin);
    if (!chosen)
        return (ssc_fit){.misfit = hunt.best_misfit};

    anchors list = {0};
    double reach_ns = hunt.is_half_shared ? 16 * chosen->typical_ns : INFINITY;
    size_t first, overlap = overlap_at(&hunt, chosen->offset_ns, &first);
    for (const beat *ours = hunt.a.at + first; ours < hunt.a.at + first + overlap; ours++) {
        const beat *other = nearest(&hunt.b, ours->end_ns + chosen->offset_ns, ours->comm);
        if (other && (double)ssc_abs(other->end_ns - ours->end_ns - chosen->offset_ns) <= reach_ns)
            add_anchor(arena, &list, ours->comm, other->comm);
    }
    ssc_fit fit = list.count ? refine(arena, &list, chosen->offset_ns) : (ssc_fit){0};
    fit.is_clear = margin >= CLEAR_WIN || chosen->typical_ns <= tight_ns(chosen, step_ns);
    fit.is_ambiguous = margin <= TIE && ssc_abs(fit.offset_ns) > step_ns / 20;
    fit.misfit = chosen->misfit;
    return fit;
}

ssc_fit ssc_fit_clocks(ssc_arena *arena, const ssc_party *a, const ssc_party *b, int64_t step_ns)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_fit fit = fit_by_sequence(scratch, a, b);
    if (!fit.is_found)
        fit = fit_by_pattern(scratch, a, b, step_ns);
    ssc_arena_free(scratch);
    return fit;
}
