#include "command/command.h"
#include "render/screens/screens.h"

#include <inttypes.h>

/* The outermost frame of each stack, by which such a file is known. */
#define ROOT_FRAME "stepscope"

static bool starts_stacks(ssc_str head)
{
    return ssc_str_starts(head, ROOT_FRAME ";");
}

static const ssc_file_kind stacks_file = {"a file of stacks that Stepscope wrote", starts_stacks};

/* A semicolon would part the frame in two. */
static void add_frame(ssc_text *stack, const ssc_call_paths_row *row)
{
    size_t start = stack->count + 1;
    ssc_text_printf(stack, ";%s",
                    row->name ? ssc_printable(stack->arena, row->name) : "(unknown location)");
    if (row->file)
        ssc_text_printf(stack, " (%s:%" PRId64 ")", ssc_printable(stack->arena, row->file),
                        row->line);
    for (char *at = stack->at + start; at < stack->at + stack->count; at++)
        *at = (char)(*at == ';' ? ',' : *at);
}

static ssc_status write_stacks(ssc_task *task, const char *path, ssc_error *error)
{
    ssc_sink *sink;
    SSC_TRY(ssc_task_create(task, path, &stacks_file, &sink, error));
    ssc_arena *scratch = ssc_arena_child(task->arena);
    ssc_output out = ssc_output_to(scratch, ssc_sink_write, sink);
    const ssc_call_paths_rows *paths = &task->result->tables->call_paths;
    size_t *ends = SSC_NEW(scratch, size_t, paths->count + 1); /* of the stack at each depth */
    ssc_text stack = {.arena = scratch};
    SSC_EACH(row, *paths) {
        stack.count = ends[row->depth];
        add_frame(&stack, row);
        ends[row->depth + 1] = stack.count;
        if (row->self_ns > 0)
            ssc_putf(&out, ROOT_FRAME "%s %" PRId64 "\n", ssc_text_string(&stack), row->self_ns);
    }
    ssc_flush(&out);
    ssc_arena_free(scratch);
    return ssc_sink_close(sink, error);
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    SSC_TRY(ssc_analyse_operands(task, error));
    const char *path = ssc_given(task, "folded");
    return path ? write_stacks(task, path, error) : SSC_OK;
}

static const ssc_option options[] = {
    {"folded", "FILE", "also write the call paths as folded stacks, in nanoseconds", SSC_OPTIONAL},
    {0},
};

const ssc_command ssc_code_command = {
    .name = "code",
    .operands = "PATH...",
    .purpose = "time by pass, module and kernel class; what the host did while idle",
    .examples = "stepscope code traces/\n"
                "stepscope code traces/ --table modules --format csv\n"
                "stepscope code traces/ --folded stacks.txt\n",
    .options = options,
    .reads_profiles = true,
    .writes = {{"folded", &stacks_file}},
    .contents = {.shown = {"code_tree", "passes", "kernel_classes", "idle_places", "attribution"},
                 .also_in_json = {"modules", "annotations", "functions"},
                 .put_text = ssc_put_code,
                 .say_no_findings = ssc_say_nothing_found},
    .run = run,
};
