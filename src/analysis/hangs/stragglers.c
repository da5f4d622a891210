/* Slow ranks, from the times of their calls. Each call gets a delay that is the rank's own doing,
 * and its median at each place in the program is compared among like ranks. */
#include "analysis/hangs/hangs.h"

#include <inttypes.h>

enum { FEWEST_CALLS = 5 };
static const double CLEAR_LEAD = 0.8;

typedef enum {
    BY_COMPLETION, /* from the end of one call to the next, which needs no common clock */
    BY_ARRIVAL,    /* the same, where a call is taken to end when its last member comes */
    BY_DEVICE,     /* less the time that it waited, for the member that came last took least */
} method;

typedef struct {
    ssc_arena *arena;
    const ssc_calls *calls;
    method by;
    ssc_map *index_of; /* for each group: by number, in `extremes` */
    struct extreme {
        int64_t latest_ns;
        float shortest_ns;
    } * extremes;
    const int64_t *ahead_ns; /* each caller's clock, if arrivals are compared */
} timer;

static int64_t arrival_ns(const timer *self, const ssc_caller *caller, const ssc_call *call)
{
    return call->issued_ns - (self->ahead_ns && call->issued_ns != SSC_UNKNOWN
                                  ? self->ahead_ns[caller - self->calls->callers.at]
                                  : 0);
}

static void find_extremes(timer *self)
{
    SSC_VEC(struct extreme) all = {0};
    self->index_of = SSC_NEW(self->arena, ssc_map, self->calls->groups.count);
    for (size_t group = 0; group < self->calls->groups.count; group++) {
        self->index_of[group].arena = self->arena;
        /* The member that came last may be one without a record. */
        bool lacks_member = false;
        SSC_EACH(seat, self->calls->seats[group])
            lacks_member |= !seat->caller;
        if (lacks_member && self->by == BY_ARRIVAL)
            continue;
        SSC_EACH(seat, self->calls->seats[group]) {
            SSC_EACH(each, seat->collectives) {
                const ssc_call *call = ssc_call_of(seat->caller, *each);
                uint32_t *index = ssc_map_at(&self->index_of[group], call->sequence);
                if (*index == SSC_NONE) {
                    *index = (uint32_t)all.count;
                    *SSC_PUSH(self->arena, all) = (struct extreme){SSC_UNKNOWN, NAN};
                }
                all.at[*index] = (struct extreme){
                    ssc_max(all.at[*index].latest_ns, arrival_ns(self, seat->caller, call)),
                    fminf(all.at[*index].shortest_ns, call->device_ns)};
            }
        }
    }
    self->extremes = all.at;
}

static const struct extreme *extreme_of(const timer *self, const ssc_caller *caller, size_t call)
{
    uint32_t index = ssc_map_get(&self->index_of[ssc_seat_of(caller, call)->group],
                                 ssc_call_of(caller, call)->sequence);
    return index != SSC_NONE && ssc_op_synchronises(ssc_kind_of(caller, call)->op)
               ? &self->extremes[index]
               : NULL;
}

/* Or NAN. */
static double delay_ns(const timer *self, const ssc_caller *caller, size_t index)
{
    const ssc_call *call = ssc_call_of(caller, index), *before = call - 1;
    const struct extreme *all = self->by != BY_COMPLETION
                                    ? extreme_of(self, caller, index - (self->by == BY_ARRIVAL))
                                    : NULL;
    if (self->by == BY_DEVICE && ssc_op_is_point_to_point(ssc_kind_of(caller, index)->op))
        return -call->device_ns;
    if (self->by == BY_DEVICE)
        return all ? all->shortest_ns - call->device_ns : NAN;
    if (call->issued_ns == SSC_UNKNOWN || before->issued_ns == SSC_UNKNOWN)
        return NAN;
    double gap_ns = self->by == BY_COMPLETION
                        ? (double)(call->issued_ns - before->issued_ns) - before->latency_ns
                    : all ? (double)(arrival_ns(self, caller, call) - all->latest_ns)
                          : NAN;
    return gap_ns < 0 ? 0 : gap_ns;
}

/* ---- Places in the program ---- */

typedef struct {
    uint32_t site;
    const ssc_call_kind *kind;
    double count, median_ns;
} visit;
typedef SSC_VEC(visit) visits;

typedef struct {
    ssc_names marks, sites;
    SSC_VEC(ssc_sample) medians; /* for each site, of its ranks */
} program;

/* Stages of a pipeline do unlike work. Messages show them too. */
static int64_t stage_of(const ssc_caller *caller)
{
    int64_t stage = 0;
    SSC_EACH(group, caller->record->groups)
        stage = ssc_max(stage, group->info.own_position);
    return stage;
}

static visits time_visits(const timer *self, program *all, const ssc_caller *caller)
{
    ssc_arena *scratch = ssc_arena_child(self->arena);
    const ssc_call_kind_list *kinds = &caller->record->kinds;
    uint32_t *marks = SSC_NEW(scratch, uint32_t, kinds->count);
    int64_t stage = stage_of(caller);
    SSC_EACH(kind, *kinds)
        marks[kind - kinds->at] = SSC_INTERN_TUPLE(
            &all->marks, caller->stage, stage, kind->op, ssc_known_or(kind->stack, kind->elements),
            self->calls->groups.at[caller->seats[kind->group]->group].info.members.size);
    ssc_map index_of = {.arena = scratch};
    SSC_VEC(ssc_sample) samples = {0};
    visits own = {0};
    for (size_t i = 1; i < caller->record->calls.count; i++) {
        double ns = delay_ns(self, caller, i);
        int64_t pair = (int64_t)marks[ssc_call_of(caller, i - 1)->kind] << 32 |
                       marks[ssc_call_of(caller, i)->kind];
        if (isnan(ns))
            continue;
        uint32_t *index = ssc_map_at(&index_of, pair);
        if (*index == SSC_NONE) {
            *index = (uint32_t)samples.count;
            *SSC_PUSH(scratch, samples) = (ssc_sample){0};
            *SSC_PUSH(self->arena, own) =
                (visit){SSC_INTERN_TUPLE(&all->sites, pair), .kind = ssc_kind_of(caller, i)};
        }
        ssc_sample_add(scratch, &samples.at[*index], ns);
    }
    while (all->medians.count < all->sites.entries.count)
        *SSC_PUSH(self->arena, all->medians) = (ssc_sample){0};
    for (size_t i = 0; i < own.count; i++) {
        if (samples.at[i].count < FEWEST_CALLS)
            continue;
        own.at[i].count = (double)samples.at[i].count;
        own.at[i].median_ns = ssc_median(&samples.at[i]);
        ssc_sample_add(self->arena, &all->medians.at[own.at[i].site], own.at[i].median_ns);
    }
    ssc_arena_free(scratch);
    return own;
}

/* ---- Judging ---- */

typedef struct {
    const ssc_caller *caller;
    double excess_ns, usual_ns, span_ns;
    double lead_ns; /* at the places where it is early; this is taken off the excess already */
    const visit *worst;
    double worst_excess_ns; /* at each visit */
} lateness;

static lateness compare(const ssc_caller *caller, const visits *own, const double *usual_ns)
{
    const ssc_call_list *calls = &caller->record->calls;
    lateness result = {caller, .span_ns = calls->count ? ssc_number(SSC_LAST(*calls).issued_ns) -
                                                             ssc_number(calls->at->issued_ns)
                                                       : NAN};
    SSC_EACH(each, *own) {
        double excess_ns = each->median_ns - usual_ns[each->site];
        if (each->count == 0 || isnan(excess_ns))
            continue;
        result.excess_ns += each->count * excess_ns;
        result.lead_ns -= each->count * fmin(0, excess_ns);
        result.usual_ns += each->count * fmax(0, usual_ns[each->site]);
        if (!result.worst ||
            each->count * excess_ns > result.worst->count * result.worst_excess_ns) {
            result.worst = each;
            result.worst_excess_ns = excess_ns;
        }
    }
    return result;
}

static void tell(ssc_analysis *analysis, method by, const lateness *own)
{
    ssc_arena *arena = analysis->arena;
    int64_t rank = own->caller->rank;
    const ssc_call_kind *kind = own->worst->kind;
    bool is_host = by != BY_DEVICE && own->caller->record->runs_ahead;
    ssc_finding *finding = SSC_ADD_FINDING(
        analysis, SSC_SLOW_RANK, NAN, .subject = ssc_format(arena, "rank %" PRId64, rank),
        .rank = rank, .where = kind->where, .cause = is_host ? "host" : NULL,
        .sequence = (size_t)fmax(0, 1e6 * (1 - own->excess_ns / own->span_ns)));
    finding->message = ssc_format(
        arena,
        "Rank %" PRId64
        " is slow: it reaches its calls later than comparable ranks, by %s of the recorded time.",
        rank, ssc_say_share(arena, fmin(1, own->excess_ns / own->span_ns)));
    finding->evidence = ssc_format(
        arena, "It loses most before %s%s%s: %s each time. %s", kind->name ? kind->name : "a call",
        kind->where ? " at " : "", kind->where ? kind->where : "",
        ssc_say_time(arena, own->worst_excess_ns),
        by == BY_DEVICE ? "Its collectives are the shortest, so the others wait in theirs."
        : is_host ? "That is its host's time after one call has finished and before it makes the "
                    "next; devices were not checked."
                  : ssc_format(arena, "Between calls it takes %s longer than they do.",
                               ssc_say_share(arena, own->excess_ns / own->usual_ns)));
    finding->advice = "Profile that rank and a healthy one for a few steps, and run `stepscope "
                      "stragglers` to learn why.";
}

static lateness *compare_all(const timer *self)
{
    const ssc_calls *calls = self->calls;
    program all = {.marks.arena = self->arena, .sites.arena = self->arena};
    visits *own = SSC_NEW(self->arena, visits, calls->callers.count);
    for (size_t i = 0; i < calls->callers.count; i++)
        own[i] = time_visits(self, &all, &calls->callers.at[i]);
    double *usual_ns = SSC_NEW(self->arena, double, all.medians.count);
    for (size_t i = 0; i < all.medians.count; i++)
        usual_ns[i] = all.medians.at[i].count > 1 ? ssc_low_median(&all.medians.at[i]) : NAN;
    /* Ranks wait at different places, so each has some excess; what counts is that over its stage's
     * usual one. */
    lateness *lates = SSC_NEW(self->arena, lateness, calls->callers.count);
    ssc_sample *of_stage = SSC_NEW(self->arena, ssc_sample, calls->callers.count);
    for (size_t i = 0; i < calls->callers.count; i++) {
        lates[i] = compare(&calls->callers.at[i], &own[i], usual_ns);
        ssc_sample_add(self->arena, &of_stage[calls->callers.at[i].stage], lates[i].excess_ns);
    }
    double *base_ns = SSC_NEW(self->arena, double, calls->callers.count);
    for (size_t i = 0; i < calls->callers.count; i++)
        base_ns[i] = fmax(0, ssc_low_median(&of_stage[i]));
    for (size_t i = 0; i < calls->callers.count; i++)
        lates[i].excess_ns -= base_ns[calls->callers.at[i].stage];
    return lates;
}

static int compare_excess(const void *a, const void *b)
{
    const lateness *x = *(const lateness *const *)a, *y = *(const lateness *const *)b;
    return x->excess_ns != y->excess_ns ? SSC_COMPARE(y->excess_ns, x->excess_ns)
                                        : SSC_COMPARE(x, y);
}

/* Returns whether any ranks could be compared. */
static bool judge(ssc_analysis *analysis, const ssc_calls *calls, method by, ssc_map *is_told)
{
    timer self = {ssc_arena_child(analysis->arena), calls, .by = by};
    if (by == BY_ARRIVAL && !(self.ahead_ns = ssc_fit_callers_clocks(self.arena, calls)))
        return false;
    if (by != BY_COMPLETION)
        find_extremes(&self);
    const lateness *lates = compare_all(&self);
    bool has_compared = false;
    SSC_VEC(const lateness *) slow = {0};
    for (const lateness *late = lates; late < lates + calls->callers.count; late++) {
        has_compared |= late->worst != NULL;
        /* One that waits long in one group only passes that lateness on to the next. */
        bool inherits = by == BY_DEVICE && late->lead_ns > late->excess_ns / 8;
        if (late->worst && !inherits && late->span_ns > 0 &&
            late->excess_ns > analysis->thresholds->slow_rank * late->span_ns &&
            late->excess_ns > analysis->thresholds->slow_caller * late->usual_ns)
            *SSC_PUSH(self.arena, slow) = late;
    }
    SSC_SORT(slow, compare_excess);
    /* Waits on several streams overlap, so only a device that stands out alone is believed. */
    if (by == BY_DEVICE && slow.count > 1)
        slow.count = slow.at[1]->excess_ns < CLEAR_LEAD * slow.at[0]->excess_ns;
    SSC_EACH(late, slow) {
        if (!ssc_map_find(is_told, (*late)->caller->rank))
            tell(analysis, by, *late);
        ssc_map_at(is_told, (*late)->caller->rank);
    }
    ssc_arena_free(self.arena);
    return has_compared;
}

const char *ssc_find_slow_callers(ssc_analysis *analysis, const ssc_calls *calls)
{
    bool has_completions = false, has_durations = false, runs_ahead = false;
    SSC_EACH(caller, calls->callers) {
        runs_ahead |= caller->record->runs_ahead;
        SSC_EACH(call, caller->record->calls) {
            has_completions |= !isnan(call->latency_ns);
            has_durations |= !isnan(call->device_ns);
        }
    }
    /* A profile tells more. */
    ssc_map is_told = {.arena = analysis->arena};
    SSC_EACH(finding, analysis->findings)
        if (finding->id == SSC_SLOW_RANK)
            ssc_map_at(&is_told, finding->rank);
    size_t told_count = is_told.count;
    bool has_hosts = judge(analysis, calls,
                           has_completions || runs_ahead ? BY_COMPLETION : BY_ARRIVAL, &is_told);
    if (has_durations && runs_ahead &&
        (is_told.count > told_count || judge(analysis, calls, BY_DEVICE, &is_told)))
        return "devices";
    return !has_hosts ? NULL : runs_ahead ? "hosts" : "ranks";
}
