/* From paths to a joined job: discover the files, read them, and tell which rank each one is. */
#ifndef SSC_LOAD_LOAD_H
#define SSC_LOAD_LOAD_H

#include "join/job.h"

/* `job` needs its arena, settings and notes.arena. */
SSC_CHECKED ssc_status ssc_load_job(ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_error *error);

/* ---- Its stages ---- */

/* The path that "-" stands for. */
#define SSC_STANDARD_INPUT "(standard input)"

/* Each file once, in an order that does not depend on the file system. */
SSC_CHECKED ssc_status ssc_discover(ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_files *files, ssc_error *error);
/* The errors for input that gave nothing. */
ssc_status ssc_fail_unusable(ssc_arena *arena, const char *first_failure, int64_t failure_count,
                             ssc_error *error);
ssc_status ssc_fail_without_profile(const ssc_job *job, const char *const *paths, size_t path_count,
                                    ssc_error *error);
/* Numbers the ranks, joins the recordings of each, and refuses two runs mixed. */
SSC_CHECKED ssc_status ssc_identify_ranks(ssc_job *job, ssc_digests *digests, ssc_error *error);

/* A file that was read and not passed over. */
typedef struct {
    ssc_file *file;
    ssc_stored contents; /* a profile gives a record too; `file->stored` tells them apart */
    bool has_changed;    /* of a digest: its source has */
} ssc_loaded;
typedef SSC_VEC(ssc_loaded *) ssc_loaded_files;

/* Leaves one record for each profile, in the order that the profiles themselves would have. Reports
 * what is missing or out of date, and takes over the options that the digests were made with. */
void ssc_review_digests(ssc_job *job, ssc_loaded_files *loaded);

/* Between the files that decide which rank each recording is. */

/* ---- One recording against another ---- */

static inline ssc_interval ssc_recorded_time(const ssc_digest *digest)
{
    return (ssc_interval){digest->steps.at[0].window.start_ns,
                          SSC_LAST(digest->steps).window.end_ns};
}

static inline int64_t ssc_first_mark_ns(const ssc_digest *digest)
{
    const ssc_step *first = &digest->steps.at[0];
    return ssc_has_time(first->marker) ? first->marker.start_ns : first->window.start_ns;
}

static inline bool ssc_is_same_process(const ssc_digest *a, const ssc_digest *b)
{
    return a->who.process_id == b->who.process_id && ssc_same_text(a->who.host, b->who.host);
}

/* One may have been cut short. */
static inline bool ssc_is_same_recording(const ssc_digest *a, const ssc_digest *b)
{
    return ssc_is_same_process(a, b) && ssc_first_mark_ns(a) == ssc_first_mark_ns(b) &&
           a->steps.at[0].local_step == b->steps.at[0].local_step;
}

/* Whether `later` can be a further recording of the rank that made `earlier`. */
static inline bool ssc_can_follow(const ssc_digest *earlier, const ssc_digest *later)
{
    return ssc_recorded_time(earlier).end_ns <= ssc_recorded_time(later).start_ns + SSC_US &&
           ssc_is_same_process(earlier, later);
}

static inline int ssc_compare_recordings(const void *a, const void *b)
{
    const ssc_digest *x = *(const ssc_digest *const *)a, *y = *(const ssc_digest *const *)b;
    int order = SSC_COMPARE(ssc_first_mark_ns(x), ssc_first_mark_ns(y));
    order = order ? order : SSC_COMPARE(y->event_count, x->event_count);
    order = order ? order : SSC_COMPARE(x->who.device_index, y->who.device_index);
    return order ? order : ssc_natural_compare(x->source, y->source);
}

/* ---- Parts of ssc_identify_ranks() ---- */

const char *ssc_say_source(const ssc_job *job, const ssc_digest *digest);
/* What was amiss in the files that are not used no longer matters. */
void ssc_forget_others(ssc_job *job, const ssc_digests *all, const ssc_digests *kept);
/* Leaves the recordings of one run. Fails if there are several, and the settings choose none. */
SSC_CHECKED ssc_status ssc_choose_run(ssc_job *job, ssc_digests *by_start, ssc_error *error);

#endif
