/* Input pipelines as trees, with their bottleneck marked. Those with the same stages and the same
 * bottleneck are drawn once, however many ranks have them. */
#include "base/names.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum { MOST_TREES = 4, MOST_STAGES = 40, MOST_BRIEF_STAGES = 8, DEEPEST = 12 };

typedef struct {
    size_t row;                    /* of the first such pipeline */
    size_t first_stage, end_stage; /* its rows in input_stages */
    ssc_numbers ranks;
} tree;

typedef struct {
    ssc_output *out;
    const ssc_table *pipelines, *stages;
    SSC_VEC(tree) trees; /* those with a bottleneck first */
} forest;

static const char *about(const forest *all, const tree *one, const char *column)
{
    return ssc_text_at(all->pipelines, one->row, column);
}

static bool is_minddata(const forest *all, const tree *one)
{
    return ssc_same_text(about(all, one, "framework"), "MindData");
}

static size_t depth_at(const forest *all, size_t stage)
{
    return (size_t)ssc_number_at(all->stages, stage, "depth");
}

/* ---- Grouping ---- */

static ssc_str signature(const forest *all, const tree *one)
{
    static const char *const columns[] = {"framework", "bottleneck", "cause", "slow_stage"};
    ssc_text text = {.arena = all->out->arena};
    for (size_t i = 0; i < SSC_COUNT(columns); i++)
        ssc_text_printf(&text, "%s\n",
                        about(all, one, columns[i]) ? about(all, one, columns[i]) : "");
    for (size_t stage = one->first_stage; stage < one->end_stage; stage++)
        ssc_text_printf(&text, "%zu %s %.0f\n", depth_at(all, stage),
                        ssc_text_at(all->stages, stage, "label"),
                        ssc_number_at(all->stages, stage, "num_workers"));
    return (ssc_str){text.at, text.count};
}

static void gather(forest *all, ssc_names *signatures, bool with_bottleneck)
{
    ssc_arena *arena = all->out->arena;
    for (tree one = {0}; one.row < all->pipelines->row_count; one.row++) {
        one.first_stage = one.end_stage;
        while (ssc_number_at(all->stages, one.end_stage, "pipeline") == (double)one.row)
            one.end_stage++;
        if ((about(all, &one, "bottleneck") != NULL) != with_bottleneck)
            continue;
        ssc_name index = ssc_intern(signatures, signature(all, &one));
        if (index == all->trees.count)
            *SSC_PUSH(arena, all->trees) = one;
        *SSC_PUSH(arena, all->trees.at[index].ranks) =
            ssc_integer_at(all->pipelines, one.row, "rank");
    }
}

static forest forest_of(ssc_output *out, const ssc_tables *tables)
{
    forest all = {
        out, ssc_table_in(tables, "input_pipelines"), ssc_table_in(tables, "input_stages"), {0}};
    ssc_names signatures = {.arena = out->arena};
    gather(&all, &signatures, true);
    gather(&all, &signatures, false);
    return all;
}

/* ---- One tree ---- */

/* Both of MindData's rules for a bottleneck need them. */
static bool lacks_cpu_figures(const forest *all, const tree *one)
{
    for (size_t stage = one->first_stage; stage < one->end_stage; stage++)
        if (!isnan(ssc_number_at(all->stages, stage, "avg_cpu_pct_per_worker")))
            return false;
    return is_minddata(all, one);
}

static const char *say_verdict(const forest *all, const tree *one)
{
    ssc_arena *arena = all->out->arena;
    const char *bottleneck = about(all, one, "bottleneck"), *slow = about(all, one, "slow_stage");
    if (!bottleneck)
        return lacks_cpu_figures(all, one) ? "the bottleneck is unknown without CPU for each worker"
                                           : "no bottleneck found";
    if (ssc_same_text(about(all, one, "framework"), "DataLoader"))
        return "too slow";
    return strcmp(bottleneck, slow) == 0
               ? ssc_format(arena, "%s is the bottleneck", bottleneck)
               : ssc_format(arena, "%s is too slow, and starves %s", slow, bottleneck);
}

static void put_title(const forest *all, tree *one)
{
    ssc_arena *arena = all->out->arena;
    const char *noun = is_minddata(all, one) ? "device" : "rank";
    ssc_put_heading(all->out, "%s pipeline of %s: %s", about(all, one, "framework"),
                    ssc_say_list(arena, noun, &one->ranks), say_verdict(all, one));
}

static void put_batch_times(const forest *all, const tree *one)
{
    static const struct {
        const char *column, *meaning;
    } times[] = {
        {"batch_ns", "in all"}, {"wait_ns", "of waiting"}, {"push_ns", "of sending to the device"}};
    ssc_arena *arena = all->out->arena;
    ssc_text text = {.arena = arena};
    for (size_t i = 0; i < SSC_COUNT(times); i++) {
        double time_ns = ssc_number_at(all->pipelines, one->row, times[i].column);
        if (time_ns > 0)
            ssc_text_printf(&text, "%s%s %s",
                            text.count ? ", " : "For each batch: ", ssc_say_time(arena, time_ns),
                            times[i].meaning);
    }
    if (text.count)
        ssc_put_paragraph(all->out, SSC_PLAIN, "%s.", ssc_text_string(&text));
}

static bool has_later_sibling(const forest *all, const tree *one, size_t stage, size_t depth)
{
    do
        stage++;
    while (stage < one->end_stage && depth_at(all, stage) > depth);
    return stage < one->end_stage && depth_at(all, stage) == depth;
}

static const char *draw_branch(const forest *all, const tree *one, size_t stage)
{
    ssc_text text = {.arena = all->out->arena};
    size_t depth = depth_at(all, stage);
    for (size_t level = depth > DEEPEST ? depth - DEEPEST + 1 : 1; level <= depth; level++) {
        bool goes_on = has_later_sibling(all, one, stage, level);
        ssc_text_printf(&text, "%s", level < depth ? (goes_on ? "│" : " ") : goes_on ? "├" : "└");
    }
    ssc_text_printf(&text, "%s%s", depth ? " " : "", ssc_text_at(all->stages, stage, "label"));
    return ssc_text_string(&text);
}

static const char *mark_of(const forest *all, const tree *one, size_t stage)
{
    const char *label = ssc_text_at(all->stages, stage, "label");
    if (!about(all, one, "bottleneck"))
        return NULL;
    return ssc_same_text(label, about(all, one, "bottleneck"))   ? "◀ bottleneck"
           : ssc_same_text(label, about(all, one, "slow_stage")) ? "◀ too slow"
                                                                 : "";
}

static ssc_cell figure(const forest *all, size_t stage, const char *column)
{
    return ssc_rounded(ssc_number_at(all->stages, stage, column));
}

static ssc_cell share(const forest *all, size_t stage, const char *column)
{
    return ssc_real(ssc_number_at(all->stages, stage, column) / 100);
}

static void put_stages(const forest *all, const tree *one)
{
    static const ssc_column columns[] = {
        {"stage", SSC_TEXT, SSC_UNIT_NONE, NULL},
        {"", SSC_TEXT, SSC_UNIT_NONE, NULL},
        {"workers", SSC_INTEGER, SSC_UNIT_NONE, NULL},
        {"CPU each", SSC_REAL, SSC_UNIT_SHARE, NULL},
        {"queue full", SSC_REAL, SSC_UNIT_SHARE, NULL},
        {"empty", SSC_REAL, SSC_UNIT_SHARE, NULL},
        {"waited for_ns", SSC_INTEGER, SSC_UNIT_NS, NULL},
        {"calls", SSC_INTEGER, SSC_UNIT_NONE, NULL},
    };
    static const ssc_schema schema = {"input_stages", .columns = columns, SSC_COUNT(columns)};
    ssc_table grid = ssc_table_of(all->out->arena, &schema);
    for (size_t stage = one->first_stage; stage < one->end_stage; stage++)
        SSC_ROW(&grid, ssc_string(grid.row_count < MOST_STAGES ? draw_branch(all, one, stage) : ""),
                ssc_string(mark_of(all, one, stage)), figure(all, stage, "num_workers"),
                share(all, stage, "avg_cpu_pct_per_worker"),
                share(all, stage, "queue_utilization_pct"),
                share(all, stage, "queue_empty_freq_pct"), figure(all, stage, "wait_ns"),
                figure(all, stage, "calls"));
    if (grid.row_count)
        ssc_put_grid(all->out, &grid, MOST_STAGES);
}

static void put_tree(const forest *all, tree *one)
{
    put_title(all, one);
    if (is_minddata(all, one) && all->pipelines->row_count > 1)
        ssc_put_paragraph(all->out, SSC_DIM, "From %s", about(all, one, "source"));
    else if (one->ranks.count > 1)
        ssc_put_paragraph(all->out, SSC_DIM, "The figures are rank %.0f's.",
                          ssc_number_at(all->pipelines, one->row, "rank"));
    put_batch_times(all, one);
    put_stages(all, one);
}

/* ---- Pages ---- */

static void put_absence(ssc_output *out, const ssc_tables *tables)
{
    ssc_put_heading(out, "Input pipelines");
    ssc_put_paragraph(
        out, SSC_PLAIN,
        ssc_table_in(tables, "dataloader")->row_count
            ? "This profile has no stages, but `stepscope system` shows its data loader's times."
            : "Not in this profile. MindData's files, tf.data's events in an XPlane and "
              "PyTorch's DataLoader spans would show one.");
}

void ssc_put_input(ssc_output *out, const ssc_tables *tables)
{
    forest all = forest_of(out, tables);
    if (all.trees.count == 0)
        put_absence(out, tables);
    for (size_t i = 0; i < all.trees.count && i < MOST_TREES; i++) {
        ssc_put(out, i ? "\n" : "");
        put_tree(&all, &all.trees.at[i]);
    }
    if (all.trees.count > MOST_TREES)
        ssc_put_paragraph(
            out, SSC_DIM, "and %s; --table input_pipelines lists all",
            ssc_say_count(out->arena, (int64_t)(all.trees.count - MOST_TREES), "other pipeline"));
}

/* A healthy rank's pipeline, and a DataLoader's one stage, would add nothing to the summary. */
static bool tells_something(const forest *all, const tree *one)
{
    return is_minddata(all, one) ||
           (about(all, one, "bottleneck") && one->end_stage - one->first_stage > 1);
}

void ssc_put_input_brief(ssc_output *out, const ssc_tables *tables)
{
    forest all = forest_of(out, tables);
    tree *one = all.trees.at, *end = one ? one + all.trees.count : NULL;
    while (one != end && !tells_something(&all, one))
        one++;
    if (one == end)
        return;
    ssc_put(out, "\n");
    bool is_small = one->end_stage - one->first_stage <= MOST_BRIEF_STAGES;
    if (is_small)
        put_tree(&all, one);
    else
        put_title(&all, one);
    if (!is_small || all.trees.count > 1)
        ssc_put_paragraph(out, SSC_DIM, "`stepscope input` shows every pipeline and stage.");
}
