/* What `ingest` stores, and every command reads back. docs/digests.md describes the files. */
#ifndef SSC_DIGEST_RECORD_H
#define SSC_DIGEST_RECORD_H

#include "digest/digest.h"
#include "digest/envelope.h"
#include "digest/facts.h"
#include "digest/origin.h"
#include "rules/rules.h"
#include "table/stored.h"

enum { SSC_MOST_PARTS = 1 << 20 };

// clang-format off
/* The options that decide what a digest holds. */
#define ssc_recipe_columns(X) \
    X(LIST(rule), rules, "--rules") \
    X(TEXT, step_marker, "--step-marker")
SSC_TABLE(recipe);

/* All that reading one file gave. */
#define ssc_record_columns(X) \
    X(PART(origin), origin, "") \
    X(PART(recipe), recipe, "") \
    X(TEXT, writer, "the version of Stepscope", SSC_NEVER_NULL) \
    X(TEXT, failure, "why the file is unusable") \
    X(PART(notes), notes, "") \
    X(LIST(digest_pointer), digests, "one for each rank in the file") \
    X(PART(facts), facts, "")
SSC_TABLE(record);

#define ssc_manifest_entry_columns(X) \
    X(INTEGER, key, "ssc_origin_key()", SSC_NEVER_NULL, SSC_NOT_NEGATIVE) \
    X(TEXT, source, "", SSC_NEVER_NULL)
SSC_TABLE(manifest_entry);

/* What one part of an ingest set out to do. It is written first, and again when the part is done. */
#define ssc_manifest_columns(X) \
    X(INTEGER, series_key, "the same for all parts that share one list of files", SSC_NEVER_NULL) \
    X(UP_TO(int64_t, SSC_MOST_PARTS), part_index, "") \
    X(UP_TO(int64_t, SSC_MOST_PARTS), part_count, "") \
    X(FLAG, is_finished, "") \
    X(LIST(manifest_entry), entries, "its digests, once it is finished") \
    X(PART(notes), notes, "from the search for files")
SSC_TABLE(manifest);
// clang-format on

/* One of the two; the other is NULL. */
typedef struct {
    ssc_record *record;
    ssc_manifest *manifest;
} ssc_stored;

/* Gives the bytes of the file. `path` is for messages. */
SSC_CHECKED ssc_status ssc_pack_stored(ssc_arena *arena, const char *path, ssc_stored stored,
                                       ssc_str *file, ssc_error *error);
SSC_CHECKED ssc_status ssc_unpack_stored(ssc_arena *arena, const char *path, ssc_source *source,
                                         ssc_name_sharer names, ssc_stored *stored,
                                         ssc_error *error);

/* What the analyses take for granted, and a file from a stranger may not keep to. Returns the fault
 * as a clause, or NULL. */
const char *ssc_find_contradiction(ssc_arena *scratch, ssc_stored stored);

/* The first rank that the profile states; or SSC_UNKNOWN. */
int64_t ssc_stated_rank(const ssc_record *record);
/* Two nodes may each have a file at one path, and one machine may have several names. What tells
 * the cases apart is the rank in the file. So this is the same for one source under any host name,
 * also after a change, if it states a rank; and otherwise only while it is unchanged. */
int64_t ssc_source_key(const ssc_stamp *file, int64_t stated_rank);

/* Whether the two give the same digests. Rules on groups apply only when ranks are joined. */
bool ssc_digests_alike(const ssc_recipe *a, const ssc_recipe *b);
bool ssc_same_recipe(const ssc_recipe *a, const ssc_recipe *b);

#endif
