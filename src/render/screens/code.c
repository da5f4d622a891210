/* Where in the program the time goes: the screen of `stepscope code`, and a few lines of the
 * summary. */
#include "base/names.h"
#include "base/stats.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum {
    MOST_TREE_ROWS = 24,
    MOST_PLACES = 6,
    MOST_IN_A_LINE = 5,
    LABEL_WIDTH = 9,
    LONGEST_NAME_BYTES = 48
};
/* Less than this share of the work is left to the tables. */
#define LEAST_SHARE 0.01
/* The summary explains idle time from this share of the step on. */
#define LEAST_IDLE_SHARE 0.1

/* ---- Shares in a line ---- */

static const char *shorten(ssc_arena *arena, const char *name)
{
    return strlen(name) <= LONGEST_NAME_BYTES
               ? name
               : ssc_format(arena, "%.*s…", (int)ssc_character_start(name, LONGEST_NAME_BYTES),
                            name);
}

void ssc_put_portions(ssc_output *out, const char *label, ssc_portions all, size_t most)
{
    ssc_text text = {.arena = out->arena};
    SSC_SORT(all, ssc_compare_double);
    for (size_t i = all.count; i-- > 0 && i + most >= all.count && all.at[i].share >= LEAST_SHARE;)
        ssc_text_add_item(&text, ", ", "%s %s", shorten(out->arena, all.at[i].name),
                          ssc_say_share(out->arena, all.at[i].share));
    if (text.count == 0)
        return;
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_put_fitted(out, label, LABEL_WIDTH, false);
    ssc_put_wrapped(out, SSC_PLAIN, SSC_INDENT + LABEL_WIDTH, ssc_text_string(&text));
}

static void put_passes(ssc_output *out, const ssc_tables *tables)
{
    ssc_portions all = {0};
    SSC_EACH(row, tables->passes)
        *SSC_PUSH(out->arena, all) = (ssc_portion){row->share, row->pass};
    if (all.count > 1)
        ssc_put_portions(out, "passes", all, all.count);
}

static void put_classes(ssc_output *out, const ssc_tables *tables, size_t most)
{
    double comm_share = fmax(0, SSC_FIND(tables->kernel_classes, class, "communication")->share);
    ssc_portions all = {0};
    SSC_EACH(row, tables->kernel_classes)
        if (strcmp(row->class, "communication") != 0 &&
            (strcmp(row->class, "other") != 0 || row->share < 1 - comm_share - LEAST_SHARE))
            *SSC_PUSH(out->arena, all) = (ssc_portion){row->share / (1 - comm_share), row->class};
    ssc_put_portions(out, "kernels", all, most);
}

/* Each kind of module by its own work, wherever it lies in the model. */
static void put_kinds(ssc_output *out, const ssc_tables *tables, size_t most)
{
    ssc_portions all = {0};
    ssc_names names = {.arena = out->arena};
    SSC_EACH(row, tables->code_tree) {
        if (!row->name || row->step_ns == 0)
            continue;
        ssc_name index = ssc_intern(&names, ssc_str_of(row->name));
        if (index == all.count)
            *SSC_PUSH(out->arena, all) = (ssc_portion){0, row->name};
        all.at[index].share += row->share * (double)row->self_ns / (double)row->step_ns;
    }
    if (ssc_same_text(tables->attribution.at->basis, "module"))
        ssc_put_portions(out, "modules", all, most);
}

/* ---- Grids ---- */

static int compare_times(const void *a, const void *b)
{
    return ssc_compare_int64(b, a);
}

static void put_tree(ssc_output *out, const ssc_tables *tables)
{
    const char *basis = tables->attribution.at->basis;
    const ssc_column columns[] = {{basis, .type = SSC_TEXT},
                                  {"share", SSC_REAL, .unit = SSC_UNIT_SHARE},
                                  {"forward_ns", SSC_INTEGER, .unit = SSC_UNIT_NS},
                                  {"backward_ns", SSC_INTEGER, .unit = SSC_UNIT_NS},
                                  {"recompute_ns", SSC_INTEGER, .unit = SSC_UNIT_NS},
                                  {"optimizer_ns", SSC_INTEGER, .unit = SSC_UNIT_NS}};
    ssc_table grid =
        ssc_table_of(out->arena, (ssc_schema){"code_tree", .columns = columns, SSC_COUNT(columns)});
    ssc_numbers times_ns = {0};
    SSC_EACH(row, tables->code_tree)
        *SSC_PUSH(out->arena, times_ns) = row->step_ns;
    SSC_SORT(times_ns, compare_times);
    int64_t hidden_ns = times_ns.count > MOST_TREE_ROWS ? times_ns.at[MOST_TREE_ROWS] : -1;
    SSC_EACH(row, tables->code_tree) {
        if (row->step_ns <= hidden_ns || row->share < LEAST_SHARE)
            continue;
        const char *name = ssc_format(
            out->arena, "%*s%s%s", (int)row->depth, "",
            row->name ? shorten(out->arena, row->name) : ssc_format(out->arena, "(no %s)", basis),
            row->count > 1 ? ssc_format(out->arena, " ×%.0f", (double)row->count) : "");
        ssc_table_add(&grid, (ssc_value[]){{.text = name},
                                           {.real = row->share},
                                           {.integer = row->forward_ns},
                                           {.integer = row->backward_ns},
                                           {.integer = row->recompute_ns},
                                           {.integer = row->optimizer_ns}});
    }
    if (grid.count)
        ssc_put_grid(out, &grid, SIZE_MAX);
    if (grid.count < tables->code_tree.count)
        ssc_put_paragraph(out, SSC_DIM, "%zu smaller rows are in --table code_tree.",
                          tables->code_tree.count - grid.count);
}

static const char *say_gaps(ssc_arena *arena, const ssc_idle_places_row *row)
{
    static const char *const remarks[][2] = {{"launch", " (short gaps)"},
                                             {"sync", " (synchronising)"},
                                             {"device", " (not seen to wait for the host)"}};
    const char *remark = "";
    for (size_t i = 0; i < SSC_COUNT(remarks); i++)
        remark = strcmp(row->kind, remarks[i][0]) == 0 ? remarks[i][1] : remark;
    return ssc_format(arena, "%s%s", row->where ? row->where : "no recorded event", remark);
}

static void put_places(ssc_output *out, const ssc_tables *tables, size_t most)
{
    enum { TIME_WIDTH = 8, SHARE_WIDTH = 7 };
    for (size_t i = 0; i < tables->idle_places.count && i < most; i++) {
        const ssc_idle_places_row *row = &tables->idle_places.at[i];
        if (i && row->share < LEAST_SHARE / 10)
            break;
        ssc_put_repeated(out, " ", SSC_INDENT);
        ssc_put_fitted(out, ssc_say_time(out->arena, (double)row->step_ns), TIME_WIDTH, true);
        ssc_put_fitted(out, ssc_say_share(out->arena, row->share), SHARE_WIDTH, true);
        ssc_put(out, "  ");
        ssc_put_wrapped(out, SSC_PLAIN, SSC_INDENT + TIME_WIDTH + SHARE_WIDTH + 2,
                        say_gaps(out->arena, row));
    }
}

static void put_unattributed(ssc_output *out, const ssc_attribution_row *row)
{
    ssc_text text = {.arena = out->arena};
    double no_launch = (double)row->no_launch_ns / (double)row->total_ns,
           no_module = (double)row->no_module_ns / (double)row->work_ns;
    if (no_launch >= LEAST_SHARE)
        ssc_text_printf(
            &text,
            "%s of the device's time has no recorded launch, and counts only among the kernels.",
            ssc_say_share(out->arena, no_launch));
    if (no_module >= LEAST_SHARE)
        ssc_text_add_item(&text, " ", "%s of the %s is in no module.",
                          ssc_say_share(out->arena, no_module), text.count ? "rest" : "work");
    if (row->hint)
        ssc_text_add_item(&text, " ", "For more detail: %s.", row->hint);
    if (text.count)
        ssc_put_paragraph(out, SSC_DIM, "%s", ssc_text_string(&text));
}

/* ---- The screens ---- */

void ssc_put_code(ssc_output *out, const ssc_tables *tables)
{
    if (tables->attribution.count == 0) {
        ssc_put_heading(out, "Code");
        ssc_put_paragraph(out, SSC_PLAIN, "Not in this profile.");
        return;
    }
    ssc_put_heading(out, "The %s's work in %s", tables->attribution.at->runs_on,
                    SSC_AT(tables->run, 0)->steps != SSC_UNKNOWN ? "a step" : "the capture");
    put_tree(out, tables);
    ssc_put(out, "\n");
    put_passes(out, tables);
    put_kinds(out, tables, 2 * MOST_IN_A_LINE);
    put_classes(out, tables, SIZE_MAX / 2);
    put_unattributed(out, tables->attribution.at);
    if (tables->idle_places.count)
        ssc_put_section(out, "%s", tables->idle_places.any.schema->title);
    put_places(out, tables, MOST_PLACES);
}

void ssc_put_code_brief(ssc_output *out, const ssc_tables *tables)
{
    bool tells_classes = tables->kernel_classes.count >
                         (size_t)(SSC_COUNT_ROWS(tables->kernel_classes, class, "other") +
                                  SSC_COUNT_ROWS(tables->kernel_classes, class, "communication"));
    if (tells_classes) {
        ssc_put_section(out, "The compute");
        put_passes(out, tables);
        put_kinds(out, tables, MOST_IN_A_LINE - 1);
        put_classes(out, tables, MOST_IN_A_LINE);
        ssc_put_mfu_brief(out, tables);
    }
    double idle_ns = ssc_sum_over_ranks(tables, SSC_COLUMN(rank_time, idle_ns));
    double duration_ns = ssc_sum_over_ranks(tables, SSC_COLUMN(rank_time, duration_ns));
    SSC_EACH(row, tables->findings)
        idle_ns -= strcmp(row->id, "host_bound") == 0
                       ? ssc_number(row->cost_ns) * (double)tables->rank_time.count
                       : 0;
    if (idle_ns >= LEAST_IDLE_SHARE * duration_ns && tables->idle_places.count) {
        ssc_put_section(out, "%s", tables->idle_places.any.schema->title);
        put_places(out, tables, 3);
    }
}
