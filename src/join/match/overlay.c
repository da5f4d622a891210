/* Finds which of two ranks' operations are the same ones, with nothing known of their clocks.
 *
 * Both run them in one order, so the unknown is a single shift between the two lists. Members enter
 * a collective at different times but leave it together. At the right shift, the differences of
 * their ends therefore lie on a line, whose slope is the clocks' drift; at any other, they scatter
 * as much as the job's steps differ. That scatter is the misfit. Where it cannot decide, because
 * the job is too regular or ends do not coincide, two things can: ranks tend to number a step
 * alike, and clocks tend to be about right. Each candidate gets a cost from all three, in the units
 * of a log-likelihood. If a rival costs nearly as little, the distance to it is the doubt.
 *
 * In a mixed channel the lists differ, so a candidate is an offset, and an operation's partner is
 * the one that ends nearest to it. */
#include "base/stats.h"
#include "join/match/channel.h"

enum {
    SAMPLES = 24,
    EARLY_SAMPLES = 6,
    FEWEST_PAIRS = 3,
    PROBES = 7,
    PROBES_IF_HALF_SHARED = 17,
    MOST_SHIFTS_EACH_WAY = 2048
};

/* Ends are not stamped more finely than this. */
#define RESOLUTION_NS 1000.0
/* The ends of a collective on a few GPUs agree to this; on anything, to this share of a step. */
#define TIGHT_NS 30000.0
#define LOOSE_SHARE 0.005
/* Misfits are logarithms: closer than this is a tie, beyond that a clear win, and beyond the last
 * not worth a closer look. */
#define TIE 0.7
#define CLEAR_WIN 1.0
#define HOPELESS 3.0
/* Costs: of each unit of misfit beyond a tie, of pairing steps of different numbers, and the least
 * by which the winner must lead. */
#define MISFIT_COST 3.0
#define NUMBER_COST 3.0
#define DECISIVE_COST 1.5
/* Clocks that agree to this are as right as they can be. */
#define SAME_CLOCK_NS 5000.0

/* What a shift pairs: steps of one number, of different numbers, or parts of steps. */
typedef enum { SAME_STEPS, WHOLE_STEPS, SPLIT_STEPS } step_fit;

typedef struct {
    ssc_overlay overlay;
    double typical_ns, cost;
    size_t overlap;
    step_fit steps;
} candidate;

typedef struct {
    ssc_arena *arena;
    const ssc_party_pair *pair;
    const ssc_comm *a, *b;
    size_t a_count, first, end; /* the last two in `b` */
    SSC_VEC(int64_t) beats;     /* the places in `b` of those whose ends count */
    const ssc_clock *known;
    bool has_only_roots;
    size_t least_overlap;
    ssc_map tried; /* shifts */
    double best_misfit;
    SSC_VEC(candidate) candidates;
} search;

static double median_of(double *values, size_t count)
{
    return ssc_median(&(ssc_sample){values, count, count});
}

ssc_line ssc_robust_line(const ssc_miss *points, size_t count, double *room)
{
    size_t half = (count + 1) / 2, slopes = 0;
    for (size_t i = 0; i + half < count; i++)
        if (points[i + half].time_ns > points[i].time_ns)
            room[slopes++] = (points[i + half].miss_ns - points[i].miss_ns) /
                             (points[i + half].time_ns - points[i].time_ns);
    double most = 2 * SSC_MOST_DRIFT;
    double rate = slopes ? fmax(-most, fmin(median_of(room, slopes), most)) : 0;
    for (size_t i = 0; i < count; i++)
        room[i] = points[i].miss_ns - rate * points[i].time_ns;
    return (ssc_line){median_of(room, count), rate};
}

/* ---- Trying one candidate ---- */

/* The first of the first participant's that starts at the instant or later. */
static size_t first_from(const search *hunt, int64_t time_ns)
{
    size_t low = 0, count = hunt->a_count;
    for (; count > 1; count -= count / 2)
        low += hunt->a[low + count / 2 - 1].time.start_ns < time_ns ? count / 2 : 0;
    return low + (hunt->a[low].time.start_ns < time_ns);
}

/* The operation that could be `comm` and ends nearest to the instant; NULL if none is close by. */
static const ssc_comm *nearest(const search *hunt, int64_t end_ns, const ssc_comm *comm)
{
    enum { BACK = 5, AHEAD = 2 };
    size_t at = first_from(hunt, end_ns);
    const ssc_comm *best = NULL;
    for (size_t i = at > BACK ? at - BACK : 0; i < at + AHEAD && i < hunt->a_count; i++)
        if ((!best ||
             ssc_abs(hunt->a[i].time.end_ns - end_ns) < ssc_abs(best->time.end_ns - end_ns)) &&
            ssc_comms_agree(&hunt->a[i], comm))
            best = &hunt->a[i];
    return best;
}

/* Operation i of the first participant is taken for j of the second. */
typedef struct {
    size_t i, j;
    int64_t at_ns, offset_ns;
    size_t first_beat, overlap;
} guess;

static void find_overlap(const search *hunt, guess *at)
{
    const int64_t *beats = hunt->beats.at;
    int64_t low = (int64_t)at->j - (int64_t)at->i, high = low + (int64_t)hunt->a_count;
    size_t first = ssc_first_at_least(beats, hunt->beats.count, low);
    size_t end = ssc_first_at_least(beats, hunt->beats.count, high);
    if (hunt->pair->is_mixed) {
        int64_t from_ns = ssc_add_capped(hunt->a[0].time.start_ns, at->offset_ns);
        int64_t to_ns = ssc_add_capped(hunt->a[hunt->a_count - 1].time.end_ns, at->offset_ns);
        for (first = 0; first < hunt->beats.count && hunt->b[beats[first]].time.end_ns < from_ns;)
            first += 1 + hunt->beats.count / SAMPLES;
        for (end = hunt->beats.count; end > first && hunt->b[beats[end - 1]].time.start_ns > to_ns;)
            end -= 1 + (end - first) / SAMPLES;
    }
    at->first_beat = first;
    at->overlap = end > first ? end - first : 0;
}

/* How far ends lie from each other, beyond what drift since the guess could explain. */
static double excess_ns(ssc_miss point)
{
    return fmax(0, fabs(point.miss_ns) - SSC_MOST_DRIFT * fabs(point.time_ns));
}

/* Returns false if operation j has no partner that could be the same. */
static bool find_miss(const search *hunt, const guess *at, size_t j, ssc_miss *miss)
{
    const ssc_comm *ours = &hunt->b[j];
    int64_t due_ns = ssc_add_capped(ours->time.end_ns, -at->offset_ns);
    const ssc_comm *theirs =
        hunt->pair->is_mixed ? nearest(hunt, due_ns, ours) : &hunt->a[j - at->j + at->i];
    if (!theirs || !ssc_comms_agree(theirs, ours))
        return false;
    *miss = (ssc_miss){(double)(ours->time.end_ns - at->at_ns),
                       (double)due_ns - (double)theirs->time.end_ns};
    return true;
}

static int compare_excesses(const void *a, const void *b)
{
    const ssc_miss *x = a, *y = b;
    int order = SSC_COMPARE(excess_ns(*x), excess_ns(*y));
    return order ? order : SSC_COMPARE(fabs(x->miss_ns), fabs(y->miss_ns));
}

typedef struct {
    ssc_miss misses[SAMPLES]; /* in order of time */
    size_t count, lone_count; /* the second had no partner */
} sample;

/* The least distance between the latest miss and an earlier one. */
static double closeness_ns(const sample *taken)
{
    const ssc_miss *last = &taken->misses[taken->count - 1];
    double least_ns = INFINITY;
    for (const ssc_miss *other = taken->misses; other < last; other++)
        least_ns = fmin(least_ns, excess_ns((ssc_miss){last->time_ns - other->time_ns,
                                                       last->miss_ns - other->miss_ns}));
    return least_ns;
}

/* Returns false if the first few are hopeless. */
static bool take_sample(const search *hunt, const guess *at, sample *taken)
{
    double least_ns = INFINITY;
    taken->count = taken->lone_count = 0;
    for (size_t k = 0; k < at->overlap && k < SAMPLES; k++) {
        /* Golden-ratio strides do not fall into step with the job's own period. */
        size_t place = at->overlap <= SAMPLES
                           ? k
                           : (size_t)(fmod(0.3 + 0.618034 * (double)k, 1) * (double)at->overlap);
        bool is_paired = find_miss(hunt, at, (size_t)hunt->beats.at[at->first_beat + place],
                                   &taken->misses[taken->count]);
        *(is_paired ? &taken->count : &taken->lone_count) += 1;
        if (is_paired && k < EARLY_SAMPLES)
            least_ns = fmin(least_ns, closeness_ns(taken));
        if (k + 1 == EARLY_SAMPLES && log(RESOLUTION_NS + least_ns) > hunt->best_misfit + HOPELESS)
            return false;
    }
    if (hunt->pair->b->is_between) { /* half are with the other neighbour */
        size_t kept = (2 * (taken->count + taken->lone_count) + 4) / 5;
        ssc_sort(taken->misses, taken->count, sizeof(ssc_miss), compare_excesses);
        taken->count = kept < taken->count ? kept : taken->count;
        taken->lone_count = kept - taken->count;
    }
    ssc_sort(taken->misses, taken->count, sizeof(ssc_miss), ssc_compare_double);
    return taken->count > taken->lone_count;
}

/* The mean of logarithms, which a minority of wild ends cannot spoil. A line can be bent to a few
 * points, so its slope counts against those, and the one point that it meets counts for nothing. */
static double typical_miss_ns(const sample *taken, ssc_line line)
{
    const ssc_miss *misses = taken->misses;
    size_t count = taken->count;
    double rise_ns = fabs(line.rate) * (misses[count - 1].time_ns - misses[0].time_ns);
    double bend_ns = count <= FEWEST_PAIRS + 1 ? rise_ns / (double)(count * count * count) : 0;
    double sum = (double)taken->lone_count * log(SSC_SECOND), least = INFINITY;
    for (size_t k = 0; k < count; k++) {
        double term = log(RESOLUTION_NS + bend_ns + ssc_off_line_ns(misses[k], line));
        sum += term;
        least = fmin(least, term);
    }
    return exp((sum - least) / (double)(count + taken->lone_count - 1));
}

static bool closes_step(const ssc_comm *comms, size_t count, size_t index)
{
    return comms[index].step != SSC_NONE &&
           (index + 1 == count || comms[index + 1].step != comms[index].step);
}

/* Without steps, the two whole lists count as one. */
static step_fit fit_steps(const search *hunt, const guess *at)
{
    const ssc_party *a = hunt->pair->a, *b = hunt->pair->b;
    if (!a->digest->has_steps || !b->digest->has_steps)
        return at->i == at->j && a->comms.count == b->comms.count ? SAME_STEPS : WHOLE_STEPS;
    enum { FURTHEST_LOOK = 64 };
    size_t i = at->i, j = at->j;
    while (!hunt->pair->is_mixed && j - at->j < FURTHEST_LOOK && i + 1 < a->comms.count &&
           j + 1 < b->comms.count && !closes_step(hunt->b, b->comms.count, j))
        i++, j++;
    uint32_t ours = hunt->a[i].step, theirs = hunt->b[j].step;
    if (!hunt->pair->is_mixed &&
        closes_step(hunt->a, a->comms.count, i) != closes_step(hunt->b, b->comms.count, j))
        return SPLIT_STEPS;
    return ours != SSC_NONE && theirs != SSC_NONE &&
                   a->digest->steps.at[ours].local_step == b->digest->steps.at[theirs].local_step
               ? SAME_STEPS
               : WHOLE_STEPS;
}

static void consider(search *hunt, size_t i, size_t j)
{
    ptrdiff_t shift = (ptrdiff_t)i - (ptrdiff_t)j;
    if (!hunt->pair->is_mixed && ssc_map_find(&hunt->tried, shift))
        return;
    ssc_map_at(&hunt->tried, shift);
    int64_t at_ns = hunt->b[j].time.end_ns;
    guess at = {i, j, at_ns, .offset_ns = at_ns - hunt->a[i].time.end_ns};
    find_overlap(hunt, &at);
    sample taken;
    if (at.overlap < hunt->least_overlap || !take_sample(hunt, &at, &taken))
        return;
    size_t count = taken.count;
    ssc_line line = ssc_robust_line(taken.misses, count, (double[SAMPLES]){0});
    /* One pair fits any offset, and is taken to fit neither well nor badly. */
    double typical_ns = count > 1 ? typical_miss_ns(&taken, line)
                                  : fmax(TIGHT_NS, LOOSE_SHARE / 2 * (double)hunt->pair->step_ns);
    double misfit = log(typical_ns) + SSC_FEW_PAIRS_MISFIT * sqrt(fmin(1, 2 / (double)count));
    ssc_clock clock = {at_ns, ssc_add_capped(at.offset_ns, ssc_round_capped(line.miss_ns)),
                       (int64_t)fmin(8 * typical_ns, 1e15), .rate = line.rate};
    if (misfit > hunt->best_misfit + HOPELESS)
        return;
    hunt->best_misfit = fmin(hunt->best_misfit, misfit);
    *SSC_PUSH(hunt->arena, hunt->candidates) =
        (candidate){{.shift = shift, .clock = clock, .misfit = misfit},
                    typical_ns,
                    .overlap = at.overlap,
                    .steps = fit_steps(hunt, &at)};
}

/* ---- Which to try ---- */

static void try_around(search *hunt, size_t i, size_t j, size_t reach)
{
    for (size_t each = i > reach ? i - reach : 0; each <= i + reach && each < hunt->a_count; each++)
        if (ssc_comms_agree(&hunt->a[each], &hunt->b[j]))
            consider(hunt, each, j);
}

static size_t probe(const search *hunt, size_t index, size_t count)
{
    return (size_t)hunt->beats.at[(2 * index + 1) * hunt->beats.count / (2 * count)];
}

static void try_by_time(search *hunt, size_t j, size_t reach)
{
    int64_t end_ns = hunt->b[j].time.end_ns;
    size_t after = first_from(hunt, hunt->known ? ssc_other_time_ns(hunt->known, end_ns) : end_ns);
    try_around(hunt, after ? after - 1 : 0, j, reach);
}

/* Steps are laid end on end, since an operation is likeliest to be missing at the start. */
static void try_whole_steps(search *hunt)
{
    size_t a_last = hunt->a_count - 1, b_last = hunt->end - 1, b_count = hunt->pair->b->comms.count;
    while (a_last && hunt->a[a_last].step == SSC_NONE)
        a_last--;
    while (b_last > hunt->first && hunt->b[b_last].step == SSC_NONE)
        b_last--;
    for (size_t i = a_last, left = MOST_SHIFTS_EACH_WAY; i <= a_last && left; i--)
        if (closes_step(hunt->a, hunt->a_count, i) && left--)
            consider(hunt, i, b_last);
    for (size_t j = b_last, left = MOST_SHIFTS_EACH_WAY; j-- > hunt->first && left;)
        if (closes_step(hunt->b, b_count, j) && left--)
            consider(hunt, a_last, j);
}

/* Ends that agree this well need no rival to be believed. */
static bool is_tight(const search *hunt, const candidate *fit)
{
    double limit_ns = fmin(TIGHT_NS, LOOSE_SHARE * (double)hunt->pair->step_ns);
    return fit->overlap > 1 &&
           fit->typical_ns <= RESOLUTION_NS + limit_ns / (fit->overlap > FEWEST_PAIRS ? 1 : 4);
}

static bool has_tight_fit(const search *hunt, bool must_keep_time)
{
    SSC_EACH(each, hunt->candidates)
        if (is_tight(hunt, each) && 2 * each->overlap > hunt->beats.count &&
            (!must_keep_time || ssc_abs(each->overlay.clock.offset_ns) < hunt->pair->step_ns / 20))
            return true;
    return false;
}

/* The likeliest first, so that the many others can be dismissed early. */
static void look_for_candidates(search *hunt, bool is_quick)
{
    size_t probes = hunt->pair->b->is_between ? PROBES_IF_HALF_SHARED
                    : hunt->pair->is_mixed    ? PROBES
                                              : FEWEST_PAIRS;
    probes = probes < hunt->beats.count ? probes : hunt->beats.count;
    if (!hunt->pair->is_mixed) {
        try_whole_steps(hunt);
        consider(hunt, 0, hunt->first);
    }
    for (size_t p = 0; p < probes; p++)
        try_by_time(hunt, probe(hunt, p, probes), is_quick ? 0 : 2);
    if (is_quick || has_tight_fit(hunt, hunt->pair->is_mixed))
        return;
    for (size_t reach = 1; reach <= MOST_SHIFTS_EACH_WAY; reach *= MOST_SHIFTS_EACH_WAY) {
        for (size_t p = 0; p < probes; p++) {
            size_t j = probe(hunt, p, probes);
            try_around(hunt, j * hunt->a_count / hunt->pair->b->comms.count, j, reach);
        }
    }
}

/* ---- Choosing ---- */

/* How far the candidate's offset is from what the clocks were thought to read. */
static double surprise_ns(const search *hunt, const candidate *each)
{
    const ssc_clock *clock = &each->overlay.clock;
    return fabs((double)clock->offset_ns -
                (hunt->known ? (double)ssc_offset_at_ns(hunt->known, clock->at_ns) : 0));
}

/* An offset far below a step is no accident. Beyond a step, one is about as likely as another. */
static double clock_cost(const search *hunt, const candidate *each)
{
    const char *host = hunt->pair->a->digest->who.host;
    bool is_trusted = hunt->known || (host && ssc_same_text(host, hunt->pair->b->digest->who.host));
    double off_ns = surprise_ns(hunt, each), step_ns = fmax(1, (double)hunt->pair->step_ns);
    double same_ns = hunt->has_only_roots ? step_ns / 10 : SAME_CLOCK_NS;
    return (is_trusted ? 2 : 1) *
           (log1p(fmin(off_ns, step_ns) / same_ns) + log1p(off_ns / step_ns) / 4);
}

static const candidate *find_cheapest(search *hunt)
{
    const candidate *cheapest = hunt->candidates.at;
    /* A root that runs ahead fits a wrong shift as well as the right one. */
    double misfit_cost = hunt->has_only_roots ? 0 : MISFIT_COST;
    /* A late receive may end with a later send by chance, but few messages cross into another step.
     */
    const double step_costs[] = {0, NUMBER_COST,
                                 NUMBER_COST * (ssc_op_is_one_way(hunt->a[0].info.op) ? 4 : 1)};
    SSC_EACH(each, hunt->candidates) {
        /* Ends that fit ten times worse outweigh clocks that happen to look right. */
        double worse = each->overlay.misfit - hunt->best_misfit;
        each->cost = misfit_cost * (fmax(0, worse - TIE) + fmax(0, worse - log(10))) +
                     clock_cost(hunt, each) + step_costs[each->steps] -
                     (double)each->overlap / (double)hunt->beats.count;
        cheapest = each->cost < cheapest->cost ? each : cheapest;
    }
    return cheapest;
}

static bool is_believed(const search *hunt, const candidate *chosen, const ssc_overlay *result)
{
    const ssc_party_pair *pair = hunt->pair;
    double off_ns = surprise_ns(hunt, chosen), half_step_ns = (double)pair->step_ns / 2;
    if (hunt->known)
        return off_ns < half_step_ns + (double)ssc_error_at_ns(hunt->known, result->clock.at_ns);
    if (pair->is_mixed)
        return result->is_clear;
    /* Messages need not end together. That they go both ways is their test. */
    bool could_be = chosen->typical_ns <= LOOSE_SHARE * (double)pair->step_ns ||
                    chosen->overlap == 1 || ssc_op_is_one_way(hunt->a[0].info.op);
    return off_ns < half_step_ns || (chosen->steps == SAME_STEPS && could_be) ||
           (result->is_clear && (result->doubt_ns == 0 || off_ns < 100 * half_step_ns));
}

static ssc_overlay choose(search *hunt)
{
    if (hunt->candidates.count == 0)
        return (ssc_overlay){.misfit = INFINITY};
    const candidate *chosen = find_cheapest(hunt);
    ssc_overlay result = chosen->overlay;
    result.cost = chosen->cost + MISFIT_COST * hunt->best_misfit;
    double lead = INFINITY;
    SSC_EACH(rival, hunt->candidates) {
        const ssc_clock *theirs = &rival->overlay.clock;
        int64_t apart_ns = ssc_abs(
            ssc_add_capped(theirs->offset_ns, -ssc_offset_at_ns(&result.clock, theirs->at_ns)));
        if (hunt->pair->is_mixed ? apart_ns <= result.clock.error_ns : rival == chosen)
            continue;
        lead = fmin(lead, rival->overlay.misfit - result.misfit);
        if (rival->cost < chosen->cost + DECISIVE_COST)
            result.doubt_ns = ssc_max(result.doubt_ns, apart_ns);
    }
    result.is_clear =
        is_tight(hunt, chosen) || (chosen->overlap > FEWEST_PAIRS && lead >= CLEAR_WIN &&
                                   chosen->typical_ns <= LOOSE_SHARE * (double)hunt->pair->step_ns);
    result.is_found = is_believed(hunt, chosen, &result);
    return result;
}

/* Where there are enough others, the ends of broadcasts do not count. */
static search search_of(ssc_arena *scratch, const ssc_party_pair *pair, size_t first, size_t end)
{
    search hunt = {
        scratch, pair, pair->a->comms.at,           pair->b->comms.at,      pair->a->comms.count,
        first,   end,  .tried = {.arena = scratch}, .best_misfit = INFINITY};
    for (int strict = 1; strict >= 0 && hunt.beats.count < FEWEST_PAIRS; strict--) {
        hunt.has_only_roots = !strict && hunt.beats.count == 0;
        hunt.beats.count = 0;
        for (size_t j = first; j < end; j++)
            if (!strict || !ssc_op_has_root(hunt.b[j].info.op))
                *SSC_PUSH(scratch, hunt.beats) = (int64_t)j;
    }
    size_t shorter = hunt.beats.count < hunt.a_count ? hunt.beats.count : hunt.a_count;
    hunt.least_overlap = shorter > FEWEST_PAIRS + 1 || pair->is_mixed ? FEWEST_PAIRS : 1;
    hunt.least_overlap = shorter / 8 > hunt.least_overlap ? shorter / 8 : hunt.least_overlap;
    return hunt;
}

static ssc_overlay overlay_of(ssc_arena *arena, const ssc_party_pair *pair, size_t first,
                              size_t end, const ssc_clock *known)
{
    search hunt = search_of(ssc_arena_child(arena), pair, first, end);
    hunt.known = known;
    if (hunt.a_count && hunt.beats.count)
        look_for_candidates(&hunt, false);
    ssc_overlay result = choose(&hunt);
    result.has_shift = !pair->is_mixed;
    ssc_arena_free(hunt.arena);
    return result;
}

ssc_overlay ssc_find_overlay(ssc_arena *arena, const ssc_party_pair *pair, size_t first, size_t end,
                             const ssc_clock *known)
{
    ssc_overlay in_order = overlay_of(arena, pair, first, end, known);
    bool are_whole_messages = in_order.is_found && in_order.shift == 0 &&
                              pair->a->comms.count == pair->b->comms.count &&
                              ssc_op_is_one_way(pair->a->comms.at[0].info.op);
    if (in_order.is_clear || pair->is_mixed || are_whole_messages)
        return in_order;
    /* No one shift fits where an operation is missing in the middle. */
    ssc_party_pair loose = *pair;
    loose.is_mixed = true;
    ssc_overlay by_ends = overlay_of(arena, &loose, first, end, known);
    return by_ends.is_found && by_ends.misfit < in_order.misfit - CLEAR_WIN ? by_ends : in_order;
}

double ssc_misfit(ssc_arena *arena, const ssc_party_pair *pair, bool is_quick)
{
    size_t end = pair->b->comms.count;
    search hunt =
        search_of(ssc_arena_child(arena), pair, ssc_start_of_recording(pair->b, end), end);
    if (hunt.a_count && hunt.beats.count)
        look_for_candidates(&hunt, is_quick);
    ssc_arena_free(hunt.arena);
    return hunt.best_misfit;
}
