/* Writes an excerpt in the Trace Event format, which Perfetto and chrome://tracing open. */
#ifndef SSC_EXPORT_TRACE_H
#define SSC_EXPORT_TRACE_H

#include "events/events.h"
#include "export/excerpt.h"
#include "render/output.h"

typedef struct {
    int64_t step_count, event_count;
} ssc_written;

/* `written` gets an entry for each rank of the excerpt. Stops early if `out` fails. */
SSC_CHECKED ssc_status ssc_write_trace(ssc_output *out, ssc_event_cache *cache,
                                       const ssc_excerpt *excerpt, ssc_written *written,
                                       ssc_error *error);

#endif
