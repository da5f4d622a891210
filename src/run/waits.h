/* Adds up who waited for whom. In a large healthy group nearly every operation has another rank
 * that comes last, so there are as many sums as waits, and they are formed one rank at a time. */
#ifndef SSC_WAITS_H
#define SSC_WAITS_H

#include "run/job.h"

typedef struct ssc_wait_log ssc_wait_log;

ssc_wait_log *ssc_wait_log_new(const ssc_job *job);
void ssc_log_wait(ssc_wait_log *log, ssc_wait wait);
/* Fills the job's waits, in order of rank: one for each late rank and group. Frees the log. */
void ssc_sum_waits(ssc_job *job, ssc_wait_log *log);

#endif
