/* Judges estimates against measured runs: the tables `validation` and `validation_*`. */
#ifndef SSC_ANALYSIS_VALIDATION_VALIDATION_H
#define SSC_ANALYSIS_VALIDATION_VALIDATION_H

#include "analysis/analysis.h"
#include "planner/predictor.h"
#include "planner/runs/runs.h"

/* A measured file, and what is estimated for each of its rows. */
typedef struct {
    const ssc_runs *measured;
    ssc_measured_run *estimates; /* `total_ns` is NAN where there is none */
    /* Only from our own model, whose times have a unit: its `outcome` says whether a run fits. */
    bool is_own;
} ssc_trial;

/* Without estimates. Later notes are about the measured file. */
ssc_trial ssc_empty_trial(ssc_analysis *analysis, const ssc_runs *measured);
/* Finds each row's estimate in another file, which may have more rows or another order. */
SSC_CHECKED ssc_status ssc_match_estimates(ssc_analysis *analysis, const ssc_runs *measured,
                                           const ssc_runs *estimated, ssc_trial *trial,
                                           ssc_error *error);
/* Estimates each row with our own model. `device`, unless NULL, replaces each row's. */
SSC_CHECKED ssc_status ssc_make_estimates(ssc_analysis *analysis, const ssc_runs *measured,
                                          ssc_predictor *predictor, const char *device,
                                          ssc_trial *trial, ssc_error *error);

/* Adds a file's rows to the tables, and its chart. */
SSC_CHECKED ssc_status ssc_judge(ssc_analysis *analysis, const ssc_trial *trial, ssc_error *error);
/* After the last of several files: adds the rows `avg`. */
void ssc_average_validation(ssc_analysis *analysis);
/* Last: `path` is the JSON output of an earlier validate. */
SSC_CHECKED ssc_status ssc_compare_validation(ssc_analysis *analysis, const char *path,
                                              ssc_error *error);

/* A profiled run as a row of measurements: the table `measured`. */

/* Adds the run in `profiled` to `result`, with whatever casts doubt on it. `stated` is what the
 * user says of the run, and wins over what the profile suggests. */
SSC_CHECKED ssc_status ssc_measure_run(ssc_analysis *result, const ssc_analysis *profiled,
                                       const char *source, ssc_measured_run stated,
                                       ssc_error *error);

#endif
