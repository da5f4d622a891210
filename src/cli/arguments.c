#include "cli/arguments.h"

#include "cli/cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const cli_flag cli_flags[CLI_FLAG_COUNT] = {
    {"format", "FORMAT", "text (default), json, csv, markdown, html or openmetrics", NULL},
    {"table", "NAME", "show this table of the run; repeatable", NULL},
    {"plot", "FILE", "also draw the result, as .svg, .png or .pdf", NULL},
    {"follow", NULL, "show the result again whenever the files grow", "metrics"},
    {"describe", NULL, "list all tables, columns and thresholds", NULL},
    {"generate", "WHAT", "print the manual page (man), or completion for bash or zsh", NULL},
    {"help", NULL, "list the commands; after a command, its options and examples", NULL},
    {"version", NULL, "the version, and what was built in", NULL},
};

/* getopt's code for the option at position 0. */
enum { FIRST_CODE = 256 };

static ssc_status complain(ssc_error *error, const char *subject, const char *fault)
{
    return cli_fail(error, SSC_EUSAGE, "%s %s", subject, fault);
}

/* The flags above, then each of the library's options once. NULL when out of memory. */
static struct option *list_options(const ssc_table *described)
{
    size_t count = 0, row_count = ssc_table_row_count(described);
    struct option *options = calloc(CLI_FLAG_COUNT + row_count + 1, sizeof *options);
    if (!options)
        return NULL;
    for (; count < CLI_FLAG_COUNT; count++)
        options[count] = (struct option){cli_flags[count].name, cli_flags[count].value != NULL,
                                         NULL, FIRST_CODE + (int)count};
    for (size_t row = 0; row < row_count; row++) {
        const char *name = cli_text(described, row, "name");
        size_t at = 0;
        while (at < count && strcmp(options[at].name, name) != 0)
            at++;
        options[at] = (struct option){name, cli_text(described, row, "value") != NULL, NULL,
                                      FIRST_CODE + (int)at};
        count += at == count;
    }
    return options;
}

static ssc_status set_once(const char **place, cli_flag_id flag, const char *value,
                           ssc_error *error)
{
    if (*place && strcmp(*place, value) != 0)
        return cli_fail(error, SSC_EUSAGE, "--%s is given as '%s' and as '%s'; give it once",
                        cli_flags[flag].name, *place, value);
    *place = value;
    return SSC_OK;
}

static ssc_status apply_flag(cli_request *request, cli_flag_id flag, const char *value,
                             ssc_error *error)
{
    switch (flag) {
    case CLI_FORMAT:
        return set_once(&request->format, flag, value, error);
    case CLI_TABLE:
        request->tables[request->table_count++] = value;
        break;
    case CLI_PLOT:
        return set_once(&request->plot, flag, value, error);
    case CLI_FOLLOW:
        request->follows = true;
        break;
    case CLI_DESCRIBE:
        request->wants_description = true;
        break;
    case CLI_GENERATE:
        return set_once(&request->generates, flag, value, error);
    case CLI_HELP:
        request->wants_help = true;
        break;
    default:
        request->wants_version = true;
        break;
    }
    return SSC_OK;
}

static ssc_status pass_on(cli_request *request, const char *name, const char *value,
                          ssc_error *error)
{
    request->has_by |= strcmp(name, "by") == 0;
    request->has_gate |= strcmp(name, "fail-on") == 0;
    request->writes_file |= strcmp(name, "output") == 0 || strcmp(name, "debug-csv") == 0 ||
                            strcmp(name, "minddata-summary") == 0;
    return ssc_options_set(request->options, name, value ? value : "", error);
}

static ssc_status take_options(int argc, char **argv, const struct option *options,
                               cli_request *request, ssc_error *error)
{
    ssc_status status = SSC_OK;
    for (int code;
         status == SSC_OK && (code = getopt_long(argc, argv, ":ho:", options, NULL)) != -1;) {
        char letter[] = {'-', (char)optopt, '\0'};
        if (code == 'h') {
            request->wants_help = true;
        } else if (code == 'o') {
            status = pass_on(request, "output", optarg, error);
        } else if (code < FIRST_CODE) {
            status = complain(error, optopt && optopt < FIRST_CODE ? letter : argv[optind - 1],
                              code == ':' ? "needs a value" : "is not an option");
        } else if (code < FIRST_CODE + CLI_FLAG_COUNT) {
            status = apply_flag(request, (cli_flag_id)(code - FIRST_CODE), optarg, error);
        } else {
            status = pass_on(request, options[code - FIRST_CODE].name, optarg, error);
        }
    }
    return status;
}

static void take_operands(cli_request *request, char **operands, size_t count)
{
    const ssc_table *commands = ssc_run_table(request->product, "commands");
    request->command = cli_text(commands, 0, "name");
    request->operands = (const char *const *)operands;
    request->operand_count = count;
    /* A folder may be called `metrics`: alone, where the command would lack its PATH, it is one. */
    bool is_lone_path = count == 1 && !request->wants_help && access(operands[0], F_OK) == 0;
    for (size_t row = 0; count && row < ssc_table_row_count(commands); row++) {
        if (strcmp(operands[0], cli_text(commands, row, "name")) == 0 &&
            !(is_lone_path && strstr(cli_text(commands, row, "operands"), "PATH"))) {
            request->command = operands[0];
            request->operands++;
            request->operand_count--;
        }
    }
}

ssc_status cli_parse(int argc, char **argv, cli_request *request, ssc_error *error)
{
    struct option *options = list_options(ssc_run_table(request->product, "options"));
    if (!options)
        return cli_fail(error, SSC_ENOMEM, "out of memory");
    ssc_status status = take_options(argc, argv, options, request, error);
    free(options);
    if (status != SSC_OK)
        return status;
    take_operands(request, argv + optind, (size_t)(argc - optind));
    if (request->has_by && request->table_count == 0 && strcmp(request->command, "steps") != 0 &&
        strcmp(request->command, "sql") != 0)
        return complain(error, "--by", "goes with the command steps, or with --table step_stats");
    if (request->follows && strcmp(request->command, cli_flags[CLI_FOLLOW].only_for) != 0)
        return complain(error, "--follow goes with the command", cli_flags[CLI_FOLLOW].only_for);
    return ssc_options_check_repeats(request->options, request->command, error);
}
