/* The ranks and steps that go into a timeline. */
#ifndef SSC_EXPORT_EXCERPT_H
#define SSC_EXPORT_EXCERPT_H

#include "analysis/analysis.h"
#include "base/ranges.h"
#include "events/events.h"
#include "render/output.h"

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

/* Writes an excerpt in the Trace Event format, which Perfetto and chrome://tracing open. */
typedef struct {
    int64_t step_count, event_count;
} ssc_written;

/* `written` gets an entry for each rank of the excerpt. Stops early if `out` fails. */
SSC_CHECKED ssc_status ssc_write_trace(ssc_output *out, ssc_event_cache *cache,
                                       const ssc_excerpt *excerpt, ssc_written *written,
                                       ssc_error *error);

/* Viewers drop a slice that overlaps another on its track without nesting in it. So each track of
 * a rank is spread over as many rows as it needs. */
typedef struct {
    ssc_event_track track;
    uint32_t order;             /* among the rows of its track */
    uint32_t next;              /* the track's next row; or SSC_NONE */
    SSC_VEC(int64_t) ends_ns;   /* of the slices that are open, outermost first */
    int64_t comm_ns, others_ns; /* what it carries */
} ssc_track_row;

/* Start it as {.names = {.arena = arena}}. Tracks of one name are one, in whichever recording. */
typedef struct {
    ssc_names names;
    ssc_indices first_row; /* for each name */
    SSC_VEC(ssc_track_row) rows;
} ssc_track_rows;

/* The number of the track's first row. */
uint32_t ssc_first_row(ssc_track_rows *all, ssc_event_track track);
/* The row for an event of that track. Events must come by start, the longer first. */
uint32_t ssc_place_in_row(ssc_track_rows *all, uint32_t first_row, const ssc_event *event);
/* "comm (stream 20)", "host (thread 7, overlap 1)". Perfetto puts a number of its own after it. */
const char *ssc_row_name(ssc_arena *arena, const ssc_track_row *row);

#endif
