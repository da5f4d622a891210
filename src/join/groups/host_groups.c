/* Gloo's events name no group. But each group has its own worker threads, started in the order in
 * which the groups were made, and a group's members finish each operation together. So a rank's
 * endpoints are matched to its groups, in order, such that their ends fit the members' best. Ranks
 * with as many endpoints and groups run the same program, and pool their evidence. */
#include "base/stats.h"
#include "join/stages.h"

enum { MOST_VOTERS = 16, MOST_PEERS = 3 };
/* Of one rank. Each endpoint is fitted to each endpoint of each group's members. */
enum { MOST_ENDPOINTS = 64, MOST_GROUPS = 256 };

/* In units of misfit. */
#define NO_FIT 25.0
#define DEFAULT_GROUP_COST 0.7  /* it fits whatever all ranks happen to finish together */
#define PIPELINE_GROUP_COST 2.0 /* it sends and receives, which takes no worker */
#define SHARED_GROUP_COST 1.5   /* two endpoints for one group: its threads were not paired */

typedef struct {
    int64_t worker_id;
    uint32_t endpoint;
    ssc_participant participant;
} worker_endpoint;

typedef struct {
    SSC_VEC(worker_endpoint) endpoints; /* in order of thread id */
    ssc_indices groups;                 /* that the rank is in, in order of making */
    int64_t step_ns;
} rank_view;

typedef struct {
    ssc_job *job;
    ssc_arena *scratch;
    rank_view *views;
} recovery;

static void look_at(recovery *work, const ssc_rank *rank, rank_view *view)
{
    const ssc_digest *digest = rank->digest;
    for (size_t i = 0; i < digest->groups.count; i++) {
        const ssc_members *members = &digest->groups.at[i].members;
        if (members->size > 1 &&
            (!members->known || ssc_member_position(members, rank->rank) != SSC_UNKNOWN))
            *SSC_PUSH(work->scratch, view->groups) = rank->group_of_declared[i];
    }
    for (uint32_t i = 0; i < digest->endpoints.count; i++) {
        worker_endpoint endpoint = {
            digest->endpoints.at[i].carrier, i, {.rank = ssc_rank_index(work->job, rank)}};
        if (endpoint.worker_id < 0 || rank->group_of_endpoint[i] != SSC_NONE)
            continue;
        if (view->endpoints.count == MOST_ENDPOINTS || view->groups.count > MOST_GROUPS) {
            ssc_warn(&work->job->notes, "limit_passed", 1,
                     "Gloo's threads were not matched to groups on ranks past the limits of %d "
                     "channels and %d groups",
                     MOST_ENDPOINTS, MOST_GROUPS);
            view->endpoints.count = 0;
            break;
        }
        SSC_EACH(lane, rank->lanes)
            if (lane->endpoint == i)
                *SSC_PUSH(work->scratch, endpoint.participant.lanes) = lane;
        *SSC_PUSH(work->scratch, view->endpoints) = endpoint;
    }
    SSC_SORT(view->endpoints, ssc_compare_int64);
    view->step_ns = view->endpoints.count ? ssc_usual_step_ns(work->scratch, rank) : 0;
}

static bool is_declared_pipeline(const ssc_job *job, uint32_t group)
{
    const ssc_rule *rule = ssc_rule_of_group(job, &job->groups.at[group]);
    return rule && rule->axis == SSC_AXIS_PP && !rule->is_auxiliary;
}

static double prior_cost(const ssc_job *job, uint32_t group)
{
    return job->groups.at[group].info.is_default ? DEFAULT_GROUP_COST
           : is_declared_pipeline(job, group)    ? PIPELINE_GROUP_COST
                                                 : 0;
}

/* How badly an endpoint fits a few of the group's other members. NAN if none was read. */
static double misfit_with(const recovery *work, uint32_t rank, const ssc_participant *participant,
                          uint32_t group)
{
    const ssc_indices *present = &work->job->groups.at[group].present;
    int64_t step_ns = work->views[rank].step_ns;
    size_t stride = present->count / (MOST_PEERS + 1) + 1;
    ssc_sample misfits = {0};
    for (size_t i = present->count - 1; i < present->count; i -= stride) {
        double best = NO_FIT;
        if (present->at[i] == rank)
            continue;
        SSC_EACH(theirs, work->views[present->at[i]].endpoints)
            best = fmin(best, ssc_misfit_of(work->scratch, work->job, participant,
                                            &theirs->participant, step_ns, false));
        ssc_sample_add(work->scratch, &misfits, best);
    }
    return ssc_mean(&misfits);
}

static bool are_alike(const rank_view *a, const rank_view *b)
{
    return a->endpoints.count == b->endpoints.count && a->groups.count == b->groups.count;
}

/* Returns costs[endpoint][group] for the ranks like `model`, and whether all rest on evidence. */
static double *poll_ranks(const recovery *work, uint32_t model, bool *has_evidence)
{
    const rank_view *shape = &work->views[model];
    size_t width = shape->groups.count, cells = shape->endpoints.count * width, voters = 0;
    ssc_sample *votes = SSC_NEW(work->scratch, ssc_sample, cells);
    for (uint32_t rank = model; rank < work->job->ranks.count && voters < MOST_VOTERS; rank++) {
        const rank_view *view = &work->views[rank];
        voters += are_alike(view, shape);
        for (size_t cell = 0; cell < cells && are_alike(view, shape); cell++) {
            double misfit = misfit_with(work, rank, &view->endpoints.at[cell / width].participant,
                                        view->groups.at[cell % width]);
            if (!isnan(misfit))
                ssc_sample_add(work->scratch, &votes[cell], misfit);
        }
    }
    *has_evidence = true;
    for (size_t cell = 0; cell < cells; cell++)
        *has_evidence &= votes[cell].count > 0;
    double *costs = SSC_NEW(work->scratch, double, cells);
    for (size_t cell = 0; cell < cells; cell++)
        costs[cell] = prior_cost(work->job, shape->groups.at[cell % width]) +
                      (*has_evidence ? ssc_mean(&votes[cell]) : 0);
    return costs;
}

/* The cheapest choice of a group for each endpoint that keeps their order. Overwrites `costs`. */
static size_t *choose_in_order(ssc_arena *arena, double *costs, size_t height, size_t width)
{
    size_t *came_from = SSC_NEW(arena, size_t, height * width),
           *choices = SSC_NEW(arena, size_t, height);
    for (size_t cell = width; cell < height * width; cell++) {
        const double *above = &costs[cell - width - cell % width];
        size_t best = cell % width;
        double best_cost = above[best] + SHARED_GROUP_COST;
        for (size_t earlier = 0; earlier < cell % width; earlier++) {
            if (above[earlier] < best_cost) {
                best = earlier;
                best_cost = above[earlier];
            }
        }
        costs[cell] += best_cost;
        came_from[cell] = best;
    }
    const double *last = &costs[(height - 1) * width];
    for (size_t group = 0; group < width; group++)
        choices[height - 1] = last[group] < last[choices[height - 1]] ? group : choices[height - 1];
    for (size_t endpoint = height - 1; endpoint > 0; endpoint--)
        choices[endpoint - 1] = came_from[endpoint * width + choices[endpoint]];
    return choices;
}

static void recover_like(recovery *work, uint32_t model, bool *is_done)
{
    const rank_view *shape = &work->views[model];
    bool has_evidence;
    double *costs = poll_ranks(work, model, &has_evidence);
    size_t likely_groups = 0;
    SSC_EACH(group, shape->groups)
        likely_groups += prior_cost(work->job, *group) == 0;
    bool is_decided =
        has_evidence || likely_groups == shape->endpoints.count || shape->groups.count == 1;
    const size_t *choices =
        choose_in_order(work->scratch, costs, shape->endpoints.count, shape->groups.count);

    for (size_t rank = model; rank < work->job->ranks.count; rank++) {
        const rank_view *view = &work->views[rank];
        is_done[rank] |= are_alike(view, shape);
        for (size_t i = 0; is_decided && are_alike(view, shape) && i < view->endpoints.count; i++)
            work->job->ranks.at[rank].group_of_endpoint[view->endpoints.at[i].endpoint] =
                view->groups.at[choices[i]];
    }
    ssc_note(&work->job->notes, "comm_group_recovered", is_decided && shape->groups.count > 1,
             "gloo events name no process group; their groups were inferred from thread order%s",
             has_evidence ? " and from which ranks finish together" : " alone");
}

/* Sends and receives belong to the pipeline's group, or to the one that nothing else has claimed.
 */
static uint32_t group_for_messages(const ssc_job *job, const ssc_rank *rank, const rank_view *view)
{
    uint32_t unclaimed = SSC_NONE;
    size_t unclaimed_count = 0;
    SSC_EACH(group, view->groups) {
        if (is_declared_pipeline(job, *group))
            return *group;
        bool is_claimed = job->groups.at[*group].info.is_default;
        for (size_t i = 0; i < rank->digest->endpoints.count; i++)
            is_claimed |= rank->group_of_endpoint[i] == *group;
        unclaimed = is_claimed ? unclaimed : *group;
        unclaimed_count += !is_claimed;
    }
    return unclaimed_count == 1 ? unclaimed : SSC_NONE;
}

void ssc_recover_host_groups(ssc_job *job)
{
    ssc_arena *scratch = ssc_arena_child(job->arena);
    recovery work = {job, scratch, SSC_NEW(scratch, rank_view, job->ranks.count)};
    bool *is_done = SSC_NEW(scratch, bool, job->ranks.count);
    for (size_t i = 0; i < job->ranks.count; i++)
        look_at(&work, &job->ranks.at[i], &work.views[i]);
    for (uint32_t i = 0; i < job->ranks.count; i++)
        if (!is_done[i] && work.views[i].endpoints.count && work.views[i].groups.count)
            recover_like(&work, i, is_done);
    SSC_EACH(rank, job->ranks)
        for (size_t i = 0; i < rank->digest->endpoints.count; i++)
            if (rank->digest->endpoints.at[i].is_one_way &&
                rank->group_of_endpoint[i] == SSC_NONE &&
                !ssc_is_unlabelled_stream(&rank->digest->endpoints.at[i]))
                rank->group_of_endpoint[i] =
                    group_for_messages(job, rank, &work.views[ssc_rank_index(job, rank)]);
    ssc_arena_free(scratch);
}
