/* The JSON reader's window, and walking through it. */
#include "io/json/json.h"

enum {
    WINDOW_BYTES = 128 << 10,
    PADDING_BYTES = 2 * SSC_SCAN_BLOCK_BYTES,
    /* No token is judged by more of the bytes after it: a parse that stops this near the window's
     * end may have wanted more text. */
    LOOKAHEAD_BYTES = 8,
    /* How far a closer may have to look for the end of a string. */
    CLOSER_REACH_BYTES = 64 << 10,
};

_Static_assert((int)PADDING_BYTES <= SSC_LOAN_SPARE_BYTES, "a lent window is padded in place");

/* Makes a window in the reader's own memory, with `kept` first. */
static void copy_into_window(ssc_json *json, ssc_str kept)
{
    bool was_own = json->window.at == json->buffer.at;
    while (2 * kept.size > json->window_bytes && json->window_bytes < SSC_JSON_LARGEST_RECORD_BYTES)
        json->window_bytes *= 2;
    SSC_RESERVE(json->arena, json->buffer, json->window_bytes + PADDING_BYTES);
    char *text = json->buffer.at;
    memmove(text, was_own ? text + json->at : kept.at, kept.size);

    size_t wanted = json->window_bytes - kept.size;
    size_t got = ssc_source_read(json->source, text + kept.size, wanted);
    json->source_ended = got < wanted;
    json->window = (ssc_loan){text, kept.size + got};
}

/* Drops what is consumed and reads on. Returns whether there may be more text than before. */
__attribute__((noinline)) static bool slide(ssc_json *json)
{
    ssc_str kept = {json->window.at + json->at, json->window.count - json->at};
    if (json->source_ended || kept.size >= SSC_JSON_LARGEST_RECORD_BYTES)
        return false;
    if (!ssc_source_lend(json->source, kept, &json->window))
        copy_into_window(json, kept);
    json->passed_bytes += json->at;
    json->at = 0;

    /* A zero is both a stop and ink, so every search ends at the padding. */
    memset(json->window.at + json->window.count, 0, PADDING_BYTES);
    json->scanned_bytes = 0;
    return true;
}

void ssc_json_scan(ssc_json *json, size_t size_bytes)
{
    size_t all = (json->window.count + PADDING_BYTES) / SSC_SCAN_BLOCK_BYTES;
    size_t first = json->scanned_bytes / SSC_SCAN_BLOCK_BYTES;
    size_t end = size_bytes < json->window.count ? size_bytes / SSC_SCAN_BLOCK_BYTES : all;
    if (end <= first)
        return;
    SSC_RESERVE(json->arena, json->stops, all + 1);
    SSC_RESERVE(json->arena, json->ink, all);
    json->scan(json->window.at + json->scanned_bytes, end - first, json->stops.at + first,
               json->ink.at + first);
    json->stops.at[end] = UINT64_MAX;
    json->scanned_bytes = end * SSC_SCAN_BLOCK_BYTES;
}

ssc_json *ssc_json_open_with(ssc_arena *arena, ssc_source *source, ssc_scan_fn *scan,
                             size_t window_bytes)
{
    ssc_json *json = SSC_NEW(arena, ssc_json, 1);
    *json = (ssc_json){.arena = arena,
                       .source = source,
                       .scan = scan,
                       .window_bytes = window_bytes,
                       .unescaped = {.arena = arena}};
    SSC_RESERVE(arena, json->buffer, window_bytes + PADDING_BYTES);
    json->window.at = json->buffer.at;
    if (ssc_str_starts(ssc_json_ahead(json, 3), "\xEF\xBB\xBF"))
        json->at += 3;
    return json;
}

ssc_json *ssc_json_open(ssc_arena *arena, ssc_source *source)
{
    size_t count;
    return ssc_json_open_with(arena, source, ssc_scanners(&count)->scan, WINDOW_BYTES);
}

uint64_t ssc_json_offset(const ssc_json *json)
{
    return json->passed_bytes + json->at;
}

ssc_str ssc_json_ahead(ssc_json *json, size_t size_bytes)
{
    while (json->window.count - json->at < size_bytes && slide(json))
        continue;
    return (ssc_str){json->window.at + json->at, json->window.count - json->at};
}

void ssc_json_advance(ssc_json *json, size_t size_bytes)
{
    json->at += size_bytes;
}

int ssc_json_peek(ssc_json *json)
{
    do {
        if ((unsigned char)json->window.at[json->at] <= ' ') {
            ssc_json_scan_all(json);
            json->at = ssc_next_bit(json->ink.at, json->at);
        }
        if (json->at < json->window.count)
            return (unsigned char)json->window.at[json->at];
    } while (slide(json));
    return SSC_JSON_END;
}

bool ssc_json_accept(ssc_json *json, char c)
{
    bool found = ssc_json_peek(json) == c;
    json->at += found;
    return found;
}

static bool near_window_end(const ssc_json *json, size_t at)
{
    return at + LOOKAHEAD_BYTES >= json->window.count;
}

const ssc_json_node *ssc_json_parse(ssc_json *json, int kept_depth, ssc_json_closer *closer)
{
    ssc_json_peek(json);
    if (closer)
        ssc_json_ahead(json, CLOSER_REACH_BYTES);
    json->kept_depth = kept_depth;
    json->closer = closer;
    size_t end;
    for (;;) {
        json->excess = SSC_JSON_WITHIN_LIMITS;
        end = ssc_json_parse_at(json, json->at, 0);
        if (!near_window_end(json, end ? end : json->failed_at) || json->source_ended)
            break;
        if (!slide(json)) {
            json->excess = SSC_JSON_TOO_LARGE;
            return NULL;
        }
    }
    if (!end)
        return NULL;
    json->at = end;
    json->failed_at = 0;
    return json->nodes.at;
}

const char *ssc_json_copy_padded(ssc_text *copy, ssc_str text)
{
    SSC_RESERVE(copy->arena, *copy, copy->count + text.size + SSC_PADDING_BYTES);
    char *start = copy->at + copy->count;
    ssc_text_add(copy, text);
    memset(copy->at + copy->count, 0, SSC_PADDING_BYTES);
    return start;
}

bool ssc_json_hit_end(const ssc_json *json)
{
    return json->source_ended && json->failed_at >= json->window.count;
}

const char *ssc_json_say_excess(const ssc_json *json)
{
    switch (json->excess) {
    case SSC_JSON_TOO_DEEP:
        return ssc_format(json->arena, "brackets nest deeper than the limit of %d",
                          SSC_JSON_DEEPEST);
    case SSC_JSON_TOO_MANY_NODES:
        return ssc_format(json->arena, "a record has more values than the limit of %d",
                          SSC_JSON_MOST_NODES);
    case SSC_JSON_TOO_LARGE:
        return ssc_format(json->arena, "a record is longer than the limit of %d MiB",
                          SSC_JSON_LARGEST_RECORD_BYTES >> 20);
    default:
        return NULL;
    }
}

bool ssc_json_key(ssc_json *json, ssc_str *key)
{
    const ssc_json_node *node = ssc_json_peek(json) == '"' ? ssc_json_parse(json, 0, NULL) : NULL;
    if (!node)
        return false;
    /* Finding the colon may move the window. */
    json->unescaped.count = 0;
    ssc_text_add(&json->unescaped, node->text);
    *key = (ssc_str){ssc_text_string(&json->unescaped), node->text.size};
    return ssc_json_accept(json, ':');
}

/* A string that is followed by no delimiter may have run into the next key, so it stays unread. */
static bool skip_scalar(ssc_json *json)
{
    ssc_json_peek(json);
    uint64_t offset = ssc_json_offset(json);
    if (!ssc_json_parse(json, 0, NULL))
        return false;
    char next = json->window.at[ssc_next_bit(json->ink.at, json->at)];
    bool is_delimited = next == '\0' || strchr(",]}", next);
    if (!is_delimited)
        json->at = (size_t)(offset - json->passed_bytes);
    return is_delimited;
}

static bool skip_key(ssc_json *json)
{
    ssc_str key;
    return ssc_json_key(json, &key) && !(json->outer_key && ssc_str_is(key, json->outer_key));
}

static bool skip_value(ssc_json *json, int depth)
{
    int opener = ssc_json_peek(json);
    if (opener != '[' && opener != '{')
        return skip_scalar(json);
    if (depth == SSC_JSON_DEEPEST) {
        json->excess = SSC_JSON_TOO_DEEP;
        return false;
    }
    json->at++;
    char closer = opener == '[' ? ']' : '}';
    unsigned repairs = 0;
    while (!ssc_json_accept(json, closer)) {
        if ((opener == '{' && !skip_key(json)) || !skip_value(json, depth + 1) ||
            !(ssc_json_accept(json, ',') || ssc_json_peek(json) == closer))
            return false;
        repairs |= json->repairs;
    }
    json->repairs = repairs;
    return true;
}

bool ssc_json_skip(ssc_json *json)
{
    return skip_value(json, 0);
}
