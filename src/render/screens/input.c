/* Input pipelines as trees, with their bottleneck marked. Those with the same stages and the same
 * bottleneck are drawn once, however many ranks have them. */
#include "base/names.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum { MOST_TREES = 4, MOST_STAGES = 40, MOST_BRIEF_STAGES = 8, DEEPEST = 12 };

typedef struct {
    const ssc_input_pipelines_row *pipeline; /* the first of them */
    size_t first_stage, end_stage;           /* its rows in input_stages */
    ssc_numbers ranks;
} tree;

typedef struct {
    ssc_output *out;
    const ssc_input_pipelines_rows *pipelines;
    const ssc_input_stages_rows *stages;
    SSC_VEC(tree) trees; /* those with a bottleneck first */
} forest;

static bool is_minddata(const tree *one)
{
    return ssc_same_text(one->pipeline->framework, "MindData");
}

static size_t depth_at(const forest *all, size_t stage)
{
    return (size_t)all->stages->at[stage].depth;
}

/* ---- Grouping ---- */

static ssc_str signature(const forest *all, const tree *one)
{
    const ssc_input_pipelines_row *row = one->pipeline;
    const char *verdict[] = {row->framework, row->bottleneck, row->cause, row->slow_stage};
    ssc_text text = {.arena = all->out->arena};
    for (size_t i = 0; i < SSC_COUNT(verdict); i++)
        ssc_text_printf(&text, "%s\n", verdict[i] ? verdict[i] : "");
    for (size_t stage = one->first_stage; stage < one->end_stage; stage++)
        ssc_text_printf(&text, "%zu %s %.0f\n", depth_at(all, stage), all->stages->at[stage].label,
                        ssc_number(all->stages->at[stage].num_workers));
    return (ssc_str){text.at, text.count};
}

static void gather(forest *all, ssc_names *signatures, bool with_bottleneck)
{
    ssc_arena *arena = all->out->arena;
    tree one = {0};
    SSC_EACH(pipeline, *all->pipelines) {
        one.pipeline = pipeline;
        one.first_stage = one.end_stage;
        while (SSC_AT(*all->stages, one.end_stage)->pipeline == pipeline->pipeline)
            one.end_stage++;
        if ((one.pipeline->bottleneck != NULL) != with_bottleneck)
            continue;
        ssc_name index = ssc_intern(signatures, signature(all, &one));
        if (index == all->trees.count)
            *SSC_PUSH(arena, all->trees) = one;
        *SSC_PUSH(arena, all->trees.at[index].ranks) = pipeline->rank;
    }
}

static forest forest_of(ssc_output *out, const ssc_tables *tables)
{
    forest all = {out, &tables->input_pipelines, &tables->input_stages, {0}};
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
        if (!isnan(all->stages->at[stage].avg_cpu_pct_per_worker))
            return false;
    return is_minddata(one);
}

static const char *say_verdict(const forest *all, const tree *one)
{
    ssc_arena *arena = all->out->arena;
    const char *bottleneck = one->pipeline->bottleneck, *slow = one->pipeline->slow_stage;
    if (!bottleneck)
        return lacks_cpu_figures(all, one) ? "the bottleneck is unknown without CPU for each worker"
                                           : "no bottleneck found";
    if (ssc_same_text(one->pipeline->framework, "DataLoader"))
        return "too slow";
    return strcmp(bottleneck, slow) == 0
               ? ssc_format(arena, "%s is the bottleneck", bottleneck)
               : ssc_format(arena, "%s is too slow, and starves %s", slow, bottleneck);
}

static void put_title(const forest *all, tree *one)
{
    ssc_arena *arena = all->out->arena;
    const char *noun = is_minddata(one) ? "device" : "rank";
    ssc_put_heading(all->out, "%s pipeline of %s: %s", one->pipeline->framework,
                    ssc_say_list(arena, noun, &one->ranks), say_verdict(all, one));
}

static void put_batch_times(const forest *all, const tree *one)
{
    const struct {
        int64_t ns;
        const char *meaning;
    } times[] = {{one->pipeline->batch_ns, "in all"},
                 {one->pipeline->wait_ns, "of waiting"},
                 {one->pipeline->push_ns, "of sending to the device"}};
    ssc_arena *arena = all->out->arena;
    ssc_text text = {.arena = arena};
    for (size_t i = 0; i < SSC_COUNT(times); i++) {
        double time_ns = ssc_number(times[i].ns);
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
    ssc_text_printf(&text, "%s%s", depth ? " " : "", all->stages->at[stage].label);
    return ssc_text_string(&text);
}

static const char *mark_of(const forest *all, const tree *one, size_t stage)
{
    const char *label = all->stages->at[stage].label;
    if (!one->pipeline->bottleneck)
        return NULL;
    return ssc_same_text(label, one->pipeline->bottleneck)   ? "◀ bottleneck"
           : ssc_same_text(label, one->pipeline->slow_stage) ? "◀ too slow"
                                                             : "";
}

static void put_stages(const forest *all, const tree *one)
{
    static const ssc_column columns[] = {
        {"stage", SSC_TEXT, .unit = SSC_UNIT_NONE},
        {"", SSC_TEXT, .unit = SSC_UNIT_NONE},
        {"workers", SSC_INTEGER, .unit = SSC_UNIT_NONE},
        {"CPU each", SSC_REAL, .unit = SSC_UNIT_SHARE},
        {"queue full", SSC_REAL, .unit = SSC_UNIT_SHARE},
        {"empty", SSC_REAL, .unit = SSC_UNIT_SHARE},
        {"waited for_ns", SSC_INTEGER, .unit = SSC_UNIT_NS},
        {"calls", SSC_INTEGER, .unit = SSC_UNIT_NONE},
    };
    ssc_table grid = ssc_table_of(
        all->out->arena, (ssc_schema){"input_stages", .columns = columns, SSC_COUNT(columns)});
    for (size_t stage = one->first_stage; stage < one->end_stage; stage++) {
        const ssc_input_stages_row *row = &all->stages->at[stage];
        ssc_table_add(
            &grid,
            (ssc_value[]){{.text = grid.count < MOST_STAGES ? draw_branch(all, one, stage) : ""},
                          {.text = mark_of(all, one, stage)},
                          {.integer = row->num_workers},
                          {.real = row->avg_cpu_pct_per_worker / 100},
                          {.real = row->queue_utilization_pct / 100},
                          {.real = row->queue_empty_freq_pct / 100},
                          {.integer = row->wait_ns},
                          {.integer = row->calls}});
    }
    if (grid.count)
        ssc_put_grid(all->out, &grid, MOST_STAGES);
}

static void put_tree(const forest *all, tree *one)
{
    put_title(all, one);
    if (is_minddata(one) && all->pipelines->count > 1)
        ssc_put_paragraph(all->out, SSC_DIM, "From %s", one->pipeline->source);
    else if (one->ranks.count > 1)
        ssc_put_paragraph(all->out, SSC_DIM, "The figures are rank %.0f's.",
                          ssc_number(one->pipeline->rank));
    put_batch_times(all, one);
    put_stages(all, one);
}

/* ---- Pages ---- */

static void put_absence(ssc_output *out, const ssc_tables *tables)
{
    ssc_put_heading(out, "Input pipelines");
    ssc_put_paragraph(
        out, SSC_PLAIN,
        tables->dataloader.count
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
static bool tells_something(const tree *one)
{
    return is_minddata(one) || (one->pipeline->bottleneck && one->end_stage - one->first_stage > 1);
}

void ssc_put_input_brief(ssc_output *out, const ssc_tables *tables)
{
    forest all = forest_of(out, tables);
    tree *one = all.trees.at, *end = one ? one + all.trees.count : NULL;
    while (one != end && !tells_something(one))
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
