/* The patterns with which users pick events by name. */
#ifndef SSC_RULES_PATTERN_H
#define SSC_RULES_PATTERN_H

#include "base/names.h"

/* Compiling a regular expression takes stack for each bracket, and a copy for each repetition. */
enum { SSC_LONGEST_PATTERN_BYTES = 1024, SSC_MOST_PATTERN_COPIES = 1024 };

bool ssc_is_pattern_within_limits(const char *pattern);

/* Which of the eligible names the pattern selects: those that it matches whole, with wildcards, or
 * if none, anywhere, as text or as a regular expression. */
bool *ssc_select_names(ssc_arena *arena, const ssc_names *names, const bool *is_eligible,
                       const char *pattern);

#endif
