/* The profiler's own breakdown of each step: step_trace_time.csv, the same in analysis.db, and
 * cluster_step_trace_time.csv, which gathers it from all ranks. */
#include "base/number.h"
#include "base/stats.h"
#include "read/ascend/rank.h"

enum { EXPOSED, COMPUTING, FREE, OVERLAPPED, BUBBLE, STEP, TYPE, INDEX, TIME_COUNT = STEP };
static const char *const headers[] = {SSC_ASCEND_STEP_HEADER,
                                      "Computing",
                                      "Free",
                                      "Overlapped",
                                      "Bubble",
                                      "Step",
                                      "Type",
                                      "Index",
                                      NULL};

enum { MOST_STAGES = 1024 };

typedef struct {
    int64_t rank; /* in a cluster's table */
    size_t position;
    int64_t number, times_ns[TIME_COUNT];
} step_row;

typedef struct {
    ssc_arena *arena;
    SSC_VEC(step_row) rows;
    SSC_VEC(ssc_numbers) stages; /* the ranks of each pipeline stage */
    ssc_map place_in_stage;      /* by rank */
} step_table;

/* ---- Reading ---- */

static int compare_stages(const void *a, const void *b)
{
    return SSC_COMPARE(((const ssc_numbers *)a)->at[0], ((const ssc_numbers *)b)->at[0]);
}

/* From "(0, 1, 2, 3)". Every step lists the stages again. */
static void add_stage(step_table *steps, ssc_str tuple)
{
    ssc_numbers ranks = {0};
    for (int64_t rank; (rank = ssc_take_digits(&tuple)) != SSC_UNKNOWN;)
        *SSC_PUSH(steps->arena, ranks) = rank;
    if (ranks.count == 0 || ssc_map_find(&steps->place_in_stage, ranks.at[0]))
        return;
    SSC_SORT(ranks, ssc_compare_int64);
    for (uint32_t i = 0; i < ranks.count; i++)
        *ssc_map_at(&steps->place_in_stage, ranks.at[i]) = i;
    *SSC_PUSH(steps->arena, steps->stages) = ranks;
}

static void add_row(step_table *steps, ssc_ascend_table *table)
{
    if (ssc_str_is(ssc_ascend_table_text(table, TYPE), "stage")) {
        add_stage(steps, ssc_ascend_table_text(table, INDEX));
        table->row_count--; /* its times are only the most of its ranks' */
        return;
    }
    step_row row = {.rank = ssc_parse_integer(ssc_ascend_table_text(table, INDEX)),
                    .position = steps->rows.count,
                    .number = ssc_parse_integer(ssc_ascend_table_text(table, STEP))};
    if (table->columns[INDEX] != SSC_CSV_ABSENT && !ssc_is_rank(row.rank))
        ssc_ascend_table_drop(table, INDEX, "not a rank");
    for (int i = 0; i < TIME_COUNT; i++)
        if (table->columns[i] != SSC_CSV_ABSENT)
            row.times_ns[i] = ssc_ascend_table_ns(table, i);
    if (!table->is_dropped)
        *SSC_PUSH(steps->arena, steps->rows) = row;
}

static ssc_status read_table(step_table *steps, const char *path, ssc_source *source,
                             ssc_notes *notes, ssc_error *error)
{
    ssc_ascend_table table = {.path = path, .headers = headers, .required_count = OVERLAPPED + 1};
    steps->place_in_stage.arena = steps->arena;
    SSC_TRY(ssc_ascend_table_open(&table, steps->arena, source, error));
    while (ssc_ascend_table_next(&table))
        add_row(steps, &table);
    SSC_SORT(steps->stages, compare_stages);
    if (steps->stages.count > MOST_STAGES) {
        ssc_warn(notes, "limit_passed", 1,
                 "there are more pipeline stages than the limit of %d, so none was used",
                 MOST_STAGES);
        steps->stages.count = 0;
    }
    return ssc_ascend_table_close(&table, notes, error);
}

/* For a look at a table that is not the file being read. Empty if it is absent or unreadable. */
static step_table consult(ssc_arena *arena, const char *path)
{
    step_table steps = {.arena = arena};
    ssc_notes unheard = {.arena = arena};
    if (path && read_table(&steps, path, ssc_ascend_open(arena, path), &unheard, NULL) == SSC_OK)
        return steps;
    return (step_table){0};
}

int64_t ssc_ascend_reported_compute_ns(ssc_arena *arena, const char *path)
{
    step_table steps = consult(arena, path);
    int64_t total_ns = 0;
    SSC_EACH(row, steps.rows)
        total_ns = ssc_add_capped(total_ns, row->times_ns[COMPUTING]);
    return total_ns;
}

/* ---- Into a capture ---- */

/* Bubble is the time in receives, whether or not compute hides some of it. */
static ssc_reported_step step_of(const step_row *row, size_t position)
{
    const int64_t *times_ns = row->times_ns;
    ssc_reported_step step = {.number = ssc_known_or(row->number, (int64_t)position),
                              .compute_ns = times_ns[COMPUTING],
                              .idle_ns = times_ns[FREE],
                              .hidden_comm_ns = times_ns[OVERLAPPED]};
    step.wait_ns[SSC_AXIS_PP] = ssc_min(times_ns[BUBBLE], times_ns[EXPOSED]);
    step.wait_ns[SSC_AXIS_UNKNOWN] = times_ns[EXPOSED] - step.wait_ns[SSC_AXIS_PP];
    return step;
}

static void add_steps(ssc_capture *capture, const step_row *rows, size_t count)
{
    int64_t end_ns = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t sum_ns = 0;
        for (int time = 0; time < BUBBLE; time++)
            sum_ns = ssc_add_capped(sum_ns, rows[i].times_ns[time]);
        if (!ssc_has_time(ssc_checked_interval(end_ns, sum_ns))) {
            capture->unusable_times++;
            continue;
        }
        end_ns += sum_ns;
        *SSC_PUSH(capture->arena, capture->reported_steps) = step_of(&rows[i], i);
    }
    capture->marker_origin = "the profiler's step table";
    ssc_note(
        capture->notes, "totals_only", 1,
        "no timeline, only the profiler's totals for each step: receives count as pipeline "
        "waits, other communication has no axis, and copies and waits for input count as idle");
}

static bool are_stages_even(const step_table *steps)
{
    SSC_EACH(stage, steps->stages)
        if (stage->count != steps->stages.at[0].count)
            return false;
    return steps->stages.count > 1;
}

/* The table proves each rank's stage. That the n-th ranks of the stages form a pipeline is what
 * every framework does. */
static void add_pipeline(ssc_capture *capture, const step_table *steps)
{
    if (!are_stages_even(steps) || capture->groups.count)
        return;
    uint32_t place = ssc_map_get(&steps->place_in_stage, capture->who.rank);
    if (place == SSC_NONE)
        return;
    int64_t *ranks = SSC_NEW(capture->arena, int64_t, steps->stages.count);
    for (size_t i = 0; i < steps->stages.count; i++)
        ranks[i] = steps->stages.at[i].at[place];
    uint32_t group = ssc_capture_group(capture, ssc_str_of("pipeline"));
    capture->groups.at[group].description = "pp";
    capture->groups.at[group].members = ssc_members_of(capture->arena, ranks, steps->stages.count);
}

ssc_status ssc_ascend_read_step_table(ssc_ascend_rank *rank, ssc_error *error)
{
    ssc_capture *capture = rank->capture;
    step_table steps = {.arena = capture->arena};
    SSC_TRY(read_table(&steps, rank->reading->path, rank->reading->source, capture->notes, error));
    add_steps(capture, steps.rows.at, steps.rows.count);
    step_table cluster = consult(capture->arena, rank->folder->cluster_table);
    add_pipeline(capture, &cluster);
    return SSC_OK;
}

ssc_status ssc_ascend_read_step_database(ssc_ascend_rank *rank, ssc_error *error)
{
    step_table steps = {.arena = rank->capture->arena};
    ssc_database *database;
    SSC_TRY(ssc_database_open(steps.arena, rank->reading->path, &database, error));
    ssc_rows *rows = ssc_database_select(
        database, "StepTraceTime",
        "communication_not_overlapped computing free overlapped bubble step", SSC_ALL_ROWS);
    while (ssc_rows_next(rows)) {
        step_row row = {.number = ssc_rows_integer(rows, STEP)};
        bool is_usable = true;
        for (int i = 0; i < TIME_COUNT; i++) {
            row.times_ns[i] = ssc_parse_us_as_ns(ssc_rows_text(rows, i));
            is_usable &= row.times_ns[i] >= 0;
        }
        if (is_usable)
            *SSC_PUSH(steps.arena, steps.rows) = row;
        rank->capture->unusable_times += !is_usable;
    }
    add_steps(rank->capture, steps.rows.at, steps.rows.count);
    return ssc_database_check(database, error);
}

/* ---- A cluster ---- */

static int compare_rows(const void *a, const void *b)
{
    const step_row *x = a, *y = b;
    int order = SSC_COMPARE(x->rank, y->rank);
    order = order ? order : SSC_COMPARE(x->number, y->number);
    return order ? order : SSC_COMPARE(x->position, y->position);
}

static ssc_map ranks_read_elsewhere(ssc_reading *reading)
{
    ssc_map elsewhere = {.arena = reading->scratch};
    if (reading->is_named)
        return elsewhere;
    ssc_numbers ranks = ssc_ascend_ranks_near(reading->scratch, reading->path);
    SSC_EACH(rank, ranks)
        ssc_map_at(&elsewhere, *rank);
    if (ranks.count)
        ssc_note(
            reading->notes, "cluster_rows_skipped", 1,
            "the rows of %s were left to the folders beside this one; name the file to read them",
            ssc_say_list(reading->scratch, "rank", &ranks));
    return elsewhere;
}

ssc_status ssc_ascend_read_cluster_table(ssc_reading *reading, ssc_error *error)
{
    step_table steps = {.arena = reading->scratch};
    SSC_TRY(read_table(&steps, reading->path, reading->source, reading->notes, error));
    SSC_SORT(steps.rows, compare_rows);
    ssc_map elsewhere = ranks_read_elsewhere(reading);
    for (size_t first = 0, end = 0; first < steps.rows.count; first = end) {
        int64_t rank = steps.rows.at[first].rank;
        while (end < steps.rows.count && steps.rows.at[end].rank == rank)
            end++;
        if (ssc_map_find(&elsewhere, rank))
            continue;
        ssc_capture *capture = ssc_reading_begin(reading, SSC_ASCEND_FORMAT);
        capture->who.rank = rank;
        add_steps(capture, steps.rows.at + first, end - first);
        add_pipeline(capture, &steps);
        ssc_reading_finish(reading, capture);
    }
    reading->passed_over = reading->digests.count == 0 && elsewhere.count;
    return SSC_OK;
}
