/* Runtime metrics for people: the screen of `stepscope metrics`, and a few lines of the summary. */
#include "digest/metrics.h"
#include "base/names.h"
#include "base/stats.h"
#include "base/words.h"
#include "render/screens/screens.h"

enum { MOST_STRETCHES = 6, MOST_CHANGES = 10, MOST_ONE_SIDED = 6 };
#define LARGE_CHANGE 0.5
#define REPORT(column) SSC_COLUMN(metric_reports, column)

/* The worker whose latest report has the most of something; the first, if none has any. */
static const ssc_latest *with_most(const ssc_metric_reports_rows *reports,
                                   const ssc_latest_list *all, size_t column)
{
    const ssc_latest *found = all->at;
    SSC_EACH(latest, *all)
        if (ssc_table_number(&reports->any, latest->report_row, column) >
            fmax(0, ssc_table_number(&reports->any, found->report_row, column)))
            found = latest;
    return found;
}

/* ---- The gist ---- */

static void put_title(ssc_output *out, const ssc_metric_reports_rows *reports,
                      const ssc_latest_list *all)
{
    ssc_arena *arena = out->arena;
    double steps =
        ssc_number(reports->at[with_most(reports, all, REPORT(steps))->report_row].steps);
    ssc_text title = {.arena = arena};
    ssc_text_printf(&title, "Runtime metrics: %s",
                    ssc_say_count(arena, (int64_t)reports->count, "report"));
    if (all->count > 1 || all->at[0].worker)
        ssc_text_printf(&title, " from %s",
                        all->count > 1 ? ssc_say_count(arena, (int64_t)all->count, "worker")
                                       : all->at[0].worker);
    if (!isnan(steps))
        ssc_text_printf(&title, ", after %s", ssc_say_count(arena, (int64_t)steps, "step"));
    ssc_put_heading(out, "%s", ssc_text_string(&title));
}

static void put_time(ssc_output *out, const ssc_metric_reports_rows *reports,
                     const ssc_latest_list *all, const char *deed, size_t column)
{
    ssc_arena *arena = out->arena;
    const ssc_latest *most = with_most(reports, all, column);
    double total_ns = ssc_table_number(&reports->any, most->report_row, column);
    double steps = ssc_number(reports->at[most->report_row].steps);
    if (!(total_ns > 0))
        return;
    ssc_text line = {.arena = arena};
    ssc_text_printf(&line, "%s took %s", deed, ssc_say_time(arena, total_ns));
    if (steps > 0)
        ssc_text_printf(&line, ", or %s a step", ssc_say_time(arena, total_ns / steps));
    if (all->count > 1 && most->worker)
        ssc_text_printf(&line, ", on %s, where it took longest", most->worker);
    ssc_put_paragraph(out, SSC_PLAIN, "%s.", ssc_text_string(&line));
}

static void put_gist(ssc_output *out, const ssc_metric_reports_rows *reports,
                     const ssc_latest_list *all)
{
    put_title(out, reports, all);
    put_time(out, reports, all, "Executing", REPORT(execute_ns));
    put_time(out, reports, all, "Compiling", REPORT(compile_ns));
}

void ssc_put_metrics_brief(ssc_output *out, const ssc_tables *tables)
{
    ssc_latest_list all = ssc_find_latest(out->arena, tables);
    if (all.count == 0)
        return;
    ssc_put(out, "\n");
    put_gist(out, &tables->metric_reports, &all);
    ssc_put_paragraph(out, SSC_DIM, "`stepscope metrics` shows them by name and by worker.");
}

/* ---- Growth ---- */

/* NAN if no row has it. */
static double sum_of(const ssc_table *table, ssc_row_range rows, size_t column)
{
    double sum = NAN;
    for (size_t row = rows.first; row < rows.end; row++) {
        double value;
        if (ssc_table_real(table, row, column, &value))
            sum = isnan(sum) ? value : sum + value;
    }
    return sum;
}

static const char *say_range(ssc_arena *arena, const ssc_metric_reports_rows *reports,
                             ssc_row_range rows)
{
    size_t column = reports->at[rows.first].step == SSC_UNKNOWN ? REPORT(steps) : REPORT(step);
    double first = ssc_table_number(&reports->any, rows.first - 1, column) + 1;
    double last = ssc_table_number(&reports->any, rows.end - 1, column);
    const char *noun = "step";
    if (!(first <= last)) {
        first = ssc_number(reports->at[rows.first].report);
        last = ssc_number(reports->at[rows.end - 1].report);
        noun = "report";
    }
    return first == last ? ssc_format(arena, "%s %.0f", noun, last)
                         : ssc_format(arena, "%ss %.0f-%.0f", noun, first, last);
}

static void add_stretch(ssc_panel *panel, const ssc_metric_reports_rows *reports,
                        ssc_row_range rows)
{
    static const struct {
        size_t column;
        ssc_metric_unit unit;
    } columns[] = {{REPORT(new_compiles), SSC_METRIC_NUMBER},
                   {REPORT(new_compile_ns), SSC_METRIC_TIME},
                   {REPORT(new_execute_ns), SSC_METRIC_TIME},
                   {REPORT(new_transfers), SSC_METRIC_NUMBER},
                   {REPORT(new_fallbacks), SSC_METRIC_NUMBER}};
    if (isnan(sum_of(&reports->any, rows, REPORT(new_compiles))))
        return;
    ssc_panel_add(panel, say_range(panel->arena, reports, rows));
    for (size_t i = 0; i < SSC_COUNT(columns); i++)
        ssc_panel_add(panel,
                      ssc_say_measure(panel->arena, sum_of(&reports->any, rows, columns[i].column),
                                      columns[i].unit));
}

static void put_growth(ssc_output *out, const ssc_metric_reports_rows *reports,
                       const ssc_latest_list *all)
{
    static const char *const headings[] = {"in",        "compiles",       "compiling",
                                           "executing", "copies to host", "on the CPU"};
    const ssc_latest *shown = with_most(reports, all, REPORT(compiles));
    ssc_panel panel = {.arena = out->arena, .column_count = SSC_COUNT(headings)};
    for (size_t i = 0; i < SSC_COUNT(headings); i++)
        ssc_panel_add(&panel, headings[i]);
    size_t first = shown->reports.first + 1, count = shown->report_row + 1 - first;
    size_t stretch_count = count < MOST_STRETCHES ? count : MOST_STRETCHES;
    for (size_t i = 0; i < stretch_count; i++)
        add_stretch(&panel, reports,
                    (ssc_row_range){first + count * i / stretch_count,
                                    first + count * (i + 1) / stretch_count});
    ssc_put_panel(out,
                  all->count > 1 && shown->worker
                      ? ssc_format(out->arena, "Growth of %s, which compiled most", shown->worker)
                      : "Growth",
                  &panel);
}

/* ---- Against the baseline ---- */

typedef struct {
    size_t row;
    bool regressed;
    double size;
} change;

static int compare_changes(const void *a, const void *b)
{
    const change *x = a, *y = b;
    int order = SSC_COMPARE(y->regressed, x->regressed);
    order = order ? order : SSC_COMPARE(y->size, x->size);
    return order ? order : SSC_COMPARE(x->row, y->row);
}

static void add_change(ssc_panel *panel, const ssc_metric_changes_rows *changes, const change *each,
                       bool has_worker)
{
    ssc_arena *arena = panel->arena;
    size_t row = each->row;
    const char *name = changes->at[row].name, *worker = changes->at[row].worker;
    double share = changes->at[row].change, baseline = changes->at[row].baseline;
    ssc_panel_add(panel, ssc_same_text(changes->at[row].statistic, "value")
                             ? name
                             : ssc_format(arena, "%s.%s", name, changes->at[row].statistic));
    if (has_worker)
        ssc_panel_add(panel, worker ? worker : "-");
    ssc_panel_add(panel, ssc_say_in_unit(arena, baseline, changes->at[row].unit));
    ssc_panel_add(panel, ssc_say_in_unit(arena, changes->at[row].value, changes->at[row].unit));
    ssc_panel_add(panel, ssc_format(arena, "%s%s%s", each->regressed ? SSC_STANDS_OUT " " : "",
                                    share > 0 ? "+" : "",
                                    isnan(share) ? "new" : ssc_say_share(arena, share)));
}

/* Returns whether there were any. */
static bool put_changes(ssc_output *out, const ssc_metric_changes_rows *changes,
                        bool of_percentiles, bool has_worker)
{
    SSC_VEC(change) large = {0};
    for (size_t row = 0; row < changes->count; row++) {
        double size = fabs(changes->at[row].change);
        change each = {row, ssc_same_text(changes->at[row].verdict, "regressed"),
                       isnan(size) ? INFINITY : size};
        if ((each.regressed || size > LARGE_CHANGE) &&
            (changes->at[row].statistic[0] == 'p') == of_percentiles)
            *SSC_PUSH(out->arena, large) = each;
    }
    SSC_SORT(large, compare_changes);
    static const char *const headings[] = {"figure", "worker", "baseline", "now", "change"};
    ssc_panel panel = {.arena = out->arena, .column_count = SSC_COUNT(headings) - !has_worker};
    for (size_t i = 0; i < SSC_COUNT(headings); i++)
        if (i != 1 || has_worker)
            ssc_panel_add(&panel, headings[i]);
    for (size_t i = 0; i < large.count && i < MOST_CHANGES; i++)
        add_change(&panel, changes, &large.at[i], has_worker);
    ssc_put_panel(out,
                  of_percentiles ? "Percentiles against the baseline"
                                 : "Counts and totals against the baseline",
                  &panel);
    return large.count > 0;
}

static void put_one_sided(ssc_output *out, const ssc_metric_changes_rows *changes,
                          const char *verdict, const char *label)
{
    ssc_names seen = {.arena = out->arena};
    ssc_text list = {.arena = out->arena};
    SSC_EACH(row, *changes) {
        const char *name = row->name;
        size_t count = seen.entries.count;
        if (ssc_same_text(row->verdict, verdict) && row->statistic[0] != 'p' &&
            ssc_intern(&seen, ssc_str_of(name)) == count && count < MOST_ONE_SIDED)
            ssc_text_add_item(&list, ", ", "%s", name);
    }
    if (seen.entries.count > MOST_ONE_SIDED)
        ssc_text_printf(&list, " and %zu more", seen.entries.count - MOST_ONE_SIDED);
    if (list.count)
        ssc_put_paragraph(out, SSC_PLAIN, "%s: %s.", label, ssc_text_string(&list));
}

static void put_comparison(ssc_output *out, const ssc_metric_changes_rows *changes, bool has_worker)
{
    bool has_any = put_changes(out, changes, false, has_worker);
    has_any |= put_changes(out, changes, true, has_worker);
    if (has_any) {
        ssc_put_paragraph(out, SSC_DIM,
                          SSC_STANDS_OUT
                          " is over its limit. --table metric_changes has every figure.");
    } else {
        ssc_put_section(out, "Against the baseline");
        ssc_put_paragraph(out, SSC_PLAIN,
                          "No figure is over its limit, or has changed by more than half.");
    }
    put_one_sided(out, changes, "new", "Only now");
    put_one_sided(out, changes, "gone", "Only in the baseline");
}

void ssc_put_metrics(ssc_output *out, const ssc_tables *tables)
{
    const ssc_metric_reports_rows *reports = &tables->metric_reports;
    const ssc_metric_changes_rows *changes = &tables->metric_changes;
    ssc_latest_list all = ssc_find_latest(out->arena, tables);
    if (all.count == 0) {
        ssc_put_heading(out, "Runtime metrics");
        ssc_put_paragraph(out, SSC_PLAIN, "Not in this profile.");
        return;
    }
    put_gist(out, reports, &all);
    if (changes->count) {
        put_comparison(out, changes, all.count > 1);
    } else {
        ssc_put_latest_metrics(out, tables, &all);
        put_growth(out, reports, &all);
    }
}
