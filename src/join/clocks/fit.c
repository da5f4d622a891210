/* Fits one rank's clock to another's, from operations that both took part in.
 *
 * Operations are paired by their sequence numbers, or else by laying each of the second rank's
 * recordings over the first's operations. The differences of the pairs' ends lie around a line: its
 * height is the offset, its slope the drift, and their scatter around it gives the error. */
#include "base/stats.h"
#include "join/match/channel.h"

#define RESOLUTION_NS 1000.0
/* NCCL's members finish within a few microseconds of each other at best. */
#define LEAST_SCATTER_NS 2000.0
/* Clocks that NTP steers change pace by up to this between two recordings. */
#define MOST_SLEW 500e-6

enum {
    FEWEST_TO_CHOOSE = 4, /* pairs */
    PLENTY = 32,          /* pairs: enough to show their own scatter */
    MOST_TRIED_RECORDINGS = 8,
};

/* ---- Pairing ---- */

static const ssc_digest *recording_at(const ssc_digest *digest, int64_t time_ns)
{
    size_t low = 0, high = digest->recordings.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(digest->recordings.at[middle]->extent.start_ns <= time_ns ? &low : &high) = middle;
    }
    return high ? digest->recordings.at[low] : NULL;
}

size_t ssc_start_of_recording(const ssc_party *party, size_t end)
{
    const ssc_digest *recording =
        end ? recording_at(party->digest, party->comms.at[end - 1].time.start_ns) : NULL;
    size_t first = recording ? end - 1 : 0;
    while (first && party->comms.at[first - 1].time.start_ns >= recording->extent.start_ns)
        first--;
    return first;
}

static void pair_recording(const ssc_party_pair *pair, size_t first, size_t end,
                           const ssc_overlay *overlay, uint32_t *partners)
{
    ssc_pairing pairing = {*pair, overlay->clock, first, end, partners};
    pairing.clock.error_ns += SSC_LEAST_TOLERANCE_NS;
    if (!overlay->has_shift || !ssc_pair_in_order(&pairing, overlay->shift))
        ssc_pair_by_ends(&pairing);
}

/* The first participant may lack any of the second's recordings, so the one that fits best leads.
 */
static ssc_overlay find_lead(ssc_arena *scratch, const ssc_party_pair *pair, size_t *lead_end)
{
    ssc_overlay lead = {0};
    size_t end = pair->b->comms.count;
    for (int tried = 0; end && tried < MOST_TRIED_RECORDINGS; tried++) {
        size_t first = ssc_start_of_recording(pair->b, end);
        ssc_overlay each = ssc_find_overlay(scratch, pair, first, end, NULL);
        if (each.is_found && (!lead.is_found || each.cost < lead.cost)) {
            lead = each;
            *lead_end = end;
        }
        end = first;
    }
    return lead;
}

/* Returns the partners, or NULL, and starts the fit with a rough clock. */
static uint32_t *pair_by_pattern(ssc_arena *arena, const ssc_party_pair *pair, ssc_fit *fit)
{
    size_t lead_end = 0;
    ssc_overlay lead = find_lead(arena, pair, &lead_end);
    if (!lead.is_found)
        return NULL;
    ssc_clock known = lead.clock;
    known.rate_error = MOST_SLEW;
    uint32_t *partners = ssc_no_partners(arena, pair->a->comms.count);
    for (size_t end = pair->b->comms.count, first; end; end = first) {
        first = ssc_start_of_recording(pair->b, end);
        ssc_overlay each =
            end == lead_end ? lead : ssc_find_overlay(arena, pair, first, end, &known);
        if (each.is_found)
            pair_recording(pair, first, end, &each, partners);
    }
    *fit = (ssc_fit){.clock = lead.clock, .doubt_ns = lead.doubt_ns};
    return partners;
}

/* ---- The line ---- */

/* Twice the distance of this quantile is about one deviation, even if half the points are wild. A
 * point so many of those from the line is left out. */
#define NEAR_QUANTILE 0.4
#define WILD_DEVIATIONS 8
/* The scatter that is reported covers this share of the points that are left. */
#define SCATTER_QUANTILE 0.9

typedef struct {
    int64_t transfer_ns, end_ns, difference_ns;
} anchor;
typedef SSC_VEC(anchor) anchors;

static bool may_end_apart(ssc_op op)
{
    return ssc_op_has_root(op) || ssc_op_is_one_way(op);
}

static anchors list_anchors(ssc_arena *scratch, const ssc_party_pair *pair,
                            const uint32_t *partners, const ssc_fit *fit)
{
    anchors list = {0};
    for (size_t i = 0; i < pair->a->comms.count; i++) {
        const ssc_comm *a = &pair->a->comms.at[i];
        if (partners[i] == SSC_NONE || (fit->ends_coincide && may_end_apart(a->info.op)))
            continue;
        const ssc_comm *b = &pair->b->comms.at[partners[i]];
        anchor each = {ssc_min(ssc_length_ns(a->time), ssc_length_ns(b->time)), b->time.end_ns,
                       b->time.end_ns - a->time.end_ns};
        double miss_ns =
            (double)each.difference_ns - (double)ssc_offset_at_ns(&fit->clock, each.end_ns);
        if (!pair->b->is_between || fabs(miss_ns) <= 2 * (double)fit->clock.error_ns)
            *SSC_PUSH(scratch, list) = each;
    }
    return list;
}

static double quantile_off_line_ns(const ssc_miss *points, size_t count, ssc_line line,
                                   double *room, double q)
{
    for (size_t i = 0; i < count; i++)
        room[i] = ssc_off_line_ns(points[i], line);
    return ssc_quantile(&(ssc_sample){room, count, count}, q);
}

/* Three points cannot show which of them is wild. Returns how many are left. */
static size_t drop_wild(ssc_miss *points, size_t count, double *room, double *deviation_ns)
{
    *deviation_ns = LEAST_SCATTER_NS;
    if (count < FEWEST_TO_CHOOSE)
        return count;
    ssc_line line = ssc_robust_line(points, count, room);
    *deviation_ns += 2 * quantile_off_line_ns(points, count, line, room, NEAR_QUANTILE);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (ssc_off_line_ns(points[i], line) <= WILD_DEVIATIONS * *deviation_ns)
            points[kept++] = points[i];
    return kept;
}

/* Least squares, with the slope drawn towards none as far as the points leave it open. Moves the
 * points' times so that their mean is 0, and returns that mean. */
static double fit_slope(ssc_fit *fit, ssc_miss *points, size_t count, double deviation_ns)
{
    double mean_ns = 0, squares_ns2 = 0, products_ns2 = 0;
    for (size_t i = 0; i < count; i++)
        mean_ns += points[i].time_ns / (double)count;
    for (size_t i = 0; i < count; i++) {
        points[i].time_ns -= mean_ns;
        squares_ns2 += points[i].time_ns * points[i].time_ns;
        products_ns2 += points[i].time_ns * (points[i].miss_ns - points[0].miss_ns);
    }
    double prior_ns2 = pow(deviation_ns / (SSC_MOST_DRIFT / 2), 2), most = 2 * SSC_MOST_DRIFT;
    fit->lever_ns = sqrt(squares_ns2);
    fit->trust = squares_ns2 / (squares_ns2 + prior_ns2);
    fit->clock.rate = fmax(-most, fmin(products_ns2 / (squares_ns2 + prior_ns2), most));
    return mean_ns;
}

static void draw_line(ssc_arena *scratch, ssc_fit *fit, anchors *list)
{
    /* The shorter a transfer, the closer its ends. */
    SSC_SORT(*list, ssc_compare_int64);
    fit->shortest_ns = list->at[0].transfer_ns;
    fit->longest_ns = SSC_LAST(*list).transfer_ns;
    size_t count = list->count;
    while (count > FEWEST_TO_CHOOSE &&
           list->at[count - 1].transfer_ns / 2 > list->at[list->count / 3].transfer_ns)
        count--;
    const anchor origin = list->at[count / 2];
    ssc_miss *points = SSC_NEW(scratch, ssc_miss, count);
    for (size_t i = 0; i < count; i++)
        points[i] =
            (ssc_miss){(double)(list->at[i].end_ns - origin.end_ns),
                       (double)ssc_add_capped(list->at[i].difference_ns, -origin.difference_ns)};
    ssc_sort(points, count, sizeof *points, ssc_compare_double);

    double *room = SSC_NEW(scratch, double, count), deviation_ns;
    count = drop_wild(points, count, room, &deviation_ns);
    fit->clock.at_ns = origin.end_ns + (int64_t)fit_slope(fit, points, count, deviation_ns);
    ssc_line line = {.rate = fit->clock.rate};
    for (size_t i = 0; i < count; i++)
        room[i] = points[i].miss_ns - line.rate * points[i].time_ns;
    line.miss_ns = ssc_median(&(ssc_sample){room, count, count});
    fit->clock.offset_ns = ssc_add_capped(origin.difference_ns, ssc_round_capped(line.miss_ns));
    fit->pair_count = count;
    fit->range_ns = fabs(points[count - 1].miss_ns - points[0].miss_ns);
    fit->freedom = fmax(0, (double)count - 1 - fit->trust);
    fit->scatter_ns = quantile_off_line_ns(points, count, line, room, SCATTER_QUANTILE) *
                      sqrt((double)count / fmax(0.5, fit->freedom));
}

ssc_fit ssc_fit_clocks(ssc_arena *arena, const ssc_party_pair *pair)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_fit fit = {0};
    uint32_t *partners = pair->is_mixed ? NULL : ssc_pair_by_sequence(scratch, pair->a, pair->b);
    partners = partners ? partners : pair_by_pattern(scratch, pair, &fit);
    fit.ends_coincide = true;
    anchors list = partners ? list_anchors(scratch, pair, partners, &fit) : (anchors){0};
    if (partners && list.count == 0) {
        fit.ends_coincide = false;
        list = list_anchors(scratch, pair, partners, &fit);
    }
    if (list.count) {
        draw_line(scratch, &fit, &list);
        fit.partners = ssc_pack_indices(arena, partners, pair->a->comms.count);
    }
    ssc_arena_free(scratch);
    fit.ends_coincide &= !pair->is_mixed;
    return list.count ? fit : (ssc_fit){0};
}

/* One member may end later than another every time, which no number of pairs can tell from an
 * offset. So the error never falls much below the scatter. A few pairs may show too little of that,
 * and then the job's other pairs tell; or failing those, that ends are a transfer apart at most. */
void ssc_bound_fit(ssc_fit *fit, double usual_scatter_ns)
{
    enum { FEWEST_TO_TELL = 3 };
    double count = (double)fit->pair_count, scatter_ns = fit->scatter_ns;
    if (fit->pair_count < PLENTY && !isnan(usual_scatter_ns))
        scatter_ns = fmax(scatter_ns, usual_scatter_ns);
    else if (fit->freedom < FEWEST_TO_TELL)
        scatter_ns = fmax(scatter_ns, (double)fit->shortest_ns);
    scatter_ns = fmax(scatter_ns, LEAST_SCATTER_NS);
    double error_ns = RESOLUTION_NS + scatter_ns * (0.75 + 1.25 / sqrt(count));
    fit->clock.error_ns = (int64_t)fmin(error_ns, 1e15);
    fit->clock.rate_error =
        fmin(2 * SSC_MOST_DRIFT, (1 - fit->trust) * SSC_MOST_DRIFT +
                                     fit->trust * 2.5 * scatter_ns / fmax(1, fit->lever_ns));
}
