#include "io/folder.h"

#include "base/stats.h"
#include "io/held/held.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

static void close_folder(void *folder)
{
    closedir(folder);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Much of it is named after a profile, and would be taken for a broken one. */
static bool is_clutter(const char *name)
{
    static const char *const patterns[] = {
        ".*", "*:Zone.Identifier", "~$*", "*~", "*.md5", "*.sha1", "*.sha256", "*.sha512", "*.crc"};
    for (size_t i = 0; i < SSC_COUNT(patterns); i++)
        if (ssc_glob(patterns[i], name))
            return true;
    return false;
}

/* Without a pattern, takes all but clutter. */
static void take_entry(ssc_arena *arena, const char *path, const char *name, const char *pattern,
                       ssc_path_list *entries)
{
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    if (pattern ? ssc_glob(pattern, name) : !is_clutter(name))
        *SSC_PUSH(arena, *entries) = ssc_format(arena, "%s%s%s", path, slash, name);
}

static ssc_status list_matching(ssc_arena *arena, const char *path, const char *pattern,
                                ssc_path_list *entries, ssc_error *error)
{
    const ssc_held_file *held = ssc_find_held(arena, path);
    ssc_arena *scratch = ssc_arena_child(arena);
    DIR *folder = held ? NULL : opendir(path);
    if (!held && !folder) {
        ssc_check_descriptors(arena, errno);
        return ssc_fail_errno(error, path);
    }
    if (folder)
        ssc_arena_defer(scratch, close_folder, folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        take_entry(arena, path, entry->d_name, pattern, entries);
    for (size_t i = 0; held && i < held->children.count; i++)
        take_entry(arena, path, ssc_base_name(held->children.at[i]), pattern, entries);
    ssc_arena_free(scratch);
    SSC_SORT(*entries, compare_paths);
    return SSC_OK;
}

ssc_status ssc_list_folder(ssc_arena *arena, const char *path, ssc_path_list *entries,
                           ssc_error *error)
{
    return list_matching(arena, path, NULL, entries, error);
}

ssc_path_list ssc_files_beside(ssc_arena *arena, const char *path, const char *pattern)
{
    ssc_path_list entries = {0}, files = {0};
    list_matching(arena, ssc_folder_holding(arena, path), pattern, &entries, NULL);
    SSC_EACH(entry, entries)
        if (ssc_is_file(arena, *entry))
            *SSC_PUSH(arena, files) = *entry;
    return files;
}

const char *ssc_folder_holding(ssc_arena *arena, const char *path)
{
    int size = (int)(ssc_base_name(path) - path);
    return size ? ssc_format(arena, "%.*s", size > 1 ? size - 1 : size, path) : ".";
}

ssc_status ssc_make_folders(ssc_arena *arena, const char *path, ssc_error *error)
{
    for (size_t length = 1; length <= strlen(path); length++)
        if (path[length] == '/' || path[length] == '\0')
            mkdir(ssc_format(arena, "%.*s", (int)length, path), 0777);
    int fault = errno == EEXIST ? ENOTDIR : errno;
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        return SSC_OK;
    char cause[128] = "unknown cause";
    strerror_r(fault, cause, sizeof cause);
    return ssc_fail(error, SSC_EOUTPUT, "%s: cannot be made a folder: %s", path, cause);
}

bool ssc_is_regular_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool ssc_is_file(ssc_arena *arena, const char *path)
{
    const ssc_held_file *held = ssc_find_held(arena, path);
    return held ? !held->is_folder : ssc_is_regular_file(path);
}

bool ssc_is_same_folder(ssc_arena *arena, const char *a, const char *b)
{
    const ssc_held_file *held = ssc_find_held(arena, a);
    struct stat x, y;
    return held ? held == ssc_find_held(arena, b)
                : stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
                      x.st_ino == y.st_ino;
}
