/* Files that a run holds in memory, because they came in an archive or from standard input. They
 * have paths, as if the archive were a folder, and so every reader takes them as it takes any file.
 *
 * An archive is passed through once. Its members stay compressed, or are compressed anew, so they
 * can then be read in any order, by any thread, and more than once. */
#ifndef SSC_IO_HELD_HELD_H
#define SSC_IO_HELD_HELD_H

#include "base/names.h"

typedef struct {
    const char *path;
    bool is_folder;
    ssc_text bytes;                 /* in gzip or zstd */
    SSC_VEC(const char *) children; /* their paths */
} ssc_held_file;

typedef struct ssc_held_files ssc_held_files;

/* They are found from every arena of the same root, until this one is freed. */
ssc_held_files *ssc_held_files_new(ssc_arena *arena);
/* Adds an empty file at `top`/`name`, with the folders from `top` on; without a name, at `top`. It
 * replaces an earlier one. NULL if a folder is in its place, or a file in a folder's. */
ssc_held_file *ssc_hold(ssc_held_files *all, const char *top, const char *name);
/* NULL if the path is none of theirs. */
const ssc_held_file *ssc_find_held(ssc_arena *arena, const char *path);

#endif
