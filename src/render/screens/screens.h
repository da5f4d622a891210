/* What each command shows people, in place of its tables as grids. A screen reads nothing but the
 * run's tables. */
#ifndef SSC_RENDER_SCREENS_SCREENS_H
#define SSC_RENDER_SCREENS_SCREENS_H

#include "render/output.h"
#include "render/terminal.h"

/* The run, its step time and the split; then the briefs. */
ssc_screen_fn ssc_put_summary;
/* A blank line, a heading and a few lines, or nothing if the run has no such records. */
ssc_screen_fn ssc_put_code_brief, ssc_put_serving_brief, ssc_put_memory_brief, ssc_put_input_brief,
    ssc_put_system_brief, ssc_put_metrics_brief;

/* One line in the brief of the code. */
ssc_screen_fn ssc_put_mfu_brief;

ssc_screen_fn ssc_put_code, ssc_put_roofline, ssc_put_memory, ssc_put_hangs, ssc_put_input,
    ssc_put_system, ssc_put_metrics, ssc_put_what_if;
ssc_screen_fn ssc_put_diff_text, ssc_put_diff_markdown;
ssc_screen_fn ssc_put_plan, ssc_put_predictions, ssc_put_calibration, ssc_put_validation;

/* Shares in a line under a heading, the largest first, as in "passes   backward 59%, forward 41%".
 */
typedef struct {
    double share;
    const char *name;
} ssc_portion;
typedef SSC_VEC(ssc_portion) ssc_portions;
void ssc_put_portions(ssc_output *out, const char *label, ssc_portions all, size_t most);

/* Of a column of rank_time, where it is known. */
double ssc_sum_over_ranks(const ssc_tables *tables, size_t column);

/* The kind of a server's usual step. */
const char *ssc_main_batch(const ssc_tables *tables);

/* Whether the means leave out complete steps, such as warm-up or evaluation. */
bool ssc_has_unusual_steps(const ssc_tables *tables);

/* For ssc_contents.say_no_findings. The second also says where to look first. */
const char *ssc_say_nothing_found(ssc_arena *arena, const ssc_tables *tables);
const char *ssc_say_where_to_look(ssc_arena *arena, const ssc_tables *tables);

/* The parts of the screen of metrics, and the small grid that they fill. Unlike a table's, its
 * columns may be workers, and its units go by row. */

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
