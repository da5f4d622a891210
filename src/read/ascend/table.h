/* The profiler's CSV tables, row by row. A row that cannot be read is dropped with a warning. */
#ifndef SSC_READ_ASCEND_TABLE_H
#define SSC_READ_ASCEND_TABLE_H

#include "io/text/csv.h"
#include "read/ascend/rank.h"

/* The headers by which the tables are known. */
#define SSC_ASCEND_KERNEL_HEADER "Accelerator Core"
#define SSC_ASCEND_STEP_HEADER "Communication(Not Overlapped)"

typedef struct {
    /* Set by the caller. */
    const char *path;
    const char *const *headers; /* ends with NULL; the first is the one that it is known by */
    size_t required_count;      /* of the first headers */

    ssc_csv *csv;
    int *columns;
    int64_t row_count, dropped_count;
    bool is_dropped; /* the current row */
    ssc_error first_fault;
} ssc_ascend_table;

SSC_CHECKED ssc_status ssc_ascend_table_open(ssc_ascend_table *table, ssc_arena *arena,
                                             ssc_source *source, ssc_error *error);
bool ssc_ascend_table_next(ssc_ascend_table *table);

/* `header` is a position in table->headers. */
ssc_str ssc_ascend_table_text(const ssc_ascend_table *table, int header);
/* From microseconds. Drops the row if the field is no time. */
int64_t ssc_ascend_table_ns(ssc_ascend_table *table, int header);
/* `fault` completes "the field is ...". */
void ssc_ascend_table_drop(ssc_ascend_table *table, int header, const char *fault);

/* Reports the dropped rows, and fails if no other was left. */
SSC_CHECKED ssc_status ssc_ascend_table_close(const ssc_ascend_table *table, ssc_notes *notes,
                                              ssc_error *error);

/* The compute time of all steps in a step table; 0 if it is absent or unreadable. */
int64_t ssc_ascend_reported_compute_ns(ssc_arena *arena, const char *path);

/* Reads cluster_step_trace_time.csv, which has the step table of every rank. */
SSC_CHECKED ssc_status ssc_ascend_read_cluster_table(ssc_reading *reading, ssc_error *error);

#endif
