#include "cli/plot_chart.h"

#include "cli/arguments.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    BARS_HEIGHT = 250,
    USUAL_BARS_WIDTH = 680,
    NARROWEST_SLOT = 26,
    WIDEST_SLOT = 96,
    LONGEST_CELL = 110,
};

static const cli_text_style name_style = {.size = 8.5, .color = INK, .is_bold = true, .anchor = 1};
static const cli_text_style cell_style = {
    .size = 8.5, .color = INK, .anchor = 0.5, .most_width = LONGEST_CELL};

typedef struct {
    cairo_t *pen;
    cli_rows chart, slots, bars, cells;
    const ssc_table *colors;
    size_t bar_count, row_count; /* in each slot */
    double top[2];               /* the value at the top of each axis */
    double slot_width, legend_x;
    cli_box area; /* of the bars */
} drawing;

/* ---- The description ---- */

static bool starts_bar(cli_rows bars, size_t i)
{
    return i == 0 || cli_number_at(bars, i, "slot") != cli_number_at(bars, i - 1, "slot") ||
           cli_number_at(bars, i, "bar") != cli_number_at(bars, i - 1, "bar");
}

/* A column of `colors`, for the part in a row of the bars. */
static const char *look_up(const drawing *on, size_t i, const char *column)
{
    size_t row = 0;
    while (strcmp(cli_text(on->colors, row, "part"), cli_text_at(on->bars, i, "part")) != 0)
        row++;
    return cli_text(on->colors, row, column);
}

/* Each label appears once, at the first of its parts that the chart has. */
static bool is_in_legend(const drawing *on, size_t color)
{
    const char *label = cli_text(on->colors, color, "label");
    if (color && strcmp(label, cli_text(on->colors, color - 1, "label")) == 0)
        return false;
    for (size_t i = 0; i < on->bars.count; i++)
        if (strcmp(look_up(on, i, "label"), label) == 0)
            return true;
    return false;
}

/* ---- Layout ---- */

static void scale_axes(drawing *on)
{
    double height = 0;
    for (size_t i = 0; i < on->bars.count; i++) {
        size_t axis = (size_t)cli_number_at(on->bars, i, "axis");
        height = (starts_bar(on->bars, i) ? 0 : height) + cli_number_at(on->bars, i, "value");
        on->top[axis] = fmax(on->top[axis], 1.03 * height);
        on->bar_count = (size_t)fmax((double)on->bar_count, cli_number_at(on->bars, i, "bar") + 1);
    }
    /* Axes this alike probably have one unit, and two scales would hide the error. */
    if (on->top[0] < 10 * on->top[1] && on->top[1] < 10 * on->top[0])
        on->top[0] = on->top[1] = fmax(on->top[0], on->top[1]);
}

/* Of a row of the table under the bars. */
static double widest_cell(const drawing *on, size_t row)
{
    double width = 0;
    for (size_t i = row; i < on->cells.count; i += on->row_count)
        width = fmax(width, cli_text_width(on->pen, cli_text_at(on->cells, i, "text"), cell_style));
    return width;
}

/* Text that is wider than a slot stands upright. */
static double row_height(const drawing *on, size_t row)
{
    double width = widest_cell(on, row);
    return width + 2 > on->slot_width ? width + GAP : ROW_HEIGHT;
}

static drawing lay_out(cairo_t *pen, const ssc_run *run, size_t chart)
{
    drawing on = {.pen = pen,
                  .chart = cli_rows_of(run, "charts", chart),
                  .slots = cli_rows_of(run, "chart_slots", chart),
                  .bars = cli_rows_of(run, "chart_bars", chart),
                  .cells = cli_rows_of(run, "chart_cells", chart),
                  .colors = ssc_run_table(run, "colors")};
    on.row_count = on.slots.count ? on.cells.count / on.slots.count : 0;
    scale_axes(&on);
    double slot_count = (double)on.slots.count, left = AXIS_WIDTH;
    on.slot_width = fmin(fmax(round(USUAL_BARS_WIDTH / slot_count), NARROWEST_SLOT), WIDEST_SLOT);
    for (size_t slot = 0; slot < on.slots.count; slot++)
        on.slot_width =
            fmax(on.slot_width,
                 ceil(cli_text_width(pen, cli_text_at(on.slots, slot, "label"), cell_style)) + 4);
    for (size_t row = 0; row < on.row_count; row++)
        left =
            fmax(left, cli_text_width(pen, cli_text_at(on.cells, row, "name"), name_style) + GAP);
    on.area =
        (cli_box){MARGIN + ceil(left), HEADER_HEIGHT, on.slot_width * slot_count, BARS_HEIGHT};
    on.legend_x = on.area.x + on.area.width + 2 * GAP +
                  (cli_text_at(on.chart, 0, "second_axis") ? AXIS_WIDTH : 0);
    return on;
}

static cli_box bounds_of(const drawing *on)
{
    double right = cli_chart_header(on->pen, on->chart, false);
    for (size_t color = 0; color < ssc_table_row_count(on->colors); color++)
        if (is_in_legend(on, color))
            right = fmax(right, on->legend_x + SWATCH + GAP +
                                    cli_text_width(on->pen, cli_text(on->colors, color, "label"),
                                                   legend_style));
    double bottom = on->area.y + on->area.height + ROW_HEIGHT + GAP / 2.0;
    for (size_t row = 0; row < on->row_count; row++)
        bottom += row_height(on, row);
    return (cli_box){0, 0, ceil(right + MARGIN), ceil(bottom + MARGIN)};
}

/* ---- Drawing ---- */

static double y_of(const drawing *on, size_t axis, double value)
{
    return on->area.y + on->area.height * (1 - value / on->top[axis]);
}

static void draw_axis(const drawing *on, size_t axis, const char *label)
{
    if (!label || on->top[axis] == 0)
        return;
    double outwards = axis ? 1 : -1, edge = on->area.x + (axis ? on->area.width : 0);
    double tick = cli_tick_for(on->top[axis]), widest = 0;
    cli_text_style style = remark_style;
    style.anchor = axis ? 0 : 1;
    for (int i = 0; i * tick <= on->top[axis]; i++) {
        char number[32];
        snprintf(number, sizeof number, "%g", i * tick);
        double y = y_of(on, axis, i * tick);
        cli_fill(on->pen, (cli_box){edge, y - 0.25, axis ? 3 : on->area.width, 0.5},
                 axis ? baseline_color : rule_color);
        cli_write(on->pen, edge + outwards * 6, y, number, style);
        widest = fmax(widest, cli_text_width(on->pen, number, style));
    }
    style.anchor = 0.5;
    style.reads_upwards = true;
    cli_write(on->pen, edge + outwards * (widest + 2 * GAP + 2), on->area.y + on->area.height / 2,
              label, style);
}

static void draw_bars(const drawing *on)
{
    double bar_count = (double)on->bar_count, between = 1, base = 0;
    double pitch = round(on->slot_width * (bar_count > 1 ? 0.78 : 0.72) / bar_count);
    for (size_t i = 0; i < on->bars.count; i++) {
        size_t axis = (size_t)cli_number_at(on->bars, i, "axis");
        double x = on->area.x + (cli_number_at(on->bars, i, "slot") + 0.5) * on->slot_width +
                   (cli_number_at(on->bars, i, "bar") - bar_count / 2) * pitch + between / 2;
        base = starts_bar(on->bars, i) ? 0 : base;
        double bottom = y_of(on, axis, base);
        base += cli_number_at(on->bars, i, "value");
        double top = y_of(on, axis, base);
        cli_fill(on->pen, (cli_box){x, top, pitch - between, bottom - top},
                 cli_parse_color(look_up(on, i, "color"), 1));
    }
    cli_fill(on->pen, (cli_box){on->area.x, y_of(on, 0, 0), on->area.width, 0.75}, baseline_color);
}

static void draw_row(const drawing *on, size_t row, double y, double height)
{
    cli_text_style style = cell_style;
    style.reads_upwards = height != ROW_HEIGHT;
    cli_write(on->pen, on->area.x - GAP, y + height / 2, cli_text_at(on->cells, row, "name"),
              name_style);
    for (size_t i = row; i < on->cells.count; i += on->row_count) {
        double x = on->area.x + cli_number_at(on->cells, i, "slot") * on->slot_width;
        double strength = 0.1 + 0.7 * fmax(cli_number_at(on->cells, i, "tint"), 0);
        const char *text = cli_text_at(on->cells, i, "text");
        cli_fill(on->pen, (cli_box){x + 0.5, y + 0.5, on->slot_width - 1, height - 1},
                 cli_parse_color(cli_text_at(on->cells, i, "color"), strength));
        cli_write(on->pen, x + on->slot_width / 2, y + height / 2, text ? text : "–", style);
    }
}

static void draw_table(const drawing *on)
{
    double y = on->area.y + on->area.height + GAP / 2.0;
    cli_write(on->pen, on->area.x - GAP, y + ROW_HEIGHT / 2.0, cli_text_at(on->chart, 0, "slot"),
              name_style);
    for (size_t slot = 0; slot < on->slots.count; slot++)
        cli_write(on->pen, on->area.x + ((double)slot + 0.5) * on->slot_width, y + ROW_HEIGHT / 2.0,
                  cli_text_at(on->slots, slot, "label"), cell_style);
    y += ROW_HEIGHT;
    for (size_t row = 0; row < on->row_count; row++) {
        double height = row_height(on, row);
        draw_row(on, row, y, height);
        y += height;
    }
}

/* In the order of the stacks, from the top. */
static void draw_legend(const drawing *on)
{
    double y = on->area.y + SWATCH / 2.0;
    for (size_t color = ssc_table_row_count(on->colors); color-- > 0;) {
        if (!is_in_legend(on, color))
            continue;
        cli_fill(on->pen, (cli_box){on->legend_x, y - SWATCH / 2.0, SWATCH, SWATCH},
                 cli_parse_color(cli_text(on->colors, color, "color"), 1));
        cli_write(on->pen, on->legend_x + SWATCH + GAP, y, cli_text(on->colors, color, "label"),
                  legend_style);
        y += ROW_HEIGHT;
    }
}

cli_box cli_chart_of_bars(cairo_t *pen, const ssc_run *run, size_t chart, bool draws)
{
    drawing on = lay_out(pen, run, chart);
    if (!draws)
        return bounds_of(&on);
    cli_chart_header(pen, on.chart, true);
    draw_axis(&on, 0, cli_text_at(on.chart, 0, "axis"));
    draw_axis(&on, 1, cli_text_at(on.chart, 0, "second_axis"));
    draw_bars(&on);
    draw_table(&on);
    draw_legend(&on);
    return bounds_of(&on);
}
