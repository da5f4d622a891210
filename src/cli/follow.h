/* --follow. */
#ifndef SSC_CLI_FOLLOW_H
#define SSC_CLI_FOLLOW_H

#include "cli/arguments.h"

/* Runs the command and prints its result. */
typedef ssc_status cli_run_fn(const cli_request *request, bool *tripped_gate, ssc_error *error);

/* Runs it whenever the files have changed, until a gate is tripped or the user ends it. Input that
 * is absent or unusable is waited for. */
ssc_status cli_follow(const cli_request *request, cli_run_fn *run, bool *tripped_gate,
                      ssc_error *error);

#endif
