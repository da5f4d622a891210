/* A profiled run as a row of measurements: the table `measured`. */
#ifndef SSC_ANALYSIS_VALIDATION_MEASURED_H
#define SSC_ANALYSIS_VALIDATION_MEASURED_H

#include "analysis/analysis.h"
#include "planner/runs/runs.h"

/* Adds the run in `profiled` to `result`, with whatever casts doubt on it. `stated` is what the
 * user says of the run, and wins over what the profile suggests. */
SSC_CHECKED ssc_status ssc_measure_run(ssc_analysis *result, const ssc_analysis *profiled,
                                       const char *source, ssc_measured_run stated,
                                       ssc_error *error);

#endif
