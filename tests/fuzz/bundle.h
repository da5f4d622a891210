/* One input of the fuzzer: any number of files, in a form that can be read and typed.
 *
 *     A preamble, which is no part of any file.
 *     -- rank0.json --
 *     its bytes
 *     -- logs/train.log --
 *     its bytes
 *
 * The line end before a heading belongs to the heading, so a file may hold any bytes. */
#ifndef FUZZ_BUNDLE_H
#define FUZZ_BUNDLE_H

#include "base/text.h"

typedef struct {
    ssc_str name, content;
} member;

typedef struct {
    ssc_str preamble;
    SSC_VEC(member) members;
} bundle;

/* The result points into `bytes`. */
bundle bundle_parse(ssc_arena *arena, ssc_str bytes);
/* Without the preamble. */
ssc_str bundle_join(ssc_arena *arena, const bundle *files);

/* Takes a line off `text`, and returns it without its end. */
ssc_str take_line(ssc_str *text);

#endif
