/* Every table is declared once, as a list of its columns:
 *
 *     #define ssc_launch_columns(X)               \
 *         X(INTEGER, rank, "global rank")         \
 *         X(TIME, delay_ns, "until the work began", SSC_SUM)
 *
 * A column has a kind, a name, a meaning, and perhaps options. SSC_FIELDS() turns the list into the
 * fields of a struct, and SSC_SCHEMA() into their description. Code that knows the table uses the
 * struct, so a misspelt column does not compile. Code that works on any table goes by the
 * description: renderers, SQL, the stored form and the merge. */
#ifndef SSC_TABLE_SCHEMA_H
#define SSC_TABLE_SCHEMA_H

#include "base/intervals.h"

#include <math.h>
#include <stddef.h>

typedef enum {
    SSC_UNIT_NONE,
    SSC_UNIT_NS,
    SSC_UNIT_BYTES,
    SSC_UNIT_BYTES_PER_SECOND,
    SSC_UNIT_SHARE, /* 1 is all */
    SSC_UNIT_FLOPS,
    SSC_UNIT_FLOPS_PER_SECOND,
    SSC_UNIT_COUNT,
} ssc_unit;

/* How a column lies in its row. Results have only plain values. */
typedef enum {
    SSC_FORM_PLAIN,    /* a number of 1, 4 or 8 bytes, or a text */
    SSC_FORM_NAME,     /* a text of which the run has one copy */
    SSC_FORM_PATH,     /* a text that need not be UTF-8 */
    SSC_FORM_WORD,     /* an enum */
    SSC_FORM_INSTANT,  /* a time on a clock */
    SSC_FORM_INTERVAL, /* ssc_interval */
    SSC_FORM_BY_WORD,  /* an array of durations, one for each value of an enum */
    SSC_FORM_PART,     /* a row of another table, in place */
    SSC_FORM_OPTIONAL, /* a pointer to one, or NULL */
    SSC_FORM_LIST,     /* `at` and `count` of several */
} ssc_form;

/* What becomes of a column when rows are merged: see table/merge.h. */
typedef enum { SSC_MERGE_FIRST, SSC_MERGE_KEY, SSC_MERGE_SUM, SSC_MERGE_MAX } ssc_merge_rule;

typedef struct ssc_schema ssc_schema;

typedef struct {
    const char *name;
    ssc_type type;
    ssc_unit unit;
    const char *meaning;

    size_t offset, size_bytes;
    ssc_form form;
    ssc_merge_rule merge;
    bool is_never_null;
    bool is_said_in_gib; /* to people; other bytes are said in powers of 1000 */
    double least, most;  /* both 0 for no limit */
    const char *const *words;
    size_t word_count;
    const char *target; /* the list that it indexes: the nearest of that name in an enclosing row */
    const ssc_schema *(*rows)(void);
} ssc_column;

struct ssc_schema {
    const char *name, *title;
    const ssc_column *columns;
    size_t column_count, row_bytes;
    bool is_from_query; /* then the user has chosen its columns, or it has none yet */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `column` is a declarator
#define SSC_EACH_COLUMN(column, schema)                \
    for (const ssc_column *column = (schema)->columns; \
         column && column < (schema)->columns + (schema)->column_count; column++)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off

/* ---- Kinds: the field's type, its null, and its description ---- */

#define SSC_AS_TEXT const char *, NULL, .type = SSC_TEXT
#define SSC_AS_INTEGER int64_t, SSC_UNKNOWN, .type = SSC_INTEGER
#define SSC_AS_REAL double, NAN, .type = SSC_REAL
#define SSC_AS_TIME SSC_AS_INTEGER, .unit = SSC_UNIT_NS
#define SSC_AS_REAL_TIME SSC_AS_REAL, .unit = SSC_UNIT_NS
#define SSC_AS_BYTES SSC_AS_INTEGER, .unit = SSC_UNIT_BYTES
#define SSC_AS_RATE SSC_AS_REAL, .unit = SSC_UNIT_BYTES_PER_SECOND
#define SSC_AS_FLOPS SSC_AS_REAL, .unit = SSC_UNIT_FLOPS
#define SSC_AS_FLOP_RATE SSC_AS_REAL, .unit = SSC_UNIT_FLOPS_PER_SECOND
#define SSC_AS_SHARE SSC_AS_REAL, .unit = SSC_UNIT_SHARE

/* The rest are for stored tables. A column that is added to one must be able to be null, since
 * older files lack it; a flag is then false, and a list empty. */
#define SSC_AS_COUNT SSC_AS_INTEGER, SSC_NEVER_NULL, SSC_RANGE(0, 0x1p48) /* so sums cannot overflow */
#define SSC_AS_DURATION SSC_AS_TIME, SSC_NEVER_NULL, SSC_RANGE(0, INFINITY)
#define SSC_AS_INSTANT SSC_AS_TIME, SSC_NEVER_NULL, .form = SSC_FORM_INSTANT
#define SSC_AS_INTERVAL ssc_interval, 0, .form = SSC_FORM_INTERVAL, .rows = ssc_interval_schema
#define SSC_AS_FLAG bool, false, SSC_RANGE(0, 1)
#define SSC_AS_UP_TO(field, most) field, 0, SSC_NEVER_NULL, SSC_RANGE(0, most)
#define SSC_AS_INDEX uint32_t, SSC_NONE, .type = SSC_INTEGER
#define SSC_AS_REF(list) SSC_AS_INDEX, .target = #list
#define SSC_AS_FLOAT float, NAN, .type = SSC_REAL
#define SSC_AS_NAME SSC_AS_TEXT, .form = SSC_FORM_NAME
#define SSC_AS_PATH SSC_AS_TEXT, .form = SSC_FORM_PATH
#define SSC_AS_WORD(field, names) field, 0, .form = SSC_FORM_WORD, SSC_WORDS(names) /* null if names[0] is */
#define SSC_AS_BY_WORD(names) __typeof__(int64_t[SSC_COUNT(names)]), 0, .form = SSC_FORM_BY_WORD, SSC_WORDS(names)
#define SSC_AS_PART(row) ssc_##row, 0, .form = SSC_FORM_PART, .rows = ssc_##row##_schema
#define SSC_AS_OPTIONAL(row) ssc_##row *, NULL, .form = SSC_FORM_OPTIONAL, .rows = ssc_##row##_schema
#define SSC_AS_LIST(row) ssc_##row##_list, 0, .form = SSC_FORM_LIST, .rows = ssc_##row##_schema
#define SSC_AS_VIEW(row) ssc_##row##_view, 0, .form = SSC_FORM_LIST, .rows = ssc_##row##_schema

/* ---- Options ---- */

#define SSC_NEVER_NULL .is_never_null = true /* of a list: never empty */
#define SSC_RANGE(low, high) .least = (low), .most = (high)
#define SSC_NOT_NEGATIVE SSC_RANGE(0, INFINITY)
#define SSC_WORDS(names) .words = (names), .word_count = SSC_COUNT(names)
#define SSC_IN_GIB .is_said_in_gib = true
#define SSC_KEY .merge = SSC_MERGE_KEY
#define SSC_SUM .merge = SSC_MERGE_SUM
#define SSC_MAX .merge = SSC_MERGE_MAX

/* ---- What a list of columns becomes ---- */

#define SSC_APPLY(macro, ...) macro(__VA_ARGS__)
#define SSC_FIELD(kind, name, ...) SSC_APPLY(SSC_FIELD_OF, name, SSC_AS_##kind)
#define SSC_FIELD_OF(name, type, null, ...) type name;
#define SSC_NULL(kind, name, ...) SSC_APPLY(SSC_NULL_OF, name, SSC_AS_##kind)
#define SSC_NULL_OF(name, type, null, ...) .name = (null),
#define SSC_DESCRIBE(kind, name, ...) SSC_APPLY(SSC_DESCRIBE_AS, name, SSC_AS_##kind, .meaning = __VA_ARGS__)
#define SSC_DESCRIBE_AS(field, type, null, ...) \
    {#field, .offset = offsetof(row, field), .size_bytes = sizeof(((row *)0)->field), __VA_ARGS__},

#define SSC_FIELDS(table) ssc_##table##_columns(SSC_FIELD)

/* Defines ssc_TABLE_schema(), for a struct that has the table's fields and perhaps more. */
#define SSC_SCHEMA(table, type) SSC_SCHEMA_OF(table, type, ssc_##table##_columns(SSC_DESCRIBE))
#define SSC_SCHEMA_OF(table, type, ...)                                               \
    static inline const ssc_schema *ssc_##table##_schema(void)                        \
    {                                                                                 \
        typedef type row;                                                             \
        static const ssc_column columns[] = {__VA_ARGS__};                            \
        static const ssc_schema schema = {#table, NULL, columns, SSC_COUNT(columns),  \
                                          .row_bytes = sizeof(row)};                  \
        return &schema;                                                               \
    }

/* Defines the row ssc_TABLE, its schema, ssc_TABLE_list, and ssc_TABLE_view, which cannot grow.
 * Any further fields are neither stored nor merged. */
#define SSC_TABLE(table) SSC_TABLE_WITH(table, )
#define SSC_TABLE_WITH(table, ...)                                            \
    typedef struct ssc_##table { SSC_FIELDS(table) __VA_ARGS__ } ssc_##table; \
    SSC_SCHEMA(table, ssc_##table)                                            \
    SSC_LISTS(table)

/* The same for a table of one column, whose rows are plain values. */
#define SSC_VALUES(table, kind, ...)                                                   \
    typedef struct { SSC_FIELD(kind, value, __VA_ARGS__) } ssc_##table##_cell;         \
    typedef __typeof__(((ssc_##table##_cell *)0)->value) ssc_##table;                     \
    SSC_SCHEMA_OF(table, ssc_##table##_cell, SSC_DESCRIBE(kind, value, __VA_ARGS__))   \
    SSC_LISTS(table)

#define SSC_LISTS(table)                                                          \
    typedef struct { const ssc_##table *at; size_t count; } ssc_##table##_view;   \
    typedef SSC_VEC(ssc_##table) ssc_##table##_list

#define ssc_interval_columns(X) X(INSTANT, start_ns, "") X(INSTANT, end_ns, "")
SSC_SCHEMA(interval, ssc_interval)

// clang-format on

#endif
