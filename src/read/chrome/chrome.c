#include "read/chrome/chrome.h"

#include "io/json/shape.h"
#include "io/text/lines.h"
#include "read/chrome/repair.h"

#include <inttypes.h>
#include <xxhash.h>

enum { EVENT_DEPTH = 2, VALUE_DEPTH = 16 };

typedef enum { AT_KEY, AT_EVENT, AFTER_DOCUMENT, FINISHED } place;

/* Records of one shape have their fields in the same nodes, so those are looked for only once. */
typedef struct {
    ssc_chrome_event event;
    const ssc_json_node *record;
} shaped_event;

typedef struct {
    ssc_chrome *chrome;
    ssc_json *json;
    ssc_notes *notes;
    ssc_shapes *shapes;
    shaped_event *event_of_shape;
    ssc_chrome_pairs pairs;
    size_t span_count;
    bool is_bare_array, is_trace;
    bool ended_early;
    bool end_is_doubtful;   /* the events' bracket came after a comma, where an event was due */
    uint64_t damage_offset; /* of the first damage; UINT64_MAX if there is none */
    const char *excess;     /* the first limit that was passed, with its place; or NULL */
    const char *path;
    ssc_text place; /* what say_place() last said */
    size_t line_lookups;
} walker;

char ssc_json_opener(ssc_str head)
{
    head = ssc_str_without_bom(head);
    for (size_t i = 0; i < head.size; i++)
        if (!ssc_is_space(head.at[i]))
            return head.at[i];
    return 0;
}

int64_t ssc_chrome_hashed_id(const ssc_json_node *id)
{
    ssc_str text = ssc_json_raw(id);
    return -1 - (int64_t)(XXH3_64bits(text.at, text.size) >> 2);
}

/* ---- One event ---- */

static ssc_chrome_event fields_of(const ssc_json_node *record)
{
    ssc_chrome_event event = {0};
    SSC_JSON_EACH(field, record) {
        ssc_str key = field->key;
        if (ssc_str_is(key, "ph") && field->text.size == 1)
            event.phase = field->text.at[0];
        else if (ssc_str_is(key, "ts"))
            event.ts = field;
        else if (ssc_str_is(key, "id"))
            event.id = field;
        else if (ssc_str_is(key, "cat"))
            event.category = field;
        else if (ssc_str_is(key, "pid"))
            event.pid = field;
        else if (ssc_str_is(key, "tid"))
            event.tid = field;
        else if (ssc_str_is(key, "dur"))
            event.dur = field;
        else if (ssc_str_is(key, "name"))
            event.name = field;
        else if (ssc_str_is(key, "args"))
            event.args = field;
    }
    return event;
}

static void ask_dialect(ssc_chrome *chrome, ssc_chrome_event *event)
{
    if (event->phase == 'X' && chrome->kind_of)
        event->kind = chrome->kind_of(chrome, ssc_json_raw(event->category));
    for (size_t i = 0; event->args && i < SSC_MOST_ARG_KEYS && chrome->arg_keys[i]; i++)
        event->arg[i] = ssc_json_get(event->args, chrome->arg_keys[i]);
}

static ssc_chrome_event event_of(const walker *walk, const ssc_json_node *record)
{
    ssc_chrome_event event = fields_of(record);
    ask_dialect(walk->chrome, &event);
    return event;
}

static void report_unpaired(walker *walk, int64_t count)
{
    ssc_warn(walk->notes, "event_unpaired", count, "B or E events without a partner were left out");
}

static bool is_wanted(const ssc_chrome *chrome, const ssc_chrome_event *event)
{
    return event->phase == 'X' || event->phase == 'i' || !chrome->wants_spans_only;
}

static void hand_over(walker *walk, const ssc_chrome_event *event)
{
    walk->is_trace = true;
    walk->span_count += event->phase == 'X';
    walk->chrome->event_count++;
    if (is_wanted(walk->chrome, event))
        walk->chrome->on_event(walk->chrome, event);
}

/* Hands over the X that an E and its B make. */
static void complete_pair(walker *walk, const ssc_chrome_event *end)
{
    const ssc_json_node *record = ssc_pairs_end(&walk->pairs, end);
    if (!record) {
        report_unpaired(walk, 1);
        return;
    }
    ssc_chrome_event pair = fields_of(record);
    pair.phase = 'X';
    pair.args = pair.args ? pair.args : end->args;
    ask_dialect(walk->chrome, &pair);
    pair.start_ns = ssc_json_us_as_ns(pair.ts);
    int64_t end_ns = ssc_json_us_as_ns(end->ts);
    pair.duration_ns = pair.start_ns != SSC_UNKNOWN && end_ns != SSC_UNKNOWN
                           ? ssc_add_capped(end_ns, -pair.start_ns)
                           : SSC_UNKNOWN;
    hand_over(walk, &pair);
}

static bool is_edge(const ssc_chrome_event *event)
{
    return event->phase == 'B' || event->phase == 'E';
}

static void deliver(walker *walk, ssc_chrome_event *event, const ssc_json_node *record)
{
    if (event->phase == 'X') {
        event->start_ns = ssc_json_us_as_ns(event->ts);
        event->duration_ns = ssc_json_us_as_ns(event->dur);
        hand_over(walk, event);
    } else if (event->phase == 0) {
        ssc_warn(walk->notes, "event_without_phase", event->ts != NULL,
                 "events without a phase were left out");
    } else if (!is_edge(event) || walk->chrome->is_one_of_a_series) {
        walk->span_count += is_edge(event);
        hand_over(walk, event);
    } else if (event->phase == 'B') {
        ssc_pairs_begin(&walk->pairs, event, record);
    } else {
        complete_pair(walk, event);
    }
}

/* The fast path. Returns whether there was an event of a known shape. */
static bool read_known_shapes(walker *walk)
{
    ssc_chrome *chrome = walk->chrome;
    size_t earlier_count = chrome->matched_count;
    for (uint32_t number; (number = ssc_shapes_match(walk->shapes)) != SSC_NONE;) {
        shaped_event *known = &walk->event_of_shape[number];
        if (is_wanted(chrome, &known->event) || is_edge(&known->event))
            ssc_shapes_fill(walk->shapes);
        deliver(walk, &known->event, known->record);
        chrome->matched_count++;
    }
    return chrome->matched_count > earlier_count;
}

static void learn_shape(walker *walk, const ssc_json_node *record)
{
    uint32_t number = ssc_shapes_learn(walk->shapes, record);
    if (number == SSC_NONE)
        return;
    const ssc_json_node *nodes = ssc_shape_record(walk->shapes, number);
    walk->event_of_shape[number] = (shaped_event){event_of(walk, nodes), nodes};
}

/* ---- The document ---- */

static void note_damage(walker *walk, uint64_t offset)
{
    if (offset < walk->damage_offset)
        walk->damage_offset = offset;
}

/* "byte 81", or for the small files of a series, which people open, "line 3, byte 81". Only the
 * first message of a kind is kept, so only the first few places are worth a second reading. */
static const char *say_place(walker *walk, uint64_t offset)
{
    enum { MOST_LOOKUPS = 4 };
    ssc_arena *scratch = walk->json->arena;
    int64_t line = walk->chrome->is_one_of_a_series && walk->line_lookups++ < MOST_LOOKUPS
                       ? ssc_line_at(scratch, walk->path, offset)
                       : SSC_UNKNOWN;
    walk->place.count = 0;
    if (line != SSC_UNKNOWN)
        ssc_text_printf(&walk->place, "line %" PRId64 ", ", line);
    ssc_text_printf(&walk->place, "byte %" PRIu64, offset);
    return ssc_text_string(&walk->place);
}

static place end_early(walker *walk, uint64_t offset, bool among_events)
{
    note_damage(walk, offset);
    walk->ended_early = true;
    walk->chrome->is_cut = among_events;
    ssc_warn(walk->notes, "file_truncated", 1,
             "the file is truncated at %s; all complete events before that were used",
             say_place(walk, ssc_json_offset(walk->json)));
    return FINISHED;
}

static place resume(walker *walk, bool among_events)
{
    static const place places[] = {[SSC_RESUME_AT_EVENT] = AT_EVENT,
                                   [SSC_RESUME_AT_KEY] = AT_KEY,
                                   [SSC_RESUME_NOWHERE] = FINISHED};
    return places[ssc_chrome_resume(walk->json, walk->chrome->keys, among_events)];
}

static place skip_damaged_event(walker *walk, uint64_t offset, bool hit_end)
{
    ssc_json_advance(walk->json, 1);
    place next = resume(walk, true);
    if (next == FINISHED && hit_end)
        return end_early(walk, offset, true);
    note_damage(walk, offset);
    ssc_warn(walk->notes, "event_dropped", 1,
             "events that could not be repaired were dropped (first at %s); did several processes "
             "write to one file?",
             say_place(walk, offset));
    /* Damage that runs to the end, such as the zeros that a crash leaves, is as good as a cut. */
    walk->chrome->is_cut = next == FINISHED && ssc_json_offset(walk->json) - offset > 1024;
    return next;
}

/* After a value that was past a limit. One that is too large may go on for gigabytes, so no end to
 * it is looked for. */
static place skip_excess(walker *walk, uint64_t offset, bool among_events)
{
    ssc_json *json = walk->json;
    note_damage(walk, offset);
    bool is_last = json->excess == SSC_JSON_TOO_LARGE;
    if (!walk->excess || is_last)
        walk->excess =
            ssc_format(json->arena, "%s: %s", say_place(walk, offset), ssc_json_say_excess(json));
    if (is_last) {
        walk->chrome->is_cut = among_events;
        ssc_warn(walk->notes, "file_damaged", 1, "%s; all complete events before that were used",
                 walk->excess);
        return FINISHED;
    }
    ssc_warn(walk->notes, "limit_passed", 1, "%s; that event or value was dropped", walk->excess);
    ssc_json_advance(json, ssc_json_offset(json) == offset);
    return resume(walk, among_events);
}

/* What is no object cannot be an event, but may be past a limit. */
static place skip_stray_text(walker *walk, uint64_t offset)
{
    ssc_json *json = walk->json;
    if (ssc_json_peek(json) == '[') {
        ssc_json_ahead(json, SSC_JSON_DEEPEST + 1);
        json->excess = SSC_JSON_WITHIN_LIMITS;
        json->closer = NULL;
        if (!ssc_json_parse_at(json, json->at, 0) && json->excess)
            return skip_excess(walk, offset, true);
    }
    return skip_damaged_event(walk, offset, false);
}

static place after_events(walker *walk)
{
    if (walk->is_bare_array || ssc_json_accept(walk->json, '}'))
        return AFTER_DOCUMENT;
    ssc_json_accept(walk->json, ',');
    return AT_KEY;
}

static place read_events(walker *walk)
{
    ssc_json *json = walk->json;
    for (bool after_comma = false;; after_comma = ssc_json_accept(json, ',')) {
        ssc_json_peek(json);
        after_comma |= read_known_shapes(walk);
        int next = ssc_json_peek(json);
        uint64_t offset = ssc_json_offset(json);
        if (next == ']') {
            ssc_json_advance(json, 1);
            ssc_chrome_report_repairs(walk->notes, (unsigned)after_comma << SSC_JSON_TRAILING_COMMA,
                                      offset);
            walk->end_is_doubtful = after_comma;
            return after_events(walk);
        }
        /* The format lets a bare array go unclosed. */
        if (next == SSC_JSON_END)
            return walk->is_bare_array ? FINISHED : end_early(walk, offset, true);
        if (next != '{')
            return skip_stray_text(walk, offset);

        const ssc_json_node *record = ssc_json_parse(json, EVENT_DEPTH, NULL);
        if (!record && json->excess)
            return skip_excess(walk, offset, true);
        bool hit_end = !record && ssc_json_hit_end(json);
        if (!record && !(record = ssc_json_parse(json, EVENT_DEPTH, ssc_chrome_close_string)))
            return skip_damaged_event(walk, offset, hit_end);
        if (json->repairs)
            ssc_chrome_report_repairs(walk->notes, json->repairs, offset);
        if (!walk->chrome->takes_plain_path)
            learn_shape(walk, record);
        ssc_chrome_event event = event_of(walk, record);
        deliver(walk, &event, record);
    }
}

static const char *wanted_key(const ssc_chrome *chrome, ssc_str key)
{
    for (const char *const *wanted = chrome->keys; wanted && *wanted; wanted++)
        if (ssc_str_is(key, *wanted))
            return *wanted;
    return NULL;
}

static bool read_value(walker *walk, const char *wanted)
{
    if (!wanted)
        return ssc_json_skip(walk->json);
    const ssc_json_node *value = ssc_json_parse(walk->json, VALUE_DEPTH, NULL);
    /* A number that the end of the file touches may have lost digits. */
    if (!value || (value->type == SSC_JSON_NUMBER && walk->json->at == walk->json->window.count))
        return false;
    walk->chrome->on_value(walk->chrome, wanted, value);
    return true;
}

static place read_member(walker *walk)
{
    ssc_json *json = walk->json;
    if (ssc_json_accept(json, '}'))
        return AFTER_DOCUMENT;
    uint64_t offset = ssc_json_offset(json);
    json->excess = SSC_JSON_WITHIN_LIMITS;
    ssc_str key;
    if (ssc_json_key(json, &key)) {
        const char *wanted = wanted_key(walk->chrome, key);
        bool is_events = ssc_str_is(key, "traceEvents");
        walk->is_trace |=
            is_events || ssc_str_is(key, "schemaVersion") || ssc_str_is(key, "deviceProperties");
        if (is_events && ssc_json_accept(json, '['))
            return AT_EVENT;
        if (read_value(walk, wanted) &&
            (ssc_json_accept(json, ',') || ssc_json_peek(json) == '}')) {
            ssc_chrome_report_repairs(walk->notes, json->repairs, offset);
            return AT_KEY;
        }
    }
    if (json->excess)
        return skip_excess(walk, offset, false);
    bool hit_end = ssc_json_hit_end(json) || ssc_json_peek(json) == SSC_JSON_END;
    if (ssc_json_offset(json) == offset && ssc_json_peek(json) != SSC_JSON_END &&
        ssc_json_peek(json) != '{')
        ssc_json_advance(json, 1);
    place next = resume(walk, false);
    if (next == FINISHED && hit_end)
        return end_early(walk, offset, false);
    note_damage(walk, offset);
    ssc_warn(walk->notes, "value_dropped", 1,
             "broken text outside the events was skipped (first at byte %" PRIu64 ")", offset);
    return next;
}

static place read_tail(walker *walk)
{
    if (ssc_json_peek(walk->json) == SSC_JSON_END)
        return FINISHED;
    /* The brackets were those of an event that lost its beginning. */
    if (walk->end_is_doubtful)
        return skip_damaged_event(walk, ssc_json_offset(walk->json), false);
    ssc_warn(walk->notes, "text_after_document", 1,
             "text after the end of the trace, from byte %" PRIu64
             ", was ignored; did several processes write to one file?",
             ssc_json_offset(walk->json));
    return FINISHED;
}

static ssc_status explain_no_spans(walker *walk, const ssc_reading *reading, ssc_error *error)
{
    if (walk->excess)
        return ssc_fail(error, SSC_EINPUT, "%s: %s", reading->path, walk->excess);
    const char *damage = ssc_source_damage(reading->source);
    bool is_whole = walk->damage_offset == UINT64_MAX;
    uint64_t offset =
        is_whole || walk->ended_early ? ssc_json_offset(walk->json) : walk->damage_offset;
    return ssc_fail(error, SSC_EINPUT, "%s: %s: %s", reading->path, say_place(walk, offset),
                    damage              ? damage
                    : walk->ended_early ? "the file is truncated before its first complete event"
                    : is_whole          ? "nothing to analyse: the trace has no timed events"
                                        : "the text is damaged, and no whole event follows");
}

ssc_status ssc_chrome_read(ssc_chrome *chrome, ssc_reading *reading, ssc_error *error)
{
    static const char *const tag_keys[] = {"ph", "cat", NULL};
    ssc_json *json = chrome->json = ssc_json_open(reading->scratch, reading->source);
    json->record_start = "\"ph\"";
    json->outer_key = "traceEvents";
    walker walk = {.chrome = chrome,
                   .json = json,
                   .notes = reading->notes,
                   .shapes = ssc_shapes_new(json, EVENT_DEPTH, tag_keys),
                   .event_of_shape = SSC_NEW(reading->scratch, shaped_event, SSC_MOST_SHAPES),
                   .pairs = {.threads = {.arena = reading->scratch}},
                   .is_bare_array = ssc_json_accept(json, '['),
                   .damage_offset = UINT64_MAX,
                   .path = reading->path,
                   .place = {.arena = reading->scratch}};
    if (!walk.is_bare_array)
        ssc_json_accept(json, '{');
    for (place next = walk.is_bare_array ? AT_EVENT : AT_KEY; next != FINISHED;)
        next = next == AT_EVENT ? read_events(&walk)
               : next == AT_KEY ? read_member(&walk)
                                : read_tail(&walk);
    report_unpaired(&walk, walk.pairs.open_count);

    /* A rank whose file fails before it shows what it is must not vanish without a word. */
    reading->passed_over =
        !walk.is_trace && !((walk.ended_early || walk.excess) && ssc_is_meant_as_profile(reading));
    bool may_be_empty = chrome->is_one_of_a_series && walk.damage_offset == UINT64_MAX;
    if (!reading->passed_over && walk.span_count == 0 && !may_be_empty)
        return explain_no_spans(&walk, reading, error);
    const char *damage = ssc_source_damage(reading->source);
    if (damage)
        ssc_warn(reading->notes, "compression_damaged", 1,
                 "%s; the %" PRIu64 " bytes that it gave were used", damage, ssc_json_offset(json));
    chrome->is_cut |= damage && walk.is_bare_array;
    return SSC_OK;
}
