#include "compare.h"

#include "api/run.h"
#include "chrome_outcome.h"
#include "unpack.h"

#define DIGEST_FOLDER "digests"

static void close_run(void *run)
{
    ssc_run_close(run);
}

/* NULL if it is refused. */
static ssc_run *run_on(const trial *given, const char *command, const char *folder,
                       ssc_error *error)
{
    ssc_options *options = ssc_options_new();
    options->settings.thread_count = 1;
    if (strcmp(command, "ingest") == 0 &&
        (ssc_options_set(options, "output", DIGEST_FOLDER, error) != SSC_OK ||
         ssc_options_set(options, "part", "0/1", error) != SSC_OK))
        fail(given, "ingest takes its options", error->message);
    ssc_run *run;
    ssc_status status = ssc_run_command(command, &folder, 1, options, &run, error);
    ssc_options_free(options);
    if (status != SSC_OK)
        return NULL;
    ssc_arena_defer(given->arena, close_run, run);
    return run;
}

static const char *say_cell(ssc_arena *arena, ssc_type type, ssc_value cell)
{
    if (type == SSC_TEXT)
        return cell.text ? cell.text : "null";
    return type == SSC_REAL ? ssc_format(arena, "%.17g", cell.real)
                            : ssc_format(arena, "%lld", (long long)cell.integer);
}

static bool is_same_cell(ssc_type type, ssc_value a, ssc_value b)
{
    if (type == SSC_TEXT)
        return ssc_same_text(a.text, b.text);
    return type == SSC_REAL ? a.real == b.real || (isnan(a.real) && isnan(b.real))
                            : a.integer == b.integer;
}

static void compare_tables(const trial *given, const ssc_table *a, const ssc_table *b)
{
    ssc_arena *arena = given->arena;
    for (size_t row = 0; row < a->count && row < b->count; row++) {
        for (size_t column = 0; column < a->schema->column_count; column++) {
            const ssc_column *kind = &a->schema->columns[column];
            ssc_value x = ssc_table_value(a, row, column), y = ssc_table_value(b, row, column);
            if (!is_same_cell(kind->type, x, y))
                fail(given, "digests give the same cells",
                     ssc_format(arena, "%s.%s, row %zu: %s, not %s", a->schema->name, kind->name,
                                row, say_cell(arena, kind->type, y),
                                say_cell(arena, kind->type, x)));
        }
    }
    if (a->count != b->count)
        fail(given, "digests give the same rows", a->schema->name);
}

void compare_digests(const trial *given)
{
    ssc_error error;
    const ssc_run *direct = run_on(given, "summary", BUNDLE_FOLDER, &error);
    if (!direct)
        return;
    if (!run_on(given, "ingest", BUNDLE_FOLDER, &error))
        fail(given, "what can be read can be stored", error.message);
    const ssc_run *stored = run_on(given, "summary", DIGEST_FOLDER, &error);
    if (!stored)
        fail(given, "what is stored can be read", error.message);
    /* This first, since it tells why other tables differ. */
    compare_tables(given, ssc_run_table(direct, "diagnostics"),
                   ssc_run_table(stored, "diagnostics"));
    SSC_EACH_TABLE(table, direct->task.result->tables)
        compare_tables(given, table, ssc_run_table(stored, table->schema->name));
}

void compare_parsers(const trial *given)
{
    for (int variant = 0; variant < 3; variant++) {
        ssc_chrome chrome = {.wants_spans_only = variant == 1, .is_one_of_a_series = variant == 2};
        chrome_outcome fast = read_chrome_outcome(given->arena, given->first_path, chrome);
        chrome.takes_plain_path = true;
        chrome_outcome plain = read_chrome_outcome(given->arena, given->first_path, chrome);
        if (fast.hash != plain.hash || fast.event_count != plain.event_count)
            fail(given, "the fast and the plain path agree", given->first_path);
    }
}
