/* What pictures and pages are drawn from. A chart is slots of stacked bars over tinted cells, or
 * else series of points. */
#ifndef SSC_RESULTS_CHART_H
#define SSC_RESULTS_CHART_H

#include "table/table.h"

// clang-format off
#define ssc_charts_columns(X) \
    X(INTEGER, chart, "from 0") \
    X(TEXT, kind, "ranking, totals, parts, ranks, roofline or memory") \
    X(TEXT, title, "what it is about") \
    X(TEXT, subtitle, "how to read it, and what is left out") \
    X(TEXT, axis, "label of the left axis, with its unit") \
    X(TEXT, second_axis, "label of the right axis; null if there is none") \
    X(TEXT, slot, "what a slot's label is, as in Rank; with points, the lower axis's label") \
    X(TEXT, scale, "scale of both axes of a point chart: linear or log; null for bars")
SSC_RESULT(charts);

#define ssc_chart_slots_columns(X) \
    X(INTEGER, chart, "the chart, as in the table charts") \
    X(INTEGER, slot, "from 0, left to right") \
    X(TEXT, label, "under its bars")
SSC_RESULT(chart_slots);

#define ssc_chart_bars_columns(X) \
    X(INTEGER, chart, "the chart, as in the table charts") \
    X(INTEGER, slot, "as in chart_slots") \
    X(INTEGER, bar, "from 0, left to right in the slot") \
    X(INTEGER, axis, "0 for the left, 1 for the right") \
    X(TEXT, part, "as in colors; a bar's rows are stacked from the bottom") \
    X(REAL, value, "in the unit of its axis; above 0")
SSC_RESULT(chart_bars);

#define ssc_chart_cells_columns(X) \
    X(INTEGER, chart, "the chart, as in the table charts") \
    X(INTEGER, slot, "as in chart_slots") \
    X(TEXT, name, "name of the row under the bars; every slot has the same rows in the same order") \
    X(TEXT, text, "what the cell says; null if unknown") \
    X(SHARE, tint, "its value over the largest in its row; null for names, and if all are equal") \
    X(TEXT, color, "colour of the row at full tint, as #rrggbb")
SSC_RESULT(chart_cells);

#define ssc_chart_points_columns(X) \
    X(INTEGER, chart, "the chart, as in the table charts") \
    X(TEXT, series, "for a legend; its rows follow each other") \
    X(TEXT, mark, "dot, line, or area, which lies on the last area") \
    X(TEXT, color, "the colour, as #rrggbb") \
    X(REAL, x, "position on the lower axis") \
    X(REAL, y, "position on the left axis; for an area, its top") \
    X(SHARE, size, "a dot's area, relative to the largest one's") \
    X(TEXT, label, "a dot's label")
SSC_RESULT(chart_points);

#define ssc_colors_columns(X) \
    X(TEXT, part, "a column of steps or predictions without its _ns, or measured or estimated") \
    X(TEXT, label, "for a legend; parts with one label have one colour") \
    X(TEXT, color, "the colour, as #rrggbb")
SSC_RESULT(colors);

#define ssc_report_columns(X) \
    X(TEXT, file, "the HTML report that was written") \
    X(BYTES, bytes, "its size")
SSC_RESULT(report);

#define ssc_step_overview_columns(X) \
    X(TEXT, choice, "typical (the median aligned step) or slowest") \
    X(INTEGER, step, "aligned step") \
    X(INTEGER, rank, "global rank; a large job gives its culprits and a sample of the rest") \
    X(TEXT, clock, "corrected, recorded (no offset is known) or shifted (to start with the " \
      "others)") \
    X(TEXT, kind, "step for the rank's window, and else the operation: all_reduce, send, ...") \
    X(TEXT, group, "name of the operation's group") \
    X(TEXT, axis, "the group's parallel axis") \
    X(TIME, start_ns, "after the earliest window's start") \
    X(TIME, duration_ns, "length") \
    X(TIME, wait_ns, "for a matched operation: waiting for a later member") \
    X(TIME, hidden_ns, "the part that overlaps with compute") \
    X(BYTES, bytes, "size of the operation, as nccl-tests counts it") \
    X(INTEGER, left_out, "for a window: its shortest operations, for which there was no room")
SSC_RESULT(step_overview);

#define ssc_step_work_columns(X) \
    X(TEXT, choice, "as in step_overview") \
    X(INTEGER, rank, "global rank") \
    X(TIME, start_ns, "start of an interval between operations, inferred from their times") \
    X(TIME, duration_ns, "length, with any short waits inside it") \
    X(TIME, compute_ns, "of that: compute") \
    X(TIME, copy_ns, "copies") \
    X(TIME, input_wait_ns, "waiting for input") \
    X(TIME, idle_ns, "nothing runs, or the host compiles")
SSC_RESULT(step_work);
// clang-format on

#endif
