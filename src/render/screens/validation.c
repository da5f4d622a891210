/* The screen of validate: how good a cost model is, in words and then part by part. */
#include "base/words.h"
#include "render/screens/screens.h"

enum { PART_WIDTH = 7, CELL_WIDTH = 10, MOST_CHANGES = 12 };

typedef enum { CORRELATION, SHARE, COUNT } number_kind;

/* A narrow terminal loses the last ones. */
static const struct {
    size_t column;
    const char *heading;
    number_kind kind;
} measures[] = {
    {SSC_COLUMN(validation, mape), "error", SHARE},
    {SSC_COLUMN(validation, spearman), "Spearman", CORRELATION},
    {SSC_COLUMN(validation, pearson), "Pearson", CORRELATION},
    {SSC_COLUMN(validation, distance), "distance", SHARE},
    {SSC_COLUMN(validation, topk), "top-k", COUNT},
    {SSC_COLUMN(validation, pick_rank), "pick rank", COUNT},
    {SSC_COLUMN(validation, regret), "regret", SHARE},
    {SSC_COLUMN(validation, mape_scaled), "if scaled", SHARE},
    {SSC_COLUMN(validation, kendall), "Kendall", CORRELATION},
};

static const char *say_number(ssc_arena *arena, number_kind kind, double value)
{
    if (isnan(value))
        return "-";
    if (kind == COUNT)
        return ssc_format(arena, "%.*f", value != floor(value), value);
    return fabs(value) >= 100 ? ssc_format(arena, "%.2g×", value)
                              : ssc_format(arena, "%.1f%%", 100 * value);
}

/* ---- The answer in words ---- */

static const char *say_error(ssc_arena *arena, const ssc_validation_rows *table, size_t row)
{
    double scale = table->at[row].scale;
    const char *error = say_number(arena, SHARE, table->at[row].mape);
    if (isnan(table->at[row].mape_scaled))
        return ssc_format(arena, "The estimate is off by %s.", error);
    if (scale > 10 || scale < 0.1)
        return ssc_format(arena, "Once scaled to the times, estimates are off by %s on average.",
                          say_number(arena, SHARE, table->at[row].mape_scaled));
    return ssc_format(
        arena, "Estimates are off by %s on average, and by %s once scaled%s.", error,
        say_number(arena, SHARE, table->at[row].mape_scaled),
        ssc_same_text(table->at[row].file, "avg") ? "" : ssc_format(arena, " by %.3g", scale));
}

static const char *say_pick(ssc_arena *arena, const ssc_validation_rows *table, size_t row)
{
    double groups = ssc_number(table->at[row].groups);
    double faster = table->at[row].pick_rank - 1;
    const char *regret = say_number(arena, SHARE, table->at[row].regret);
    if (groups > 1)
        return ssc_format(arena, "Over %.0f groups, the first pick is %s slower than the best.",
                          groups, regret);
    if (faster > 0)
        return ssc_format(arena, "The first pick is %s slower than the best, and is beaten by %s.",
                          regret, ssc_say_count(arena, (int64_t)faster, "run"));
    return groups == 1 ? "The first pick is the fastest run." : "No two runs can be ranked.";
}

static void put_memory(ssc_output *out, const ssc_validation_memory_row *memory)
{
    ssc_arena *arena = out->arena;
    double missed = ssc_number(memory->missed_oom);
    double false_alarms = ssc_number(memory->false_oom);
    if (ssc_number(memory->rows) > 0)
        ssc_put_paragraph(out, SSC_PLAIN, "Peak memory is off by %s on average.",
                          say_number(arena, SHARE, memory->mape));
    if (missed + false_alarms == 0)
        ssc_put_paragraph(out, SSC_PLAIN, "Whether a run fits in memory is right for all.");
    else if (!isnan(missed))
        ssc_put_paragraph(out, SSC_PLAIN,
                          "Whether a run fits is right for %s: %.0f ran out of memory "
                          "unexpectedly, and %.0f ran although predicted not to fit.",
                          say_number(arena, SHARE, memory->outcomes_right), missed, false_alarms);
}

/* ---- The measures of each part ---- */

static void put_cell(ssc_output *out, const ssc_table *table, size_t row, size_t measure)
{
    double value = ssc_table_number(table, row, measures[measure].column);
    const char *text = say_number(out->arena, measures[measure].kind, value);
    const char *style = measures[measure].kind != CORRELATION ? SSC_PLAIN
                        : value > 0.9                         ? SSC_GREEN
                        : value < 0.5                         ? SSC_RED
                                                              : SSC_PLAIN;
    ssc_style_on(out, style);
    ssc_put_fitted(out, text, CELL_WIDTH, true);
    ssc_style_off(out, style);
}

/* The headings, if `row` is SIZE_MAX. `total_row` decides which measures there are. */
static void put_line(ssc_output *out, const ssc_validation_rows *table, size_t row,
                     size_t total_row)
{
    bool is_heading = row == SIZE_MAX;
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_style_on(out, is_heading ? SSC_DIM : SSC_PLAIN);
    ssc_put_fitted(out, is_heading ? "part" : table->at[row].part, PART_WIDTH, false);
    size_t width = SSC_INDENT + PART_WIDTH;
    for (size_t i = 0; i < SSC_COUNT(measures) && width + CELL_WIDTH <= out->width; i++) {
        if (measures[i].column == SSC_COLUMN(validation, distance) &&
            isnan(table->at[total_row].distance))
            continue;
        width += CELL_WIDTH;
        if (is_heading)
            ssc_put_fitted(out, measures[i].heading, CELL_WIDTH, true);
        else
            put_cell(out, &table->any, row, i);
    }
    ssc_style_off(out, is_heading ? SSC_DIM : SSC_PLAIN);
    ssc_put(out, "\n");
}

/* A file's rows start at `first`, with its total. */
static void put_measures(ssc_output *out, const ssc_validation_rows *table, size_t first)
{
    ssc_put(out, "\n");
    put_line(out, table, SIZE_MAX, first);
    for (size_t row = first;
         row < table->count && (row == first || !ssc_same_text(table->at[row].part, "total"));
         row++)
        if (!isnan(table->at[row].mape) || table->at[row].distance > 0)
            put_line(out, table, row, first);
    if (!isnan(table->at[first].distance))
        ssc_put_paragraph(out, SSC_PLAIN,
                          "Idle time, which is never estimated, is %s of the measured step and "
                          "adds to the distance.",
                          say_number(out->arena, SHARE, table->at[first].idle));
}

static void put_file(ssc_output *out, const ssc_tables *tables, size_t first)
{
    ssc_arena *arena = out->arena;
    const ssc_validation_rows *table = &tables->validation;
    const ssc_validation_memory_rows *memory = &tables->validation_memory;
    const char *file = table->at[first].file;
    ssc_put_heading(out, "%s: %s", first && strcmp(file, "avg") == 0 ? "Mean of the files" : file,
                    ssc_say_count(arena, table->at[first].rows, "run"));
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_error(arena, table, first));
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_pick(arena, table, first));
    put_memory(out, SSC_FIND(*memory, file, file));
    put_measures(out, table, first);
}

/* ---- Changes ---- */

static void put_change(ssc_output *out, const ssc_validation_changes_row *row, bool names_file)
{
    ssc_arena *arena = out->arena;
    size_t measure = 0;
    while (!ssc_same_text(ssc_validation_schema()->columns[measures[measure].column].name,
                          row->measure))
        measure++;
    number_kind kind = measures[measure].kind;
    double before = row->before, after = row->after;
    ssc_put_paragraph(out, SSC_PLAIN, "%s%s%s: %s %s by %s, from %s to %s",
                      names_file ? row->file : "", names_file ? ", " : "", row->part,
                      measures[measure].heading, row->verdict,
                      kind == COUNT ? ssc_format(arena, "%.3g", fabs(after - before))
                                    : ssc_format(arena, "%.1f points", 100 * fabs(after - before)),
                      say_number(arena, kind, before), say_number(arena, kind, after));
}

/* Those of totals first. */
static void put_changes(ssc_output *out, const ssc_validation_changes_rows *changes,
                        bool names_files)
{
    ssc_put_section(out, "%s", changes->any.schema->title);
    size_t shown = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row < changes->count; row++)
            if (ssc_same_text(changes->at[row].part, "total") == (pass == 0) &&
                shown++ < MOST_CHANGES)
                put_change(out, &changes->at[row], names_files);
    if (shown > MOST_CHANGES)
        ssc_put_paragraph(out, SSC_PLAIN, "… %zu more; --table validation_changes shows all",
                          shown - MOST_CHANGES);
}

void ssc_put_validation(ssc_output *out, const ssc_tables *tables)
{
    const ssc_validation_rows *table = &tables->validation;
    const ssc_validation_memory_rows *memory = &tables->validation_memory;
    const ssc_validation_changes_rows *changes = &tables->validation_changes;
    size_t file_count = 0;
    for (size_t row = 0; row < table->count; row++) {
        if (ssc_same_text(table->at[row].part, "total")) {
            ssc_put(out, file_count++ ? "\n" : "");
            put_file(out, tables, row);
        }
    }
    for (size_t row = 0; row < memory->count; row++) {
        const char *file = memory->at[row].file;
        if (!SSC_FIND(*table, file, file)->file) {
            ssc_put(out, file_count++ ? "\n" : "");
            ssc_put_heading(out, "%s: no run has a time", file);
            put_memory(out, &memory->at[row]);
        }
    }
    if (changes->count)
        put_changes(out, changes, file_count > 1);
}
