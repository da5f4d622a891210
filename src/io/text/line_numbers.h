/* Line numbers, for messages from readers that count bytes. */
#ifndef SSC_IO_TEXT_LINE_NUMBERS_H
#define SSC_IO_TEXT_LINE_NUMBERS_H

#include "base/text.h"

int64_t ssc_count_line_ends(ssc_str text);

/* The line, from 1, of a byte of the inflated text. It reads the file again, and so gives
 * SSC_UNKNOWN for a pipe. */
int64_t ssc_line_at(ssc_arena *arena, const char *path, uint64_t offset);

#endif
