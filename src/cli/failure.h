/* The command's own failures. They quote its arguments, which a shell may have made from the names
 * of files, so they are made as safe to show as the library's. */
#ifndef SSC_CLI_FAILURE_H
#define SSC_CLI_FAILURE_H

#include "stepscope.h"

/* Writes the message to `error`, and returns `status`. */
__attribute__((format(printf, 3, 4))) ssc_status cli_fail(ssc_error *error, ssc_status status,
                                                          const char *format, ...);

#endif
