/* Replays the job as it was measured, judges whether that can be trusted, and fills `what_if`. */
#include "analysis/replay/scenario.h"

/* A fix that gains less of the step is not worth telling. */
#define SLIGHT_SHARE 0.01

typedef struct {
    const char *name, *change;
    const ssc_finding *finding; /* or NULL */
    double step_ns, gain_ns;
} outcome;

static void add_row(const ssc_replay *replay, outcome row)
{
    const ssc_finding *finding = row.finding;
    SSC_ADD(replay->analysis->tables, what_if, .scenario = row.name,
            .step_ns = ssc_rounded(row.step_ns), .gain_ns = ssc_rounded(row.gain_ns),
            .gain_share = row.gain_ns / replay->replayed_ns, .change = row.change,
            .finding = finding ? ssc_finding_names[finding->id] : NULL,
            .rank = finding ? finding->rank : SSC_UNKNOWN,
            .stage = finding ? finding->stage : SSC_UNKNOWN, .steps = (int64_t)replay->steps.count,
            .replay_error = replay->error, .withheld = replay->withheld);
}

double ssc_add_scenario(ssc_scenario *scenario, const char *name, const char *change,
                        const ssc_finding *finding)
{
    const ssc_replay *replay = scenario->replay;
    outcome row = {name, change, finding, NAN, NAN};
    if (!replay->withheld) {
        double period_ns = replay->measured_ns + ssc_delay_ns(replay, ssc_play(scenario));
        row.gain_ns = round(replay->replayed_ns - period_ns);
        row.step_ns = fmax(0, period_ns);
    }
    add_row(replay, row);
    ssc_arena_free(scenario->arena);
    return row.gain_ns;
}

/* A wait that left no record passes for the host's work, and the replay's error does not show it.
 * Its sign is that a slow rank's peers stand idle for about as long as it is late. */
static bool has_unseen_wait(const ssc_scenario *measured)
{
    const ssc_replay *replay = measured->replay;
    const ssc_peers *peers = replay->analysis->peers;
    if (!peers || peers->has_idle_victim)
        return peers != NULL;
    size_t rank_count = replay->analysis->job->ranks.count;
    double *host_ns = SSC_NEW(measured->arena, double, rank_count);
    double *peer_group_ns = SSC_NEW(measured->arena, double, peers->peer_groups.count);
    SSC_EACH(rank_step, replay->rank_steps) {
        double share_ns =
            ssc_rank_step_work_ns(measured, rank_step, SSC_WORK_HOST) / (double)replay->steps.count;
        host_ns[rank_step->rank] += share_ns;
        peer_group_ns[rank_step->peer_group] += share_ns;
    }
    double least_ns = replay->analysis->thresholds->replay_error * replay->measured_ns;
    SSC_EACH(culprit, peers->culprits) {
        double own_ns = host_ns[culprit->rank];
        size_t others = ssc_peer_group_of(peers, culprit->rank)->ranks.count - 1;
        double theirs_ns = peer_group_ns[peers->peer_group_of[culprit->rank]] - own_ns;
        if (others && theirs_ns / (double)others - own_ns > fmax(least_ns, culprit->excess_ns / 2))
            return true;
    }
    return false;
}

static const char *say_doubt(const ssc_replay *replay, bool is_wait_unseen)
{
    const ssc_analysis *analysis = replay->analysis;
    ssc_arena *arena = analysis->arena;
    const char *missing = ssc_say_missing_member(replay);
    if (missing)
        return missing;
    if (replay->measured_ns == 0)
        return "the steps take no time";
    if (replay->unmatched_share > analysis->thresholds->replay_unmatched)
        return ssc_format(arena,
                          "communication that could not be matched with other ranks' takes up to "
                          "%s of a rank's time, so its waiting cannot be told from transfer",
                          ssc_say_share(arena, replay->unmatched_share));
    if (!(replay->error <= analysis->thresholds->replay_error))
        return ssc_format(arena,
                          "the replay misses the measured step by more than %s, so the ranks' "
                          "records do not fit together",
                          ssc_say_share(arena, analysis->thresholds->replay_error));
    if (is_wait_unseen)
        return "ranks stand idle while a slow one is late, perhaps at a barrier that the profile "
               "does not show";
    return NULL;
}

static void replay_as_measured(ssc_replay *replay)
{
    ssc_build_graph(replay);
    ssc_scenario measured = ssc_scenario_new(replay);
    bool is_wait_unseen = has_unseen_wait(&measured);
    const double *ends_ns = ssc_play(&measured);
    replay->replayed_ns = replay->measured_ns + ssc_delay_ns(replay, ends_ns);
    replay->error = fabs(replay->replayed_ns / replay->measured_ns - 1);
    replay->withheld = say_doubt(replay, is_wait_unseen);
    if (!replay->withheld)
        ssc_list_critical_path(replay, ends_ns);
    ssc_arena_free(measured.arena);
}

/* Undoes the finding alone, and makes the gain its cost. */
static void price(const ssc_replay *replay, ssc_finding *finding)
{
    ssc_scenario scenario = ssc_scenario_new(replay);
    const char *change = finding->undo(&scenario, finding);
    const char *name = ssc_format(replay->analysis->arena, "fix %s", finding->subject);
    double gain_ns = ssc_add_scenario(&scenario, name, change, finding);
    /* Ranks that are not seen to communicate may hold each other up all the same. */
    if (!isnan(gain_ns) && replay->is_one_team) {
        finding->cost_ns = fmax(0, gain_ns);
        finding->replayed_with = change;
    }
}

static void price_findings(const ssc_replay *replay)
{
    ssc_analysis *analysis = replay->analysis;
    size_t kept = 0;
    SSC_EACH(finding, analysis->findings) {
        if (finding->undo)
            price(replay, finding);
        if (!finding->undo || finding->may_be_masked ||
            !(finding->cost_ns < SLIGHT_SHARE * analysis->mean.duration_ns))
            analysis->findings.at[kept++] = *finding;
    }
    analysis->findings.count = kept;
}

void ssc_replay_steps(ssc_analysis *analysis)
{
    ssc_replay *replay = analysis->replay = SSC_NEW(analysis->arena, ssc_replay, 1);
    *replay = (ssc_replay){.analysis = analysis, .replayed_ns = NAN, .error = NAN};
    replay->withheld = ssc_choose_steps(replay);
    if (!replay->withheld)
        replay_as_measured(replay);
    add_row(replay, (outcome){"measured", "as recorded", NULL, replay->measured_ns, NAN});
    add_row(replay, (outcome){"replayed", "nothing changed", NULL, replay->replayed_ns, NAN});

    ssc_scenario balanced = ssc_scenario_new(replay);
    ssc_balance(&balanced);
    ssc_add_scenario(&balanced, "balanced", "equal work on all ranks, stages and steps", NULL);
    price_findings(replay);
}
