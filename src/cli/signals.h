/* Ctrl-C, SIGTERM, a lost terminal and a closed pipe, for work that should end in good order. */
#ifndef SSC_CLI_SIGNALS_H
#define SSC_CLI_SIGNALS_H

#include "stepscope.h"

/* From now on the first such signal interrupts the calls that use `options`, which may be NULL, and
 * a second one ends the program at once. */
void cli_catch_signals(ssc_options *options);
bool cli_is_ending(void);
/* Stops catching them. Call this, or the next, before `options` is freed. */
void cli_release_signals(void);
/* The same; and if one came meanwhile, it ends the program now. */
void cli_obey_signals(void);

#endif
