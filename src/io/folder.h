/* What lies in a folder. Lists hold paths, in the order of their bytes. */
#ifndef SSC_IO_FOLDER_H
#define SSC_IO_FOLDER_H

#include "base/text.h"

typedef SSC_VEC(const char *) ssc_path_list;

/* Appends all but the clutter: hidden entries, such as the ._ twins that macOS adds, editors'
 * backups and locks, checksums and Windows's marks on downloads. Appends nothing if it fails. */
ssc_status ssc_list_folder(ssc_arena *arena, const char *path, ssc_path_list *entries,
                           ssc_error *error);

/* The regular files in the folder of `path` whose names match the wildcards. */
ssc_path_list ssc_files_beside(ssc_arena *arena, const char *path, const char *pattern);

/* "." for a bare name. */
const char *ssc_folder_holding(ssc_arena *arena, const char *path);

/* Makes it, and those above it, unless they are there. */
SSC_CHECKED ssc_status ssc_make_folders(ssc_arena *arena, const char *path, ssc_error *error);

bool ssc_is_same_folder(ssc_arena *arena, const char *a, const char *b);

/* On a disk. */
bool ssc_is_regular_file(const char *path);
/* That, or held in memory: one that can be opened again and again. */
bool ssc_is_file(ssc_arena *arena, const char *path);

#endif
