#include "analysis/chart/chart.h"

enum { MOST_RANKS = 64, MOST_CULPRITS = 16, MOST_WAITERS = 8 };
enum { MOST_OPERATIONS = 12000 /* in one step, over those ranks */ };

typedef SSC_VEC(const ssc_rank *) rank_list;
typedef SSC_VEC(const ssc_comm *) comm_list;

/* ---- Which steps ---- */

typedef struct {
    int64_t duration_ns; /* on the rank where it is longest */
    uint32_t aligned;
} candidate;
typedef SSC_VEC(candidate) candidates;

static int compare_candidates(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    int order = SSC_COMPARE(x->duration_ns, y->duration_ns);
    return order ? order : SSC_COMPARE(x->aligned, y->aligned);
}

/* The aligned steps, shortest first: those that are ok on every rank, if there are any. */
static candidates list_candidates(ssc_arena *arena, const ssc_job *job)
{
    candidates all = {0}, whole = {0};
    for (uint32_t aligned = 0; aligned < job->alignment.step_count; aligned++) {
        candidate each = {0, aligned};
        bool is_whole = true;
        SSC_EACH(rank, job->ranks) {
            const ssc_step *step = ssc_aligned_step(rank, aligned);
            each.duration_ns = ssc_max(each.duration_ns, ssc_step_duration_ns(step));
            is_whole &= step->status == SSC_STEP_OK;
        }
        *SSC_PUSH(arena, all) = each;
        if (is_whole)
            *SSC_PUSH(arena, whole) = each;
    }
    candidates chosen = whole.count ? whole : all;
    SSC_SORT(chosen, compare_candidates);
    return chosen;
}

/* ---- Which ranks ---- */

typedef struct {
    bool *is_chosen; /* for each of the job's ranks */
    size_t count;
} rank_choice;

static void choose(rank_choice *choice, size_t index, size_t most)
{
    if (index != SSC_NONE && !choice->is_chosen[index] && choice->count < most) {
        choice->is_chosen[index] = true;
        choice->count++;
    }
}

static int compare_longest_waits(const void *a, const void *b)
{
    const ssc_wait *x = a, *y = b;
    int order = SSC_COMPARE(y->wait_ns, x->wait_ns);
    return order ? order : SSC_COMPARE(x->rank, y->rank);
}

static void choose_culprits_and_waiters(ssc_arena *arena, const ssc_analysis *analysis,
                                        rank_choice *choice)
{
    const ssc_job *job = analysis->job;
    SSC_EACH(finding, analysis->findings)
        if (finding->rank != SSC_UNKNOWN)
            choose(choice, ssc_job_find_rank(job, finding->rank), MOST_CULPRITS);
    ssc_waits waits = ssc_waits_over(analysis, arena, 0, choice->is_chosen);
    SSC_SORT(waits, compare_longest_waits);
    size_t most = choice->count + MOST_WAITERS;
    SSC_EACH(wait, waits)
        choose(choice, wait->rank, most);
}

static rank_list choose_ranks(ssc_arena *arena, const ssc_analysis *analysis)
{
    const ssc_job *job = analysis->job;
    size_t rank_count = job->ranks.count;
    rank_choice choice = {SSC_NEW(arena, bool, rank_count), 0};
    choose_culprits_and_waiters(arena, analysis, &choice);
    size_t room = MOST_RANKS - choice.count;
    for (size_t i = 0; i < room; i++)
        choose(&choice, i * (rank_count - 1) / (room - 1), MOST_RANKS);
    /* The even sample may have met ranks that were chosen already. */
    for (size_t i = 0; i < rank_count; i++)
        choose(&choice, i, MOST_RANKS);

    rank_list ranks = {0};
    for (size_t i = 0; i < rank_count; i++)
        if (choice.is_chosen[i])
            *SSC_PUSH(arena, ranks) = &job->ranks.at[i];
    return ranks;
}

/* ---- One clock ---- */

typedef struct {
    const char *clock;
    int64_t shift_ns;
} placement;

/* Steps that are aligned by their numbers may be hours apart, on clocks that nothing relates. */
static placement place(const ssc_rank *rank, const ssc_rank *first, uint32_t aligned)
{
    ssc_interval anchor = ssc_job_interval(first, ssc_aligned_step(first, aligned)->window);
    ssc_interval own = ssc_aligned_step(rank, aligned)->window;
    int64_t shift_ns = ssc_job_time_ns(rank, own.start_ns) - own.start_ns;
    if (rank->clock_reference == first->clock_reference)
        return (placement){"corrected", shift_ns};
    if (ssc_length_ns(ssc_clip(anchor, ssc_shift(own, shift_ns))) > 0)
        return (placement){"recorded", shift_ns};
    return (placement){"shifted", anchor.start_ns - own.start_ns};
}

static int64_t earliest_start_ns(const rank_list *ranks, uint32_t aligned)
{
    int64_t earliest_ns = INT64_MAX;
    SSC_EACH(rank, *ranks)
        earliest_ns = ssc_min(earliest_ns, ssc_aligned_step(*rank, aligned)->window.start_ns +
                                               place(*rank, ranks->at[0], aligned).shift_ns);
    return earliest_ns;
}

/* ---- Rows ---- */

/* A rank's operations lie in one array, in order of start. */
static int compare_starts(const void *a, const void *b)
{
    return SSC_COMPARE(*(const ssc_comm *const *)a, *(const ssc_comm *const *)b);
}

static int compare_longest(const void *a, const void *b)
{
    const ssc_comm *x = *(const ssc_comm *const *)a, *y = *(const ssc_comm *const *)b;
    int order = SSC_COMPARE(ssc_length_ns(y->time), ssc_length_ns(x->time));
    return order ? order : compare_starts(a, b);
}

/* Returns how many were dropped. */
static size_t keep_longest(comm_list *comms, size_t most)
{
    if (comms->count <= most)
        return 0;
    size_t dropped = comms->count - most;
    SSC_SORT(*comms, compare_longest);
    comms->count = most;
    SSC_SORT(*comms, compare_starts);
    return dropped;
}

typedef struct {
    ssc_arena *scratch;
    ssc_tables *tables;
    const ssc_job *job;
    rank_list ranks;
    const char *choice;
    uint32_t aligned;
} listing;

static void add_operation(const listing *list, const ssc_rank *rank, placement placed,
                          const ssc_comm *comm)
{
    const ssc_group *group = ssc_group_of_endpoint(list->job, rank, comm->endpoint);
    int64_t length_ns = ssc_length_ns(comm->time);
    SSC_ADD(list->tables, step_overview, .choice = list->choice, .step = list->aligned,
            .rank = rank->rank, .clock = placed.clock, .kind = ssc_op_names[comm->info.op],
            .group = group->info.name, .axis = ssc_axis_names[group->axis],
            .start_ns = comm->time.start_ns + placed.shift_ns, .duration_ns = length_ns,
            .wait_ns =
                comm->transfer_ns == SSC_UNKNOWN ? SSC_UNKNOWN : length_ns - comm->transfer_ns,
            .hidden_ns = comm->hidden_ns, .bytes = comm->info.size_bytes);
}

static void add_own_work(const listing *list, const ssc_rank *rank, placement placed,
                         const ssc_comm_list *comms)
{
    ssc_own_stretches all = ssc_find_own_work(list->scratch, rank, list->aligned, comms);
    SSC_EACH(each, all)
        SSC_ADD(
            list->tables, step_work, .choice = list->choice, .rank = rank->rank,
            .start_ns = each->time.start_ns + placed.shift_ns,
            .duration_ns = ssc_length_ns(each->time), .compute_ns = each->work_ns[SSC_WORK_COMPUTE],
            .copy_ns = each->work_ns[SSC_WORK_COPY], .input_wait_ns = each->work_ns[SSC_WORK_INPUT],
            .idle_ns = each->work_ns[SSC_WORK_HOST]);
    SSC_RELEASE(list->scratch, all);
}

static void add_rank(const listing *list, const ssc_rank *rank, placement placed)
{
    comm_list comms = {0};
    ssc_comm_list all = ssc_read_comms(list->scratch, list->job, rank);
    SSC_EACH(comm, all)
        if (comm->step == rank->aligned_steps[list->aligned])
            *SSC_PUSH(list->scratch, comms) = comm;
    size_t left_out = keep_longest(&comms, MOST_OPERATIONS / list->ranks.count);

    const ssc_step *step = ssc_aligned_step(rank, list->aligned);
    SSC_ADD(list->tables, step_overview, .choice = list->choice, .step = list->aligned,
            .rank = rank->rank, .clock = placed.clock, .kind = "step",
            .start_ns = step->window.start_ns + placed.shift_ns,
            .duration_ns = ssc_step_duration_ns(step), .left_out = (int64_t)left_out);
    SSC_EACH(comm, comms)
        add_operation(list, rank, placed, *comm);
    add_own_work(list, rank, placed, &all);
    SSC_RELEASE(list->scratch, all);
}

static void add_step(listing list, const char *choice, uint32_t aligned)
{
    list.choice = choice;
    list.aligned = aligned;
    int64_t origin_ns = earliest_start_ns(&list.ranks, aligned);
    SSC_EACH(rank, list.ranks) {
        placement placed = place(*rank, list.ranks.at[0], aligned);
        placed.shift_ns -= origin_ns;
        add_rank(&list, *rank, placed);
    }
}

void ssc_list_step_overview(const ssc_analysis *analysis, ssc_tables *tables)
{
    const ssc_job *job = analysis->job;
    if (job->ranks.count == 0 || !job->has_timeline)
        return;
    ssc_arena *scratch = ssc_arena_child(tables->step_overview.any.arena);
    candidates steps = list_candidates(scratch, job);
    listing list = {scratch, tables, job, .ranks = choose_ranks(scratch, analysis)};
    if (steps.count > 0)
        add_step(list, "typical", steps.at[(steps.count - 1) / 2].aligned);
    if (steps.count > 1)
        add_step(list, "slowest", SSC_LAST(steps).aligned);
    ssc_arena_free(scratch);
}

const ssc_tables *ssc_tables_for_page(ssc_arena *arena, const ssc_analysis *analysis)
{
    ssc_tables *tables = SSC_NEW(arena, ssc_tables, 1);
    *tables = *analysis->tables;
    tables->step_overview.any = ssc_table_of(arena, *tables->step_overview.any.schema);
    tables->step_work.any = ssc_table_of(arena, *tables->step_work.any.schema);
    ssc_list_step_overview(analysis, tables);
    return tables;
}
