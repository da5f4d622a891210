#include "cli/plot_cairo.h"

#include "cli/arguments.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MARGIN = 20,
    HEADER_HEIGHT = 72,
    BARS_HEIGHT = 250,
    USUAL_BARS_WIDTH = 680,
    NARROWEST_SLOT = 26,
    WIDEST_SLOT = 96,
    AXIS_WIDTH = 62,
    ROW_HEIGHT = 16,
    LONGEST_CELL = 110,
    SWATCH = 10,
    GAP = 8,
};

// clang-format off
#define INK {0.13, 0.13, 0.15}
#define SOFT_INK {0.4, 0.4, 0.43}
// clang-format on
static const cli_color rule_color = {0.9, 0.9, 0.91}, baseline_color = SOFT_INK;
static const cli_text_style title_style = {.size = 14, .color = INK, .is_bold = true};
static const cli_text_style remark_style = {.size = 9, .color = SOFT_INK};
static const cli_text_style legend_style = {.size = 9, .color = INK};
static const cli_text_style name_style = {.size = 8.5, .color = INK, .is_bold = true, .anchor = 1};
static const cli_text_style cell_style = {
    .size = 8.5, .color = INK, .anchor = 0.5, .most_width = LONGEST_CELL};

/* The rows of a table that belong to one chart. */
typedef struct {
    const ssc_table *table;
    size_t first, count;
} rows;

typedef struct {
    cairo_t *pen;
    rows chart, slots, bars, cells;
    const ssc_table *colors;
    size_t bar_count, row_count; /* in each slot */
    double top[2];               /* the value at the top of each axis */
    double slot_width, legend_x;
    cli_box area; /* of the bars */
} drawing;

/* ---- The description ---- */

static const char *text_at(rows of, size_t i, const char *column)
{
    return cli_text(of.table, of.first + i, column);
}

static double number_at(rows of, size_t i, const char *column)
{
    double value = NAN;
    ssc_table_real(of.table, of.first + i, ssc_table_find_column(of.table, column), &value);
    return value;
}

static rows rows_of(const ssc_run *run, const char *table, size_t chart)
{
    rows found = {ssc_run_table(run, table), 0, 0};
    while (number_at(found, 0, "chart") < (double)chart)
        found.first++;
    while (number_at(found, found.count, "chart") == (double)chart)
        found.count++;
    return found;
}

static bool starts_bar(rows bars, size_t i)
{
    return i == 0 || number_at(bars, i, "slot") != number_at(bars, i - 1, "slot") ||
           number_at(bars, i, "bar") != number_at(bars, i - 1, "bar");
}

/* A column of `colors`, for the part in a row of the bars. */
static const char *look_up(const drawing *on, size_t i, const char *column)
{
    size_t row = 0;
    while (strcmp(cli_text(on->colors, row, "part"), text_at(on->bars, i, "part")) != 0)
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

/* 1, 2 or 5 times a power of ten, for four to ten ticks. */
static double tick_for(double top)
{
    double least = top / 9, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void scale_axes(drawing *on)
{
    double height = 0;
    for (size_t i = 0; i < on->bars.count; i++) {
        size_t axis = (size_t)number_at(on->bars, i, "axis");
        height = (starts_bar(on->bars, i) ? 0 : height) + number_at(on->bars, i, "value");
        on->top[axis] = fmax(on->top[axis], 1.03 * height);
        on->bar_count = (size_t)fmax((double)on->bar_count, number_at(on->bars, i, "bar") + 1);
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
        width = fmax(width, cli_text_width(on->pen, text_at(on->cells, i, "text"), cell_style));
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
                  .chart = rows_of(run, "charts", chart),
                  .slots = rows_of(run, "chart_slots", chart),
                  .bars = rows_of(run, "chart_bars", chart),
                  .cells = rows_of(run, "chart_cells", chart),
                  .colors = ssc_run_table(run, "colors")};
    on.row_count = on.slots.count ? on.cells.count / on.slots.count : 0;
    scale_axes(&on);
    double slot_count = (double)on.slots.count, left = AXIS_WIDTH;
    on.slot_width = fmin(fmax(round(USUAL_BARS_WIDTH / slot_count), NARROWEST_SLOT), WIDEST_SLOT);
    for (size_t slot = 0; slot < on.slots.count; slot++)
        on.slot_width =
            fmax(on.slot_width,
                 ceil(cli_text_width(pen, text_at(on.slots, slot, "label"), cell_style)) + 4);
    for (size_t row = 0; row < on.row_count; row++)
        left = fmax(left, cli_text_width(pen, text_at(on.cells, row, "name"), name_style) + GAP);
    on.area =
        (cli_box){MARGIN + ceil(left), HEADER_HEIGHT, on.slot_width * slot_count, BARS_HEIGHT};
    on.legend_x = on.area.x + on.area.width + 2 * GAP +
                  (text_at(on.chart, 0, "second_axis") ? AXIS_WIDTH : 0);
    return on;
}

static cli_box bounds_of(const drawing *on)
{
    double right =
        MARGIN + fmax(cli_text_width(on->pen, text_at(on->chart, 0, "title"), title_style),
                      cli_text_width(on->pen, text_at(on->chart, 0, "subtitle"), remark_style));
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

cli_box cli_measure_chart(cairo_t *pen, const ssc_run *run, size_t chart)
{
    drawing on = lay_out(pen, run, chart);
    return bounds_of(&on);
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
    double tick = tick_for(on->top[axis]), widest = 0;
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
        size_t axis = (size_t)number_at(on->bars, i, "axis");
        double x = on->area.x + (number_at(on->bars, i, "slot") + 0.5) * on->slot_width +
                   (number_at(on->bars, i, "bar") - bar_count / 2) * pitch + between / 2;
        base = starts_bar(on->bars, i) ? 0 : base;
        double bottom = y_of(on, axis, base);
        base += number_at(on->bars, i, "value");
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
    cli_write(on->pen, on->area.x - GAP, y + height / 2, text_at(on->cells, row, "name"),
              name_style);
    for (size_t i = row; i < on->cells.count; i += on->row_count) {
        double x = on->area.x + number_at(on->cells, i, "slot") * on->slot_width;
        double strength = 0.1 + 0.7 * fmax(number_at(on->cells, i, "tint"), 0);
        const char *text = text_at(on->cells, i, "text");
        cli_fill(on->pen, (cli_box){x + 0.5, y + 0.5, on->slot_width - 1, height - 1},
                 cli_parse_color(text_at(on->cells, i, "color"), strength));
        cli_write(on->pen, x + on->slot_width / 2, y + height / 2, text ? text : "–", style);
    }
}

static void draw_table(const drawing *on)
{
    double y = on->area.y + on->area.height + GAP / 2.0;
    cli_write(on->pen, on->area.x - GAP, y + ROW_HEIGHT / 2.0, text_at(on->chart, 0, "slot"),
              name_style);
    for (size_t slot = 0; slot < on->slots.count; slot++)
        cli_write(on->pen, on->area.x + ((double)slot + 0.5) * on->slot_width, y + ROW_HEIGHT / 2.0,
                  text_at(on->slots, slot, "label"), cell_style);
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

cli_box cli_draw_chart(cairo_t *pen, const ssc_run *run, size_t chart)
{
    drawing on = lay_out(pen, run, chart);
    cli_write(pen, MARGIN, MARGIN + title_style.size / 2, text_at(on.chart, 0, "title"),
              title_style);
    cli_write(pen, MARGIN, MARGIN + title_style.size + 1.5 * GAP, text_at(on.chart, 0, "subtitle"),
              remark_style);
    draw_axis(&on, 0, text_at(on.chart, 0, "axis"));
    draw_axis(&on, 1, text_at(on.chart, 0, "second_axis"));
    draw_bars(&on);
    draw_table(&on);
    draw_legend(&on);
    return bounds_of(&on);
}
