/* The roofline as a picture. Only operators that have FLOPs have a place in it. */
#include "analysis/chart/chart.h"
#include "analysis/roofline/roofline.h"

enum { MOST_DOTS = 200, MOST_OPERATORS = 7 };
/* Shorter ones would stretch the axes, and tell nothing. */
#define LEAST_SIZE 0.002

typedef SSC_VEC(const ssc_roofline_row *) rows;

static int compare_longest(const void *a, const void *b)
{
    const ssc_roofline_row *const *x = a, *const *y = b;
    int order = SSC_COMPARE((*y)->total_ns, (*x)->total_ns);
    return order ? order : SSC_COMPARE(*x, *y);
}

static double intensity_of(const ssc_roofline_row *row)
{
    return row->flops / ssc_number(row->bytes);
}

static void draw_roofs(ssc_chart *chart, const ssc_device *device, const rows *dots)
{
    static const char *const greys[] = {"#55555c", "#9a9aa2", "#c4c4ca"};
    double bandwidth = ssc_peak_bytes_per_ns(device), left = INFINITY, right = 0;
    SSC_EACH(dot, *dots) {
        left = fmin(left, intensity_of(*dot) / 2);
        right = fmax(right, intensity_of(*dot) * 2);
    }
    left = fmin(left, 1000 * device->peak_tflops / bandwidth / 30);
    right = fmax(right, 3000 * fmax(device->peak_tflops, device->fp8_tflops) / bandwidth);
    size_t count = 0;
    for (ssc_dtype dtype = SSC_DTYPE_COUNT; dtype-- > 1;) {
        bool is_used = false;
        SSC_EACH(dot, *dots)
            is_used |= ssc_same_text((*dot)->dtype, ssc_dtype_names[dtype]);
        double peak = ssc_peak_flops_per_ns(device, dtype);
        if (!is_used || isnan(peak))
            continue;
        ssc_chart_series roof = {ssc_format(chart->arena, "Limit in %s", ssc_dtype_names[dtype]),
                                 "line", greys[count++ % SSC_COUNT(greys)]};
        const double corners[] = {left, fmax(left, peak / bandwidth), right};
        for (size_t i = 0; i < SSC_COUNT(corners); i++)
            ssc_chart_point(chart, roof, corners[i], fmin(peak, corners[i] * bandwidth) / 1000, NAN,
                            NULL);
    }
}

static void draw_dots(ssc_chart *chart, const rows *dots)
{
    ssc_names operators = {.arena = chart->arena};
    for (size_t index = 0; index <= MOST_OPERATORS; index++) {
        SSC_EACH(each, *dots) {
            const ssc_roofline_row *dot = *each;
            if (ssc_min(ssc_intern(&operators, ssc_str_of(dot->operator)), MOST_OPERATORS) !=
                (int64_t)index)
                continue;
            ssc_chart_series series = {index < MOST_OPERATORS ? dot->operator: "Others", "dot",
                                       ssc_series_color(index) };
            ssc_chart_point(chart, series, intensity_of(dot),
                            dot->flops / (double)dot->total_ns / 1000,
                            (double)dot->total_ns / (double)dots->at[0]->total_ns, dot->shapes);
        }
    }
}

void ssc_chart_roofline(const ssc_analysis *analysis)
{
    ssc_arena *arena = analysis->arena;
    rows dots = {0};
    double all_ns = 0, shown_ns = 0;
    SSC_EACH(row, analysis->tables->roofline) {
        all_ns += (double)row->total_ns;
        if (row->flops > 0 && row->bytes > 0 && row->total_ns > 0)
            *SSC_PUSH(arena, dots) = row;
    }
    SSC_SORT(dots, compare_longest);
    size_t kept = 0;
    for (; kept < dots.count && kept < MOST_DOTS &&
           (double)dots.at[kept]->total_ns >= LEAST_SIZE * (double)dots.at[0]->total_ns;
         kept++)
        shown_ns += (double)dots.at[kept]->total_ns;
    if ((dots.count = kept) == 0)
        return;
    const ssc_device *device = analysis->device;
    ssc_chart chart = ssc_chart_begin(
        analysis->tables,
        (ssc_chart_labels){.kind = "roofline",
                           .title = device ? ssc_format(arena, "Roofline on %s", device->name)
                                           : "Roofline, with the device's limits unknown",
                           .subtitle =
                               ssc_format(arena,
                                          "A dot is an operator and shape, and its area is its "
                                          "time. Those shown have %s of the compute time",
                                          ssc_say_share(arena, shown_ns / all_ns)),
                           .axis = "TFLOP/s",
                           .slot = "FLOPs per byte",
                           .scale = "log"});
    if (device)
        draw_roofs(&chart, device, &dots);
    draw_dots(&chart, &dots);
}
