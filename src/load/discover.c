/* Turns paths into a list of files. An archive is taken into memory, and is then a folder. */
#include "base/stats.h"
#include "io/folder.h"
#include "io/held/archive.h"
#include "load/load.h"
#include "read/reader.h"

#include <sys/stat.h>

enum { DEEPEST_FOLDER = 100 };

typedef struct {
    ssc_job *job;
    ssc_files *files;
    ssc_names seen; /* by device and inode, so that links can neither repeat a file nor loop */
    ssc_held_files *held; /* NULL until it is needed */
} search;

static int compare_paths(const void *a, const void *b)
{
    return ssc_natural_compare(*(const char *const *)a, *(const char *const *)b);
}

/* ---- Archives ---- */

static bool may_go_on(void *context, size_t size_bytes)
{
    (void)size_bytes;
    const atomic_bool *is_interrupted = ((const ssc_job *)context)->settings->is_interrupted;
    return !is_interrupted || !*is_interrupted;
}

static bool is_wanted(const char *path, ssc_str head)
{
    return ssc_is_stored(path, head) || ssc_has_reader(path, head);
}

static ssc_status hold(search *found, const char *path, ssc_source *source, ssc_error *error)
{
    static const char links[] = "links in an archive are not followed; make it with tar -h";
    ssc_job *job = found->job;
    found->held = found->held ? found->held : ssc_held_files_new(job->arena);
    ssc_extracted got =
        ssc_hold_archive(job->arena, (ssc_archive){found->held, path, source, is_wanted});
    if (!may_go_on(job, 0))
        return ssc_fail(error, SSC_EINTERRUPTED, "interrupted");
    if (!ssc_find_held(job->arena, path))
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: %s", path,
                        got.fault        ? got.fault
                        : got.link_count ? links
                                         : "it is empty");
    if (got.fault)
        ssc_warn_about(&job->notes, ssc_keep(job->arena, path), "archive_damaged",
                       "read only in part, so files may be cut or missing: %s", got.fault);
    ssc_note(&job->notes, "archive_has_links", got.link_count, "%s", links);
    return SSC_OK;
}

static bool matches_any(const char *name, const char *const *patterns)
{
    while (*patterns && !ssc_glob(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

static bool is_named_archive(const char *path)
{
    static const char *const patterns[] = {"*.tar",  "*.tar.*", "*.tgz", "*.txz",
                                           "*.tbz2", "*.zip",   NULL};
    return matches_any(ssc_base_name(path), patterns);
}

static bool is_named_stream(const char *path)
{
    return !is_named_archive(path) && (ssc_glob("*.xz", path) || ssc_glob("*.bz2", path));
}

/* A folder may also have a dataset's or a checkpoint's archives, which are far too large to look
 * into. So there the name decides. */
static bool may_be_archive(const search *found, const char *path)
{
    static const char *const profiles[] = {"*trace*", "*prof*",   "*rank*", "*node*",
                                           "*host*",  "*worker*", NULL};
    if (!is_named_archive(path))
        return is_named_stream(path);
    if (matches_any(ssc_base_name(path), profiles))
        return true;
    ssc_note(&found->job->notes, "archive_skipped", 1,
             "archives in a folder that are not named like profiles were not opened (first: %s); "
             "name one on the command line to read it",
             ssc_keep(found->job->arena, path));
    return false;
}

static ssc_status hold_if_archive(search *found, const char *path, ssc_error *error)
{
    ssc_arena *scratch = ssc_arena_child(found->job->arena);
    ssc_source *source;
    ssc_status status = SSC_OK;
    /* If it does not open, its reading tries again and tells why. */
    if (ssc_source_open(scratch, path, &(ssc_meter){may_go_on, found->job}, &source, NULL) ==
            SSC_OK &&
        (ssc_is_archive(ssc_source_head(source)) || is_named_archive(path)))
        status = hold(found, path, source, error);
    ssc_arena_free(scratch);
    return status;
}

/* ---- The walk ---- */

static ssc_status visit(search *found, const char *path, int depth, ssc_error *error);

static ssc_status visit_folder(search *found, const char *path, int depth, ssc_error *error)
{
    ssc_job *job = found->job;
    if (depth > DEEPEST_FOLDER)
        return ssc_fail(error, SSC_EINPUT, "folders nest deeper than the limit of %d",
                        DEEPEST_FOLDER);
    ssc_path_list entries = {0};
    SSC_TRY(ssc_list_folder(job->arena, path, &entries, error));
    SSC_SORT(entries, compare_paths);
    SSC_EACH(entry, entries) {
        ssc_error fault;
        if (visit(found, *entry, depth + 1, &fault) != SSC_OK)
            ssc_warn_about(&job->notes, ssc_keep(job->arena, *entry), "file_unusable", "%s",
                           fault.message);
    }
    return SSC_OK;
}

static void add_file(const search *found, ssc_file file)
{
    ssc_job *job = found->job;
    file.path = ssc_format(job->arena, "%s", file.path);
    if (!file.is_named && ssc_glob("*.json*.tmp", file.path))
        ssc_warn_about(&job->notes, ssc_keep(job->arena, file.path), "unfinished_file",
                       "the profiler never finished this file, and it was not read; name it on the "
                       "command line to read what it holds");
    else if (file.is_named || !file.is_pipe)
        *SSC_PUSH(job->arena, *found->files) = file;
}

static bool is_new(search *found, int64_t device, int64_t inode)
{
    size_t seen_count = found->seen.entries.count;
    return SSC_INTERN_TUPLE(&found->seen, device, inode) == seen_count;
}

static ssc_status fail_to_find(const char *path, ssc_error *error)
{
    size_t scheme_size = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789");
    if (scheme_size && ssc_str_starts(ssc_str_of(path + scheme_size), "://"))
        return ssc_fail(error, SSC_EINPUT,
                        "%s: this is a URL, and only files are read; download it, or pipe it to "
                        "`stepscope -`",
                        path);
    return ssc_fail_errno(error, path);
}

static ssc_status visit(search *found, const char *path, int depth, ssc_error *error)
{
    bool is_named = depth == 0;
    ssc_arena *arena = found->job->arena;
    struct stat facts = {0};
    if (!ssc_find_held(arena, path)) {
        if (stat(path, &facts) != 0)
            return fail_to_find(path, error);
        if (!is_new(found, (int64_t)facts.st_dev, (int64_t)facts.st_ino))
            return SSC_OK;
        if (S_ISREG(facts.st_mode) && (is_named || may_be_archive(found, path)))
            SSC_TRY(hold_if_archive(found, path, error));
    }
    const ssc_held_file *held = ssc_find_held(arena, path);
    if (held && !is_new(found, SSC_UNKNOWN, (intptr_t)held))
        return SSC_OK;
    if (held && !held->is_folder && !facts.st_mode && is_named_stream(path))
        SSC_TRY(hold_if_archive(found, path, error));
    if (held ? held->is_folder : S_ISDIR(facts.st_mode))
        return visit_folder(found, path, depth, error);
    add_file(found, (ssc_file){path, held ? held->bytes.count : (uint64_t)facts.st_size, is_named,
                               .is_pipe = !held && !S_ISREG(facts.st_mode)});
    return SSC_OK;
}

static ssc_status visit_operand(search *found, const char *path, ssc_error *error)
{
    if (strcmp(path, "-") != 0)
        return visit(found, path, 0, error);
    ssc_arena *scratch = ssc_arena_child(found->job->arena);
    if (ssc_find_held(scratch, SSC_STANDARD_INPUT))
        return ssc_fail(error, SSC_EUSAGE, "standard input can be given only once");
    SSC_TRY(hold(found, SSC_STANDARD_INPUT,
                 ssc_source_of_standard_input(scratch, &(ssc_meter){may_go_on, found->job}),
                 error));
    ssc_arena_free(scratch);
    return visit(found, SSC_STANDARD_INPUT, 0, error);
}

static int compare_files(const void *a, const void *b)
{
    return ssc_natural_compare(((const ssc_file *)a)->path, ((const ssc_file *)b)->path);
}

ssc_status ssc_discover(ssc_job *job, const char *const *paths, size_t path_count, ssc_files *files,
                        ssc_error *error)
{
    search found = {job, files, .seen.arena = job->arena};
    for (size_t i = 0; i < path_count; i++)
        SSC_TRY(visit_operand(&found, paths[i], error));
    SSC_SORT(*files, compare_files);
    if (files->count == 0 && job->notes.entries.count)
        return ssc_fail(error, SSC_EINPUT, "%s: %s",
                        job->notes.entries.at[0].source ? job->notes.entries.at[0].source
                                                        : paths[0],
                        job->notes.entries.at[0].message);
    return SSC_OK;
}
