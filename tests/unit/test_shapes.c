/* The fast path through Chrome traces against the plain one: both must hand over the same events,
 * node for node, and say the same of any damage. */
#include "../fuzz/chrome_outcome.h"
#include "support.h"

#include <glob.h>
#include <sys/stat.h>

/* Returns the outcome of the fast path. */
static chrome_outcome expect_agreement(ssc_arena *arena, const char *path, ssc_chrome chrome)
{
    chrome_outcome fast = read_chrome_outcome(arena, path, chrome);
    chrome.takes_plain_path = true;
    chrome_outcome plain = read_chrome_outcome(arena, path, chrome);
    assert_int_equal(plain.matched_count, 0);
    if (fast.hash != plain.hash || fast.event_count != plain.event_count)
        fail_msg("the paths disagree on %s", path);
    return fast;
}

static int rounds(void)
{
    const char *asked = getenv("STEPSCOPE_ROUNDS");
    return asked ? (int)strtol(asked, NULL, 10) : 1;
}

/* Returns the totals. Nine tenths of a long trace must have taken the fast path. */
static chrome_outcome expect_agreement_on(ssc_arena *arena, const char *pattern, off_t most_bytes)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    chrome_outcome total = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat file;
        if (stat(found.gl_pathv[i], &file) != 0 || file.st_size > most_bytes)
            continue;
        chrome_outcome fast = expect_agreement(arena, found.gl_pathv[i], (ssc_chrome){0});
        if (fast.event_count > 2000 && fast.matched_count < fast.event_count / 10 * 9)
            fail_msg("%s: only %zu of %zu events took the fast path", found.gl_pathv[i],
                     fast.matched_count, fast.event_count);
        total.event_count += fast.event_count;
        total.matched_count += fast.matched_count;
    }
    globfree(&found);
    return total;
}

/* ---- Generated traces ---- */

#define PICK(seed, choices) (choices)[random_below(seed, SSC_COUNT(choices))]

typedef struct {
    const char *comma, *colon, *open, *close;
} layout;

static const layout layouts[] = {
    {",", ":", "{", "}"},
    {", ", ": ", "{", "}"},
    {",\n            ", ": ", "{\n            ", "\n        }"},
    {" ,\r\n\t", " : ", "{ ", " }"},
};

/* Mostly the usual, so that shapes are learnt, and now and then any other kind of value. */
static const char *value_like(uint64_t *seed, const char *usual)
{
    static const char *const others[] = {"0",
                                         "-7",
                                         "31.25",
                                         "-0.5",
                                         "1e3",
                                         "2.5E-1",
                                         "null",
                                         "true",
                                         "false",
                                         "\"\"",
                                         "\"7\"",
                                         "\"ph\"",
                                         "\"é語\"",
                                         "\"a\\\"b\"",
                                         "\"\\u0031\"",
                                         "[]",
                                         "[ ]",
                                         "[[], []]",
                                         "[1, 22]",
                                         "[\"x\", -1.5]",
                                         "{}",
                                         "{ }",
                                         "{\"a\": 1}",
                                         "{\"ph\": \"X\"}",
                                         "1234567890123456789",
                                         "[[1,2],[\"\"]]",
                                         "\"a name that is too long to be compared as a whole\""};
    return random_below(seed, 12) ? usual : PICK(seed, others);
}

static void add_member(ssc_text *text, const layout *style, const char *key, const char *value)
{
    ssc_text_printf(text, "%s\"%s\"%s%s", style->comma, key, style->colon, value);
}

static void add_event(ssc_text *text, const layout *style, uint64_t *seed)
{
    static const char *const phases[] = {"X", "X", "X", "X", "f", "B", "E", ""};
    static const char *const names[] = {"\"aten::mm\"", "\"aten::add_\"", "\"ProfilerStep#12\""};
    static const char *const shapes[] = {"[[4, 64], []]", "[[8, 32], []]", "[[128], [2, 2]]"};
    ssc_arena *arena = text->arena;
    ssc_text_printf(text, "%s\"ph\"%s\"%s\"", style->open, style->colon, PICK(seed, phases));
    add_member(text, style, "name", value_like(seed, PICK(seed, names)));
    add_member(text, style, "tid", "7");
    add_member(text, style, "ts", ssc_format(arena, "17121954%u.125", random_below(seed, 9)));
    add_member(text, style, "dur", ssc_format(arena, "%u", random_below(seed, 150)));
    add_member(text, style, "args", style->open);
    ssc_text_printf(text, "\"dims0\"%s%s", style->colon, value_like(seed, PICK(seed, shapes)));
    add_member(text, style, "correlation", value_like(seed, "4096"));
    ssc_text_printf(text, "%s%s", style->close, style->close);
}

static ssc_text random_trace(ssc_arena *arena, uint64_t *seed, int event_count)
{
    const layout *style = &PICK(seed, layouts);
    ssc_text text = {.arena = arena};
    ssc_text_printf(&text, "{\"traceEvents\": [");
    for (int i = 0; i < event_count; i++) {
        ssc_text_printf(&text, "%s", i ? style->comma : "");
        add_event(&text, style, seed);
    }
    ssc_text_printf(&text, "], \"distributedInfo\": {\"rank\": 3}}");
    return text;
}

/* Changes, drops or doubles a byte. */
static void damage(ssc_text *text, uint64_t *seed)
{
    static const char bytes[] = "\"\\{}[],: \n-+.eE09/x\x01\x7F\x80\xC3";
    SSC_RESERVE(text->arena, *text, text->count + 1);
    size_t place = random_below(seed, (uint32_t)text->count), after = text->count - place - 1;
    char *at = text->at + place;
    uint32_t kind = random_below(seed, 4);
    if (kind == 0) {
        memmove(at, at + 1, after);
        text->count--;
    } else if (kind == 1) {
        memmove(at + 1, at, after + 1);
        text->count++;
    } else {
        *at = bytes[random_below(seed, sizeof bytes)];
    }
}

static const char *file_of(ssc_text text)
{
    return temporary_file(text.arena, (ssc_str){text.at, text.count});
}

/* ---- Tests ---- */

static void fixtures_are_read_alike(void **state)
{
    static const char *const patterns[] = {"examples/slow-rank/node0_16916.*",
                                           "tests/data/odd-traces/*.json*",
                                           "tests/data/odd-traces/dir_*/*.json*"};
    for (size_t i = 0; i < SSC_COUNT(patterns); i++) {
        chrome_outcome total = expect_agreement_on(*state, patterns[i], 1 << 20);
        assert_true(total.matched_count > total.event_count / 4);
    }
}

static void public_profiles_are_read_alike(void **state)
{
    const char *pattern = "../shared/data/profiles/kineto/*/*.json.gz";
    if (expect_agreement_on(*state, pattern, (off_t)rounds() * 460000).event_count == 0)
        skip();
}

static void damaged_traces_are_read_alike(void **state)
{
    enum { EVENTS = 200 };
    int trace_count = 100 * rounds();
    size_t matched_count = 0;
    for (int i = 0; i < trace_count; i++) {
        ssc_arena *arena = ssc_arena_child(*state);
        uint64_t seed = (uint64_t)i * 7919;
        ssc_text text = random_trace(arena, &seed, EVENTS);
        for (int faults = i % 5 * 15; faults > 0; faults--)
            damage(&text, &seed);
        text.count -= i % 7 ? 0 : random_below(&seed, 1000);
        ssc_chrome chrome = {.wants_spans_only = i % 2, .is_one_of_a_series = i % 3 == 0};
        matched_count += expect_agreement(arena, file_of(text), chrome).matched_count;
        ssc_arena_free(arena);
    }
    assert_true(matched_count > (size_t)trace_count * EVENTS / 3);
}

/* An event begins before the shapes are forgotten, and ends after. */
static void shapes_are_learnt_anew_in_a_long_trace(void **state)
{
    enum { EVENTS = 70000 };
    ssc_text text = {.arena = *state};
    ssc_text_printf(&text, "[");
    for (int i = 0; i < 3; i++)
        ssc_text_printf(&text, "{\"ph\":\"B\",\"name\":\"outer\",\"ts\":%d},", i);
    for (int i = 0; i < EVENTS; i++)
        ssc_text_printf(&text, "{\"ph\":\"X\",\"ts\":%d,\"k%d\":1},", i, i / 9000);
    ssc_text_printf(&text, "{\"ph\":\"E\",\"ts\":%d}]", EVENTS);
    chrome_outcome fast = expect_agreement(*state, file_of(text), (ssc_chrome){0});
    assert_int_equal(fast.event_count, EVENTS + 1);
    assert_true(fast.matched_count > EVENTS - 100);
}

/* The fast path scans only a little ahead of itself. */
static void long_values_outrun_the_scanner(void **state)
{
    enum { EVENTS = 400 };
    ssc_text text = {.arena = *state};
    uint64_t seed = 1;
    for (int i = 0; i < EVENTS; i++) {
        int digits = (int)random_below(&seed, 9000), letters = (int)random_below(&seed, 9000);
        ssc_text_printf(&text, "%c{\"ph\":\"X\",\"args\":{\"a\":[1%0*d,\"\"]},\"name\":\"%*s\"}",
                        i ? ',' : '[', digits, 0, letters, i % 50 == 49 ? "\t" : "x");
    }
    chrome_outcome fast = expect_agreement(*state, file_of(text), (ssc_chrome){0});
    assert_int_equal(fast.event_count, EVENTS);
    assert_true(fast.matched_count > EVENTS / 2);
}

static void only_sound_arrays_fit_a_shape(void **state)
{
    static const char *const arrays[] = {"[[1, 2], [], [\"a\"]]",
                                         "[1,]",
                                         "[1, ]",
                                         "[,1]",
                                         "[1 2]",
                                         "[[1][2]]",
                                         "[1]]",
                                         "[[1]",
                                         "[1\"a\"]",
                                         "[\"a\"1]",
                                         "[1x]",
                                         "[1.]",
                                         "[\"\t\"]",
                                         "[[[[[[[[[[1]]]]]]]]]]",
                                         "7"};
    for (size_t i = 0; i < SSC_COUNT(arrays); i++) {
        const char *values[] = {"[1]", "[2, 3]", "[4]", arrays[i], "[5]", "[6]"};
        ssc_text text = {.arena = *state};
        for (size_t k = 0; k < SSC_COUNT(values); k++)
            ssc_text_printf(&text, "%c{\"ph\":\"X\",\"args\":{\"a\":%s}}", k ? ',' : '[',
                            values[k]);
        assert_true(expect_agreement(*state, file_of(text), (ssc_chrome){0}).matched_count > 0);
    }
}

static void records_without_a_common_shape_are_all_read(void **state)
{
    enum { EVENTS = 1000 };
    ssc_text text = {.arena = *state};
    for (int i = 0; i < EVENTS; i++)
        ssc_text_printf(&text, "%c{\"ph\":\"X\",\"k%d\":1}", i ? ',' : '[', i);
    chrome_outcome fast = expect_agreement(*state, file_of(text), (ssc_chrome){0});
    assert_int_equal(fast.event_count, EVENTS);
    assert_int_equal(fast.matched_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(fixtures_are_read_alike),
        TEST(public_profiles_are_read_alike),
        TEST(damaged_traces_are_read_alike),
        TEST(shapes_are_learnt_anew_in_a_long_trace),
        TEST(long_values_outrun_the_scanner),
        TEST(only_sound_arrays_fit_a_shape),
        TEST(records_without_a_common_shape_are_all_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
