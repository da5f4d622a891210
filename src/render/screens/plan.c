/* The screens of plan and predict: a narrow grid of layouts, then one layout in full. */
#include "base/names.h"
#include "base/words.h"
#include "planner/cost/estimate.h"
#include "planner/cost/layout.h"
#include "render/screens/screens.h"
#include "table/declare.h"

enum { MOST_PLANNED = 8, MOST_PREDICTED = 24 };

typedef SSC_VEC(size_t) row_list;

/* A column of the grid, from one of `predictions`. */
typedef struct {
    ssc_column shown;
    const char *source;
    double dull;  /* it is left out if every row has this value; NAN: if all have one, whichever */
    double scale; /* of numbers */
} grid_column;

static const grid_column grid_columns[] = {
    {INTEGER("row", NULL), "row", 0, 1},
    {TEXT("model", NULL), "model", NAN, 0},
    {INTEGER("gpus", NULL), "gpus", NAN, 1},
    {INTEGER("batch", NULL), "global_batch", NAN, 1},
    {INTEGER("seq", NULL), "seq_len", NAN, 1},
    {INTEGER("DP", NULL), "dp", 0, 1},
    {INTEGER("TP", NULL), "tp", 0, 1},
    {INTEGER("PP", NULL), "pp", 0, 1},
    {INTEGER("VPP", NULL), "vpp", 1, 1},
    {INTEGER("CP", NULL), "cp", 1, 1},
    {INTEGER("EP", NULL), "ep", 1, 1},
    {INTEGER("MBS", NULL), "mbs", 0, 1},
    {INTEGER("ZeRO", NULL), "zero", 0, 1},
    {TEXT("recompute", NULL), "recompute", NAN, 0},
    {TIME("step", NULL), "time_ns", 0, 1},
    {INTEGER("GiB", NULL), "memory_bytes", 0, 1 / SSC_GIB},
    {TEXT("fit", NULL), "fit", 0, 0},
    {SHARE("MFU", NULL), "mfu", 0, 1},
    {INTEGER("tokens/s", NULL), "tokens_per_s", 0, 1},
    /* Last, for a narrow screen drops columns from the right. */
    {TEXT("device", NULL), "device", NAN, 0},
    {TEXT("precision", NULL), "precision", NAN, 0},
    {INTEGER("flash", NULL), "flash", NAN, 1},
};

static ssc_cell cell_of(const ssc_table *table, size_t row, const grid_column *column)
{
    if (column->shown.type == SSC_TEXT)
        return ssc_string(ssc_text_at(table, row, column->source));
    double value = ssc_number_at(table, row, column->source) * column->scale;
    return column->shown.type == SSC_REAL ? ssc_real(value) : ssc_rounded(value);
}

static bool is_dull(const ssc_table *table, const row_list *rows, const grid_column *column)
{
    const char *name = column->source;
    bool is_text = column->shown.type == SSC_TEXT, is_dull = true;
    SSC_EACH(row, *rows) {
        if (is_text)
            is_dull &= isnan(column->dull) &&
                       ssc_text_is(table, *row, name, ssc_text_at(table, rows->at[0], name));
        else
            is_dull &=
                ssc_number_at(table, *row, name) ==
                (isnan(column->dull) ? ssc_number_at(table, rows->at[0], name) : column->dull);
    }
    return is_dull;
}

static void put_layouts(ssc_output *out, const ssc_table *table, const row_list *rows)
{
    const grid_column *kept[SSC_COUNT(grid_columns)];
    ssc_column columns[SSC_COUNT(grid_columns)];
    ssc_schema schema = {"predictions", .columns = columns};
    for (size_t i = 0; i < SSC_COUNT(grid_columns); i++)
        if (!is_dull(table, rows, &grid_columns[i])) {
            kept[schema.column_count] = &grid_columns[i];
            columns[schema.column_count++] = grid_columns[i].shown;
        }
    ssc_table grid = ssc_table_of(out->arena, &schema);
    SSC_EACH(row, *rows) {
        ssc_cell cells[SSC_COUNT(grid_columns)];
        for (size_t i = 0; i < schema.column_count; i++)
            cells[i] = cell_of(table, *row, kept[i]);
        ssc_table_add(&grid, cells, schema.column_count);
    }
    ssc_put_grid(out, &grid, SIZE_MAX);
}

static const char *say_parts(ssc_arena *arena, const ssc_table *table, size_t row)
{
    static const char *const parts[SSC_COST_COUNT][2] = {
        {"forward_ns", "forward"},    {"backward_ns", "backward"},  {"recompute_ns", "recompute"},
        {"dp_comm_ns", "DP traffic"}, {"tp_comm_ns", "TP traffic"}, {"ep_comm_ns", "EP traffic"},
        {"cp_comm_ns", "CP traffic"}, {"pp_comm_ns", "PP traffic"}, {"bubble_ns", "bubble"}};
    double time_ns = ssc_number_at(table, row, "time_ns");
    ssc_text text = {.arena = arena};
    for (size_t i = 0; i < SSC_COST_COUNT; i++) {
        double part_ns = ssc_number_at(table, row, parts[i][0]);
        if (part_ns > 0)
            ssc_text_add_item(&text, ", ", "%s %s", parts[i][1],
                              ssc_say_share(arena, part_ns / time_ns));
    }
    return ssc_format(arena, "%s a step: %s.", ssc_say_time(arena, time_ns),
                      ssc_text_string(&text));
}

static ssc_layout layout_at(const ssc_table *table, size_t row)
{
    return (ssc_layout){.dp = ssc_integer_at(table, row, "dp"),
                        .tp = ssc_integer_at(table, row, "tp"),
                        .pp = ssc_integer_at(table, row, "pp"),
                        .vpp = ssc_integer_at(table, row, "vpp"),
                        .cp = ssc_integer_at(table, row, "cp"),
                        .ep = ssc_integer_at(table, row, "ep"),
                        .mbs = ssc_integer_at(table, row, "mbs"),
                        .mbn = ssc_integer_at(table, row, "mbn"),
                        .zero = ssc_integer_at(table, row, "zero"),
                        .op = ssc_integer_at(table, row, "op"),
                        .sp = ssc_integer_at(table, row, "sp"),
                        .recompute = ssc_word_index(ssc_text_at(table, row, "recompute"),
                                                    ssc_recompute_names, SSC_RECOMPUTE_COUNT)};
}

static void put_in_full(ssc_output *out, const ssc_table *table, size_t row)
{
    ssc_arena *arena = out->arena;
    ssc_layout layout = layout_at(table, row);
    ssc_put_heading(out, "Row %zu: %s", row + 1, ssc_say_layout(arena, &layout));
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_parts(arena, table, row));
    ssc_put_paragraph(out, SSC_PLAIN,
                      "%.1f GiB at the peak: %.1f of state, %.1f of activations. Runs "
                      "fail at %.1f GiB.",
                      ssc_number_at(table, row, "memory_bytes") / SSC_GIB,
                      ssc_number_at(table, row, "state_bytes") / SSC_GIB,
                      ssc_number_at(table, row, "activation_bytes") / SSC_GIB,
                      ssc_number_at(table, row, "limit_bytes") / SSC_GIB);
}

/* Broken before a flag, with backslashes, so that the lines can be pasted into a shell. */
static void put_flags(ssc_output *out, const char *flags)
{
    for (size_t used = 0; *flags;) {
        const char *next = strstr(flags, " --");
        size_t size = next ? (size_t)(next - flags) : strlen(flags);
        if (used && used + size + strlen("  \\") > out->width) {
            ssc_put(out, " \\\n");
            used = 0;
        }
        size_t gap = used ? 1 : SSC_INDENT;
        ssc_put_repeated(out, " ", gap);
        ssc_put_bytes(out, flags, size);
        used += gap + size;
        flags += size + (next != NULL);
    }
    ssc_put(out, "\n");
}

static const char *say_parameters(ssc_arena *arena, double count)
{
    return count < 1e9 ? ssc_format(arena, "%.0fM", count / 1e6)
                       : ssc_format(arena, "%.*fB", count < 1e11, count / 1e9);
}

static void put_search(ssc_output *out, const ssc_table *search)
{
    ssc_arena *arena = out->arena;
    double all = ssc_number_at(search, 0, "parameters"),
           active = ssc_number_at(search, 0, "active_parameters");
    ssc_put_heading(out, "%s (%s parameters%s) on %.0f x %s: %.0f of %s fit",
                    ssc_text_at(search, 0, "model"), say_parameters(arena, all),
                    active < all ? ssc_format(arena, ", %s active", say_parameters(arena, active))
                                 : "",
                    ssc_number_at(search, 0, "gpus"), ssc_text_at(search, 0, "device"),
                    ssc_number_at(search, 0, "fitting"),
                    ssc_say_count(arena, ssc_integer_at(search, 0, "layouts"), "layout"));
}

/* Rows that differ only in small settings would fill the screen. */
static row_list best_of_each_split(ssc_arena *arena, const ssc_table *table)
{
    ssc_names splits = {.arena = arena};
    row_list rows = {0};
    for (size_t row = 0; row < table->row_count && rows.count < MOST_PLANNED; row++) {
        ssc_layout layout = layout_at(table, row);
        if (SSC_INTERN_TUPLE(&splits, layout.tp, layout.pp, layout.cp, layout.ep) == rows.count)
            *SSC_PUSH(arena, rows) = row;
    }
    return rows;
}

/* The fastest layouts are often those that fill the memory, so name one to fall back on. */
static void put_fallback(ssc_output *out, const ssc_table *table, size_t chosen)
{
    if (!ssc_text_is(table, chosen, "fit", "tight"))
        return;
    size_t row = ssc_find_row(table, "fit", "fits");
    const char *fallback = "";
    if (row < table->row_count)
        fallback =
            ssc_format(out->arena, " The best with room to spare is row %zu, at %s.", row + 1,
                       ssc_say_time(out->arena, ssc_number_at(table, row, "time_ns")));
    ssc_put_paragraph(out, SSC_YELLOW, "It is tight, and may run out of memory.%s", fallback);
}

void ssc_put_plan(ssc_output *out, const ssc_tables *tables)
{
    const ssc_table *search = ssc_table_in(tables, "search"),
                    *table = ssc_table_in(tables, "predictions"),
                    *flags = ssc_table_in(tables, "launch_flags");
    put_search(out, search);
    if (table->row_count == 0)
        return;
    row_list rows = best_of_each_split(out->arena, table);
    put_layouts(out, table, &rows);
    ssc_put_paragraph(
        out, SSC_DIM,
        "The best row of each split of the devices; --table predictions has the others.");
    double time_error = ssc_number_at(search, 0, "time_error");
    if (!isnan(time_error))
        ssc_put_paragraph(out, SSC_DIM, "The calibration was %s off on runs that it had not seen.",
                          ssc_say_share(out->arena, time_error));
    ssc_put(out, "\n");
    size_t chosen = (size_t)ssc_integer_at(flags, 0, "row") - 1;
    put_in_full(out, table, chosen);
    put_fallback(out, table, chosen);
    ssc_put_section(out, "Flags for %s", ssc_text_at(flags, 0, "framework"));
    put_flags(out, ssc_text_at(flags, 0, "flags"));
    if (ssc_text_at(flags, 0, "caveat"))
        ssc_put_paragraph(out, SSC_YELLOW, "%s", ssc_text_at(flags, 0, "caveat"));
}

void ssc_put_predictions(ssc_output *out, const ssc_tables *tables)
{
    const ssc_table *table = ssc_table_in(tables, "predictions");
    row_list rows = {0};
    for (size_t row = 0; row < table->row_count && row < MOST_PREDICTED; row++)
        *SSC_PUSH(out->arena, rows) = row;
    ssc_put_heading(out, "%s", table->schema->title);
    put_layouts(out, table, &rows);
    if (table->row_count == 1) {
        ssc_put(out, "\n");
        put_in_full(out, table, 0);
    } else {
        ssc_put_paragraph(out, SSC_DIM, "--format csv has all %zu rows, with their parts.",
                          table->row_count);
    }
}
