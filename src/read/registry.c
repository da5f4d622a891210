#include "io/held/archive.h"
#include "io/json/json.h"
#include "read/reader.h"

extern const ssc_reader ssc_ascend_reader, ssc_flight_reader, ssc_jax_trace_reader,
    ssc_kineto_reader, ssc_metrics_text_reader, ssc_metrics_xrt_reader, ssc_minddata_reader,
    ssc_nsight_report_reader, ssc_optimeline_reader, ssc_own_output_reader, ssc_rocprof_reader,
    ssc_sagemaker_system_reader, ssc_sagemaker_timeline_reader, ssc_snapshot_reader,
    ssc_sqlite_reader, ssc_xplane_reader;

/* The search ends at a reader that is certain, so those whose files come by the thousand lead.
 */
static const ssc_reader *const readers[] = {
    &ssc_sagemaker_system_reader,   &ssc_flight_reader,     &ssc_ascend_reader,
    &ssc_jax_trace_reader,          &ssc_kineto_reader,     &ssc_metrics_text_reader,
    &ssc_metrics_xrt_reader,        &ssc_minddata_reader,   &ssc_nsight_report_reader,
    &ssc_optimeline_reader,         &ssc_own_output_reader, &ssc_rocprof_reader,
    &ssc_sagemaker_timeline_reader, &ssc_sqlite_reader,     &ssc_xplane_reader,
    &ssc_snapshot_reader,
};

static const ssc_reader *likeliest_reader(const char *path, ssc_str head)
{
    const ssc_reader *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < SSC_COUNT(readers) && best_score < 100; i++) {
        int score = readers[i]->sniff(path, head);
        if (score > best_score) {
            best = readers[i];
            best_score = score;
        }
    }
    return best;
}

bool ssc_has_reader(const char *path, ssc_str head)
{
    return likeliest_reader(path, head) != NULL;
}

void ssc_reading_add_companion(ssc_reading *reading, const char *path)
{
    if (!path)
        return;
    const char *kept = ssc_format(reading->arena, "%s", path);
    *SSC_PUSH(reading->arena, reading->companions) = kept;
}

void ssc_reading_finish(ssc_reading *reading, ssc_capture *capture)
{
    ssc_digest *digest = ssc_digest_capture(reading->arena, capture, reading->options);
    if (digest)
        *SSC_PUSH(reading->arena, reading->digests) = digest;
    ssc_arena_free(capture->arena);
}

static bool is_perfetto(const char *path)
{
    return ssc_glob("*.pftrace*", ssc_base_name(path)) ||
           ssc_glob("*.perfetto*trace*", ssc_base_name(path));
}

/* Contents decide the format. A name only decides whether an unreadable file deserves a word. */
bool ssc_is_meant_as_profile(const ssc_reading *reading)
{
    static const char *const patterns[] = {"*trace*.json*", "*rank*.json*", "*timeline*.json*",
                                           "*.json.gz",     "*.json.zst",   "*.xplane.pb*",
                                           "*.sqlite"};
    for (size_t i = 0; i < SSC_COUNT(patterns); i++)
        if (ssc_glob(patterns[i], ssc_base_name(reading->path)))
            return true;
    return reading->is_named || is_perfetto(reading->path);
}

static size_t count_opening_brackets(ssc_str text)
{
    size_t count = 0;
    for (text = ssc_str_trim(text); ssc_str_starts(text, "["); count++)
        text = ssc_str_trim(ssc_str_skip(text, 1));
    return count;
}

/* The head may end inside a character. */
static bool is_text(ssc_str head)
{
    return ssc_text_bytes(head) + 3 >= head.size;
}

/* What users give in place of a profile. */
static const char *say_what_it_is(ssc_arena *arena, const char *path, ssc_str head)
{
    if (ssc_is_archive(head) && ssc_find_held(arena, path))
        return "an archive is not read from within another; unpack the outer one";
    if (ssc_is_archive(head))
        return ssc_is_regular_file(path)
                   ? "xz and bzip2 are not read again for a digest; give the file itself"
                   : "an archive, xz or bzip2 is not read from a named pipe; give - for standard "
                     "input";
    if (ssc_str_starts(head, "7z\xBC\xAF") || ssc_str_starts(head, "Rar!"))
        return "7z and RAR are not read; unpack it, and give the folder";
    if (head.size && is_perfetto(path))
        return "this is a trace in Perfetto's own format, which is not read; give the file that it "
               "was made from, such as PyTorch's JSON, an XPlane or rocprofv3's database";
    if (ssc_str_starts(head, "version https://git-lfs."))
        return "this is only a pointer of Git LFS; fetch the file with git lfs pull";
    if (count_opening_brackets(head) > SSC_JSON_DEEPEST)
        return ssc_format(arena, "brackets nest deeper than the limit of %d", SSC_JSON_DEEPEST);
    if (!is_text(head))
        return SSC_NO_KNOWN_FORMAT ". If it is text, " SSC_CONVERT_TO_UTF8;
    return head.size ? SSC_NO_KNOWN_FORMAT : "the file is empty";
}

static ssc_status refuse(ssc_reading *reading, ssc_str head, const char *damage, ssc_error *error)
{
    bool is_empty_json = head.size == 0 && ssc_glob("*.json", reading->path);
    /* It could be a worker's log. Windows puts a desktop.ini of that kind in any folder. */
    bool is_unread_text = damage == ssc_other_encoding && !ssc_glob("*.ini", reading->path);
    /* Not a checkpoint, which is a zip too. */
    bool is_nested = ssc_find_held(reading->scratch, reading->path) && ssc_is_archive(head) &&
                     (!ssc_str_starts(head, "PK") || ssc_glob("*.zip", reading->path));
    if (!is_empty_json && !is_unread_text && !is_nested && !ssc_is_meant_as_profile(reading)) {
        reading->passed_over = true;
        return SSC_OK;
    }
    return ssc_fail(error, SSC_EINPUT, "%s: byte %zu: %s", reading->path, damage ? head.size : 0,
                    damage ? damage : say_what_it_is(reading->scratch, reading->path, head));
}

ssc_status ssc_read_file(ssc_reading *reading, ssc_error *error)
{
    ssc_str head = ssc_source_head(reading->source);
    const ssc_reader *reader = likeliest_reader(reading->path, head);
    const char *head_damage = ssc_source_damage(reading->source);
    if (!reader)
        return refuse(reading, head, head_damage, error);
    SSC_TRY(reader->read(reading, error));
    /* The reader of logs tries any text. If that was none, it is as if no reader had claimed it. */
    if (reading->passed_over && reader == &ssc_metrics_text_reader)
        return refuse(reading, head, head_damage, error);
    if (reading->passed_over && (reading->is_named || !is_text(head)))
        return refuse(reading, head, ssc_source_damage(reading->source), error);
    if (!reading->passed_over && reading->digests.count == 0 && !ssc_facts_format(&reading->facts))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte 0: nothing to analyse: no event has a usable time",
                        reading->path);
    return SSC_OK;
}
