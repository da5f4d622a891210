#include "digest/envelope.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Like PNG's, it shows a transfer that took the file for text. */
#define SIGNATURE "\x89SSC\r\n\x1A\n"

enum { VERSION_AT = 8, KIND_AT = 12, SIZE_AT = 16, CHECKSUM_AT = 24 };
enum { COMPRESSION_LEVEL = 3, LONGEST_STEM_BYTES = 120, KEY_DIGITS = 16 };

static const char *const extensions[] = {NULL, "digest", "manifest"};

int64_t ssc_stored_key(const char *path, ssc_stored_kind kind)
{
    const char *dash = strrchr(ssc_base_name(path), '-');
    bool has_key = dash && strspn(dash + 1, "0123456789abcdef") == KEY_DIGITS &&
                   dash[KEY_DIGITS + 1] == '.' &&
                   strcmp(dash + KEY_DIGITS + 2, extensions[kind]) == 0;
    return has_key ? (int64_t)strtoull(dash + 1, NULL, 16) : SSC_UNKNOWN;
}

bool ssc_is_stored(const char *path, ssc_str head)
{
    return ssc_str_starts(head, SIGNATURE) ||
           ssc_stored_key(path, SSC_STORED_DIGEST) != SSC_UNKNOWN ||
           ssc_stored_key(path, SSC_STORED_MANIFEST) != SSC_UNKNOWN;
}

const char *ssc_stored_name(ssc_arena *arena, ssc_stored_kind kind, const char *stem, int64_t key)
{
    /* Plain letters, so that the name is not hidden and suits any file system. */
    char *plain = ssc_format(arena, "%.*s", LONGEST_STEM_BYTES, stem);
    for (char *at = plain; *at; at++)
        if (!ssc_is_letter(*at) && !ssc_is_digit(*at) && (at == plain || !strchr(".-", *at)))
            *at = '_';
    return ssc_format(arena, "%s-%016" PRIx64 ".%s", plain, (uint64_t)key, extensions[kind]);
}

static void put_little_endian(char *at, size_t size_bytes, uint64_t value)
{
    for (size_t i = 0; i < size_bytes; i++)
        at[i] = (char)(value >> 8 * i);
}

static uint64_t little_endian(const char *at, size_t size_bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size_bytes; i++)
        value |= (uint64_t)(uint8_t)at[i] << 8 * i;
    return value;
}

static uint64_t checksum_of(ssc_str file)
{
    return XXH3_64bits_withSeed(file.at + SSC_STORED_HEADER_BYTES,
                                file.size - SSC_STORED_HEADER_BYTES,
                                XXH3_64bits(file.at, CHECKSUM_AT));
}

ssc_str ssc_seal(ssc_arena *arena, ssc_unsealed plain)
{
    ssc_str contents = plain.contents;
    size_t room_bytes = ZSTD_compressBound(contents.size);
    char *bytes = SSC_NEW(arena, char, SSC_STORED_HEADER_BYTES + room_bytes);
    size_t packed_bytes = ZSTD_compress(bytes + SSC_STORED_HEADER_BYTES, room_bytes, contents.at,
                                        contents.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(packed_bytes))
        ssc_out_of_memory(arena);
    ssc_str file = {bytes, SSC_STORED_HEADER_BYTES + packed_bytes};
    memcpy(bytes, SIGNATURE, sizeof SIGNATURE);
    put_little_endian(bytes + VERSION_AT, 4, plain.version);
    put_little_endian(bytes + KIND_AT, 4, plain.kind);
    put_little_endian(bytes + SIZE_AT, 8, contents.size);
    put_little_endian(bytes + CHECKSUM_AT, 8, checksum_of(file));
    return file;
}

ssc_status ssc_fail_damaged(ssc_error *error, const char *path, size_t offset, const char *fault)
{
    return ssc_fail(error, SSC_EINPUT,
                    "%s: byte %zu: damaged digest: %s; run `stepscope ingest` again, or delete "
                    "this file",
                    path, offset, fault);
}

static ssc_str read_all(ssc_arena *arena, ssc_source *source)
{
    SSC_VEC(char) file = {0};
    while (file.count == file.capacity && file.count <= SSC_MOST_STORED_BYTES) {
        SSC_RESERVE(arena, file, file.count + 16384);
        file.count += ssc_source_read(source, file.at + file.count, file.capacity - file.count);
    }
    return (ssc_str){file.at, file.count};
}

static ssc_status check_header(const char *path, ssc_str file, ssc_error *error)
{
    if (file.size < SSC_STORED_HEADER_BYTES)
        return ssc_fail_damaged(error, path, file.size, "it stops early");
    if (!ssc_str_starts(file, SIGNATURE))
        return ssc_fail_damaged(error, path, 0, "it does not start as one");
    bool is_intact = little_endian(file.at + CHECKSUM_AT, 8) == checksum_of(file);
    uint64_t version = little_endian(file.at + VERSION_AT, 4);
    if (version > SSC_STORE_VERSION)
        return ssc_fail(error, SSC_EINPUT,
                        "%s: byte %d: this digest %shas format version %" PRIu64 ", from a newer "
                        "Stepscope; this one reads up to version %d. Upgrade, or run `stepscope "
                        "ingest` again",
                        path, VERSION_AT, is_intact ? "" : "is damaged, or ", version,
                        SSC_STORE_VERSION);
    if (!is_intact)
        return ssc_fail_damaged(error, path, CHECKSUM_AT,
                                "its checksum does not match, so it was truncated or changed");
    uint64_t kind = little_endian(file.at + KIND_AT, 4);
    if (version == 0 || (kind != SSC_STORED_DIGEST && kind != SSC_STORED_MANIFEST))
        return ssc_fail_damaged(error, path, VERSION_AT, "there is no such version or kind");
    if (little_endian(file.at + SIZE_AT, 8) > SSC_MOST_STORED_BYTES)
        return ssc_fail_damaged(error, path, SIZE_AT, "it is beyond the limit of 1 GiB");
    return SSC_OK;
}

ssc_status ssc_unseal(ssc_arena *arena, const char *path, ssc_source *source, ssc_unsealed *plain,
                      ssc_error *error)
{
    ssc_str file = read_all(arena, source);
    SSC_TRY(check_header(path, file, error));
    size_t size_bytes = little_endian(file.at + SIZE_AT, 8);
    char *bytes = SSC_NEW(arena, char, size_bytes);
    size_t result = ZSTD_decompress(bytes, size_bytes, file.at + SSC_STORED_HEADER_BYTES,
                                    file.size - SSC_STORED_HEADER_BYTES);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        ssc_out_of_memory(arena);
    if (result != size_bytes)
        return ssc_fail_damaged(error, path, SSC_STORED_HEADER_BYTES, "it cannot be decompressed");
    *plain = (ssc_unsealed){(uint32_t)little_endian(file.at + VERSION_AT, 4),
                            (ssc_stored_kind)little_endian(file.at + KIND_AT, 4),
                            {bytes, size_bytes}};
    return SSC_OK;
}
