#include "render/terminal.h"

void ssc_style_on(ssc_output *out, const char *style)
{
    if (out->color && style)
        ssc_putf(out, "\033[%sm", style);
}

void ssc_style_off(ssc_output *out, const char *style)
{
    ssc_style_on(out, style ? "0" : NULL);
}

/* wcwidth() depends on a locale that a library may not set, and these ranges cover most names. */
static size_t character_width(uint32_t c)
{
    if ((c >= 0x300 && c <= 0x36F) || (c >= 0x200B && c <= 0x200D) || (c >= 0xFE00 && c <= 0xFE0F))
        return 0;
    bool is_wide = (c >= 0x1100 && c <= 0x115F) || (c >= 0x2E80 && c <= 0xA4CF) ||
                   (c >= 0xAC00 && c <= 0xD7A3) || (c >= 0xF900 && c <= 0xFAFF) ||
                   (c >= 0xFF00 && c <= 0xFF60) || (c >= 0x1F300 && c <= 0x3FFFD);
    return is_wide ? 2 : 1;
}

/* How many bytes of `text` fit in `*width` columns; leaves in `*width` how many they take. */
static size_t fitting_bytes(const char *text, size_t *width)
{
    const char *at = text, *end = text + strlen(text);
    size_t used = 0;
    while (at < end) {
        uint32_t code_point = '?';
        size_t length = ssc_utf8_decode(at, end, &code_point);
        if (character_width(code_point) > *width - used)
            break;
        used += character_width(code_point);
        at += length ? length : 1;
    }
    *width = used;
    return (size_t)(at - text);
}

size_t ssc_text_width(const char *text)
{
    size_t width = SIZE_MAX;
    fitting_bytes(text, &width);
    return width;
}

const char *ssc_cut_text(ssc_arena *arena, const char *text, size_t most_width)
{
    if (ssc_text_width(text) <= most_width)
        return text;
    size_t room = most_width - 1;
    return ssc_format(arena, "%.*s…", (int)fitting_bytes(text, &room), text);
}

void ssc_put_fitted(ssc_output *out, const char *text, size_t width, bool to_the_right)
{
    bool is_cut = ssc_text_width(text) > width;
    size_t used = width - is_cut, size = fitting_bytes(text, &used);
    size_t padding = width - used - is_cut;
    ssc_put_repeated(out, " ", to_the_right ? padding : 0);
    ssc_put_bytes(out, text, size);
    ssc_put(out, is_cut ? "…" : "");
    ssc_put_repeated(out, " ", to_the_right ? 0 : padding);
}

void ssc_put_cut(ssc_output *out, const char *text, size_t most_width)
{
    ssc_put(out, ssc_cut_text(out->arena, text, most_width));
}

/* A number stays with its unit. */
static bool may_break_at(const char *at)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    size_t word_bytes = *at == ' ' ? strcspn(at + 1, " ,.;)") : 0;
    for (size_t i = 0; i < SSC_COUNT(units) && ssc_is_digit(at[-1]); i++)
        if (ssc_str_is((ssc_str){at + 1, word_bytes}, units[i]))
            return false;
    return *at == ' ';
}

void ssc_put_wrapped(ssc_output *out, const char *style, size_t indent, const char *text)
{
    for (text = ssc_printable(out->arena, text);; ssc_put_repeated(out, " ", indent)) {
        size_t room = out->width > indent + 2 ? out->width - indent : 2;
        size_t size = fitting_bytes(text, &room), at_space = size;
        while (text[size] && at_space && !may_break_at(text + at_space))
            at_space--;
        size = at_space ? at_space : size;
        ssc_style_on(out, style);
        ssc_put_bytes(out, text, size);
        ssc_style_off(out, style);
        ssc_put(out, "\n");
        text += size + strspn(text + size, " ");
        if (!*text)
            return;
    }
}

void ssc_put_heading(ssc_output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ssc_put_wrapped(out, SSC_BOLD, 0, ssc_vformat(out->arena, format, arguments));
    va_end(arguments);
}

void ssc_put_section(ssc_output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ssc_put(out, "\n");
    ssc_put_wrapped(out, SSC_BOLD, 0, ssc_vformat(out->arena, format, arguments));
    va_end(arguments);
}

void ssc_put_paragraph(ssc_output *out, const char *style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_put_wrapped(out, style, SSC_INDENT, ssc_vformat(out->arena, format, arguments));
    va_end(arguments);
}
