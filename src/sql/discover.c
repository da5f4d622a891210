/* `.tables` and `.schema TABLE`, as in SQLite's shell but with the meaning of each name. */
#include "sql/parts.h"
#include "table/declare.h"

typedef struct {
    const ssc_schema *schema;
    int64_t row_count; /* or SSC_UNKNOWN */
} listed_table;
typedef SSC_VEC(listed_table) listing;

static listing list_tables(const ssc_sql *sql)
{
    listing all = {0};
    *SSC_PUSH(sql->arena, all) = (listed_table){&ssc_events_schema, SSC_UNKNOWN};
    SSC_EACH(table, *sql->subject.tables)
        if (!table->schema->is_from_query)
            *SSC_PUSH(sql->arena, all) = (listed_table){table->schema, (int64_t)table->row_count};
    return all;
}

static void describe_tables(const listing *all, ssc_table *result)
{
    static const ssc_column columns[] = {TEXT("name", "of the table"),
                                         INTEGER("rows", "null for events, which were not read"),
                                         TEXT("title", "what it holds")};
    ssc_sql_begin_result(result, columns, SSC_COUNT(columns));
    SSC_EACH(table, *all)
        SSC_ROW(result, ssc_string(table->schema->name), ssc_int(table->row_count),
                ssc_string(table->schema->title));
}

static void describe_columns(const listing *all, const char *pattern, ssc_table *result)
{
    static const ssc_column columns[] = {TEXT("table", "its name"), TEXT("column", "its name"),
                                         TEXT("type", "integer, real or text"),
                                         TEXT("meaning", "what it holds")};
    ssc_sql_begin_result(result, columns, SSC_COUNT(columns));
    SSC_EACH(table, *all) {
        const ssc_schema *schema = table->schema;
        for (size_t i = 0; ssc_glob(pattern, schema->name) && i < schema->column_count; i++)
            SSC_ROW(result, ssc_string(schema->name), ssc_string(schema->columns[i].name),
                    ssc_string(ssc_type_names[schema->columns[i].type]),
                    ssc_string(schema->columns[i].meaning));
    }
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
    return result->row_count ? SSC_OK
                             : ssc_fail(error, SSC_EUSAGE,
                                        "no such table: %s; the query .tables lists them", name);
}
