#include "base/number.h"
#include "command/command.h"
#include "export/excerpt.h"
#include "io/inflate.h"
#include "io/sink.h"
#include "render/terminal.h"

/* SSC_UNKNOWN unless `*text` starts with a digit. */
static int64_t take_number(ssc_str *text)
{
    return text->size && ssc_is_digit(*text->at) ? ssc_take_digits(text) : SSC_UNKNOWN;
}

static bool parse_range(const char *item, ssc_range *range)
{
    ssc_str rest = ssc_str_of(item);
    range->least = range->most = take_number(&rest);
    if (ssc_str_starts(rest, "-")) {
        rest = ssc_str_skip(rest, 1);
        range->most = take_number(&rest);
    }
    if (strcmp(item, "all") == 0)
        *range = SSC_EVERY_NUMBER;
    else if (rest.size)
        return false;
    return range->least >= 0 && range->least <= range->most;
}

static ssc_status read_ranges(ssc_task *task, const char *option, ssc_ranges *ranges,
                              ssc_error *error)
{
    ssc_option_values lists = ssc_all_given(task, option);
    SSC_EACH(list, lists) {
        char *rest = NULL, *item = strtok_r(ssc_format(task->arena, "%s", *list), ", ", &rest);
        do {
            if (!item || !parse_range(item, SSC_PUSH(task->arena, *ranges)))
                return ssc_reject((ssc_setting){option, *list}, "all, or numbers as in 0,4-7",
                                  error);
        } while ((item = strtok_r(NULL, ", ", &rest)));
    }
    return SSC_OK;
}

static ssc_status write_file(ssc_task *task, const ssc_excerpt *excerpt, ssc_written *written,
                             ssc_error *error)
{
    const char *path = ssc_given(task, "output");
    ssc_job *job = task->result->job;
    ssc_sink *sink;
    SSC_TRY(ssc_task_create(task, path, &ssc_timeline_file, &sink, error));
    ssc_arena *arena = ssc_arena_child(task->arena);
    ssc_deflater *gzip = ssc_glob("*.gz", path) ? ssc_deflater_new(arena, sink) : NULL;
    ssc_output out = gzip ? ssc_output_to(arena, ssc_deflater_write, gzip)
                          : ssc_output_to(arena, ssc_sink_write, sink);
    ssc_event_cache *cache =
        ssc_event_cache_new(arena, job, task->settings.is_interrupted, &job->notes);
    SSC_TRY(ssc_write_trace(&out, cache, excerpt, written, error));
    if (gzip)
        ssc_deflater_finish(gzip);
    ssc_arena_free(arena);
    return ssc_sink_close(sink, error);
}

static ssc_status run(ssc_task *task, ssc_error *error)
{
    ssc_ranges ranks = {0}, steps = {0};
    SSC_TRY(read_ranges(task, "ranks", &ranks, error));
    SSC_TRY(read_ranges(task, "steps", &steps, error));
    SSC_TRY(ssc_analyse_operands(task, error));
    ssc_excerpt excerpt;
    SSC_TRY(ssc_choose_excerpt(task->result, ranks, steps, &excerpt, error));
    if (excerpt.ranks.count == 0)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: no timeline to write: the profile holds totals, samples or steps, and "
                        "no rank's own events",
                        task->operands[0]);
    ssc_written *written = SSC_NEW(task->arena, ssc_written, excerpt.ranks.count);
    SSC_TRY(write_file(task, &excerpt, written, error));
    const char *path = ssc_keep(task->arena, ssc_given(task, "output"));
    for (size_t i = 0; i < excerpt.ranks.count; i++)
        SSC_ADD(task->result->tables, timeline, .file = path,
                .rank = excerpt.ranks.at[i].rank->rank, .reason = excerpt.ranks.at[i].reason,
                .steps = written[i].step_count, .events = written[i].event_count);
    return SSC_OK;
}

static void put_receipt(ssc_output *out, const ssc_tables *tables)
{
    ssc_arena *arena = out->arena;
    const ssc_timeline_rows *table = &tables->timeline;
    if (table->count == 0) {
        ssc_put(out, "No timeline was written.\n");
        return;
    }
    ssc_numbers ranks = {0};
    int64_t step_count = 0, event_count = 0;
    SSC_EACH(row, *table) {
        *SSC_PUSH(arena, ranks) = row->rank;
        step_count = ssc_max(step_count, row->steps);
        event_count += row->events;
    }
    ssc_put_wrapped(out, SSC_PLAIN, 0,
                    ssc_format(arena, "Wrote %s: %s of %s, %s. Open it at ui.perfetto.dev.",
                               SSC_AT(*table, 0)->file, ssc_say_count(arena, step_count, "step"),
                               ssc_say_list(arena, "rank", &ranks),
                               ssc_say_count(arena, event_count, "event")));
}

static const ssc_option options[] = {
    {"output", "FILE", "the trace to write, as .json or .json.gz", SSC_REQUIRED},
    {"ranks", "LIST", "as in 0,4-7, or all; by default up to 16, culprits first", SSC_REPEATABLE},
    {"steps", "LIST", "aligned steps, as in 2-3, or all; by default as many as keep the file small",
     SSC_REPEATABLE},
    {0},
};

const ssc_command ssc_timeline_command = {
    .name = "timeline",
    .operands = "PATH...",
    .purpose = "all ranks in one Perfetto trace, with clocks aligned",
    .examples = "stepscope timeline traces/ -o merged.json.gz\n"
                "stepscope timeline traces/ -o merged.json.gz --ranks 0,2-3 --steps 1-2\n"
                "stepscope timeline traces/ -o merged.json --ranks all --steps all\n",
    .options = options,
    .reads_profiles = true,
    .writes = {{"output", &ssc_timeline_file}},
    .contents = {.shown = {"timeline"}, .put_text = put_receipt},
    .run = run,
};
