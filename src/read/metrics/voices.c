#include "read/metrics/voices.h"

enum { MOST_PREFIXES = 1 << 14, LONGEST_KEPT_PREFIX_BYTES = 128 };

void ssc_voices_start(ssc_voices *voices, ssc_reading *reading)
{
    *voices = (ssc_voices){.scratch = reading->scratch,
                           .streams = ssc_streams_of(reading),
                           .names = {.arena = reading->arena},
                           .prefixes = {.arena = reading->scratch}};
    voices->unlabelled = ssc_voice_named(voices, &(ssc_speaker){.rank = SSC_UNKNOWN});
    voices->latest = voices->unlabelled;
}

ssc_voice *ssc_voice_named(ssc_voices *voices, const ssc_speaker *speaker)
{
    ssc_name name = ssc_intern(&voices->names, (ssc_str){speaker->name, speaker->size});
    if (name == voices->all.count) {
        ssc_metric_series who = {.worker =
                                     speaker->size ? ssc_name_text(&voices->names, name) : NULL,
                                 .rank = speaker->rank,
                                 .is_local = speaker->is_local};
        ssc_voice *added = SSC_NEW(voices->scratch, ssc_voice, 1);
        *added = (ssc_voice){.stream = ssc_stream_new(&voices->streams, who), .latest_line = -1};
        *SSC_PUSH(voices->scratch, voices->all) = added;
    }
    return voices->all.at[name];
}

/* A logger labels only the first line of a message. */
static bool continues_message(const ssc_voice *latest, ssc_key key, int64_t line)
{
    return ssc_spoke_before(latest, line) && !latest->labels_fields &&
           (latest->latest_key == SSC_KEY_HEADING ||
            (!ssc_is_field(latest->latest_key) && ssc_is_field(key)));
}

static ssc_voice *find_labelled(ssc_voices *voices, ssc_str prefix)
{
    ssc_speaker speaker;
    ssc_find_speaker(prefix, &speaker);
    return speaker.size ? ssc_voice_named(voices, &speaker) : NULL;
}

/* NULL if the prefix names nobody. Prefixes come again and again, unless they hold the time. */
static ssc_voice *labelled_by(ssc_voices *voices, ssc_str prefix)
{
    prefix = ssc_str_trim(prefix);
    if (prefix.size == 0)
        return NULL;
    prefix.size += prefix.at[prefix.size] == ' '; /* which belongs to marks such as "3: " */
    if (voices->prefix_voices.count == MOST_PREFIXES || prefix.size > LONGEST_KEPT_PREFIX_BYTES)
        return find_labelled(voices, prefix);
    ssc_name known = ssc_intern(&voices->prefixes, prefix);
    if (known == voices->prefix_voices.count)
        *SSC_PUSH(voices->scratch, voices->prefix_voices) = find_labelled(voices, prefix);
    return voices->prefix_voices.at[known];
}

ssc_voice *ssc_voice_of(ssc_voices *voices, const ssc_keyed *found, int64_t line)
{
    ssc_voice *labelled = labelled_by(voices, found->before);
    if (labelled) {
        labelled->labels_fields |= ssc_is_field(found->key);
        return labelled;
    }
    if (found->key == SSC_KEY_MORE_PERCENTILES && ssc_spoke_before(voices->latest, line))
        return voices->latest;
    if (continues_message(voices->latest, found->key, line))
        voices->unlabelled = voices->latest;
    return voices->unlabelled;
}
