#include "cli/plot_cairo.h"

#include <math.h>

/* cairo makes no image with a side above 32,767 pixels. */
enum { PIXELS_A_POINT = 2, MOST_PIXELS = 32000 };

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned size_bytes)
{
    return fwrite(bytes, 1, size_bytes, file) == size_bytes ? CAIRO_STATUS_SUCCESS
                                                            : CAIRO_STATUS_WRITE_ERROR;
}

static size_t chart_count(const ssc_run *run)
{
    return ssc_table_row_count(ssc_run_table(run, "charts"));
}

static cli_box measure_all(const ssc_run *run)
{
    cairo_surface_t *surface = cairo.image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    cairo_t *pen = cli_new_pen(surface);
    cli_box all = {0};
    for (size_t chart = 0; chart < chart_count(run); chart++) {
        cli_box box = cli_measure_chart(pen, run, chart);
        all.width = fmax(all.width, box.width);
        all.height += box.height;
    }
    cairo.destroy(pen);
    cairo.surface_destroy(surface);
    return all;
}

static void draw_pages(cairo_t *pen, cairo_surface_t *surface, const ssc_run *run)
{
    for (size_t chart = 0; chart < chart_count(run); chart++) {
        cli_box page = cli_measure_chart(pen, run, chart);
        cairo.pdf_surface_set_size(surface, page.width, page.height);
        cli_draw_chart(pen, run, chart);
        cairo.show_page(pen);
    }
}

static void draw_column(cairo_t *pen, double scale, const ssc_run *run)
{
    cairo.set_source_rgb(pen, 1, 1, 1);
    cairo.paint(pen);
    cairo.scale(pen, scale, scale);
    for (size_t chart = 0; chart < chart_count(run); chart++)
        cairo.translate(pen, 0, cli_draw_chart(pen, run, chart).height);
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

const char *cli_write_picture(const ssc_run *run, cli_picture_format format, FILE *file)
{
    cli_box all = measure_all(run);
    double scale =
        format == CLI_PNG ? fmin(PIXELS_A_POINT, MOST_PIXELS / fmax(all.width, all.height)) : 1;
    cairo_surface_t *surface = new_surface(format, scale * all.width, scale * all.height, file);
    cairo_t *pen = cli_new_pen(surface);
    if (format == CLI_PDF)
        draw_pages(pen, surface, run);
    else
        draw_column(pen, scale, run);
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
