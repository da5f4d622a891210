#include "planner/fit/score.h"

#include "base/stats.h"

/* Sums of parts that are equal on paper differ in their last bits, and must not correlate. */
static bool varies(double square_sum, double mean, size_t count)
{
    return sqrt(square_sum / (double)count) > 1e-12 * fabs(mean);
}

static double pearson(const ssc_point *points, size_t count)
{
    double mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        mean_x += (points[i].measured - mean_x) / (double)(i + 1);
        mean_y += (points[i].estimated - mean_y) / (double)(i + 1);
    }
    for (size_t i = 0; i < count; i++) {
        double x = points[i].measured - mean_x, y = points[i].estimated - mean_y;
        xx += x * x;
        yy += y * y;
        xy += x * y;
    }
    if (count < 2 || !varies(xx, mean_x, count) || !varies(yy, mean_y, count))
        return NAN;
    return fmax(-1, fmin(1, xy / xx * sqrt(xx / yy)));
}

static double mean_error(const ssc_point *points, size_t count, double scale)
{
    double sum = 0, used = 0;
    for (size_t i = 0; i < count; i++) {
        if (points[i].measured > 0) {
            sum += fabs(scale * points[i].estimated / points[i].measured - 1);
            used++;
        }
    }
    return used > 0 ? sum / used : NAN;
}

ssc_accuracy ssc_score_accuracy(const ssc_point *points, size_t count)
{
    double products = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        products += points[i].measured * points[i].estimated;
        squares += points[i].estimated * points[i].estimated;
    }
    double scale = squares > 0 ? products / squares : NAN;
    return (ssc_accuracy){pearson(points, count), mean_error(points, count, 1), scale,
                          count > 1 ? mean_error(points, count, scale) : NAN};
}

/* ---- Ranks ---- */

static int by_measured(const void *a, const void *b)
{
    const ssc_point *x = a, *y = b;
    int order = SSC_COMPARE(x->measured, y->measured);
    order = order ? order : SSC_COMPARE(x->estimated, y->estimated);
    return order ? order : SSC_COMPARE(x->index, y->index);
}

static double pairs_among(size_t count)
{
    return (double)count * ((double)count - 1) / 2;
}

static void swap_sides(ssc_point *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        points[i] = (ssc_point){points[i].estimated, points[i].measured, points[i].index};
}

/* Sorts, and replaces each measured value by its average rank. Returns how many pairs tie. */
static double rank_measured(ssc_point *points, size_t count)
{
    ssc_sort(points, count, sizeof *points, by_measured);
    double tied_pairs = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && points[end].measured <= points[first].measured * (1 + 1e-14))
            end++;
        for (size_t i = first; i < end; i++)
            points[i].measured = (double)(first + 1 + end) / 2;
        tied_pairs += pairs_among(end - first);
    }
    ssc_sort(points, count, sizeof *points, by_measured);
    return tied_pairs;
}

/* ---- The rest take ranks, sorted ---- */

static double count_double_ties(const ssc_point *ranks, size_t count)
{
    double pairs = 0, earlier = 0;
    for (size_t i = 1; i < count; i++) {
        bool repeats = ranks[i].measured == ranks[i - 1].measured &&
                       ranks[i].estimated == ranks[i - 1].estimated;
        earlier = repeats ? earlier + 1 : 0;
        pairs += earlier;
    }
    return pairs;
}

/* A Fenwick tree counts the earlier estimates that are no greater; the others are discordant. */
static double count_discordant(ssc_arena *arena, const ssc_point *ranks, size_t count)
{
    size_t *tree = SSC_NEW(arena, size_t, count + 1);
    double pairs = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)ranks[i].estimated, no_greater = 0;
        for (size_t node = place; node; node &= node - 1)
            no_greater += tree[node];
        for (size_t node = place; node <= count; node += node & -node)
            tree[node]++;
        pairs += (double)(i - no_greater);
    }
    return pairs;
}

static size_t count_top(const ssc_point *ranks, size_t count)
{
    size_t top = count;
    double lowest_slower = INFINITY;
    for (size_t i = count - 1; i-- > 0;) {
        if (ranks[i + 1].measured > ranks[i].measured)
            lowest_slower = fmin(lowest_slower, ranks[i + 1].estimated);
        if (ranks[i].estimated >= lowest_slower)
            top = i;
    }
    return top;
}

static size_t find_pick(const ssc_point *ranks, size_t count)
{
    size_t pick = 0;
    for (size_t i = 1; i < count; i++)
        if (ranks[i].estimated <= ranks[pick].estimated)
            pick = i;
    return pick;
}

static void judge_pick(ssc_ranking *score, const ssc_point *points, const ssc_point *ranks,
                       size_t count)
{
    size_t place = find_pick(ranks, count), faster = 0;
    while (ranks[faster].measured < ranks[place].measured)
        faster++;
    const ssc_point *best = &points[ranks[0].index], *pick = &points[ranks[place].index];
    score->topk = (double)count_top(ranks, count);
    score->pick_rank = (double)faster + 1;
    score->regret = best->measured > 0 ? pick->measured / best->measured - 1 : NAN;
    score->best = best->index;
    score->pick = pick->index;
}

ssc_ranking ssc_score_ranking(ssc_arena *arena, const ssc_point *points, size_t count)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_point *ranks = SSC_NEW(scratch, ssc_point, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (ssc_point){points[i].measured, points[i].estimated, i};
    swap_sides(ranks, count);
    double estimated_ties = rank_measured(ranks, count);
    swap_sides(ranks, count);
    double measured_ties = rank_measured(ranks, count), pairs = pairs_among(count);

    ssc_ranking score = {pearson(ranks, count), NAN, NAN, NAN, NAN, 0, 0};
    if (!isnan(score.spearman)) {
        double untied = pairs - measured_ties - estimated_ties + count_double_ties(ranks, count);
        score.kendall = (untied - 2 * count_discordant(scratch, ranks, count)) /
                        sqrt((pairs - measured_ties) * (pairs - estimated_ties));
    }
    if (measured_ties < pairs)
        judge_pick(&score, points, ranks, count);
    ssc_arena_free(scratch);
    return score;
}
