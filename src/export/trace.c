/* A rank is a process, whose first two threads are its steps and its ledger. */
#include "export/excerpt.h"

#include "io/sink.h"
#include "render/output.h"

#include <inttypes.h>

enum { STEPS_THREAD = 1, LEDGER_THREAD, FIRST_ROW_THREAD };

typedef struct {
    ssc_output *out;
    const ssc_excerpt *excerpt;
    bool has_begun;
    uint64_t flow_count;

    /* Of the rank in hand. */
    ssc_arena *arena;
    const ssc_rank *rank;
    ssc_track_rows rows;
    ssc_written *written;
} writer;

/* ---- Slices ---- */

/* printf would take most of the time. */
static void put_digits(ssc_output *out, uint64_t value, int least_count)
{
    char digits[20];
    size_t first = sizeof digits;
    for (; value || least_count > 0; value /= 10, least_count--)
        digits[--first] = (char)('0' + value % 10);
    ssc_put_bytes(out, digits + first, sizeof digits - first);
}

static void put_whole(ssc_output *out, const char *key, uint64_t value)
{
    ssc_put(out, key);
    put_digits(out, value, 1);
}

static void put_microseconds(ssc_output *out, const char *key, int64_t ns)
{
    put_whole(out, key, (uint64_t)(ns / SSC_US));
    ssc_put(out, ".");
    put_digits(out, (uint64_t)(ns % SSC_US), 3);
}

static void begin_event(writer *trace, const char *phase, uint32_t thread)
{
    ssc_output *out = trace->out;
    uint64_t process = (uint64_t)trace->rank->rank;
    ssc_put(out, trace->has_begun ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    ssc_put(out, phase);
    put_whole(out, "\",\"pid\":", process);
    /* Perfetto would call a thread with its process's number the main one, and move it up. */
    put_whole(out, ",\"tid\":", thread + (process && thread >= process));
    trace->has_begun = true;
}

/* Up to the name's value. */
static void begin_slice(writer *trace, uint32_t thread, ssc_interval time, const char *category)
{
    ssc_output *out = trace->out;
    begin_event(trace, "X", thread);
    put_microseconds(out, ",\"ts\":", time.start_ns);
    put_microseconds(out, ",\"dur\":", ssc_length_ns(time));
    ssc_put(out, ",\"cat\":\"");
    ssc_put(out, category);
    ssc_put(out, "\",\"name\":");
}

typedef struct {
    ssc_output *out;
    bool is_open;
} arguments;

static void begin_argument(arguments *list, const char *key)
{
    ssc_put(list->out, list->is_open ? ",\"" : ",\"args\":{\"");
    ssc_put(list->out, key);
    ssc_put(list->out, "\":");
    list->is_open = true;
}

static void add_text(arguments *list, const char *key, const char *text)
{
    if (!text)
        return;
    begin_argument(list, key);
    ssc_text_add_json(&list->out->buffer, text);
}

static void add_number(arguments *list, const char *key, int64_t number)
{
    if (number == SSC_UNKNOWN)
        return;
    begin_argument(list, key);
    ssc_putf(list->out, "%" PRId64, number);
}

static void end_event(const arguments *list)
{
    ssc_put(list->out, list->is_open ? "}}" : "}");
}

/* ---- Steps and their parts ---- */

static void put_step(writer *trace, const ssc_recording *recording, const ssc_step *step)
{
    ssc_output *out = trace->out;
    ssc_interval window = ssc_recording_time(recording, step->window);
    begin_slice(trace, STEPS_THREAD, window, "stepscope.step");
    if (step->aligned != SSC_UNKNOWN)
        ssc_putf(out, "\"step %" PRId64 "\"", step->aligned);
    else
        ssc_put(out, "\"unaligned step\"");
    arguments list = {.out = out};
    add_number(&list, "step", step->aligned);
    add_number(&list, "local_step", step->local_step);
    end_event(&list);
    trace->written->step_count++;

    while (step->status != SSC_STEP_INCOMPLETE && ssc_length_ns(window) > 0) {
        ssc_part part = ssc_part_from(recording, window);
        begin_slice(trace, LEDGER_THREAD, part.time, "stepscope.ledger");
        ssc_put(out, "\"");
        ssc_put(out, part.name);
        ssc_put(out, "\"}");
        window.start_ns = part.time.end_ns;
    }
}

/* Returns the time that they cover. */
static ssc_timeset put_steps(writer *trace, ssc_arena *arena, const ssc_recording *recording)
{
    ssc_timeset windows = {0};
    for (uint32_t i = recording->first_step; i - recording->first_step < recording->step_count;
         i++) {
        const ssc_step *step = &trace->rank->steps.at[i];
        if (!ssc_excerpt_has_step(trace->excerpt, trace->rank, i))
            continue;
        put_step(trace, recording, step);
        ssc_timeset_add(arena, &windows, ssc_recording_time(recording, step->window));
    }
    return windows;
}

/* ---- Events ---- */

/* The host runs ahead, so its events in a window may be the next step's. Any work in the window is
 * in the ledger, whichever step launched it. */
static bool is_wanted(const writer *trace, const ssc_timeset *windows, const ssc_event *event)
{
    if (trace->excerpt->steps.count == 0 ||
        (event->step != SSC_NONE && ssc_excerpt_has_step(trace->excerpt, trace->rank, event->step)))
        return true;
    bool goes_by_time =
        event->step == SSC_NONE || event->level == SSC_LEVEL_DEVICE || event->comm != SSC_NONE;
    return goes_by_time && ssc_timeset_within_ns(windows, event->time) > 0;
}

/* Numbers an arrow from each call to the first work that it launched, at both its ends. */
static uint64_t *find_flows(writer *trace, ssc_arena *arena, const ssc_recording *recording,
                            const ssc_indices *wanted)
{
    uint64_t *flows = SSC_NEW(arena, uint64_t, wanted->count);
    ssc_map calls = {.arena = arena};
    for (uint32_t i = 0; i < wanted->count; i++) {
        const ssc_event *event = &recording->events.at[wanted->at[i]];
        if (event->link == SSC_UNKNOWN || event->level == SSC_LEVEL_HOST)
            continue;
        uint32_t *call = ssc_map_at(&calls, event->link);
        if (event->level == SSC_LEVEL_RUNTIME && *call == SSC_NONE)
            *call = i;
        else if (event->level == SSC_LEVEL_DEVICE && *call != SSC_NONE && !flows[*call])
            flows[*call] = flows[i] = ++trace->flow_count;
    }
    return flows;
}

static void add_comm(arguments *list, const writer *trace, const ssc_comm *comm)
{
    const ssc_job *job = trace->excerpt->job;
    add_text(list, "op", ssc_op_names[comm->info.op]);
    add_text(list, "group", ssc_group_of_endpoint(job, trace->rank, comm->endpoint)->info.name);
    add_text(list, "axis", ssc_axis_names[ssc_axis_of_endpoint(job, trace->rank, comm->endpoint)]);
    add_number(list, "bytes", comm->info.size_bytes);
    add_number(list, "transfer_ns", comm->transfer_ns);
}

typedef struct {
    const char **names;  /* as JSON */
    uint32_t *first_row; /* for each track */
    const ssc_comm *comms;
} vocabulary;

static vocabulary translate(writer *trace, ssc_arena *arena, const ssc_recording *recording)
{
    vocabulary words = {SSC_NEW(arena, const char *, recording->names.count),
                        SSC_NEW(arena, uint32_t, recording->tracks.count), recording->comms.at};
    for (size_t i = 0; i < recording->names.count; i++) {
        ssc_text json = {.arena = arena};
        ssc_text_add_json(&json, recording->names.at[i]);
        words.names[i] = ssc_text_string(&json);
    }
    for (size_t i = 0; i < recording->tracks.count; i++)
        words.first_row[i] = ssc_first_row(&trace->rows, recording->tracks.at[i]);
    return words;
}

static void put_event(writer *trace, const vocabulary *words, const ssc_event *event, uint64_t flow)
{
    ssc_output *out = trace->out;
    uint32_t row = ssc_place_in_row(&trace->rows, words->first_row[event->track], event);
    begin_slice(trace, FIRST_ROW_THREAD + row, event->time, ssc_role_names[event->role]);
    ssc_put(out, words->names[event->name]);
    if (flow) {
        put_whole(out, ",\"bind_id\":", flow);
        ssc_put(out, event->level == SSC_LEVEL_DEVICE ? ",\"flow_in\":true" : ",\"flow_out\":true");
    }
    arguments list = {.out = out};
    if (event->launcher != SSC_NONE) {
        begin_argument(&list, "operator");
        ssc_put(out, words->names[event->launcher]);
    }
    if (event->comm != SSC_NONE)
        add_comm(&list, trace, &words->comms[event->comm]);
    end_event(&list);
}

static void put_memory(writer *trace, const ssc_timeset *windows, const ssc_memory_level *level)
{
    ssc_interval instant = {level->time_ns, level->time_ns + 1};
    if (level->time_ns < 0 ||
        (trace->excerpt->steps.count && ssc_timeset_within_ns(windows, instant) == 0))
        return;
    begin_event(trace, "C", STEPS_THREAD);
    put_microseconds(trace->out, ",\"ts\":", level->time_ns);
    if (level->device == SSC_HOST_MEMORY)
        ssc_put(trace->out, ",\"name\":\"host memory\"");
    else
        ssc_putf(trace->out, ",\"name\":\"device %" PRId64 " memory\"", level->device);
    arguments list = {.out = trace->out};
    add_number(&list, "allocated_bytes", level->live_bytes);
    add_number(&list, "reserved_bytes", level->reserved_bytes);
    end_event(&list);
}

static void put_recording(writer *trace, const ssc_recording *recording)
{
    ssc_arena *arena = ssc_arena_child(trace->arena);
    ssc_timeset windows = put_steps(trace, arena, recording);
    ssc_indices wanted = {0};
    for (uint32_t i = 0; i < recording->events.count; i++)
        if (is_wanted(trace, &windows, &recording->events.at[i]))
            *SSC_PUSH(arena, wanted) = i;
    vocabulary words = translate(trace, arena, recording);
    const uint64_t *flows = find_flows(trace, arena, recording, &wanted);
    for (size_t i = 0; i < wanted.count; i++)
        put_event(trace, &words, &recording->events.at[wanted.at[i]], flows[i]);
    SSC_EACH(level, recording->memory)
        put_memory(trace, &windows, level);
    trace->written->event_count += (int64_t)wanted.count;
    ssc_arena_free(arena);
}

/* ---- Names of processes and threads ---- */

/* `owner` is "process" or "thread". */
static void put_title(writer *trace, const char *owner, uint32_t thread, const char *name,
                      int64_t order)
{
    begin_event(trace, "M", thread);
    ssc_putf(trace->out, ",\"name\":\"%s_name\",\"args\":{\"name\":", owner);
    ssc_text_add_json(&trace->out->buffer, name);
    ssc_put(trace->out, "}}");
    begin_event(trace, "M", thread);
    ssc_putf(trace->out, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%" PRId64 "}}",
             owner, order);
}

static const char *say_rank(ssc_arena *arena, const ssc_job *job, const ssc_rank *rank)
{
    ssc_text text = {.arena = arena};
    ssc_text_printf(&text, "rank %" PRId64, rank->rank);
    for (int axis = SSC_AXIS_DP; axis < SSC_AXIS_COUNT; axis++)
        if (job->axis_size[axis] > 1 && rank->coordinate[axis] != SSC_UNKNOWN)
            ssc_text_printf(&text, ", %s=%" PRId64, ssc_axis_names[axis], rank->coordinate[axis]);
    if (rank->digest->who.host)
        ssc_text_printf(&text, " (%s)", rank->digest->who.host);
    return ssc_text_string(&text);
}

static void put_titles(writer *trace)
{
    put_title(trace, "process", STEPS_THREAD,
              say_rank(trace->arena, trace->excerpt->job, trace->rank), trace->rank->rank);
    put_title(trace, "thread", STEPS_THREAD, "steps", 0);
    put_title(trace, "thread", LEDGER_THREAD, "ledger", 1);
    for (uint32_t i = 0; i < trace->rows.rows.count; i++) {
        const ssc_track_row *row = &trace->rows.rows.at[i];
        if (row->ends_ns.capacity)
            put_title(trace, "thread", FIRST_ROW_THREAD + i, ssc_row_name(trace->arena, row),
                      row->track.is_on_device ? 2 : 3);
    }
}

/* ---- Ranks ---- */

static bool is_worth_reading(const writer *trace, const ssc_recording *outline)
{
    for (uint32_t i = 0; i < outline->step_count; i++)
        if (ssc_excerpt_has_step(trace->excerpt, trace->rank, outline->first_step + i))
            return true;
    return false;
}

static ssc_status put_rank(writer *trace, ssc_event_cache *cache, ssc_error *error)
{
    size_t end = ssc_first_recording(cache, trace->rank->rank + 1);
    for (size_t number = ssc_first_recording(cache, trace->rank->rank); number < end; number++) {
        if (!is_worth_reading(trace, ssc_recording_outline(cache, number)))
            continue;
        const ssc_recording *recording;
        SSC_TRY(ssc_recording_open(cache, number, &recording, error));
        put_recording(trace, recording);
        ssc_recording_close(cache, number);
    }
    put_titles(trace);
    return SSC_OK;
}

ssc_status ssc_write_trace(ssc_output *out, ssc_event_cache *cache, const ssc_excerpt *excerpt,
                           ssc_written *written, ssc_error *error)
{
    writer trace = {.out = out, .excerpt = excerpt};
    ssc_put(out, SSC_TRACE_SIGNATURE "\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    for (size_t i = 0; i < excerpt->ranks.count && !out->failed; i++) {
        trace.arena = ssc_arena_child(out->arena);
        trace.rank = excerpt->ranks.at[i].rank;
        trace.rows = (ssc_track_rows){.names = {.arena = trace.arena}};
        trace.written = &written[i];
        SSC_TRY(put_rank(&trace, cache, error));
        ssc_arena_free(trace.arena);
    }
    ssc_put(out, "\n]}\n");
    ssc_flush(out);
    return SSC_OK;
}
