/* The ranks and steps that go into a timeline. */
#ifndef SSC_EXPORT_EXCERPT_H
#define SSC_EXPORT_EXCERPT_H

#include "analysis/analysis.h"
#include "base/ranges.h"

#define SSC_EVERY_NUMBER ((ssc_range){0, INT64_MAX})

typedef struct {
    const ssc_rank *rank;
    const char *reason; /* NULL unless it was chosen for the user, from among others */
} ssc_chosen_rank;

typedef struct {
    const ssc_job *job;
    SSC_VEC(ssc_chosen_rank) ranks; /* ascending */
    ssc_ranges steps;               /* empty for all, with the events outside any step */
} ssc_excerpt;

/* Takes what the user chose, where a list is not empty, and keeps the rest small enough for a
 * browser. The job's notes say what was left out, and why. */
SSC_CHECKED ssc_status ssc_choose_excerpt(const ssc_analysis *analysis, ssc_ranges ranks,
                                          ssc_ranges steps, ssc_excerpt *excerpt, ssc_error *error);

/* `step` counts the rank's own steps. */
bool ssc_excerpt_has_step(const ssc_excerpt *excerpt, const ssc_rank *rank, uint32_t step);

#endif
