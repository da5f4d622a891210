/* Format 1 is fields in a fixed order, without names, and this file is its description. It never
 * changes: rows start blank, so a column that is added later is null in what it gives.
 *
 * Numbers and reals are coded as in format 2. An instant is the difference from the one before it
 * in the file, and an interval is an instant and a length. Texts are numbered from 1, and each is
 * spelt out where its number first occurs. A list is its length and then its items. */
#include "digest/format1/convert.h"

#include "io/protobuf.h"

/* ---- What the stored numbers of each enum stand for ---- */

// clang-format off
static const int levels[] = {SSC_NOTE, SSC_WARNING};
static const int scopes[] = {SSC_ON_DEVICE, SSC_ON_HOST, SSC_ON_GROUP};
static const int roles[] = {
    SSC_ROLE_COMPUTE, SSC_ROLE_COMM, SSC_ROLE_COPY, SSC_ROLE_LABEL, SSC_ROLE_BACKWARD,
    SSC_ROLE_INPUT, SSC_ROLE_COMPILE, SSC_ROLE_WAIT, SSC_ROLE_SYNC, SSC_ROLE_LAUNCH,
    SSC_ROLE_COMM_LAUNCH, SSC_ROLE_STEP, SSC_ROLE_OPTIMIZER};
static const int axes[] = {
    SSC_AXIS_UNKNOWN, SSC_AXIS_DP, SSC_AXIS_TP, SSC_AXIS_PP, SSC_AXIS_CP, SSC_AXIS_EP};
static const int ops[] = {
    SSC_OP_UNKNOWN, SSC_OP_ALL_REDUCE, SSC_OP_ALL_GATHER, SSC_OP_REDUCE_SCATTER, SSC_OP_ALL_TO_ALL,
    SSC_OP_BARRIER, SSC_OP_BROADCAST, SSC_OP_REDUCE, SSC_OP_GATHER, SSC_OP_SCATTER,
    SSC_OP_SEND_RECV, SSC_OP_SEND, SSC_OP_RECV};
static const int phases[] = {
    SSC_PHASE_UNSTATED, SSC_PHASE_TRAIN, SSC_PHASE_EVAL, SSC_PHASE_PREDICT, SSC_PHASE_GLOBAL};
static const int statuses[] = {SSC_STEP_OK, SSC_STEP_INCOMPLETE, SSC_STEP_STUB};
static const int idle_causes[] = {SSC_IDLE_LAUNCH, SSC_IDLE_SYNC, SSC_IDLE_GAP, SSC_IDLE_UNKNOWN};
static const int work_kinds[] = {SSC_WORK_COMPUTE, SSC_WORK_COPY, SSC_WORK_INPUT, SSC_WORK_HOST};
static const int frameworks[] = {SSC_MINDDATA, SSC_TF_DATA, SSC_DATA_LOADER};
static const int stage_kinds[] = {
    SSC_STAGE_OTHER, SSC_STAGE_MAP, SSC_STAGE_BATCH, SSC_STAGE_INTERLEAVE, SSC_STAGE_RELAY,
    SSC_STAGE_SINK};
static const int measures[] = {
    SSC_MEASURE_CPU, SSC_MEASURE_IO_WAIT, SSC_MEASURE_GPU, SSC_MEASURE_GPU_MEMORY,
    SSC_MEASURE_MEMORY, SSC_MEASURE_DISK_READ, SSC_MEASURE_DISK_WRITE, SSC_MEASURE_NETWORK_IN,
    SSC_MEASURE_NETWORK_OUT, SSC_MEASURE_OTHER};
static const int event_edges[] = {SSC_WHOLE_EVENT, SSC_EVENT_BEGINS, SSC_EVENT_ENDS};
static const int event_roles[] = {
    SSC_EVENT_OTHER, SSC_EVENT_STEP, SSC_EVENT_LOADER_START, SSC_EVENT_LOADER_WORKER,
    SSC_EVENT_LOADER_NEXT};
static const int metric_roles[] = {
    SSC_TELLS_NOTHING, SSC_TELLS_STEPS, SSC_TELLS_COMPILE, SSC_TELLS_EXECUTE, SSC_TELLS_FETCH,
    SSC_TELLS_FALLBACK, SSC_TELLS_SCALAR_READ, SSC_TELLS_RECLAIM};
static const int metric_units[] = {
    SSC_METRIC_UNIT_UNKNOWN, SSC_METRIC_NUMBER, SSC_METRIC_TIME, SSC_METRIC_BYTES};
// clang-format on

/* ---- Values. Reading never fails: the first fault is kept, and lists are then empty ---- */

typedef struct {
    ssc_str bytes;
    const char *kept, *shared;
} stored_text;

typedef struct {
    ssc_arena *arena, *scratch;
    ssc_str unread;
    ssc_name_sharer names;
    SSC_VEC(stored_text) texts;
    uint64_t previous_ns;
    const char *fault;
} reader;

static bool require(reader *in, bool holds, const char *fault)
{
    if (!holds && !in->fault) {
        in->fault = fault;
        in->unread.size = 0;
    }
    return holds;
}

static uint64_t varint(reader *in)
{
    uint64_t value;
    return require(in, ssc_pb_varint(&in->unread, &value), "it stops early") ? value : 0;
}

static int64_t number(reader *in)
{
    uint64_t zigzag = varint(in) - 1;
    return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

static uint32_t within(reader *in, int64_t value, size_t end)
{
    return require(in, (uint64_t)value < end, "a value is out of range") ? (uint32_t)value : 0;
}

static uint32_t below(reader *in, size_t end)
{
    return within(in, number(in), end);
}

#define FLAG(in) below(in, 2)
#define WORD(in, meanings) (meanings)[below(in, SSC_COUNT(meanings))]

static uint32_t link_of(reader *in)
{
    int64_t value = number(in);
    return value != SSC_UNKNOWN ? within(in, value, SSC_NONE) : SSC_NONE;
}

static double real(reader *in)
{
    uint64_t bits = __builtin_bswap64(varint(in));
    double value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : NAN;
}

static int64_t instant(reader *in)
{
    return (int64_t)(in->previous_ns += (uint64_t)number(in));
}

static ssc_interval interval(reader *in)
{
    int64_t start_ns = instant(in);
    return (ssc_interval){start_ns, (int64_t)((uint64_t)start_ns + (uint64_t)number(in))};
}

static ssc_interval maybe_interval(reader *in)
{
    return FLAG(in) ? interval(in) : SSC_NO_TIME;
}

/* An item takes a byte at least, so a short file cannot ask for much memory. */
static size_t length(reader *in)
{
    uint64_t count = varint(in);
    return require(in, count <= in->unread.size, "it stops early") ? (size_t)count : 0;
}

static stored_text *next_text(reader *in)
{
    uint64_t serial = varint(in);
    if (serial == in->texts.count + 1) {
        size_t size_bytes = length(in);
        *SSC_PUSH(in->scratch, in->texts) = (stored_text){.bytes = {in->unread.at, size_bytes}};
        in->unread = ssc_str_skip(in->unread, size_bytes);
    }
    return within(in, (int64_t)serial, in->texts.count + 1) ? &in->texts.at[serial - 1] : NULL;
}

static const char *text(reader *in)
{
    stored_text *stored = next_text(in);
    if (stored && !stored->kept)
        stored->kept = ssc_copy_text(in->arena, stored->bytes);
    return stored ? stored->kept : NULL;
}

static const char *name(reader *in)
{
    stored_text *stored = next_text(in);
    if (stored && !stored->shared)
        stored->shared =
            ssc_share_name(in->arena, in->names, ssc_copy_text(in->scratch, stored->bytes));
    return stored ? stored->shared : NULL;
}

static const char *path(reader *in)
{
    const stored_text *stored = next_text(in);
    return stored ? ssc_format(in->arena, "%.*s", (int)stored->bytes.size, stored->bytes.at) : NULL;
}

static void *begin_list(reader *in, const ssc_schema *(*rows)(void), void *list, size_t size_bytes)
{
    ssc_column column = {.size_bytes = size_bytes, .form = SSC_FORM_LIST, .rows = rows};
    ssc_new_rows(in->arena, &column, list, length(in));
    return ssc_get_rows(&column, list).at;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define EACH(in, table, item, list)                                                       \
    for (ssc_##table *item = begin_list(in, ssc_##table##_schema, &(list), sizeof(list)); \
         item && item < (list).at + (list).count; item++)
// NOLINTEND(bugprone-macro-parentheses)
#define ONE(in, table) ssc_blank_row(ssc_##table##_schema(), SSC_NEW((in)->arena, ssc_##table, 1))

static void read_notes(reader *in, ssc_notes *notes)
{
    notes->source = text(in);
    EACH(in, diagnostic, entry, notes->entries) {
        entry->level = WORD(in, levels);
        entry->id = text(in);
        entry->source = text(in);
        entry->count = number(in);
        entry->message = text(in);
    }
}

/* ---- Input pipelines ---- */

static void read_stage(reader *in, ssc_input_stage *stage)
{
    stage->name = text(in);
    stage->id = number(in);
    stage->kind = WORD(in, stage_kinds);
    stage->parent = link_of(in);
    EACH(in, stage_link, child, stage->children)
        *child = link_of(in);
    stage->workers = number(in);
    stage->queue_capacity = number(in);
    stage->queue_mean = real(in);
    stage->queue_empty_pct = real(in);
    stage->cpu_pct = real(in);
    stage->works_ahead = FLAG(in);
    stage->is_autotuned = FLAG(in);
    stage->calls = number(in);
    stage->busy_ns = number(in);
    stage->wait_ns = number(in);
}

static void read_input(reader *in, ssc_input_facts *input)
{
    if (!(input->format = text(in)))
        return;
    EACH(in, input_pipeline, pipeline, input->pipelines) {
        pipeline->framework = WORD(in, frameworks);
        EACH(in, input_stage, stage, pipeline->stages)
            read_stage(in, stage);
        pipeline->batch_count = number(in);
        if (pipeline->framework != SSC_MINDDATA) {
            pipeline->wait_ns = number(in);
            continue;
        }
        pipeline->device = number(in);
        pipeline->source = text(in);
        pipeline->real_path = path(in);
        read_notes(in, &pipeline->notes);
        pipeline->batch_ms = real(in);
        pipeline->fetch_ms = real(in);
        pipeline->push_ms = real(in);
        pipeline->host_queue_empty_pct = real(in);
    }
}

/* ---- Gaps. Stepscope 0.1 left the time between two markers out of both steps. It did store that
 * time, and the work in it, so it can be given to the later step ---- */

typedef struct {
    SSC_VEC(int64_t) before_ns;  /* for each step */
    SSC_VEC(bool) holds_segment; /* for each segment: it lies in the gap before its step */
} stored_gaps;

static void add_work(ssc_step *step, const ssc_segment *segment, int64_t *left_ns)
{
    int64_t *parts_ns[SSC_WORK_COUNT] = {&step->compute_ns, &step->copy_ns, &step->input_ns,
                                         &step->idle_ns};
    for (ssc_work_kind kind = 0; kind < SSC_WORK_COUNT; kind++) {
        int64_t work_ns = ssc_min(segment->work_ns[kind], *left_ns);
        *parts_ns[kind] = ssc_add_capped(*parts_ns[kind], work_ns);
        int64_t *unexplained_ns = &step->idle_by_cause_ns[SSC_IDLE_UNKNOWN];
        *unexplained_ns = ssc_add_capped(*unexplained_ns, kind == SSC_WORK_HOST ? work_ns : 0);
        *left_ns -= work_ns;
    }
}

static int64_t jump_to(const ssc_step *step)
{
    return ssc_add_capped(step->local_step, -ssc_known_or(step[-1].local_step, 0));
}

static bool joins_last(const ssc_digest *digest, const ssc_step *step, int64_t gap_ns)
{
    /* Operation-level timelines sample their steps. */
    if (step == digest->steps.at || digest->waits_are_gaps)
        return false;
    ssc_interval gap = {step[-1].window.end_ns, step->window.start_ns};
    int64_t stride = digest->steps.count > 2
                         ? ssc_min(jump_to(&digest->steps.at[1]), jump_to(&SSC_LAST(digest->steps)))
                         : 1;
    return gap_ns == ssc_length_ns(gap) &&
           !ssc_skips_steps(jump_to(step), ssc_max(1, stride), step[-1].window, gap);
}

static void close_gaps(ssc_digest *digest, const stored_gaps *gaps)
{
    size_t segment = 0;
    for (size_t i = 0; i < digest->steps.count; i++) {
        ssc_step *step = &digest->steps.at[i];
        int64_t left_ns =
            joins_last(digest, step, gaps->before_ns.at[i]) ? gaps->before_ns.at[i] : 0;
        bool is_joined = left_ns > 0;
        step->window.start_ns -= left_ns;
        for (; segment < digest->segments.count && digest->segments.at[segment].step <= i;
             segment++) {
            ssc_segment *each = &digest->segments.at[segment];
            if (gaps->holds_segment.at[segment] && is_joined)
                add_work(step, each, &left_ns);
            else if (gaps->holds_segment.at[segment])
                memset(each->work_ns, 0, sizeof each->work_ns);
        }
        step->wait_ns[SSC_AXIS_UNKNOWN] = ssc_add_capped(step->wait_ns[SSC_AXIS_UNKNOWN], left_ns);
    }
}

/* ---- Ranks ---- */

static void read_identity(reader *in, ssc_identity *who)
{
    who->format = text(in);
    who->host = text(in);
    who->device = text(in);
    who->rank = number(in);
    who->world_size = number(in);
    who->process_id = number(in);
    who->device_index = number(in);
    who->lacks_accelerator = FLAG(in);
    who->is_export = FLAG(in);
    who->recording = text(in);
}

static void read_step(reader *in, ssc_step *step, stored_gaps *gaps)
{
    step->window = interval(in);
    step->marker = maybe_interval(in);
    step->local_step = number(in);
    step->phase = WORD(in, phases);
    require(in, step->phase != SSC_PHASE_UNSTATED, "a value is out of range");
    step->status = WORD(in, statuses);
    step->compute_ns = number(in);
    step->copy_ns = number(in);
    step->input_ns = number(in);
    step->compile_ns = number(in);
    step->idle_ns = number(in);
    for (size_t i = 0; i < SSC_COUNT(axes); i++)
        step->wait_ns[axes[i]] = number(in);
    for (size_t i = 0; i < SSC_COUNT(idle_causes); i++)
        step->idle_by_cause_ns[idle_causes[i]] = number(in);
    step->hidden_comm_ns = number(in);
    *SSC_PUSH(in->scratch, gaps->before_ns) = ssc_max(0, number(in));
    step->tail_ns = number(in);
    step->longest_compute_ns = number(in);
    step->work_count = link_of(in);
}

static void read_members(reader *in, ssc_members *members)
{
    members->known = FLAG(in);
    if (FLAG(in)) {
        EACH(in, member, rank, members->listed)
            *rank = (int32_t)below(in, INT32_MAX);
        members->size = (uint32_t)members->listed.count;
        members->first = members->size ? members->listed.at[0] : 0;
        members->stride = 0;
        return;
    }
    members->size = below(in, INT32_MAX);
    members->first = (int32_t)below(in, INT32_MAX);
    members->stride = (int32_t)below(in, INT32_MAX);
}

static void read_groups(reader *in, ssc_digest *digest)
{
    EACH(in, group_info, group, digest->groups) {
        group->name = text(in);
        group->description = text(in);
        read_members(in, &group->members);
        group->own_position = number(in);
        group->is_default = FLAG(in);
    }
    EACH(in, endpoint, endpoint, digest->endpoints) {
        endpoint->group = link_of(in);
        endpoint->axis = WORD(in, axes);
        endpoint->carrier = number(in);
        endpoint->is_one_way = FLAG(in);
    }
    EACH(in, endpoint_time, time, digest->endpoint_times) {
        time->step = link_of(in);
        time->endpoint = link_of(in);
        time->exposed_ns = number(in);
    }
}

static void read_segments(reader *in, ssc_digest *digest, stored_gaps *gaps)
{
    EACH(in, mix, mix, digest->mixes) {
        EACH(in, ingredient, ingredient, *mix) {
            ingredient->name = name(in);
            ingredient->share = real(in);
        }
    }
    EACH(in, segment, segment, digest->segments) {
        for (size_t i = 0; i < SSC_COUNT(work_kinds); i++)
            segment->work_ns[work_kinds[i]] = number(in);
        segment->step = link_of(in);
        segment->mix = link_of(in);
        *SSC_PUSH(in->scratch, gaps->holds_segment) = FLAG(in);
    }
}

static void read_comm(reader *in, ssc_comm *comm)
{
    comm->time = interval(in);
    comm->info.op = WORD(in, ops);
    link_of(in); /* a group, which the endpoint has too */
    comm->info.size_bytes = number(in);
    comm->info.size_is_shard = FLAG(in);
    comm->info.peer_in_group = FLAG(in);
    comm->info.peer = number(in);
    comm->info.sequence = number(in);
    comm->hidden_ns = number(in);
    comm->exposed_ns = number(in);
    comm->endpoint = link_of(in);
    comm->step = link_of(in);
    double progress = real(in);
    comm->progress = fabs(progress) <= 1 ? (float)progress : NAN;
    comm->queue = link_of(in);
    comm->follows = link_of(in);
    comm->holds = link_of(in);
}

static void read_totals(reader *in, ssc_total_list *totals)
{
    EACH(in, total, total, *totals) {
        total->name = name(in);
        total->role = WORD(in, roles);
        total->calls = number(in);
        total->total_ns = number(in);
        total->hidden_ns = number(in);
        total->in_steps.calls = real(in);
        total->in_steps.sum_ns = real(in);
        total->in_steps.squares_ns2 = real(in);
    }
}

static void read_device(reader *in, ssc_device_totals *time, ssc_launch_totals *launches)
{
    int64_t *const values[] = {&time->span_ns,
                               &time->compute_ns,
                               &time->exposed_comm_ns,
                               &time->exposed_copy_ns,
                               &time->idle_ns,
                               &time->comm_ns,
                               &launches->count,
                               &launches->call_ns,
                               &launches->delay_ns,
                               &launches->longest_delay_ns,
                               &launches->shorter_than_call};
    for (size_t i = 0; i < SSC_COUNT(values); i++)
        *values[i] = number(in);
}

static void read_digest(reader *in, ssc_digest *digest)
{
    read_identity(in, &digest->who);
    digest->source = text(in);
    digest->extent = maybe_interval(in);
    digest->step_origin = text(in);
    digest->has_steps = FLAG(in);
    digest->has_timeline = FLAG(in);
    digest->has_device_work = FLAG(in);
    digest->has_launches = FLAG(in);
    digest->records_input = FLAG(in);
    digest->waits_are_gaps = FLAG(in);
    digest->event_count = (size_t)number(in);

    stored_gaps gaps = {0};
    digest->summed_step_count = 0;
    EACH(in, step, step, digest->steps) {
        read_step(in, step, &gaps);
        digest->summed_step_count += step->status == SSC_STEP_OK;
    }
    read_groups(in, digest);
    read_segments(in, digest, &gaps);
    EACH(in, comm, comm, digest->comms)
        read_comm(in, comm);
    read_totals(in, &digest->kernels);
    read_totals(in, &digest->operators);
    read_device(in, &digest->device_time, &digest->launches);
    read_input(in, &digest->input);
    /* If it is unsound, the caller's own check says so. */
    if (!in->fault && !ssc_check_row(in->scratch, ssc_digest_schema(), digest))
        close_gaps(digest, &gaps);
}

/* ---- System load and framework events ---- */

static void read_piece(reader *in, ssc_load_piece *piece)
{
    piece->gauge.node = text(in);
    piece->gauge.type = text(in);
    piece->gauge.dimension = text(in);
    piece->gauge.name = text(in);
    piece->gauge.measure = WORD(in, measures);
    piece->gauge.is_pooled = FLAG(in);
    piece->source = text(in);
    EACH(in, load_sample, sample, piece->samples) {
        sample->time_ns = instant(in);
        sample->value = real(in);
    }
}

static void read_event(reader *in, ssc_framework_event *event)
{
    event->time = interval(in);
    event->number = number(in);
    event->track = number(in);
    event->edge = (uint8_t)WORD(in, event_edges);
    event->name = link_of(in);
    event->category = link_of(in);
    event->role = (uint8_t)WORD(in, event_roles);
    event->phase = (uint8_t)WORD(in, phases);
    if ((event->role == SSC_EVENT_OTHER || event->role == SSC_EVENT_STEP) &&
        event->edge != SSC_EVENT_ENDS)
        return;
    event->loader = ONE(in, loader_details);
    event->loader->process_id = number(in);
    event->loader->worker_id = number(in);
    event->loader->worker_count = number(in);
    event->loader->pins_memory = number(in);
}

static void read_system(reader *in, ssc_system_facts *system)
{
    if (!(system->format = text(in)))
        return;
    EACH(in, load_piece, piece, system->pieces)
        read_piece(in, piece);
    EACH(in, event_log, log, system->logs) {
        log->worker.name = text(in);
        log->worker.host = text(in);
        log->worker.number = number(in);
        log->worker.source = text(in);
        log->writer = text(in);
        EACH(in, event_name, each, log->names)
            *each = text(in);
        EACH(in, framework_event, event, log->events)
            read_event(in, event);
    }
}

/* ---- Runtime metrics ---- */

static void read_metric(reader *in, ssc_metric *metric)
{
    metric->name = text(in);
    metric->role = WORD(in, metric_roles);
    metric->unit = WORD(in, metric_units);
    metric->percentile_count = below(in, INT32_MAX);
    double *const values[] = {&metric->samples,       &metric->total, &metric->total_per_s,
                              &metric->samples_per_s, &metric->mean,  &metric->deviation,
                              &metric->most};
    for (size_t i = 0; i < SSC_COUNT(values); i++)
        *values[i] = real(in);
}

static void read_report(reader *in, ssc_metric_report *report)
{
    report->step = number(in);
    ssc_vitals *vitals = &report->vitals;
    double *const values[] = {&report->steps,
                              &vitals->compiles,
                              &vitals->compile_ns,
                              &vitals->executions,
                              &vitals->execute_ns,
                              &vitals->fetches,
                              &vitals->fetch_ns,
                              &vitals->fallbacks,
                              &vitals->reclaims,
                              &vitals->longest_compile_ns,
                              &vitals->longest_execute_ns};
    for (size_t i = 0; i < SSC_COUNT(values); i++)
        *values[i] = real(in);
    report->is_cut = FLAG(in);
    report->is_thinned = FLAG(in);
    EACH(in, metric, metric, report->metrics)
        read_metric(in, metric);
    EACH(in, metric_point, point, report->percentiles) {
        point->percentile = real(in);
        point->value = real(in);
    }
    EACH(in, counter, counter, report->counters) {
        counter->name = text(in);
        counter->role = WORD(in, metric_roles);
        counter->value = number(in);
    }
}

static void read_metrics(reader *in, ssc_metrics_facts *metrics)
{
    if (!(metrics->format = text(in)))
        return;
    EACH(in, metric_series, series, metrics->series) {
        series->path = text(in);
        series->worker = text(in);
        series->rank = number(in);
        series->is_local = FLAG(in);
        series->is_server = FLAG(in);
        EACH(in, metric_report, report, series->reports)
            read_report(in, report);
    }
}

/* ---- Files ---- */

static void read_stamp(reader *in, ssc_stamp *stamp)
{
    stamp->path = path(in);
    stamp->size_bytes = number(in);
    stamp->modified_ns = number(in);
}

static void read_origin(reader *in, ssc_origin *origin)
{
    origin->given_path = path(in);
    origin->is_named = FLAG(in);
    origin->host = text(in);
    read_stamp(in, &origin->file);
    EACH(in, stamp, companion, origin->companions)
        read_stamp(in, companion);
    origin->folder_modified_ns = number(in);
}

static void read_record(reader *in, ssc_record *record)
{
    record->writer = text(in);
    read_origin(in, &record->origin);
    record->recipe.step_marker = text(in);
    EACH(in, rule, rule, record->recipe.rules) {
        rule->scope = WORD(in, scopes);
        rule->pattern = text(in);
        rule->role = WORD(in, roles);
        rule->op = WORD(in, ops);
        rule->axis = WORD(in, axes);
        rule->is_auxiliary = FLAG(in);
    }
    if ((record->failure = text(in)))
        return;
    read_notes(in, &record->notes);
    EACH(in, digest_pointer, digest, record->digests)
        read_digest(in, *digest = ONE(in, digest));
    read_input(in, &record->facts.input);
    read_system(in, &record->facts.system);
    read_metrics(in, &record->facts.metrics);
}

static void read_manifest(reader *in, ssc_manifest *manifest)
{
    manifest->series_key = number(in);
    manifest->part_count = number(in);
    manifest->part_index = number(in);
    manifest->is_finished = FLAG(in);
    EACH(in, manifest_entry, entry, manifest->entries) {
        entry->key = number(in);
        entry->source = text(in);
    }
    read_notes(in, &manifest->notes);
}

const char *ssc_convert_format_1(ssc_arena *arena, ssc_str contents, ssc_name_sharer names,
                                 ssc_stored stored)
{
    reader in = {arena, ssc_arena_child(arena), contents, .names = names};
    if (stored.record)
        read_record(&in, ssc_blank_row(ssc_record_schema(), stored.record));
    else
        read_manifest(&in, ssc_blank_row(ssc_manifest_schema(), stored.manifest));
    require(&in, in.unread.size == 0, "other bytes follow it");
    ssc_arena_free(in.scratch);
    return in.fault;
}
