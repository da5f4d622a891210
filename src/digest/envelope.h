/* What every stored file has around its contents: a signature, a version, a checksum and
 * compression. The envelope itself is the same in all versions. */
#ifndef SSC_DIGEST_ENVELOPE_H
#define SSC_DIGEST_ENVELOPE_H

#include "io/source.h"

enum { SSC_STORE_VERSION = 2, SSC_STORED_HEADER_BYTES = 32 };
/* Of the contents, decompressed. */
enum { SSC_MOST_STORED_BYTES = 1 << 30 };

typedef enum { SSC_STORED_DIGEST = 1, SSC_STORED_MANIFEST = 2 } ssc_stored_kind;

/* Also true of one whose first bytes are damaged, if it has its name still. */
bool ssc_is_stored(const char *path, ssc_str head);

/* "STEM-0123456789abcdef.digest". */
const char *ssc_stored_name(ssc_arena *arena, ssc_stored_kind kind, const char *stem, int64_t key);

/* The key in such a name, which may be part of a longer one; else SSC_UNKNOWN. */
int64_t ssc_stored_key(const char *path, ssc_stored_kind kind);

typedef struct {
    uint32_t version;
    ssc_stored_kind kind;
    ssc_str contents;
} ssc_unsealed;

/* The bytes of the file. */
ssc_str ssc_seal(ssc_arena *arena, ssc_unsealed plain);
SSC_CHECKED ssc_status ssc_unseal(ssc_arena *arena, const char *path, ssc_source *source,
                                  ssc_unsealed *plain, ssc_error *error);

/* The error for a stored file that cannot be trusted. `fault` is a clause. */
ssc_status ssc_fail_damaged(ssc_error *error, const char *path, size_t offset, const char *fault);

#endif
