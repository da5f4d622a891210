/* Whether the job as a whole waits for input. One rank that does is a straggler instead. */
#include "analysis/code/code.h"
#include "analysis/replay/scenario.h"

#include <inttypes.h>

enum { FEW_STEPS = 4 };

/* For each stage, what its ranks wait. In a pipeline only some stages load data. */
static ssc_sample *gather_waits(const ssc_analysis *analysis, int64_t stage_count)
{
    ssc_sample *waits = SSC_NEW(analysis->arena, ssc_sample, (size_t)stage_count);
    SSC_EACH(rank, analysis->job->ranks) {
        const ssc_mean_step *mean = &analysis->means[ssc_rank_index(analysis->job, rank)];
        int64_t stage = ssc_known_or(ssc_stage_of(rank), 0);
        if (stage < stage_count && mean->step_count && ssc_may_load(rank))
            ssc_sample_add(analysis->arena, &waits[stage], mean->input_ns);
    }
    return waits;
}

static const char *describe_waits(const ssc_analysis *analysis, int64_t stage)
{
    int64_t least_ns = INT64_MAX, most_ns = 0;
    SSC_EACH(rank, analysis->job->ranks) {
        SSC_EACH(step, rank->steps) {
            if (step->is_usual && rank->digest->records_input &&
                ssc_known_or(ssc_stage_of(rank), 0) == stage) {
                least_ns = ssc_min(least_ns, step->input_ns);
                most_ns = ssc_max(most_ns, step->input_ns);
            }
        }
    }
    ssc_arena *arena = analysis->arena;
    double rank_steps = (double)analysis->mean.step_count / (double)analysis->job->ranks.count;
    if (rank_steps > FEW_STEPS &&
        fabs(analysis->mean.input_ns * rank_steps / (double)most_ns - 1) < 0.2)
        return ssc_format(arena,
                          "Nearly all of it is one wait of %s. Workers that fall behind do that "
                          "now and then, but so does the start of an epoch: for that, set "
                          "persistent_workers=True. More steps would tell which.",
                          ssc_say_time(arena, (double)most_ns));
    const char *least = ssc_say_time(arena, (double)least_ns),
               *most = ssc_say_time(arena, (double)most_ns);
    return ssc_format(arena,
                      "Nothing runs while the host is in the loader, for %s in a single step.",
                      strcmp(least, most) ? ssc_format(arena, "%s to %s", least, most) : most);
}

typedef struct {
    int64_t stage;   /* that waits longest */
    bool is_typical; /* the mean rank waits about as long as its median rank */
    ssc_place_cost code;
} input_waits;

static const char *undo(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    ssc_remove_work(scenario, SSC_WORK_INPUT);
    return "no wait for input";
}

static void word(const ssc_analysis *analysis, ssc_finding *finding)
{
    ssc_arena *arena = analysis->arena;
    const input_waits *seen = finding->figures;
    const ssc_frame_list *frames = &analysis->code.frames;
    bool is_named = finding->where && ssc_is_users_function(&frames->at[seen->code.frame]);
    finding->message = ssc_format(
        arena, "%s %s for the next batch%s%s.",
        finding->stage != SSC_UNKNOWN    ? ssc_format(arena, "Stage %" PRId64 " waits", seen->stage)
        : !seen->is_typical              ? "The median rank that loads waits"
        : analysis->job->ranks.count > 1 ? "The ranks wait"
                                         : "The job waits",
        ssc_say_cost(analysis, finding->measured_ns), is_named ? ", mostly " : "",
        is_named ? ssc_say_in(arena, frames, seen->code.frame) : "");
    finding->evidence = ssc_format(arena, "%s%s", describe_waits(analysis, seen->stage),
                                   is_named ? ssc_say_detail(arena, frames, seen->code) : "");
    finding->advice =
        "Overlap loading with training, and speed it up: use more loader workers (num_workers, "
        "num_parallel_calls), prefetching, cheaper decoding, or data on local storage.";
}

void ssc_find_input_bound(ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    int64_t stage_count = ssc_max(1, job->axis_size[SSC_AXIS_PP]);
    ssc_sample *waits = gather_waits(analysis, stage_count);
    double cost_ns = 0, least_ns = INFINITY;
    int64_t stage = 0;
    for (int64_t each = 0; each < stage_count; each++) {
        double wait_ns = ssc_low_median(&waits[each]);
        least_ns = fmin(least_ns, wait_ns);
        if (wait_ns > cost_ns) {
            cost_ns = wait_ns;
            stage = each;
        }
    }
    /* A deep pipeline's bubble must not make the wait look small. */
    double working_ns = analysis->mean.duration_ns - analysis->mean.wait_by_axis_ns[SSC_AXIS_PP];
    if (!(cost_ns > analysis->thresholds->input_bound * working_ns))
        return;

    bool spares_stages = least_ns < cost_ns / 2;
    /* The mean is what the tables show, but one slow loader or one that loads for all moves it. */
    input_waits seen = {stage, fabs(analysis->mean.input_ns - cost_ns) < cost_ns / 4,
                        ssc_find_loading_code(analysis->arena, &analysis->code)};
    cost_ns = seen.is_typical && !spares_stages ? analysis->mean.input_ns : cost_ns;
    SSC_ADD_FINDING(analysis, SSC_INPUT_BOUND, cost_ns, .subject = "the input pipeline",
                    .cause = "input",
                    .where = ssc_say_where(analysis->arena, &analysis->code.frames, seen.code),
                    .stage = spares_stages ? stage : SSC_UNKNOWN,
                    .figures = SSC_KEEP(analysis->arena, seen), .undo = undo, .word = word);
}
