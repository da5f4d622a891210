/* Knowledge of how Chrome traces break: where a string with stray quotes ends, and where reading
 * can resume after damage. */
#ifndef SSC_READ_CHROME_REPAIR_H
#define SSC_READ_CHROME_REPAIR_H

#include "base/notes.h"
#include "io/json/json.h"

ssc_json_closer ssc_chrome_close_string;

typedef enum { SSC_RESUME_AT_EVENT, SSC_RESUME_AT_KEY, SSC_RESUME_NOWHERE } ssc_resume;

/* Advances to the next event, or to "traceEvents" or one of `keys` (which ends with NULL).
 * Outside the events, only a leading "ph" is taken as the sign of one. */
ssc_resume ssc_chrome_resume(ssc_json *json, const char *const *keys, bool among_events);

/* Reports the repairs of the latest parse, which began at `offset`. */
void ssc_chrome_report_repairs(ssc_notes *notes, unsigned repairs, uint64_t offset);

#endif
