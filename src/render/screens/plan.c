/* The screens of plan and predict: a narrow grid of layouts, then one layout in full. */
#include "base/names.h"
#include "base/words.h"
#include "planner/cost/estimate.h"
#include "planner/cost/layout.h"
#include "render/screens/screens.h"

enum { MOST_PLANNED = 8, MOST_PREDICTED = 24 };

typedef SSC_VEC(size_t) row_list;

/* A column of the grid, from one of `predictions`. */
typedef struct {
    ssc_column shown;
    size_t source;
    double dull;  /* it is left out if every row has this value; NAN: if all have one, whichever */
    double scale; /* of numbers */
} grid_column;

#define FROM(column) SSC_COLUMN(predictions, column)
static const grid_column grid_columns[] = {
    {{"row", .type = SSC_INTEGER}, FROM(row), 0, 1},
    {{"model", .type = SSC_TEXT}, FROM(model), NAN, 0},
    {{"gpus", .type = SSC_INTEGER}, FROM(gpus), NAN, 1},
    {{"batch", .type = SSC_INTEGER}, FROM(global_batch), NAN, 1},
    {{"seq", .type = SSC_INTEGER}, FROM(seq_len), NAN, 1},
    {{"DP", .type = SSC_INTEGER}, FROM(dp), 0, 1},
    {{"TP", .type = SSC_INTEGER}, FROM(tp), 0, 1},
    {{"PP", .type = SSC_INTEGER}, FROM(pp), 0, 1},
    {{"VPP", .type = SSC_INTEGER}, FROM(vpp), 1, 1},
    {{"CP", .type = SSC_INTEGER}, FROM(cp), 1, 1},
    {{"EP", .type = SSC_INTEGER}, FROM(ep), 1, 1},
    {{"ETP", .type = SSC_INTEGER}, FROM(etp), NAN, 1},
    {{"MBS", .type = SSC_INTEGER}, FROM(mbs), 0, 1},
    {{"ZeRO", .type = SSC_INTEGER}, FROM(zero), 0, 1},
    {{"recompute", .type = SSC_TEXT}, FROM(recompute), NAN, 0},
    {{"step_ns", SSC_INTEGER, .unit = SSC_UNIT_NS}, FROM(time_ns), 0, 1},
    {{"tier", .type = SSC_INTEGER}, FROM(tier), NAN, 1},
    {{"GiB", .type = SSC_INTEGER}, FROM(memory_bytes), 0, 1 / SSC_GIB},
    {{"fit", .type = SSC_TEXT}, FROM(fit), 0, 0},
    {{"MFU", SSC_REAL, .unit = SSC_UNIT_SHARE}, FROM(mfu), 0, 1},
    {{"tokens/s", .type = SSC_INTEGER}, FROM(tokens_per_s), 0, 1},
    /* Last, for a narrow screen drops columns from the right. */
    {{"device", .type = SSC_TEXT}, FROM(device), NAN, 0},
    {{"precision", .type = SSC_TEXT}, FROM(precision), NAN, 0},
    {{"flash", .type = SSC_INTEGER}, FROM(flash), NAN, 1},
};

static ssc_value cell_of(const ssc_table *table, size_t row, const grid_column *column)
{
    if (column->shown.type != SSC_INTEGER)
        return ssc_table_value(table, row, column->source);
    return (ssc_value){
        .integer = ssc_rounded(ssc_table_number(table, row, column->source) * column->scale)};
}

static bool is_dull(const ssc_table *table, const row_list *rows, const grid_column *column)
{
    size_t source = column->source;
    bool is_text = column->shown.type == SSC_TEXT, is_dull = true;
    SSC_EACH(row, *rows) {
        if (is_text)
            is_dull &=
                isnan(column->dull) && ssc_same_text(ssc_table_text(table, *row, source),
                                                     ssc_table_text(table, rows->at[0], source));
        else
            is_dull &= isnan(ssc_table_number(table, *row, source)) ||
                       ssc_table_number(table, *row, source) ==
                           (isnan(column->dull) ? ssc_table_number(table, rows->at[0], source)
                                                : column->dull);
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
    ssc_table grid = ssc_table_of(out->arena, schema);
    SSC_EACH(row, *rows) {
        ssc_value cells[SSC_COUNT(grid_columns)];
        for (size_t i = 0; i < schema.column_count; i++)
            cells[i] = cell_of(table, *row, kept[i]);
        ssc_table_add(&grid, cells);
    }
    ssc_put_grid(out, &grid, SIZE_MAX);
}

static const char *say_parts(ssc_arena *arena, const ssc_predictions_rows *table, size_t row)
{
    static const struct {
        size_t column;
        const char *label;
    } parts[SSC_COST_COUNT] = {{FROM(forward_ns), "forward"},     {FROM(backward_ns), "backward"},
                               {FROM(recompute_ns), "recompute"}, {FROM(dp_comm_ns), "DP traffic"},
                               {FROM(tp_comm_ns), "TP traffic"},  {FROM(ep_comm_ns), "EP traffic"},
                               {FROM(cp_comm_ns), "CP traffic"},  {FROM(pp_comm_ns), "PP traffic"},
                               {FROM(bubble_ns), "bubble"}};
    double time_ns = ssc_number(table->at[row].time_ns);
    ssc_text text = {.arena = arena};
    for (size_t i = 0; i < SSC_COST_COUNT; i++) {
        double part_ns = ssc_table_number(&table->any, row, parts[i].column);
        if (part_ns > 0)
            ssc_text_add_item(&text, ", ", "%s %s", parts[i].label,
                              ssc_say_share(arena, part_ns / time_ns));
    }
    return ssc_format(arena, "%s a step (%s to %s): %s.", ssc_say_time(arena, time_ns),
                      ssc_say_time(arena, ssc_number(table->at[row].time_low_ns)),
                      ssc_say_time(arena, ssc_number(table->at[row].time_high_ns)),
                      ssc_text_string(&text));
}

static ssc_layout layout_at(const ssc_predictions_row *row)
{
    return (ssc_layout){
        .dp = row->dp,
        .tp = row->tp,
        .pp = row->pp,
        .vpp = row->vpp,
        .cp = row->cp,
        .ep = row->ep,
        .etp = row->etp,
        .mbs = row->mbs,
        .mbn = row->mbn,
        .zero = row->zero,
        .op = row->op,
        .sp = row->sp,
        .recompute = ssc_word_index(row->recompute, ssc_recompute_names, SSC_RECOMPUTE_COUNT)};
}

static void put_in_full(ssc_output *out, const ssc_predictions_rows *table, size_t row)
{
    ssc_arena *arena = out->arena;
    ssc_layout layout = layout_at(&table->at[row]);
    ssc_put_heading(out, "Row %zu: %s", row + 1, ssc_say_layout(arena, &layout));
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_parts(arena, table, row));
    ssc_put_paragraph(
        out, SSC_PLAIN,
        "%.1f GiB at the peak: %.1f of state, %.1f of activations. The limit is %.1f GiB.",
        ssc_number(table->at[row].memory_bytes) / SSC_GIB,
        ssc_number(table->at[row].state_bytes) / SSC_GIB,
        ssc_number(table->at[row].activation_bytes) / SSC_GIB,
        ssc_number(table->at[row].limit_bytes) / SSC_GIB);
    if (table->at[row].remedy)
        ssc_put_paragraph(out, SSC_PLAIN, "The cheapest way to make it fit is %s.",
                          table->at[row].remedy);
    ssc_text settings = {.arena = arena};
    for (size_t column = FROM(recompute_modules); column <= FROM(mtp_layers); column++) {
        const char *value = ssc_readable_cell(arena, &table->any, row, column);
        if (ssc_word_index(value, (const char *[]){"-", "0", "none"}, 3) < 0)
            ssc_text_add_item(&settings, ", ", "%s %s", table->any.schema->columns[column].name,
                              value);
    }
    if (settings.count)
        ssc_put_paragraph(out, SSC_PLAIN, "With %s.", ssc_text_string(&settings));
}

static void put_doubts(ssc_output *out, const ssc_predictions_rows *table)
{
    ssc_numbers next = {0};
    int64_t tied_count = 0;
    SSC_EACH(row, *table) {
        tied_count += row->tier == 1;
        if (row->measure_next != SSC_UNKNOWN)
            *SSC_PUSH(out->arena, next) = row->row;
    }
    if (tied_count > 1)
        ssc_put_paragraph(out, SSC_PLAIN, "The %.0f layouts%s of tier 1 are too close to rank.",
                          (double)tied_count,
                          (size_t)tied_count == table->count ? " that were kept" : "");
    if (next.count > 1)
        ssc_put_paragraph(out, SSC_PLAIN, "Measuring %s would be most informative.",
                          ssc_say_list(out->arena, "row", &next));
}

static void put_lines(ssc_output *out, const char *text)
{
    for (size_t size; text && *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, "\n");
        ssc_putf(out, "%*s%.*s\n", SSC_INDENT, "", (int)size, text);
    }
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

static void put_search(ssc_output *out, const ssc_search_row *search)
{
    ssc_arena *arena = out->arena;
    double all = ssc_number(search->parameters), active = ssc_number(search->active_parameters);
    ssc_put_heading(out, "%s (%s parameters%s) on %.0f x %s: %.0f of %s fit", search->model,
                    say_parameters(arena, all),
                    active < all ? ssc_format(arena, ", %s active", say_parameters(arena, active))
                                 : "",
                    ssc_number(search->gpus), search->device, ssc_number(search->fitting),
                    ssc_say_count(arena, search->layouts, "layout"));
}

/* Rows that differ only in small settings would fill the screen. */
static row_list best_of_each_split(ssc_arena *arena, const ssc_predictions_rows *table)
{
    ssc_names splits = {.arena = arena};
    row_list rows = {0};
    for (size_t row = 0; row < table->count && rows.count < MOST_PLANNED; row++) {
        ssc_layout layout = layout_at(&table->at[row]);
        if (SSC_INTERN_TUPLE(&splits, layout.tp, layout.pp, layout.cp, layout.ep) == rows.count)
            *SSC_PUSH(arena, rows) = row;
    }
    return rows;
}

/* The fastest layouts are often those that fill the memory, so name one to fall back on. */
static void put_fallback(ssc_output *out, const ssc_predictions_rows *table, size_t chosen)
{
    if (!ssc_same_text(table->at[chosen].fit, "tight"))
        return;
    size_t row = ssc_table_find(&table->any, 0, FROM(fit), "fits");
    const char *fallback = "";
    if (row < table->count)
        fallback =
            ssc_format(out->arena, " The best with memory headroom is row %zu, at %s.", row + 1,
                       ssc_say_time(out->arena, ssc_number(table->at[row].time_ns)));
    ssc_put_paragraph(out, SSC_YELLOW, "It is tight, and may run out of memory.%s", fallback);
}

void ssc_put_plan(ssc_output *out, const ssc_tables *tables)
{
    const ssc_search_row *search = SSC_AT(tables->search, 0);
    const ssc_predictions_rows *table = &tables->predictions;
    const ssc_launch_flags_row *flags = SSC_AT(tables->launch_flags, 0);
    put_search(out, search);
    if (table->count == 0)
        return;
    row_list rows = best_of_each_split(out->arena, table);
    put_layouts(out, &table->any, &rows);
    ssc_put_paragraph(out, SSC_DIM,
                      "These are the best rows for each split of the devices; --table predictions "
                      "has the others.");
    put_doubts(out, table);
    double time_error = search->time_error;
    if (!isnan(time_error))
        ssc_put_paragraph(out, SSC_DIM, "The calibration's error on held-out runs was %s.",
                          ssc_say_share(out->arena, time_error));
    ssc_put(out, "\n");
    size_t chosen = (size_t)flags->row - 1;
    put_in_full(out, table, chosen);
    put_fallback(out, table, chosen);
    bool is_recipe = ssc_same_text(flags->framework, "torchtitan");
    ssc_put_section(out, is_recipe ? "For a recipe of torchtitan 0.4, before it returns its config"
                                   : "Flags for megatron 0.21");
    put_lines(out, flags->environment);
    (is_recipe ? put_lines : put_flags)(out, flags->flags);
    if (flags->caveat)
        ssc_put_paragraph(out, SSC_YELLOW, "%s", flags->caveat);
}

void ssc_put_predictions(ssc_output *out, const ssc_tables *tables)
{
    const ssc_predictions_rows *table = &tables->predictions;
    row_list rows = {0};
    for (size_t row = 0; row < table->count && row < MOST_PREDICTED; row++)
        *SSC_PUSH(out->arena, rows) = row;
    ssc_put_heading(out, "%s", table->any.schema->title);
    put_layouts(out, &table->any, &rows);
    if (table->count == 1) {
        ssc_put(out, "\n");
        put_in_full(out, table, 0);
    } else {
        ssc_put_paragraph(out, SSC_DIM, "--format csv has all %zu rows, with their parts.",
                          table->count);
    }
}
