/* Compressed sources give the same bytes whether they are copied or lent, and on whichever thread
 * they are inflated. */
#include "io/json/json.h"
#include "support.h"

#include <glob.h>
#include <pthread.h>
#include <zstd.h>

enum { TEXT_BYTES = 6 << 20 };

/* Numbered records, some of them larger than the room before a chunk, and one than a chunk. */
static ssc_str make_text(ssc_arena *arena, int64_t *record_count)
{
    ssc_text text = {.arena = arena};
    uint64_t seed = 1;
    int count = 0;
    for (; text.count < TEXT_BYTES; count++) {
        int width = count == 7000 ? 700000 : random_below(&seed, 500) ? 200 : 90000;
        ssc_text_printf(&text, "[%d, \"%*u\"]\n", count, width, random_below(&seed, INT32_MAX));
    }
    *record_count = count;
    return (ssc_str){text.at, text.count};
}

static ssc_text compress(ssc_arena *arena, ssc_str text)
{
    ssc_text packed = {.arena = arena};
    SSC_RESERVE(arena, packed, ZSTD_compressBound(text.size));
    packed.count = ZSTD_compress(packed.at, packed.capacity, text.at, text.size, 1);
    return packed;
}

/* A recorded trace, a few times over. */
static ssc_text gzip_members(ssc_arena *arena)
{
    enum { COPIES = 4, MOST_BYTES = 1 << 18 };
    FILE *file = fopen("examples/slow-rank/node0_16916.1798206154718872319.pt.trace.json.gz", "rb");
    assert_non_null(file);
    char *member = SSC_NEW(arena, char, MOST_BYTES);
    size_t size_bytes = fread(member, 1, MOST_BYTES, file);
    fclose(file);
    ssc_text members = {.arena = arena};
    for (int i = 0; i < COPIES; i++)
        ssc_text_add(&members, (ssc_str){member, size_bytes});
    return members;
}

static ssc_source *open_source(ssc_arena *arena, ssc_text content, const ssc_meter *meter,
                               bool has_thread)
{
    const char *path = temporary_file(arena, (ssc_str){content.at, content.count});
    ssc_source *source;
    assert_int_equal(ssc_source_open(arena, path, meter, &source, NULL), SSC_OK);
    if (has_thread)
        ssc_source_allow_thread(source);
    return source;
}

static size_t thread_count(void)
{
    glob_t found = {0};
    glob("/proc/self/task/*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void records_come_whole_from_lent_chunks(void **state)
{
    int64_t record_count;
    ssc_text packed = compress(*state, make_text(*state, &record_count));
    for (int has_thread = 0; has_thread < 2; has_thread++) {
        ssc_source *source = open_source(*state, packed, NULL, has_thread);
        ssc_source_head(source);
        ssc_json *json = ssc_json_open(*state, source);
        int64_t lent_count = 0;
        for (int64_t i = 0; i < record_count; i++) {
            const ssc_json_node *record = ssc_json_parse(json, 1, NULL);
            assert_int_equal(record ? ssc_json_integer(record + 1) : -1, i);
            lent_count += json->window.at != json->buffer.at;
        }
        assert_int_equal(ssc_json_peek(json), SSC_JSON_END);
        assert_null(ssc_source_damage(source));
        assert_true(lent_count > record_count / 2);
    }
}

static void damage_ends_the_bytes_at_one_place(void **state)
{
    enum { ROOM_BYTES = 16 << 20 };
    char *bytes[] = {SSC_NEW(*state, char, ROOM_BYTES), SSC_NEW(*state, char, ROOM_BYTES)};
    for (uint64_t round = 0, seed = 1; round < 6; round++) {
        ssc_arena *arena = ssc_arena_child(*state);
        ssc_text packed = gzip_members(arena);
        size_t place = packed.count - 1 - random_below(&seed, (uint32_t)packed.count / 3);
        if (round % 2)
            packed.count = place;
        else
            memset(packed.at + place, 0xFF, 1);
        ssc_source *alone = open_source(arena, packed, NULL, false);
        ssc_source *ahead = open_source(arena, packed, NULL, true);
        size_t size_bytes = ssc_source_read(alone, bytes[0], ROOM_BYTES), done = 0;
        for (size_t got = 1; got; done += got)
            got = ssc_source_read(ahead, bytes[1] + done, 1 + random_below(&seed, 99999));
        assert_int_equal(done, size_bytes);
        assert_int_equal(memcmp(bytes[0], bytes[1], size_bytes), 0);
        assert_non_null(ssc_source_damage(alone));
        assert_string_equal(ssc_source_damage(ahead), ssc_source_damage(alone));
        ssc_arena_free(arena);
    }
}

typedef struct {
    pthread_t reader;
    size_t total_bytes, most_bytes;
} tally;

static bool count_bytes(void *context, size_t size_bytes)
{
    tally *told = context;
    assert_true(pthread_equal(pthread_self(), told->reader));
    told->total_bytes += size_bytes;
    return told->total_bytes <= told->most_bytes;
}

static size_t read_all(ssc_source *source)
{
    char piece[4096];
    size_t total_bytes = 0;
    for (size_t got = 1; got; total_bytes += got)
        got = ssc_source_read(source, piece, sizeof piece);
    return total_bytes;
}

static void the_meter_is_told_all_and_can_stop_the_reading(void **state)
{
    ssc_text packed = gzip_members(*state);
    tally told = {pthread_self(), 0, SIZE_MAX};
    ssc_meter meter = {count_bytes, &told};
    size_t whole_bytes = read_all(open_source(*state, packed, &meter, true));
    assert_int_equal(told.total_bytes, packed.count);
    told = (tally){pthread_self(), 0, packed.count / 2};
    assert_in_range(read_all(open_source(*state, packed, &meter, true)), whole_bytes / 3,
                    whole_bytes * 3 / 4);
}

/* The file is left unfinished, so freeing its arena has to stop the thread. */
static void a_thread_runs_only_if_allowed(void **state)
{
    if (thread_count() == 0)
        skip();
    for (int has_thread = 0; has_thread < 2; has_thread++) {
        ssc_arena *arena = ssc_arena_child(*state);
        ssc_source *source = open_source(arena, gzip_members(arena), NULL, has_thread);
        size_t earlier_count = thread_count();
        ssc_source_read(source, SSC_NEW(arena, char, 3 << 20), 3 << 20);
        assert_int_equal(thread_count() > earlier_count, has_thread);
        ssc_arena_free(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_thread_runs_only_if_allowed),
        TEST(records_come_whole_from_lent_chunks),
        TEST(damage_ends_the_bytes_at_one_place),
        TEST(the_meter_is_told_all_and_can_stop_the_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
