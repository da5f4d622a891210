#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): for nftw
#include "unpack.h"

#include "digest/envelope.h"

#include <fcntl.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_SQL_STEPS = 20000, LONGEST_SQL_VALUE_BYTES = 1 << 16 };

typedef struct {
    char *path;
    int previous; /* the working folder */
} workplace;

static void need(bool is_done, const char *path)
{
    if (is_done)
        return;
    perror(path);
    exit(EXIT_FAILURE);
}

ssc_str read_whole(ssc_arena *arena, const char *path)
{
    struct stat facts = {0};
    int descriptor = open(path, O_RDONLY);
    need(descriptor >= 0 && fstat(descriptor, &facts) == 0, path);
    char *bytes = SSC_NEW(arena, char, (size_t)facts.st_size + 1);
    need(read(descriptor, bytes, (size_t)facts.st_size) == facts.st_size, path);
    close(descriptor);
    return (ssc_str){bytes, (size_t)facts.st_size};
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void leave(void *resource)
{
    workplace *place = resource;
    need(fchdir(place->previous) == 0, ".");
    close(place->previous);
    need(nftw(place->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0, place->path);
}

static void enter_new_folder(ssc_arena *arena)
{
    const char *parent = getenv("TMPDIR");
    workplace *place = SSC_NEW(arena, workplace, 1);
    place->path = ssc_format(arena, "%s/stepscope-fuzz-XXXXXX", parent ? parent : "/tmp");
    place->previous = open(".", O_RDONLY);
    need(place->previous >= 0 && mkdtemp(place->path) && chdir(place->path) == 0, place->path);
    ssc_arena_defer(arena, leave, place);
}

static void make_folders_of(char *path)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void write_file(const char *path, ssc_str content)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (descriptor < 0)
        return; /* a mutated name may be that of a folder */
    need(write(descriptor, content.at, content.size) == (ssize_t)content.size, path);
    close(descriptor);
}

static int give_up(void *context)
{
    (void)context;
    return 1;
}

/* A mutated script may touch its own database, and no other file. */
static int authorise(void *context, int action, const char *a, const char *b, const char *c,
                     const char *d)
{
    (void)context, (void)a, (void)b, (void)c, (void)d;
    return action == SQLITE_ATTACH || action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

/* A statement is a line, so that a spoilt one costs no other. */
static void write_database(ssc_arena *arena, const char *path, ssc_str script)
{
    sqlite3 *database;
    if (sqlite3_open(path, &database) == SQLITE_OK) {
        sqlite3_exec(database, "PRAGMA page_size = 512; PRAGMA journal_mode = OFF; BEGIN", NULL,
                     NULL, NULL);
        sqlite3_set_authorizer(database, authorise, NULL);
        sqlite3_progress_handler(database, MOST_SQL_STEPS, give_up, NULL);
        sqlite3_limit(database, SQLITE_LIMIT_LENGTH, LONGEST_SQL_VALUE_BYTES);
        while (script.size)
            sqlite3_exec(database, ssc_copy_text(arena, take_line(&script)), NULL, NULL, NULL);
        sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    }
    sqlite3_close(database);
}

static ssc_str with_checksum(ssc_arena *arena, ssc_str file)
{
    enum { CHECKSUM_AT = 24 };
    if (file.size < SSC_STORED_HEADER_BYTES)
        return file;
    char *bytes = memcpy(SSC_NEW(arena, char, file.size), file.at, file.size);
    ssc_str packed = ssc_str_skip(file, SSC_STORED_HEADER_BYTES);
    uint64_t sum = XXH3_64bits_withSeed(packed.at, packed.size, XXH3_64bits(bytes, CHECKSUM_AT));
    for (size_t i = 0; i < sizeof sum; i++)
        bytes[CHECKSUM_AT + i] = (char)(sum >> 8 * i);
    return (ssc_str){bytes, file.size};
}

static const char *write_member(ssc_arena *arena, const member *file)
{
    char *path = ssc_format(arena, BUNDLE_FOLDER "/%.*s", (int)file->name.size, file->name.at);
    make_folders_of(path);
    if (ssc_str_ends(file->name, ".sql")) {
        *strrchr(path, '.') = '\0';
        write_database(arena, path, file->content);
    } else if (ssc_str_find(file->name, ".contents")) {
        *strrchr(path, '.') = '\0';
        uint32_t version = ssc_str_ends(file->name, ".contents") ? SSC_STORE_VERSION : 1;
        bool is_manifest = ssc_glob("*.manifest", path);
        write_file(path, ssc_seal(arena, (ssc_unsealed){version,
                                                        is_manifest ? SSC_STORED_MANIFEST
                                                                    : SSC_STORED_DIGEST,
                                                        file->content}));
    } else if (ssc_str_ends(file->name, ".envelope")) {
        *strrchr(path, '.') = '\0';
        write_file(path, with_checksum(arena, file->content));
    } else {
        write_file(path, file->content);
    }
    return path;
}

const char *unpack(ssc_arena *arena, const bundle *files)
{
    enter_new_folder(arena);
    const char *first = NULL;
    SSC_EACH(file, files->members) {
        const char *path = write_member(arena, file);
        first = first ? first : path;
    }
    return first;
}
