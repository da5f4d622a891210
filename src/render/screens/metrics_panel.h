/* The parts of the screen of metrics, and the small grid that they fill. Unlike a table's, its
 * columns may be workers, and its units go by row. */
#ifndef SSC_RENDER_SCREENS_METRICS_PANEL_H
#define SSC_RENDER_SCREENS_METRICS_PANEL_H

#include "render/metrics_latest.h"

/* Cells row by row; the first row is the headings, and an empty cell ends its row. Start it as
 * {.arena, .column_count}. */
typedef struct {
    ssc_arena *arena;
    size_t column_count;
    SSC_VEC(const char *) cells;
} ssc_panel;

/* A cell with this in it stands out. */
#define SSC_STANDS_OUT "*"

void ssc_panel_add(ssc_panel *panel, const char *cell);
/* A blank line, the title, and the columns that fit. Nothing if it has only headings. */
void ssc_put_panel(ssc_output *out, const char *title, const ssc_panel *panel);

/* A cell of a table whose rows have units. */
const char *ssc_say_in_unit(ssc_arena *arena, double value, const char *unit);

void ssc_put_latest_metrics(ssc_output *out, const ssc_tables *tables, const ssc_latest_list *all);

#endif
