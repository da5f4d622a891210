/* Two ways to the same result, which must agree on any input. Each aborts if they do not. */
#ifndef FUZZ_COMPARE_H
#define FUZZ_COMPARE_H

#include "exercise.h"

/* These stand among a target's command lines, and in preambles. */
#define COMPARE_DIGESTS "compare digests"
#define COMPARE_PARSERS "compare parsers"

/* Whatever a reader accepts can be stored, and gives the same tables from its digest. */
void compare_digests(const trial *given);
/* The fast path through the first file, as a Chrome trace, gives what the plain one does. */
void compare_parsers(const trial *given);

#endif
