/* What a format must provide, and what it is given. A new format is one reader and one row in
 * registry.c. */
#ifndef SSC_READ_READER_H
#define SSC_READ_READER_H

#include "digest/facts.h"
#include "io/folder.h"
#include "io/source.h"
#include "trace/reduce.h"

/* The reading of one file. */
typedef struct {
    const char *path;
    ssc_source *source; /* at its first byte */
    ssc_arena *scratch; /* freed when the reader returns */
    ssc_notes *notes;
    /* A reader sets this and returns SSC_OK if the file turns out to be no profile, or if a better
     * file of the same recording lies beside it. `is_named` says that the user gave this very file,
     * in which case the other will not be read. */
    bool passed_over;
    bool is_named;

    ssc_arena *arena; /* holds the digests and the facts */
    const ssc_digest_options *options;
    ssc_digests digests;
    ssc_facts facts;
    ssc_path_list companions;
} ssc_reading;

typedef struct {
    /* How sure the first bytes, inflated, make this reader: 0 = not mine, 100 = certain. */
    int (*sniff)(const char *path, ssc_str head);
    /* Damage that leaves something usable is a warning in reading->notes. Otherwise it is an error
     * of the form "PATH: byte N: cause". */
    ssc_status (*read)(ssc_reading *reading, ssc_error *error);
} ssc_reader;

/* Starts a rank's capture. */
static inline ssc_capture *ssc_reading_begin(ssc_reading *reading, const char *format)
{
    return ssc_capture_new(reading->scratch, reading->notes, format);
}

/* Tells of another file that this one is read with, whose change makes a digest stale. NULL is
 * none. */
void ssc_reading_add_companion(ssc_reading *reading, const char *path);

/* Digests and frees a capture. A file of several ranks should finish each before the next. */
void ssc_reading_finish(ssc_reading *reading, ssc_capture *capture);

/* Whether the user named the file, or it is named like a profile. */
bool ssc_is_meant_as_profile(const ssc_reading *reading);

/* How the error ends if no reader knows the file. */
#define SSC_NO_KNOWN_FORMAT "not a profile in any known format"

bool ssc_has_reader(const char *path, ssc_str head);

/* Picks the reader and runs it. Unless the file is passed over, success gives a digest or facts. */
SSC_CHECKED ssc_status ssc_read_file(ssc_reading *reading, ssc_error *error);

/* A file may hold several devices, and each of them costs a pass over the host's events. */
enum { SSC_MOST_DEVICES_IN_FILE = 1024 };

SSC_CHECKED static inline ssc_status ssc_check_device_count(const ssc_reading *reading,
                                                            size_t count, ssc_error *error)
{
    if (count <= SSC_MOST_DEVICES_IN_FILE)
        return SSC_OK;
    return ssc_fail(error, SSC_EINPUT, "%s: byte 0: it has %zu devices; the limit is %d in a file",
                    reading->path, count, SSC_MOST_DEVICES_IN_FILE);
}

#endif
