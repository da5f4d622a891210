/* The graph's transfers. One waits, on each member, for the segment that issues it and the transfer
 * ahead in its queue.
 *
 * A matched operation is one task for all its members, as long as its transfer was; the waiting
 * then follows from who comes last. One that is unmatched, or that a rank may leave without the
 * others, is a task of that rank alone and keeps its recorded length. */
#include "analysis/replay/builder.h"
#include "base/sets.h"
#include "digest/comm.h"

/* An operation, over all its members. */
typedef struct ssc_meeting_state {
    int64_t last_start_ns; /* on the common clock */
    int64_t error_ns;      /* of the clock that gave it */
    uint32_t series;
    uint32_t task; /* SSC_NONE until a member needs it */
    bool is_seen;
    bool is_split; /* its members are not all in one series */
} meeting_state;

typedef struct {
    const ssc_comm *comm;
    uint32_t task;
    uint32_t awaited; /* the task that it waited its turn for; or SSC_NONE */
} queue_tail;

static void survey_meetings(ssc_graph_builder *self, uint32_t index)
{
    const ssc_rank *rank = &self->job->ranks.at[index];
    SSC_EACH(comm, rank->comms) {
        if (comm->meeting == SSC_NONE)
            continue;
        ssc_segment_place issuer = ssc_place_of(self, index, comm->follows);
        uint32_t series = issuer.rank_step ? ssc_series_of(self, issuer.rank_step) : SSC_NONE;
        meeting_state *meeting = &self->meetings[comm->meeting];
        if (!meeting->is_seen)
            *meeting = (meeting_state){INT64_MIN, 0, series, SSC_NONE, .is_seen = true};
        meeting->is_split |= series != meeting->series || series == SSC_NONE;
        int64_t start_ns = ssc_job_time_ns(rank, comm->time.start_ns);
        if (start_ns > meeting->last_start_ns) {
            meeting->last_start_ns = start_ns;
            meeting->error_ns = ssc_error_at_ns(&rank->clock, comm->time.start_ns);
        }
    }
}

static uint32_t add_transfer(ssc_graph_builder *self, const ssc_comm *comm, ssc_segment_place where,
                             uint32_t channel, int64_t time_ns)
{
    ssc_replay *replay = self->replay;
    ssc_axis axis = ssc_axis_of_endpoint(self->job, &self->job->ranks.at[where.rank_step->rank],
                                         comm->endpoint);
    *SSC_PUSH(replay->analysis->arena, replay->transfers) =
        (ssc_transfer){comm, where.rank_step, replay->slot_of_segment[where.task],
                       axis, channel,         .time_ns = (double)time_ns};
    return replay->first_transfer + (uint32_t)replay->transfers.count - 1;
}

static uint32_t add_lone_transfer(ssc_graph_builder *self, const ssc_comm *comm,
                                  ssc_segment_place issuer)
{
    return add_transfer(self, comm, issuer, SSC_NONE, ssc_length_ns(comm->time));
}

/* The task of the operation, or SSC_NONE if it cannot be replayed on all members together. */
static uint32_t join_meeting(ssc_graph_builder *self, const ssc_comm *comm,
                             ssc_segment_place issuer)
{
    if (comm->meeting == SSC_NONE || self->meetings[comm->meeting].is_split)
        return SSC_NONE;
    const ssc_replay *replay = self->replay;
    const ssc_meeting *meeting = &self->job->meetings.at[comm->meeting];
    uint32_t *task = &self->meetings[comm->meeting].task;
    if (*task == SSC_NONE)
        *task = add_transfer(self, comm, issuer, meeting->channel, meeting->transfer_ns);
    ssc_sets_unite(replay->team_of_rank, issuer.rank_step->rank,
                   replay->transfers.at[*task - replay->first_transfer].rank_step->rank);
    return *task;
}

/* Whether the last member surely came after this instant of the rank's clock. */
static bool precedes_last_member(const ssc_graph_builder *self, const ssc_rank *rank,
                                 const ssc_comm *comm, int64_t time_ns)
{
    const meeting_state *meeting = &self->meetings[comm->meeting];
    int64_t error_ns = meeting->error_ns + ssc_error_at_ns(&rank->clock, time_ns);
    return !rank->digest->waits_are_gaps &&
           ssc_add_capped(ssc_job_time_ns(rank, time_ns), 2 * error_ns) < meeting->last_start_ns;
}

/* Only a send whose receiver came late shows whether sends wait for theirs. */
static bool are_sends_buffered(const ssc_graph_builder *self)
{
    size_t late_count = 0, unheld_count = 0;
    SSC_EACH(rank, self->job->ranks) {
        SSC_EACH(comm, rank->comms) {
            if (comm->info.op != SSC_OP_SEND || comm->meeting == SSC_NONE)
                continue;
            int64_t transfer_ns = self->job->meetings.at[comm->meeting].transfer_ns;
            late_count += precedes_last_member(self, rank, comm,
                                               ssc_add_capped(comm->time.start_ns, transfer_ns));
            unheld_count += precedes_last_member(self, rank, comm, comm->time.end_ns);
        }
    }
    return 2 * unheld_count > late_count;
}

/* A buffered send, or the root of a broadcast, need not wait for the others. */
static bool leaves_alone(const ssc_graph_builder *self, const ssc_rank *rank, const ssc_comm *comm)
{
    return (comm->info.op == SSC_OP_SEND && self->buffers_sends) ||
           (!ssc_op_synchronises(comm->info.op) &&
            precedes_last_member(self, rank, comm, comm->time.end_ns));
}

/* Each member of an all-to-all leaves when it has its own share, and shares can differ widely. */
static uint32_t add_tail(ssc_graph_builder *self, const ssc_rank *rank, const ssc_comm *comm,
                         ssc_segment_place issuer, uint32_t shared)
{
    int64_t common_end_ns = ssc_add_capped(self->meetings[comm->meeting].last_start_ns,
                                           self->job->meetings.at[comm->meeting].transfer_ns);
    int64_t tail_ns = ssc_add_capped(ssc_job_time_ns(rank, comm->time.end_ns), -common_end_ns);
    if (comm->info.op != SSC_OP_ALL_TO_ALL || ssc_abs(tail_ns) < SSC_LEAST_TOLERANCE_NS)
        return shared;
    uint32_t task = add_transfer(self, comm, issuer, SSC_NONE, tail_ns);
    SSC_LAST(self->replay->transfers).is_tail = true;
    ssc_add_edge(self, shared, task);
    return task;
}

/* What was under way when the series began has only its rest to do. */
static void add_earlier_comm(ssc_graph_builder *self, const ssc_comm *comm, ssc_segment_place held)
{
    const ssc_replay *replay = self->replay;
    uint32_t series = ssc_series_of(self, held.rank_step), rank = held.rank_step->rank;
    const ssc_step *first = ssc_aligned_step(
        &self->job->ranks.at[rank], replay->steps.at[replay->series.at[series].first_step]);
    uint32_t task = add_transfer(self, comm, held, SSC_NONE,
                                 ssc_max(0, comm->time.end_ns - first->window.start_ns));
    ssc_add_edge(self, ssc_start_task(replay, series, rank), task);
    ssc_add_edge(self, task, held.task);
}

/* One rank's operations. */
typedef struct {
    ssc_graph_builder *builder;
    const ssc_rank *rank;
    ssc_map tail_of_queue;
    SSC_VEC(queue_tail) tails;
    double unmatched_ns;
} member;

static queue_tail *tail_of(member *self, const ssc_comm *comm, ssc_segment_place issuer)
{
    int64_t key =
        (int64_t)((uint64_t)ssc_series_of(self->builder, issuer.rank_step) << 32 | comm->queue);
    uint32_t *index = ssc_map_at(&self->tail_of_queue, key);
    if (*index == SSC_NONE) {
        *index = (uint32_t)self->tails.count;
        *SSC_PUSH(self->tail_of_queue.arena, self->tails) = (queue_tail){0};
    }
    return &self->tails.at[*index];
}

/* Returns the task whose end is the operation's end on this rank. */
static uint32_t add_comm(member *self, const ssc_comm *comm, ssc_segment_place issuer)
{
    ssc_graph_builder *graph = self->builder;
    uint32_t shared = join_meeting(graph, comm, issuer), own = shared;
    if (shared == SSC_NONE || leaves_alone(graph, self->rank, comm))
        own = add_lone_transfer(graph, comm, issuer);
    if (shared == SSC_NONE && !ssc_needs_no_partner(graph->job, self->rank, comm))
        self->unmatched_ns += (double)comm->exposed_ns;

    queue_tail *ahead = tail_of(self, comm, issuer);
    uint32_t awaited = SSC_NONE;
    if (comm->queue != SSC_NONE && ahead->comm && ssc_are_one_batch(ahead->comm, comm))
        awaited = ahead->awaited;
    else if (comm->queue != SSC_NONE && ahead->comm && ssc_ran_after(ahead->comm, comm))
        awaited = ahead->task;
    const uint32_t tasks[] = {own, shared != own ? shared : SSC_NONE};
    for (size_t i = 0; i < SSC_COUNT(tasks) && tasks[i] != SSC_NONE; i++) {
        ssc_add_edge(graph, issuer.task, tasks[i]);
        if (awaited != SSC_NONE)
            ssc_add_edge(graph, awaited, tasks[i]);
    }
    if (own == shared)
        own = add_tail(graph, self->rank, comm, issuer, shared);
    *ahead = (queue_tail){comm, own, awaited};
    return own;
}

static void add_comms(ssc_graph_builder *self, uint32_t index)
{
    ssc_replay *replay = self->replay;
    member one = {.builder = self,
                  .rank = &self->job->ranks.at[index],
                  .tail_of_queue = {.arena = ssc_arena_child(self->scratch)}};
    SSC_EACH(comm, one.rank->comms) {
        ssc_segment_place issuer = ssc_place_of(self, index, comm->follows);
        ssc_segment_place held = ssc_place_of(self, index, comm->holds);
        uint32_t task = issuer.rank_step ? add_comm(&one, comm, issuer) : SSC_NONE;
        if (!held.rank_step)
            continue;
        if (issuer.rank_step &&
            ssc_series_of(self, issuer.rank_step) == ssc_series_of(self, held.rank_step))
            ssc_add_edge(self, task, held.task);
        else
            add_earlier_comm(self, comm, held);
    }
    replay->unmatched_share =
        fmax(replay->unmatched_share,
             one.unmatched_ns / (double)replay->steps.count / replay->measured_ns);
    ssc_arena_free(one.tail_of_queue.arena);
}

void ssc_add_transfers(ssc_graph_builder *self)
{
    self->meetings = SSC_NEW(self->scratch, meeting_state, self->job->meetings.count);
    for (uint32_t rank = 0; rank < self->job->ranks.count; rank++)
        survey_meetings(self, rank);
    self->buffers_sends = are_sends_buffered(self);
    for (uint32_t rank = 0; rank < self->job->ranks.count; rank++)
        add_comms(self, rank);
}
