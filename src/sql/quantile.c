/* Quantiles as aggregates, by the same method as `step_stats`. Nulls are passed over. */
#include "base/stats.h"
#include "sql/parts.h"

typedef struct {
    const char *name;
    int argument_count;
    double whole; /* the second argument that asks for the largest value */
    const char *usage;
} quantile_function;

static const quantile_function functions[] = {
    {"median", 1, 1, "median(x) takes numbers"},
    {"quantile", 2, 1, "quantile(x, q) takes numbers, and one q from 0 to 1"},
    {"percentile", 2, 100, "percentile(x, p) takes numbers, and one p from 0 to 100"},
};

/* SQLite zeroes it, and calls finish() however the query ends. */
typedef struct {
    ssc_arena *arena;
    ssc_sample sample;
    double q, latest;
} aggregate;

static bool is_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

static ssc_status keep_latest(void *context, ssc_error *error)
{
    (void)error;
    aggregate *so_far = context;
    ssc_sample_add(so_far->arena, &so_far->sample, so_far->latest);
    return SSC_OK;
}

static void add(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    if (sqlite3_value_type(argv[0]) == SQLITE_NULL)
        return;
    const quantile_function *function = sqlite3_user_data(context);
    aggregate *so_far = sqlite3_aggregate_context(context, sizeof *so_far);
    if (!so_far) {
        sqlite3_result_error_nomem(context);
        return;
    }
    double q = argc == 1            ? 0.5
               : is_number(argv[1]) ? sqlite3_value_double(argv[1]) / function->whole
                                    : -1;
    if (!is_number(argv[0]) || q < 0 || q > 1 || (so_far->arena && q != so_far->q)) {
        sqlite3_result_error(context, function->usage, -1);
        return;
    }
    if (!so_far->arena)
        so_far->arena = ssc_arena_new();
    so_far->q = q;
    so_far->latest = sqlite3_value_double(argv[0]);
    if (ssc_guard(so_far->arena, keep_latest, so_far, NULL) != SSC_OK)
        sqlite3_result_error_nomem(context);
}

static void finish(sqlite3_context *context)
{
    aggregate *all = sqlite3_aggregate_context(context, 0);
    if (!all)
        return;
    ssc_vtab_give(context, ssc_real(ssc_quantile(&all->sample, all->q)), false);
    ssc_arena_free(all->arena);
}

ssc_status ssc_sql_add_quantiles(ssc_sql *sql, ssc_error *error)
{
    for (const quantile_function *each = functions; each < functions + SSC_COUNT(functions);
         each++) {
        int code = sqlite3_create_function(sql->handle, each->name, each->argument_count,
                                           SQLITE_UTF8 | SQLITE_DETERMINISTIC, (void *)each, NULL,
                                           add, finish);
        SSC_TRY(ssc_sql_check(sql, code, error));
    }
    return SSC_OK;
}
