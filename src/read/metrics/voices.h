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

/* How a line begins, up to its value: "[rank3]:  Accumulator: ". Reports repeat their order, so the
 * lead that came next the last time mostly spares searching a line for its key and its speaker. */
typedef struct ssc_lead {
    ssc_str text;
    ssc_key key;
    bool follows_word;
    ssc_voice *labelled;   /* NULL if it names nobody */
    struct ssc_lead *next; /* or NULL */
} ssc_lead;

typedef struct {
    ssc_arena *scratch;
    ssc_streams streams;
    ssc_names names, lead_texts;
    SSC_VEC(ssc_voice *) all;  /* for each name */
    SSC_VEC(ssc_lead *) leads; /* for each of their texts */
    ssc_lead *latest_lead;
    ssc_voice *unlabelled; /* who gets the lines that name nobody */
    ssc_voice *latest;
} ssc_voices;

/* `voices` must not move afterwards. */
void ssc_voices_start(ssc_voices *voices, ssc_reading *reading);

ssc_voice *ssc_voice_named(ssc_voices *voices, const ssc_speaker *speaker);
/* Whom `line` names before its first key, which is `found`; or NULL. */
ssc_voice *ssc_labelled_by(ssc_voices *voices, ssc_str line, const ssc_keyed *found);

/* The lead that is due, if the line has it; or NULL. */
static inline const ssc_lead *ssc_take_likely_lead(ssc_voices *voices, ssc_str line)
{
    ssc_lead *lead = voices->latest_lead->next;
    if (!lead || line.size < lead->text.size ||
        memcmp(line.at, lead->text.at, lead->text.size) != 0)
        return NULL;
    return voices->latest_lead = lead;
}

/* Whether the line just above this one was theirs. */
static inline bool ssc_spoke_before(const ssc_voice *who, int64_t line)
{
    return who->latest_line + 1 == line;
}

/* A logger labels only the first line of a message. */
static inline bool ssc_continues_message(const ssc_voice *latest, ssc_key key, int64_t line)
{
    return ssc_spoke_before(latest, line) && !latest->labels_fields &&
           (latest->latest_key == SSC_KEY_HEADING ||
            (!ssc_is_field(latest->latest_key) && ssc_is_field(key)));
}

/* Who printed the line with that number, label and first key. */
static inline ssc_voice *ssc_voice_of(ssc_voices *voices, ssc_voice *labelled, ssc_key key,
                                      int64_t line)
{
    if (labelled) {
        labelled->labels_fields |= ssc_is_field(key);
        return labelled;
    }
    if (voices->latest == voices->unlabelled ||
        (key == SSC_KEY_MORE_PERCENTILES && ssc_spoke_before(voices->latest, line)))
        return voices->latest;
    if (ssc_continues_message(voices->latest, key, line))
        voices->unlabelled = voices->latest;
    return voices->unlabelled;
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
