#include "io/whole_file.h"

enum { CHUNK_BYTES = 64 << 10 };

bool ssc_read_whole_file(ssc_arena *arena, ssc_source *source, size_t most_bytes, ssc_str *bytes)
{
    ssc_text text = {.arena = arena};
    for (size_t got = CHUNK_BYTES; got == CHUNK_BYTES && text.count <= most_bytes;
         text.count += got) {
        SSC_RESERVE(arena, text, text.count + CHUNK_BYTES);
        got = ssc_source_read(source, text.at + text.count, CHUNK_BYTES);
    }
    *bytes = (ssc_str){text.at, text.count};
    return text.count <= most_bytes;
}

ssc_status ssc_fail_too_large(ssc_error *error, const char *path, size_t most_bytes)
{
    return ssc_fail(error, SSC_EINPUT, "%s: byte %zu: the file is larger than the limit of %zu MiB",
                    path, most_bytes, most_bytes >> 20);
}
