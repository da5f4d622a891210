/* Making and setting options. */
#include "command/command.h"

#include <stdlib.h>

typedef struct {
    ssc_options *options;
    ssc_setting asked;
} request;

static bool some_command_takes(const char *name)
{
    for (const ssc_command *const *command = ssc_commands; *command; command++)
        if (ssc_find_option(*command, name))
            return true;
    return false;
}

static ssc_status set_guarded(void *context, ssc_error *error)
{
    ssc_options *options = ((request *)context)->options;
    ssc_setting asked = ((request *)context)->asked;
    const ssc_profile_option *option = ssc_find_profile_option(asked.name);
    if (option)
        SSC_TRY(option->set(options, asked, error));
    else if (!some_command_takes(asked.name))
        return ssc_fail(error, SSC_EUSAGE, "there is no option '%s'", asked.name);
    ssc_setting kept = {ssc_keep(options->arena, asked.name),
                        ssc_format(options->arena, "%s", asked.value)};
    *SSC_PUSH(options->arena, options->given) = kept;
    return SSC_OK;
}

ssc_status ssc_options_set(ssc_options *options, const char *name, const char *value,
                           ssc_error *error)
{
    if (!options || !name || !value)
        return ssc_fail(error, SSC_EUSAGE, "an option needs a name and a value");
    return ssc_guard(options->arena, set_guarded, &(request){options, {name, value}}, error);
}

typedef struct {
    const ssc_command *command;
    const ssc_options *options;
} usage;

static ssc_status check_guarded(void *context, ssc_error *error)
{
    const usage *asked = context;
    return ssc_check_repeats(asked->command, asked->options, error);
}

ssc_status ssc_options_check_repeats(const ssc_options *options, const char *command,
                                     ssc_error *error)
{
    usage asked = {.options = options};
    SSC_TRY(ssc_find_command(command, &asked.command, error));
    if (!options)
        return SSC_OK;
    ssc_arena *arena = ssc_arena_new(); /* for the guard, whose locale reads the numbers */
    ssc_status status = ssc_guard(arena, check_guarded, &asked, error);
    ssc_arena_free(arena);
    return status;
}

void ssc_options_on_progress(ssc_options *options, ssc_progress_fn *report, void *context)
{
    options->settings.on_progress = report;
    options->settings.progress_context = context;
}

void ssc_options_interrupt(ssc_options *options)
{
    options->is_interrupted = true;
}

ssc_options *ssc_options_new(void)
{
    ssc_options *options = malloc(sizeof *options);
    if (!options)
        return NULL;
    *options = SSC_DEFAULT_OPTIONS;
    options->arena = ssc_arena_new();
    if (options->arena)
        return options;
    free(options);
    return NULL;
}

void ssc_options_free(ssc_options *options)
{
    if (options)
        ssc_arena_free(options->arena);
    free(options);
}
