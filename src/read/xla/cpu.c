/* Jobs that run on the host. Only XLA's and TensorFlow's operators are compute: the runtime's spans
 * around them also cover the time that it waits for other threads and processes. */
#include "base/stats.h"
#include "read/xla/parts.h"

#include <xxhash.h>

/* An end that comes sooner after its op is only the cost of recording it. */
#define HANDED_OVER_NS (20 * SSC_US)

typedef struct {
    ssc_interval time;
    int64_t run_id; /* XLA's run, or TensorFlow's call of a function; or SSC_UNKNOWN */
    uint32_t op;    /* in xla->ops; SSC_NONE for TensorFlow's */
    ssc_name name;
    uint32_t thread;
    int32_t device;
} operation;

typedef struct {
    int64_t key, end_ns;
} late_end;

struct ssc_xla_cpu {
    SSC_VEC(operation) operations;
    ssc_xla_repeats repeats;
    ssc_xla_annotations named_steps; /* events that only their names mark as steps */
    ssc_numbers devices;
    ssc_map device_of_ordinal;

    /* An XLA op that hands its work to a pool returns at once; an "end: " event follows later. */
    int64_t latest_key;
    ssc_map unfinished;
    SSC_VEC(late_end) late_ends;

    ssc_numbers launches_ns; /* of programs on one device, which do not name their run */
    ssc_map launch_of_run;   /* of the others, in named_launches_ns */
    ssc_numbers named_launches_ns;

    int64_t call_id;     /* of the TensorFlow function that the thread is running */
    ssc_interval call;   /* and for how long */
    ssc_map input_calls; /* ids of those that tf.data made */
};

ssc_xla_cpu *ssc_xla_cpu_new(ssc_arena *arena)
{
    ssc_xla_cpu *cpu = SSC_NEW(arena, ssc_xla_cpu, 1);
    cpu->repeats = ssc_xla_repeats_new(arena);
    cpu->device_of_ordinal.arena = cpu->unfinished.arena = arena;
    cpu->launch_of_run.arena = cpu->input_calls.arena = arena;
    cpu->latest_key = SSC_UNKNOWN;
    return cpu;
}

static bool is_collective(const ssc_xla *xla, const operation *each)
{
    return each->op != SSC_NONE && xla->ops.at[each->op].hlo.kind == SSC_HLO_COLLECTIVE;
}

/* ---- Gathering ---- */

static void set_latest_aside(ssc_xla_cpu *cpu)
{
    if (cpu->latest_key != SSC_UNKNOWN)
        *ssc_map_at(&cpu->unfinished, cpu->latest_key) = (uint32_t)cpu->operations.count - 1;
    cpu->latest_key = SSC_UNKNOWN;
}

static int32_t device_of(ssc_xla_host *host, int64_t ordinal)
{
    uint32_t *device = ssc_map_at(&host->cpu->device_of_ordinal, ordinal);
    if (*device == SSC_NONE) {
        *device = (uint32_t)host->cpu->devices.count;
        *SSC_PUSH(host->arena, host->cpu->devices) = ordinal;
    }
    return (int32_t)*device;
}

static void add_xla_op(ssc_xla *xla, const ssc_xla_event *event)
{
    ssc_xla_host *host = xla->host;
    ssc_xla_cpu *cpu = host->cpu;
    set_latest_aside(cpu);
    ssc_name name = ssc_xla_text(event, SSC_XLA_HLO_OP);
    operation added = {event->time,
                       ssc_xla_number(event, SSC_XLA_RUN),
                       ssc_xla_op_of(xla, event, name),
                       name,
                       host->thread,
                       device_of(host, ssc_known_or(ssc_xla_number(event, SSC_XLA_ORDINAL), 0))};
    *SSC_PUSH(host->arena, cpu->operations) = added;
    cpu->latest_key = ssc_xla_link_key(event, SSC_XLA_PRODUCER);
    if (host->annotations.markers.count == 0)
        ssc_xla_repeats_add(&cpu->repeats, event, ssc_xla_text(event, SSC_XLA_HLO_MODULE));
}

static void add_end(ssc_xla_host *host, const ssc_xla_event *event)
{
    ssc_xla_cpu *cpu = host->cpu;
    int64_t key = ssc_xla_link_key(event, SSC_XLA_CONSUMER);
    if (key == SSC_UNKNOWN)
        return;
    if (key == cpu->latest_key &&
        event->time.start_ns - SSC_LAST(cpu->operations).time.end_ns < HANDED_OVER_NS)
        cpu->latest_key = SSC_UNKNOWN;
    else
        *SSC_PUSH(host->arena, cpu->late_ends) = (late_end){key, event->time.start_ns};
}

/* "dense/MatMul:MatMul": a node and its type. The type is the short name, if there is one. */
static bool is_tensorflow_op(const ssc_xla *xla, const ssc_xla_event *event)
{
    const char *name = ssc_name_text(&xla->names, event->name), *colon = strrchr(name, ':');
    if (!colon || colon == name || colon[-1] == ':')
        return false;
    const char *type = colon + 1;
    if (event->short_name)
        return ssc_str_is(ssc_xla_str(xla, event->short_name), type);
    return !strpbrk(name, " $") && (*type == '_' || (*type >= 'A' && *type <= 'Z'));
}

static void add_tensorflow_op(ssc_xla_host *host, const ssc_xla_event *event)
{
    ssc_xla_cpu *cpu = host->cpu;
    set_latest_aside(cpu);
    bool is_in_call =
        event->time.start_ns >= cpu->call.start_ns && event->time.start_ns < cpu->call.end_ns;
    *SSC_PUSH(host->arena, cpu->operations) = (operation){
        event->time, is_in_call ? cpu->call_id : SSC_UNKNOWN, SSC_NONE, event->name, host->thread,
        -1};
}

static void note_runtime(ssc_xla_host *host, const ssc_xla_event *event, ssc_str name)
{
    ssc_xla_cpu *cpu = host->cpu;
    if (ssc_xla_has(event, SSC_XLA_ID) && ssc_str_is(name, "ExecutorState::Process")) {
        cpu->call_id = event->stats[SSC_XLA_ID];
        cpu->call = event->time;
    } else if (ssc_xla_has(event, SSC_XLA_ID) && ssc_str_starts(name, "InstantiatedCaptured")) {
        ssc_map_at(&cpu->input_calls, event->stats[SSC_XLA_ID]);
    } else if (ssc_xla_has(event, SSC_XLA_RUN) && ssc_str_find(name, "Executable::Execute")) {
        uint32_t *launch = ssc_map_at(&cpu->launch_of_run, event->stats[SSC_XLA_RUN]);
        if (*launch == SSC_NONE) {
            *launch = (uint32_t)cpu->named_launches_ns.count;
            *SSC_PUSH(host->arena, cpu->named_launches_ns) = event->time.start_ns;
        }
    } else if (ssc_str_is(name, "CommonPjRtLoadedExecutable::ExecuteHelperOnSingleDevice")) {
        *SSC_PUSH(host->arena, cpu->launches_ns) = event->time.start_ns;
    }
}

bool ssc_xla_cpu_add(ssc_xla *xla, const ssc_xla_event *event)
{
    ssc_str name = ssc_xla_str(xla, event->name);
    if (ssc_str_starts(name, "end: ")) {
        add_end(xla->host, event);
    } else if (ssc_xla_has(event, SSC_XLA_HLO_OP) && !ssc_xla_has(event, SSC_XLA_CORRELATION)) {
        add_xla_op(xla, event);
    } else if (is_tensorflow_op(xla, event)) {
        add_tensorflow_op(xla->host, event);
    } else {
        note_runtime(xla->host, event, name);
        ssc_xla_named_steps_add(xla, &xla->host->cpu->named_steps, event);
        return false;
    }
    return true;
}

/* A collective lasts until its end. What other ops leave to the pool goes under one name: an end
 * may be recorded only after the ops that follow, so it tells that work went on and not whose. */
static void follow_late_ends(ssc_xla *xla, ssc_name pooled)
{
    ssc_xla_cpu *cpu = xla->host->cpu;
    set_latest_aside(cpu);
    SSC_EACH(end, cpu->late_ends) {
        uint32_t index = ssc_map_get(&cpu->unfinished, end->key);
        if (index == SSC_NONE)
            continue;
        operation rest = cpu->operations.at[index];
        rest.name = pooled;
        rest.time = (ssc_interval){rest.time.end_ns, end->end_ns};
        if (ssc_length_ns(rest.time) < HANDED_OVER_NS)
            continue;
        if (is_collective(xla, &rest))
            cpu->operations.at[index].time.end_ns = end->end_ns;
        else if (xla->ops.at[rest.op].hlo.kind == SSC_HLO_COMPUTE)
            *SSC_PUSH(xla->host->arena, cpu->operations) = rest;
    }
}

/* For the same reason, pooled work must not be allowed to hide a wait. */
static void end_pooled_at_collectives(ssc_xla *xla, ssc_name pooled)
{
    ssc_xla_cpu *cpu = xla->host->cpu;
    const operation **next_collective =
        SSC_NEW(xla->host->arena, const operation *, cpu->devices.count);
    for (size_t i = cpu->operations.count; i-- > 0;) {
        operation *each = &cpu->operations.at[i];
        if (is_collective(xla, each))
            next_collective[each->device] = each;
        else if (each->op != SSC_NONE && each->name == pooled && next_collective[each->device])
            each->time.end_ns =
                ssc_min(each->time.end_ns, next_collective[each->device]->time.start_ns);
    }
}

/* ---- Steps whose programs outlast them ---- */

typedef struct {
    int64_t id, end_ns;
} run;
typedef SSC_VEC(run) run_list;

/* In order of start. */
static run_list list_runs(const ssc_xla_cpu *cpu, ssc_arena *arena, int32_t device)
{
    run_list runs = {0};
    ssc_map index_of_id = {.arena = arena};
    SSC_EACH(each, cpu->operations) {
        if (each->device != device || each->run_id == SSC_UNKNOWN)
            continue;
        uint32_t *index = ssc_map_at(&index_of_id, each->run_id);
        if (*index >= runs.count) {
            *index = (uint32_t)runs.count;
            *SSC_PUSH(arena, runs) = (run){each->run_id, each->time.end_ns};
        }
        runs.at[*index].end_ns = ssc_max(runs.at[*index].end_ns, each->time.end_ns);
    }
    return runs;
}

/* Launches that name no run are paired with the runs in order, if there are as many of each. */
static int64_t launch_ns_of(const ssc_xla_cpu *cpu, const run_list *runs, size_t index)
{
    uint32_t named = ssc_map_get(&cpu->launch_of_run, runs->at[index].id);
    if (named != SSC_NONE)
        return cpu->named_launches_ns.at[named];
    return cpu->launches_ns.count == runs->count ? cpu->launches_ns.at[index] : SSC_UNKNOWN;
}

/* JAX returns from a call before the program has run, as it does on an accelerator. */
static void follow_runs(ssc_xla_rank *rank, int32_t device)
{
    const ssc_xla_cpu *cpu = rank->xla->host->cpu;
    ssc_capture *capture = rank->capture;
    ssc_arena *scratch = ssc_arena_child(capture->arena);
    run_list runs = list_runs(cpu, scratch, device);
    SSC_SORT_BY_TIME(scratch, capture->markers);
    size_t next = 0;
    SSC_EACH(marker, capture->markers) {
        ssc_interval marked = marker->time;
        for (; next < runs.count && launch_ns_of(cpu, &runs, next) < marked.end_ns; next++)
            if (launch_ns_of(cpu, &runs, next) >= marked.start_ns)
                marker->time.end_ns = ssc_max(marker->time.end_ns, runs.at[next].end_ns);
        capture->markers_are_windows |= marker->time.end_ns > marked.end_ns;
    }
    ssc_arena_free(scratch);
    if (!capture->markers_are_windows)
        return;
    for (ssc_marker *marker = capture->markers.at; marker < &SSC_LAST(capture->markers); marker++) {
        marker[1].time.start_ns = ssc_max(marker[1].time.start_ns, marker->time.end_ns);
        marker[1].time.end_ns = ssc_max(marker[1].time.end_ns, marker[1].time.start_ns);
    }
    capture->marker_origin = ssc_format(capture->arena, "%s and the programs launched inside it",
                                        capture->marker_origin);
}

/* ---- Captures ---- */

/* Processes agree on a run's id. A collective in a loop comes several times in one run. */
static uint32_t numbered_comm(ssc_xla_rank *rank, ssc_map *calls, const operation *collective)
{
    uint32_t comm = ssc_xla_comm(rank, collective->op);
    if (collective->run_id == SSC_UNKNOWN)
        return comm;
    ssc_str name = ssc_xla_str(rank->xla, collective->name);
    uint64_t hash = XXH3_64bits_withSeed(name.at, name.size, (uint64_t)collective->run_id) >> 2;
    ssc_comm_info info = rank->capture->comms.at[comm];
    uint32_t *earlier_calls = ssc_map_at(calls, (int64_t)hash);
    *earlier_calls = *earlier_calls == SSC_NONE ? 0 : *earlier_calls + 1;
    info.sequence = (int64_t)(hash + *earlier_calls);
    return ssc_capture_comm(rank->capture, info);
}

static void copy_operations(ssc_xla_rank *rank, int32_t device)
{
    const ssc_xla *xla = rank->xla;
    const ssc_xla_cpu *cpu = xla->host->cpu;
    ssc_capture *capture = rank->capture;
    ssc_map calls = {.arena = capture->arena};
    SSC_EACH(each, cpu->operations) {
        bool is_xla = each->op != SSC_NONE;
        if (is_xla ? each->device != device : ssc_map_find(&cpu->input_calls, each->run_id) != NULL)
            continue;
        ssc_span *span = ssc_capture_span(
            capture, &capture->host, ssc_xla_rank_name(rank, each->name), each->thread,
            is_collective(xla, each) ? SSC_ROLE_COMM : SSC_ROLE_COMPUTE, each->time.start_ns,
            ssc_length_ns(each->time));
        if (span && span->role == SSC_ROLE_COMM)
            span->comm = numbered_comm(rank, &calls, each);
    }
}

size_t ssc_xla_cpu_device_count(const ssc_xla_cpu *cpu)
{
    return cpu->devices.count;
}

/* JAX can split a host into several devices. Their ordinals are job-wide. */
void ssc_xla_cpu_finish(ssc_xla *xla)
{
    ssc_xla_host *host = xla->host;
    ssc_xla_cpu *cpu = host->cpu;
    ssc_name pooled = ssc_intern(&xla->names, ssc_str_of("(handed to the thread pool)"));
    follow_late_ends(xla, pooled);
    SSC_SORT_BY_TIME(host->arena, cpu->operations);
    end_pooled_at_collectives(xla, pooled);
    SSC_SORT(cpu->launches_ns, ssc_compare_int64);
    if (host->annotations.markers.count == 0 && ssc_xla_is_series(xla, &cpu->named_steps))
        host->annotations = cpu->named_steps;
    /* A host that did nothing of note is still a host, as a coordinator is. */
    if (cpu->operations.count + host->spans.count == 0 && ssc_has_time(host->extent))
        *SSC_PUSH(host->arena, host->spans) =
            (ssc_span){host->extent, SSC_UNKNOWN, .launcher = SSC_NONE, .role = SSC_ROLE_LABEL};
    xla->busy_device_count = ssc_max(1, (int64_t)cpu->devices.count);
    for (int32_t device = 0; device < xla->busy_device_count; device++) {
        int64_t ordinal = cpu->devices.count ? cpu->devices.at[device] : SSC_UNKNOWN;
        ssc_xla_rank rank = ssc_xla_begin_rank(xla, ordinal, ordinal);
        ssc_xla_find_rank(&rank);
        copy_operations(&rank, device);
        if (host->annotations.markers.count) {
            ssc_xla_use_annotations(&rank, &host->annotations);
            follow_runs(&rank, device);
        } else {
            ssc_xla_guess_steps(&rank, &cpu->repeats);
        }
        ssc_xla_finish_rank(&rank);
    }
}
