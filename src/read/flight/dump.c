/* The dumps of PyTorch's Flight Recorder, pickled or as JSON. */
#include "base/number.h"
#include "read/frames.h"
#include "read/reader.h"

#include <xxhash.h>

// clang-format off
#define KEYS(X) \
    X(record_id) X(process_group) X(pg_id) X(collective_seq_id) X(p2p_seq_id) X(is_p2p) X(profiling_name) \
    X(input_sizes) X(output_sizes) X(input_dtypes) X(output_dtypes) X(state) X(completed) X(started) X(retired) \
    X(time_created_ns) X(time_discovered_completed_ns) X(duration_ms) X(frames) X(filename) X(line) X(name) \
    X(entries) X(pg_config) X(desc) X(ranks) X(pg_status) X(last_enqueued_collective) \
    X(last_completed_collective)
#define KEY_NUMBER(key) KEY_##key,
#define KEY_TEXT(key) #key,
enum { KEYS(KEY_NUMBER) KEY_COUNT };
static const char *const keys[] = {KEYS(KEY_TEXT)};
// clang-format on

enum { DEEPEST_STACK = 2000, MOST_TENSORS = 4096, MOST_DIMENSIONS = 64 };

typedef struct {
    ssc_call call;
    int64_t record_id;
} entry;

typedef struct {
    int64_t enqueued, completed;
} progress;

typedef struct {
    ssc_reading *reading;
    ssc_data *data;
    ssc_recorder record;
    ssc_code_lines frames;
    ssc_names kind_keys, stack_keys;
    ssc_map group_of_name, op_of_name, progress_of_id;
    SSC_VEC(progress) progresses;
    SSC_VEC(entry) entries;
    int64_t unusable_count;
} reader;

static const char *share(const reader *self, const char *text)
{
    return text ? ssc_share_name(self->reading->arena, self->reading->options->names, text) : NULL;
}

static ssc_datum item(const reader *self, ssc_datum list, size_t index)
{
    ssc_datums items = ssc_datum_items(self->data, list);
    return index < items.count ? items.at[index] : 0;
}

/* JSON has some numbers as text. */
static int64_t number_in(const reader *self, ssc_datum datum)
{
    const char *text = ssc_datum_text(self->data, datum);
    int64_t number = text ? ssc_parse_integer(ssc_str_of(text)) : ssc_datum_integer(datum);
    return number >= -1 && number < INT64_C(1) << 48 ? number : SSC_UNKNOWN;
}

static uint32_t group_named(reader *self, ssc_datum name, ssc_datum description)
{
    uint32_t *index = ssc_map_at(&self->group_of_name, name);
    if (*index != SSC_NONE)
        return *index;
    ssc_arena *arena = self->reading->arena;
    const char *purpose = ssc_datum_text(self->data, description);
    bool has_purpose = purpose && *purpose && strcmp(purpose, "undefined") != 0;
    ssc_group_info info = {ssc_keep(arena, ssc_datum_text(self->data, name)),
                           has_purpose ? ssc_keep(arena, purpose) : NULL,
                           .own_position = SSC_UNKNOWN};
    info.is_default =
        has_purpose ? strcmp(purpose, "default_pg") == 0 : strcmp(info.name, "0") == 0;
    *SSC_PUSH(arena, self->record.groups) = (ssc_called_group){info, .local_id = SSC_UNKNOWN};
    return *index = (uint32_t)self->record.groups.count - 1;
}

/* ---- Entries ---- */

static int64_t count_elements(const reader *self, ssc_datum shapes)
{
    ssc_datums tensors = ssc_datum_items(self->data, shapes);
    int64_t sum = 0;
    for (size_t i = 0; i < tensors.count && i < MOST_TENSORS; i++) {
        ssc_datums sizes = ssc_datum_items(self->data, tensors.at[i]);
        int64_t product = 1;
        for (size_t j = 0; j < sizes.count && j < MOST_DIMENSIONS; j++)
            product = ssc_multiply_capped(product, ssc_max(0, ssc_datum_integer(sizes.at[j])));
        sum = ssc_add_capped(sum, product);
    }
    return tensors.count ? sum : SSC_UNKNOWN;
}

/* Hosts may keep the code in different folders. */
static void locate(reader *self, ssc_datums frames, ssc_call_kind *kind)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < frames.count; i++) {
        uint64_t index = (uint64_t)ssc_datum_integer(frames.at[i]);
        const ssc_code_line *frame =
            index < self->frames.lines.count ? self->frames.lines.at[index] : NULL;
        if (!frame || !ssc_is_python(frame))
            continue;
        hash = XXH3_64bits_withSeed(frame->name, strlen(frame->name), hash + (uint64_t)frame->line);
        if (!kind->called_from && !ssc_is_pytorchs(frame))
            *(kind->where ? &kind->called_from : &kind->where) =
                share(self, ssc_say_line(self->reading->scratch, frame));
    }
    kind->stack = hash ? (int64_t)(hash >> 1) : SSC_UNKNOWN;
}

/* From "nccl:send 0->3", in which the rank itself comes first. */
static void name_kind(reader *self, ssc_str name, ssc_call_kind *kind)
{
    const char *colon = ssc_str_find(name, ":"), *space = ssc_str_find(name, " ");
    self->record.runs_ahead |= !ssc_str_starts(name, "gloo:");
    ssc_str word = space ? ssc_str_before(name, space) : name;
    word = colon && (!space || colon < space) ? ssc_str_from(word, colon + 1) : word;
    kind->name = share(self, ssc_copy_text(self->reading->scratch, ssc_str_first(word, 100)));
    if (!space || !ssc_op_is_one_way(kind->op))
        return;
    ssc_str ends = ssc_str_from(name, space);
    self->record.groups.at[kind->group].info.own_position = ssc_take_digits(&ends);
    kind->peer = ssc_take_digits(&ends);
}

static uint32_t kind_of(reader *self, const ssc_datum *values, const char *name, uint32_t group)
{
    uint32_t *known = ssc_map_at(&self->op_of_name, values[KEY_profiling_name]);
    if (*known == SSC_NONE) {
        ssc_op named = ssc_op_in_name(ssc_str_of(name));
        *known = 2 * named + ssc_has_even_sizes(named, name);
    }
    ssc_op op = *known / 2;
    op = values[KEY_is_p2p] == SSC_DATUM_TRUE && !ssc_op_is_one_way(op) ? SSC_OP_SEND_RECV : op;
    int64_t elements = *known % 2 ? ssc_max(count_elements(self, values[KEY_input_sizes]),
                                            count_elements(self, values[KEY_output_sizes]))
                                  : SSC_UNKNOWN;
    ssc_datum dtype = item(self, values[KEY_input_dtypes], 0);
    ssc_datums frames = ssc_datum_items(self->data, values[KEY_frames]);
    frames.count = frames.count < DEEPEST_STACK ? frames.count : DEEPEST_STACK;
    ssc_name stack =
        ssc_intern(&self->stack_keys, (ssc_str){frames.count ? (const char *)frames.at : "",
                                                frames.count * sizeof *frames.at});
    uint32_t index = SSC_INTERN_TUPLE(&self->kind_keys, group, values[KEY_profiling_name], op,
                                      elements, dtype, stack);
    if (index == self->record.kinds.count) {
        ssc_call_kind kind = {group, op, .dtype = share(self, ssc_datum_text(self->data, dtype)),
                              .elements = elements, .peer = SSC_UNKNOWN};
        name_kind(self, ssc_str_of(name), &kind);
        locate(self, frames, &kind);
        *SSC_PUSH(self->reading->arena, self->record.kinds) = kind;
    }
    return index;
}

static float delay_of(double ns)
{
    return ns >= 0 && ns < 0x1p62 ? (float)ns : NAN;
}

/* An entry stands for minus one less its index, and a frame for its index. */
static ssc_datum fold_entry(reader *self, const ssc_datum *values)
{
    const char *name = ssc_datum_text(self->data, values[KEY_profiling_name]);
    ssc_datum group_name = item(self, values[KEY_process_group], 0);
    if (!name || !ssc_datum_text(self->data, group_name) ||
        number_in(self, values[KEY_collective_seq_id]) < 0)
        return SSC_DATUM_FALSE;
    uint32_t group = group_named(self, group_name, item(self, values[KEY_process_group], 1));
    self->record.groups.at[group].local_id = number_in(self, values[KEY_pg_id]);
    ssc_call call = {.kind = kind_of(self, values, name, group)};
    bool is_message = ssc_op_is_point_to_point(self->record.kinds.at[call.kind].op);
    call.sequence = number_in(self, values[is_message ? KEY_p2p_seq_id : KEY_collective_seq_id]);
    call.state = values[KEY_state] == ssc_key(KEY_completed) ? SSC_CALL_DONE
                 : values[KEY_state] == ssc_key(KEY_started) ? SSC_CALL_STARTED
                 : values[KEY_retired] == SSC_DATUM_TRUE && !self->record.runs_ahead
                     ? SSC_CALL_RETIRED
                     : SSC_CALL_PENDING;
    int64_t issued_ns = ssc_datum_integer(values[KEY_time_created_ns]),
            seen_ns = ssc_datum_integer(values[KEY_time_discovered_completed_ns]);
    call.issued_ns = issued_ns > 0 ? issued_ns : SSC_UNKNOWN;
    call.latency_ns = issued_ns > 0 && seen_ns > 0 ? delay_of((double)(seen_ns - issued_ns)) : NAN;
    call.device_ns = delay_of(ssc_datum_real(self->data, values[KEY_duration_ms]) * SSC_MS);
    *SSC_PUSH(self->reading->scratch, self->entries) =
        (entry){call, number_in(self, values[KEY_record_id])};
    return ssc_integer_datum(-(int64_t)self->entries.count);
}

static ssc_datum fold(void *context, ssc_datums pairs)
{
    reader *self = context;
    ssc_datum values[KEY_COUNT];
    ssc_spread_pairs(pairs, values, KEY_COUNT);
    if (values[KEY_profiling_name])
        return fold_entry(self, values);
    return values[KEY_filename]
               ? ssc_integer_datum(ssc_intern_line(&self->frames, self->data, values[KEY_filename],
                                                   values[KEY_line], values[KEY_name]))
               : 0;
}

/* ---- The dump ---- */

/* The parts of a batch stay scheduled for ever; one more entry after them has their state. Returns
 * whether there were parts. */
static bool settle_batch(ssc_recorder *record, const ssc_call *whole)
{
    uint32_t group = record->kinds.at[whole->kind].group;
    ssc_call *end = record->calls.at + record->calls.count, *part = end;
    while (part > record->calls.at && part[-1].state == SSC_CALL_PENDING &&
           record->kinds.at[part[-1].kind].group == group && part[-1].sequence == end[-1].sequence)
        part--;
    for (ssc_call *each = part; each < end; each++)
        *each = (ssc_call){each->kind,      whole->state,      each->sequence,
                           each->issued_ns, whole->latency_ns, whole->device_ns};
    return part < end;
}

/* A dump of pending entries only lacks that entry once it has finished, but keeps the parts. So in
 * a group that sends in batches, messages without one are over. Streams finish out of turn, but not
 * by much. */
static void settle_unclosed_batches(reader *self, const bool *is_closed)
{
    enum { MOST_OUT_OF_TURN = 8 };
    ssc_recorder *record = &self->record;
    bool *is_batched = SSC_NEW(self->reading->scratch, bool, record->groups.count);
    for (int settles = 0; settles < 2; settles++) {
        SSC_EACH(call, record->calls) {
            const ssc_call_kind *kind = &record->kinds.at[call->kind];
            if (call->state != SSC_CALL_PENDING || !ssc_op_is_one_way(kind->op))
                continue;
            uint32_t index =
                ssc_map_get(&self->progress_of_id, record->groups.at[kind->group].local_id);
            const progress *counted = index != SSC_NONE ? &self->progresses.at[index] : NULL;
            bool is_part = is_closed[call - record->calls.at] ||
                           (call > record->calls.at && call[-1].sequence == call->sequence &&
                            record->kinds.at[call[-1].kind].group == kind->group);
            is_batched[kind->group] |=
                is_part ||
                (counted && call->sequence >= 0 && counted->completed >= call->sequence &&
                 (counted->completed == counted->enqueued ||
                  counted->completed - call->sequence > MOST_OUT_OF_TURN));
            if (settles && is_batched[kind->group] && !is_closed[call - record->calls.at])
                call->state = SSC_CALL_DONE;
        }
    }
}

static void take_entries(reader *self, ssc_datums listed)
{
    ssc_recorder *record = &self->record;
    record->calls.at = SSC_NEW(self->reading->arena, ssc_call, listed.count);
    record->is_whole = listed.count > 0;
    bool *is_closed = SSC_NEW(self->reading->scratch, bool, listed.count), has_finished = false;
    SSC_EACH(each, listed) {
        uint64_t index = ~(uint64_t)ssc_datum_integer(*each);
        const entry *own = index < self->entries.count ? &self->entries.at[index] : NULL;
        self->unusable_count += !own;
        record->is_whole &= own && own->record_id == each - listed.at;
        if (!own)
            continue;
        has_finished |= !ssc_is_unfinished(own->call.state);
        if (strcmp(record->kinds.at[own->call.kind].name, "coalesced") != 0 ||
            !settle_batch(record, &own->call)) {
            record->calls.at[record->calls.count++] = own->call;
            continue;
        }
        for (size_t i = record->calls.count;
             i-- > 0 && !is_closed[i] &&
             record->calls.at[i].sequence == SSC_LAST(record->calls).sequence;)
            is_closed[i] = true;
    }
    record->lacks_finished = !has_finished;
    if (!has_finished && record->runs_ahead)
        settle_unclosed_batches(self, is_closed);
}

static void take_groups(reader *self, ssc_datums configs, ssc_datums statuses)
{
    ssc_arena *arena = self->reading->arena;
    ssc_datum values[KEY_COUNT];
    for (size_t i = 0; i + 1 < configs.count; i += 2) {
        ssc_spread_pairs(ssc_datum_pairs(self->data, configs.at[i + 1]), values, KEY_COUNT);
        const char *ranks = ssc_datum_text(self->data, values[KEY_ranks]);
        if (!ranks || !ssc_datum_text(self->data, configs.at[i]))
            continue;
        ssc_members members =
            ssc_parse_members(self->reading->scratch, ssc_str_of(ranks), SSC_UNKNOWN);
        if (!members.known || ssc_member_at(&members, members.size - 1) >= SSC_MOST_CALLERS)
            continue;
        if (members.listed.count)
            members.listed.at = memcpy(SSC_NEW(arena, ssc_member, members.size), members.listed.at,
                                       members.size * sizeof(ssc_member));
        uint32_t group = group_named(self, configs.at[i], values[KEY_desc]);
        self->record.groups.at[group].info.members = members;
    }
    for (size_t i = 0; i + 1 < statuses.count; i += 2) {
        ssc_spread_pairs(ssc_datum_pairs(self->data, statuses.at[i + 1]), values, KEY_COUNT);
        ssc_call_counter counter = {number_in(self, statuses.at[i]),
                                    number_in(self, values[KEY_last_enqueued_collective])};
        if (counter.local_id == SSC_UNKNOWN || counter.enqueued == SSC_UNKNOWN)
            continue;
        *SSC_PUSH(arena, self->record.counters) = counter;
        *ssc_map_at(&self->progress_of_id, counter.local_id) = (uint32_t)self->progresses.count;
        *SSC_PUSH(self->reading->scratch, self->progresses) = (progress){
            counter.enqueued, ssc_max(-1, number_in(self, values[KEY_last_completed_collective]))};
    }
}

static ssc_status read_dump(ssc_reading *reading, ssc_error *error)
{
    ssc_arena *scratch = reading->scratch;
    reader self = {
        reading,
        .record = {reading->notes->source, .logged_rank = SSC_UNKNOWN, .highest_rank = SSC_UNKNOWN},
        .frames.keys.arena = scratch,
        .kind_keys.arena = scratch,
        .stack_keys.arena = scratch,
        .group_of_name.arena = scratch,
        .op_of_name.arena = scratch,
        .progress_of_id.arena = scratch};
    self.data = ssc_data_new(scratch, keys, KEY_COUNT, fold, &self);
    ssc_datum root, values[KEY_COUNT];
    SSC_TRY((ssc_is_pickle(ssc_source_head(reading->source))
                 ? ssc_read_pickle
                 : ssc_read_json_data)(self.data, reading->path, reading->source, &root, error));
    ssc_spread_pairs(ssc_datum_pairs(self.data, root), values, KEY_COUNT);
    take_groups(&self, ssc_datum_pairs(self.data, values[KEY_pg_config]),
                ssc_datum_pairs(self.data, values[KEY_pg_status]));
    take_entries(&self, ssc_datum_items(self.data, values[KEY_entries]));
    if (self.record.calls.count == 0 && (self.unusable_count || !values[KEY_pg_config]))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: no entry has a process_group and a collective_seq_id, as "
                        "Flight Recorder's have since PyTorch 2.4",
                        reading->path);
    ssc_warn(reading->notes, "call_dropped", self.unusable_count,
             "entries without a process_group or a collective_seq_id were left out");
    *SSC_PUSH(reading->arena, reading->facts.recorders) = self.record;
    return SSC_OK;
}

static int sniff_dump(const char *path, ssc_str head)
{
    (void)path;
    if (ssc_is_pickle(head))
        return ssc_str_find(head, "pg_config") || ssc_str_find(head, "profiling_name") ? 100 : 0;
    if (!ssc_str_starts(ssc_str_trim(ssc_str_without_bom(head)), "{") ||
        ssc_str_find(head, "\"ph\""))
        return 0;
    /* Traces have a pg_config too, but none of these. */
    static const char *const signs[] = {"\"comm_lib_version\"", "\"profiling_name\"",
                                        "\"pg_status\""};
    for (size_t i = 0; i < SSC_COUNT(signs); i++)
        if (ssc_str_find(head, signs[i]))
            return 100;
    return 0;
}

const ssc_reader ssc_flight_reader = {sniff_dump, read_dump};
