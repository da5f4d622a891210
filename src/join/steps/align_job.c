/* Aligns the job's steps, and says what to do when that fails.
 *
 * Steps that share a collective are one step, however they lie in time: a stall on one rank falls
 * into the next step of those that wait for it. So such steps are first given the same time, that
 * of the step on the lowest rank that communication leads to. Overlap then decides the rest. */
#include "join/stages.h"

#include <inttypes.h>

/* The steps that are aligned: all but stubs, and evaluation that some rank has no part in. */
typedef struct {
    ssc_align_span *spans;
    uint32_t *steps; /* for each of those, in the digest's */
} step_list;

/* Order is kept when the sign bit is flipped. */
static uint64_t as_unsigned(int64_t value)
{
    return (uint64_t)value ^ UINT64_C(1) << 63;
}

/* Aligning by number is aligning by overlap, on a time line where step N lasts from N to N + 1. */
static ssc_align_span span_of(const ssc_job *job, const ssc_rank *rank, const ssc_step *step)
{
    ssc_interval time = {step->window.start_ns + ssc_step_lead_ns(step), step->window.end_ns};
    if (job->align_method == SSC_ALIGN_NUMBER)
        time = (ssc_interval){step->local_step, ssc_add_capped(step->local_step, 1)};
    else if (job->settings->align == SSC_ALIGN_AUTO)
        time = ssc_job_interval(rank, time);
    return (ssc_align_span){as_unsigned(time.start_ns), as_unsigned(time.end_ns), false};
}

static bool evaluates(const ssc_rank *rank)
{
    SSC_EACH(step, rank->steps)
        if (step->phase == SSC_PHASE_EVAL)
            return true;
    return false;
}

static ssc_align_host host_of(const ssc_job *job, ssc_arena *scratch, const ssc_rank *rank,
                              bool all_evaluate, step_list *list)
{
    const ssc_digest *digest = rank->digest;
    *list = (step_list){SSC_NEW(scratch, ssc_align_span, rank->steps.count),
                        SSC_NEW(scratch, uint32_t, rank->steps.count)};
    ssc_align_host host = {.steps = list->spans};
    bool opens_window = false;
    for (uint32_t i = 0; i < rank->steps.count && digest->has_steps == job->has_steps; i++) {
        const ssc_step *step = &rank->steps.at[i];
        opens_window |= ssc_opens_recording(&rank->steps, step);
        if (step->status == SSC_STEP_STUB || (step->phase == SSC_PHASE_EVAL && !all_evaluate))
            continue;
        list->spans[host.step_count] = span_of(job, rank, step);
        list->spans[host.step_count].opens_window = opens_window;
        list->steps[host.step_count++] = i;
        opens_window = false;
    }
    host.extent = ssc_align_extent(&host);
    return host;
}

/* ---- Steps that share collectives ---- */

typedef struct {
    ssc_job *job;
    ssc_arena *scratch;
    const ssc_align_host *hosts;
    const step_list *lists;
    const ssc_align_span **span_of_meeting;
} spreader;

/* Boyer and Moore's vote. */
typedef struct {
    const ssc_align_span *leader;
    size_t lead;
} poll;

/* For each step of the rank, the span that most of its collectives already have; or NULL. */
static poll *poll_steps(const spreader *self, const ssc_rank *rank, const ssc_comm_list *comms,
                        ssc_arena *scratch, bool *has_any)
{
    poll *polls = SSC_NEW(scratch, poll, rank->steps.count);
    SSC_EACH(comm, *comms) {
        const ssc_align_span *span =
            comm->meeting != SSC_NONE ? self->span_of_meeting[comm->meeting] : NULL;
        if (!span || comm->step == SSC_NONE)
            continue;
        poll *its = &polls[comm->step];
        its->leader = its->lead ? its->leader : span;
        its->lead = its->leader == span ? its->lead + 1 : its->lead - 1;
        *has_any = true;
    }
    return polls;
}

static void borrow_spans(spreader *self, uint32_t index)
{
    const ssc_rank *rank = &self->job->ranks.at[index];
    const step_list *list = &self->lists[index];
    ssc_arena *scratch = ssc_arena_child(self->scratch);
    ssc_comm_list comms = ssc_read_comms(scratch, self->job, rank);
    bool borrows = false;
    poll *polls = poll_steps(self, rank, &comms, scratch, &borrows);
    for (size_t i = 0; i < self->hosts[index].step_count; i++) {
        ssc_align_span *own = &list->spans[i];
        const ssc_align_span **shared = &polls[list->steps[i]].leader;
        if (borrows)
            *own = (ssc_align_span){*shared ? (*shared)->begin : 0, *shared ? (*shared)->end : 0,
                                    own->opens_window};
        else
            *shared = own;
    }
    SSC_EACH(comm, comms)
        if (comm->meeting != SSC_NONE && comm->step != SSC_NONE &&
            !self->span_of_meeting[comm->meeting])
            self->span_of_meeting[comm->meeting] = polls[comm->step].leader;
    ssc_arena_free(scratch);
}

static const ssc_indices *list_channels_of_ranks(const ssc_job *job, ssc_arena *scratch)
{
    ssc_indices *channels = SSC_NEW(scratch, ssc_indices, job->ranks.count);
    for (uint32_t i = 0; i < job->channels.count; i++)
        SSC_EACH(participant, job->channels.at[i].participants)
            if (!job->channels.at[i].chain_stride)
                *SSC_PUSH(scratch, channels[participant->rank]) = i;
    return channels;
}

/* Breadth first, so that each rank comes after one that it communicates with. */
static void share_spans(spreader *self)
{
    const ssc_job *job = self->job;
    const ssc_indices *channels_of = list_channels_of_ranks(job, self->scratch);
    bool *is_queued = SSC_NEW(self->scratch, bool, job->ranks.count);
    bool *is_visited = SSC_NEW(self->scratch, bool, job->channels.count);
    ssc_indices queue = {0};
    for (uint32_t next = 0, lowest = 0; next < job->ranks.count; next++) {
        for (; next == queue.count; lowest++)
            if (!is_queued[lowest])
                *SSC_PUSH(self->scratch, queue) = lowest;
        uint32_t rank = queue.at[next];
        is_queued[rank] = true;
        borrow_spans(self, rank);
        SSC_EACH(channel, channels_of[rank]) {
            for (size_t i = 0;
                 !is_visited[*channel] && i < job->channels.at[*channel].participants.count; i++) {
                uint32_t peer = job->channels.at[*channel].participants.at[i].rank;
                if (!is_queued[peer])
                    *SSC_PUSH(self->scratch, queue) = peer;
                is_queued[peer] = true;
            }
            is_visited[*channel] = true;
        }
    }
}

/* ---- The outcome ---- */

static const char *advise_on_no_overlap(const ssc_job *job)
{
    bool are_clocks_known = true;
    SSC_EACH(rank, job->ranks)
        are_clocks_known &= rank->clock_reference == 0;
    if (job->align_method == SSC_ALIGN_NUMBER ||
        (job->settings->align != SSC_ALIGN_AUTO && are_clocks_known))
        return "Try --align auto";
    return are_clocks_known
               ? "They ran at different times; --align number pairs them anyway"
               : "If the clocks are wrong and equal numbers are the same step, use --align number";
}

static void report_failure(ssc_job *job, const ssc_align_host *hosts)
{
    ssc_numbers odd = {0};
    for (size_t i = 0; i < job->ranks.count; i++)
        if (hosts[i].step_count == 0 || !hosts[i].overlaps)
            *SSC_PUSH(job->arena, odd) = job->ranks.at[i].rank;
    const char *ranks = ssc_say_list(job->arena, "rank", &odd), *why = "no rank has any";
    if (job->alignment.status == SSC_HOST_WITHOUT_STEPS)
        why =
            ssc_format(job->arena,
                       "none are marked on %s. Leave those files out, or try --step-marker", ranks);
    else if (job->alignment.status == SSC_EMPTY_INTERSECTION)
        why = "the recordings overlap in pairs, but no step is in all. Give fewer ranks, or record "
              "the same steps on each";
    else if (job->alignment.status == SSC_NO_OVERLAP)
        why = ssc_format(job->arena, "those of %s share no %s with rank %" PRId64 "'s. %s", ranks,
                         job->align_method == SSC_ALIGN_NUMBER ? "number" : "time",
                         job->ranks.at[job->alignment.chief].rank, advise_on_no_overlap(job));
    ssc_warn(&job->notes, "alignment_failed", 1, "steps could not be aligned (%s): %s",
             ssc_align_status_names[job->alignment.status], why);
}

static void number_steps(ssc_job *job, const ssc_align_host *hosts, const step_list *lists)
{
    int64_t unshared = 0;
    bool numbers_differ = false;
    for (size_t i = 0; i < job->ranks.count; i++) {
        ssc_rank *rank = &job->ranks.at[i];
        size_t shared_count = job->alignment.step_count + job->alignment.steps_dropped;
        uint32_t *steps = SSC_NEW(job->arena, uint32_t, shared_count);
        for (size_t step = 0; step < shared_count; step++)
            steps[step] = lists[i].steps[hosts[i].shared[step]];
        rank->aligned_steps = steps;
        rank->first_index = steps[0];
        for (uint32_t step = 0; step < job->alignment.step_count; step++)
            ssc_aligned_step(rank, step)->aligned = step;
        unshared += (int64_t)(hosts[i].step_count - shared_count);
        numbers_differ |=
            ssc_aligned_step(rank, 0)->local_step != ssc_aligned_step(job->ranks.at, 0)->local_step;
    }
    ssc_note(
        &job->notes, "steps_not_shared", unshared,
        "ranks recorded different step ranges; they are compared on the %s that all have%s",
        ssc_say_count(job->arena, job->alignment.step_count + job->alignment.steps_dropped, "step"),
        numbers_differ ? ", which they number differently" : "");
    ssc_note(&job->notes, "steps_capped", job->alignment.steps_dropped,
             "--max-steps leaves the last shared steps unaligned, and out of comparisons");
}

void ssc_align_job(ssc_job *job)
{
    bool all_have_times = true;
    SSC_EACH(rank, job->ranks) {
        all_have_times &= rank->digest->has_timeline;
    }
    job->align_method = job->settings->align == SSC_ALIGN_NUMBER || !all_have_times
                            ? SSC_ALIGN_NUMBER
                            : SSC_ALIGN_OVERLAP;
    ssc_note(&job->notes, "aligned_by_number", !all_have_times && job->ranks.count > 1,
             "without a timeline, steps of equal number were assumed to be the same step");

    ssc_arena *scratch = ssc_arena_child(job->arena);
    ssc_align_host *hosts = SSC_NEW(scratch, ssc_align_host, job->ranks.count);
    step_list *lists = SSC_NEW(scratch, step_list, job->ranks.count);
    bool all_evaluate = true;
    SSC_EACH(rank, job->ranks)
        all_evaluate &= evaluates(rank);
    for (size_t i = 0; i < job->ranks.count; i++)
        hosts[i] = host_of(job, scratch, &job->ranks.at[i], all_evaluate, &lists[i]);
    if (job->settings->align == SSC_ALIGN_AUTO && all_have_times)
        share_spans(&(spreader){job, scratch, hosts, lists,
                                SSC_NEW(scratch, const ssc_align_span *, job->meetings.count)});
    job->alignment = ssc_align(scratch, hosts, job->ranks.count, job->settings->max_steps);
    if (job->alignment.status == SSC_ALIGNED)
        number_steps(job, hosts, lists);
    else
        report_failure(job, hosts);
    ssc_arena_free(scratch);
}
