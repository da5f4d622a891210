#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memmem
#include "base/text.h"

#include <stdio.h>

const char *ssc_str_find(ssc_str text, const char *needle)
{
    return text.size ? memmem(text.at, text.size, needle, strlen(needle)) : NULL;
}

bool ssc_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

int ssc_word_index(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; word && i < count; i++)
        if (ssc_same_text(word, words[i]))
            return (int)i;
    return -1;
}

/* The first place in `text` where `pattern` may begin. Kernels' names run to kilobytes. */
static const char *first_chance(const char *pattern, const char *text)
{
    char lower = ssc_lower(*pattern);
    char cases[] = {lower, (char)(ssc_is_letter(lower) ? lower - 'a' + 'A' : lower), '\0'};
    return *pattern == '?' ? text : text + strcspn(text, cases);
}

bool ssc_glob(const char *pattern, const char *text)
{
    const char *after_star = NULL, *star_text = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_text = text;
        } else if (*pattern == '?' || ssc_lower(*pattern) == ssc_lower(*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = star_text = first_chance(pattern, star_text + 1);
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

int ssc_natural_compare(const char *a, const char *b)
{
    if (!a || !b)
        return SSC_COMPARE(a != NULL, b != NULL);
    for (; *a && *b; a++, b++) {
        if (ssc_is_digit(*a) && ssc_is_digit(*b)) {
            size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
            if (a_digits != b_digits)
                return SSC_COMPARE(a_digits, b_digits);
        }
        if (*a != *b)
            break;
    }
    return SSC_COMPARE((unsigned char)*a, (unsigned char)*b);
}

const char *ssc_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t ssc_utf8_decode(const char *at, const char *end, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t lead = (unsigned char)*at;
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }
    size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || (size_t)(end - at) < length)
        return 0;
    uint32_t value = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (uint32_t)(at[i] & 0x3F);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return length;
}

size_t ssc_text_bytes(ssc_str bytes)
{
    size_t size = 0;
    for (size_t step = 1; step && size < bytes.size && bytes.at[size]; size += step)
        step = ssc_utf8_decode(bytes.at + size, bytes.at + bytes.size, &(uint32_t){0});
    return size;
}

bool ssc_is_control(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7F && code_point <= 0x9F) ||
           (code_point >= 0x2028 && code_point <= 0x202E) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

/* Returns the size of the clean text, and writes it too if there is a `target`. */
static size_t clean_text(ssc_str text, char *target)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size;) {
        uint32_t code_point = 0;
        size_t length = ssc_utf8_decode(text.at + i, text.at + text.size, &code_point);
        ssc_str piece = code_point ? (ssc_str){text.at + i, length} : ssc_str_of("\xEF\xBF\xBD");
        if (target)
            memcpy(target + size, piece.at, piece.size);
        size += piece.size;
        i += length ? length : 1;
    }
    return size;
}

const char *ssc_copy_text(ssc_arena *arena, ssc_str text)
{
    char *copy = SSC_NEW(arena, char, clean_text(text, NULL) + 1);
    clean_text(text, copy);
    return copy;
}

const char *ssc_keep(ssc_arena *arena, const char *text)
{
    return text ? ssc_copy_text(arena, ssc_str_of(text)) : NULL;
}

char *ssc_lower_case(ssc_arena *arena, const char *text)
{
    char *copy = SSC_NEW(arena, char, strlen(text) + 1);
    for (size_t i = 0; text[i]; i++)
        copy[i] = ssc_lower(text[i]);
    return copy;
}

static size_t formatted_size(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    return length > 0 ? (size_t)length : 0;
}

char *ssc_vformat(ssc_arena *arena, const char *format, va_list arguments)
{
    size_t size = formatted_size(format, arguments) + 1;
    char *text = SSC_NEW(arena, char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *ssc_format(ssc_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = ssc_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void ssc_text_add(ssc_text *text, ssc_str bytes)
{
    if (bytes.size == 0)
        return;
    SSC_RESERVE(text->arena, *text, text->count + bytes.size);
    memcpy(text->at + text->count, bytes.at, bytes.size);
    text->count += bytes.size;
}

void ssc_text_add_code_point(ssc_text *text, uint32_t code_point)
{
    static const uint8_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    int tail = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *SSC_PUSH(text->arena, *text) = (char)(lead[tail] | code_point >> (6 * tail));
    while (tail--)
        *SSC_PUSH(text->arena, *text) = (char)(0x80 | (code_point >> (6 * tail) & 0x3F));
}

void ssc_text_vprintf(ssc_text *text, const char *format, va_list arguments)
{
    size_t size = formatted_size(format, arguments);
    SSC_RESERVE(text->arena, *text, text->count + size + 1);
    vsnprintf(text->at + text->count, size + 1, format, arguments);
    text->count += size;
}

void ssc_text_printf(ssc_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ssc_text_vprintf(text, format, arguments);
    va_end(arguments);
}

void ssc_text_add_item(ssc_text *list, const char *separator, const char *format, ...)
{
    if (list->count)
        ssc_text_add(list, ssc_str_of(separator));
    va_list arguments;
    va_start(arguments, format);
    ssc_text_vprintf(list, format, arguments);
    va_end(arguments);
}

const char *ssc_text_string(ssc_text *text)
{
    *SSC_PUSH(text->arena, *text) = '\0';
    text->count--;
    return text->at;
}
