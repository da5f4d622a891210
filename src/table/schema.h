/* Each table is declared once. Output, help and the reference in docs/ all come from this. */
#ifndef SSC_TABLE_SCHEMA_H
#define SSC_TABLE_SCHEMA_H

#include "base/base.h"

typedef enum {
    SSC_UNIT_NONE,
    SSC_UNIT_NS,
    SSC_UNIT_BYTES,
    SSC_UNIT_BYTES_PER_SECOND,
    SSC_UNIT_SHARE, /* 1 is all */
    SSC_UNIT_COUNT,
} ssc_unit;

/* As the table `columns` and SQL spell them. */
extern const char *const ssc_type_names[SSC_TEXT + 1];

typedef struct {
    const char *name;
    ssc_type type;
    ssc_unit unit;
    const char *meaning;
} ssc_column;

typedef struct {
    const char *name, *title;
    const ssc_column *columns;
    size_t column_count;
    /* The answer to a query. It has no columns until there is one; then the user has chosen them.
     */
    bool is_from_query;
} ssc_schema;

/* A list for each subject, in a file of its own. An entry without a name ends it. */
extern const ssc_schema ssc_step_schemas[];
extern const ssc_schema ssc_input_schemas[];
extern const ssc_schema ssc_system_schemas[];
extern const ssc_schema ssc_metrics_schemas[];
extern const ssc_schema ssc_replay_schemas[];
extern const ssc_schema ssc_diff_schemas[];
extern const ssc_schema ssc_plan_schemas[];
extern const ssc_schema ssc_validation_schemas[];
extern const ssc_schema ssc_chart_schemas[];
extern const ssc_schema ssc_report_schemas[];
extern const ssc_schema ssc_sql_schemas[];
extern const ssc_schema ssc_ingest_schemas[];

/* Only SQL has this table, so it is in no list. */
extern const ssc_schema ssc_events_schema;

/* All those lists, then NULL. */
extern const ssc_schema *const ssc_schemas[];

#endif
