#include "io/held/archive.h"

#include "io/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <zstd.h>

enum { BLOCK_BYTES = 128 << 10, MOST_UNWANTED_BYTES = 16 << 20, COMPRESSION_LEVEL = 1 };

static bool is_stream(ssc_str head)
{
    return ssc_str_starts(head, "\3757zXZ") ||
           (ssc_str_starts(head, "BZh") && ssc_str_find(ssc_str_first(head, 10), "1AY&SY"));
}

bool ssc_is_archive(ssc_str head)
{
    enum { TAR_MAGIC_AT = 257 };
    return ssc_str_starts(ssc_str_skip(head, ssc_str_first(head, TAR_MAGIC_AT).size), "ustar") ||
           ssc_str_starts(head, "PK\3\4") || is_stream(head);
}

typedef struct {
    ssc_archive given;
    ssc_arena *arena;
    ssc_extracted result; /* its text lies in `arena` */
    struct archive *reader;
    ZSTD_CCtx *compressor;
    locale_t utf8; /* in which names are converted; or 0 */
    char input[BLOCK_BYTES], block[BLOCK_BYTES];
} extraction;

static void close_extraction(void *resource)
{
    extraction *self = resource;
    archive_read_free(self->reader);
    ZSTD_freeCCtx(self->compressor);
    if (self->utf8)
        freelocale(self->utf8);
}

static la_ssize_t feed(struct archive *reader, void *context, const void **bytes)
{
    (void)reader;
    extraction *self = context;
    *bytes = self->input;
    return (la_ssize_t)ssc_source_read(self->given.source, self->input, sizeof self->input);
}

/* Gzip and zstd are the source's job. A zip is read without its directory, as it comes. */
static int open_reader(extraction *self)
{
    self->reader = archive_read_new();
    self->compressor = ZSTD_createCCtx();
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!self->reader || !self->compressor)
        ssc_out_of_memory(self->arena);
    ZSTD_CCtx_setParameter(self->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    archive_read_support_filter_xz(self->reader);
    archive_read_support_filter_bzip2(self->reader);
    archive_read_support_format_tar(self->reader);
    archive_read_support_format_zip_streamable(self->reader);
    archive_read_support_format_raw(self->reader);
    archive_read_support_format_empty(self->reader);
    archive_read_set_options(self->reader, "tar:read_concatenated_archives");
    return archive_read_open(self->reader, self, NULL, feed, NULL);
}

static void compress(extraction *self, ssc_text *out, ssc_str block, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {block.at, block.size, 0};
    for (size_t left = 1; input.pos < input.size || (directive == ZSTD_e_end && left);) {
        SSC_RESERVE(out->arena, *out, out->count + 1 + block.size / 16);
        ZSTD_outBuffer output = {out->at, out->capacity, out->count};
        left = ZSTD_compressStream2(self->compressor, &output, &input, directive);
        if (ZSTD_isError(left))
            ssc_out_of_memory(self->arena);
        out->count = output.pos;
    }
}

/* `got` bytes of it are in the block. Returns libarchive's code. */
static la_ssize_t copy_member(extraction *self, ssc_held_file *file, la_ssize_t got)
{
    ssc_str block = {self->block, (size_t)got};
    bool is_compressed = ssc_is_compressed(block);
    bool is_wanted = is_compressed || is_stream(block) || self->given.is_wanted(file->path, block);
    for (size_t done = 0; got > 0 && (is_wanted || done < MOST_UNWANTED_BYTES);
         got = archive_read_data(self->reader, self->block, sizeof self->block)) {
        done += block.size = (size_t)got;
        if (is_compressed)
            ssc_text_add(&file->bytes, block);
        else
            compress(self, &file->bytes, block, ZSTD_e_continue);
    }
    if (!is_compressed)
        compress(self, &file->bytes, ssc_str_of(""), ZSTD_e_end);
    return got;
}

static int next_header(const extraction *self, struct archive_entry **entry, const char **name)
{
    locale_t plain = uselocale(self->utf8);
    int code = archive_read_next_header(self->reader, entry);
    *name = code == ARCHIVE_OK || code == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
    uselocale(plain);
    return code;
}

static const char *say_fault(const extraction *self)
{
    if (archive_errno(self->reader) == ENOMEM)
        ssc_out_of_memory(self->arena);
    const char *damage = ssc_source_damage(self->given.source);
    const char *said = archive_error_string(self->reader);
    return damage ? damage : said ? said : "it is damaged or stops early";
}

/* Returns whether later members can still be read. */
static bool hold_member(extraction *self, const char *name)
{
    bool is_whole_file = archive_format(self->reader) == ARCHIVE_FORMAT_RAW;
    la_ssize_t code = archive_read_data(self->reader, self->block, sizeof self->block);
    ssc_held_file *file =
        code < 0 ? NULL : ssc_hold(self->given.held, self->given.path, is_whole_file ? NULL : name);
    if (file)
        code = copy_member(self, file, code);
    const char *fault = code < 0 ? say_fault(self)
                        : file   ? NULL
                                 : "a file and a folder have one name";
    if (fault && !self->result.fault)
        self->result.fault = ssc_format(self->arena, "%s%s%s", is_whole_file ? "" : name,
                                        is_whole_file ? "" : ": ", fault);
    return code > ARCHIVE_FATAL;
}

/* A tar that is cut between two members lacks only the zeros that end it. */
static const char *check_end(const extraction *self)
{
    bool is_tar = (archive_format(self->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (is_tar &&
        archive_filter_bytes(self->reader, 0) == archive_read_header_position(self->reader))
        return "it stops early";
    return ssc_source_damage(self->given.source);
}

/* Returns why it stopped early, or NULL. */
static const char *hold_members(extraction *self)
{
    if (open_reader(self) != ARCHIVE_OK)
        return say_fault(self);
    for (size_t count = 0;; count++) {
        struct archive_entry *entry;
        const char *name;
        int code = next_header(self, &entry, &name);
        if (code == ARCHIVE_EOF)
            return check_end(self);
        if (!name)
            return say_fault(self);
        if (count == SSC_MOST_MEMBERS)
            return ssc_format(self->arena, "it has more members than the limit of %d",
                              SSC_MOST_MEMBERS);
        if (strlen(name) > SSC_LONGEST_MEMBER_NAME_BYTES)
            return ssc_format(self->arena, "a name is past the limit of %d bytes",
                              SSC_LONGEST_MEMBER_NAME_BYTES);
        if (archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry))
            self->result.link_count++;
        else if (archive_entry_filetype(entry) == AE_IFREG && !hold_member(self, name))
            return NULL;
    }
}

ssc_extracted ssc_hold_archive(ssc_arena *arena, ssc_archive archive)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    extraction *self = SSC_NEW(scratch, extraction, 1);
    self->given = archive;
    self->arena = scratch;
    ssc_arena_defer(scratch, close_extraction, self);
    const char *last_fault = hold_members(self);
    ssc_extracted result = self->result;
    result.fault = ssc_keep(arena, result.fault ? result.fault : last_fault);
    ssc_arena_free(scratch);
    return result;
}
