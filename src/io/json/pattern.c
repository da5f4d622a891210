/* Learns what varies between records of one shape, and compiles the rest to a pattern. */
#include "io/json/pattern.h"

/* A longer value is likely to change, and is quicker to skip than to compare. */
enum { LONGEST_FIXED_VALUE_BYTES = 32 };

static ssc_str between(const char *start, const char *end)
{
    return (ssc_str){start, (size_t)(end - start)};
}

static const char *end_of(ssc_str text)
{
    return text.at + text.size;
}

static bool has_digit(ssc_str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (ssc_is_digit(text.at[i]))
            return true;
    return false;
}

/* ---- Compiling ---- */

typedef struct {
    ssc_pattern *pattern;
    const char *at; /* in the sample; all before it is compiled */
    ssc_place place;
} compiler;

static ssc_stretch *add_stretch(ssc_pattern *pattern)
{
    ssc_stretch *stretch = SSC_PUSH(pattern->sample.arena, pattern->stretches);
    *stretch = (ssc_stretch){0};
    memset(stretch->limit, INT8_MAX, sizeof stretch->limit);
    return stretch;
}

static void expect_up_to(compiler *state, const char *end, bool digits_vary)
{
    state->place.offset += (uint16_t)(end - state->at);
    for (ssc_stretch *stretch = &SSC_LAST(state->pattern->stretches); state->at < end;
         state->at++) {
        if (stretch->width_bytes == SSC_STRETCH_BYTES)
            stretch = add_stretch(state->pattern);
        bool any_digit = digits_vary && ssc_is_digit(*state->at);
        int8_t *bias = (int8_t *)stretch->bias, *limit = (int8_t *)stretch->limit;
        bias[stretch->width_bytes] = (int8_t)(INT8_MIN - (any_digit ? '0' : *state->at));
        limit[stretch->width_bytes++] = any_digit ? INT8_MIN + 9 : INT8_MIN;
    }
}

static void add_hole(compiler *state, size_t index)
{
    ssc_pattern *pattern = state->pattern;
    ssc_stretch *stretch = &SSC_LAST(pattern->stretches);
    stretch->has_hole = true;
    stretch->hole_type = pattern->nodes.at[index].type;
    stretch->hole_is_escaped = pattern->nodes.at[index].escaped;
    stretch->hole_depth = pattern->traits.at[index].depth;
    add_stretch(pattern);
    state->at = end_of(pattern->sample_texts.at[index]);
    state->place = (ssc_place){state->place.holes + 1, 0};
}

static void compile_node(compiler *state, size_t index)
{
    ssc_pattern *pattern = state->pattern;
    ssc_json_node *node = &pattern->nodes.at[index];
    ssc_str text = pattern->sample_texts.at[index];
    ssc_variety variety = pattern->traits.at[index].variety;
    expect_up_to(state, text.at, false);
    ssc_place start = state->place;
    SSC_JSON_EACH(member, node)
        compile_node(state, (size_t)(member - pattern->nodes.at));
    if (variety == SSC_VARIES_FREELY)
        add_hole(state, index);
    else
        expect_up_to(state, end_of(text), variety == SSC_VARIES_IN_DIGITS);

    bool is_constant =
        variety == SSC_VARIES_NOT || (variety == SSC_VARIES_IN_DIGITS && !has_digit(text));
    if (!is_constant)
        *SSC_PUSH(pattern->sample.arena, pattern->placements) =
            (ssc_placement){node, start, state->place};
}

static void compile(ssc_pattern *pattern)
{
    pattern->stretches.count = pattern->placements.count = 0;
    add_stretch(pattern);
    compiler state = {.pattern = pattern, .at = pattern->sample.at};
    compile_node(&state, 0);
    expect_up_to(&state, pattern->sample.at + pattern->sample.count, false);
}

/* ---- The first record ---- */

static ssc_variety first_variety(const ssc_json_node *node, const char *const *tag_keys)
{
    for (; *tag_keys; tag_keys++)
        if (ssc_str_is(node->key, *tag_keys))
            return SSC_VARIES_NOT;
    if (node->node_count > 1)
        return SSC_VARIES_WITHIN;
    return node->text.size > LONGEST_FIXED_VALUE_BYTES ? SSC_VARIES_FREELY : SSC_VARIES_IN_DIGITS;
}

/* `text` is what the sample is a copy of. */
static void add_node(ssc_pattern *pattern, const ssc_json_node *node, ssc_str text,
                     const char *const *tag_keys, uint8_t depth, bool is_in_tag)
{
    ssc_arena *arena = pattern->sample.arena;
    ssc_json_node copy = *node;
    copy.key.at = pattern->sample.at + (node->key.size ? node->key.at - text.at : 0);
    copy.text.at = pattern->sample.at + (node->text.at - text.at);
    *SSC_PUSH(arena, pattern->nodes) = copy;
    *SSC_PUSH(arena, pattern->sample_texts) = copy.text;
    ssc_variety variety = is_in_tag ? SSC_VARIES_NOT : first_variety(node, tag_keys);
    *SSC_PUSH(arena, pattern->traits) = (ssc_node_trait){variety, depth};
    SSC_JSON_EACH(member, node)
        add_node(pattern, member, text, tag_keys, depth + 1, variety == SSC_VARIES_NOT);
}

void ssc_pattern_start(ssc_pattern *pattern, const ssc_json_node *record, ssc_str text,
                       const char *const *tag_keys)
{
    pattern->sample.count = 0;
    pattern->nodes.count = pattern->sample_texts.count = pattern->traits.count = 0;
    ssc_json_copy_padded(&pattern->sample, text);
    add_node(pattern, record, text, tag_keys, 0, false);
    compile(pattern);
}

/* ---- Later records ---- */

static bool is_value(ssc_node_trait trait)
{
    return trait.variety == SSC_VARIES_IN_DIGITS || trait.variety == SSC_VARIES_FREELY;
}

static bool differs_only_in_values(const ssc_pattern *pattern, const ssc_json_node *record,
                                   ssc_str text)
{
    const char *ours = pattern->sample.at, *theirs = text.at;
    for (size_t i = 0; i < pattern->nodes.count; i++) {
        const ssc_json_node *known = &pattern->nodes.at[i];
        if (known->node_count != record[i].node_count || known->type != record[i].type ||
            known->escaped != record[i].escaped)
            return false;
        if (!is_value(pattern->traits.at[i]))
            continue;
        ssc_str value = pattern->sample_texts.at[i];
        if (!ssc_str_equal(between(ours, value.at), between(theirs, record[i].text.at)))
            return false;
        ours = end_of(value);
        theirs = end_of(record[i].text);
    }
    return ssc_str_equal(between(ours, pattern->sample.at + pattern->sample.count),
                         between(theirs, end_of(text)));
}

static bool differs_only_in_digits(ssc_str a, ssc_str b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (a.at[i] != b.at[i] && !(ssc_is_digit(a.at[i]) && ssc_is_digit(b.at[i])))
            return false;
    return true;
}

bool ssc_pattern_admit(ssc_pattern *pattern, const ssc_json_node *record, ssc_str text)
{
    if (!differs_only_in_values(pattern, record, text))
        return false;
    bool is_looser = false;
    for (size_t i = 0; i < pattern->nodes.count; i++) {
        ssc_node_trait *trait = &pattern->traits.at[i];
        if (trait->variety == SSC_VARIES_IN_DIGITS &&
            !differs_only_in_digits(pattern->sample_texts.at[i], record[i].text)) {
            trait->variety = SSC_VARIES_FREELY;
            is_looser = true;
        }
    }
    if (is_looser)
        compile(pattern);
    return true;
}
