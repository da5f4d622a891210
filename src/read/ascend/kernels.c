/* kernel_details.csv: the kernels and collectives of a timeline, without the host and the copies.
 */
#include "base/number.h"
#include "read/ascend/rank.h"

/* Kernels that overlap only add to the sum, so a whole table has at least the steps' compute. */
#define WHOLE_SHARE 0.99

enum { CORE, NAME, START, DURATION, STEP, STREAM };
static const char *const headers[] = {SSC_ASCEND_KERNEL_HEADER,
                                      "Name",
                                      "Start Time(us)",
                                      "Duration(us)",
                                      "Step Id",
                                      "Stream ID",
                                      NULL};

typedef struct {
    ssc_ascend_rank *rank;
    ssc_ascend_table table;
    ssc_map marker_of_step;
    int64_t compute_ns;
} kernel_table;

static void extend_step(kernel_table *reader, int64_t number, ssc_interval time)
{
    ssc_capture *capture = reader->rank->capture;
    uint32_t *index = ssc_map_at(&reader->marker_of_step, number);
    if (*index == SSC_NONE) {
        *index = (uint32_t)capture->markers.count;
        *SSC_PUSH(capture->arena, capture->markers) =
            (ssc_marker){time, number, SSC_PHASE_UNSTATED};
        reader->rank->first_step = ssc_min(ssc_known_or(reader->rank->first_step, number), number);
    }
    capture->markers.at[*index].time = ssc_hull(capture->markers.at[*index].time, time);
}

static bool is_collective(ssc_str name, ssc_str core)
{
    return ssc_str_starts(name, "hcom_") ||
           ((ssc_str_is(core, "HCCL") || ssc_str_is(core, "COMMUNICATION")) &&
            ssc_str_find(name, "__"));
}

static void add_row(kernel_table *reader)
{
    ssc_ascend_table *table = &reader->table;
    ssc_capture *capture = reader->rank->capture;
    ssc_str start = ssc_ascend_table_text(table, START), core = ssc_ascend_table_text(table, CORE);
    if (ssc_ascend_table_text(table, NAME).size == 0)
        ssc_ascend_table_drop(table, NAME, "not a name");
    if (ssc_str_find(start, "E+"))
        ssc_ascend_table_drop(table, START, "which a spreadsheet has rounded; use the original");
    ssc_ascend_event event = {ssc_ascend_table_text(table, NAME), ssc_ascend_table_ns(table, START),
                              ssc_ascend_table_ns(table, DURATION),
                              ssc_parse_integer(ssc_ascend_table_text(table, STREAM)), SSC_UNKNOWN};
    if (table->is_dropped)
        return;

    size_t count_before = capture->work.count;
    const char *name = ssc_name_text(&capture->names, ssc_capture_name(capture, event.name));
    if (is_collective(event.name, core))
        ssc_ascend_add_collective(reader->rank, event);
    else if (ssc_ascend_task_role(name, "") == SSC_ROLE_COMPUTE &&
             ssc_ascend_add_task(reader->rank, event, SSC_ROLE_COMPUTE))
        reader->compute_ns = ssc_add_capped(reader->compute_ns, event.duration_ns);
    int64_t step = ssc_parse_integer(ssc_ascend_table_text(table, STEP));
    if (capture->work.count > count_before && step != SSC_UNKNOWN)
        extend_step(reader, step, SSC_LAST(capture->work).time);
}

/* Missing rows would read as idle time. A last row that is cut short spoils only the last step. */
static ssc_status check_whole(const kernel_table *reader, ssc_error *error)
{
    const ssc_ascend_rank *rank = reader->rank;
    ssc_arena *arena = rank->capture->arena;
    int64_t reported_ns =
        ssc_ascend_reported_compute_ns(arena, rank->folder->files[SSC_ASCEND_STEP_TABLE]);
    const ssc_ascend_table *table = &reader->table;
    if ((double)(table->dropped_count - table->is_dropped) >
        (1 - WHOLE_SHARE) * (double)table->row_count)
        return ssc_fail(error, SSC_EINPUT, "%s: %s", table->path, table->first_fault.message);
    rank->capture->is_cut =
        reported_ns == 0 && (table->is_dropped || ssc_source_damage(rank->reading->source));
    if ((double)reader->compute_ns >= WHOLE_SHARE * (double)reported_ns)
        return SSC_OK;
    const char *cause = ssc_format(
        arena, "rows are missing: it has %s of the %s of compute in step_trace_time.csv",
        ssc_say_time(arena, (double)reader->compute_ns), ssc_say_time(arena, (double)reported_ns));
    if (!rank->reading->is_named)
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: %s", table->path, cause);
    rank->capture->is_cut = true;
    ssc_warn(rank->capture->notes, "table_partial", 1, "%s", cause);
    return SSC_OK;
}

ssc_status ssc_ascend_read_kernel_table(ssc_ascend_rank *rank, ssc_error *error)
{
    ssc_capture *capture = rank->capture;
    kernel_table reader = {
        .rank = rank,
        .table = {.path = rank->reading->path, .headers = headers, .required_count = DURATION + 1},
        .marker_of_step = {.arena = capture->arena}};
    SSC_TRY(ssc_ascend_table_open(&reader.table, capture->arena, rank->reading->source, error));
    while (ssc_ascend_table_next(&reader.table))
        add_row(&reader);
    SSC_TRY(ssc_ascend_table_close(&reader.table, capture->notes, error));
    SSC_TRY(check_whole(&reader, error));
    capture->markers_are_windows = true;
    capture->marker_origin = "the column Step Id";
    ssc_note(capture->notes, "kernels_only", 1,
             "the kernel table has no host events or copies: a step runs from its first kernel to "
             "its last, and copies and waits for input count as idle");
    return SSC_OK;
}
