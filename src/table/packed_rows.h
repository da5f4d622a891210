/* Lists of any declared table whose columns are plain values, packed in memory. Texts stay where
 * they are. */
#ifndef SSC_TABLE_PACKED_ROWS_H
#define SSC_TABLE_PACKED_ROWS_H

#include "base/packed.h"
#include "table/rows.h"

/* For a row that has nothing but such lists. Frees those, which must have grown in this arena. */
const ssc_packed *ssc_pack_lists(ssc_arena *arena, const ssc_schema *schema, void *row);
void ssc_unpack_lists(ssc_arena *arena, const ssc_schema *schema, const ssc_packed *lists,
                      void *row);

#endif
