/* What each command shows people, in place of its tables as grids. A screen reads nothing but the
 * run's tables. */
#ifndef SSC_RENDER_SCREENS_H
#define SSC_RENDER_SCREENS_H

#include "render/terminal.h"

/* The run, its step time and the split; then the three briefs. */
ssc_screen_fn ssc_put_summary;
/* A blank line, a heading and a few lines, or nothing if the run has no such records. */
ssc_screen_fn ssc_put_input_brief, ssc_put_system_brief, ssc_put_metrics_brief;

ssc_screen_fn ssc_put_input, ssc_put_system, ssc_put_metrics, ssc_put_what_if;
ssc_screen_fn ssc_put_diff_text, ssc_put_diff_markdown;
ssc_screen_fn ssc_put_plan, ssc_put_predictions, ssc_put_calibration, ssc_put_validation;

/* Whether the means leave out complete steps, such as warm-up or evaluation. */
bool ssc_has_unusual_steps(const ssc_tables *tables);

/* For ssc_contents.say_no_findings. The second also says where to look first. */
const char *ssc_say_nothing_found(ssc_arena *arena, const ssc_tables *tables);
const char *ssc_say_where_to_look(ssc_arena *arena, const ssc_tables *tables);

#endif
