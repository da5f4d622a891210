/* Sorts the lines of a log by who printed them. */
#ifndef SSC_READ_METRICS_VOICES_H
#define SSC_READ_METRICS_VOICES_H

#include "read/metrics/lines.h"
#include "read/metrics/stream.h"

typedef struct {
    ssc_stream *stream;
    ssc_key latest_key;
    int64_t latest_line;
    bool labels_fields; /* and not only the first line of what it prints */
    bool is_cut;        /* the file ends inside its latest line */
} ssc_voice;

typedef struct {
    ssc_arena *scratch;
    ssc_streams streams;
    ssc_names names, prefixes;
    SSC_VEC(ssc_voice *) all, prefix_voices; /* for each name, and for each prefix */
    ssc_voice *unlabelled;                   /* who gets the lines that name nobody */
    ssc_voice *latest;
} ssc_voices;

/* `voices` must not move afterwards. */
void ssc_voices_start(ssc_voices *voices, ssc_reading *reading);

ssc_voice *ssc_voice_named(ssc_voices *voices, const ssc_speaker *speaker);
/* Who printed the line with that number, whose first key is `found`. */
ssc_voice *ssc_voice_of(ssc_voices *voices, const ssc_keyed *found, int64_t line);

/* Whether the line just above this one was theirs. */
static inline bool ssc_spoke_before(const ssc_voice *who, int64_t line)
{
    return who->latest_line + 1 == line;
}

/* Reads the values that follow a report's headers, and tells of those that are damaged. */

/* Start it as {.reading = reading, .lines = lines}. */
typedef struct {
    ssc_reading *reading;
    const ssc_lines *lines;
    int64_t percentiles_line; /* the latest; 0 if there was none */
    bool has_value;
    bool has_samples_key; /* which only a report has */
    const char *first_fault;
} ssc_field_reader;

/* Takes the value of `key` off `text`, and adds it to the block that `who` is printing. */
void ssc_read_field(ssc_field_reader *reader, ssc_voice *who, ssc_key key, ssc_str *text);

#endif
