/* Compares two analysed runs. The later one receives the tables and findings. */
#ifndef SSC_ANALYSIS_DIFF_H
#define SSC_ANALYSIS_DIFF_H

#include "analysis/analysis.h"

typedef enum { SSC_BEFORE, SSC_AFTER, SSC_SIDE_COUNT } ssc_side;

typedef struct {
    ssc_analysis *runs[SSC_SIDE_COUNT];
    const char *paths[SSC_SIDE_COUNT];
    ssc_tables *tables; /* of the later run */
} ssc_diff;

/* Fills the tables, and leaves the later run only the findings that the earlier one lacks. */
void ssc_compare_runs(const ssc_diff *diff);

/* Makes the finding step_regression if the step grew by more than that share, and says whether it
 * did. Fails if the runs' steps cannot be compared. */
SSC_CHECKED ssc_status ssc_judge_regression(const ssc_diff *diff, double most_share, bool *is_found,
                                            ssc_error *error);

/* The same for the peak of memory and the finding memory_regression. It never clears `is_found`. */
SSC_CHECKED ssc_status ssc_judge_memory_growth(const ssc_diff *diff, double most_share,
                                               bool *is_found, ssc_error *error);

/* ---- Between the files of this folder ---- */

/* One quantity over the steps of all ranks of a run. */
typedef struct {
    double sum_ns;
    double scatter_ns2; /* squared distances from each rank's own mean; NAN if unknown */
    double calls;
} ssc_series;

/* How many values a run's series have. */
typedef struct {
    double step_count, rank_count;
} ssc_census;

/* Adds a rank, of whose `step_count` steps the values have that sum and that sum of squares. */
void ssc_series_add(ssc_series *series, double step_count, double sum_ns, double squares_ns2);

/* The difference of two means that noise can explain; NAN if that cannot be told. */
double ssc_noise_ns(const ssc_diff *diff, const ssc_series *series, const ssc_census *census);
const char *ssc_verdict(double change_ns, double noise_ns);

void ssc_compare_parts(const ssc_diff *diff);
/* In place of the parts, if both runs are of servers. */
void ssc_compare_batches(const ssc_diff *diff);
bool ssc_both_serve(const ssc_diff *diff);
/* Whether their usual steps have like batches. */
bool ssc_serve_alike(const ssc_diff *diff);
void ssc_compare_items(const ssc_diff *diff);
void ssc_compare_memory(const ssc_diff *diff);
void ssc_compare_metrics(const ssc_diff *diff);
void ssc_compare_findings(const ssc_diff *diff);

static inline bool ssc_marks_steps(const ssc_diff *diff, ssc_side side)
{
    return SSC_AT(diff->runs[side]->tables->run, 0)->steps != SSC_UNKNOWN;
}

#endif
