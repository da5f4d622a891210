/* Matches records against the known shapes. This is where reading a trace spends its time.
 *
 * As in the parser, functions take a position and return the one after what they matched, or
 * NO_MATCH, and the zeros after the window's text fail every test. */
#include "io/json/shape.h"

#include "io/json/pattern.h"

enum {
    NO_MATCH = 0,
    LONGEST_SAMPLE_BYTES = 16 << 10,
    /* Shapes are learnt afresh after this many records. Writers move on to other kinds, and a
     * counter that once gained a digit keeps its new width for long. */
    RECORDS_PER_ROUND = 1 << 15,
    /* Text that keeps missing is left to the parser for the rest of the round. */
    FREE_MISSES = 256,
    HITS_PER_MISS = 4,
    /* The text may lie in the cache of the core that inflated it. So it is fetched, scanned and
     * matched in one pass, each a little behind the other. */
    SCAN_STEP_BYTES = 2048,
    PREFETCH_BYTES = 3 * SCAN_STEP_BYTES,
    DEEPEST_PLAIN_ARRAY = 8,
};

typedef struct {
    ssc_pattern pattern;
    uint8_t followers[SSC_MOST_SHAPES]; /* all shapes, the latest to follow this one first */
} shape;

struct ssc_shapes {
    ssc_json *json;
    int kept_depth;
    const char *const *tag_keys;
    uint32_t hits, misses; /* in this round */
    uint32_t count, latest;
    const char *hole_ends[1 + SSC_MOST_SHAPE_NODES]; /* of the latest match, after its start */
    shape at[SSC_MOST_SHAPES];
};

ssc_shapes *ssc_shapes_new(ssc_json *json, int kept_depth, const char *const *tag_keys)
{
    ssc_shapes *shapes = SSC_NEW(json->arena, ssc_shapes, 1);
    shapes->json = json;
    shapes->kept_depth = kept_depth;
    shapes->tag_keys = tag_keys;
    return shapes;
}

const ssc_json_node *ssc_shape_record(const ssc_shapes *shapes, uint32_t number)
{
    return shapes->at[number].pattern.nodes.at;
}

static bool is_paying_off(const ssc_shapes *shapes)
{
    return shapes->misses < FREE_MISSES + shapes->hits / HITS_PER_MISS;
}

/* ---- Matching ---- */

static inline ssc_byte_block misfits(const ssc_stretch *stretch, const char *text, size_t half)
{
    return ssc_block_add(ssc_block_at(text + half * SSC_BLOCK_BYTES), stretch->bias[half]) >
           stretch->limit[half];
}

/* `at` is after the opening quote. Returns the closing one, if nothing between needs a look. */
static inline size_t skip_plain_string(ssc_json *json, const char *text, size_t at)
{
    if (SSC_UNLIKELY(at + SCAN_STEP_BYTES > json->scanned_bytes))
        ssc_json_scan(json, at + 2 * (size_t)SCAN_STEP_BYTES);
    size_t end = ssc_next_bit(json->stops.at, at);
    return SSC_LIKELY(text[end] == '"') ? end : NO_MATCH;
}

/* Passes over lists of whole numbers, plain strings and such lists, as tensors' shapes are. */
static size_t skip_plain_array(ssc_json *json, const char *text, size_t at)
{
    for (int depth = 0;; at += 1 + (text[at + 1] == ' ')) {
        for (; text[at] == '['; at++)
            depth++;
        if (depth == 0 || depth > DEEPEST_PLAIN_ARRAY)
            return NO_MATCH;
        if (ssc_is_digit(text[at])) {
            at = ssc_skip_digits(text, at);
        } else if (text[at] == '"') {
            if ((at = skip_plain_string(json, text, at + 1)) == NO_MATCH)
                return NO_MATCH;
            at++;
        } else if (text[at] != ']' || text[at - 1] != '[') {
            return NO_MATCH;
        }
        while (text[at] == ']') {
            at++;
            if (--depth == 0)
                return at;
        }
        if (text[at] != ',')
            return NO_MATCH;
    }
}

/* Asks the parser about an escape, an exponent and the like. */
__attribute__((noinline)) static size_t parse_hole(const ssc_shapes *shapes,
                                                   const ssc_stretch *stretch, size_t at)
{
    ssc_json *json = shapes->json;
    size_t quote_bytes = stretch->hole_type == SSC_JSON_STRING;
    json->kept_depth = shapes->kept_depth;
    json->closer = NULL;
    size_t end = ssc_json_parse_at(json, at - quote_bytes, stretch->hole_depth);
    const ssc_json_node *node = json->nodes.at;
    bool fits = end && !json->repairs && node->node_count == 1 &&
                node->type == stretch->hole_type && node->escaped == stretch->hole_is_escaped;
    return fits ? end - quote_bytes : NO_MATCH;
}

/* The stretch that follows a hole checks that the value ends there. */
static inline size_t skip_hole(const ssc_shapes *shapes, const ssc_stretch *stretch,
                               const char *text, size_t at)
{
    if (stretch->hole_type == SSC_JSON_NUMBER) {
        size_t end = ssc_skip_decimal(text, at);
        if (SSC_LIKELY(end > at && (text[end] | 0x20) != 'e'))
            return end;
    } else if (stretch->hole_type == SSC_JSON_STRING && !stretch->hole_is_escaped) {
        size_t end = skip_plain_string(shapes->json, text, at);
        if (SSC_LIKELY(end != NO_MATCH))
            return end;
    } else if (stretch->hole_type == SSC_JSON_ARRAY && stretch->hole_depth >= shapes->kept_depth) {
        size_t end = skip_plain_array(shapes->json, text, at);
        if (SSC_LIKELY(end != NO_MATCH))
            return end;
    }
    return parse_hole(shapes, stretch, at);
}

static inline size_t match(ssc_shapes *shapes, const ssc_pattern *pattern, const char *text,
                           size_t at)
{
    const char **hole_end = shapes->hole_ends;
    *hole_end++ = text + at;
    const ssc_stretch *stretch = pattern->stretches.at, *end = stretch + pattern->stretches.count;
    do {
        __builtin_prefetch(text + at + PREFETCH_BYTES);
        if (ssc_any_match(misfits(stretch, text + at, 0) | misfits(stretch, text + at, 1)))
            return NO_MATCH;
        at += stretch->width_bytes;
        if (stretch->has_hole) {
            if ((at = skip_hole(shapes, stretch, text, at)) == NO_MATCH)
                return NO_MATCH;
            *hole_end++ = text + at;
        }
    } while (++stretch < end);
    return at;
}

static void move_to_front(uint8_t *order, size_t place)
{
    uint8_t carried = order[place];
    for (size_t i = 0; i <= place; i++) {
        uint8_t displaced = order[i];
        order[i] = carried;
        carried = displaced;
    }
}

uint32_t ssc_shapes_match(ssc_shapes *shapes)
{
    ssc_json *json = shapes->json;
    if (!is_paying_off(shapes) || shapes->hits + shapes->misses >= RECORDS_PER_ROUND)
        return SSC_NONE;
    /* A record that the window cuts would go to the parser, which has all the next one scanned. */
    if (json->window.count - json->at < SCAN_STEP_BYTES)
        ssc_json_ahead(json, SCAN_STEP_BYTES);
    uint8_t *candidates = shapes->at[shapes->latest].followers;
    for (size_t i = 0; i < shapes->count; i++) {
        uint8_t number = candidates[i];
        size_t end = match(shapes, &shapes->at[number].pattern, json->window.at, json->at);
        if (end == NO_MATCH)
            continue;
        if (i > 0)
            move_to_front(candidates, i);
        json->at = end;
        shapes->hits++;
        return shapes->latest = number;
    }
    return SSC_NONE;
}

void ssc_shapes_fill(ssc_shapes *shapes)
{
    const ssc_pattern *pattern = &shapes->at[shapes->latest].pattern;
    const ssc_placement *placement = pattern->placements.at;
    for (size_t left = pattern->placements.count; left > 0; left--, placement++) {
        const char *start = shapes->hole_ends[placement->start.holes] + placement->start.offset;
        const char *end = shapes->hole_ends[placement->end.holes] + placement->end.offset;
        placement->node->text = (ssc_str){start, (size_t)(end - start)};
    }
}

/* ---- Learning ---- */

/* The record with the comma and the space after it; nothing unless another record follows. */
static ssc_str with_separator(const ssc_json *json, const ssc_json_node *record)
{
    const char *text = json->window.at;
    size_t comma = ssc_next_bit(json->ink.at, json->at);
    if (text[comma] != ',')
        return (ssc_str){0};
    const char *next = text + ssc_next_bit(json->ink.at, comma + 1);
    return (ssc_str){record->text.at, *next == '{' ? (size_t)(next - record->text.at) : 0};
}

static uint32_t add_shape(ssc_shapes *shapes, const ssc_json_node *record, ssc_str text)
{
    shape *added = &shapes->at[shapes->count];
    added->pattern.sample.arena = shapes->json->arena;
    ssc_pattern_start(&added->pattern, record, text, shapes->tag_keys);
    for (size_t i = 0; i < SSC_MOST_SHAPES; i++)
        added->followers[i] = (uint8_t)i;
    return shapes->latest = shapes->count++;
}

uint32_t ssc_shapes_learn(ssc_shapes *shapes, const ssc_json_node *record)
{
    if (shapes->hits + ++shapes->misses > RECORDS_PER_ROUND)
        shapes->hits = shapes->misses = shapes->count = 0;
    if (!is_paying_off(shapes) || shapes->json->repairs || record->node_count == 1 ||
        record->node_count > SSC_MOST_SHAPE_NODES)
        return SSC_NONE;
    ssc_str text = with_separator(shapes->json, record);
    if (text.size == 0 || text.size > LONGEST_SAMPLE_BYTES)
        return SSC_NONE;
    for (uint32_t i = 0; i < shapes->count; i++) {
        if (ssc_pattern_admit(&shapes->at[i].pattern, record, text)) {
            shapes->latest = i;
            return SSC_NONE;
        }
    }
    return shapes->count < SSC_MOST_SHAPES ? add_shape(shapes, record, text) : SSC_NONE;
}
