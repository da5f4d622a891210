/* Tables of runs, measured or estimated: the one reader for predict, calibrate and validate.
 *
 * A row holds what the file states and no more. ssc_complete_layout() gives the defaults, and says
 * whether the layout is possible. */
#ifndef SSC_PLANNER_RUNS_RUNS_H
#define SSC_PLANNER_RUNS_RUNS_H

#include "base/notes.h"
#include "io/sink.h"
#include "planner/cost/estimate.h"
#include "planner/cost/layout.h"
#include "planner/cost/tuning.h"

/* The parts that a profile can tell apart. What they leave of the time is idle. */
typedef enum {
    SSC_MEASURED_COMP,
    SSC_MEASURED_DP, /* with op_wait */
    SSC_MEASURED_MP, /* with sp_wait */
    SSC_MEASURED_EP,
    SSC_MEASURED_CP,
    SSC_MEASURED_PP,
    SSC_MEASURED_COUNT,
} ssc_measured_part;

typedef enum { SSC_OUTCOME_OK, SSC_OUTCOME_OOM, SSC_OUTCOME_FAILED } ssc_outcome;

/* Unknown is SSC_UNKNOWN, NAN or NULL. A time without a unit is taken for milliseconds. */
typedef struct {
    int64_t number;     /* among the data rows, from 1 */
    int64_t line;       /* in the file, from 1 */
    int64_t stated_row; /* the column `row`: the row of another file that this one estimates */
    const char *model, *device;
    const char *group; /* rows with equal text are alternatives for one job */
    ssc_workload workload;
    ssc_layout layout;
    ssc_tuning tuning;
    ssc_outcome outcome;
    bool states_outcome;      /* if not, it is taken to be ok */
    double time_ns, total_ns; /* `time` and `TOTAL`; above 0 where known */
    double memory_bytes;
    double measured_ns[SSC_MEASURED_COUNT]; /* all known, or none */
    double estimated_ns[SSC_COST_COUNT];    /* likewise */
} ssc_measured_run;

typedef struct {
    const char *path;
    SSC_VEC(ssc_measured_run) rows; /* at least one */
    bool has_time, has_total;       /* the columns, though their cells may be blank */
} ssc_runs;

/* An error names the line, the column and the cause. Leaves `notes->source` at this file. */
SSC_CHECKED ssc_status ssc_read_runs(ssc_arena *arena, const char *path, ssc_notes *notes,
                                     ssc_runs *runs, ssc_error *error);

/* A row of which nothing is known. */
ssc_measured_run ssc_unknown_run(void);

/* ---- Parts ---- */

/* As SAPP-ND's headers spell them. */
extern const char *const ssc_measured_headers[SSC_MEASURED_COUNT];
extern const char *const ssc_estimated_headers[SSC_COST_COUNT];

/* Whether the row has measured parts. */
bool ssc_is_classified(const ssc_measured_run *row);
/* What they leave of its time. Negative if they claim more; NAN if it has none. */
double ssc_idle_ns(const ssc_measured_run *row);

/* The measured parts that the parts of an estimate stand for. */
void ssc_fold_estimate(const double estimated[SSC_COST_COUNT], double folded[SSC_MEASURED_COUNT]);

/* ---- The numbers of a workload and a layout, for code that treats them all alike ---- */

typedef enum {
    SSC_DIMENSION_GPUS,
    SSC_DIMENSION_GPUS_PER_NODE,
    SSC_DIMENSION_GLOBAL_BATCH,
    SSC_DIMENSION_SEQ_LEN,
    SSC_DIMENSION_PRECISION,
    SSC_DIMENSION_FLASH,
    SSC_DIMENSION_DP, /* the layout starts here */
    SSC_DIMENSION_TP,
    SSC_DIMENSION_PP,
    SSC_DIMENSION_VPP,
    SSC_DIMENSION_CP,
    SSC_DIMENSION_EP,
    SSC_DIMENSION_ETP,
    SSC_DIMENSION_MBS,
    SSC_DIMENSION_MBN,
    SSC_DIMENSION_ZERO,
    SSC_DIMENSION_OP,
    SSC_DIMENSION_SP,
    SSC_DIMENSION_RECOMPUTE,
    SSC_DIMENSION_COUNT,
} ssc_dimension;

const char *ssc_dimension_name(ssc_dimension dimension);
int64_t ssc_dimension_of(const ssc_measured_run *row, ssc_dimension dimension);
void ssc_set_dimension(ssc_measured_run *row, ssc_dimension dimension, int64_t value);
/* As a file spells it: "4", "full". NULL if unknown. */
const char *ssc_say_dimension(ssc_arena *arena, const ssc_measured_run *row,
                              ssc_dimension dimension);

/* SAPP-ND's debug.csv. ssc_read_runs() reads it. */

/* The file's text. Rows need a complete layout, `estimated_ns`, `total_ns` and `memory_bytes`. */
ssc_str ssc_debug_csv(ssc_arena *arena, const ssc_measured_run *rows, size_t count);
extern const ssc_file_kind ssc_debug_csv_file;

#endif
