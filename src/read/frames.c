#include "read/frames.h"

#include <inttypes.h>

enum { LONGEST_BYTES = 1024 };

uint32_t ssc_intern_line(ssc_code_lines *all, const ssc_data *data, ssc_datum file, ssc_datum line,
                         ssc_datum name)
{
    ssc_arena *arena = all->keys.arena;
    uint32_t index = SSC_INTERN_TUPLE(&all->keys, file, line, name);
    if (index < all->lines.count)
        return index;
    const char *path = ssc_datum_text(data, file), *function = ssc_datum_text(data, name);
    ssc_str end = ssc_str_of(path ? path : "");
    end = ssc_str_skip(end, end.size - ssc_str_first(end, LONGEST_BYTES).size);
    char *slashed = ssc_format(arena, "%s", ssc_copy_text(arena, end));
    for (char *at = slashed; (at = strchr(at, '\\'));)
        *at = '/';
    ssc_code_line frame = {
        slashed,
        ssc_copy_text(arena, (ssc_str){function ? function : "",
                                       function ? strnlen(function, LONGEST_BYTES) : 0}),
        ssc_max(0, ssc_datum_integer(line))};
    *SSC_PUSH(arena, all->lines) = SSC_KEEP(arena, frame);
    return index;
}

bool ssc_is_python(const ssc_code_line *frame)
{
    /* Notebooks and interpreters name their cells "<...>". */
    return ssc_str_ends(ssc_str_of(frame->file), ".py") ||
           ssc_glob("<ipython-input*", frame->file) || ssc_glob("<stdin>", frame->file);
}

bool ssc_is_pytorchs(const ssc_code_line *frame)
{
    return strstr(frame->file, "-packages/torch/") || strstr(frame->file, "-packages/torch_npu/") ||
           strstr(frame->file, "/torch/distributed/");
}

const char *ssc_say_line(ssc_arena *arena, const ssc_code_line *frame)
{
    return ssc_format(arena, "%s:%" PRId64 " %s", ssc_base_name(frame->file), frame->line,
                      frame->name);
}
