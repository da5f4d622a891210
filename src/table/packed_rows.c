#include "table/packed_rows.h"

#include <assert.h>

typedef SSC_VEC(char) any_list;

/* A value is packed as its bits, whatever they mean. */
static int64_t bits_of(const ssc_column *column, const char *cell)
{
    assert(!column->rows && column->form != SSC_FORM_BY_WORD);
    int32_t narrow = 0;
    int64_t wide = 0;
    if (column->size_bytes == sizeof wide)
        memcpy(&wide, cell, sizeof wide);
    else
        memcpy(&narrow, cell, column->size_bytes);
    return wide | narrow;
}

static ssc_packed pack_list(ssc_arena *arena, const ssc_schema *schema, any_list list)
{
    SSC_VEC(int64_t) cells = {0};
    SSC_RESERVE(arena, cells, list.count * schema->column_count);
    for (size_t i = 0; i < list.count; i++)
        SSC_EACH_COLUMN(column, schema)
            cells.at[cells.count++] =
                bits_of(column, list.at + i * schema->row_bytes + column->offset);
    ssc_packed packed = ssc_pack(arena, cells.at, list.count, schema->column_count);
    SSC_RELEASE(arena, cells);
    ssc_release(arena, list.at, list.capacity * schema->row_bytes);
    return packed;
}

const ssc_packed *ssc_pack_lists(ssc_arena *arena, const ssc_schema *schema, void *row)
{
    ssc_packed *lists = SSC_NEW(arena, ssc_packed, schema->column_count);
    SSC_EACH_COLUMN(column, schema) {
        any_list list;
        memcpy(&list, (char *)row + column->offset, sizeof list);
        lists[column - schema->columns] = pack_list(arena, column->rows(), list);
    }
    ssc_blank_row(schema, row);
    return lists;
}

static void unpack_list(const ssc_schema *schema, ssc_packed packed, ssc_row_span rows)
{
    SSC_EACH_COLUMN(column, schema) {
        ssc_column_reader in = ssc_open_column(packed, (size_t)(column - schema->columns));
        for (size_t i = 0; i < rows.count; i++) {
            int64_t bits = ssc_next_value(&in);
            memcpy(rows.at + i * schema->row_bytes + column->offset, &bits, column->size_bytes);
        }
    }
}

void ssc_unpack_lists(ssc_arena *arena, const ssc_schema *schema, const ssc_packed *lists,
                      void *row)
{
    SSC_EACH_COLUMN(column, schema) {
        ssc_packed packed = lists[column - schema->columns];
        void *cell = (char *)row + column->offset;
        ssc_new_rows(arena, column, cell, packed.count);
        unpack_list(column->rows(), packed, ssc_get_rows(column, cell));
    }
}
