/* ascend_pytorch_profiler_N.db: the timeline as tables, with names as ids into STRING_IDS. */
#include "read/ascend/rank.h"

/* Every table of events is asked for these first. */
enum { START, END, NAME, TRACK, CONNECTION, DETAIL };

typedef struct {
    ssc_ascend_rank *rank;
    ssc_arena *arena;
    ssc_database *database;
    ssc_string_table *strings;
} tables;

static ssc_rows *select_all(const tables *reader, const char *table, const char *columns)
{
    return ssc_database_select(reader->database, table, columns, SSC_ALL_ROWS);
}

static ssc_str string_in(const tables *reader, ssc_rows *rows, int column)
{
    return ssc_string_at(reader->strings, ssc_rows_integer(rows, column));
}

static ssc_ascend_event event_of(const tables *reader, ssc_rows *rows)
{
    return (ssc_ascend_event){string_in(reader, rows, NAME), ssc_rows_integer(rows, START),
                              ssc_rows_distance(rows, START), ssc_rows_integer(rows, TRACK),
                              ssc_rows_integer(rows, CONNECTION)};
}

/* ---- The host ---- */

static void read_calls(const tables *reader)
{
    ssc_rows *rows = select_all(reader, "CANN_API", "startNs endNs name globalTid connectionId");
    while (ssc_rows_next(rows))
        ssc_ascend_add_call(reader->rank, event_of(reader, rows));
}

typedef struct {
    int64_t thread, start_ns;
} launcher;

/* An operator's connectionId is no connection, but the key of a list of them in CONNECTION_IDS. */
static void read_operators(const tables *reader)
{
    enum { OPERATOR = 50001 }; /* not the queue's records, or Python's frames */
    ssc_map launcher_of_list = {.arena = reader->arena};
    SSC_VEC(launcher) launchers = {0};
    ssc_rows *rows = ssc_database_select(reader->database, "PYTORCH_API",
                                         "startNs endNs name globalTid connectionId type",
                                         "WHERE type IS NULL OR type = %d", OPERATOR);
    while (ssc_rows_next(rows)) {
        ssc_ascend_event event = event_of(reader, rows);
        ssc_ascend_add_operator(reader->rank, event);
        if (event.track >= 0)
            reader->rank->capture->who.process_id = event.track >> 32;
        if (event.connection != SSC_UNKNOWN) {
            *ssc_map_at(&launcher_of_list, event.connection) = (uint32_t)launchers.count;
            *SSC_PUSH(reader->arena, launchers) = (launcher){event.track, event.start_ns};
        }
    }
    rows = select_all(reader, "CONNECTION_IDS", "id connectionId");
    while (launchers.count && ssc_rows_next(rows)) {
        uint32_t index = ssc_map_get(&launcher_of_list, ssc_rows_integer(rows, 0));
        if (index != SSC_NONE)
            ssc_ascend_add_launcher(reader->rank, ssc_rows_integer(rows, 1),
                                    launchers.at[index].thread, launchers.at[index].start_ns);
    }
}

/* For a recording of the device alone; otherwise the operators have the same as ProfilerStep#N. */
static void read_steps(const tables *reader)
{
    ssc_ascend_rank *rank = reader->rank;
    rank->capture->marker_origin = "the table STEP_TIME";
    ssc_rows *rows = select_all(reader, "STEP_TIME", "startNs endNs id");
    while (ssc_rows_next(rows)) {
        int64_t number = ssc_rows_integer(rows, NAME);
        rank->first_step = ssc_known_or(rank->first_step, number);
        ssc_capture_marker(rank->capture, number, SSC_PHASE_UNSTATED, ssc_rows_integer(rows, START),
                           ssc_rows_distance(rows, START));
    }
}

/* ---- The device ---- */

/* A task's type does not tell: the wrappers of collectives and of mixed kernels have a kernel's. */
static ssc_map read_kernel_names(const tables *reader)
{
    ssc_map name_of_task = {.arena = reader->arena};
    ssc_rows *rows = select_all(reader, "COMPUTE_TASK_INFO", "globalTaskId name");
    while (ssc_rows_next(rows))
        *ssc_map_at(&name_of_task, ssc_rows_integer(rows, 0)) =
            ssc_capture_name(reader->rank->capture, string_in(reader, rows, 1));
    return name_of_task;
}

static void read_tasks(const tables *reader)
{
    ssc_capture *capture = reader->rank->capture;
    ssc_map name_of_task = read_kernel_names(reader);
    ssc_rows *rows = select_all(
        reader, "TASK", "startNs endNs taskType streamId connectionId globalTaskId deviceId");
    while (ssc_rows_next(rows)) {
        ssc_ascend_event task = event_of(reader, rows);
        ssc_name kernel = ssc_map_get(&name_of_task, ssc_rows_integer(rows, DETAIL));
        bool is_kernel =
            name_of_task.count ? kernel != SSC_NONE : ssc_glob("KERNEL_*", task.name.at);
        if (kernel != SSC_NONE)
            task.name = ssc_str_of(ssc_name_text(&capture->names, kernel));
        ssc_role role = ssc_ascend_task_role(task.name.at, "");
        if (role == SSC_ROLE_COPY || (role == SSC_ROLE_COMPUTE && is_kernel))
            ssc_ascend_add_task(reader->rank, task, role);
        capture->who.device_index = ssc_rows_integer(rows, DETAIL + 1);
    }
}

static ssc_map read_collectives(const tables *reader)
{
    enum { ID = DETAIL, COUNT, DATA_TYPE, GROUP_SIZE };
    ssc_string_table *data_types =
        ssc_database_strings(reader->database, "ENUM_HCCL_DATA_TYPE", "name");
    ssc_map collective_of_id = {.arena = reader->arena};
    ssc_rows *rows =
        select_all(reader, "COMMUNICATION_OP",
                   "startNs endNs opName groupName connectionId opId count dataType rankSize");
    while (ssc_rows_next(rows)) {
        ssc_ascend_collective *collective =
            ssc_ascend_add_collective(reader->rank, event_of(reader, rows));
        if (!collective)
            continue;
        ssc_str group_id = string_in(reader, rows, TRACK);
        collective->group_id = group_id.size ? group_id.at : NULL;
        collective->group_size = ssc_rows_integer(rows, GROUP_SIZE);
        collective->size_bytes =
            ssc_ascend_size_bytes(ssc_rows_integer(rows, COUNT),
                                  ssc_string_at(data_types, ssc_rows_integer(rows, DATA_TYPE)));
        *ssc_map_at(&collective_of_id, ssc_rows_integer(rows, ID)) =
            (uint32_t)reader->rank->collectives.count - 1;
    }
    return collective_of_id;
}

static void read_routes(const tables *reader, const ssc_map *collective_of_id)
{
    ssc_rows *rows = ssc_database_select(reader->database, "COMMUNICATION_TASK_INFO",
                                         "opId srcRank dstRank", "WHERE opId IS NOT NULL");
    while (ssc_rows_next(rows)) {
        uint32_t index = ssc_map_get(collective_of_id, ssc_rows_integer(rows, 0));
        if (index != SSC_NONE)
            ssc_ascend_add_route(&reader->rank->collectives.at[index], ssc_rows_integer(rows, 1),
                                 ssc_rows_integer(rows, 2));
    }
}

/* ---- Identity ---- */

static void identify(const tables *reader)
{
    ssc_identity *who = &reader->rank->capture->who;
    who->host = ssc_rows_next_text(reader->arena, select_all(reader, "HOST_INFO", "hostName"));
    who->device = ssc_rows_next_text(reader->arena, select_all(reader, "NPU_INFO", "name"));
    ssc_rows *rows = select_all(reader, "RANK_DEVICE_MAP", "rankId");
    if (ssc_rows_next(rows) && ssc_rows_integer(rows, 0) >= 0)
        who->rank = ssc_rows_integer(rows, 0);

    rows = ssc_database_select(reader->database, "META_DATA", "name value",
                               "WHERE name IN ('distributed_args', 'parallel_group_info')");
    while (ssc_rows_next(rows))
        ssc_ascend_add_metadata(reader->rank, ssc_rows_text(rows, 0).at, ssc_rows_text(rows, 1));
}

ssc_status ssc_ascend_read_database(ssc_ascend_rank *rank, ssc_error *error)
{
    tables reader = {.rank = rank, .arena = rank->capture->arena};
    SSC_TRY(ssc_database_open(reader.arena, rank->reading->path, &reader.database, error));
    reader.strings = ssc_database_strings(reader.database, "STRING_IDS", "value");
    identify(&reader);
    read_operators(&reader);
    read_calls(&reader);
    if (rank->first_step == SSC_UNKNOWN)
        read_steps(&reader);
    read_tasks(&reader);
    ssc_map collective_of_id = read_collectives(&reader);
    read_routes(&reader, &collective_of_id);
    return ssc_database_check(reader.database, error);
}
