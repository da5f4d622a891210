/* The screen of what-if: the scenarios, the replay's error, and the top of the critical path. */
#include "base/names.h"
#include "base/stats.h"
#include "base/words.h"
#include "render/screens/screens.h"
#include "render/short_names.h"

enum { TIME_WIDTH = 9, SHARE_WIDTH = 7, MOST_PLACES = 4, MOST_KERNELS = 3 };

static const char *say_replay(ssc_arena *arena, const ssc_what_if_rows *what_if)
{
    const ssc_what_if_row *replayed = SSC_FIND(*what_if, scenario, "replayed");
    double replayed_ns = ssc_number(replayed->step_ns);
    const char *measured =
        ssc_say_time(arena, ssc_number(SSC_FIND(*what_if, scenario, "measured")->step_ns));
    double error = replayed->replay_error;
    if (isnan(error))
        return isnan(ssc_number(SSC_FIND(*what_if, scenario, "measured")->step_ns))
                   ? "There is nothing to replay."
                   : ssc_format(arena, "A step takes %s, and cannot be replayed.", measured);
    return ssc_format(
        arena, "A step takes %s as measured and %s in a replay of %s: an error of %s.", measured,
        ssc_say_time(arena, replayed_ns), ssc_say_count(arena, replayed->steps, "step"),
        error < 0.001 ? "under 0.1%" : ssc_say_share(arena, error));
}

/* ---- Scenarios ---- */

typedef struct {
    size_t row;
    bool is_requested;
    double gain_ns;
} prediction;

static int compare_predictions(const void *a, const void *b)
{
    const prediction *x = a, *y = b;
    int order = SSC_COMPARE(y->is_requested, x->is_requested);
    order = order ? order : SSC_COMPARE(y->gain_ns, x->gain_ns);
    return order ? order : SSC_COMPARE(x->row, y->row);
}

static void put_columns(ssc_output *out, const char *style, const char *const cells[4])
{
    static const size_t widths[] = {TIME_WIDTH, TIME_WIDTH + 1, SHARE_WIDTH};
    size_t reached = SSC_INDENT;
    ssc_style_on(out, style);
    for (size_t i = 0; i < SSC_COUNT(widths); i++) {
        ssc_put_fitted(out, cells[i], widths[i], true);
        reached += widths[i];
    }
    ssc_style_off(out, style);
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_put_wrapped(out, style, reached, cells[3]);
}

static void put_prediction(ssc_output *out, const ssc_what_if_rows *what_if, const prediction *each)
{
    ssc_arena *arena = out->arena;
    const char *finding = what_if->at[each->row].finding;
    const char *sign = each->gain_ns < 0 ? "-" : "";
    double share = fabs(what_if->at[each->row].gain_share);
    put_columns(
        out, each->is_requested ? SSC_BOLD : SSC_PLAIN,
        (const char *[]){ssc_say_time(arena, ssc_number(what_if->at[each->row].step_ns)),
                         ssc_format(arena, "%s%s", sign, ssc_say_time(arena, fabs(each->gain_ns))),
                         ssc_format(arena, "%s%s", sign, ssc_say_share(arena, share)),
                         ssc_format(arena, "%s [%s]", what_if->at[each->row].change,
                                    finding ? finding : what_if->at[each->row].scenario)});
}

static void put_predictions(ssc_output *out, const ssc_what_if_rows *what_if)
{
    SSC_VEC(prediction) all = {0};
    for (size_t row = 0; row < what_if->count; row++)
        if (!ssc_same_text(what_if->at[row].scenario, "measured") &&
            !ssc_same_text(what_if->at[row].scenario, "replayed"))
            *SSC_PUSH(out->arena, all) =
                (prediction){row, ssc_same_text(what_if->at[row].scenario, "requested"),
                             ssc_number(what_if->at[row].gain_ns)};
    SSC_SORT(all, compare_predictions);
    ssc_put(out, "\n");
    put_columns(out, SSC_DIM, (const char *[]){"step", "gain", "", "with"});
    SSC_EACH(each, all)
        put_prediction(out, what_if, each);
}

/* ---- The critical path ---- */

typedef struct {
    const char *name;
    double share;
} portion;

static int compare_portions(const void *a, const void *b)
{
    const portion *x = a, *y = b;
    int order = SSC_COMPARE(y->share, x->share);
    return order ? order : ssc_natural_compare(x->name, y->name);
}

typedef const char *name_fn(ssc_arena *arena, const ssc_critical_path_row *row);

static const char *name_part(ssc_arena *arena, const ssc_critical_path_row *row)
{
    const char *part = row->part, *axis = row->axis;
    return axis ? ssc_format(arena, "%c%c %s", axis[0] - 'a' + 'A', axis[1] - 'a' + 'A', part)
                : part;
}

static const char *name_rank(ssc_arena *arena, const ssc_critical_path_row *row)
{
    return ssc_format(arena, "rank %.0f", ssc_number(row->rank));
}

static const char *name_stage(ssc_arena *arena, const ssc_critical_path_row *row)
{
    double stage = ssc_number(row->stage);
    return isnan(stage) ? "unknown" : ssc_format(arena, "stage %.0f", stage);
}

static void put_label(ssc_output *out, const char *label)
{
    ssc_put_repeated(out, " ", SSC_INDENT);
    ssc_put_fitted(out, label, TIME_WIDTH, false);
}

/* One line of the path's shares by name, unless it would have fewer than `fewest`. */
static void put_shares(ssc_output *out, const ssc_critical_path_rows *path, const char *label,
                       name_fn *name_of, size_t fewest)
{
    ssc_arena *arena = out->arena;
    ssc_names names = {.arena = arena};
    SSC_VEC(portion) portions = {0};
    for (size_t row = 0; row < path->count; row++) {
        const char *name = name_of(arena, &path->at[row]);
        ssc_name index = ssc_intern(&names, ssc_str_of(name));
        if (index == portions.count)
            *SSC_PUSH(arena, portions) = (portion){name, 0};
        portions.at[index].share += path->at[row].share;
    }
    if (portions.count < fewest)
        return;
    SSC_SORT(portions, compare_portions);
    ssc_text text = {.arena = arena};
    double rest = 1;
    for (size_t i = 0; i < portions.count && i < MOST_PLACES && portions.at[i].share >= 0.001;
         i++) {
        ssc_text_add_item(&text, ", ", "%s %s", portions.at[i].name,
                          ssc_say_share(arena, portions.at[i].share));
        rest -= portions.at[i].share;
    }
    if (rest >= 0.005)
        ssc_text_add_item(&text, ", ", "others %s", ssc_say_share(arena, rest));
    put_label(out, label);
    ssc_put_wrapped(out, SSC_PLAIN, SSC_INDENT + TIME_WIDTH, ssc_text_string(&text));
}

static void put_kernels(ssc_output *out, const ssc_critical_kernels_rows *kernels)
{
    size_t room = out->width - SSC_INDENT - TIME_WIDTH - SHARE_WIDTH;
    const char *names[MOST_KERNELS];
    size_t count = 0;
    for (; count < kernels->count && count < MOST_KERNELS; count++)
        names[count] = ssc_printable(out->arena, kernels->at[count].name);
    ssc_shorten_names(out->arena, names, count, room);
    for (size_t row = 0; row < count; row++) {
        put_label(out, row ? "" : "kernels");
        ssc_put_fitted(out, ssc_say_share(out->arena, kernels->at[row].share), SHARE_WIDTH, false);
        ssc_putf(out, "%s\n", names[row]);
    }
}

static void put_critical_path(ssc_output *out, const ssc_tables *tables)
{
    const ssc_critical_path_rows *path = &tables->critical_path;
    if (path->count == 0)
        return;
    ssc_put_section(out, "What the step time depends on (the critical path)");
    put_shares(out, path, "parts", name_part, 1);
    put_shares(out, path, "stages", name_stage, 2);
    put_shares(out, path, "ranks", name_rank, tables->ranks.count > 1 ? 1 : 2);
    put_kernels(out, &tables->critical_kernels);
}

void ssc_put_what_if(ssc_output *out, const ssc_tables *tables)
{
    const ssc_what_if_rows *what_if = &tables->what_if;
    ssc_put_heading(out, "%s", what_if->any.schema->title);
    ssc_put_paragraph(out, SSC_PLAIN, "%s", say_replay(out->arena, what_if));
    const char *withheld = SSC_FIND(*what_if, scenario, "measured")->withheld;
    if (withheld)
        ssc_put_paragraph(out, SSC_YELLOW, "No predictions: %s.", withheld);
    else if (what_if->count)
        put_predictions(out, what_if);
    put_critical_path(out, tables);
}
