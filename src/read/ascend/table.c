#include "read/ascend/rank.h"

#include "base/number.h"

#include <inttypes.h>

ssc_status ssc_ascend_table_open(ssc_ascend_table *table, ssc_arena *arena, ssc_source *source,
                                 ssc_error *error)
{
    if (!source || ssc_source_head(source).size == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: byte 0: %s", table->path,
                        source && ssc_source_damage(source) ? ssc_source_damage(source)
                                                            : "the file is empty");
    size_t count = 0;
    while (table->headers[count])
        count++;
    table->csv = ssc_csv_open(arena, source, table->headers[0]);
    table->columns = SSC_NEW(arena, int, count);
    for (size_t i = 0; i < count; i++) {
        table->columns[i] =
            table->csv ? ssc_csv_column(table->csv, table->headers[i]) : SSC_CSV_ABSENT;
        if (i < table->required_count && table->columns[i] == SSC_CSV_ABSENT)
            return ssc_fail(error, SSC_EINPUT, "%s: byte 0: the table has no column '%s'",
                            table->path, table->headers[i]);
    }
    return SSC_OK;
}

static void drop_row(ssc_ascend_table *table, const char *cause)
{
    if (table->is_dropped)
        return;
    table->is_dropped = true;
    if (table->dropped_count++ == 0)
        ssc_fail(&table->first_fault, SSC_EINPUT, "byte %" PRIu64 ": line %" PRIu64 ": %s",
                 table->csv->offset, table->csv->line, cause);
}

bool ssc_ascend_table_next(ssc_ascend_table *table)
{
    while (ssc_csv_next(table->csv)) {
        table->row_count++;
        table->is_dropped = false;
        if (!table->csv->is_ragged)
            return true;
        drop_row(table,
                 table->csv->is_overlong
                     ? ssc_csv_damage(table->csv)
                     : "the row is truncated, or has a different number of fields from the header");
    }
    return false;
}

ssc_str ssc_ascend_table_text(const ssc_ascend_table *table, int header)
{
    return ssc_csv_field(table->csv, table->columns[header]);
}

void ssc_ascend_table_drop(ssc_ascend_table *table, int header, const char *fault)
{
    enum { MOST_QUOTED_BYTES = 40 };
    ssc_arena *arena = table->csv->arena;
    ssc_str text = ssc_ascend_table_text(table, header);
    text.size = text.size < MOST_QUOTED_BYTES ? text.size : MOST_QUOTED_BYTES;
    drop_row(table, table->dropped_count
                        ? ""
                        : ssc_format(arena, "%s is '%s', %s", table->headers[header],
                                     ssc_copy_text(arena, text), fault));
}

/* A spreadsheet that puts semicolons between fields does so because its decimal mark is a comma. */
static int64_t parse_time(const ssc_csv *csv, ssc_str text)
{
    char copy[64];
    const char *comma = csv->separator == ';' ? memchr(text.at, ',', text.size) : NULL;
    if (!comma || text.size > sizeof copy)
        return ssc_parse_us_as_ns(text);
    memcpy(copy, text.at, text.size);
    copy[comma - text.at] = '.';
    return ssc_parse_us_as_ns((ssc_str){copy, text.size});
}

int64_t ssc_ascend_table_ns(ssc_ascend_table *table, int header)
{
    int64_t time_ns = parse_time(table->csv, ssc_ascend_table_text(table, header));
    /* The profiler subtracts floats, which can leave a hair below zero. */
    if (time_ns >= -SSC_US)
        return ssc_max(time_ns, 0);
    ssc_ascend_table_drop(table, header, "not microseconds written like 1234.5");
    return 0;
}

ssc_status ssc_ascend_table_close(const ssc_ascend_table *table, ssc_notes *notes, ssc_error *error)
{
    const char *damage = ssc_source_damage(table->csv->source);
    if (table->row_count == 0)
        return ssc_fail(error, SSC_EINPUT, "%s: byte %" PRIu64 ": %s", table->path,
                        table->csv->next_offset,
                        damage ? damage : "nothing to analyse: the table has no rows");
    if (table->dropped_count == table->row_count)
        return ssc_fail(error, SSC_EINPUT, "%s: %s", table->path, table->first_fault.message);
    ssc_warn(notes, "row_dropped", table->dropped_count,
             "rows that could not be read were dropped (first at %s)", table->first_fault.message);
    ssc_warn(notes, "compression_damaged", damage != NULL, "%s; the rows before that were used",
             damage ? damage : "");
    return SSC_OK;
}
