/* What libFuzzer calls. Its arenas have no guard, since running out of memory is a finding. */
#include "exercise.h"
#include "mutate.h"
#include "targets.h"
#include "unpack.h"

int LLVMFuzzerInitialize(int *argument_count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned seed);

static const target *chosen;
static size_t command_count;
static ssc_arena *lasting;
static ssc_str words;

/* libFuzzer leaves alone the arguments that start with two dashes. */
static const char *value_of(const char *flag, char **arguments, const char *fallback)
{
    for (; *arguments; arguments++)
        if (ssc_str_starts(ssc_str_of(*arguments), flag))
            return *arguments + strlen(flag);
    return fallback;
}

int LLVMFuzzerInitialize(int *argument_count, char ***arguments)
{
    (void)argument_count;
    lasting = ssc_arena_new();
    words = read_whole(lasting, value_of("--words=", *arguments, "/dev/null"));
    chosen = find_target(value_of("--target=", *arguments, ""));
    while (chosen->command_lines[command_count])
        command_count++;
    return 0;
}

/* The size picks one command and one format: most mutations then keep both. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Pages are slow to make, and text has the most code. */
    static const char *const formats[] = {"text", "json",     "text", "markdown",    "text", "csv",
                                          "text", "json",     "text", "openmetrics", "text", "json",
                                          "text", "markdown", "text", "html",        "text"};
    ssc_arena *arena = ssc_arena_new();
    ssc_str input = {(const char *)data, size};
    bundle files = bundle_parse(arena, input);
    if (files.members.count)
        exercise(&(trial){.arena = arena,
                          .command_line = chosen->command_lines[size % command_count],
                          .input = input,
                          .first_path = unpack(arena, &files),
                          .formats = &formats[size % SSC_COUNT(formats)],
                          .format_count = 1,
                          .width_columns = size % 127});
    ssc_arena_free(arena);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned seed)
{
    ssc_arena *arena = ssc_arena_new();
    bundle files = bundle_parse(arena, (ssc_str){(const char *)data, size});
    mutate(arena, &files, words, seed);
    ssc_str bytes = bundle_join(arena, &files);
    size = bytes.size < most_size ? bytes.size : most_size;
    memcpy(data, bytes.at, size);
    ssc_arena_free(arena);
    return size;
}
