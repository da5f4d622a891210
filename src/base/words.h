/* Quantities as people read them. One that is not finite reads "?". */
#ifndef SSC_BASE_WORDS_H
#define SSC_BASE_WORDS_H

#include "base/text.h"

/* Three significant digits: "454 ms", "2.17 s". */
const char *ssc_say_time(ssc_arena *arena, double ns);
/* Powers of 1000: "26.6 MB". */
const char *ssc_say_bytes(ssc_arena *arena, double bytes);
/* "611 TFLOP", to which a rate adds "/s". */
const char *ssc_say_flops(ssc_arena *arena, double flops);
/* "37%", "4.2%". */
const char *ssc_say_share(ssc_arena *arena, double share);
/* "1 step", "8 steps". */
const char *ssc_say_count(ssc_arena *arena, int64_t count, const char *noun);

typedef SSC_VEC(int64_t) ssc_numbers;
/* "rank 3", "ranks 0-5, 9", cut short if long. Sorts the numbers and ignores repeats. */
const char *ssc_say_list(ssc_arena *arena, const char *noun, ssc_numbers *numbers);
/* The same without a noun. */
const char *ssc_say_ranges(ssc_arena *arena, ssc_numbers *numbers);

#endif
