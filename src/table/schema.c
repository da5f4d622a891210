/* The tables that every command has, and the list of all subjects. */
#include "table/declare.h"

const char *const ssc_type_names[] = {"integer", "real", "text"};

static const ssc_column findings[] = {
    TEXT("id", "stable name of the kind of finding"),
    TEXT("subject", "what it is about, in words"),
    INTEGER("rank", "the culprit, if it is one rank"),
    INTEGER("stage", "the pipeline stage concerned"),
    TEXT("cause", "compute, input, host, link, ..."),
    TIME("cost", "for one step"),
    TEXT("steps", "the aligned steps affected, as in 0,3,4; null if not told apart"),
    TEXT("message", "what is wrong"),
    TEXT("advice", "what to try"),
    TEXT("evidence", "why we think so"),
};

static const ssc_column diagnostics[] = {
    TEXT("level", "note or warning"),
    TEXT("id", "stable name of the kind"),
    TEXT("source", "the file concerned"),
    INTEGER("count", "how many cases"),
    TEXT("message", "what was repaired, dropped or assumed"),
};

static const ssc_column thresholds[] = {
    TEXT("name", "as --set takes it"),
    REAL("value", "in force for this run"),
    TEXT("meaning", "what it decides"),
};

static const ssc_column columns[] = {
    TEXT("table", "as --table takes it"),
    TEXT("column", "name"),
    TEXT("type", "integer, real or text"),
    TEXT("meaning", "what it holds"),
};

static const ssc_column commands[] = {
    TEXT("name", "as the command line takes it"),
    TEXT("operands", "what follows the name"),
    TEXT("purpose", "what it answers"),
    TEXT("examples", "command lines, one a line"),
};

static const ssc_column options[] = {
    TEXT("command", "the command that takes it"),
    TEXT("name", "without its dashes"),
    TEXT("value", "what follows it; null for a switch"),
    TEXT("purpose", "what it does"),
};

static const ssc_schema common_schemas[] = {
    SCHEMA(findings, "Findings"),
    SCHEMA(diagnostics, "How far to trust it"),
    SCHEMA(thresholds, "Thresholds"),
    SCHEMA(columns, "Tables and columns"),
    SCHEMA(commands, "Commands"),
    SCHEMA(options, "Options"),
    {0},
};

const ssc_schema *const ssc_schemas[] = {ssc_step_schemas,   ssc_input_schemas,
                                         ssc_system_schemas, ssc_metrics_schemas,
                                         ssc_replay_schemas, ssc_diff_schemas,
                                         ssc_plan_schemas,   ssc_validation_schemas,
                                         ssc_chart_schemas,  ssc_report_schemas,
                                         ssc_sql_schemas,    ssc_ingest_schemas,
                                         common_schemas,     NULL};
