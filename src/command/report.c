#include "command/command.h"

#include "analysis/chart/chart.h"
#include "render/screens/screens.h"

/* These lines are in web/src/page.html, and pages that were written earlier have them too. */
static bool starts_a_page(ssc_str head)
{
    return ssc_str_starts(head, "<!doctype html>") &&
           ssc_str_find(head, "<title>Stepscope</title>\n<link rel=\"icon\" href=\"data:,\">");
}

const ssc_file_kind ssc_page_file = {"an HTML report that Stepscope wrote", starts_a_page};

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
    ssc_list_step_overview(task->result, tables);
    ssc_task_conclude(task);

    ssc_arena *scratch = ssc_arena_child(task->arena);
    ssc_output out = {scratch, {.arena = scratch}, write_to_file, .context = &file};
    ssc_render_html(&out, &(ssc_page){.all = tables,
                                      .command = task->command->name,
                                      .contents = &task->command->contents});
    ssc_flush(&out);
    ssc_arena_free(scratch);
    SSC_ADD(tables, report, .file = ssc_keep(task->arena, path), .bytes = file.size_bytes);
    return ssc_sink_close(file.sink, error);
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    SSC_TRY(ssc_analyse_stated_job(task, error));
    return ssc_write_page(task, ssc_given(task, "output"), error);
}

static int64_t count_warnings(const ssc_diagnostics_rows *diagnostics)
{
    int64_t count = 0;
    SSC_EACH(row, *diagnostics)
        count += ssc_same_text(row->level, "warning");
    return count;
}

static void put_receipt(ssc_output *out, const ssc_tables *tables)
{
    ssc_arena *arena = out->arena;
    const ssc_report_rows *report = &tables->report;
    const ssc_findings_rows *findings = &tables->findings;
    if (report->count == 0)
        return;
    ssc_putf(out, "Wrote %s (%s): %s, %s.\n", ssc_printable(arena, SSC_AT(*report, 0)->file),
             ssc_say_bytes(arena, ssc_number(SSC_AT(*report, 0)->bytes)),
             ssc_say_count(arena, (int64_t)findings->count, "finding"),
             ssc_say_count(arena, count_warnings(&tables->diagnostics), "warning"));
    if (findings->count)
        ssc_put_wrapped(out, SSC_BOLD, 0, SSC_AT(*findings, 0)->message);
}

static const ssc_option options[] = {
    {"output", "FILE.html", "where to write the HTML report", SSC_REQUIRED},
    SSC_STATED_JOB_OPTIONS,
    {0},
};

const ssc_command ssc_report_command = {
    .name = "report",
    .operands = "PATH...",
    .purpose = "all results, in one offline HTML report",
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
