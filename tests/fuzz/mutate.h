#ifndef FUZZ_MUTATE_H
#define FUZZ_MUTATE_H

#include "bundle.h"

/* Changes the bundle a little, and mostly so that its files still parse. `words` has one a line, to
 * try in place of a key, a name or a value. */
void mutate(ssc_arena *arena, bundle *files, ssc_str words, unsigned seed);

#endif
