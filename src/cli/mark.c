/* cairo writes no metadata into SVG or PNG, so the mark is put in afterwards. It goes just before
 * the picture's last bytes, where it moves none of a PDF's offsets. */
#include "cli/cli.h"

#include <string.h>

#define MARK "Drawn by Stepscope"
enum { TAIL_BYTES = 80 };

typedef struct {
    const char *at;
    size_t size;
} bytes_view;
// clang-format off
#define BYTES(literal) {literal, sizeof(literal) - 1}
// clang-format on

static const struct {
    bytes_view mark, ending;
} formats[CLI_PICTURE_FORMAT_COUNT] = {
    [CLI_SVG] = {BYTES("<!-- " MARK " -->\n"), BYTES("</svg>")},
    /* A chunk: its length, type, keyword, text and CRC. */
    [CLI_PNG] = {BYTES("\0\0\0\x1BtEXtSoftware\0" MARK "\x35\x6E\xEF\x08"), BYTES("\0\0\0\0IEND")},
    [CLI_PDF] = {BYTES("% " MARK "\n"), BYTES("startxref")},
};

/* Where `wanted` last begins; `text.size` if nowhere. */
static size_t find_last(bytes_view text, bytes_view wanted)
{
    for (size_t end = text.size; end >= wanted.size; end--)
        if (memcmp(text.at + end - wanted.size, wanted.at, wanted.size) == 0)
            return end - wanted.size;
    return text.size;
}

void cli_write_marked(cli_picture_format format, const char *bytes, size_t size_bytes, FILE *file)
{
    size_t body_bytes = find_last((bytes_view){bytes, size_bytes}, formats[format].ending);
    fwrite(bytes, 1, body_bytes, file);
    fwrite(formats[format].mark.at, 1, formats[format].mark.size, file);
    fwrite(bytes + body_bytes, 1, size_bytes - body_bytes, file);
}

bool cli_has_mark(FILE *file)
{
    char tail[TAIL_BYTES];
    if (fseek(file, -TAIL_BYTES, SEEK_END) != 0 || fread(tail, 1, TAIL_BYTES, file) != TAIL_BYTES)
        return false;
    for (size_t format = 0; format < CLI_PICTURE_FORMAT_COUNT; format++)
        if (find_last((bytes_view){tail, TAIL_BYTES}, formats[format].mark) < TAIL_BYTES)
            return true;
    return false;
}
