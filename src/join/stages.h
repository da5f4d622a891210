/* The stages of the join, in order. */
#ifndef SSC_JOIN_STAGES_H
#define SSC_JOIN_STAGES_H

#include "join/job.h"

/* Joins the system facts, and adds a digest for each worker whose steps they record. */
SSC_CHECKED ssc_status ssc_join_system(ssc_job *job, ssc_digests *digests, ssc_error *error);
void ssc_join_calls(ssc_job *job);
/* Runs all that follow, on ranks that have their numbers and digests. */
SSC_CHECKED ssc_status ssc_join_ranks(ssc_job *job, ssc_error *error);

/* Gathers the declared groups, and finds one for every endpoint. */
void ssc_join_groups(ssc_job *job);
/* The index of the group that a rank declares, which is added if it is new. `keys` numbers them. */
uint32_t ssc_merge_group(ssc_arena *arena, ssc_groups *groups, ssc_names *keys,
                         const ssc_group_info *info);
/* Parts of that: they find the groups of endpoints whose events name none. */
void ssc_recover_host_groups(ssc_job *job);
void ssc_recover_device_groups(ssc_job *job);
void ssc_find_present(ssc_job *job, ssc_group *group);
/* ssc_misfit() of two that are packed. */
double ssc_misfit_of(ssc_arena *arena, const ssc_job *job, const ssc_participant *a,
                     const ssc_participant *b, int64_t step_ns, bool is_quick);
void ssc_build_channels(ssc_job *job);
void ssc_estimate_clocks(ssc_job *job);
/* Pairs the operations of each channel, and tells their waiting from their transfer. */
void ssc_match_channels(ssc_job *job);
void ssc_align_job(ssc_job *job);
void ssc_report_unmatched(ssc_job *job);
/* Gives groups their axes and ranks their coordinates. */
SSC_CHECKED ssc_status ssc_find_axes(ssc_job *job, ssc_error *error);
/* Parts of that. */
SSC_CHECKED ssc_status ssc_apply_layout(ssc_job *job, ssc_error *error);
const ssc_rule *ssc_rule_of_group(const ssc_job *job, const ssc_group *group);
void ssc_infer_axes(ssc_job *job);
void ssc_find_coordinates(ssc_job *job, ssc_axis axis);
void ssc_find_usual_steps(ssc_job *job);

/* The system facts within a job. */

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
