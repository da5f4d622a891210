#include "table/merge.h"

#include "base/names.h"

static void merge_integer(const ssc_column *column, void *into, const void *from)
{
    int64_t a = ssc_get_integer(column, into), b = ssc_get_integer(column, from);
    if (column->merge == SSC_MERGE_SUM)
        a = a == SSC_UNKNOWN || b == SSC_UNKNOWN ? SSC_UNKNOWN : ssc_add_capped(a, b);
    else
        a = column->merge == SSC_MERGE_MAX ? ssc_max(a, b) : ssc_known_or(a, b);
    ssc_set_integer(column, into, a);
}

static void merge_real(const ssc_column *column, void *into, const void *from)
{
    double a = ssc_get_real(column, into), b = ssc_get_real(column, from);
    ssc_set_real(column, into,
                 column->merge == SSC_MERGE_SUM               ? a + b
                 : column->merge == SSC_MERGE_MAX || isnan(a) ? fmax(a, b)
                                                              : a);
}

/* All but the lists. */
static void merge_values(const ssc_schema *schema, char *row, const char *other)
{
    SSC_EACH_COLUMN(column, schema) {
        void *into = row + column->offset;
        const void *from = other + column->offset;
        if (column->form == SSC_FORM_PART)
            merge_values(column->rows(), into, from);
        else if (column->form == SSC_FORM_INTERVAL)
            *(ssc_interval *)into = ssc_hull(*(ssc_interval *)into, *(const ssc_interval *)from);
        else if (column->type == SSC_TEXT && !ssc_get_text(into))
            *(const char **)into = ssc_get_text(from);
        else if (column->type == SSC_REAL)
            merge_real(column, into, from);
        else if (column->type == SSC_INTEGER && !column->rows && !column->words)
            merge_integer(column, into, from);
    }
}

/* ---- Lists ---- */

typedef struct {
    ssc_arena *arena, *scratch;
    const ssc_schema *schema; /* of the rows that have the lists */
    const ssc_row_pointers *parts;
    size_t offset;     /* of those rows, within the parts */
    uint32_t **places; /* for each column and part: where its rows went */
} merger;

static uint32_t **places_of(const merger *self, const char *list, size_t part)
{
    size_t column = 0;
    while (strcmp(self->schema->columns[column].name, list) != 0)
        column++;
    return &self->places[column * self->parts->count + part];
}

/* Moves the row's references, and spells its key, which stays empty if it has none. */
static void settle_row(const ssc_schema *schema, uint32_t *const *targets, char *row, ssc_text *key)
{
    key->count = 0;
    SSC_EACH_COLUMN(column, schema) {
        char *cell = row + column->offset;
        if (column->target && *(uint32_t *)cell != SSC_NONE)
            *(uint32_t *)cell = targets[column - schema->columns][*(uint32_t *)cell];
        if (column->merge != SSC_MERGE_KEY)
            continue;
        const char *text =
            column->type == SSC_TEXT && column->form != SSC_FORM_NAME ? ssc_get_text(cell) : NULL;
        ssc_text_add(key, text ? (ssc_str){text, strlen(text) + 1}
                               : (ssc_str){cell, column->size_bytes});
    }
}

static ssc_row_span join_lists(const merger *self, const ssc_column *list)
{
    const ssc_schema *schema = list->rows();
    SSC_VEC(char) bytes = {0};
    size_t count = 0, row_bytes = schema->row_bytes;
    ssc_names keys = {.arena = self->scratch};
    ssc_text key = {.arena = self->scratch};
    uint32_t **targets = SSC_NEW(self->scratch, uint32_t *, schema->column_count);
    for (size_t part = 0; part < self->parts->count; part++) {
        ssc_row_span rows =
            ssc_get_rows(list, (const char *)self->parts->at[part] + self->offset + list->offset);
        uint32_t *places = *places_of(self, list->name, part) =
            SSC_NEW(self->scratch, uint32_t, rows.count);
        for (size_t i = 0; i < schema->column_count; i++)
            if (schema->columns[i].target)
                targets[i] = *places_of(self, schema->columns[i].target, part);
        for (size_t i = 0; i < rows.count; i++) {
            SSC_RESERVE(self->arena, bytes, (count + 1) * row_bytes);
            char *row = memcpy(bytes.at + count * row_bytes, rows.at + i * row_bytes, row_bytes);
            settle_row(schema, targets, row, &key);
            places[i] =
                key.count ? ssc_intern(&keys, (ssc_str){key.at, key.count}) : (uint32_t)count;
            if (places[i] == count)
                count++;
            else
                merge_values(schema, bytes.at + places[i] * row_bytes, row);
        }
    }
    return (ssc_row_span){bytes.at, count};
}

static void merge_lists(merger self, char *whole)
{
    self.places = SSC_NEW(self.scratch, uint32_t *, self.schema->column_count * self.parts->count);
    SSC_EACH_COLUMN(column, self.schema) {
        if (column->form == SSC_FORM_LIST)
            ssc_set_rows(column, whole + self.offset + column->offset, join_lists(&self, column));
        else if (column->form == SSC_FORM_PART)
            merge_lists((merger){self.arena, self.scratch, column->rows(), self.parts,
                                 .offset = self.offset + column->offset},
                        whole);
    }
}

void ssc_merge_rows(ssc_arena *arena, const ssc_schema *schema, const ssc_row_pointers *parts,
                    void *whole)
{
    if (parts->count == 0)
        return;
    memcpy(whole, parts->at[0], schema->row_bytes);
    for (size_t i = 1; i < parts->count; i++)
        merge_values(schema, whole, parts->at[i]);
    ssc_arena *scratch = ssc_arena_child(arena);
    merge_lists((merger){arena, scratch, schema, .parts = parts}, whole);
    ssc_arena_free(scratch);
}
