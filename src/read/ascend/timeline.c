/* trace_view.json. Its process ids are arbitrary and their names have changed, so an event is known
 * by its arguments. Those of the row "Overlap Analysis", which the profiler derives, have none. */
#include "base/stats.h"
#include "read/ascend/rank.h"
#include "read/chrome/chrome.h"

#include <inttypes.h>

/* A flow "async_npu" leads from an operator to the start of a task. */
typedef struct {
    int64_t thread, queued_ns; /* SSC_UNKNOWN until its start has come */
    int64_t row, start_ns;     /* the same, for its end */
} flow;

/* A task of a collective, on one of the rows that follow its group's. */
typedef struct {
    int64_t start_ns, row;
    int64_t source, target;
} route;

typedef struct {
    int64_t pid, row;
    const char *id; /* of the group */
} group_row;

typedef struct {
    ssc_ascend_rank *rank;
    ssc_arena *arena;
    ssc_json *json;
    ssc_names task_kinds, words;
    SSC_VEC(ssc_role) task_roles;
    ssc_map flow_of_id;
    SSC_VEC(flow) flows;
    SSC_VEC(route) routes;
    SSC_VEC(group_row) group_rows;
} timeline;

static int64_t integer_arg(const ssc_chrome_event *event, const char *key)
{
    return ssc_json_integer(ssc_json_get(event->args, key));
}

static ssc_ascend_event event_of(timeline *reader, const ssc_chrome_event *event)
{
    return (ssc_ascend_event){ssc_json_text(reader->json, event->name), event->start_ns,
                              event->duration_ns, ssc_chrome_id(event->tid),
                              integer_arg(event, "connection_id")};
}

/* ---- Spans ---- */

static ssc_role role_of(timeline *reader, ssc_str name, ssc_str type)
{
    ssc_name name_word = ssc_intern(&reader->words, name);
    ssc_name type_word = ssc_intern(&reader->words, type);
    uint32_t kind = SSC_INTERN_TUPLE(&reader->task_kinds, name_word, type_word);
    if (kind == reader->task_roles.count)
        *SSC_PUSH(reader->arena, reader->task_roles) = ssc_ascend_task_role(
            ssc_name_text(&reader->words, name_word), ssc_name_text(&reader->words, type_word));
    return reader->task_roles.at[kind];
}

static void add_task(timeline *reader, const ssc_chrome_event *event, ssc_str type)
{
    ssc_ascend_event task = event_of(reader, event);
    ssc_role role = role_of(reader, task.name, type);
    if (role == SSC_ROLE_COUNT)
        ssc_warn(reader->rank->capture->notes, "device_category_unknown", 1,
                 "tasks of an unknown type were not counted as work (first: %s)",
                 ssc_name_text(&reader->words, ssc_intern(&reader->words, type)));
    else if (role != SSC_ROLE_LABEL)
        ssc_ascend_add_task(reader->rank, task, role);
}

/* The nearest group's row at or above the event's. */
static const group_row *group_row_of(const timeline *reader, const ssc_chrome_event *event)
{
    int64_t pid = ssc_chrome_id(event->pid), row = ssc_chrome_id(event->tid);
    const group_row *nearest = NULL;
    SSC_EACH(each, reader->group_rows)
        if (each->pid == pid && each->row <= row && (!nearest || each->row > nearest->row))
            nearest = each;
    return nearest;
}

static void add_collective(timeline *reader, const ssc_chrome_event *event)
{
    ssc_ascend_collective *collective =
        ssc_ascend_add_collective(reader->rank, event_of(reader, event));
    if (!collective)
        return;
    const group_row *group = group_row_of(reader, event);
    collective->group_id = group ? group->id : NULL;
    collective->group_size = integer_arg(event, "rank_size");
    collective->size_bytes = ssc_ascend_size_bytes(
        integer_arg(event, "count"), ssc_json_raw(ssc_json_get(event->args, "data_type")));
}

static void add_route(timeline *reader, const ssc_chrome_event *event)
{
    const group_row *group = group_row_of(reader, event);
    if (group)
        *SSC_PUSH(reader->arena, reader->routes) =
            (route){event->start_ns, group->row, integer_arg(event, "src rank"),
                    integer_arg(event, "dst rank")};
}

/* Named like "AscendCL@aclrtMemcpy". */
static void add_call(timeline *reader, const ssc_chrome_event *event)
{
    ssc_ascend_event call = event_of(reader, event);
    const char *at = ssc_str_find(call.name, "@");
    if (at)
        call.name = (ssc_str){at + 1, call.name.size - (size_t)(at + 1 - call.name.at)};
    ssc_ascend_add_call(reader->rank, call);
}

static void add_span(timeline *reader, const ssc_chrome_event *event)
{
    ssc_str category = ssc_json_raw(event->category), name = ssc_json_raw(event->name);
    if (ssc_str_is(category, "cpu_op") || ssc_str_is(category, "user_annotation")) {
        reader->rank->capture->who.process_id = ssc_chrome_id(event->pid);
        ssc_ascend_add_operator(reader->rank, event_of(reader, event));
        return;
    }
    const ssc_json_node *task_type = ssc_json_get(event->args, "Task Type");
    if (task_type) {
        add_task(reader, event, ssc_json_raw(task_type));
    } else if (ssc_json_get(event->args, "Thread Id")) {
        add_call(reader, event);
    } else if (ssc_json_get(event->args, "src rank")) {
        add_route(reader, event);
    } else if (ssc_str_starts(name, "hcom_") || ssc_json_get(event->args, "alg_type")) {
        add_collective(reader, event);
    }
}

/* ---- Flows and names ---- */

static void add_flow_end(timeline *reader, const ssc_chrome_event *event, int64_t time_ns)
{
    uint32_t *index = ssc_map_at(&reader->flow_of_id, ssc_chrome_id(event->id));
    if (*index == SSC_NONE) {
        *index = (uint32_t)reader->flows.count;
        *SSC_PUSH(reader->arena, reader->flows) =
            (flow){.queued_ns = SSC_UNKNOWN, .start_ns = SSC_UNKNOWN};
    }
    flow *known = &reader->flows.at[*index];
    if (event->phase == 's')
        *known = (flow){ssc_chrome_id(event->tid), time_ns, known->row, known->start_ns};
    else
        *known = (flow){known->thread, known->queued_ns, ssc_chrome_id(event->tid), time_ns};
}

/* Level0 records no calls, but the flow "HostToDevice" still starts where the call did. Its id is
 * the connection, or has that in its upper half and ones below. */
static void add_handover(timeline *reader, const ssc_chrome_event *event, int64_t time_ns)
{
    int64_t id = ssc_json_integer(event->id);
    int64_t connection = id > UINT32_MAX && (id & UINT32_MAX) == UINT32_MAX ? id >> 32 : id;
    ssc_ascend_add_call(reader->rank, (ssc_ascend_event){ssc_str_of(""), time_ns, 0,
                                                         ssc_chrome_id(event->tid), connection});
}

static void add_flow(timeline *reader, const ssc_chrome_event *event)
{
    ssc_str category = ssc_json_raw(event->category);
    int64_t time_ns = ssc_parse_us_as_ns(ssc_json_raw(event->ts));
    if (ssc_str_is(category, "async_npu"))
        add_flow_end(reader, event, time_ns);
    else if (ssc_str_is(category, "HostToDevice") && event->phase == 's')
        add_handover(reader, event, time_ns);
}

/* "Group ID Communication" */
static void add_row_name(timeline *reader, const ssc_chrome_event *event)
{
    const char *name = ssc_copy_text(
        reader->arena, ssc_json_text(reader->json, ssc_json_get(event->args, "name")));
    if (!ssc_glob("Group * Communication", name) ||
        !ssc_ascend_admits_group(reader->rank, reader->group_rows.count))
        return;
    const char *id = name + strlen("Group ");
    *SSC_PUSH(reader->arena, reader->group_rows) =
        (group_row){ssc_chrome_id(event->pid), ssc_chrome_id(event->tid),
                    ssc_copy_text(reader->arena, (ssc_str){id, strcspn(id, " ")})};
}

static void on_event(ssc_chrome *chrome, const ssc_chrome_event *event)
{
    timeline *reader = chrome->context;
    reader->json = chrome->json;
    if (event->phase == 'X')
        add_span(reader, event);
    else if (event->phase == 's' || event->phase == 'f')
        add_flow(reader, event);
    else if (event->phase == 'M')
        add_row_name(reader, event);
}

/* ---- Joining ---- */

static void follow_flows(timeline *reader)
{
    ssc_capture *capture = reader->rank->capture;
    ssc_names ends = {.arena = reader->arena};
    const flow **flow_ending = SSC_NEW(reader->arena, const flow *, reader->flows.count);
    SSC_EACH(each, reader->flows)
        flow_ending[SSC_INTERN_TUPLE(&ends, each->row, each->start_ns)] = each;
    size_t end_count = ends.entries.count;
    SSC_EACH(work, capture->work) {
        uint32_t end =
            SSC_INTERN_TUPLE(&ends, capture->tracks.at[work->track].id, work->time.start_ns);
        if (end >= end_count)
            continue;
        /* Old versions give some tasks no connection, and no other task has this start. */
        work->link = ssc_known_or(work->link, work->time.start_ns);
        ssc_ascend_add_launcher(reader->rank, work->link, flow_ending[end]->thread,
                                flow_ending[end]->queued_ns);
    }
}

static int compare_routes(const void *a, const void *b)
{
    const route *x = a, *y = b;
    int order = SSC_COMPARE(x->row, y->row);
    return order ? order : SSC_COMPARE(x->start_ns, y->start_ns);
}

static size_t first_route_from(const timeline *reader, route from)
{
    size_t low = 0, high = reader->routes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_routes(&reader->routes.at[middle], &from) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void follow_routes(timeline *reader)
{
    const ssc_capture *capture = reader->rank->capture;
    SSC_SORT(reader->routes, compare_routes);
    /* A task is of one collective, however they overlap. */
    bool *is_taken = SSC_NEW(reader->arena, bool, reader->routes.count);
    SSC_EACH(collective, reader->rank->collectives) {
        const ssc_span *span = &capture->work.at[collective->work];
        int64_t row = capture->tracks.at[span->track].id;
        size_t end = first_route_from(reader, (route){.row = row, .start_ns = span->time.end_ns});
        for (size_t i =
                 first_route_from(reader, (route){.row = row, .start_ns = span->time.start_ns});
             i < end && !is_taken[i] && collective->peer_position == SSC_UNKNOWN; i++) {
            is_taken[i] = true;
            ssc_ascend_add_route(collective, reader->routes.at[i].source,
                                 reader->routes.at[i].target);
        }
    }
}

ssc_status ssc_ascend_read_timeline(ssc_ascend_rank *rank, ssc_error *error)
{
    ssc_arena *arena = rank->capture->arena;
    timeline reader = {.rank = rank,
                       .arena = arena,
                       .task_kinds = {.arena = arena},
                       .words = {.arena = arena},
                       .flow_of_id = {.arena = arena}};
    ssc_chrome chrome = {.on_event = on_event, .context = &reader};
    SSC_TRY(ssc_chrome_read(&chrome, rank->reading, error));
    if (rank->reading->passed_over) {
        rank->reading->passed_over = false;
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: the timeline has no events",
                        rank->reading->path);
    }
    /* The host comes first and the flows last, so a cut touches every step. Tables are better. */
    const char *const *files = rank->folder->files;
    if (chrome.is_cut && !rank->reading->is_named &&
        (files[SSC_ASCEND_KERNEL_TABLE] || files[SSC_ASCEND_STEP_TABLE]))
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": the file is truncated",
                        rank->reading->path, ssc_json_offset(chrome.json));
    rank->capture->is_cut = chrome.is_cut;
    follow_flows(&reader);
    follow_routes(&reader);
    return SSC_OK;
}
