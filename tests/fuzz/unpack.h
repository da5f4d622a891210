#ifndef FUZZ_UNPACK_H
#define FUZZ_UNPACK_H

#include "bundle.h"

/* What command lines call the folder of a bundle's files. */
#define BUNDLE_FOLDER "bundle"

/* Writes the files in a new folder under TMPDIR and works from there, until `arena` is freed.
 * Returns the path of the first file.
 *
 * Mutated bytes seldom get past a format's own checks, so some files are made from a recipe:
 * NAME.sql is a script that makes the database NAME, NAME.contents is sealed to make the digest or
 * manifest NAME, and NAME.envelope is such a file but for its checksum. */
const char *unpack(ssc_arena *arena, const bundle *files);

/* Ends the process if the file cannot be read. */
ssc_str read_whole(ssc_arena *arena, const char *path);

#endif
