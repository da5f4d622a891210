#include "command/command.h"

extern const ssc_command ssc_summary_command, ssc_steps_command, ssc_code_command,
    ssc_roofline_command, ssc_memory_command, ssc_hangs_command, ssc_kernels_command,
    ssc_comm_command, ssc_stragglers_command, ssc_input_command, ssc_system_command,
    ssc_metrics_command, ssc_what_if_command, ssc_plan_command, ssc_predict_command,
    ssc_calibrate_command, ssc_validate_command, ssc_measure_command, ssc_report_command,
    ssc_timeline_command, ssc_ingest_command;

const ssc_command *const ssc_commands[] = {
    &ssc_summary_command,    &ssc_steps_command,    &ssc_code_command,    &ssc_roofline_command,
    &ssc_memory_command,     &ssc_hangs_command,    &ssc_kernels_command, &ssc_comm_command,
    &ssc_stragglers_command, &ssc_input_command,    &ssc_system_command,  &ssc_metrics_command,
    &ssc_what_if_command,    &ssc_diff_command,     &ssc_plan_command,    &ssc_predict_command,
    &ssc_calibrate_command,  &ssc_validate_command, &ssc_measure_command, &ssc_report_command,
    &ssc_timeline_command,   &ssc_sql_command,      &ssc_ingest_command,  NULL};

ssc_status ssc_find_command(const char *name, const ssc_command **command, ssc_error *error)
{
    for (const ssc_command *const *each = ssc_commands; *each; each++) {
        if (ssc_same_text((*each)->name, name)) {
            *command = *each;
            return SSC_OK;
        }
    }
    return ssc_fail(error, SSC_EUSAGE, "there is no command '%s'", name);
}

const ssc_option *ssc_find_option(const ssc_command *command, const char *name)
{
    for (const ssc_option *option = command->options; option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

bool ssc_command_shares(const ssc_command *command, const ssc_profile_option *option)
{
    return option && command->reads_profiles && (option->is_about_reading || !command->only_reads);
}

static void describe_options(ssc_tables *tables, const ssc_command *command)
{
    for (const ssc_option *own = command->options; own && own->name; own++)
        SSC_ADD(tables, options, .command = command->name, .name = own->name, .value = own->value,
                .purpose = own->purpose);
    for (const ssc_profile_option *shared = ssc_profile_options; shared->name; shared++)
        if (ssc_command_shares(command, shared))
            SSC_ADD(tables, options, .command = command->name, .name = shared->name,
                    .value = shared->value, .purpose = shared->purpose);
}

void ssc_describe_commands(ssc_tables *tables)
{
    for (const ssc_command *const *each = ssc_commands; *each; each++) {
        const ssc_command *command = *each;
        SSC_ADD(tables, commands, .name = command->name, .operands = command->operands,
                .purpose = command->purpose, .examples = command->examples);
        describe_options(tables, command);
    }
}
