/* The mark by which a picture is known as ours, and may be replaced by another. */
#ifndef SSC_CLI_MARK_H
#define SSC_CLI_MARK_H

#include "cli/plot_picture.h"

/* Writes a picture that cairo made, with the mark. */
void cli_write_marked(cli_picture_format format, const char *bytes, size_t size_bytes, FILE *file);
bool cli_has_mark(FILE *file);

#endif
