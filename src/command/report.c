#include "command/report.h"

#include "analysis/report/overview.h"
#include "render/screens/screens.h"

/* These lines are in web/src/page.html, and pages that were written earlier have them too. */
static bool starts_a_page(ssc_str head)
{
    return ssc_str_starts(head, "<!doctype html>") &&
           ssc_str_find(head, "<title>Stepscope</title>\n<link rel=\"icon\" href=\"data:,\">");
}

const ssc_file_kind ssc_page_file = {"a page that Stepscope wrote", starts_a_page};

typedef struct {
    ssc_sink *sink;
    int64_t size_bytes;
} page_file;

static bool write_to_file(void *context, const char *bytes, size_t size_bytes)
{
    page_file *file = context;
    file->size_bytes += (int64_t)size_bytes;
    return ssc_sink_write(file->sink, bytes, size_bytes);
}

ssc_status ssc_write_page(ssc_task *task, const char *path, ssc_error *error)
{
    page_file file = {0};
    SSC_TRY(ssc_task_create(task, path, &ssc_page_file, &file.sink, error));
    ssc_tables *tables = task->result->tables;
    ssc_list_step_overview(task->result, ssc_table_in(tables, "step_overview"));
    ssc_task_conclude(task);

    ssc_arena *scratch = ssc_arena_child(task->arena);
    ssc_output out = {scratch, {.arena = scratch}, write_to_file, .context = &file};
    ssc_render_html(&out, &(ssc_page){.all = tables,
                                      .command = task->command->name,
                                      .contents = &task->command->contents});
    ssc_flush(&out);
    ssc_arena_free(scratch);
    SSC_ROW(ssc_table_in(tables, "report"), ssc_string(ssc_keep(task->arena, path)),
            ssc_int(file.size_bytes));
    return ssc_sink_close(file.sink, error);
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    SSC_TRY(ssc_analyse_operands(task, error));
    return ssc_write_page(task, ssc_given(task, "output"), error);
}

static int64_t count_warnings(const ssc_table *diagnostics)
{
    int64_t count = 0;
    for (size_t row = 0; row < diagnostics->row_count; row++)
        count += ssc_same_text(ssc_text_at(diagnostics, row, "level"), "warning");
    return count;
}

static void put_receipt(ssc_output *out, const ssc_tables *tables)
{
    ssc_arena *arena = out->arena;
    const ssc_table *report = ssc_table_in(tables, "report");
    const ssc_table *findings = ssc_table_in(tables, "findings");
    if (report->row_count == 0)
        return;
    ssc_putf(out, "Wrote %s (%s): %s, %s.\n", ssc_printable(arena, ssc_text_at(report, 0, "file")),
             ssc_say_bytes(arena, ssc_number_at(report, 0, "bytes")),
             ssc_say_count(arena, (int64_t)findings->row_count, "finding"),
             ssc_say_count(arena, count_warnings(ssc_table_in(tables, "diagnostics")), "warning"));
    if (findings->row_count)
        ssc_put_wrapped(out, SSC_BOLD, 0, ssc_text_at(findings, 0, "message"));
}

static const ssc_option options[] = {
    {"output", "FILE.html", "where to write the page", SSC_REQUIRED},
    {0},
};

const ssc_command ssc_report_command = {
    .name = "report",
    .operands = "PATH...",
    .purpose = "everything, in one offline page",
    .examples = "stepscope report traces/ -o report.html\n"
                "stepscope report traces/ -o report.html --layout tp=4,pp=2\n"
                "stepscope report traces/ -o report.html --fail-on slow_rank\n",
    .options = options,
    .reads_profiles = true,
    .writes = {{"output", &ssc_page_file}},
    .contents = {.shown = {"report"},
                 .put_text = put_receipt,
                 .say_no_findings = ssc_say_where_to_look,
                 .is_receipt = true},
    .run = run,
};
