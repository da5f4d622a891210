/* Names of kernels, short enough to read and still unlike each other. */
#ifndef SSC_RENDER_SHORT_NAMES_H
#define SSC_RENDER_SHORT_NAMES_H

#include "base/text.h"

/* Replaces each name that is wider than `width` columns. A C++ signature becomes what it computes,
 * such as MulFunctor<float>; other text is cut. Different names that would then read the same end
 * with the words in which they differ. The names must be printable. */
void ssc_shorten_names(ssc_arena *arena, const char **names, size_t count, size_t width);

#endif
