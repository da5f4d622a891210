/* One step across ranks, for pages. Other output does not pay for it. */
#ifndef SSC_ANALYSIS_REPORT_OVERVIEW_H
#define SSC_ANALYSIS_REPORT_OVERVIEW_H

#include "analysis/analysis.h"

/* Fills an empty `step_overview`, whose size is bounded whatever the job's. */
void ssc_list_step_overview(const ssc_analysis *analysis, ssc_tables *tables);

/* The analysis's tables with that one filled, in `arena`. The analysis is only read. */
const ssc_tables *ssc_tables_for_page(ssc_arena *arena, const ssc_analysis *analysis);

#endif
