/* An XPlane file without its events. Events refer to tables that come after them, so a first pass
 * keeps the tables and notes where each line lies. */
#ifndef SSC_READ_XLA_XPLANE_H
#define SSC_READ_XLA_XPLANE_H

#include "read/xla/xla.h"

enum { SSC_XLINE_EVENT = 4 };

typedef struct {
    uint64_t start_offset, end_offset;
    int64_t id, timestamp_ns;
    size_t event_count;
    ssc_name name;
    ssc_xla_line kind;
} ssc_xline;

/* What all events with one metadata id share. */
typedef struct {
    ssc_name name, short_name;
    uint32_t first_stat, stat_count; /* in the plane's shared_stats */
} ssc_xevent_type;

typedef struct {
    ssc_name name;
    ssc_xla_stat stat;
} ssc_xstat_type;

typedef struct {
    ssc_xla_stat stat;
    int64_t value;
} ssc_xstat;

typedef struct {
    ssc_name name;
    ssc_xla_hardware hardware;
    int64_t ordinal, global_id;
    const char *model;
    bool has_work;
    SSC_VEC(ssc_xline) lines; /* that have events */
    ssc_map event_type_of_id, stat_type_of_id;
    SSC_VEC(ssc_xevent_type) event_types;
    SSC_VEC(ssc_xstat_type) stat_types;
    SSC_VEC(ssc_xstat) shared_stats;
} ssc_xplane;
typedef SSC_VEC(ssc_xplane) ssc_xplanes;

/* The planes that are whole; stream->fault says if there was more. Gives `xla` the host's name, the
 * base time and the compiled programs. */
ssc_xplanes ssc_xplane_index(ssc_xla *xla, ssc_pb_stream *stream);

/* Decodes an XStat. False if it is not one that matters. */
bool ssc_xplane_stat(ssc_xla *xla, const ssc_xplane *plane, ssc_str record, ssc_xstat *stat);

#endif
