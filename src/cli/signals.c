#include "cli/cli.h"

#include <signal.h>

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/* A signal handler is given no context. */
static volatile sig_atomic_t caught_signal;
static ssc_options *volatile running_options;

static void end_soon(int signal_number)
{
    caught_signal = signal_number;
    if (running_options)
        ssc_options_interrupt(
            running_options); // NOLINT(bugprone-signal-handler): it says it is safe
}

/* One that is ignored, as under nohup, stays so. */
static void handle_with(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND};
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) {
        struct sigaction present;
        if (sigaction(ending_signals[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    }
}

void cli_catch_signals(ssc_options *options)
{
    running_options = options;
    handle_with(end_soon);
}

bool cli_is_ending(void)
{
    return caught_signal != 0;
}

void cli_release_signals(void)
{
    handle_with(SIG_DFL);
    running_options = NULL;
}

void cli_obey_signals(void)
{
    cli_release_signals();
    if (caught_signal)
        raise(caught_signal);
}
