#include "export/excerpt.h"

#include "events/events.h"

#include <inttypes.h>

/* What Perfetto opens in seconds, and a person can still scroll through. */
enum { MOST_RANKS = 16, FEWEST_RANKS = 2, MOST_EVENTS = 500000 };

static bool is_everything(const ssc_ranges *ranges)
{
    return ranges->count == 1 && ranges->at[0].least == 0 && ranges->at[0].most == INT64_MAX;
}

/* Steps go by their aligned numbers or, in a job that has none, by their places in each rank. */
static int64_t step_number(const ssc_job *job, const ssc_rank *rank, uint32_t step)
{
    return job->alignment.step_count ? rank->steps.at[step].aligned : step;
}

static int64_t count_step_numbers(const ssc_excerpt *excerpt)
{
    int64_t most = 0;
    SSC_EACH(chosen, excerpt->ranks)
        most = ssc_max(most, (int64_t)chosen->rank->steps.count);
    return excerpt->job->alignment.step_count ? excerpt->job->alignment.step_count : most;
}

bool ssc_excerpt_has_step(const ssc_excerpt *excerpt, const ssc_rank *rank, uint32_t step)
{
    return excerpt->steps.count == 0 ||
           ssc_ranges_hold(&excerpt->steps, step_number(excerpt->job, rank, step));
}

/* A digest counts a fold as one event, and its totals count what was folded. */
static int64_t count_events(const ssc_rank *rank)
{
    int64_t work_count = 0;
    SSC_EACH(total, rank->digest->kernels)
        work_count += total->calls;
    return ssc_max(work_count, (int64_t)rank->digest->event_count);
}

static int64_t events_each_step(const ssc_rank *rank)
{
    return count_events(rank) / ssc_max(rank->real_step_count, 1) + 1;
}

/* ---- Ranks, the most telling first ---- */

typedef struct {
    const ssc_analysis *analysis;
    ssc_excerpt *excerpt;
    bool *is_taken;
    int64_t event_count; /* in one step of those taken */
} picker;

static void take(picker *pick, uint32_t index, const char *reason)
{
    const ssc_rank *rank = &pick->excerpt->job->ranks.at[index];
    size_t count = pick->excerpt->ranks.count;
    if (count == MOST_RANKS || pick->is_taken[index] || !ssc_has_events(rank->digest) ||
        (count >= FEWEST_RANKS && pick->event_count + events_each_step(rank) > MOST_EVENTS))
        return;
    pick->is_taken[index] = true;
    pick->event_count += events_each_step(rank);
    *SSC_PUSH(pick->analysis->arena, pick->excerpt->ranks) = (ssc_chosen_rank){rank, reason};
}

/* Of each of its groups, the member that waits longest for it, or else the first. */
static void take_peers(picker *pick, const ssc_rank *culprit)
{
    const ssc_job *job = pick->excerpt->job;
    uint32_t index = ssc_rank_index(job, culprit);
    const char *reason = ssc_format(pick->analysis->arena, "peer of rank %" PRId64, culprit->rank);
    ssc_arena *scratch = ssc_arena_child(pick->analysis->arena);
    bool *is_late = SSC_NEW(scratch, bool, job->ranks.count);
    is_late[index] = true;
    ssc_waits waits = ssc_waits_over(pick->analysis, scratch, 0, is_late);
    for (size_t endpoint = 0; endpoint < culprit->digest->endpoints.count; endpoint++) {
        ssc_wait longest = {.rank = SSC_NONE, .group = culprit->group_of_endpoint[endpoint]};
        const ssc_indices *members = &job->groups.at[longest.group].present;
        if (members->count > 1)
            longest.rank = members->at[members->at[0] == index];
        SSC_EACH(wait, waits)
            if (wait->group == longest.group && wait->wait_ns > longest.wait_ns)
                longest = *wait;
        if (longest.rank != SSC_NONE)
            take(pick, longest.rank, reason);
    }
    ssc_arena_free(scratch);
}

static int compare_costs(const void *a, const void *b)
{
    const ssc_finding *x = *(const ssc_finding *const *)a, *y = *(const ssc_finding *const *)b;
    int order = SSC_COMPARE(fmax(y->cost_ns, 0), fmax(x->cost_ns, 0));
    return order ? order : SSC_COMPARE(x, y);
}

typedef SSC_VEC(const ssc_finding *) finding_list;

static finding_list costliest_first(const ssc_analysis *analysis)
{
    finding_list findings = {0};
    SSC_EACH(finding, analysis->findings)
        *SSC_PUSH(analysis->arena, findings) = finding;
    SSC_SORT(findings, compare_costs);
    return findings;
}

/* Half the room is kept for their peers. */
static void take_culprits(picker *pick)
{
    ssc_excerpt *excerpt = pick->excerpt;
    finding_list findings = costliest_first(pick->analysis);
    SSC_EACH(finding, findings) {
        uint32_t index = ssc_job_find_rank(excerpt->job, (*finding)->rank);
        if (index != SSC_NONE && excerpt->ranks.count < MOST_RANKS / 2)
            take(pick, index, ssc_finding_names[(*finding)->id]);
    }
    for (size_t i = 0, count = excerpt->ranks.count; i < count; i++)
        take_peers(pick, excerpt->ranks.at[i].rank);
}

/* Those that differ from the first rank in their stage alone pass it their microbatches. */
static void take_pipeline(picker *pick)
{
    const ssc_job *job = pick->excerpt->job;
    const ssc_rank *first =
        pick->excerpt->ranks.count ? pick->excerpt->ranks.at[0].rank : job->ranks.at;
    SSC_EACH(rank, job->ranks) {
        bool is_in_line = ssc_stage_of(rank) != SSC_UNKNOWN;
        for (int axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++)
            is_in_line &= axis == SSC_AXIS_PP || rank->coordinate[axis] == first->coordinate[axis];
        if (is_in_line)
            take(pick, ssc_rank_index(job, rank), "one of each stage");
    }
}

static int compare_chosen(const void *a, const void *b)
{
    return SSC_COMPARE(((const ssc_chosen_rank *)a)->rank, ((const ssc_chosen_rank *)b)->rank);
}

static const char *say_reasons(ssc_arena *arena, const ssc_excerpt *excerpt)
{
    ssc_text text = {.arena = arena};
    ssc_numbers alike = {0};
    SSC_EACH(chosen, excerpt->ranks) {
        *SSC_PUSH(arena, alike) = chosen->rank->rank;
        if (chosen != &SSC_LAST(excerpt->ranks) && strcmp(chosen->reason, chosen[1].reason) == 0)
            continue;
        ssc_text_add_item(&text, "; ", "%s (%s)", ssc_say_list(arena, "rank", &alike),
                          chosen->reason);
        alike.count = 0;
    }
    return ssc_text_string(&text);
}

static void pick_ranks(const ssc_analysis *analysis, ssc_excerpt *excerpt)
{
    ssc_job *job = analysis->job;
    picker pick = {analysis, excerpt, SSC_NEW(analysis->arena, bool, job->ranks.count), 0};
    take_culprits(&pick);
    take_pipeline(&pick);
    int64_t left_out_count = 0;
    for (uint32_t i = 0; i < job->ranks.count; i++) {
        take(&pick, i, "lowest of the rest");
        left_out_count += !pick.is_taken[i] && ssc_has_events(job->ranks.at[i].digest);
    }
    ssc_note(&job->notes, "timeline_ranks_chosen", left_out_count,
             "to keep the file small it has %zu of %zu ranks: %s. --ranks names others, or all",
             excerpt->ranks.count, job->ranks.count, say_reasons(analysis->arena, excerpt));
    for (size_t i = 0; left_out_count == 0 && i < excerpt->ranks.count; i++)
        excerpt->ranks.at[i].reason = NULL;
    SSC_SORT(excerpt->ranks, compare_chosen);
}

/* ---- Steps ---- */

/* The first that the costliest finding names, or else the middle one, which is past any warm-up. */
static int64_t telling_step(const ssc_analysis *analysis, int64_t step_count, const char **reason)
{
    finding_list findings = costliest_first(analysis);
    SSC_EACH(finding, findings) {
        if ((*finding)->steps.count) {
            *reason =
                ssc_format(analysis->arena, "where %s shows", ssc_finding_names[(*finding)->id]);
            return (*finding)->steps.at[0];
        }
    }
    *reason = "from the middle";
    return step_count / 2;
}

static void pick_steps(const ssc_analysis *analysis, ssc_excerpt *excerpt)
{
    int64_t all_events = 0, step_events = 0, step_count = count_step_numbers(excerpt);
    SSC_EACH(chosen, excerpt->ranks) {
        all_events += count_events(chosen->rank);
        step_events += events_each_step(chosen->rank);
    }
    if (all_events <= MOST_EVENTS || step_count == 1)
        return;
    const char *reason;
    int64_t count = ssc_min(ssc_max(MOST_EVENTS / ssc_max(step_events, 1), 1), step_count);
    int64_t first = telling_step(analysis, step_count, &reason) - count / 2;
    first = ssc_max(0, ssc_min(first, step_count - count));
    *SSC_PUSH(analysis->arena, excerpt->steps) = (ssc_range){first, first + count - 1};
    ssc_numbers numbers = {0};
    for (int64_t i = 0; i < count; i++)
        *SSC_PUSH(analysis->arena, numbers) = first + i;
    ssc_note(&analysis->job->notes, "timeline_steps_chosen", 1,
             "to keep the file small it has %s of %" PRId64 ", %s. --steps names others, or all",
             ssc_say_list(analysis->arena, "step", &numbers), step_count, reason);
}

/* ---- What the user chose ---- */

static ssc_status take_ranks(const ssc_analysis *analysis, const ssc_ranges *ranges,
                             ssc_excerpt *excerpt, ssc_error *error)
{
    ssc_numbers present = {0};
    SSC_EACH(rank, analysis->job->ranks) {
        *SSC_PUSH(analysis->arena, present) = rank->rank;
        if (ssc_ranges_hold(ranges, rank->rank) && ssc_has_events(rank->digest))
            *SSC_PUSH(analysis->arena, excerpt->ranks) = (ssc_chosen_rank){rank, NULL};
    }
    SSC_EACH(range, *ranges) {
        size_t i = 0;
        while (i < present.count && present.at[i] < range->least)
            i++;
        if (present.count && (i == present.count || present.at[i] > range->most))
            return ssc_fail(error, SSC_EUSAGE,
                            "--ranks: no profile of rank %" PRId64 "; the run has %s", range->least,
                            ssc_say_list(analysis->arena, "rank", &present));
    }
    return SSC_OK;
}

static ssc_status take_steps(const ssc_ranges *ranges, ssc_excerpt *excerpt, ssc_error *error)
{
    int64_t step_count = count_step_numbers(excerpt);
    SSC_EACH(range, *ranges)
        if (range->least >= step_count)
            return ssc_fail(error, SSC_EUSAGE,
                            "--steps: no step %" PRId64 "; steps count from 0 to %" PRId64
                            " here, whatever the profile calls them",
                            range->least, step_count - 1);
    if (!is_everything(ranges))
        excerpt->steps = *ranges;
    return SSC_OK;
}

ssc_status ssc_choose_excerpt(const ssc_analysis *analysis, ssc_ranges ranks, ssc_ranges steps,
                              ssc_excerpt *excerpt, ssc_error *error)
{
    const ssc_job *job = analysis->job;
    *excerpt = (ssc_excerpt){.job = job};
    if (ranks.count)
        SSC_TRY(take_ranks(analysis, &ranks, excerpt, error));
    else
        pick_ranks(analysis, excerpt);
    if (excerpt->ranks.count == 0)
        return SSC_OK;
    if (steps.count)
        return take_steps(&steps, excerpt, error);
    pick_steps(analysis, excerpt);
    return SSC_OK;
}
