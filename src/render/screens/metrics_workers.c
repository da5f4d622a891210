/* The latest reports on a screen: one worker's in detail, or several side by side. */
#include "base/names.h"
#include "base/stats.h"
#include "digest/metrics.h"
#include "render/screens/screens.h"
#include "render/terminal.h"

enum {
    MOST_METRICS = 8,
    MOST_COUNTERS = 5,
    NAME_COLUMNS = 32,
    WORKER_COLUMNS = 17,
    MOST_WORKERS = 8
};

/* A name, and its cell for each worker that is shown. */
typedef struct {
    const char *name;
    bool is_counter, stands_out;
    double weight;
    const char *cells[MOST_WORKERS];
} line;

typedef struct {
    ssc_arena *arena;
    const ssc_tables *tables;
    ssc_names differences; /* worker and name */
    size_t difference_count;
    ssc_names names;
    SSC_VEC(line) lines;
} page;

static ssc_name find_difference(page *shown, const char *worker, const char *name)
{
    return ssc_intern(&shown->differences,
                      ssc_str_of(ssc_format(shown->arena, "%s\n%s", worker ? worker : "", name)));
}

static void note_differences(page *shown)
{
    const ssc_metric_differences_rows *table = &shown->tables->metric_differences;
    SSC_EACH(row, *table) {
        find_difference(shown, row->worker, "");
        find_difference(shown, row->worker, row->name);
    }
    shown->difference_count = shown->differences.entries.count;
}

/* In that name; or in any, if it is "". */
static bool differs(page *shown, const char *worker, const char *name)
{
    return find_difference(shown, worker, name) < shown->difference_count;
}

static line *line_of(page *shown, const char *name, bool is_counter, double weight)
{
    ssc_name index =
        ssc_intern(&shown->names, ssc_str_of(ssc_format(shown->arena, "%d%s", is_counter, name)));
    if (index == shown->lines.count)
        *SSC_PUSH(shown->arena, shown->lines) = (line){.name = name, .is_counter = is_counter};
    line *found = &shown->lines.at[index];
    found->weight = fmax(found->weight, weight);
    return found;
}

/* The longest times come first. */
static line *metric_line(page *shown, const ssc_metrics_row *row)
{
    bool is_time = ssc_metric_unit_named(row->unit) == SSC_METRIC_TIME;
    return line_of(shown, row->name, false, is_time ? row->total : 0);
}

/* The counters that people look for come first. */
static line *counter_line(page *shown, const ssc_counters_row *row)
{
    static const char *const least_first[] = {"aten::*", "*cachedCompile", "MarkStep"};
    const char *name = row->name;
    double weight = 0;
    for (size_t i = 0; i < SSC_COUNT(least_first); i++)
        weight = ssc_glob(least_first[i], name) ? (double)i + 1 : weight;
    return line_of(shown, name, true, weight);
}

static const char *say_mean(ssc_arena *arena, const ssc_metrics_rows *metrics, size_t row)
{
    double mean = metrics->at[row].total / ssc_number(metrics->at[row].samples);
    return ssc_say_in_unit(arena, isfinite(mean) ? mean : NAN, metrics->at[row].unit);
}

/* ---- One worker ---- */

static const char *say_percentile(page *shown, ssc_row_range rows, double percentile)
{
    const ssc_metric_percentiles_rows *table = &shown->tables->metric_percentiles;
    for (size_t row = rows.first; row < rows.end; row++)
        if (table->at[row].percentile == percentile)
            return ssc_say_in_unit(shown->arena, table->at[row].value, table->at[row].unit);
    return NULL;
}

static void fill_in_detail(page *shown, const ssc_latest *latest)
{
    const ssc_metrics_rows *metrics = &shown->tables->metrics;
    const ssc_counters_rows *counters = &shown->tables->counters;
    ssc_row_range rest = latest->percentiles;
    for (size_t row = latest->metrics.first; row < latest->metrics.end; row++) {
        ssc_row_range percentiles = ssc_take_percentiles(shown->tables, row, &rest);
        const char **cells = metric_line(shown, &metrics->at[row])->cells;
        cells[0] =
            ssc_readable_cell(shown->arena, &metrics->any, row, SSC_COLUMN(metrics, samples));
        cells[1] = ssc_say_in_unit(shown->arena, metrics->at[row].total, metrics->at[row].unit);
        cells[2] = say_mean(shown->arena, metrics, row);
        cells[3] = say_percentile(shown, percentiles, 50);
        cells[4] = say_percentile(shown, percentiles, 99);
    }
    for (size_t row = latest->counters.first; row < latest->counters.end; row++)
        counter_line(shown, &counters->at[row])->cells[0] =
            ssc_readable_cell(shown->arena, &counters->any, row, SSC_COLUMN(counters, value));
}

/* ---- Side by side ---- */

static void set_cell(page *shown, line *own, size_t column, const char *worker, const char *text)
{
    bool stands_out = differs(shown, worker, own->name);
    own->stands_out |= stands_out;
    own->cells[column] = stands_out ? ssc_format(shown->arena, SSC_STANDS_OUT " %s", text) : text;
}

static void fill_column(page *shown, size_t column, const ssc_latest *latest)
{
    ssc_arena *arena = shown->arena;
    const ssc_metrics_rows *metrics = &shown->tables->metrics;
    const ssc_counters_rows *counters = &shown->tables->counters;
    for (size_t row = latest->metrics.first; row < latest->metrics.end; row++) {
        const char *samples =
            ssc_readable_cell(arena, &metrics->any, row, SSC_COLUMN(metrics, samples));
        set_cell(shown, metric_line(shown, &metrics->at[row]), column, latest->worker,
                 ssc_number(metrics->at[row].samples) > 0
                     ? ssc_format(arena, "%s × %s", samples, say_mean(arena, metrics, row))
                     : samples);
    }
    for (size_t row = latest->counters.first; row < latest->counters.end; row++)
        set_cell(shown, counter_line(shown, &counters->at[row]), column, latest->worker,
                 ssc_readable_cell(arena, &counters->any, row, SSC_COLUMN(counters, value)));
}

/* Those that differ, as long as one of the others is left to compare them with. Returns how many.
 */
static size_t fill_side_by_side(page *shown, const ssc_latest_list *all, size_t room,
                                const char **headings)
{
    size_t odd_count = 0, count = 0;
    SSC_EACH(latest, *all)
        odd_count += differs(shown, latest->worker, "");
    size_t odd_left = odd_count < room ? odd_count : room - 1, others_left = room - odd_left;
    SSC_EACH(latest, *all) {
        size_t *left = differs(shown, latest->worker, "") ? &odd_left : &others_left;
        if (*left == 0)
            continue;
        --*left;
        headings[count] = latest->worker ? latest->worker : "(unnamed)";
        fill_column(shown, count++, latest);
    }
    return count;
}

/* ---- Both ---- */

static int compare_lines(const void *a, const void *b)
{
    const line *x = a, *y = b;
    int order = SSC_COMPARE(x->is_counter, y->is_counter);
    order =
        order ? order : SSC_COMPARE(y->stands_out && y->weight > 0, x->stands_out && x->weight > 0);
    order = order ? order : SSC_COMPARE(y->weight, x->weight);
    order = order ? order : SSC_COMPARE(y->stands_out, x->stands_out);
    return order ? order : strcmp(x->name, y->name);
}

/* Returns how many lines were left out. */
static size_t add_lines(page *shown, ssc_panel *panel, bool is_one_worker)
{
    SSC_SORT(shown->lines, compare_lines);
    size_t room[2] = {MOST_METRICS, MOST_COUNTERS}, left_out = 0;
    SSC_EACH(each, shown->lines) {
        if (room[each->is_counter] == 0) {
            left_out++;
            continue;
        }
        room[each->is_counter]--;
        ssc_panel_add(panel, each->name);
        for (size_t i = 0; i + 1 < panel->column_count; i++)
            ssc_panel_add(panel, each->cells[i]                      ? each->cells[i]
                                 : is_one_worker && each->is_counter ? ""
                                                                     : "-");
    }
    return left_out;
}

static void put_footnote(ssc_output *out, bool has_differences, size_t shown_count,
                         size_t worker_count, size_t left_out)
{
    ssc_text note = {.arena = out->arena};
    if (has_differences)
        ssc_text_add_item(&note, " ", SSC_STANDS_OUT " differs from the other workers.");
    if (shown_count < worker_count)
        ssc_text_add_item(&note, " ", "%zu of %zu workers.", shown_count, worker_count);
    if (left_out)
        ssc_text_add_item(&note, " ", "%zu more names: --table metrics, --table counters.",
                          left_out);
    if (note.count)
        ssc_put_paragraph(out, SSC_DIM, "%s", ssc_text_string(&note));
}

void ssc_put_latest_metrics(ssc_output *out, const ssc_tables *tables, const ssc_latest_list *all)
{
    ssc_arena *arena = out->arena;
    page shown = {arena, tables, .differences = {.arena = arena}, .names = {.arena = arena}};
    note_differences(&shown);
    const char *headings[MOST_WORKERS] = {"count", "total", "mean", "p50", "p99"};
    size_t count = 5, room = (out->width - NAME_COLUMNS) / WORKER_COLUMNS;
    room = room < 2 ? 2 : room < MOST_WORKERS ? room : MOST_WORKERS;
    bool is_one = all->count == 1;
    if (is_one)
        fill_in_detail(&shown, all->at);
    else
        count = fill_side_by_side(&shown, all, room, headings);

    ssc_panel panel = {.arena = arena, .column_count = 1 + count};
    ssc_panel_add(&panel, "name");
    for (size_t i = 0; i < count; i++)
        ssc_panel_add(&panel, headings[i]);
    size_t left_out = add_lines(&shown, &panel, is_one);
    ssc_put_panel(out, is_one ? "Latest report" : "Latest reports, as count × mean", &panel);
    put_footnote(out, shown.difference_count > 0, is_one ? 1 : count, all->count, left_out);
}
