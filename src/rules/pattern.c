#include "rules/rules.h"

#include "base/number.h"

#include <regex.h>

static void release_regex(void *regex)
{
    regfree(regex);
}

/* POSIX lacks the \d that most people write for a digit. */
static const char *posix_form(ssc_arena *arena, const char *pattern)
{
    ssc_text form = {.arena = arena};
    bool is_in_set = false;
    for (size_t size; *pattern; pattern += size) {
        size = pattern[0] == '\\' && pattern[1] ? 2 : 1;
        ssc_str piece = {pattern, size};
        is_in_set = *pattern == '[' || (is_in_set && *pattern != ']');
        ssc_text_add(&form,
                     ssc_str_is(piece, "\\d") ? ssc_str_of(is_in_set ? "0-9" : "[0-9]") : piece);
    }
    return ssc_text_string(&form);
}

/* The largest number in the braces that `text` starts with. */
static int64_t most_repeats(const char *text)
{
    ssc_str bounds = {text, strspn(text, "{,0123456789")};
    int64_t most = 1;
    for (int64_t bound; (bound = ssc_take_digits(&bounds)) != SSC_UNKNOWN;)
        most = ssc_max(most, bound);
    return most;
}

/* A repetition of one character multiplies nothing else. Any other may multiply all before it. */
bool ssc_is_pattern_within_limits(const char *pattern)
{
    if (strlen(pattern) > SSC_LONGEST_PATTERN_BYTES)
        return false;
    int64_t copies = 0;
    for (const char *at = pattern; (at = strpbrk(at, "+{")); at++) {
        int64_t repeats = *at == '+' ? 2 : most_repeats(at);
        bool may_nest = at > pattern && strchr(")}+*?", at[-1]);
        copies = may_nest ? ssc_multiply_capped(ssc_max(copies, 1), repeats)
                          : ssc_add_capped(copies, repeats);
    }
    return copies <= SSC_MOST_PATTERN_COPIES;
}

bool *ssc_select_names(ssc_arena *arena, const ssc_names *names, const bool *is_eligible,
                       const char *pattern)
{
    bool *matches = SSC_NEW(arena, bool, names->entries.count), any_matches = false;
    for (ssc_name name = 0; name < names->entries.count; name++) {
        matches[name] = is_eligible[name] && ssc_glob(pattern, ssc_name_text(names, name));
        any_matches |= matches[name];
    }
    if (any_matches)
        return matches;

    regex_t *regex = SSC_NEW(arena, regex_t, 1);
    bool is_regex = regcomp(regex, posix_form(arena, pattern), REG_EXTENDED | REG_NOSUB) == 0;
    if (is_regex)
        ssc_arena_defer(arena, release_regex, regex);
    for (ssc_name name = 0; name < names->entries.count; name++) {
        const char *text = ssc_name_text(names, name);
        matches[name] = is_eligible[name] &&
                        (strstr(text, pattern) || (is_regex && !regexec(regex, text, 0, NULL, 0)));
    }
    return matches;
}
