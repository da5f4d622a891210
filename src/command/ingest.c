#include "load/ingest/ingest.h"
#include "base/number.h"
#include "command/command.h"
#include "io/folder.h"
#include "render/terminal.h"

static ssc_status read_part(ssc_setting asked, ssc_launch *launch, ssc_error *error)
{
    if (!asked.value)
        return ssc_find_launch(launch, error);
    ssc_str rest = ssc_str_of(asked.value);
    bool starts_well = ssc_is_digit(*rest.at);
    ssc_place place = {ssc_take_digits(&rest), SSC_UNKNOWN};
    if (starts_well && ssc_str_starts(rest, "/") && ssc_is_digit(rest.at[1]))
        place.count = ssc_take_digits(&rest);
    if (rest.size || !ssc_is_place(place))
        return ssc_reject(asked, "I/N with I from 0 to N - 1, as in 0/4, and N up to 1048576",
                          error);
    *launch = (ssc_launch){.in_job = place};
    return SSC_OK;
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    ssc_ingest_request request = {task->operands, task->operand_count,
                                  .folder = ssc_given(task, "output")};
    if (task->operand_count == 0)
        return ssc_fail(error, SSC_EUSAGE, "no file or folder was given");
    if (!*request.folder)
        return ssc_reject(ssc_asked(task, "output"), "a folder", error);
    if (ssc_is_regular_file(request.folder))
        return ssc_reject(ssc_asked(task, "output"), "a folder, and this is a file", error);
    SSC_TRY(read_part(ssc_asked(task, "part"), &request.launch, error));
    ssc_ingested_list done = {0};
    SSC_TRY(ssc_ingest(task->result->job, &request, &done, error));
    SSC_EACH(each, done) {
        const ssc_ingested *file = *each;
        const char *status = file->failure ? "unusable" : file->was_kept ? "kept" : "written";
        SSC_ADD(task->result->tables, digests, .source = file->source, .file = file->file,
                .status = status, .part = request.launch.in_job.index,
                .parts = request.launch.in_job.count, .source_bytes = file->source_bytes,
                .bytes = file->size_bytes);
    }
    return SSC_OK;
}

static void put_summary(ssc_output *out, const ssc_tables *tables)
{
    ssc_arena *arena = out->arena;
    const ssc_digests_rows *table = &tables->digests;
    if (table->count == 0) {
        ssc_put(out, "No profile was assigned to this part.\n");
        return;
    }
    ssc_text text = {.arena = arena};
    if (ssc_number(SSC_AT(*table, 0)->parts) > 1)
        ssc_text_printf(&text, "Part %.0f/%.0f: ", ssc_number(SSC_AT(*table, 0)->part),
                        ssc_number(SSC_AT(*table, 0)->parts));
    ssc_text_printf(&text, "%s in %s", ssc_say_count(arena, (int64_t)table->count, "digest"),
                    ssc_folder_holding(arena, SSC_AT(*table, 0)->file));
    double bytes = 0, source_bytes = 0;
    SSC_EACH(row, *table) {
        bytes += ssc_number(row->bytes);
        source_bytes += ssc_number(row->source_bytes);
    }
    int64_t kept_count = SSC_COUNT_ROWS(*table, status, "kept");
    if (kept_count)
        ssc_text_printf(&text, " (%.0f up to date already)", (double)kept_count);
    ssc_text_printf(&text, ", %s for %s of profiles.", ssc_say_bytes(arena, bytes),
                    ssc_say_bytes(arena, source_bytes));
    ssc_put_wrapped(out, SSC_PLAIN, 0, ssc_text_string(&text));
}

static const ssc_option options[] = {
    {"output", "DIR", "the folder of digests, which other commands take as a PATH", SSC_REQUIRED},
    {"part", "I/N", "do part I, from 0, of N; by default as srun or mpirun says", SSC_OPTIONAL},
    {0},
};

const ssc_command ssc_ingest_command = {
    .name = "ingest",
    .operands = "PATH...",
    .purpose = "small digests that other commands read in place of the profiles",
    .examples = "stepscope ingest traces/ -o digests/\n"
                "stepscope ingest traces/ -o digests/ --part 0/4\n"
                "stepscope ingest traces/ -o digests/ --memory 4G --threads 8\n",
    .options = options,
    .reads_profiles = true,
    .only_reads = true,
    .contents = {.shown = {"digests"}, .put_text = put_summary},
    .run = run,
};
