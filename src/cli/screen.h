/* What the terminal can show, and the progress line. */
#ifndef SSC_CLI_SCREEN_H
#define SSC_CLI_SCREEN_H

#include "stepscope.h"

/* Of standard output; 0 if unknown. */
size_t cli_width_columns(void);
bool cli_wants_color(void);

/* Start it as {0}. */
typedef struct {
    double started_s, drawn_s;
} cli_progress;

/* Shows progress on standard error, if that is a terminal and the work lasts. */
void cli_progress_begin(cli_progress *progress, ssc_options *options);
void cli_progress_end(const cli_progress *progress);

#endif
