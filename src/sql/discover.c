/* `.tables` and `.schema TABLE`, as in SQLite's shell but with the meaning of each name. */
#include "sql/parts.h"

typedef struct {
    const ssc_schema *schema;
    int64_t row_count; /* or SSC_UNKNOWN */
} listed_table;
typedef SSC_VEC(listed_table) listing;

static listing list_tables(const ssc_sql *sql)
{
    listing all = {0};
    *SSC_PUSH(sql->arena, all) = (listed_table){&sql->events, SSC_UNKNOWN};
    SSC_EACH_TABLE(table, sql->subject.tables)
        if (!table->schema->is_from_query)
            *SSC_PUSH(sql->arena, all) = (listed_table){table->schema, (int64_t)table->count};
    return all;
}

// clang-format off
#define ssc_catalogue_columns(X)                                 \
    X(TEXT, name, "of the table")                                \
    X(INTEGER, rows, "null for events, which were not read")     \
    X(TEXT, title, "what it holds")
SSC_RESULT(catalogue);
// clang-format on

static void describe_tables(const listing *all, ssc_table *result)
{
    ssc_sql_begin_result(result, ssc_catalogue_schema());
    SSC_EACH(table, *all)
        ssc_table_add(result, &SSC_ROW(catalogue, .name = table->schema->name,
                                       .rows = table->row_count, .title = table->schema->title));
}

static void describe_columns(const listing *all, const char *pattern, ssc_table *result)
{
    ssc_sql_begin_result(result, ssc_columns_schema());
    SSC_EACH(table, *all)
        if (ssc_glob(pattern, table->schema->name))
            ssc_list_columns(result, table->schema);
}

bool ssc_sql_is_discovery(const char *query)
{
    return ssc_str_starts(ssc_str_trim(ssc_str_of(query)), ".");
}

ssc_status ssc_sql_discover(const ssc_sql *sql, const char *query, ssc_table *result,
                            ssc_error *error)
{
    static const char *const between_words = " \t\r\n;\"'";
    char *rest = NULL;
    const char *verb = strtok_r(ssc_format(sql->arena, "%s", query), between_words, &rest);
    const char *name = strtok_r(NULL, between_words, &rest);
    listing all = list_tables(sql);
    if (strcmp(verb, ".tables") == 0 && !name) {
        describe_tables(&all, result);
        return SSC_OK;
    }
    if (strcmp(verb, ".schema") != 0 || strtok_r(NULL, between_words, &rest))
        return ssc_fail(error, SSC_EUSAGE, "'%s': expected SQL, .tables or '.schema TABLE'", query);
    describe_columns(&all, name ? name : "*", result);
    return result->count ? SSC_OK
                         : ssc_fail(error, SSC_EUSAGE,
                                    "no such table: %s; the query .tables lists them", name);
}
