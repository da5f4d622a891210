/* The pickles of torch.cuda.memory._dump_snapshot(), from 2023 on, for CUDA, ROCm and Ascend.
 * Frames, events, blocks and segments are each folded into a number as they are read. */
#include "read/snapshot/snapshot.h"

#include "base/stats.h"
#include "io/data/data.h"

// clang-format off
/* The actions come first, in the order of ssc_snapshot_action. */
#define KEYS(X) \
    X(alloc) X(free_completed) X(segment_alloc) X(segment_free) X(segment_map) X(segment_unmap) X(oom) \
    X(action) X(addr) X(size) X(time_us) X(device_free) X(frames) X(filename) X(line) X(name) \
    X(state) X(inactive) X(address) X(requested_size) X(real_size) X(history) \
    X(blocks) X(device) X(total_size) X(is_expandable) \
    X(segments) X(device_traces) X(external_annotations) X(stage) X(START) X(END)
#define KEY_NUMBER(key) KEY_##key,
#define KEY_TEXT(key) #key,
enum { KEYS(KEY_NUMBER) KEY_COUNT };
static const char *const keys[] = {KEYS(KEY_TEXT)};
// clang-format on

/* What a record is folded into: its place in its list, and which list that is. */
typedef enum { FRAME, EVENT, BLOCK, SEGMENT, IGNORED, KIND_COUNT } kind;

typedef struct {
    ssc_snapshot snapshot;
    ssc_arena *arena;
    ssc_data *data;
    ssc_code_lines frames;
    ssc_snapshot_stack stack;
    ssc_map stack_of_list; /* by the address of its items */
    ssc_names short_stacks;
    SSC_VEC(ssc_snapshot_event) events;
    SSC_VEC(ssc_snapshot_block) blocks;
    int64_t unusable_count;
} reader;

static ssc_datum handle(kind of, size_t index)
{
    return ssc_integer_datum((int64_t)index * KIND_COUNT + of);
}

/* SSC_NONE unless it is one of the `count` records of that kind. */
static uint32_t index_in(ssc_datum datum, kind of, size_t count)
{
    int64_t number = ssc_datum_integer(datum);
    return number >= 0 && number % KIND_COUNT == of && (size_t)number / KIND_COUNT < count
               ? (uint32_t)(number / KIND_COUNT)
               : SSC_NONE;
}

static int64_t size_in(ssc_datum datum)
{
    int64_t bytes = ssc_datum_integer(datum);
    return bytes >= 0 && bytes <= SSC_MOST_BYTES ? bytes : SSC_UNKNOWN;
}

/* ---- Records ---- */

static ssc_datum fold_frame(reader *self, const ssc_datum *values)
{
    return handle(FRAME, ssc_intern_line(&self->frames, self->data, values[KEY_filename],
                                         values[KEY_line], values[KEY_name]));
}

static uint32_t stack_of(reader *self, ssc_datum list)
{
    enum { SHORT = 4, DEEPEST = 2000 };
    ssc_datums items = ssc_datum_items(self->data, list);
    if (items.count == 0)
        return 0;
    int64_t key = items.count < SHORT
                      ? -1 - (int64_t)ssc_intern(
                                 &self->short_stacks,
                                 (ssc_str){(const char *)items.at, items.count * sizeof *items.at})
                      : (intptr_t)items.at;
    uint32_t *known = ssc_map_at(&self->stack_of_list, key);
    if (*known != SSC_NONE)
        return *known;
    self->stack.count = 0;
    for (size_t i = 0; i < items.count && i < DEEPEST; i++) {
        uint32_t frame = index_in(items.at[i], FRAME, self->frames.lines.count);
        if (frame != SSC_NONE)
            *SSC_PUSH(self->arena, self->stack) = self->frames.lines.at[frame];
    }
    return *known = ssc_add_stack(&self->snapshot, &self->stack);
}

static ssc_datum fold_event(reader *self, const ssc_datum *values)
{
    uint8_t action = 0;
    while (action < SSC_ACTION_COUNT && values[KEY_action] != ssc_key(action))
        action++;
    if (action == SSC_ACTION_COUNT)
        return handle(IGNORED, 0);
    bool has_failed = action == SSC_ACTION_OOM;
    ssc_snapshot_event event = {
        has_failed ? size_in(values[KEY_device_free]) : ssc_datum_integer(values[KEY_addr]),
        size_in(values[KEY_size]), ssc_datum_integer(values[KEY_time_us]), .action = action};
    if (event.bytes == SSC_UNKNOWN || (event.address < 0 && !has_failed)) {
        self->unusable_count++;
        return handle(IGNORED, 0);
    }
    if (has_failed || action == SSC_ACTION_ALLOC)
        event.stack = stack_of(self, values[KEY_frames]);
    *SSC_PUSH(self->arena, self->events) = event;
    return handle(EVENT, self->events.count - 1);
}

/* Until 2023 a block had a history of its own, with its size and stack. */
static ssc_datum fold_block(reader *self, const ssc_datum *values)
{
    ssc_datum old[KEY_COUNT];
    ssc_datums history = ssc_datum_items(self->data, values[KEY_history]);
    ssc_datums pairs = ssc_datum_pairs(self->data, history.count ? history.at[0] : 0);
    ssc_spread_pairs((ssc_datums){pairs.at, pairs.count <= KEY_COUNT ? pairs.count : 0}, old,
                     KEY_COUNT);
    ssc_snapshot_block block = {ssc_datum_integer(values[KEY_address]), size_in(values[KEY_size]),
                                .is_live = values[KEY_state] != ssc_key(KEY_inactive)};
    if (block.bytes == SSC_UNKNOWN) {
        self->unusable_count++;
        return handle(IGNORED, 0);
    }
    block.requested_bytes = ssc_known_or(size_in(values[KEY_requested_size]),
                                         ssc_known_or(size_in(old[KEY_real_size]), block.bytes));
    if (block.is_live)
        block.stack = stack_of(self, ssc_datum_items(self->data, values[KEY_frames]).count
                                         ? values[KEY_frames]
                                         : old[KEY_frames]);
    *SSC_PUSH(self->arena, self->blocks) = block;
    return handle(BLOCK, self->blocks.count - 1);
}

static ssc_datum fold_segment(reader *self, const ssc_datum *values)
{
    ssc_snapshot *snapshot = &self->snapshot;
    ssc_segment_record segment = {ssc_max(0, ssc_datum_integer(values[KEY_device])),
                                  ssc_max(0, ssc_datum_integer(values[KEY_address])),
                                  size_in(values[KEY_total_size]), snapshot->blocks.count,
                                  .is_expandable = values[KEY_is_expandable] == SSC_DATUM_TRUE};
    if (segment.bytes == SSC_UNKNOWN || segment.device >= SSC_MOST_DEVICES_IN_FILE) {
        self->unusable_count++;
        return handle(IGNORED, 0);
    }
    ssc_datums items = ssc_datum_items(self->data, values[KEY_blocks]);
    for (int64_t address = segment.address; segment.block_count < items.count;
         segment.block_count++) {
        uint32_t index = index_in(items.at[segment.block_count], BLOCK, self->blocks.count);
        ssc_snapshot_block *block = index != SSC_NONE ? &self->blocks.at[index] : NULL;
        if (!block || block->is_taken)
            break;
        block->is_taken = true;
        block->address = block->address >= 0 ? block->address : address;
        address = ssc_min(address + block->bytes, INT64_MAX / 2);
        *SSC_PUSH(self->arena, snapshot->blocks) = *block;
    }
    self->unusable_count += segment.block_count < items.count;
    *SSC_PUSH(self->arena, snapshot->segments) = segment;
    return handle(SEGMENT, snapshot->segments.count - 1);
}

static ssc_datum fold(void *context, ssc_datums pairs)
{
    ssc_datum values[KEY_COUNT];
    ssc_spread_pairs(pairs, values, KEY_COUNT);
    return values[KEY_action]                             ? fold_event(context, values)
           : values[KEY_filename]                         ? fold_frame(context, values)
           : values[KEY_state] && values[KEY_size]        ? fold_block(context, values)
           : values[KEY_total_size] && values[KEY_blocks] ? fold_segment(context, values)
                                                          : 0;
}

/* ---- Devices ---- */

static void deal_events(reader *self, ssc_datums traces, ssc_snapshot_device *devices)
{
    ssc_map is_seen = {.arena = self->arena};
    for (size_t i = 0; i < traces.count; i++) {
        ssc_datums items = ssc_datum_items(self->data, traces.at[i]);
        if (ssc_map_find(&is_seen, traces.at[i]))
            continue;
        ssc_map_at(&is_seen, traces.at[i]);
        SSC_EACH(item, items) {
            uint32_t index = index_in(*item, EVENT, self->events.count);
            if (index != SSC_NONE)
                *SSC_PUSH(self->arena, devices[i].events) = &self->events.at[index];
        }
    }
}

/* The profiler's steps, or else the ends of the optimizer's. With several optimizers, the first. */
static void deal_annotations(reader *self, ssc_datums annotations, ssc_snapshot_device *devices)
{
    const char *optimizer = NULL;
    for (int is_optimizer = 0, count = 0; is_optimizer < 2 && count == 0; is_optimizer++) {
        SSC_EACH(each, annotations) {
            ssc_datum values[KEY_COUNT];
            ssc_datums pairs = ssc_datum_pairs(self->data, *each);
            ssc_spread_pairs((ssc_datums){pairs.at, pairs.count <= KEY_COUNT ? pairs.count : 0},
                             values, KEY_COUNT);
            const char *name = ssc_datum_text(self->data, values[KEY_name]),
                       *prefix = is_optimizer ? "Optimizer.step#" : "ProfilerStep#";
            int64_t device = ssc_datum_integer(values[KEY_device]),
                    time_us = ssc_datum_integer(values[KEY_time_us]);
            if (!name || strncmp(name, prefix, strlen(prefix)) != 0 ||
                (optimizer && name != optimizer) || device < 0 ||
                device >= SSC_MOST_DEVICES_IN_FILE || time_us < 0 ||
                values[KEY_stage] != ssc_key(is_optimizer ? KEY_END : KEY_START))
                continue;
            if (is_optimizer && devices[device].step_starts_us.count == 0)
                *SSC_PUSH(self->arena, devices[device].step_starts_us) = 0;
            *SSC_PUSH(self->arena, devices[device].step_starts_us) = time_us;
            optimizer = is_optimizer ? name : NULL;
            count++;
        }
    }
}

static bool is_named_so(const char *path)
{
    return ssc_glob("*snapshot*", ssc_base_name(path)) || ssc_glob("*memory*", ssc_base_name(path));
}

static bool looks_so(ssc_str head)
{
    return ssc_str_find(head, "device_traces") || ssc_str_find(head, "total_size") ||
           ssc_str_find(head, "allocator_settings");
}

static ssc_status read_snapshot(ssc_reading *reading, ssc_error *error)
{
    ssc_arena *arena = reading->scratch;
    bool is_meant = reading->is_named || is_named_so(reading->path);
    reading->passed_over = !is_meant && !looks_so(ssc_source_head(reading->source));
    if (reading->passed_over)
        return SSC_OK;
    reader self = {{.reading = reading},
                   arena,
                   .frames.keys.arena = arena,
                   .stack_of_list.arena = arena,
                   .short_stacks.arena = arena};
    self.data = ssc_data_new(ssc_arena_child(arena), keys, KEY_COUNT, fold, &self);
    ssc_begin_stacks(&self.snapshot);
    SSC_RESERVE(arena, self.snapshot.blocks, 1); /* empty segments point into them too */
    ssc_datum root, values[KEY_COUNT];
    SSC_TRY(ssc_read_pickle(self.data, reading->path, reading->source, &root, error));
    ssc_spread_pairs(ssc_datum_pairs(self.data, root), values, KEY_COUNT);
    ssc_datums traces = ssc_datum_items(self.data, values[KEY_device_traces]);
    SSC_TRY(ssc_check_device_count(reading, traces.count, error));

    ssc_snapshot_device *devices = SSC_NEW(arena, ssc_snapshot_device, SSC_MOST_DEVICES_IN_FILE);
    /* torch.cuda.memory_snapshot() gives the bare list. Other keys hold the host's segments. */
    ssc_datums segments =
        ssc_datum_items(self.data, values[KEY_segments] ? values[KEY_segments] : root);
    bool *is_dealt = SSC_NEW(arena, bool, self.snapshot.segments.count);
    SSC_EACH(each, segments) {
        uint32_t index = index_in(*each, SEGMENT, self.snapshot.segments.count);
        if (index == SSC_NONE || is_dealt[index])
            continue;
        is_dealt[index] = true;
        *SSC_PUSH(arena, devices[self.snapshot.segments.at[index].device].segments) =
            &self.snapshot.segments.at[index];
    }
    deal_events(&self, traces, devices);
    deal_annotations(&self, ssc_datum_items(self.data, values[KEY_external_annotations]), devices);
    ssc_arena_free(self.data->arena);
    ssc_warn(reading->notes, "allocation_dropped", self.unusable_count,
             "records without a usable size or address were left out");
    for (ssc_snapshot_device *device = devices; device < devices + SSC_MOST_DEVICES_IN_FILE;
         device++) {
        device->snapshot = &self.snapshot;
        device->number = device - devices;
        SSC_SORT(device->step_starts_us, ssc_compare_int64);
        if (device->segments.count || device->events.count)
            *SSC_PUSH(reading->arena, reading->facts.snapshots) = ssc_replay_snapshot(device);
    }
    if (reading->facts.snapshots.count == 0)
        return ssc_fail(
            error, SSC_EINPUT, "%s: byte 0: %s", reading->path,
            values[KEY_segments]
                ? "nothing to analyse: the snapshot has no segments and no history"
                : "this pickle is neither a memory snapshot nor a Flight Recorder dump");
    return SSC_OK;
}

/* It takes any pickle that no other reader wants, so that a named one is told why it will not do.
 */
static int sniff_snapshot(const char *path, ssc_str head)
{
    (void)path;
    return ssc_is_pickle(head) ? 20 : 0;
}

const ssc_reader ssc_snapshot_reader = {sniff_snapshot, read_snapshot};
