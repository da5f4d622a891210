/* Makes one row of several, as their columns declare.
 *
 * A value is the first that is known, unless its column is to be summed or maximised; an interval
 * covers all. Lists are joined end to end. Where their rows have keys, those with equal keys become
 * one in the same way, except that a list inside such a row stays the first one's. References
 * follow the rows that they point at, so a list must be declared before those that refer to it. */
#ifndef SSC_TABLE_MERGE_H
#define SSC_TABLE_MERGE_H

#include "table/rows.h"

typedef SSC_VEC(const void *) ssc_row_pointers;

/* `whole` borrows from the parts, which stay as they are. Without parts, so does `whole`. */
void ssc_merge_rows(ssc_arena *arena, const ssc_schema *schema, const ssc_row_pointers *parts,
                    void *whole);

#endif
