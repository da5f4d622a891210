/* The public interface, on two ranks whose steps take 1, 2 and 3 ms. */
#include "api/arrow.h"
#include "stepscope.h"
#include "support.h"

#include <pthread.h>
#include <stdio.h>

static const char *const two_ranks[] = {"tests/data/odd-traces/dir_base_time_differs"};

static ssc_run *open_run(const ssc_options *options)
{
    ssc_run *run;
    assert_int_equal(ssc_run_open(two_ranks, 1, options, &run, NULL), SSC_OK);
    return run;
}

static void cells_are_read_by_their_type_and_only_inside_the_table(void **state)
{
    (void)state;
    ssc_run *run = open_run(NULL);
    const ssc_table *steps = ssc_run_table(run, "steps");
    size_t duration = ssc_table_find_column(steps, "duration_ns");
    size_t status = ssc_table_find_column(steps, "status"), past = ssc_table_column_count(steps);
    assert_int_equal(ssc_table_row_count(steps), 6);
    assert_string_equal(ssc_table_column_name(steps, duration), "duration_ns");
    assert_int_equal(ssc_table_column_type(steps, duration), SSC_INTEGER);
    assert_int_equal(ssc_table_column_type(steps, status), SSC_TEXT);

    int64_t integer = 0;
    double real = 0;
    assert_true(ssc_table_integer(steps, 1, duration, &integer) && integer == 2000000);
    assert_true(ssc_table_real(steps, 5, duration, &real) && real == 3e6);
    assert_string_equal(ssc_table_text(steps, 0, status), "ok");

    assert_null(ssc_table_text(steps, 0, duration));
    assert_false(ssc_table_integer(steps, 0, status, &integer));
    assert_false(ssc_table_real(steps, 0, status, &real));
    assert_false(ssc_table_integer(steps, 6, duration, &integer));
    assert_false(ssc_table_real(steps, 0, SIZE_MAX, &real));
    assert_null(ssc_table_text(steps, 0, past));
    assert_null(ssc_table_column_name(steps, past));
    assert_int_equal(ssc_table_find_column(steps, "absent"), SIZE_MAX);
    assert_null(ssc_run_table(run, "absent"));

    const ssc_table *ranks = ssc_run_table(run, "ranks");
    assert_null(ssc_table_text(ranks, 0, ssc_table_find_column(ranks, "host")));
    ssc_run_close(run);
}

static void failures_have_a_status_and_a_message(void **state)
{
    (void)state;
    ssc_run *run;
    ssc_error error;
    assert_int_equal(ssc_run_open((const char *[]){"no\033such\xFF"}, 1, NULL, &run, &error),
                     SSC_EINPUT);
    assert_string_equal(error.message, "no?such?: No such file or directory");
    assert_null(run);
    assert_int_equal(ssc_run_open(NULL, 0, NULL, &run, NULL), SSC_EUSAGE);

    ssc_options *options = ssc_options_new();
    assert_int_equal(ssc_options_set(options, "threads", "many", &error), SSC_EUSAGE);
    assert_non_null(strstr(error.message, "many"));
    assert_int_equal(ssc_options_set(options, "colour", "red", NULL), SSC_EUSAGE);
    assert_int_equal(ssc_options_set(options, "by", NULL, NULL), SSC_EUSAGE);
    ssc_options_free(options);
    ssc_options_free(NULL);
    ssc_run_close(NULL);
}

static bool collect(void *text, const char *bytes, size_t size_bytes)
{
    ssc_text_add(text, (ssc_str){bytes, size_bytes});
    return true;
}

static bool refuse(void *context, const char *bytes, size_t size_bytes)
{
    (void)context, (void)bytes, (void)size_bytes;
    return false;
}

static void a_run_outlives_its_options(void **state)
{
    ssc_options *options = ssc_options_new();
    assert_int_equal(ssc_options_set(options, "step-marker", "ProfilerStep#2", NULL), SSC_OK);
    assert_int_equal(ssc_options_set(options, "fail-on", "exposed_comm", NULL), SSC_OK);
    assert_int_equal(ssc_options_set(options, "set", "exposed_comm=0.1", NULL), SSC_OK);
    assert_int_equal(ssc_options_set(options, "by", "host", NULL), SSC_OK);
    assert_int_equal(ssc_options_check_repeats(options, "summary", NULL), SSC_OK);
    /* For a program the last value holds. */
    assert_int_equal(ssc_options_set(options, "by", "rank", NULL), SSC_OK);
    assert_int_equal(ssc_options_check_repeats(options, "summary", NULL), SSC_EUSAGE);
    ssc_run *run = open_run(options);
    ssc_options_free(options);

    ssc_text text = {.arena = *state};
    ssc_view view = {.struct_size = sizeof view, .format = "json"};
    assert_int_equal(ssc_render(run, &view, collect, &text, NULL), SSC_OK);
    assert_non_null(strstr(ssc_text_string(&text), "\"1\", \"count\": 1, \"mean_ns\": 2000000,"));
    assert_true(ssc_run_tripped_gate(run));
    ssc_run_close(run);
}

static void views_are_checked_and_a_refused_write_is_reported(void **state)
{
    (void)state;
    ssc_run *run;
    assert_int_equal(ssc_run_open_empty(&run, NULL), SSC_OK);
    const ssc_view wrong[] = {
        {.struct_size = 0},
        {.struct_size = sizeof(ssc_view), .format = "xml"},
        {.struct_size = sizeof(ssc_view), .command = "absent"},
        {.struct_size = sizeof(ssc_view), .tables = (const char *[]){"absent"}, .table_count = 1},
    };
    for (size_t i = 0; i < SSC_COUNT(wrong); i++)
        assert_int_equal(ssc_render(run, &wrong[i], NULL, NULL, NULL), SSC_EUSAGE);
    ssc_view right = {.struct_size = sizeof right};
    assert_int_equal(ssc_render(run, &right, NULL, NULL, NULL), SSC_OK);
    assert_int_equal(ssc_render(run, &right, refuse, NULL, NULL), SSC_EOUTPUT);
    ssc_run_close(run);
}

typedef struct {
    uint64_t done_bytes, total_bytes;
    bool went_back;
} progress;

static void note_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    progress *seen = context;
    *seen = (progress){done_bytes, total_bytes, seen->went_back || done_bytes < seen->done_bytes};
}

static void progress_rises_to_the_total(void **state)
{
    (void)state;
    progress seen = {0};
    ssc_options *options = ssc_options_new();
    ssc_options_on_progress(options, note_progress, &seen);
    ssc_run_close(open_run(options));
    ssc_options_free(options);
    assert_true(seen.total_bytes > 0 && seen.done_bytes == seen.total_bytes && !seen.went_back);
}

typedef struct {
    const ssc_run *run;
    ssc_text text;
    ssc_status status;
} reader;

static void *render_summary(void *context)
{
    reader *own = context;
    ssc_view view = {.struct_size = sizeof view};
    own->status = ssc_render(own->run, &view, collect, &own->text, NULL);
    return NULL;
}

static void threads_may_share_a_run(void **state)
{
    ssc_run *run = open_run(NULL);
    reader readers[4];
    pthread_t threads[SSC_COUNT(readers)];
    for (size_t i = 0; i < SSC_COUNT(readers); i++) {
        readers[i] = (reader){run, {.arena = ssc_arena_child(*state)}, SSC_EOUTPUT};
        assert_int_equal(pthread_create(&threads[i], NULL, render_summary, &readers[i]), 0);
    }
    for (size_t i = 0; i < SSC_COUNT(readers); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(readers[i].status, SSC_OK);
        assert_string_equal(ssc_text_string(&readers[i].text), ssc_text_string(&readers[0].text));
    }
    ssc_run_close(run);
}

static int64_t first_cell(const ssc_run *answer)
{
    int64_t value = -1;
    ssc_table_integer(ssc_run_table(answer, "result"), 0, 0, &value);
    return value;
}

static void an_answer_outlives_its_run_and_leaves_it_alone(void **state)
{
    (void)state;
    ssc_run *run = open_run(NULL), *answer;
    const char *query = "SELECT sum(duration_ns), max(name) FROM events WHERE kind = 'step'";
    size_t note_count = ssc_table_row_count(ssc_run_table(run, "diagnostics"));
    assert_int_equal(ssc_run_query(run, query, NULL, &answer, NULL), SSC_OK);
    assert_int_equal(ssc_table_column_count(ssc_run_table(run, "result")), 0);
    ssc_run_close(run);
    assert_int_equal(first_cell(answer), 12000000);
    assert_memory_equal(ssc_table_text(ssc_run_table(answer, "result"), 0, 1), "ProfilerStep#", 13);
    assert_int_equal(ssc_table_row_count(ssc_run_table(answer, "diagnostics")), note_count);
    ssc_run_close(answer);
}

static void a_query_can_be_wrong_or_interrupted(void **state)
{
    (void)state;
    ssc_run *run = open_run(NULL), *answer;
    ssc_error error;
    assert_int_equal(ssc_run_query(run, "SELECT absent", NULL, &answer, &error), SSC_EUSAGE);
    assert_non_null(strstr(error.message, "no such column: absent"));
    assert_null(answer);

    ssc_options *options = ssc_options_new();
    ssc_options_interrupt(options);
    const char *const slow[] = {
        "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT median(i) FROM n",
        "SELECT count(*) FROM events"};
    for (size_t i = 0; i < SSC_COUNT(slow); i++)
        assert_int_equal(ssc_run_query(run, slow[i], options, &answer, NULL), SSC_EINTERRUPTED);
    ssc_options_free(options);
    ssc_run_close(run);
}

static void *count_marked_steps(void *run)
{
    ssc_run *answer;
    ssc_status status = ssc_run_query(
        run, "SELECT count(*) FROM events JOIN steps USING (rank, step) WHERE kind = 'step'", NULL,
        &answer, NULL);
    return status == SSC_OK ? answer : NULL;
}

static void threads_may_query_one_run(void **state)
{
    (void)state;
    ssc_run *run = open_run(NULL);
    pthread_t threads[4];
    for (size_t i = 0; i < SSC_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_marked_steps, run), 0);
    for (size_t i = 0; i < SSC_COUNT(threads); i++) {
        void *answer;
        pthread_join(threads[i], &answer);
        assert_non_null(answer);
        assert_int_equal(first_cell(answer), 6);
        ssc_run_close(answer);
    }
    ssc_run_close(run);
}

static void events_of_a_file_that_has_changed_are_refused(void **state)
{
#define TRACE(duration) \
    "[{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"k\",\"ts\":5,\"dur\":" duration "}]"
    const char *path = temporary_file(*state, ssc_str_of(TRACE("7")));
    const char *const later[] = {TRACE("8"), TRACE("70"), TRACE("7")};
    ssc_run *run, *answer;
    assert_int_equal(ssc_run_open(&path, 1, NULL, &run, NULL), SSC_OK);
    for (size_t i = 0; i < SSC_COUNT(later); i++) {
        FILE *file = fopen(path, "w");
        assert_true(fputs(later[i], file) >= 0 && fclose(file) == 0);
        ssc_error error = {""};
        ssc_status status = ssc_run_query(run, "SELECT end_ns FROM events", NULL, &answer, &error);
        assert_int_equal(status, i < 2 ? SSC_EINPUT : SSC_OK);
        assert_true(i < 2 ? strstr(error.message, "has changed") != NULL
                          : first_cell(answer) == 7000);
        ssc_run_close(answer);
    }
    ssc_run_close(run);
}

static void a_diff_outlives_its_runs(void **state)
{
    (void)state;
    ssc_run *before = open_run(NULL), *after = open_run(NULL), *change, *again;
    assert_int_equal(ssc_run_diff(before, after, NULL, &change, NULL), SSC_OK);
    assert_int_equal(ssc_table_row_count(ssc_run_table(after, "diff")), 0);
    assert_int_equal(ssc_run_diff(change, after, NULL, &again, NULL), SSC_EUSAGE);
    ssc_run_close(before);
    ssc_run_close(after);

    const char *query = "SELECT before_ns + after_ns FROM diff WHERE name = 'step'";
    assert_int_equal(ssc_run_query(change, query, NULL, &again, NULL), SSC_OK);
    assert_int_equal(first_cell(again), 2 * 2000000);
    const ssc_table *sides = ssc_run_table(change, "diff_runs");
    assert_string_equal(ssc_table_text(sides, 0, ssc_table_find_column(sides, "path")),
                        two_ranks[0]);
    ssc_run_close(again);
    ssc_run_close(change);
}

static void a_column_outlives_its_batch_stream_table_and_run(void **state)
{
    (void)state;
    ssc_run *run = open_run(NULL);
    const ssc_table *steps = ssc_run_table(run, "steps");
    size_t duration = ssc_table_find_column(steps, "duration_ns");
    ssc_table *copy;
    assert_int_equal(ssc_table_copy(steps, (size_t[]){6}, 1, &copy, NULL), SSC_EUSAGE);
    assert_int_equal(ssc_table_copy(steps, (size_t[]){2, 0}, 2, &copy, NULL), SSC_OK);
    ssc_run_close(run);
    ssc_arrow_stream stream, unread;
    assert_int_equal(ssc_table_to_arrow(copy, &stream, NULL), SSC_OK);
    assert_int_equal(ssc_table_to_arrow(copy, &unread, NULL), SSC_OK);
    unread.release(&unread);
    ssc_table_free(copy);

    ssc_arrow_schema schema;
    ssc_arrow_array batch, end;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    assert_true(stream.get_next(&stream, &end) == 0 && !end.release);
    stream.release(&stream);
    ssc_arrow_schema field = *schema.children[duration];
    ssc_arrow_array column = *batch.children[duration];
    schema.children[duration]->release = NULL;
    batch.children[duration]->release = NULL;
    schema.release(&schema);
    batch.release(&batch);
    assert_true(!stream.release && !schema.release && !batch.release);

    assert_string_equal(field.name, "duration_ns");
    assert_memory_equal(column.buffers[1], ((int64_t[]){3000000, 1000000}), 2 * sizeof(int64_t));
    field.release(&field);
    column.release(&column);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(cells_are_read_by_their_type_and_only_inside_the_table),
        TEST(failures_have_a_status_and_a_message),
        TEST(a_run_outlives_its_options),
        TEST(views_are_checked_and_a_refused_write_is_reported),
        TEST(progress_rises_to_the_total),
        TEST(threads_may_share_a_run),
        TEST(an_answer_outlives_its_run_and_leaves_it_alone),
        TEST(a_query_can_be_wrong_or_interrupted),
        TEST(threads_may_query_one_run),
        TEST(events_of_a_file_that_has_changed_are_refused),
        TEST(a_diff_outlives_its_runs),
        TEST(a_column_outlives_its_batch_stream_table_and_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
