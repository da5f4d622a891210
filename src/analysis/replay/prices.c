/* Undoes each finding alone, and makes the gain its cost. */
#include "analysis/replay/scenario.h"

/* Each of these changes the scenario, and says how. */
typedef const char *undo_fn(ssc_scenario *scenario, const ssc_finding *finding);

static void undo_slowdowns(ssc_scenario *scenario, const ssc_fix *fix)
{
    static const ssc_work_kind work_of[SSC_OWN_CAUSE_COUNT] = {SSC_WORK_COMPUTE, SSC_WORK_INPUT,
                                                               SSC_WORK_HOST};
    ssc_match_peers(scenario, &fix->slowdowns, work_of[fix->cause]);
    if (fix->cause == SSC_OWN_COMPUTE)
        ssc_match_peers(scenario, &fix->slowdowns, SSC_WORK_COPY);
}

static const char *undo_slow_rank(ssc_scenario *scenario, const ssc_finding *finding)
{
    undo_slowdowns(scenario, finding->fix);
    return ssc_format(scenario->replay->analysis->arena, "%s as fast as %s peers", finding->subject,
                      finding->fix->slowdowns.count > 1 ? "their" : "its");
}

static const char *undo_pauses(ssc_scenario *scenario, const ssc_finding *finding)
{
    undo_slowdowns(scenario, finding->fix);
    return "no pauses";
}

static const char *undo_uneven_data(ssc_scenario *scenario, const ssc_finding *finding)
{
    if (finding->fix->slowdowns.count)
        return undo_slow_rank(scenario, finding);
    ssc_level_data(scenario, finding->fix->by_replica);
    return "equal work for all replicas";
}

static const char *undo_stage_imbalance(ssc_scenario *scenario, const ssc_finding *finding)
{
    const ssc_analysis *analysis = scenario->replay->analysis;
    SSC_EACH(rank_step, scenario->replay->rank_steps) {
        if (ssc_stage_of(&analysis->job->ranks.at[rank_step->rank]) != finding->stage)
            continue;
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_COMPUTE, finding->fix->stage_factor);
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_COPY, finding->fix->stage_factor);
    }
    return ssc_format(analysis->arena, "%s as light as the median stage", finding->subject);
}

static const char *undo_slow_link(ssc_scenario *scenario, const ssc_finding *finding)
{
    const ssc_replay *replay = scenario->replay;
    for (size_t i = 0; i < replay->transfers.count; i++)
        if (replay->transfers.at[i].channel != SSC_NONE)
            scenario->transfers_ns[i] *=
                finding->fix->channel_factors[replay->transfers.at[i].channel];
    return "the slow transfers as fast as their likes";
}

static const char *undo_input_bound(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    ssc_remove_work(scenario, SSC_WORK_INPUT);
    return "no wait for input";
}

static const char *undo_copy_bound(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    ssc_remove_work(scenario, SSC_WORK_COPY);
    return "all copies hidden under compute";
}

static const char *undo_launch_bound(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    SSC_EACH(rank_step, scenario->replay->rank_steps) {
        const ssc_rank *rank = &scenario->replay->analysis->job->ranks.at[rank_step->rank];
        const int64_t *idle_ns = ssc_aligned_step(rank, rank_step->step)->idle_by_cause_ns;
        double late_ns = (double)(idle_ns[SSC_IDLE_LAUNCH] + idle_ns[SSC_IDLE_SYNC]);
        double host_ns = ssc_rank_step_work_ns(scenario, rank_step, SSC_WORK_HOST);
        ssc_scale_rank_step(scenario, rank_step, SSC_WORK_HOST,
                            late_ns < host_ns ? 1 - late_ns / host_ns : 0);
    }
    return "no late launches";
}

static const char *undo_exposed_comm(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    for (ssc_axis axis = 0; axis < SSC_AXIS_COUNT; axis++)
        if (axis != SSC_AXIS_PP)
            ssc_scale_axis(scenario, axis, 0);
    return "transfers that take no time";
}

/* What ended infinitely long ago holds nobody up. */
static const char *undo_bubble(ssc_scenario *scenario, const ssc_finding *finding)
{
    (void)finding;
    const ssc_replay *replay = scenario->replay;
    for (size_t i = 0; i < replay->transfers.count; i++)
        if (replay->transfers.at[i].axis == SSC_AXIS_PP)
            scenario->transfers_ns[i] = -INFINITY;
    return "no stage waiting for another";
}

static undo_fn *const undoers[SSC_FINDING_COUNT] = {
    [SSC_SLOW_RANK] = undo_slow_rank,
    [SSC_SLOW_LINK] = undo_slow_link,
    [SSC_STAGE_IMBALANCE] = undo_stage_imbalance,
    [SSC_UNEVEN_DATA] = undo_uneven_data,
    [SSC_RANDOM_PAUSES] = undo_pauses,
    [SSC_INPUT_BOUND] = undo_input_bound,
    [SSC_EXPOSED_COMM] = undo_exposed_comm,
    [SSC_PIPELINE_BUBBLE] = undo_bubble,
    [SSC_LAUNCH_BOUND] = undo_launch_bound,
    [SSC_COPY_BOUND] = undo_copy_bound,
};

/* A message that gives a measurement stays true, and one that gives the cost is written again. */
static void reprice(const ssc_analysis *analysis, ssc_finding *finding, const char *change,
                    double gain_ns)
{
    bool is_masked = gain_ns < finding->cost_ns / 2;
    finding->cost_ns = fmax(0, gain_ns);
    if (finding->fix && finding->fix->claim)
        ssc_state_cost(analysis, finding);
    finding->evidence =
        ssc_format(analysis->arena, "%s Replayed with %s, the job gains %s%s.", finding->evidence,
                   change, ssc_say_cost(analysis, finding->cost_ns),
                   is_masked ? ": other delays then set the pace" : "");
}

/* Unequal compute times, or a device that was quiet once, name no cause if they cost nothing. */
static bool is_noise(const ssc_analysis *analysis, const ssc_finding *finding)
{
    bool is_slight = finding->id == SSC_UNEVEN_DATA
                         ? finding->fix->claim != NULL
                         : finding->id == SSC_SLOW_RANK && finding->fix->cause == SSC_OWN_HOST &&
                               analysis->peers->steps.count == 1;
    return is_slight && finding->cost_ns < 0.01 * analysis->mean.duration_ns;
}

void ssc_price_findings(const ssc_replay *replay)
{
    ssc_analysis *analysis = replay->analysis;
    SSC_EACH(finding, analysis->findings) {
        if (!undoers[finding->id])
            continue;
        ssc_scenario scenario = ssc_scenario_new(replay);
        const char *change = undoers[finding->id](&scenario, finding);
        const char *name = ssc_format(analysis->arena, "fix %s", finding->subject);
        double gain_ns = ssc_add_scenario(&scenario, name, change, finding);
        /* Ranks that are not seen to communicate may hold each other up all the same. */
        if (!isnan(gain_ns) && replay->is_one_team)
            reprice(analysis, finding, change, gain_ns);
    }
    size_t kept = 0;
    SSC_EACH(finding, analysis->findings)
        if (!is_noise(analysis, finding))
            analysis->findings.at[kept++] = *finding;
    analysis->findings.count = kept;
}
