#include "read/metrics/voices.h"

enum { MOST_LEADS = 1 << 16, LONGEST_KEPT_LEAD_BYTES = 144 };

void ssc_voices_start(ssc_voices *voices, ssc_reading *reading)
{
    *voices = (ssc_voices){.scratch = reading->scratch,
                           .streams = ssc_streams_of(reading),
                           .names = {.arena = reading->arena},
                           .lead_texts = {.arena = reading->scratch},
                           .latest_lead = SSC_NEW(reading->scratch, ssc_lead, 1)};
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

static ssc_voice *find_labelled(ssc_voices *voices, ssc_str prefix)
{
    prefix = ssc_str_trim(prefix);
    if (prefix.size == 0)
        return NULL;
    prefix.size += prefix.at[prefix.size] == ' '; /* which belongs to marks such as "3: " */
    ssc_speaker speaker;
    ssc_find_speaker(prefix, &speaker);
    return speaker.size ? ssc_voice_named(voices, &speaker) : NULL;
}

/* Leads come again and again, unless they hold the time. */
ssc_voice *ssc_labelled_by(ssc_voices *voices, ssc_str line, const ssc_keyed *found)
{
    ssc_str text = ssc_str_before(line, found->after.at);
    if (found->key == SSC_KEY_MORE_PERCENTILES || voices->leads.count == MOST_LEADS ||
        text.size > LONGEST_KEPT_LEAD_BYTES)
        return find_labelled(voices, found->before);
    ssc_name known = ssc_intern(&voices->lead_texts, text);
    if (known == voices->leads.count) {
        /* What follows the lead tells the two Counters apart. */
        ssc_key key = found->key == SSC_KEY_TOTAL_OF_2019 ? SSC_KEY_COUNTER : found->key;
        ssc_lead lead = {voices->lead_texts.entries.at[known].key, key, found->follows_word,
                         find_labelled(voices, found->before), NULL};
        *SSC_PUSH(voices->scratch, voices->leads) = SSC_KEEP(voices->scratch, lead);
    }
    voices->latest_lead->next = voices->leads.at[known];
    voices->latest_lead = voices->leads.at[known];
    return voices->latest_lead->labelled;
}
