/* One chart of a run, laid out and drawn from the tables `charts` and `chart_*`. */
#ifndef SSC_CLI_PLOT_CHART_H
#define SSC_CLI_PLOT_CHART_H

#include "cli/plot_cairo.h"

/* Each returns a box at the origin, and draws only if it is told to. */
cli_box cli_chart_of_bars(cairo_t *pen, const ssc_run *run, size_t chart, bool draws);
cli_box cli_chart_of_points(cairo_t *pen, const ssc_run *run, size_t chart, bool draws);

/* ---- For those two ---- */

enum { MARGIN = 20, HEADER_HEIGHT = 72, AXIS_WIDTH = 62, ROW_HEIGHT = 16, SWATCH = 10, GAP = 8 };

// clang-format off
#define INK {0.13, 0.13, 0.15}
#define SOFT_INK {0.4, 0.4, 0.43}
// clang-format on
static const cli_color rule_color = {0.9, 0.9, 0.91}, baseline_color = SOFT_INK;
static const cli_text_style title_style = {.size = 14, .color = INK, .is_bold = true};
static const cli_text_style remark_style = {.size = 9, .color = SOFT_INK};
static const cli_text_style legend_style = {.size = 9, .color = INK};

/* The rows of a table that belong to one chart. */
typedef struct {
    const ssc_table *table;
    size_t first, count;
} cli_rows;

cli_rows cli_rows_of(const ssc_run *run, const char *table, size_t chart);
const char *cli_text_at(cli_rows of, size_t i, const char *column);
double cli_number_at(cli_rows of, size_t i, const char *column);

/* 1, 2 or 5 times a power of ten, for four to ten ticks. */
double cli_tick_for(double top);
/* The title and subtitle. Returns where they end on the right. */
double cli_chart_header(cairo_t *pen, cli_rows chart, bool draws);

#endif
