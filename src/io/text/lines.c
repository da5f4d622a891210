#include "io/text/lines.h"

#include "io/folder.h"
#include "io/source.h"

enum { READ_BYTES = 128 << 10 };
enum { WINDOW_BYTES = SSC_LONGEST_LINE_BYTES + READ_BYTES + SSC_LINE_SLACK_BYTES };

ssc_lines ssc_lines_of(ssc_arena *arena, ssc_source *source)
{
    char *window = SSC_NEW(arena, char, WINDOW_BYTES);
    return (ssc_lines){.source = source, .window = window, .unfinished = {window, 0}};
}

/* ---- What terminals and editors add ---- */

static inline ssc_byte_block suspects_at(const char *at)
{
    ssc_byte_block bytes = ssc_block_at(at);
    return (bytes == '\033') | (bytes == '\r') | (bytes < 0);
}

/* The next escape, carriage return or byte outside ASCII; or `end`. */
static inline char *next_suspect(char *at, char *end)
{
    while (at < end && !ssc_any_match(suspects_at(at) | suspects_at(at + SSC_BLOCK_BYTES)))
        at += 2 * SSC_BLOCK_BYTES;
    for (; at < end; at += SSC_BLOCK_BYTES) {
        size_t place = ssc_first_match(suspects_at(at));
        if (place < SSC_BLOCK_BYTES)
            return at + place < end ? at + place : end;
    }
    return end;
}

/* Of a control sequence such as ESC[1;32m, or tput's ESC(B. */
static size_t escape_bytes(ssc_str text)
{
    if (!ssc_str_starts(text, "\033[") && !ssc_str_starts(text, "\033("))
        return 1;
    size_t size = 2;
    while (size < text.size && text.at[size] >= ' ' && text.at[size] <= '?')
        size++;
    return size + (size < text.size && text.at[size] >= '@' && text.at[size] <= '~');
}

/* Writes what stands for the start of `text`, and returns how many bytes that replaces. */
static size_t tidy_character(ssc_str text, char lone_return, char **to)
{
    if (text.at[0] == '\033')
        return escape_bytes(text);
    if (text.at[0] == '\r') {
        if (!ssc_str_starts(text, "\r\n") && !ssc_str_starts(text, "\r\r"))
            *(*to)++ = lone_return;
        return 1;
    }
    uint32_t code_point = 0;
    size_t size =
        (size_t)ssc_max(1, (int64_t)ssc_utf8_decode(text.at, text.at + text.size, &code_point));
    if (code_point == 0xA0 || code_point == 0x2007 || code_point == 0x202F)
        *(*to)++ = ' ';
    else if (code_point != 0xFEFF && code_point != 0x200B)
        for (size_t i = 0; i < size; i++)
            *(*to)++ = text.at[i];
    return size;
}

/* In place; returns the new end. A lone carriage return redraws a progress bar, unless the text has
 * no other line ends. */
static char *tidy(char *at, char *end)
{
    char lone_return = memchr(at, '\n', (size_t)(end - at)) ? ' ' : '\n';
    char *to = at = next_suspect(at, end);
    while (at < end) {
        at += tidy_character((ssc_str){at, (size_t)(end - at)}, lone_return, &to);
        size_t plain_bytes = (size_t)(next_suspect(at, end) - at);
        if (plain_bytes)
            memmove(to, at, plain_bytes);
        to += plain_bytes;
        at += plain_bytes;
    }
    return to;
}

/* ---- Lines ---- */

/* After the last line end; `start` if there is none. */
static char *after_last(const char *start, char *end, char line_end)
{
    while (end > start && end[-1] != line_end)
        end--;
    return end;
}

static void read_window(ssc_lines *lines)
{
    char *start = memmove(lines->window, lines->unfinished.at, lines->unfinished.size);
    size_t read_bytes = ssc_source_read(lines->source, start + lines->unfinished.size, READ_BYTES);
    lines->has_ended = read_bytes < READ_BYTES;
    char *end = start + lines->unfinished.size + read_bytes;
    char *cut = lines->has_ended ? end : after_last(start, end, '\n');
    if (cut == start)
        cut = after_last(start, end, '\r');
    if (cut == start && end - start >= SSC_LONGEST_LINE_BYTES)
        cut = end;
    lines->unfinished = (ssc_str){cut, (size_t)(end - cut)};
    lines->ready = (ssc_str){start, (size_t)(tidy(start, cut) - start)};
    if (lines->preview)
        lines->preview(lines->context, lines->ready);
}

bool ssc_lines_refill(ssc_lines *lines)
{
    while (lines->ready.size == 0 && !lines->has_ended)
        read_window(lines);
    return lines->ready.size > 0;
}

int64_t ssc_count_line_ends(ssc_str text)
{
    int64_t count = 0;
    const char *end = text.at + text.size;
    for (const char *at = text.at; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

static int64_t count_line_ends_before(ssc_source *source, uint64_t offset)
{
    char block[8192];
    int64_t count = 0;
    for (size_t got = 1; offset && got; offset -= got) {
        got = ssc_source_read(source, block, offset < sizeof block ? offset : sizeof block);
        count += ssc_count_line_ends((ssc_str){block, got});
    }
    return count;
}

int64_t ssc_line_at(ssc_arena *arena, const char *path, uint64_t offset)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_source *source;
    int64_t line = SSC_UNKNOWN;
    if (ssc_is_file(scratch, path) && ssc_source_open(scratch, path, NULL, &source, NULL) == SSC_OK)
        line = 1 + count_line_ends_before(source, offset);
    ssc_arena_free(scratch);
    return line;
}
