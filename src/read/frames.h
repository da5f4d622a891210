/* The frames of stacks, as PyTorch pickles them. */
#ifndef SSC_READ_FRAMES_H
#define SSC_READ_FRAMES_H

#include "io/data/data.h"

typedef struct {
    const char *file, *name; /* with slashes, whatever the system */
    int64_t line;
} ssc_code_line;

/* Start it as {.keys.arena = arena}. */
typedef struct {
    ssc_names keys;
    SSC_VEC(const ssc_code_line *) lines;
} ssc_code_lines;

/* Its index among them. */
uint32_t ssc_intern_line(ssc_code_lines *all, const ssc_data *data, ssc_datum file, ssc_datum line,
                         ssc_datum name);

bool ssc_is_python(const ssc_code_line *frame);
bool ssc_is_pytorchs(const ssc_code_line *frame);
/* "train.py:40 main". */
const char *ssc_say_line(ssc_arena *arena, const ssc_code_line *frame);

#endif
