/* The stored form of what a file gives. The order of the fields and the values of the enums are the
 * format: a change to either takes a new version, beside which the old must still be read. */
#ifndef SSC_DIGEST_FORMAT1_CONTENTS_H
#define SSC_DIGEST_FORMAT1_CONTENTS_H

#include "digest/digest.h"
#include "digest/facts.h"
#include "digest/format1/codec.h"

void ssc_code_notes(ssc_codec *codec, ssc_notes *notes);
void ssc_code_input(ssc_codec *codec, ssc_input_facts *input);
void ssc_code_facts(ssc_codec *codec, ssc_facts *facts);

/* As a reader left it: without what the join adds, and without extents or speedups. */
void ssc_code_digest(ssc_codec *codec, ssc_digest *digest);
/* Fields that only Stepscope 0.1 filled. */
typedef struct {
    SSC_VEC(int64_t) before_ns;  /* for each step */
    SSC_VEC(bool) holds_segment; /* for each segment: it lies in the gap before its step */
} ssc_stored_gaps;
void ssc_close_stored_gaps(ssc_digest *digest, const ssc_stored_gaps *gaps);

/* What the analyses take for granted, and a file from a stranger may not keep to. Returns the fault
 * as a clause, or NULL. */
const char *ssc_find_contradiction(ssc_arena *scratch, const ssc_digest *digest);

#endif
