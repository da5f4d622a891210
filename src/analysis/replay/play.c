/* Plays a scenario. Each rank runs its program until it needs a transfer that is not over, and a
 * transfer is over once all its inputs are in. The order depends on the graph alone. */
#include "analysis/replay/scenario.h"

typedef struct {
    double time_ns;        /* the latest input so far; once it is over, its end */
    uint32_t missing;      /* inputs; 0 once it is over */
    uint32_t first_waiter; /* a rank, or SSC_NONE */
} transfer_state;

typedef struct {
    double time_ns;
    ssc_stretch stretch; /* since its last wait */
    uint32_t next_waiter;
    uint32_t instructions_left, segments_left; /* the second in the step */
    const ssc_rank_step *next_step;
    ssc_column_reader program[SSC_PROGRAM_COLUMN_COUNT];
    ssc_work_reader work[SSC_WORK_COUNT];
} runner;

typedef struct {
    uint32_t series;
    float end_ns;
    uint32_t transfer;
} ending;

typedef struct {
    ssc_arena *arena;
    const ssc_scenario *scenario;
    const ssc_replay *replay;
    ssc_stretch *causes; /* or NULL */
    transfer_state *transfers;
    runner *runners;
    ssc_indices ready, ended; /* ranks, and transfers whose end is yet to be told */
    SSC_VEC(ending) endings;  /* see break_circle() */
    size_t next_ending;
} player;

/* ---- Transfers ---- */

static void end_transfer(player *self, uint32_t transfer)
{
    self->transfers[transfer].missing = 0;
    self->transfers[transfer].time_ns +=
        ssc_transfer_ns(self->scenario, &self->replay->transfers.at[transfer]);
    *SSC_PUSH(self->arena, self->ended) = transfer;
}

static void arrive(player *self, uint32_t transfer, double time_ns, ssc_stretch cause)
{
    transfer_state *state = &self->transfers[transfer];
    if (state->missing == 0)
        return;
    if (self->causes && (time_ns > state->time_ns ||
                         (time_ns == state->time_ns && cause.rank >= self->causes[transfer].rank)))
        self->causes[transfer] = cause;
    state->time_ns = time_ns > state->time_ns ? time_ns : state->time_ns;
    if (--state->missing == 0)
        end_transfer(self, transfer);
}

static void wait_for(const player *self, runner *own, uint32_t transfer)
{
    if (self->transfers[transfer].time_ns <= own->time_ns)
        return;
    own->time_ns = self->transfers[transfer].time_ns;
    own->stretch.first = own->stretch.end;
    own->stretch.earlier = transfer;
}

static void tell_of_end(player *self, uint32_t transfer)
{
    const ssc_replay *replay = self->replay;
    const transfer_state *state = &self->transfers[transfer];
    for (uint32_t at = replay->transfers.at[transfer].first_follower; at != SSC_NONE;
         at = replay->followers.at[at].next)
        arrive(self, replay->followers.at[at].transfer, state->time_ns,
               (ssc_stretch){SSC_NONE, .earlier = transfer});
    for (uint32_t rank = state->first_waiter; rank != SSC_NONE;
         rank = self->runners[rank].next_waiter) {
        wait_for(self, &self->runners[rank], transfer);
        *SSC_PUSH(self->arena, self->ready) = rank;
    }
}

static int compare_endings(const void *a, const void *b)
{
    const ending *x = a, *y = b;
    int order = SSC_COMPARE(x->series, y->series);
    order = order ? order : SSC_COMPARE(x->end_ns, y->end_ns);
    return order ? order : SSC_COMPARE(x->transfer, y->transfer);
}

/* Records that do not fit together can make ranks wait for each other. Then the open transfer that
 * really ended first waits for something later, and goes on without it. */
static void break_circle(player *self)
{
    const ssc_replay *replay = self->replay;
    if (self->endings.count == 0) {
        SSC_EACH(each, replay->transfers)
            *SSC_PUSH(self->arena, self->endings) =
                (ending){replay->rank_steps.at[each->rank_step].series, each->recorded_end_ns,
                         (uint32_t)(each - replay->transfers.at)};
        SSC_SORT(self->endings, compare_endings);
    }
    while (self->transfers[self->endings.at[self->next_ending].transfer].missing == 0)
        self->next_ending++;
    end_transfer(self, self->endings.at[self->next_ending].transfer);
}

/* ---- Ranks ---- */

static void work_until(const player *self, runner *own, uint32_t segment_count)
{
    const bool *has_work = self->replay->has_work;
    for (; own->stretch.end < segment_count; own->stretch.end++, own->segments_left--) {
        for (; own->segments_left == 0; own->next_step++) {
            own->segments_left = own->next_step->segments.count;
            for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
                if (has_work[work])
                    own->work[work] = ssc_read_work(self->scenario, own->next_step, work);
        }
        double sum_ns = 0;
        for (ssc_work_kind work = 0; work < SSC_WORK_COUNT; work++)
            sum_ns += has_work[work] ? ssc_next_work_ns(&own->work[work]) : 0;
        own->time_ns += sum_ns;
    }
}

/* Returns whether its program is done. */
static bool run(player *self, uint32_t rank)
{
    runner *own = &self->runners[rank];
    while (own->instructions_left) {
        own->instructions_left--;
        int64_t position = ssc_next_value(&own->program[SSC_PROGRAM_POSITION]);
        uint32_t transfer = (uint32_t)ssc_next_value(&own->program[SSC_PROGRAM_TRANSFER]);
        work_until(self, own, (uint32_t)(position / SSC_ACTION_COUNT));
        if (position % SSC_ACTION_COUNT == SSC_ISSUE) {
            arrive(self, transfer, own->time_ns, own->stretch);
        } else if (self->transfers[transfer].missing == 0) {
            wait_for(self, own, transfer);
        } else {
            own->next_waiter = self->transfers[transfer].first_waiter;
            self->transfers[transfer].first_waiter = rank;
            return false;
        }
    }
    return true;
}

static void run_programs(player *self, size_t series)
{
    const ssc_replay *replay = self->replay;
    uint32_t running_count = (uint32_t)replay->analysis->job->ranks.count;
    for (uint32_t rank = running_count; rank-- > 0;) {
        const ssc_strand *strand = ssc_strand_of(replay, series, rank);
        runner *own = &self->runners[rank];
        *own = (runner){strand->start_ns,
                        {rank, .earlier = SSC_NONE},
                        .instructions_left = strand->program.count,
                        .next_step = ssc_first_rank_step(replay, series, rank)};
        ssc_open_columns(strand->program, own->program, SSC_PROGRAM_COLUMN_COUNT);
        *SSC_PUSH(self->arena, self->ready) = rank;
    }
    while (running_count || self->ended.count) {
        if (self->ended.count)
            tell_of_end(self, self->ended.at[--self->ended.count]);
        else if (self->ready.count)
            running_count -= run(self, self->ready.at[--self->ready.count]);
        else
            break_circle(self);
    }
}

/* The pace of a team is that of its last rank. How long before it the others finish is no gain.
 * Returns the sum of the ranks' delays. */
static double play_series(player *self, size_t series, ssc_stretch *last)
{
    const ssc_replay *replay = self->replay;
    size_t rank_count = replay->analysis->job->ranks.count;
    run_programs(self, series);
    const runner *latest = self->runners;
    for (size_t rank = 0; rank < rank_count; rank++) {
        runner *own = &self->runners[rank], *leader = &self->runners[replay->team_of_rank[rank]];
        const ssc_rank_step *steps = ssc_first_rank_step(replay, series, rank);
        uint32_t segment_count = 0;
        for (size_t i = 0; i < replay->series.at[series].step_count; i++)
            segment_count += steps[i].segments.count;
        work_until(self, own, segment_count);
        if (own->time_ns >= leader->time_ns) {
            leader->time_ns = own->time_ns;
            leader->stretch = own->stretch;
        }
    }
    double sum_ns = 0;
    for (size_t rank = 0; rank < rank_count; rank++) {
        const runner *leader = &self->runners[replay->team_of_rank[rank]];
        sum_ns += leader->time_ns -
                  ssc_strand_of(replay, series, replay->team_of_rank[rank])->team_end_ns;
        latest = leader->time_ns > latest->time_ns ? leader : latest;
    }
    *last = latest->stretch;
    return sum_ns;
}

double ssc_play(ssc_arena *arena, const ssc_scenario *scenario, ssc_trail *trail)
{
    const ssc_replay *replay = scenario->replay;
    ssc_arena *scratch = ssc_arena_child(arena);
    player self = {scratch,
                   scenario,
                   replay,
                   trail ? SSC_NEW(arena, ssc_stretch, replay->transfers.count) : NULL,
                   SSC_NEW(scratch, transfer_state, replay->transfers.count),
                   .runners = SSC_NEW(scratch, runner, replay->analysis->job->ranks.count)};
    for (size_t i = 0; i < replay->transfers.count; i++)
        self.transfers[i] =
            (transfer_state){-INFINITY, replay->transfers.at[i].input_count, SSC_NONE};
    ssc_stretch *lasts = SSC_NEW(arena, ssc_stretch, replay->series.count);
    double sum_ns = 0;
    for (size_t series = 0; series < replay->series.count; series++)
        sum_ns += play_series(&self, series, &lasts[series]);
    if (trail)
        *trail = (ssc_trail){self.causes, lasts};
    ssc_arena_free(scratch);
    return sum_ns / (double)replay->rank_steps.count;
}
