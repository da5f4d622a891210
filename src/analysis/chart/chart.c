#include "analysis/chart/chart.h"

#include <assert.h>

#define ORANGE "#f3b26b"
#define RED "#e5807c"
#define BLUE "#7fa5e4"
#define TEAL "#62c0c0"

/* The one palette. A wait and the communication that predicts it look alike. */
static const struct {
    const char *part, *label, *color;
} palette[] = {
    {"measured", "Measured", "#a3a3a3"},
    {"estimated", "Estimated", "#8d9fc9"},
    {"compute", "Compute", "#9775c8"},
    {"forward", "Forward", "#7d58b3"},
    {"backward", "Backward", "#ab8ed6"},
    {"recompute", "Recompute", "#d3c2ec"},
    {"dp_wait", "DP communication", ORANGE},
    {"dp_comm", "DP communication", ORANGE},
    {"tp_wait", "TP communication", RED},
    {"tp_comm", "TP communication", RED},
    {"ep_wait", "EP communication", BLUE},
    {"ep_comm", "EP communication", BLUE},
    {"cp_wait", "CP communication", TEAL},
    {"cp_comm", "CP communication", TEAL},
    {"pp_wait", "PP wait, with bubble", "#7cb879"},
    {"pp_comm", "PP communication", "#b1dea4"},
    {"bubble", "Pipeline bubble", "#4c8f5a"},
    {"other_comm", "Other communication", "#dfd06a"},
    {"copy", "Copies", "#bd9579"},
    {"input_wait", "Waiting for input", "#f0a3cf"},
    {"compile", "Compiling", "#66788f"},
    {"idle", "Idle", "#d2d2d2"},
};

void ssc_list_colors(ssc_tables *tables)
{
    for (size_t i = 0; i < SSC_COUNT(palette); i++)
        SSC_ADD(tables, colors, .part = palette[i].part, .label = palette[i].label,
                .color = palette[i].color);
}

static const char *color_of(const char *part)
{
    size_t i = 0;
    while (i < SSC_COUNT(palette) && strcmp(palette[i].part, part) != 0)
        i++;
    assert(i < SSC_COUNT(palette));
    return palette[i].color;
}

ssc_chart ssc_chart_begin(ssc_tables *tables, ssc_chart_labels labels)
{
    ssc_chart chart = {tables->charts.any.arena, tables, (int64_t)tables->charts.count, .slot = -1};
    SSC_ADD(tables, charts, .chart = chart.number, .kind = labels.kind, .title = labels.title,
            .subtitle = labels.subtitle, .axis = labels.axis, .second_axis = labels.second_axis,
            .slot = labels.slot, .scale = labels.scale);
    return chart;
}

void ssc_chart_slot(ssc_chart *chart, const char *label)
{
    chart->slot++;
    SSC_ADD(chart->tables, chart_slots, .chart = chart->number, .slot = chart->slot,
            .label = label);
}

void ssc_chart_stack(ssc_chart *chart, int bar, int axis, const char *part, double value)
{
    if (value > 0)
        SSC_ADD(chart->tables, chart_bars, .chart = chart->number, .slot = chart->slot, .bar = bar,
                .axis = axis, .part = part, .value = value);
}

void ssc_chart_cell(ssc_chart *chart, const char *name, const char *part, const char *text,
                    double tint)
{
    SSC_ADD(chart->tables, chart_cells, .chart = chart->number, .slot = chart->slot, .name = name,
            .text = text, .tint = tint, .color = color_of(part ? part : "idle"));
}

const char *ssc_series_color(size_t index)
{
    static const char *const colors[] = {"#9775c8", ORANGE,    TEAL,      RED,
                                         BLUE,      "#7cb879", "#f0a3cf", "#bd9579"};
    return colors[index % SSC_COUNT(colors)];
}

void ssc_chart_point(ssc_chart *chart, ssc_chart_series series, double x, double y, double size,
                     const char *label)
{
    SSC_ADD(chart->tables, chart_points, .chart = chart->number, .series = series.name,
            .mark = series.mark, .color = series.color, .x = x, .y = y, .size = size,
            .label = label);
}

size_t ssc_chart_slot_count(size_t count)
{
    return count < SSC_MOST_SLOTS ? count : SSC_MOST_SLOTS;
}

size_t ssc_chart_item(size_t slot, size_t count)
{
    return count <= SSC_MOST_SLOTS ? slot : slot * (count - 1) / (SSC_MOST_SLOTS - 1);
}

ssc_axis_unit ssc_axis_unit_for(double largest_ns)
{
    return largest_ns >= 5e9   ? (ssc_axis_unit){"s", 1e9}
           : largest_ns >= 1e6 ? (ssc_axis_unit){"ms", 1e6}
                               : (ssc_axis_unit){"\u00B5s", 1e3};
}
