/* A log's lines, as if no terminal or editor had touched them: no-break spaces become spaces, and
 * colour codes, byte-order marks and carriage returns go. */
#ifndef SSC_IO_TEXT_LINES_H
#define SSC_IO_TEXT_LINES_H

#include "base/text.h"
#include "io/byte_block.h"
#include "io/source.h"

/* A longer line comes in pieces, which have the same number. */
enum { SSC_LONGEST_LINE_BYTES = 256 << 10 };
/* So many bytes after a line may be read, so that it can be searched in whole blocks. */
enum { SSC_LINE_SLACK_BYTES = 2 * SSC_BLOCK_BYTES };

typedef struct {
    ssc_source *source;
    char *window;
    ssc_str ready, unfinished; /* in the window: whole lines, and the start of the next */
    bool has_ended;

    /* If set, it is shown all lines, many at a time, before they are taken one by one. */
    void (*preview)(void *context, ssc_str lines);
    void *context;

    int64_t number;     /* of the latest line, from 1 */
    bool is_unfinished; /* it had no line end */
} ssc_lines;

ssc_lines ssc_lines_of(ssc_arena *arena, ssc_source *source);

/* For the two below. False if no line is left. */
bool ssc_lines_refill(ssc_lines *lines);

/* The next line without its end, or {NULL, 0} after the last. It is valid until this or
 * ssc_lines_next() is called again, and the line will come again. */
static inline ssc_str ssc_lines_peek(ssc_lines *lines)
{
    if (SSC_UNLIKELY(lines->ready.size == 0) && !ssc_lines_refill(lines))
        return (ssc_str){NULL, 0};
    const char *end = memchr(lines->ready.at, '\n', lines->ready.size);
    return end ? ssc_str_before(lines->ready, end) : lines->ready;
}

/* The same, but it takes the line. */
static inline ssc_str ssc_lines_next(ssc_lines *lines)
{
    ssc_str line = ssc_lines_peek(lines);
    if (!line.at)
        return line;
    lines->number += !lines->is_unfinished;
    lines->is_unfinished = line.size == lines->ready.size;
    lines->ready = ssc_str_skip(lines->ready, line.size + !lines->is_unfinished);
    return line;
}

/* Line numbers, for messages from readers that count bytes. */
int64_t ssc_count_line_ends(ssc_str text);

/* The line, from 1, of a byte of the inflated text. It reads the file again, and so gives
 * SSC_UNKNOWN for a pipe. */
int64_t ssc_line_at(ssc_arena *arena, const char *path, uint64_t offset);

#endif
