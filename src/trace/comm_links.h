/* What the host's records of communication tell the device work that is launched in or after them.
 * Part of ssc_link_work_to_calls(), which walks the host's spans and calls in order of time. */
#ifndef SSC_TRACE_COMM_LINKS_H
#define SSC_TRACE_COMM_LINKS_H

#include "trace/timeline.h"

typedef struct {
    ssc_interval time;
    ssc_comm_info info;
} ssc_posted_message;

/* A call inside a collective's record that launched nothing known to communicate. */
typedef struct {
    uint32_t call;
    const ssc_span *record;
} ssc_bare_call;

/* One thread's. Start from all zeros. */
typedef struct {
    SSC_VEC(const ssc_span *) open;     /* of role COMM_LAUNCH; ended ones may linger */
    const ssc_span *record;             /* the latest that names a group */
    bool is_record_served;              /* communication has been launched for it */
    SSC_VEC(ssc_posted_message) posted; /* since the thread's last launch */
    SSC_VEC(ssc_bare_call) bare_calls;
} ssc_comm_thread;

void ssc_see_comm_record(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *span);
/* Returns the value for ssc_span.comm of the communication that the call launches. */
uint32_t ssc_see_comm_call(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *call);
void ssc_see_other_call(ssc_timeline *timeline, ssc_comm_thread *thread, const ssc_span *call);

/* At the end: sets `comm_of_call` for the calls that are all that their collective launched. */
void ssc_adopt_bare_calls(ssc_timeline *timeline, const ssc_comm_thread *thread,
                          uint32_t *comm_of_call);

/* Gives the work what it does not say itself. */
void ssc_inherit_comm(ssc_capture *capture, ssc_span *work, uint32_t comm);

#endif
