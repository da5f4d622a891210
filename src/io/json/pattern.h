/* One shape of record, and the pattern that it is compiled to. See shape.h. */
#ifndef SSC_IO_JSON_PATTERN_H
#define SSC_IO_JSON_PATTERN_H

#include "io/byte_block.h"
#include "io/json/json.h"

enum { SSC_MOST_SHAPE_NODES = 128, SSC_STRETCH_BYTES = 2 * SSC_BLOCK_BYTES };

/* How a node's text may differ from the sample's. */
typedef enum {
    SSC_VARIES_NOT,       /* a tag */
    SSC_VARIES_IN_DIGITS, /* any digit for any other, which keeps JSON valid and tokens in place */
    SSC_VARIES_FREELY,    /* a hole in the pattern, for any value of the type */
    SSC_VARIES_WITHIN,    /* as its members do */
} ssc_variety;

typedef struct {
    uint8_t variety; /* ssc_variety */
    uint8_t depth;
} ssc_node_trait;

/* Text of a fixed width, and the hole after it. A byte fits if byte + bias <= limit, with signed
 * wrapping: one test for a given byte, any digit, or anything beyond the width. */
typedef struct {
    ssc_byte_block bias[2], limit[2];
    uint8_t width_bytes;
    bool has_hole;
    uint8_t hole_type; /* ssc_json_type */
    uint8_t hole_depth;
    bool hole_is_escaped;
} ssc_stretch;

/* A place in a record: so far after the end of so many holes. */
typedef struct {
    uint16_t holes, offset;
} ssc_place;

typedef struct {
    ssc_json_node *node;
    ssc_place start, end;
} ssc_placement;

typedef struct {
    SSC_VEC(ssc_stretch) stretches;
    SSC_VEC(ssc_placement) placements; /* of the nodes whose text varies */
    SSC_VEC(ssc_json_node) nodes;      /* other texts, and the keys, point into `sample` */

    ssc_text sample;                /* the first record, and what separated it from the next */
    SSC_VEC(ssc_str) sample_texts;  /* for each node */
    SSC_VEC(ssc_node_trait) traits; /* likewise */
} ssc_pattern;

/* Starts afresh from a record, whose text and separator are `text`. */
void ssc_pattern_start(ssc_pattern *pattern, const ssc_json_node *record, ssc_str text,
                       const char *const *tag_keys);

/* If only its values set the record apart, loosens the pattern to fit it and returns true. */
bool ssc_pattern_admit(ssc_pattern *pattern, const ssc_json_node *record, ssc_str text);

#endif
