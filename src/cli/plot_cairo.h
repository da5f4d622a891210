/* cairo, loaded when it is needed: linking it would add some twenty libraries to every start, and
 * stop the command where they are not installed. */
#ifndef SSC_CLI_PLOT_CAIRO_H
#define SSC_CLI_PLOT_CAIRO_H

#include "stepscope.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <cairo.h>
#include <stdbool.h>
#include <stdio.h>

// clang-format off
#define CLI_CAIRO_FUNCTIONS(X)                                                                   \
    X(create) X(destroy) X(status) X(status_to_string) X(save) X(restore) X(show_page)           \
    X(translate) X(scale) X(rotate) X(set_source_rgb) X(paint) X(rectangle) X(fill) X(move_to)   \
    X(select_font_face) X(set_font_size) X(text_extents) X(show_text) X(set_font_options)        \
    X(font_options_create) X(font_options_destroy) X(font_options_set_hint_metrics)              \
    X(font_options_set_antialias) X(image_surface_create) X(surface_write_to_png_stream)         \
    X(svg_surface_create_for_stream) X(pdf_surface_create_for_stream) X(pdf_surface_set_size)    \
    X(surface_finish) X(surface_status) X(surface_destroy) X(set_source_rgba) X(new_path)        \
    X(line_to) X(arc) X(stroke) X(set_line_width)
// clang-format on

/* cairo.fill is cairo_fill, once cli_load_cairo() has succeeded. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator
#define CLI_CAIRO_MEMBER(name) __typeof__(cairo_##name) *name;
extern struct cli_cairo {
    CLI_CAIRO_FUNCTIONS(CLI_CAIRO_MEMBER)
} cairo;

/* ---- A pen. Lengths are in points, and y grows downwards ---- */

typedef struct {
    double x, y, width, height;
} cli_box;

typedef struct {
    double red, green, blue;
} cli_color;

typedef struct {
    double size;
    cli_color color;
    bool is_bold, reads_upwards;
    double anchor;     /* the share of its length that lies before the point: 0.5 centres it */
    double most_width; /* longer text is cut; 0 for no limit */
} cli_text_style;

cairo_t *cli_new_pen(cairo_surface_t *surface);
/* "#rrggbb", mixed with white unless `strength` is 1. */
cli_color cli_parse_color(const char *text, double strength);
void cli_fill(cairo_t *pen, cli_box box, cli_color color);
/* Both take NULL for no text. The point is level with the middle of a digit. */
double cli_text_width(cairo_t *pen, const char *text, cli_text_style style);
void cli_write(cairo_t *pen, double x, double y, const char *text, cli_text_style style);

/* A run's charts as a picture. These exist only in a build with cairo's headers. */
typedef enum { CLI_SVG, CLI_PNG, CLI_PDF, CLI_PICTURE_FORMAT_COUNT } cli_picture_format;

/* Both return NULL, or else why they failed. */
const char *cli_load_cairo(void);
/* One chart under another; in a PDF, one on each page. */
const char *cli_write_picture(const ssc_run *run, const char *command, cli_picture_format format,
                              FILE *file);

#endif
