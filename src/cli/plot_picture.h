/* A run's charts as a picture. These exist only in a build with cairo's headers. */
#ifndef SSC_CLI_PLOT_PICTURE_H
#define SSC_CLI_PLOT_PICTURE_H

#include "stepscope.h"

#include <stdio.h>

typedef enum { CLI_SVG, CLI_PNG, CLI_PDF, CLI_PICTURE_FORMAT_COUNT } cli_picture_format;

/* Both return NULL, or else why they failed. */
const char *cli_load_cairo(void);
/* One chart under another; in a PDF, one on each page. */
const char *cli_write_picture(const ssc_run *run, cli_picture_format format, FILE *file);

#endif
