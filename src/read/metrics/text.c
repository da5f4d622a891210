/* XLA's metrics reports as text, wherever they lie in a log. The watchdog hears the log too. */
#include "base/number.h"
#include "read/flight/watchdog.h"
#include "read/metrics/voices.h"

#include <inttypes.h>

enum { MOST_LINES_BETWEEN = 64, LONGEST_HEADING_BYTES = 512 };

typedef struct {
    ssc_reading *reading;
    ssc_lines lines;
    ssc_text unwrapped;
    ssc_voices voices;
    ssc_field_reader fields;
} log_reader;

/* ---- Lines ---- */

/* [MetricsData; step=3], to which our collector adds "; worker=NAME". */
static ssc_voice *read_heading(log_reader *log, ssc_voice *who, ssc_str *text)
{
    const char *end = memchr(
        text->at, ']', text->size < LONGEST_HEADING_BYTES ? text->size : LONGEST_HEADING_BYTES);
    if (!end)
        return who;
    ssc_str inside = {text->at, (size_t)(end - text->at)};
    *text = ssc_str_from(*text, end);
    const char *name = ssc_str_find(inside, "worker=");
    if (name) {
        ssc_speaker speaker;
        ssc_name_speaker(ssc_str_from(inside, name + strlen("worker=")), &speaker);
        who = log->voices.unlabelled = ssc_voice_named(&log->voices, &speaker);
    }
    ssc_stream_heading(who->stream,
                       ssc_str_starts(inside, "step=") ? ssc_take_digits(&inside) : SSC_UNKNOWN);
    return who;
}

/* Fields are indented, so "Loss Value: 3" and "Retry Counter: 3" are none, unless a logger has put
 * a word before each line. */
static bool is_phrase(const log_reader *log, const ssc_voice *who, const ssc_keyed *found)
{
    if ((found->key != SSC_KEY_VALUE && found->key != SSC_KEY_TOTAL_OF_2019) ||
        !found->follows_word)
        return false;
    bool is_expected = who->stream->entry_count || ssc_spoke_before(who, log->lines.number);
    return !(is_expected && who->stream->header.follows_word);
}

static bool is_one_word(ssc_str text)
{
    ssc_take_word(&text);
    return text.size == 0;
}

static void read_header(log_reader *log, ssc_voice *who, ssc_keyed *found)
{
    ssc_str *text = &found->after;
    ssc_header header = {
        .kind = found->key == SSC_KEY_METRIC ? SSC_METRIC_HEADER : SSC_COUNTER_HEADER,
        .is_inside_report = ssc_spoke_before(who, log->lines.number) &&
                            (who->stream->entry_count || who->latest_key == SSC_KEY_HEADING),
        .follows_word = found->follows_word};
    if (log->lines.is_unfinished && is_one_word(*text)) {
        who->is_cut |= header.is_inside_report && who->stream->expects_more;
        text->size = 0;
    } else if (text->size && !ssc_ends_word(text->at[0])) {
        ssc_stream_header(who->stream, &header, text);
    }
}

static ssc_voice *read_keyed(log_reader *log, ssc_voice *who, ssc_keyed *found)
{
    ssc_key key = found->key;
    ssc_str *text = &found->after;
    if (is_phrase(log, who, found))
        return who;
    if (key == SSC_KEY_HEADING)
        who = read_heading(log, who, text);
    else if (!ssc_is_field(key))
        read_header(log, who, found);
    else if (key != SSC_KEY_MORE_PERCENTILES || who->latest_key == SSC_KEY_PERCENTILES)
        ssc_read_field(&log->fields, who, key, text);
    else
        return who;
    who->latest_key = key == SSC_KEY_MORE_PERCENTILES ? SSC_KEY_PERCENTILES : key;
    who->latest_line = log->lines.number;
    return log->voices.latest = who;
}

static bool may_continue_percentiles(const log_reader *log)
{
    return log->fields.percentiles_line &&
           log->lines.number - log->fields.percentiles_line <= MOST_LINES_BETWEEN;
}

/* Finds the line's first key, and whom the line names before it. */
static bool find_lead(log_reader *log, ssc_str line, ssc_keyed *found, ssc_voice **labelled)
{
    const ssc_lead *likely = ssc_take_likely_lead(&log->voices, line);
    if (likely) {
        found->key = likely->key;
        found->follows_word = likely->follows_word;
        ssc_set_after_key(found, ssc_str_skip(line, likely->text.size));
        *labelled = likely->labelled;
        return true;
    }
    if (!ssc_find_key(line, found) &&
        !(may_continue_percentiles(log) && ssc_find_more_percentiles(line, found)))
        return false;
    *labelled = ssc_labelled_by(&log->voices, line, found);
    return true;
}

/* A line has many keys where a report was printed as a string, or lost its line ends. */
static void read_line(log_reader *log, ssc_str line)
{
    /* Printing a report leaves a blank line, so it is whole even if the one before was longer. */
    if (line.size == 0 && ssc_spoke_before(log->voices.latest, log->lines.number))
        log->voices.latest->stream->expects_more = false;
    ssc_keyed found;
    ssc_voice *labelled;
    if (!find_lead(log, line, &found, &labelled))
        return;
    if (SSC_UNLIKELY(log->lines.is_unfinished && !log->lines.has_ended &&
                     line.size >= SSC_LONGEST_LINE_BYTES))
        ssc_warn(log->reading->notes, "limit_passed", 1,
                 "line %" PRId64 " is longer than the limit of %d KiB, and was read in pieces; a "
                 "value between two of them may be lost or cut",
                 log->lines.number, SSC_LONGEST_LINE_BYTES >> 10);
    ssc_voice *who = ssc_voice_of(&log->voices, labelled, found.key, log->lines.number);
    who->is_cut = false; /* what seemed the end was only a piece of a very long line */
    if (found.key > SSC_KEY_SAMPLES && !ssc_ends_cleanly(found.after))
        found.after = ssc_unwrap(&log->lines, found.after, &log->unwrapped);
    /* What ends a quarter of a report's lines is not worth a search. */
    do
        who = read_keyed(log, who, &found);
    while (found.after.size && !ssc_str_is(found.after, " / second") &&
           ssc_find_key(found.after, &found));
}

/* ---- The file ---- */

static void finish(log_reader *log)
{
    ssc_reading *reading = log->reading;
    SSC_EACH(who, log->voices.all)
        if (ssc_stream_finish((*who)->stream, (*who)->is_cut))
            ssc_warn(reading->notes, "report_cut", 1,
                     "line %" PRId64 ": the last report stops early; it is listed, but the one "
                     "before it is judged, if there is one",
                     (*who)->latest_line);
    const char *damage = ssc_source_damage(reading->source);
    if (damage)
        ssc_warn(reading->notes, "log_damaged", 1, "line %" PRId64 ": %s", log->lines.number,
                 damage);
    ssc_drafts_finish(&log->voices.streams.drafts);
}

static ssc_status read_log(ssc_reading *reading, ssc_error *error)
{
    log_reader log = {.reading = reading,
                      .lines = ssc_lines_of(reading->scratch, reading->source),
                      .unwrapped = {.arena = reading->scratch},
                      .fields = {.reading = reading, .lines = &log.lines}};
    ssc_voices_start(&log.voices, reading);
    ssc_watchdog watchdog = {.reading = reading};
    log.lines.preview = ssc_hear_watchdog;
    log.lines.context = &watchdog;
    for (ssc_str line; (line = ssc_lines_next(&log.lines)).at;)
        read_line(&log, line);
    if (log.fields.has_value)
        finish(&log);
    else if (reading->facts.recorders.count)
        return SSC_OK;
    else if (log.fields.first_fault && (log.fields.has_samples_key || reading->is_named))
        return ssc_fail(error, SSC_EINPUT, "%s: %s", reading->path, log.fields.first_fault);
    else
        reading->passed_over = true;
    return SSC_OK;
}

/* Pages and this product's own output may quote a report, but are none. */
static bool is_output(ssc_str head)
{
    static const char *const starts[] = {"<!DOCTYPE", "<!doctype",     "<html",   "<?xml",
                                         "<svg",      "{\"schema\": ", "# HELP ", "# TYPE "};
    for (size_t i = 0; i < SSC_COUNT(starts); i++)
        if (ssc_str_starts(ssc_str_without_bom(head), starts[i]))
            return true;
    return false;
}

/* A log's first report may lie anywhere, so any text may be one. */
static int sniff_log(const char *path, ssc_str head)
{
    enum { ANY_TEXT = 1, OVER_ANY_JSON = 15, START_BYTES = 4096 };
    if (head.size == 0 || is_output(head))
        return 0;

    bool is_trace = ssc_str_find(head, "\"ph\"") || ssc_str_find(head, "\"schemaVersion\"") ||
                    ssc_str_find(head, "\"traceEvents\"");
    bool has_report = ssc_str_find(head, "TotalSamples:") != NULL;
    bool is_named_log = ssc_glob("*.log*", ssc_base_name(path)) || ssc_glob("*.out", path) ||
                        ssc_glob("*.txt", path) || ssc_str_starts(head, "{'");
    if (!is_trace && (has_report || (head.at[0] == '{' && is_named_log)))
        return OVER_ANY_JSON;
    return memchr(head.at, '\0', head.size < START_BYTES ? head.size : START_BYTES) ? 0 : ANY_TEXT;
}

const ssc_reader ssc_metrics_text_reader = {sniff_log, read_log};
