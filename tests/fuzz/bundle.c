#include "bundle.h"

enum { LONGEST_NAME_BYTES = 200 };

ssc_str take_line(ssc_str *text)
{
    const char *end = memchr(text->at, '\n', text->size);
    ssc_str line = {text->at, end ? (size_t)(end - text->at) : text->size};
    *text = ssc_str_from(*text, line.at + line.size + (end != NULL));
    return line;
}

/* A name cannot lead out of the folder that the bundle is unpacked in. */
static bool is_safe(ssc_str name)
{
    for (size_t i = 0; i < name.size; i++) {
        char c = name.at[i];
        bool starts_part = i == 0 || name.at[i - 1] == '/';
        bool is_mark = c == '.' || c == '/' || c == '-' || c == '_';
        if (!ssc_is_letter(c) && !ssc_is_digit(c) && (starts_part || !is_mark))
            return false;
    }
    return name.size <= LONGEST_NAME_BYTES;
}

static bool is_heading(ssc_str line, ssc_str *name)
{
    if (line.size <= strlen("--  --") || line.at[0] != '-')
        return false;
    *name = (ssc_str){line.at + strlen("-- "), line.size - strlen("--  --")};
    return ssc_str_starts(line, "-- ") && ssc_str_ends(line, " --") && is_safe(*name);
}

bundle bundle_parse(ssc_arena *arena, ssc_str bytes)
{
    bundle files = {.preamble = bytes};
    ssc_str *open = &files.preamble;
    while (bytes.size) {
        ssc_str name, line = take_line(&bytes);
        if (!is_heading(line, &name))
            continue;
        open->size = line.at > open->at ? (size_t)(line.at - open->at) - 1 : 0;
        *SSC_PUSH(arena, files.members) = (member){name, bytes};
        open = &SSC_LAST(files.members).content;
    }
    return files;
}

ssc_str bundle_join(ssc_arena *arena, const bundle *files)
{
    ssc_text text = {.arena = arena};
    SSC_EACH(file, files->members) {
        ssc_text_add(&text, ssc_str_of(text.count ? "\n-- " : "-- "));
        ssc_text_add(&text, file->name);
        ssc_text_add(&text, ssc_str_of(" --\n"));
        ssc_text_add(&text, file->content);
    }
    return (ssc_str){ssc_text_string(&text), text.count};
}
