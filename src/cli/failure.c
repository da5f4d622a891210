#include "cli/cli.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Of the character at `text`, if it is visible ASCII, or a letter or digit of any script; or 0. */
static size_t harmless_bytes(const char *text)
{
    wchar_t character = 0;
    size_t left_bytes = strlen(text);
    size_t size_bytes = mbrtowc(&character, text, left_bytes, &(mbstate_t){0});
    if (size_bytes > left_bytes)
        return 0;
    bool is_harmless = size_bytes == 1 ? *text >= ' ' && *text <= '~' : iswalnum((wint_t)character);
    return is_harmless ? size_bytes : 0;
}

/* Where the system has no such locale, only ASCII is left. */
static void mask(char *text)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t usual = uselocale(utf8);
    while (*text) {
        size_t size_bytes = harmless_bytes(text);
        if (size_bytes)
            text += size_bytes;
        else
            *text++ = '?';
    }
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
}

ssc_status cli_fail(ssc_error *error, ssc_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    mask(error->message);
    return status;
}
