#include "planner/cost/tuning.h"

#include "base/number.h"

#include <inttypes.h>
#include <strings.h>

#define ENTRY(name, option, kind, meaning, ...) {#name, option, SSC_##kind##_SETTING, __VA_ARGS__},
const ssc_setting_entry ssc_setting_entries[] = {SSC_SETTINGS(ENTRY)};

ssc_tuning ssc_unknown_tuning(void)
{
    ssc_tuning tuning = {.cut = NULL};
    for (size_t i = 0; i < SSC_SETTING_COUNT; i++)
        tuning.all[i] = SSC_UNKNOWN;
    return tuning;
}

/* Empty at the end. */
static ssc_str take_item(const char **text, const char *separators)
{
    *text += strspn(*text, separators);
    ssc_str item = {*text, strcspn(*text, separators)};
    *text += item.size;
    return item;
}

static int64_t place_among(const char *words, ssc_str word)
{
    for (int64_t place = 0; *words; place++) {
        ssc_str each = take_item(&words, " ");
        if (each.size == word.size && strncasecmp(each.at, word.at, word.size) == 0)
            return place;
    }
    return SSC_UNKNOWN;
}

static int64_t parse_set(const char *words, const char *text)
{
    int64_t set = 0;
    for (ssc_str word; (word = take_item(&text, "+,; ")).size;) {
        int64_t place = place_among(words, word);
        if (place == SSC_UNKNOWN && place_among("none", word) != 0)
            return SSC_UNKNOWN;
        set |= place != SSC_UNKNOWN ? INT64_C(1) << place : 0;
    }
    return set;
}

/* Spreadsheets make 2.0 or 2,0 of a 2. */
static int64_t parse_whole(ssc_str text)
{
    text = ssc_str_trim(text);
    if (!ssc_str_drop_end(&text, ".0"))
        ssc_str_drop_end(&text, ",0");
    for (size_t i = 0; i < text.size; i++)
        if (!ssc_is_digit(text.at[i]))
            return SSC_UNKNOWN;
    return ssc_parse_integer(text);
}

int64_t ssc_parse_setting(ssc_tuning_setting setting, const char *text)
{
    const ssc_setting_entry *entry = &ssc_setting_entries[setting];
    if (entry->words)
        return entry->kind == SSC_SET_SETTING ? parse_set(entry->words, text)
                                              : place_among(entry->words, ssc_str_of(text));
    int64_t place = place_among("false true no yes n y off on", ssc_str_of(text));
    int64_t number =
        entry->kind == SSC_SWITCH_SETTING && place >= 0 ? place % 2 : parse_whole(ssc_str_of(text));
    bool is_size = setting == SSC_SETTING_grad_bytes || setting == SSC_SETTING_moment_bytes;
    return !(is_size && number == 3) && number >= entry->least && number <= entry->most
               ? number
               : SSC_UNKNOWN;
}

static const char *join_words(ssc_arena *arena, const char *words, int64_t set,
                              const char *separator)
{
    ssc_text text = {.arena = arena};
    for (ssc_str word; (word = take_item(&words, " ")).size; set >>= 1)
        if (set & 1)
            ssc_text_add_item(&text, separator, "%.*s", (int)word.size, word.at);
    return text.count ? ssc_text_string(&text) : "none";
}

const char *ssc_say_setting(ssc_arena *arena, ssc_tuning_setting setting, int64_t value)
{
    const ssc_setting_entry *entry = &ssc_setting_entries[setting];
    if (value == SSC_UNKNOWN)
        return NULL;
    return entry->words
               ? join_words(arena, entry->words,
                            entry->kind == SSC_SET_SETTING ? value : INT64_C(1) << value, "+")
               : ssc_format(arena, "%" PRId64, value);
}

const char *ssc_say_setting_values(ssc_arena *arena, ssc_tuning_setting setting)
{
    const ssc_setting_entry *entry = &ssc_setting_entries[setting];
    if (setting == SSC_SETTING_grad_bytes || setting == SSC_SETTING_moment_bytes)
        return entry->least == 1 ? "1, 2 or 4" : "2 or 4";
    if (entry->words)
        return ssc_format(arena,
                          entry->kind == SSC_SET_SETTING ? "none, or some of %s, joined by +"
                                                         : "one of %s",
                          join_words(arena, entry->words, INT64_MAX, ", "));
    return entry->kind == SSC_SWITCH_SETTING
               ? "true, false, 1 or 0"
               : ssc_format(arena, "a whole number from %" PRId64 " to %" PRId64, entry->least,
                            entry->most);
}

/* ---- Cuts ---- */

ssc_cut *ssc_new_cut(ssc_arena *arena, size_t count)
{
    ssc_cut *cut = ssc_alloc(arena, 1, sizeof *cut + count * sizeof *cut->ends);
    cut->count = count;
    return cut;
}

const ssc_cut *ssc_parse_cut(ssc_arena *arena, const char *text)
{
    ssc_cut *cut = ssc_new_cut(arena, strlen(text) / 2 + 1);
    int64_t sum = 0;
    cut->count = 0;
    for (ssc_str item; (item = take_item(&text, "+ ")).size;) {
        int64_t layers = parse_whole(item);
        if (layers < 0 || layers > INT32_MAX)
            return NULL;
        cut->ends[cut->count++] = sum += layers;
    }
    return cut->count ? cut : NULL;
}

const char *ssc_say_cut(ssc_arena *arena, const ssc_cut *cut)
{
    ssc_text text = {.arena = arena};
    for (size_t i = 0; cut && i < cut->count; i++)
        ssc_text_add_item(&text, "+", "%" PRId64, cut->ends[i] - (i ? cut->ends[i - 1] : 0));
    return cut ? ssc_text_string(&text) : NULL;
}
