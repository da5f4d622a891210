/* A TPU's lines tell the same time at several levels: its busy time is that of the ops, and the
 * modules are what the host launches. */
#include "base/words.h"
#include "read/xla/parts.h"

void ssc_tpu_add_module(ssc_xla_device *device, const ssc_xla_event *event)
{
    ssc_capture *capture = device->rank.capture;
    ssc_span span = ssc_xla_span_of(device, event, event->name, SSC_ROLE_COMPUTE);
    span.link = (int64_t)device->modules.count;
    *SSC_PUSH(capture->arena, device->modules) = span;
    ssc_xla_repeats_add(&device->repeats, event, event->name);

    span.time = ssc_xla_launch_of(&device->rank.xla->host->links, event);
    span.role = SSC_ROLE_LABEL;
    if (ssc_has_time(span.time))
        *SSC_PUSH(capture->arena, capture->calls) = span;
}

static bool holds_instant(ssc_interval time, int64_t time_ns)
{
    return time_ns >= time.start_ns && time_ns < time.end_ns;
}

/* The link of the module that was running. */
static int64_t link_at(ssc_xla_device *device, int64_t time_ns)
{
    const ssc_span *modules = device->modules.at;
    if (device->modules.count == 0)
        return SSC_UNKNOWN;
    if (!holds_instant(modules[device->module].time, time_ns)) {
        size_t low = 0, high = device->modules.count;
        while (high - low > 1) {
            size_t middle = low + (high - low) / 2;
            *(modules[middle].time.start_ns <= time_ns ? &low : &high) = middle;
        }
        device->module = low;
    }
    const ssc_span *module = &modules[device->module];
    return time_ns >= module->time.start_ns && time_ns <= module->time.end_ns ? module->link
                                                                              : SSC_UNKNOWN;
}

static bool encloses(ssc_interval outer, ssc_interval inner)
{
    return holds_instant(outer, inner.start_ns) && inner.end_ns <= outer.end_ns;
}

/* A loop whose ops were not recorded is all that is known of its time. */
static void settle_container(ssc_xla_device *device, ssc_interval next_op)
{
    if (device->holds_container && !encloses(device->container.time, next_op))
        ssc_xla_add_work(device, device->container);
    device->holds_container = false;
}

/* A done's operand is its start, unless that is fused or unknown: then they share a number. */
static uint32_t *start_of(ssc_xla_device *device, const ssc_xla_op *done)
{
    ssc_xla *xla = device->rank.xla;
    uint32_t *start =
        ssc_map_find(&device->start_of_name, ssc_intern(&xla->names, done->hlo.start_name));
    const char *name = ssc_name_text(&xla->names, done->name), *stage = strstr(name, "-done");
    if (start || !stage)
        return start;
    ssc_arena *scratch = ssc_arena_child(xla->arena);
    const char *twin =
        ssc_format(scratch, "%.*s%s%s", (int)(stage - name), name,
                   ssc_op_is_one_way(done->hlo.op) ? "" : "-start", stage + strlen("-done"));
    start = ssc_map_find(&device->start_of_name, ssc_intern(&xla->names, ssc_str_of(twin)));
    ssc_arena_free(scratch);
    return start;
}

/* The time in a done is spent waiting, so it extends the collective and is not compute. */
static void add_collective(ssc_xla_device *device, ssc_span span, uint32_t index)
{
    ssc_xla *xla = device->rank.xla;
    const ssc_xla_op *op = &xla->ops.at[index];
    ssc_fold_break(&device->folding);
    uint32_t *start = op->hlo.stage == SSC_HLO_DONE ? start_of(device, op) : NULL;
    if (start && *start != SSC_NONE) {
        device->paired.at[*start].time = ssc_hull(device->paired.at[*start].time, span.time);
        *start = SSC_NONE;
        return;
    }
    span.role = SSC_ROLE_COMM;
    span.comm = ssc_xla_comm(&device->rank, index);
    if (op->hlo.stage == SSC_HLO_START)
        *ssc_map_at(&device->start_of_name, op->name) = (uint32_t)device->paired.count;
    if (op->hlo.stage == SSC_HLO_WHOLE)
        ssc_xla_add_work(device, span);
    else
        *SSC_PUSH(device->rank.capture->arena, device->paired) = span;
}

static ssc_span span_of_op(ssc_xla_device *device, const ssc_xla_event *event, uint32_t op)
{
    ssc_span span =
        ssc_xla_span_of(device, event, device->rank.xla->ops.at[op].name, SSC_ROLE_COMPUTE);
    span.link = link_at(device, event->time.start_ns);
    span.launcher = ssc_xla_launcher_of(device, event);
    return span;
}

/* From "%fusion.1 = bf16[8,128]{1,0:T(8,128)} fusion(...)": "bf16[8,128]". */
static const char *result_shape(ssc_arena *arena, ssc_str text)
{
    const char *start = ssc_str_find(text, " = ");
    text = start ? ssc_str_from(text, start + strlen(" = ")) : (ssc_str){"", 0};
    while (ssc_str_starts(text, "("))
        text = ssc_str_skip(text, 1);
    const char *end = memchr(text.at, ']', text.size);
    return end ? ssc_copy_text(arena, ssc_str_before(text, end + 1)) : NULL;
}

static ssc_instruction describe(ssc_xla_device *device, const ssc_xla_event *event)
{
    const ssc_xla *xla = device->rank.xla;
    ssc_name source = ssc_xla_text(event, SSC_XLA_SOURCE);
    ssc_instruction told = {.source = source ? ssc_xla_rank_name(&device->rank, source) : SSC_NONE};
    const char *category = ssc_name_text(&xla->names, ssc_xla_text(event, SSC_XLA_CATEGORY));
    bool has_flops = ssc_xla_number(event, SSC_XLA_FLOPS) > 0;
    bool has_cost = has_flops || ssc_xla_number(event, SSC_XLA_BYTES) > 0;
    bool is_custom = strcmp(category, "custom-call") == 0;
    /* Both ends of a copy claim its bytes. */
    if (!*category || ssc_glob("*-start", category) || !(has_cost || is_custom))
        return told;
    /* Products become convolutions, and run in bf16 whatever their type. XLA cannot see into a
     * custom call, which is most often attention. */
    bool is_matrix =
        is_custom ? has_flops || !has_cost : has_flops && strstr(category, "convolution");
    told.operation =
        (ssc_operation){category,
                        result_shape(device->rank.capture->arena, ssc_xla_str(xla, event->name)),
                        is_matrix ? SSC_DTYPE_BF16 : SSC_DTYPE_UNKNOWN,
                        has_cost ? 0 : NAN,
                        has_cost ? 0 : NAN,
                        is_matrix,
                        .is_transfer = ssc_glob("*-done", category)};
    return told;
}

static void add_work(ssc_xla_device *device, const ssc_xla_event *event, ssc_span span)
{
    ssc_capture *capture = device->rank.capture;
    uint32_t *index =
        ssc_map_at(&capture->instruction_of_work, ssc_instruction_key(span.name, span.launcher));
    if (*index == SSC_NONE) {
        *index = (uint32_t)capture->instructions.count;
        *SSC_PUSH(capture->arena, capture->instructions) = describe(device, event);
    }
    ssc_instruction *told = &capture->instructions.at[*index];
    told->calls++;
    told->operation.flops += (double)ssc_max(0, ssc_xla_number(event, SSC_XLA_FLOPS));
    told->operation.bytes += (double)ssc_max(0, ssc_xla_number(event, SSC_XLA_BYTES));
    ssc_xla_add_work(device, span);
}

void ssc_tpu_add_op(ssc_xla_device *device, const ssc_xla_event *event)
{
    ssc_capture *capture = device->rank.capture;
    uint32_t op = ssc_xla_op_of(device->rank.xla, event, event->name);
    ssc_span span = span_of_op(device, event, op);
    settle_container(device, span.time);
    switch (device->rank.xla->ops.at[op].hlo.kind) {
    case SSC_HLO_CONTAINER:
        device->container = span;
        device->holds_container = !encloses(span.time, device->previous_op);
        break;
    case SSC_HLO_COLLECTIVE:
        add_collective(device, span, op);
        break;
    case SSC_HLO_INFEED:
        span.role = SSC_ROLE_INPUT;
        *SSC_PUSH(capture->arena, capture->host) = span;
        break;
    case SSC_HLO_COPY:
        span.role = SSC_ROLE_COPY;
        add_work(device, event, span);
        break;
    case SSC_HLO_COMPUTE:
        add_work(device, event, span);
        break;
    }
    device->previous_op = span.time;
    device->first_op_ns = ssc_min(device->first_op_ns, span.time.start_ns);
}

/* Copies in flight cost nothing until the core waits for them, which its own line shows. */
void ssc_tpu_add_async_op(ssc_xla_device *device, const ssc_xla_event *event)
{
    uint32_t op = ssc_xla_op_of(device->rank.xla, event, event->name);
    if (device->rank.xla->ops.at[op].hlo.kind != SSC_HLO_COLLECTIVE)
        return;
    ssc_span span = span_of_op(device, event, op);
    span.role = SSC_ROLE_COMM;
    span.comm = ssc_xla_comm(&device->rank, op);
    *SSC_PUSH(device->rank.capture->arena, device->in_flight) = span;
}

/* Each gets a track of its own name, since they overlap the ops and each other. */
static void add_overlapping(ssc_xla_device *device, ssc_span collective)
{
    collective.track = ssc_capture_track(device->rank.capture, 2, collective.name);
    device->rank.capture->tracks.at[collective.track].name = "collectives in flight";
    ssc_xla_add_work(device, collective);
}

static void add_async_collectives(ssc_xla_device *device)
{
    ssc_arena *scratch = ssc_arena_child(device->rank.capture->arena);
    ssc_timeset told = {0};
    SSC_SORT_BY_TIME(scratch, device->in_flight);
    SSC_EACH(span, device->in_flight) {
        ssc_timeset_add(scratch, &told, span->time);
        add_overlapping(device, *span);
    }
    SSC_EACH(span, device->paired)
        if (ssc_timeset_within_ns(&told, span->time) == 0 &&
            (ssc_length_ns(span->time) > 0 || told.count == 0))
            add_overlapping(device, *span);
    ssc_arena_free(scratch);
}

static void check_ops_cover_modules(ssc_xla_device *device)
{
    ssc_capture *capture = device->rank.capture;
    if (device->modules.count == 0)
        return;
    ssc_interval first = device->modules.at[0].time;
    if (device->first_op_ns == INT64_MAX) {
        SSC_EACH(module, device->modules)
            *SSC_PUSH(capture->arena, capture->work) = *module;
        ssc_warn(capture->notes, "xla_ops_missing", 1,
                 "the TPU's ops were not recorded: whole programs count as compute, with any "
                 "communication inside them");
    } else if (holds_instant(first, device->first_op_ns) &&
               device->first_op_ns - first.start_ns > ssc_max(SSC_MS, ssc_length_ns(first) / 2)) {
        ssc_note(capture->notes, "xla_ops_late", 1,
                 "the TPU's first op comes %s after its first program starts. That time counts as "
                 "idle where it lies in a step, but may be the profiler starting",
                 ssc_say_time(capture->arena, (double)(device->first_op_ns - first.start_ns)));
    }
}

void ssc_tpu_end_line(ssc_xla_device *device)
{
    settle_container(device, SSC_NO_TIME);
    if (device->line == SSC_XLA_MODULES)
        SSC_SORT_BY_TIME(device->rank.capture->arena, device->modules);
}

void ssc_tpu_finish(ssc_xla_device *device)
{
    add_async_collectives(device);
    check_ops_cover_modules(device);
}
