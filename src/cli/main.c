/* The command: a client of the public header, and of nothing else in the library. */
#include "cli/arguments.h"
#include "cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_DONE, EXIT_UNUSABLE, EXIT_USAGE, EXIT_GATE };

static bool write_to(void *stream, const char *bytes, size_t size_bytes)
{
    return fwrite(bytes, 1, size_bytes, stream) == size_bytes && fflush(stream) == 0;
}

static ssc_view view_of(const cli_request *request)
{
    static const char *const description[] = {"columns", "thresholds"};
    bool describes = request->wants_description && request->table_count == 0;
    return (ssc_view){.struct_size = sizeof(ssc_view),
                      .command = request->command,
                      .format = request->format,
                      .tables = describes ? description : request->tables,
                      .table_count = describes ? 2 : request->table_count,
                      .width_columns = cli_width_columns(),
                      .color = cli_wants_color()};
}

/* Output that has no room for warnings must not swallow them. */
static void mention_warnings(const ssc_run *run, const ssc_view *view)
{
    const char *format = view->format ? view->format : "text";
    bool is_for_people = strcmp(format, "csv") != 0 && strcmp(format, "openmetrics") != 0;
    bool shows_them = strcmp(format, "json") == 0 || (is_for_people && !view->table_count);
    for (size_t i = 0; i < view->table_count; i++)
        shows_them |= strcmp(view->tables[i], "diagnostics") == 0;
    const ssc_table *diagnostics = ssc_run_table(run, "diagnostics");
    size_t level = ssc_table_find_column(diagnostics, "level"), count = 0;
    for (size_t row = 0; row < ssc_table_row_count(diagnostics); row++)
        count += strcmp(ssc_table_text(diagnostics, row, level), "warning") == 0;
    if (count && !shows_them)
        fprintf(stderr, "stepscope: %zu warning%s; see --table diagnostics\n", count,
                count > 1 ? "s" : "");
}

static ssc_status run_once(const cli_request *request, bool *tripped_gate, ssc_error *error)
{
    ssc_run *run;
    cli_progress progress = {0};
    cli_progress_begin(&progress, request->options);
    /* A file that is being written must be cleared away before the program ends. */
    if (request->writes_file)
        cli_catch_signals(request->options);
    ssc_status status = ssc_run_command(request->command, request->operands, request->operand_count,
                                        request->options, &run, error);
    cli_progress_end(&progress);
    if (request->writes_file)
        cli_obey_signals();
    if (status != SSC_OK)
        return status;
    ssc_view view = view_of(request);
    status = ssc_render(run, &view, write_to, stdout, error);
    mention_warnings(run, &view);
    if (status == SSC_OK && request->plot)
        status = cli_plot(run, request->command ? request->command : "", request->plot, error);
    *tripped_gate = ssc_run_tripped_gate(run) && ssc_run_check_gate(run, NULL) == SSC_OK;
    if (status == SSC_OK)
        status = ssc_run_check_gate(run, error);
    ssc_run_close(run);
    return status;
}

static ssc_status answer(const cli_request *request, bool *tripped_gate, ssc_error *error)
{
    /* Rendering the empty run finds a mistyped name now, not after minutes of reading. */
    ssc_view view = view_of(request);
    ssc_write_fn *write = request->wants_description ? write_to : NULL;
    ssc_status status = ssc_render(request->product, &view, write, stdout, error);
    if (status == SSC_OK && request->plot)
        status = cli_check_plot(request->plot, error);
    if (status != SSC_OK || request->wants_description)
        return status;
    if (!request->follows)
        return run_once(request, tripped_gate, error);
    cli_catch_signals(request->options);
    status = cli_follow(request, run_once, tripped_gate, error);
    cli_release_signals();
    return status;
}

static int carry_out(int argc, char **argv, cli_request *request)
{
    ssc_error error;
    bool tripped_gate = false;
    ssc_status status = cli_parse(argc, argv, request, &error);
    if (status == SSC_OK && request->wants_help)
        cli_print_help(request);
    else if (status == SSC_OK && request->wants_version)
        printf("stepscope %s\n", ssc_version());
    else if (status == SSC_OK && request->generates)
        status = cli_generate(request, &error);
    else if (status == SSC_OK)
        status = answer(request, &tripped_gate, &error);
    if (status == SSC_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = cli_fail(&error, SSC_EOUTPUT, "the output could not be written");
    if (status == SSC_OK)
        return tripped_gate ? EXIT_GATE : EXIT_DONE;
    fprintf(stderr, "stepscope: %s\n%s", error.message,
            status == SSC_EUSAGE ? "See stepscope --help.\n" : "");
    return status == SSC_EUSAGE ? EXIT_USAGE : EXIT_UNUSABLE;
}

int main(int argc, char **argv)
{
    /* Past `ulimit -f` a write must fail, not end the program and leave its draft behind. */
    signal(SIGXFSZ, SIG_IGN);
    ssc_run *product = NULL;
    cli_request request = {.options = ssc_options_new(),
                           .tables = calloc((size_t)argc, sizeof(char *))};
    int exit_status = EXIT_UNUSABLE;
    if (request.options && request.tables && ssc_run_open_empty(&product, NULL) == SSC_OK) {
        request.product = product;
        exit_status = carry_out(argc, argv, &request);
    } else {
        fputs("stepscope: out of memory\n", stderr);
    }
    ssc_run_close(product);
    ssc_options_free(request.options);
    free(request.tables);
    return exit_status;
}
