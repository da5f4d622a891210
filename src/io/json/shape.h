/* A fast path for long arrays of records that one program wrote.
 *
 * Such records come in a few shapes: the same keys in the same order with the same spacing, and
 * mostly with values of the same width. A shape is learnt from records that the parser has read.
 * Later ones are compared with it many bytes at a time, and only the values whose width varies are
 * looked at one by one. Every byte is still checked: a record fits a shape only if the parser would
 * have given the same nodes and repaired nothing. Any other is left to the parser. */
#ifndef SSC_IO_JSON_SHAPE_H
#define SSC_IO_JSON_SHAPE_H

#include "io/json/json.h"

enum { SSC_MOST_SHAPES = 64 };

typedef struct ssc_shapes ssc_shapes;

/* For the records that `json` parses to `kept_depth`. The values of `tag_keys`, which ends with
 * NULL, tell kinds of record apart, so they are the same in all that have one shape. */
ssc_shapes *ssc_shapes_new(ssc_json *json, int kept_depth, const char *const *tag_keys);

/* Consumes the next record and the comma after it, if it has a known shape. Returns the number of
 * that shape, or else SSC_NONE. */
uint32_t ssc_shapes_match(ssc_shapes *shapes);

/* Points the nodes of the shape that was just matched at the record's values. */
void ssc_shapes_fill(ssc_shapes *shapes);

/* Learns from a record that had no known shape, and that has just been parsed. If its shape is new,
 * returns the number that now means it, or else SSC_NONE. */
uint32_t ssc_shapes_learn(ssc_shapes *shapes, const ssc_json_node *record);

/* The nodes of a shape. They keep their addresses, keys and types while the number means it. */
const ssc_json_node *ssc_shape_record(const ssc_shapes *shapes, uint32_t number);

#endif
