/* The record of what was repaired, dropped or assumed: the table `diagnostics`. */
#ifndef SSC_BASE_NOTES_H
#define SSC_BASE_NOTES_H

#include "base/schema.h"
#include "base/text.h"

typedef enum { SSC_NOTE, SSC_WARNING } ssc_level;
static const char *const ssc_diagnostic_levels[] = {"note", "warning"};

// clang-format off
#define ssc_diagnostic_columns(X) \
    X(WORD(ssc_level, ssc_diagnostic_levels), level, "") \
    X(TEXT, id, "part of the interface", SSC_NEVER_NULL) \
    X(TEXT, source, "the file that it concerns") \
    X(INTEGER, count, "of cases", SSC_NEVER_NULL, SSC_NOT_NEGATIVE) \
    X(TEXT, message, "about the first", SSC_NEVER_NULL)
SSC_TABLE(diagnostic);

#define ssc_notes_columns(X) \
    X(TEXT, source, "the file that new entries concern; null for the whole run") \
    X(LIST(diagnostic), entries, "")
typedef struct {
    ssc_arena *arena;
    SSC_FIELDS(notes)
} ssc_notes;
SSC_SCHEMA(notes, ssc_notes)
// clang-format on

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
