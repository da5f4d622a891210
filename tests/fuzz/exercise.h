/* Runs a command on an unpacked bundle, and aborts unless it keeps the promises that hold for any
 * input. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include "base/text.h"

typedef struct {
    ssc_arena *arena;
    const char *command_line; /* without "stepscope"; single quotes keep words together */
    ssc_str input;            /* the whole bundle */
    const char *first_path;
    const char *const *formats; /* unless the command line chooses one */
    size_t format_count;
    size_t width_columns;
} trial;

extern const char *const all_formats[6];

/* Returns the output in the last format, or "error: " and the message. */
const char *exercise(const trial *given);

/* Says what was promised and what was seen, and aborts. */
_Noreturn void fail(const trial *given, const char *promise, const char *seen);

#endif
