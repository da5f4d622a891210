#include "base/notes.h"

static void record(ssc_notes *notes, ssc_diagnostic entry, const char *format, va_list arguments)
{
    if (entry.count == 0)
        return;
    for (size_t i = notes->entries.count; i-- > 0 && notes->entries.at[i].source == entry.source;) {
        if (strcmp(notes->entries.at[i].id, entry.id) == 0) {
            notes->entries.at[i].count += entry.count;
            return;
        }
    }
    entry.message = ssc_vformat(notes->arena, format, arguments);
    *SSC_PUSH(notes->arena, notes->entries) = entry;
}

void ssc_note(ssc_notes *notes, const char *id, int64_t count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(notes, (ssc_diagnostic){SSC_NOTE, id, notes->source, count, NULL}, format, arguments);
    va_end(arguments);
}

void ssc_warn(ssc_notes *notes, const char *id, int64_t count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(notes, (ssc_diagnostic){SSC_WARNING, id, notes->source, count, NULL}, format, arguments);
    va_end(arguments);
}

void ssc_note_about(ssc_notes *notes, const char *source, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(notes, (ssc_diagnostic){SSC_NOTE, id, source, 1, NULL}, format, arguments);
    va_end(arguments);
}

void ssc_warn_about(ssc_notes *notes, const char *source, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(notes, (ssc_diagnostic){SSC_WARNING, id, source, 1, NULL}, format, arguments);
    va_end(arguments);
}
