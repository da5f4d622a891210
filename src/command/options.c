/* The options of every command that reads profiles. */
#include "command/options.h"

#include "base/number.h"
#include "rules/rules.h"

static ssc_status set_threads(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    int64_t count = 0;
    SSC_TRY(ssc_read_whole(asked, 1, INT32_MAX, &count, error));
    options->settings.thread_count = (size_t)count;
    return SSC_OK;
}

static ssc_status set_memory(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    /* A bare letter is binary, as Slurm and Docker read it. */
    static const char *const suffixes[] = {"", "iB", "B"};
    static const int64_t bases[] = {1024, 1024, 1000};
    ssc_str number = {asked.value, strspn(asked.value, "0123456789.")};
    const char *unit = ssc_str_trim(ssc_str_of(asked.value + number.size)).at;
    const char *letters = "kmgt", *letter = *unit ? strchr(letters, ssc_lower(*unit)) : NULL;
    int64_t thousandths = ssc_parse_scaled(number, 3);
    /* Slurm takes a bare number for megabytes. */
    if (!*unit && thousandths < INT64_C(1000) << 20)
        return ssc_reject(asked, "a size with its unit, such as 512M or 4G", error);
    for (size_t i = 0; i < SSC_COUNT(suffixes) && thousandths > 0; i++) {
        if (!ssc_glob(suffixes[i], letter ? unit + 1 : unit))
            continue;
        for (const char *power = letters; letter && power <= letter; power++)
            thousandths = ssc_multiply_capped(thousandths, bases[i]);
        options->settings.memory_bytes = ssc_max(1, thousandths / 1000);
        return SSC_OK;
    }
    return ssc_reject(asked, "a size such as 512M or 4G", error);
}

static ssc_status set_max_steps(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    int64_t count = 0;
    SSC_TRY(ssc_read_whole(asked, 0, UINT32_MAX, &count, error));
    options->settings.max_steps = (uint32_t)count;
    return SSC_OK;
}

static ssc_status set_run(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    int64_t run = SSC_LATEST_RUN;
    if (strcmp(asked.value, "latest") != 0 &&
        ssc_read_whole(asked, 1, INT32_MAX, &run, NULL) != SSC_OK)
        return ssc_reject(asked, "latest, or the number of a run, from 1", error);
    options->settings.run = run;
    return SSC_OK;
}

static ssc_status set_align(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    static const char *const words[] = {"auto", "overlap", "number"};
    int choice = 0;
    SSC_TRY(ssc_read_choice(asked, words, SSC_COUNT(words), &choice, error));
    options->settings.align = (ssc_align_method)choice;
    return SSC_OK;
}

static ssc_status set_by(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    static const char *const words[] = {"part", "phase", "op", "process", "rank", "host"};
    int choice = 0;
    SSC_TRY(ssc_read_choice(asked, words, SSC_COUNT(words), &choice, error));
    options->by = (ssc_by)choice;
    options->settings.extents = choice == SSC_BY_OP        ? SSC_EXTENTS_BY_NAME
                                : choice == SSC_BY_PROCESS ? SSC_EXTENTS_BY_KIND
                                                           : SSC_EXTENTS_NONE;
    return SSC_OK;
}

static ssc_status set_fail_on(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    int choice = 0;
    SSC_TRY(ssc_read_choice(asked, ssc_finding_names, SSC_FINDING_COUNT, &choice, error));
    options->fails_on[choice] = true;
    return SSC_OK;
}

static ssc_status set_step_marker(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    if (!*asked.value)
        return ssc_reject(asked, "a name or a pattern", error);
    if (!ssc_is_pattern_within_limits(asked.value))
        return ssc_fail(error, SSC_EUSAGE,
                        "--step-marker exceeds the limits of %d bytes and %d repetitions",
                        SSC_LONGEST_PATTERN_BYTES, SSC_MOST_PATTERN_COPIES);
    options->settings.step_marker = ssc_keep(options->arena, asked.value);
    return SSC_OK;
}

static ssc_status set_rules(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    return ssc_load_rules(options->arena, asked.value, &options->settings.rules, error);
}

/* Splits "name=value" in place. The value is "" if there is none. */
static ssc_setting split_assignment(char *text)
{
    char *equals = strchr(text, '=');
    if (equals)
        *equals = '\0';
    return (ssc_setting){text, equals ? equals + 1 : ""};
}

static ssc_status set_threshold(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    ssc_setting part = split_assignment(ssc_format(options->arena, "%s", asked.value));
    int choice = 0;
    SSC_TRY(ssc_read_choice((ssc_setting){asked.name, part.name}, ssc_threshold_names,
                            SSC_THRESHOLD_COUNT, &choice, error));
    if (ssc_read_real(part, &options->thresholds.all[choice], NULL) != SSC_OK)
        return ssc_reject(asked, "NAME=VALUE, with a number from 0 to 1e13, such as 0.25", error);
    return SSC_OK;
}

static ssc_status set_layout(ssc_options *options, ssc_setting asked, ssc_error *error)
{
    int64_t layout[SSC_AXIS_COUNT] = {0};
    char *text = ssc_format(options->arena, "%s", asked.value), *rest = NULL;
    for (char *at = text; *at; at++)
        *at = ssc_lower(*at);
    char *item = strtok_r(text, ", ", &rest);
    do {
        ssc_setting size = item ? split_assignment(item) : (ssc_setting){"", ""};
        int axis = ssc_word_index(size.name, ssc_axis_names, SSC_AXIS_COUNT);
        if (axis < 0 || layout[axis] ||
            ssc_read_whole(size, 1, SSC_MOST_RANKS, &layout[axis], NULL) != SSC_OK)
            return ssc_reject(asked, "sizes of dp, tp, pp, cp or ep, each once, as in tp=4,pp=2",
                              error);
    } while ((item = strtok_r(NULL, ", ", &rest)));
    memcpy(options->settings.layout, layout, sizeof layout);
    return SSC_OK;
}

const ssc_profile_option ssc_profile_options[] = {
    {"by", "KEY", "group step_stats by part (default), phase, op, process, rank or host", set_by,
     SSC_OPTIONAL, false},
    {"step-marker", "PATTERN", "the annotation that marks a step", set_step_marker, SSC_OPTIONAL,
     true},
    {"rules", "FILE", "your rules for classifying names; repeatable", set_rules, SSC_REPEATABLE,
     true},
    {"layout", "SIZES", "the parallel layout, as in tp=4,pp=2", set_layout, SSC_OPTIONAL, false},
    {"align", "METHOD", "pair steps by auto (default), overlap or number", set_align, SSC_OPTIONAL,
     false},
    {"run", "WHICH", "choose one of several runs: latest, or its number", set_run, SSC_OPTIONAL,
     false},
    {"max-steps", "N", "align at most N steps", set_max_steps, SSC_OPTIONAL, false},
    {"set", "NAME=VALUE", "change a finding's threshold; repeatable", set_threshold, SSC_PER_NAME,
     false},
    {"fail-on", "FINDING", "exit with 3 on this finding; repeatable", set_fail_on, SSC_REPEATABLE,
     false},
    {"threads", "N", "use N threads; by default one for each usable processor", set_threads,
     SSC_OPTIONAL, true},
    {"memory", "SIZE", "memory budget, such as 4G; by default the cgroup's limit", set_memory,
     SSC_OPTIONAL, true},
    {0},
};

const ssc_profile_option *ssc_find_profile_option(const char *name)
{
    for (const ssc_profile_option *option = ssc_profile_options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}
