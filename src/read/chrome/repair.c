#include "read/chrome/repair.h"

#include <inttypes.h>

/* ---- A cursor that matches tokens, with any space between them ---- */

static void drop(ssc_str *rest, size_t count)
{
    *rest = (ssc_str){rest->at + count, rest->size - count};
}

static void drop_space(ssc_str *rest)
{
    while (rest->size && ssc_is_space(*rest->at))
        drop(rest, 1);
}

static bool take(ssc_str *rest, const char *token)
{
    drop_space(rest);
    bool found = ssc_str_starts(*rest, token);
    drop(rest, found ? strlen(token) : 0);
    return found;
}

/* Takes at least one byte, up to any of `stops`. */
static bool take_until(ssc_str *rest, const char *stops)
{
    enum { LONGEST = 80 };
    size_t count = 0;
    while (count < rest->size && count < LONGEST && !strchr(stops, rest->at[count]))
        count++;
    drop(rest, count);
    return count > 0;
}

/* Takes `"key":`, or any key if that is NULL. */
static bool take_key(ssc_str *rest, const char *key)
{
    ssc_str ahead = *rest;
    bool found = take(&ahead, "\"") && (key ? take(&ahead, key) : take_until(&ahead, "\"\n")) &&
                 take(&ahead, "\"") && take(&ahead, ":");
    if (found)
        *rest = ahead;
    return found;
}

static bool take_event_key(ssc_str *rest)
{
    static const char *const keys[] = {"ph", "name", "cat", "pid", "tid", "ts", "dur", "args"};
    for (size_t i = 0; i < SSC_COUNT(keys); i++)
        if (take_key(rest, keys[i]))
            return true;
    return false;
}

/* Where objects other than events are to be expected, only a leading "ph" is a sign of one. */
static bool starts_event(ssc_str rest, bool is_likely)
{
    return take(&rest, "{") && (is_likely ? take_event_key(&rest) : take_key(&rest, "ph"));
}

/* ---- Stray quotes ---- */

/* A name can hold anything, even `", "pid":`, so it takes two of an event's keys to end one. */
static bool follows_name(ssc_str rest)
{
    return take(&rest, ",") && take_event_key(&rest) && take_until(&rest, ",}") &&
           take(&rest, ",") && take_event_key(&rest);
}

static bool follows_member(ssc_str rest)
{
    if (take(&rest, ","))
        return take_key(&rest, NULL);
    return take(&rest, "}") && (take(&rest, ",") || take(&rest, "}") || take(&rest, "]"));
}

static bool follows_item(ssc_str rest)
{
    return take(&rest, ",") || take(&rest, "]");
}

/* The first quote that `follows` accepts, without running into the next event. */
static const char *find_closer(ssc_str rest, bool (*follows)(ssc_str))
{
    enum { LONGEST_STRING = 60 << 10, MOST_LOOKALIKES = 4 };
    int lookalikes = 0;
    for (size_t i = 0; i < rest.size && i < LONGEST_STRING; i++) {
        ssc_str here = {rest.at + i, rest.size - i};
        if (*here.at == '{' || *here.at == '}') {
            bool follows_object = take(&here, "}") && take(&here, ",");
            lookalikes += starts_event(here, true);
            if (starts_event(here, follows_object) || lookalikes > MOST_LOOKALIKES)
                break;
        } else if (*here.at == '"' && take(&here, "\"") && follows(here)) {
            return rest.at + i;
        }
    }
    return NULL;
}

const char *ssc_chrome_close_string(ssc_str key, ssc_str rest)
{
    const char *close = ssc_str_is(key, "name") ? find_closer(rest, follows_name) : NULL;
    /* The profiler itself chooses these, so a stray quote in one is damage, not text. */
    if (close || ssc_str_is(key, "ph") || ssc_str_is(key, "cat"))
        return close;
    return find_closer(rest, key.size ? follows_member : follows_item);
}

/* ---- Resuming ---- */

static bool starts_known_key(ssc_str rest, const char *const *keys)
{
    for (; keys && *keys; keys++)
        if (take_key(&rest, *keys))
            return true;
    return take_key(&rest, "traceEvents");
}

ssc_resume ssc_chrome_resume(ssc_json *json, const char *const *keys, bool among_events)
{
    enum { SIGN_BYTES = 128 };
    for (char previous = 0;; ssc_json_advance(json, 1)) {
        ssc_str rest = ssc_json_ahead(json, SIGN_BYTES);
        if (rest.size == 0)
            return SSC_RESUME_NOWHERE;
        /* After a colon it is an event's args, which may well begin with "name". */
        if (*rest.at == '{' && starts_event(rest, among_events && previous != ':'))
            return SSC_RESUME_AT_EVENT;
        if (*rest.at == '"' && starts_known_key(rest, keys))
            return SSC_RESUME_AT_KEY;
        if (!ssc_is_space(*rest.at))
            previous = *rest.at;
    }
}

void ssc_chrome_report_repairs(ssc_notes *notes, unsigned repairs, uint64_t offset)
{
    static const struct {
        const char *id, *what;
    } kinds[SSC_JSON_REPAIR_COUNT] = {
        {"json_control_byte", "raw control bytes in text were kept"},
        {"json_bad_escape", "unescaped backslashes were kept as they stand"},
        {"json_bad_utf8", "bytes that are not UTF-8 became U+FFFD"},
        {"json_missing_value", "keys without a value were read as null"},
        {"json_bare_word", "bare words such as inf, N/A or 0x7f were read as null"},
        {"json_trailing_comma", "commas before a closing bracket were ignored"},
        {"json_stray_quote", "unescaped quotes were read as part of the text"},
    };
    for (int kind = 0; kind < SSC_JSON_REPAIR_COUNT; kind++)
        if (repairs >> kind & 1)
            ssc_warn(notes, kinds[kind].id, 1,
                     "invalid JSON, repaired: %s (first in the record at byte %" PRIu64 ")",
                     kinds[kind].what, offset);
}
