#include "read/metrics/voices.h"

#include "base/number.h"
#include "read/metrics/values.h"

#include <inttypes.h>

enum { MOST_QUOTED_BYTES = 40, MOST_USUAL_PERCENTILES = 16 };

/* The last line of a file that is still being written may end inside a value. */
static bool may_be_cut(const ssc_field_reader *reader, ssc_str rest)
{
    return reader->lines->is_unfinished && rest.size == 0;
}

static void complain(ssc_field_reader *reader, ssc_voice *who, ssc_key key, ssc_str text)
{
    ssc_str word = ssc_take_word(&text);
    if (may_be_cut(reader, text)) {
        who->is_cut = true;
        return;
    }
    word = ssc_str_first(word, MOST_QUOTED_BYTES);
    if (!reader->first_fault)
        reader->first_fault =
            ssc_format(reader->reading->scratch,
                       "line %" PRId64 ": '%s' is not a valid value for %s", reader->lines->number,
                       ssc_copy_text(reader->reading->scratch, word), ssc_key_word(key));
    ssc_warn(reader->reading->notes, "metric_unreadable", 1, "%s, which is left unknown",
             reader->first_fault);
}

static inline int64_t take_integer(ssc_str *text)
{
    int64_t plain = ssc_padded_digits(*text);
    if (plain >= 0) {
        *text = ssc_str_skip(*text, text->size);
        return plain;
    }
    ssc_str rest = *text, word = ssc_take_word(&rest);
    for (size_t i = 0; i < word.size; i++)
        if (word.at[i] == '.')
            return SSC_UNKNOWN;
    int64_t value = ssc_parse_integer(word);
    if (value != SSC_UNKNOWN)
        *text = rest;
    return value;
}

/* A count that fell has lost its last digits, unless others fell too. */
static bool has_lost_digits(const ssc_stream *stream, int64_t value)
{
    const ssc_counter *before = ssc_stream_counter_before(stream);
    return before && value && value < before->value && !ssc_draft_was_cleared(stream->drafts.at[0]);
}

static void read_counter(ssc_field_reader *reader, ssc_voice *who, ssc_str *text)
{
    if (who->stream->header.kind != SSC_COUNTER_HEADER)
        return;
    int64_t value = take_integer(text);
    if (value == SSC_UNKNOWN) {
        complain(reader, who, SSC_KEY_VALUE, *text);
    } else if (may_be_cut(reader, *text) && has_lost_digits(who->stream, value)) {
        who->is_cut = true;
        value = SSC_UNKNOWN;
    }
    reader->has_value |= value != SSC_UNKNOWN;
    ssc_stream_counter(who->stream, value);
}

static ssc_metric_unit known_or(ssc_metric_unit unit, ssc_metric_unit otherwise)
{
    return unit == SSC_METRIC_UNIT_UNKNOWN ? otherwise : unit;
}

/* A metric has the unit of its first value. */
static double in_unit(ssc_metric *metric, ssc_measure measure)
{
    metric->unit = known_or(metric->unit, measure.unit);
    return measure.value;
}

/* Reads a metric's first percentiles for as long as they are as the writer prints them, and
 * returns the rest. */
static ssc_str read_usual_percentiles(ssc_field_reader *reader, ssc_stream *stream, ssc_str text)
{
    ssc_metric_point points[MOST_USUAL_PERCENTILES];
    size_t count = 0;
    ssc_metric *metric = &SSC_LAST(stream->block->metrics);
    for (double last = -1; text.size && count < SSC_COUNT(points);) {
        double percentile;
        ssc_measure measure;
        const char *after = ssc_usual_percentile_at(text, &percentile, &measure);
        if (!after || percentile <= last)
            break;
        ssc_str rest = ssc_str_from(text, after);
        if (rest.size && !ssc_str_starts(rest, "; "))
            break;
        points[count++] = (ssc_metric_point){last = percentile, in_unit(metric, measure)};
        text = ssc_str_skip(rest, rest.size ? 2 : 0);
    }
    if (count)
        ssc_draft_percentiles(&stream->all->drafts, stream->block, points, count);
    reader->has_value |= count > 0;
    return ssc_without_blanks(text);
}

static void read_percentiles(ssc_field_reader *reader, ssc_voice *who, ssc_str *text)
{
    ssc_draft *draft = who->stream->block;
    ssc_metric *metric = &SSC_LAST(draft->metrics);
    reader->percentiles_line = reader->lines->number;
    if (!metric->percentile_count && !reader->lines->is_unfinished)
        *text = read_usual_percentiles(reader, who->stream, *text);
    while (text->size && ssc_is_digit(text->at[0])) {
        ssc_str item = *text;
        double percentile;
        ssc_measure measure;
        if (!ssc_take_percentile(text, &percentile, &measure)) {
            complain(reader, who, SSC_KEY_PERCENTILES, item);
            ssc_take_word(text);
        } else if (may_be_cut(reader, *text) &&
                   !ssc_ends_in_unit(item, known_or(metric->unit, measure.unit))) {
            who->is_cut = true;
        } else if (!metric->percentile_count ||
                   percentile > SSC_LAST(draft->percentiles).percentile) {
            ssc_draft_percentiles(&who->stream->all->drafts, draft,
                                  &(ssc_metric_point){percentile, in_unit(metric, measure)}, 1);
            reader->has_value = true;
        }
        if (!ssc_str_starts(*text, ";"))
            return;
        *text = ssc_without_blanks(ssc_str_skip(*text, 1));
    }
}

/* Whether the file ends in a block that would have gone on to its percentiles, as others did. */
static bool stops_block(const ssc_field_reader *reader, ssc_voice *who, ssc_str rest)
{
    bool stops = may_be_cut(reader, rest) && reader->percentiles_line;
    who->is_cut |= stops;
    return stops;
}

static void read_samples(ssc_field_reader *reader, ssc_voice *who, ssc_str *text)
{
    reader->has_samples_key = true;
    ssc_str rest = *text;
    int64_t count = take_integer(&rest);
    if (count < 0) {
        complain(reader, who, SSC_KEY_SAMPLES, *text);
        return;
    }
    *text = rest;
    const ssc_metric *before =
        stops_block(reader, who, rest) ? ssc_stream_metric_before(who->stream) : NULL;
    if (before && (double)count < before->samples)
        return;
    SSC_LAST(who->stream->block->metrics).samples = (double)count;
    reader->has_value = true;
}

/* 96.06 may be the start of 96.06KB. */
static bool is_whole(const ssc_stream *stream, ssc_str word, ssc_metric_unit unit)
{
    const ssc_metric *before = ssc_stream_metric_before(stream);
    ssc_metric_unit known = before ? before->unit : SSC_LAST(stream->block->metrics).unit;
    return ssc_is_written_out(word) && ssc_ends_in_unit(word, known_or(known, unit));
}

static void read_sum(ssc_field_reader *reader, ssc_voice *who, ssc_key key, ssc_str *text)
{
    ssc_metric *metric = &SSC_LAST(who->stream->block->metrics);
    ssc_str printed = *text;
    ssc_measure measure;
    if (!ssc_take_measure(text, &measure)) {
        complain(reader, who, key, *text);
    } else if (!stops_block(reader, who, *text) || is_whole(who->stream, printed, measure.unit)) {
        *(key == SSC_KEY_TOTAL_RATE ? &metric->total_per_s : &metric->total) =
            in_unit(metric, measure);
        reader->has_value = true;
    }
}

/* Other programs print Rate and Mean too; theirs have no "/ second", or another unit. */
static bool take_common_field(ssc_key key, ssc_str *text, ssc_metric *metric)
{
    ssc_measure measure;
    if (!ssc_take_measure(text, &measure))
        return false;
    bool is_ours = key == SSC_KEY_RATE ? ssc_str_starts(*text, " /") : measure.unit == metric->unit;
    if (is_ours)
        *(key == SSC_KEY_RATE   ? &metric->samples_per_s
          : key == SSC_KEY_MEAN ? &metric->mean
                                : &metric->deviation) = measure.value;
    return is_ours;
}

static void read_metric_field(ssc_field_reader *reader, ssc_voice *who, ssc_key key, ssc_str *text)
{
    ssc_stream *stream = who->stream;
    bool is_common = key >= SSC_KEY_TOTAL_OF_2019;
    if (!is_common && stream->header.kind == SSC_METRIC_HEADER)
        ssc_stream_open_metric(stream);
    unsigned bit = 1U << (key == SSC_KEY_TOTAL_OF_2019 ? SSC_KEY_TOTAL : key);
    if (!stream->block || stream->fields & (bit | 1U << SSC_KEY_PERCENTILES)) {
        if (!is_common && stream->entry_count) {
            ssc_warn(reader->reading->notes, "metric_line_stray", 1,
                     "line %" PRId64 ": %s belongs to no metric, and is left out; if several "
                     "workers print here, have the launcher label their lines",
                     reader->lines->number, ssc_key_word(key));
            stream->block = NULL;
        }
        return;
    }
    if (key == SSC_KEY_PERCENTILES)
        read_percentiles(reader, who, text);
    else if (key == SSC_KEY_SAMPLES)
        read_samples(reader, who, text);
    else if (key <= SSC_KEY_TOTAL_OF_2019)
        read_sum(reader, who, key, text);
    else if (!take_common_field(key, text, &SSC_LAST(stream->block->metrics)))
        return;
    stream->fields |= bit;
}

void ssc_read_field(ssc_field_reader *reader, ssc_voice *who, ssc_key key, ssc_str *text)
{
    if (key == SSC_KEY_VALUE)
        read_counter(reader, who, text);
    else if (key != SSC_KEY_MORE_PERCENTILES)
        read_metric_field(reader, who, key, text);
    else if (who->stream->block)
        read_percentiles(reader, who, text);
}
