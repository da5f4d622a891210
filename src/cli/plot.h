/* --plot. */
#ifndef SSC_CLI_PLOT_H
#define SSC_CLI_PLOT_H

#include "stepscope.h"

/* Before any work: whether a plot of that name can be made. */
ssc_status cli_check_plot(const char *path, ssc_error *error);
ssc_status cli_plot(const ssc_run *run, const char *path, ssc_error *error);

#endif
