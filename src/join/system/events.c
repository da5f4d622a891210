/* Turns the files' event logs into one list: pairs edges, which may lie in different files, and
 * drops exact duplicates. */
#include "base/stats.h"
#include "join/stages.h"

/* The beginnings that one writer has not ended yet. */
typedef struct {
    ssc_map stack_of_track;
    SSC_VEC(ssc_framework_event_list) stacks;
} open_events;

static int compare_writers(const ssc_event_log *x, const ssc_event_log *y)
{
    int order = ssc_natural_compare(x->worker.name, y->worker.name);
    return order ? order : strcmp(x->writer, y->writer);
}

/* A writer's files are named in the order of their writing, whichever folders they are in. */
static int compare_logs(const void *a, const void *b)
{
    const ssc_event_log *x = a, *y = b;
    const char *x_path = x->worker.source, *y_path = y->worker.source;
    int order = compare_writers(x, y);
    order = order ? order : ssc_natural_compare(ssc_base_name(x_path), ssc_base_name(y_path));
    return order ? order : ssc_natural_compare(x_path, y_path);
}

/* ---- Pairs ---- */

static void report_unpaired(ssc_job *job, size_t count)
{
    ssc_warn(&job->notes, "event_unpaired", (int64_t)count,
             "B or E events without a partner, or that end before they begin, were left out");
}

static ssc_framework_event_list *stack_of(open_events *open, int64_t track)
{
    uint32_t *stack = ssc_map_at(&open->stack_of_track, track);
    if (*stack == SSC_NONE) {
        *stack = (uint32_t)open->stacks.count;
        *SSC_PUSH(open->stack_of_track.arena, open->stacks) = (ssc_framework_event_list){0};
    }
    return &open->stacks.at[*stack];
}

/* Turns an end into the whole event. */
static bool complete(ssc_framework_event_list *stack, ssc_framework_event *end)
{
    if (stack->count == 0)
        return false;
    const ssc_framework_event *beginning = &stack->at[--stack->count];
    end->time.start_ns = beginning->time.start_ns;
    end->category = beginning->category;
    end->edge = SSC_WHOLE_EVENT;
    if (end->name == SSC_NONE) {
        end->name = beginning->name;
        end->role = beginning->role;
        end->phase = beginning->phase;
    }
    return ssc_has_time(end->time);
}

static void add_event(ssc_job *job, open_events *open, ssc_framework_event event)
{
    if (event.edge == SSC_EVENT_BEGINS) {
        ssc_framework_event_list *stack = stack_of(open, event.track);
        *SSC_PUSH(open->stack_of_track.arena, *stack) = event;
    } else if (event.edge == SSC_WHOLE_EVENT || complete(stack_of(open, event.track), &event)) {
        *SSC_PUSH(job->arena, job->facts.system.events) = event;
    } else {
        report_unpaired(job, 1);
    }
}

static void add_log(ssc_job *job, open_events *open, const ssc_event_log *log)
{
    ssc_system_facts *facts = &job->facts.system;
    ssc_name *shared = SSC_NEW(open->stack_of_track.arena, ssc_name, log->names.count);
    for (ssc_name name = 0; name < log->names.count; name++)
        shared[name] = ssc_intern(&facts->names, ssc_str_of(log->names.at[name]));
    SSC_EACH(event, log->events) {
        event->name = event->name == SSC_NONE ? SSC_NONE : shared[event->name];
        event->category = shared[event->category];
        event->worker = (uint32_t)facts->workers.count - 1;
        add_event(job, open, *event);
    }
    ssc_arena_free(log->arena);
}

/* Takes the logs of one writer, from `first` on. Returns the next writer's. */
static size_t add_writer(ssc_job *job, size_t first)
{
    ssc_system_facts *facts = &job->facts.system;
    const ssc_event_log *logs = facts->logs.at;
    if (first == 0 || strcmp(logs[first - 1].worker.name, logs[first].worker.name) != 0) {
        *SSC_PUSH(job->arena, facts->workers) = logs[first].worker;
        SSC_LAST(facts->workers).rank = SSC_UNKNOWN;
    }
    open_events open = {.stack_of_track.arena = ssc_arena_child(job->arena)};
    size_t end = first;
    for (; end < facts->logs.count && compare_writers(&logs[first], &logs[end]) == 0; end++)
        add_log(job, &open, &logs[end]);
    SSC_EACH(stack, open.stacks)
        report_unpaired(job, stack->count);
    ssc_arena_free(open.stack_of_track.arena);
    return end;
}

/* ---- Duplicates ---- */

static int compare_events(const void *a, const void *b)
{
    const ssc_framework_event *x = a, *y = b;
    int order = SSC_COMPARE(x->time.start_ns, y->time.start_ns);
    order = order ? order : SSC_COMPARE(y->time.end_ns, x->time.end_ns);
    order = order ? order : SSC_COMPARE(x->worker, y->worker);
    order = order ? order : SSC_COMPARE(x->name, y->name);
    order = order ? order : SSC_COMPARE(x->category, y->category);
    order = order ? order : SSC_COMPARE(x->number, y->number);
    order = order ? order : SSC_COMPARE(x->role, y->role);
    if (order || x->role < SSC_EVENT_LOADER_START)
        return order;
    /* A loader's processes may well start and end in the same microsecond. */
    order = SSC_COMPARE(x->loader->process_id, y->loader->process_id);
    return order ? order : SSC_COMPARE(x->loader->worker_id, y->loader->worker_id);
}

static void drop_duplicates(ssc_job *job)
{
    ssc_framework_event_list *events = &job->facts.system.events;
    SSC_SORT(*events, compare_events);
    size_t kept = 0;
    SSC_EACH(event, *events)
        if (kept == 0 || compare_events(&events->at[kept - 1], event) != 0)
            events->at[kept++] = *event;
    ssc_note(&job->notes, "event_repeated", (int64_t)(events->count - kept),
             "framework events that were recorded twice were counted once");
    events->count = kept;
}

void ssc_join_event_logs(ssc_job *job)
{
    ssc_system_facts *facts = &job->facts.system;
    facts->names.arena = job->arena;
    SSC_SORT(facts->logs, compare_logs);
    for (size_t next = 0; next < facts->logs.count;)
        next = add_writer(job, next);
    facts->logs.count = 0;
    drop_duplicates(job);
}
