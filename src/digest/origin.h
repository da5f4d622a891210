/* The file that a digest was made from: which it is, and whether it is still as it was. */
#ifndef SSC_DIGEST_ORIGIN_H
#define SSC_DIGEST_ORIGIN_H

#include "base/schema.h"
#include "base/text.h"

// clang-format off
#define ssc_stamp_columns(X) \
    X(PATH, path, "absolute", SSC_NEVER_NULL) \
    X(BYTES, size_bytes, "null if there is no such file", SSC_NOT_NEGATIVE) \
    X(TIME, modified_ns, "likewise")
SSC_TABLE(stamp);

#define ssc_origin_columns(X) \
    X(PATH, given_path, "as the user led to it", SSC_NEVER_NULL) \
    X(FLAG, is_named, "given by the user, not found in a folder") \
    X(TEXT, host, "whose own disk it lies on; null on a shared file system") \
    X(PART(stamp), file, "") \
    X(LIST(stamp), companions, "that were read with it") \
    X(TIME, folder_modified_ns, "if it has companions, since more may come")
SSC_TABLE(origin);
// clang-format on

typedef enum { SSC_UNCHANGED, SSC_CHANGED, SSC_OUT_OF_REACH } ssc_freshness;

/* Whether it lies on a file system that nodes are known to share. */
bool ssc_is_shared(const char *path);

/* The last name stays as it is even if it is a link, since readers look beside it. */
const char *ssc_absolute_path(ssc_arena *arena, const char *path);

/* Call it before reading the file, so that one which grows meanwhile counts as changed. */
ssc_origin ssc_origin_of(ssc_arena *arena, const char *path, bool is_named);
void ssc_origin_add_companion(ssc_arena *arena, ssc_origin *origin, const char *path);

/* The same for one file from every machine, and different for two nodes' own files of one path. */
int64_t ssc_origin_key(const ssc_origin *origin);
/* Folds a text, which may be NULL, into a key. Keys are never negative. */
int64_t ssc_key_with(int64_t key, const char *text);

/* Under another host's name: on another node's own disk, or on this one in another container. */
bool ssc_is_elsewhere(ssc_arena *scratch, const ssc_origin *origin);
/* Goes by what lies at its path here, whatever the host. */
ssc_freshness ssc_origin_freshness(const ssc_origin *origin);
/* Whether reading the file again might find companions that it did not have. */
bool ssc_origin_may_have_grown(ssc_arena *scratch, const ssc_origin *origin);

/* Fails unless it is unchanged. `need` completes "... needs", and `digest_path` is for the message.
 */
SSC_CHECKED ssc_status ssc_require_origin(ssc_arena *scratch, const ssc_origin *origin,
                                          const char *digest_path, const char *need,
                                          ssc_error *error);

#endif
