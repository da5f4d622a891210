/* What the public header promises about threads. Most telling under ThreadSanitizer. */
#include "stepscope.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { READER_COUNT = 4 };

static const char *const example = "examples/slow-rank";

/* Not atomic: the callback is never called from two threads at once. */
typedef struct {
    uint64_t done_bytes, total_bytes;
    bool went_back;
} progress;

static void on_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    progress *seen = context;
    *seen = (progress){done_bytes, total_bytes, seen->went_back || done_bytes < seen->done_bytes};
}

static void progress_only_grows_and_reaches_the_total(void **state)
{
    (void)state;
    progress seen = {0};
    ssc_run *run;
    ssc_options *options = ssc_options_new();
    assert_int_equal(ssc_options_set(options, "threads", "4", NULL), SSC_OK);
    ssc_options_on_progress(options, on_progress, &seen);
    assert_int_equal(ssc_run_open(&example, 1, options, &run, NULL), SSC_OK);
    assert_false(seen.went_back);
    assert_true(seen.total_bytes > 0);
    assert_int_equal(seen.done_bytes, seen.total_bytes);
    ssc_run_close(run);
    ssc_options_free(options);
}

typedef struct {
    const ssc_run *run;
    uint64_t checksum; /* of all that it was shown */
    bool has_failed;
} reader;

static bool add_to_checksum(void *context, const char *bytes, size_t size_bytes)
{
    reader *self = context;
    for (size_t i = 0; i < size_bytes; i++)
        self->checksum = 31 * self->checksum + (unsigned char)bytes[i];
    return true;
}

static void render(reader *self, const ssc_run *run, const char *format)
{
    ssc_view view = {.struct_size = sizeof view, .format = format};
    self->has_failed |= ssc_render(run, &view, add_to_checksum, self, NULL) != SSC_OK;
}

static void *read_in_every_way(void *context)
{
    static const char *const formats[] = {"text", "json", "markdown", "html"};
    reader *self = context;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        render(self, self->run, formats[i]);
    ssc_run *answer;
    const char *query = "SELECT count(*), (SELECT sum(duration_ns) FROM steps) FROM events";
    if (ssc_run_query(self->run, query, NULL, &answer, NULL) == SSC_OK) {
        render(self, answer, "json");
        ssc_run_close(answer);
    } else {
        self->has_failed = true;
    }
    return NULL;
}

static void readers_of_one_run_see_what_a_lone_one_sees(void **state)
{
    (void)state;
    ssc_run *run;
    assert_int_equal(ssc_run_open(&example, 1, NULL, &run, NULL), SSC_OK);
    reader readers[READER_COUNT], lone = {.run = run};
    pthread_t threads[READER_COUNT];
    for (size_t i = 0; i < READER_COUNT; i++) {
        readers[i] = lone;
        assert_int_equal(pthread_create(&threads[i], NULL, read_in_every_way, &readers[i]), 0);
    }
    for (size_t i = 0; i < READER_COUNT; i++)
        pthread_join(threads[i], NULL);
    read_in_every_way(&lone);
    for (size_t i = 0; i < READER_COUNT; i++) {
        assert_false(readers[i].has_failed);
        assert_int_equal(readers[i].checksum, lone.checksum);
    }
    ssc_run_close(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_only_grows_and_reaches_the_total),
        cmocka_unit_test(readers_of_one_run_see_what_a_lone_one_sees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
