/* The graph's transfers. One waits, on each member, for the segment that issues it and the transfer
 * ahead in its queue.
 *
 * A matched operation is one transfer for all its members, as long as its transfer was; the waiting
 * then follows from who comes last. One that is unmatched, or that a rank may leave without the
 * others, is a transfer of that rank alone and keeps its recorded length. */
#include "analysis/replay/builder.h"
#include "base/sets.h"
#include "base/stats.h"

/* An operation, over all its members. */
typedef struct {
    int64_t last_start_ns; /* on the common clock */
    float error_ns;        /* of the clock that gave it */
    uint32_t series;       /* SSC_NONE if its members are not all in one */
    uint32_t transfer;     /* SSC_NONE until a member needs it */
    bool is_seen;
} meeting_state;

typedef struct {
    ssc_replay *replay;
    const ssc_job *job;
    meeting_state *meetings;
    bool buffers_sends;
    int64_t stands_for;
    ssc_names kinds;
} builder;

/* ---- Meetings ---- */

static void survey_meetings(builder *self, uint32_t index)
{
    ssc_open_rank open = ssc_open_in_replay(self->replay, index);
    SSC_EACH(comm, open.comms) {
        if (comm->meeting == SSC_NONE)
            continue;
        const ssc_rank_step *issuer = open.places[ssc_slot_of(comm->follows)].rank_step;
        uint32_t series = issuer ? issuer->series : SSC_NONE;
        meeting_state *meeting = &self->meetings[comm->meeting];
        if (!meeting->is_seen)
            *meeting = (meeting_state){INT64_MIN, 0, series, SSC_NONE, .is_seen = true};
        meeting->series = series == meeting->series ? series : SSC_NONE;
        int64_t start_ns = ssc_job_time_ns(open.rank, comm->time.start_ns);
        if (start_ns > meeting->last_start_ns) {
            meeting->last_start_ns = start_ns;
            meeting->error_ns = (float)ssc_error_at_ns(&open.rank->clock, comm->time.start_ns);
        }
    }
    ssc_arena_free(open.scratch);
}

/* Whether the last member surely came after this instant of the rank's clock. */
static bool precedes_last_member(const builder *self, const ssc_rank *rank, const ssc_comm *comm,
                                 int64_t time_ns)
{
    const meeting_state *meeting = &self->meetings[comm->meeting];
    int64_t error_ns = (int64_t)meeting->error_ns + ssc_error_at_ns(&rank->clock, time_ns);
    return !rank->digest->waits_are_gaps &&
           ssc_add_capped(ssc_job_time_ns(rank, time_ns), 2 * error_ns) < meeting->last_start_ns;
}

/* Only a send whose receiver came late shows whether sends wait for theirs. */
static bool are_sends_buffered(const builder *self)
{
    size_t late_count = 0, unheld_count = 0;
    SSC_EACH(rank, self->job->ranks) {
        SSC_EACH(lane, rank->lanes) {
            if (lane->op != SSC_OP_SEND)
                continue;
            SSC_EACH_IN_LANE(comm, self->kinds.arena, self->job, lane) {
                if (comm->meeting == SSC_NONE)
                    continue;
                int64_t transfer_ns = self->job->meetings.at[comm->meeting].transfer_ns;
                late_count += precedes_last_member(
                    self, rank, comm, ssc_add_capped(comm->time.start_ns, transfer_ns));
                unheld_count += precedes_last_member(self, rank, comm, comm->time.end_ns);
            }
        }
    }
    return 2 * unheld_count > late_count;
}

/* A buffered send, or the root of a broadcast, need not wait for the others. */
static bool leaves_alone(const builder *self, const ssc_rank *rank, const ssc_comm *comm)
{
    return (comm->info.op == SSC_OP_SEND && self->buffers_sends) ||
           (!ssc_op_synchronises(comm->info.op) &&
            precedes_last_member(self, rank, comm, comm->time.end_ns));
}

/* ---- One rank's operations ---- */

typedef struct {
    const ssc_comm *comm;
    uint32_t transfer;
    uint32_t awaited; /* the transfer that it waited its turn for; or SSC_NONE */
} queue_tail;

typedef struct {
    int64_t position, transfer; /* the columns of a program */
} instruction;
typedef SSC_VEC(instruction) instructions;

typedef struct {
    builder *job_wide;
    ssc_open_rank open;
    instructions *programs; /* for each series */
    ssc_map tail_of_queue;
    SSC_VEC(queue_tail) tails;
    double unmatched_ns;
} member;

/* Where sizes are not recorded, transfers are alike if they have the same place in the step. */
static uint32_t kind_of(const member *self, const ssc_comm *comm, ssc_segment_place where,
                        bool is_tail)
{
    builder *all = self->job_wide;
    ssc_axis axis = ssc_axis_of_endpoint(all->job, self->open.rank, comm->endpoint);
    bool has_size = comm->info.size_bytes != SSC_UNKNOWN;
    uint32_t kind = SSC_INTERN_TUPLE(
        &all->kinds, is_tail, axis,
        ssc_group_of_endpoint(all->job, self->open.rank, comm->endpoint)->info.members.size,
        comm->info.op, comm->info.size_bytes, has_size ? 0 : where.rank_step->peer_group,
        has_size ? 0 : where.slot);
    if (kind == all->replay->kinds.count)
        *SSC_PUSH(all->replay->analysis->arena, all->replay->kinds) = (ssc_transfer_kind){axis};
    return kind;
}

/* From the start of the rank's series to the operation's end. */
static int64_t reach_ns(const member *self, const ssc_comm *comm, const ssc_rank_step *rank_step)
{
    const ssc_rank_step *first =
        ssc_first_rank_step(self->job_wide->replay, rank_step->series, rank_step->rank);
    return comm->time.end_ns - ssc_aligned_step(self->open.rank, first->step)->window.start_ns;
}

/* It is the rank's alone. A tail moves its end from the common one, and may be negative. */
static uint32_t add_transfer(const member *self, const ssc_comm *comm, ssc_segment_place where,
                             int64_t time_ns, bool is_tail)
{
    ssc_replay *replay = self->job_wide->replay;
    const ssc_rank_step *rank_step = where.rank_step;
    if (replay->transfers.count == SSC_NONE)
        ssc_out_of_memory(replay->analysis->arena);
    if (!replay->missing)
        replay->missing = ssc_say_missing_member(replay->analysis, self->open.rank, comm,
                                                 self->job_wide->stands_for);
    double end_ns = ssc_strand_of(replay, rank_step->series, rank_step->rank)->start_ns +
                    (double)reach_ns(self, comm, rank_step);
    uint32_t kind = kind_of(self, comm, where, is_tail);
    *SSC_PUSH(replay->analysis->arena, replay->transfers) =
        (ssc_transfer){(double)time_ns,
                       kind,
                       SSC_NONE,
                       (uint32_t)(rank_step - replay->rank_steps.at),
                       .first_follower = SSC_NONE,
                       .recorded_end_ns = (float)end_ns};
    return (uint32_t)replay->transfers.count - 1;
}

/* Most members of an operation have the same one ahead of it, which is then said only once. */
static void add_follower(ssc_replay *replay, uint32_t earlier, uint32_t later)
{
    enum { FURTHEST_LOOK = 4 };
    uint32_t *first = &replay->transfers.at[earlier].first_follower;
    for (uint32_t at = *first, looked = 0; at != SSC_NONE && looked < FURTHEST_LOOK;
         at = replay->followers.at[at].next, looked++)
        if (replay->followers.at[at].transfer == later)
            return;
    if (replay->followers.count == SSC_NONE)
        ssc_out_of_memory(replay->analysis->arena);
    *SSC_PUSH(replay->analysis->arena, replay->followers) = (ssc_follower){later, *first};
    *first = (uint32_t)replay->followers.count - 1;
    replay->transfers.at[later].input_count++;
}

static void issue(member *self, uint32_t series, uint32_t segment_count, uint32_t transfer)
{
    *SSC_PUSH(self->open.scratch, self->programs[series]) =
        (instruction){(int64_t)segment_count * SSC_ACTION_COUNT + SSC_ISSUE, transfer};
    self->job_wide->replay->transfers.at[transfer].input_count++;
}

static void hold(member *self, ssc_segment_place held, uint32_t transfer)
{
    *SSC_PUSH(self->open.scratch, self->programs[held.rank_step->series]) =
        (instruction){(int64_t)held.index * SSC_ACTION_COUNT + SSC_AWAIT, transfer};
}

/* The operation's transfer, or SSC_NONE if it cannot be replayed on all members together. */
static uint32_t join_meeting(const member *self, const ssc_comm *comm, ssc_segment_place issuer)
{
    const builder *all = self->job_wide;
    if (comm->meeting == SSC_NONE || all->meetings[comm->meeting].series == SSC_NONE)
        return SSC_NONE;
    const ssc_replay *replay = all->replay;
    uint32_t *shared = &all->meetings[comm->meeting].transfer;
    if (*shared == SSC_NONE) {
        *shared = add_transfer(self, comm, issuer, all->job->meetings.at[comm->meeting].transfer_ns,
                               false);
        replay->transfers.at[*shared].channel = ssc_channel_of_meeting(all->job, comm->meeting);
    }
    ssc_sets_unite(replay->team_of_rank, issuer.rank_step->rank,
                   (uint32_t)(replay->transfers.at[*shared].rank_step / replay->steps.count));
    return *shared;
}

/* Each member of an all-to-all leaves when it has its own share, and shares can differ widely. */
static uint32_t add_tail(const member *self, const ssc_comm *comm, ssc_segment_place issuer,
                         uint32_t shared)
{
    const builder *all = self->job_wide;
    if (comm->info.op != SSC_OP_ALL_TO_ALL)
        return shared;
    int64_t common_end_ns = ssc_add_capped(all->meetings[comm->meeting].last_start_ns,
                                           all->job->meetings.at[comm->meeting].transfer_ns);
    int64_t tail_ns =
        ssc_add_capped(ssc_job_time_ns(self->open.rank, comm->time.end_ns), -common_end_ns);
    if (ssc_abs(tail_ns) < SSC_LEAST_TOLERANCE_NS)
        return shared;
    uint32_t tail = add_transfer(self, comm, issuer, tail_ns, true);
    add_follower(all->replay, shared, tail);
    return tail;
}

static queue_tail *tail_of(member *self, const ssc_comm *comm, uint32_t series)
{
    uint32_t *index =
        ssc_map_at(&self->tail_of_queue, (int64_t)((uint64_t)series << 32 | comm->queue));
    if (*index == SSC_NONE) {
        *index = (uint32_t)self->tails.count;
        *SSC_PUSH(self->open.scratch, self->tails) = (queue_tail){0};
    }
    return &self->tails.at[*index];
}

/* The rank waited for the one before it issued the other, so their order needs no saying. */
static bool is_waited_out(const ssc_comm *ahead, const ssc_comm *comm)
{
    return ahead->follows < ahead->holds && ahead->holds <= comm->follows;
}

/* Returns the transfer whose end is the operation's end on this rank. */
static uint32_t add_comm(member *self, const ssc_comm *comm, ssc_segment_place issuer)
{
    const builder *all = self->job_wide;
    uint32_t shared = join_meeting(self, comm, issuer), own = shared;
    if (shared == SSC_NONE || leaves_alone(all, self->open.rank, comm))
        own = add_transfer(self, comm, issuer, ssc_length_ns(comm->time), false);
    if (shared == SSC_NONE && !ssc_needs_no_partner(all->job, self->open.rank, comm))
        self->unmatched_ns += (double)comm->exposed_ns;

    queue_tail *ahead = tail_of(self, comm, issuer.rank_step->series);
    uint32_t awaited = SSC_NONE;
    if (comm->queue != SSC_NONE && ahead->comm && ssc_are_one_batch(ahead->comm, comm))
        awaited = ahead->awaited;
    else if (comm->queue != SSC_NONE && ahead->comm && ssc_ran_after(ahead->comm, comm) &&
             !is_waited_out(ahead->comm, comm))
        awaited = ahead->transfer;
    const uint32_t transfers[] = {own, shared != own ? shared : SSC_NONE};
    for (size_t i = 0; i < SSC_COUNT(transfers) && transfers[i] != SSC_NONE; i++) {
        issue(self, issuer.rank_step->series, issuer.index + 1, transfers[i]);
        if (awaited != SSC_NONE)
            add_follower(all->replay, awaited, transfers[i]);
    }
    if (own == shared)
        own = add_tail(self, comm, issuer, shared);
    *ahead = (queue_tail){comm, own, awaited};
    return own;
}

/* What was under way when the series began has only its rest to do. */
static uint32_t add_earlier_comm(member *self, const ssc_comm *comm, ssc_segment_place held)
{
    uint32_t rest =
        add_transfer(self, comm, held, ssc_max(0, reach_ns(self, comm, held.rank_step)), false);
    issue(self, held.rank_step->series, 0, rest);
    return rest;
}

static void add_rank(builder *all, uint32_t index)
{
    ssc_replay *replay = all->replay;
    member self = {all, .open = ssc_open_in_replay(replay, index)};
    self.programs = SSC_NEW(self.open.scratch, instructions, replay->series.count);
    self.tail_of_queue.arena = self.open.scratch;
    ssc_number_slots(replay, &self.open);
    SSC_EACH(comm, self.open.comms) {
        ssc_segment_place issuer = self.open.places[ssc_slot_of(comm->follows)];
        ssc_segment_place held = self.open.places[ssc_slot_of(comm->holds)];
        uint32_t transfer = issuer.rank_step ? add_comm(&self, comm, issuer) : SSC_NONE;
        if (!held.rank_step)
            continue;
        bool is_within = issuer.rank_step && issuer.rank_step->series == held.rank_step->series;
        hold(&self, held, is_within ? transfer : add_earlier_comm(&self, comm, held));
    }
    for (size_t series = 0; series < replay->series.count; series++) {
        instructions *program = &self.programs[series];
        SSC_SORT(*program, ssc_compare_int64);
        ssc_strand_of(replay, series, index)->program =
            ssc_pack(replay->analysis->arena, (int64_t *)program->at, program->count,
                     SSC_PROGRAM_COLUMN_COUNT);
    }
    replay->unmatched_share =
        fmax(replay->unmatched_share,
             self.unmatched_ns / (double)replay->steps.count / replay->measured_ns);
    ssc_arena_free(self.open.scratch);
}

void ssc_add_transfers(ssc_replay *replay)
{
    const ssc_job *job = replay->analysis->job;
    ssc_arena *scratch = ssc_arena_child(replay->analysis->arena);
    builder self = {replay, job, SSC_NEW(scratch, meeting_state, job->meetings.count),
                    .stands_for = ssc_ranks_each_stands_for(job), .kinds.arena = scratch};
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        survey_meetings(&self, rank);
    self.buffers_sends = are_sends_buffered(&self);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        add_rank(&self, rank);
    ssc_arena_free(scratch);
}
