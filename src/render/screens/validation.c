/* The screen of validate: how good a cost model is, in words and then part by part. */
#include "base/words.h"
#include "render/screens/screens.h"

enum { PART_WIDTH = 7, CELL_WIDTH = 10, MOST_CHANGES = 12 };

typedef enum { CORRELATION, SHARE, COUNT } number_kind;

/* A narrow terminal loses the last ones. */
static const struct {
    const char *column, *heading;
    number_kind kind;
} measures[] = {
    {"mape", "error", SHARE},
    {"spearman", "Spearman", CORRELATION},
    {"pearson", "Pearson", CORRELATION},
    {"distance", "distance", SHARE},
    {"topk", "top-k", COUNT},
    {"pick_rank", "pick rank", COUNT},
    {"regret", "regret", SHARE},
    {"mape_scaled", "if scaled", SHARE},
    {"kendall", "Kendall", CORRELATION},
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

static const char *say_share(ssc_arena *arena, const ssc_table *table, size_t row,
                             const char *column)
{
    return say_number(arena, SHARE, ssc_number_at(table, row, column));
}

/* ---- The answer in words ---- */

static const char *say_error(ssc_arena *arena, const ssc_table *table, size_t row)
{
    double scale = ssc_number_at(table, row, "scale");
    const char *error = say_share(arena, table, row, "mape");
    if (isnan(ssc_number_at(table, row, "mape_scaled")))
        return ssc_format(arena, "The estimate is off by %s.", error);
    if (scale > 10 || scale < 0.1)
        return ssc_format(arena, "Once scaled to the times, estimates are off by %s on average.",
                          say_share(arena, table, row, "mape_scaled"));
    return ssc_format(
        arena, "Estimates are off by %s on average, and by %s once scaled%s.", error,
        say_share(arena, table, row, "mape_scaled"),
        ssc_text_is(table, row, "file", "avg") ? "" : ssc_format(arena, " by %.3g", scale));
}

static const char *say_pick(ssc_arena *arena, const ssc_table *table, size_t row)
{
    double groups = ssc_number_at(table, row, "groups");
    double faster = ssc_number_at(table, row, "pick_rank") - 1;
    const char *regret = say_share(arena, table, row, "regret");
    if (groups > 1)
        return ssc_format(arena, "Over %.0f groups, the first pick is %s slower than the best.",
                          groups, regret);
    if (faster > 0)
        return ssc_format(arena, "The first pick is %s slower than the best, and is beaten by %s.",
                          regret, ssc_say_count(arena, (int64_t)faster, "run"));
    return groups == 1 ? "The first pick is the fastest run." : "No two runs can be ranked.";
}

static void put_memory(ssc_output *out, const ssc_table *memory, size_t row)
{
    ssc_arena *arena = out->arena;
    double missed = ssc_number_at(memory, row, "missed_oom");
    double false_alarms = ssc_number_at(memory, row, "false_oom");
    if (ssc_number_at(memory, row, "rows") > 0)
        ssc_put_paragraph(out, SSC_PLAIN, "Peak memory is off by %s on average.",
                          say_share(arena, memory, row, "mape"));
    if (missed + false_alarms == 0)
        ssc_put_paragraph(out, SSC_PLAIN, "Whether a run fits in memory is right for all.");
    else if (!isnan(missed))
        ssc_put_paragraph(out, SSC_PLAIN,
                          "Whether a run fits is right for %s: %.0f ran out of memory "
                          "unforeseen, and %.0f ran though said not to fit.",
                          say_share(arena, memory, row, "outcomes_right"), missed, false_alarms);
}

/* ---- The measures of each part ---- */

static void put_cell(ssc_output *out, const ssc_table *table, size_t row, size_t measure)
{
    double value = ssc_number_at(table, row, measures[measure].column);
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
static void put_line(ssc_output *out, const ssc_table *table, size_t row, size_t total_row)
{
    bool is_heading = row == SIZE_MAX;
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_style_on(out, is_heading ? SSC_DIM : SSC_PLAIN);
    ssc_put_fitted(out, is_heading ? "part" : ssc_text_at(table, row, "part"), PART_WIDTH, false);
    size_t width = SSC_INDENT + PART_WIDTH;
    for (size_t i = 0; i < SSC_COUNT(measures) && width + CELL_WIDTH <= out->width; i++) {
        if (strcmp(measures[i].column, "distance") == 0 &&
            isnan(ssc_number_at(table, total_row, "distance")))
            continue;
        width += CELL_WIDTH;
        if (is_heading)
            ssc_put_fitted(out, measures[i].heading, CELL_WIDTH, true);
        else
            put_cell(out, table, row, i);
    }
    ssc_style_off(out, is_heading ? SSC_DIM : SSC_PLAIN);
    ssc_put(out, "\n");
}

static bool is_total(const ssc_table *table, size_t row)
{
    return ssc_text_is(table, row, "part", "total");
}

/* A file's rows start at `first`, with its total. */
static void put_measures(ssc_output *out, const ssc_table *table, size_t first)
{
    ssc_put(out, "\n");
    put_line(out, table, SIZE_MAX, first);
    for (size_t row = first; row < table->row_count && (row == first || !is_total(table, row));
         row++)
        if (!isnan(ssc_number_at(table, row, "mape")) || ssc_number_at(table, row, "distance") > 0)
            put_line(out, table, row, first);
    if (!isnan(ssc_number_at(table, first, "distance")))
        ssc_put_paragraph(out, SSC_PLAIN,
                          "Idle, which no estimate has, is %s of the measured step and "
                          "adds to the distance.",
                          say_share(out->arena, table, first, "idle"));
}

static size_t row_of_file(const ssc_table *table, const char *file)
{
    size_t row = 0;
    while (row < table->row_count && ssc_text_at(table, row, "file") != file)
        row++;
    return row;
}

static void put_file(ssc_output *out, const ssc_tables *tables, size_t first)
{
    ssc_arena *arena = out->arena;
    const ssc_table *table = ssc_table_in(tables, "validation");
    const ssc_table *memory = ssc_table_in(tables, "validation_memory");
    const char *file = ssc_text_at(table, first, "file");
    ssc_put_heading(out, "%s: %s", first && strcmp(file, "avg") == 0 ? "Mean of the files" : file,
                    ssc_say_count(arena, ssc_integer_at(table, first, "rows"), "run"));
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_error(arena, table, first));
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_pick(arena, table, first));
    put_memory(out, memory, row_of_file(memory, file));
    put_measures(out, table, first);
}

/* ---- Changes ---- */

static void put_change(ssc_output *out, const ssc_table *changes, size_t row, bool names_file)
{
    ssc_arena *arena = out->arena;
    size_t measure = 0;
    while (!ssc_same_text(measures[measure].column, ssc_text_at(changes, row, "measure")))
        measure++;
    number_kind kind = measures[measure].kind;
    double before = ssc_number_at(changes, row, "before"),
           after = ssc_number_at(changes, row, "after");
    ssc_put_paragraph(out, SSC_PLAIN, "%s%s%s: %s %s by %s, from %s to %s",
                      names_file ? ssc_text_at(changes, row, "file") : "", names_file ? ", " : "",
                      ssc_text_at(changes, row, "part"), measures[measure].heading,
                      ssc_text_at(changes, row, "verdict"),
                      kind == COUNT ? ssc_format(arena, "%.3g", fabs(after - before))
                                    : ssc_format(arena, "%.1f points", 100 * fabs(after - before)),
                      say_number(arena, kind, before), say_number(arena, kind, after));
}

/* Those of totals first. */
static void put_changes(ssc_output *out, const ssc_table *changes, bool names_files)
{
    ssc_put_section(out, "%s", changes->schema->title);
    size_t shown = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row < changes->row_count; row++)
            if (is_total(changes, row) == (pass == 0) && shown++ < MOST_CHANGES)
                put_change(out, changes, row, names_files);
    if (shown > MOST_CHANGES)
        ssc_put_paragraph(out, SSC_PLAIN, "… %zu more; --table validation_changes shows all",
                          shown - MOST_CHANGES);
}

void ssc_put_validation(ssc_output *out, const ssc_tables *tables)
{
    const ssc_table *table = ssc_table_in(tables, "validation");
    const ssc_table *memory = ssc_table_in(tables, "validation_memory");
    const ssc_table *changes = ssc_table_in(tables, "validation_changes");
    size_t file_count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        if (is_total(table, row)) {
            ssc_put(out, file_count++ ? "\n" : "");
            put_file(out, tables, row);
        }
    }
    for (size_t row = 0; row < memory->row_count; row++) {
        const char *file = ssc_text_at(memory, row, "file");
        if (row_of_file(table, file) == table->row_count) {
            ssc_put(out, file_count++ ? "\n" : "");
            ssc_put_heading(out, "%s: no run has a time", file);
            put_memory(out, memory, row);
        }
    }
    if (changes->row_count)
        put_changes(out, changes, file_count > 1);
}
