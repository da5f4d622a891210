#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define QUIET_S 0.25
#define REDRAW_S 0.1

size_t cli_width_columns(void)
{
    const char *stated = getenv("COLUMNS");
    long columns = stated ? strtol(stated, NULL, 10) : 0;
    struct winsize size;
    if (columns <= 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        columns = size.ws_col;
    return columns > 0 ? (size_t)columns : 0;
}

static bool is_capable_terminal(int descriptor)
{
    const char *term = getenv("TERM");
    return isatty(descriptor) && !(term && strcmp(term, "dumb") == 0);
}

bool cli_wants_color(void)
{
    const char *no_color = getenv("NO_COLOR");
    return is_capable_terminal(STDOUT_FILENO) && !(no_color && *no_color);
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void draw(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    cli_progress *progress = context;
    double at_s = now_s();
    if (at_s - progress->started_s < QUIET_S || at_s - progress->drawn_s < REDRAW_S)
        return;
    progress->drawn_s = at_s;
    fprintf(stderr, "\rReading: %.0f%% of %.1f MB",
            100.0 * (double)done_bytes / (double)total_bytes, (double)total_bytes / 1e6);
}

void cli_progress_begin(cli_progress *progress, ssc_options *options)
{
    progress->started_s = now_s();
    if (is_capable_terminal(STDERR_FILENO))
        ssc_options_on_progress(options, draw, progress);
}

void cli_progress_end(const cli_progress *progress)
{
    if (progress->drawn_s > 0)
        fprintf(stderr, "\r%39s\r", "");
}
