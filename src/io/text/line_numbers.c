#include "io/text/line_numbers.h"

#include "io/folder.h"
#include "io/source.h"

int64_t ssc_count_line_ends(ssc_str text)
{
    int64_t count = 0;
    const char *end = text.at + text.size;
    for (const char *at = text.at; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

static int64_t count_line_ends_before(ssc_source *source, uint64_t offset)
{
    char block[8192];
    int64_t count = 0;
    for (size_t got = 1; offset && got; offset -= got) {
        got = ssc_source_read(source, block, offset < sizeof block ? offset : sizeof block);
        count += ssc_count_line_ends((ssc_str){block, got});
    }
    return count;
}

int64_t ssc_line_at(ssc_arena *arena, const char *path, uint64_t offset)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_source *source;
    int64_t line = SSC_UNKNOWN;
    if (ssc_is_regular_file(path) && ssc_source_open(scratch, path, NULL, &source, NULL) == SSC_OK)
        line = 1 + count_line_ends_before(source, offset);
    ssc_arena_free(scratch);
    return line;
}
