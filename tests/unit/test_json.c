/* The JSON reader against jansson, and against itself wherever the window splits the text. */
#include "io/json/json.h"
#include "support.h"

#include <jansson.h>

enum { ALL_LEVELS = 100 };

static ssc_json *open_json(ssc_arena *arena, const char *path, size_t window_bytes)
{
    size_t count;
    const ssc_scanner *scanners = ssc_scanners(&count);
    ssc_source *source;
    assert_int_equal(ssc_source_open(arena, path, NULL, &source, NULL), SSC_OK);
    return ssc_json_open_with(arena, source, scanners[window_bytes % count].scan, window_bytes);
}

static json_t *to_jansson(ssc_json *json, const ssc_json_node *node)
{
    ssc_str text = ssc_json_text(json, node);
    if (node->type == SSC_JSON_STRING)
        return json_string(ssc_copy_text(json->arena, text));
    if (node->type == SSC_JSON_NULL)
        return json_null();
    if (node->type == SSC_JSON_BOOLEAN)
        return json_boolean(ssc_str_is(text, "true"));
    if (node->type == SSC_JSON_NUMBER)
        return json_real(strtod(ssc_copy_text(json->arena, text), NULL));
    json_t *container = node->type == SSC_JSON_ARRAY ? json_array() : json_object();
    SSC_JSON_EACH(member, node) {
        if (node->type == SSC_JSON_ARRAY)
            json_array_append_new(container, to_jansson(json, member));
        else
            json_object_set_new(container, ssc_copy_text(json->arena, member->key),
                                to_jansson(json, member));
    }
    return container;
}

/* Parses `text` split at every byte. `meaning` is valid JSON, or NULL if the parse must fail. */
static void expect(ssc_arena *arena, const char *text, const char *meaning, unsigned repairs)
{
    const char *path = temporary_file(arena, ssc_str_of(text));
    json_t *expected =
        meaning ? json_loads(meaning, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    assert_true(expected || !meaning);
    for (size_t window_bytes = 1; window_bytes <= strlen(text) + 1; window_bytes++) {
        ssc_arena *scratch = ssc_arena_child(arena);
        ssc_json *json = open_json(scratch, path, window_bytes);
        const ssc_json_node *node = ssc_json_parse(json, ALL_LEVELS, NULL);
        json_t *parsed = node ? to_jansson(json, node) : NULL;
        if (meaning ? !json_equal(parsed, expected) || json->repairs != repairs : node != NULL)
            fail_msg("misread with a window of %zu: %s", window_bytes, text);
        assert_int_equal(ssc_json_offset(json), node ? strlen(text) : 0);
        json_decref(parsed);
        ssc_arena_free(scratch);
    }
    json_decref(expected);
}

/* ---- Random documents ---- */

#define PICK(seed, choices) ssc_str_of((choices)[random_below(seed, SSC_COUNT(choices))])

static void add_space(ssc_text *text, uint64_t *seed)
{
    static const char *const spaces[] = {"", "", "", " ", " ", "\n    ", "\r\n\t", "  "};
    ssc_text_add(text, PICK(seed, spaces));
    if (random_below(seed, 40) == 0)
        ssc_text_printf(text, "%*s", (int)random_below(seed, 130), "");
}

static void add_string(ssc_text *text, uint64_t *seed)
{
    static const char *const pieces[] = {
        "a", "\\\"",    "\\\\",           "\\n", "\\/", "\\u00e9", "é",   "語",
        "😀", "\\u20AC", "\\ud83d\\ude00", "{",   "]",   ", ",      "\\t", "aten::empty_strided"};
    ssc_text_add(text, ssc_str_of("\""));
    for (uint32_t count = random_below(seed, 9); count > 0; count--)
        ssc_text_add(text, PICK(seed, pieces));
    ssc_text_add(text, ssc_str_of("\""));
}

static void add_value(ssc_text *text, uint64_t *seed, int levels)
{
    static const char *const words[] = {
        "0",    "-0",     "7",    "-12",   "12345678", "1712195495519689.047", "0.5",
        "1e10", "2.5E-3", "1e+2", "false", "true",     "123456789012345678",   "null"};
    uint32_t kind = levels == 3 ? 2 + random_below(seed, 2) : random_below(seed, levels ? 4 : 2);
    if (kind == 0) {
        ssc_text_add(text, PICK(seed, words));
    } else if (kind == 1) {
        add_string(text, seed);
    } else {
        ssc_text_add(text, ssc_str_of(kind == 2 ? "[" : "{"));
        add_space(text, seed);
        for (uint32_t left = random_below(seed, 5); left > 0; left--) {
            if (kind == 3) {
                ssc_text_printf(text, "\"key %u\"", left);
                add_space(text, seed);
                ssc_text_add(text, ssc_str_of(":"));
                add_space(text, seed);
            }
            add_value(text, seed, levels - 1);
            add_space(text, seed);
            ssc_text_add(text, ssc_str_of(left > 1 ? "," : ""));
            add_space(text, seed);
        }
        ssc_text_add(text, ssc_str_of(kind == 2 ? "]" : "}"));
    }
}

static const char *random_document(ssc_arena *arena, uint64_t seed)
{
    ssc_text text = {.arena = arena};
    random_below(&seed, 1);
    add_value(&text, &seed, 3);
    return ssc_text_string(&text);
}

/* ---- Tests ---- */

static void valid_documents_mean_what_jansson_says(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        const char *text = random_document(*state, seed);
        expect(*state, text, text, 0);
    }
    static const char *const scalars[] = {"12345678901234567", "-1.5e300", "true", "\"\""};
    for (size_t i = 0; i < SSC_COUNT(scalars); i++)
        expect(*state, scalars[i], scalars[i], 0);
}

static void skipping_ends_where_the_value_does(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        const char *text = random_document(*state, seed);
        const char *path = temporary_file(*state, ssc_str_of(ssc_format(*state, "%s, 1", text)));
        ssc_json *json = open_json(*state, path, 1 + seed);
        assert_true(ssc_json_skip(json));
        assert_int_equal(ssc_json_offset(json), strlen(text));
    }
}

static void no_part_of_a_document_passes_for_the_whole(void **state)
{
    const char *whole = "{\"a\": [1.5, -2e3, true, null], \"b\": {\"c\": \"é\\u00e9\\\\\"}}";
    for (size_t size = 1; size < strlen(whole); size++) {
        ssc_json *json = open_json(*state, temporary_file(*state, (ssc_str){whole, size}), 8);
        assert_null(ssc_json_parse(json, ALL_LEVELS, NULL));
        assert_true(ssc_json_hit_end(json));
    }
}

static void each_fault_is_repaired_and_named(void **state)
{
    static const struct {
        const char *text, *meaning;
        ssc_json_repair repair;
    } cases[] = {
        {"[\"a\nb\x1B\"]", "[\"a\\nb\\u001b\"]", SSC_JSON_CONTROL_BYTE},
        {"[\"C:\\users\\new\"]", "[\"C:\\\\users\\\\new\"]", SSC_JSON_BAD_ESCAPE},
        {"[\"a\xE2\x82\", \"b\"]", "[\"a\\ufffd\\ufffd\", \"b\"]", SSC_JSON_BAD_UTF8},
        {"[\"\xC0\x80\"]", "[\"\\ufffd\\ufffd\"]", SSC_JSON_BAD_UTF8},
        {"{\"a\": , \"b\":}", "{\"a\": null, \"b\": null}", SSC_JSON_MISSING_VALUE},
        {"[inf, -nan, N/A, 0x7f, 1]", "[null, null, null, null, 1]", SSC_JSON_BARE_WORD},
        {"{\"a\": [1, ], }", "{\"a\": [1]}", SSC_JSON_TRAILING_COMMA},
    };
    for (size_t i = 0; i < SSC_COUNT(cases); i++)
        expect(*state, cases[i].text, cases[i].meaning, 1U << cases[i].repair);
    expect(*state, "\"\\ud83d \\ude00\"", "\"\\ufffd \\ufffd\"", 0);
    expect(*state, "\xEF\xBB\xBF[1]", "[1]", 0);
}

static void a_failed_parse_consumes_nothing(void **state)
{
    static const char *const broken[] = {"{a\": 1}", "{\"a\" 1}",     "[1 2]",     "[1}",
                                         "{\"a\"}",  "[\"a\"b\"c\"]", "{\"a\": ]", "}"};
    for (size_t i = 0; i < SSC_COUNT(broken); i++)
        expect(*state, broken[i], NULL, 0);
}

static void nesting_cannot_exhaust_the_stack(void **state)
{
    enum { LEVELS = 1 << 20 };
    char *text = memset(SSC_NEW(*state, char, LEVELS), '[', LEVELS);
    ssc_json *json = open_json(*state, temporary_file(*state, (ssc_str){text, LEVELS}), 4096);
    assert_null(ssc_json_parse(json, ALL_LEVELS, NULL));
    assert_false(ssc_json_skip(json));
}

static void deep_containers_keep_only_their_text(void **state)
{
    const char *path = temporary_file(*state, ssc_str_of("{\"a\": {\"b\": [1, [2]], \"c\": 3}}"));
    const ssc_json_node *a = ssc_json_get(ssc_json_parse(open_json(*state, path, 4), 2, NULL), "a");
    assert_true(ssc_str_is(ssc_json_raw(ssc_json_get(a, "b")), "[1, [2]]"));
    assert_int_equal(ssc_json_integer(ssc_json_get(a, "c")), 3);
    assert_int_equal(ssc_json_integer(ssc_json_get(a, "d")), SSC_UNKNOWN);
    assert_int_equal(a ? a->node_count : 0, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(valid_documents_mean_what_jansson_says),
        TEST(skipping_ends_where_the_value_does),
        TEST(no_part_of_a_document_passes_for_the_whole),
        TEST(each_fault_is_repaired_and_named),
        TEST(a_failed_parse_consumes_nothing),
        TEST(nesting_cannot_exhaust_the_stack),
        TEST(deep_containers_keep_only_their_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
