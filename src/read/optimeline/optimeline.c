#include "read/optimeline/optimeline.h"

#include "base/stats.h"
#include "read/chrome/chrome.h"

#include <inttypes.h>

/* An event this far from the middle of its step has a bad time, and must not stretch the step. */
#define STRAY_NS (3600 * SSC_SECOND)

/* ---- Gathering. Thread names come last, so nothing can be placed before the file ends ---- */

static uint32_t thread_of(ssc_op_timeline *timeline, const ssc_chrome_event *event)
{
    int64_t pid = ssc_chrome_id(event->pid), tid = ssc_chrome_id(event->tid);
    uint32_t thread = SSC_INTERN_TUPLE(&timeline->thread_keys, pid, tid);
    if (thread == timeline->threads.count)
        *SSC_PUSH(timeline->reading->scratch, timeline->threads) =
            (ssc_op_thread){.id = tid, .dp = pid, .pp = SSC_UNKNOWN};
    return thread;
}

/* "PP rank 3, TP rank 0, dp-comm", in the process whose id is the DP rank. */
static void name_thread(ssc_op_thread *thread, ssc_str name)
{
    static const char *const rows[] = {", compute", ", pp-comm", ", tp-comm", ", dp-comm"};
    if (!ssc_str_starts(name, "PP rank "))
        return;
    int64_t pp = ssc_take_digits(&name);
    int64_t tp = ssc_str_starts(name, ", TP rank ") ? ssc_take_digits(&name) : SSC_UNKNOWN;
    if (!ssc_is_rank(thread->dp) || !ssc_is_rank(pp) || !ssc_is_rank(tp))
        return;
    thread->pp = pp;
    thread->tp = tp;
    thread->row = SSC_ROW_COMPUTE;
    while (thread->row < SSC_ROW_MISC && !ssc_str_is(name, rows[thread->row]))
        thread->row++;
}

static void on_event(ssc_chrome *chrome, const ssc_chrome_event *event)
{
    ssc_op_timeline *timeline = chrome->context;
    if (event->phase == 'M' && ssc_str_is(ssc_json_raw(event->name), "thread_name")) {
        uint32_t thread = thread_of(timeline, event);
        name_thread(&timeline->threads.at[thread],
                    ssc_json_text(chrome->json, ssc_json_get(event->args, "name")));
    } else if (event->phase == 'X') {
        ssc_op_record operation = {
            .start_ns = event->start_ns,
            .duration_ns = event->duration_ns,
            .step = ssc_json_integer(ssc_json_get(event->args, "step")),
            .seq_id = ssc_json_integer(ssc_json_get(event->args, "seq_id")),
            .name = ssc_intern(&timeline->names, ssc_json_text(chrome->json, event->name)),
            .thread = thread_of(timeline, event)};
        *SSC_PUSH(timeline->reading->scratch, timeline->operations) = operation;
        if (ssc_json_integer(ssc_json_get(event->args, "model_chunk")) > 0)
            timeline->layout.vpp = 2;
    }
}

/* ---- Workers ---- */

/* A thread's id is its row and the job's own rank, which the layout can take apart. */
static void place_by_id(ssc_op_thread *thread, const ssc_op_layout *layout)
{
    int64_t rank = thread->id / SSC_ROW_COUNT, replica = rank / (layout->tp * layout->dsp);
    if (thread->id < 0 || rank >= ssc_op_layout_world(layout) || replica % layout->dp != thread->dp)
        return;
    thread->pp = replica / layout->dp;
    thread->tp = rank % layout->tp;
    thread->row = (ssc_op_row)(thread->id % SSC_ROW_COUNT);
}

static void find_layout(ssc_op_timeline *timeline)
{
    ssc_op_layout *layout = &timeline->layout;
    ssc_notes *notes = timeline->reading->notes;
    SSC_EACH(thread, timeline->threads) {
        if (thread->pp == SSC_UNKNOWN)
            continue;
        layout->dp = ssc_max(layout->dp, thread->dp + 1);
        layout->pp = ssc_max(layout->pp, thread->pp + 1);
        layout->tp = ssc_max(layout->tp, thread->tp + 1);
    }
    /* An array may go unclosed, so a cut between two events shows only in the missing names. */
    timeline->is_cut = layout->pp == 0;
    if (!ssc_op_layout_from_yaml(timeline->reading, layout)) {
        ssc_note(notes, "layout_from_names", 1,
                 "the layout DP %" PRId64 " x PP %" PRId64 " x TP %" PRId64
                 " comes from thread names, which miss workers that were not recorded; a "
                 "meta-*.yaml beside the file gives the true sizes",
                 layout->dp, layout->pp, layout->tp);
        return;
    }
    ssc_note(notes, "ranks_renumbered", layout->dsp > 1,
             "each worker stands for %" PRId64
             " sequence-parallel ranks (dsp_size); rank numbers leave that axis out",
             layout->dsp);
    SSC_EACH(thread, timeline->threads) {
        if (thread->pp != SSC_UNKNOWN)
            continue;
        place_by_id(thread, layout);
        ssc_warn(notes, "thread_names_missing", thread->pp != SSC_UNKNOWN,
                 "threads without a name were placed by their ids; is the file truncated?");
    }
}

/* The file goes step by step, and worker by worker within a step. So a cut leaves even the workers
 * before it with a last step that is too short. */
static void drop_cut_step(ssc_op_timeline *timeline)
{
    size_t kept = timeline->operations.count;
    int64_t step = SSC_LAST(timeline->operations).step;
    while (kept && timeline->operations.at[kept - 1].step == step)
        kept--;
    if (kept == 0)
        return;
    timeline->operations.count = kept;
    timeline->is_cut = false;
    ssc_warn(timeline->reading->notes, "cut_step_dropped", 1,
             "step %" PRId64 ", in which the file ends, was left out", step);
}

static void assign_ranks(ssc_op_timeline *timeline)
{
    size_t kept = 0;
    SSC_EACH(operation, timeline->operations) {
        const ssc_op_thread *thread = &timeline->threads.at[operation->thread];
        if (thread->pp == SSC_UNKNOWN)
            continue;
        operation->rank = ssc_op_rank(&timeline->layout, thread->dp, thread->pp, thread->tp);
        timeline->operations.at[kept++] = *operation;
    }
    ssc_warn(timeline->reading->notes, "worker_unknown",
             (int64_t)(timeline->operations.count - kept),
             "events on threads whose name gives no PP and TP rank were left out");
    timeline->operations.count = kept;
}

/* ---- Steps ---- */

static int compare_in_time(const void *a, const void *b)
{
    const ssc_op_record *x = a, *y = b;
    int order = SSC_COMPARE(x->step, y->step);
    order = order ? order : SSC_COMPARE(x->start_ns, y->start_ns);
    order = order ? order : SSC_COMPARE(x->duration_ns, y->duration_ns);
    return order ? order : SSC_COMPARE(x->name, y->name);
}

static int compare_by_worker(const void *a, const void *b)
{
    int order = SSC_COMPARE(((const ssc_op_record *)a)->rank, ((const ssc_op_record *)b)->rank);
    return order ? order : compare_in_time(a, b);
}

static ssc_interval window_of(const ssc_op_record *operations, size_t count)
{
    int64_t middle_ns = operations[count / 2].start_ns;
    ssc_interval window = SSC_NO_TIME;
    for (size_t i = 0; i < count; i++) {
        ssc_interval time = ssc_checked_interval(operations[i].start_ns, operations[i].duration_ns);
        if (ssc_has_time(time) && time.start_ns + STRAY_NS > middle_ns &&
            time.end_ns - STRAY_NS < middle_ns)
            window = ssc_hull(window, time);
    }
    return window;
}

/* A step is the same stretch of time on every worker. One drawn around a worker's own events would
 * leave out its wait for the first of them. */
static void draw_windows(ssc_op_timeline *timeline)
{
    SSC_SORT(timeline->operations, compare_in_time);
    ssc_op_record *operations = timeline->operations.at;
    for (size_t first = 0, end = 0; first < timeline->operations.count; first = end) {
        while (end < timeline->operations.count && operations[end].step == operations[first].step)
            end++;
        ssc_interval window = operations[first].step != SSC_UNKNOWN
                                  ? window_of(operations + first, end - first)
                                  : SSC_NO_TIME;
        for (size_t i = first; i < end; i++)
            operations[i].window = window;
        /* The file names no process, and no two runs end their first step at one nanosecond. */
        if (timeline->run_id == SSC_UNKNOWN)
            timeline->run_id = window.end_ns;
    }
}

static void add_workers(ssc_op_timeline *timeline)
{
    SSC_SORT(timeline->operations, compare_by_worker);
    const ssc_op_record *operations = timeline->operations.at;
    for (size_t first = 0, end = 0; first < timeline->operations.count; first = end) {
        while (end < timeline->operations.count && operations[end].rank == operations[first].rank)
            end++;
        ssc_op_add_worker(timeline, operations + first, end - first);
    }
}

static ssc_status read_timeline(ssc_reading *reading, ssc_error *error)
{
    ssc_op_timeline timeline = {.reading = reading,
                                .layout = {.dsp = 1, .vpp = 1},
                                .names = {.arena = reading->scratch},
                                .thread_keys = {.arena = reading->scratch},
                                .collective_keys = {.arena = reading->scratch},
                                .run_id = SSC_UNKNOWN};
    ssc_chrome chrome = {.on_event = on_event, .context = &timeline};
    SSC_TRY(ssc_chrome_read(&chrome, reading, error));
    if (reading->passed_over)
        return SSC_OK;

    find_layout(&timeline);
    if (ssc_op_layout_world(&timeline.layout) > SSC_MOST_RANKS)
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: its sizes exceed the limit of %d ranks",
                        reading->path, SSC_MOST_RANKS);
    assign_ranks(&timeline);
    if (timeline.operations.count == 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte %" PRIu64 ": the file ends without the thread names that say "
                        "whose events these are; put the job's meta-*.yaml beside it",
                        reading->path, ssc_json_offset(chrome.json));
    if (timeline.is_cut)
        drop_cut_step(&timeline);
    draw_windows(&timeline);
    add_workers(&timeline);
    ssc_note(reading->notes, "waits_are_gaps", 1,
             "this format records only the transfer of each communication: waiting for other "
             "ranks, the pipeline bubble included, shows as idle");
    return SSC_OK;
}

static int sniff_timeline(const char *path, ssc_str head)
{
    (void)path;
    char opener = ssc_json_opener(head);
    bool has_operations = ssc_str_find(head, "\"model_chunk\"") && ssc_str_find(head, "\"seq_id\"");
    bool has_threads = ssc_str_find(head, "\"PP rank ") && ssc_str_find(head, ", TP rank ");
    return (opener == '[' || opener == '{') && (has_operations || has_threads) ? 80 : 0;
}

const ssc_reader ssc_optimeline_reader = {sniff_timeline, read_timeline};
