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

/* Contents decide the format. A name only decides whether an unreadable file deserves a word. */
bool ssc_is_meant_as_profile(const ssc_reading *reading)
{
    static const char *const patterns[] = {"*trace*.json*", "*rank*.json*", "*timeline*.json*",
                                           "*.json.gz",     "*.json.zst",   "*.xplane.pb*",
                                           "*.sqlite"};
    for (size_t i = 0; i < SSC_COUNT(patterns); i++)
        if (ssc_glob(patterns[i], ssc_base_name(reading->path)))
            return true;
    return reading->is_named;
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
static const char *say_what_it_is(ssc_arena *arena, ssc_str head)
{
    enum { TAR_MAGIC_AT = 257 };
    bool is_tar = head.size > TAR_MAGIC_AT &&
                  ssc_str_starts(ssc_str_from(head, head.at + TAR_MAGIC_AT), "ustar");
    if (is_tar || ssc_str_starts(head, "PK\3\4") || ssc_str_starts(head, "7z\xBC\xAF"))
        return "this is an archive; unpack it, and give the folder";
    if (ssc_str_starts(head, "BZh") || ssc_str_starts(head, "\3757zXZ"))
        return "bzip2 and xz are not read; decompress it, or use gzip or zstd";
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
    if (!is_empty_json && !is_unread_text && !ssc_is_meant_as_profile(reading)) {
        reading->passed_over = true;
        return SSC_OK;
    }
    return ssc_fail(error, SSC_EINPUT, "%s: byte %zu: %s", reading->path, damage ? head.size : 0,
                    damage ? damage : say_what_it_is(reading->scratch, head));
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
