/* The options that a command was given: their values, and whether they go together. */
#include "command/command.h"

#include <strings.h>

ssc_option_values ssc_all_given(const ssc_task *task, const char *name)
{
    ssc_option_values values = {0};
    SSC_EACH(given, task->options->given)
        if (strcmp(given->name, name) == 0)
            *SSC_PUSH(task->arena, values) = ssc_format(task->arena, "%s", given->value);
    return values;
}

const char *ssc_given(const ssc_task *task, const char *name)
{
    ssc_option_values values = ssc_all_given(task, name);
    return values.count ? SSC_LAST(values) : NULL;
}

ssc_setting ssc_asked_of(const ssc_task *task, const char *name, size_t operand)
{
    ssc_option_values values = ssc_all_given(task, name);
    return values.count == task->operand_count ? (ssc_setting){name, values.at[operand]}
                                               : ssc_asked(task, name);
}

/* ---- Against the command ---- */

static ssc_status check_count(const ssc_task *task, const ssc_option *option, ssc_error *error)
{
    ssc_option_values values = ssc_all_given(task, option->name);
    if (option->occurs == SSC_REQUIRED && values.count == 0)
        return ssc_fail(error, SSC_EUSAGE, "%s needs --%s %s: %s", task->command->name,
                        option->name, option->value, option->purpose);
    if (option->occurs != SSC_PER_OPERAND || values.count == task->operand_count)
        return SSC_OK;
    SSC_EACH(value, values)
        if (strcmp(*value, values.at[0]) != 0)
            return ssc_fail(error, SSC_EUSAGE,
                            "--%s is given %zu times for %s: give it once, or once for each",
                            option->name, values.count,
                            ssc_say_count(task->arena, (int64_t)task->operand_count, "path"));
    return SSC_OK;
}

ssc_status ssc_check_options(const ssc_task *task, ssc_error *error)
{
    const ssc_command *command = task->command;
    SSC_EACH(given, task->options->given)
        if (!ssc_find_option(command, given->name) &&
            !ssc_command_shares(command, ssc_find_profile_option(given->name)))
            return ssc_fail(error, SSC_EUSAGE, "--%s does not go with the command %s", given->name,
                            command->name);
    for (const ssc_option *option = command->options; option && option->name; option++)
        SSC_TRY(check_count(task, option, error));
    return SSC_OK;
}

/* ---- Against each other ---- */

/* Of an option that is not the command's, ssc_check_options() has more to say. */
static ssc_occurrence occurrence_of(const ssc_command *command, const char *name)
{
    const ssc_option *own = ssc_find_option(command, name);
    const ssc_profile_option *shared = ssc_find_profile_option(name);
    return own                                   ? own->occurs
           : ssc_command_shares(command, shared) ? shared->occurs
                                                 : SSC_REPEATABLE;
}

/* The same text, or the same number spelt in two ways. */
static bool is_same_value(const char *a, const char *b)
{
    double x = 0, y = 0;
    return strcmp(a, b) == 0 || (ssc_read_real((ssc_setting){"", a}, &x, NULL) == SSC_OK &&
                                 ssc_read_real((ssc_setting){"", b}, &y, NULL) == SSC_OK && x == y);
}

static bool contradict(ssc_occurrence occurs, const char *a, const char *b)
{
    if (occurs != SSC_PER_NAME)
        return (occurs == SSC_OPTIONAL || occurs == SSC_REQUIRED) && !is_same_value(a, b);
    const char *a_sign = strrchr(a, '='), *b_sign = strrchr(b, '=');
    return a_sign && b_sign && a_sign - a == b_sign - b &&
           strncasecmp(a, b, (size_t)(a_sign - a)) == 0 && !is_same_value(a_sign + 1, b_sign + 1);
}

ssc_status ssc_check_repeats(const ssc_command *command, const ssc_options *options,
                             ssc_error *error)
{
    SSC_EACH(later, options->given) {
        ssc_occurrence occurs = occurrence_of(command, later->name);
        for (const ssc_setting *earlier = options->given.at; earlier < later; earlier++)
            if (strcmp(earlier->name, later->name) == 0 &&
                contradict(occurs, earlier->value, later->value))
                return ssc_fail(error, SSC_EUSAGE,
                                "--%s is given as '%s' and as '%s'; give it once", later->name,
                                earlier->value, later->value);
    }
    return SSC_OK;
}
