/* The command line. Commands and their options are the library's; the flags about output are here.
 */
#ifndef SSC_CLI_ARGUMENTS_H
#define SSC_CLI_ARGUMENTS_H

#include "stepscope.h"

#define CLI_EXIT_STATUSES \
    "0 done, 1 unusable input, 2 wrong usage, 3 a gate that you set was tripped."

typedef struct {
    const ssc_run *product; /* the empty run, whose tables describe the commands */
    const char *command;
    const char *const *operands;
    size_t operand_count;
    ssc_options *options;

    const char *format, *plot, *generates;
    const char **tables; /* the caller provides room for one an argument */
    size_t table_count;
    bool has_by, has_gate, writes_file, follows, wants_help, wants_version, wants_description;
} cli_request;

typedef enum {
    CLI_FORMAT,
    CLI_TABLE,
    CLI_PLOT,
    CLI_FOLLOW,
    CLI_DESCRIBE,
    CLI_GENERATE,
    CLI_HELP,
    CLI_VERSION,
    CLI_FLAG_COUNT
} cli_flag_id;

typedef struct {
    const char *name, *value, *purpose;
    const char *only_for; /* a command, or NULL for all */
} cli_flag;

extern const cli_flag cli_flags[CLI_FLAG_COUNT];

/* Fills `request`, whose `product`, `options` and `tables` the caller provides. */
ssc_status cli_parse(int argc, char **argv, cli_request *request, ssc_error *error);
void cli_print_help(const cli_request *request);
/* Prints what --generate asks for. */
ssc_status cli_generate(const cli_request *request, ssc_error *error);

/* A cell of text, by its column's name. */
static inline const char *cli_text(const ssc_table *table, size_t row, const char *column)
{
    return ssc_table_text(table, row, ssc_table_find_column(table, column));
}

#endif
