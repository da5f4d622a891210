#include "read/metrics/lines.h"

#include "read/metrics/values.h"

static const char *const words[] = {
    [SSC_KEY_HEADING] = "[MetricsData",
    [SSC_KEY_METRIC] = "Metric",
    [SSC_KEY_COUNTER] = "Counter",
    [SSC_KEY_VALUE] = "Value",
    [SSC_KEY_SAMPLES] = "TotalSamples",
    [SSC_KEY_TOTAL] = "Accumulator",
    [SSC_KEY_TOTAL_RATE] = "ValueRate",
    [SSC_KEY_PERCENTILES] = "Percentiles",
    [SSC_KEY_TOTAL_OF_2019] = "Counter",
    [SSC_KEY_MEAN] = "Mean",
    [SSC_KEY_DEVIATION] = "StdDev",
    [SSC_KEY_RATE] = "Rate",
    [SSC_KEY_MORE_PERCENTILES] = "Percentiles",
};

const char *ssc_key_word(ssc_key key)
{
    return words[key];
}

/* Not the end of a longer word; but a report that was printed as a string has \n before it. */
__attribute__((always_inline)) static inline bool ends_with_key(ssc_str text, ssc_key key,
                                                                ssc_keyed *found)
{
    size_t size = strlen(words[key]), start = text.size - size;
    if (text.size < size || memcmp(text.at + start, words[key], size) != 0)
        return false;
    found->key = key;
    found->before = (ssc_str){text.at, start};
    return start == 0 || key == SSC_KEY_HEADING || !ssc_is_letter(text.at[start - 1]) ||
           (start > 1 && text.at[start - 2] == '\\');
}

static inline bool ends_with_any_key(ssc_str text, ssc_keyed *found)
{
    switch (text.size ? text.at[text.size - 1] : '\0') {
    case 'c':
        return ends_with_key(text, SSC_KEY_METRIC, found);
    case 'r':
        return ends_with_key(text, SSC_KEY_COUNTER, found) ||
               ends_with_key(text, SSC_KEY_TOTAL, found);
    case 'e':
        return ends_with_key(text, SSC_KEY_VALUE, found) ||
               ends_with_key(text, SSC_KEY_TOTAL_RATE, found) ||
               ends_with_key(text, SSC_KEY_RATE, found);
    case 's':
        return ends_with_key(text, SSC_KEY_SAMPLES, found) ||
               ends_with_key(text, SSC_KEY_PERCENTILES, found);
    case 'n':
        return ends_with_key(text, SSC_KEY_MEAN, found);
    case 'v':
        return ends_with_key(text, SSC_KEY_DEVIATION, found);
    case 'a':
        return ends_with_key(text, SSC_KEY_HEADING, found);
    default:
        return false;
    }
}

/* The next colon or semicolon that follows a small letter at or after `at`; `end` or beyond if
 * there is none. */
static inline const char *next_colon(const char *at, const char *end)
{
    for (; at < end; at += SSC_BLOCK_BYTES) {
        ssc_byte_block bytes = ssc_block_at(at + 1);
        size_t place =
            ssc_first_match(((bytes == ':') | (bytes == ';')) & (ssc_block_at(at) >= 'a'));
        if (place < SSC_BLOCK_BYTES)
            return at + 1 + place;
    }
    return end;
}

static inline bool ends_in_word(ssc_str text)
{
    return text.size > 1 && text.at[text.size - 1] == ' ' && ssc_is_letter(text.at[text.size - 2]);
}

bool ssc_find_key(ssc_str text, ssc_keyed *found)
{
    for (const char *at = text.at, *end = at + text.size; (at = next_colon(at, end)) < end;) {
        if (!ends_with_any_key(ssc_str_before(text, at), found))
            continue;
        found->follows_word = ends_in_word(found->before);
        ssc_set_after_key(found, ssc_str_from(text, at + 1));
        return true;
    }
    return false;
}

bool ssc_find_more_percentiles(ssc_str text, ssc_keyed *found)
{
    const char *at = ssc_str_find(text, "%=");
    while (at && at > text.at && (ssc_is_digit(at[-1]) || at[-1] == '.'))
        at--;
    if (!at || *at == '%' || (at > text.at && !ssc_is_space(at[-1]) && !strchr(";:]", at[-1])))
        return false;
    *found = (ssc_keyed){.key = SSC_KEY_MORE_PERCENTILES,
                         .before = {text.at, (size_t)(at - text.at)},
                         .after = ssc_str_from(text, at)};
    return true;
}

/* ---- Wrapped lines ---- */

/* Joins the line if its first word completes the last word of `text`. */
static bool join(ssc_text *text, ssc_str line)
{
    size_t count = text->count, start = count;
    while (start && !ssc_ends_word(text->at[start - 1]))
        start--;
    line = ssc_str_trim(line);
    ssc_str word = ssc_take_word(&line);
    ssc_text_add(text, word);
    bool is_joined =
        word.size && ssc_is_written_out((ssc_str){text->at + start, text->count - start});
    if (is_joined)
        ssc_text_add(text, line);
    else
        text->count = count;
    return is_joined;
}

ssc_str ssc_unwrap(ssc_lines *lines, ssc_str rest, ssc_text *buffer)
{
    rest = ssc_str_trim(rest);
    if (ssc_ends_cleanly(rest))
        return rest;
    buffer->count = 0;
    ssc_text_add(buffer, rest);
    ssc_text_string(buffer); /* so that it has an address even if it is empty */
    for (ssc_str next; buffer->count < SSC_LONGEST_LINE_BYTES &&
                       !ssc_ends_cleanly((ssc_str){buffer->at, buffer->count}) &&
                       (next = ssc_lines_peek(lines)).at && join(buffer, next);)
        ssc_lines_next(lines);
    SSC_RESERVE(buffer->arena, *buffer, buffer->count + SSC_LINE_SLACK_BYTES);
    return (ssc_str){buffer->at, buffer->count};
}
