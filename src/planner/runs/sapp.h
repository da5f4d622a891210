/* SAPP-ND's debug.csv. ssc_read_runs() reads it. */
#ifndef SSC_PLANNER_RUNS_SAPP_H
#define SSC_PLANNER_RUNS_SAPP_H

#include "io/sink.h"
#include "planner/runs/runs.h"

/* The file's text. Rows need a complete layout, `estimated_ns`, `total_ns` and `memory_bytes`. */
ssc_str ssc_debug_csv(ssc_arena *arena, const ssc_measured_run *rows, size_t count);
extern const ssc_file_kind ssc_debug_csv_file;

#endif
