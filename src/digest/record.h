/* What `ingest` stores, and every command reads back. docs/digests.md describes the files. */
#ifndef SSC_DIGEST_RECORD_H
#define SSC_DIGEST_RECORD_H

#include "digest/digest.h"
#include "digest/envelope.h"
#include "digest/facts.h"
#include "digest/origin.h"

/* The options that decide what a digest holds. */
typedef struct {
    ssc_rules rules;
    const char *step_marker; /* or NULL */
} ssc_recipe;

/* All that reading one file gave. */
typedef struct {
    ssc_origin origin;
    ssc_recipe recipe;
    const char *writer;  /* the version of Stepscope */
    const char *failure; /* why the file is unusable; or NULL */
    ssc_notes notes;
    ssc_digests digests;
    ssc_facts facts;
} ssc_record;

typedef struct {
    int64_t key; /* ssc_origin_key() */
    const char *source;
} ssc_manifest_entry;

enum { SSC_MOST_PARTS = 1 << 20 };

/* What one part of an ingest set out to do. It is written first, and again when the part is done.
 */
typedef struct {
    int64_t series_key; /* the same for all parts that share one list of files */
    int64_t part_index, part_count;
    bool is_finished;
    SSC_VEC(ssc_manifest_entry) entries; /* its digests, once it is finished */
    ssc_notes notes;                     /* from the search for files */
} ssc_manifest;

/* One of the two; the other is NULL. */
typedef struct {
    ssc_record *record;
    ssc_manifest *manifest;
} ssc_stored;

/* Gives the bytes of the file. `path` is for messages. */
SSC_CHECKED ssc_status ssc_pack_stored(ssc_arena *arena, const char *path, ssc_stored stored,
                                       ssc_str *file, ssc_error *error);
/* Of `options`, only share_name and its context are used. */
SSC_CHECKED ssc_status ssc_unpack_stored(ssc_arena *arena, const char *path, ssc_source *source,
                                         const ssc_digest_options *options, ssc_stored *stored,
                                         ssc_error *error);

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
