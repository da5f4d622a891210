#include "cli/plot_cairo.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 240 };

struct cli_cairo cairo;

#ifdef SSC_SANITIZED
/* fontconfig holds its configuration through offsets, which LeakSanitizer takes for leaks. */
// NOLINTBEGIN(bugprone-reserved-identifier): its hooks, whose header clang-tidy may lack
SSC_API const char *__lsan_default_suppressions(void);
SSC_API const char *__lsan_default_options(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
// NOLINTEND(bugprone-reserved-identifier)
#endif

const char *cli_load_cairo(void)
{
#define SYMBOL(name) {"cairo_" #name, &cairo.name},
    static const struct {
        const char *name;
        void *target;
    } symbols[] = {CLI_CAIRO_FUNCTIONS(SYMBOL)};
    void *library = dlopen("libcairo.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return "plots need libcairo.so.2, which cannot be loaded; install libcairo2 or cairo";
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return "libcairo.so.2 lacks functions that plots need, such as those for SVG or PDF";
        memcpy(symbols[i].target, &address, sizeof address);
    }
    return NULL;
}

cairo_t *cli_new_pen(cairo_surface_t *surface)
{
    /* Without hinting, text is as wide on every surface as where it was measured. */
    cairo_t *pen = cairo.create(surface);
    cairo_font_options_t *options = cairo.font_options_create();
    cairo.font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo.font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo.set_font_options(pen, options);
    cairo.font_options_destroy(options);
    return pen;
}

cli_color cli_parse_color(const char *text, double strength)
{
    unsigned long rgb = strtoul(text + 1, NULL, 16);
    double channels[3];
    for (int i = 0; i < 3; i++)
        channels[i] = 1 - strength * (1 - (double)(rgb >> (16 - 8 * i) & 0xFF) / 0xFF);
    return (cli_color){channels[0], channels[1], channels[2]};
}

void cli_fill(cairo_t *pen, cli_box box, cli_color color)
{
    cairo.set_source_rgb(pen, color.red, color.green, color.blue);
    cairo.rectangle(pen, box.x, box.y, box.width, box.height);
    cairo.fill(pen);
}

/* Selects the font, copies as much of the text as fits into `shown`, and returns its width. */
static double fit(cairo_t *pen, const char *text, cli_text_style style, char *shown)
{
    cairo.select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           style.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo.set_font_size(pen, style.size);
    for (size_t size = strnlen(text, MOST_TEXT_BYTES - sizeof "…");; size--) {
        if ((text[size] & 0xC0) == 0x80)
            continue;
        snprintf(shown, MOST_TEXT_BYTES, "%.*s%s", (int)size, text, text[size] ? "…" : "");
        for (char *at = shown; *at; at++)
            if ((unsigned char)*at < ' ')
                *at = ' ';
        cairo_text_extents_t extents;
        cairo.text_extents(pen, shown, &extents);
        if (size == 0 || style.most_width == 0 || extents.x_advance <= style.most_width)
            return extents.x_advance;
    }
}

double cli_text_width(cairo_t *pen, const char *text, cli_text_style style)
{
    char shown[MOST_TEXT_BYTES];
    return fit(pen, text ? text : "", style, shown);
}

void cli_write(cairo_t *pen, double x, double y, const char *text, cli_text_style style)
{
    char shown[MOST_TEXT_BYTES];
    cairo.save(pen);
    double width = fit(pen, text ? text : "", style, shown);
    cairo.translate(pen, x, y);
    cairo.rotate(pen, style.reads_upwards ? -acos(0) : 0);
    cairo.set_source_rgb(pen, style.color.red, style.color.green, style.color.blue);
    cairo.move_to(pen, -style.anchor * width, 0.36 * style.size);
    cairo.show_text(pen, shown);
    cairo.restore(pen);
}
