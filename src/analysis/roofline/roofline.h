/* Operators against the limits of the device. */
#ifndef SSC_ANALYSIS_ROOFLINE_H
#define SSC_ANALYSIS_ROOFLINE_H

#include "analysis/code/code.h"
#include "analysis/replay/scenario.h"

/* Both are NAN if unknown, as they are without a device. */
double ssc_peak_flops_per_ns(const ssc_device *device, ssc_dtype dtype);
double ssc_peak_bytes_per_ns(const ssc_device *device);

/* Of one call. NAN if a limit that matters is unknown. */
double ssc_least_ns(const ssc_device *device, const ssc_operation *operation);

/* Takes that much from the compute of the mean step, evenly. */
void ssc_shorten_compute(ssc_scenario *scenario, double saved_ns);

/* From the table `roofline`. */
void ssc_chart_roofline(const ssc_analysis *analysis);

#endif
