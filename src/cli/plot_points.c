#include "cli/plot_chart.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 620, HEIGHT = 300, LARGEST_RADIUS = 14, LONGEST_LEGEND = 340, X = 0, Y = 1 };

typedef struct {
    cairo_t *pen;
    cli_rows chart, points;
    bool is_log;
    double low[2], high[2]; /* of each axis; exponents, on a log scale */
} drawing;

static const cli_box area = {MARGIN + AXIS_WIDTH, HEADER_HEIGHT, WIDTH, HEIGHT};

static double value_at(const drawing *on, size_t i, int axis)
{
    double value = cli_number_at(on->points, i, axis == X ? "x" : "y");
    return on->is_log ? log10(value) : value;
}

static double place(const drawing *on, int axis, double value)
{
    double share = (value - on->low[axis]) / (on->high[axis] - on->low[axis]);
    return axis == X ? area.x + share * area.width : area.y + (1 - share) * area.height;
}

static void scale_axis(drawing *on, int axis)
{
    double low = on->is_log ? INFINITY : 0, high = -INFINITY;
    for (size_t i = 0; i < on->points.count; i++) {
        low = fmin(low, value_at(on, i, axis));
        high = fmax(high, value_at(on, i, axis));
    }
    double room = axis == X && !on->is_log ? 0 : fmax(0.05 * (high - low), on->is_log ? 0.1 : 0);
    on->low[axis] = on->is_log ? fmin(low - room, high - 2) : 0;
    on->high[axis] = high + room > on->low[axis] ? high + room : 1;
}

static void draw_axis(const drawing *on, int axis)
{
    cli_text_style style = remark_style;
    style.anchor = axis == X ? 0.5 : 1;
    double span = on->high[axis] - on->low[axis];
    double tick = on->is_log ? ceil(span / 10) : cli_tick_for(span), bottom = area.y + area.height;
    for (int i = (int)ceil(on->low[axis] / tick); i * tick <= on->high[axis]; i++) {
        char number[32];
        snprintf(number, sizeof number, "%g", on->is_log ? pow(10, i * tick) : i * tick);
        double at = place(on, axis, i * tick);
        cli_fill(on->pen,
                 axis == X ? (cli_box){at - 0.25, area.y, 0.5, area.height}
                           : (cli_box){area.x, at - 0.25, area.width, 0.5},
                 rule_color);
        cli_write(on->pen, axis == X ? at : area.x - 6, axis == X ? bottom + GAP + 2 : at, number,
                  style);
    }
    style.anchor = 0.5;
    style.reads_upwards = axis == Y;
    cli_write(on->pen, axis == X ? area.x + area.width / 2 : MARGIN + GAP,
              axis == X ? bottom + GAP + ROW_HEIGHT + 2 : area.y + area.height / 2,
              cli_text_at(on->chart, 0, axis == X ? "slot" : "axis"), style);
}

/* Where the series that ends before `end` starts. */
static size_t start_of_series(const drawing *on, size_t end)
{
    size_t start = end - 1;
    while (start && strcmp(cli_text_at(on->points, start - 1, "series"),
                           cli_text_at(on->points, start, "series")) == 0)
        start--;
    return start;
}

static void draw_series(const drawing *on, size_t start, size_t end)
{
    const char *mark = cli_text_at(on->points, start, "mark");
    bool is_dot = strcmp(mark, "dot") == 0;
    cli_color color = cli_parse_color(cli_text_at(on->points, start, "color"), 1);
    cairo.set_source_rgba(on->pen, color.red, color.green, color.blue, is_dot ? 0.75 : 1);
    cairo.new_path(on->pen);
    for (size_t i = start; i < end; i++) {
        double x = place(on, X, value_at(on, i, X)), y = place(on, Y, value_at(on, i, Y));
        if (!is_dot) {
            cairo.line_to(on->pen, x, y);
            continue;
        }
        cairo.arc(on->pen, x, y,
                  fmax(2, LARGEST_RADIUS * sqrt(cli_number_at(on->points, i, "size"))), 0,
                  4 * acos(0));
        cairo.fill(on->pen);
    }
    if (strcmp(mark, "area") == 0) {
        cairo.line_to(on->pen, place(on, X, value_at(on, end - 1, X)), area.y + area.height);
        cairo.line_to(on->pen, place(on, X, value_at(on, start, X)), area.y + area.height);
        cairo.fill(on->pen);
    }
    cairo.set_line_width(on->pen, 1.2);
    cairo.stroke(on->pen);
}

cli_box cli_chart_of_points(cairo_t *pen, const ssc_run *run, size_t chart, bool draws)
{
    drawing on = {pen, cli_rows_of(run, "charts", chart),
                  .points = cli_rows_of(run, "chart_points", chart)};
    on.is_log = strcmp(cli_text_at(on.chart, 0, "scale"), "log") == 0;
    double right = cli_chart_header(pen, on.chart, draws), x = area.x + area.width + 2 * GAP,
           y = area.y;
    for (int axis = X; draws && axis <= Y; axis++) {
        scale_axis(&on, axis);
        draw_axis(&on, axis);
    }
    cli_text_style style = legend_style;
    style.most_width = LONGEST_LEGEND;
    /* The last first: each area covers the lower part of the one that lies on it. */
    for (size_t end = on.points.count, start; end > 0; end = start) {
        start = start_of_series(&on, end);
        const char *name = cli_text_at(on.points, start, "series");
        right = fmax(right, x + SWATCH + GAP + cli_text_width(pen, name, style));
        if (draws) {
            draw_series(&on, start, end);
            double height =
                strcmp(cli_text_at(on.points, start, "mark"), "line") == 0 ? 1.5 : SWATCH;
            cli_fill(pen, (cli_box){x, y + (SWATCH - height) / 2, SWATCH, height},
                     cli_parse_color(cli_text_at(on.points, start, "color"), 1));
            cli_write(pen, x + SWATCH + GAP, y + SWATCH / 2.0, name, style);
        }
        y += ROW_HEIGHT;
    }
    return (cli_box){0, 0, ceil(right + MARGIN), area.y + area.height + 2 * ROW_HEIGHT + MARGIN};
}
