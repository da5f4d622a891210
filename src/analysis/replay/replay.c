/* Replays the job as it was measured, judges whether that can be trusted, and fills `what_if`. */
#include "analysis/replay/scenario.h"
#include "base/os/parallel.h"

/* A fix that gains less of the step is not worth telling. */
#define SLIGHT_SHARE 0.01

/* Scenarios that are played at the same time. Each has its own state of every transfer. */
enum { MOST_AT_ONCE = 4 };

typedef struct {
    const char *name, *change;
    ssc_finding *finding; /* or NULL */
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

typedef struct {
    ssc_scenario scenario;
    outcome row;
} trial;

static void play(void *context, ssc_turn turn)
{
    trial *self = (trial *)context + turn.index;
    const ssc_replay *replay = self->scenario.replay;
    self->row.gain_ns = self->row.step_ns = NAN;
    if (replay->withheld)
        return;
    double period_ns = replay->measured_ns + ssc_play(turn.scratch, &self->scenario, NULL);
    self->row.gain_ns = round(replay->replayed_ns - period_ns);
    self->row.step_ns = fmax(0, period_ns);
}

/* Plays them, adds their rows, and frees them. */
static void add_trials(const ssc_replay *replay, trial *trials, size_t count)
{
    ssc_in_parallel(replay->analysis->arena, count, replay->analysis->job->thread_count, play,
                    trials);
    for (size_t i = 0; i < count; i++) {
        add_row(replay, trials[i].row);
        ssc_arena_free(trials[i].scenario.arena);
    }
}

void ssc_add_scenario(const ssc_scenario *scenario, const char *name, const char *change)
{
    add_trials(scenario->replay, &(trial){*scenario, {name, .change = change}}, 1);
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
    if (replay->missing)
        return ssc_format(arena, "the profile lacks %s, which the others communicate with",
                          replay->missing);
    if (replay->measured_ns == 0)
        return "the steps take no time";
    if (replay->unmatched_share > analysis->thresholds->replay_unmatched)
        return ssc_format(
            arena,
            "communication that could not be matched with other ranks' takes up to %s of a rank's "
            "time, so its wait time cannot be separated from transfer time",
            ssc_say_share(arena, replay->unmatched_share));
    if (!(replay->error <= analysis->thresholds->replay_error))
        return ssc_format(arena,
                          "the replay misses the measured step by more than %s, so the ranks' "
                          "records are inconsistent",
                          ssc_say_share(arena, analysis->thresholds->replay_error));
    if (is_wait_unseen)
        return "ranks are idle while a slow one is late, perhaps at a barrier that the profile "
               "does not show";
    return NULL;
}

static void replay_as_measured(ssc_replay *replay)
{
    ssc_build_graph(replay);
    ssc_scenario measured = ssc_scenario_new(replay);
    bool is_wait_unseen = has_unseen_wait(&measured);
    ssc_trail trail;
    replay->replayed_ns = replay->measured_ns + ssc_play(measured.arena, &measured, &trail);
    replay->error = fabs(replay->replayed_ns / replay->measured_ns - 1);
    replay->withheld = say_doubt(replay, is_wait_unseen);
    if (!replay->withheld)
        ssc_list_critical_path(replay, trail);
    ssc_arena_free(measured.arena);
}

/* Without a finding, all work is balanced. */
static trial trial_of(const ssc_replay *replay, ssc_finding *finding)
{
    trial made = {ssc_scenario_new(replay),
                  {"balanced", "equal work on all ranks, stages and steps", .finding = finding}};
    if (finding) {
        made.row.change = finding->undo(&made.scenario, finding);
        made.row.name = ssc_format(replay->analysis->arena, "fix %s", finding->subject);
    } else if (!replay->withheld) {
        ssc_balance(&made.scenario);
    }
    return made;
}

/* A finding's cost becomes the gain of undoing it alone. */
static void price(const ssc_replay *replay, trial *trials, size_t count)
{
    add_trials(replay, trials, count);
    /* Ranks that are not seen to communicate may hold each other up all the same. */
    for (const trial *each = trials; each < trials + count && replay->is_one_team; each++) {
        if (each->row.finding && !isnan(each->row.gain_ns)) {
            each->row.finding->cost_ns = fmax(0, each->row.gain_ns);
            each->row.finding->replayed_with = each->row.change;
        }
    }
}

static void price_findings(const ssc_replay *replay)
{
    ssc_analysis *analysis = replay->analysis;
    trial trials[MOST_AT_ONCE] = {trial_of(replay, NULL)};
    size_t count = 1, kept = 0;
    SSC_EACH(finding, analysis->findings) {
        if (count == MOST_AT_ONCE) {
            price(replay, trials, count);
            count = 0;
        }
        if (finding->undo)
            trials[count++] = trial_of(replay, finding);
    }
    price(replay, trials, count);
    SSC_EACH(finding, analysis->findings)
        if (!finding->undo || finding->may_be_masked ||
            !(finding->cost_ns < SLIGHT_SHARE * analysis->mean.duration_ns))
            analysis->findings.at[kept++] = *finding;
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
    price_findings(replay);
}
