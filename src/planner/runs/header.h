/* What the headers of a table of runs mean. */
#ifndef SSC_PLANNER_RUNS_HEADER_H
#define SSC_PLANNER_RUNS_HEADER_H

#include "planner/runs/runs.h"

typedef enum {
    SSC_CELL_UNUSED, /* measure writes it for people */
    SSC_CELL_NAME,
    SSC_CELL_COUNT, /* from 1 */
    SSC_CELL_ZERO_STAGE,
    SSC_CELL_SWITCH,
    SSC_CELL_RECOMPUTE,
    SSC_CELL_PRECISION,
    SSC_CELL_SETTING,
    SSC_CELL_CUT,
    SSC_CELL_OUTCOME,
    SSC_CELL_MEMORY,
    SSC_CELL_TIME, /* this and the rest are times */
    SSC_CELL_TOTAL,
    SSC_CELL_MEASURED_PART,
    SSC_CELL_ESTIMATED_PART,
} ssc_cell_kind;

typedef struct {
    const char *spellings; /* in lower case, each followed by a space */
    ssc_cell_kind kind;
    size_t offset; /* in ssc_measured_run */
} ssc_run_field;

typedef struct {
    const ssc_run_field *field; /* NULL if the header is none of ours */
    double unit;                /* in ns or bytes; 0 if the header states none */
} ssc_run_header;

/* Ignores case, and takes "Step time (ms)" for step_time_ms. */
ssc_run_header ssc_parse_run_header(ssc_str text);

/* The part of an estimate whose header differs from the layout's `recompute` only in case. */
extern const ssc_run_field ssc_recompute_time_field;

#endif
