#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for realpath
#include "digest/origin.h"

#include "io/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

/* To take a shared file system for a node's own costs time; the opposite would lose files. */
bool ssc_is_shared(const char *path)
{
    static const uint32_t magic_numbers[] = {
        0x00006969, /* NFS */
        0x0BD00BD0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00C36400, /* CephFS */
        0x18031977, /* Weka */
        0xAAD7AAEA, /* PanFS */
        0xFF534D42, /* CIFS */
        0xFE534D42, /* SMB 2 */
        0x65735546, /* FUSE: object stores, JuiceFS, GlusterFS, DAOS */
    };
    struct statfs system;
    if (statfs(path, &system) != 0)
        return false;
    for (size_t i = 0; i < SSC_COUNT(magic_numbers); i++)
        if ((uint32_t)system.f_type == magic_numbers[i])
            return true;
    return false;
}

static const char *host_name(ssc_arena *arena)
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return ssc_keep(arena, name);
}

/* How much of the path is on the disk: all of it, or up to the archive that holds the rest. `facts`
 * describes that part. Returns 0 if there is none. */
static size_t find_on_disk(const char *path, struct stat *facts)
{
    char part[PATH_MAX];
    if (snprintf(part, sizeof part, "%s", path) >= (int)sizeof part)
        return 0;
    while (stat(part, facts) != 0) {
        if (errno != ENOTDIR || !strrchr(part, '/'))
            return 0;
        *strrchr(part, '/') = '\0';
    }
    return strlen(part);
}

const char *ssc_absolute_path(ssc_arena *arena, const char *path)
{
    char folder[PATH_MAX];
    struct stat facts;
    size_t size = find_on_disk(path, &facts);
    if (!size || !S_ISREG(facts.st_mode))
        return ssc_format(arena, "%s", realpath(path, folder) ? folder : path);
    const char *file = ssc_format(arena, "%.*s", (int)size, path);
    if (!realpath(ssc_folder_holding(arena, file), folder))
        return ssc_format(arena, "%s", path);
    return ssc_format(arena, "%s/%s%s", folder[1] ? folder : "", ssc_base_name(file), path + size);
}

/* A member of an archive has the archive's. */
static ssc_stamp stamp_of(const char *path)
{
    struct stat facts;
    if (!find_on_disk(path, &facts))
        return (ssc_stamp){path, SSC_UNKNOWN, SSC_UNKNOWN};
    int64_t whole_ns = ssc_multiply_capped(facts.st_mtim.tv_sec, SSC_SECOND);
    return (ssc_stamp){path, facts.st_size, ssc_add_capped(whole_ns, facts.st_mtim.tv_nsec)};
}

static int64_t folder_modified_ns(ssc_arena *arena, const ssc_origin *origin)
{
    return stamp_of(ssc_folder_holding(arena, origin->file.path)).modified_ns;
}

ssc_origin ssc_origin_of(ssc_arena *arena, const char *path, bool is_named)
{
    return (ssc_origin){.given_path = path,
                        .is_named = is_named,
                        .host = ssc_is_shared(path) ? NULL : host_name(arena),
                        .file = stamp_of(ssc_absolute_path(arena, path)),
                        .folder_modified_ns = SSC_UNKNOWN};
}

void ssc_origin_add_companion(ssc_arena *arena, ssc_origin *origin, const char *path)
{
    ssc_stamp stamp = stamp_of(ssc_absolute_path(arena, path));
    *SSC_PUSH(arena, origin->companions) = stamp;
    origin->folder_modified_ns = folder_modified_ns(arena, origin);
}

int64_t ssc_key_with(int64_t key, const char *text)
{
    return (int64_t)(XXH3_64bits_withSeed(text, text ? strlen(text) : 0, (uint64_t)key) >> 1);
}

int64_t ssc_origin_key(const ssc_origin *origin)
{
    return ssc_key_with(ssc_key_with(0, origin->host), origin->file.path);
}

static bool is_unchanged(const ssc_stamp *then)
{
    ssc_stamp now = stamp_of(then->path);
    return now.size_bytes == then->size_bytes && now.modified_ns == then->modified_ns;
}

bool ssc_is_elsewhere(ssc_arena *scratch, const ssc_origin *origin)
{
    return origin->host && strcmp(origin->host, host_name(scratch)) != 0;
}

ssc_freshness ssc_origin_freshness(const ssc_origin *origin)
{
    struct stat facts;
    if (!find_on_disk(origin->file.path, &facts) || !S_ISREG(facts.st_mode))
        return SSC_OUT_OF_REACH;
    bool is_same = is_unchanged(&origin->file);
    SSC_EACH(companion, origin->companions)
        is_same &= is_unchanged(companion);
    return is_same ? SSC_UNCHANGED : SSC_CHANGED;
}

bool ssc_origin_may_have_grown(ssc_arena *scratch, const ssc_origin *origin)
{
    return origin->companions.count &&
           origin->folder_modified_ns != folder_modified_ns(scratch, origin);
}

ssc_status ssc_require_origin(ssc_arena *scratch, const ssc_origin *origin, const char *digest_path,
                              const char *need, ssc_error *error)
{
    ssc_freshness freshness = ssc_origin_freshness(origin);
    if (freshness == SSC_UNCHANGED && ssc_is_regular_file(origin->file.path))
        return SSC_OK;
    const char *fault = freshness == SSC_UNCHANGED      ? "is in an archive; give that instead"
                        : freshness == SSC_OUT_OF_REACH ? "is not here; give the profile itself"
                        : ssc_is_elsewhere(scratch, origin)
                            ? "is not here, or has changed; give the profile itself, or run "
                              "`stepscope ingest` again"
                            : "has changed; run `stepscope ingest` again";
    return ssc_fail(
        error, SSC_EINPUT,
        "%s: %s needs individual events, which a digest does not keep, and its source %s%s%s %s",
        digest_path, need, origin->host ? origin->host : "", origin->host ? ":" : "",
        origin->file.path, fault);
}
