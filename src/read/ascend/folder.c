#include "read/ascend/ascend.h"

#include "base/number.h"
#include "io/folder.h"

#include <stdio.h>

#define OUTPUT "ASCEND_PROFILER_OUTPUT"

static bool is_named(const char *path, const char *pattern)
{
    static const char *const endings[] = {"", SSC_COMPRESSED_ENDINGS};
    for (size_t i = 0; i < SSC_COUNT(endings); i++) {
        char whole[64];
        snprintf(whole, sizeof whole, "%s%s", pattern, endings[i]);
        if (ssc_glob(whole, ssc_base_name(path)))
            return true;
    }
    return false;
}

ssc_ascend_form ssc_ascend_form_named(const char *path)
{
    static const char *const patterns[SSC_ASCEND_NO_FORM] = {
        [SSC_ASCEND_DATABASE] = "ascend_*_profiler*.db",
        [SSC_ASCEND_TIMELINE] = "trace_view.json",
        [SSC_ASCEND_KERNEL_TABLE] = "kernel_details.csv",
        [SSC_ASCEND_STEP_TABLE] = "step_trace_time.csv",
        [SSC_ASCEND_STEP_DATABASE] = "analysis.db",
        [SSC_ASCEND_METADATA] = "profiler_metadata.json",
        [SSC_ASCEND_INFO] = "profiler_info*.json",
    };
    ssc_ascend_form form = 0;
    while (form < SSC_ASCEND_NO_FORM && !is_named(path, patterns[form]))
        form++;
    return form;
}

/* Empty if `path` is no folder. */
static ssc_path_list list(ssc_arena *arena, const char *path)
{
    ssc_path_list entries = {0};
    ssc_list_folder(arena, path, &entries, NULL);
    return entries;
}

/* Files of several ranks in one folder describe none of them. */
static void note_rank(ssc_ascend_folder *folder, const char *path, bool *is_mixed)
{
    ssc_str name = ssc_str_of(ssc_base_name(path));
    int64_t rank = ssc_take_digits(&name);
    *is_mixed |= rank != SSC_UNKNOWN && rank != ssc_known_or(folder->rank, rank);
    folder->rank = *is_mixed ? SSC_UNKNOWN : ssc_known_or(rank, folder->rank);
}

static ssc_ascend_folder survey(ssc_arena *arena, const char *rank_folder)
{
    ssc_ascend_folder folder = {.rank = SSC_UNKNOWN};
    const ssc_path_list levels[] = {list(arena, ssc_format(arena, "%s/" OUTPUT, rank_folder)),
                                    list(arena, rank_folder)};
    bool is_mixed = false;
    for (size_t i = 0; i < SSC_COUNT(levels); i++) {
        SSC_EACH(path, levels[i]) {
            ssc_ascend_form form = ssc_ascend_form_named(*path);
            if (form != SSC_ASCEND_NO_FORM && ssc_is_file(arena, *path)) {
                folder.files[form] = folder.files[form] ? folder.files[form] : *path;
                note_rank(&folder, *path, &is_mixed);
            } else if (is_named(*path, "communication.json") && ssc_is_file(arena, *path)) {
                folder.communication = *path;
            }
        }
    }
    if (is_mixed)
        folder.files[SSC_ASCEND_INFO] = folder.files[SSC_ASCEND_METADATA] = NULL;
    return folder;
}

ssc_ascend_folder ssc_ascend_folder_of(ssc_arena *arena, const char *path)
{
    const char *home = ssc_folder_holding(arena, path);
    if (ssc_glob(OUTPUT, ssc_base_name(home)))
        home = ssc_folder_holding(arena, home);
    else if (ssc_is_same_folder(arena, home, ssc_format(arena, "%s/../" OUTPUT, home)))
        home = ssc_format(arena, "%s/..", home);
    ssc_ascend_folder folder = survey(arena, home);
    const char *cluster_table =
        ssc_format(arena, "%s/../cluster_analysis_output/cluster_step_trace_time.csv", home);
    folder.cluster_table = ssc_is_file(arena, cluster_table) ? cluster_table : NULL;
    return folder;
}

ssc_ascend_form ssc_ascend_best_form(const ssc_ascend_folder *folder)
{
    ssc_ascend_form form = 0;
    while (form < SSC_ASCEND_NO_FORM && !folder->files[form])
        form++;
    return form;
}

bool ssc_ascend_is_raw_data(ssc_arena *arena, const char *path)
{
    const char *raw = strstr(path, "/PROF_");
    if (!raw)
        return false;
    ssc_ascend_folder folder = survey(arena, ssc_format(arena, "%.*s", (int)(raw - path), path));
    return ssc_ascend_best_form(&folder) < SSC_ASCEND_METADATA;
}

static void find_ranks(ssc_arena *arena, const char *path, int depth, ssc_numbers *ranks)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_path_list entries = list(scratch, path);
    SSC_EACH(entry, entries) {
        ssc_ascend_folder folder = survey(scratch, *entry);
        if (folder.rank != SSC_UNKNOWN && ssc_ascend_best_form(&folder) < SSC_ASCEND_METADATA)
            *SSC_PUSH(arena, *ranks) = folder.rank;
        else if (depth > 1)
            find_ranks(arena, *entry, depth - 1, ranks);
    }
    ssc_arena_free(scratch);
}

ssc_numbers ssc_ascend_ranks_near(ssc_arena *arena, const char *path)
{
    enum { DEPTH = 2 }; /* ranks may be gathered by host */
    const char *home = ssc_folder_holding(arena, path), *above = ssc_format(arena, "%s/..", home);
    bool is_in_place =
        ssc_is_same_folder(arena, home, ssc_format(arena, "%s/cluster_analysis_output", above));
    ssc_numbers ranks = {0};
    find_ranks(arena, is_in_place ? above : home, DEPTH, &ranks);
    return ranks;
}

ssc_source *ssc_ascend_open(ssc_arena *arena, const char *path)
{
    ssc_source *source;
    return path && ssc_source_open(arena, path, NULL, &source, NULL) == SSC_OK ? source : NULL;
}
