#include "render/screens/screens.h"

#include "digest/metrics.h"
#include "render/terminal.h"

enum { GAP = 2, WIDEST_NAME = 34, WIDEST_CELL = 20 };

void ssc_panel_add(ssc_panel *panel, const char *cell)
{
    const char *safe = ssc_printable(panel->arena, cell);
    *SSC_PUSH(panel->arena, panel->cells) = safe;
}

static size_t column_width(const ssc_panel *panel, size_t column, size_t widest)
{
    size_t width = 1;
    for (size_t i = column; i < panel->cells.count; i += panel->column_count) {
        size_t own = ssc_text_width(panel->cells.at[i]);
        width = own > width ? own : width;
    }
    return width < widest ? width : widest;
}

static void put_cell(ssc_output *out, const char *text, size_t width, size_t row, size_t column)
{
    const char *style = strstr(text, SSC_STANDS_OUT) ? SSC_YELLOW : row ? SSC_PLAIN : SSC_DIM;
    ssc_put_repeated(out, " ", GAP);
    ssc_style_on(out, style);
    ssc_put_fitted(out, text, width, column > 0);
    ssc_style_off(out, style);
}

void ssc_put_panel(ssc_output *out, const char *title, const ssc_panel *panel)
{
    if (panel->cells.count <= panel->column_count)
        return;
    size_t *widths = SSC_NEW(out->arena, size_t, panel->column_count), shown = 0;
    size_t widest_name = out->width * 2 / 5 < WIDEST_NAME ? out->width * 2 / 5 : WIDEST_NAME;
    for (size_t used = 0; shown < panel->column_count; shown++) {
        widths[shown] = column_width(panel, shown, shown ? WIDEST_CELL : widest_name);
        used += GAP + widths[shown];
        if (used > out->width)
            break;
    }
    ssc_put_section(out, "%s", title);
    for (size_t row = 0; row * panel->column_count < panel->cells.count; row++) {
        const char *const *cells = &panel->cells.at[row * panel->column_count];
        for (size_t column = 0; column < shown && *cells[column]; column++)
            put_cell(out, cells[column], widths[column], row, column);
        ssc_put(out, "\n");
    }
    if (shown < panel->column_count)
        ssc_put_paragraph(out, SSC_DIM, "No room for %zu more columns",
                          panel->column_count - shown);
}

const char *ssc_say_in_unit(ssc_arena *arena, double value, const char *unit)
{
    return ssc_say_measure(arena, value, ssc_metric_unit_named(unit));
}
