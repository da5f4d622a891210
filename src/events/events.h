/* Single events, which digests do not keep. Once the job is joined they are read again from its
 * files, one recording at a time, and put on the job's clock: corrected, and starting from 0 at the
 * first event of any rank. */
#ifndef SSC_EVENTS_H
#define SSC_EVENTS_H

#include "join/job.h"

typedef enum {
    SSC_LEVEL_DEVICE,
    SSC_LEVEL_HOST,
    SSC_LEVEL_RUNTIME,
    SSC_LEVEL_COUNT
} ssc_event_level;
extern const char *const ssc_level_names[SSC_LEVEL_COUNT];

typedef struct {
    ssc_interval time;
    int64_t link;            /* shared by a call and the work that it launched; or SSC_UNKNOWN */
    ssc_name name, launcher; /* the second may be SSC_NONE */
    uint32_t track;
    uint32_t step; /* in the rank's steps; or SSC_NONE */
    uint32_t comm; /* in the recording's; or SSC_NONE */
    uint8_t role;  /* ssc_role */
    uint8_t level; /* ssc_event_level */
} ssc_event;

typedef struct {
    const char *name; /* "stream 7", "thread 1234" */
    bool is_on_device;
} ssc_event_track;

/* The parts of a step but for idle time, in the order in which they claim an instant. */
enum {
    SSC_PART_COMPUTE,
    SSC_PART_WAIT, /* plus the axis */
    SSC_PART_COPY = SSC_PART_WAIT + SSC_AXIS_COUNT,
    SSC_PART_INPUT,
    SSC_PART_COMPILE,
    SSC_PART_IDLE,
};

typedef struct {
    int64_t time_ns, device, live_bytes, reserved_bytes;
} ssc_memory_level;

/* What one file says of one rank. */
typedef struct {
    const ssc_rank *rank;
    uint32_t first_step, step_count; /* in the rank's steps */
    int64_t zero_ns;                 /* the job's time from which these count */
    SSC_VEC(ssc_event) events;       /* by start, the longer first */
    ssc_comm_list comms;
    SSC_VEC(const char *) names;
    SSC_VEC(ssc_event_track) tracks;
    SSC_VEC(ssc_memory_level) memory;
    ssc_timeset parts[SSC_PART_IDLE]; /* they overlap: see ssc_part_from() */
} ssc_recording;

/* From the times of the rank's digest to those of the recording. */
static inline ssc_interval ssc_recording_time(const ssc_recording *recording, ssc_interval local)
{
    return ssc_shift(ssc_job_interval(recording->rank, local), -recording->zero_ns);
}

/* Adds the events of its timeline to the outline of a recording. */
void ssc_gather_events(ssc_arena *arena, const ssc_job *job, const ssc_timeline *timeline,
                       ssc_recording *recording);

/* Whether the events of a recording, or of any that a rank was joined from, can be read again. */
static inline bool ssc_has_events(const ssc_digest *digest)
{
    return digest->has_timeline && (digest->recordings.count || digest->file != SSC_NONE);
}

/* A stretch of time that goes to one part of a step. */
typedef struct {
    ssc_interval time;
    const char *name; /* its column of `steps`, without "_ns" */
} ssc_part;

/* The stretch with which `rest`, what is left of a step's window, begins. */
ssc_part ssc_part_from(const ssc_recording *recording, ssc_interval rest);

/* ---- Reading ---- */

/* Reads recordings as they are asked for, and keeps only as many as are small or in use. It leaves
 * the job untouched. */
typedef struct ssc_event_cache ssc_event_cache;

/* `is_interrupted` may be NULL. */
ssc_event_cache *ssc_event_cache_new(ssc_arena *arena, const ssc_job *job,
                                     const atomic_bool *is_interrupted, ssc_notes *notes);

/* Recordings with a timeline are numbered by rank, then by time. This gives the number of the first
 * whose global rank is at least `rank`, or else their count. */
size_t ssc_first_recording(const ssc_event_cache *cache, int64_t rank);
/* A recording's outline: its rank, steps and clock, which cost no reading. */
const ssc_recording *ssc_recording_outline(const ssc_event_cache *cache, size_t number);

/* Fails if the file cannot be read again, or has changed. */
SSC_CHECKED ssc_status ssc_recording_open(ssc_event_cache *cache, size_t number,
                                          const ssc_recording **recording, ssc_error *error);
void ssc_recording_close(ssc_event_cache *cache, size_t number);

/* The first event of an open recording that has this link, or SSC_NONE. `*next` then leads from
 * each such event to the one after it. */
uint32_t ssc_first_linked(ssc_event_cache *cache, size_t number, int64_t link,
                          const uint32_t **next);

#endif
