/* The stored form of any declared row, with all the tables within it. docs/digests.md describes the
 * bytes. */
#ifndef SSC_TABLE_STORED_H
#define SSC_TABLE_STORED_H

#include "table/rows.h"

/* Ranks run the same kernels, so a run keeps one copy of each name: equal text, equal pointer. */
typedef struct {
    const char *(*share)(void *context, const char *name); /* NULL when out of memory */
    void *context;
} ssc_name_sharer;

const char *ssc_share_name(ssc_arena *arena, ssc_name_sharer names, const char *name);

/* The row must pass ssc_check_row(). */
ssc_str ssc_store_row(ssc_arena *arena, const ssc_schema *schema, const void *row);

/* Fills `row`, which is then still to be checked. What it points to lies in `arena`. Returns the
 * fault as a clause, or NULL. */
const char *ssc_restore_row(ssc_arena *arena, ssc_str bytes, ssc_name_sharer names,
                            const ssc_schema *schema, void *row);

#endif
