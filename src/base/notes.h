/* The record of what was repaired, dropped or assumed: the table `diagnostics`. */
#ifndef SSC_BASE_NOTES_H
#define SSC_BASE_NOTES_H

#include "base/text.h"

typedef enum { SSC_NOTE, SSC_WARNING } ssc_level;

typedef struct {
    ssc_level level;
    const char *id; /* a literal; part of the interface */
    const char *source;
    int64_t count;
    const char *message;
} ssc_diagnostic;

typedef struct {
    ssc_arena *arena;
    const char *source; /* the file that new entries concern, or NULL for the whole run */
    SSC_VEC(ssc_diagnostic) entries;
} ssc_notes;

/* Records `count` cases, unless that is 0. Cases with one id and source share an entry, which keeps
 * the first message; so a message describes the kind of case and may locate the first. */
SSC_PRINTF(4)
void ssc_note(ssc_notes *notes, const char *id, int64_t count, const char *format, ...);
/* The same, for what may make a result wrong or partial. */
SSC_PRINTF(4)
void ssc_warn(ssc_notes *notes, const char *id, int64_t count, const char *format, ...);

/* One case that concerns `source`, which must live as long as the notes. */
SSC_PRINTF(4)
void ssc_note_about(ssc_notes *notes, const char *source, const char *id, const char *format, ...);
SSC_PRINTF(4)
void ssc_warn_about(ssc_notes *notes, const char *source, const char *id, const char *format, ...);

#endif
