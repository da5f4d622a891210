/* Pipelines whose calls were traced. The steps say whether a rank waits for input; the bottleneck
 * is then the stage that holds most of that wait. */
#include "analysis/input/input.h"

#include <inttypes.h>

/* Below this share of the wait, the cause lies in stages that were not recorded. */
#define LEAST_EXPLAINED 0.25

/* A rank that has a bottleneck. */
typedef struct {
    size_t verdict;
    double cost_ns;  /* the stage's part of the rank's exposed wait in a step; or NAN */
    double speed_up; /* that would end the wait; or NAN */
} sufferer;

/* Those with the same one. */
typedef SSC_VEC(sufferer) sufferers;

typedef struct {
    ssc_analysis *analysis;
    ssc_input_verdicts *verdicts;
    const char *blamed; /* the id of the costliest finding whose cause is input; or NULL */
    ssc_names keys;
    SSC_VEC(sufferers) groups;
} survey;

static const ssc_input_stage *most_waited_for(const ssc_input_pipeline *pipeline)
{
    const ssc_input_stage *worst = NULL;
    double explained_ns = 0;
    SSC_EACH(stage, pipeline->stages) {
        if (stage->kind == SSC_STAGE_RELAY)
            continue;
        explained_ns += (double)stage->wait_ns;
        if (!worst || stage->wait_ns > worst->wait_ns)
            worst = stage;
    }
    return explained_ns > LEAST_EXPLAINED * (double)pipeline->wait_ns ? worst : NULL;
}

static bool has_workers(const ssc_input_pipeline *pipeline, const ssc_input_stage *stage)
{
    const ssc_input_stage *interleave = ssc_interleave_around(pipeline, stage);
    return stage->works_ahead || (interleave && interleave->works_ahead);
}

/* A rank without a usable step has only its capture to go by. */
static bool is_held_up(const survey *all, const ssc_rank *rank, const ssc_input_pipeline *pipeline)
{
    const ssc_mean_step *mean = &all->analysis->means[ssc_rank_index(all->analysis->job, rank)];
    double share = all->analysis->thresholds->input_bound;
    if (mean->step_count == 0)
        return !rank->digest->has_steps && !rank->digest->has_device_work &&
               (double)pipeline->wait_ns > share * (double)ssc_length_ns(rank->digest->extent);
    return all->blamed &&
           mean->input_ns > share * (mean->duration_ns - mean->wait_by_axis_ns[SSC_AXIS_PP]);
}

/* A stage that works beside training takes the whole step; one that does not, only the wait. */
static sufferer measure(const survey *all, const ssc_rank *rank, size_t index)
{
    const ssc_input_verdict *verdict = &all->verdicts->at[index];
    const ssc_mean_step *mean = &all->analysis->means[ssc_rank_index(all->analysis->job, rank)];
    double all_waits_ns = 0;
    SSC_EACH(pipeline, rank->digest->input.pipelines)
        all_waits_ns += (double)pipeline->wait_ns;
    double loading_ns = ssc_overlaps_training(verdict->pipeline, verdict->bottleneck)
                            ? mean->duration_ns
                            : mean->input_ns;
    return (sufferer){index, mean->input_ns * (double)verdict->bottleneck->wait_ns / all_waits_ns,
                      rank->digest->has_steps ? loading_ns / (mean->duration_ns - mean->input_ns)
                                              : NAN};
}

static void judge_rank(survey *all, const ssc_rank *rank, size_t index)
{
    ssc_arena *arena = all->analysis->arena;
    ssc_input_verdict *verdict = &all->verdicts->at[index];
    const ssc_input_stage *stage = most_waited_for(verdict->pipeline);
    if (!stage || !is_held_up(all, rank, verdict->pipeline))
        return;
    verdict->bottleneck = verdict->slow_stage = stage;
    verdict->cause = has_workers(verdict->pipeline, stage) ? "few_workers" : "no_workers";
    const char *key = ssc_format(arena, "%d %s %s", verdict->pipeline->framework, verdict->cause,
                                 ssc_label_of(verdict, stage));
    ssc_name group = ssc_intern(&all->keys, ssc_str_of(key));
    if (group == all->groups.count)
        *SSC_PUSH(arena, all->groups) = (sufferers){0};
    *SSC_PUSH(arena, all->groups.at[group]) = measure(all, rank, index);
}

/* Of several pipelines, as for training and evaluation, the one most waited for is judged. */
static void add_rank(survey *all, const ssc_rank *rank)
{
    ssc_arena *arena = all->analysis->arena;
    size_t worst = all->verdicts->count;
    SSC_EACH(pipeline, rank->digest->input.pipelines) {
        *SSC_PUSH(arena, *all->verdicts) =
            ssc_begin_verdict(arena, pipeline, rank->rank, rank->digest->source);
        if (pipeline->wait_ns > all->verdicts->at[worst].pipeline->wait_ns)
            worst = all->verdicts->count - 1;
    }
    if (rank->digest->input.pipelines.count)
        judge_rank(all, rank, worst);
}

/* ---- Findings ---- */

static int compare_costs(const void *a, const void *b)
{
    const sufferer *x = a, *y = b;
    int order = SSC_COMPARE(fmax(x->cost_ns, 0), fmax(y->cost_ns, 0));
    return order ? order : SSC_COMPARE(x->verdict, y->verdict);
}

static const char *say_fault(ssc_arena *arena, const ssc_input_verdict *verdict, const char *whose)
{
    if (verdict->pipeline->framework == SSC_TF_DATA)
        return ssc_format(arena, "%s is the bottleneck of the tf.data pipeline%s.",
                          ssc_label_of(verdict, verdict->bottleneck), whose);
    return ssc_format(
        arena,
        verdict->bottleneck->works_ahead
            ? "The workers of the DataLoader%s cannot keep up."
            : "The DataLoader%s has no workers, so nothing is loaded during training.",
        whose);
}

static const char *say_evidence(ssc_arena *arena, const ssc_input_verdict *verdict)
{
    const ssc_input_pipeline *pipeline = verdict->pipeline;
    const char *total = ssc_format(arena, "%s for a batch took the host %s over the whole capture",
                                   ssc_say_count(arena, pipeline->batch_count, "request"),
                                   ssc_say_time(arena, (double)pipeline->wait_ns));
    if (pipeline->stages.count == 1)
        return ssc_format(arena, "%s.", total);
    double share = (double)verdict->bottleneck->wait_ns / (double)pipeline->wait_ns;
    return ssc_format(arena, "%s, and %s of that was for this stage's own work.", total,
                      ssc_say_share(arena, share));
}

/* It tells of the middle rank. */
static void report(const survey *all, sufferers *group)
{
    ssc_analysis *analysis = all->analysis;
    ssc_arena *arena = analysis->arena;
    ssc_numbers ranks = {0};
    SSC_EACH(each, *group)
        *SSC_PUSH(arena, ranks) = all->verdicts->at[each->verdict].rank;
    SSC_SORT(*group, compare_costs);
    const sufferer *middle = &group->at[(group->count - 1) / 2];
    const ssc_input_verdict *verdict = &all->verdicts->at[middle->verdict];
    bool has_peers = analysis->job->ranks.count > 1;

    ssc_finding *finding = SSC_ADD_FINDING(
        analysis, SSC_INPUT_BOTTLENECK, all->blamed ? NAN : middle->cost_ns, .details = all->blamed,
        .subject = ssc_label_of(verdict, verdict->bottleneck),
        .rank = group->count == 1 ? verdict->rank : SSC_UNKNOWN, .cause = verdict->cause);
    finding->message = say_fault(
        arena, verdict,
        has_peers ? ssc_format(arena, " of %s", ssc_say_list(arena, "rank", &ranks)) : "");
    finding->evidence = say_evidence(arena, verdict);
    if (group->count > 1)
        finding->evidence =
            ssc_format(arena, "On rank %" PRId64 ", %s", verdict->rank, finding->evidence);
    finding->advice =
        ssc_advise_on_stage(arena, verdict->pipeline, verdict->bottleneck, middle->speed_up);
}

void ssc_judge_traced(ssc_analysis *analysis, ssc_input_verdicts *verdicts)
{
    survey all = {analysis, verdicts, .keys = {.arena = analysis->arena}};
    double most_ns = -1;
    SSC_EACH(finding, analysis->findings) {
        if (ssc_same_text(finding->cause, "input") && finding->id != SSC_STALL &&
            finding->cost_ns > most_ns) {
            all.blamed = ssc_finding_names[finding->id];
            most_ns = finding->cost_ns;
        }
    }
    SSC_EACH(rank, analysis->job->ranks)
        add_rank(&all, rank);
    SSC_EACH(group, all.groups)
        report(&all, group);
}
