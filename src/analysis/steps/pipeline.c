/* The pipeline's bubble, against the least that its schedule allows. */
#include "analysis/replay/scenario.h"

#include <inttypes.h>

/* Each microbatch passes forward once for each chunk of the model that a stage holds. Counting
 * those passes makes the ideal right for interleaved schedules too. SSC_UNKNOWN without sends. */
static int64_t count_microbatches(const ssc_job *job)
{
    int64_t most = 0;
    SSC_EACH(rank, job->ranks) {
        int64_t sends = 0, batches = 0;
        SSC_EACH(lane, rank->lanes) {
            bool goes_forward =
                lane->peer == SSC_UNKNOWN ? ssc_stage_of(rank) == 0 : lane->peer > rank->rank;
            int64_t *count = lane->op == SSC_OP_SEND && goes_forward ? &sends
                             : lane->op == SSC_OP_SEND_RECV          ? &batches
                                                                     : NULL;
            if (count && ssc_group_of_endpoint(job, rank, lane->endpoint)->axis == SSC_AXIS_PP)
                SSC_EACH_IN_LANE(comm, job->arena, job, lane)
                    *count += ssc_is_in_usual_step(rank, comm);
        }
        /* A batch that does not say what it holds may hide any number of sends. */
        if (sends && !batches)
            most = ssc_max(most, llround((double)sends / (double)rank->usual_step_count));
    }
    return most ? most : SSC_UNKNOWN;
}

typedef struct {
    double rank_count, compute_ns, bubble_ns, duration_ns;
} stage_sums;

static void add_rank(stage_sums *sums, const ssc_rank *rank, const ssc_mean_step *mean)
{
    sums->rank_count++;
    sums->compute_ns += mean->compute_ns;
    sums->bubble_ns +=
        mean->wait_by_axis_ns[SSC_AXIS_PP] + (rank->digest->waits_are_gaps ? mean->idle_ns : 0);
    sums->duration_ns += mean->duration_ns;
}

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    scenario->is_unawaited[SSC_AXIS_PP] = true;
    return "no stage waiting for another";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const ssc_pipeline_row *row = analysis->tables->pipeline.at;
    int64_t microbatches = row->microbatches;
    finding->message = ssc_format(arena, "Stages wait for each other for %s.",
                                  ssc_say_cost(analysis, finding->measured_ns));
    finding->evidence = microbatches == SSC_UNKNOWN
                            ? "The profile does not show the number of microbatches, so the "
                              "schedule's ideal is unknown."
                            : ssc_format(arena,
                                         "With %" PRId64 " stages and %" PRId64
                                         " microbatches, 1F1B leaves each stage without work for "
                                         "at least %s of the time that the passes take.",
                                         analysis->job->axis_size[SSC_AXIS_PP], microbatches,
                                         ssc_say_share(arena, row->ideal_share));
    finding->advice =
        "Use more microbatches, fewer stages, or an interleaved or zero-bubble schedule.";
}

static void report(ssc_analysis *analysis, double bubble_ns)
{
    /* Whatever holds up one stage shows as a bubble in the others. */
    if (ssc_trait_cost_ns(analysis, SSC_STRAGGLES | SSC_IS_ACCIDENT) > 0)
        return;
    SSC_ADD_FINDING(analysis, SSC_PIPELINE_BUBBLE, bubble_ns, .subject = "the pipeline",
                    .cause = "schedule", .undo = undo, .word = word);
}

void ssc_measure_pipeline(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    int64_t stage_count = job->axis_size[SSC_AXIS_PP];
    if (stage_count < 2)
        return;
    stage_sums *stages = SSC_NEW(analysis->arena, stage_sums, (size_t)stage_count), all = {0};
    SSC_EACH(rank, job->ranks) {
        const ssc_mean_step *mean = &analysis->means[ssc_rank_index(job, rank)];
        if (mean->step_count && ssc_stage_of(rank) != SSC_UNKNOWN) {
            add_rank(&stages[ssc_stage_of(rank)], rank, mean);
            add_rank(&all, rank, mean);
        }
    }
    int64_t microbatches = count_microbatches(job);
    double ideal_share = microbatches == SSC_UNKNOWN
                             ? NAN
                             : (double)(stage_count - 1) / (double)(microbatches + stage_count - 1);
    for (const stage_sums *stage = stages; stage < stages + stage_count; stage++)
        if (stage->rank_count > 0)
            SSC_ADD(
                analysis->tables, pipeline, .stage = stage - stages, .microbatches = microbatches,
                .compute_ns = ssc_rounded(stage->compute_ns / stage->rank_count),
                .bubble_ns = ssc_rounded(stage->bubble_ns / stage->rank_count),
                .bubble_share = stage->bubble_ns / stage->duration_ns, .ideal_share = ideal_share);
    if (all.bubble_ns > analysis->thresholds->pipeline_bubble * all.duration_ns)
        report(analysis, all.bubble_ns / all.rank_count);
}
