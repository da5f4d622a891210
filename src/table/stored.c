/* Tables are stored a column at a time, each under its name and type and with its size. So a reader
 * skips the columns that it does not know, and those that a file lacks stay null.
 *
 * A column of lists is stored as their lengths, and then as one table of all their rows. A nested
 * row is the same without the lengths. Thus a column's name occurs once in a file however deep it
 * lies, and like values lie together, which is what compression wants.
 *
 * Texts, the names of columns and the words of enums among them, are numbered and stored first. */
#include "table/stored.h"

#include "base/names.h"
#include "io/protobuf.h"

typedef enum { INTEGERS = 1, REALS, TEXTS, INSTANTS, NESTED, LISTS } stored_type;

static stored_type type_of(const ssc_column *column)
{
    if (column->form == SSC_FORM_LIST || column->form == SSC_FORM_OPTIONAL)
        return LISTS;
    if (column->rows || column->form == SSC_FORM_BY_WORD)
        return NESTED;
    if (column->type == SSC_TEXT || column->form == SSC_FORM_WORD)
        return TEXTS;
    return column->type == SSC_REAL           ? REALS
           : column->form == SSC_FORM_INSTANT ? INSTANTS
                                              : INTEGERS;
}

/* The values of one column, or the rows of one table, in all the lists that it has. */
typedef struct {
    SSC_VEC(ssc_row_span) lists;
    size_t stride_bytes, offset;
} cells;

// NOLINTBEGIN(bugprone-macro-parentheses): `cell` is a declarator
#define EACH_CELL(cell, all)                                                                  \
    SSC_EACH(list_, (all).lists)                                                              \
        for (char *row_ = list_->at, *end_ = row_ + list_->count * (all).stride_bytes, *cell; \
             row_ < end_ && (cell = row_ + (all).offset); row_ += (all).stride_bytes)
// NOLINTEND(bugprone-macro-parentheses)

static cells column_of(cells table, const ssc_column *column)
{
    table.offset += column->offset;
    return table;
}

static cells rows_within(ssc_arena *arena, const ssc_column *column, cells values)
{
    cells inner = {.stride_bytes = column->rows()->row_bytes};
    EACH_CELL(cell, values)
        if (ssc_get_rows(column, cell).count)
            *SSC_PUSH(arena, inner.lists) = ssc_get_rows(column, cell);
    return inner;
}

/* An array by word is stored as a row with a column for each word. */
static ssc_schema nested_schema(ssc_arena *arena, const ssc_column *column)
{
    if (column->rows)
        return *column->rows();
    ssc_column *columns = SSC_NEW(arena, ssc_column, column->word_count);
    for (size_t i = 0; i < column->word_count; i++)
        columns[i] = (ssc_column){column->words[i] ? column->words[i] : "unknown", SSC_INTEGER,
                                  .offset = i * sizeof(int64_t), .size_bytes = sizeof(int64_t)};
    return (ssc_schema){.columns = columns, .column_count = column->word_count};
}

/* ---- Writing ---- */

typedef struct {
    ssc_arena *scratch;
    ssc_names texts;
} writer;

static void put_varint(ssc_text *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *SSC_PUSH(out->arena, *out) = (char)(value | 0x80);
    *SSC_PUSH(out->arena, *out) = (char)value;
}

/* Zigzag, plus one so that null, the most common of the large values, becomes 0. */
static void put_integer(ssc_text *out, uint64_t bits)
{
    put_varint(out, (bits << 1 ^ -(bits >> 63)) + 1);
}

static void put_bytes(ssc_text *out, ssc_str bytes)
{
    put_varint(out, bytes.size);
    ssc_text_add(out, bytes);
}

static void put_text(writer *self, ssc_text *out, const char *text)
{
    put_varint(out, text ? ssc_intern(&self->texts, ssc_str_of(text)) + 1 : 0);
}

/* With its bytes reversed, a round number is a short one. */
static void put_real(ssc_text *out, double value)
{
    uint64_t bits;
    memcpy(&bits, isfinite(value) ? &value : &(double){NAN}, sizeof bits);
    put_varint(out, __builtin_bswap64(bits));
}

static void put_table(writer *self, ssc_text *out, const ssc_schema *schema, cells table);

static void put_values(writer *self, ssc_text *out, const ssc_column *column, cells values)
{
    stored_type type = type_of(column);
    uint64_t previous = 0;
    if (type == NESTED) {
        ssc_schema nested = nested_schema(self->scratch, column);
        put_table(self, out, &nested, values);
        return;
    }
    EACH_CELL(cell, values) {
        if (type == LISTS) {
            put_varint(out, ssc_get_rows(column, cell).count);
        } else if (type == REALS) {
            put_real(out, ssc_get_real(column, cell));
        } else if (type == TEXTS) {
            put_text(self, out,
                     column->words ? column->words[ssc_get_integer(column, cell)]
                                   : ssc_get_text(cell));
        } else {
            uint64_t value = (uint64_t)ssc_get_integer(column, cell);
            put_integer(out, value - previous);
            previous = type == INSTANTS ? value : 0;
        }
    }
    if (type == LISTS)
        put_table(self, out, column->rows(), rows_within(self->scratch, column, values));
}

static void put_table(writer *self, ssc_text *out, const ssc_schema *schema, cells table)
{
    if (table.lists.count == 0)
        return;
    ssc_text data = {.arena = ssc_arena_child(self->scratch)};
    SSC_EACH_COLUMN(column, schema) {
        data.count = 0;
        put_values(self, &data, column, column_of(table, column));
        put_text(self, out, column->name);
        put_varint(out, type_of(column));
        put_bytes(out, (ssc_str){data.at, data.count});
    }
    ssc_arena_free(data.arena);
}

ssc_str ssc_store_row(ssc_arena *arena, const ssc_schema *schema, const void *row)
{
    ssc_arena *scratch = ssc_arena_child(arena);
    writer self = {scratch, .texts.arena = scratch};
    ssc_text table = {.arena = scratch}, all = {.arena = arena};
    put_table(
        &self, &table, schema,
        (cells){{&(ssc_row_span){(char *)row, 1}, .count = 1}, .stride_bytes = schema->row_bytes});
    put_varint(&all, self.texts.entries.count);
    SSC_EACH(entry, self.texts.entries)
        put_bytes(&all, entry->key);
    ssc_text_add(&all, (ssc_str){table.at, table.count});
    ssc_arena_free(scratch);
    return (ssc_str){all.at, all.count};
}

/* ---- Reading. It never fails: the first fault is kept, and what follows reads as 0 ---- */

typedef struct {
    ssc_str bytes;
    const char *as[SSC_FORM_PATH + 1]; /* each NULL until it is asked for */
} stored_text;

typedef struct {
    ssc_arena *arena, *scratch;
    ssc_name_sharer names;
    SSC_VEC(stored_text) texts;
    const char *fault;
} reader;

static bool require(reader *self, bool holds, const char *fault)
{
    if (!holds && !self->fault)
        self->fault = fault;
    return holds;
}

static uint64_t take_varint(reader *self, ssc_str *in)
{
    uint64_t value;
    return require(self, ssc_pb_varint(in, &value), "it stops early") ? value : 0;
}

static uint64_t take_integer(reader *self, ssc_str *in)
{
    uint64_t zigzag = take_varint(self, in) - 1;
    return zigzag >> 1 ^ -(zigzag & 1);
}

static double take_real(reader *self, ssc_str *in)
{
    uint64_t bits = __builtin_bswap64(take_varint(self, in));
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static ssc_str take_bytes(reader *self, ssc_str *in)
{
    uint64_t size_bytes = take_varint(self, in);
    require(self, size_bytes <= in->size, "it stops early");
    ssc_str bytes = ssc_str_first(*in, size_bytes);
    *in = ssc_str_skip(*in, bytes.size);
    return bytes;
}

/* NULL for none. */
static stored_text *take_text(reader *self, ssc_str *in)
{
    uint64_t number = take_varint(self, in);
    bool is_known = require(self, number <= self->texts.count, "a string is missing");
    return is_known && number ? &self->texts.at[number - 1] : NULL;
}

const char *ssc_share_name(ssc_arena *arena, ssc_name_sharer names, const char *name)
{
    const char *shared = names.share(names.context, name);
    if (!shared)
        ssc_out_of_memory(arena);
    return shared;
}

static const char *keep_text(reader *self, stored_text *text, ssc_form form)
{
    if (!text || text->as[form])
        return text ? text->as[form] : NULL;
    ssc_str bytes = text->bytes;
    if (form == SSC_FORM_NAME)
        return text->as[form] =
                   ssc_share_name(self->arena, self->names, ssc_copy_text(self->scratch, bytes));
    if (form == SSC_FORM_PATH)
        return text->as[form] = ssc_format(self->arena, "%.*s", (int)bytes.size, bytes.at);
    return text->as[form] = ssc_copy_text(self->arena, bytes);
}

/* A word of a later version is null, where its column can be. */
static int64_t word_of(reader *self, const ssc_column *column, const stored_text *text)
{
    for (size_t i = 0; text && i < column->word_count; i++)
        if (column->words[i] && ssc_str_is(text->bytes, column->words[i]))
            return (int64_t)i;
    require(self, !column->words[0], "it has an enum value from a newer Stepscope");
    return 0;
}

static void take_table(reader *self, ssc_str in, const ssc_schema *schema, cells table);

/* A row takes a byte at least, so a short file cannot ask for much memory. */
static void take_lists(reader *self, ssc_str in, const ssc_column *column, cells values)
{
    uint64_t room = in.size;
    EACH_CELL(cell, values) {
        uint64_t count = take_varint(self, &in);
        if (!require(self, count <= room && (count <= 1 || column->form == SSC_FORM_LIST),
                     "it stops early"))
            return;
        room -= count;
        ssc_new_rows(self->arena, column, cell, count);
    }
    take_table(self, in, column->rows(), rows_within(self->scratch, column, values));
}

static void take_values(reader *self, ssc_str in, const ssc_column *column, cells values)
{
    stored_type type = type_of(column);
    uint64_t previous = 0;
    EACH_CELL(cell, values) {
        if (type == REALS) {
            ssc_set_real(column, cell, take_real(self, &in));
        } else if (column->words) {
            ssc_set_integer(column, cell, word_of(self, column, take_text(self, &in)));
        } else if (type == TEXTS) {
            *(const char **)cell = keep_text(self, take_text(self, &in), column->form);
        } else {
            uint64_t value = previous + take_integer(self, &in);
            require(self, ssc_set_integer(column, cell, (int64_t)value), "a value is out of range");
            previous = type == INSTANTS ? value : 0;
        }
    }
    require(self, in.size == 0, "a column has too many values");
}

static void take_table(reader *self, ssc_str in, const ssc_schema *schema, cells table)
{
    while (in.size && !self->fault) {
        const stored_text *name = take_text(self, &in);
        uint64_t type = take_varint(self, &in);
        ssc_str data = take_bytes(self, &in);
        SSC_EACH_COLUMN(column, schema) {
            if (!name || !ssc_str_is(name->bytes, column->name) || type != type_of(column))
                continue;
            if (type == NESTED) {
                ssc_schema nested = nested_schema(self->scratch, column);
                take_table(self, data, &nested, column_of(table, column));
            } else {
                (type == LISTS ? take_lists : take_values)(self, data, column,
                                                           column_of(table, column));
            }
            break;
        }
    }
}

const char *ssc_restore_row(ssc_arena *arena, ssc_str bytes, ssc_name_sharer names,
                            const ssc_schema *schema, void *row)
{
    reader self = {arena, ssc_arena_child(arena), .names = names};
    for (uint64_t left = take_varint(&self, &bytes); left && !self.fault; left--)
        *SSC_PUSH(self.scratch, self.texts) = (stored_text){.bytes = take_bytes(&self, &bytes)};
    ssc_row_span one = {ssc_blank_row(schema, row), 1};
    take_table(&self, bytes, schema,
               (cells){{&one, .count = 1}, .stride_bytes = schema->row_bytes});
    ssc_arena_free(self.scratch);
    return self.fault;
}
