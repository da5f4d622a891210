/* The expected values in tests/data/alignment are model-labelled, by a separate implementation. */
#include "io/json/json.h"
#include "join/steps/align.h"
#include "support.h"

#include <glob.h>
#include <jansson.h>

typedef SSC_VEC(ssc_align_span) span_list;

typedef struct {
    SSC_VEC(ssc_align_host) hosts;
    SSC_VEC(uint64_t) ids;
    uint32_t max_steps;
} problem;

/* Times go beyond jansson's integers. A delimiter follows the digits, so strtoull stops. */
static uint64_t unsigned_of(const ssc_json_node *number)
{
    return strtoull(ssc_json_raw(number).at, NULL, 10);
}

static ssc_align_span span_of_cores(const ssc_json_node *cores)
{
    ssc_align_span span = {.begin = UINT64_MAX};
    SSC_JSON_EACH(core, cores) {
        uint64_t begin = unsigned_of(core + 1), end = begin + unsigned_of(core + 2);
        span = (ssc_align_span){begin < span.begin ? begin : span.begin,
                                end > span.end ? end : span.end, false};
    }
    return span;
}

static ssc_align_host host_of(const ssc_align_span *steps, size_t count)
{
    ssc_align_host host = {.steps = steps, .step_count = count};
    host.extent = ssc_align_extent(&host);
    return host;
}

static void insert_host(ssc_arena *arena, problem *into, uint64_t id, span_list steps)
{
    size_t place = into->ids.count;
    *SSC_PUSH(arena, into->ids) = 0;
    *SSC_PUSH(arena, into->hosts) = (ssc_align_host){0};
    for (; place > 0 && into->ids.at[place - 1] > id; place--) {
        into->ids.at[place] = into->ids.at[place - 1];
        into->hosts.at[place] = into->hosts.at[place - 1];
    }
    into->ids.at[place] = id;
    into->hosts.at[place] = host_of(steps.at, steps.count);
}

static problem read_problem(ssc_arena *arena, const char *path)
{
    ssc_source *source;
    assert_int_equal(ssc_source_open(arena, path, NULL, &source, NULL), SSC_OK);
    const ssc_json_node *input = ssc_json_parse(ssc_json_open(arena, source), 8, NULL);
    const ssc_json_node *hosts = ssc_json_get(input, "hosts");
    problem read = {.max_steps = (uint32_t)unsigned_of(ssc_json_get(input, "max_steps"))};
    SSC_JSON_EACH(host, hosts) {
        const ssc_json_node *steps = ssc_json_get(host, "steps");
        span_list spans = {0};
        SSC_JSON_EACH(cores, steps)
            *SSC_PUSH(arena, spans) = span_of_cores(cores);
        insert_host(arena, &read, unsigned_of(ssc_json_get(host, "host_id")), spans);
    }
    return read;
}

static json_t *solve(ssc_arena *arena, problem *given)
{
    ssc_alignment result = ssc_align(arena, given->hosts.at, given->hosts.count, given->max_steps);
    json_t *first = result.status == SSC_ALIGNED ? json_object() : json_null();
    json_t *chief = json_null(), *apart = result.status == SSC_NO_OVERLAP ? json_array() : NULL;
    for (size_t i = 0; i < given->hosts.count; i++) {
        const ssc_align_host *host = &given->hosts.at[i];
        json_int_t id = (json_int_t)given->ids.at[i];
        if (result.status == SSC_ALIGNED)
            json_object_set_new(first, ssc_format(arena, "%lld", id),
                                json_integer(host->shared[0]));
        if (!host->overlaps)
            json_array_append_new(apart, json_integer(id));
        if (i == result.chief)
            chief = json_integer(id);
    }
    return json_pack("{ss so sI sI so so*}", "status", ssc_align_status_names[result.status],
                     "chief", chief, "num_steps", (json_int_t)result.step_count, "steps_dropped",
                     (json_int_t)result.steps_dropped, "first_index", first,
                     "hosts_without_overlap", apart);
}

static void every_stored_case_gives_its_expected_result(void **state)
{
    glob_t cases;
    assert_int_equal(glob("tests/data/alignment/*", 0, NULL, &cases), 0);
    assert_int_equal(cases.gl_pathc, 58);
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        const char *folder = cases.gl_pathv[i];
        problem given = read_problem(*state, ssc_format(*state, "%s/input.json", folder));
        json_t *result = solve(*state, &given);
        json_t *expected = json_load_file(ssc_format(*state, "%s/expected.json", folder), 0, NULL);
        if (!json_equal(result, expected))
            fail_msg("%s gave %s", folder, json_dumps(result, 0));
        json_decref(result);
        json_decref(expected);
    }
    globfree(&cases);
}

/* ---- Cases built here ---- */

static ssc_align_host even_steps(ssc_arena *arena, uint64_t begin, size_t count)
{
    ssc_align_span *steps = SSC_NEW(arena, ssc_align_span, count);
    for (size_t i = 0; i < count; i++)
        steps[i] = (ssc_align_span){begin + 10 * i, begin + 10 * i + 10, false};
    return host_of(steps, count);
}

/* Comparing all pairs of this many steps would take hours. */
static void long_staggered_recordings_align_at_the_top_of_the_range(void **state)
{
    enum { STEPS = 1000000 };
    uint64_t begin = UINT64_MAX - UINT64_C(10) * (STEPS + 2);
    ssc_align_host hosts[3];
    for (size_t i = 0; i < SSC_COUNT(hosts); i++)
        hosts[i] = even_steps(*state, begin + 10 * i, STEPS);
    ssc_alignment result = ssc_align(*state, hosts, SSC_COUNT(hosts), 100);
    assert_int_equal(result.status, SSC_ALIGNED);
    assert_int_equal(result.step_count, 100);
    assert_int_equal(result.steps_dropped, STEPS - 2 - 100);
    for (size_t i = 0; i < SSC_COUNT(hosts); i++)
        assert_int_equal(hosts[i].shared[0], 2 - i);
}

static ssc_align_host ragged_steps(ssc_arena *arena, uint64_t *seed, bool may_overlap)
{
    size_t count = 1 + random_below(seed, 8);
    ssc_align_span *steps = SSC_NEW(arena, ssc_align_span, count);
    uint64_t now = 50 + random_below(seed, 12);
    for (size_t i = 0; i < count; i++) {
        steps[i] = (ssc_align_span){now, now + random_below(seed, 7), false};
        now = steps[i].end + random_below(seed, 3) - (may_overlap ? 3 : 0);
    }
    return host_of(steps, count);
}

static int64_t overlap_at(const ssc_align_host *chief, const ssc_align_host *host, int64_t offset)
{
    int64_t sum = 0;
    for (int64_t i = ssc_max(0, -offset);
         i < (int64_t)host->step_count && i + offset < (int64_t)chief->step_count; i++) {
        ssc_align_span a = host->steps[i], b = chief->steps[i + offset];
        for (uint64_t instant = a.begin; instant < a.end; instant++)
            sum += b.begin <= instant && instant < b.end;
    }
    return sum;
}

static void no_offset_overlaps_more_than_the_chosen_one(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        ssc_align_host hosts[2];
        for (size_t i = 0; i < 2; i++)
            hosts[i] = ragged_steps(*state, &seed, round % 4 == 0);
        ssc_alignment result = ssc_align(*state, hosts, 2, UINT32_MAX);
        const ssc_align_host *chief = &hosts[result.chief], *other = &hosts[!result.chief];
        int64_t best = 0;
        for (int64_t offset = -8; offset <= 8; offset++)
            best = ssc_max(best, overlap_at(chief, other, offset));
        assert_int_equal(result.status, best ? SSC_ALIGNED : SSC_NO_OVERLAP);
        if (best)
            assert_int_equal(overlap_at(chief, other, (int64_t)chief->shared[0] - other->shared[0]),
                             best);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_stored_case_gives_its_expected_result),
        TEST(long_staggered_recordings_align_at_the_top_of_the_range),
        TEST(no_offset_overlaps_more_than_the_chosen_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
