/* Finds the members of a stream's collectives.
 *
 * The choices are the groups that the ranks declare or, if they declare none, all regular ones. A
 * choice fits as well as its witnesses' kernels fit those of the members at each distance that
 * divides its size: a group that is too large, or mixes two axes, fails one of them. Parts of the
 * right group fit too, so the largest that fits as well as any wins. Three more things are known.
 * Ranks in lockstep end everything together, and reduce gradients with others. Stages of a pipeline
 * never end together by chance. And a job's ranks are connected by more than scalars, so if they
 * are not yet, ends that looked too loose for one group were those of a slow network. */
#include "base/sets.h"
#include "base/stats.h"
#include "join/groups/streams.h"

/* A reduction this small or this short is of a loss or a norm, which any ranks may share. */
enum { SCALAR_BYTES = 64, TIMED = 8 /* operations */ };
#define SCALAR_NS (50 * SSC_US)

/* A regular shape, or else a place among the groups that each rank declares. */
typedef struct {
    ssc_shape shape;
    size_t declared;
    uint32_t size;
    double misfit;
} choice;

typedef struct {
    double calls;
    ssc_stream_class *kin;
    SSC_VEC(choice) choices;
    const choice *chosen;       /* or NULL */
    int64_t shortest_ns[TIMED]; /* over its ranks, from the last back; 0 for a known scalar */
    bool is_of_scalars;
} question;
typedef SSC_VEC(question) questions;

/* Unknown members if there is no choice, or the rank is not in that group. */
static ssc_members members_of(const ssc_stream_survey *survey, const choice *each,
                              const ssc_stream *stream)
{
    int64_t rank = ssc_rank_of_stream(survey, stream);
    if (!each)
        return (ssc_members){0};
    if (each->shape.size)
        return ssc_members_around(each->shape, rank);
    ssc_members members = stream->digest->groups.at[each->declared].members;
    bool is_within =
        members.known && ssc_member_at(&members, members.size - 1) < survey->world_size;
    return is_within && ssc_member_position(&members, rank) != SSC_UNKNOWN ? members
                                                                           : (ssc_members){0};
}

static int64_t member_after(const ssc_stream_survey *survey, const ssc_members *members,
                            const ssc_stream *stream, int64_t hop)
{
    int64_t position = ssc_member_position(members, ssc_rank_of_stream(survey, stream));
    return ssc_member_at(members, (position + hop) % members->size);
}

/* NAN if none of those members was read. */
static double misfit_of(ssc_stream_survey *survey, ssc_stream_class *kin, const choice *each)
{
    double worst = NAN;
    SSC_EACH(hop, survey->divisors) {
        if (*hop > each->size / 2 || worst >= SSC_NO_FIT)
            break;
        if (each->size % *hop)
            continue;
        double sum = 0, count = 0;
        const ssc_stream *stream;
        for (size_t i = 0; (stream = ssc_witness(kin, i)); i++) {
            ssc_members members = members_of(survey, each, stream);
            double misfit = members.size > 1
                                ? ssc_stream_misfit(survey, kin, stream,
                                                    member_after(survey, &members, stream, *hop))
                                : SSC_NO_FIT;
            sum += isnan(misfit) ? 0 : misfit;
            count += !isnan(misfit);
        }
        worst = fmax(worst, sum / count);
    }
    return worst;
}

static void add_choice(ssc_stream_survey *survey, question *asked, choice each)
{
    each.size = members_of(survey, &each, asked->kin->streams.at[0]).size;
    each.misfit = misfit_of(survey, asked->kin, &each);
    if (each.misfit < SSC_NO_FIT)
        *SSC_PUSH(survey->scratch, asked->choices) = each;
}

static void list_choices(ssc_stream_survey *survey, question *asked)
{
    const ssc_stream *stream = asked->kin->streams.at[0];
    bool is_own_library = stream->digest->endpoints.at[stream->endpoint].axis;
    for (size_t i = 0; i < stream->digest->groups.count && !is_own_library; i++)
        add_choice(survey, asked, (choice){.declared = i});
    /* Groups that were met in events are only those that labelled kernels used. */
    if (asked->choices.count && stream->digest->groups.at[0].is_default)
        return;
    SSC_EACH(stride, survey->divisors)
        SSC_EACH(size, survey->divisors)
            if (*size > 1 && survey->world_size / *stride % *size == 0)
                add_choice(survey, asked, (choice){.shape = {*stride, *size}});
}

/* ---- Choosing ---- */

/* Whether some member is, or is not, in one of these sets with the first witness. */
static bool has_member(const ssc_stream_survey *survey, const question *asked, const choice *each,
                       uint32_t *sets, bool in_own_set)
{
    const ssc_stream *stream = asked->kin->streams.at[0];
    int64_t rank = ssc_rank_of_stream(survey, stream);
    ssc_members members = members_of(survey, each, stream);
    for (uint32_t i = 0; i < members.size; i++) {
        int64_t other = ssc_member_at(&members, i);
        if (other != rank && other < survey->world_size &&
            (in_own_set || ssc_job_find_rank(survey->job, other) != SSC_NONE) &&
            (ssc_set_of(sets, (uint32_t)other) == ssc_set_of(sets, (uint32_t)rank)) == in_own_set)
            return true;
    }
    return false;
}

static void find_shortest(const ssc_stream_survey *survey, question *asked)
{
    for (size_t k = 0; k < TIMED; k++)
        asked->shortest_ns[k] = INT64_MAX;
    SSC_EACH(stream, asked->kin->streams) {
        ssc_arena *scratch = ssc_arena_child(survey->scratch);
        ssc_comm_list comms = ssc_unpack_lanes(scratch, &(*stream)->participant.lanes);
        for (size_t k = 0; k < TIMED; k++) {
            const ssc_comm *comm = &comms.at[comms.count - 1 - k % comms.count];
            int64_t length_ns = comm->info.size_bytes == SSC_UNKNOWN    ? ssc_length_ns(comm->time)
                                : comm->info.size_bytes <= SCALAR_BYTES ? 0
                                                                        : INT64_MAX;
            asked->shortest_ns[k] = ssc_min(asked->shortest_ns[k], length_ns);
        }
        ssc_arena_free(scratch);
    }
}

/* Only the member that comes last shows how short it is, and that may be of another class. */
static bool holds_scalars(const questions *all, const question *asked)
{
    const ssc_stream *stream = asked->kin->streams.at[0];
    if (ssc_op_is_point_to_point(stream->op))
        return false;
    size_t short_count = 0;
    for (size_t k = 0; k < TIMED; k++) {
        bool is_short = false;
        SSC_EACH(other, *all)
            is_short |= other->shortest_ns[k] < SCALAR_NS &&
                        ssc_could_be_partners(stream, other->kin->streams.at[0]);
        short_count += is_short;
    }
    return 2 * short_count > TIMED;
}

/* Stages share little but reductions of scalars, so anything else needs several ends to show it. */
static bool is_credible(const ssc_stream_survey *survey, const question *asked, const choice *each)
{
    const ssc_stream *stream = asked->kin->streams.at[0];
    return asked->is_of_scalars || (ssc_op_is_point_to_point(stream->op) && !stream->is_exchange) ||
           (stream->op == SSC_OP_ALL_REDUCE && stream->count > 2) ||
           !has_member(survey, asked, each, survey->pipelines, true);
}

/* How much worse than the best a choice may fit. Drift between hosts makes few ends fit badly. In a
 * ring only neighbours end together, so no choice fits well, and a large one says nothing. */
static double slack_of(const question *asked, double least)
{
    const ssc_stream *stream = asked->kin->streams.at[0];
    if (ssc_op_is_point_to_point(stream->op) && least > log(SSC_LEAST_TOLERANCE_NS))
        return 0;
    return SSC_AS_GOOD * (asked->is_of_scalars ? 3 : stream->count <= 4 ? 2 : 1);
}

static void choose(const ssc_stream_survey *survey, question *asked)
{
    size_t kept = 0;
    double least = INFINITY;
    SSC_EACH(each, asked->choices) {
        if (is_credible(survey, asked, each)) {
            least = fmin(least, each->misfit);
            asked->choices.at[kept++] = *each;
        }
    }
    asked->choices.count = kept;
    double count = (double)asked->kin->streams.at[0]->count;
    least = fmax(least, SSC_EXACT_FIT - SSC_AS_GOOD + (count <= 4 ? 1 : 0));
    int64_t best_merit = 0;
    SSC_EACH(each, asked->choices) {
        if (each->misfit > least + slack_of(asked, least))
            continue;
        bool is_free = asked->is_of_scalars ||
                       has_member(survey, asked, each, survey->pipelines, true) ||
                       !has_member(survey, asked, each, survey->lockstep, true);
        int64_t merit = each->size + (is_free ? survey->world_size : 0);
        asked->chosen = merit > best_merit ? each : asked->chosen;
        best_merit = ssc_max(best_merit, merit);
    }
}

static void unite(const ssc_stream_survey *survey, const question *asked, uint32_t *sets)
{
    SSC_EACH(stream, asked->kin->streams) {
        ssc_members members = members_of(survey, asked->chosen, *stream);
        if (!members.known)
            continue;
        uint32_t rank = (uint32_t)ssc_rank_of_stream(survey, *stream);
        ssc_sets_unite(sets, rank, (uint32_t)members.first);
        ssc_sets_unite(sets, rank, (uint32_t)member_after(survey, &members, *stream, 1));
    }
}

/* Its messages open a step, and those of the group's first member do not. */
static bool is_later_stage(const ssc_stream_survey *survey, const question *asked)
{
    const ssc_stream *stream = asked->kin->streams.at[0];
    ssc_members members = members_of(survey, asked->chosen, stream);
    uint32_t first = members.known ? ssc_job_find_rank(survey->job, members.first) : SSC_NONE;
    if (first == SSC_NONE)
        return false;
    SSC_EACH(theirs, survey->of_rank[first])
        if (theirs->opens_step)
            return false;
    return stream->opens_step;
}

static bool are_one_choice(const choice *a, const choice *b)
{
    return a->shape.stride == b->shape.stride && a->size == b->size && a->declared == b->declared;
}

/* Takes the best-fitting choice that joins ranks which nothing else does, for all the streams that
 * had the same group before. Returns false if there is none. */
static bool widen(ssc_stream_survey *survey, const questions *all)
{
    const choice *best = NULL, *narrow = NULL;
    SSC_EACH(asked, *all) {
        SSC_EACH(each, asked->choices) {
            if (!asked->is_of_scalars && each->size > asked->chosen->size &&
                each->shape.stride == asked->chosen->shape.stride &&
                (!best || each->misfit < best->misfit) &&
                has_member(survey, asked, each, survey->connected, false)) {
                best = each;
                narrow = asked->chosen;
            }
        }
    }
    SSC_EACH(asked, *all) {
        for (size_t i = 0; best && i < asked->choices.count; i++) {
            if (are_one_choice(asked->chosen, narrow) &&
                are_one_choice(&asked->choices.at[i], best)) {
                asked->chosen = &asked->choices.at[i];
                unite(survey, asked, survey->connected);
            }
        }
    }
    return best != NULL;
}

static void connect_labelled(ssc_stream_survey *survey)
{
    const ssc_job *job = survey->job;
    SSC_EACH(rank, job->ranks) {
        for (size_t i = 0; i < rank->digest->endpoints.count; i++) {
            uint32_t group = rank->group_of_endpoint[i];
            if (group == SSC_NONE || job->groups.at[group].present.count == 0)
                continue;
            uint32_t first = (uint32_t)job->ranks.at[job->groups.at[group].present.at[0]].rank;
            const ssc_endpoint *endpoint = &rank->digest->endpoints.at[i];
            ssc_sets_unite(survey->connected, (uint32_t)rank->rank, first);
            /* Graphs hold layers, and leave out the messages between stages. */
            if (endpoint->is_one_way && !ssc_is_unlabelled_stream(endpoint))
                ssc_sets_unite(survey->pipelines, (uint32_t)rank->rank, first);
        }
    }
}

/* Messages first, since they may show a pipeline; then the busiest. */
static int compare_questions(const void *a, const void *b)
{
    const question *x = a, *y = b;
    int order = SSC_COMPARE(ssc_op_is_point_to_point(y->kin->streams.at[0]->op),
                            ssc_op_is_point_to_point(x->kin->streams.at[0]->op));
    order = order ? order : SSC_COMPARE(y->calls, x->calls);
    return order ? order : SSC_COMPARE(x->kin, y->kin);
}

static questions ask(ssc_stream_survey *survey, ssc_stream_test *is_asked)
{
    questions all = {0};
    SSC_EACH(kin, survey->classes) {
        const ssc_stream *stream = kin->streams.at[0];
        question asked = {stream->calls_each_step, .kin = kin};
        if (!ssc_is_assigned(survey, stream) && is_asked(survey, stream))
            list_choices(survey, &asked);
        if (asked.choices.count == 0)
            continue;
        find_shortest(survey, &asked);
        *SSC_PUSH(survey->scratch, all) = asked;
    }
    SSC_SORT(all, compare_questions);
    return all;
}

static void assign(ssc_stream_survey *survey, const question *asked)
{
    SSC_EACH(stream, asked->kin->streams) {
        ssc_members members = members_of(survey, asked->chosen, *stream);
        if (members.size > 1)
            ssc_assign_stream(survey, *stream, members);
    }
}

/* It reduces in the forward pass, or shares a queue with a stream that does. */
static bool is_tensor_parallel(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    SSC_EACH(other, survey->of_rank[stream->participant.rank])
        if (other->first.queue == stream->first.queue &&
            2 * stream->calls_each_step > other->calls_each_step && other->reduces_in_forward)
            return !ssc_op_is_point_to_point(stream->op);
    return false;
}

void ssc_find_lockstep(ssc_stream_survey *survey)
{
    questions all = ask(survey, is_tensor_parallel);
    SSC_EACH(asked, all)
        choose(survey, asked);
    SSC_EACH(asked, all) {
        unite(survey, asked, survey->lockstep);
        assign(survey, asked);
    }
}

static bool has_members(const ssc_stream_survey *survey, const ssc_stream *stream)
{
    (void)survey;
    return !ssc_op_is_one_way(stream->op);
}

void ssc_find_members(ssc_stream_survey *survey)
{
    questions all = ask(survey, has_members);
    connect_labelled(survey);
    SSC_EACH(asked, all) {
        asked->is_of_scalars = holds_scalars(&all, asked);
        choose(survey, asked);
        if (!asked->is_of_scalars)
            unite(survey, asked, survey->connected);
        if (is_later_stage(survey, asked))
            unite(survey, asked, survey->pipelines);
    }
    while (widen(survey, &all))
        continue;
    SSC_EACH(asked, all)
        assign(survey, asked);
}
