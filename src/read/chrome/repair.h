/* Knowledge of how Chrome traces break: where a string with stray quotes ends, and where reading
 * can resume after damage. */
#ifndef SSC_READ_CHROME_REPAIR_H
#define SSC_READ_CHROME_REPAIR_H

#include "base/notes.h"
#include "io/json/json.h"
#include "read/chrome/chrome.h"

ssc_json_closer ssc_chrome_close_string;

typedef enum { SSC_RESUME_AT_EVENT, SSC_RESUME_AT_KEY, SSC_RESUME_NOWHERE } ssc_resume;

/* Advances to the next event, or to "traceEvents" or one of `keys` (which ends with NULL).
 * Outside the events, only a leading "ph" is taken as the sign of one. */
ssc_resume ssc_chrome_resume(ssc_json *json, const char *const *keys, bool among_events);

/* Reports the repairs of the latest parse, which began at `offset`. */
void ssc_chrome_report_repairs(ssc_notes *notes, unsigned repairs, uint64_t offset);

/* Joins B and E events, through one stack for each thread. */
typedef struct ssc_open_events ssc_open_events;

/* Start it as {.threads = {.arena = arena}}. */
typedef struct {
    ssc_names threads;
    SSC_VEC(ssc_open_events *) stacks;
    int64_t open_count;
} ssc_chrome_pairs;

/* Keeps a copy of `record`, the B event. */
void ssc_pairs_begin(ssc_chrome_pairs *pairs, const ssc_chrome_event *event,
                     const ssc_json_node *record);
/* The record of the B that the E `event` ends, valid until the next call; or NULL. */
const ssc_json_node *ssc_pairs_end(ssc_chrome_pairs *pairs, const ssc_chrome_event *event);

#endif
