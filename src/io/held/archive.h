/* Takes tar and zip archives, xz and bzip2, and plain streams into memory. */
#ifndef SSC_IO_HELD_ARCHIVE_H
#define SSC_IO_HELD_ARCHIVE_H

#include "io/held/held.h"
#include "io/source.h"

enum { SSC_MOST_MEMBERS = 1 << 18, SSC_LONGEST_MEMBER_NAME_BYTES = 1024 };

/* By the first bytes of a source. */
bool ssc_is_archive(ssc_str head);

typedef struct {
    ssc_held_files *held;
    const char *path;
    ssc_source *source;
    /* Whether a large member, with these first bytes, is worth its memory. Of the others only the
     * start is held. */
    bool (*is_wanted)(const char *path, ssc_str head);
} ssc_archive;

typedef struct {
    const char *fault;  /* the first, as a clause; or NULL. All that could be read is held. */
    int64_t link_count; /* which were left out */
} ssc_extracted;

/* Holds each member under `path`, or else the one stream at it. */
ssc_extracted ssc_hold_archive(ssc_arena *arena, ssc_archive archive);

#endif
