/* The stages of ssc_job_load(), in order. */
#ifndef SSC_STAGES_H
#define SSC_STAGES_H

#include "run/job.h"

/* Each file once, in an order that does not depend on the file system. */
SSC_CHECKED ssc_status ssc_discover(ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_files *files, ssc_error *error);
/* Reads profiles and digests in parallel. A profile that cannot be used is a warning, unless none
 * can. */
SSC_CHECKED ssc_status ssc_read_files(ssc_job *job, ssc_digests *digests, ssc_error *error);
/* The errors for input that gave nothing. */
ssc_status ssc_fail_unusable(ssc_arena *arena, const char *first_failure, int64_t failure_count,
                             ssc_error *error);
ssc_status ssc_fail_without_profile(const ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_error *error);
/* Joins the system facts, and adds a digest for each worker whose steps they record. */
SSC_CHECKED ssc_status ssc_join_system(ssc_job *job, ssc_digests *digests, ssc_error *error);
/* Numbers the ranks, joins the recordings of each, and refuses two runs mixed. */
SSC_CHECKED ssc_status ssc_identify_ranks(ssc_job *job, ssc_digests *digests, ssc_error *error);

/* Gathers the declared groups, and finds one for every channel. */
void ssc_join_groups(ssc_job *job);
/* Parts of that: they find the groups of channels whose events name none. */
void ssc_recover_host_groups(ssc_job *job);
void ssc_recover_device_groups(ssc_job *job);
void ssc_find_present(ssc_job *job, ssc_group *group);
void ssc_build_lanes(ssc_job *job);
void ssc_estimate_clocks(ssc_job *job);
/* Pairs the operations of each lane, and tells their waiting from their transfer. */
void ssc_match_lanes(ssc_job *job);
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
void ssc_sum_waits(ssc_job *job);

#endif
