/* The system facts within a job. */
#ifndef SSC_JOIN_SYSTEM_H
#define SSC_JOIN_SYSTEM_H

#include "join/stages.h"

/* Framework timelines give the length of a step whose parts are unknown. */
static inline bool ssc_is_duration_exact(const ssc_job *job, const ssc_step *step)
{
    return step->status == SSC_STEP_OK || job->facts.system.gives_ranks;
}

/* ---- Parts of ssc_join_system() ---- */

/* Orders the pieces into series and nodes. */
void ssc_join_load(ssc_job *job);
/* Turns the logs into workers and one list of events. */
void ssc_join_event_logs(ssc_job *job);
/* Finds the steps over all workers, and the step of each event. */
void ssc_find_framework_steps(ssc_job *job);

#endif
