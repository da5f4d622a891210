/* One chart of a run, laid out and drawn from the tables `charts` and `chart_*`. */
#ifndef SSC_CLI_PLOT_CHART_H
#define SSC_CLI_PLOT_CHART_H

#include "cli/plot_cairo.h"
#include "stepscope.h"

/* These two return a box at the origin. The first draws nothing. */
cli_box cli_measure_chart(cairo_t *pen, const ssc_run *run, size_t chart);
cli_box cli_draw_chart(cairo_t *pen, const ssc_run *run, size_t chart);

#endif
