/* Gates: the options that make a command exit with 3. One passes only if it has seen all that was
 * recorded. Ranks that were never recorded do not count, since profiling a few is common. */
#ifndef SSC_COMMAND_GATE_H
#define SSC_COMMAND_GATE_H

#include "command/options.h"

typedef struct {
    bool is_set, is_tripped;
    ssc_diagnostic unread; /* the first sign of input that was not read; without an id if none */
} ssc_gate;

/* Looks for such a sign in a run that was analysed. */
void ssc_gate_review(ssc_gate *gate, const ssc_job *job);
/* Applies --fail-on to the findings. */
void ssc_gate_judge(ssc_gate *gate, const ssc_options *options, const ssc_analysis *analysis);
/* Fails if it is set and not tripped, though input was left unread. */
SSC_CHECKED ssc_status ssc_gate_check(const ssc_gate *gate, ssc_error *error);

#endif
