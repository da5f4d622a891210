/* Describes charts in the tables `charts` and `chart_*`. Nothing here draws. */
#ifndef SSC_ANALYSIS_CHART_CHART_H
#define SSC_ANALYSIS_CHART_CHART_H

#include "analysis/analysis.h"
#include "planner/runs/runs.h"

/* Fills the table `colors`. */
void ssc_list_colors(ssc_tables *tables);

/* Estimates, which come best first, with `estimated_ns` and `total_ns`. The title and the table
 * under the bars show whatever else the rows know. Shows at most `most`, and none that takes 20
 * times the best. */
void ssc_chart_ranking(ssc_tables *tables, const ssc_measured_run *rows, size_t count, size_t most);

typedef struct {
    const ssc_measured_run *measured, *estimated;
} ssc_run_pair;

/* Measurements beside their estimates; the pairs come fastest first. Unless the two are known to
 * share a unit, each has an axis of its own. */
void ssc_chart_comparison(ssc_tables *tables, const char *file, const ssc_run_pair *pairs,
                          size_t count, bool shares_unit);

/* ---- For the functions above ---- */

/* More slots than this are too narrow to read. */
enum { SSC_MOST_SLOTS = 48 };

typedef struct {
    const char *kind, *title, *subtitle, *axis, *second_axis, *slot, *scale;
} ssc_chart_labels;

typedef struct {
    ssc_arena *arena;
    ssc_tables *tables;
    int64_t number, slot;
} ssc_chart;

ssc_chart ssc_chart_begin(ssc_tables *tables, ssc_chart_labels labels);
/* Starts the next slot, to which the two below add. */
void ssc_chart_slot(ssc_chart *chart, const char *label);
/* Stacks a part on a bar, unless its value is 0 or unknown. */
void ssc_chart_stack(ssc_chart *chart, int bar, int axis, const char *part, double value);
/* `part` gives the colour; NULL for a neutral one. */
void ssc_chart_cell(ssc_chart *chart, const char *name, const char *part, const char *text,
                    double tint);

typedef struct {
    const char *name, *mark, *color;
} ssc_chart_series;
/* One of some colours that are easily told apart. */
const char *ssc_series_color(size_t index);
void ssc_chart_point(ssc_chart *chart, ssc_chart_series series, double x, double y, double size,
                     const char *label);

/* Which of `count` items goes in a slot: all of them or, if there are too many, some at even
 * distances from the first to the last. */
size_t ssc_chart_slot_count(size_t count);
size_t ssc_chart_item(size_t slot, size_t count);

/* The unit that suits an axis which reaches `largest_ns`. */
typedef struct {
    const char *name;
    double ns;
} ssc_axis_unit;
ssc_axis_unit ssc_axis_unit_for(double largest_ns);

/* One step across ranks, for pages. Other output does not pay for it. */

/* Some of a rank's own work, on its own clock. */
typedef struct {
    ssc_interval time;
    int64_t work_ns[SSC_WORK_COUNT];
} ssc_own_stretch;
typedef SSC_VEC(ssc_own_stretch) ssc_own_stretches;

/* Those of one aligned step, in order. `comms` are all of the rank's operations. */
ssc_own_stretches ssc_find_own_work(ssc_arena *arena, const ssc_rank *rank, uint32_t aligned,
                                    const ssc_comm_list *comms);

/* Fills an empty `step_overview` and `step_work`, whose size is bounded whatever the job's. */
void ssc_list_step_overview(const ssc_analysis *analysis, ssc_tables *tables);

/* The analysis's tables with that one filled, in `arena`. The analysis is only read. */
const ssc_tables *ssc_tables_for_page(ssc_arena *arena, const ssc_analysis *analysis);

#endif
