#include "cli/arguments.h"
#include "cli/plot_chart.h"

#include <math.h>
#include <string.h>

/* cairo makes no image with a side above 32,767 pixels. */
enum { PIXELS_A_POINT = 2, MOST_PIXELS = 32000 };

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned size_bytes)
{
    return fwrite(bytes, 1, size_bytes, file) == size_bytes ? CAIRO_STATUS_SUCCESS
                                                            : CAIRO_STATUS_WRITE_ERROR;
}

/* A run's charts, from `first` to before `end`. */
typedef struct {
    const ssc_run *run;
    size_t first, end;
} picture;

/* Those of the kind that the command is named after; or else those that are drawn like the first.
 */
static picture choose_charts(const ssc_run *run, const char *command)
{
    const ssc_table *charts = ssc_run_table(run, "charts");
    size_t count = ssc_table_row_count(charts), first = 0;
    while (first < count && strcmp(cli_text(charts, first, "kind"), command) != 0)
        first++;
    first = first < count ? first : 0;
    picture chosen = {run, first, first + 1};
    while (chosen.end < count && (!cli_text(charts, chosen.end, "scale") ||
                                  strcmp(cli_text(charts, chosen.end, "kind"),
                                         cli_text(charts, chosen.first, "kind")) == 0))
        chosen.end++;
    return chosen;
}

static cli_box lay_out(cairo_t *pen, picture of, size_t chart, bool draws)
{
    bool has_points = cli_text(ssc_run_table(of.run, "charts"), chart, "scale");
    return (has_points ? cli_chart_of_points : cli_chart_of_bars)(pen, of.run, chart, draws);
}

static cli_box measure_all(picture of)
{
    cairo_surface_t *surface = cairo.image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    cairo_t *pen = cli_new_pen(surface);
    cli_box all = {0};
    for (size_t chart = of.first; chart < of.end; chart++) {
        cli_box box = lay_out(pen, of, chart, false);
        all.width = fmax(all.width, box.width);
        all.height += box.height;
    }
    cairo.destroy(pen);
    cairo.surface_destroy(surface);
    return all;
}

static void draw_pages(cairo_t *pen, cairo_surface_t *surface, picture of)
{
    for (size_t chart = of.first; chart < of.end; chart++) {
        cli_box page = lay_out(pen, of, chart, false);
        cairo.pdf_surface_set_size(surface, page.width, page.height);
        lay_out(pen, of, chart, true);
        cairo.show_page(pen);
    }
}

static void draw_column(cairo_t *pen, double scale, picture of)
{
    cairo.set_source_rgb(pen, 1, 1, 1);
    cairo.paint(pen);
    cairo.scale(pen, scale, scale);
    for (size_t chart = of.first; chart < of.end; chart++)
        cairo.translate(pen, 0, lay_out(pen, of, chart, true).height);
}

static cairo_surface_t *new_surface(cli_picture_format format, double width, double height,
                                    FILE *file)
{
    if (format == CLI_PNG)
        return cairo.image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    return format == CLI_SVG
               ? cairo.svg_surface_create_for_stream(write_bytes, file, width, height)
               : cairo.pdf_surface_create_for_stream(write_bytes, file, width, height);
}

const char *cli_write_picture(const ssc_run *run, const char *command, cli_picture_format format,
                              FILE *file)
{
    picture chosen = choose_charts(run, command);
    cli_box all = measure_all(chosen);
    double scale =
        format == CLI_PNG ? fmin(PIXELS_A_POINT, MOST_PIXELS / fmax(all.width, all.height)) : 1;
    cairo_surface_t *surface = new_surface(format, scale * all.width, scale * all.height, file);
    cairo_t *pen = cli_new_pen(surface);
    if (format == CLI_PDF)
        draw_pages(pen, surface, chosen);
    else
        draw_column(pen, scale, chosen);
    cairo_status_t status = cairo.status(pen);
    cairo.destroy(pen);
    if (status == CAIRO_STATUS_SUCCESS && format == CLI_PNG)
        status = cairo.surface_write_to_png_stream(surface, write_bytes, file);
    cairo.surface_finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo.surface_status(surface);
    cairo.surface_destroy(surface);
    return status == CAIRO_STATUS_SUCCESS ? NULL : cairo.status_to_string(status);
}
