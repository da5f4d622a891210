/* Replays bundles without libFuzzer: replay TARGET FILE...
 *
 * Each goes through all the commands of its target, in every format. Then its preamble is checked:
 * "$ LINE" runs a command, "> TEXT" must be in what that gave, and "! TEXT" must not. */
#include "exercise.h"
#include "targets.h"
#include "unpack.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDE_COLUMNS = 1000 }; /* so that no expected text is wrapped */

static void check_preamble(trial given, ssc_str preamble)
{
    const char *output = "";
    while (preamble.size) {
        const char *line = ssc_copy_text(given.arena, take_line(&preamble));
        if (ssc_glob("$ *", line)) {
            given.command_line = line + 2;
            output = exercise(&given);
        } else if (ssc_glob("> *", line) || ssc_glob("! *", line)) {
            if ((strstr(output, line + 2) != NULL) != (line[0] == '>'))
                fail(&given, line, output);
        }
    }
}

static void replay(const target *kind, const char *path)
{
    fprintf(stderr, "%s\n", path);
    ssc_arena *arena = ssc_arena_new();
    ssc_str input = read_whole(arena, path);
    bundle files = bundle_parse(arena, input);
    trial given = {.arena = arena,
                   .command_line = "",
                   .input = ssc_str_from(input, input.at + files.preamble.size),
                   .first_path = unpack(arena, &files),
                   .formats = all_formats,
                   .format_count = SSC_COUNT(all_formats),
                   .width_columns = WIDE_COLUMNS};
    if (!given.first_path)
        fail(&given, "a bundle has a file", path);
    for (const char *const *line = kind->command_lines; *line; line++) {
        given.command_line = *line;
        exercise(&given);
    }
    check_preamble(given, files.preamble);
    ssc_arena_free(arena);
}

int main(int argument_count, char **arguments)
{
    if (argument_count < 3) {
        fputs("Usage: fuzz_replay TARGET FILE...\n", stderr);
        return EXIT_FAILURE;
    }
    for (int i = 2; i < argument_count; i++)
        replay(find_target(arguments[1]), arguments[i]);
    return EXIT_SUCCESS;
}
